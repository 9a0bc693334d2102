"""Find the words that a circuit computes with trees of half and full adders, and what each is the sum of."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from affinelogic.compiler.extract.products import Products, products_of
from affinelogic.compiler.rewrite.compressors import Compressor
from affinelogic.compiler.rewriter import is_majority
from affinelogic.logic.circuit import FALSE, Circuit, Op
from affinelogic.logic.graph import gates_of
from affinelogic.logic.linear import columns_of

MOST_ROUNDS, MOST_TRIMS = 3, 3
"""Each round or trim expands whole words again. Real circuits settle in two, so three bound the work of odd ones."""
FEWEST_FACTOR_BITS = 4
"""A shorter word is more likely a few adders inside a tree than the factor of a later product."""
MOST_XOR_DEPTH, MOST_XOR_PATHS = 4, 64
"""Gate extraction flattens unshared XORs, so those of a top column lie in few levels. A hash has countless paths."""


class Adder(NamedTuple):
    """A half or full adder: its literals satisfy sum(operands) = total + 2 * carry."""

    operands: tuple[int, ...]
    total: int
    carry: int

    def flipped(self, flip: int) -> "Adder":
        return Adder(tuple([x ^ 1 for x in self.operands]), self.total ^ 1, self.carry ^ 1) if flip else self


class ColumnSum(NamedTuple):
    """The word `bits` is the sum of `columns`, modulo 2^len(bits). The compressors show why."""

    bits: list[int]
    columns: list[list[int]]
    compressors: list[Compressor]
    products: Products | None = None
    """A cheaper way to write the sum of the columns."""

    @property
    def excess(self) -> int:
        """The operands beyond two rows."""
        return sum(max(len(column) - 2, 0) for column in self.columns)

    @property
    def is_tall(self) -> bool:
        return 2 * self.excess > len(self.bits)

    @property
    def operands(self) -> list[list[int]]:
        """The literals that the word is rebuilt from, by the columns from which they count."""
        if not self.products:
            return self.columns
        columns: list[list[int]] = [[] for _ in self.bits]
        for term, weight in self.products.weights.items():
            columns[(weight & -weight).bit_length() - 1] += term
        return columns


@lru_cache(maxsize=1)
def find_adders(circuit: Circuit) -> dict[int, list[Adder]]:
    """Pair each XOR with the ANDs and majorities of the same nodes. Each pair is an adder."""
    gates, carries = gates_of(circuit), defaultdict(list)
    for node, gate in enumerate(gates):
        if (gate.op == Op.AND and len(gate.fanins) == 2) or is_majority(gate):
            carries[tuple([literal & ~1 for literal in gate.fanins])].append(node)
    return {
        node: [
            Adder((*gates[c].fanins, FALSE)[:3], 2 * node + sum(gates[c].fanins) % 2, 2 * c) for c in carries[fanins]
        ]
        for node, (op, fanins, _, _) in enumerate(gates)
        if op == Op.XOR and fanins in carries
    }


class AdderTrees:
    """The compressor trees of a circuit. A sum bit is *inner* if only adders read it; the others make up words."""

    def __init__(self, circuit: Circuit) -> None:
        self.gates = gates = gates_of(circuit)
        self.adders = find_adders(circuit)
        self.outputs = set((circuit.output_literals >> 1).tolist())
        self.readers: list[list[int]] = [[] for _ in gates]
        for node, gate in enumerate(gates if self.adders else ()):
            for literal in gate.fanins:
                self.readers[literal >> 1].append(node)
        halves = {adder.carry >> 1 for adders in self.adders.values() for adder in adders} | self.adders.keys()
        read = (node for node in self.adders.keys() - self.outputs if self.readers[node])
        self.inner = {node for node in read if halves.issuperset(self.readers[node])}

    def sums(self) -> list[ColumnSum]:
        """Find each word that is a sum of more than two operands."""
        known: dict[tuple[int, ...], ColumnSum] = {}
        for _ in range(MOST_ROUNDS):
            words = [known.get(tuple(bits)) or self._expanded(bits) for bits in self._words()]
            # An inner bit that is left as an operand, as when a wrapped sum is widened, belongs to a word of its own.
            left = self.inner.intersection(x >> 1 for word in words for column in word.columns for x in column)
            if not left:
                break
            self.inner -= left
            known = {tuple(w.bits): w for w in words if left.isdisjoint(c.results[0][0] >> 1 for c in w.compressors)}
        long = ((word.bits, word.is_tall) for word in words if len(word.bits) >= FEWEST_FACTOR_BITS)
        in_words = {bit >> 1: is_tall for bits, is_tall in long for bit in bits}
        return [found for word in words if (found := self._trimmed(word, in_words))]

    def _words(self) -> Iterator[list[int]]:
        taken: set[int] = set()
        for node in sorted(self.adders.keys() - self.inner, key=self._position):
            if node not in taken:
                bits = self._word(node, taken)
                taken.update(literal >> 1 for literal in bits)
                yield bits

    def _position(self, node: int) -> int:
        """Sorting adders by this key puts each after the adders that it reads."""
        return min(node, self.adders[node][0].carry >> 1)

    def _word(self, lowest: int, taken: set[int]) -> list[int]:
        """Collect a word from its lowest bit up: follow each carry, and then the sum bits until one is not inner."""
        adder: Adder | None = self._preferred(self.adders[lowest])
        bits = []
        while adder and adder.total >> 1 not in taken:
            bits.append(adder.total)
            carry = adder.carry
            adder = self._adder_reading(carry)
            while adder and adder.total >> 1 in self.inner:
                adder = self._adder_reading(adder.total)
            if not adder:
                readers = self.readers[carry >> 1]
                is_dropped = carry >> 1 not in self.outputs and len(readers) == 1 and self._is_lone_xor(readers[0])
                top = 2 * readers[0] if is_dropped else carry
                bits += [top] * (top >> 1 not in taken)
        return bits

    def _preferred(self, adders: list[Adder]) -> Adder:
        """Several carries may share this sum bit. Prefer one that feeds another adder."""
        for adder in adders[:-1]:
            if any(self.gates[reader].op == Op.XOR for reader in self.readers[adder.carry >> 1]):
                return adder
        return adders[-1]

    def _adder_reading(self, literal: int) -> Adder | None:
        for reader in self.readers[literal >> 1]:
            if reader in self.adders:
                adder = self._preferred(self.adders[reader])
                return adder.flipped(literal not in adder.operands)
        return None

    def _is_lone_xor(self, node: int) -> bool:
        return self.gates[node].op == Op.XOR and node not in self.adders

    def _trimmed(self, found: ColumnSum, in_words: dict[int, bool]) -> ColumnSum | None:
        """Cut the word down to its longest run of bits that come after their operands and feed none of them."""
        for _ in range(MOST_TRIMS):
            bits = found.bits
            if len(bits) < 2 or found.excess < 2:
                break
            own = {bit >> 1: in_words.pop(bit >> 1) for bit in bits if bit >> 1 in in_words}
            found = found._replace(products=products_of(self.gates, self.readers, found.columns, in_words))
            in_words |= own
            latest, sound, needed = 0, [], self._cone(found)
            for bit, column in zip(bits, found.operands, strict=True):
                latest = max([latest, *column])
                sound.append(latest >> 1 < bit >> 1 and bit >> 1 not in needed)
            if all(sound):
                return found
            runs = [list(run) for good, run in groupby(bits, dict(zip(bits, sound, strict=True)).get) if good]
            found = self._expanded(max(runs, key=len, default=[]))
        return None

    def _cone(self, found: ColumnSum) -> set[int]:
        """Collect the fan-in cone of the operands, down to the first node of the word."""
        first, seen = min(found.bits) >> 1, set()
        pending = [literal >> 1 for column in found.operands for literal in column]
        while pending:
            node = pending.pop()
            if node >= first and node not in seen:
                seen.add(node)
                pending += [literal >> 1 for literal in self.gates[node].fanins]
        return seen

    def _expanded(self, word: list[int]) -> ColumnSum:
        """Replace total + 2 * carry by the operands, latest adder first, wherever both stand in that ratio."""
        bits, modulus, own = list(word), 1 << len(word), {bit >> 1: column for column, bit in enumerate(word)}
        weights: dict[int, int] = defaultdict(int)  # of each node; node 0 stands for the constant 1
        queue: list[tuple[int, int]] = []
        used = []

        def add(literal: int, weight: int) -> None:
            node = literal >> 1
            if literal & 1:
                weights[0] += weight
            if node:
                weights[node] = (weights[node] + (-weight if literal & 1 else weight)) % modulus
                if node in self.inner or (node in own and node in self.adders):
                    heapq.heappush(queue, (-self._position(node), node))

        def use(adder: Adder, column: int) -> None:
            results = [(adder.total, column), (adder.carry, column + 1)][: len(bits) - column]
            used.append(Compressor([(literal, column) for literal in adder.operands], results))
            add(adder.total, -1 << column)
            add(adder.carry, -2 << column)
            for literal in adder.operands:
                add(literal, 1 << column)

        for column, bit in enumerate(bits):
            add(bit, 1 << column)
        while queue:
            node = heapq.heappop(queue)[1]
            if (
                node in own
                and bits[own[node]] == word[own[node]]
                and min(weights[node], modulus - weights[node]) == 3 << own[node]
            ):
                # Rounding adds a bit to the bits above it. That is to add 1 to it, which leaves its negation there.
                add(bits[own[node]], -1 << own[node])
                bits[own[node]] ^= 1
                add(bits[own[node]], 1 << own[node])
            weight = min(weights[node], modulus - weights[node])
            for adder in self.adders[node] if weight.bit_count() == 1 else ():
                adder = adder.flipped((adder.total & 1) ^ (weight != weights[node]))
                if 4 * weight == modulus and not weights[adder.carry >> 1]:
                    for xor in self._xors_above(adder.carry >> 1, weights, modulus // 2):
                        use(Adder(self.gates[xor].fanins, 2 * xor, FALSE), len(bits) - 1)
                twice = (-2 if adder.carry & 1 else 2) * weight % modulus
                if not twice or weights[adder.carry >> 1] == twice:
                    use(adder, weight.bit_length() - 1)
                    break
        return ColumnSum(
            bits, columns_of({node: weight for node, weight in weights.items() if node}, weights[0], len(bits)), used
        )

    def _xors_above(self, carry: int, weights: dict[int, int], top: int) -> list[int]:
        """The top column drops its carries, and is XORs alone. Find a path of them from the sum down to `carry`."""
        paths = [[reader] for reader in self.readers[carry] if self._is_lone_xor(reader)]
        for path in paths:
            if weights.get(path[0]) == top:
                return path
            if len(path) < MOST_XOR_DEPTH and len(paths) < MOST_XOR_PATHS:
                paths += [[reader, *path] for reader in self.readers[path[0]] if self._is_lone_xor(reader)]
        return []
