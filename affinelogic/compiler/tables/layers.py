"""The matrices of a flat network. `order` says which of the distinct outputs each of the network's outputs is."""

import numpy as np
from scipy import sparse

from affinelogic.compiler.tables.expansion import Expansion, Integers, Target
from affinelogic.network.layer import Activation, Layer


def one_layer(target: Target, order: Integers) -> tuple[Layer] | None:
    """Conjunctions of literals, if the smallest cube around each on-set misses the off-set."""
    weights = np.zeros((target.inputs, target.outputs), np.int64)
    shifts = np.arange(target.inputs)
    for output in np.flatnonzero(target.on.any(axis=1)):
        rows, off_rows = np.flatnonzero(target.on[output]), np.flatnonzero(target.off[output])
        ones, zeros = np.bitwise_and.reduce(rows), np.bitwise_and.reduce(~rows)
        if (off_rows & (ones | zeros) == ones).any():
            return None
        weights[:, output] = (ones >> shifts & 1) - (zeros >> shifts & 1)
    biases = target.on.any(axis=1) - (weights > 0).sum(axis=0)
    head: Activation = "relu" if (np.count_nonzero(weights, axis=0) > 1).any() else "identity"
    return (Layer.from_weights(weights[:, order], biases[order], head, np.ones_like(order)),)


def two_layers(sums: Expansion, order: Integers) -> tuple[Layer, Layer]:
    """For sums that are 1 where the output is, and at most 0 elsewhere."""
    head: Activation = "relu" if sums.floors.any() else "identity"
    return _hidden(sums), Layer.from_weights(sums.readouts[:, order], sums.offsets[order], head, np.ones_like(order))


def three_layers(sums: Expansion, order: Integers) -> tuple[Layer, Layer, Layer]:
    """For sums that are positive exactly where the output is 1."""
    # [t >= 1] = relu(1 - relu(1 - t)) for integer t
    shortfalls = Layer.from_weights(-sums.readouts, 1 - sums.offsets, "relu", 1 - sums.floors)
    picks = sparse.eye_array(shortfalls.width, dtype=np.int64, format="csc")[:, order]
    return _hidden(sums), shortfalls, Layer.from_weights(-picks, np.ones_like(order), "relu", np.ones_like(order))


def _hidden(sums: Expansion) -> Layer:
    return Layer.from_weights(sums.weights.T, sums.biases, "relu", sums.ceilings)
