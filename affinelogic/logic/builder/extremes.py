"""Comparisons of Words, and the choices that they make: the larger of two, the smaller, a clamp.

A Word remembers that it is the largest or the least of some others. A comparison with it then needs no such Word, and
a loop that keeps the best so far becomes a tree. Whichever gates end up unread are dropped.
"""

from collections.abc import Sequence
from copy import copy
from functools import reduce
from typing import NamedTuple

from affinelogic.logic import arithmetic
from affinelogic.logic.builder.bits import CONSTANTS, Bit, Order, common_trace
from affinelogic.logic.builder.words import Word, WordFacts, aligned, range_of, summand_of, width_of
from affinelogic.logic.sums.choices import as_sum, choice

MOST_CANDIDATES = 32
"""A loop compares each word with all before it, so past this many it compares with the best."""


class Extreme(NamedTuple):
    """A word is the largest of its candidates, or the least."""

    is_largest: bool
    candidates: Sequence[Word]
    parts: Sequence[Word] = ()
    """The winners of balanced trees over the candidates, the deepest first."""
    pair: object = None
    """The key of its last comparison in `Trace.selections`."""


def less(a: Word, b: Word) -> Bit:
    """Whether a < b."""
    trace, left, right = common_trace((a.trace, b.trace)), a.facts.extreme, b.facts.extreme
    if left and not right and len(left.candidates) <= MOST_CANDIDATES:
        literal = (trace.and_ if left.is_largest else trace.or_)([_less(x, b).literal for x in left.candidates])
    elif right and not left and len(right.candidates) <= MOST_CANDIDATES:
        literal = (trace.or_ if right.is_largest else trace.and_)([_less(a, x).literal for x in right.candidates])
    else:
        literal = _less(a, b).literal
    return Bit(trace, literal, Order(copy(a), copy(b), 1))


def _less(a: Word, b: Word) -> Bit:
    """Compare two words themselves, but a dividend in place of its quotient."""
    if a.facts.quotient and not b.facts.quotient:  # t // d < x where t < x * d
        result = _less(a.facts.quotient[0], b * a.facts.quotient[1])
    elif b.facts.quotient and not a.facts.quotient:
        result = ~_less(b, a + 1)
    else:
        trace, signed, (x, y) = aligned((a, b))
        result = Bit(trace, arithmetic.less(trace, x, y, signed))
    return Bit(result.trace, result.literal, Order(a, b, 1))


def magnitude(word: Word) -> Word:
    """The absolute value of a signed word."""
    negated, (low, high) = -word, range_of(word)
    sides = (side.literals[: width_of(0, max(-low, high))] for side in (negated, word))
    result = _extended(Word(word.trace, arithmetic.mux(word.trace, word.literals[-1], *sides)), len(word), False)
    result.facts = result.facts._replace(level=word.facts.level + 1, extreme=Extreme(True, (copy(word), negated)))
    return result


def chosen(select: Bit, if_true: Word, if_false: Word) -> Word:
    """`if_true if select else if_false`."""
    trace, order = common_trace((select.trace, if_true.trace, if_false.trace)), select.order
    pair = order and frozenset((summand_of(order.lower), summand_of(order.upper)))
    if not order or trace is CONSTANTS or pair != {summand_of(if_true), summand_of(if_false)}:
        return _selected(select, if_true, if_false)
    is_largest, (lower, upper, gap) = summand_of(if_true) == summand_of(order.upper), order
    first, second = sorted((copy(if_true), copy(if_false)), key=lambda word: -len(_parts(word, is_largest)))
    parts = [*_parts(first, is_largest), second]
    if len(parts) > 2:
        while len(parts) > 1 and parts[-1].facts.level >= parts[-2].facts.level:
            parts[-2:] = [_better(parts[-2], parts[-1], is_largest)]
        _, signed, (like, _) = aligned((if_true, if_false))
        result = _extended(reduce(lambda best, part: _better(part, best, is_largest), parts[::-1]), len(like), signed)
    else:
        result = _selected(_less(lower, upper) if gap else ~_less(upper, lower), if_true, if_false)
        is_even = first.facts.level == second.facts.level or CONSTANTS in (first.trace, second.trace)
        parts = [] if is_even else sorted(parts, key=lambda part: -part.facts.level)
    trace.selections[pair] += 1
    candidates = [*_candidates(first, is_largest), *_candidates(second, is_largest)][: MOST_CANDIDATES + 1]
    result.facts = result.facts._replace(extreme=Extreme(is_largest, candidates, parts, pair))
    return result


def _candidates(word: Word, is_largest: bool) -> Sequence[Word]:
    extreme = word.facts.extreme
    return extreme.candidates if extreme and extreme.is_largest == is_largest else [word]


def _parts(word: Word, is_largest: bool) -> Sequence[Word]:
    """A word stays whole if its comparison has also picked the loser, as in a sorting network."""
    extreme = word.facts.extreme
    if extreme and extreme.parts and extreme.is_largest == is_largest and word.trace.selections[extreme.pair] == 1:
        return extreme.parts
    return [word]


def _better(a: Word, b: Word, is_largest: bool) -> Word:
    return _selected(_less(a, b), b, a) if is_largest else _selected(_less(a, b), a, b)


def _selected(select: Bit, if_true: Word, if_false: Word) -> Word:
    """Make the multiplexers, for as many digits as the values that can be selected have."""
    trace, signed, (ones, zeros) = aligned((if_true, if_false))
    trace, level = common_trace((trace, select.trace)), max(if_true.facts.level, if_false.facts.level)
    if summands := as_sum(trace, select.literal, ones, zeros):
        facts = WordFacts(_hull(range_of(if_true), range_of(if_false)), level)
        return Word(trace, choice(trace, select.literal, ones, zeros, summands), signed, facts)
    low, high = _hull(range_of(if_true), range_of(if_false))
    if CONSTANTS in (if_true.trace, if_false.trace):  # the compiler knows the larger of two by all of their digits
        low, high = _hull(_range_where(select, if_true), _range_where(~select, if_false))
    digits = arithmetic.mux(trace, select.literal, *(side[: width_of(low, high)] for side in (ones, zeros)))
    return _extended(Word(trace, digits, low < 0, WordFacts(level=level + 1)), len(ones), signed)


def _extended(word: Word, width: int, signed: bool) -> Word:
    """Extend a word, and keep the range of its own bits. A tighter one would not be that of its linear form."""
    literals = arithmetic.resize(word.literals, width, word.signed)
    return Word(word.trace, literals, signed, WordFacts(range_of(word), word.facts.level))


def _range_where(condition: Bit, word: Word) -> tuple[int, int]:
    (low, high), order = range_of(word), condition.order
    if order and summand_of(word) == summand_of(order.lower):
        high = max(min(high, range_of(order.upper)[1] - order.gap), low)
    elif order and summand_of(word) == summand_of(order.upper):
        low = min(max(low, range_of(order.lower)[0] + order.gap), high)
    return low, high


def _hull(a: tuple[int, int], b: tuple[int, int]) -> tuple[int, int]:
    return min(a[0], b[0]), max(a[1], b[1])
