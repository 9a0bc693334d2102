"""A parity of many early bits and a few late ones, such as a syndrome whose check bit has an enable.

The early bits are folded to a short range while the late ones are made. Some late bits need no layer at all: an AND of
two bits or a majority of three joins the count for nothing, and any other AND doubles the units.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import permutations
from math import isqrt

import numpy as np

from affinelogic.compiler.cells.arithmetic.piecewise import pieces_of
from affinelogic.compiler.cells.offers import Offers
from affinelogic.compiler.cells.writer import over_nodes
from affinelogic.compiler.recover.guesses import levels_of
from affinelogic.compiler.rewriter import cut_below, is_majority
from affinelogic.logic.circuit import Op
from affinelogic.logic.graph import Gate
from affinelogic.program.builder import Form, ProgramBuilder, added
from affinelogic.program.program import ONE

FEWEST_EARLY, MOST_BITS = 5, 40
"""Fewer bits gain nothing from a fold. More than the second number are worth a layer of their own."""
MOST_XORS = 2000
"""A circuit with more is a cipher or a multiplier, whose XORs have few operands."""

Opened = Callable[..., list[int]]
"""Gives the cut of a parity, below any late gates that it is given."""


@dataclass(frozen=True)
class Fold:
    """A zigzag of a count from 0 to `highest`. It runs from 0 to `height`, and is odd where the count is."""

    highest: int
    height: int

    def build(self, builder: ProgramBuilder, operands: Sequence[Form]) -> list[Form]:
        zigzag = np.abs((np.arange(self.highest + 1) + self.height) % (2 * self.height) - self.height)
        form = pieces_of(zigzag[None]).build(builder, builder.shared(operands[0]))[0]
        return [builder.bounded(form, 0, self.height) if self.height > 1 else form]


@dataclass(frozen=True)
class SecondDigit:
    """Bit 1 of an integer from 0 to `highest`. A second operand is a count, and the bit is negated where that is 0."""

    highest: int

    def build(self, builder: ProgramBuilder, operands: Sequence[Form]) -> list[Form]:
        t, *misses = map(builder.shared, operands)
        if not misses:
            return [self._digit(builder, t)]
        # x XOR m = x + m - 2 x m, and each miss takes the integer below all its breakpoints
        both = self._digit(builder, added((1, t), (-self.highest, misses[0])))
        is_met = builder.relu(added((1, {ONE: 1}), (-1, misses[0])))
        return [added((1, self._digit(builder, t)), (1, {is_met: 1}), (-2, both))]

    def _digit(self, builder: ProgramBuilder, t: Form) -> Form:
        # relu(t - 1) - relu(2t - 5) + relu(2t - 9) - ... is 0, 0, 1, 1, 0, 0, 1, 1, ...
        form = {ONE: 0, builder.relu(added((1, t), (-1, {ONE: 1}))): 1}
        for point in range(2, self.highest, 2):
            form[builder.relu(added((2, t), (-2 * point - 1, {ONE: 1})))] = 1 - point % 4
        return form


def offer(offers: Offers) -> None:
    gates, xors = offers.gates, np.flatnonzero(offers.circuit.ops == Op.XOR).tolist()
    if not 0 < len(xors) <= MOST_XORS:
        return
    outputs, levels = set((offers.circuit.output_literals >> 1).tolist()), levels_of(gates)
    behind: dict[int, set[int]] = {}
    folds: dict[tuple[int, ...], int] = {}
    for node in xors:
        bits = set[int]()
        for literal in gates[node].fanins:
            bits ^= behind.get(literal >> 1, {literal >> 1})
        if len(bits) > min(MOST_BITS, offers.reach // 8):
            continue
        behind[node] = bits
        if node not in outputs and all(gates[reader].op == Op.XOR for reader in offers.readers[node]):
            continue
        for own in dict.fromkeys([tuple(sorted(bits)), tuple(x >> 1 for x in gates[node].fanins)]):
            median = sorted(levels[bit] for bit in own)[len(own) // 2] if own else 0
            early, late = [bit for bit in own if levels[bit] <= median], [bit for bit in own if levels[bit] > median]
            if late and len(early) >= FEWEST_EARLY:
                cut = partial(_cut, gates, node, behind, own)
                _offer_folded(offers, node, early, late, cut, folds)
                _offer_at_once(offers, node, early, late, cut)


def _offer_folded(
    offers: Offers, node: int, early: list[int], late: list[int], cut: Opened, folds: dict[tuple[int, ...], int]
) -> None:
    for height in (isqrt(len(early)), isqrt(len(early)) + 1):
        if (key := (height, *early)) not in folds:
            folds[key] = offers.new_node()
            offers.add(Fold(len(early), height), [dict.fromkeys(early, 1) | {ONE: 0}], [folds[key]], early.copy)
        offers.add(Fold(height + len(late), 1), [dict.fromkeys([folds[key], *late], 1) | {ONE: 0}], [node], cut)


def _offer_at_once(offers: Offers, node: int, early: list[int], late: list[int], cut: Opened) -> None:
    for counted, *others in permutations([offers.gates[bit] for bit in late]) if len(late) <= 2 else ():
        is_digit = is_majority(counted) or (counted.op == Op.AND and len(counted.fanins) == 2)
        if is_digit and all(gate.op == Op.AND for gate in others):
            weights = [1] * len(counted.fanins) + [2] * len(early)
            operands = [over_nodes([*counted.fanins, *(2 * bit for bit in early)], weights)]
            operands += [over_nodes([x ^ 1 for x in gate.fanins], gate.weights) for gate in others]
            offers.add(SecondDigit(sum(weights)), operands, [node], partial(cut, late))
            return


def _cut(
    gates: list[Gate], node: int, behind: dict[int, set[int]], bits: Sequence[int], opened: Sequence[int] = ()
) -> list[int]:
    inner, pending = {node, *opened}, [node]
    while pending:
        new = {x >> 1 for x in gates[pending.pop()].fanins if x >> 1 in behind}.difference(inner, bits)
        inner |= new
        pending += new
    return cut_below(gates, inner)
