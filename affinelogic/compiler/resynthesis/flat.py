"""A program of two or three matrices for a function of many inputs, from the two-level forms of its outputs.

An output is a signed sum of cubes, or relu(1 - the sum of a cover of its zeros), which the head computes. It may also
be 1 - relu(1 - the sum of a cover of its ones), which takes a third matrix. The units of a cover may exceed 1, so each
can be any threshold function, and can take in many cubes.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

from affinelogic.compiler.cells.writer import complement, over_nodes
from affinelogic.compiler.goal import Goal
from affinelogic.compiler.resynthesis.cones import cone_of
from affinelogic.compiler.resynthesis.covers import Threshold, threshold_cover
from affinelogic.compiler.resynthesis.two_level import Forms, Minimiser
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.cubes import Cube, Term
from affinelogic.logic.graph import gates_of
from affinelogic.network.network import Network
from affinelogic.program.builder import Form, ProgramBuilder
from affinelogic.program.program import ONE, Program

BASE_STEPS, STEPS_A_GATE, MOST_STEPS = 100_000, 100, 400_000
"""The budget for all outputs. A step takes about two microseconds, so this is about what mapping takes."""
MOST_CUBES = 256
"""In a longer cover of one output, grouping the cubes is slow, and the mapper's network is smaller."""
PATIENCE, MOST_UNITS = 8, 100_000
"""Where depth comes first, those limits are so many times as large. They then keep the units below this."""
ROUNDS = 3
"""The outputs choose their forms so many times, to settle on the units that they share."""


class Option(NamedTuple):
    """One way to compute an output: weighted units, plus an affine part."""

    units: dict[Threshold, int]
    affine: Form
    is_rectified: bool = True
    is_negated: bool = False


def flat_programs(circuit: Circuit, reach: int, goal: Goal, rivals: list[Network]) -> list[Program]:
    """Find programs that may beat the rivals. A goal of two or three matrices gets more patience, and any size."""
    rival = min(rivals, key=goal.rank_of)
    if rival.depth > 2 and (goal.optimize == "depth" or not goal.allows(rival.depth)):
        return _programs(circuit, reach, MOST_UNITS, PATIENCE)
    most_units = rival.units if goal.optimize == "size" else rival.depth * rival.units // 2
    return _programs(circuit, reach, most_units, 1)


def _programs(circuit: Circuit, reach: int, most_units: int, patience: int) -> list[Program]:
    """Find the program of two matrices and, if it has fewer units, that of three. Give up beyond `most_units`."""
    forms = _forms(circuit, reach, most_units, patience)
    if forms is None:
        return []
    readers = defaultdict(list)
    for literal, (zeros, ones, _) in forms.items():
        for is_negated, cubes in enumerate((zeros, ones)):
            for cube in cubes or ():
                readers[tuple(cube)].append((literal, is_negated))
    options = {literal: _options(each, readers, reach) for literal, each in forms.items()}
    shallow = {literal: [option for option in each if not option.is_negated] for literal, each in options.items()}
    programs = []
    for allowed, waiting in ((shallow, 0), (options, len(options))):
        if all(allowed.values()):
            chosen = _choose(allowed)
            units = waiting + len({unit for option in chosen.values() for unit in option.units})
            if units <= most_units:
                programs.append(_program(circuit, chosen))
                most_units = units - 1
    return programs


def _forms(circuit: Circuit, reach: int, most_units: int, patience: int) -> dict[int, Forms] | None:
    """Minimise each output that is a gate. The deepest go first, because one failure ends the attempt."""
    gates, levels = gates_of(circuit), [0] * circuit.first_gate
    literals = {literal for literal in circuit.output_literals.tolist() if literal >> 1 >= circuit.first_gate}
    if len(literals) > most_units:
        return None
    for gate in gates[circuit.first_gate :]:
        levels.append(1 + max([levels[literal >> 1] for literal in gate.fanins], default=0))
    steps = patience * min(BASE_STEPS + STEPS_A_GATE * circuit.gate_count, MOST_STEPS)
    minimiser, found = Minimiser(gates, steps, patience), dict[int, Forms]()
    for literal in sorted(literals, key=lambda literal: (-levels[literal >> 1], literal)):
        zeros, ones, signed = minimiser.forms(cone_of(gates, [literal >> 1]), patience * MOST_CUBES)
        if zeros is ones is signed is None:
            return None
        if not found:  # the outputs that are as deep probably need as many units
            covers = [threshold_cover(cubes, reach) for cubes in (zeros, ones) if cubes and _fits(cubes, reach)]
            fewest = min((len(units) for units in (*covers, signed) if units), default=0)
            if fewest * sum(levels[other >> 1] == levels[literal >> 1] for other in literals) > 2 * most_units:
                return None
        if literal & 1:
            zeros, ones, signed = ones, zeros, None if signed is None else [(1, []), *((-w, c) for w, c in signed)]
        found[literal] = Forms(zeros, ones, signed)
    return found


def _options(forms: Forms, readers: dict[tuple[int, ...], list[tuple[int, int]]], reach: int) -> list[Option]:
    """A cover's cubes are grouped either all together, or by the outputs that have them, which then share units."""
    options = [] if forms.signed is None else [_signed(forms.signed)]
    for is_negated, cubes in enumerate((forms.zeros, forms.ones)):
        if cubes and _fits(cubes, reach):
            by_readers = defaultdict(list)
            for cube in cubes:
                by_readers[tuple(readers[tuple(cube)])].append(cube)
            for groups in [[cubes], by_readers.values()][: len(by_readers)]:
                units = (unit for group in groups for unit in threshold_cover(sorted(group), reach))
                options.append(Option(dict.fromkeys(units, -1), {ONE: 1}, is_negated=bool(is_negated)))
    return options


def _fits(cubes: list[Cube], reach: int) -> bool:
    return all(0 < len(cube) <= reach for cube in cubes)


def _signed(terms: list[Term]) -> Option:
    """All the lone literals pass through one unit, which is kept from going negative."""
    units = {(1 - len(cube), tuple((x, 1) for x in cube)): weight for weight, cube in terms if len(cube) > 1}
    lone = [(cube[0] ^ (weight < 0), weight) for weight, cube in terms if len(cube) == 1]
    if lone:
        units[0, tuple(sorted((literal, abs(weight)) for literal, weight in lone))] = 1
    constant = sum(weight for weight, cube in terms if not cube) + sum(min(weight, 0) for _, weight in lone)
    return Option(units, {ONE: constant}, is_rectified=False)


def _choose(options: dict[int, list[Option]]) -> dict[int, Option]:
    """Give each output its cheapest option, where a unit's cost is split among the outputs that may share it."""
    held = {literal: {unit for option in each for unit in option.units} for literal, each in options.items()}
    sharers, chosen = Counter(unit for units in held.values() for unit in units), {}
    for _ in range(ROUNDS):
        for literal, each in options.items():
            sharers.subtract(held[literal])
            chosen[literal] = min(each, key=lambda option: sum(1 / (1 + sharers[unit]) for unit in option.units))
            held[literal] = set(chosen[literal].units)
            sharers.update(held[literal])
    return chosen


def _program(circuit: Circuit, chosen: dict[int, Option]) -> Program:
    builder, values = ProgramBuilder(len(circuit.inputs)), {}
    builder.literals |= {node: 2 * node for node in range(1, circuit.first_gate)}
    for literal in dict.fromkeys(circuit.output_literals.tolist()):
        form = over_nodes([literal], [1])
        if option := chosen.get(literal):
            form = dict(option.affine)
            for (constant, terms), weight in option.units.items():
                unit = builder.relu(over_nodes([x for x, _ in terms], [w for _, w in terms], constant))
                form[unit] = form.get(unit, 0) + weight
            form = {ONE: 0, builder.relu(form): 1} if option.is_rectified else form
            form = complement(form) if option.is_negated else form
        values[literal] = builder.signal(form, literal, ())
    return builder.program([values[literal] for literal in circuit.output_literals.tolist()])
