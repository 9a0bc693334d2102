"""Networks with real weights: trained here, or made elsewhere."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from affinelogic.display import Displayed
from affinelogic.network.layer import Values, activate
from affinelogic.network.rows import as_reals


class FloatType(NamedTuple):
    """A floating-point type holds the multiples of 2^lowest below 2^top that have at most `digits` binary digits."""

    digits: int
    lowest: int
    top: int

    def rounded(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        last_place = np.maximum(np.frexp(values)[1] - self.digits, self.lowest)
        nearest = np.ldexp(np.rint(np.ldexp(values, -last_place)), last_place)
        return np.where(np.frexp(nearest)[1] > self.top, np.copysign(np.inf, values), nearest)


FLOAT_TYPES = {
    "bfloat16": FloatType(8, -133, 128),
    "float16": FloatType(11, -24, 16),
    "float32": FloatType(24, -149, 128),
    "float64": FloatType(53, -1074, 1024),
}


@dataclass(frozen=True, eq=False)
class Mlp(Displayed):
    """`next = activation(current @ weights + bias)`, layer by layer. Nothing about it is promised to be exact."""

    weights: tuple[NDArray[np.float64], ...]
    biases: tuple[NDArray[np.float64], ...]
    activations: tuple[str, ...]
    """Each is "relu", "identity", "step", "tanh" or "sigmoid"."""
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    precision: str | None = None
    """The floating-point type that it runs in. With none, each weight stands for the decimal that it prints as."""
    unmerged: "Mlp | None" = field(default=None, init=False, repr=False)
    """The layers before `merged` multiplied the linear ones together, which may round differently."""

    @property
    def matrices(self) -> list[NDArray[np.float64]]:
        """The augmented matrices."""
        pairs = zip(self.weights, self.biases, strict=True)
        return [np.block([[weights, np.zeros((len(weights), 1))], [bias, 1.0]]) for weights, bias in pairs]

    @property
    def layers(self) -> list[tuple[NDArray[np.float64], NDArray[np.float64], str]]:
        """The weights, bias and activation of each layer."""
        return list(zip(self.weights, self.biases, self.activations, strict=True))

    @property
    def depth(self) -> int:
        return len(self.weights)

    @property
    def units(self) -> int:
        """Hidden units in all."""
        return sum(map(len, self.biases[:-1]))

    def __call__(self, rows: ArrayLike) -> NDArray[np.float64]:
        """The outputs for one row of real inputs, or for each of several."""
        return (self.unmerged or self).trace(rows)[-1].after

    def trace(self, rows: ArrayLike) -> list[Values]:
        """Every layer's values, before and after its activation, each rounded to the precision."""
        current, trace = self._rounded(as_reals(rows, self.inputs)), []
        for weights, bias, activation in self.layers:
            before = self._rounded(current @ weights + bias)
            current = self._rounded(activate(activation, before))
            trace.append(Values(before, current))
        return trace

    def merged(self) -> "Mlp":
        """Return the same network with each linear hidden layer multiplied into the next."""
        if "identity" not in self.activations[:-1]:
            return self
        weights, biases, activations = zip(*merge_linear(self.layers), strict=True)
        result = Mlp(weights, biases, activations, self.inputs, self.outputs, self.precision)
        object.__setattr__(result, "unmerged", self)
        for array in weights + biases:
            array.flags.writeable = False  # an edit would not reach the unmerged layers
        return result

    def _rounded(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.precision in (None, "float32", "float64"):  # NumPy's own conversion is far quicker
            return values.astype(self.precision or "float64", copy=False).astype(np.float64, copy=False)
        return FLOAT_TYPES[self.precision].rounded(values)


def merge_linear(layers: list[Any]) -> list[tuple[Any, NDArray[Any], str]]:
    """Multiply each linear hidden layer into the next. A layer is (weights, bias, activation), dense or sparse."""
    merged = layers[:1]
    for weights, bias, activation in layers[1:]:
        if merged[-1][2] == "identity":
            earlier_weights, earlier_bias, _ = merged.pop()
            weights, bias = earlier_weights @ weights, earlier_bias @ weights + bias
        merged.append((weights, bias, activation))
    return merged
