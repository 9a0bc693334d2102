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
from affinelogic.logic.circuit import FALSE, TRUE, Circuit
from affinelogic.logic.graph import gates_of
from affinelogic.program.hints import Rewrite
from affinelogic.proof.solvers.tseitin import GateSolver

FEWEST_READERS, MOST_SELECTS = 4, 3
"""A signal with fewer readers makes few gates idle. Each select doubles the cases."""
MOST_GATES, MOST_GROWTH = 1000, 0.5
"""A larger circuit has too many late signals. Each select may add this share to the gates that follow the selects."""
CONFLICTS = 1000
"""An expansion is dropped if the proof of an output takes more."""


def speculated(source: Rewritten, mapping: Mapping) -> Iterator[Rewritten]:
    """Expand on the busiest signal that a mapping has late, then on the busiest two, and so on while that is cheap."""
    if (circuit := source.circuit).gate_count > MOST_GATES or source.divisions:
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


def _expand(circuit: Circuit, selects: Collection[int]) -> list[Rewrite]:
    rewriter = Rewriter(circuit)
    graph, gates, inputs = rewriter.graph, rewriter.gates, rewriter.images[: circuit.first_gate]
    outputs = sorted({node for node in (circuit.output_literals >> 1).tolist() if node >= circuit.first_gate})

    def results(known: list[int], selects: Collection[int]) -> list[int]:
        """Give the outputs, from the images of the first nodes."""
        images = known.copy()
        for node in range(len(known), len(gates)):
            images.append(graph.like(gates[node], [images[x >> 1] ^ x & 1 for x in gates[node].fanins]))
            if node in selects and images[node] > TRUE:
                cases = (results([*images[:node], value], selects) for value in (TRUE, FALSE))
                return [graph.mux(images[node], *pair) for pair in zip(*cases, strict=True)]
        return [images[node] for node in outputs]

    solver = GateSolver(graph.gates)
    for node, old, new in zip(outputs, results(inputs, ()), results(inputs, selects), strict=True):
        if solver.differ(old, new, CONFLICTS) is not False:
            return []
        rewriter.images[node], rewriter.cuts[node] = new, [node]
    return [rewriter.finish()]
