"""Fitting a network with one hidden layer by stochastic gradient descent, many runs at once.

Every array has the run as its first axis. Run i draws its start and its shuffles from the seed `seed + i` alone,
so it can be repeated by itself.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from affinelogic.display import Displayed
from affinelogic.errors import AffineLogicError
from affinelogic.jit import compiled
from affinelogic.learn.descent import ACTIVATIONS, Reals, descend
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.simulate import simulate
from affinelogic.logic.truth_table import counting_rows
from affinelogic.network.layer import activate
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.wording import counted

MAX_INPUTS = 10  # every epoch visits every row of the truth table
MAX_VALUES = 1 << 24  # numbers in any one array, over all runs, which is 128 MB
CHECKPOINTS = 200  # measurements of the loss, which are enough for a smooth curve
SHUFFLED_AT_ONCE = 256  # rows: one call of the generator for each epoch would cost more than the epoch
MOST_INTERPRETED = 250_000  # derivatives: up to here, plain Python finishes before Numba would have loaded


@dataclass(frozen=True)
class Recipe:
    """How to train. The outputs are always sigmoids, the loss is cross-entropy, and the start is Glorot-uniform."""

    width: int = 2
    activation: str = "tanh"
    rate: float = 0.1
    epochs: int = 2000
    batch: int = 1
    seed: int = 0

    def __post_init__(self) -> None:
        if self.activation not in ACTIVATIONS:
            raise AffineLogicError(f"unknown activation {self.activation!r}; choose from {', '.join(ACTIVATIONS)}")
        for name, least in (("width", 1), ("epochs", 1), ("batch", 1), ("seed", 0)):
            _check_count(name, getattr(self, name), least)
        if not isinstance(self.rate, Real) or not 0 < self.rate < math.inf:
            raise AffineLogicError(f"the learning rate must be a positive number, not {self.rate}")


class Examples(NamedTuple):
    """Rows of a truth table. `cares` is 0 where an output may be anything, and 1 elsewhere."""

    rows: Reals
    targets: Reals
    cares: Reals


class Parameters(NamedTuple):
    """Weights are runs x sources x units, and biases runs x 1 x units."""

    hidden_weights: Reals
    hidden_biases: Reals
    output_weights: Reals
    output_biases: Reals


@dataclass(frozen=True, eq=False, repr=False)
class Training(Displayed):
    """The weights, losses and predictions of each run."""

    circuit: Circuit
    recipe: Recipe
    examples: Examples
    """The whole truth table, with the last input changing fastest."""
    parameters: Parameters
    epochs: NDArray[np.int64]
    """The epochs after which the loss was measured, from 0 to the last."""
    losses: Reals
    """Runs x measured epochs."""
    predictions: Reals
    """Runs x rows x outputs."""
    exact: Network | None = None
    """The compiled network of the same function, for comparison."""

    @property
    def wrong(self) -> NDArray[np.bool_]:
        """Runs x rows: whether an output, read as 1 above 0.5, differs from the function."""
        misses = ((self.predictions > 0.5) != self.examples.targets) * self.examples.cares
        return misses.sum(axis=2) > 0

    @property
    def learned(self) -> NDArray[np.bool_]:
        """For each run, whether it has every row right."""
        return self.wrong.sum(axis=1) == 0

    def network(self, run: int = 0) -> Mlp:
        w1, b1, w2, b2 = (array[run] for array in self.parameters)
        activations = (self.recipe.activation, "sigmoid")
        return Mlp((w1, w2), (b1[0], b2[0]), activations, self.circuit.inputs, self.circuit.outputs)

    def __repr__(self) -> str:
        return f"<Training: {self.learned.sum():,} of {counted(len(self.learned), 'run')} got every row right>"


def train(
    circuit: Circuit,
    recipe: Recipe | None = None,
    runs: int = 1,
    progress: Callable[[int, float], None] = lambda epoch, loss: None,
) -> Training:
    """Fit the circuit's truth table from `runs` random starts. `progress` is told epochs and their mean loss."""
    recipe = recipe or Recipe()
    _check_size(circuit, recipe, runs)
    examples = examples_of(circuit, counting_rows(len(circuit.inputs)))
    generators = [np.random.default_rng(recipe.seed + run) for run in range(runs)]
    parameters = glorot(generators, len(circuit.inputs), recipe.width, len(circuit.outputs))
    losses = {0: loss(parameters, recipe.activation, examples)}
    train_epoch = _descent(parameters, recipe, examples)
    stride = math.ceil(recipe.epochs / CHECKPOINTS)
    with np.errstate(over="ignore", invalid="ignore"):
        for epoch, order in zip(range(1, recipe.epochs + 1), _shuffles(generators, len(examples.rows)), strict=False):
            train_epoch(order)
            if epoch % stride == 0 or epoch == recipe.epochs:
                losses[epoch] = loss(parameters, recipe.activation, examples)
                if not np.isfinite(losses[epoch]).all():
                    raise AffineLogicError(f"the weights overflowed by epoch {epoch}; use a lower learning rate")
                progress(epoch, float(losses[epoch].mean()))
    predictions = activate("sigmoid", _forward(parameters, recipe.activation, examples.rows)[1])
    curves = np.stack(list(losses.values()), axis=1)
    return Training(circuit, recipe, examples, parameters, np.array(list(losses)), curves, predictions)


def examples_of(circuit: Circuit, rows: NDArray[np.uint8]) -> Examples:
    """Simulate the circuit on some rows of bits, to get their targets."""
    targets = simulate(circuit, rows).astype(np.float64)
    free = 0 * targets if circuit.dont_cares is None else simulate(circuit, rows, circuit.dont_cares.tolist())
    return Examples(rows.astype(np.float64), targets, (1 - free).astype(np.float64))


def glorot(generators: list[np.random.Generator], inputs: int, width: int, outputs: int) -> Parameters:
    """Weights uniform within sqrt(6 / (fan-in + fan-out)), and zero biases."""
    arrays = []
    for shape in ((inputs, width), (width, outputs)):
        limit = math.sqrt(6 / sum(shape))
        arrays.append(np.stack([generator.uniform(-limit, limit, shape) for generator in generators]))
        arrays.append(np.zeros((len(generators), 1, shape[1])))
    return Parameters(*arrays)


def loss(parameters: Parameters, activation: str, examples: Examples) -> Reals:
    """Each run's cross-entropy, averaged over rows and outputs."""
    _, logits = _forward(parameters, activation, examples.rows)
    # -t log s(z) - (1 - t) log(1 - s(z)) = log(1 + exp(z)) - t z
    return ((np.logaddexp(0, logits) - examples.targets * logits) * examples.cares).mean(axis=(1, 2))


def _forward(parameters: Parameters, activation: str, rows: Reals) -> tuple[Reals, Reals]:
    hidden = activate(activation, rows @ parameters.hidden_weights + parameters.hidden_biases)
    return hidden, hidden @ parameters.output_weights + parameters.output_biases


def _descent(parameters: Parameters, recipe: Recipe, examples: Examples) -> Callable[[NDArray[np.int64]], None]:
    """Make the function that trains every run for one epoch, given each run's order of the rows."""
    rows = len(examples.rows)
    derivatives = recipe.epochs * rows * sum(array.size for array in parameters)
    loop = compiled(descend, when=derivatives > MOST_INTERPRETED)
    table = Examples(*map(np.ascontiguousarray, examples))
    activation, batch, rate = ACTIVATIONS.index(recipe.activation), min(recipe.batch, rows), float(recipe.rate)
    return lambda orders: loop(parameters[:], activation, table[:], orders, batch, rate)


def _shuffles(generators: list[np.random.Generator], rows: int) -> Iterator[NDArray[np.int64]]:
    """Yield, for one epoch after another, a fresh order of the rows for each run."""
    ordered = np.tile(np.arange(rows), (math.ceil(SHUFFLED_AT_ONCE / rows), 1))
    while True:
        yield from np.stack([generator.permuted(ordered, axis=1) for generator in generators], axis=1)


def _check_count(name: str, value: int, least: int) -> None:
    if not isinstance(value, Integral):
        raise AffineLogicError(f"{name} must be a whole number, not {value!r}")
    if value < least:
        raise AffineLogicError(f"{name} must be at least {least}, not {value}")


def _check_size(circuit: Circuit, recipe: Recipe, runs: int) -> None:
    inputs, outputs = len(circuit.inputs), len(circuit.outputs)
    if not 1 <= inputs <= MAX_INPUTS:
        raise AffineLogicError(f"training takes a function of 1 to {MAX_INPUTS} inputs, and this one has {inputs}")
    if not outputs:
        raise AffineLogicError("this function has no outputs to learn")
    _check_count("runs", runs, 1)
    each = max(max(1 << inputs, outputs) * max(inputs, recipe.width), outputs << inputs, SHUFFLED_AT_ONCE)
    if runs * each > MAX_VALUES:
        raise AffineLogicError(
            f"this training needs arrays of {runs * each:,} numbers, over the limit of {MAX_VALUES:,}; "
            "ask for fewer runs or a smaller width"
        )
