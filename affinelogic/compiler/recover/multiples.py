"""Find what lies below the compressor tree of a multiplier: its partial products, and the multiple 3a that they read.

Booth's recoding of radix 8 adds a factor to twice itself. Backward rewriting sees through that adder only as a ripple.
"""

from functools import reduce
from operator import or_

from affinelogic.compiler.recover.guesses import GuessingRewriter, signatures
from affinelogic.compiler.rewriter import readers_of
from affinelogic.logic.arithmetic import add_columns
from affinelogic.logic.circuit import FALSE, Circuit
from affinelogic.logic.graph import gates_of
from affinelogic.program.hints import Rewrite

FEWEST_ROWS, INPUTS_A_ROW = 4, 12
"""A bit of a multiple has a reader in each row of partial products. Equal factors have a row for every six inputs."""
DIGIT_INPUTS = 4
"""A recoded digit reads so many bits of its factor."""
MOST_OPERAND_LEAVES = 9
"""A partial product reads four bits of one factor and four of the multiples. An optimiser may add a carry."""
GATES_A_BIT = 8
"""An adder has no more gates for each of its inputs. A compressor tree soon has."""
ROWS = 256
"""The signals of an adder are far from constant, so few rows tell them apart."""


def recover_triples(circuit: Circuit) -> list[Rewrite]:
    """Add a ripple for three times the inputs that the multiples read, and merge the gates that equal its gates."""
    read = reduce(or_, _multiples(circuit).values(), 0)
    word = [2 * node for node in range(1, circuit.first_gate) if read >> node & 1]
    if not word:
        return []
    rewriter, ones = GuessingRewriter(circuit), (1 << ROWS) - 1
    for a in (word, word[::-1]):
        add_columns(rewriter.graph, zip([*a, FALSE], [FALSE, *a], strict=True), len(a) + 2)
    ripples = signatures(rewriter.graph.circuit([], []), ROWS, mixed=False)
    known = {values ^ ones * flip: 2 * node + flip for node, values in enumerate(ripples) for flip in (0, 1)}
    for node, values in list(enumerate(signatures(circuit, ROWS, mixed=False)))[circuit.first_gate :]:
        rewriter.copy(node)
        if known.get(values, FALSE) >> 1 >= circuit.first_gate:
            rewriter.offer(node, known[values])
    return [rewriter.finish()] if rewriter.changed else []


def partial_products(circuit: Circuit) -> set[int]:
    """Find the nodes that read only a few inputs, or a few signals from the adders of multiples."""
    multiples, leaves = _multiples(circuit), dict[int, set[int]]()
    for node, gate in enumerate(gates_of(circuit)):
        if not gate.fanins or node in multiples:
            leaves[node] = {node}
        elif all(x >> 1 in leaves for x in gate.fanins):
            own = set().union(*[leaves[x >> 1] for x in gate.fanins])
            if len(own) <= MOST_OPERAND_LEAVES:
                leaves[node] = own
    return set(leaves)


def _multiples(circuit: Circuit) -> dict[int, int]:
    """Give a mask of its inputs for each gate of an adder whose results have many readers, apart from the lowest.

    The cone of such a gate grows only with the number of inputs in it.
    """
    readers, inputs = readers_of(circuit), (1 << circuit.first_gate) - 1
    cones: dict[int, int] = {}  # a bit for each node in it, if they are few
    for node, gate in enumerate(gates_of(circuit)):
        if all(x >> 1 in cones for x in gate.fanins):
            cone = reduce(or_, [cones[x >> 1] for x in gate.fanins], 1 << node)
            if cone.bit_count() <= GATES_A_BIT * max((cone & inputs).bit_count(), DIGIT_INPUTS):
                cones[node] = cone
    rows = max(FEWEST_ROWS, len(circuit.inputs) // INPUTS_A_ROW)
    adders = reduce(or_, [cone for node, cone in cones.items() if len(readers[node]) >= rows], 0)
    supports = {node: cone & inputs for node, cone in cones.items() if adders >> node & 1}
    return {node: support for node, support in supports.items() if support.bit_count() > DIGIT_INPUTS}
