"""One augmented matrix and its activation."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from affinelogic.display import Displayed

Activation = Literal["relu", "identity", "step"]


class Values(NamedTuple):
    """One layer's values on some rows, without the constant."""

    before: NDArray[Any]
    """What the matrix gives."""
    after: NDArray[Any]
    """What the activation makes of that."""


def activate(activation: str, values: NDArray[Any]) -> NDArray[Any]:
    """Apply an activation by name. "tanh" and "sigmoid" are for networks with real weights."""
    if activation == "relu":
        return np.maximum(values, 0)
    if activation == "step":
        return (values > 0).astype(values.dtype)
    if activation == "tanh":
        return np.tanh(values)
    if activation == "sigmoid":
        return (1 + np.tanh(values / 2)) / 2  # 1 / (1 + exp(-x)), without its overflow
    return values


@dataclass(frozen=True, eq=False)
class Layer(Displayed):
    """`next = activation(current @ matrix)`, where both rows end in a constant 1.

    The matrix is (n + 1) x (m + 1), of int64: its last row is the bias, and its last column carries the constant.
    """

    matrix: sparse.csr_array
    activation: Activation
    ceilings: NDArray[np.int64] | None = None
    """Where known: on every 0/1 input of the network, each of the m units lies between 0 and its ceiling."""

    @classmethod
    def from_weights(
        cls, weights: ArrayLike, bias: ArrayLike, activation: Activation, ceilings: NDArray[np.int64] | None = None
    ) -> Self:
        """Augment n x m integer weights, dense or sparse, and m biases."""
        body = sparse.csr_array(weights, dtype=np.int64)
        last_row = np.append(np.asarray(bias, np.int64), 1)
        columns = np.flatnonzero(last_row)
        parts = np.append(body.data, last_row[columns]), np.append(body.indices, columns)
        starts = np.append(body.indptr, body.nnz + len(columns))
        matrix = sparse.csr_array((*parts, starts), shape=(body.shape[0] + 1, body.shape[1] + 1))
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return cls(matrix, activation, ceilings)

    @property
    def width(self) -> int:
        """The number of units, without the constant."""
        return self.matrix.shape[1] - 1

    @property
    def weights(self) -> sparse.csr_array:
        return self.matrix[:-1, :-1]

    @property
    def bias(self) -> NDArray[np.int64]:
        last_row, values = slice(self.matrix.indptr[-2], None), np.zeros(self.width + 1, np.int64)
        np.add.at(values, self.matrix.indices[last_row], self.matrix.data[last_row])
        return values[:-1]
