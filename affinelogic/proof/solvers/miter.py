"""The formula that claims that a network, or a circuit in its place, gives the source's outputs."""

import numpy as np

from affinelogic.logic.circuit import Circuit
from affinelogic.network.network import Network
from affinelogic.proof.solvers.formula import CLAIM, RELU, STEP, SUM, Builder, Formula, Integers

_KINDS = {"relu": RELU, "identity": SUM, "step": STEP}


def miter(candidate: Network | Circuit, source: Circuit) -> Formula:
    builder = Builder(len(source.inputs))
    renamed = builder.add_circuit(source)
    expected = renamed[source.output_literals]
    if isinstance(candidate, Circuit):
        outputs = builder.add_circuit(candidate)[candidate.output_literals]
    else:
        outputs = _add_network(builder, candidate)
    if source.dont_cares is None:
        claims = builder.add_columns(CLAIM, (1, expected), (-1, outputs))
    else:
        # With f the source's output and d its don't-care: [f and not d] <= output <= [f or d].
        free, one = renamed[source.dont_cares], np.ones_like(expected)
        least = builder.add_columns(RELU, (1, expected), (-1, free))
        most = builder.add_columns(STEP, (1, expected), (1, free), (-1, one))
        below = builder.add_columns(RELU, (1, least), (-1, outputs))
        above = builder.add_columns(RELU, (-1, most), (1, outputs))
        claims = builder.add_columns(CLAIM, (1, below), (1, above))
    builder.add(SUM, np.array([0, len(claims)]), claims, np.ones_like(claims))  # a last node that depends on them all
    return builder.formula()


def _add_network(builder: Builder, network: Network) -> Integers:
    current = 2 * np.arange(1, 1 + len(network.inputs))
    for layer in network.layers:
        columns = layer.matrix[:, :-1].tocsc()
        literals = np.append(current, 1)[columns.indices]
        bias = -1 if layer.activation == "step" else 0  # [t > 0] = [t - 1 >= 0]
        current = builder.add(_KINDS[layer.activation], columns.indptr.astype(np.int64), literals, columns.data, bias)
    return current
