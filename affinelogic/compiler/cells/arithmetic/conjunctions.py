"""An AND of comparisons is relu(1 - the amounts by which they fail). An amount takes one unit, and a bit takes two."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import prod

from affinelogic.compiler.cells.arithmetic.integers import Functions
from affinelogic.compiler.cells.offers import Offers
from affinelogic.compiler.cells.writer import over_nodes
from affinelogic.compiler.rewriter import cut_below
from affinelogic.logic.circuit import Op
from affinelogic.program.builder import Form, ProgramBuilder, added
from affinelogic.program.program import ONE

MOST_STATES = 1 << 19
"""The checker's diagram has about a vertex for each value of an integer and of the bits that it shares with others."""
MOST_SUMS = 1 << 15
"""Whatever they share, it has at most a vertex a bit for each set of values that the integers take together."""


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
            if place >= 0 and (bounds := _interval(functions, literals, place, offers.reach)):
                t = offers.node_of(functions.integers[place])
                places.update((literal >> 1, place) for literal in literals)
                margins += [{ONE: -bounds[0], t: 1}] * (bounds[0] > 0)
                margins += [{ONE: bounds[1], t: -1}] * (bounds[1] < functions.sizes[place] - 1)
            else:
                others += [literal ^ 1 for literal in literals]
        if margins and len(groups) > 1 and _is_easily_proved(functions, list(dict.fromkeys(places.values()))):
            misses = over_nodes(others, [1] * len(others))
            offers.add(Conjunction(), [misses, *margins], [node], partial(_cut, functions, node, places))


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


def _is_easily_proved(functions: Functions, places: list[int]) -> bool:
    if prod(functions.sizes[place] for place in places) <= MOST_SUMS:
        return True
    last = {literal >> 1: place for place in places for literal, _ in functions.integers[place]}
    shared: set[int] = set()
    for place in places:
        before = len(shared)
        shared = {x for x in shared.union(literal >> 1 for literal, _ in functions.integers[place]) if last[x] != place}
        if functions.sizes[place] << max(before, len(shared)) > MOST_STATES:
            return False
    return True


def _cut(functions: Functions, node: int, places: dict[int, int]) -> list[int]:
    opened = {node}.union(*(functions.between([fanin], place) for fanin, place in places.items()))
    return cut_below(functions.gates, opened)
