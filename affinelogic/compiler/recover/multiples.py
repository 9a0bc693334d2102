"""Find what lies below the compressor tree of a multiplier: its partial products, and the multiple 3a that they read.

Booth's recoding of radix 8 adds a factor to twice itself. Backward rewriting sees through that adder only as a ripple.
"""

from affinelogic.compiler.recover.guesses import GuessingRewriter, signatures, widest_words
from affinelogic.compiler.rewriter import is_majority
from affinelogic.logic.arithmetic import add_columns
from affinelogic.logic.circuit import FALSE, Circuit, Op
from affinelogic.logic.graph import gates_of
from affinelogic.program.hints import Rewrite

FEWEST_BITS, MOST_BITS = 8, 256
"""A shorter factor is not recoded in radix 8, and a longer one has a multiplier too large for any recovery."""
MOST_OPERAND_LEAVES = 9
"""A partial product reads four bits of one factor and four of the multiples. An optimiser may add a carry."""
ROWS = 256
"""The signals of an adder are far from constant, so few rows tell them apart."""


def recover_triples(circuit: Circuit) -> list[Rewrite]:
    """If most bits of three times a word of inputs are there, merge the gates that equal those of its ripple."""
    values, ones = signatures(circuit, ROWS, mixed=False), (1 << ROWS) - 1
    present = {value ^ flip for value in values for flip in (0, ones)}
    words = [word for word in widest_words(circuit) if FEWEST_BITS <= len(word) <= MOST_BITS]
    for a in (*words, *(word[::-1] for word in words)):
        rewriter = GuessingRewriter(circuit)
        triple = add_columns(rewriter.graph, zip([*a, FALSE], [FALSE, *a], strict=True), len(a) + 2)
        ripple = signatures(rewriter.graph.circuit([], []), ROWS, mixed=False)
        if 2 * sum(ripple[bit >> 1] in present for bit in triple) > len(triple):
            known = {value ^ ones * flip: 2 * node + flip for node, value in enumerate(ripple) for flip in (0, 1)}
            for node in range(circuit.first_gate, circuit.node_count):
                rewriter.copy(node)
                if known.get(values[node], FALSE) >> 1 >= circuit.first_gate:
                    rewriter.offer(node, known[values[node]])
            return [rewriter.finish()] if rewriter.changed else []
    return []


def partial_products(circuit: Circuit) -> set[int]:
    """Find the nodes that read only a few inputs, or a few signals from a ripple that adds words of inputs."""
    leaves, carries = dict[int, set[int]](), set[int]()
    for node, gate in enumerate(gates_of(circuit)):
        inner = [x >> 1 for x in gate.fanins if x >> 1 >= circuit.first_gate]
        is_link = len(inner) == 1 and (is_majority(gate) or gate.op == Op.XOR) and len(gate.fanins) == 3
        if not gate.fanins or (is_link and inner[0] in carries):
            leaves[node] = {node}
        elif all(x >> 1 in leaves for x in gate.fanins):
            own = set().union(*[leaves[x >> 1] for x in gate.fanins])
            if len(own) <= MOST_OPERAND_LEAVES:
                leaves[node] = own
        if is_link and is_majority(gate) and node in leaves:
            carries.add(node)
    return set(leaves)
