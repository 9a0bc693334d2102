"""A network's numbers as a person would write them: whole, as exact fractions, or else rounded."""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from affinelogic.network.layer import Values, activate
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.network.printing import decimal

MAX_DENOMINATOR = 10_000  # this admits four decimals, and hardly ever matches a trained weight by chance
PLACES = 3


def written(value: int | float | Fraction) -> int | str:
    """Write a float rounded, and any other number exactly."""
    if value == int(value):
        return int(value)
    return f"{value:z.{PLACES}f}" if isinstance(value, float) else decimal(value)


def entries(values: NDArray[Any]) -> list[list[int | str]]:
    return [[written(value) for value in row] for row in values.tolist()]


def weights_of(network: Network | Mlp) -> list[NDArray[Any]]:
    """The augmented matrices. Real weights become fractions if every one of them stands for a simple fraction."""
    if isinstance(network, Network):
        return [layer.matrix.toarray() for layer in network.layers]
    exact = [np.vectorize(_fraction, [object])(matrix) for matrix in network.matrices]
    return network.matrices if any(None in matrix for matrix in exact) else exact


def is_rounded(network: Network | Mlp) -> bool:
    """Whether the network's values can only be written approximately."""
    return bool({"tanh", "sigmoid"} & set(network.activations)) or weights_of(network)[0].dtype.kind == "f"


def values_of(network: Network | Mlp, rows: NDArray[np.uint8]) -> list[Values]:
    """Each layer's values on some rows, computed exactly where the weights and activations allow it."""
    if isinstance(network, Network) or is_rounded(network):
        return network.trace(rows)
    trace, current = [], rows.astype(object)
    for matrix, activation in zip(weights_of(network), network.activations, strict=True):
        sums = current @ matrix[:-1, :-1] + matrix[-1, :-1]
        current = activate(activation, sums)
        trace.append(Values(sums, current))
    return trace


def _fraction(weight: float) -> Fraction | None:
    """Find the simple fraction that gives this weight when it is stored as float64 or as float32."""
    near = Fraction(weight).limit_denominator(MAX_DENOMINATOR)
    return near if weight in (float(near), float(np.float32(near))) else None
