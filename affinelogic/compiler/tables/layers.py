"""Programs from flat sums. `order` says which of the distinct outputs each of the network's outputs is."""

import numpy as np
from scipy import sparse

from affinelogic.compiler.tables.expansion import Expansion, Integers
from affinelogic.network.layer import Activation, Layer
from affinelogic.program.joining import program_of
from affinelogic.program.program import Program


def two_layers(sums: Expansion, order: Integers) -> Program:
    """Build the program of sums that are 1 where the output is, and at most 0 elsewhere."""
    head: Activation = "relu" if sums.floors.any() else "identity"
    outputs = Layer.from_weights(sums.readouts[:, order], sums.offsets[order], head, np.ones_like(order))
    return program_of([_hidden(sums), outputs])


def three_layers(sums: Expansion, order: Integers) -> Program:
    """Build the program of sums that are positive exactly where the output is 1."""
    # [t >= 1] = relu(1 - relu(1 - t)) for integer t
    shortfalls = Layer.from_weights(-sums.readouts, 1 - sums.offsets, "relu", 1 - sums.floors)
    picks = sparse.eye_array(shortfalls.width, dtype=np.int64, format="csc")[:, order]
    outputs = Layer.from_weights(-picks, np.ones_like(order), "relu", np.ones_like(order))
    return program_of([_hidden(sums), shortfalls, outputs])


def _hidden(sums: Expansion) -> Layer:
    return Layer.from_weights(sums.weights.T, sums.biases, "relu", sums.ceilings)
