"""A signed sum of cubes: one layer, with a unit for each cube. The cells of a layer share equal cubes."""

from typing import NamedTuple

from affinelogic.compiler.cells.writer import Writer
from affinelogic.logic.circuit import TRUE
from affinelogic.logic.cubes import Term
from affinelogic.program.builder import Form
from affinelogic.search.census.lookup import cell_program, unit_counts

COLUMNS = (0xAAAA, 0xCCCC, 0xF0F0, 0xFF00)
"""The truth tables of four variables."""
LEAST_REACH_FOR_SEARCHED_CELLS = 16
"""The census's networks have sums up to about this."""


class CubeCell(NamedTuple):
    """A sum of cubes that equals its node over the nodes of `cut`."""

    layer: int
    delay: int
    cut: list[int]
    terms: list[Term]

    def write(self, writer: Writer, node: int) -> None:
        writer.define(node, _cubes(writer, self.terms), self.cut)


def _cubes(writer: Writer, terms: list[Term]) -> Form:
    cubes = [term for term in terms if len(term[1]) > 1]
    lone = [(literals[0] if literals else TRUE, weight) for weight, literals in terms if len(literals) < 2]
    units = sum(1 / writer.sharers[tuple(cube)] for _, cube in cubes) + any(literal != TRUE for literal, _ in lone)
    if cubes and units > 2 and (form := census_cell(writer, terms, units)):
        return form
    form = writer.linear([literal for literal, _ in lone], [weight for _, weight in lone])
    for coefficient, literals in cubes:
        # AND of n literals = relu(their sum - (n - 1))
        form[writer.builder.relu(writer.linear(literals, [1] * len(literals), 1 - len(literals)))] = coefficient
    return form


def census_cell(writer: Writer, terms: list[Term], units: float) -> Form | None:
    """Build a function of up to four leaves from the census, if that takes fewer units. The terms count modulo 2."""
    leaves = sorted({literal & ~1 for _, literals in terms for literal in literals})
    if len(leaves) > 4 or writer.reach < LEAST_REACH_FOR_SEARCHED_CELLS:
        return None
    table = 0
    for coefficient, literals in terms:
        rows = 0xFFFF * (coefficient & 1)
        for literal in literals:
            column = COLUMNS[leaves.index(literal & ~1)]
            rows &= ~column if literal & 1 else column
        table ^= rows
    if unit_counts()[table] >= units:
        return None
    cell = cell_program(table & ((1 << (1 << len(leaves))) - 1), len(leaves))
    return writer.builder.inline(cell, [writer.linear([leaf], [1]) for leaf in leaves])[0]
