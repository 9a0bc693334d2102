"""What a flat network has to compute, and its first hidden layer as dense arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Expansion:
    """One sum an output: `relu(x @ weights.T + biases) @ readouts + offsets`. The first three have a row a unit."""

    weights: Integers
    biases: Integers
    readouts: Integers
    offsets: Integers
    floors: Integers
    """The least value of each sum, or 0 if that is less."""

    @classmethod
    def sum(cls, parts: Sequence[Self]) -> Self:
        """Add up expansions of which at most one is non-zero for each output, and share their equal units."""
        units = np.vstack([np.column_stack([part.weights, part.biases]) for part in parts])
        distinct, places = np.unique(units, axis=0, return_inverse=True)
        readouts = np.zeros((len(distinct), len(parts[0].offsets)), np.int64)
        np.add.at(readouts, places.ravel(), np.vstack([part.readouts for part in parts]))
        offsets, floors = np.sum([(part.offsets, part.floors) for part in parts], axis=0)
        return cls(distinct[:, :-1], distinct[:, -1], readouts, offsets, floors)

    @property
    def inputs(self) -> int:
        return self.weights.shape[1]

    @property
    def units(self) -> int:
        return len(self.biases)

    @property
    def ceilings(self) -> Integers:
        """The largest value of each unit."""
        return self.biases + np.maximum(self.weights, 0).sum(axis=1)

    @property
    def largest(self) -> int:
        """The greatest magnitude of a weight, a bias, a unit or one minus a sum."""
        parts = self.weights, self.biases, self.readouts, self.offsets, self.ceilings, 1 - self.floors
        return max(int(np.abs(part).max(initial=0)) for part in parts)
