"""Undo the balancing that logic optimisers apply to trees of ANDs.

Balancing spreads a signal's own operands through its readers, as in AND(x, AND(y, z)) beside t = AND(x, y). That hides
the XORs and majorities that t takes part in. Reading t again brings them back.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from affinelogic.compiler.rewriter import Rewriter, count_uses
from affinelogic.logic.circuit import Circuit, Op
from affinelogic.logic.graph import Gate
from affinelogic.program.hints import Rewrite

MOST_LEAVES = 6
"""Every subset of a tree's leaves is looked up. A balanced full adder needs no more than this."""

Leaves = tuple[int, ...]


def factor_ands(circuit: Circuit) -> list[Rewrite]:
    """Make each tree of ANDs read the other trees whose leaves it holds. There is no rewrite if none does."""
    is_and, widths = circuit.ops == Op.AND, np.diff(circuit.starts)
    if not (is_and & (widths > 2)).any() and not is_and[circuit.fanins[np.repeat(is_and, widths)] >> 1].any():
        return []
    rewriter = Rewriter(circuit)
    gates = rewriter.gates
    uses = count_uses(gates, circuit.output_literals.tolist())
    trees, inner = _trees(gates, uses)
    signals = {leaves for node, leaves in trees.items() if node not in inner}
    pairs: set[Leaves] = {leaves for leaves in trees.values() if len(leaves) == 2}
    factors = {leaves: _factors(leaves, signals, pairs, gates) for leaves in signals if len(leaves) > 2}
    if not any(factors.values()):
        return []

    def build(leaves: Leaves) -> int:
        parts = factors.get(leaves) or []
        rest = set(leaves).difference(*parts)
        images = [*map(build, parts), *rewriter.images_of(rest)]
        if len(images) > 2 and (half := _half_of_majority(rest, pairs, gates)):
            images.remove(image := rewriter.images_of([half])[0])
            images = [image, rewriter.graph.and_(images)]
        return rewriter.graph.and_(images)

    for node in range(circuit.first_gate, circuit.node_count):
        if node not in inner and factors.get(trees.get(node, ())):
            leaves = trees[node]
            rewriter.images[node] = build(leaves)
            # a leaf that is an AND of the others may be a factor too, and so can't be free
            rewriter.cuts[node] = [x >> 1 for x in leaves if not set(leaves).issuperset(trees.get(x >> 1, [-1]))]
        elif uses[node]:
            rewriter.copy(node)
    return [rewriter.finish()]


def _trees(gates: list[Gate], uses: list[int]) -> tuple[dict[int, Leaves], set[int]]:
    """Find the leaves of each small tree of ANDs, and the ANDs that are only part of a larger tree."""
    trees: dict[int, Leaves] = {}
    inner = set()
    for node, (op, fanins, _, _) in enumerate(gates):
        if op == Op.AND and uses[node] and len(fanins) <= MOST_LEAVES:
            below = [x >> 1 for x in fanins if not x & 1 and uses[x >> 1] == 1 and x >> 1 in trees]
            leaves = {x for x in fanins if x >> 1 not in below}.union(*[trees[part] for part in below])
            if len(leaves) > MOST_LEAVES:
                leaves, below = set(fanins), []
            trees[node] = tuple(sorted(leaves))
            inner.update(below)
    return trees, inner


def _factors(leaves: Leaves, signals: set[Leaves], pairs: set[Leaves], gates: list[Gate]) -> list[Leaves]:
    """Choose disjoint groups of the leaves that are worth a node, or none if the tree has them all already."""
    chosen: list[Leaves] = []
    free = set(leaves)
    for group in _groups(leaves, signals, gates):
        if free.issuperset(group):
            chosen.append(group)
            free.difference_update(group)
    is_majority = _half_of_majority(free, pairs, gates)
    if all(group in pairs and group not in signals for group in chosen) and not is_majority:
        return []
    free.discard(is_majority)
    for pair in combinations(leaves, 2):  # keep what the tree had: it may be part of a majority
        if pair in pairs and free.issuperset(pair):
            chosen.append(pair)
            free.difference_update(pair)
    return chosen or [(min(free),)]


def _half_of_majority(leaves: set[int], pairs: set[Leaves], gates: list[Gate]) -> int:
    """Find a leaf a | b whose a & b is a gate too, else 0. In a & b | (a | b) & c, the other leaves make up c."""
    for leaf in sorted(leaves):
        op, fanins, _, _ = gates[leaf >> 1]
        if leaf & 1 and op == Op.AND and len(fanins) == 2 and (fanins[0] ^ 1, fanins[1] ^ 1) in pairs:
            return leaf
    return 0


def _groups(leaves: Leaves, signals: set[Leaves], gates: list[Gate]) -> Iterator[Leaves]:
    for size in range(len(leaves) - 1, 1, -1):
        yield from (group for group in combinations(leaves, size) if group in signals)
    for x, y in combinations([x for x in leaves if x & 1 and gates[x >> 1].op == Op.AND], 2):
        if any(literal ^ 1 in gates[y >> 1].fanins for literal in gates[x >> 1].fanins):  # an XOR or a multiplexer
            yield x, y
