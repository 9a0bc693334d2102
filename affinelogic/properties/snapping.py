"""The network on which a verifier decides a property, over real inputs and with some tolerance.

A network is exact only on bits, and may amplify the smallest error without limit. So two layers in front *snap* each
input: with u = k (x - 1/2), the unit s = relu(1 - relu(1 - u)) is exactly 0 for u <= 0 and exactly 1 for u >= 1. That
is so in floating point too, since k is a power of two and rounding keeps the order of numbers.

A fixed input stays well away from the ramp 0 < u < 1. A free input ranges over all of [0, 1], so it has a *guard*,
g = relu(2 - relu(1 - u) - relu(u)), which is 1 on the whole ramp. The last output is the sum of the guards, and the
property keeps it to 1/2. So wherever the property is even nearly met, the network behind sees exact bits.
"""

import math

import numpy as np
from scipy import sparse

from affinelogic.formats.networks.dense import Affine, affine_layers
from affinelogic.properties.property import Property

_OUTPUT_TOLERANCE = 0.25  # each bound on an output is 1/2 from the values that break it, less the guard's rounding


def tolerance(asked: Property) -> float:
    """Return how far all the bounds of the property can be loosened without changing its answer."""
    return min(_OUTPUT_TOLERANCE, 0.5 - asked.margin - 1 / _slope(asked)) if asked.fixed else _OUTPUT_TOLERANCE


def _slope(asked: Property) -> int:
    """Return k, so that the ramp takes at most half of the room between 1/2 and a fixed input's range."""
    return 1 << math.ceil(math.log2(2 / (0.5 - asked.margin))) if asked.fixed else 8


def snapped(asked: Property) -> list[Affine]:
    """Return the network's layers behind the snapping layers, with the sum of the guards if some inputs are free."""
    count, free, slope = len(asked.network.inputs), len(asked.free), _slope(asked)
    each = sparse.eye_array(count, format="csr")
    chosen = each[:, asked.free]
    ramps = sparse.hstack([-slope * each, slope * chosen]), np.repeat([slope / 2 + 1, -slope / 2], [count, free])
    bits = sparse.block_array([[-each, -chosen], [None, -sparse.eye_array(free)]]), np.repeat([1, 2], [count, free])
    layers = [Affine(*ramps, "relu"), Affine(*bits, "relu")]
    for number, layer in enumerate(affine_layers(asked.network)):
        guards = np.ones((1 if number else free, 1))
        beside = sparse.block_diag([layer.weights, guards]), np.append(layer.bias, 0)
        layers.append(Affine(*beside, layer.activation) if free else layer)
    return layers
