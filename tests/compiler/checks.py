"""What the compiler's tests share: building a circuit, and checking its network or its rewrites."""

import numpy as np

import affinelogic as al
from affinelogic.logic.graph import Graph
from affinelogic.logic.simulate import simulate
from tests.circuits import mixed_rows, reference, through_matrices


def built(inputs, outputs_of):
    graph = Graph([f"x{i}" for i in range(inputs)])
    literals = outputs_of(graph, graph.input_literals)
    return graph.circuit([f"y[{i}]" for i in range(len(literals))], literals)


def proved(circuit, **options):
    network = al.compile(circuit, **options)
    rows = mixed_rows(len(circuit.inputs))
    assert np.array_equal(through_matrices(network, rows), reference(circuit, rows))
    verdict = al.verify(network, circuit)
    assert (verdict.status, verdict.ceilings_hold, verdict.notes) == ("proved", True, ())
    return network


def cost(network):
    return network.depth * (network.units + 1)


def assert_faithful(old, rewrites):
    assert rewrites
    rows = mixed_rows(len(old.inputs))
    for rewrite in rewrites:
        assert np.array_equal(reference(rewrite.circuit, rows), reference(old, rows))
        nodes = np.flatnonzero(rewrite.images >= 0)
        before, after = (2 * nodes).tolist(), rewrite.images[nodes].tolist()
        assert np.array_equal(simulate(old, rows, before), simulate(rewrite.circuit, rows, after))
        old = rewrite.circuit
