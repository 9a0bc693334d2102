"""Give a window back the outputs that wider XORs have absorbed, so that its table has few."""

from collections import defaultdict

from affinelogic.compiler.cells.windows import gates_within, windows
from affinelogic.compiler.rewriter import Rewriter, readers_of
from affinelogic.logic.circuit import Circuit, Op
from affinelogic.logic.graph import gates_of
from affinelogic.program.hints import Rewrite


def regroup_xors(circuit: Circuit) -> list[Rewrite]:
    """Make one gate of the operands that an XOR takes from one window, where that leaves it fewer outputs."""
    gates = gates_of(circuit)
    wide = [node for node, gate in enumerate(gates) if gate.op == Op.XOR and len(gate.fanins) > 2]
    if not wide or not (found := windows(circuit)):
        return []
    readers = readers_of(circuit)
    homes = {node: leaves for leaves in found[::-1] for node in gates_within(gates, readers, leaves)}
    is_wide = set(wide)
    # What leaves each window: as it is now, and if each XOR outside took its operands from there as one.
    before = defaultdict(set)
    after: dict[tuple[int, ...], dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for node, home in homes.items():
        for reader in (reader for reader in readers[node] if homes.get(reader) != home):
            before[home].add(node)
            is_outside = reader not in homes or {*home} < {*homes[reader]}
            after[home][reader if reader in is_wide and is_outside else -node].append(2 * node)
    groups = defaultdict(list)
    for home, parts in after.items():
        if len({frozenset(part) for part in parts.values()}) < len(before[home]):
            for reader, part in parts.items():
                if reader > 0 and len(part) > 1:
                    groups[reader].append(part)
    if not groups:
        return []
    rewriter = Rewriter(circuit)
    for node in range(circuit.first_gate, circuit.node_count):
        if node in groups:
            rest = set(gates[node].fanins).difference(*groups[node])
            joined = [rewriter.graph.xor(rewriter.images_of(part)) for part in groups[node]]
            rewriter.images[node] = rewriter.graph.xor(joined + rewriter.images_of(rest))
        else:
            rewriter.copy(node)
    return [rewriter.finish()]
