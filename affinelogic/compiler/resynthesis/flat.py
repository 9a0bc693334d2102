"""A program of two or three matrices for a function of many inputs, if all of its outputs have two-level forms."""

from collections import Counter

from affinelogic.compiler.cells.writer import over_nodes
from affinelogic.compiler.goal import Goal
from affinelogic.compiler.resynthesis.output_forms import FlatForm, output_forms
from affinelogic.logic.circuit import Circuit
from affinelogic.network.network import Network
from affinelogic.program.builder import ProgramBuilder
from affinelogic.program.program import Program

PATIENCE, MOST_UNITS = 8, 100_000
"""Where depth comes first, the limits on the forms are so many times as large. They then keep the units below this."""
LEEWAY = 1.25
"""A program with so many times the units that would win may still be the best start for rewiring."""
ROUNDS = 3
"""The outputs choose their forms so many times, to settle on the units that they share."""


def flat_programs(circuit: Circuit, reach: int, goal: Goal, rivals: list[Network]) -> list[Program]:
    """Find programs that may beat the rivals. A goal of two or three matrices gets more patience, and any size."""
    rival = min(rivals, key=goal.rank_of)
    if rival.depth > 2 and (goal.optimize == "depth" or not goal.allows(rival.depth)):
        return _programs(circuit, output_forms(circuit, reach, PATIENCE), MOST_UNITS)
    most_units = rival.units if goal.optimize == "size" else rival.depth * rival.units // 2
    return _programs(circuit, output_forms(circuit, reach), int(LEEWAY * most_units))


def _programs(circuit: Circuit, options: dict[int, list[FlatForm]], most_units: int) -> list[Program]:
    """Find the program of two matrices and, if it has fewer units, that of three. Give up beyond `most_units`."""
    if any(x >> 1 >= circuit.first_gate and x not in options for x in circuit.output_literals.tolist()):
        return []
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


def _choose(options: dict[int, list[FlatForm]]) -> dict[int, FlatForm]:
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


def _program(circuit: Circuit, chosen: dict[int, FlatForm]) -> Program:
    builder, values = ProgramBuilder(len(circuit.inputs)), {}
    builder.literals |= {node: 2 * node for node in range(1, circuit.first_gate)}
    for literal in dict.fromkeys(circuit.output_literals.tolist()):
        form = over_nodes([literal], [1])
        if option := chosen.get(literal):
            [form] = option.build(builder, [{leaf: 1} for leaf in option.leaves])
        values[literal] = builder.signal(form, literal, ())
    return builder.program([values[literal] for literal in circuit.output_literals.tolist()])
