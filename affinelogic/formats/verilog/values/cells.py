"""Verilog's operators on words of literals, under the names of the cells that Yosys makes of them.

Arithmetic is that of the builder's Words, so a design is read as the same program in Python is.
"""

from collections.abc import Callable, Sequence
from operator import add, eq, ge, gt, le, lt, sub
from typing import NamedTuple

from affinelogic.logic import arithmetic
from affinelogic.logic.arithmetic import constant, resize
from affinelogic.logic.builder.bits import Trace
from affinelogic.logic.builder.words import MAX_PARTIAL_PRODUCTS, Word
from affinelogic.logic.circuit import FALSE, TRUE


class CellOperands(NamedTuple):
    """The literals on the ports A and B, least significant first, and the width of the result."""

    a: list[int]
    b: list[int]
    a_signed: bool
    b_signed: bool
    width: int

    @property
    def signed(self) -> bool:
        return self.a_signed and self.b_signed

    def extended(self, width: int) -> tuple[list[int], list[int]]:
        return resize(self.a, width, self.signed), resize(self.b, width, self.signed)

    def exact(self, graph: Trace) -> tuple[Word, Word]:
        return Word(graph, self.a, self.signed), Word(graph, self.b, self.signed)

    def congruent(self, graph: Trace) -> list[Word]:
        """Give the operands of an operation that wraps around, for which a word may be read with either sign."""
        return [word for bits in self.extended(self.width) for word in read_alike(graph, bits)]


def read_alike(graph: Trace, *words: Sequence[int]) -> list[Word]:
    """Read words of one width as signed if one shows that it is, and no other needs its top bit as a digit."""

    def is_signed(bits: Sequence[int]) -> bool:
        return (len(bits) > 1 and bits[-1] == bits[-2]) or Word(graph, bits, True).facts.bounds is not None

    signed = all(is_signed(bits) for bits in words if bits[-1] != FALSE)
    return [Word(graph, bits, signed) for bits in words]


def _wrapped(word: Word, width: int) -> list[int]:
    return resize(word.literals, width, word.signed)


def _negated_if(graph: Trace, condition: int, word: Sequence[int], width: int) -> list[int]:
    if condition == FALSE:
        return resize(word, width)
    # -x = ~x + 1
    return arithmetic.add(graph, [graph.xor((x, condition)) for x in resize(word, width)], [], condition)[:width]


def _multiply(graph: Trace, x: CellOperands) -> list[int]:
    a, b = (Word.of(graph, word.digits) for word in x.congruent(graph))
    if (a.is_constant or b.is_constant) and (len(a) + len(b)) ** 2 <= MAX_PARTIAL_PRODUCTS:
        return _wrapped(a * b, x.width)
    if not x.signed:
        return arithmetic.multiply(graph, x.a, x.b, x.width)
    width = min(x.width, len(x.a) + len(x.b))
    columns: list[list[int]] = [[] for _ in range(width)]
    offset = 0
    for i, row in enumerate(x.a[:width]):
        for j, bit in enumerate(x.b[: width - i]):
            negative = (i == len(x.a) - 1) != (j == len(x.b) - 1)  # a sign bit weighs -2^i, and -p = (not p) - 1
            product = graph.and_((row, bit)) ^ negative
            offset += ((product == TRUE) - negative) << (i + j)
            columns[i + j].append(FALSE if product == TRUE else product)
    for column, bit in zip(columns, constant(offset, width), strict=True):
        column.append(bit)
    return resize(arithmetic.sum_columns(graph, columns, width), x.width, signed=True)


def _divide(graph: Trace, x: CellOperands) -> tuple[list[int], list[int]]:
    """The quotient is rounded towards zero, so the remainder has the sign of A."""
    a_sign, b_sign = (x.a[-1], x.b[-1]) if x.signed else (FALSE, FALSE)
    a, b = _negated_if(graph, a_sign, x.a, len(x.a)), _negated_if(graph, b_sign, x.b, len(x.b))
    if arithmetic.value_of(b) and len(a) * max(len(a), len(b)) <= MAX_PARTIAL_PRODUCTS:
        quotient, remainder = (list(word.literals) for word in divmod(Word(graph, a), Word(graph, b)))
    else:
        quotient, remainder = arithmetic.divide(graph, a, b)
    sign = graph.xor((a_sign, b_sign))
    return _negated_if(graph, sign, quotient, x.width), _negated_if(graph, a_sign, remainder, x.width)


def _power(graph: Trace, x: CellOperands) -> list[int]:
    one, base = constant(1, x.width), resize(x.a, x.width, x.a_signed)
    if base == constant(2, x.width) and not x.b_signed:
        return arithmetic.shift_left(graph, one, x.b)
    result = one
    for bit in reversed(x.b):
        result = arithmetic.multiply(graph, result, result, x.width)
        result = arithmetic.multiply(graph, result, arithmetic.mux(graph, bit, base, one), x.width)
    # a negative power is 0, except of 1 and -1
    unit = graph.or_((arithmetic.equal(graph, x.a, [TRUE]), graph.and_(x.a) if x.a_signed else FALSE))
    return arithmetic.mux(graph, graph.and_((x.b[-1] if x.b_signed else FALSE, unit ^ 1)), [], result)


def _shift_left(graph: Trace, x: CellOperands) -> list[int]:
    return arithmetic.shift_left(graph, resize(x.a, x.width, x.a_signed), x.b)


def _shift_right(graph: Trace, x: CellOperands, fill: int = FALSE) -> list[int]:
    return arithmetic.shift_right(graph, resize(x.a, max(len(x.a), x.width), x.a_signed), x.b, fill)


def _shift(graph: Trace, x: CellOperands) -> list[int]:
    """A is shifted to the right, or to the left where B is negative."""
    if not x.b_signed or x.b[-1] == FALSE:
        return _shift_right(graph, x)
    left = _shift_left(graph, x._replace(b=_negated_if(graph, TRUE, x.b, len(x.b))))
    return arithmetic.mux(graph, x.b[-1], left, _shift_right(graph, x)[: x.width])


def _equal(graph: Trace, x: CellOperands) -> int:
    return eq(*read_alike(graph, *x.extended(max(len(x.a), len(x.b))))).literal


WORDS: dict[str, Callable[[Trace, CellOperands], list[int]]] = {
    "$add": lambda graph, x: _wrapped(add(*x.congruent(graph)), x.width),
    "$sub": lambda graph, x: _wrapped(sub(*x.congruent(graph)), x.width),
    "$neg": lambda graph, x: _wrapped(-read_alike(graph, resize(x.a, x.width, x.a_signed))[0], x.width),
    "$mul": _multiply,
    "$div": lambda graph, x: _divide(graph, x)[0],
    "$mod": lambda graph, x: _divide(graph, x)[1],
    "$pow": _power,
    "$lt": lambda graph, x: [lt(*x.exact(graph)).literal],
    "$gt": lambda graph, x: [gt(*x.exact(graph)).literal],
    "$ge": lambda graph, x: [ge(*x.exact(graph)).literal],
    "$le": lambda graph, x: [le(*x.exact(graph)).literal],
    "$eq": lambda graph, x: [_equal(graph, x)],
    "$eqx": lambda graph, x: [_equal(graph, x)],
    "$ne": lambda graph, x: [_equal(graph, x) ^ 1],
    "$nex": lambda graph, x: [_equal(graph, x) ^ 1],
    "$shl": _shift_left,
    "$sshl": _shift_left,
    "$shr": _shift_right,
    "$sshr": lambda graph, x: _shift_right(graph, x, x.a[-1] if x.a_signed else FALSE),
    "$shift": _shift,
    "$shiftx": _shift,
    "$reduce_and": lambda graph, x: [graph.and_(x.a)],
    "$reduce_or": lambda graph, x: [graph.or_(x.a)],
    "$reduce_bool": lambda graph, x: [graph.or_(x.a)],
    "$reduce_xor": lambda graph, x: [graph.xor(x.a)],
    "$reduce_xnor": lambda graph, x: [graph.xor(x.a) ^ 1],
    "$logic_not": lambda graph, x: [graph.or_(x.a) ^ 1],
    "$logic_and": lambda graph, x: [graph.and_((graph.or_(x.a), graph.or_(x.b)))],
    "$logic_or": lambda graph, x: [graph.or_(x.a + x.b)],
}
"""The caller cuts the result, or pads it with zeros, to the width of Y."""


def gate_estimate(kind: str, a: int, b: int, width: int) -> int:
    """Roughly how many gates a cell takes, from the widths of A, B and Y."""
    if kind == "$mul":
        return 3 * min(a, width) * min(b, width)
    if kind in ("$div", "$mod"):
        return 3 * a * max(a, b)
    if kind == "$pow":
        return 3 * width * width * b
    if "sh" in kind:
        return max(a, width) * min(b, max(a, width).bit_length())
    return max(a, b, width)
