"""Integers as linear forms of literals, with exact ranges."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from affinelogic.logic.circuit import FALSE, TRUE

NARROW = 1 << 11
"""The default precision holds a form of this range in one unit. The compiler splits it for a narrower type."""


@dataclass
class Linear:
    """The integer `constant + sum(weight * node)`. It reaches both `low` and `high` if the nodes are independent."""

    weights: dict[int, int] = field(default_factory=dict)
    constant: int = 0
    low: int = 0
    high: int = 0

    @classmethod
    def of(cls, literals: Iterable[int], weights: Iterable[int], constant: int = 0) -> Self:
        terms: dict[int, int] = {}
        for literal, weight in zip(literals, weights, strict=False):
            if literal & 1:
                constant, weight = constant + weight, -weight
            if literal > TRUE and (weight := weight + terms.pop(literal >> 1, 0)):
                terms[literal >> 1] = weight
        total, span = sum(terms.values()), sum(map(abs, terms.values()))
        return cls(terms, constant, constant + (total - span) // 2, constant + (total + span) // 2)

    @property
    def span(self) -> int:
        return self.high - self.low

    def add(self, literal: int, weight: int) -> None:
        if literal & 1:  # w * not x = w - w * x
            self.constant, self.low, self.high = self.constant + weight, self.low + weight, self.high + weight
            weight = -weight
        if literal > TRUE:
            old = self.weights.pop(literal >> 1, 0)
            if new := old + weight:
                self.weights[literal >> 1] = new
            self.low, self.high = self.low + min(new, 0) - min(old, 0), self.high + max(new, 0) - max(old, 0)

    def add_multiple(self, other: "Linear", factor: int) -> None:
        if factor and self.weights.keys().isdisjoint(other.weights):
            low, high = sorted((factor * other.low, factor * other.high))
            self.constant += factor * other.constant
            self.low, self.high = self.low + low, self.high + high
            self.weights.update(zip(other.weights, [factor * weight for weight in other.weights.values()], strict=True))
            return
        self.add(TRUE, factor * other.constant)
        for node, weight in other.weights.items():
            self.add(2 * node, factor * weight)

    def plus(self, constant: int) -> "Linear":
        return Linear(dict(self.weights), self.constant + constant, self.low + constant, self.high + constant)

    def modulo(self, bits: int, signed: bool | None = None) -> "Linear":
        """Return a form of least range that is congruent modulo 2^bits.

        `signed` says whether a weight of half that becomes negative. By default it keeps its sign, so that the top
        bit of a word that is subtracted stays part of that word.
        """
        modulus, residues = 1 << bits, []
        for weight in self.weights.values():
            half = (modulus - 1 + (weight < 0 if signed is None else signed)) // 2
            residues.append((weight + half) % modulus - half)
        return Linear.of((2 * node for node in self.weights), residues, self.constant % modulus)

    def wrapped(self, bits: int, signed: bool) -> "Linear | None":
        """Return a form that equals the word of this one's low digits, if it wraps around always or never."""
        least = -(1 << bits - 1) if signed else 0
        for attempt in range(3):
            form = self.modulo(bits, attempt == 2) if attempt else self
            if (wraps := form.low - least >> bits) == form.high - least >> bits:
                return form.plus(-wraps << bits) if wraps else form
        return None

    def split(self, place: int) -> tuple["Linear", "Linear"]:
        """Return forms `high` and `low`, with `low` of least range, such that this one is 2^place * high + low."""
        half = (1 << place) // 2
        rounded = [(abs(w) + half - 1 >> place) * (1 if w > 0 else -1) for w in self.weights.values()]
        high, low = Linear.of((2 * node for node in self.weights), rounded), self.plus(0)
        low.add_multiple(high, -1 << place)
        return high, low

    def positive_terms(self) -> dict[int, int]:
        """Return the literals and positive weights that add up to the value less `low`."""
        return {2 * node + (weight < 0): abs(weight) for node, weight in self.weights.items()}


def word_of(literals: Sequence[int], signed: bool = False) -> Linear:
    """Give the value of a word of literals, least significant first."""
    weights = [1 << place for place in range(len(literals))]
    if signed and weights:
        weights[-1] *= -1
    return Linear.of(literals, weights)


def columns_of(weights: Mapping[int, int], constant: int, width: int) -> list[list[int]]:
    """Spread weighted nodes over columns of literals, modulo 2^width, with the fewest signed digits: -x = ~x - 1."""
    columns: list[list[int]] = [[] for _ in range(width)]
    for node, weight in weights.items():
        while weight % (1 << width):
            lowest = weight & -weight
            negative = weight & 2 * lowest != 0
            columns[lowest.bit_length() - 1].append(2 * node + negative)
            weight, constant = (weight + lowest, constant - lowest) if negative else (weight - lowest, constant)
    for place, column in enumerate(columns):
        column += [TRUE] * (constant >> place & 1)
    return columns


def significant(word: Iterable[int], filler: int = FALSE) -> list[int]:
    """Drop the zeros at the top of a word, or the copies of another literal. A long loop of sums leaves many."""
    literals = list(word)
    fillers = literals.count(filler)
    if fillers and literals.index(filler) == len(literals) - fillers:
        return literals[:-fillers]
    while literals and literals[-1] == filler:
        literals.pop()
    return literals
