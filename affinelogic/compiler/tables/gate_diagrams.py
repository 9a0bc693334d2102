"""The decision diagram of a gate, from those of its fan-ins."""

from collections.abc import Mapping
from functools import reduce
from operator import and_, or_, xor

from affinelogic.compiler.tables.diagrams import Diagrams, TooLargeError
from affinelogic.logic.circuit import Op
from affinelogic.logic.graph import Gate


def gate_diagram(diagrams: Diagrams, gate: Gate, functions: Mapping[int, int]) -> int:
    """`functions` has the diagram of each node that the gate reads."""
    operands = [diagrams.apply(xor, functions[x >> 1], x & 1) for x in gate.fanins]
    if gate.op in (Op.AND, Op.XOR):
        lowest_first = sorted(operands, key=diagrams.levels.__getitem__, reverse=True)
        return reduce(lambda f, g: diagrams.apply(and_ if gate.op == Op.AND else xor, f, g), lowest_first)
    if gate.op != Op.TABLE:
        return _of_sum(diagrams, gate, operands)
    cofactors = [gate.parameter >> row & 1 for row in range(1 << len(operands))]
    for x in reversed(operands):
        half = len(cofactors) // 2
        cofactors = [_chosen(diagrams, x, *pair) for pair in zip(cofactors[:half], cofactors[half:], strict=True)]
    return cofactors[0]


def _of_sum(diagrams: Diagrams, gate: Gate, operands: list[int]) -> int:
    """Branch on the heaviest operands first, until the lighter ones can no longer change the gate."""

    def block(total: int) -> int:
        return int(total >= gate.parameter) if gate.op == Op.THRESHOLD else total >> gate.parameter

    terms, rest = sorted(zip(gate.weights, operands, strict=True), reverse=True), sum(gate.weights)
    open_sums, totals = [], {0}
    for weight, _ in terms:
        open_sums.append([total for total in sorted(totals) if block(total) != block(total + rest)])
        totals, rest = {total + added for total in open_sums[-1] for added in (0, weight)}, rest - weight
        diagrams.steps -= len(totals)
        if diagrams.steps < 0:
            raise TooLargeError
    below: dict[int, int] = {}
    for (weight, x), sums in zip(reversed(terms), reversed(open_sums), strict=True):
        pairs = ([below.get(each, block(each) & 1) for each in (total, total + weight)] for total in sums)
        below = {total: _chosen(diagrams, x, *pair) for total, pair in zip(sums, pairs, strict=True)}
    return below.get(0, block(0) & 1)


def _chosen(diagrams: Diagrams, x: int, zero: int, one: int) -> int:
    if zero == one:
        return zero
    return diagrams.apply(or_, diagrams.apply(and_, x, one), diagrams.apply(and_, diagrams.apply(xor, x, 1), zero))
