"""The gates of a restoring divider, in the form that the cell in `cell.py` builds on.

Each step subtracts a word from the remainder if it fits, and whether it does is the next digit of the result. The
remainder stays in place, so its limbs keep their bounds, and the subtrahend moves down past it. A square root is the
same with the digits found so far in place of a divisor.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

from affinelogic.logic.arithmetic import Literals, invert, mux
from affinelogic.logic.circuit import FALSE, TRUE
from affinelogic.logic.graph import Graph

Operands = tuple[Literals, Literals]
"""A dividend and a divisor, which is empty for a square root."""

MOST_LIMB_BITS = 10
"""Taking a longer limb apart at the end would cost more than it saves."""


class Limb(NamedTuple):
    """The literals of one limb in one step. `greater` and `at_least` compare the minuend with the subtrahend.

    The lowest limb of a step has no borrow to pass on, so it needs no `greater`, and has FALSE there.
    """

    place: int
    minuend: Literals
    subtrahend: Literals
    difference: Literals
    carry_in: int
    carry_out: int
    greater: int
    at_least: int
    rippled: int
    """The carry out as a plain ripple gives it."""


class Subtraction(NamedTuple):
    limbs: Sequence[Limb]
    """The limbs from the one that holds the subtrahend's lowest bit upwards."""
    places: Sequence[int]
    """The place in the subtrahend of each digit that has come into it so far. Its other bits are constant."""
    is_short: int
    """Whether the divisor's remaining digits, which lie above every limb, are all 0."""
    fits: int


@dataclass(frozen=True, eq=False)
class Division:
    """An array of gates that divides, or takes the square root if the divisor is empty."""

    dividend: Literals
    divisor: Literals
    steps: Sequence[Subtraction]
    limb_bits: int
    remainder: Sequence[Literals]
    """The limbs that are left at the end, from the lowest."""

    @property
    def quotient(self) -> list[int]:
        """The digits of the result, from the highest."""
        return [step.fits for step in self.steps]

    @property
    def operands(self) -> list[int]:
        return [*self.dividend, *self.divisor]

    @property
    def results(self) -> list[int]:
        return [*self.quotient, *(bit for limb in self.remainder for bit in limb)]

    @property
    def digits(self) -> Literals:
        """The digits of the subtrahend, in the order in which they come into it."""
        return self.divisor or self.quotient

    def mapped(self, images_of: Callable[[Literals], list[int]]) -> "Division":
        """Give the same array in a circuit to which its gates were copied."""

        def limb_of(limb: Limb) -> Limb:
            minuend, subtrahend, difference = map(images_of, (limb.minuend, limb.subtrahend, limb.difference))
            bits = images_of([limb.carry_in, limb.carry_out, limb.greater, limb.at_least, limb.rippled])
            return Limb(limb.place, minuend, subtrahend, difference, *bits)

        steps = [Subtraction([*map(limb_of, s.limbs)], s.places, *images_of([s.is_short, s.fits])) for s in self.steps]
        dividend, divisor, *remainder = map(images_of, (self.dividend, self.divisor, *self.remainder))
        return Division(dividend, divisor, steps, self.limb_bits, remainder)


def nodes_of(literals: Iterable[int]) -> set[int]:
    return {literal >> 1 for literal in literals} - {0}


def add_array(graph: Graph, dividend: Literals, divisor: Literals, reach: int) -> tuple[Division, list[int]]:
    """Add the gates, with limbs whose differences span at most the reach.

    Also return the *invariants*: literals that are always true, and from which it follows that the top limbs may go.
    """
    width, limb_bits = len(dividend), min(reach.bit_length() - 2, MOST_LIMB_BITS)
    starts = [0, *range((width - 1) % limb_bits + 1, width + 1, limb_bits)]  # the short limb is the lowest
    zero_from = [*accumulate(invert(divisor[::-1]), lambda a, b: graph.and_((a, b)), initial=TRUE)][::-1]
    remainder, steps, invariants = list(dividend), list[Subtraction](), []
    for shift in reversed(range(0, width, 1 if divisor else 2)):
        root = [step.fits for step in steps]
        if divisor:
            places = range(shift, min(shift + len(divisor), width))
            bits = dict(zip(places, divisor, strict=False))
        else:  # (2r + 1)^2 - (2r)^2 = 4r + 1
            places = range(shift + len(root) + 1, shift + 1, -1)
            bits = dict(zip(places, root, strict=True)) | {shift: TRUE}
        limbs: list[Limb] = []
        for start, stop in pairwise(starts):
            if shift < stop <= len(remainder):
                subtrahend = [bits.get(place, FALSE) for place in range(start, stop)]
                limbs.append(_subtracted(graph, start, remainder[start:stop], subtrahend, limbs))
        is_short = zero_from[len(places)] if divisor else TRUE
        steps.append(Subtraction(limbs, places, is_short, fits := graph.and_((limbs[-1].carry_out, is_short))))
        difference = [bit for limb in limbs for bit in limb.difference]
        remainder[limbs[0].place :] = mux(graph, fits, difference, remainder[limbs[0].place :])
        # A remainder is less than the divisor unless that is 0, and it is at most twice the root.
        limit = divisor or [TRUE, fits, *root[::-1]]
        if not divisor or len(divisor) < width:
            padded = [*limit, *[FALSE] * width][: max(len(limit), len(remainder) - shift)]
            is_less = _carry(graph, padded, [*remainder[shift:], *[FALSE] * len(limit)], FALSE)
            invariants.append(graph.or_((is_less, zero_from[0])) if divisor else is_less)
        del remainder[min(start for start in starts if start >= min(shift + len(limit), len(remainder))) :]
    limbs_left = [remainder[start:stop] for start, stop in pairwise(starts)]
    return Division(dividend, divisor, steps, limb_bits, [limb for limb in limbs_left if limb]), invariants


def _subtracted(graph: Graph, place: int, minuend: Literals, subtrahend: Literals, below: Sequence[Limb]) -> Limb:
    carry = carry_in = below[-1].carry_out if below else TRUE
    at_least = _carry(graph, minuend, subtrahend, TRUE)
    greater = _carry(graph, minuend, subtrahend, FALSE) if below else FALSE
    carry_out, difference = graph.majority(greater, at_least, carry_in), []
    for x, y in zip(minuend, invert(subtrahend), strict=True):
        difference.append(graph.xor((x, y, carry)))
        carry = graph.majority(x, y, carry)
    return Limb(place, minuend, subtrahend, difference, carry_in, carry_out, greater, at_least, carry)


def _carry(graph: Graph, a: Literals, b: Literals, carry: int) -> int:
    """Say whether a + carry > b."""
    for x, y in zip(a, invert(b), strict=False):
        carry = graph.majority(x, y, carry)
    return carry
