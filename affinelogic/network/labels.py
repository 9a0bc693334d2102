"""Where a named signal is in a network's activations."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import sparse

from affinelogic.network.layer import Layer


class Label(NamedTuple):
    """The signal is `activations[units] @ weights + bias`. Layer 0 is the inputs, and layer k follows matrix k."""

    layer: int
    units: tuple[int, ...]
    weights: tuple[int, ...]
    bias: int
    write: tuple[int, ...] = ()
    """For a causal signal: adding d times this to those activations makes everything after them see the signal as d
    greater. It is empty for a signal that can only be read."""

    @property
    def place(self) -> tuple[object, ...]:
        """What two names of one signal have in common, even if one is its negation."""
        flip = -1 if next(filter(None, self.weights), 0) < 0 else 1
        return self.layer, self.units, tuple(flip * weight for weight in self.weights), bool(self.write)

    def negated(self) -> "Label":
        weights, write = (tuple(-entry for entry in entries) for entries in (self.weights, self.write))
        return self._replace(weights=weights, bias=1 - self.bias, write=write)

    def has_own_units(self, following: Layer) -> bool:
        """Whether the next matrix reads the units only through the read-out, so that copying them copies the signal."""
        rows = following.matrix[list(self.units)]
        through = sparse.csr_array([self.weights]).T @ (sparse.csr_array([self.write]) @ rows) if self.write else None
        return through is not None and (through != rows).nnz == 0


def causal(labels: Mapping[str, Label]) -> dict[str, Label]:
    """The causal signals, each under its first name."""
    firsts = {label.place: name for name, label in reversed(list(labels.items())) if label.write}
    return {name: label for name, label in labels.items() if firsts.get(label.place) == name}


def directions(labels: list[Label], width: int) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Matrices with a row for each of one layer's labels, over its units and the constant: to read, and to write."""
    starts = np.cumsum([0, *(len(label.units) + 1 for label in labels)])
    units = np.array([unit for label in labels for unit in (*label.units, width)], np.int64)
    reads = [entry for label in labels for entry in (*label.weights, label.bias)]
    writes = [entry for label in labels for entry in (*(label.write or [0] * len(label.units)), 0)]
    read, write = (
        sparse.csr_array((np.array(entries, np.int64), units, starts), (len(labels), width + 1), copy=True)
        for entries in (reads, writes)
    )
    read.eliminate_zeros()
    write.eliminate_zeros()
    return read, write
