"""Guess from simulation the words of nodes whose values are sums of the inputs, or sums of their products.

A polynomial of degree less than k has the difference 0 along any k disjoint groups of inputs. So the differences of a
word's low bits leave a carry whose parity must be that of the next bit, which is looked up by it.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.resynthesis.cones import cone_of
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.graph import gates_of
from affinelogic.logic.simulate import pack, simulate_packed, unpack

SAMPLES = 256
"""A low bit reads so few inputs that only one difference in ten or so shows anything of it."""
FEWEST_BITS = 5
"""The mapper does as well on a narrower word."""
MOST_STEPS = 20_000
"""A step tries one node as the next bit of a word, in about 20 microseconds."""
MOST_WORDS, MOST_RIVALS = 8, 24
"""Choosing a word takes a walk of the circuit for each rival. Only rare signals give more rivals for one bit."""


class Differences:
    """The differences of one order of each node, on seeded samples. A sample has a row for each corner of a cube."""

    def __init__(self, circuit: Circuit, order: int) -> None:
        self._circuit, self._order, inputs = circuit, order, len(circuit.inputs)
        random, corners = np.random.default_rng(0), np.arange(1 << order, dtype=np.uint8)
        # The last two groups are always 1 and always 0. They are nearly empty at times, so that top bits vary too.
        shares = random.dirichlet([2] * order + [0.5, 0.5], SAMPLES)
        groups = np.array([random.choice(order + 2, inputs, p=own) for own in shares], np.uint8)
        rows = ((corners[:, None, None] | 1 << order) >> groups & 1).reshape(-1, inputs).astype(np.uint8)
        self._values = simulate_packed(circuit, pack(rows), len(rows), range(0, 2 * circuit.node_count, 2))
        self._signs = 1 - 2 * (np.bitwise_count(corners).astype(np.int64) & 1)

    def vanish(self, word: list[int]) -> bool:
        """Say whether the differences of a word are 0, modulo its range."""
        total = sum(self._of(bit).astype(object) << place for place, bit in enumerate(word))
        return not np.any(total % (1 << len(word)))

    def words(self) -> Iterator[list[int]]:
        """Give the words whose differences vanish. Each starts from a node whose differences are even."""
        by_parity = defaultdict(list)
        for node, values in list(enumerate(self._values))[self._circuit.first_gate :]:
            for half in (SAMPLES << axis for axis in reversed(range(self._order))):
                values = (values ^ values >> half) % (1 << half)
            by_parity[values.to_bytes(SAMPLES // 8, "little")].append(node)
        pending = [([2 * node], np.zeros(SAMPLES, np.int64)) for node in by_parity.pop(bytes(SAMPLES // 8), ())]
        seen, steps = set(), MOST_STEPS + len(pending)
        while pending and (steps := steps - 1):
            word, carry = pending.pop()
            if len(word) >= FEWEST_BITS:
                yield word
            own = self._of(word[-1])
            is_signed = np.array_equal(carry, own)  # then any further bit would only repeat the sign
            carry = (carry + own) >> 1
            if not is_signed and (state := (len(word), carry.tobytes())) not in seen:
                seen.add(state)
                nodes = by_parity.get(np.packbits(carry & 1, bitorder="little").tobytes(), ())
                new = sorted({*nodes}.difference(x >> 1 for x in word))[:MOST_RIVALS]
                pending += [([*word, 2 * node + flip], carry) for node in new for flip in (0, 1)]

    def upright(self, word: list[int]) -> list[int]:
        """The negation of such a word is one too. Give the one that is small where few inputs are 1."""
        ones = np.mean([self._rows(bit)[0] for bit in word])
        return [bit ^ bool(ones > 0.5) for bit in word]

    def _rows(self, literal: int) -> NDArray[np.uint8]:
        ones = (1 << (count := SAMPLES << self._order)) - 1
        return unpack([self._values[literal >> 1] ^ ones * (literal & 1)], count).reshape(-1, SAMPLES)

    def _of(self, literal: int) -> NDArray[np.int64]:
        return self._signs @ self._rows(literal)


def polynomial_words(circuit: Circuit, outputs: list[list[int]]) -> list[list[int]]:
    """Give the words of outputs that have degree 1 or 2, and such inner words if little else reads their cones."""
    gates, quadratic = gates_of(circuit), Differences(circuit, 3)
    words, roots = list(filter(quadratic.vanish, outputs)), (circuit.output_literals >> 1).tolist()
    taken = {bit >> 1 for word in words for bit in word}
    found = sorted([*Differences(circuit, 2).words(), *quadratic.words()], key=len, reverse=True)

    def freed(word: list[int]) -> int:
        return len(kept) - len(cone_of(gates, roots, taken.union(bit >> 1 for bit in word)).gates)

    for _ in range(MOST_WORDS):
        kept = set(cone_of(gates, roots, taken).gates)
        found = [word for word in found if kept.issuperset(bit >> 1 for bit in word)]
        word = max(found[:MOST_RIVALS], key=freed, default=[])
        if 2 * freed(word) <= len(cone_of(gates, [bit >> 1 for bit in word]).gates):
            break
        words.append(quadratic.upright(word))
        taken.update(bit >> 1 for bit in word)
    return words
