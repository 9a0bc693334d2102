"""Enumerate the cuts of up to three leaves, with their truth tables."""

import numpy as np
from numpy.typing import NDArray

from affinelogic.jit import kernel

Array = NDArray[np.int64]

SIZE, TABLE = 3, 4
"""A cut is a row: three leaves in rising order (0 where unused), their number, and an 8-row truth table."""
MOST_CUTS = 14
"""The cuts kept for a node. Few nodes have more, as a cut is dropped if it holds all the leaves of another."""


@kernel
def small_cuts(starts: Array, fanins: Array, tables: Array, cuts: Array, counts: Array) -> None:
    """Fill `cuts[node, :counts[node]]`, the trivial cut first. `counts` starts at 1; a wide gate's table is -1."""
    merged, chosen, columns = np.zeros(5, np.int64), np.zeros(3, np.int64), np.zeros(3, np.int64)
    for node in range(1, len(tables)):
        cuts[node, 0, 0], cuts[node, 0, SIZE], cuts[node, 0, TABLE] = node, 1, 0xAA
        first, width = starts[node], starts[node + 1] - starts[node]
        if tables[node] < 0 or width > 3:
            continue
        combinations = 1
        for j in range(width):
            combinations *= counts[fanins[first + j] >> 1]
        for combination in range(combinations):
            merged[0] = merged[1] = merged[2] = merged[SIZE] = 0
            fits, rest = True, combination
            for j in range(width):
                fanin = fanins[first + j] >> 1
                chosen[j], rest = rest % counts[fanin], rest // counts[fanin]
                for leaf in range(cuts[fanin, chosen[j], SIZE]):
                    fits = fits and _add_leaf(merged, cuts[fanin, chosen[j], leaf])
            if not fits:
                continue
            for j in range(width):
                literal = fanins[first + j]
                columns[j] = _table_over(cuts[literal >> 1, chosen[j]], merged) ^ (0xFF * (literal & 1))
            merged[TABLE] = _apply(tables[node], columns, width)
            counts[node] = _keep(cuts[node], counts[node], merged)


@kernel
def _add_leaf(cut: Array, leaf: int) -> bool:
    place = 0
    while place < cut[SIZE] and cut[place] < leaf:
        place += 1
    if place < cut[SIZE] and cut[place] == leaf:
        return True
    if cut[SIZE] == 3:
        return False
    for j in range(cut[SIZE], place, -1):
        cut[j] = cut[j - 1]
    cut[place] = leaf
    cut[SIZE] += 1
    return True


@kernel
def _table_over(cut: Array, wider: Array) -> int:
    table = 0
    for row in range(8):
        own_row = j = 0
        for place in range(wider[SIZE]):
            if j < cut[SIZE] and cut[j] == wider[place]:
                own_row |= (row >> place & 1) << j
                j += 1
        table |= (cut[TABLE] >> own_row & 1) << row
    return table


@kernel
def _apply(table: int, columns: Array, width: int) -> int:
    result = 0
    for row in range(1 << width):
        rows = 0xFF * (table >> row & 1)
        for j in range(width):
            rows &= columns[j] if row >> j & 1 else ~columns[j]
        result |= rows
    return result


@kernel
def _keep(cuts: Array, count: int, new: Array) -> int:
    """Add a cut unless one with a subset of its leaves is there, and drop those with a superset."""
    for index in range(1, count):
        if _within(cuts[index], new):
            return count
    kept = 1
    for index in range(1, count):
        if not _within(new, cuts[index]):
            for j in range(5):
                cuts[kept, j] = cuts[index, j]
            kept += 1
    kept = min(kept, MOST_CUTS - 1)
    for j in range(5):
        cuts[kept, j] = new[j]
    return kept + 1


@kernel
def _within(cut: Array, other: Array) -> bool:
    found = 0
    for j in range(cut[SIZE]):
        found += cut[j] == other[0] or cut[j] == other[1] or cut[j] == other[2]
    return found == cut[SIZE]
