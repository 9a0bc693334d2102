"""Pairing the ports of a source with those of a network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from affinelogic.errors import AffineLogicError
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.ports import output_names
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.wording import counted, listing


@dataclass(frozen=True)
class Pairing:
    """The source with its ports in the network's order."""

    circuit: Circuit
    inputs_by_name: bool
    outputs_by_name: bool
    sentence: str


def pair(network: Network | Mlp, circuit: Circuit) -> Pairing:
    """Pair the inputs by name if both sides have the same names, else by position, and the outputs likewise."""
    inputs, inputs_by_name = _order("input", network.inputs, circuit.inputs)
    outputs, outputs_by_name = _order("output", network.outputs, circuit.outputs)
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
    if inputs_by_name and outputs_by_name:
        return Pairing(reordered, True, True, "Inputs and outputs are paired by name.")
    sides = (inputs_by_name, network.inputs, reordered.inputs), (outputs_by_name, network.outputs, reordered.outputs)
    ways = ["by name" if by_name else f"by position ({pairs(ours, theirs)})" for by_name, ours, theirs in sides]
    sentence = f"Inputs are paired {ways[0]}, and outputs {ways[1]}. The network's names stand on the left."
    return Pairing(reordered, inputs_by_name, outputs_by_name, sentence)


def pairs(ours: Sequence[str], theirs: Sequence[str]) -> str:
    return listing(map("{} = {}".format, ours, theirs))


def as_classifier(network: Network | Mlp, circuit: Circuit) -> Network | Mlp:
    """If the source has one output and a model has two unnamed ones, take them as the scores of the classes 0 and 1.

    The result gives sigmoid(y1 - y0), which is above 1/2 where class 1 wins. Any other network is returned as it is.
    """
    if len(circuit.outputs) != 1 or list(network.outputs) != output_names(2):
        return network
    if isinstance(network, Mlp):
        layers, precision = (network.unmerged or network).layers, network.precision
    elif all(layer.ceilings is None for layer in network.layers) and not network.initial_state:  # so not compiled
        layers = [(x.weights.toarray() / 1, x.bias.astype(np.float64), x.activation) for x in network.layers]
        precision = None
    else:
        return network
    weights, biases, activations = zip(*layers, (np.array([[-1.0], [1.0]]), np.zeros(1), "sigmoid"), strict=True)
    return Mlp(weights, biases, activations, network.inputs, tuple(output_names(1)), precision).merged()


def same_state(initial_state: Sequence[int], circuit: Circuit, pairing: Pairing) -> bool:
    """Whether both feed the same outputs back to the same inputs, from the same initial values."""
    return _latches(pairing.circuit, initial_state) == _latches(circuit, circuit.initial_state)


def _latches(ports: Circuit, initial_state: Sequence[int]) -> set[tuple[str, str, int]]:
    return set(zip(reversed(ports.inputs), reversed(ports.outputs), reversed(initial_state), strict=False))


def _order(kind: str, ours: Sequence[str], theirs: Sequence[str]) -> tuple[list[int], bool]:
    if len(ours) != len(theirs):
        raise AffineLogicError(f"the network has {counted(len(ours), kind)}, but the source has {len(theirs)}")
    if set(ours) != set(theirs):
        return list(range(len(ours))), False
    position = {name: index for index, name in enumerate(theirs)}
    return [position[name] for name in ours], True
