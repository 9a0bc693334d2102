"""A signed sum of cubes: one layer, with a unit for each cube. The cells of a layer share equal cubes."""

from collections.abc import Sequence
from typing import NamedTuple

from affinelogic.compiler.cells.gated_sums import GatedSum
from affinelogic.compiler.cells.writer import Writer, complement
from affinelogic.logic.circuit import TRUE, Op
from affinelogic.logic.cubes import Term
from affinelogic.logic.graph import Gate
from affinelogic.program.builder import Form, added
from affinelogic.program.program import ONE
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
    inlined: dict[int, Gate]
    """The threshold or parity for each node that is no leaf. Such a node comes last in its cubes."""
    sums: Sequence[tuple[int, GatedSum]] = ()
    """Further terms, each with its sign."""

    @property
    def is_plain(self) -> bool:
        return not self.inlined and not self.sums

    def write(self, writer: Writer, node: int) -> None:
        if self.is_plain:
            writer.define(node, _cubes(writer, self.terms), self.cut)
            return
        plain, gated = list[Term](), [(sign, each.build(writer)) for sign, each in self.sums]
        for weight, cube in self.terms:
            if cube and (gate := self.inlined.get(cube[-1] >> 1)):
                gated.append((weight, _gated(writer, gate, cube[-1] & 1, cube[:-1])))
            else:
                plain.append((weight, cube))
        writer.define(node, added((1, _cubes(writer, plain, is_bit=False)), *gated), self.cut)


def _gated(writer: Writer, gate: Gate, is_negated: int, cube: Sequence[int]) -> Form:
    """Build the AND of a cube and a threshold or parity. Each false literal puts the sum below all its breakpoints."""
    op, literals, weights, parameter = gate
    builder, highest = writer.builder, sum(weights)
    total = builder.shared(writer.linear(literals, weights))
    if op == Op.THRESHOLD:
        if is_negated and not cube:
            return complement(_gated(writer, gate, 0, cube))
        if is_negated:
            total, parameter = added((-1, total), (highest, {ONE: 1})), highest - parameter + 1
        slopes = {parameter - 1: 1, parameter: -1}
    else:
        first = -(is_negated ^ parameter)  # the sawtooth starts to rise here
        slopes = {first: 1} | {point: 2 if (point - first) % 2 == 0 else -2 for point in range(first + 1, highest)}
    drop = 1 << (highest - min(slopes) - 1).bit_length()
    if cube:  # a power of two has one significant bit
        total = added((1, total), (-drop, builder.shared(writer.linear([x ^ 1 for x in cube], [1] * len(cube)))))
    return {
        builder.relu(total | {ONE: total[ONE] - point}): slope for point, slope in slopes.items() if point < highest
    }


def _cubes(writer: Writer, terms: list[Term], is_bit: bool = True) -> Form:
    cubes = [term for term in terms if len(term[1]) > 1]
    lone = [(literals[0] if literals else TRUE, weight) for weight, literals in terms if len(literals) < 2]
    units = sum(1 / writer.sharers[tuple(cube)] for _, cube in cubes) + any(literal != TRUE for literal, _ in lone)
    if is_bit and cubes and units > 2 and (form := census_cell(writer, terms, units)):
        return form
    form = writer.linear([literal for literal, _ in lone], [weight for _, weight in lone])
    for coefficient, literals in cubes:
        # AND of n literals = relu(their sum - (n - 1))
        unit = writer.builder.relu(writer.linear(literals, [1] * len(literals), 1 - len(literals)))
        form[unit] = form.get(unit, 0) + coefficient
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
