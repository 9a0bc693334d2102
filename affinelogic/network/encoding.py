"""Other encodings of a network's ports, folded into its first and last matrices."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from numbers import Integral

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affinelogic.errors import AffineLogicError
from affinelogic.logic.ports import group_ports
from affinelogic.network.layer import Layer
from affinelogic.network.mlp import FLOAT_TYPES, Mlp
from affinelogic.network.network import Network
from affinelogic.network.precision import PRECISIONS, exact_types
from affinelogic.wording import listing

MARGIN = 16
"""The right logit leads by this much, so that softmax gives it over 0.9999. Scaling by a power of two never rounds."""
MAX_VALUES = 1 << 16
"""A word has at most this many tokens or classes, as a large vocabulary does."""
MAX_WEIGHTS = 1 << 28
"""The weights are dense, so this many take 2 GiB."""

Sizes = int | Mapping[str, int] | None


@dataclass(frozen=True, eq=False)
class Encoded(Mlp):
    """A network with encoded ports. Its hidden units are those of the original, on the row that was encoded."""

    original: Network = field(kw_only=True)
    exact_in: tuple[str, ...] = field(kw_only=True)
    """The floating-point types in which it is certain to be exact."""

    def export_type(self, asked: str | None) -> str:
        chosen = asked or ("float32" if "float32" in self.exact_in else "float64")
        if chosen not in self.exact_in:
            others = listing(self.exact_in) or "no type"
            raise AffineLogicError(f"the encoded network may not be exact in {chosen}; it is in {others}")
        return chosen


def encode(network: Network, *, inputs: str = "bits", outputs: str = "bits", values: Sizes = None) -> Encoded:
    """Fold encodings into a network, for `to_torch` or `save`.

    `inputs` is "bits", "signs" for -1 and +1, or "one-hot" for a token for each value of each word. `outputs` is
    "bits", or "logits" for a score for each value of each word. `values` is how many values the words have, as one
    number or by name; by default each has all that its bits allow.
    """
    if not isinstance(network, Network) or "step" in network.activations:
        raise AffineLogicError("expected an exact ReLU network to encode")
    if inputs not in ("bits", "signs", "one-hot") or outputs not in ("bits", "logits"):
        raise AffineLogicError('the inputs are "bits", "signs" or "one-hot", and the outputs "bits" or "logits"')
    encoded = network.inputs * (inputs == "one-hot"), network.outputs * (outputs == "logits")
    words = [word.name for ports in encoded for word in group_ports(ports)]
    if isinstance(values, Mapping) and (unknown := [str(name) for name in values if name not in words]):
        raise AffineLogicError(f"no word {listing(unknown)} is encoded; those that are: {listing(words) or 'none'}")
    input_names, tokens = _tokens(encoded[0], values)
    output_names, classes = _tokens(encoded[1], values)
    widths = [len(input_names or network.inputs), *(layer.width for layer in network.layers), len(output_names)]
    if np.dot(widths[:-1], widths[1:]) + widths[-3] * widths[-1] > MAX_WEIGHTS:
        raise AffineLogicError(f"the encoded network would have more than the limit of {MAX_WEIGHTS:,} dense weights")
    layers = _with_logits(network, classes) if output_names else network.layers
    weights, biases = (
        [layer.weights.toarray().astype(np.float64) for layer in layers],
        [layer.bias.astype(np.float64) for layer in layers],
    )
    types = [name for name in exact_types(replace(network, layers=layers)) if name in FLOAT_TYPES]
    if inputs == "signs":  # x = (s + 1) / 2, so twice every number is whole
        weights[0], biases[0] = weights[0] / 2, biases[0] + weights[0].sum(axis=0) / 2
        types = [name for name in types if _fit(2 * weights[0], 2 * biases[0], [1] * len(weights[0]), name)]
    elif input_names:
        weights[0] = np.maximum(tokens, 0) @ weights[0]
        lengths = [sum(1 for _ in group) for _, group in groupby(name.rpartition("=")[0] for name in input_names)]
        types = [name for name in types if _fit(weights[0], biases[0], lengths, name)]
    if output_names:
        weights[-1], biases[-1] = MARGIN * weights[-1], MARGIN * biases[-1]
        types = [name for name in types if name != "float16" or np.abs(layers[-1].matrix.data).max() * MARGIN < 2**15]
    activations, ports = (
        tuple(x.activation for x in layers),
        (input_names or network.inputs, output_names or network.outputs),
    )
    return Encoded(tuple(weights), tuple(biases), activations, *ports, original=network, exact_in=tuple(types))


def _tokens(ports: Sequence[str], values: Sizes) -> tuple[tuple[str, ...], NDArray[np.int64]]:
    """The name of each value of each word, and a row for it: 1 or -1 at that word's ports, as the bit is 1 or 0."""
    names, blocks = list[str](), [np.zeros((0, len(ports)), np.int64)]
    for word in group_ports(ports):
        most = 1 << len(word.positions)
        size = values.get(word.name, most) if isinstance(values, Mapping) else most if values is None else values
        if not isinstance(size, Integral) or not 1 <= size <= min(most, MAX_VALUES):
            raise AffineLogicError(f"{word.name} can have 1 to {min(most, MAX_VALUES):,} values, not {size!r}")
        names += [f"{word.name}={value}" for value in range(size)]
        blocks.append(np.zeros((size, len(ports)), np.int64))
        places = np.arange(len(word.positions)).clip(max=MAX_VALUES.bit_length())
        blocks[-1][:, word.positions] = 2 * (np.arange(size)[:, None] >> places & 1) - 1
    return tuple(names), np.vstack(blocks)


def _with_logits(network: Network, classes: NDArray[np.int64]) -> tuple[Layer, ...]:
    """A class scores the number of its word's output bits that agree with it. A ReLU head has to keep its layer."""
    scores = Layer.from_weights(classes.T, (classes < 0).sum(axis=1), "identity", np.abs(classes).sum(axis=1))
    *hidden, head = network.layers
    if head.ceilings is None or head.ceilings.max(initial=0) > 1:
        scores = replace(scores, ceilings=None)
    if head.activation != "identity":
        return *hidden, head, scores
    return *hidden, replace(scores, matrix=sparse.csr_array(head.matrix @ scores.matrix))


def _fit(weights: NDArray[np.float64], bias: NDArray[np.float64], lengths: list[int], name: str) -> bool:
    """Whether a first matrix is exact in a type, if its rows come in groups of which only one is used at a time."""
    numbers, limits = np.abs(np.append(weights, bias)).astype(np.int64), PRECISIONS[name]
    if limits.scales:
        numbers //= np.maximum(numbers & -numbers, 1)
    totals = sum(part.max(axis=0, initial=0) for part in np.split(np.abs(weights), np.cumsum(lengths))) + np.abs(bias)
    return bool(numbers.max(initial=0) <= limits.largest and totals.max(initial=0) <= limits.largest_sum)
