"""Step perceptrons as networks: from given weights, from a function, and converted to ReLU."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from typing import Literal, Self

import numpy as np
from scipy import sparse

from affinelogic.display import Displayed
from affinelogic.errors import AffineLogicError
from affinelogic.learn.separability import BitRows, Contradiction, Separator, separate
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.simulate import unpack
from affinelogic.logic.truth_table import TruthTable, all_rows
from affinelogic.network.layer import Layer
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.program.compose import series

SecondGate = Literal["and", "nor"]
Real = int | float | str | Fraction

MAX_INPUTS, MAX_OUTPUTS = 16, 64  # each output's weights are checked on every row of the truth table
MAX_TWO_LAYER_INPUTS = 6  # each hidden unit takes an integer program for every row that is 0
MAX_DIGITS = 15
"""Scaled to integers, the magnitudes of all weights add up to less than 10^15, which float64 holds exactly."""


@dataclass(frozen=True)
class Perceptron(Displayed):
    """Outputs 1 where w·x + b > 0, else 0. It keeps its numbers exactly as they were given."""

    weights: tuple[Fraction, ...]
    bias: Fraction

    @classmethod
    def of(cls, weights: Sequence[Real], *, bias: Real | None = None, threshold: Real | None = None) -> Self:
        """From weights and either a bias b or a threshold θ = -b. A float is the decimal that it prints as."""
        if bias is not None and threshold is None:
            return cls(tuple(map(_exact, weights)), _exact(bias))
        if threshold is not None and bias is None:
            return cls(tuple(map(_exact, weights)), -_exact(threshold))
        raise AffineLogicError("a perceptron needs either a bias or a threshold, and not both")

    @property
    def scale(self) -> int:
        """The least factor that makes all its numbers whole. A positive factor changes no output."""
        return math.lcm(*(value.denominator for value in (*self.weights, self.bias)))

    def network(self, inputs: Sequence[str] | None = None, output: str = "y") -> Network:
        """One step layer, scaled to integers. By default the inputs are a, b, c and so on."""
        scale = self.scale
        *weights, bias = whole = [int(value * scale) for value in (*self.weights, self.bias)]
        if sum(map(abs, whole)) >= 10**MAX_DIGITS:
            raise AffineLogicError(f"scaled to integers, the weights need more than {MAX_DIGITS} digits; round them")
        return _network([_layer([Separator(tuple(weights), bias)])], inputs, (output,))

    def unscaled(self) -> Mlp:
        """The same layer in the numbers as they were given, for a picture."""
        network, weights = self.network(), np.array(self.weights, np.float64)[:, None]
        return Mlp((weights,), (np.array([float(self.bias)]),), ("step",), network.inputs, network.outputs)


def _exact(value: Real) -> Fraction:
    text = str(value).replace("−", "-")
    try:
        if "/" not in text and abs(Decimal(text).adjusted()) > 2 * MAX_DIGITS:
            raise AffineLogicError(f"{value} has more than {MAX_DIGITS} digits; round it")
        return Fraction(text)
    except AffineLogicError:
        raise
    except (ValueError, ArithmeticError):
        raise AffineLogicError(f"{value!r} is not a number such as 2, -0.7 or 1/3") from None


def tabulate(circuit: Circuit) -> TruthTable:
    _check_size(circuit)
    return TruthTable.of(circuit)


def _check_size(function: Circuit | TruthTable) -> None:
    inputs, outputs = len(function.inputs), len(function.outputs)
    if inputs > MAX_INPUTS or not 0 < outputs <= MAX_OUTPUTS:
        raise AffineLogicError(
            f"perceptrons are found for at most {MAX_INPUTS} inputs and 1 to {MAX_OUTPUTS} outputs, "
            f"and this has {inputs:,} and {outputs:,}"
        )


def single(table: TruthTable) -> list[Separator | Contradiction]:
    """For each output, its smallest perceptron or the reason that it has none."""
    return [separate(ones, zeros) for ones, zeros in classes(table)]


def step_network(table: TruthTable, form: SecondGate = "and") -> Network:
    """Build one layer of perceptrons if that is enough, and otherwise two. A narrower hidden layer may exist.

    Each hidden unit is 0 on some of an output's 0 rows and 1 on all its 1 rows, so the output is their AND.
    In the form "nor" the hidden units are negated. So XOR is AND(OR, NAND), or NOR(NOR, AND).
    """
    answers = single(table)
    separators = [answer for answer in answers if isinstance(answer, Separator)]
    if len(separators) == len(answers):
        return _network([_layer(separators)], table.inputs, table.outputs)
    if len(table.inputs) > MAX_TWO_LAYER_INPUTS:
        raise AffineLogicError(
            f"this needs two layers of perceptrons, which are built for at most {MAX_TWO_LAYER_INPUTS} inputs; "
            "compile it to a ReLU network instead"
        )
    factors = [
        [answer] if isinstance(answer, Separator) else _factors(*classes)
        for answer, classes in zip(answers, classes(table), strict=True)
    ]
    hidden = list(dict.fromkeys(unit for units in factors for unit in units))
    heads = [Separator(tuple(int(unit in units) for unit in hidden), 1 - len(units)) for units in factors]
    if form == "nor":
        hidden = [Separator(_negative(unit.weights), 1 - unit.bias) for unit in hidden]  # not t > 0 is 1 - t > 0
        heads = [Separator(_negative(head.weights), 1) for head in heads]
    return _network([_layer(hidden), _layer(heads)], table.inputs, table.outputs)


def centred_perceptrons(circuit: Circuit, form: SecondGate = "and") -> Network:
    """Make the smallest step network, with each line moved off the rows' points so that a picture can show it."""
    network = step_network(tabulate(circuit), form)
    # For an integer t, t > 0 exactly where 2t - 1 > 0, and 2t - 1 is never 0.
    layers = tuple(Layer.from_weights(2 * layer.weights, 2 * layer.bias - 1, "step") for layer in network.layers)
    return replace(network, layers=layers, initial_state=circuit.initial_state)


def _negative(weights: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(-weight for weight in weights)


def classes(table: TruthTable) -> list[tuple[BitRows, BitRows]]:
    """For each output, the rows on which it must be 1 and those on which it must be 0."""
    _check_size(table)
    rows = all_rows(len(table.inputs)).astype(np.int64)
    values = unpack(table.columns, len(rows)).T == 1
    cares = unpack(table.dont_cares or [0] * len(values), len(rows)).T == 0
    return [(rows[care & value], rows[care & ~value]) for value, care in zip(values, cares, strict=True)]


def _factors(ones: BitRows, zeros: BitRows) -> list[Separator]:
    """Find perceptrons whose AND is the function. Each cuts off as many of the remaining 0 rows as it can."""
    units = []
    while len(zeros):
        taken: list[int] = []
        for row in range(len(zeros)):
            if isinstance(answer := separate(ones, zeros[[*taken, row]]), Separator):
                unit = answer
                taken.append(row)
        units.append(unit)  # one corner of the cube can always be cut off
        zeros = np.delete(zeros, taken, axis=0)
    return units


def _layer(units: Sequence[Separator]) -> Layer:
    weights = np.array([unit.weights for unit in units], np.int64).T
    return Layer.from_weights(weights, [unit.bias for unit in units], "step")


def _network(layers: Sequence[Layer], inputs: Sequence[str] | None, outputs: Sequence[str]) -> Network:
    matrices = [layer.matrix for layer in layers]
    return Network.from_matrices(matrices, ["step"] * len(layers), inputs=inputs, outputs=outputs)


def to_relu(network: Network) -> Network:
    """The same function of 0/1 inputs without step units, each of which becomes one or two ReLUs."""
    stages, names, bits = [], network.inputs, True
    for index, layer in enumerate(network.layers, 1):
        last = index == network.depth
        outputs = network.outputs if last else tuple(map(str, range(layer.width)))
        layers = _ramps(layer, bits) if layer.activation == "step" else [layer]
        stages.append(Network(tuple(layers), names, outputs, precision=network.precision))
        names, bits = outputs, layer.activation == "step"
    return replace(series(*stages), initial_state=network.initial_state)


def _ramps(layer: Layer, bits: bool) -> list[Layer]:
    """For an integer t, step(t) = relu(t) - relu(t - 1). That is relu(t) if t <= 1, and 1 - relu(1 - t) if t >= 0.

    `bits` says that the layer's inputs are 0 or 1, which gives the bounds on t.
    """
    weights, bias = layer.weights, layer.bias
    capped = bits & (weights.maximum(0).sum(axis=0) + bias <= 1)
    if capped.all():
        return [replace(layer, activation="relu")]
    floored = bits & ~capped & (weights.minimum(0).sum(axis=0) + bias >= 0)
    ramps = []  # the step unit, the sign of t, the offset, and the sign in the read-out
    for unit in range(layer.width):
        ramps += [(unit, -1, 1, -1)] if floored[unit] else [(unit, 1, 0, 1), (unit, 1, -1, -1)][: 2 - int(capped[unit])]
    units, signs, offsets, readouts = np.array(ramps).T
    readout = sparse.csr_array((readouts, (np.arange(len(units)), units)), shape=(len(units), layer.width))
    return [
        Layer.from_weights(weights[:, units] * signs, bias[units] * signs + offsets, "relu"),
        Layer.from_weights(readout, floored, "identity"),
    ]
