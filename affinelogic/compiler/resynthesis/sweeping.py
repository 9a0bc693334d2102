"""SAT sweeping: merge the gates that compute the same function, however they are written."""

from affinelogic.compiler.recover.guesses import GuessingRewriter, levels_of, signatures
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.graph import gates_of
from affinelogic.program.hints import Rewrite
from affinelogic.proof.solvers.tseitin import is_opaque

MOST_GATES = 100_000
"""Every gate's signature is held at once, which takes 50 MB at this size."""
RARE = 16
"""Gates that leave their usual value on no more rows than this mostly agree by chance."""
LEAST_SHARE, LEAST_SHARE_IF_LARGE, LARGE = 0.02, 0.3, 5000
"""If fewer of the gates look like others, merging saves little. In large control logic a fifth may do so by chance,
and refuting them takes a second, so only whole copies are looked for."""
ROWS, CONFLICTS = 4096, 200
"""On so many rows few unequal gates agree, and equal ones nearly always differ only close by."""


def sweep(circuit: Circuit) -> list[Rewrite]:
    """Replace each gate by an equal earlier node that is no deeper. Gates that look nearly constant are left alone."""
    if circuit.gate_count > MOST_GATES:
        return []
    gates = gates_of(circuit)
    levels, firsts, twins = levels_of(gates), dict[int, int](), {}
    for node, values in enumerate(signatures(circuit, ROWS, mixed=True)):
        flip = values & 1
        values ^= flip * ((1 << ROWS) - 1)
        first = firsts.setdefault(values, 2 * node + flip)
        varies = RARE < values.bit_count() < ROWS - RARE
        if varies and first >> 1 != node and levels[first >> 1] <= levels[node] and not is_opaque(gates[node]):
            twins[node] = first ^ flip
    if len(twins) <= circuit.gate_count * (LEAST_SHARE_IF_LARGE if circuit.gate_count > LARGE else LEAST_SHARE):
        return []
    rewriter = GuessingRewriter(circuit)
    for node in range(circuit.first_gate, circuit.node_count):
        rewriter.copy(node)
        if node in twins:
            rewriter.offer(node, rewriter.images_of([twins[node]])[0], CONFLICTS)
    return [rewriter.finish()] if rewriter.changed else []
