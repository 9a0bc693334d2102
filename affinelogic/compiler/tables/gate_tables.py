"""Truth tables of small gates, and their shortest signed sums of cubes."""

from functools import cache
from itertools import permutations

from affinelogic.compiler.tables.diagrams import EXPANSIONS, Diagrams
from affinelogic.logic.circuit import MAX_TABLE_INPUTS, Op
from affinelogic.logic.cubes import Term

NO_TABLE = -1


@cache
def gate_table(op: int, weights: tuple[int, ...], parameter: int) -> int:
    """Tabulate a gate over its fan-in literals. The result is NO_TABLE if it is too wide or is not a logic gate."""
    if len(weights) > MAX_TABLE_INPUTS or op in (Op.FALSE, Op.INPUT, Op.SUM_BIT):
        return NO_TABLE
    if op == Op.TABLE:
        return parameter
    totals = [sum(weight * (row >> j & 1) for j, weight in enumerate(weights)) for row in range(1 << len(weights))]
    bound = len(weights) if op == Op.AND else parameter
    return sum((total & 1 if op == Op.XOR else total >= bound) << row for row, total in enumerate(totals))


@cache
def table_terms(table: int, inputs: int) -> list[Term]:
    """Write a small table as a sum of cubes, in which input j is the literal 2 * j. Do not change the result."""
    diagrams, sums = Diagrams(), []
    diagrams.steps = 1 << 30
    for order in permutations(range(inputs)):
        rows = [0]
        for j in reversed(order):
            rows += [row | 1 << j for row in rows]
        nodes = [table >> row & 1 for row in rows]
        for level in reversed(range(inputs)):
            nodes = [diagrams.node(level, low, high) for low, high in zip(nodes[::2], nodes[1::2], strict=True)]
        diagrams.cube_count(nodes[0])
        sums += [diagrams.cubes(nodes[0], [2 * j for j in order], first) for first in range(len(EXPANSIONS))]
    return min(sums, key=_cost)


def _cost(terms: list[Term]) -> tuple[int, int, int]:
    """Count the units, the cubes and the literals. All the lone literals together take one unit."""
    sizes = [len(cube) for _, cube in terms]
    cubes = sum(size > 1 for size in sizes)
    return cubes + (1 in sizes), cubes, sum(sizes)
