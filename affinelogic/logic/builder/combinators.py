"""Functions of several signals: concatenation, multiplexers, majority and parity."""

from collections.abc import Iterable
from typing import overload

from affinelogic.errors import AffineLogicError
from affinelogic.logic import arithmetic
from affinelogic.logic.builder.bits import Bit, Trace, as_bit, common_trace
from affinelogic.logic.builder.selection import chosen, indexed_sum
from affinelogic.logic.builder.words import Operand, Word, aligned, as_word


def concat(*parts: Operand) -> Word:
    """One unsigned word from Words, Bits and the constants 0 and 1. The first part is the least significant."""
    words = [part if isinstance(part, Word) else as_word(as_bit(part)) for part in parts]
    return Word(common_trace(word.trace for word in words), [literal for word in words for literal in word.literals])


def choose(index: Operand, options: Iterable[Operand]) -> Word | Bit:
    """`options[index]`, or 0 where the index is past the end. The result is a Bit if no option is a wider value."""
    choices, selector = list(options), as_word(index)
    if not choices:
        raise AffineLogicError("there are no options to choose from")
    if selector.signed:
        raise AffineLogicError("an index can't be negative; make a signed word unsigned with a slice")
    trace, signed, words = aligned(choices)
    trace = common_trace((trace, selector.trace))
    if (total := indexed_sum(selector.literals, [Word(trace, word, signed) for word in words])) is not None:
        return _like(choices, trace, list(total.literals), signed)
    return _like(choices, trace, arithmetic.choose(trace, selector.literals, words), signed)


@overload
def mux(condition: Operand, if_true: Word, if_false: Operand) -> Word: ...
@overload
def mux(condition: Operand, if_true: Bit, if_false: Bit) -> Bit: ...
@overload
def mux(condition: Operand, if_true: Operand, if_false: Operand) -> Word | Bit: ...
def mux(condition: Operand, if_true: Operand, if_false: Operand) -> Word | Bit:
    """`if_true if condition else if_false`. As in Python, a Word counts as true unless it is zero."""
    select = condition if isinstance(condition, Bit) else as_word(condition).any()
    word = chosen(select, as_word(if_true), as_word(if_false))
    return word if isinstance(if_true, Word) or isinstance(if_false, Word) or len(word) > 1 or word.signed else word[0]


def bitwise_mux(mask: Word, if_one: Word | int, if_zero: Word | int) -> Word:
    """Each bit from `if_one` where the mask has a 1, and from `if_zero` elsewhere."""
    trace, signed, words = aligned((mask, if_one, if_zero))
    return Word(trace, map(trace.mux, *words), signed)


@overload
def majority(*votes: Word) -> Word: ...
@overload
def majority(*votes: Bit) -> Bit: ...
def majority(*votes: Operand) -> Word | Bit:
    """Whether more than half of the votes are 1; for Words, in each position."""
    if not votes:
        raise AffineLogicError("a majority needs at least one vote")
    trace, signed, words = aligned(votes)
    weights, needed = [1] * len(votes), len(votes) // 2 + 1
    return _like(votes, trace, [trace.threshold(bits, weights, needed) for bits in zip(*words, strict=True)], signed)


@overload
def parity(*terms: Word) -> Word: ...
@overload
def parity(*terms: Bit) -> Bit: ...
def parity(*terms: Operand) -> Word | Bit:
    """The XOR of all the terms as one wide gate; for Words, in each position."""
    trace, signed, words = aligned(terms or (0,))
    return _like(terms, trace, list(map(trace.xor, zip(*words, strict=True))), signed)


def _like(operands: Iterable[Operand], trace: Trace, literals: list[int], signed: bool) -> Word | Bit:
    if len(literals) == 1 and not signed and not any(isinstance(operand, Word) for operand in operands):
        return Bit(trace, literals[0])
    return Word(trace, literals, signed)
