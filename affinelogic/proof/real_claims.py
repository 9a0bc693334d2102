"""What a solver must prove of a network with real weights that has too many inputs to try every row."""

import numpy as np
from scipy import sparse

from affinelogic.logic.circuit import Circuit
from affinelogic.network.layer import Layer
from affinelogic.network.mlp import FLOAT_TYPES
from affinelogic.network.network import Network
from affinelogic.proof.limits import GaveUp
from affinelogic.proof.reals import Real
from affinelogic.proof.solvers.formula import CLAIM, RELU, SUM, Builder, Formula, Integers
from affinelogic.proof.solvers.miter import miter


def exactness(reading: Real, circuit: Circuit) -> Formula:
    """Claim that the network gives exactly the circuit's outputs, in rationals."""
    layers, (*_, denominator) = zip(*reading.integer_layers(), strict=True)
    if denominator > 1:
        # With s(t) = [y >= t], s(d) + 2 (1 - s(0) + s(1) - s(d) + s(d + 1)) is 0 at y = 0, 1 at y = d, and else more.
        count = layers[-1].width
        each = sparse.eye_array(count, dtype=np.int64)
        cuts = np.repeat([0, 1, denominator, denominator + 1], count)
        steps = Layer.from_weights(sparse.hstack([each] * 4), 1 - cuts, "step")
        head = Layer.from_weights(sparse.vstack([-2 * each, 2 * each, -each, 2 * each]), np.full(count, 2), "identity")
        layers += steps, head
    return miter(Network(layers, circuit.inputs, circuit.outputs), circuit)


def no_rounding(reading: Real, precision: str) -> Formula:
    """Claim that the type holds every partial sum, by bounding each unit's positive terms and its negative terms."""
    kind, count = FLOAT_TYPES[precision], len(reading.mlp.inputs)
    builder, claims = Builder(count), []
    current = 2 * np.arange(1, 1 + count)
    for number, (layer, denominator) in enumerate(reading.integer_layers(), 1):
        plain = layer.activation == "relu" or (layer.activation == "identity" and number == reading.mlp.depth)
        if not plain or denominator > 1 << -kind.lowest:
            raise GaveUp(f"rounding in {precision} can't be ruled out")
        columns = layer.matrix[:, :-1].tocsc()
        terms = columns.indptr.astype(np.int64), np.append(current, 1)[columns.indices]
        for sign in (1, -1):
            excess: Integers = builder.add(RELU, *terms, np.maximum(sign * columns.data, 0), -(2**kind.digits))
            claims.append(builder.add_columns(CLAIM, (1, excess)))
        current = builder.add(RELU, *terms, columns.data)
    every = np.concatenate(claims)
    builder.add(SUM, np.array([0, len(every)]), every, np.ones_like(every))  # a last node that depends on them all
    return builder.formula()
