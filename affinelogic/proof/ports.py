"""Pairing the ports of a source with those of a network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from affinelogic.errors import AffineLogicError
from affinelogic.logic.circuit import Circuit
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.wording import counted


@dataclass(frozen=True)
class Pairing:
    """The source with its ports in the network's order."""

    circuit: Circuit
    sentence: str


def pair(network: Network | Mlp, circuit: Circuit) -> Pairing:
    """Pair the inputs by name if both sides have the same names, else by position, and the outputs likewise."""
    inputs, inputs_by = _order("input", network.inputs, circuit.inputs)
    outputs, outputs_by = _order("output", network.outputs, circuit.outputs)
    renumbered = np.arange(2 * circuit.node_count).reshape(-1, 2)
    renumbered[1 + np.array(inputs, np.int64)] = renumbered[1 : circuit.first_gate].copy()
    literals = renumbered.ravel()
    reordered = replace(
        circuit,
        inputs=tuple(circuit.inputs[i] for i in inputs),
        outputs=tuple(circuit.outputs[i] for i in outputs),
        output_literals=literals[circuit.output_literals[outputs]],
        fanins=literals[circuit.fanins],
        dont_cares=None if circuit.dont_cares is None else literals[circuit.dont_cares[outputs]],
        signals={},
    )
    if inputs_by == outputs_by:
        return Pairing(reordered, f"Inputs and outputs are paired by {inputs_by}.")
    return Pairing(reordered, f"Inputs are paired by {inputs_by}, and outputs by {outputs_by}.")


def same_state(initial_state: Sequence[int], circuit: Circuit, pairing: Pairing) -> bool:
    """Whether both feed the same outputs back to the same inputs, from the same initial values."""
    return _latches(pairing.circuit, initial_state) == _latches(circuit, circuit.initial_state)


def _latches(ports: Circuit, initial_state: Sequence[int]) -> set[tuple[str, str, int]]:
    return set(zip(reversed(ports.inputs), reversed(ports.outputs), reversed(initial_state), strict=False))


def _order(kind: str, ours: Sequence[str], theirs: Sequence[str]) -> tuple[list[int], str]:
    if len(ours) != len(theirs):
        raise AffineLogicError(f"the network has {counted(len(ours), kind)}, but the source has {len(theirs)}")
    if set(ours) != set(theirs):
        return list(range(len(ours))), "position"
    position = {name: index for index, name in enumerate(theirs)}
    return [position[name] for name in ours], "name"
