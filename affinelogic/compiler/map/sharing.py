"""Let the sums of cubes in one layer share their cubes. The mapper chose each of them alone."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from affinelogic.compiler.cells.chosen import Cells, CubeCell
from affinelogic.compiler.rewriter import gates_between
from affinelogic.compiler.tables.anneal import anneal
from affinelogic.compiler.tables.cubes import MAX_READOUT, ZEROS, Terms
from affinelogic.compiler.tables.diagrams import Term
from affinelogic.compiler.tables.effort import Effort
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.graph import gates_of

MOST_CUBES, MOST_CELLS = 256, 48
"""In one group, which also has at most ZEROS leaves."""
FEWEST_CUBES = 6
STEPS_A_CUBE = 20_000


@dataclass(eq=False)
class Group:
    leaves: set[int] = field(default_factory=set)
    sums: dict[int, list[Term]] = field(default_factory=dict)
    cubes: int = 0


def with_shared_cubes(circuit: Circuit, cells: Cells, steps: int) -> Cells:
    """The same signals in the same layers with no more cubes, after at most about so many steps."""
    sums = {node: cell for node, cell in cells.items() if isinstance(cell, CubeCell) and cell.delay}
    groups = [group for group in _groups(sums) if group.cubes >= FEWEST_CUBES]
    if not groups:
        return cells
    steps_a_cube = min(STEPS_A_CUBE, steps // sum(group.cubes for group in groups))
    cells, gates = dict(cells), gates_of(circuit)
    changed = {node: terms for group in groups for node, terms in _annealed(group, steps_a_cube * group.cubes).items()}
    for node, terms in changed.items():
        cell = sums[node]
        # A borrowed cube may bring leaves that cancel out. They are free too, unless the cell has swallowed them.
        borrowed = _leaves(terms) - _leaves(cell.terms)
        if borrowed:
            borrowed -= gates_between(gates, node, cell.cut).union(cell.cut)
        cells[node] = cell._replace(terms=terms, cut=[*cell.cut, *borrowed])
    return dict(sorted(cells.items(), key=lambda item: item[1].layer))


def _leaves(terms: list[Term]) -> set[int]:
    return {literal >> 1 for _, cube in terms for literal in cube}


def _groups(cells: dict[int, CubeCell]) -> list[Group]:
    """Put each sum with those of its layer that read most of its leaves, widest first."""
    sums = {
        node: _leaves(cell.terms)
        for node, cell in cells.items()
        if all(abs(weight) < MAX_READOUT // 2 for weight, _ in cell.terms)
    }
    groups: list[Group] = []
    readers: dict[tuple[int, int], list[Group]] = defaultdict(list)
    for node in sorted((node for node in sums if len(sums[node]) <= ZEROS), key=lambda node: -len(sums[node])):
        leaves, layer, terms = sums[node], cells[node].layer, cells[node].terms
        overlaps = Counter(group for leaf in leaves for group in readers[layer, leaf][-8:])
        for group, overlap in overlaps.most_common():
            has_room = len(group.sums) < MOST_CELLS and group.cubes + len(terms) <= MOST_CUBES
            if has_room and 2 * overlap >= len(leaves) and len(group.leaves | leaves) <= ZEROS:
                break
        else:
            groups.append(group := Group())
        for leaf in leaves - group.leaves:
            readers[layer, leaf].append(group)
        group.leaves |= leaves
        group.sums[node] = terms
        group.cubes += len(terms)
    return groups


def _annealed(group: Group, steps: int) -> dict[int, list[Term]]:
    """New sums for the group, if they have fewer cubes."""
    literals = {
        2 * leaf + negated: 1 << place + ZEROS * negated
        for place, leaf in enumerate(sorted(group.leaves))
        for negated in (0, 1)
    }
    readouts: dict[int, list[int]] = defaultdict(lambda: [0] * len(group.sums), {0: [0] * len(group.sums)})
    for column, terms in enumerate(group.sums.values()):
        for weight, cube in terms:
            readouts[sum(map(literals.__getitem__, cube))][column] += weight
    start = Terms(np.array(list(readouts)), np.array(list(readouts.values()), np.int8))
    end = anneal(start, Effort(steps, compiled=True))
    if end.units >= start.units:
        return {}
    cubes = [[literal for literal, bit in literals.items() if cube & bit] for cube in end.cubes.tolist()]
    return {
        node: [(weight, cube) for weight, cube in zip(column, cubes, strict=True) if weight]
        for node, column in zip(group.sums, end.readouts.T.tolist(), strict=True)
    }
