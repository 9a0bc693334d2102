"""From a scheduled program to a list network.

A signal is lifted if its cell is plain logic, or has covers that are not much larger. The other values are *opaque*.
They stay in the program, where they read the network's sinks, and their signals are its sources.
"""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from affinelogic.compiler.resynthesis.cones import cone_of
from affinelogic.compiler.rewire.cell_covers import cell_covers
from affinelogic.compiler.rewire.draft import Covers, ListDraft
from affinelogic.compiler.rewire.lists import INNER, ListNetwork, fan_in_cone
from affinelogic.logic.circuit import TRUE, Circuit
from affinelogic.logic.decision_lists import WeightedLiteral, sum_of_literals
from affinelogic.logic.graph import gates_of
from affinelogic.program.backend.layout import Layout
from affinelogic.program.builder import Form, added
from affinelogic.program.program import ONE
from affinelogic.proof.hints.lists import forms_of, stepped
from affinelogic.proof.solvers.tseitin import is_opaque

MOST_LEAVES = 64
"""A cell with more leaves is covered only if it is plain logic as it stands."""
HEADROOM = 16
"""A new threshold takes only this part of the reach, since each of its literals may turn into several tests."""


@dataclass(frozen=True, eq=False)
class Lifted:
    network: ListNetwork
    sources: dict[int, int]
    """The value of each source."""
    opaque: dict[int, dict[int, tuple[int, int | None]]]
    """In order of birth, the form of each opaque value: each operand's weight, and the sink that stands for it."""
    outputs: list[int | None]
    """The sink of each output, unless it is opaque and is born in the head. A sink is given as a literal."""


def lift(layout: Layout, circuit: Circuit, growth: float, seams: Container[int] = ()) -> Lifted:
    """Lift each signal whose covers have at most `growth` times the units of its cell.

    A signal that is born in the layer of a seam is both a sink and a source, so later layers take it as a free bit.
    """
    program, first, depth = layout.program, layout.schedule.first.tolist(), layout.schedule.depth
    cells, hidden = _Cells(layout, growth), _hidden_from_sat(layout, circuit)
    draft, born, is_signal, sources = cells.draft, cells.born, cells.is_signal, dict[int, int]()
    sewn: dict[int, int] = {}
    for value in np.flatnonzero(is_signal).tolist():
        if value <= program.inputs or value in hidden or (covers := cells.signal(value)) is None:
            covers = Covers(born[value], [draft.source(born[value])])
            sources[covers.exclusive[0] >> 1] = value
        elif born[value] in seams and not program.rectified[value]:
            draft.covers[value] = covers
            sewn[value] = draft.sink(value, born[value], False)
            covers = Covers(born[value], [draft.source(born[value])])
            sources[covers.exclusive[0] >> 1] = value
        draft.covers[value] = covers

    outputs, opaque = program.outputs.tolist(), dict[int, dict[int, tuple[int, int | None]]]()
    needed = {*sources.values(), *(value for value in outputs if not is_signal[value])}
    for value in reversed(range(1 + program.inputs, program.count)):
        if value in sewn:  # it becomes a copy of its sink
            opaque[value] = {value: (1, sewn[value])}
        elif value in needed:
            needed.update(operand for operand in cells.forms[value] if not is_signal[operand])
            opaque[value] = {
                x: (weight, draft.sink(x, max(first[value], born[x]), False) if is_signal[x] else None)
                for x, weight in cells.forms[value].items()
            }
    heads = [
        None if not is_signal[x] or (born[x] == depth and x in needed) else draft.sink(x, depth, True) for x in outputs
    ]
    live = fan_in_cone(draft.network, (name for name, node in draft.network.items() if node.role != INNER))
    network = {name: node for name, node in draft.network.items() if name in live}
    return Lifted(network, sources, {x: opaque[x] for x in sorted(opaque, key=lambda x: (born[x], x))}, heads)


def _hidden_from_sat(layout: Layout, circuit: Circuit) -> set[int]:
    """Find the signals whose cells replace a gate that the checker's SAT solver can't see into."""
    gates, (starts, items) = gates_of(circuit), layout.program.cuts
    opaque, hidden = {node for node, gate in enumerate(gates) if is_opaque(gate)}, set()
    for value, literal in enumerate(layout.program.literals.tolist() if opaque else ()):
        cut = set(items[starts[value] : starts[value + 1]].tolist())
        if literal > TRUE and not opaque.isdisjoint(cone_of(gates, [literal >> 1], cut).gates):
            hidden.add(value)
    return hidden


class _Cells:
    """Reads the cells of a layout into a draft, each after its leaves."""

    def __init__(self, layout: Layout, growth: float) -> None:
        program, schedule = layout.program, layout.schedule
        self.forms, self.is_signal = forms_of(program.forms), (program.literals > TRUE).tolist()
        self.born, self._rectified = (schedule.ready + program.rectified).tolist(), program.rectified.tolist()
        self._high, self._depth, self._reach, self._growth = (
            schedule.high.tolist(),
            schedule.depth,
            layout.reach,
            growth,
        )
        self.draft = ListDraft(self._high, schedule.last.tolist(), layout.reach)
        self._is_integer = ((program.literals < 0) & (np.diff(program.cuts.starts) > 0)).tolist()
        self._read = set(program.forms.indices.tolist())
        self._expansions: dict[int, Form | None] = {}

    def signal(self, value: int) -> Covers | None:
        layer, draft = self.born[value], self.draft
        if self._rectified[value]:
            if (covers := self._relu(value)) is None or layer < self._depth:
                return covers
            head = covers.exclusive[0]  # a sink must be a NOR
            return None if head & 1 or draft.network[head >> 1].is_mixed else covers
        if (form := self._expanded(value)) is None:
            return None
        summed = (operands := self._operands(form)) and sum_of_literals(form[ONE], operands)
        if summed and (covers := draft.exclusive_or(*summed, layer)):
            return covers
        for is_negated, sign in enumerate((1, -1)):
            unit = stepped({x: sign * weight for x, weight in form.items() if x != ONE}, self.forms, self._rectified)
            if unit and form[ONE] == is_negated and (covers := self._relu(unit)) and covers.layer == layer:
                return covers._replace(is_negated=is_negated)
        return self._covered(form, layer, value not in self._read and layer == self._depth - 1)

    def _expanded(self, value: int) -> Form | None:
        """Write a value's form in terms of signals and ReLUs. There is none if it reads an integer."""
        if value not in self._expansions:
            parts = []
            for operand, weight in self.forms[value].items():
                is_kept = operand == ONE or self.is_signal[operand] or self._rectified[operand]
                if self._is_integer[operand] or (part := {operand: 1} if is_kept else self._expanded(operand)) is None:
                    return None
                parts.append((weight, part))
            self._expansions[value] = {x: weight for x, weight in added(*parts).items() if weight or x == ONE}
        return self._expansions[value]

    def _operands(self, form: Form) -> list[WeightedLiteral] | None:
        """List the terms of a form, if every ReLU among them is a decision list."""
        for value in form:
            if value != ONE and value not in self.draft.covers:
                if (covers := self._relu(value)) is None:
                    return None
                self.draft.covers[value] = covers
        return [WeightedLiteral(weight, 2 * value, self._high[value]) for value, weight in form.items() if value != ONE]

    def _relu(self, value: int) -> Covers | None:
        if (form := self._expanded(value)) is None or (operands := self._operands(form)) is None:
            return None
        unit = self.draft.threshold(form[ONE], operands, self.born[value])
        return None if unit is None else Covers(self.born[value], [unit])

    def _covered(self, form: Form, layer: int, is_last: bool) -> Covers | None:
        """Cover a cell of one layer anew. If only the head reads it, a cover of its zeros is enough."""
        # A signal that is read out of the same layer counts as part of the cell.
        while late := [x for x in form if self.is_signal[x] and self.born[x] == layer > 0 and not self._rectified[x]]:
            if (part := self._expanded(late[0])) is None:
                return None
            form = {x: w for x, w in added((1, form | {late[0]: 0}), (form[late[0]], part)).items() if w or x == ONE}
        units = [x for x in form if x != ONE and not self.is_signal[x]]
        sums = [each for each in (*map(self._expanded, units), form) if each]
        leaves = [x for x, _ in Counter(x for each in sums for x in each if x != ONE and x not in units).most_common()]
        is_one_layer = all(self.is_signal[x] and self.born[x] < layer for x in leaves)
        if len(sums) <= len(units) or len(leaves) > MOST_LEAVES or not is_one_layer:
            return None
        operands = [ONE, *leaves, *units]
        places = {x: place for place, x in enumerate(operands)}
        shape = tuple(tuple((places[x], weight) for x, weight in each.items()) for each in sums)
        if (found := cell_covers(len(leaves), shape, self._reach // HEADROOM)) is None:
            return None
        size, cost = (
            len(units) + any(self.is_signal[x] for x in form),
            len(found.zeros) + len(found.ones) * (not is_last),
        )
        if min(len(found.disjoint), cost) > self._growth * size:
            return None

        def moved(literal: int) -> int:
            return 2 * operands[literal >> 1] + (literal & 1)

        covers = Covers(
            layer, [self.draft.cube(list(map(moved, cube)), layer) for cube in found.disjoint], found.is_negated
        )
        if len(found.disjoint) <= size or cost > len(found.disjoint):
            return covers
        ors: tuple[list[int], list[int]] = [], []
        for literals, cover in zip(ors, (found.zeros, found.ones), strict=True):
            for constant, terms in cover:
                if (
                    unit := self.draft.threshold(constant, [WeightedLiteral(w, moved(x)) for x, w in terms], layer)
                ) is None:
                    return covers
                literals.append(unit)
        return covers._replace(ors=ors)
