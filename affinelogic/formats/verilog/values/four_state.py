"""Verilog's operators on bits that may be 0, 1, x or z.

A bit is one integer that holds three literals, called rails: its value, whether it is unknown (x or z), and whether it
is z. A bit that is always 0 or 1 is therefore a plain literal. The value rail is computed as if every x were 0, so it
is right wherever the bit is known. The other rails reach the circuit only where a simulator turns x into a definite
result, as `if`, `case` and `===` do.

A word is a list of bits, least significant first.
"""

import operator
from collections.abc import Callable, Sequence

from affinelogic.formats.verilog.values.cells import WORDS, CellOperands, read_alike
from affinelogic.formats.verilog.values.draft import Draft
from affinelogic.logic import arithmetic
from affinelogic.logic.builder.bits import Bit, Trace
from affinelogic.logic.builder.selection import chosen, indexed_sum, word_choice
from affinelogic.logic.circuit import FALSE, TRUE
from affinelogic.logic.graph import Graph

BitList = list[int]

VALUE, UNKNOWN, FLOATING = RAILS = 0, 32, 64
"""Where each rail starts. A graph has far fewer than 2^32 literals."""
_MASK = (1 << UNKNOWN) - 1
X = TRUE << UNKNOWN
Z = X | TRUE << FLOATING
DIGITS = {"0": FALSE, "1": TRUE, "x": X, "z": Z}

_TO_TEXT = bytes.maketrans(b"\0\1", b"01")
_DIVISIONS = ("$div", "$mod")
_ON_INTEGERS: dict[str, Callable[[int, int], int]] = {
    "$add": operator.add,
    "$sub": operator.sub,
    "$mul": operator.mul,
    "$div": operator.floordiv,
    "$mod": operator.mod,
    "$lt": operator.lt,
    "$le": operator.le,
    "$gt": operator.gt,
    "$ge": operator.ge,
}
"""Loop counters and indices are constants, on which Python's integers are many times faster than gates. They round
a negative quotient otherwise than Verilog does, so such a division goes through gates."""


def rail(word: Sequence[int], which: int) -> list[int]:
    return [bit >> which & _MASK for bit in word]


def value(bit: int) -> int:
    return bit & _MASK


def unknown(bit: int) -> int:
    return bit >> UNKNOWN & _MASK


def is_known(word: Sequence[int]) -> bool:
    return max(word, default=FALSE) <= _MASK


def integer(word: BitList, signed: bool) -> int | None:
    """Return the value of a word that is a constant with no x or z, and otherwise None."""
    if max(word) > TRUE:
        return None
    return int(bytes(word[::-1]).translate(_TO_TEXT), 2) - ((word[-1] if signed else 0) << len(word))


def driven(word: BitList) -> BitList:
    """Turn z into x, as every gate does."""
    return word if is_known(word) else [bit & (1 << FLOATING) - 1 for bit in word]


def is_one(graph: Graph, bit: int) -> int:
    return bit if bit <= _MASK else graph.and_((value(bit), unknown(bit) ^ 1))


def any_unknown(graph: Graph, word: BitList) -> int:
    return FALSE if is_known(word) else graph.or_(rail(word, UNKNOWN))


def spoiled(graph: Graph, word: BitList, condition: int) -> BitList:
    """Make every bit x where the condition holds."""
    if condition == FALSE:
        return word
    return [
        value(bit)
        | graph.or_((unknown(bit), condition)) << UNKNOWN
        | graph.and_((bit >> FLOATING, condition ^ 1)) << FLOATING
        for bit in word
    ]


def invert(word: BitList) -> BitList:
    return [bit ^ 1 for bit in driven(word)]


def and_(graph: Graph, bits: BitList) -> int:
    """A single 0 decides the result, whatever the other bits are."""
    if is_known(bits):
        return graph.and_(bits)
    no_zero = [is_one(graph, bit ^ 1) ^ 1 for bit in bits]
    return graph.and_(rail(bits, VALUE)) | graph.and_([any_unknown(graph, bits), *no_zero]) << UNKNOWN


def or_(graph: Graph, bits: BitList) -> int:
    return and_(graph, [bit ^ 1 for bit in bits]) ^ 1


def xor(graph: Graph, bits: BitList) -> int:
    return graph.xor(bits) if is_known(bits) else graph.xor(rail(bits, VALUE)) | any_unknown(graph, bits) << UNKNOWN


def mux(graph: Graph, select: int, if_true: int, if_false: int) -> int:
    """Choose between two bits by a plain literal."""
    if if_true <= _MASK and if_false <= _MASK:
        return graph.mux(select, if_true, if_false)
    return sum(graph.mux(select, if_true >> which & _MASK, if_false >> which & _MASK) << which for which in RAILS)


def conditional(graph: Trace, select: int, if_true: BitList, if_false: BitList) -> BitList:
    """This is `?:`. Where `select` is x, the bits on which both sides agree stay known."""
    if is_known([select, *if_true, *if_false]):
        return list(chosen(Bit(graph, select), *read_alike(graph, if_true, if_false)).literals)
    pairs = list(zip(if_true, if_false, strict=True))
    selected = [mux(graph, value(select), a, b) for a, b in pairs]
    if not unknown(select):
        return selected
    doubts = [graph.and_((unknown(select), is_one(graph, xor(graph, [a, b]) ^ 1) ^ 1)) for a, b in pairs]
    return [spoiled(graph, [bit], doubt)[0] for bit, doubt in zip(selected, doubts, strict=True)]


def whole_choice(draft: Draft, select: int, if_true: BitList, if_false: BitList) -> BitList:
    """Make a choice that is a sum, a maximum or the like. Give nothing if it is as well made bit by bit."""
    if not is_known([select, *if_true, *if_false]):
        return []
    word = word_choice(select, *read_alike(draft, if_true, if_false))
    return [] if word is None else list(word.resize(len(if_true)).literals)


def whole_case(draft: Draft, index: list[int], options: list[BitList]) -> BitList:
    """Do the same for a word that is picked by an index."""
    word = indexed_sum(index, read_alike(draft, *options)) if all(map(is_known, options)) else None
    return [] if word is None else list(word.literals)


def rewired(function: Callable[[list[list[int]]], list[int]], words: Sequence[BitList]) -> BitList:
    """Apply a function that only moves or selects the bits of some words, to each rail in turn."""
    if all(map(is_known, words)):
        return function(list(words))
    values, unknowns, floating = (function([rail(word, which) for word in words]) for which in RAILS)
    return [v | u << UNKNOWN | f << FLOATING for v, u, f in zip(values, unknowns, floating, strict=True)]


def equal(draft: Draft, a: BitList, b: BitList) -> int:
    """This is `==`. It is x only if no pair of known bits differs."""
    if (highest := max(a + b)) <= TRUE:
        return int(a == b)
    if highest <= _MASK:
        return WORDS["$eq"](draft, CellOperands(a, b, False, False, 1))[0]
    return and_(draft, [xor(draft, [x, y]) ^ 1 for x, y in zip(a, b, strict=True)])


def wildcard_equal(draft: Draft, a: BitList, pattern: BitList) -> int:
    """This is `==?`, in which an x or z of the pattern matches anything."""
    if is_known(pattern):
        return equal(draft, a, pattern)
    return and_(draft, [or_(draft, [unknown(y), xor(draft, [x, y]) ^ 1]) for x, y in zip(a, pattern, strict=True)])


def identical(draft: Draft, a: BitList, b: BitList, wildcard: int | None = None) -> int:
    """This is `===` and the test of a `case`. A pair of bits is skipped where either has the rail `wildcard` set."""
    if is_known(a + b):
        return equal(draft, a, b)
    tests = []
    for pair in zip(a, b, strict=True):
        values, unknowns, floating = (rail(pair, which) for which in RAILS)
        same = [draft.xor(unknowns) ^ 1, draft.xor(floating) ^ 1, draft.or_([*unknowns, draft.xor(values) ^ 1])]
        tests.append(draft.or_([draft.and_(same), *(rail(pair, wildcard) if wildcard else ())]))
    return draft.and_(tests)


def operands(a: BitList, b: BitList, a_signed: bool, b_signed: bool, width: int) -> CellOperands:
    """Take the values of two words, without the high bits that only extend them."""
    return CellOperands(
        _trimmed(rail(a, VALUE), a_signed), _trimmed(rail(b, VALUE), b_signed), a_signed, b_signed, width
    )


def calculate(draft: Draft, cell: str, a: BitList, b: BitList, a_signed: bool, b_signed: bool, width: int) -> BitList:
    """Apply one of the arithmetic cells of `WORDS`. A single unknown bit in an operand makes the whole result x."""
    i, j = integer(a, a_signed), integer(b, b_signed)
    if i is not None and j is not None and cell in _ON_INTEGERS and (cell not in _DIVISIONS or min(i, j - 1) >= 0):
        return arithmetic.constant(_ON_INTEGERS[cell](i, j), width)
    x = operands(a, b, a_signed, b_signed, width)
    undefined = any_unknown(draft, a + b)
    if cell in _DIVISIONS:
        undefined = draft.or_((undefined, draft.or_(x.b) ^ 1))
    elif cell == "$pow" and b_signed:
        undefined = draft.or_((undefined, draft.and_((x.b[-1], draft.or_(x.a) ^ 1))))
    return spoiled(draft, _cell(draft, cell, x), undefined)


def shift(graph: Trace, cell: str, word: BitList, amount: BitList, signed: bool) -> BitList:
    x = operands(word, amount, signed, False, len(word))
    return spoiled(graph, rewired(lambda a: _cell(graph, cell, x._replace(a=a[0])), [word]), any_unknown(graph, amount))


def count_ones(draft: Draft, word: BitList) -> BitList:
    return arithmetic.popcount(draft, [is_one(draft, bit) for bit in word])


def _trimmed(word: list[int], signed: bool) -> list[int]:
    while len(word) > 1 and word[-1] == (word[-2] if signed else FALSE):
        word.pop()
    return word


def _cell(graph: Trace, cell: str, x: CellOperands) -> list[int]:
    return arithmetic.resize(WORDS[cell](graph, x), x.width)
