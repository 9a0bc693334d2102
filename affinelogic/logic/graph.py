"""Building a circuit gate by gate, on literals."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import cache, lru_cache, partial
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np

from affinelogic.logic.circuit import FALSE, MAX_TABLE_INPUTS, TRUE, Circuit, Op
from affinelogic.memory import BYTES_A_BUILT_GATE, require_memory

MUX_TABLE = 0xD8  # over (select, if_true, if_false)
_CHECKED_EVERY = 1 << 17
"""A growing circuit is checked against the memory at every so many literals, which is about every 20 MB."""
EXACT = 1 << 30
"""A width that stands for no modulus at all, such as that of a comparison or a residue."""


class Gate(NamedTuple):
    """One node of a circuit. The table in `circuit.py` says what each op makes of the other fields."""

    op: int
    fanins: tuple[int, ...]
    weights: tuple[int, ...]
    parameter: int = 0


GateFields = tuple[int, tuple[int, ...], tuple[int, ...], int]
"""A `Gate`, or a plain tuple of its fields, which is quicker to make."""

_as_gate = partial(tuple.__new__, Gate)  # three times as fast as the constructor, which is written in Python


class Summand(NamedTuple):
    """A multiple of a word of literals, least significant first."""

    factor: int
    word: Sequence[int]
    signed: bool = False


class Result(Enum):
    """What the gates of a sum give: its low digits, whether it is negative, whether it is zero, or a `Residue`."""

    DIGITS = auto()
    NEGATIVE = auto()
    ZERO = auto()


class Residue(NamedTuple):
    """The digits of a sum modulo an odd number or, if `wanted` is given, whether they equal that."""

    modulus: int
    wanted: int | None = None


class Sum(NamedTuple):
    """A note that some literals are a result of adding the summands. The gates that it added start at `first_node`."""

    result: Result | Residue
    results: tuple[int, ...]
    summands: Sequence[Summand]
    first_node: int
    is_choice: bool = False
    """Whether its gates are multiplexers after adders, and not one adder; see `sums/choices.py`."""
    is_exact: bool = False
    """Whether its digits, as an unsigned word, are known never to wrap around, whatever the summands' range."""


class Addition(NamedTuple):
    """A word equals the sum of the summands in its lowest `width` digits, which may go past its own."""

    total: Summand
    summands: Sequence[Summand]
    width: int


class Graph:
    """A circuit under construction. Equal gates are shared, and constant or repeated fan-ins folded.

    Every method takes and returns literals; `literal ^ 1` negates one.
    """

    def __init__(self, inputs: Sequence[str]) -> None:
        self.inputs = tuple(inputs)
        self.input_literals = list(range(2, 2 + 2 * len(inputs), 2))
        self.gates: list[Gate] = [Gate(Op.FALSE, (), ()), *[Gate(Op.INPUT, (), ())] * len(inputs)]
        self.sums: list[Sum] = []
        self.additions: dict[int, list[Addition]] = {}
        """The additions so far, by the lowest literal of their totals."""
        self.divided: list[tuple[tuple[int, ...], ...]] = []
        self._literals: dict[GateFields, int] = {}

    def add(self, fields: GateFields) -> int:
        """A gate exactly as given."""
        literal = self._literals.setdefault(fields, new := 2 * len(self.gates))
        if literal == new:
            self.gates.append(_as_gate(fields))
            if not literal % _CHECKED_EVERY:
                require_memory(BYTES_A_BUILT_GATE * len(self.gates), f"a circuit of over {len(self.gates):,} gates")
        return literal

    def own_digits(self, digits: list[int], first_node: int) -> list[int]:
        """Give the literals that are to stand for the digits of a sum whose gates start at some node."""
        return digits

    def own_test(self, top: int) -> int:
        """Give the literal that is to stand for a comparison which is just the top digit of a word."""
        return top

    def copy_of(self, literal: int) -> int:
        """Add a gate that equals a literal, and that is not shared. Copying it with `like` gives the literal again."""
        if literal <= TRUE:
            return literal
        self.gates.append(Gate(Op.AND, (literal,), (1,)))
        return 2 * len(self.gates) - 2

    def and_(self, literals: Iterable[int]) -> int:
        match literals:
            case [a, b] if a > TRUE and b > TRUE and a ^ b > 1:  # the usual gate: nothing to fold
                return self.add((Op.AND, (a, b) if a < b else (b, a), (1, 1), 0))
        distinct = set(literals)
        distinct.discard(TRUE)
        if len(distinct) <= 1:
            return distinct.pop() if distinct else TRUE
        if FALSE in distinct or not distinct.isdisjoint([literal ^ 1 for literal in distinct]):
            return FALSE
        return self.add((Op.AND, tuple(sorted(distinct)), (1,) * len(distinct), 0))

    def or_(self, literals: Iterable[int]) -> int:
        return self.and_([literal ^ 1 for literal in literals]) ^ 1

    def xor(self, literals: Iterable[int]) -> int:
        match literals:
            case [a, b] if a > TRUE and b > TRUE and a ^ b > 1:
                return self.add((Op.XOR, (a & ~1, b & ~1) if a < b else (b & ~1, a & ~1), (1, 1), 0)) ^ (a ^ b) & 1
            case [a, b, c] if a > TRUE and b > TRUE and c > TRUE and a ^ b > 1 and a ^ c > 1 and b ^ c > 1:
                return self.add((Op.XOR, tuple(sorted((a & ~1, b & ~1, c & ~1))), (1, 1, 1), 0)) ^ (a ^ b ^ c) & 1
        odd: set[int] = set()
        negated = 0
        for literal in literals:
            negated ^= literal & 1
            (odd.remove if literal & ~1 in odd else odd.add)(literal & ~1)
        odd.discard(FALSE)
        if len(odd) <= 1:
            return (odd.pop() if odd else FALSE) ^ negated
        return self.add((Op.XOR, tuple(sorted(odd)), (1,) * len(odd), 0)) ^ negated

    def majority(self, a: int, b: int, c: int) -> int:
        a, b, c = sorted((a, b, c))
        if a >> 1 == b >> 1:
            return a if a == b else c
        if b >> 1 == c >> 1:
            return b if b == c else a
        if a <= TRUE:
            return self.or_((b, c)) if a == TRUE else self.and_((b, c))
        flip = a & 1  # majority is self-dual
        return self.add((Op.THRESHOLD, (a ^ flip, b ^ flip, c ^ flip), (1, 1, 1), 2)) ^ flip

    def threshold(self, literals: Iterable[int], weights: Iterable[int], bound: int) -> int:
        """Whether sum(weight * literal) >= bound, for integer weights of either sign."""
        net: dict[int, int] = {}
        for literal, weight in zip(literals, weights, strict=True):
            bound -= weight * (literal & 1)  # w * not x = w - w * x
            net[literal & ~1] = net.get(literal & ~1, 0) + (-weight if literal & 1 else weight)
        net.pop(FALSE, None)
        terms = {literal ^ (weight < 0): abs(weight) for literal, weight in sorted(net.items()) if weight}
        bound -= sum(weight for weight in net.values() if weight < 0)
        total = sum(terms.values())
        if not 0 < bound <= total:
            return TRUE if bound <= 0 else FALSE
        if bound <= min(terms.values()):
            return self.or_(terms)
        if bound > total - min(terms.values()):
            return self.and_(terms)
        if len(terms) == total == 3:
            return self.majority(*terms)
        return self.add((Op.THRESHOLD, tuple(terms), tuple(terms.values()), bound))

    def sum_bit(self, literals: Iterable[int], weights: Iterable[int], bit: int) -> int:
        """One bit of sum(weight * literal), for positive weights."""
        terms = sorted((literal, weight) for literal, weight in zip(literals, weights, strict=True) if literal != FALSE)
        if sum(weight for _, weight in terms) < 1 << bit:
            return FALSE
        fanins, positive = zip(*terms, strict=True)
        return self.add((Op.SUM_BIT, fanins, positive, bit))

    def mux(self, select: int, if_true: int, if_false: int) -> int:
        if select & 1:
            select, if_true, if_false = select ^ 1, if_false, if_true
        if select == FALSE or if_true == if_false:
            return if_false
        if if_true == if_false ^ 1:
            return self.xor((select, if_false))
        if if_true >> 1 in (0, select >> 1):
            one = if_true in (TRUE, select)
            return self.or_((select, if_false)) if one else self.and_((select ^ 1, if_false))
        if if_false >> 1 in (0, select >> 1):
            one = if_false in (TRUE, select ^ 1)
            return self.or_((select ^ 1, if_true)) if one else self.and_((select, if_true))
        flip = if_false & 1
        return self.add((Op.TABLE, (select, if_true ^ flip, if_false ^ flip), (1, 1, 1), MUX_TABLE)) ^ flip

    def table(self, literals: Sequence[int], table: int) -> int:
        """Any function: bit i of `table` is its value where literal j is `(i >> j) & 1`."""
        if len(literals) <= MAX_TABLE_INPUTS and len({0, *(literal >> 1 for literal in literals)}) > len(literals) > 1:
            return self.add((Op.TABLE, tuple(literals), (1,) * len(literals), table))
        cofactors = list(map(int, reversed(f"{table:0{1 << len(literals)}b}")))
        for literal in literals:  # most pairs of cofactors in a long table are repeats
            cofactors = list(map(cache(partial(self.mux, literal)), cofactors[1::2], cofactors[::2]))
        return cofactors[0]

    def like(self, gate: Gate, literals: Sequence[int]) -> int:
        """Add a gate of the same function on other fan-ins. The parameter of an AND or an XOR negates it."""
        op, _, weights, parameter = gate
        if op == Op.AND:
            return self.and_(literals) ^ parameter
        if op == Op.XOR:
            return self.xor(literals) ^ parameter
        if op == Op.SUM_BIT:
            return self.sum_bit(literals, weights, parameter)
        if op == Op.TABLE:
            is_mux = parameter == MUX_TABLE and len(literals) == 3
            return self.mux(*literals) if is_mux else self.table(literals, parameter)
        is_majority = weights == (1, 1, 1) and parameter == 2
        return self.majority(*literals) if is_majority else self.threshold(literals, weights, parameter)

    def circuit(self, outputs: Sequence[str], literals: Iterable[int], **details: Any) -> Circuit:
        """Finish the circuit. `details` are further fields of `Circuit`, such as `initial_state`.

        Its sums are collected, so of this graph's literals only those that are passed in have a meaning there.
        """
        written = self._as_written(outputs, literals := list(literals), details)
        if not self.sums:
            return written
        from affinelogic.logic.spot_checks import check_same
        from affinelogic.logic.sums.collect import Collector

        signals, free = written.signals, written.dont_cares
        # A name alone doesn't make a sum's digits needed, but a buffer does.
        buffers = [literal for literal in signals.values() if self.gates[literal >> 1].op == Op.SUM_BIT]
        collector = Collector(self, [*literals, *buffers, *([] if free is None else free.tolist())])
        if not collector.changed:
            return written
        check_same(self, literals, collector.new, literals := collector.images_of(literals))
        details["dont_cares"] = None if free is None else np.array(collector.images_of(free.tolist()))
        details["signals"] = dict(zip(signals, collector.images_of(list(signals.values())), strict=True))
        collector.new.divided = [tuple(map(tuple, map(collector.images_of, words))) for words in self.divided]
        collected = collector.new.circuit(outputs, literals, **details)
        return replace(collected, collected_from=(written, collected))

    def _as_written(self, outputs: Sequence[str], literals: list[int], details: dict[str, Any]) -> Circuit:
        ops, fanins, weights, parameters = zip(*self.gates, strict=True)
        return Circuit(
            self.inputs,
            tuple(outputs),
            np.fromiter(literals, np.int64),
            np.array(ops, np.int64),
            np.fromiter(accumulate(map(len, fanins), initial=0), np.int64),
            np.fromiter(chain.from_iterable(fanins), np.int64),
            np.fromiter(chain.from_iterable(weights), np.int64),
            np.array(parameters, np.int64),
            divided=tuple(dict.fromkeys(self.divided)),
            **details,
        )


@lru_cache(maxsize=1)
def gates_of(circuit: Circuit) -> list[Gate]:
    """Every node of a circuit, the constant and the inputs included, as plain Python values. Do not change the list."""
    starts, fanins, weights = circuit.starts.tolist(), tuple(circuit.fanins.tolist()), tuple(circuit.weights.tolist())
    rows = zip(circuit.ops.tolist(), starts, starts[1:], circuit.parameters.tolist(), strict=False)
    return [_as_gate((op, fanins[start:stop], weights[start:stop], parameter)) for op, start, stop, parameter in rows]
