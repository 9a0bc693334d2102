"""One epoch of stochastic gradient descent on cross-entropy, as plain loops."""

import math

import numpy as np
from numpy.typing import NDArray

from affinelogic.jit import kernel

Reals = NDArray[np.float64]
Weights = tuple[Reals, Reals, Reals, Reals]
"""The hidden weights and biases of one run, and then those of its outputs. Each is sources x units."""
Dataset = tuple[Reals, Reals, Reals]
"""Rows of inputs, their targets, and 1 where a target matters."""

ACTIVATIONS = ("tanh", "relu", "sigmoid")
TANH, RELU, SIGMOID = range(3)


@kernel
def descend(
    parameters: Weights, activation: int, table: Dataset, orders: NDArray[np.int64], batch: int, rate: float
) -> None:
    """Take each run through the rows in its own order, in place. `parameters` have the run as their first axis."""
    w1, b1, w2, b2 = parameters
    gradient = (np.zeros(w1.shape[1:]), np.zeros(b1.shape[1:]), np.zeros(w2.shape[1:]), np.zeros(b2.shape[1:]))
    hidden, at_output = np.zeros(b1.shape[2]), np.zeros(b2.shape[2])
    runs, rows = orders.shape
    for run in range(runs):
        weights = (w1[run], b1[run], w2[run], b2[run])
        for start in range(0, rows, batch):
            stop = min(start + batch, rows)
            for place in range(start, stop):
                _forward(weights, activation, table, orders[run, place], hidden, at_output)
                _backward(weights, activation, table[0][orders[run, place]], hidden, at_output, gradient)
            for part in range(4):
                _step(weights[part], gradient[part], rate / ((stop - start) * len(at_output)))


@kernel
def _forward(weights: Weights, activation: int, table: Dataset, row: int, hidden: Reals, at_output: Reals) -> None:
    """Fill in the hidden values, and the loss's derivative by each output's sum: sigmoid(sum) - target."""
    (w1, b1, w2, b2), (inputs, targets, cares) = weights, table
    for unit in range(len(hidden)):
        total = b1[0, unit]
        for source in range(len(w1)):
            total += inputs[row, source] * w1[source, unit]
        hidden[unit] = _activated(activation, total)
    for output in range(len(at_output)):
        total = b2[0, output]
        for unit in range(len(hidden)):
            total += hidden[unit] * w2[unit, output]
        at_output[output] = (_activated(SIGMOID, total) - targets[row, output]) * cares[row, output]


@kernel
def _backward(
    weights: Weights, activation: int, inputs: Reals, hidden: Reals, at_output: Reals, gradient: Weights
) -> None:
    """Add one row's derivatives to the gradient."""
    w2, (dw1, db1, dw2, db2) = weights[2], gradient
    for output in range(len(at_output)):
        db2[0, output] += at_output[output]
    for unit in range(len(hidden)):
        at_hidden = 0.0
        for output in range(len(at_output)):
            at_hidden += at_output[output] * w2[unit, output]
            dw2[unit, output] += hidden[unit] * at_output[output]
        at_hidden *= _slope(activation, hidden[unit])
        db1[0, unit] += at_hidden
        for source in range(len(inputs)):
            dw1[source, unit] += inputs[source] * at_hidden


@kernel
def _step(matrix: Reals, gradient: Reals, rate: float) -> None:
    """Move against the gradient, and clear it."""
    for source in range(matrix.shape[0]):
        for unit in range(matrix.shape[1]):
            matrix[source, unit] -= rate * gradient[source, unit]
            gradient[source, unit] = 0.0


@kernel
def _activated(activation: int, total: float) -> float:
    if activation == RELU:
        return 0.0 if total < 0 else total
    return math.tanh(total) if activation == TANH else (1 + math.tanh(total / 2)) / 2


@kernel
def _slope(activation: int, value: float) -> float:
    """The activation's derivative, in terms of its value."""
    if activation == RELU:
        return 1.0 if value > 0 else 0.0
    return 1 - value * value if activation == TANH else value - value * value
