"""Test words for equality as integers: three units for ten pairs of bits, where their XORs would take twenty."""

from affinelogic.compiler.rewriter import Rewriter, count_uses
from affinelogic.logic.circuit import Circuit, Op
from affinelogic.logic.graph import Gate, Graph, gates_of
from affinelogic.program.hints import Rewrite

FEWEST_PAIRS, MOST_PAIRS = 3, 10
"""The mapper does as well on fewer pairs of bits. The weights of more would pass the 11 bits of float32."""


def compare_as_integers(circuit: Circuit, reach: int) -> list[Rewrite]:
    """Rewrite each AND that is the only reader of several tests that two bits are equal. Give nothing if none is."""
    gates, size = gates_of(circuit), min(reach.bit_length() - 2, MOST_PAIRS)
    wide = [node for node, gate in enumerate(gates) if gate.op == Op.AND and len(gate.fanins) >= FEWEST_PAIRS]
    if not wide or size < FEWEST_PAIRS:
        return []
    uses = count_uses(gates, circuit.output_literals.tolist())
    tests = {node: found for node in wide if len(found := _equal_pairs(gates, uses, node)) >= FEWEST_PAIRS}
    if not tests:
        return []
    rewriter = Rewriter(circuit)
    for node in range(circuit.first_gate, circuit.node_count):
        if node not in tests:
            rewriter.copy(node)
            continue
        pairs, others = list(tests[node]), sorted(set(gates[node].fanins).difference(*tests[node].values()))
        left, right = (rewriter.images_of(word) for word in zip(*pairs, strict=True))
        limbs = [slice(start, start + size) for start in range(0, len(pairs), size)]
        parts = [x for limb in limbs for x in _equal(rewriter.graph, left[limb], right[limb])]
        rewriter.images[node] = rewriter.graph.and_([*rewriter.images_of(others), *parts])
        rewriter.cuts[node] = sorted({x >> 1 for literals in (others, *pairs) for x in literals})
    return [rewriter.finish()]


def _equal_pairs(gates: list[Gate], uses: list[int], node: int) -> dict[tuple[int, int], list[int]]:
    """Find the pairs of literals that an AND requires to be equal, each with the fan-ins that say so.

    Such a fan-in is an XOR. An optimiser may have spread its two halves, ~(a & ~b) and ~(~a & b), through the AND.
    """
    pairs, halves = {}, dict[tuple[int, int], int]()
    for literal in gates[node].fanins:
        if len((gate := gates[literal >> 1]).fanins) != 2:
            continue
        a, b = gate.fanins
        if gate.op == Op.XOR and uses[literal >> 1] == 1:
            pairs[a, b ^ (~literal & 1)] = [literal]
        elif gate.op == Op.AND and literal & 1:
            halves[a, b] = literal
            if (other := halves.get((a ^ 1, b ^ 1))) and min(uses[literal >> 1], uses[other >> 1]) == 1:
                pairs[a, b ^ 1] = [literal, other]
    return pairs


def _equal(graph: Graph, left: list[int], right: list[int]) -> tuple[int, int]:
    # a = b where a - b >= 0 and not a - b >= 1
    weights = [sign << place for sign in (1, -1) for place in range(len(left))]
    return graph.threshold(left + right, weights, 0), graph.threshold(left + right, weights, 1) ^ 1
