"""Evaluating a circuit on many rows at once. A signal's values are the bits of one Python integer."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from operator import and_, xor

import numpy as np
from numpy.typing import ArrayLike, NDArray

from affinelogic.logic.circuit import Circuit, Op
from affinelogic.logic.graph import Gate, gates_of

MOST_SPARE_BITS = 1 << 22
"""The values that nothing will read again are dropped each time that so many bits have been made."""


def simulate(circuit: Circuit, rows: ArrayLike, literals: Sequence[int] | None = None) -> NDArray[np.uint8]:
    """The outputs, or the given literals, for each row of input bits."""
    bits = np.asarray(rows, np.uint8)
    wanted = circuit.output_literals.tolist() if literals is None else literals
    return unpack(simulate_packed(circuit, pack(bits), len(bits), wanted), len(bits))


def simulate_packed(circuit: Circuit, columns: Sequence[int], row_count: int, literals: Sequence[int]) -> list[int]:
    """The values of some literals, given each input's values with row r in bit r."""
    masks = (0, (1 << row_count) - 1)
    values, gates = [0, *columns], gates_of(circuit)[circuit.first_gate :]
    last_use = np.arange(circuit.node_count)
    np.maximum.at(last_use, circuit.fanins >> 1, np.repeat(last_use, np.diff(circuit.starts)))
    last_use[np.array(literals, np.int64) >> 1] = circuit.node_count
    stretch = max(MOST_SPARE_BITS // max(row_count, 1), 1)
    expiry = np.argsort(last_use, kind="stable")
    bounds = np.arange(0, len(gates) + stretch, stretch).clip(max=len(gates))
    ends = np.searchsorted(last_use[expiry], circuit.first_gate + bounds)
    for (start, end), (first, stop) in zip(pairwise(bounds), pairwise(ends), strict=True):
        for gate in gates[start:end]:
            op, fanins, _, _ = gate
            if op <= Op.XOR and len(fanins) == 2:
                x, y = values[fanins[0] >> 1] ^ masks[fanins[0] & 1], values[fanins[1] >> 1] ^ masks[fanins[1] & 1]
                values.append(x ^ y if op == Op.XOR else x & y)
            else:
                values.append(gate_value(gate, [values[x >> 1] ^ masks[x & 1] for x in fanins], masks[1]))
        for node in expiry[first:stop].tolist():
            values[node] = 0
    return [values[literal >> 1] ^ masks[literal & 1] for literal in literals]


def pack(rows: NDArray[np.uint8]) -> list[int]:
    """Each column of a table of bits as one integer."""
    return [int.from_bytes(column.tobytes(), "little") for column in np.packbits(rows.T, axis=1, bitorder="little")]


def unpack(columns: Sequence[int], row_count: int) -> NDArray[np.uint8]:
    size = (row_count + 7) // 8
    data = np.frombuffer(b"".join(column.to_bytes(size, "little") for column in columns), np.uint8)
    return np.unpackbits(data.reshape(len(columns), size), axis=1, count=row_count, bitorder="little").T


def gate_value(gate: Gate, operands: list[int], ones: int) -> int:
    """Evaluate a gate on all rows at once. `ones` has a 1 for each row."""
    op, _, weights, parameter = gate
    if op == Op.AND:
        return reduce(and_, operands, ones)
    if op == Op.XOR:
        return reduce(xor, operands, 0)
    if weights == (1, 1, 1) and parameter == 2 and op == Op.THRESHOLD:
        x, y, z = operands
        return x & y | (x ^ y) & z
    if op == Op.TABLE:
        cofactors = [ones * (parameter >> row & 1) for row in range(1 << len(operands))]
        for x in operands:
            cofactors = [zero ^ (x & (zero ^ one)) for zero, one in zip(cofactors[::2], cofactors[1::2], strict=True)]
        return cofactors[0]
    if op == Op.SUM_BIT:
        return _sum_bit(operands, weights, parameter)
    # sum >= p exactly where sum + 2^k - p has bit k, for 2^k above both the sum and p
    top = max(sum(weights), parameter).bit_length()
    return _sum_bit([*operands, ones], (*weights, (1 << top) - max(parameter, 0)), top)


def _sum_bit(operands: Sequence[int], weights: Sequence[int], bit: int) -> int:
    planes = [0] * (bit + 1)
    for operand, weight in zip(operands, weights, strict=True):
        for column in range(weight.bit_length()):
            carry = operand if weight >> column & 1 else 0
            for plane in range(column, bit + 1):
                if not carry:
                    break
                planes[plane], carry = planes[plane] ^ carry, planes[plane] & carry
    return planes[bit]
