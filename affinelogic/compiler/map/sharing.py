"""Let the sums of cubes in one layer share their cubes. The mapper chose each of them alone."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from affinelogic.compiler.cells.cubes import CubeCell
from affinelogic.compiler.map.mapping import Cells
from affinelogic.compiler.rewriter import gates_between
from affinelogic.compiler.tables.anneal import anneal
from affinelogic.compiler.tables.cubes import MAX_READOUT, ZEROS, PackedTerms
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.cubes import Term
from affinelogic.logic.graph import gates_of

MOST_CUBES, MOST_CELLS = 256, 48
"""A group stays this small, because each step of annealing reads all its cubes and cells."""
FEWEST_CUBES = 6
"""A smaller group seldom has anything to share."""
STEPS_A_CUBE = 20_000
"""This is about a hundred links for each cube, after which the gains are slight."""


@dataclass(eq=False)
class CellGroup:
    leaves: set[int] = field(default_factory=set)
    sums: dict[int, list[Term]] = field(default_factory=dict)
    cubes: int = 0


def with_shared_cubes(circuit: Circuit, cells: Cells, steps: int) -> Cells:
    """Anneal the cells of each layer for about so many steps. Signals and layers stay, and cubes never grow."""
    sums = {node: cell for node, cell in cells.items() if isinstance(cell, CubeCell) and cell.delay and cell.is_plain}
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
    return cells


def _leaves(terms: list[Term]) -> set[int]:
    return {literal >> 1 for _, cube in terms for literal in cube}


def _groups(cells: dict[int, CubeCell]) -> list[CellGroup]:
    """Put each sum with those of its layer that read most of its leaves, widest first."""
    sums = {
        node: _leaves(cell.terms)
        for node, cell in cells.items()
        if all(abs(weight) < MAX_READOUT // 2 for weight, _ in cell.terms)
    }
    groups: list[CellGroup] = []
    readers: dict[tuple[int, int], list[CellGroup]] = defaultdict(list)
    for node in sorted((node for node in sums if len(sums[node]) <= ZEROS), key=lambda node: -len(sums[node])):
        leaves, layer, terms = sums[node], cells[node].layer, cells[node].terms
        overlaps = Counter(group for leaf in leaves for group in readers[layer, leaf][-8:])
        for group, overlap in overlaps.most_common():
            has_room = len(group.sums) < MOST_CELLS and group.cubes + len(terms) <= MOST_CUBES
            if has_room and 2 * overlap >= len(leaves) and len(group.leaves | leaves) <= ZEROS:
                break
        else:
            groups.append(group := CellGroup())
        for leaf in leaves - group.leaves:
            readers[layer, leaf].append(group)
        group.leaves |= leaves
        group.sums[node] = terms
        group.cubes += len(terms)
    return groups


def _annealed(group: CellGroup, steps: int) -> dict[int, list[Term]]:
    """Return new sums for the group, if they have fewer cubes."""
    leaves = sorted(group.leaves)
    start = PackedTerms.of(list(group.sums.values()), leaves)
    end = anneal(start, steps)
    return dict(zip(group.sums, end.sums(leaves), strict=True)) if end.units < start.units else {}
