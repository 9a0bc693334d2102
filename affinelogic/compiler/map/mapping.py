"""The cells that the mapper chose, read out of its arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.cells.cubes import CubeCell
from affinelogic.compiler.cells.gated_sums import Factored
from affinelogic.compiler.cells.offers import Offer, Offers
from affinelogic.compiler.cells.sums import SumCell
from affinelogic.compiler.cells.writer import Writer
from affinelogic.compiler.map import cuts
from affinelogic.logic.circuit import Circuit, Op
from affinelogic.logic.cubes import Term
from affinelogic.logic.graph import Gate
from affinelogic.program.program import Lists, Program

Cells = dict[int, CubeCell | SumCell | Offer]
"""The cell of each needed node, layer by layer and each after its leaves."""

_OPS = {cuts.THRESHOLD: Op.THRESHOLD, cuts.PARITY: Op.XOR}


class Covering(NamedTuple):
    """For each node, the place of its cut in the mapper's pool, or -1 if it is not needed, and its layer."""

    chosen: NDArray[np.int64]
    times: NDArray[np.int64]
    layers: int
    units: int
    factored: dict[int, Factored]
    """The nodes whose cubes are to be written in another way."""


@dataclass(frozen=True, eq=False)
class Mapping:
    """A cut for each needed node: it starts at `records[chosen[node]]`, in the layout of `cuts`."""

    circuit: Circuit
    reach: int
    records: NDArray[np.int64]
    order: NDArray[np.int64]
    chosen: NDArray[np.int64]
    frontiers: Lists
    offers: Offers
    inlined: dict[int, Gate]
    cover: Covering
    layers: int
    estimated_units: int
    estimated_nonzeros: int

    @cached_property
    def cells(self) -> Cells:
        records, starts, frontiers = (array.tolist() for array in (self.records, *self.frontiers))
        nodes = self.order[self.chosen[self.order] >= 0]
        nodes = nodes[np.argsort(self.cover.times[nodes], kind="stable")]
        cells: Cells = {}
        for node, start, layer in np.column_stack([nodes, self.chosen[nodes], self.cover.times[nodes]]).tolist():
            kind, parameter = records[start + cuts.KIND], records[start + cuts.PARAMETER]
            if kind == cuts.OFFERED:
                is_shared = parameter == cuts.OF_LEAF
                cells[node] = cells[records[start + cuts.HEADER + 2] >> 1] if is_shared else self.offers.made[parameter]
                continue
            terms = records[start + cuts.HEADER : start + records[start + cuts.LEAVES]]
            cut = frontiers[starts[node] : starts[node + 1]]
            if kind == cuts.CUBES:
                cubes, sums = self.cover.factored.get(node) or (list(cubes_of(terms)), [])
                lasts = (cube[-1] >> 1 for _, cube in cubes if cube) if self.inlined else ()
                inlined = {last: self.inlined[last] for last in lasts if last in self.inlined}
                cells[node] = CubeCell(layer, records[start + cuts.DELAY], cut, cubes, inlined, sums)
            else:
                cells[node] = SumCell(cut, gate_of(kind, parameter, terms))
        return cells

    def program(self, cells: Cells) -> Program:
        """Write the cells as sums and ReLUs."""
        writer = Writer(self.circuit, self.reach, self.offers.claims)
        sums = (cell.terms for cell in cells.values() if isinstance(cell, CubeCell))
        writer.sharers.update(tuple(cube) for terms in sums for _, cube in terms if len(cube) > 1)
        for node, cell in cells.items():
            cell.write(writer, node)
        return writer.program()


def gate_of(kind: int, parameter: int, terms: list[int]) -> Gate:
    return Gate(_OPS[kind], tuple(terms[2::3]), tuple(terms[0::3]), parameter)


def cubes_of(terms: list[int]) -> Iterator[Term]:
    place = 0
    while place < len(terms):
        stop = place + 2 + terms[place + 1]
        yield terms[place], terms[place + 2 : stop]
        place = stop
