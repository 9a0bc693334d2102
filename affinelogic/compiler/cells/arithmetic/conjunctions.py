"""An AND of comparisons is relu(1 - the amounts by which they fail). An amount takes one unit, and a bit takes two."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import repeat

from affinelogic.compiler.cells.arithmetic.integers import Functions, normalised
from affinelogic.compiler.cells.offers import Offers
from affinelogic.compiler.cells.writer import over_nodes
from affinelogic.compiler.rewriter import cut_below
from affinelogic.logic.circuit import Op
from affinelogic.logic.linear import Linear
from affinelogic.program.builder import Form, ProgramBuilder, added
from affinelogic.program.program import ONE

MOST_BITS = 1 << 14
"""The checker takes about a second for a cell that compares so many bits."""


@dataclass(frozen=True)
class Conjunction:
    """A shape whose first operand counts other failures. Each of the rest must be at least 0."""

    def build(self, builder: ProgramBuilder, operands: Sequence[Form]) -> list[Form]:
        amounts = [(-1, {builder.relu(added((-1, margin))): 1}) for margin in operands[1:]]
        return [{builder.relu(added((1, {ONE: 1}), (-1, operands[0]), *amounts)): 1}]


def offer(offers: Offers) -> None:
    functions, gates = offers.functions, offers.gates
    tests = (node for node in functions.of_node if gates[node].op != Op.SUM_BIT)
    for node in sorted({reader for x in tests for reader in offers.readers[x] if gates[reader].op == Op.AND}):
        groups = defaultdict(list)
        for literal in gates[node].fanins:
            groups[next(reversed(functions.of_node.get(literal >> 1, {-1: None})))].append(literal)
        margins, others, places = list[Form](), list[int](), dict[int, int]()
        for place, literals in groups.items():
            bounds = _interval(functions, literals, place, offers.reach) if place >= 0 else None
            if bounds and _reads_only_sum(functions, literals, place):
                t = offers.node_of(functions.integers[place])
                places.update((literal >> 1, place) for literal in literals)
                margins += [{ONE: -bounds[0], t: 1}] * (bounds[0] > 0)
                margins += [{ONE: bounds[1], t: -1}] * (bounds[1] < functions.sizes[place] - 1)
            else:
                others += [literal ^ 1 for literal in literals]
        if not margins or len(groups) == 1:
            continue
        # A comparison at the end of its range has become a cube, and is its own amount.
        cubes = [x for x in others if not x & 1 and gates[x >> 1].op == Op.AND and offers.uses[x >> 1] == 1]
        for fanins in (gates[cube >> 1].fanins for cube in cubes):
            margins.append(over_nodes(fanins, repeat(-1), len(fanins) - 1))
        if sum(len(gates[x].fanins) for x in (*places, *(cube >> 1 for cube in cubes))) <= MOST_BITS:
            misses = over_nodes(sorted(set(others).difference(cubes)), repeat(1))
            opened = {node, *(cube >> 1 for cube in cubes)}
            offers.add(Conjunction(), [misses, *margins], [node], partial(_cut, functions, opened, places))


def _interval(functions: Functions, literals: list[int], place: int, reach: int) -> tuple[int, int] | None:
    """Give the least and the greatest value of an integer that makes some literals true, if all between do too."""
    size = functions.sizes[place]
    table = (1 << size) - 1
    for literal in literals:
        if (own := functions.table(literal >> 1, place)) is None:
            return None
        table &= ~own if literal & 1 else own
    low, high = (table & -table).bit_length() - 1, table.bit_length() - 1
    return (low, high) if table.bit_count() == high - low + 1 and max(low, size - 1 - high) <= reach else None


def _reads_only_sum(functions: Functions, literals: list[int], place: int) -> bool:
    """Say whether some gates read an integer by thresholds alone. The checker can then let it vary on its own."""
    inside = functions.between((literal >> 1 for literal in literals), place)
    lowest = (
        gate for gate in map(functions.gates.__getitem__, inside) if any(x >> 1 not in inside for x in gate.fanins)
    )
    return all(
        gate.op == Op.THRESHOLD and normalised(Linear.of(gate.fanins, gate.weights))[0] == functions.integers[place]
        for gate in lowest
    )


def _cut(functions: Functions, opened: set[int], places: dict[int, int]) -> list[int]:
    opened = opened.union(*(functions.between([fanin], place) for fanin, place in places.items()))
    return cut_below(functions.gates, opened)
