"""The number types that a network is exact in, for every 0/1 input and every order of summation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from affinelogic.errors import AffineLogicError
from affinelogic.network.bounds import Range, ranges, term_totals
from affinelogic.network.forward import LARGEST
from affinelogic.network.layer import Layer


class Layered(Protocol):
    """A network, or anything else that has layers."""

    @property
    def layers(self) -> tuple[Layer, ...]: ...


@dataclass(frozen=True)
class Precision:
    largest: int
    """The bound on the magnitude of weights and activations."""
    largest_sum: int
    """The bound on the magnitude of partial sums."""
    largest_bias: int
    scales: bool = False
    """Whether a weight or a bias may also be one within its bound times a power of two."""


PRECISIONS = {
    "int8": Precision(127, 2**31 - 1, 2**31 - 1),
    "bfloat16": Precision(2**8, 2**8, 2**8),
    "float16": Precision(2**11, 2**11, 2**11),
    "float32": Precision(2**11, 2**24, 2**11, scales=True),  # a GPU may round it to the 11 bits of TF32
    "float64": Precision(2**53, 2**53, 2**53),
}
"""From the narrowest to the widest."""


class _Demands(NamedTuple):
    """The largest magnitudes in one layer."""

    weight: int
    bias: int
    activation: int
    partial_sum: int


def precision_named(name: str) -> Precision:
    if not isinstance(name, str) or name not in PRECISIONS:
        raise AffineLogicError(f"unknown precision {name!r}; choose from {', '.join(PRECISIONS)}")
    return PRECISIONS[name]


def fits(network: Layered, name: str) -> bool:
    """Whether the network is certain to be exact in the type."""
    return obstacle(network, name) is None


def exact_types(network: Layered) -> list[str]:
    """Every type that the network is certain to be exact in, the narrowest first."""
    demands = _demands(network.layers)
    return [name for name in PRECISIONS if _obstacle(network.layers, demands, PRECISIONS[name]) is None]


def obstacle(network: Layered, name: str) -> str | None:
    """Why the network may be inexact in the type, or None if it fits."""
    return _obstacle(network.layers, _demands(network.layers), precision_named(name))


def _demands(layers: Sequence[Layer]) -> list[_Demands]:
    found = ranges(layers)
    return list(map(_layer_demands, layers, found, found[1:]))


def _layer_demands(layer: Layer, incoming: Range, outgoing: Range) -> _Demands:
    groups = *_weights_and_biases(layer), np.append(*outgoing), np.append(*term_totals(layer, incoming))
    return _Demands(*map(_magnitude, groups))


def _obstacle(layers: Sequence[Layer], demands: Sequence[_Demands], precision: Precision) -> str | None:
    limits = precision.largest, precision.largest_bias, precision.largest, precision.largest_sum
    kinds = "a weight", "a bias", "an activation", "a partial sum"
    for number, (layer, needs) in enumerate(zip(layers, demands, strict=True), 1):
        if precision.scales and max(needs.weight, needs.bias) > precision.largest:
            weight, bias = (_magnitude(values // (values & -values)) for values in _weights_and_biases(layer))
            needs = needs._replace(weight=weight, bias=bias)
        for kind, need, limit in zip(kinds, needs, limits, strict=True):
            if need > limit:
                size = "with no known bound" if need >= LARGEST else f"that needs integers up to {need:,}"
                return f"matrix {number} has {kind} {size}, and the limit is {limit:,}"
    return None


def _weights_and_biases(layer: Layer) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    last_row = layer.matrix.indptr[-2]
    return layer.matrix.data[:last_row], layer.matrix.data[last_row:]


def _magnitude(values: NDArray[np.int64]) -> int:
    return max(int(values.max(initial=0)), -int(values.min(initial=0)))
