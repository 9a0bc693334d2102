"""Comparisons of Words, and the choices that they make: the larger of two, a clamp, an absolute value.

A choice is an *extreme* if its comparison tells which side is the larger, however the two are spelled. A comparison
with an extreme then needs only its candidates, and a loop that keeps the best so far becomes a tree. Whichever gates
end up unread are dropped.
"""

from collections.abc import Sequence
from functools import reduce
from math import gcd
from typing import NamedTuple

from affinelogic.logic import arithmetic
from affinelogic.logic.builder.bits import Bit, Trace, common_trace
from affinelogic.logic.builder.facts import Extreme, Order
from affinelogic.logic.builder.words import Word, aligned, form_of, range_of, tight_range_of, width_of
from affinelogic.logic.circuit import TRUE
from affinelogic.logic.graph import EXACT, Summand
from affinelogic.logic.linear import Linear
from affinelogic.logic.sums.choices import LATEST_ADDITIONS

MOST_CANDIDATES = 32
"""A loop compares each word with all before it, so past this many it compares with the best."""
MOST_LOOSE_DIGITS = 10
"""The compiler knows the larger of two by all of their digits, so dropping one that is always 0 costs it a layer. But
a loop of choices and sums gains a digit a step, and past this many its next sum would not fit one unit."""


class Comparison(NamedTuple):
    """A literal is true exactly where a form, whose weights have no common factor, is at least 0."""

    margin: Linear

    @classmethod
    def of(cls, trace: Trace, order: Order) -> "Comparison":
        form = _difference(Word.of(trace, order.upper), Word.of(trace, order.lower))
        factor = gcd(*form.weights.values()) or 1
        weights = (weight // factor for weight in form.weights.values())
        return cls(Linear.of((2 * node for node in form.weights), weights, (form.constant - order.gap) // factor))

    def line(self, form: Linear) -> tuple[int, int] | None:
        """Write a form as slope * margin + offset, if it is that."""
        node, weight = next(iter(self.margin.weights.items()), (0, 1))
        slope = form.weights.get(node, 0) // weight
        if form.weights != {x: slope * w for x, w in self.margin.weights.items() if slope}:
            return None
        return slope, form.constant - slope * self.margin.constant

    def picks_largest(self, if_true: Word, if_false: Word) -> bool | None:
        """Say whether choosing by this comparison gives the larger side or the smaller, or None if it is neither."""
        slope, offset = self.line(_difference(if_true, if_false)) or (0, 0)
        return slope > 0 if slope and offset * (offset - slope) <= 0 else None

    def range_where(self, holds: bool, word: Word) -> tuple[int, int] | None:
        """Give the range of a word on one side of the comparison, if it is a line in the margin."""
        if (line := self.line(form_of(word))) is None:
            return None
        ends = (0, max(self.margin.high, 0)) if holds else (min(self.margin.low, -1), -1)
        least, most = range_of(word)
        low, high = sorted(min(max(line[0] * end + line[1], least), most) for end in ends)
        return low, high


class Decision(NamedTuple):
    """A choice whose select compares its sides. Those may have more digits than were chosen between."""

    order: Order
    if_true: Word
    if_false: Word
    is_largest: bool | None
    """Whether it gives the larger side or the smaller, or None if it is neither."""
    bounds: tuple[int, int] | None
    """Its range, if it is a function of the comparison's margin."""


def less(a: Word, b: Word) -> Bit:
    """Whether a < b."""
    trace, left, right = common_trace((a.trace, b.trace)), a.facts.extreme, b.facts.extreme
    if left and not right and len(left.candidates) <= MOST_CANDIDATES:
        tests = [_less(Word.of(trace, x), b) for x in left.candidates]
        return _ordered(trace, (trace.and_ if left.is_largest else trace.or_)(tests), a, b)
    if right and not left and len(right.candidates) <= MOST_CANDIDATES:
        tests = [_less(a, Word.of(trace, x)) for x in right.candidates]
        return _ordered(trace, (trace.or_ if right.is_largest else trace.and_)(tests), a, b)
    return _ordered(trace, _less(a, b), a, b)


def _less(a: Word, b: Word) -> int:
    """Compare two words themselves, but a dividend in place of its quotient."""
    left, right = a.facts.quotient, b.facts.quotient
    if left and not right:  # t // d < x where t < x * d
        return _less(Word.of(a.trace, left[0]), b * left[1])
    if right and not left:
        return _less(Word.of(b.trace, right[0]), (a + 1) * right[1]) ^ 1
    trace, signed, (x, y) = aligned(Word.of(word.trace, word.digits) for word in (a, b))
    return arithmetic.less(trace, x, y, signed)


def _ordered(trace: Trace, literal: int, lower: Word, upper: Word) -> Bit:
    if literal > TRUE:
        trace.known.orders[literal] = Order(lower.digits, upper.digits, 1)
        trace.known.orders[literal ^ 1] = Order(upper.digits, lower.digits, 0)
    return Bit(trace, literal)


def decision(select: int, if_true: Word, if_false: Word, wraps: bool) -> Decision | None:
    """Say how a select compares two sides of one width, or give None if it doesn't.

    If the result `wraps` around at that width, a side may stand for any word that has the same low digits.
    """
    if (order := if_true.trace.known.orders.get(select)) is None or (if_true.is_constant and if_false.is_constant):
        return None
    comparison = Comparison.of(if_true.trace, order)
    if wraps:
        if_true, if_false = _uncut(if_true, order), _uncut(if_false, order)
    is_largest = comparison.picks_largest(if_true, if_false)
    ranges = comparison.range_where(True, if_true), comparison.range_where(False, if_false)
    bounds = hull(ranges[0], ranges[1]) if ranges[0] and ranges[1] else None
    return Decision(order, if_true, if_false, is_largest, bounds) if bounds or is_largest is not None else None


def decided(trace: Trace, select: int, found: Decision) -> Word:
    """Make a choice that compares its sides. An extreme of extremes is regrouped as a tree."""
    order, if_true, if_false, is_largest, bounds = found
    if is_largest is None:
        return selected(trace, select, if_true, if_false, bounds)
    sides = sorted((if_true, if_false), key=lambda word: -len(_parts(word, is_largest)))
    parts = [*_parts(sides[0], is_largest), sides[1]]
    if len(parts) > 2:
        while len(parts) > 1 and parts[-1].facts.level >= parts[-2].facts.level:
            parts[-2:] = [_better(parts[-2], parts[-1], is_largest)]
        result = reduce(lambda best, part: _better(part, best, is_largest), parts[::-1])
    else:
        lower, upper = Word.of(trace, order.lower), Word.of(trace, order.upper)
        select = _less(lower, upper) if order.gap else _less(upper, lower) ^ 1
        result = selected(trace, select, if_true, if_false, bounds)
        is_even = if_true.facts.level == if_false.facts.level or if_true.is_constant or if_false.is_constant
        parts = [] if is_even else sorted(parts, key=lambda part: -part.facts.level)
    trace.known.selections[pair := frozenset(side.digits for side in sides)] += 1
    candidates = [x for side in sides for x in _candidates(side, is_largest)][: MOST_CANDIDATES + 1]
    extreme = Extreme(is_largest, candidates, [part.digits for part in parts], pair)
    return result.knowing(result.facts._replace(extreme=extreme), *sides)


def _uncut(side: Word, order: Order) -> Word:
    """Find the word of which a side has the low digits: one that was compared, or else one of the latest sums."""
    additions = [] if side.facts.bounds else side.trace.additions.get(side.literals[0], [])[-LATEST_ADDITIONS:]
    for whole in (order.lower, order.upper, *(each.total for each in additions[::-1] if each.width == EXACT)):
        if tuple(arithmetic.resize(whole.word, len(side), whole.signed)) == side.literals:
            return Word.of(side.trace, whole)
    return side


def _difference(a: Word, b: Word) -> Linear:
    form = form_of(a).plus(0)
    form.add_multiple(form_of(b), -1)
    return form


def _candidates(word: Word, is_largest: bool) -> Sequence[Summand]:
    extreme = word.facts.extreme
    return extreme.candidates if extreme and extreme.is_largest == is_largest else [word.digits]


def _parts(word: Word, is_largest: bool) -> Sequence[Word]:
    """A word stays whole if its comparison has also picked the loser, as in a sorting network."""
    extreme, selections = word.facts.extreme, word.trace.known.selections
    if extreme and extreme.parts and extreme.is_largest == is_largest and selections[extreme.pair] == 1:
        return [Word.of(word.trace, part) for part in extreme.parts]
    return [word]


def _better(a: Word, b: Word, is_largest: bool) -> Word:
    trace, (if_true, if_false), bounds = a.trace, (b, a) if is_largest else (a, b), None
    if a.is_constant or b.is_constant:
        low, high = map(max if is_largest else min, range_of(a), range_of(b))
        bounds = low, high
    return selected(trace, _less(a, b), if_true, if_false, bounds)


def selected(trace: Trace, select: int, if_true: Word, if_false: Word, bounds: tuple[int, int] | None = None) -> Word:
    """Make the multiplexers, for as many digits as the values that can be selected have."""
    low, high = bounds or hull(range_of(if_true), range_of(if_false))
    least, most = hull(tight_range_of(if_true), tight_range_of(if_false))
    tight = min(max(least, low), high), min(max(most, low), high)
    low, high = tight if bounds or width_of(low, high) > MOST_LOOSE_DIGITS else (low, high)
    level = max(if_true.facts.level, if_false.facts.level)
    sides = (side.resize(max(width_of(low, high), 1)).literals for side in (if_true, if_false))
    word = Word(trace, arithmetic.mux(trace, select, *sides), low < 0)
    # A tighter range than that of its own bits would not be that of its linear form.
    return word.knowing(word.facts._replace(bounds=range_of(word), level=level + 1, tight=tight), if_true, if_false)


def hull(a: tuple[int, int], b: tuple[int, int]) -> tuple[int, int]:
    return min(a[0], b[0]), max(a[1], b[1])
