"""Backward rewriting: a weighted sum of signals as a polynomial in earlier ones, modulo a power of two.

The latest signal is replaced by the polynomial of its gate, again and again. No variable has a power, as each is 0
or 1, so equal functions of the leaves have equal polynomials. In arithmetic, nearly all the terms cancel on the way.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from functools import cache, lru_cache

import numpy as np

from affinelogic.logic.circuit import Op
from affinelogic.logic.graph import Gate
from affinelogic.logic.simulate import gate_value, pack, unpack
from affinelogic.logic.truth_table import all_rows
from affinelogic.proof.limits import Deadline, GaveUp

Polynomial = dict[tuple[int, ...], int]
"""The coefficient of each product of nodes, which are in rising order."""

MOST_CUT = 10
"""Small cones are replaced whole, by their truth tables, so that terms which are always 0 never arise. A partial
product with Booth's recoding reads 8 signals, or 9."""
MOST_SHARED_CUT = 4
"""In a second try, a shared node is replaced along with its readers only if it reads so few, as Booth's digits do."""
MOST_MULTIPLES = 10_000
"""A node is in a dozen terms for each row of a product, or briefly in thousands. Past this, terms no longer cancel."""


def expand(
    gates: Sequence[Gate],
    terms: Polynomial,
    leaves: Container[int],
    bits: int,
    most_steps: int,
    deadline: Deadline | None = None,
) -> Polynomial:
    """Write the terms over the leaves and the inputs, modulo 2^bits. A step is one product of two terms."""
    with suppress(GaveUp):
        return _expanded(gates, terms, leaves, bits, most_steps, deadline, MOST_CUT)
    return _expanded(gates, terms, leaves, bits, most_steps, deadline, MOST_SHARED_CUT)


def _expanded(
    gates: Sequence[Gate],
    terms: Polynomial,
    leaves: Container[int],
    bits: int,
    most_steps: int,
    deadline: Deadline | None,
    most_shared: int,
) -> Polynomial:
    cuts = _cuts(gates, {node for term in terms for node in term}, leaves, most_shared)
    # Nodes get ranks from 1 up, the leaves first. A product is a set of ranks, and is filed under its highest.
    inner = sorted(node for node in cuts if node not in leaves and gates[node].fanins)
    inner = _earliest_first(inner, cuts)[::-1] if most_shared < MOST_CUT else inner
    nodes = [0, *sorted(cuts.keys() - inner), *inner]
    ranks, modulus = {node: rank for rank, node in enumerate(nodes)}, 1 << bits
    files: list[dict[frozenset[int], int]] = [defaultdict(int) for _ in nodes]
    for term, weight in terms.items():
        product = frozenset(ranks[node] for node in term)
        files[max(product, default=0)][product] += weight
    for node in reversed(inner):
        multiples = [(product - {ranks[node]}, weight) for product, weight in files.pop().items() if weight % modulus]
        if not multiples:
            continue
        if deadline:
            deadline.check()
        cut = [ranks[leaf] for leaf in cuts[node]]
        own = _coefficients(_table(gates, node, cuts[node]), len(cut))
        if (most_steps := most_steps - len(own) * len(multiples)) < 0 or len(multiples) > MOST_MULTIPLES:
            raise GaveUp("a polynomial grew too large")
        for places, factor in own:
            subset = frozenset([cut[place] for place in places])
            for rest, weight in multiples:
                product = rest | subset
                files[max(product) if product else 0][product] += factor * weight
    found = ((product, weight % modulus) for file in files for product, weight in file.items())
    return {tuple([nodes[rank] for rank in sorted(product)]): weight for product, weight in found if weight}


def polynomial_of(gates: Sequence[Gate], node: int, cut: Sequence[int]) -> Polynomial:
    """Write a node over a cut of a few nodes, which are in rising order."""
    terms = _coefficients(_table(gates, node, cut), len(cut))
    return {tuple([cut[place] for place in places]): coefficient for places, coefficient in terms}


def _cuts(
    gates: Sequence[Gate], roots: Iterable[int], leaves: Container[int], most_shared: int
) -> dict[int, list[int]]:
    """Choose the nodes that replace each root, and each of those in turn. A leaf has none."""
    cone, pending = set(), list(roots)
    while pending:
        if (node := pending.pop()) not in cone:
            cone.add(node)
            pending += [x >> 1 for x in gates[node].fanins if x > 1 and node not in leaves]
    uses = Counter(x >> 1 for node in cone if node not in leaves for x in gates[node].fanins)
    cuts: dict[int, set[int]] = {}
    shown: dict[int, set[int]] = {0: set()}  # what stands for each node in the cuts of its readers
    for node in sorted(cone):
        op, fanins, _, _ = gates[node]
        own = set() if node in leaves else {x >> 1 for x in fanins} - {0}
        wider = set().union(*[shown[below] for below in own])
        if len(wider) > MOST_CUT < len(own):  # it may be a table, as a long sum of cubes that others read too
            wider = set().union(*[cuts.get(below) or {below} for below in own])
        # The halves of an adder are replaced over the same operands, and one at a time, so that their products cancel.
        is_adding = op == Op.THRESHOLD or (op == Op.XOR and len(own) == 3)
        is_small = own and not is_adding and len(wider) <= MOST_CUT
        cuts[node] = wider if is_small else own
        if len(cuts[node]) > MOST_CUT:
            raise GaveUp("a gate has too many terms")
        shown[node] = wider if is_small and (uses[node] <= 1 or len(wider) <= most_shared) else {node}
    needed, pending = {}, list(roots)
    while pending:
        if (node := pending.pop()) not in needed:
            needed[node] = sorted(cuts[node])
            pending += needed[node]
    return needed


def _earliest_first(nodes: list[int], cuts: dict[int, list[int]]) -> list[int]:
    """Order some nodes, each after its readers, and otherwise the earliest first.

    The terms of the carries in a multiple such as 3a cancel only if the recoded digits were replaced before them.
    """
    waiting = Counter(leaf for node in nodes for leaf in cuts[node])
    ready, order, inner = [node for node in nodes if not waiting[node]], list[int](), set(nodes)
    while ready:
        order.append(heapq.heappop(ready))
        for leaf in cuts[order[-1]]:
            waiting[leaf] -= 1
            if leaf in inner and not waiting[leaf]:
                heapq.heappush(ready, leaf)
    return order


def _table(gates: Sequence[Gate], root: int, cut: Sequence[int]) -> int:
    values, ones = {0: 0} | dict(zip(cut, _columns(len(cut)), strict=True)), (1 << (1 << len(cut))) - 1
    pending = [root]
    while pending:
        gate = gates[pending[-1]]
        if missing := [x >> 1 for x in gate.fanins if x >> 1 not in values]:
            pending += missing
        else:
            operands = [values[x >> 1] ^ ones if x & 1 else values[x >> 1] for x in gate.fanins]
            values[pending.pop()] = gate_value(gate, operands, ones)
    return values[root]


@cache
def _columns(count: int) -> list[int]:
    return pack(all_rows(count))


@lru_cache(maxsize=1 << 12)
def _coefficients(table: int, count: int) -> list[tuple[list[int], int]]:
    """List the variables and the coefficient of each term of a table's polynomial, by its Möbius transform."""
    values = unpack([table], 1 << count).ravel().astype(np.int64)
    for place in range(count):
        halves = values.reshape(-1, 2, 1 << place)
        halves[:, 1] -= halves[:, 0]
    rows = np.flatnonzero(values).tolist()
    return [([place for place in range(count) if row >> place & 1], int(values[row])) for row in rows]
