"""A whole division or square root as one cell, in which the remainder is a few integers and never bits.

A step takes two layers. The first finds the sign of each limb's difference, and the second finds the carries from
those signs. The choice between the difference and the old remainder takes no layer of its own, because the next
step's first layer works on both and switches one off.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from affinelogic.compiler.cells.arithmetic.integers import normalised
from affinelogic.compiler.cells.arithmetic.selected_words import offer_digits
from affinelogic.compiler.cells.offers import Offers
from affinelogic.compiler.cells.writer import complement, over_nodes
from affinelogic.compiler.division.array import Division, Limb, Subtraction, nodes_of
from affinelogic.compiler.division.subtrahend import Subtrahend
from affinelogic.compiler.division.values import ClaimedValues
from affinelogic.logic.circuit import FALSE
from affinelogic.logic.linear import Linear, word_of
from affinelogic.program.builder import Form, ProgramBuilder, added
from affinelogic.program.program import ONE


def offer(offers: Offers) -> None:
    for division in offers.divisions:
        digits = sorted(nodes_of(division.quotient) - nodes_of(division.operands))
        limbs = [at for at, limb in enumerate(division.remainder) if any(offers.uses[bit] for bit in nodes_of(limb))]
        words = [normalised(word_of(division.remainder[at]))[0] for at in limbs]
        nodes = [offers.new_node(word) for word in words]
        operands = [over_nodes([literal], [1]) for literal in division.operands]
        cut = sorted(nodes_of(division.results))
        offers.add(Restoring(division, tuple(digits), tuple(limbs)), operands, digits + nodes, cut.copy)
        for word, node in zip(words, nodes, strict=True):
            offer_digits(offers, word, node)


class PendingLimb(NamedTuple):
    """A limb of the remainder before it is chosen."""

    cases: Sequence[tuple[Form, Form]]
    """Each is a value, and a bit that is 0 only where that value is the one."""
    cut: set[int]
    """The nodes over which the chosen value is the limb."""


@dataclass(frozen=True)
class Restoring:
    """The shape of a division. Its results are some nodes of the quotient, and then some limbs of the remainder."""

    division: Division
    digits: tuple[int, ...]
    limbs: tuple[int, ...]

    def build(self, builder: ProgramBuilder, operands: Sequence[Form]) -> list[Form]:
        division, values = self.division, ClaimedValues(builder)
        for literal, form in zip(division.operands, operands, strict=True):
            values.note(literal, form)
        subtrahend, choices = Subtrahend(values, division), dict[int, PendingLimb]()
        for step in division.steps:
            subtrahend.advance(step)
            choices = _step(values, step, subtrahend, choices)
        results = [subtrahend.digit(2 * node) for node in self.digits]
        for at in self.limbs:
            choice, word = list(choices.values())[at], word_of(division.remainder[at])
            chosen = values.integer(_rectified(builder, choice, {}, subtrahend.base), word, choice.cut)
            _, sign, offset = normalised(word)
            results.append(added((sign, chosen), (-sign * offset, {ONE: 1})))
        return results


def _step(
    values: ClaimedValues, step: Subtraction, subtrahend: Subtrahend, before: dict[int, PendingLimb]
) -> dict[int, PendingLimb]:
    """Build one step from the choices that the step before left, by the places of their limbs. Return its own."""
    signs, compared, carry, halves = list[Form](), list[int](), {ONE: 1}, list[tuple[Form, Form]]()
    for limb in step.limbs:
        choice = before.get(limb.place) or PendingLimb([(values.of(word_of(limb.minuend)), {})], nodes_of(limb.minuend))
        taken, is_top = subtrahend.limb(limb), limb is step.limbs[-1]
        minuend = _rectified(values.builder, choice, {}, subtrahend.base)
        minuend = values.integer(minuend, word_of(limb.minuend), choice.cut)
        difference = added((1, minuend), (-1, taken), (-1, complement(carry)))
        outcome = _compared(values, step, limb, choice, taken, subtrahend)
        signs.append(added((-1, complement(outcome))))
        compared += [limb.greater, limb.at_least]
        if len(signs) == 1:
            carry = outcome
        elif is_top:
            carry = _carry(values, [*signs, added((-1, subtrahend.excess))], step.fits, [*compared, step.is_short])
        else:
            carry = _carry(values, signs, limb.carry_out, compared)
        if len(signs) == subtrahend.division.limb_bits:  # more signs don't fit one sum, so a carry stands for these
            signs, compared = [added((-1, complement(carry)))], [limb.carry_out]
        wrap, word = 1 << len(limb.minuend), word_of(limb.difference)
        if is_top:  # this difference is chosen only where it has no borrow, so it may stay negative
            word.add(limb.carry_out ^ 1, -wrap)
        else:
            difference = added((1, difference), (wrap, complement(carry)))
        cut = nodes_of([*limb.minuend, *subtrahend.digits_in, limb.carry_in])
        halves.append((minuend, values.integer(difference, word, cut)))
    values.note(step.fits, carry)
    choices = {}
    for limb, (minuend, difference) in zip(step.limbs, halves, strict=True):
        selects = [limb.carry_out, step.is_short] if limb is step.limbs[-1] else [step.fits]
        cut = nodes_of([*limb.minuend, *limb.difference, *selects])
        choices[limb.place] = PendingLimb([(minuend, carry), (difference, complement(carry))], cut)
        if step.fits == FALSE:  # the divisor has a constant 1 that is still to come
            choices[limb.place] = PendingLimb([(minuend, {})], nodes_of(limb.minuend))
    return choices


def _compared(
    values: ClaimedValues, step: Subtraction, limb: Limb, choice: PendingLimb, taken: Form, subtrahend: Subtrahend
) -> Form:
    """Build 1 plus the sign of a limb's difference t, which is relu(t + 1) - relu(t - 1).

    The lowest limb has no borrow to pass on, so relu(t + 1) - relu(t) is enough for it.
    """
    less = added((-1, values.word(limb.subtrahend, taken, subtrahend.digits_in)))
    outcome, cut = Linear.of([limb.at_least, limb.greater], [1, 1]), choice.cut | nodes_of(limb.subtrahend)
    if len(step.limbs) == 1:  # the step then takes only this layer
        less = added((1, less), (-subtrahend.base, subtrahend.excess))
        outcome, cut = word_of([step.fits]), cut | subtrahend.excess_cut
    shifts = (1, 0) if limb is step.limbs[0] else (1, -1)
    high, low = (_rectified(values.builder, choice, added((1, less), (k, {ONE: 1})), subtrahend.base) for k in shifts)
    return values.integer(added((1, high), (-1, low)), outcome, cut)


def _rectified(builder: ProgramBuilder, choice: PendingLimb, plus: Form, penalty: int) -> Form:
    """Build relu(limb + plus), where that sum is never more than the penalty."""
    sums = (added((1, value), (1, plus), (-penalty, miss)) for value, miss in choice.cases)
    return added(*((1, {builder.relu(total): 1}) for total in sums))


def _carry(values: ClaimedValues, signs: list[Form], literal: int, cut: Sequence[int]) -> Form:
    """Build the bit that is 0 only where the last of some signs that is not 0 is negative."""
    total = values.builder.shared(added(*((1 << place, sign) for place, sign in enumerate(signs))))
    return values.integer(values.builder.step(total, 0, 1), word_of([literal]), nodes_of(cut))
