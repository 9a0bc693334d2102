"""Networks as frameworks hold them: dense weights with the biases apart, in one number type."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from affinelogic.errors import AffineLogicError
from affinelogic.formats.networks import metadata
from affinelogic.network.forward import LARGEST
from affinelogic.network.layer import Layer
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.network.ports import checked_names, default_names
from affinelogic.network.precision import exact_types, fits, obstacle

ACTIVATIONS = ("relu", "identity", "step", "tanh", "sigmoid")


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
    if isinstance(network, Mlp):
        if asked == "int8":
            raise AffineLogicError("a network with real weights can't be held in int8")
        return asked or "float32"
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


def imported(layers: Sequence[Affine], details: Mapping[str, Any]) -> Network | Mlp:
    """Return a `Network` if the layers are integral, else an `Mlp`. A linear hidden layer is merged into the next."""
    metadata.check_version(details)
    _check_layers(layers)
    merged = [layers[0]]
    for layer in layers[1:]:
        if merged[-1].activation == "identity":
            weights, bias, _ = merged.pop()
            layer = Affine(weights.astype(np.float64) @ layer.weights, bias @ layer.weights + layer.bias, layer[2])
        merged.append(layer)
    weights, biases, activations = zip(*merged, strict=True)
    if {"tanh", "sigmoid"}.isdisjoint(activations) and all(map(_is_integral, weights + biases)):
        matrices = [Layer.from_weights(*layer[:2], "relu").matrix for layer in merged]
        return metadata.restored(matrices, {**details, "activations": activations})
    inputs, outputs = default_names(weights[0].shape[0], len(biases[-1]))
    return Mlp(
        tuple(_dense(array) for array in weights),
        tuple(_dense(array) for array in biases),
        activations,
        checked_names(details.get("inputs", inputs), len(inputs), "input"),
        checked_names(details.get("outputs", outputs), len(outputs), "output"),
    )


def compact(weights: NDArray[Any]) -> sparse.csr_array:
    """Convert dense weights of any number type to sparse float64, so that a large file is never held twice."""
    if weights.ndim != 2:
        raise AffineLogicError(f"weights must be a matrix, and these have shape {weights.shape}")
    rows, columns = np.divmod(np.flatnonzero(weights != 0), max(weights.shape[1], 1))
    return sparse.csr_array((weights[rows, columns].astype(np.float64), (rows, columns)), shape=weights.shape)


def _check_layers(layers: Sequence[Affine]) -> None:
    if not layers:
        raise AffineLogicError("a network needs at least one matrix")
    for number, (weights, bias, activation) in enumerate(layers, 1):
        if activation not in ACTIVATIONS:
            raise AffineLogicError(f"layer {number} has the activation {activation!r}; use {', '.join(ACTIVATIONS)}")
        if bias.shape != weights.shape[1:]:
            raise AffineLogicError(f"layer {number} has {weights.shape[1]} units but {bias.size} biases")
        if number > 1 and weights.shape[0] != (given := len(layers[number - 2].bias)):
            raise AffineLogicError(f"layer {number} takes {weights.shape[0]} values, but the one before gives {given}")
        if not (np.isfinite(weights.data).all() and np.isfinite(bias).all()):
            raise AffineLogicError(f"layer {number} has a weight that is not a finite number")


def _is_integral(array: Any) -> bool:
    values = array.data if sparse.issparse(array) else array
    return bool(((values == np.rint(values)) & (np.abs(values) <= LARGEST)).all())


def _dense(array: Any) -> NDArray[np.float64]:
    return np.asarray(array.toarray() if sparse.issparse(array) else array, np.float64)
