"""One view of exact and trained networks, so that a picture can show either."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affinelogic.learn.training import examples_of
from affinelogic.logic.circuit import Circuit
from affinelogic.network.layer import Values
from affinelogic.network.mlp import Mlp
from affinelogic.network.names import layer_names
from affinelogic.network.network import Network
from affinelogic.views.drawing.lettering import shortened
from affinelogic.views.reports.network import ACTIVATIONS, size

CROSSINGS = {"identity": 0.5, "relu": 0.5, "step": 0.0, "sigmoid": 0.0, "tanh": float(np.arctanh(0.5))}
"""The sum at which each activation passes 0.5, so that an output reads as 1."""


@dataclass(frozen=True, eq=False)
class Subject:
    """A network, and the circuit that it is meant to compute if that is known."""

    network: Network | Mlp
    circuit: Circuit | None = None

    @property
    def exact(self) -> bool:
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
        return [len(self.network.inputs), *(matrix.shape[1] - 1 for matrix in self.matrices)]

    @cached_property
    def labels(self) -> list[list[str]]:
        """Short names for the inputs, and then for each layer's units."""
        names = layer_names(self.network.inputs, self.widths[1:-1], self.network.outputs)
        return [[shortened(name) for name in layer] for layer in names]

    @property
    def size(self) -> str:
        if isinstance(self.network, Network):
            return size(self.network)
        return f"{'-'.join(map(str, self.widths))}, {' then '.join(self.activation_titles)}"

    def trace(self, points: NDArray) -> list[Values]:
        """Each layer's values at any real inputs."""
        if isinstance(self.network, Network):
            return self.network.trace(points, real=True)
        return self.network.trace(points)

    def expected(self, rows: NDArray[np.uint8]) -> NDArray[np.float64]:
        """The right outputs, with NaN for a don't-care. Without a circuit, they are the network's own."""
        if self.circuit is not None:
            _, targets, cares = examples_of(self.circuit, rows)
            return np.where(cares, targets, np.nan)
        outputs = self.trace(rows)[-1].after
        return outputs if self.exact else (outputs > 0.5).astype(np.float64)
