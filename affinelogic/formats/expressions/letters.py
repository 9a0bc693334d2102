"""Telling a product of letters, such as `AB`, from a name, such as `enable`.

A *letter* is a variable as textbooks write it: `A`, `x1`, `q_0` or `Cin`.
"""

import re
from collections.abc import Collection
from enum import Enum, auto
from typing import NamedTuple

_LETTER = re.compile(r"[A-Z]_?(?:in|out|[ino])(?![a-z0-9])|[A-Za-zΑ-Ωα-ω](?:_?[0-9₀-₉]+)?")
_ALPHABETS = ("abcdefgh", "pqrs", "uvwxyz", "αβγδ")
"""Textbooks take the variables of one function from one of these runs."""
_SIGNALS = ("ce", "de", "rs", "sr")
"""These lie in such a run but are also common signals, so they are products only beside other letters of the run."""


class Notation(Enum):
    """How the rest of an expression is written, which says what its words are likely to be."""

    PROGRAM = auto()
    """It has operators such as `|` and `or`, and nothing that only textbooks write."""
    SYMBOLS = auto()
    """It has no operators but signs such as `⊕`, which both programs and textbooks use."""
    TEXTBOOK = auto()
    """It has `+`, `·`, primes or overbars."""
    SIDE_BY_SIDE = auto()
    """It has a product with no sign, as in `A'B` or `A(B + C)`."""


class Readings(NamedTuple):
    products: dict[str, list[str]]
    unclear: list[str]
    """These words could be either a product or a name."""


def letters_of(word: str) -> list[str]:
    """Split a word into letters. A word such as `carry_in` can't be split, and gives none."""
    letters = _LETTER.findall(word)
    return letters if sum(map(len, letters)) == len(word) else []


def is_usual_product(letters: list[str]) -> bool:
    """Whether letters look like a textbook's product, as `ABD`, `zy`, `x1x2` and `ACin` do."""
    if len(letters) < 2:
        return False
    if all(len(letter) > 1 for letter in letters) or "Cin" in letters:
        return True
    word = "".join(letters)
    in_order = len(word) == 2 or letters in (sorted(set(letters)), sorted(set(letters), reverse=True))
    return in_order and _one_case(letters) and any(set(word.lower()) <= set(run) for run in _ALPHABETS)


def read_words(words: Collection[str], declared: Collection[str], notation: Notation, has_and: bool) -> Readings:
    """Decide which of an expression's words are products. `has_and` says that it also writes AND with a sign."""
    split = {word: letters_of(word) for word in words if word not in declared}
    several = {word: letters for word, letters in split.items() if len(letters) > 1}
    alone = {*declared, *(word for word, letters in split.items() if len(letters) == 1)}
    has_names = any(not letters and not re.match(r"[A-Za-z][_\[]", word) for word, letters in split.items())
    # A word is surely a product if each of its letters also stands alone, and likely one if it looks like one.
    sure = {word for word, letters in several.items() if _made_of(letters, alone)}
    usual = {word for word, letters in several.items() if is_usual_product(letters)}
    usual -= {word for word in usual if word.lower() in _SIGNALS and _is_only_user(word, alone | usual)}
    seen = alone.union(*(several[word] for word in usual))
    likely = usual | {word for word, letters in several.items() if _made_of(letters, seen)}
    likely |= {word for word in several if usual and len(word) == 2 and ord(word[1]) - ord(word[0]) == 1}
    if not has_and and notation is not Notation.PROGRAM and (sure or notation is Notation.SIDE_BY_SIDE):
        pairs = (word for word, letters in several.items() if len(letters) == 2 and _one_case(letters))
        likely |= {word for word in pairs if alone.intersection(several[word])}  # such as JQ in JQ' + K'Q
    others = several.keys() - likely
    only_products = not (others or has_names or has_and)

    products: set[str] = set()
    if only_products and notation is not Notation.PROGRAM:
        products, unclear = likely, set()
    elif notation in (Notation.PROGRAM, Notation.SYMBOLS):
        unclear = likely if only_products else sure | {word for word in usual if alone.intersection(several[word])}
    else:
        products, unclear = sure, likely - sure
        short = {word for word in others if not _reads_as_name(several[word], seen)}
        among_names = (has_names or others > short) and notation is Notation.TEXTBOOK and not likely
        if not has_and and not among_names:
            unclear = short or unclear
    return Readings({word: several[word] for word in products}, [word for word in several if word in unclear])


def _is_only_user(word: str, words: set[str]) -> bool:
    """Whether no other word is made of the letters of this word's run."""
    run = next(set(run if word.islower() else run.upper()) for run in _ALPHABETS if word[0].lower() in run)
    return not any(other != word and run.issuperset(other) for other in words)


def _one_case(letters: list[str]) -> bool:
    return len({letter[0].isupper() for letter in letters}) == 1


def _made_of(letters: list[str], known: set[str]) -> bool:
    """A product repeats no letter, except in an identity such as `AA'`."""
    return known.issuperset(letters) and (len(letters) == 2 or len(set(letters)) == len(letters))


def _reads_as_name(letters: list[str], known: set[str]) -> bool:
    """Tell `sel`, `RESET` and `in1`, which nobody would take for products, from `EN` and `SAB`."""
    shared = len(known.intersection(letters))
    if any(letter[-1].isdigit() for letter in letters):
        return not shared
    if not "".join(letters).isupper():
        return len(letters) > 2
    return len(set(letters)) < len(letters) or (len(letters) > 3 and shared < 2 and letters != sorted(letters))


def segmentations(word: str, names: Collection[str], longest: int) -> list[list[str]]:
    """Find up to two ways to write a word as a run of names, none of which is longer than `longest`."""
    ways: list[list[list[str]]] = [[[]]]
    for end in range(1, len(word) + 1):
        starts = (start for start in range(max(end - longest, 0), end) if word[start:end] in names)
        ways.append([[*way, word[start:end]] for start in starts for way in ways[start]][:2])
    return ways[-1]
