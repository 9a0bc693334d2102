"""Guess the places of adders from the lowest up. A place is kept if its sum bit or its carry agrees with some node."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import combinations, product
from operator import or_

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.recover.guesses import levels_of, signatures
from affinelogic.compiler.rewriter import readers_of
from affinelogic.logic.circuit import FALSE, Circuit, Op
from affinelogic.logic.graph import gates_of

ROWS, RARE = 4096, 128
"""A signal that leaves its usual value on no more than a few of the rows agrees with others by chance."""
ONES, WORD = (1 << ROWS) - 1, (1 << 64) - 1
FEWEST_PLACES, MOST_PLACES = 4, 200
"""The mapper collapses a shorter adder, whatever its form. A longer one is found in pieces."""
MOST_NEAR, FEW_READERS = 24, 6
"""The operands of a pair, and the carry beside them, are looked for among so many neighbours."""
MOST_STEPS, MOST_TRIES = 6000, 100_000
"""A step compares one carry with every pair of operands, in about 40 microseconds. Trying a pair takes about ten."""
SLOTS = 1_000_003
"""The size of the table that says at once that the first 64 rows of a signature are those of no node."""


@dataclass(frozen=True, eq=False)
class Place:
    """A full adder of two literals and a carry, which comes from the place below or is a literal itself."""

    a: int
    b: int
    below: "Place | int"
    operands: tuple[int, int, int]
    results: tuple[int, int]
    """The signatures of those three, and of the sum bit and the carry out."""
    level: int
    """The greatest level of a literal in this place and those below."""
    matched: frozenset[int]
    """The nodes that agree with a result of this place or of one below."""

    def chain(self) -> list["Place"]:
        """List the places from the lowest up to this one."""
        return [*(self.below.chain() if isinstance(self.below, Place) else ()), self]


class PlaceSearch:
    """A *pair* is two nodes whose XOR is a node too, or is part of one. Pairs are tried as the operands of places."""

    def __init__(self, circuit: Circuit) -> None:
        self._gates, self._readers = gates_of(circuit), readers_of(circuit)
        self.values, self.levels = signatures(circuit, ROWS, mixed=False), levels_of(self._gates)
        self._cones: list[int] = []
        """A bit for each node that a node depends on, and for itself."""
        for node, gate in enumerate(self._gates):
            self._cones.append(reduce(or_, [self._cones[x >> 1] for x in gate.fanins], 1 << node))
        self._literals: dict[int, int] = {}
        for node in sorted(range(len(self._gates)), key=self.levels.__getitem__):
            if RARE < (values := self.values[node]).bit_count() < ROWS - RARE:
                self._literals.setdefault(values, 2 * node)
                self._literals.setdefault(values ^ ONES, 2 * node + 1)
        self._is_known = np.zeros(SLOTS, bool)
        self._is_known[_words(self._literals) % SLOTS] = True
        self._pairs = sorted(set(self._find_pairs()), key=lambda pair: (max(self.levels[x] for x in pair), pair))
        a, b = (_words(self.values[pair[side]] for pair in self._pairs) for side in (0, 1))
        self._generates = np.stack([a ^ b, a & b, ~a & ~b, a & ~b, ~a & b])
        self._propagates = np.stack([a | ~a, a ^ b, a ^ b, ~a ^ b, ~a ^ b])
        """With a carry, generates ^ propagates & carry is the sum bit and then the carry out for each pair of signs."""
        self._steps = self._tries = 0

    def literal(self, values: int) -> int:
        """Give the shallowest literal with a signature, or -1."""
        return self._literals.get(values, -1)

    def places(self) -> list[Place]:
        """List the places of the chains that match the most nodes, and then of those that match enough others."""
        found: list[Place] = []
        passed: set[tuple[int, int]] = set()
        for a, b in self._pairs:
            for carry in self._carries_beside(a, b):
                if (self.values[a] ^ self.values[b], self._value(carry)) not in passed:
                    tree = list(self._climb(self._places_of(a, b, carry), 1 << (carry >> 1), 0))
                    top = max(tree, key=lambda place: len(place.matched), default=None)
                    found += [place for place in tree if len(place.matched) >= FEWEST_PLACES]
                    for x, y, z in (place.operands for place in (top.chain()[1:] if top else ())):
                        passed.update(product((x ^ y, x ^ y ^ ONES), (z, z ^ ONES)))
        places, matched = dict[Place, None](), set[int]()
        for top in sorted(found, key=lambda place: (-len(place.matched), place.level)):
            if len(top.matched - matched) >= FEWEST_PLACES <= len(chain := top.chain()):
                places |= dict.fromkeys(chain)
                matched |= top.matched
        return list(places)

    def _value(self, literal: int) -> int:
        return self.values[literal >> 1] ^ ONES * (literal & 1)

    def _find_pairs(self) -> Iterator[tuple[int, int]]:
        gates, levels = self._gates, self.levels
        for node, gate in enumerate(gates):
            near = [x >> 1 for x in gate.fanins]
            if gate.op == Op.XOR and len(near) <= 3:
                yield from combinations(near, 2)
            for below in near[:MOST_NEAR]:
                near += [x >> 1 for x in gates[below].fanins]
                near += self._readers[below] if len(self._readers[below]) <= FEW_READERS else []
            for a in near[:MOST_NEAR] if self.values[node] in self._literals else ():
                b = self.literal(self.values[node] ^ self.values[a]) >> 1
                if b > 0 and max(levels[a], levels[b]) <= levels[node] and self.values[a] in self._literals:
                    yield min(a, b), max(a, b)

    def _carries_beside(self, a: int, b: int) -> list[int]:
        """List the literals that may carry into a pair: those that a gate reads with it, and then a constant."""
        nodes = [a, b, max(self.literal(self.values[a] ^ self.values[b]) >> 1, 0)]
        readers = [self._gates[reader] for node in nodes for reader in self._readers[node][:MOST_NEAR]]
        beside = {x >> 1 for gate in readers for x in gate.fanins if not self._cones[x >> 1] & (1 << a | 1 << b)}
        return [*(2 * node for node in sorted(beside, key=self.levels.__getitem__)[:MOST_NEAR]), FALSE]

    def _places_of(self, a: int, b: int, below: Place | int) -> Iterator[Place]:
        """Add two nodes to a carry, with each choice of signs that some node bears out."""
        self._tries += 1
        if self._tries > MOST_TRIES:
            return
        if isinstance(below, Place):
            carry, level, matched = below.results[1], below.level, below.matched
        else:
            carry, level, matched = self._value(below), self.levels[below >> 1], frozenset()
        level = max(level, self.levels[a], self.levels[b])
        for literals in product((2 * a, 2 * a + 1), (2 * b, 2 * b + 1)):
            x, y = map(self._value, literals)
            results = x ^ y ^ carry, x & y | (x ^ y) & carry
            nodes = {self.literal(values) >> 1 for values in results}
            nodes = {node for node in nodes if node > 0 and self.levels[node] > level}
            if nodes and x & y and x | y != ONES and results[1] not in (x, y, carry):
                yield Place(*literals, below, (x, y, carry), results, level, matched | nodes)

    def _climb(self, places: Iterable[Place], used: int, cones: int) -> Iterator[Place]:
        """Give some places and all that follow them. No operand depends on one of another place, or is one."""
        carries = set()
        for place in places:
            if (carry := place.results[1]) in carries or self._steps > MOST_STEPS:
                continue
            carries.add(carry)
            self._steps += 1
            yield place
            a, b = place.a >> 1, place.b >> 1
            taken = (used if isinstance(place.below, Place) else 0) | 1 << a | 1 << b
            behind = cones | self._cones[a] | self._cones[b] | used
            words = self._generates ^ self._propagates & np.uint64(carry & WORD)
            hits = np.flatnonzero(self._is_known[words % SLOTS].any(axis=0)).tolist()
            following = (
                each
                for a, b in (self._pairs[hit] for hit in hits if taken.bit_count() < 2 * MOST_PLACES)
                if not (self._cones[a] | self._cones[b]) & taken and not (1 << a | 1 << b) & behind
                for each in self._places_of(a, b, place)
            )
            yield from self._climb(following, taken, behind)


def _words(signatures: Iterable[int]) -> NDArray[np.uint64]:
    return np.array([values & WORD for values in signatures], np.uint64)
