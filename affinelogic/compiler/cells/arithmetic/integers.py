"""The integers of a circuit, and the gates that are functions of one of them.

An *integer* is a weighted sum of literals. It gets a node of its own beside the gates, so the mapper can choose how
to compute it, and can keep it in one unit without making its bits.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, product
from math import gcd
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from affinelogic.logic.circuit import TRUE, Op
from affinelogic.logic.graph import Gate
from affinelogic.logic.linear import Linear
from affinelogic.logic.simulate import gate_value, unpack

Integer = tuple[tuple[int, int], ...]
"""Literals in rising order, with positive weights that have no common factor. The first literal is plain."""

FEWEST_XOR_OPERANDS = 9
"""The parity of fewer bits gains nothing from a second layer."""
MOST_BITS_BESIDE, MOST_RANGE_BESIDE = 2, 32
"""A function may also read so many bits beside an integer of this range, as the rule of Life reads its cell."""
MOST_RANGE = 1 << 13
"""Functions of an integer are kept as tables, so a threshold of a longer range is not seen as one."""
MOST_TABULATED = 1 << 10
"""The bits of a word with up to this many values count as functions of it."""
MOST_INTEGERS = 3
"""A gate is kept as a function of this many integers at most: its own sum, and those behind that."""


def normalised(form: Linear) -> tuple[Integer, int, int]:
    """Write a form as `offset + factor * integer`, and return the integer, the factor and the offset."""
    terms = sorted(form.weights.items())
    factor = gcd(*form.weights.values()) * (-1 if terms and terms[0][1] < 0 else 1)
    integer = tuple((2 * node + (weight * factor < 0), abs(weight // factor)) for node, weight in terms)
    return integer, factor, form.high if factor < 0 else form.low


def highest(integer: Integer) -> int:
    return sum(weight for _, weight in integer)


def form_of(integer: Integer) -> Linear:
    return Linear.of((literal for literal, _ in integer), (weight for _, weight in integer))


class Function(NamedTuple):
    """A gate's value for each value t of an integer, and each row r of the bits beside it: bit r * size + t."""

    table: int
    beside: tuple[int, ...] = ()


class Functions:
    """Finds which gates are functions of one integer, starting from the gates that are sums."""

    def __init__(self, gates: Sequence[Gate], most_range: int) -> None:
        self.gates = gates
        self.integers: list[Integer] = []
        self.sizes: list[int] = []
        """How many values each integer has room for."""
        self.of_node: dict[int, dict[int, Function]] = {}
        """For each such gate, its function of each integer, by that integer's place in `integers`."""
        self.families: dict[int, list[int]] = defaultdict(list)
        """The gates that are functions of each integer."""
        self._places: dict[Integer, int] = {}
        self._by_literals: dict[tuple[int, ...], int] = {}
        self._parities: dict[frozenset[int], int] = {}
        self._sums: dict[object, tuple[int, int, int]] = {}
        self._digits: dict[int, dict[int, int]] = defaultdict(dict)
        """For a bit that the value of its integer determines, as in a binary word, its table over that integer."""
        self._peeled: dict[int, list[tuple[Linear, NDArray[np.int64]]]] = {}
        known: set[int] = set()  # the literals whose functions are passed on
        for node, gate in enumerate(gates):
            found, adds = {}, is_sum(gate)
            if (known and not known.isdisjoint(gate.fanins)) or (adds and self._digits):
                found = self._composed(gate)
            if adds:
                found = self._own(gate, most_range) | found
            elif len(gate.fanins) > 2 and self.integers and gate.op == Op.AND:
                found = self._end_of_sum(gate) | found
            if gate.parameter == 0 and (gate.op == Op.SUM_BIT or (len(gate.fanins) > 3 and gate.op == Op.XOR)):
                odd = [literal for literal, weight in zip(gate.fanins, gate.weights, strict=True) if weight & 1]
                self._parities.setdefault(frozenset(x >> 1 for x in odd) - {0}, 2 * node + sum(odd) % 2)
            if found:
                self.of_node[node] = dict(list(found.items())[:MOST_INTEGERS])
                for place in self.of_node[node]:
                    self.families[place].append(node)
                known.update(() if is_sum(gate) and gate.op == Op.XOR and len(found) == 1 else (2 * node, 2 * node + 1))

    def table(self, node: int, place: int) -> int | None:
        """Give a gate's table if it is a function of the integer alone."""
        function = self.of_node.get(node, {}).get(place)
        return self._digits.get(node, {}).get(place) if function is None or function.beside else function.table

    def adopt(self, node: int, place: int) -> int | None:
        """Give a node's table if it equals a low digit of an integer, although it was not made as one.

        Equal gates are shared, so such a digit may be one of the integer's own bits, or belong to another sum.
        """
        if (table := self.table(node, place)) is not None or not node or self.sizes[place] > MOST_RANGE:
            return table
        gate, peeled = self.gates[node], self._peel(place)
        if is_bit := node in peeled[0][0].weights:
            digit, mask = Linear.of([2 * node], [1]), 1
        elif gate.op in (Op.SUM_BIT, Op.XOR) and all(x >> 1 in peeled[0][0].weights for x in _odd_fanins(gate)):
            digit, mask = Linear.of(gate.fanins, gate.weights), (2 << gate.parameter) - 1
        else:
            return None
        for (form, values), sign in product(peeled, (1, -1)):
            nodes = chain(form.weights, digit.weights)
            if not any(digit.weights.get(x, 0) - sign * form.weights.get(x, 0) & mask for x in nodes):
                table = as_table(sign * (values - form.constant) + digit.constant & mask > mask // 2)
                if is_bit:
                    self._digits[node][place] = table
                else:
                    self.of_node.setdefault(node, {})[place] = Function(table)
                return table
        return None

    def _peel(self, place: int) -> list[tuple[Linear, NDArray[np.int64]]]:
        """List an integer, and its halves for as long as one bit alone makes it odd, each with its values over t."""
        if place not in self._peeled:
            terms, values = dict(self.integers[place]), np.arange(self.sizes[place])
            self._peeled[place] = [(Linear.of(terms, terms.values()), values)]
            while terms and len(odd := [x for x, weight in terms.items() if weight & 1]) <= 1:
                values = values - sum(terms.pop(x) for x in odd) * (values & 1) >> 1
                terms = {x: weight >> 1 for x, weight in terms.items()}
                self._peeled[place].append((Linear.of(terms, terms.values()), values))
        return self._peeled[place]

    def between(self, nodes: Iterable[int], place: int) -> set[int]:
        """Find the gates from some functions of an integer down to its bits."""
        found, pending = set(), list(nodes)
        while pending:
            node = pending.pop()
            if node not in found and place in self.of_node.get(node, ()):
                found.add(node)
                pending += [literal >> 1 for literal in self.gates[node].fanins]
        return found

    def low_bit(self, place: int) -> int | None:
        """Give a literal that is 1 where an integer is odd. It may be one of its bits, or a gate that sums share."""
        odd = [literal for literal, weight in self.integers[place] if weight & 1]
        if len(odd) == 1:
            return odd[0]
        parity = self._parities.get(frozenset(literal >> 1 for literal in odd))
        return None if parity is None else parity ^ sum(odd) & 1

    def _end_of_sum(self, gate: Gate) -> dict[int, Function]:
        """See an AND of all the bits of an earlier integer, or of their negations, as a test for its highest or 0."""
        flip = gate.fanins[0] & 1
        place = self._by_literals.get(tuple([literal ^ flip for literal in gate.fanins]) if flip else gate.fanins)
        return {} if place is None else {place: Function(1 if flip else 1 << self.sizes[place] - 1)}

    def _own(self, gate: Gate, most_range: int) -> dict[int, Function]:
        if (key := (gate.fanins, gate.weights)) not in self._sums:
            integer, factor, offset = normalised(Linear.of(gate.fanins, gate.weights))
            if (place := self._places.setdefault(integer, len(self.integers))) == len(self.integers):
                self.integers.append(integer)
                self.sizes.append(size := highest(integer) + 1)
                if size <= most_range:
                    self._by_literals[tuple([literal for literal, _ in integer])] = place
                if size == 1 << len(integer) == 1 << len({weight for _, weight in integer}) and size <= MOST_TABULATED:
                    for literal, weight in integer if all(weight.bit_count() == 1 for _, weight in integer) else ():
                        self._digits[literal >> 1][place] = as_table((np.arange(size) & weight != 0) ^ literal & 1)
            self._sums[key] = place, factor, offset
        place, factor, offset = self._sums[key]
        if self.sizes[place] > most_range + 1 and gate.op == Op.THRESHOLD:
            return {}
        return {place: Function(_sum_table(gate.op, gate.parameter, factor, offset, self.sizes[place]))}

    def _composed(self, gate: Gate) -> dict[int, Function]:
        operands = [self.of_node.get(literal >> 1, {}) for literal in gate.fanins]
        found = {}
        places = {place for each in operands for place in each}
        places.update(list(self._digits.get(gate.fanins[-1] >> 1, ()))[-MOST_INTEGERS:] if is_sum(gate) else ())
        given, is_choice = operands, gate.op != Op.THRESHOLD and len(gate.fanins) <= 3
        for place in sorted(places, reverse=True):
            known = [x >> 1 for x, each in zip(gate.fanins, given, strict=True) if place in each]
            is_selected = is_choice and any(self.gates[x].op == Op.THRESHOLD for x in known)
            is_word = len(known) >= max(len(given) - MOST_BITS_BESIDE, 2) and is_sum(gate)
            find = self.adopt if is_selected or is_word else self.table
            tables = (
                None if place in each else find(x >> 1, place) for x, each in zip(gate.fanins, given, strict=True)
            )
            operands = [{place: Function(table)} if table else each for table, each in zip(tables, given, strict=True)]
            size, inside = self.sizes[place], [each[place] for each in operands if place in each]
            if len(operands) - len(inside) > MOST_BITS_BESIDE + 1:
                continue
            lone = [x >> 1 for x, each in zip(gate.fanins, operands, strict=True) if place not in each and x > 1]
            beside = tuple(sorted({*lone, *(node for function in inside for node in function.beside)}))
            if beside and (len(beside) > MOST_BITS_BESIDE or size > MOST_RANGE_BESIDE + 1 or self._is_adding(gate)):
                continue
            ones, everywhere = (1 << (size << len(beside))) - 1, (1 << size) - 1
            functions = [
                each.get(place) or (Function(everywhere << size, (x >> 1,)) if x > 1 else Function(0))
                for x, each in zip(gate.fanins, operands, strict=True)
            ]
            values = [_widened(f, beside, size) ^ ones * (x & 1) for f, x in zip(functions, gate.fanins, strict=True)]
            found[place] = Function(gate_value(gate, values, ones), beside)
        return found

    def _is_adding(self, gate: Gate) -> bool:
        """Whether a gate may be half of an adder that a compressor feeds. There are many, and none would gain."""
        return len(gate.fanins) <= 3 and any(self.gates[x >> 1].op == Op.SUM_BIT for x in gate.fanins)


def is_sum(gate: Gate) -> bool:
    """Whether a gate is worth seeing as a function of the sum of its fan-ins. A majority of three is not."""
    if gate.op == Op.THRESHOLD:
        return sum(gate.weights) > 3
    return gate.op == Op.SUM_BIT or (gate.op == Op.XOR and len(gate.fanins) >= FEWEST_XOR_OPERANDS)


def _odd_fanins(gate: Gate) -> list[int]:
    return [x for x, weight in zip(gate.fanins, gate.weights, strict=True) if weight & 1 and x > TRUE]


def _widened(function: Function, beside: tuple[int, ...], size: int) -> int:
    """Give a function's table over more bits beside its integer."""
    if function.beside == beside:
        return function.table
    table = 0
    for row in range(1 << len(beside)):
        own = sum((row >> beside.index(node) & 1) << place for place, node in enumerate(function.beside))
        table |= (function.table >> own * size) % (1 << size) << row * size
    return table


@lru_cache(maxsize=1 << 14)
def _sum_table(op: int, parameter: int, factor: int, offset: int, size: int) -> int:
    sums = offset + factor * np.arange(size)
    return as_table(sums >= parameter if op == Op.THRESHOLD else sums >> parameter & 1)


def as_table(bits: NDArray[np.generic]) -> int:
    return int.from_bytes(np.packbits(bits != 0, bitorder="little").tobytes(), "little")


def as_rows(tables: Sequence[int], size: int) -> NDArray[np.int64]:
    return unpack(tables, size).T.astype(np.int64)
