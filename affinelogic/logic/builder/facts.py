"""What is known of an integer beyond its bits, from the way that it was made.

Facts are kept by the bits themselves. So they outlast a slice that drops nothing, a concatenation, and any number of
wires in Verilog. A named signal has bits of its own, of which nothing is known, as they may be forced to any value.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from affinelogic.logic.arithmetic import value_of
from affinelogic.logic.circuit import TRUE
from affinelogic.logic.graph import Summand
from affinelogic.logic.linear import Linear, significant


class Extreme(NamedTuple):
    """A word is the largest of its candidates, or the least."""

    is_largest: bool
    candidates: Sequence[Summand]
    parts: Sequence[Summand]
    """The winners of balanced trees over the candidates, the deepest first."""
    pair: frozenset[Summand]
    """The two words between which it was last chosen."""


class Ranking(NamedTuple):
    """A word is always one of some others, and which one depends only on their order."""

    words: tuple[Summand, ...]
    table: NDArray[np.bool_]
    """Its value wherever those are all 0 or 1. The first of them is the highest digit of the row."""
    rank: int | None = None
    """How many of them come before it in rising order, if that is always the same."""


class WordFacts(NamedTuple):
    bounds: tuple[int, int] | None = None
    """Its least and its greatest value."""
    level: int = 0
    """How many choices it waits for, one after another."""
    form: Linear | None = None
    """Its value over the bits of the words that were added up, if it is a sum of a short range."""
    remainder: tuple[Sequence[int], int] | None = None
    """A dividend's literals and a constant, if it is their remainder."""
    quotient: tuple[Summand, int] | None = None
    """A dividend and a constant, if it is their quotient and the dividend is better to compare."""
    extreme: Extreme | None = None
    tight: tuple[int, int] | None = None
    """Its range if each choice behind it counts by its sides, and not by all that its bits could hold."""
    ranking: Ranking | None = None
    written: Summand | None = None
    """An equal word as the source made it, if this one was made in its place."""


class Order(NamedTuple):
    """A literal is true exactly where lower + gap <= upper. The gap is 0 or 1."""

    lower: Summand
    upper: Summand
    gap: int


class Knowledge:
    """The facts of one trace. A word goes by its `digits`."""

    def __init__(self) -> None:
        self.orders: dict[int, Order] = {}
        """The latest comparison that each literal is the result of."""
        self.selections: Counter[frozenset[Summand]] = Counter()
        """How often one of each pair of words has been picked as the larger or the smaller."""
        self.gated: dict[int, tuple[int, int]] = {}
        """For each node that is a bit of a sum unless that was cleared, the literal that keeps it and the bit."""
        self.sorts: dict[tuple[Summand, ...], list[Summand]] = {}
        """The words that have been sorted, and the results."""
        self._facts: dict[Summand, WordFacts] = {}
        self.by_top: dict[int, Summand] = {}
        """The sums, by their top digits."""

    def of(self, digits: Summand) -> WordFacts:
        """Give the facts of a word. The high digits of a sum are its quotient by a power of two."""
        if (facts := self._facts.get(digits)) is not None:
            return facts
        whole = self.by_top.get(digits.word[-1]) if digits.word else None
        shift = len(whole.word) - len(digits.word) if whole else 0
        if whole and shift > 0 and digits == whole._replace(word=whole.word[shift:]):
            return WordFacts(level=self._facts[whole].level, quotient=(whole, 1 << shift))
        return _NO_FACTS

    def learn(self, digits: Summand, facts: WordFacts, operands: Sequence[Summand]) -> None:
        """Keep the facts of a result, unless it is a constant or one of its operands."""
        if max(digits.word, default=TRUE) > TRUE and digits not in operands:
            self._facts[digits], top = facts, digits.word[-1]
            if facts.form and all(top not in x.word for x in operands):
                self.by_top.setdefault(top, digits)


_NO_FACTS = WordFacts()


def trimmed(literals: Sequence[int], signed: bool) -> Summand:
    """Give a word without the bits that only extend it. It is signed only if it may be negative."""
    if not signed or not literals or not literals[-1]:
        return Summand(1, tuple(significant(literals)))
    return Summand(1, (*significant(literals, literals[-1]), literals[-1]), True)


def range_of_digits(digits: Summand) -> tuple[int, int]:
    """Give the range of a word that takes no account of how it was made."""
    _, literals, signed = digits
    if (value := value_of(literals)) is not None:
        return (value - (signed << len(literals)),) * 2
    return (-(1 << len(literals) - 1), (1 << len(literals) - 1) - 1) if signed else (0, (1 << len(literals)) - 1)


def width_of(low: int, high: int) -> int:
    """Count the digits that a range needs, with a sign if it goes below 0."""
    return max(high, ~low, 0).bit_length() + (low < 0)
