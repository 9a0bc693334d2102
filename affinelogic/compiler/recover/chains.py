"""Write a long chain with a state of several bits, such as a priority encoder's, as an OR of decision lists.

The lists come from the two-level form of the chain's end over its side inputs, so the gates between play no part. A
*fork* is a gate that reads two late signals of its chain. The mapper does well on a chain that has none.
"""

from collections import Counter
from collections.abc import Sequence

from affinelogic.compiler.resynthesis.cones import Cone, cone_of
from affinelogic.compiler.resynthesis.covers import Threshold, threshold_cover
from affinelogic.compiler.resynthesis.two_level import Minimiser
from affinelogic.compiler.rewriter import Rewriter
from affinelogic.logic.circuit import Circuit, Op
from affinelogic.logic.graph import Gate, gates_of
from affinelogic.program.hints import Rewrite

NEAR = 3
"""A signal is late if it is at most so many levels before the latest that its reader has."""
LONG, SHORT, SHORTEST = 16, 8, 3
"""The forks of the longest chain, of one that ends where another joins it, and of any that is rewritten."""
GATES_A_FORK = 16
"""A cone with more gates than this is wide control logic, whose diagram would only grow until it is given up."""
FEWEST_READERS = 8
"""A signal with so many readers is a select or an enable of the side inputs."""
STEPS, PATIENCE, MOST_CUBES = 600_000, 2, 512
"""The limits of the two-level forms. All the steps take about a second."""
REACH = 1024
"""The sum in a decision list stays within this, which one cell holds in float32."""


def recover_chains(circuit: Circuit) -> list[Rewrite]:
    """Give one rewrite, or none if the longest chain has no short two-level form."""
    gates, outputs = gates_of(circuit), (circuit.output_literals >> 1).tolist()
    levels, ends = _ends(gates, outputs)
    if (most := max(ends.values(), default=0)) < LONG:
        return []
    roots, stops = sorted(ends, key=lambda node: -ends[node]), {node for node, level in enumerate(levels) if not level}
    if len(cone_of(gates, roots[:1], stops).gates) > GATES_A_FORK * most:
        return []
    whole = cone_of(gates, roots, stops)
    stops |= _trees(gates, whole)
    if roots[0] in outputs and max(cone_of(gates, roots, stops).leaves) < circuit.first_gate:
        return []  # the mapper is offered the two-level forms of outputs over the inputs anyway
    minimiser, found = Minimiser(gates, STEPS, PATIENCE), dict[int, tuple[list[int], list[Threshold], int]]()
    for root in roots:
        cone = _in_chain_order(gates, cone_of(gates, [root], stops))
        zeros, ones, _ = minimiser.forms(cone, MOST_CUBES)
        covers = [(threshold_cover(cubes, REACH), flip) for flip, cubes in enumerate((ones, zeros)) if cubes]
        if covers:
            found[root] = cone.leaves, *min(covers, key=lambda cover: len(cover[0]))
        elif not found:
            return []
    rewriter = Rewriter(circuit)

    def gate_of(unit: Threshold) -> int:
        literals, weights = zip(*unit[1], strict=True)
        return rewriter.graph.threshold(rewriter.images_of(literals), weights, 1 - unit[0])

    for node in range(circuit.first_gate, circuit.node_count):
        if node in found:
            rewriter.cuts[node], units, flip = found[node]
            rewriter.images[node] = rewriter.graph.or_(map(gate_of, units)) ^ flip
        else:
            rewriter.copy(node)
    return [rewriter.finish()]


def _ends(gates: Sequence[Gate], outputs: list[int]) -> tuple[list[int], dict[int, int]]:
    """Give each node's level within its chain, and the last fork of each chain with the number of its forks."""
    levels, forks, last = ([0] * len(gates) for _ in range(3))
    read = list(outputs)
    for node, (op, fanins, _, _) in enumerate(gates):
        if not fanins:
            continue
        *others, top = sorted([x >> 1 for x in fanins], key=levels.__getitem__)
        late = max(levels[top] - NEAR, NEAR)
        if op not in (Op.AND, Op.TABLE) or any(levels[x] < late and forks[x] >= SHORT for x in others):
            read += *others, top
        else:
            is_fork = bool(others) and levels[others[-1]] >= late
            levels[node], forks[node] = levels[top] + 1, forks[top] + is_fork
            last[node] = node if is_fork else last[top]
    return levels, {last[node]: forks[node] for node in read if forks[node] >= SHORTEST}


def _trees(gates: Sequence[Gate], cone: Cone) -> set[int]:
    """Find the nodes that share nothing but selects with the rest of the cone. Each is as good as an input."""
    uses, trees = Counter(x >> 1 for node in cone.gates for x in gates[node].fanins), set(cone.leaves)
    for node in cone.gates:
        if all(x >> 1 in trees and not 1 < uses[x >> 1] < FEWEST_READERS for x in gates[node].fanins):
            trees.add(node)
    return trees


def _in_chain_order(gates: Sequence[Gate], cone: Cone) -> Cone:
    """Put first the leaves that are farthest from the root."""
    heights = Counter[int]()
    for node in reversed(cone.gates):
        for literal in gates[node].fanins:
            heights[literal >> 1] = max(heights[literal >> 1], heights[node] + 1)
    return Cone(sorted(cone.leaves, key=lambda leaf: -heights[leaf]), cone.gates)
