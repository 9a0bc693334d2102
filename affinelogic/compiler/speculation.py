"""Compute what follows a late select for both of its values, and choose between the results at the outputs.

This is Shannon's expansion. It saves layers, and costs few gates where each value makes most of them idle, as the
grants of an arbiter do.
"""

from collections.abc import Collection, Iterator

import numpy as np

from affinelogic.compiler.extract.gates import extract_gates
from affinelogic.compiler.map.mapping import Mapping
from affinelogic.compiler.rewriter import Rewriter, uses_of
from affinelogic.compiler.structures import Rewritten
from affinelogic.logic.circuit import FALSE, TRUE, Circuit, Op
from affinelogic.logic.graph import Gate, gates_of
from affinelogic.program.hints import Rewrite
from affinelogic.proof.solvers.tseitin import GateSolver

FEWEST_READERS, MOST_SELECTS = 4, 3
"""A signal with fewer readers makes few gates idle. Each select doubles the cases."""
MOST_GATES, MOST_LAYERS = 1000, 8
"""A larger or deeper circuit has too many late signals for a few to matter."""
MOST_GROWTH = 0.8
"""Each select may add this share to the gates that follow the selects."""
CONFLICTS = 1000
"""An expansion is dropped if the proof of an output takes more."""


def speculated(source: Rewritten, mapping: Mapping) -> Iterator[Rewritten]:
    """Expand on the busiest signal that a mapping has late, then on the busiest two, and so on while that is cheap."""
    if (circuit := source.circuit).gate_count > MOST_GATES or mapping.layers > MOST_LAYERS or source.divisions:
        return
    uses, times = np.array(uses_of(circuit)), mapping.cover.times[: circuit.node_count]
    late = np.flatnonzero((uses >= FEWEST_READERS) & (times > 1) & (times < mapping.layers))
    selects = set[int]()
    for select in sorted(late.tolist(), key=lambda node: -uses[node])[:MOST_SELECTS]:
        selects.add(select)
        if (expanded := source.then(_expand, selects)) is source:
            return
        expanded = expanded.then(extract_gates)
        if expanded.circuit.gate_count - circuit.gate_count > MOST_GROWTH * len(selects) * _followers(circuit, selects):
            return
        yield expanded


def _followers(circuit: Circuit, selects: Collection[int]) -> int:
    found = set(selects)
    for node, gate in enumerate(gates_of(circuit)):
        if any(literal >> 1 in found for literal in gate.fanins):
            found.add(node)
    return len(found)


def _implied(gates: list[Gate], literal: int) -> dict[int, int]:
    """Give the constants that nodes must be where a literal is true. An AND that is true has only true fan-ins."""
    known, pending = dict[int, int](), [literal]
    while pending:
        if (literal := pending.pop()) >> 1 not in known:
            known[literal >> 1] = FALSE if literal & 1 else TRUE
            pending += gates[literal >> 1].fanins if gates[literal >> 1].op == Op.AND and not literal & 1 else ()
    return known


def _expand(circuit: Circuit, selects: Collection[int]) -> list[Rewrite]:
    rewriter = Rewriter(circuit)
    graph, gates, inputs = rewriter.graph, rewriter.gates, rewriter.images[: circuit.first_gate]
    outputs = sorted({node for node in (circuit.output_literals >> 1).tolist() if node >= circuit.first_gate})

    def results(known: dict[int, int], selects: Collection[int]) -> list[int]:
        """Give the outputs where some nodes are known to be constants."""
        images = [known.get(node, image) for node, image in enumerate(inputs)]
        for node in range(len(inputs), len(gates)):
            operands = [images[x >> 1] ^ x & 1 for x in gates[node].fanins]
            images.append(known[node] if node in known else graph.like(gates[node], operands))
            if node in selects and images[node] > TRUE:
                cases = (results(known | _implied(gates, 2 * node + sign), selects) for sign in (0, 1))
                return [graph.mux(images[node], *pair) for pair in zip(*cases, strict=True)]
        return [images[node] for node in outputs]

    solver = GateSolver(graph.gates)
    for node, old, new in zip(outputs, results({}, ()), results({}, selects), strict=True):
        if solver.differ(old, new, CONFLICTS) is not False:
            return []
        rewriter.images[node], rewriter.cuts[node] = new, [node]
    return [rewriter.finish()]
