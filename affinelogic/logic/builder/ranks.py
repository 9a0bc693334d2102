"""Sorts and medians, however they are written.

Exchanges commute with every threshold, so their result is fixed by its values on words that are all 0 or 1. That is
the 0-1 principle, and a `Ranking` is that truth table. Where it shows that a word is the k-th smallest of some others,
the word is made again in a shallower way. Whichever gates end up unread are dropped.
"""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import combinations
from operator import add

import numpy as np
from numpy.typing import NDArray

from affinelogic.logic import arithmetic
from affinelogic.logic.builder.bits import Trace
from affinelogic.logic.builder.extremes import better, hull, is_below
from affinelogic.logic.builder.facts import Order, Ranking, WordFacts
from affinelogic.logic.builder.words import Word, aligned, range_of
from affinelogic.logic.graph import Result, Summand
from affinelogic.logic.linear import NARROW

MOST_RANKED = 16
"""The table of so many words has 65,536 entries."""
MOST_WIDE_RIVALS = 8
"""The largest of more wide words is smaller as a tree than by comparing every pair, unless a sort needs those."""


def ranking_of_choice(order: Order, if_true: Word, if_false: Word) -> Ranking | None:
    """Give the table of a choice, if its sides agree wherever the words that it compares are equal."""
    trace = if_true.trace
    operands = Word.of(trace, order.lower), Word.of(trace, order.upper), if_true, if_false
    rankings = [word.facts.ranking or Ranking((word.digits,), np.array([False, True])) for word in operands]
    words = sorted({word for ranking in rankings for word in ranking.words})
    if len(words) > MOST_RANKED or any(word.is_constant for word in operands):
        return None
    lower, upper, one, zero = (x.table.reshape([1 + (word in x.words) for word in words]) for x in rankings)
    if ((lower == upper) & (one != zero)).any():
        return None
    table = np.where(lower < upper, one, zero).ravel()
    return Ranking(tuple(words), table, _rank_of(table, len(words)))


def ranked(written: Word, ranking: Ranking) -> Word:
    """Keep the ranking of a word, and give an equal word that comes sooner if there is one."""
    trace, count = written.trace, len(ranking.words)
    written.knowing(written.facts._replace(ranking=ranking), *(words := [Word.of(trace, x) for x in ranking.words]))
    if count < 3 or (rank := ranking.rank) is None:
        return written
    levels, is_extreme = [word.facts.level for word in words], rank in (0, count - 1)
    if any(2 << len(word) > NARROW for word in words):
        is_tree = is_extreme and count > MOST_WIDE_RIVALS and not _are_exchanged(trace, ranking.words)
        if max(levels) + 1 >= written.facts.level or is_tree:
            return written
        result = _by_counting(trace, words, rank)
        facts = WordFacts(range_of(result), max(levels) + 1)
    elif is_extreme and written.facts.level <= max(max(levels) + 1, min(levels) + (count - 1).bit_length()):
        return written
    else:
        result = _by_tree(words, rank > 0) if is_extreme else _by_sorting(trace, ranking.words, rank)
        if (facts := result.facts).level + is_extreme > written.facts.level:
            return written
    facts = facts._replace(extreme=written.facts.extreme, ranking=ranking, written=written.digits)
    return result.knowing(facts, written, *words)


def _are_exchanged(trace: Trace, words: Sequence[Summand]) -> bool:
    """Say whether both the larger and the smaller of two of some words have been picked, as in a sort."""
    return any(trace.known.selections[frozenset(pair)] > 1 for pair in combinations(words, 2))


def _rank_of(table: NDArray[np.bool_], count: int) -> int | None:
    """Say how many of the words are below the one that a table picks, if that is always the same."""
    ones = np.bitwise_count(np.arange(len(table)))
    fewest = int(ones[table].min())
    return count - fewest if np.array_equal(table, ones >= fewest) else None


def _by_tree(words: Sequence[Word], is_largest: bool) -> Word:
    """Find the largest word or the least, the earliest words first. They are paired as in a sort, to share gates."""
    best: list[Word] = []
    for level in sorted({word.facts.level for word in words}):
        best += [word for word in words if word.facts.level == level]
        while len(best) > 1:
            half = 1 << (len(best) - 1).bit_length() - 1
            best = [*map(partial(better, is_largest=is_largest), best, best[half:]), *best[len(best) - half : half]]
    return best[0]


def _by_sorting(trace: Trace, digits: tuple[Summand, ...], rank: int) -> Word:
    """Sort narrow words, and note that the last merge can be one layer if the sum that it takes is narrow too."""
    word = Word.of(trace, _sorted(trace, digits)[rank])
    low, high = reduce(hull, (range_of(Word.of(trace, x)) for x in digits))
    if (high - low + 1) * (2 * min(rank + 1, len(digits) - rank, len(digits) // 2 + 1) - 1) > NARROW:
        return word
    is_largest = 2 * rank >= len(digits)
    halves = [[Word.of(trace, x) for x in _sorted(trace, digits[start::2])] for start in (0, 1)]
    a, b = (half[::-1] if is_largest else half for half in halves)
    place = len(digits) - 1 - rank if is_largest else rank
    merged = _sum_of_first(a, b, place + 1, is_largest) - _sum_of_first(a, b, place, is_largest)
    level = merged.facts.level
    # The compiler can't see that the halves are sorted, so a clamp tells it the range. The digits of that cost no more.
    merged = better(better(merged, Word.constant(low), True), Word.constant(high), False)
    first, copies = len(trace.gates), [trace.copy_of(x) for x in word.literals]
    arithmetic.noted(trace, first, Result.DIGITS, copies, [merged.digits], is_choice=True)
    result = Word(trace, copies, word.signed)
    return result.knowing(word.facts._replace(level=level), word)


def _sum_of_first(a: Sequence[Word], b: Sequence[Word], count: int, is_largest: bool) -> Word:
    """Add up the first words that merging two sorted lists gives. Each is the better of a[i] and b[count - 1 - i]."""
    pairs = enumerate(reversed(range(count)))
    return reduce(
        add, (b[j] if i >= len(a) else a[i] if j >= len(b) else better(a[i], b[j], is_largest) for i, j in pairs)
    )


def _sorted(trace: Trace, digits: tuple[Summand, ...]) -> list[Summand]:
    """Sort narrow words, which takes a layer for each level of exchanges."""
    if digits not in trace.known.sorts:
        words = [Word.of(trace, x) for x in digits]
        for i, j in _exchanges(len(words)):
            words[i], words[j] = better(words[i], words[j], False), better(words[i], words[j], True)
        trace.known.sorts[digits] = [word.digits for word in words]
    return trace.known.sorts[digits]


def _exchanges(count: int) -> Iterator[tuple[int, int]]:
    """List the exchanges of Batcher's merge exchange sort."""
    powers = [1 << level for level in reversed(range((count - 1).bit_length()))]
    for step in powers:
        yield from ((i, i + step) for i in range(count - step) if not i & step)
        for gap in (power - step for power in powers if power > step):
            yield from ((i, i + gap) for i in range(count - gap) if i & step)


def _by_counting(trace: Trace, words: Sequence[Word], rank: int) -> Word:
    """Compare every pair at once, and select the word that has so many below it. Of equal words, the first is lower."""
    _, signed, sides = aligned(words)
    cases = []
    for i, (word, side) in enumerate(zip(words, sides, strict=True)):
        below = [*(is_below(word, x) ^ 1 for x in words[:i]), *(is_below(x, word) for x in words[i + 1 :])]
        reached, passed = (trace.threshold(below, [1] * len(below), bound) for bound in (rank, rank + 1))
        cases.append((trace.and_((reached, passed ^ 1)), side))
    while len(cases) > 1:
        pairs = zip(cases[::2], cases[1::2], strict=False)
        merged = [(trace.or_((x, y)), arithmetic.mux(trace, y, second, first)) for (x, first), (y, second) in pairs]
        cases = merged + cases[2 * len(merged) :]
    return Word(trace, cases[0][1], signed)
