"""Where the source's named signals can be read from a network's units."""

from collections import defaultdict
from fractions import Fraction
from itertools import pairwise
from typing import TypedDict

import numpy as np
from scipy import sparse

from affinelogic.proof.hints.matrices import Units
from affinelogic.proof.hints.program import CheckedProgram
from affinelogic.proof.solvers.formula import Integers

Vector = dict[int, Fraction | int]
_CONSTANT = -1
"""Stands for the constant 1 among the units of a layer."""


class Readout(TypedDict):
    """The signal is `activations[units] @ weights + bias`. Layer 0 is the inputs; layer k follows matrix k."""

    layer: int
    units: list[int]
    weights: list[int]
    bias: int


def readouts(values: CheckedProgram, units: Units) -> dict[str, Readout]:
    """For each named signal that is a value of the program, its read-out in the first layer that has one."""
    names: defaultdict[int, list[str]] = defaultdict(list)
    for name, literal in values.circuit.signals.items():
        names[literal >> 1].append(name)
    candidates = np.flatnonzero(np.isin(values.literals >> 1, list(names)) & (values.literals >= 0))
    births = np.where(candidates < values.circuit.first_gate, 0, values.births[candidates])
    found: dict[str, Readout] = {}
    for layer in np.unique(births[births >= 0]).tolist():
        born = candidates[births == layer]
        basis = _echelon(_vectors(values, _rows_of_layer(values, units, layer), layer))
        for value, target in zip(born.tolist(), _vectors(values, _single(values, born), layer), strict=True):
            remainder, used = _reduced(target, {}, basis)
            if not remainder and all(weight.denominator == 1 for weight in used.values()):
                for name in names.pop(values.literals[value] >> 1, ()):
                    found[name] = _readout(layer, used, negated=values.circuit.signals[name] != values.literals[value])
    return {name: found[name] for name in values.circuit.signals if name in found}


def _readout(layer: int, used: Vector, negated: bool) -> Readout:
    """The read-out of the value for which value + used = 0, or of its negation."""
    weights = {unit: int(weight if negated else -weight) for unit, weight in sorted(used.items())}
    bias = weights.pop(_CONSTANT, 0) + int(negated)
    return Readout(layer=layer, units=list(weights), weights=list(weights.values()), bias=bias)


def _single(values: CheckedProgram, chosen: Integers) -> sparse.csr_array:
    shape = len(chosen), len(values.literals)
    return sparse.csr_array((np.ones(len(chosen), np.int64), chosen, np.arange(len(chosen) + 1)), shape)


def _rows_of_layer(values: CheckedProgram, units: Units, layer: int) -> sparse.csr_array:
    if layer == 0:
        return _single(values, np.arange(1, values.circuit.first_gate))
    first, stop = np.searchsorted(units.layers, [layer, layer + 1])
    return units.rows[first:stop]


def _vectors(values: CheckedProgram, rows: sparse.csr_array, layer: int) -> list[Vector]:
    rows = values.expanded(rows, np.full(rows.shape[0], layer))
    starts, columns, data = rows.indptr.tolist(), rows.indices.tolist(), rows.data.tolist()
    return [dict(zip(columns[a:b], data[a:b], strict=True)) for a, b in pairwise(starts)]


def _echelon(vectors: list[Vector]) -> dict[int, tuple[Vector, Vector]]:
    """A basis of what the units span, by last value. Each vector comes with the combination of units that gives it."""
    basis: dict[int, tuple[Vector, Vector]] = {0: ({0: 1}, {_CONSTANT: 1})}
    for unit, vector in sorted(enumerate(vectors), key=lambda pair: len(pair[1])):
        remainder, used = _reduced(vector, {unit: 1}, basis)
        if remainder:
            basis[max(remainder)] = remainder, used
    return basis


def _reduced(vector: Vector, used: Vector, basis: dict[int, tuple[Vector, Vector]]) -> tuple[Vector, Vector]:
    """Subtract basis vectors while one cancels the last value, and their combinations likewise from `used`."""
    while vector and (last := max(vector)) in basis:
        pivot = basis[last][0][last]
        factor = vector[last] * pivot if abs(pivot) == 1 else Fraction(vector[last]) / pivot
        for target, source in zip((vector, used), basis[last], strict=True):
            for key, weight in source.items():
                if difference := target.pop(key, 0) - factor * weight:
                    target[key] = difference
    return vector, used
