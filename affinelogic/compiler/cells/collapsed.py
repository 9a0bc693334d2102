"""A gate's whole cone, collapsed into a signed sum of cubes of the inputs. It is large, but takes only one layer.

Decision diagrams are canonical, so they find short sums that multiplying out gate by gate would miss.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from math import inf
from typing import NamedTuple

from affinelogic.compiler.cells.offers import Offers
from affinelogic.compiler.resynthesis.cones import cone_of
from affinelogic.compiler.tables.diagrams import Diagrams, TooLargeError
from affinelogic.compiler.tables.gate_diagrams import gate_diagram
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.graph import Gate, gates_of
from affinelogic.program.builder import Form, ProgramBuilder, added
from affinelogic.program.program import ONE

STEPS_A_CUBE, MOST_STEPS = 50, 100_000
"""What the diagrams in one order of the inputs may take, for each cube of the largest cell. A step is a microsecond."""
SHARE_OF_A_GATE = 4
"""One gate that has no small diagram leaves most of the steps for the others."""
FEW_CUBES = 16
"""Nothing is gained by collapsing the fan-ins of a gate that has so short a sum itself."""
CELLS_IN_ALL = 4
"""All the sums together have no more cubes than so many of the largest, since each is built to measure it."""


@dataclass(frozen=True)
class Collapsed:
    """Each cube has a weight and literals, in which operand j is 2 * j."""

    terms: tuple[tuple[int, tuple[int, ...]], ...]

    def build(self, builder: ProgramBuilder, operands: Sequence[Form]) -> list[Form]:
        literals = [form for x in operands for form in (x, added((1, {ONE: 1}), (-1, x)))]
        multiples = []
        for weight, cube in self.terms:
            total = added((1 - len(cube), {ONE: 1}), *((1, literals[x]) for x in cube))
            multiples.append((weight, {builder.relu(total): 1} if len(cube) > 1 else total))
        return [added(*multiples)]


class Expansions(NamedTuple):
    """The diagrams of the gates that have small ones, in one order of the inputs, and their numbers of cubes."""

    order: Sequence[int]
    diagrams: Diagrams
    functions: dict[int, int]
    counts: dict[int, int]


def offer(offers: Offers) -> None:
    if not offers.most_cubes or offers.divisions:
        return
    gates, wanted, found = offers.gates, set((offers.circuit.output_literals >> 1).tolist()), []
    expansions = _in_each_order(offers.circuit, min(STEPS_A_CUBE * offers.most_cubes, MOST_STEPS))
    for node in reversed(range(offers.circuit.first_gate, len(gates))):
        if node in wanted:
            best = min(expansions, key=lambda each: each.counts.get(node, inf))
            found.append((count := best.counts.get(node, inf), node, best))
            wanted.update(x >> 1 for x in gates[node].fanins if count > FEW_CUBES)
    left = CELLS_IN_ALL * offers.most_cubes
    for count, node, (order, diagrams, functions, _) in sorted(found):
        if count > min(left, offers.most_cubes):
            break
        terms = diagrams.cubes(functions[node], [2 * leaf for leaf in order])
        left -= len(terms)
        if all(max(abs(weight), len(cube)) <= offers.reach for weight, cube in terms):
            leaves = sorted({x >> 1 for _, cube in terms for x in cube})
            places = {leaf: 2 * place for place, leaf in enumerate(leaves)}
            shape = Collapsed(tuple((w, tuple(places[x >> 1] + (x & 1) for x in cube)) for w, cube in terms))
            offers.add(shape, [{leaf: 1} for leaf in leaves], [node], partial(_inputs_of, gates, node))


def _inputs_of(gates: list[Gate], node: int) -> list[int]:
    return sorted(cone_of(gates, [node]).leaves)


@lru_cache(maxsize=1)
def _in_each_order(circuit: Circuit, steps: int) -> list[Expansions]:
    gates = gates_of(circuit)
    met = cone_of(gates, (circuit.output_literals >> 1).tolist()).leaves
    orders = dict.fromkeys(map(tuple, (met, met[::-1], sorted(met), sorted(met)[::-1])))
    return [_expanded(gates, order, steps) for order in orders]


def _expanded(gates: list[Gate], order: Sequence[int], steps: int) -> Expansions:
    diagrams, counts, left = Diagrams(), {}, steps
    functions = {0: 0} | {leaf: diagrams.node(level, 0, 1) for level, leaf in enumerate(order)}
    for node, gate in enumerate(gates):
        if left > 0 and gate.fanins and all(x >> 1 in functions for x in gate.fanins):
            diagrams.steps = allowed = min(left, steps // SHARE_OF_A_GATE)
            with suppress(TooLargeError):
                function = gate_diagram(diagrams, gate, functions)
                counts[node], functions[node] = diagrams.cube_count(function), function
            left -= allowed - diagrams.steps
    return Expansions(order, diagrams, functions, counts)
