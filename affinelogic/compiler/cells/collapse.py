"""Collapse whole cones into sums of cubes over the inputs.

Decision diagrams are canonical, so this finds short sums that multiplying out gate by gate would not.
"""

from contextlib import suppress
from functools import reduce
from operator import and_, or_, xor

from affinelogic.compiler.resynthesis.cones import cone_of
from affinelogic.compiler.tables.diagrams import Diagrams, TooLargeError
from affinelogic.compiler.tables.gate_tables import NO_TABLE, gate_table
from affinelogic.logic.circuit import Circuit, Op
from affinelogic.logic.cubes import Term
from affinelogic.logic.graph import Gate, gates_of

PARTS_FOR_A_GATE, PARTS_FOR_A_SUM = 12, 4
"""One gate's diagram and one node's sum get only such a share of the steps, so that a hard one can't take them all."""


def collapse(circuit: Circuit, most_cubes: int, steps: int) -> tuple[dict[int, list[Term]], int]:
    """Find sums of at most `most_cubes` for the outputs, or else for the gates below them, and count the steps."""
    gates, inputs = gates_of(circuit), list(range(1, circuit.first_gate))
    outputs = (circuit.output_literals >> 1).tolist()
    orders = dict.fromkeys(map(tuple, (inputs, inputs[::-1], cone_of(gates, outputs).leaves)))
    found: dict[int, list[Term]] = {}
    share, taken = steps // len(orders), 0
    for order in orders:
        diagrams = Diagrams()
        functions, left = _build(diagrams, gates, order, share)
        below = (x >> 1 for node, gate in enumerate(gates) if node not in functions for x in gate.fanins)
        for node in dict.fromkeys([*outputs, *below]):
            if node >= circuit.first_gate and node in functions and left > 0:
                diagrams.steps = allowed = min(left, share // PARTS_FOR_A_SUM)
                with suppress(TooLargeError):
                    if diagrams.cube_count(functions[node]) <= (len(found[node]) - 1 if node in found else most_cubes):
                        found[node] = diagrams.cubes(functions[node], [2 * x for x in order])
                left -= allowed - diagrams.steps
        taken += share - left
    return found, taken


def _build(diagrams: Diagrams, gates: list[Gate], order: tuple[int, ...], steps: int) -> tuple[dict[int, int], int]:
    """Build the diagram of each node that has a small one. Also return the steps left, which are at least half."""
    functions = {0: 0} | {node: diagrams.node(level, 0, 1) for level, node in enumerate(order)}
    left = steps // 2
    for node, gate in enumerate(gates):
        if left <= 0:
            break
        if gate.fanins and all(literal >> 1 in functions for literal in gate.fanins):
            diagrams.steps = allowed = min(left, steps // PARTS_FOR_A_GATE)
            with suppress(TooLargeError):
                operands = [diagrams.apply(xor, functions[x >> 1], x & 1) for x in gate.fanins]
                functions[node] = gate_diagram(diagrams, gate, operands)
            left -= allowed - diagrams.steps
    return functions, left + steps // 2


def gate_diagram(diagrams: Diagrams, gate: Gate, operands: list[int]) -> int:
    """Apply a gate to the diagrams of its fan-in literals."""
    op, _, weights, parameter = gate
    if op in (Op.AND, Op.XOR):
        lowest_first = sorted(operands, key=diagrams.levels.__getitem__, reverse=True)
        return reduce(lambda f, g: diagrams.apply(and_ if op == Op.AND else xor, f, g), lowest_first)
    table = gate_table(op, weights, parameter)
    if table == NO_TABLE:
        raise TooLargeError
    cofactors = [table >> row & 1 for row in range(1 << len(operands))]
    for x in reversed(operands):
        half, negated = len(cofactors) // 2, diagrams.apply(xor, x, 1)
        cofactors = [
            zero
            if zero == one
            else diagrams.apply(or_, diagrams.apply(and_, x, one), diagrams.apply(and_, negated, zero))
            for zero, one in zip(cofactors[:half], cofactors[half:], strict=True)
        ]
    return cofactors[0]
