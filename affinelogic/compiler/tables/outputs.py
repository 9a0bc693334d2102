"""In a circuit of many inputs, remake the outputs that depend on few of them from their truth tables.

A small function thus gets as good a network beside other logic, or repeated along a row, as it gets alone.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from affinelogic.compiler.resynthesis.cones import cone_of, cone_tables
from affinelogic.compiler.tables.synthesis import MOST_TABULATED_INPUTS, flat_networks, is_tabulated
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.graph import gates_of
from affinelogic.logic.truth_table import TruthTable
from affinelogic.network.network import Network
from affinelogic.network.precision import PRECISIONS
from affinelogic.program.backend.layout import lay_out
from affinelogic.program.builder import ProgramBuilder
from affinelogic.program.hints import Hints
from affinelogic.program.joining import Chain, program_of
from affinelogic.program.program import Program

QUICK_LEAVES = 11
"""Any table of up to so many inputs takes about a fifth of a second, so groups are merged up to this size."""
MOST_ROWS = 1 << 16
"""The rows of all the distinct tables, where each counts as at least one of `QUICK_LEAVES` inputs."""
LEAST_UNITS_A_LEAF = 1.5
"""A group with fewer ReLUs than this has too little left to gain."""


class OutputGroup(NamedTuple):
    """The places of some outputs, and the nodes of the inputs that they depend on."""

    outputs: tuple[int, ...]
    leaves: tuple[int, ...]


Choice = tuple[tuple[OutputGroup, Network], ...]


def with_tabulated_outputs(network: Network, precision: str) -> Iterator[Network]:
    """Give variants of a mapped network that fit the precision. They may be better or worse than it."""
    if not (hints := network.hints) or network.depth < 2:
        return
    circuit, reach = hints.rewrites[-1].circuit, min(PRECISIONS[precision].largest, PRECISIONS["float32"].largest)
    tabulated = dict(_tabulated(circuit, hints.program, reach))
    choices = [_those_that_save(tabulated, hints, network.depth)]
    # The others may pay too, if they free the last layers or units that they share.
    choices += [_smallest(tabulated, depth) for depth in range(2, min(network.depth, 3) + 1)]
    for choice in filter(None, dict.fromkeys(choices)):
        if (layout := lay_out(_replaced(hints.program, circuit, choice), precision, reach)).fits:
            for each in (each.merged() for each in (layout, layout.packed()) if each):
                yield replace(network, layers=each.layers, hints=each.hints(hints.rewrites))


def _tabulated(circuit: Circuit, program: Program, reach: int) -> Iterator[tuple[OutputGroup, list[Network]]]:
    """Synthesise the groups with the most units first, for as long as the budget lasts."""
    if not (groups := _groups(_small_supports(circuit))):
        return
    flows = _area_flows(program)
    shares = {group: sum(flows[value] for value in program.outputs[list(group.outputs)]) for group in groups}
    made, rows = dict[TruthTable, list[Network]](), 0
    for group in sorted(groups, key=lambda group: -shares[group]):
        leaves = len(group.leaves)
        if shares[group] <= LEAST_UNITS_A_LEAF * leaves or not is_tabulated(leaves, len(group.outputs)):
            continue
        table, work = _table_of(circuit, group), 1 << max(leaves, QUICK_LEAVES)
        if table not in made and rows + work <= MOST_ROWS:
            made[table], rows = flat_networks(table, reach, 2 * round(shares[group])), rows + work
        yield group, made.get(table, [])


def _small_supports(circuit: Circuit) -> dict[int, frozenset[int]]:
    """Find the inputs of each output that has few."""
    supports = {0: frozenset[int]()} | {node: frozenset([node]) for node in range(1, circuit.first_gate)}
    for node, (_, fanins, _, _) in enumerate(gates_of(circuit)):
        if fanins and fanins[-1] >> 1 in supports and all(literal >> 1 in supports for literal in fanins):
            support = supports[0].union(*(supports[literal >> 1] for literal in fanins))
            if len(support) <= MOST_TABULATED_INPUTS:
                supports[node] = support
    return {place: supports[x >> 1] for place, x in enumerate(circuit.output_literals.tolist()) if supports.get(x >> 1)}


def _groups(supports: dict[int, frozenset[int]]) -> list[OutputGroup]:
    """Let each output, the widest first, join a group that already has at least half of its inputs."""
    groups: list[tuple[list[int], set[int]]] = []
    latest: dict[int, int] = {}
    for place, support in sorted(supports.items(), key=lambda item: -len(item[1])):
        near = {latest[leaf] for leaf in support if leaf in latest}
        options = [(len(support - groups[each][1]), len(groups[each][1]), each) for each in near]
        allowed = [(new, old, each) for new, old, each in options if 2 * new <= len(support)]
        allowed = [(new, old, each) for new, old, each in allowed if not new or new + old <= QUICK_LEAVES]
        if not allowed:
            groups.append(([], set()))
        chosen = min(allowed)[-1] if allowed else len(groups) - 1
        groups[chosen][0].append(place)
        groups[chosen][1].update(support)
        latest |= dict.fromkeys(support, chosen)
    return [OutputGroup(tuple(sorted(outputs)), tuple(sorted(leaves))) for outputs, leaves in groups]


def _area_flows(program: Program) -> list[float]:
    """Count the ReLUs below each value, splitting those of an operand evenly among its readers."""
    starts, operands = program.forms.indptr.tolist(), program.forms.indices.tolist()
    readers = np.bincount(np.append(program.forms.indices, program.outputs), minlength=program.count).clip(1)
    flows: list[float] = []
    for value, (is_relu, count) in enumerate(zip(program.rectified.tolist(), readers.tolist(), strict=True)):
        flows.append((is_relu + sum(map(flows.__getitem__, operands[starts[value] : starts[value + 1]]))) / count)
    return flows


def _table_of(circuit: Circuit, group: OutputGroup) -> TruthTable:
    """The ports are merely numbered, so that a function that is repeated has one table."""
    gates, literals = gates_of(circuit), circuit.output_literals[list(group.outputs)].tolist()
    tables = cone_tables(gates, group.leaves, cone_of(gates, [literal >> 1 for literal in literals]).gates)
    ones = (1 << (1 << len(group.leaves))) - 1
    columns = tuple(tables[literal >> 1] ^ ones * (literal & 1) for literal in literals)
    return TruthTable(_numbered("x", len(group.leaves)), _numbered("y", len(columns)), columns)


def _numbered(stem: str, count: int) -> tuple[str, ...]:
    return tuple(f"{stem}{number}" for number in range(count))


def _smallest(tabulated: dict[OutputGroup, list[Network]], depth: int) -> Choice:
    allowed = {group: [each for each in networks if each.depth <= depth] for group, networks in tabulated.items()}
    return tuple((group, networks[-1]) for group, networks in allowed.items() if networks)


def _those_that_save(tabulated: dict[OutputGroup, list[Network]], hints: Hints, depth: int) -> Choice:
    """Choose each group in turn if its table takes fewer units, with pass-throughs, than it sets free."""
    program, hidden = hints.program, abs(hints.units[: -len(hints.program.outputs)])
    chosen, replaced, freed = [], list[int](), 0
    for group, network in _smallest(tabulated, depth):
        needed = replace(program, outputs=np.delete(program.outputs, [*replaced, *group.outputs])).needed()
        total = int(np.count_nonzero(hidden @ ~needed))
        if network.units + len(group.outputs) * (depth - network.depth) < total - freed:
            chosen.append((group, network))
            replaced, freed = [*replaced, *group.outputs], total
    return tuple(chosen)


def _replaced(program: Program, circuit: Circuit, choice: Choice) -> Program:
    builder, values = ProgramBuilder(program.inputs), {}
    for group, network in choice:
        forms = builder.inline(program_of(network.layers), [{leaf: 1} for leaf in group.leaves])
        for place, form in zip(group.outputs, forms, strict=True):
            values[place] = builder.signal(form, int(circuit.output_literals[place]), ())
    tables, chain, inputs = builder.program(list(values.values())), Chain(program.inputs), 1 + np.arange(program.inputs)
    outputs = chain.add(program, inputs)[program.outputs]
    outputs[list(values)] = chain.add(tables, inputs)[tables.outputs]
    whole = chain.program(outputs)
    whole.literals[: 1 + program.inputs] = program.literals[: 1 + program.inputs]
    return whole.in_order()
