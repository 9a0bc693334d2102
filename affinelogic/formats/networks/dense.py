"""Networks as frameworks hold them: dense weights with the biases apart, in one number type."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from affinelogic.errors import AffineLogicError
from affinelogic.network.encoding import Encoded
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.network.precision import exact_types, fits, obstacle


class Affine(NamedTuple):
    """`activation(current @ weights + bias)`. The weights are dense or sparse."""

    weights: Any
    bias: NDArray[Any]
    activation: str

    def transposed(self, dtype: DTypeLike) -> NDArray[Any]:
        """The weights with a row for each unit, as `torch.nn.Linear` has them."""
        if not sparse.issparse(self.weights):
            return np.ascontiguousarray(self.weights.T, dtype)
        entries, dense = self.weights.tocoo(), np.zeros(self.weights.shape[::-1], dtype)
        dense[entries.col, entries.row] = entries.data
        return dense


def affine_layers(network: Network | Mlp) -> Iterator[Affine]:
    if isinstance(network, Mlp):
        return map(Affine, network.weights, network.biases, network.activations)
    return (Affine(layer.weights, layer.bias, layer.activation) for layer in network.layers)


def export_type(network: Network | Mlp, asked: str | None, offered: Sequence[str]) -> str:
    """Choose a number type that the network is exact in: by default float32 or else float64."""
    if "step" in network.activations:
        raise AffineLogicError("frameworks have no step unit; convert the network to ReLU, or save it as .json")
    if asked is not None and asked not in offered:
        raise AffineLogicError(f"this format has no number type {asked!r}; choose from {', '.join(offered)}")
    if isinstance(network, Encoded):
        return network.export_type(asked)
    if isinstance(network, Mlp):
        if asked == "int8":
            raise AffineLogicError("a network with real weights can't be held in int8")
        return asked or ("float64" if network.precision == "float64" else "float32")
    if asked is None and fits(network, "float32"):
        return "float32"
    chosen = asked or "float64"
    if reason := obstacle(network, chosen):
        others = [name for name in exact_types(network) if name in offered]
        way_out = f"export it as {' or '.join(others)}" if others else "save it as .npz or .json"
        raise AffineLogicError(
            f"the network may not be exact in {chosen}: {reason}. Compile it with the precision {chosen}, or {way_out}"
        )
    return chosen


def dense_bytes(network: Network | Mlp, itemsize: int) -> int:
    """Work out the size of the dense weights and biases without making them."""
    if isinstance(network, Mlp):
        return itemsize * sum(array.size for array in (*network.weights, *network.biases))
    return itemsize * sum(layer.matrix.shape[0] * layer.width for layer in network.layers)


def check_size(size: int, limit: int, holder: str) -> None:
    if size > limit:
        raise AffineLogicError(
            f"the dense weights take {size / 2**30:.1f} GiB, and {holder} holds at most {limit / 2**30:.0f} GiB. "
            "Keep them sparse: save the network as .npz or .json, or use to_torch(network, sparse=True)"
        )
