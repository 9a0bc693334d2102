"""Comparing a network with a circuit on chosen rows.

The usual evaluator picks its integer types from the layers' ceilings, which the checker must not trust. So this module
multiplies the matrices itself, and picks its types from the values that it meets.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affinelogic.errors import AffineLogicError
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.simulate import simulate
from affinelogic.logic.truth_table import all_rows
from affinelogic.network.layer import Layer
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.proof.limits import MAX_MAGNITUDE, Deadline, absolute
from affinelogic.proof.reals import Real

Rows = NDArray[np.uint8]

_BLOCK_VALUES = 1 << 20  # one layer's values on a block of rows then stay within a few megabytes
_BATCH_INPUTS = 15  # enough rows at a time to hide the cost of simulating the circuit gate by gate
_INTEGER_TYPES = ((np.int16, 2.0**15), (np.int32, 2.0**31), (np.int64, MAX_MAGNITUDE))


class Exact:
    """Runs an integer network exactly."""

    def __init__(self, network: Network) -> None:
        _check_constant_columns(network)
        self.network = network
        self.widest = max(max(layer.matrix.shape) for layer in network.layers)
        self.exceeded_ceiling = False
        """Whether a unit has been below 0 or above its ceiling on any row so far."""
        matrices = [layer.matrix for layer in network.layers]
        self._gains = [int(np.bincount(matrix.indices, absolute(matrix.data)).max()) for matrix in matrices]

    def __call__(self, rows: Rows) -> NDArray[Any]:
        values = np.ones((rows.shape[1] + 1, len(rows)), np.int16)
        values[:-1] = rows.T
        largest = 1
        for layer, gain in zip(self.network.layers, self._gains, strict=True):
            values = _product(layer.matrix, values, gain * largest)
            if layer.activation != "identity":
                np.clip(values, 0, 1 if layer.activation == "step" else None, out=values)
            peaks = np.abs(values).max(axis=1)
            largest = int(peaks.max())
            if layer.ceilings is not None and ((peaks[:-1] > layer.ceilings).any() or values.min() < 0):
                self.exceeded_ceiling = True
        return values[:-1].T


def _check_constant_columns(network: Network) -> None:
    for number, layer in enumerate(network.layers, 1):
        matrix = layer.matrix
        entries = np.flatnonzero((matrix.indices == layer.width) & (matrix.data != 0))
        if matrix.dtype.kind != "i" or matrix.data[entries].tolist() != [1] or entries[0] < matrix.indptr[-2]:
            raise AffineLogicError(f"matrix {number} must be of integers, with a last column of 0, ..., 0, 1")


def _product(matrix: sparse.csr_array, values: NDArray[Any], bound: int) -> NDArray[Any]:
    for dtype, limit in _INTEGER_TYPES:
        if bound < limit:
            narrow = sparse.csc_array((matrix.data.astype(dtype), matrix.indices, matrix.indptr), matrix.shape[::-1])
            return narrow @ values.astype(dtype, copy=False)
    entries = matrix.tocoo()
    unbounded = np.zeros((matrix.shape[1], values.shape[1]), object)
    np.add.at(unbounded, entries.col, entries.data.astype(object)[:, None] * values.astype(object)[entries.row])
    return unbounded


Reading = Exact | Real


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not math.isfinite(threshold):
        raise AffineLogicError(f"the threshold must be a finite number, not {threshold}")


def reading_of(network: Network | Mlp, threshold: float | None = None) -> Reading:
    """Real outputs are always read by a threshold, by default 0.5 or 0 after tanh; integer ones only on request."""
    check_threshold(threshold)
    if isinstance(network, Mlp):
        default = 0.0 if network.activations[-1] == "tanh" else 0.5
        return Real(network, default if threshold is None else threshold)
    if threshold is None:
        return Exact(network)
    # For an integer y, y > threshold exactly where y - floor(threshold) > 0.
    count, bias = len(network.outputs), -math.floor(threshold)
    if abs(bias) >= MAX_MAGNITUDE:
        raise AffineLogicError(f"the threshold {threshold} is too large")
    reader = Layer.from_weights(sparse.eye_array(count), np.full(count, bias), "step")
    return Exact(replace(network, layers=(*network.layers, reader), hints=None))


def values_and_outputs(
    network: Network | Mlp, threshold: float | None, rows: Rows
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the network's outputs before and after the threshold, if one reads them."""
    reading = reading_of(network, threshold)
    return reading.read(rows) if isinstance(reading, Real) else (reading_of(network)(rows), reading(rows))


def first_difference(evaluate: Reading, circuit: Circuit, rows: Rows, deadline: Deadline) -> Rows | None:
    """Find the first row on which an output is not the circuit's."""
    expected, free = specification(circuit, rows)
    size = max(16, _BLOCK_VALUES // evaluate.widest)
    for start in range(0, len(rows), size):
        if start:
            deadline.check()
        block = slice(start, start + size)
        outputs = evaluate(rows[block])
        wrong = wrong_bits(outputs, expected[block], free[block])
        if wrong.any():
            return rows[block][wrong.any(axis=1).argmax()]
    return None


def wrong_bits(outputs: NDArray[Any], expected: Rows, free: Rows) -> NDArray[np.bool_]:
    """Mark the outputs that are not the expected bit. On a don't-care, both 0 and 1 are right."""
    return (outputs != expected) & ((free == 0) | (outputs != 1 - expected))


def specification(circuit: Circuit, rows: Rows) -> tuple[Rows, Rows]:
    """Return the circuit's outputs, and where they are don't-cares."""
    count = len(circuit.outputs)
    free = [0] * count if circuit.dont_cares is None else circuit.dont_cares.tolist()
    values = simulate(circuit, rows, circuit.output_literals.tolist() + free)
    return values[:, :count], values[:, count:]


def every_row(inputs: int) -> Iterator[Rows]:
    low = all_rows(min(inputs, _BATCH_INPUTS))
    for high in all_rows(inputs - low.shape[1]):
        yield np.hstack([low, np.broadcast_to(high, (len(low), len(high)))])


def rows_around(centre: Rows, count: int, seed: int = 0) -> Rows:
    """Draw random rows at every distance from a given one. Uniform rows would never satisfy a wide AND or NOR."""
    random = np.random.default_rng(seed)
    sparse_rates = 0.5 ** random.integers(1, len(centre).bit_length() + 2, count)
    rates = np.choose(np.arange(count) % 4, [0.5, sparse_rates, 0.5, 1 - sparse_rates])
    return centre ^ (random.random((count, len(centre)), np.float32) < rates[:, None])
