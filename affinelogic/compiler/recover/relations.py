"""Follow a weighted sum of signals down through a compressor tree that an optimiser has merged.

The latest term of the sum is replaced by earlier ones, again and again. Where no adder says how, linear algebra on
simulated rows finds a relation among the terms nearby, and a SAT solver proves it. Where there is none, a gate is
replaced by its polynomial. That brings in products, which cancel or become linear again further down.
"""

import heapq
import random
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import reduce
from itertools import islice
from operator import and_

from affinelogic.compiler.extract.adders import Adder, ColumnSum, find_adders
from affinelogic.compiler.recover.combinations import EXACT_BITS, FRACTION_BITS, Sketch, Sketcher, combination
from affinelogic.compiler.recover.guesses import CONFLICTS, signatures
from affinelogic.compiler.recover.luts import lut_of, small_gates
from affinelogic.compiler.rewrite.compressors import Compressor
from affinelogic.compiler.rewriter import with_gates
from affinelogic.logic.circuit import FALSE, TRUE, Circuit, Op
from affinelogic.logic.graph import Gate, gates_of
from affinelogic.logic.linear import columns_of
from affinelogic.logic.simulate import simulate_packed
from affinelogic.proof.solvers.identities import IdentitySolver
from affinelogic.proof.solvers.polynomials import MOST_CUT, polynomial_of

ROWS, ADDED_ROWS = 4096, 64
"""The rows at the start, and those that are added around each row on which a guess fails."""
NEIGHBOURS = (12, 40, 120)
"""A relation is sought among so many terms, and then among more."""
MOST_REFUTATIONS = 128
"""Each means simulating the circuit again. Only rare signals mislead, such as the top bits of a sum."""
BASE_WORK, WORK_A_GATE, WORK_A_TERM = 10_000_000, 3000, 150
"""Work counts the solver's propagations, ten million a second. A term in a guess takes as long as so many."""
PATIENCE_FOR_COUNTS = 8
"""A vote is known to be one before it is followed, and shrinks to one unit, so it is worth more work."""
SIMULATION_WORK = 15
"""The work of simulating one gate."""
MOST_STUCK = 2
"""A node for which no relation is found may yet cancel with the next few."""
MOST_DEGREE, FEW_FANINS = 14, 3
"""Products that cancel in the end stay within a few lookup tables. A table that was decomposed has narrow gates."""
MOST_COEFFICIENT = 1 << 10 + FRACTION_BITS
"""A relation spans a few columns. A larger coefficient is the inverse of an odd number."""

Term = tuple[int, ...]
"""A product of literals, the latest first. A lone literal is never negated, and the empty product is 1."""
Relation = Mapping[Term, int]
"""Weighted terms that add up to 0."""


class Descent:
    """The circuit's gates are in the order of their levels. No relation looks behind a node in `factors`.

    If the sum counts some `literals` of the inputs, the rows are chosen to vary their count.
    """

    def __init__(self, circuit: Circuit, factors: Container[int] = (), literals: Sequence[int] = ()) -> None:
        self._circuit, self._gates, self._factors = circuit, gates_of(circuit), factors
        self._solver, self._rows, self._is_small = IdentitySolver(circuit), ROWS, small_gates(self._gates)
        self._spare = BASE_WORK + WORK_A_GATE * circuit.gate_count * (PATIENCE_FOR_COUNTS if literals else 1)
        self._values = signatures(circuit, ROWS, True, literals)
        self._sketcher = Sketcher(NEIGHBOURS[-1], ROWS + MOST_REFUTATIONS * ADDED_ROWS)
        self._sketches: dict[Term, Sketch] = {}
        self._products: dict[Term, int] = {}
        """The node of each product that a result speaks of."""
        self._readers: dict[int, list[int]] = defaultdict(list)  # gates that no output reads are wanted too
        for node, gate in enumerate(self._gates):
            for literal in gate.fanins:
                self._readers[literal >> 1].append(node)
        self._adders: dict[int, list[Adder]] = defaultdict(list)
        for adder in (adder for found in find_adders(circuit).values() for adder in found):
            self._adders[adder.total >> 1].append(adder)
            self._adders[adder.carry >> 1].append(adder)

    @property
    def circuit(self) -> Circuit:
        """The circuit with a gate for each product that a result speaks of."""
        return with_gates(self._circuit, [Gate(Op.AND, term[::-1], (1,) * len(term)) for term in self._products])

    def follow(
        self, word: list[int], operands: Container[int], stuck: Container[int] | None = None
    ) -> ColumnSum | None:
        """Write a word as a sum of the operands and their products, unless that is too much work.

        With `stuck`, only linear relations are used, and a node that has none must be in it, or soon cancel.
        """
        self._bits, self._modulus = len(word), 1 << len(word)
        self._weights: dict[Term, int] = {}
        self._led: dict[int, dict[Term, None]] = defaultdict(dict)
        """The products in the sum, by their latest node."""
        self._queue: list[tuple[int, ...]] = []
        self._compressors: list[Compressor] = []
        self._add({(literal,): 1 << place for place, literal in enumerate(word)})
        term, left = Term(), list[Term]()
        while self._queue:
            last, term = term, tuple(-x for x in heapq.heappop(self._queue)[:-1])
            if term == last or term not in self._weights or self._by_adder(term):
                continue
            if all(x >> 1 in operands for x in term):
                continue
            if self._spare < self._solver.work or len(term) > MOST_DEGREE:
                return None
            if self._by_relation(term):
                continue
            if stuck is not None:
                left = [other for other in (*left, term) if other in self._weights and other[0] >> 1 not in stuck]
                if len(left) > MOST_STUCK:
                    return None
            elif not self._by_polynomial(term, next(x for x in term if x >> 1 not in operands)):
                return None
        if any(other in self._weights for other in left):
            return None
        return ColumnSum(word, self._columns(self._weights), self._compressors)

    def _by_adder(self, term: Term) -> bool:
        """Replace a node by the operands of its adder, if the sum has the other half too."""
        if len(term) > 1:
            return False
        gate = self._gates[term[0] >> 1]
        if gate.op == Op.XOR and 2 * self._weights[term] == self._modulus:  # the top drops its carries
            return self._use(gate.fanins, term, self._bits - 1)
        for adder in self._adders.get(term[0] >> 1, ()):
            for operands, *results in (adder, adder.flipped(1)):
                total, carry = (self._weights.get((x & ~1,), 0) * (1 - 2 * (x & 1)) % self._modulus for x in results)
                if total.bit_count() == 1 and carry == 2 * total:
                    return self._use(operands, results, total.bit_length() - 1)
        return False

    def _by_relation(self, term: Term) -> bool:
        """Replace a term by a combination of its neighbours, if one is found and proved."""
        neighbours, terms = self._neighbours(term), [Term()]
        weight = self._weights[term] - self._modulus * (2 * self._weights[term] > self._modulus)
        bits = self._bits + 1 - (weight & -weight).bit_length()
        for count in NEIGHBOURS:
            if not (more := list(islice(neighbours, count - len(terms)))):
                break
            terms += more
            while self._rows < ROWS + MOST_REFUTATIONS * ADDED_ROWS:
                self._spare -= WORK_A_TERM * len(terms)
                found = combination(list(map(self._sketch, terms)), self._sketch(term), bits)
                if not found or any(weight * x % (1 << FRACTION_BITS) for x in found):
                    break
                if bits > EXACT_BITS // 2 and max(map(abs, found)) > MOST_COEFFICIENT:
                    break
                relation = {other: weight * x >> FRACTION_BITS for other, x in zip(terms, found, strict=True) if x}
                relation[term] = -weight
                weights = {self._solver.product(other): x for other, x in relation.items()}
                if not (fails := self._solver.can_fail(weights, self._bits, CONFLICTS)):
                    return fails is False and self._apply(relation)
                self._add_rows(self._solver.true_nodes())
        return False

    def _by_polynomial(self, term: Term, literal: int) -> bool:
        """Replace one literal of a term by the polynomial of its gate. That of an AND is one product."""
        weight, gate, rest = self._weights[term], self._gates[literal >> 1], {*term} - {literal}
        relation = defaultdict(int, {term: -weight})
        cut = sorted({x >> 1 for x in gate.fanins})
        if gate.op == Op.AND and len(cut) > FEW_FANINS:  # it may be a table, as a sum of cubes
            cut = list(lut_of(self._gates, literal >> 1, self._is_small).leaves)
        if literal & 1:
            parts = [((), 1), ((literal ^ 1,), -1)]
        elif gate.op == Op.AND and {*cut} == {x >> 1 for x in gate.fanins}:
            parts = [(gate.fanins, 1)]
        elif len(cut) <= MOST_CUT:
            polynomial = polynomial_of(self._gates, literal >> 1, cut)
            parts = [(tuple(2 * node for node in nodes), x) for nodes, x in polynomial.items()]
        else:
            return False
        self._spare -= WORK_A_TERM * len(parts)
        for factors, coefficient in parts:
            if rest.isdisjoint(x ^ 1 for x in factors):
                relation[tuple(sorted(rest.union(factors), reverse=True))] += weight * coefficient
        return self._apply(relation)

    def _use(self, operands: Sequence[int], results: Sequence[int], column: int) -> bool:
        placed = [(literal, place) for place, literal in enumerate(results, column)]
        self._compressors.append(Compressor([(literal, column) for literal in operands], placed))
        self._add({(x,): 1 << column for x in operands if x != FALSE} | {(x,): -1 << place for x, place in placed})
        return True

    def _apply(self, relation: Relation) -> bool:
        columns = self._columns({term: -weight for term, weight in relation.items()})
        self._compressors.append(Compressor([], [(x, at) for at, column in enumerate(columns) for x in column]))
        self._add(relation)
        return True

    def _add(self, terms: Mapping[Term, int]) -> None:
        for term, weight in terms.items():
            if len(term) == 1 and (term[0] & 1 or term[0] == FALSE):
                self._add({(): weight, (term[0] ^ 1,): -weight} if term[0] else {})
                continue
            if term and term not in self._weights:
                heapq.heappush(self._queue, (*(-x for x in term), 0))
            self._weights[term] = (self._weights.get(term, 0) + weight) % self._modulus
            if len(term) > 1:
                self._led[term[0] >> 1][term] = None
            if not self._weights[term]:
                del self._weights[term]
                if len(term) > 1:
                    del self._led[term[0] >> 1][term]

    def _columns(self, terms: Mapping[Term, int]) -> list[list[int]]:
        weights: dict[int, int] = defaultdict(int)  # node 0 stands for the constant 1
        for term, weight in terms.items():
            if len(term) > 1:
                weights[self._products.setdefault(term, self._circuit.node_count + len(self._products))] += weight
            else:
                literal = term[0] if term else TRUE
                weights[0] += weight * (literal & 1)
                weights[literal >> 1] += weight * (literal > TRUE) * (1 - 2 * (literal & 1))
        constant = weights.pop(0, 0)
        return columns_of(weights, constant, self._bits)

    def _sketch(self, term: Term) -> Sketch:
        if term not in self._sketches:
            ones = (1 << self._rows) - 1
            values = reduce(and_, [self._values[x >> 1] ^ ones * (x & 1) for x in term], ones)
            self._sketches[term] = self._sketcher.sketch(values)
        return self._sketches[term]

    def _add_rows(self, true_nodes: set[int]) -> None:
        """Simulate a row on which a guess failed, and rows that differ from it in a few inputs."""
        noise, ones = random.Random(self._rows), (1 << ADDED_ROWS) - 1
        columns = [
            ones * (node in true_nodes) ^ 2 << noise.randrange(ADDED_ROWS - 1)
            for node in range(1, self._circuit.first_gate)
        ]
        added = simulate_packed(self._circuit, columns, ADDED_ROWS, range(0, 2 * len(self._gates), 2))
        self._values = [old | new << self._rows for old, new in zip(self._values, added, strict=True)]
        self._rows, self._sketches = self._rows + ADDED_ROWS, {}
        self._spare -= SIMULATION_WORK * len(self._gates)

    def _neighbours(self, term: Term) -> Iterator[Term]:
        """Give earlier nodes, nearest first, and the sum's products of them. Nodes of the sum count as nearer."""
        seen, queue = {x >> 1 for x in term}, [(0, x >> 1) for x in reversed(term)]
        while queue:
            distance, near = heapq.heappop(queue)
            if (2 * near,) < term:
                yield (2 * near,)
            is_factor = near in self._factors and distance > 0
            for other in self._led.get(near, ()):
                if other < term and not (is_factor and any(x >> 1 not in seen for x in other)):
                    yield other
            if is_factor:  # only its products with the other factors seen are near
                steps = [(1, x) for x in self._readers[near] if all(y >> 1 in seen for y in self._gates[x].fanins)]
            else:
                steps = [(2, literal >> 1) for literal in self._gates[near].fanins]
                steps += [(1 if (2 * x,) in self._weights or self._led.get(x) else 3, x) for x in self._readers[near]]
            for step, node in steps:
                if node not in seen and 2 * node <= term[0]:
                    seen.add(node)
                    heapq.heappush(queue, (distance + step, node))
