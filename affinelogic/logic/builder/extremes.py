"""Comparisons of Words, and the choices that they make: the larger of two, a clamp, an absolute value.

A choice is an *extreme* if its comparison tells which side is the larger, however the two are spelled. A comparison
with an extreme then needs only its candidates, and a loop that keeps the best so far becomes a tree. Whichever gates
end up unread are dropped.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from math import gcd
from typing import NamedTuple

from affinelogic.logic import arithmetic
from affinelogic.logic.builder.bits import Bit, Trace, common_trace
from affinelogic.logic.builder.facts import Extreme, Order, WordFacts, range_of_digits, width_of
from affinelogic.logic.builder.words import Word, aligned, form_of, range_of, tight_range_of
from affinelogic.logic.circuit import FALSE, TRUE
from affinelogic.logic.graph import EXACT, Result, Summand
from affinelogic.logic.linear import NARROW, Linear, columns_of
from affinelogic.logic.sums.choices import LATEST_ADDITIONS, distance

MOST_CANDIDATES = 32
"""A loop compares each word with all before it, so past this many it compares with the best."""
MOST_PAIRS = 16
"""Past so many pairs of candidates, two extremes are smaller as trees."""
MOST_LOOSE_DIGITS = 9
"""A loop of choices and sums gains a digit a step that is always 0. It takes a layer to get rid of those, which is
done past this many digits, before the next sum would no longer fit one unit."""


class Inequality(NamedTuple):
    """A literal is true exactly where a form, whose weights have no common factor, is at least 0."""

    margin: Linear

    @classmethod
    def of(cls, trace: Trace, order: Order) -> "Inequality":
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
    trace = common_trace((a.trace, b.trace))
    x, y = (a, b) if a.is_constant or b.is_constant else (as_written(a), as_written(b))
    literal = _by_candidates(trace, x, y)
    return _ordered(trace, is_below(x, y) if literal is None else literal, a, b)


def _by_candidates(trace: Trace, a: Word, b: Word) -> int | None:
    """Say whether a < b from the words among which one of them was chosen, if those are few."""
    (left, below), (right, under) = _place_of(a), _place_of(b)
    needed, pairs = below + len(right) - under, len(left) * len(right)
    if min(len(left), len(right)) > 1:  # only the largest of some words and the least of others are as easy
        is_all, is_any = (below, under) == (len(left) - 1, 0), (below, under) == (0, len(right) - 1)
        if (is_all or is_any) and set(left) == set(right) and max(len(left), len(right)) <= MOST_CANDIDATES:
            same = [(Word.of(trace, x) == Word.of(trace, y)).literal for x, y in pairwise(left)]
            return FALSE if is_all else trace.and_(same) ^ 1
        if not (is_all or is_any) or pairs > MOST_PAIRS or any(1 << len(x.word) > NARROW for x in (*left, *right)):
            return None
        needed = pairs if is_all else 1
    if not 1 < pairs <= MOST_CANDIDATES:
        return None
    tests = [is_below(Word.of(trace, x), Word.of(trace, y)) for x in left for y in right]
    return trace.threshold(tests, [1] * len(tests), needed)


def _place_of(word: Word) -> tuple[Sequence[Summand], int]:
    """Give some words that include this one, and how many of them always come before it in rising order."""
    extreme, ranking = word.facts.extreme, word.facts.ranking
    if ranking and ranking.rank is not None and not (extreme and len(extreme.candidates) > len(ranking.words)):
        return ranking.words, ranking.rank
    if extreme:
        return extreme.candidates, (len(extreme.candidates) - 1) * extreme.is_largest
    return [word.digits], 0


def as_written(word: Word) -> Word:
    """Give the word that this one has replaced. The steps of a sort go on from those, and so share their gates."""
    if (written := word.facts.written) is None:
        return word
    return Word(word.trace, arithmetic.resize(written.word, len(word), written.signed), word.signed)


def is_below(a: Word, b: Word) -> int:
    """Compare two words themselves, but a dividend in place of its quotient."""
    left, right = a.facts.quotient, b.facts.quotient
    if left and not right:  # t // d < x where t < x * d
        return is_below(Word.of(a.trace, left[0]), b * left[1])
    if right and not left:
        return is_below(Word.of(b.trace, right[0]), (a + 1) * right[1]) ^ 1
    trace, signed, (x, y) = aligned(Word.of(word.trace, word.digits) for word in (a, b))
    return arithmetic.less(trace, x, y, signed)


def _ordered(trace: Trace, literal: int, lower: Word, upper: Word) -> Bit:
    if literal > TRUE:
        trace.known.orders[literal] = Order(lower.digits, upper.digits, 1)
        trace.known.orders[literal ^ 1] = Order(upper.digits, lower.digits, 0)
    return Bit(trace, literal)


def order_of(trace: Trace, select: int, *sides: Word) -> Order | None:
    """Find the comparison that a select is. The top digit of a sum or of a side is one, such as a sign or a carry."""
    if order := trace.known.orders.get(select):
        return order
    wholes = (trace.known.by_top.get(select), trace.known.by_top.get(select ^ 1), *(side.digits for side in sides))
    whole = next((x for x in wholes if x and len(x.word) > 1 and x.word[-1] >> 1 == select >> 1), None)
    if whole is None:
        return None
    bound = Word.constant(0 if whole.signed else 1 << len(whole.word) - 1).digits
    return Order(whole, bound, 1) if (whole.word[-1] == select) == whole.signed else Order(bound, whole, 0)


def decision(order: Order, if_true: Word, if_false: Word, wraps: bool) -> Decision | None:
    """Say how an order compares two sides of one width, or give None if it doesn't.

    If the result `wraps` around at that width, a side may stand for any word that has the same low digits.
    """
    if if_true.is_constant and if_false.is_constant:
        return None
    comparison = Inequality.of(if_true.trace, order)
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
        remainder = _as_remainder(found)
        return selected(trace, select, if_true, if_false, bounds) if remainder is None else remainder
    for winner, loser in (if_true, if_false), (if_false, if_true):
        (low, _), (_, high) = map(tight_range_of, (winner, loser) if is_largest else (loser, winner))
        if low >= high:  # as where a loop starts from 0
            return winner
    sides = sorted((if_true, if_false), key=lambda word: -len(_parts(word, is_largest)))
    parts = [*_parts(sides[0], is_largest), sides[1]]
    if len(parts) > 2:
        while len(parts) > 1 and parts[-1].facts.level >= parts[-2].facts.level:
            parts[-2:] = [better(parts[-2], parts[-1], is_largest)]
        result = reduce(lambda best, part: better(part, best, is_largest), parts[::-1])
    else:
        lower, upper = Word.of(trace, order.lower), Word.of(trace, order.upper)
        select = is_below(lower, upper) if order.gap else is_below(upper, lower) ^ 1
        shifted = _beside_common_part(if_true, if_false, is_largest)
        result = selected(trace, select, if_true, if_false, bounds, is_largest) if shifted is None else shifted
        is_even = if_true.facts.level == if_false.facts.level or if_true.is_constant or if_false.is_constant
        parts = [] if is_even or shifted is not None else sorted(parts, key=lambda part: -part.facts.level)
    trace.known.selections[pair := frozenset(side.digits for side in sides)] += 1
    candidates = [x for side in sides for x in _candidates(side, is_largest)][: MOST_CANDIDATES + 1]
    extreme = Extreme(is_largest, candidates, [part.digits for part in parts], pair)
    return result.knowing(result.facts._replace(extreme=extreme), *sides)


def _as_remainder(found: Decision) -> Word | None:
    """See `t - m if t >= m else t` as t % m, if t is below 2m. A loop of those is then one remainder."""
    order, lesser, total = found.order, found.if_true, found.if_false
    comparison, gap = Inequality.of(total.trace, order), _difference(total, lesser)
    if gap.weights or not gap.constant:
        return None
    modulus, is_swapped = abs(gap.constant), gap.constant < 0
    total = lesser if is_swapped else total
    low, high = tight_range_of(total)
    if not total.signed:  # Verilog shifts a bit into a remainder by concatenation, which keeps no facts
        high = min(high, 2 * tight_range_of(total[1:])[1] + 1)
    if low < 0 or high >= 2 * modulus or range_of(total)[1] >= NARROW or modulus.bit_count() == 1:
        return None
    is_at_modulus = comparison.line(form_of(total)) == ((-1, modulus - 1) if is_swapped else (1, modulus))
    return Word.of(total.trace, total.digits) % modulus if is_at_modulus else None


def _uncut(side: Word, order: Order) -> Word:
    """Find the word of which a side has the low digits: one that was compared, or else one of the latest sums."""
    additions = [] if side.facts.bounds else side.trace.additions.get(side.literals[0], [])[-LATEST_ADDITIONS:]
    for whole in (order.lower, order.upper, *(each.total for each in additions[::-1] if each.width == EXACT)):
        if tuple(arithmetic.resize(whole.word, len(side), whole.signed)) == side.literals:
            return Word.of(side.trace, whole)
    return side


def _difference(a: Word, b: Word, factor: int = 1) -> Linear:
    form = form_of(a).plus(0)
    form.add_multiple(form_of(b), -factor)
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


def better(a: Word, b: Word, is_largest: bool) -> Word:
    """Give the larger of two words, or the smaller."""
    trace, (if_true, if_false), bounds = a.trace, (b, a) if is_largest else (a, b), None
    if a.is_constant or b.is_constant:
        bounds = _range_of_choice(range_of(a), range_of(b), is_largest)
    elif (result := _beside_common_part(a, b, is_largest)) is not None:
        return result
    return selected(trace, is_below(a, b), if_true, if_false, bounds, is_largest)


def _beside_common_part(a: Word, b: Word, is_largest: bool) -> Word | None:
    """Write the larger of t + x and t + y as t plus the larger of x and y, if those share no bit."""
    left, right = form_of(a).weights, form_of(b).weights
    shared = [node for node in left if node in right]
    if not shared or any(left[node] != right[node] for node in shared) or _difference(a, b).span > NARROW:
        return None
    common = Linear.of((2 * node for node in shared), (left[node] for node in shared))
    rests = []
    for word in a, b:
        (low, high), rest = tight_range_of(word), form_of(word).plus(0)
        rest.add_multiple(common, -1)
        tight = max(low - common.high, rest.low), min(high - common.low, rest.high)
        rests.append(_word_from(word.trace, rest, word.facts.level, tight))
    level = min(a.facts.level, b.facts.level)
    total = _word_from(a.trace, common, level, (common.low, common.high)) + better(rests[0], rests[1], is_largest)
    tight = _range_of_choice(tight_range_of(a), tight_range_of(b), is_largest)
    return total.knowing(total.facts._replace(tight=tight))


def _word_from(trace: Trace, form: Linear, level: int, tight: tuple[int, int]) -> Word:
    terms = [(form.constant, TRUE), *((weight, 2 * node) for node, weight in form.weights.items())]
    first, width = len(trace.gates), max(width_of(form.low, form.high), 1)
    columns = columns_of(form.weights, form.constant, width)
    digits = trace.own_digits(arithmetic.add_columns(trace, columns, width), first)
    summands = [Summand(weight, [literal]) for weight, literal in terms if weight]
    word = Word(trace, arithmetic.noted(trace, first, Result.DIGITS, digits, summands), form.low < 0)
    return word if word.facts.bounds else word.knowing(WordFacts((form.low, form.high), level, form, tight=tight))


def selected(
    trace: Trace,
    select: int,
    if_true: Word,
    if_false: Word,
    bounds: tuple[int, int] | None = None,
    is_largest: bool | None = None,
) -> Word:
    """Make the multiplexers, for as many digits as the values that can be selected have."""
    # The compiler can follow a word that has fewer digits than its sides only if their bits alone show that.
    loose = range_of_digits(if_true.digits), range_of_digits(if_false.digits)
    low, high = bounds or _range_of_choice(*loose, is_largest)
    least, most = _range_of_choice(tight_range_of(if_true), tight_range_of(if_false), is_largest)
    tight = min(max(least, low), high), min(max(most, low), high)
    low, high = tight if bounds or high - low > NARROW else (low, high)
    level = max(if_true.facts.level, if_false.facts.level)
    ones, zeros = (side.resize(max(width_of(low, high), 1)).literals for side in (if_true, if_false))
    if bounds and low >= 0 and high >= NARROW and _difference(if_true, if_false, -1) == Linear():
        word = Word(trace, distance(trace, select, ones, zeros, form_of(if_true)))
    else:
        word = Word(trace, arithmetic.mux(trace, select, ones, zeros), low < 0)
    # A tighter range than that of its own bits would not be that of its linear form.
    word.knowing(word.facts._replace(bounds=range_of(word), level=level + 1, tight=tight), if_true, if_false)
    return tightened(word, max(width_of(*tight), MOST_LOOSE_DIGITS))


def tightened(word: Word, width: int) -> Word:
    """Give an equal word of at most so many digits, if this one is a narrow result of choices that never needs more.

    The compiler knows the larger of two words by all of their digits, so those that are always 0 can't just be dropped.
    They are clamped away, which is a function of one integer.
    """
    (low, high), (least, most) = range_of(word), tight_range_of(word)
    if not word.facts.level or not width_of(least, most) <= width < width_of(low, high) or high - low > NARROW:
        return word
    trace, digits = word.trace, list(word.resize(max(width_of(least, most), 1)).literals)
    is_under = is_below(word, Word.constant(least)) if low < least else FALSE
    is_over = is_below(Word.constant(most), word) if high > most else FALSE
    for end, is_past in (least, is_under), (most, is_over):
        digits = arithmetic.mux(trace, is_past, arithmetic.constant(end, len(digits)), digits)
    result = Word(trace, digits, least < 0)
    return result.knowing(WordFacts(range_of(result), word.facts.level, tight=(least, most)), word)


def _range_of_choice(a: tuple[int, int], b: tuple[int, int], is_largest: bool | None) -> tuple[int, int]:
    if is_largest is None:
        return hull(a, b)
    low, high = map(max if is_largest else min, a, b)
    return low, high


def hull(a: tuple[int, int], b: tuple[int, int]) -> tuple[int, int]:
    return min(a[0], b[0]), max(a[1], b[1])
