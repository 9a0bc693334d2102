"""From a list network back to gates, which the mapper can cover in other ways and in other depths."""

from collections.abc import Iterator
from functools import cache

from affinelogic.compiler.resynthesis.cones import cone_of
from affinelogic.compiler.rewire.lifting import Lifted
from affinelogic.compiler.rewire.lists import ListNetwork
from affinelogic.compiler.rewriter import Rewriter
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.decision_lists import DecisionList
from affinelogic.program.hints import Rewrite
from affinelogic.program.program import Program
from affinelogic.proof.solvers.tseitin import GateSolver

CONFLICTS, PROPAGATIONS = 10_000, 20_000_000
"""A sink keeps its old gates if its proof takes more conflicts, or once all proofs have taken about two seconds."""


def regate(circuit: Circuit, program: Program, lifted: Lifted, network: ListNetwork) -> list[Rewrite]:
    """Replace the gates behind each sink by those of its lists. The network was lifted from the circuit's program."""
    rewriter, literals = Rewriter(circuit), program.literals.tolist()
    graph, gates, solver = rewriter.graph, rewriter.gates, GateSolver(rewriter.graph.gates)
    images = {node: 2 * node for node in range(circuit.first_gate)}

    def copied(literal: int, images: dict[int, int]) -> int:
        for node in cone_of(gates, [literal >> 1], images).gates:
            images[node] = graph.like(gates[node], [images[x >> 1] ^ x & 1 for x in gates[node].fanins])
        return images[literal >> 1] ^ literal & 1

    @cache
    def gate(name: int) -> int:
        if name in lifted.sources:
            return copied(literals[lifted.sources[name]], images)
        tests = [(gate(test >> 2) ^ test >> 1 & 1, test & 1) for test in network[name].tests]
        return DecisionList(tests, 1 - tests[-1][1]).gate(graph)

    for value, sink in sorted(_sinks(program, lifted), key=lambda each: network[each[1] >> 1].level):
        node, image = literals[value] >> 1, gate(sink >> 1) ^ (sink ^ literals[value]) & 1
        if node not in images and solver.work < PROPAGATIONS:
            # The old gates are copied for the solver alone. Some of them may be sinks whose turn is yet to come.
            old = copied(2 * node, dict(images))
            if solver.differ(old, image, CONFLICTS) is False:
                images[node], rewriter.cuts[node] = image, [node]
    for literal in circuit.output_literals.tolist():
        copied(literal, images)
    rewriter.images = [images.get(node, -1) for node in range(circuit.node_count)]
    return [rewriter.finish()]


def _sinks(program: Program, lifted: Lifted) -> Iterator[tuple[int, int]]:
    """Give each sink after the signal that it stands for."""
    read = [(value, sink) for form in lifted.opaque.values() for value, (_, sink) in form.items()]
    for value, sink in (*read, *zip(program.outputs.tolist(), lifted.outputs, strict=True)):
        if sink is not None:
            yield value, sink
