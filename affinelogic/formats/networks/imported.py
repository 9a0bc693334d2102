"""From the layers of a model made elsewhere to a `Network` or an `Mlp`. Every reader of models ends here."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from affinelogic.errors import AffineLogicError
from affinelogic.formats.networks import metadata
from affinelogic.formats.networks.dense import Affine
from affinelogic.network.bounds import ranges, term_totals
from affinelogic.network.forward import LARGEST
from affinelogic.network.layer import Layer
from affinelogic.network.mlp import FLOAT_TYPES, Mlp, merge_linear
from affinelogic.network.network import Network
from affinelogic.network.ports import checked_names, default_names

ACTIVATIONS = ("relu", "identity", "step", "tanh", "sigmoid")
MAX_REAL_WEIGHTS = 1 << 28  # an Mlp is dense, so these take 2 GiB


def imported(layers: Sequence[Affine], details: Mapping[str, Any], number_type: str | None = None) -> Network | Mlp:
    """Return a `Network` if the model is certain to compute as integers do, and otherwise an `Mlp`.

    `number_type` is the type that the model runs in, if it has one.
    """
    metadata.check_version(details)
    _check_layers(layers)
    if all(map(_is_integral, layers)):
        merged = merge_linear(list(layers))
        matrices = [Layer.from_weights(weights, bias, "relu").matrix for weights, bias, _ in merged]
        network = metadata.restored(matrices, {**details, "activations": [layer[2] for layer in merged]})
        if len(merged) < len(layers):  # the sums on the way must be exact too, and so must the merging, in float64
            steps = [Layer.from_weights(*layer) for layer in layers]  # type: ignore[arg-type]
            if _never_rounds(steps, number_type or "float64"):
                return network
        elif number_type is None or _never_rounds(network.layers, number_type):
            return network
    else:
        metadata.warn_of_edits(details)
    if number_type not in (None, *FLOAT_TYPES):
        raise AffineLogicError(f"the model computes in {number_type}, where it may overflow or round; use floats")
    if (count := sum(np.prod(layer.weights.shape) for layer in layers)) > MAX_REAL_WEIGHTS:
        raise AffineLogicError(f"the model has {count:,} real weights, and the limit is {MAX_REAL_WEIGHTS:,}")
    inputs, outputs = default_names(layers[0].weights.shape[0], len(layers[-1].bias))
    return Mlp(
        tuple(layer.weights.toarray().astype(np.float64, copy=False) for layer in layers),
        tuple(layer.bias.astype(np.float64) for layer in layers),
        tuple(layer.activation for layer in layers),
        checked_names(details.get("inputs", inputs), len(inputs), "input"),
        checked_names(details.get("outputs", outputs), len(outputs), "output"),
        number_type,
    ).merged()


def one_type(names: set[str]) -> str | None:
    """Return the number type that all of a model's parts share."""
    if len(names) > 1:
        raise AffineLogicError(f"the model computes in {' and '.join(sorted(names))}; convert it to one number type")
    return next(iter(names), None)


def linear(weights: NDArray[Any], bias: NDArray[Any] | None = None) -> Affine:
    """Make a layer of dense weights of any number type. They become sparse, so a large file is never held twice."""
    if weights.ndim != 2:
        raise AffineLogicError(f"weights must be a matrix, and these have shape {weights.shape}")
    rows, columns = np.nonzero(weights != 0)
    matrix = sparse.csr_array((weights[rows, columns].astype(np.float64), (rows, columns)), shape=weights.shape)
    return Affine(matrix, np.zeros(weights.shape[1]) if bias is None else bias.astype(np.float64), "identity")


def elementwise(scale: ArrayLike, shift: ArrayLike) -> Affine:
    """Make the layer `scale * x + shift`. At least one of the two has a number for each unit."""
    factors, bias = (np.array(array, np.float64).ravel() for array in np.broadcast_arrays(scale, shift))
    return Affine(sparse.diags_array(factors, format="csr"), bias, "identity")


def normalisation(mean: NDArray[Any], variance: NDArray[Any], epsilon: float, scale: Any, shift: Any) -> list[Affine]:
    """Make the layers of a batch normalisation with stored statistics."""
    with np.errstate(all="ignore"):  # weights that are not finite are reported later
        factors = np.asarray(scale, np.float64) / np.sqrt(variance.astype(np.float64) + epsilon)
    return [elementwise(1, -mean.astype(np.float64)), elementwise(factors, shift)]


def activated(layers: Sequence[Affine], activation: str) -> list[Affine]:
    """Return the layers with an activation after the last."""
    if layers[-1].activation == "identity":
        return [*layers[:-1], layers[-1]._replace(activation=activation)]
    return [*layers, elementwise(1, np.zeros(len(layers[-1].bias)))._replace(activation=activation)]


def second_class(logits: int) -> Affine:
    """Make the layer from two logits to the probability of the second class: softmax(z)[1] = sigmoid(z[1] - z[0])."""
    if logits != 2:
        raise AffineLogicError(f"a softmax is read as one bit, so it must have 2 classes, and this has {logits}")
    return linear(np.array([[-1], [1]]))._replace(activation="sigmoid")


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


def _is_integral(layer: Affine) -> bool:
    numbers = np.append(layer.weights.data, layer.bias)
    whole = (numbers == np.rint(numbers)) & (np.abs(numbers) <= LARGEST)
    return layer.activation not in ("tanh", "sigmoid") and bool(whole.all())


def _never_rounds(layers: Sequence[Layer], number_type: str) -> bool:
    """Whether the type holds every partial sum, in any order and on every row of bits."""
    limit = 2 ** FLOAT_TYPES[number_type].digits if number_type in FLOAT_TYPES else np.iinfo(number_type).max
    totals = (np.append(*term_totals(*pair)) for pair in zip(layers, ranges(layers), strict=False))
    return all(total.max(initial=0) <= min(limit, LARGEST - 1) for total in totals)
