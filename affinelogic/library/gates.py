"""The gates, and the small circuits of a first course."""

from collections.abc import Callable

from affinelogic.logic.builder.bits import Bit
from affinelogic.logic.builder.combinators import concat, majority, parity
from affinelogic.logic.builder.tracing import State, circuit
from affinelogic.logic.builder.words import Word
from affinelogic.logic.circuit import Circuit

REDUCTIONS: dict[str, Callable[[Word], Bit]] = {
    "and": Word.all,
    "or": Word.any,
    "xor": Word.parity,
    "nand": lambda x: ~x.all(),
    "nor": lambda x: ~x.any(),
    "xnor": lambda x: ~x.parity(),
}


def gate(kind: str, width: int | None = None) -> Circuit:
    """A gate of the inputs a and b, or of the bits of a word x."""
    reduce = REDUCTIONS[kind]
    if width is None:
        return circuit(lambda a, b: reduce(concat(a, b)))
    return circuit(lambda x: reduce(x), x=width)


def inverter() -> Circuit:
    return circuit(lambda a: ~a)


def half_adder() -> Circuit:
    return circuit(lambda a, b: {"sum": a ^ b, "carry": a & b})


def full_adder() -> Circuit:
    return circuit(lambda a, b, c: {"sum": parity(a, b, c), "carry": majority(a, b, c)})


def counter(width: int = 1) -> Circuit:
    """Adds the signal to the count at each step, and carries when it wraps around."""

    def step(signal: Bit, count: Bit | Word) -> dict[str, Bit | Word]:
        # A bit flips when the signal and all lower bits are 1: one wide AND, so no carry has to ripple.
        chain = concat(signal, count)
        flips = concat(*[chain[: index + 1].all() for index in range(width)])
        return {"carry": chain.all(), "next_count": concat(count) ^ flips}

    return circuit(step, count=State(width if width > 1 else None))
