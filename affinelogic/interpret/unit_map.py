"""What each unit computes, and how the named signals are wired: ground truth for interpretability work."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NotRequired, TypedDict

from affinelogic.errors import AffineLogicError
from affinelogic.interpret import formulas
from affinelogic.interpret.mechanism import Mechanism
from affinelogic.network.encoding import Encoded
from affinelogic.network.labels import Label, causal
from affinelogic.network.network import Network
from affinelogic.proof.hints.readouts import proved_hints, readouts
from affinelogic.proof.limits import GaveUp


class Readout(TypedDict):
    """The signal is `activations[units] @ weights + bias`. Layer 0 is the inputs; layer k follows matrix k."""

    layer: int
    units: list[int]
    weights: list[int]
    bias: int


class SignalEntry(Readout):
    """A signal's first read-out. Only a causal signal has the keys that are not required."""

    causal: bool
    """Whether everything that depends on the signal reads it from there."""
    write: NotRequired[list[int]]
    """Adding d times this to `activations[units]` raises the signal by d, and changes no other."""
    own_units: NotRequired[bool]
    """Whether those units hold nothing else, so that copying them from another row copies just the signal."""
    parents: NotRequired[list[str]]
    """The inputs and causal signals that it directly depends on."""
    readouts: NotRequired[list[Readout]]
    """Its read-out in every layer that carries it."""


class UnitMap(TypedDict):
    units: list[list[str]]
    """For each matrix, the formula of each of its units after the activation."""
    definitions: dict[str, str]
    """The formula of each name that isn't the source's, after those that it uses."""
    signals: dict[str, SignalEntry]
    output_parents: NotRequired[dict[str, list[str]]]
    """If there are causal signals, the parents of each output."""


def unit_map(network: Network | Encoded) -> UnitMap:
    """Say what each unit computes, and where the named signals are, as plain data.

    For an encoded network, this covers the hidden layers, in terms of the original's ports.
    """
    if isinstance(network, Encoded):
        whole, hidden = unit_map(network.original), range(1, network.depth)
        signals = {name: entry for name, entry in whole["signals"].items() if entry["layer"] in hidden}
        return whole | {"units": whole["units"][: len(hidden)], "signals": signals}
    if not isinstance(network, Network):
        raise AffineLogicError(f"expected an exact network to map, not {type(network).__name__}")
    labels, ports = network.labels, network.inputs + network.outputs
    if not labels and (proved := proved_hints(network)):
        glossary = formulas.Glossary([*ports, *proved[0].circuit.signals])
        units, labels = formulas.from_hints(network, *proved, glossary), readouts(*proved)
        return UnitMap(units=units, definitions=glossary.definitions, signals=_entries(network, labels))
    glossary, signals, mechanism = formulas.Glossary([*ports, *labels]), _entries(network, labels), None
    if causal(labels) or network.pieces:
        with suppress(GaveUp):  # it has step units, or huge weights
            mechanism = Mechanism(network)
    units = formulas.from_mechanism(mechanism, glossary) if mechanism else formulas.from_matrices(network, glossary)
    found = UnitMap(units=units, definitions=glossary.definitions, signals=signals)
    if mechanism and mechanism.labels:
        variables = {label.place: variable for variable, label in mechanism.labels.items()}
        for name, label in labels.items():
            if (variable := variables.get(label.place)) is not None:
                is_negated = label != mechanism.labels[variable]
                carried = (each.negated() if is_negated else each for each in mechanism.readouts(variable))
                signals[name]["parents"] = mechanism.parents(mechanism.steps[label.layer - 1].signals[variable])
                signals[name]["readouts"] = list(map(readout_of, carried))
        head = mechanism.steps[-1].units
        found["output_parents"] = {name: mechanism.parents(head[[i]]) for i, name in enumerate(network.outputs)}
    return found


def readout_of(label: Label) -> Readout:
    return Readout(layer=label.layer, units=list(label.units), weights=list(label.weights), bias=label.bias)


def _entries(network: Network, labels: Mapping[str, Label]) -> dict[str, SignalEntry]:
    entries = {name: SignalEntry(**readout_of(label), causal=bool(label.write)) for name, label in labels.items()}
    for name, label in labels.items():
        if label.write:
            entries[name]["write"] = list(label.write)
            entries[name]["own_units"] = label.has_own_units(network.layers[label.layer])
    return entries
