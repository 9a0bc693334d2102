"""Integers made of signals."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from numbers import Integral
from typing import Self, overload

from affinelogic.errors import AffineLogicError
from affinelogic.logic import arithmetic
from affinelogic.logic.builder.bits import CONSTANTS, Bit, Signal, Trace, common_trace
from affinelogic.logic.builder.facts import WordFacts, range_of_digits, trimmed, width_of
from affinelogic.logic.circuit import FALSE, TRUE
from affinelogic.logic.graph import Graph, Result, Summand
from affinelogic.logic.linear import Linear, significant, word_of
from affinelogic.logic.ports import bit_names
from affinelogic.logic.spot_checks import Step
from affinelogic.logic.sums.division import has_remainder

MAX_WIDTH = 1 << 20
MAX_PARTIAL_PRODUCTS = 1 << 20
MOST_TERMS, LONGEST_RANGE = 256, 1 << 66
"""A sum keeps its linear form within these limits, so that a long loop takes linear time and a cipher no more."""


class Word(Signal):
    """An integer of a fixed width. Bit 0 is the least significant, and slices count from it.

    An operator gives the value that it would for Python's integers, in a word wide enough to hold it: nothing
    overflows. Wrap around with a slice, as in `(a + b)[:32]`. The exception is `~`, which flips the bits that the
    word has. Inputs and slices are unsigned; a difference is signed, in two's complement.
    """

    __slots__ = ("_digits", "literals", "signed")

    def __init__(self, trace: Trace, literals: Iterable[int], signed: bool = False) -> None:
        self.trace, self.literals, self.signed = trace, tuple(literals), signed
        self._digits: Summand | None = None

    @staticmethod
    def of(trace: Trace, digits: Summand) -> "Word":
        return Word(trace, digits.word or (FALSE,), digits.signed)

    @property
    def digits(self) -> Summand:
        self._digits = self._digits or trimmed(self.literals, self.signed)
        return self._digits

    @property
    def facts(self) -> WordFacts:
        return self.trace.known.of(self.digits)

    @property
    def is_constant(self) -> bool:
        return max(self.literals, default=FALSE) <= TRUE

    def knowing(self, facts: WordFacts, *operands: "Word") -> Self:
        """Keep the facts of this result of some operands."""
        if facts.form and len(facts.form.weights) > MOST_TERMS:
            facts = facts._replace(form=word_of(self.literals, self.signed))
        self.trace.known.learn(self.digits, facts, [word.digits for word in operands])
        return self

    @staticmethod
    def constant(value: int, width: int | None = None) -> "Word":
        """An integer as a word, by default of the least width that holds it."""
        least = (~value).bit_length() + 1 if value < 0 else max(value.bit_length(), 1)
        if width is not None and width < least:
            raise AffineLogicError(f"{value} does not fit in {width} bits")
        return Word(CONSTANTS, arithmetic.constant(value, checked_width(width or least)), value < 0)

    def __repr__(self) -> str:
        return f"<Word of {len(self)} bits{', signed' * self.signed}>"

    def named(self, name: str) -> Self:
        """Record the bits as `name[0]`, `name[1]`..., by which they can be found in the network."""
        result = copy(self) if all(map(self.trace.has_name, self.literals)) else self
        result.literals, result._digits = tuple(map(self.trace.name, bit_names(name, len(self)), self.literals)), None
        return result

    def __len__(self) -> int:
        return len(self.literals)

    def __iter__(self) -> Iterator[Bit]:
        return (Bit(self.trace, literal) for literal in self.literals)

    @overload
    def __getitem__(self, index: slice) -> "Word": ...
    @overload
    def __getitem__(self, index: "Operand") -> Bit: ...
    def __getitem__(self, index: "slice | Operand") -> "Word | Bit":
        """A slice, or one bit. An index that is itself a signal makes a multiplexer, which gives 0 past the end."""
        if isinstance(index, slice):
            return self._slice(index)
        if isinstance(index, Signal):
            trace, selects = self._control(index, "an index")
            return Bit(trace, arithmetic.choose(trace, selects, [[x] for x in self.literals or [FALSE]])[0])
        if not -len(self) <= index < len(self):
            raise AffineLogicError(f"a word of {len(self)} bits has no bit {index}")
        return Bit(self.trace, self.literals[index])

    def resize(self, width: int) -> "Word":
        """Drop the high bits, or extend the word without changing its value."""
        return Word(self.trace, arithmetic.resize(self.literals, checked_width(width), self.signed), self.signed)

    def as_signed(self) -> "Word":
        """The same bits, read in two's complement."""
        return Word(self.trace, self.literals, signed=len(self) > 0)

    def all(self) -> Bit:
        return Bit(self.trace, self.trace.and_(self.literals))

    def any(self) -> Bit:
        return Bit(self.trace, arithmetic.equal(self.trace, self.literals, ()) ^ 1)

    def parity(self) -> Bit:
        return Bit(self.trace, self.trace.xor(self.literals))

    def at_least(self, count: int) -> Bit:
        """Whether `count` or more of the bits are 1."""
        return Bit(self.trace, self.trace.threshold(self.literals, [1] * len(self), count))

    def popcount(self) -> "Word":
        form = Linear.of(self.literals, [1] * len(self))
        count = Word(self.trace, arithmetic.popcount(self.trace, self.literals))
        return count.knowing(WordFacts((form.low, form.high), form=form), self)

    def rotate_right(self, amount: "Operand") -> "Word":
        if not self.literals:
            return self
        if isinstance(amount, Signal):
            trace, selects = self._control(amount, "a rotation")
            return Word(trace, arithmetic.rotate_right(trace, self.literals, selects))
        step = amount % len(self)
        return Word(self.trace, self.literals[step:] + self.literals[:step])

    def rotate_left(self, amount: "Operand") -> "Word":
        return self[::-1].rotate_right(amount)[::-1]

    def __lshift__(self, amount: "Operand") -> "Word":
        trace, selects = self._control(amount, "a shift")
        if not isinstance(amount, Signal):
            checked_width(len(self) + int(amount))
            return Word(trace, (FALSE,) * amount + self.literals, self.signed)
        width = len(self) + (1 << len(selects)) - 1
        if width > MAX_WIDTH >> 4:
            raise AffineLogicError(
                f"a shift by a word of {len(selects)} bits makes too wide a result; slice the amount, as in x << n[:5]"
            )
        return Word(trace, arithmetic.shift_left(trace, self.resize(width).literals, selects), self.signed)

    def __rshift__(self, amount: "Operand") -> "Word":
        trace, selects = self._control(amount, "a shift")
        fill = self.literals[-1] if self.signed else FALSE
        return Word(trace, arithmetic.shift_right(trace, self.literals, selects, fill), self.signed)

    def __rlshift__(self, other: int) -> "Word":
        return as_word(other) << self

    def __rrshift__(self, other: int) -> "Word":
        return as_word(other) >> self

    def __invert__(self) -> "Word":
        return Word(self.trace, arithmetic.invert(self.literals), self.signed)

    def __and__(self, other: "Word | int") -> "Word":
        both = self._bitwise(Graph.and_, other)
        return both[:-1] if self.signed != as_word(other).signed else both  # an unsigned operand clears the sign

    def __or__(self, other: "Word | int") -> "Word":
        return self._bitwise(Graph.or_, other)

    def __xor__(self, other: "Word | int") -> "Word":
        return self._bitwise(Graph.xor, other)

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__

    def __add__(self, other: "Operand") -> "Word":
        return self._sum(as_word(other), 1)

    def __sub__(self, other: "Operand") -> "Word":
        return self._sum(as_word(other), -1)

    def __mul__(self, other: "Operand") -> "Word":
        a, b = self, as_word(other)
        trace, width = common_trace((a.trace, b.trace)), len(a) + len(b)
        x, y = (word.resize(width) if word.signed else word for word in (a, b))
        _check_product(len(x), len(y))
        digits = arithmetic.multiply(trace, x.literals, y.literals, width)
        if not a.is_constant and not b.is_constant:
            return Word(trace, digits, a.signed or b.signed)
        factor, word = (range_of(a)[0], b) if a.is_constant else (range_of(b)[0], a)
        (low, high), facts = _combined([(factor, word)])
        digits = arithmetic.resize(digits[: width_of(low, high)], width, low < 0)
        if facts.level:
            trace.expect(Step(Result.DIGITS, digits, [word.digits._replace(factor=factor)]))
        return Word(trace, digits, a.signed or b.signed).knowing(facts, a, b)

    __radd__, __rmul__ = __add__, __mul__

    def __rsub__(self, other: int) -> "Word":
        return as_word(other) - self

    def __neg__(self) -> "Word":
        return 0 - self

    def __abs__(self) -> "Word":
        from affinelogic.logic.builder.selection import chosen

        return chosen(self < 0, -self, self)[: len(self)] if self.signed else self

    def __divmod__(self, other: "Operand") -> tuple["Word", "Word"]:
        """Dividing by zero gives all ones, and leaves the dividend. A signed word needs a constant divisor."""
        divisor = as_word(other)
        if not any(divisor.literals):
            raise AffineLogicError("division by the constant zero")
        value = arithmetic.value_of(divisor.literals)
        if divisor.signed or (self.signed and not value):
            raise AffineLogicError(
                "// and % take unsigned words, or a signed word and a positive constant; take a slice or abs() first"
            )
        if value and self.signed:  # adding multiples of the divisor makes it unsigned
            multiples = max(-(range_of(self)[0] // value), 0)
            raised = self + multiples * value
            whole, rest = divmod(raised[: max(range_of(raised)[1].bit_length(), 1)], value)
            whole -= multiples
            return whole.knowing(whole.facts._replace(quotient=(self.digits, value)), self), rest
        _check_product(len(self), max(len(self), len(divisor)))
        trace = common_trace((self.trace, divisor.trace))
        quotient, remainder = arithmetic.divide(trace, self.literals, divisor.literals)
        whole, rest = Word(trace, quotient), Word(trace, remainder)
        if value:
            rest.knowing(rest.facts._replace(remainder=(significant(self.literals), value), tight=(0, value - 1)), self)
        if value and value.bit_count() > 1:
            whole.knowing(whole.facts._replace(quotient=(self.digits, value)))
        return whole, rest

    def __floordiv__(self, other: "Operand") -> "Word":
        return divmod(self, other)[0]

    def __mod__(self, other: "Operand") -> "Word":
        return divmod(self, other)[1]

    def __rfloordiv__(self, other: int) -> "Word":
        return as_word(other) // self

    def __rmod__(self, other: int) -> "Word":
        return as_word(other) % self

    def __eq__(self, other: "Operand") -> Bit:  # type: ignore[override]
        other = as_word(other)
        return _compared(Result.ZERO, other._equals(self) if self.is_constant else self._equals(other), self, other)

    def _equals(self, other: "Word") -> Bit:
        facts, (wanted, _) = self.facts, range_of(other)
        if facts.remainder and other.is_constant and 0 <= wanted < facts.remainder[1]:
            return Bit(self.trace, has_remainder(self.trace, *facts.remainder, wanted))
        if (
            _is_candidate(self, other)
            or _is_candidate(other, self)
            or bool(facts.quotient) != bool(other.facts.quotient)
        ):
            return (self <= other) & (self >= other)
        trace, signed, (a, b) = aligned((self, other))
        return Bit(trace, arithmetic.equal(trace, a, b, signed))

    def __ne__(self, other: "Operand") -> Bit:  # type: ignore[override]
        return ~(self == other)

    def __lt__(self, other: "Operand") -> Bit:
        from affinelogic.logic.builder.extremes import less

        return _compared(Result.NEGATIVE, less(self, other := as_word(other)), self, other)

    def __gt__(self, other: "Operand") -> Bit:
        return as_word(other) < self

    def __le__(self, other: "Operand") -> Bit:
        return ~(self > other)

    def __ge__(self, other: "Operand") -> Bit:
        return ~(self < other)

    def _sum(self, other: "Word", sign: int) -> "Word":
        """Add or subtract. The result is a bit wider than the operands, but has gates only as far as its range goes."""
        trace, any_signed = common_trace((self.trace, other.trace)), self.signed or other.signed
        width = 1 + max(len(word) + (any_signed and not word.signed) for word in (self, other))
        (low, high), facts = _combined([(1, self), (sign, other)])
        a, b = (arithmetic.resize(word.literals, width_of(low, high), word.signed) for word in (self, other))
        digits = (arithmetic.add if sign > 0 else arithmetic.subtract)(trace, a, b)[: len(a)]
        total = Word(trace, arithmetic.resize(digits, width, low < 0), sign < 0 or any_signed)
        arithmetic.remember(trace, total.digits, summands := [self.digits, other.digits._replace(factor=sign)])
        if facts.level:  # its range rests on what is known of choices
            trace.expect(Step(Result.DIGITS, total.literals, summands))
        return total.knowing(facts, self, other)

    def _slice(self, bits: slice) -> "Word":
        """Past its width a word goes on with zeros or its sign, so `[:n]` always has n bits."""
        start, stop = bits.start or 0, bits.stop
        if stop is not None and 0 <= stop < start and bits.step is None:
            raise AffineLogicError(f"slices go up, as in Python: for a[{start}:{stop}], write a[{stop}:{start + 1}]")
        word = self
        if not start and not bits.step and stop and 0 < stop < len(self.digits.word) and self.facts.level:
            from affinelogic.logic.builder.extremes import tightened

            word = tightened(self, stop)
            self.trace.expect(Step(Result.DIGITS, word.resize(stop).literals, [self.digits]))
        word = word.resize(stop) if stop is not None and stop > len(word) else word
        return Word(self.trace, word.literals[bits])

    def _bitwise(self, gate: Callable[[Graph, Iterable[int]], int], other: "Word | int") -> "Word":
        if isinstance(other, Bit) and len(self) > 1:
            raise AffineLogicError(
                "&, | and ^ between a Word and a Bit could mean one bit or all of them; "
                "for all, use al.mux(bit, word, 0) and the like; for the lowest, use al.concat(bit)"
            )
        trace, signed, (a, b) = aligned((self, other))
        return Word(trace, [gate(trace, pair) for pair in zip(a, b, strict=True)], signed)

    def _control(self, amount: "Operand", role: str) -> tuple[Trace, Sequence[int]]:
        word = as_word(amount)
        if word.signed:
            raise AffineLogicError(f"{role} can't be negative; make a signed word unsigned with a slice")
        return common_trace((self.trace, word.trace)), word.literals


Operand = Word | Bit | int


def as_word(value: object) -> Word:
    if isinstance(value, Word):
        return value
    if isinstance(value, Bit):
        return Word(value.trace, (value.literal,))
    if isinstance(value, Integral):
        return Word.constant(int(value))
    raise AffineLogicError(f"expected a Word, a Bit or an integer, but got a {type(value).__name__}")


def aligned(operands: Iterable[Operand]) -> tuple[Trace, bool, list[list[int]]]:
    """The operands' trace, whether any is signed, and their literals in one width that holds them all."""
    words = [as_word(operand) for operand in operands]
    signed = any(word.signed for word in words)
    width = max(len(word) + (signed and not word.signed) for word in words)
    literals = [arithmetic.resize(word.literals, width, word.signed) for word in words]
    return common_trace(word.trace for word in words), signed, literals


def range_of(word: Word) -> tuple[int, int]:
    """Give the least and the greatest value that a word may have."""
    return word.facts.bounds or range_of_digits(word.digits)


def tight_range_of(word: Word) -> tuple[int, int]:
    return word.facts.tight or range_of(word)


def form_of(word: Word) -> Linear:
    """Give a word's value as a linear form, which must not be changed."""
    _, literals, signed = digits = word.digits
    return word.trace.known.of(digits).form or word_of(literals, signed)


def _compared(result: Result, test: Bit, a: Word, b: Word) -> Bit:
    test.trace.expect(Step(result, [test.literal], [a.digits, b.digits._replace(factor=-1)]))
    return test


def _is_candidate(word: Word, best: Word) -> bool:
    """Say whether a word is always one of the candidates of an extreme, or is a constant beside an absolute value."""
    candidates = best.facts.extreme.candidates if best.facts.extreme else ()
    is_opposite = word.facts.extreme and set(word.facts.extreme.candidates) == set(candidates)
    return bool(is_opposite) or word.digits in candidates or (word.is_constant and len(candidates) == 2)


def _combined(terms: Sequence[tuple[int, Word]]) -> tuple[tuple[int, int], WordFacts]:
    """Give the range and the facts of a sum of multiples."""
    (low, high), tight, form = _range_of_sum(terms, range_of), _range_of_sum(terms, tight_range_of), Linear()
    level = max(word.facts.level for _, word in terms)
    if high - low > LONGEST_RANGE:
        return (low, high), WordFacts((low, high), level, tight=tight)
    for factor, word in terms:
        form.add_multiple(form_of(word), factor)
    return (low, high), WordFacts((low, high), level, form, tight=tight)


def _range_of_sum(terms: Sequence[tuple[int, Word]], range_: Callable[[Word], tuple[int, int]]) -> tuple[int, int]:
    ends = [sorted(factor * end for end in range_(word)) for factor, word in terms]
    return sum(low for low, _ in ends), sum(high for _, high in ends)


def checked_width(width: int) -> int:
    if not isinstance(width, Integral) or not 1 <= width <= MAX_WIDTH:
        raise AffineLogicError(f"a word has from 1 to {MAX_WIDTH:,} bits, not {width!r}")
    return width


def _check_product(rows: int, columns: int) -> None:
    if rows * columns > MAX_PARTIAL_PRODUCTS:
        raise AffineLogicError(
            f"a product or quotient of {rows:,} by {columns:,} bits is past the limit of 1,024 by 1,024; "
            "words grow with each operation, so slice them, as in (a * b)[:32]"
        )
