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
    halves = _halves_of_majorities(trees, inner)
    factors = {
        leaves: _factors(leaves, signals, pairs, gates, halves.get(leaves)) for leaves in signals if len(leaves) > 2
    }
    if not any(factors.values()):
        return []

    def build(leaves: Leaves) -> int:
        parts = factors.get(leaves) or []
        rest = set(leaves).difference(*parts)
        images = [*map(build, parts), *rewriter.images_of(rest)]
        if len(images) > 2 and (half := halves.get(leaves, 0)) in rest:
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


def _factors(
    leaves: Leaves, signals: set[Leaves], pairs: set[Leaves], gates: list[Gate], half: int | None
) -> list[Leaves]:
    """Choose disjoint groups of the leaves that are worth a node, or none if the tree has them all already."""
    chosen: list[Leaves] = []
    free = set(leaves)
    for group in _groups(leaves, signals, gates):
        if free.issuperset(group):
            chosen.append(group)
            free.difference_update(group)
    if all(group in pairs and group not in signals for group in chosen) and half not in free:
        return []
    free -= {half}
    for pair in combinations(leaves, 2):  # keep what the tree had: it may be part of a majority
        if pair in pairs and free.issuperset(pair):
            chosen.append(pair)
            free.difference_update(pair)
    return chosen or [(min(free),)]


def _halves_of_majorities(trees: dict[int, Leaves], inner: set[int]) -> dict[Leaves, int]:
    """Find each tree (a | b) & c whose reader is a & b | (a | b) & c, with its leaf a | b. The others make up c."""
    halves = {}
    for node, leaves in trees.items():
        if len(leaves) == 2 and leaves[0] & leaves[1] & 1 and node not in inner:
            both, either = sorted((trees.get(leaf >> 1, ()) for leaf in leaves), key=len)
            for leaf in either if len(both) == 2 < len(either) else ():
                if leaf & 1 and trees.get(leaf >> 1) == (both[0] ^ 1, both[1] ^ 1):
                    halves[either] = leaf
    return halves


def _groups(leaves: Leaves, signals: set[Leaves], gates: list[Gate]) -> Iterator[Leaves]:
    for size in range(len(leaves) - 1, 1, -1):
        yield from (group for group in combinations(leaves, size) if group in signals)
    for x, y in combinations([x for x in leaves if x & 1 and gates[x >> 1].op == Op.AND], 2):
        if any(literal ^ 1 in gates[y >> 1].fanins for literal in gates[x >> 1].fanins):  # an XOR or a multiplexer
            yield x, y
