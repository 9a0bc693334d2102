"""Running a plan: on blocks of rows in narrow lanes, or row by row with the state fed back.

Neither kernel trusts a stored bound. Each watches the values that it makes, and returns False if one could have
overflowed or if an output is not a bit; the caller then uses wider integers.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from affinelogic.jit import kernel
from affinelogic.network.runtime.plan import BIAS, RECTIFIED, TARGET, TERMS, WEIGHTS, Plan

LANES = 256
"""Rows in a block. A slot holds a value for each, side by side, so every loop over lanes is vector code."""
_PACK = 16
"""The transposition packs this many rows of bits into one 16-bit number."""
_SPAN = LANES // _PACK
_CACHE_LINE = 64
_SMALL = 2**12
"""A bound up to this leaves later sums room in 16 bits, so the true peak need not be measured."""
_WIDE = 2**31 - 1

Array = NDArray[Any]
unsigned = np.uint64  # an index that can't be negative needs no test for wrapping around
_LANES = unsigned(LANES)


class Scratch(NamedTuple):
    """Working memory for one thread of `run_blocks`."""

    lanes: Array
    """Slot s is `lanes[s * LANES:][:LANES]`."""
    words: Array
    """The same memory, 64 bits at a time."""
    peaks: Array
    """For each slot, a bound on its magnitude in this block."""
    wide: Array
    """A 32-bit sum for each lane."""
    packed: Array
    """A block's inputs: bit k of `packed[r * inputs + j]` is input j of row `k * _SPAN + r`."""

    @classmethod
    def of(cls, plan: Plan, inputs: int, dtype: DTypeLike) -> "Scratch":
        size = plan.slots * LANES * np.dtype(dtype).itemsize
        spare = np.zeros(size + _CACHE_LINE, np.uint8)
        memory = spare[-spare.ctypes.data % _CACHE_LINE :][:size]  # so that no vector straddles two lines
        peaks, packed = np.zeros(plan.slots, np.int64), np.empty(inputs * _SPAN, np.uint16)
        return cls(memory.view(dtype), memory.view(np.uint64), peaks, np.zeros(LANES, np.int32), packed)


@kernel
def run_blocks(plan: Plan, rows: Array, results: Array, first: int, count: int, scratch: Scratch) -> bool:
    """Fill `count` columns of `results` (outputs x rows) from column `first`. `rows` is flat, in whole blocks."""
    inputs = len(scratch.packed) // _SPAN
    sound = True
    for start in range(0, count, LANES):
        _load(rows, start * inputs, scratch.packed, scratch.lanes, scratch.words, scratch.peaks)
        sound = sound and _operate(plan.operations, scratch.lanes, scratch.peaks, scratch.wide, inputs)
        sound = sound and _store(plan.outputs, scratch.lanes, results, first + start, min(LANES, count - start))
    return sound


@kernel
def _load(rows: Array, offset: int, packed: Array, lanes: Array, words: Array, peaks: Array) -> None:
    """Transpose a block of bits into the first slots: pack 16 rows to a number, transpose those, and unpack."""
    size = unsigned(len(packed))
    for index in range(size):
        packed[index] = 0
    for bit in range(_PACK):
        start, weight = unsigned(offset + bit * len(packed)), np.uint16(1 << bit)
        for index in range(size):
            packed[index] += rows[start + index] * weight
    inputs, lane_bits = len(packed) // _SPAN, np.iinfo(lanes.dtype).bits
    per_word = 64 // lane_bits
    for slot in range(inputs):
        peaks[slot] = 1
        for first in range(0, _SPAN, per_word):
            word = ones = 0
            for lane in range(per_word):
                word |= packed[unsigned((first + lane) * inputs + slot)] << lane * lane_bits
                ones |= 1 << lane * lane_bits
            for bit in range(_PACK):
                words[unsigned(slot * LANES + bit * _SPAN + first) // unsigned(per_word)] = word >> bit & ones


@kernel
def _operate(operations: Array, lanes: Array, peaks: Array, wide: Array, inputs: int) -> bool:
    """Run every operation on a block. Its sources' peaks bound its sum, and say whether that needs 32 bits.

    A partial sum that is too large for its slot waits in `wide` for the next link of its chain.
    """
    number, limits = lanes.dtype.type, np.iinfo(lanes.dtype)
    sound, waiting = True, False
    for index in range(len(operations)):
        a, b = unsigned(operations[index, 0]), unsigned(operations[index, 1])
        c, d = unsigned(operations[index, 2]), unsigned(operations[index, 3])
        p, q = operations[index, WEIGHTS], operations[index, WEIGHTS + 1]
        r, s = operations[index, WEIGHTS + 2], operations[index, WEIGHTS + 3]
        bias, target = operations[index, BIAS], unsigned(operations[index, TARGET])
        reach = abs(p) * peaks[a] + abs(q) * peaks[b] + abs(r) * peaks[c] + abs(s) * peaks[d] + abs(bias)
        if reach <= _SMALL and not operations[index, RECTIFIED]:
            for lane in range(_LANES):
                first = p * lanes[a * _LANES + lane] + q * lanes[b * _LANES + lane]
                second = r * lanes[c * _LANES + lane] + s * lanes[d * _LANES + lane]
                lanes[target * _LANES + lane] = number(first + second + bias)
            peaks[target], waiting = reach, False
        elif reach <= limits.max:
            floor, peak = number(0 if operations[index, RECTIFIED] else limits.min), number(0)
            for lane in range(_LANES):
                first = p * lanes[a * _LANES + lane] + q * lanes[b * _LANES + lane]
                second = r * lanes[c * _LANES + lane] + s * lanes[d * _LANES + lane]
                value = max(number(first + second + bias), floor)
                lanes[target * _LANES + lane] = value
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
    for term in range(int(waiting), TERMS):
        start, weight, kept = unsigned(operations[index, term]) * _LANES, operations[index, WEIGHTS + term], term > 0
        for lane in range(unsigned(len(wide))):
            wide[lane] = kept * wide[lane] + weight * lanes[start + lane]
    floor, peak = np.int32(0 if operations[index, RECTIFIED] else -_WIDE), np.int32(0)
    start, bias = unsigned(operations[index, TARGET]) * _LANES, operations[index, BIAS]
    for lane in range(unsigned(len(wide))):
        value = max(np.int32(wide[lane] + bias), floor)
        lanes[start + lane] = value
        peak = max(peak, np.int32(abs(value)))
    return peak


@kernel
def _store(outputs: Array, lanes: Array, results: Array, first: int, count: int) -> bool:
    """Copy a block's outputs to `results`, and return whether all of them are bits."""
    seen = lanes.dtype.type(0)
    for output in range(len(outputs)):
        start = unsigned(outputs[output] * LANES)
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
