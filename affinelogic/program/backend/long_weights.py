"""Keep weights and biases within the significant bits of a float."""

from itertools import pairwise

import numpy as np
from scipy import sparse

from affinelogic.network.layer import Layer
from affinelogic.program.backend.emission import Emitted
from affinelogic.program.program import ONE


def with_long_weights_split(emitted: Emitted, largest: int) -> Emitted:
    """Where a weight has too many bits, move the high ones onto a copy of the unit that it multiplies.

    For a bias, that is a unit that is always 1.
    """
    layers, (count, values) = list(emitted.layers), emitted.units.shape
    stops = np.cumsum([0, *(layer.width for layer in layers)])
    claims = [np.arange(start, stop) for start, stop in pairwise(stops)]  # rows of `units`; row `count` is the constant
    for index in range(len(layers) - 1, 0, -1):
        layer, before = layers[index], layers[index - 1]
        is_long = np.abs(layer.matrix.data // (layer.matrix.data & -layer.matrix.data)) > largest
        if not is_long.any():
            continue
        high = layer.matrix.copy()
        high.data = np.where(is_long, high.data - np.fmod(high.data, largest), 0)
        copied = np.unique(high.nonzero()[0])
        low = (layer.matrix - high)[:, :-1]
        weights = sparse.vstack([low[:-1], high[copied, :-1]])
        layers[index] = Layer.from_weights(weights, low[-1:].toarray()[0], layer.activation, layer.ceilings)

        units = np.append(np.arange(before.width), copied)
        wider = before.matrix[:, units]
        ceilings = None if before.ceilings is None else np.append(before.ceilings, 1)[units]
        layers[index - 1] = Layer.from_weights(wider[:-1], wider[-1:].toarray()[0], before.activation, ceilings)
        claims[index - 1] = np.append(claims[index - 1], count)[units]
    one = sparse.csr_array(([1], ([0], [ONE])), shape=(1, values), dtype=np.int64)
    return emitted._replace(
        layers=tuple(layers), units=sparse.vstack([emitted.units, one], "csr")[np.concatenate(claims)]
    )
