"""Test words for equality as integers: three units for ten pairs of bits, where their XORs would take twenty."""

from affinelogic.compiler.rewriter import Rewriter, count_uses
from affinelogic.logic.circuit import Circuit, Op
from affinelogic.logic.graph import Graph, gates_of
from affinelogic.program.hints import Rewrite

FEWEST_PAIRS, MOST_PAIRS = 4, 10


def compare_as_integers(circuit: Circuit, reach: int) -> list[Rewrite]:
    """One rewrite, or none if no AND is the only reader of several two-input XORs."""
    gates, size = gates_of(circuit), min(reach.bit_length() - 2, MOST_PAIRS)
    wide = [node for node, gate in enumerate(gates) if gate.op == Op.AND and len(gate.fanins) >= FEWEST_PAIRS]
    if not wide or size < FEWEST_PAIRS:
        return []
    uses = count_uses(gates, circuit.output_literals.tolist())
    tests = {}
    for node in wide:
        xors = [
            x
            for x in gates[node].fanins
            if gates[x >> 1].op == Op.XOR and len(gates[x >> 1].fanins) == 2 and uses[x >> 1] == 1
        ]
        if len(xors) >= FEWEST_PAIRS:
            tests[node] = xors
    if not tests:
        return []
    rewriter = Rewriter(circuit)
    for node in range(circuit.first_gate, circuit.node_count):
        if node not in tests:
            rewriter.copy(node)
            continue
        # each literal says that one bit equals another, or its negation
        pairs = [(gates[x >> 1].fanins[0], gates[x >> 1].fanins[1] ^ (~x & 1)) for x in tests[node]]
        others = sorted(set(gates[node].fanins).difference(tests[node]))
        left, right = (rewriter.images_of(word) for word in zip(*pairs, strict=True))
        parts = [
            _equal(rewriter.graph, left[at : at + size], right[at : at + size]) for at in range(0, len(pairs), size)
        ]
        rewriter.images[node] = rewriter.graph.and_([*rewriter.images_of(others), *(x for part in parts for x in part)])
        rewriter.cuts[node] = sorted({x >> 1 for literals in (others, *pairs) for x in literals})
    return [rewriter.finish()]


def _equal(graph: Graph, left: list[int], right: list[int]) -> tuple[int, int]:
    # a = b where a - b >= 0 and not a - b >= 1
    weights = [sign << place for sign in (1, -1) for place in range(len(left))]
    return graph.threshold(left + right, weights, 0), graph.threshold(left + right, weights, 1) ^ 1
