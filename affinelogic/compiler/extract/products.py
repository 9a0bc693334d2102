"""Write the operands of a sum as plain products of its factors' bits, however they were recoded or merged.

Booth's recoding saves gates, but a network does better without it: one unit multiplies a whole limb by a bit.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import sparse

from affinelogic.logic.circuit import TRUE, Op
from affinelogic.logic.graph import Gate
from affinelogic.proof.limits import GaveUp
from affinelogic.proof.solvers.polynomials import MOST_CUT, Polynomial, expand

FEWEST_READERS = 6
"""A signal with so many readers is taken for a bit of a factor, or for one of its recoded digits."""
MOST_NODES = 60_000
"""A larger circuit takes too long where the rewriting fails."""
MOST_GATES_AN_OPERAND = 10
"""A partial product of radix 8 has six gates. Behind the operands of a tree that was found in part, there are more."""
FEWEST_GATES_A_LEAF = 1.5
"""Each bit of a factor stands in several partial products. The choices and majorities of a hash have a gate a bit."""
OPERANDS_A_CARRY = 50
"""Majority gates behind the operands are another sign of that, unless they are as rare as this."""
WIDEST_AND = 8
"""A wider AND, even if it is spelled as a tree, is a row of a table and no partial product."""
RECODING_DEPTH, RECODING_FANINS = 4, 4
"""A recoded digit lies at most so many gates above the bits of its factor, and they have so many fan-ins."""
STEPS_A_GATE, MOST_STEPS = 200, 1_500_000
"""Radix 8 takes about 40 steps of rewriting a gate. A million take about a second."""
PRODUCTS_A_UNIT = 4
"""About so many products of two bits share a unit. Any other term or gate takes one."""


class Products(NamedTuple):
    """A sum of ANDs of literals, each with a weight. Backward rewriting down to the `leaves` shows it."""

    weights: Polynomial
    leaves: list[int]
    bits: int

    @property
    def pairs(self) -> int:
        """The products of two literals, each counted once for each column that it stands in."""
        return sum(_digits(weight, self.bits) for term, weight in self.weights.items() if len(term) == 2)

    @property
    def others(self) -> int:
        return sum(len(term) > 2 for term in self.weights)

    @property
    def units(self) -> int:
        return self.pairs // PRODUCTS_A_UNIT + self.others


def products_of(
    gates: Sequence[Gate], readers: Sequence[Sequence[int]], columns: list[list[int]], in_words: Mapping[int, bool]
) -> Products | None:
    """Give the products that some columns add up to, if they take fewer units than the columns' own gates.

    `in_words` has the bits of the circuit's sums, and says whether the sum is tall, and so no multiple of a factor.
    """
    operands, bits = sorted({literal >> 1 for column in columns for literal in column} - {0}), len(columns)
    if len(gates) > MOST_NODES or not _has_rows(gates, operands, bits):
        return None
    shared, inside = _shared_signals(gates, readers, operands, in_words)
    plain = sum(_is_product(gates[node], shared) for node in operands if node in inside)
    carries = sum(gates[node].op == Op.THRESHOLD for node in inside)
    if plain == len(inside) or len(inside) > MOST_GATES_AN_OPERAND * len(operands):
        return None
    if carries > 1 + len(operands) // OPERANDS_A_CARRY or all(gates[node].op == Op.XOR for node in inside):
        return None
    best, fewest = None, len(inside) - plain + plain // PRODUCTS_A_UNIT
    nearest, farthest = _narrowest_cuts(gates, shared, in_words)
    if len(inside) < FEWEST_GATES_A_LEAF * len(nearest):
        return None
    for leaves in dict.fromkeys(map(frozenset, (nearest, _independent(gates, nearest, in_words), farthest))):
        if found := products_over(gates, columns, leaves, len(inside)):
            best, fewest = (found, found.units) if found.pairs > bits and found.units < fewest else (best, fewest)
            if found.others < bits // PRODUCTS_A_UNIT:
                break
    return best


def products_over(
    gates: Sequence[Gate], columns: list[list[int]], leaves: Collection[int], gate_count: int
) -> Products | None:
    """Write some columns as products of the leaves, unless that is more work than so many gates of arithmetic are."""
    terms: Polynomial = defaultdict(int)
    for place, column in enumerate(columns):
        for literal in column:
            terms[()] += (literal & 1) << place
            if literal > TRUE:
                terms[(literal >> 1,)] += (1 - 2 * (literal & 1)) << place
    bits = len(columns)
    try:
        polynomial = expand(gates, terms, set(leaves), bits, min(STEPS_A_GATE * gate_count, MOST_STEPS))
    except GaveUp:
        return None
    if max(map(len, polynomial), default=0) > MOST_CUT:
        return None
    return Products(_over_literals(polynomial, _negated(polynomial, bits), bits), sorted(leaves), bits)


def _has_rows(gates: Sequence[Gate], operands: list[int], bits: int) -> bool:
    """Say whether a third of the operands stand in rows, which read one signal within two gates, and one row is long.

    A row of partial products spans half the columns or more, but an optimiser may have hidden some of it.
    """
    near = [{y >> 1 for x in gates[node].fanins for y in (x, *gates[x >> 1].fanins)} for node in operands]
    rows = {node: count for node, count in Counter(chain(*near)).items() if count >= FEWEST_READERS}
    return bool(rows) and max(rows.values()) >= bits // 3 and 3 * sum(bool(rows.keys() & x) for x in near) >= len(near)


def _shared_signals(
    gates: Sequence[Gate], readers: Sequence[Sequence[int]], operands: list[int], in_words: Container[int]
) -> tuple[set[int], set[int]]:
    """Walk down from the operands to the signals that may belong to factors. Give those, and the gates above them."""
    shared, inside, pending = set(), set(), list(operands)
    while pending:
        node = pending.pop()
        if node in inside or node in shared:
            continue
        if len(readers[node]) >= FEWEST_READERS or node in in_words or not 0 < _width(gates, node) <= WIDEST_AND:
            shared.add(node)
        else:
            inside.add(node)
            pending += [literal >> 1 for literal in gates[node].fanins]
    return shared - {0}, inside


def _width(gates: Sequence[Gate], node: int) -> int:
    """Count a gate's fan-ins. Those of an AND count for it in another AND, until there are too many."""
    width, pending = 0, list(gates[node].fanins)
    while pending and width + len(pending) <= WIDEST_AND:
        below = gates[(literal := pending.pop()) >> 1]
        if gates[node].op == below.op == Op.AND and not literal & 1:
            pending += below.fanins
        else:
            width += 1
    return width + len(pending)


def _is_product(gate: Gate, shared: set[int]) -> bool:
    return gate.op == Op.AND and len(gate.fanins) == 2 and shared.issuperset(x >> 1 for x in gate.fanins)


def _narrowest_cuts(gates: Sequence[Gate], roots: set[int], is_closed: Mapping[int, bool]) -> tuple[set[int], set[int]]:
    """Find the fewest nodes nearby that decide the roots, by a maximum flow: the nearest such cut, and the farthest.

    A factor has fewer bits than its recoded digits have signals, and its multiples are decided by its own bits.
    """
    from scipy.sparse.csgraph import breadth_first_order, maximum_flow

    depths, nodes, opened = dict.fromkeys(roots, 0), sorted(roots), set()
    for node in nodes:
        if depths[node] < RECODING_DEPTH and 0 < len(gates[node].fanins) <= RECODING_FANINS and not is_closed.get(node):
            opened.add(node)
            new = sorted({literal >> 1 for literal in gates[node].fanins} - depths.keys())
            depths |= dict.fromkeys(new, depths[node] + 1)
            nodes += new
    # Vertex 0 is the source and 1 the sink. Each node is an edge of capacity 1, from its place to the next.
    places, unlimited = {node: 2 + 2 * index for index, node in enumerate(nodes)}, len(nodes) + 1
    edges = [(0, places[node], unlimited) for node in roots]
    for node, place in places.items():
        ends = [places[literal >> 1] for literal in gates[node].fanins] if node in opened else [1]
        edges += [(place, place + 1, 1), *((place + 1, end, unlimited) for end in ends)]
    tails, heads, capacities = np.array(edges, np.int32).T
    network = sparse.csr_array((capacities, (tails, heads)), shape=(2 * unlimited, 2 * unlimited))
    spare = network - maximum_flow(network, 0, 1).flow
    spare.eliminate_zeros()
    above = set(breadth_first_order(spare, 0, return_predecessors=False).tolist())
    below = set(breadth_first_order(spare.T, 1, return_predecessors=False).tolist())
    nearest = {node for node, place in places.items() if place in above and place + 1 not in above}
    farthest = {node for node, place in places.items() if place not in below and place + 1 in below}
    return nearest, farthest


def _independent(gates: Sequence[Gate], cut: set[int], is_closed: Mapping[int, bool]) -> set[int]:
    """Replace the leaves that read other leaves by their fan-ins, even where that widens the cut."""
    leaves, inside = set(cut), set[int]()

    def is_decided(node: int) -> bool:
        below = {literal >> 1 for literal in gates[node].fanins}
        return node in leaves or node in inside or (bool(below) and below <= leaves)

    for _ in range(RECODING_DEPTH):
        for leaf in sorted(leaves, reverse=True):
            below = {literal >> 1 for literal in gates[leaf].fanins}
            if len(below) <= RECODING_FANINS and not is_closed.get(leaf) and any(map(is_decided, below)):
                inside.add(leaf)
                leaves = (leaves | below) - inside
    return leaves


def _negated(polynomial: Polynomial, bits: int) -> set[int]:
    """Find the nodes that are the negations of their factor's bits.

    Since (1 - x) * y = y - x * y, the weight of y alone spells out which of its partners those are. Each y votes.
    """
    partners = defaultdict(list)
    for term, weight in polynomial.items():
        if len(term) == 2:
            partners[term[0]].append((weight & -weight, weight, term[1]))
            partners[term[1]].append((weight & -weight, weight, term[0]))
    votes: Counter[int] = Counter()
    for node, own in partners.items():
        alone = polynomial.get((node,), 0)
        for lowest, weight, partner in sorted(own):
            votes[partner] += 1 if alone & lowest else -1
            alone += weight if alone & lowest else 0
    return {node for node, count in votes.items() if count > 0}


def _over_literals(polynomial: Polynomial, negated: set[int], bits: int) -> Polynomial:
    """Write a polynomial in literals, with x = 1 - ~x for the nodes that are negated."""
    weights = {tuple([2 * node for node in term]): weight for term, weight in polynomial.items()}
    terms_of = defaultdict(set)
    for term in weights:
        for literal in term:
            terms_of[literal].add(term)
    for node in sorted(negated):
        for term in sorted(terms_of[2 * node]):
            weight, place = weights.pop(term), term.index(2 * node)
            for literal in term:
                terms_of[literal].discard(term)
            for middle, sign in (((), 1), ((2 * node + 1,), -1)):
                new = (*term[:place], *middle, *term[place + 1 :])
                weights[new] = weights.get(new, 0) + sign * weight
                for literal in new:
                    terms_of[literal].add(new)
    return {term: residue for term, weight in weights.items() if (residue := weight % (1 << bits))}


def _digits(weight: int, bits: int) -> int:
    """Count the signed digits of a weight, modulo 2^bits."""
    return (((3 * weight ^ weight) >> 1) % (1 << bits)).bit_count()
