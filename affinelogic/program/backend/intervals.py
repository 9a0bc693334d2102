"""Bounds on a program's values, by interval arithmetic. A magnitude of `LARGEST` stands for no bound at all."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affinelogic.jit import compiled, kernel
from affinelogic.network.forward import LARGEST
from affinelogic.program.program import Array, Program

MOST_PLAIN_TERMS = 100_000
"""Plain Python bounds this many terms in less time than Numba takes to load."""


def value_bounds(program: Program) -> tuple[Array, Array]:
    """The least and the greatest that each value can be: as its maker says, or else from its operands."""
    low, high = program.low.copy(), program.high.copy()
    values = np.flatnonzero((low == -LARGEST) | (high == LARGEST))
    forms = program.forms[values]
    starts, operands = forms.indptr.astype(np.int64), forms.indices.astype(np.int64)
    propagate = compiled(_propagate, when=forms.nnz > MOST_PLAIN_TERMS)
    propagate(values, starts, operands, forms.data, program.rectified, low, high)
    return low, high


def form_bounds(forms: sparse.csr_array, low: Array, high: Array) -> tuple[Array, Array]:
    """The least and the greatest that each combination of values can be."""
    positive, negative = forms.maximum(0), forms.minimum(0)
    is_bounded = abs(forms) @ np.maximum(-low, high).astype(np.float64) < LARGEST
    least, most = positive @ low + negative @ high, positive @ high + negative @ low
    return np.where(is_bounded, least, -LARGEST), np.where(is_bounded, most, LARGEST)


@kernel
def _propagate(
    values: Array, starts: Array, operands: Array, weights: Array, rectified: NDArray[np.bool_], low: Array, high: Array
) -> None:
    """Fill in the missing bounds of the values, which rise. Row i of the forms is that of `values[i]`."""
    for row, value in enumerate(values):
        least, most, size = 0, 0, 0.0
        for term in range(starts[row], starts[row + 1]):
            weight, below, above = int(weights[term]), int(low[operands[term]]), int(high[operands[term]])
            size += abs(float(weight)) * max(-below, above)
            least += weight * (below if weight > 0 else above)
            most += weight * (above if weight > 0 else below)
        if size >= LARGEST:
            least, most = -LARGEST, LARGEST
        floor = 0 if rectified[value] else -LARGEST
        if low[value] == -LARGEST:
            low[value] = max(least, floor)
        if high[value] == LARGEST:
            high[value] = max(most, floor)
