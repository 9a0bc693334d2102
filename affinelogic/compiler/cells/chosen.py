"""The cells that the mapper chose, read out of its arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.map import cuts
from affinelogic.compiler.tables.diagrams import Term
from affinelogic.logic.circuit import Circuit
from affinelogic.program.program import Lists


class CubeCell(NamedTuple):
    """A signed sum of cubes. It equals its node over the nodes of `cut`."""

    layer: int
    delay: int
    cut: list[int]
    terms: list[Term]


class SumCell(NamedTuple):
    """A threshold, the parity or a digit of one weighted sum, by its kind in `cuts`."""

    layer: int
    delay: int
    cut: list[int]
    kind: int
    parameter: int
    literals: list[int]
    weights: list[int]


Cells = dict[int, CubeCell | SumCell]
"""By node, each after its leaves."""


@dataclass(frozen=True)
class Mapping:
    """A cut for each needed node: it starts at `records[chosen[node]]`, in the layout of `cuts`."""

    circuit: Circuit
    reach: int
    widest_sum: int
    records: NDArray[np.int64]
    order: NDArray[np.int64]
    chosen: NDArray[np.int64]
    frontiers: Lists
    exclusive_frontiers: dict[int, list[int]]
    layers: int
    estimated_units: int

    @property
    def estimated_nonzeros(self) -> int:
        return len(self.records) - cuts.HEADER * int(np.count_nonzero(self.chosen >= 0)) + self.estimated_units

    def cells(self) -> Cells:
        records, starts, frontiers = (array.tolist() for array in (self.records, *self.frontiers))
        nodes = self.order[self.chosen[self.order] >= 0]
        cells: Cells = {}
        for node, start in zip(nodes.tolist(), self.chosen[nodes].tolist(), strict=True):
            kind, parameter = records[start + cuts.KIND], records[start + cuts.PARAMETER]
            layer, delay = records[start + cuts.TIME], records[start + cuts.DELAY]
            terms = records[start + cuts.HEADER : start + records[start + cuts.LEAVES]]
            cut = frontiers[starts[node] : starts[node + 1]]
            if kind == cuts.CUBES:
                cut = self.exclusive_frontiers[node] if parameter == cuts.EXCLUSIVE else cut
                cells[node] = CubeCell(layer, delay, cut, list(_cubes(terms)))
            else:
                cells[node] = SumCell(layer, delay, cut, kind, parameter, terms[2::3], terms[0::3])
        return cells


def _cubes(terms: list[int]) -> Iterator[Term]:
    place = 0
    while place < len(terms):
        stop = place + 2 + terms[place + 1]
        yield terms[place], terms[place + 2 : stop]
        place = stop
