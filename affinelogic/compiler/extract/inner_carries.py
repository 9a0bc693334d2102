"""Free other logic from the carries inside a sum, which would keep its whole tree of adders beside the rebuilt one.

A bit of the sum is s = a ^ b ^ c, so whoever reads the carry c may read s ^ a ^ b instead.
"""

from collections.abc import Container

from affinelogic.compiler.extract.adders import ColumnSum
from affinelogic.compiler.map.order import topological_order
from affinelogic.compiler.recover.guesses import levels_of
from affinelogic.compiler.rewriter import Rewriter
from affinelogic.logic.circuit import Circuit, Op
from affinelogic.logic.graph import gates_of
from affinelogic.program.hints import Rewrite

LEAST_LEAD = 16
"""Unless a and b are so many levels earlier than the carry, they have as much of the tree behind them."""


def kept_gates(circuit: Circuit, sums: list[ColumnSum], stops: Container[int] = ()) -> set[int]:
    """Find the nodes that the outputs still read once the sums are rebuilt, without looking behind the stops."""
    gates, owners = gates_of(circuit), {bit >> 1: index for index, found in enumerate(sums) for bit in found.bits}
    kept, reached, pending = set(), set(), circuit.output_literals.tolist()
    while pending:
        if (node := pending.pop() >> 1) not in owners:
            pending += () if node in kept or node in stops else gates[node].fanins
            kept.add(node)
        elif owners[node] not in reached:
            reached.add(owners[node])
            pending += [literal for column in sums[owners[node]].operands for literal in column]
    return kept


def bypass_carries(circuit: Circuit, sums: list[ColumnSum]) -> list[Rewrite]:
    """Give one rewrite, or none if no gate that is kept reads the carry into a bit of a tall sum."""
    gates = gates_of(circuit)
    bits = [bit >> 1 for found in sums if found.is_tall for bit in found.bits if gates[bit >> 1].op == Op.XOR]
    if not bits:
        return []
    levels = levels_of(gates)
    ranked = {bit: sorted((x >> 1 for x in gates[bit].fanins), key=levels.__getitem__) for bit in bits}
    carries = {own[-1]: bit for bit, own in ranked.items() if levels[own[-1]] >= levels[own[-2]] + LEAST_LEAD}
    kept = kept_gates(circuit, sums, carries) - carries.keys()
    bypassed = {node: own for node in kept if (own := [x >> 1 for x in gates[node].fanins if x >> 1 in carries])}
    awaited = {node: [carries[carry] for carry in own] for node, own in bypassed.items()}
    order, given_up = topological_order(gates, circuit.first_gate, circuit.node_count, awaited)
    if given_up or not bypassed:
        return []
    rewriter = Rewriter(circuit)
    for node in order[order >= circuit.first_gate].tolist():
        if node not in bypassed:
            rewriter.copy(node)
            continue
        images, cut = {}, {x >> 1 for x in gates[node].fanins}
        for carry in bypassed[node]:
            beside = [x for x in gates[carries[carry]].fanins if x >> 1 != carry]
            images[carry] = rewriter.graph.xor(rewriter.images_of([2 * carries[carry], *beside]))
            cut.update(x >> 1 for x in beside)
        fanins = [images.get(x >> 1, rewriter.images[x >> 1]) ^ x & 1 for x in gates[node].fanins]
        rewriter.images[node], rewriter.cuts[node] = rewriter.graph.like(gates[node], fanins), sorted(cut)
    return [rewriter.finish()]
