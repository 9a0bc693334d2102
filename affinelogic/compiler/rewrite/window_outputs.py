"""Give a window back the outputs that wider XORs have absorbed, so that its table has few."""

from collections import defaultdict

from affinelogic.compiler.cells.windows import gates_within, windows
from affinelogic.compiler.rewriter import Rewriter, readers_of
from affinelogic.logic.circuit import Circuit, Op
from affinelogic.logic.graph import gates_of
from affinelogic.program.hints import Rewrite


def regroup_xors(circuit: Circuit) -> list[Rewrite]:
    """Make one gate of the operands that an XOR takes from one window. There is no rewrite if none takes several."""
    gates = gates_of(circuit)
    wide = [node for node, gate in enumerate(gates) if gate.op == Op.XOR and len(gate.fanins) > 2]
    if not wide or not (found := windows(circuit)):
        return []
    readers = readers_of(circuit)
    homes = {node: leaves for leaves in found[::-1] for node in gates_within(gates, readers, leaves)}
    groups = {}
    for node in (node for node in wide if node not in homes):
        parts = defaultdict(list)
        for literal in gates[node].fanins:
            parts[homes.get(literal >> 1, literal)].append(literal)
        if 1 < len(parts) < len(gates[node].fanins):
            groups[node] = list(parts.values())
    if not groups:
        return []
    rewriter = Rewriter(circuit)
    for node in range(circuit.first_gate, circuit.node_count):
        if node in groups:
            rewriter.images[node] = rewriter.graph.xor(
                [rewriter.graph.xor(rewriter.images_of(x)) for x in groups[node]]
            )
        else:
            rewriter.copy(node)
    return [rewriter.finish()]
