"""Guess from simulation the ripple that a carry or a comparison is equal to, from its most significant link down.

Two literals are the top link if the root follows them wherever they agree. They are then forced to differ, which lets
the next link show.
"""

import random
from collections.abc import Container, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from affinelogic.compiler.recover.guesses import levels_of
from affinelogic.logic.circuit import FALSE, TRUE, Op
from affinelogic.logic.graph import Gate
from affinelogic.logic.simulate import gate_value

ROWS, FEWEST_ROWS = 4096, 400
"""Each link decides half of the rows. When few are left, the links so far are forced and the rows simulated again."""
ONES = (1 << ROWS) - 1
LEAST_CORRELATION = 0.3
"""The top link's literals have about 0.5 with the root, and those of the next link half of that."""
MOST_CANDIDATES, MOST_PARTNERS = 16, 2
"""Only the shallowest few literals are tried as operands. The others are partial results of the root."""
MOST_LONE_LINKS = 4
"""With so many more links of one literal than of two, the root is control logic."""
MOST_ENDS = 4
"""Only the last few links are ever wrong guesses, from inside the logic of the carry in."""
MOST_LINKS = 256
"""The work grows with the square of the links. A longer ripple is found in pieces."""

Link = tuple[int, int]
"""Two literals, of which the second may be a constant. The next carry is the majority of them and the last carry."""


class Ripple(NamedTuple):
    carry: int
    """The literal that carries in."""
    links: list[Link]
    """From the least significant up."""


def evaluate(gate: Gate, values: Mapping[int, int]) -> int:
    return gate_value(gate, [values[x >> 1] ^ ONES if x & 1 else values[x >> 1] for x in gate.fanins], ONES)


class Forced(dict[int, int]):
    """The signatures that forcing has changed. Any other node has its natural one."""

    def __init__(self, natural: Sequence[int], changed: Mapping[int, int]) -> None:
        super().__init__(changed)
        self.natural = natural

    def __missing__(self, node: int) -> int:
        return self.natural[node]

    def of(self, literal: int) -> int:
        return self[literal >> 1] ^ ONES * (literal & 1)


class RippleSearch:
    """`natural` has each node's signature on ROWS rows. `work` counts the nodes visited."""

    def __init__(self, gates: Sequence[Gate], readers: Sequence[Sequence[int]], natural: Sequence[int]) -> None:
        self.gates, self.readers, self.natural, self.levels = gates, readers, natural, levels_of(gates)
        self.work = 0

    def ripple(self, root: int) -> Ripple:
        self._root = self._start = root
        self._links: list[Link] = []
        self._first: dict[int, int] = {}  # the most significant link that each node depends on
        self._values, self._rows = Forced(self.natural, {}), ONES
        while len(self._links) < MOST_LINKS:
            if self._rows.bit_count() < FEWEST_ROWS:
                self._values, self._rows = self._propagating(self._links), ONES
            start = self._start
            if not (link := self._top_link(start) or (self._top_link(root) if start != root else None)):
                break
            self._first |= dict.fromkeys(self._fanout_cone(link, self._first), len(self._links))
            self._links.append(link)
            if sum(b <= TRUE for _, b in self._links) > MOST_LONE_LINKS + sum(b > TRUE for _, b in self._links):
                break
            self._rows &= self._values.of(link[0]) ^ self._values.of(link[1])
        return self._closed()

    def _top_link(self, start: int) -> Link | None:
        ones = self._values[self._root] & self._rows
        zeros = ones ^ self._rows
        if not ones or not zeros:
            return None
        literals = sorted(self._correlated(start, ones, zeros), key=lambda x: self.levels[x >> 1])[:MOST_CANDIDATES]
        wrongly_true = {x: self._values.of(x) & zeros for x in literals}
        wrongly_false = {x: self._values.of(x ^ 1) & ones for x in literals}
        for a, b in sorted(combinations(literals, 2), key=lambda pair: self.levels[pair[1] >> 1]):
            if not (wrongly_true[a] & wrongly_true[b] or wrongly_false[a] & wrongly_false[b]):
                if wrongly_true[a] and wrongly_false[a]:
                    return a, b
                literals = [a]
                break
        for x in literals:
            if bool(wrongly_true[x]) != bool(wrongly_false[x]):
                return x, self._partner(x) or (FALSE if wrongly_true[x] else TRUE)
        return None

    def _correlated(self, start: int, ones: int, zeros: int) -> list[int]:
        """Walk down while nodes correlate with the root, and one gate further, since an XOR hides that.

        The next walk starts from the lowest node that equals the root on the rows that are left.
        """
        found, seen, pending, self._start = [], {start}, [(start, True)], start
        one_count, zero_count = ones.bit_count(), zeros.bit_count()
        while pending:
            node, leads_on = pending.pop()
            for below in {x >> 1 for x in self.gates[node].fanins} - seen:
                seen.add(below)
                value, is_taken = self._values[below], below in self._first
                correlation = (value & ones).bit_count() / one_count - (value & zeros).bit_count() / zero_count
                strength = abs(correlation)
                if strength == 1 and self.levels[below] < self.levels[self._start]:
                    self._start = below
                if strength >= LEAST_CORRELATION and not is_taken:
                    found.append(2 * below + (correlation < 0))
                if leads_on or is_taken or strength >= LEAST_CORRELATION:
                    pending.append((below, is_taken or strength >= LEAST_CORRELATION / 3))
        self.work += len(seen)
        return found

    def _partner(self, literal: int) -> int | None:
        """A literal may seem to decide the root alone because its partner never opposes it. Force them to find out."""
        gates = [self.gates[reader] for reader in self.readers[literal >> 1]]
        nodes = {x >> 1 for gate in gates if gate.op in (Op.XOR, Op.THRESHOLD) for x in gate.fanins} - {literal >> 1}
        operands, noise = {x >> 1 for link in self._links for x in link}, random.Random(1).getrandbits(ROWS)
        for node in sorted(nodes - self._first.keys(), key=self.levels.__getitem__)[:MOST_PARTNERS]:
            cone, opposed = self._fanout_cone((literal, 2 * node), ()) - operands - {literal >> 1, node}, []
            for value in (0, ONES):
                values = self._simulated(self._values | {literal >> 1: value ^ ONES * (literal & 1), node: noise}, cone)
                opposed.append((values[self._root] ^ value) & self._rows)
            for negated, partner in enumerate((noise, noise ^ ONES)):
                if all(opposed) and not opposed[0] & ~partner and not opposed[1] & partner:
                    return 2 * node + negated
        return None

    def _fanout_cone(self, link: Link, known: Container[int]) -> set[int]:
        cone, pending = set(), [x >> 1 for x in link if x > TRUE]
        while pending:
            if (node := pending.pop()) <= self._root and node not in cone and node not in known:
                cone.add(node)
                pending += self.readers[node]
        self.work += len(cone)
        return cone

    def _propagating(self, links: list[Link]) -> Forced:
        """Simulate again with the two literals of each link opposed, so that it passes the carry on."""
        forced, noise = dict[int, int](), random.Random(0)
        for a, b in links:
            value = noise.getrandbits(ROWS) if b > TRUE else ONES * b
            forced |= {b >> 1: value ^ ONES * (b & 1), a >> 1: value ^ ONES * (~a & 1)}
        return self._simulated(forced, {node for node, place in self._first.items() if place < len(links)} - {*forced})

    def _simulated(self, forced: dict[int, int], nodes: set[int]) -> Forced:
        values = Forced(self.natural, forced)
        for node in sorted(nodes):
            values[node] = evaluate(self.gates[node], values)
        self.work += len(nodes)
        return values

    def _closed(self) -> Ripple:
        """Keep the most links beside which the root reads at most one signal, and passes it on. That carries in."""
        links, first, tries = self._links, self._first, 0
        inner = first.keys() - {x >> 1 for link in links for x in link}
        read_by = {self._root: len(links)}  # the most significant link that a reader of each node depends on
        for node in sorted(inner, reverse=True):
            for literal in self.gates[node].fanins if node in read_by else ():
                read_by[literal >> 1] = min(read_by.get(literal >> 1, len(links)), first[node])
        for count in range(len(links), 0, -1):
            sides = [node for node, place in read_by.items() if place < count <= first.get(node, len(links))]
            if len(sides) <= 1 and (tries := tries + 1) <= MOST_ENDS:
                side, values = max(sides, default=0), self._propagating(links[:count])
                if (difference := values[self._root] ^ values[side]) in (0, ONES):
                    return Ripple(2 * side + (difference & 1), links[count - 1 :: -1])
        return Ripple(FALSE, [])
