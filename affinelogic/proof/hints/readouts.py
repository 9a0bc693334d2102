"""Where the source's named signals can be read from the units of a network that has hints.

The compiler need not have used these signals, so they can be read but are not causal.
"""

from collections import defaultdict
from contextlib import suppress
from itertools import pairwise

import numpy as np
from scipy import sparse

from affinelogic.network.labels import Label
from affinelogic.network.network import Network
from affinelogic.proof.hints.audit import check_program
from affinelogic.proof.hints.claims import FalseHint
from affinelogic.proof.hints.matrices import Units
from affinelogic.proof.hints.program import CheckedProgram
from affinelogic.proof.limits import Deadline, GaveUp
from affinelogic.proof.solvers.formula import Integers

Vector = dict[int, int]
_CONSTANT = -1
"""Stands for the constant 1 among the units of a layer."""
_PROOF_SECONDS = 600
"""Far more than the hints of the largest network take, so that only false hints run out of time."""


def proved_hints(network: Network) -> tuple[CheckedProgram, Units] | None:
    """The network's program and units, if it has hints and they are proved to fit its matrices."""
    if network.hints is not None:
        with suppress(FalseHint, GaveUp):
            return check_program(network, network.hints, Deadline().within(_PROOF_SECONDS))[:2]
    return None


def readouts(values: CheckedProgram, units: Units) -> dict[str, Label]:
    """For each named signal that is a value of the program, its read-out in the first layer that has one."""
    names: defaultdict[int, list[str]] = defaultdict(list)
    for name, literal in values.circuit.signals.items():
        names[literal >> 1].append(name)
    candidates = np.flatnonzero(np.isin(values.literals >> 1, list(names)) & (values.literals >= 0))
    births = np.where(candidates < values.circuit.first_gate, 0, values.births[candidates])
    found: dict[str, Label] = {}
    for layer in np.unique(births[births >= 0]).tolist():
        born = candidates[births == layer]
        rows, targets = (
            values.expanded(each, np.full(each.shape[0], layer))
            for each in (_rows_of_layer(values, units, layer), _single(values, born))
        )
        span = RowSpace(rows)
        for literal, target in zip(values.literals[born].tolist(), _vectors(targets), strict=True):
            if label := span.readout(layer, target):
                for name in names.pop(literal >> 1, ()):
                    found[name] = label if values.circuit.signals[name] == literal else label.negated()
    return {name: found[name] for name in values.circuit.signals if name in found}


class RowSpace:
    """The integer combinations of a layer's units, each of which is a row over some values. Value 0 is the constant."""

    def __init__(self, rows: sparse.csr_array) -> None:
        self._basis: dict[int, tuple[Vector, Vector]] = {0: ({0: 1}, {_CONSTANT: 1})}
        """By its last value, each vector of a basis, with the combination of units that gives it."""
        for unit, vector in sorted(enumerate(_vectors(rows)), key=lambda pair: len(pair[1])):
            entry = self._reduced(vector, {unit: 1})
            while entry[0]:  # Euclid's algorithm on the last value: a remainder takes the place of the pivot
                last = max(entry[0])
                self._basis[last], entry = entry, self._basis.get(last, ({}, {}))
                entry = self._reduced(*entry)

    def readout(self, layer: int, target: Vector) -> Label | None:
        """The combination of units that gives the target, if there is one."""
        remainder, used = self._reduced(dict(target), {})
        bias, units = -used.pop(_CONSTANT, 0), sorted(used)
        return None if remainder else Label(layer, tuple(units), tuple(-used[unit] for unit in units), bias)

    def _reduced(self, vector: Vector, used: Vector) -> tuple[Vector, Vector]:
        """Subtract basis vectors while one cancels the last value, and their combinations likewise from `used`."""
        while vector and (last := max(vector)) in self._basis:
            factor = vector[last] // self._basis[last][0][last]
            for target, source in zip((vector, used), self._basis[last], strict=True):
                for key, weight in source.items():
                    if difference := target.pop(key, 0) - factor * weight:
                        target[key] = difference
            if last in vector:
                break
        return vector, used


def _single(values: CheckedProgram, chosen: Integers) -> sparse.csr_array:
    shape = len(chosen), len(values.literals)
    return sparse.csr_array((np.ones(len(chosen), np.int64), chosen, np.arange(len(chosen) + 1)), shape)


def _rows_of_layer(values: CheckedProgram, units: Units, layer: int) -> sparse.csr_array:
    if layer == 0:
        return _single(values, np.arange(1, values.circuit.first_gate))
    first, stop = np.searchsorted(units.layers, [layer, layer + 1])
    return units.rows[first:stop]


def _vectors(rows: sparse.csr_array) -> list[Vector]:
    starts, columns, data = rows.indptr.tolist(), rows.indices.tolist(), rows.data.tolist()
    return [dict(zip(columns[a:b], data[a:b], strict=True)) for a, b in pairwise(starts)]


def labels_of(network: Network) -> dict[str, Label]:
    """The network's own labels, or else the read-outs that its hints give."""
    proved = None if network.labels else proved_hints(network)
    return readouts(*proved) if proved else dict(network.labels)
