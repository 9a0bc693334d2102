"""Compare long words limb by limb, so that the words can be kept as a few integers.

A comparison is a chain of majority gates of which only the end is read. Each limb of it becomes two thresholds of one
difference, "greater" and "at least", and those form a shorter chain.
"""

from affinelogic.compiler.rewriter import Rewriter, count_uses, is_majority
from affinelogic.logic.circuit import FALSE, Circuit, Op
from affinelogic.logic.graph import Gate, gates_of
from affinelogic.program.hints import Rewrite

Link = tuple[int, int, int]
"""The literal of a gate of the chain, and the two bits that it adds, all negated as need be to fit the chain's end."""

FEWEST_BITS = 3
"""Where a limb can't have this many bits, carry lookahead does as well."""


def compare_by_limbs(circuit: Circuit, reach: int) -> list[Rewrite]:
    """Give one rewrite, or none if every comparison fits in one threshold."""
    gates, most = gates_of(circuit), reach.bit_length() - 1
    majorities = [node for node, gate in enumerate(gates) if is_majority(gate)]
    if len(majorities) < most or most < FEWEST_BITS:
        return []
    uses, inner, limbs = count_uses(gates, circuit.output_literals.tolist()), set[int](), {}
    for end in reversed(majorities):
        if uses[end] and end not in inner:
            links, carry = _chain(gates, uses, end)
            inner.update(literal >> 1 for literal, _, _ in links[:-1])
            count = -(-len(links) // most)
            for limb in range(count if count > 1 else 0):
                own = links[limb * len(links) // count : (limb + 1) * len(links) // count]
                limbs[own[-1][0] >> 1], carry = (own, carry), own[-1][0]
    if not limbs:
        return []
    rewriter = Rewriter(circuit)
    for node in range(circuit.first_gate, circuit.node_count):
        if node not in limbs:
            rewriter.copy(node)
            continue
        links, carry = limbs[node]
        literals = [literal for _, *pair in links for literal in pair]
        graph, bits, weights = (
            rewriter.graph,
            rewriter.images_of(literals),
            [1 << at // 2 for at in range(len(literals))],
        )
        greater, at_least = (graph.threshold(bits, weights, (1 << len(links)) - spare) for spare in (0, 1))
        (image,) = rewriter.images_of([carry])
        image = (greater, at_least)[image] if carry >> 1 == 0 else graph.majority(greater, at_least, image)
        rewriter.images[node] = image ^ links[-1][0] & 1
        rewriter.cuts[node] = sorted({literal >> 1 for literal in (*literals, carry)})
    return [rewriter.finish()]


def _chain(gates: list[Gate], uses: list[int], end: int) -> tuple[list[Link], int]:
    """Follow a chain down from its end. Give its links from the lowest, and the carry into that."""
    links: list[Link] = []
    literal = 2 * end
    while is_majority(gate := gates[literal >> 1]) and (not links or uses[literal >> 1] == 1):
        fanins = [fanin ^ literal & 1 for fanin in gate.fanins]
        x, y, carry = sorted(fanins, key=lambda fanin: (_may_link(gates[fanin >> 1]) * (uses[fanin >> 1] == 1), fanin))
        links.append((literal, x, y))
        literal = carry
    if gate.op == Op.AND and len(gate.fanins) == 2 and uses[literal >> 1] == 1:  # x & y = majority(x, y, 0)
        links.append((literal, gate.fanins[0] ^ literal & 1, gate.fanins[1] ^ literal & 1))
        literal = FALSE ^ literal & 1
    return links[::-1], literal


def _may_link(gate: Gate) -> int:
    return 2 if is_majority(gate) else int(gate.op == Op.AND and len(gate.fanins) == 2)
