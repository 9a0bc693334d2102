"""A window as a table, in about the square root of its size.

The first layer has a unit for each value of the low leaves, and so gives every function of them. The second has a
unit for each value of the high leaves, which passes that row of the table on or is 0. It may pass several outputs as
one integer, whose digits then take a third layer.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from affinelogic.compiler.cells.arithmetic.integers import as_rows
from affinelogic.compiler.cells.arithmetic.piecewise import Pieces, Tables, pieces_of
from affinelogic.compiler.cells.cubes import LEAST_REACH_FOR_SEARCHED_CELLS
from affinelogic.compiler.cells.offers import Offers
from affinelogic.compiler.cells.windows import gates_within, windows
from affinelogic.compiler.resynthesis.cones import cone_tables
from affinelogic.logic.truth_table import all_rows
from affinelogic.program.builder import Form, ProgramBuilder, added
from affinelogic.program.program import ONE
from affinelogic.search.census.lookup import cell_program

CENSUS_LEAVES = 4
PACKED_BITS = (2, 3, 4, 5)
"""The outputs to an integer that are tried. Its digits take 2^bits - 1 units."""
MOST_ENTRIES = 1 << 20
"""Each entry of the table is a weight."""
LEAST_GATES_A_UNIT = 3
"""A table that replaces so many gates for each of its units leaves other cells no chance."""
MOST_OVERLAP = 0.8
"""A window with a larger share of its gates in windows of fewer leaves is just one of those, grown too far."""
MOST_UNITS_A_GATE = 2
"""The gates themselves would be smaller than a cell with more."""


@dataclass(frozen=True, eq=False)
class Lookup:
    """A shape whose operands are the leaves, of which the first `low` are read as one integer."""

    tables: Tables
    low: int
    packed: int
    """How many outputs share an integer."""
    reach: int

    @property
    def groups(self) -> list[Tables]:
        return [self.tables[start : start + self.packed] for start in range(0, len(self.tables), self.packed)]

    @property
    def rows(self) -> Tables:
        """For each group of outputs and each value of the high leaves, the integer as a function of the low ones."""
        integers = [(1 << np.arange(len(group))) @ group for group in self.groups]
        return np.reshape(integers, (-1, 1 << self.low))

    @property
    def units(self) -> int:
        rows, high = self.rows, self.tables.shape[1].bit_length() - 1 - self.low
        digits = sum((1 << len(group)) - 1 for group in self.groups) * (self.packed > 1)
        return int(np.diff(rows, 2).any(axis=0).sum() + 1 + high + rows.any(axis=1).sum() * (high > 0) + digits)

    def build(self, builder: ProgramBuilder, operands: Sequence[Form]) -> list[Form]:
        index = builder.shared(added(*((1 << place, leaf) for place, leaf in enumerate(operands[: self.low]))))
        parts, high = pieces_of(self.rows).build(builder, index), operands[self.low :]
        if not high:
            return parts
        misses = [
            added(*((-1 if row >> at & 1 else 1, leaf) for at, leaf in enumerate(high)), (row.bit_count(), {ONE: 1}))
            for row in range(1 << len(high))
        ]
        results = []
        for place, group in enumerate(self.groups):
            rows, most = parts[place << len(high) : place + 1 << len(high)], (1 << len(group)) - 1
            if most << 2 * self.low > self.reach:  # intervals would put the rows about this high
                rows = [builder.bounded(row, 0, most) if any(row.values()) else row for row in rows]
            cases = zip(rows, misses, strict=True)
            total = {builder.relu(added((1, row), (-most, miss))): 1 for row, miss in cases if any(row.values())}
            total[ONE] = 0
            results += _digits(len(group)).build(builder, builder.bounded(total, 0, most)) if most > 1 else [total]
        return results


@dataclass(frozen=True)
class Census:
    """The smallest network of one layer for a table of four leaves."""

    table: int

    def build(self, builder: ProgramBuilder, operands: Sequence[Form]) -> list[Form]:
        return builder.inline(cell_program(self.table, CENSUS_LEAVES), operands)


@cache
def _digits(count: int) -> Pieces:
    return pieces_of(all_rows(count).T.astype(np.int64))


def offer(offers: Offers) -> None:
    outputs = set((offers.circuit.output_literals >> 1).tolist())
    done: set[int] = set()
    for leaves in windows(offers.circuit):
        order = gates_within(offers.gates, offers.readers, leaves)
        inner = set(order)
        if len(inner & done) > MOST_OVERLAP * len(inner):
            continue
        done |= inner
        results = sorted(node for node in inner if node in outputs or not inner.issuperset(offers.readers[node]))
        if not results or len(results) << len(leaves) > MOST_ENTRIES:
            continue
        volume = sum(len(offers.gates[node].fanins) - 1 for node in order)
        tables = cone_tables(offers.gates, leaves, order)
        for node in results if len(leaves) == CENSUS_LEAVES and offers.reach >= LEAST_REACH_FOR_SEARCHED_CELLS else ():
            offers.add(Census(tables[node]), [{ONE: 0, leaf: 1} for leaf in leaves], [node], list(leaves).copy)
        for shape in _shapes(tuple(tables[node] for node in results), len(leaves), offers.reach):
            if shape.units <= MOST_UNITS_A_GATE * volume:
                offers.add(shape, [{ONE: 0, leaf: 1} for leaf in leaves], results, list(leaves).copy)
            if shape.units * LEAST_GATES_A_UNIT <= len(inner):
                offers.tabulated |= inner


@lru_cache(maxsize=256)
def _shapes(columns: tuple[int, ...], leaves: int, reach: int) -> list[Lookup]:
    """Find the smallest shape of one layer, of two and of three."""
    tables, most = as_rows(columns, 1 << leaves), min(leaves, reach.bit_length() - 1)

    def splits(packed: int) -> Iterator[Lookup]:
        even = (leaves + (-(-len(tables) // packed)).bit_length()) // 2
        lows = {min(low, leaves - 1, most) for low in (even - 1, even, even + 1)}
        return (Lookup(tables, low, packed, reach) for low in sorted(lows) if leaves << packed <= reach)

    whole = [Lookup(tables, leaves, 1, reach)] * (most == leaves)
    deepest = [shape for packed in PACKED_BITS if packed <= len(tables) for shape in splits(packed)]
    return [min(shapes, key=lambda shape: shape.units) for shapes in (whole, list(splits(1)), deepest) if shapes]
