"""What the text of a cell stands for."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

ZERO, ONE, MINUS_ONE, EITHER, BITS, BLANK, DIVIDER, TEXT = range(8)
"""The kinds of cell. Those before `BLANK` are values, and `BITS` is the value of a bus, such as `01x0`."""

EXPECTED = "0 and 1, F and T, L and H, or -1 and 1, with x or - for a don't-care"

_SPELLINGS = {
    ZERO: "0 f false no off low lo ⊥ 偽 假 falsch faux falso nein non",
    ONE: "1 +1 t true yes on high hi ⊤ 真 wahr vrai verdadero verdadeiro vero ja oui sí",
    MINUS_ONE: "-1 −1 –1",
    EITHER: "x × - – — − * ? d dc",
    DIVIDER: "| || ‖ │ : = -> => → ⇒",
}
_KINDS = {"": BLANK} | {word: kind for kind, words in _SPELLINGS.items() for word in words.split()}
_LETTER_PAIRS = (("l", "h"), ("n", "y"), ("f", "v"), ("f", "w"))
"""False and true in data sheets, in decision tables, in the Romance languages and in German."""


def kind_of(cell: str) -> int:
    word = _plain(cell)
    if number := re.fullmatch(r"([-+]?[01])([.,]0+)?(e\+?0+)?", word):
        word = number[1]
    return _KINDS.get(word, BITS if re.fullmatch(r"[01x*?-]+", word) else TEXT)


def kinds_of(texts: Sequence[str], counts: Sequence[int]) -> list[int]:
    """Give the kind of each of a file's different texts, which occur `counts` times.

    H, V, Y and their like are also common names, so they are values only in a file that repeats them.
    """
    words = list(map(_plain, texts))
    uses = Counter[str]()
    for word, count in zip(words, counts, strict=True):
        uses[word] += count
    letters: dict[str, int] = {}
    for false, true in _LETTER_PAIRS:
        if uses[false] and uses[true] > (false == "f") and uses[false] + uses[true] >= 4:  # the cells of a NOT gate
            letters |= {false: ZERO, true: ONE}
    return [letters[word] if word in letters else kind_of(text) for word, text in zip(words, texts, strict=True)]


def bits_of_cell(cell: str) -> list[int]:
    """Give the kind of each bit in a cell of kind `BITS`."""
    return [_KINDS[sign] for sign in _plain(cell)]


def _plain(cell: str) -> str:
    """A spreadsheet marks a cell as text with a leading apostrophe."""
    return unicodedata.normalize("NFKC", cell).strip().lower().removeprefix("'")
