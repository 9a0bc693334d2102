"""The ways to compute an output straight from the inputs, by way of its two-level forms.

An output is a signed sum of cubes, or relu(1 - the sum of a cover of its zeros), which the head computes. It may also
be 1 - relu(1 - the sum of a cover of its ones), which takes a third matrix. The units of a cover may exceed 1, so each
can be any threshold function, and can take in many cubes.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from affinelogic.compiler.cells.writer import complement, over_nodes
from affinelogic.compiler.resynthesis.cones import cone_of
from affinelogic.compiler.resynthesis.covers import Threshold, threshold_cover
from affinelogic.compiler.resynthesis.two_level import Forms, Minimiser
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.cubes import Cube, Term
from affinelogic.logic.graph import gates_of
from affinelogic.program.builder import Form, ProgramBuilder, added
from affinelogic.program.program import ONE

BASE_STEPS, STEPS_A_GATE, MOST_STEPS = 100_000, 100, 400_000
"""The budget for all outputs. A step takes about two microseconds, so this is about what mapping takes."""
MOST_MIXED_GATES = 5000
"""In a larger circuit, the few forms that there is time for make no difference unless every output has one."""
MOST_UNITS_A_FANIN = 0.5
"""Mapping seldom needs more units than this for each fan-in of the circuit."""
MOST_CUBES = 256
"""In a longer cover of one output, grouping the cubes is slow, and the mapper's network is smaller."""


@dataclass(frozen=True, eq=False)
class FlatForm:
    """A constant plus weighted units. It is a shape whose operands are the `leaves`."""

    units: dict[Threshold, int]
    constant: int
    is_rectified: bool = True
    is_negated: bool = False

    @cached_property
    def leaves(self) -> list[int]:
        return sorted({literal >> 1 for _, terms in self.units for literal, _ in terms})

    @property
    def largest(self) -> int:
        """The greatest magnitude of a weight, or of the sum inside a unit."""
        sums = (max(-constant, constant + sum(weight for _, weight in terms)) for constant, terms in self.units)
        return max([abs(self.constant), *map(abs, self.units.values()), *sums])

    def build(self, builder: ProgramBuilder, operands: Sequence[Form]) -> list[Form]:
        given, form = dict(zip(self.leaves, operands, strict=True)) | {ONE: {ONE: 1}}, {ONE: self.constant}
        for (constant, terms), weight in self.units.items():
            total = over_nodes([x for x, _ in terms], [w for _, w in terms], constant)
            unit = builder.relu(added(*((factor, given[node]) for node, factor in total.items())))
            form[unit] = form.get(unit, 0) + weight
        form = {ONE: 0, builder.relu(form): 1} if self.is_rectified else form
        return [complement(form) if self.is_negated else form]


@lru_cache(maxsize=1)
def output_forms(circuit: Circuit, reach: int, patience: int = 1) -> dict[int, list[FlatForm]]:
    """List the ways for each output's literal that is a gate and has a short form. Do not change the result."""
    forms, readers = _minimised(circuit, reach, patience), defaultdict(list)
    for literal, (zeros, ones, _) in forms.items():
        for is_negated, cubes in enumerate((zeros, ones)):
            for cube in cubes or ():
                readers[tuple(cube)].append((literal, is_negated))
    return {literal: _ways(each, readers, reach) for literal, each in forms.items()}


def _minimised(circuit: Circuit, reach: int, patience: int) -> dict[int, Forms]:
    """Minimise the deepest outputs first. One that lies mostly below those that failed has little to set free."""
    gates, levels = gates_of(circuit), [0] * circuit.first_gate
    literals = {literal for literal in circuit.output_literals.tolist() if literal >> 1 >= circuit.first_gate}
    for gate in gates[circuit.first_gate :]:
        levels.append(1 + max([levels[literal >> 1] for literal in gate.fanins], default=0))
    steps = patience * min(BASE_STEPS + STEPS_A_GATE * circuit.gate_count, MOST_STEPS)
    minimiser, found, failed = Minimiser(gates, steps, patience), dict[int, Forms](), set[int]()
    needs_all = patience > 1 or circuit.gate_count > MOST_MIXED_GATES
    for literal in sorted(literals, key=lambda literal: (-levels[literal >> 1], literal)):
        cone, before = cone_of(gates, [literal >> 1], failed), minimiser.steps
        if max(levels[leaf] for leaf in cone.leaves) > len(cone.gates):  # one path below shows it, without a walk
            continue
        cone = cone_of(gates, [literal >> 1]) if failed else cone
        if 2 * len(failed.intersection(cone.gates)) > len(cone.gates):
            minimiser.steps -= len(cone.gates)
            continue
        zeros, ones, signed = forms = minimiser.forms(cone, patience * MOST_CUBES)
        if zeros is ones is signed is None:
            if not failed:  # one failure can take the whole budget, so the first is forgiven
                minimiser.steps = max(minimiser.steps, min(before, BASE_STEPS))
            if needs_all or minimiser.steps <= 0:
                return {} if needs_all else found
            failed.update(cone.gates)
            continue
        if not found and patience == 1:  # the outputs that are as deep probably need as many units
            peers = sum(levels[other >> 1] == levels[literal >> 1] for other in literals)
            if peers * _fewest_units(forms, reach) > MOST_UNITS_A_FANIN * len(circuit.fanins):
                return {}
        if literal & 1:
            zeros, ones, signed = ones, zeros, None if signed is None else [(1, []), *((-w, c) for w, c in signed)]
        found[literal] = Forms(zeros, ones, signed)
    return found


def _fewest_units(forms: Forms, reach: int) -> int:
    covers = [threshold_cover(cubes, reach) for cubes in (forms.zeros, forms.ones) if cubes and _fits(cubes, reach)]
    return min((len(units) for units in (*covers, forms.signed) if units), default=0)


def _ways(forms: Forms, readers: dict[tuple[int, ...], list[tuple[int, int]]], reach: int) -> list[FlatForm]:
    """A cover's cubes are grouped either all together, or by the outputs that have them, which then share units."""
    ways = [] if forms.signed is None else [_signed(forms.signed)]
    for is_negated, cubes in enumerate((forms.zeros, forms.ones)):
        if cubes and _fits(cubes, reach):
            by_readers = defaultdict(list)
            for cube in cubes:
                by_readers[tuple(readers[tuple(cube)])].append(cube)
            for groups in [[cubes], by_readers.values()][: len(by_readers)]:
                units = (unit for group in groups for unit in threshold_cover(sorted(group), reach))
                ways.append(FlatForm(dict.fromkeys(units, -1), 1, is_negated=bool(is_negated)))
    return ways


def _fits(cubes: list[Cube], reach: int) -> bool:
    return all(0 < len(cube) <= reach for cube in cubes)


def _signed(terms: list[Term]) -> FlatForm:
    """All the lone literals pass through one unit, which is kept from going negative."""
    units = {(1 - len(cube), tuple((x, 1) for x in cube)): weight for weight, cube in terms if len(cube) > 1}
    lone = [(cube[0] ^ (weight < 0), weight) for weight, cube in terms if len(cube) == 1]
    if lone:
        units[0, tuple(sorted((literal, abs(weight)) for literal, weight in lone))] = 1
    constant = sum(weight for weight, cube in terms if not cube) + sum(min(weight, 0) for _, weight in lone)
    return FlatForm(units, constant, is_rectified=False)
