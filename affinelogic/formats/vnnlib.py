"""A question for a verifier of neural networks, in VNN-LIB, with its true answer.

A verifier reasons over real inputs, and a network is exact only on bits. Two layers in front close the gap: they snap
what is near 0 or 1 to that bit. A free input ranges over all of [0, 1], so that the region stays one box; an extra
output is 0 exactly where every free input snapped, and the property requires that.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Literal

import numpy as np
from scipy import sparse

from affinelogic.errors import AffineLogicError
from affinelogic.files import replacing
from affinelogic.formats.networks.dense import export_type
from affinelogic.formats.networks.onnx_model import serialized
from affinelogic.logic.circuit import FALSE
from affinelogic.logic.graph import Graph
from affinelogic.network.bounds import ranges
from affinelogic.network.compose import series, wire
from affinelogic.network.layer import Layer
from affinelogic.network.network import Network
from affinelogic.proof.verify import verify

MAX_MARGIN = 0.49


@dataclass(frozen=True)
class Question:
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


def answer(question: Question, timeout: float | None = None) -> Answer:
    """Decided from the matrices: does the network, with "are these the wanted bits?" after it, always give 0?"""
    network, free = _numbered(question.network, "float64"), question.free
    inputs, outputs = len(network.inputs), len(network.outputs)
    row = np.array([question.fixed.get(position, 0) for position in range(inputs)])
    spread = Layer.from_weights(_identity(inputs)[free], row, "identity", np.ones(inputs, np.int64))
    signs = np.zeros((outputs, 1), np.int64)
    signs[list(question.wanted), 0] = [1 if bit else -1 for bit in question.wanted.values()]
    match = Layer.from_weights(signs, [1 - sum(question.wanted.values())], "relu", np.ones(1, np.int64))
    before, after = (Network.from_layers((layer,), precision="float64") for layer in (spread, match))
    whole = series(before, network, after)
    verdict = verify(whole, Graph(whole.inputs).circuit(whole.outputs, [FALSE]), timeout)
    if verdict.counterexample is None:
        return Answer("unsat" if verdict.status == "proved" else "undecided")
    row[free] = [verdict.counterexample[name] for name in whole.inputs]
    return Answer("sat", row.tolist())


def snapped(question: Question) -> Network:
    """The network behind its snapping layers, and with the extra output if some inputs are free."""
    precision = export_type(question.network, None, ("float32", "float64"))
    network = _numbered(question.network, precision)
    bits = [f"bit{position}" for position in range(len(network.inputs))]
    parts = [_snap(len(bits), question.margin).renamed(network.inputs, bits), network.renamed(bits)]
    if question.free:
        stray = _stray(len(question.free))
        parts.append(stray.renamed([bits[position] for position in question.free], [f"Y_{len(network.outputs)}"]))
    return wire(*(replace(part, precision=precision) for part in parts))


def _numbered(network: Network, precision: str) -> Network:
    """One step of the network, with the ports' names of VNN-LIB."""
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


def companions(path: Path) -> tuple[Path, Path]:
    """The files that go with a property: its network, and its answer."""
    return path.with_suffix(".snapped.onnx"), path.with_suffix(".answer")


def write(question: Question, found: Answer, path: Path) -> None:
    """Write the property and its companions. None is put in place until all three are complete."""
    network = snapped(question)
    contents = (
        _property_text(question, found).encode(),
        serialized(network, batch=1),
        _answer_text(network, found).encode(),
    )
    with ExitStack() as stack:
        for target, data in zip((path, *companions(path)), contents, strict=True):
            stack.enter_context(replacing(target)).write_bytes(data)


def _property_text(question: Question, found: Answer) -> str:
    network, margin = question.network, Decimal(str(question.margin))
    lines = [f"; The true answer is {found.status}.", ""]
    lines += _declarations("X", network.inputs)
    lines += _declarations(
        "Y", [*network.outputs, *["0 where every free input has snapped to a bit"] * bool(question.free)]
    )
    bounds = {None: (Decimal(0), Decimal(1)), 0: (Decimal(0), margin), 1: (1 - margin, Decimal(1))}
    for position in range(len(network.inputs)):
        low, high = (f"{bound + Decimal('0.0'):f}" for bound in bounds[question.fixed.get(position)])
        lines += [f"(assert (>= X_{position} {low}))", f"(assert (<= X_{position} {high}))"]
    lines.append("")
    lines += [
        f"(assert ({'>=' if bit else '<='} Y_{position} 0.5))" for position, bit in sorted(question.wanted.items())
    ]
    if question.free:
        lines.append(f"(assert (<= Y_{len(network.outputs)} 0.0))")
    return "\n".join(lines) + "\n"


def _declarations(letter: str, names: Sequence[str]) -> list[str]:
    """Each port's name is in a comment of its own line, escaped so that it stays there."""
    lines = []
    for position, name in enumerate(names):
        lines += [f"; {ascii(name)[1:-1]}", f"(declare-const {letter}_{position} Real)"]
    return [*lines, ""]


def _answer_text(network: Network, found: Answer) -> str:
    """As a verifier reports it in VNN-COMP: the status, and after "sat" the value of every variable."""
    if found.witness is None:
        return f"{found.status}\n"
    values = zip(network.inputs + network.outputs, found.witness + network(found.witness).tolist(), strict=True)
    return "sat\n(" + "\n ".join(f"({name} {value}.0)" for name, value in values) + ")\n"
