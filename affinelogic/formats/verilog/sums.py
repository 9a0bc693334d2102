"""A choice between n + e and n is built as n + (e if chosen else 0), so that `if (c) n = n + 1` stays one sum."""

from typing import NamedTuple

from affinelogic.formats.verilog import four_state
from affinelogic.formats.verilog.draft import Draft
from affinelogic.formats.verilog.four_state import BitList
from affinelogic.logic.circuit import TRUE

_NARROW_BITS = 8  # the digits of a sum of so few bits take one layer, as a multiplexer does


class Addition(NamedTuple):
    """`cell` is "$add" or "$sub"."""

    cell: str
    a: BitList
    b: BitList


class Sums:
    """The words that one process has computed as sums or differences."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._additions: dict[tuple[int, ...], Addition] = {}

    def __contains__(self, word: BitList) -> bool:
        return bool(self._additions) and tuple(word) in self._additions

    def calculate(self, cell: str, a: BitList, b: BitList, signed: bool = False) -> BitList:
        word = four_state.calculate(self._draft, cell, a, b, signed, signed, len(a))
        if max(word) > TRUE and four_state.is_known(word):
            self._additions[tuple(word)] = Addition(cell, a, b)
        return word

    def note_cut(self, word: BitList, width: int) -> None:
        """The low bits of a sum are the sum of the low bits."""
        if width < len(word) and word in self:
            cell, a, b = self._additions[tuple(word)]
            self._additions[tuple(word[:width])] = Addition(cell, a[:width], b[:width])

    def chosen(self, condition: int, if_true: BitList, if_false: BitList, in_loop: bool) -> BitList | None:
        """Return the choice as a sum, if both sides are one word with at most one term added or taken away.

        The sum has to wait for the condition, and a multiplexer's adders need not. So the multiplexer stays where the
        condition reads that word, as in a division, and where a wide word gets a single term.
        """
        sides = [self._terms(if_true), self._terms(if_false)]
        base = next((base for base in sides[0] if base in sides[1]), None)
        if base is None or if_true == if_false or not four_state.is_known([condition, *base]):
            return None
        nodes = {bit >> 1 for bit in base if bit > TRUE}
        is_chain = in_loop or len(nodes) <= _NARROW_BITS or base in self._additions
        if not is_chain or not nodes.isdisjoint(self._draft.cone([condition], resolve=False)):
            return None
        word = list(base)
        for side, taken in zip(sides, (condition, condition ^ 1), strict=True):
            if term := side[base]:
                word = self.calculate(term[0], word, [self._draft.and_((taken, bit)) for bit in term[1]])
        return word

    def _terms(self, word: BitList) -> dict[tuple[int, ...], tuple[str, BitList] | None]:
        """Map each word from which this one is made to the term that is added or taken away."""
        terms: dict[tuple[int, ...], tuple[str, BitList] | None] = {tuple(word): None}
        if word in self:
            cell, a, b = self._additions[tuple(word)]
            terms.setdefault(tuple(a), (cell, b))
            if cell == "$add":
                terms.setdefault(tuple(b), (cell, a))
        return terms
