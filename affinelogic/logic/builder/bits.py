"""One signal of a circuit that a Python function is building."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from copy import copy
from itertools import chain
from numbers import Integral
from typing import TYPE_CHECKING, NoReturn, Self

import numpy as np

from affinelogic.errors import AffineLogicError
from affinelogic.logic.builder.facts import Knowledge
from affinelogic.logic.cutting import buffer
from affinelogic.logic.graph import Graph, Sum, Summand
from affinelogic.logic.linear import NARROW, significant
from affinelogic.logic.spot_checks import Step

if TYPE_CHECKING:
    from affinelogic.logic.builder.words import Operand, Word


class Trace(Graph):
    """The gates that one function has built so far, and the names that it has given to signals."""

    def __init__(self, inputs: Sequence[str]) -> None:
        super().__init__(inputs)
        self.signals: dict[str, int] = {}
        self.buffered: dict[int, int] = {}
        self._digits: dict[tuple[int, ...], list[int]] = {}
        """The digits of each narrow sum, with copies in place of those that were made before it."""
        self.known = Knowledge()
        self.steps: list[Step] = []
        """What the source asked for, wherever a rule for words may have built something else."""

    def expect(self, step: Step) -> None:
        if self is not CONSTANTS:
            self.steps.append(step)

    def own_digits(self, digits: list[int], first_node: int) -> list[int]:
        """Copy the digits of a narrow sum that are earlier gates, so that it can be collected as a word of its own."""
        if len(significant(digits)) > NARROW.bit_length() or max(digits, default=0) >> 1 < first_node:
            return self._digits.get(tuple(digits), digits)
        earlier = dict.fromkeys(literal for literal in digits if 0 < literal >> 1 < first_node)
        copies = {literal: self.copy_of(literal) for literal in earlier}
        return self._digits.setdefault(tuple(digits), [copies.get(literal, literal) for literal in digits])

    def own_test(self, top: int) -> int:
        """Copy the top digit of a sum. As a digit it would ignore the lowest terms, and so be a test of another sum."""
        is_of_sum = top in self.known.by_top or top ^ 1 in self.known.by_top
        return self.copy_of(top) if is_of_sum else top

    def name(self, name: str, literal: int) -> int:
        """Name a literal. Returns a buffer of it, so that what reads the name can be told from what doesn't."""
        if self is CONSTANTS:
            return literal
        if name not in self.signals:
            self.signals[name] = buffer(self, literal)
            self.buffered[self.signals[name]] = literal
        elif literal not in (self.signals[name], self.buffered[self.signals[name]]):
            raise AffineLogicError(f"two different signals are named {name!r}")
        return self.signals[name]

    def named_literals(self, outputs: Iterable[int]) -> dict[str, int]:
        """Each name's buffer; but if only its gate is read, the name was given after its uses, and is the gate's."""
        read = {x >> 1 for x in chain(outputs, *(gate.fanins for gate in self.gates))} if self.signals else set()
        names = Counter(literal >> 1 for literal in chain(self.buffered, self.buffered.values()))
        late = {
            named: literal
            for named, literal in self.buffered.items()
            if named >> 1 not in read and literal >> 1 > len(self.inputs) and names[literal >> 1] == 1
        }
        return {name: late.get(literal, literal) for name, literal in self.signals.items()}

    def with_buffers_at(self, nodes: Container[int]) -> tuple[Graph, list[int]]:
        """Copy the gates and the sums, with a buffer at these nodes and no other. Also give each literal's image."""
        graph, images = Graph(self.inputs), list(range(2 + 2 * len(self.inputs)))
        starts, unbuffered = list(range(1 + len(self.inputs))), images.copy()
        for node, gate in enumerate(self.gates[len(starts) :], len(starts)):
            starts.append(len(graph.gates))
            if 2 * node in self.buffered:
                inner = images[self.buffered[2 * node]]
            else:
                fanins = [images[literal] for literal in gate.fanins]
                inner = graph.like(gate, fanins) if fanins[1:] else graph.copy_of(fanins[0])
            image = buffer(graph, inner) if node in nodes else inner
            images += image, image ^ 1
            unbuffered += inner, inner ^ 1
        starts.append(len(graph.gates))
        for result, results, summands, first_node, is_choice, is_exact in self.sums:
            if is_choice and any(x >> 1 in nodes for result in results for x in self.gates[result >> 1].fanins):
                continue  # as a sum, it would not read the side that is buffered
            # A sum makes its results before their buffers, except those that it merely passes on.
            given = {literal >> 1 for summand in summands for literal in summand.word}
            results = tuple((images if x >> 1 in given else unbuffered)[x] for x in results)
            copies = [Summand(factor, [images[x] for x in word], signed) for factor, word, signed in summands]
            graph.sums.append(Sum(result, results, copies, starts[first_node], is_choice, is_exact))
        return graph, images

    def has_name(self, literal: int) -> bool:
        return literal in self.buffered or (literal <= 2 * len(self.inputs) and not literal & 1)


CONSTANTS = Trace(())
"""The trace of values that depend on no input. It stays empty, because every gate over constants folds."""


def common_trace(traces: Iterable[Trace]) -> Trace:
    found = set(traces) - {CONSTANTS}
    if len(found) > 1:
        raise AffineLogicError("these signals belong to different circuits; pass each one in as an argument")
    return found.pop() if found else CONSTANTS


class Signal:
    """What a Bit and a Word share: a value that is known only when the circuit runs."""

    __slots__ = ("trace",)
    __array_ufunc__ = None  # a NumPy integer on the left defers to these operators
    trace: Trace

    def __bool__(self) -> NoReturn:
        raise AffineLogicError(
            f"a {type(self).__name__} has no truth value while the circuit is being built. "
            "For `x if condition else y`, write al.mux(condition, x, y); for `and`, `or` and `not`, write &, | and ~; "
            "for all() and any(), write al.concat(*bits).all() and .any(); for a < b < c, write (a < b) & (b < c)"
        )

    def __index__(self) -> NoReturn:
        raise AffineLogicError(
            f"a {type(self).__name__} has no integer value while the circuit is being built. "
            "For options[index], write al.choose(index, options)"
        )


class Bit(Signal):
    """A signal that is 0 or 1. `&`, `|`, `^` and `~` are gates; in arithmetic it is a Word of one bit."""

    __slots__ = ("literal",)

    def __init__(self, trace: Trace, literal: int) -> None:
        self.trace, self.literal = trace, literal

    def __repr__(self) -> str:
        return "<Bit>"

    def named(self, name: str) -> Self:
        """Record this signal under a name, by which it can be found in the network.

        Later uses of this Bit read that signal. An input, or a Bit that has a name, is left as it is: use the result.
        """
        result = copy(self) if self.trace.has_name(self.literal) else self
        result.literal = self.trace.name(name, self.literal)
        return result

    def __getitem__(self, index: object) -> NoReturn:
        raise AffineLogicError(
            "a Bit can't be indexed; to make a parameter a Word, give it a width: al.circuit(f, a=8)"
        )

    def __invert__(self) -> "Bit":
        return Bit(self.trace, self.literal ^ 1)

    def __and__(self, other: "Bit | int") -> "Bit":
        return self._gate(Graph.and_, other)

    def __or__(self, other: "Bit | int") -> "Bit":
        return self._gate(Graph.or_, other)

    def __xor__(self, other: "Bit | int") -> "Bit":
        return self._gate(Graph.xor, other)

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__

    def __eq__(self, other: "Operand") -> "Bit":  # type: ignore[override]
        return self._word() == other

    def __ne__(self, other: "Operand") -> "Bit":  # type: ignore[override]
        return self._word() != other

    def __lt__(self, other: "Operand") -> "Bit":
        return self._word() < other

    def __le__(self, other: "Operand") -> "Bit":
        return self._word() <= other

    def __gt__(self, other: "Operand") -> "Bit":
        return self._word() > other

    def __ge__(self, other: "Operand") -> "Bit":
        return self._word() >= other

    def __add__(self, other: "Operand") -> "Word":
        return self._word() + other

    def __mul__(self, other: "Operand") -> "Word":
        return self._word() * other

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: "Operand") -> "Word":
        return self._word() - other

    def __rsub__(self, other: int) -> "Word":
        return other - self._word()

    def __neg__(self) -> "Word":
        return -self._word()

    def __lshift__(self, amount: "Operand") -> "Word":
        return self._word() << amount

    def _gate(self, gate: Callable[[Graph, Iterable[int]], int], other: "Bit | int") -> "Bit":
        if isinstance(other, Signal) and not isinstance(other, Bit):
            return NotImplemented
        other = as_bit(other)
        trace = self.trace if other.trace is self.trace else common_trace((self.trace, other.trace))
        return Bit(trace, gate(trace, (self.literal, other.literal)))

    def _word(self) -> "Word":
        from affinelogic.logic.builder.words import Word

        return Word(self.trace, (self.literal,))


def as_bit(value: object) -> Bit:
    """A Bit itself, or the constant 0 or 1."""
    if isinstance(value, Bit):
        return value
    if isinstance(value, Integral | np.bool_) and int(value) in (0, 1):
        return Bit(CONSTANTS, int(value))
    raise AffineLogicError(f"expected a Bit, 0 or 1, but got {value!r}")
