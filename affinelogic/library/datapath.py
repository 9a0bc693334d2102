"""Adders, comparators, multipliers, multiplexers and shifters of any width."""

from collections.abc import Callable

from affinelogic.logic.builder.bits import Bit
from affinelogic.logic.builder.combinators import mux
from affinelogic.logic.builder.tracing import circuit
from affinelogic.logic.builder.words import Word
from affinelogic.logic.circuit import Circuit


def adder(width: int) -> Circuit:
    def add(a: Word, b: Word) -> dict[str, Word | Bit]:
        total = a + b
        return {"sum": total[:width], "carry": total[width]}

    return circuit(add, a=width, b=width)


def subtractor(width: int) -> Circuit:
    def subtract(a: Word, b: Word) -> dict[str, Word | Bit]:
        difference = a - b
        return {"difference": difference[:width], "borrow": difference[width]}

    return circuit(subtract, a=width, b=width)


def multiplier(width: int) -> Circuit:
    return circuit(lambda a, b: {"product": a * b}, a=width, b=width)


def divider(width: int) -> Circuit:
    return circuit(lambda a, b: dict(zip(("quotient", "remainder"), divmod(a, b), strict=True)), a=width, b=width)


def comparator(relation: Callable[[Word, Word], Bit], width: int) -> Circuit:
    return circuit(lambda a, b: relation(a, b), a=width, b=width)


def popcount(width: int) -> Circuit:
    return circuit(lambda x: {"count": x.popcount()}, x=width)


def majority(width: int = 3) -> Circuit:
    """Whether more than half of the bits are 1."""
    return circuit(lambda x: x.at_least(width // 2 + 1), x=width)


def multiplexer(ways: int | None = None) -> Circuit:
    """One of `ways` bits, or 0 if the select word is past them. With no size: b if select, else a."""
    if ways is None:
        return circuit(lambda a, b, select: mux(select, b, a))
    return circuit(lambda x, select: x[select], x=ways, select=_index_width(ways))


def shifter(shift: Callable[[Word, Word], Word], width: int) -> Circuit:
    return circuit(lambda x, amount: shift(x, amount)[:width], x=width, amount=_index_width(width))


def _index_width(count: int) -> int:
    return max((count - 1).bit_length(), 1)
