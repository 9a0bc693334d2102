"""Running a plan: on blocks of rows in narrow lanes, or row by row with the state fed back.

Neither kernel trusts a stored bound. Each watches the values that it makes, and returns False if one could have
overflowed or if an output is not a bit; the caller then uses wider integers.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from affinelogic.jit import kernel
from affinelogic.network.runtime.plan import BIAS, RECTIFIED, TARGET, TERMS, WEIGHTS, Plan

LANES, MOST_LANES = 256, 1024
"""The fewest and the most rows in a block. A slot holds a value for each, so every loop over lanes is vector code."""
_MOST_VALUES = 1 << 23
"""A larger block shares the cost of starting each loop, as long as its values stay in the processor's last cache."""
_PACK = 16
"""The transposition packs this many rows of bits into one 16-bit number."""
_CACHE_LINE = 64
_SMALL = 2**12
"""A bound up to this leaves later sums room in 16 bits, so the true peak need not be measured."""
_WIDE = 2**31 - 1

Array = NDArray[Any]
unsigned = np.uint64  # an index that can't be negative needs no test for wrapping around


def block_size(plan: Plan, rows: int) -> int:
    """Choose the rows in a block, for a thread that has so many to do."""
    size = LANES
    while 2 * size <= min(MOST_LANES, _MOST_VALUES // plan.slots, rows // 2):
        size *= 2
    return size


class Scratch(NamedTuple):
    """Working memory for one thread of `run_blocks`."""

    lanes: Array
    """The slots, one after another."""
    peaks: Array
    """For each slot, a bound on its magnitude in this block."""
    wide: Array
    """A 32-bit sum for each lane."""
    packed: Array
    """A block's inputs: bit k of `packed[r * inputs + j]` is input j of row `k * len(column) + r`."""
    column: Array
    """The same for one input."""

    @classmethod
    def of(cls, plan: Plan, inputs: int, block: int, dtype: DTypeLike) -> "Scratch":
        size, span = plan.slots * block * np.dtype(dtype).itemsize, block // _PACK
        spare = np.zeros(size + _CACHE_LINE, np.uint8)
        memory = spare[-spare.ctypes.data % _CACHE_LINE :][:size]  # so that no vector straddles two lines
        packed, column = np.empty(inputs * span, np.uint16), np.empty(span, np.uint16)
        return cls(memory.view(dtype), np.zeros(plan.slots, np.int64), np.zeros(block, np.int32), packed, column)


@kernel
def run_blocks(plan: Plan, rows: Array, results: Array, first: int, count: int, scratch: Scratch) -> bool:
    """Fill `count` columns of `results` (outputs x rows) from column `first`. `rows` is flat, in whole blocks."""
    inputs, block = len(scratch.packed) // len(scratch.column), len(scratch.wide)
    sound = True
    for start in range(0, count, block):
        sound = sound and _load(rows, start * inputs, scratch.packed, scratch.column, scratch.lanes, scratch.peaks)
        sound = sound and _operate(plan.operations, scratch.lanes, scratch.peaks, scratch.wide, inputs)
        sound = sound and _store(plan.outputs, scratch.lanes, block, results, first + start, min(block, count - start))
    return sound


@kernel
def _load(rows: Array, offset: int, packed: Array, column: Array, lanes: Array, peaks: Array) -> bool:
    """Transpose a block into the first slots: pack 16 rows to a number, transpose those, and unpack.

    Return whether the block holds only bits.
    """
    size, span, seen = unsigned(len(packed)), unsigned(len(column)), np.uint8(0)
    for index in range(size):
        packed[index] = 0
    for bit in range(0, _PACK, 4):
        start = unsigned(offset + bit * len(packed))
        for index in range(size):
            a, b = rows[start + index], rows[start + size + index]
            c, d = rows[start + size + size + index], rows[start + size + size + size + index]
            packed[index] += np.uint16(np.uint8(a + 2 * b + 4 * c + 8 * d)) * np.uint16(1 << bit)
            seen = np.uint8(seen | a | b | c | d)
    inputs = size // span
    for slot in range(inputs):
        peaks[slot] = 1
        for row in range(span):
            column[row] = packed[row * inputs + slot]
        for bit in range(_PACK):
            start, mask = (slot * unsigned(_PACK) + unsigned(bit)) * span, np.uint16(1 << bit)
            for row in range(span):
                lanes[start + row] = np.uint16(column[row] & mask) != 0
    return bool(seen <= 1)


@kernel
def _operate(operations: Array, lanes: Array, peaks: Array, wide: Array, inputs: int) -> bool:
    """Run every operation on a block. Its sources' peaks bound its sum, and say whether that needs 32 bits.

    A partial sum that is too large for its slot waits in `wide` for the next link of its chain.
    """
    number, limits = lanes.dtype.type, np.iinfo(lanes.dtype)
    sound, waiting, block = True, False, unsigned(len(wide))
    for index in range(len(operations)):
        a, b = unsigned(operations[index, 0]), unsigned(operations[index, 1])
        c, d = unsigned(operations[index, 2]), unsigned(operations[index, 3])
        p, q = operations[index, WEIGHTS], operations[index, WEIGHTS + 1]
        r, s = operations[index, WEIGHTS + 2], operations[index, WEIGHTS + 3]
        bias, target = operations[index, BIAS], unsigned(operations[index, TARGET])
        reach = abs(p) * peaks[a] + abs(q) * peaks[b] + abs(r) * peaks[c] + abs(s) * peaks[d] + abs(bias)
        if reach <= _SMALL and not operations[index, RECTIFIED]:
            for lane in range(block):
                first = p * lanes[a * block + lane] + q * lanes[b * block + lane]
                second = r * lanes[c * block + lane] + s * lanes[d * block + lane]
                lanes[target * block + lane] = number(first + second + bias)
            peaks[target], waiting = reach, False
        elif reach <= limits.max:
            floor, peak = number(0 if operations[index, RECTIFIED] else limits.min), number(0)
            for lane in range(block):
                first = p * lanes[a * block + lane] + q * lanes[b * block + lane]
                second = r * lanes[c * block + lane] + s * lanes[d * block + lane]
                value = max(number(first + second + bias), floor)
                lanes[target * block + lane] = value
                peak = max(peak, number(abs(value)))
            peaks[target] = peak
            waiting = False
        else:
            peaks[target] = _operate_widely(operations, index, lanes, wide, waiting)
            waiting = peaks[target] > limits.max
            sound &= reach <= _WIDE and (not waiting or inputs <= operations[index, TARGET] < inputs + 2)
    return sound


@kernel
def _operate_widely(operations: Array, index: int, lanes: Array, wide: Array, waiting: bool) -> Any:
    """Run one operation in 32 bits, and return its peak. If `waiting`, its first term is in `wide` already."""
    block = unsigned(len(wide))
    for term in range(int(waiting), TERMS):
        start, weight, kept = unsigned(operations[index, term]) * block, operations[index, WEIGHTS + term], term > 0
        for lane in range(block):
            wide[lane] = kept * wide[lane] + weight * lanes[start + lane]
    floor, peak = np.int32(0 if operations[index, RECTIFIED] else -_WIDE), np.int32(0)
    start, bias = unsigned(operations[index, TARGET]) * block, operations[index, BIAS]
    for lane in range(block):
        value = max(np.int32(wide[lane] + bias), floor)
        lanes[start + lane] = value
        peak = max(peak, np.int32(abs(value)))
    return peak


@kernel
def _store(outputs: Array, lanes: Array, block: int, results: Array, first: int, count: int) -> bool:
    """Copy a block's outputs to `results`, and return whether all of them are bits."""
    seen = lanes.dtype.type(0)
    for output in range(len(outputs)):
        start = unsigned(outputs[output] * block)
        for lane in range(unsigned(count)):
            results[output, unsigned(first) + lane] = lanes[start + lane]
            seen = lanes.dtype.type(seen | lanes[start + lane])
    return 0 <= seen <= 1


@kernel
def run_rows(operations: Array, outputs: Array, rows: Array, state: Array, results: Array, values: Array) -> bool:
    """Fill `results` row by row. `state` follows each row's inputs, and is then replaced by its last outputs."""
    inputs, shown = rows.shape[1], len(outputs) - len(state)
    magnitudes = output_bits = 0
    for row in range(len(rows)):
        for slot in range(inputs):
            values[slot] = rows[row, slot]
        for bit in range(len(state)):
            values[inputs + bit] = state[bit]
        for index in range(len(operations)):
            total = np.int64(operations[index, BIAS])
            for term in range(TERMS):
                total += operations[index, WEIGHTS + term] * values[unsigned(operations[index, term])]
            total &= ~(total >> 63 & -operations[index, RECTIFIED])  # ReLU without a branch
            values[unsigned(operations[index, TARGET])] = total
            magnitudes |= abs(total)
        for output in range(len(outputs)):
            results[row, output] = values[outputs[output]]
            output_bits |= values[outputs[output]]
        for bit in range(len(state)):
            state[bit] = results[row, shown + bit]
    return magnitudes >> 32 == 0 and output_bits >> 1 == 0
