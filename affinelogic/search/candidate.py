"""A small network as dense arrays, which is how the search handles it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from affinelogic.errors import InternalError
from affinelogic.logic.truth_table import all_rows
from affinelogic.network.layer import Activation, Layer
from affinelogic.network.network import Network
from affinelogic.program.backend.layout import as_written
from affinelogic.program.joining import program_of
from affinelogic.program.program import Program
from affinelogic.search.problem import Constraints, Head, Target

Matrices = Sequence[NDArray[Any]]
"""One (n + 1) x m array a layer: the bias row is there, and the constant column is not."""


class Cost(NamedTuple):
    """What "smaller" means, most important first."""

    depth: int
    units: int
    nonzeros: int
    largest: int
    total: int
    relu_head: bool


def sums(matrices: Matrices, rows: NDArray[np.int64]) -> list[NDArray[Any]]:
    """What each matrix gives on each row, before its activation."""
    result: list[NDArray[Any]] = []
    for matrix in matrices:
        values = np.maximum(result[-1], 0) if result else rows
        result.append(values @ matrix[:-1] + matrix[-1])
    return result


@dataclass(frozen=True, eq=False)
class Candidate:
    matrices: tuple[NDArray[np.int64], ...]
    head: Head

    @classmethod
    def of(cls, network: Network, head: Head) -> Self:
        return cls(tuple(layer.matrix.toarray()[:, :-1] for layer in network.layers), head)

    @property
    def widths(self) -> tuple[int, ...]:
        return tuple(matrix.shape[1] for matrix in self.matrices[:-1])

    @property
    def cost(self) -> Cost:
        sizes = np.abs(np.concatenate(self.matrices, axis=None))
        nonzeros, largest, total = np.count_nonzero(sizes), sizes.max(initial=0), sizes.sum()
        return Cost(len(self.matrices), sum(self.widths), int(nonzeros), int(largest), int(total), self.head == "relu")

    @property
    def rank(self) -> tuple[Cost, list[list[int]]]:
        """The cost, with ties broken in favour of positive weights that come early."""
        return self.cost, [(-matrix.T).ravel().tolist() for matrix in self.matrices]

    def computes(self, target: Target) -> bool:
        last = sums(self.matrices, target.rows)[-1]
        outputs = np.maximum(last, 0) if self.head == "relu" else last
        return bool(np.all((outputs == target.low) | (outputs == target.high)))

    def obeys(self, constraints: Constraints) -> bool:
        return (
            (constraints.bias or not any(matrix[-1].any() for matrix in self.matrices))
            and (constraints.max_weight is None or self.cost.largest <= constraints.max_weight)
            and (constraints.width is None or max(self.widths, default=0) <= constraints.width)
        )

    def primitive(self) -> "Candidate":
        """The same function, with each unit's common factor moved into its outgoing weights."""
        matrices = [matrix.copy() for matrix in self.matrices]
        for matrix, following in pairwise(matrices):
            factors = np.maximum(np.gcd.reduce(matrix, axis=0), 1)
            matrix //= factors
            following[:-1] *= factors[:, None]
        return Candidate(tuple(matrices), self.head)

    def canonical(self, target: Target) -> "Candidate":
        """The same function without idle units, and with the others in a fixed order."""
        matrices = list(self.matrices)
        for layer, values in enumerate(sums(matrices, target.rows)[:-1]):
            used = np.flatnonzero((values > 0).any(axis=0) & matrices[layer + 1][:-1].any(axis=1)).tolist()
            order = sorted(used, key=matrices[layer].T.tolist().__getitem__, reverse=True)
            matrices[layer], matrices[layer + 1] = matrices[layer][:, order], matrices[layer + 1][[*order, -1]]
        return Candidate(tuple(matrices), self.head)

    def program(self) -> Program:
        """The network as a program, whose bounds come from trying every row."""
        rows = all_rows(len(self.matrices[0]) - 1).astype(np.int64)
        last: Activation = "relu" if self.head == "relu" else "identity"
        activations: list[Activation] = ["relu"] * len(self.widths)
        layers = zip(self.matrices, [*activations, last], sums(self.matrices, rows), strict=True)
        return program_of(
            [
                Layer.from_weights(matrix[:-1], matrix[-1], activation, values.max(axis=0, initial=0))
                for matrix, activation, values in layers
            ]
        )

    def network(self, target: Target) -> Network:
        """The network itself, checked on every row."""
        if not self.computes(target):
            raise InternalError("the search made a network that differs from its source")
        return Network(as_written(self.program(), len(self.matrices)), target.inputs, target.outputs)
