"""Follow a weighted sum of signals down through a compressor tree that an optimiser has merged.

The latest signal of the sum is replaced by earlier ones, again and again. Where no adder says how, linear algebra on
simulated rows finds a relation among the signals nearby, and a SAT solver proves it.
"""

import heapq
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.extract.adders import Adder, find_adders
from affinelogic.compiler.recover.guesses import CONFLICTS, signatures
from affinelogic.compiler.rewrite.compressors import Compressor
from affinelogic.logic.circuit import Circuit, Op
from affinelogic.logic.graph import gates_of
from affinelogic.logic.linear import columns_of
from affinelogic.logic.simulate import simulate_packed, unpack
from affinelogic.proof.solvers.identities import IdentitySolver

ROWS, ADDED_ROWS = 4096, 64
"""The rows at the start, and those that are added around each row on which a guess fails."""
NEIGHBOURS = (10, 30, 100, 300)
"""A relation is sought among so many signals, and then among more."""
MOST_REFUTATIONS = 64
"""Each means simulating the circuit again. Only the rare top bits of a sum mislead, so few are ever needed."""
BASE_WORK, WORK_A_GATE, WORK_A_SIGNAL = 6_000_000, 800, 150
"""Work counts the solver's propagations, ten million a second. A signal in a guess takes as long as so many."""
MOST_STUCK = 2
"""A node for which no relation is found may yet cancel with the next few."""
TOLERANCE, DENOMINATOR = 1e-4, 64
"""The coefficients of a relation are multiples of a small power of 1/2, far above any rounding error."""

Weights = dict[int, int]
"""A weight for each node. Node 0 stands for the constant 1."""


def combination(rows: NDArray[np.uint8], target: NDArray[np.integer]) -> dict[int, float] | None:
    """Write the target as a combination of the fewest first rows, by Cholesky's elimination in their order."""
    both: NDArray[np.floating] = np.vstack([rows, target], dtype=np.float32 if target.max() <= 1 else np.float64)
    gram = (both @ both.T).astype(np.float64)
    factor, kept, residue = np.zeros_like(gram), list[int](), gram[-1, -1]
    for row in range(len(rows)):
        column = gram[row:, row] - factor[row:, : len(kept)] @ factor[row, : len(kept)]
        if column[0] > TOLERANCE:
            factor[row:, len(kept)] = column / np.sqrt(column[0])
            residue -= factor[-1, len(kept)] ** 2
            kept.append(row)
            if residue < TOLERANCE * target.max():
                solution = np.linalg.solve(gram[np.ix_(kept, kept)], gram[kept, -1]) * DENOMINATOR
                terms = {row: round(x) / DENOMINATOR for row, x in zip(kept, solution, strict=True) if round(x)}
                return terms if np.allclose(solution, solution.round(), rtol=0, atol=0.1) else None
    return None


class Descent:
    """The word plus the `compressors`, each of which adds nothing, is the sum with these `weights`.

    The circuit's gates are in the order of their levels. No relation looks behind a node in `factors`.
    If the sum counts some `literals` of the inputs, the rows are chosen to vary their count.
    """

    def __init__(self, circuit: Circuit, factors: frozenset[int] = frozenset(), literals: Sequence[int] = ()) -> None:
        self._circuit, self._gates, self._factors = circuit, gates_of(circuit), factors
        self._solver, self._rows = IdentitySolver(circuit), ROWS
        self._spare = BASE_WORK + WORK_A_GATE * circuit.gate_count
        self._values = [(1 << ROWS) - 1, *signatures(circuit, ROWS, True, literals)[1:]]
        self._readers: dict[int, list[int]] = defaultdict(list)  # gates that no output reads are wanted too
        for node, gate in enumerate(self._gates):
            for literal in gate.fanins:
                self._readers[literal >> 1].append(node)
        self._adders: dict[int, list[Adder]] = defaultdict(list)
        for adder in (adder for found in find_adders(circuit).values() for adder in found):
            self._adders[adder.total >> 1].append(adder)
            self._adders[adder.carry >> 1].append(adder)

    def follow(self, word: Sequence[int], depths: Sequence[int], shallow: int, deep: int) -> bool:
        """Replace the word's bits by earlier nodes, and say whether none is left whose depth is more than `deep`.

        No relation is sought for a node of `shallow` depth or less.
        """
        self._bits, self._modulus = len(word), 1 << len(word)
        self.weights: Weights = defaultdict(int)
        self.compressors: list[Compressor] = []
        self._queue: list[int] = []
        self._add([(literal, 1 << place) for place, literal in enumerate(word)])
        stuck: set[int] = set()
        while self._queue and len(stuck) <= MOST_STUCK:
            node = -heapq.heappop(self._queue)
            if self.weights[node] and not self._by_adder(node) and depths[node] > shallow:
                if self._spare < self._solver.work:
                    return False
                self._by_relation(node)
                stuck = {other for other in (*stuck, node) if self.weights[other] and depths[other] > deep}
        return not any(self.weights[node] for node in stuck)

    def columns(self) -> list[list[int]]:
        return columns_of({node: weight for node, weight in self.weights.items() if node}, self.weights[0], self._bits)

    def _by_adder(self, node: int) -> bool:
        """Replace a node by the operands of its adder, if the sum has the other half too."""
        if self._gates[node].op == Op.XOR and 2 * self.weights[node] == self._modulus:  # the top drops its carries
            return self._use(self._gates[node].fanins, [2 * node], self._bits - 1)
        for adder in self._adders.get(node, ()):
            for operands, *results in (adder, adder.flipped(1)):
                total, carry = (self.weights[x >> 1] * (1 - 2 * (x & 1)) % self._modulus for x in results)
                if total.bit_count() == 1 and carry == 2 * total:
                    return self._use(operands, results, total.bit_length() - 1)
        return False

    def _by_relation(self, node: int) -> bool:
        """Replace a node by a combination of its neighbours, if one is found and proved."""
        neighbours, nodes = self._neighbours(node), [0]
        weight = self.weights[node] - self._modulus * (2 * self.weights[node] > self._modulus)
        for count in NEIGHBOURS:
            if not (more := list(islice(neighbours, count - len(nodes)))):
                break
            nodes += more
            while self._rows <= ROWS + MOST_REFUTATIONS * ADDED_ROWS:
                self._spare -= WORK_A_SIGNAL * len(nodes)
                *rows, target = unpack([self._values[x] for x in (*nodes, node)], self._rows).T
                found = combination(np.array(rows), target) or {}
                scaled = {nodes[row]: weight * round(x * DENOMINATOR) for row, x in found.items()}
                if not found or any(x % DENOMINATOR for x in scaled.values()):
                    break
                fails = self._try({other: x // DENOMINATOR for other, x in scaled.items()} | {node: -weight})
                if not fails:
                    return fails is False
                self._add_rows(self._solver.true_nodes())
        return False

    def _add(self, terms: Sequence[tuple[int, int]]) -> None:
        for literal, weight in terms:
            node = literal >> 1
            if node and not self.weights[node]:
                heapq.heappush(self._queue, -node)
            self.weights[0] += weight * (literal & 1)
            if node:
                self.weights[node] = (self.weights[node] + (-weight if literal & 1 else weight)) % self._modulus

    def _use(self, operands: Sequence[int], results: Sequence[int], column: int) -> bool:
        placed = [(literal, place) for place, literal in enumerate(results, column)]
        self.compressors.append(Compressor([(literal, column) for literal in operands], placed))
        self._add([*((x, 1 << column) for x in operands), *((x, -1 << place) for x, place in placed)])
        return True

    def _try(self, relation: Mapping[int, int]) -> bool | None:
        """Add a relation to the sum if it is proved. Returns whether it can fail, as the solver does."""
        terms = [(2 * node or 1, weight) for node, weight in relation.items()]
        if (fails := self._solver.can_fail(dict(terms), self._bits, CONFLICTS)) is False:
            negated = {node: -weight for node, weight in relation.items() if node}
            columns = columns_of(negated, -relation.get(0, 0), self._bits)
            self.compressors.append(Compressor([], [(x, at) for at, column in enumerate(columns) for x in column]))
            self._add(terms)
        return fails

    def _add_rows(self, true_nodes: set[int]) -> None:
        """Simulate a row on which a guess failed, and rows that differ from it in a few inputs."""
        noise, ones = random.Random(self._rows), (1 << ADDED_ROWS) - 1
        columns = [
            ones * (node in true_nodes) ^ 2 << noise.randrange(ADDED_ROWS - 1)
            for node in range(1, self._circuit.first_gate)
        ]
        added = simulate_packed(self._circuit, columns, ADDED_ROWS, [1, *range(2, 2 * len(self._gates), 2)])
        self._values = [old | new << self._rows for old, new in zip(self._values, added, strict=True)]
        self._rows += ADDED_ROWS

    def _neighbours(self, node: int) -> Iterator[int]:
        """Give the nodes that are earlier or in the sum, nearest first. Those of the sum count as nearer."""
        seen, queue = {node}, [(0, node)]
        while queue:
            distance, near = heapq.heappop(queue)
            if near != node:
                yield near
            if near in self._factors and near != node:  # only its products with the other factors seen are near
                steps = [(1, x) for x in self._readers[near] if all(y >> 1 in seen for y in self._gates[x].fanins)]
            else:
                steps = [(2, literal >> 1) for literal in self._gates[near].fanins]
                steps += [(1 if self.weights.get(x) else 3, x) for x in self._readers[near]]
            for step, other in steps:
                if other not in seen and (other < node or self.weights.get(other)):
                    seen.add(other)
                    heapq.heappush(queue, (distance + step, other))
