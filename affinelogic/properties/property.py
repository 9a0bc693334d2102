"""A property of a network, its true answer, and the network on which a verifier is to decide it.

A verifier reasons over real inputs, but a network is exact only on bits. So two layers in front snap values near 0 or 1
to that bit. A free input ranges over all of [0, 1], and an extra output is 0 only where every free input has snapped.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import sparse

from affinelogic.errors import AffineLogicError
from affinelogic.formats.networks.dense import export_type
from affinelogic.logic.circuit import FALSE
from affinelogic.logic.graph import Graph
from affinelogic.network.bounds import ranges
from affinelogic.network.layer import Layer
from affinelogic.network.network import Network
from affinelogic.program.compose import series, wire
from affinelogic.proof.verify import verify

MAX_MARGIN = 0.49
"""The snapping layers get steeper without limit as the margin nears 1/2."""


@dataclass(frozen=True)
class Property:
    """Can the outputs in `wanted` take those bits, while the inputs in `fixed` have theirs? Ports go by position."""

    network: Network
    wanted: Mapping[int, int]
    fixed: Mapping[int, int]
    margin: float = 0.25
    """How far a fixed input may stray from its bit."""

    def __post_init__(self) -> None:
        if not 0 <= self.margin <= MAX_MARGIN:
            raise AffineLogicError(f"the margin must be from 0 to {MAX_MARGIN}, not {self.margin}")
        if not self.network.inputs or not self.wanted:
            raise AffineLogicError("a property needs a network with inputs, and a value for at least one output")
        if not ranges(self.network.layers)[-1].is_boolean:
            raise AffineLogicError("a property needs a network whose outputs are known to be 0 or 1")

    @property
    def free(self) -> list[int]:
        return [position for position in range(len(self.network.inputs)) if position not in self.fixed]


@dataclass(frozen=True)
class Answer:
    status: Literal["sat", "unsat", "undecided"]
    witness: list[int] | None = None
    """A row of input bits that gives the wanted outputs."""


def answer(asked: Property, timeout: float | None = None) -> Answer:
    """Append a unit that is 1 on the wanted outputs, and ask the checker whether that unit is always 0."""
    network, free = _numbered(asked.network, "float64"), asked.free
    inputs, outputs = len(network.inputs), len(network.outputs)
    row = np.array([asked.fixed.get(position, 0) for position in range(inputs)])
    spread = Layer.from_weights(_identity(inputs)[free], row, "identity", np.ones(inputs, np.int64))
    signs = np.zeros((outputs, 1), np.int64)
    signs[list(asked.wanted), 0] = [1 if bit else -1 for bit in asked.wanted.values()]
    match = Layer.from_weights(signs, [1 - sum(asked.wanted.values())], "relu", np.ones(1, np.int64))
    before, after = (Network.from_layers((layer,), precision="float64") for layer in (spread, match))
    whole = series(before, network, after)
    verdict = verify(whole, Graph(whole.inputs).circuit(whole.outputs, [FALSE]), timeout)
    if verdict.counterexample is None:
        return Answer("unsat" if verdict.status == "proved" else "undecided")
    row[free] = [verdict.counterexample[name] for name in whole.inputs]
    return Answer("sat", row.tolist())


def snapped(asked: Property) -> Network:
    """Return the network behind its snapping layers, and with the extra output if some inputs are free."""
    precision = export_type(asked.network, None, ("float32", "float64"))
    network = _numbered(asked.network, precision)
    bits = [f"bit{position}" for position in range(len(network.inputs))]
    parts = [_snap(len(bits), asked.margin).renamed(network.inputs, bits), network.renamed(bits)]
    if asked.free:
        stray = _stray(len(asked.free))
        parts.append(stray.renamed([bits[position] for position in asked.free], [f"Y_{len(network.outputs)}"]))
    return wire(*(replace(part, precision=precision) for part in parts))


def _numbered(network: Network, precision: str) -> Network:
    """Return one step of the network, with its ports named as in VNN-LIB."""
    inputs = tuple(f"X_{position}" for position in range(len(network.inputs)))
    outputs = tuple(f"Y_{position}" for position in range(len(network.outputs)))
    return Network(network.layers, inputs, outputs, precision=precision)


def _snap(count: int, margin: float) -> Network:
    """1 - relu(1 - relu(k x - k / 2)) is 0 up to 1/2 and 1 from 1/2 + 1/k, with no rounding if k is a power of two."""
    slope = 1 << math.ceil(math.log2(1 / (0.5 - margin)))
    each, ones = _identity(count), np.ones(count, np.int64)
    rise = Layer.from_weights(slope * each, -slope // 2 * ones, "relu", slope // 2 * ones)
    return Network.from_layers((rise, *(Layer.from_weights(-each, ones, kind, ones) for kind in ("relu", "identity"))))


def _stray(count: int) -> Network:
    """The sum of min(s, 1 - s) = s - relu(2 s - 1), which on [0, 1] is 0 only at the two ends."""
    weights = sparse.hstack([2 * _identity(count), np.ones((count, 1), np.int64)])
    ones = np.ones(count, np.int64)
    hidden = Layer.from_weights(weights, np.append(-ones, 0), "relu", np.append(ones, count))
    head = Layer.from_weights(np.append(-ones, 1)[:, None], [0], "identity", np.zeros(1, np.int64))
    return Network.from_layers((hidden, head))


def _identity(count: int) -> sparse.csr_array:
    return sparse.eye_array(count, dtype=np.int64, format="csr")
