"""Recognising that a word holds the digits of an earlier sum, however it was sliced, shifted or extended."""

from collections.abc import Sequence
from typing import NamedTuple


class Match(NamedTuple):
    """A word holds `shift` zeros, then the lowest `length` digits of a sum, and then only copies of the last."""

    sum: int
    length: int
    shift: int


class DigitTrie:
    """The digits of some sums, from the lowest that is not 0. Equal gates are shared, so sums may share a prefix."""

    def __init__(self, last_input: int) -> None:
        self._last_input = last_input
        self._children: dict[tuple[int, int], int] = {}
        self._shortest: dict[int, tuple[int, int, int]] = {}
        """For each prefix that has a gate, the shortest sum that has it: its length, its low zeros and its number."""

    def add(self, index: int, digits: Sequence[int]) -> None:
        zeros, prefix, has_gate = _low_zeros(digits), 0, False
        entry = len(digits) - zeros, zeros, index
        for literal in digits[zeros:]:
            prefix = self._children.setdefault((prefix, literal), len(self._children) + 1)
            if has_gate := has_gate or literal >> 1 > self._last_input:
                self._shortest[prefix] = min(self._shortest.get(prefix, entry), entry)

    def find(self, word: Sequence[int]) -> Match | None:
        start = stop = _low_zeros(word)
        prefix = 0
        while stop < len(word) and (prefix, word[stop]) in self._children:
            prefix, stop = self._children[prefix, word[stop]], stop + 1
        if prefix not in self._shortest or len(set(word[stop - 1 :])) > 1:
            return None
        _, zeros, index = self._shortest[prefix]
        return Match(index, zeros + stop - start, start - zeros) if zeros <= start else None


def _low_zeros(word: Sequence[int]) -> int:
    return next((place for place, literal in enumerate(word) if literal), len(word))
