"""A threshold or a parity that the mapper has grown from several gates. It takes one layer."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from affinelogic.compiler.cells.arithmetic.piecewise import Pieces, pieces_of
from affinelogic.compiler.cells.cubes import census_cell
from affinelogic.compiler.cells.writer import Writer, complement
from affinelogic.logic.circuit import Op
from affinelogic.logic.graph import Gate
from affinelogic.program.builder import Form


class SumCell(NamedTuple):
    """A gate, of any width, that equals its node over the nodes of `cut`. The parameter of an XOR negates it."""

    cut: list[int]
    gate: Gate

    def write(self, writer: Writer, node: int) -> None:
        op, literals, weights, parameter = self.gate
        if op == Op.THRESHOLD:
            form = writer.builder.step(writer.builder.shared(writer.linear(literals, weights)), parameter, sum(weights))
        else:
            form = complement(_parity(writer, literals)) if parameter else _parity(writer, literals)
        writer.define(node, form, self.cut)


def _parity(writer: Writer, literals: Sequence[int]) -> Form:
    operands = sorted(literals)
    if len(set(operands)) < len(operands):
        operands = [literal for literal, copies in Counter(operands).items() if copies & 1]
    if len(operands) == 4 and (form := census_cell(writer, [(1, [literal]) for literal in operands], 4)):
        return form
    total = writer.builder.shared(writer.linear(operands, [1] * len(operands)))
    return _sawtooth(len(operands)).build(writer.builder, total)[0]


@cache
def _sawtooth(count: int) -> Pieces:
    return pieces_of(np.arange(count + 1)[None] & 1)
