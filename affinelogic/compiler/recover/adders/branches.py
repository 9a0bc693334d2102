"""Where a multiplexer chooses between two ripples with an operand in common, choose the other operand instead.

s ? (a < c) : (b < c) is (s ? a : b) < c. An optimiser makes the first form to save multiplexers.
"""

from affinelogic.compiler.cells.selects import is_mux
from affinelogic.compiler.recover.guesses import GuessingRewriter
from affinelogic.compiler.rewriter import count_uses, is_majority
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.graph import Graph, gates_of
from affinelogic.program.hints import Rewrite


def merge_branches(circuit: Circuit) -> list[Rewrite]:
    """Merge the branches of each multiplexer that is the only reader of two majorities."""
    gates = gates_of(circuit)
    uses = count_uses(gates, circuit.output_literals.tolist())
    forks = {
        node
        for node, gate in enumerate(gates)
        if is_mux(gate) and all(is_majority(gates[x >> 1]) and uses[x >> 1] == 1 for x in gate.fanins[1:])
    }
    if not forks:
        return []
    rewriter = GuessingRewriter(circuit)
    for node in range(circuit.first_gate, circuit.node_count):
        rewriter.copy(node)
        if node in forks:
            rewriter.offer(node, _chosen(rewriter.graph, *rewriter.images_of(gates[node].fanins)))
    return [rewriter.finish()] if rewriter.changed else []


def _chosen(graph: Graph, select: int, x: int, y: int) -> int:
    """Go down both ripples together. The carry of each majority is another majority, or else its latest operand."""

    def key(literal: int) -> tuple[bool, int]:
        return is_majority(graph.gates[literal >> 1]), literal

    links = []
    while x >> 1 != y >> 1 and is_majority(graph.gates[x >> 1]) and is_majority(graph.gates[y >> 1]):
        left, right = ({literal ^ z & 1 for literal in graph.gates[z >> 1].fanins} for z in (x, y))  # self-dual
        if not left & right:
            break
        common = min(left & right)
        (a, x), (b, y) = sorted(left - {common}, key=key), sorted(right - {common}, key=key)
        links.append((graph.mux(select, a, b), common))
    carry = graph.mux(select, x, y)
    for link in reversed(links):
        carry = graph.majority(*link, carry)
    return carry
