"""One view of exact and trained networks, so that a picture can show either."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affinelogic.learn.training import examples_of
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.ports import group_ports
from affinelogic.logic.truth_table import counting_rows
from affinelogic.network.layer import Values, activate
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.views.drawing.lettering import shortened
from affinelogic.views.reports.closed_form import names_of, widths
from affinelogic.views.reports.network import ACTIVATIONS, size

CROSSINGS = {"identity": 0.5, "relu": 0.5, "step": 0.0, "sigmoid": 0.0, "tanh": float(np.arctanh(0.5))}
"""The sum at which each activation passes 0.5, so that an output reads as 1."""
MAX_TABULATED_INPUTS, SAMPLE = 12, 1024  # a browser checks 2^12 rows within a key stroke; beyond that, it has a sample
ROUNDING = 1e-11
"""A sum this near to a whole number is that number, so that the weights 0.1 + 0.2 - 0.3 give 0."""


@dataclass(frozen=True, eq=False)
class Subject:
    """A network, and the circuit that it is meant to compute if that is known."""

    network: Network | Mlp
    circuit: Circuit | None = None
    origin: Literal["compiled", "trained", "given"] = "given"
    """A network counts as "compiled" only if it was proved to compute the circuit."""

    @property
    def exact(self) -> bool:
        """Whether the weights are integers. The outputs are then read as they are, with no threshold."""
        return isinstance(self.network, Network)

    @cached_property
    def matrices(self) -> list[sparse.csr_array]:
        """The augmented matrices."""
        if isinstance(self.network, Network):
            return [layer.matrix for layer in self.network.layers]
        return [sparse.csr_array(matrix) for matrix in self.network.matrices]

    @property
    def activations(self) -> tuple[str, ...]:
        return self.network.activations

    @cached_property
    def activation_titles(self) -> list[str]:
        return [ACTIVATIONS[activation] for activation in self.activations]

    @cached_property
    def widths(self) -> list[int]:
        """The number of inputs, and then of each layer's units."""
        return widths(self.network)

    @cached_property
    def labels(self) -> list[list[str]]:
        """Short names for the inputs, and then for each layer's units."""
        return [[shortened(name) for name in layer] for layer in names_of(self.network)]

    @property
    def size(self) -> str:
        return size(self.network)

    @property
    def kind(self) -> str:
        """What sort of network this is, in a few words. Only a compiled one is called exact."""
        if set(self.activations) == {"step"}:
            return "step perceptron" + "s" * (sum(self.widths[1:]) > 1)
        if self.origin == "given":
            return f"network with {'integer' if self.exact else 'real'} weights"
        return "trained network" if self.origin == "trained" else "exact ReLU network"

    @property
    def description(self) -> str:
        return f"{self.kind[0].upper()}{self.kind[1:]}: {self.size}"

    def has_small_matrices(self, side: int, entries: int) -> bool:
        return max(self.widths) <= side and sum(m.shape[0] * m.shape[1] for m in self.matrices) <= entries

    def trace(self, points: NDArray) -> list[Values]:
        """Each layer's values at any real inputs."""
        trace, current = [], points.astype(np.float64)
        for matrix, activation in zip(self.matrices, self.activations, strict=True):
            sums = (np.column_stack([current, np.ones(len(current))]) @ matrix)[:, :-1]
            sums = np.where(np.abs(sums - sums.round()) < ROUNDING, sums.round(), sums)
            current = activate(activation, sums)
            trace.append(Values(sums, current))
        return trace

    def outputs(self, rows: NDArray[np.uint8]) -> NDArray:
        """The outputs, in the network's own number type if it has one."""
        return self.network(rows) if self.network.precision else self.trace(rows)[-1].after

    def read(self, rows: NDArray[np.uint8]) -> NDArray[np.float64]:
        """The outputs as they are read: those of real weights are 1 above 0.5, and otherwise 0."""
        return (self.outputs(rows) if self.exact else self.outputs(rows) > 0.5).astype(np.float64)

    def expected(self, rows: NDArray[np.uint8]) -> NDArray[np.float64]:
        """The right outputs, with NaN for a don't-care. Without a circuit, they are the network's own."""
        if self.circuit is None:
            return self.read(rows)
        _, targets, cares = examples_of(self.circuit, rows)
        return np.where(cares, targets, np.nan)

    def wrong(self, rows: NDArray[np.uint8]) -> NDArray[np.bool_]:
        """Mark each output that is wrong. On a don't-care either bit is right, but no other value is."""
        expected, read = self.expected(rows), self.read(rows)
        return np.where(np.isnan(expected), (read != 0) & (read != 1), read != expected)

    @cached_property
    def written_order(self) -> list[int]:
        """The inputs in the order in which people write them, with each word's highest bit first."""
        return [position for word in group_ports(self.network.inputs) for position in reversed(word.positions)]

    @property
    def sampled(self) -> bool:
        return self.widths[0] > MAX_TABULATED_INPUTS

    @cached_property
    def rows(self) -> NDArray[np.uint8]:
        """The rows to check, counting up as they are written. A sample includes all 0s and all 1s."""
        if self.sampled:
            sample = np.random.default_rng(0).integers(0, 2, (SAMPLE, self.widths[0]), np.uint8)
            sample[0], sample[1] = 0, 1
        rows = np.unique(sample, axis=0) if self.sampled else counting_rows(self.widths[0])
        return rows[:, np.argsort(self.written_order).astype(int)]
