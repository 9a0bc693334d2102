"""Checking that the matrices compute the program.

By induction over the layers: each unit equals its row of `Hints.units`, given that those of the layer before do.
That is linear algebra, so all layers are checked at once.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affinelogic.network.network import Network
from affinelogic.proof.hints.claims import FalseHint, require
from affinelogic.proof.hints.program import CheckedProgram, integer_matrix, product, row_intervals
from affinelogic.proof.limits import Deadline, absolute, check_magnitudes
from affinelogic.proof.solvers.formula import Integers

_MAX_EDITED = 32


@dataclass(frozen=True, eq=False)
class Units:
    """The units of all layers in order, as the hints describe them."""

    rows: sparse.csr_array
    layers: Integers
    """The layer of each, from 1."""
    computing: NDArray[np.bool_]
    """Which apply ReLU to the form of one value; the others take their row itself as their input."""

    @classmethod
    def of(cls, network: Network, rows: sparse.csr_array, values: CheckedProgram) -> Self:
        require(all(layer.activation != "step" for layer in network.layers), "a layer has step units")
        layers = np.repeat(np.arange(1, network.depth + 1), [layer.width for layer in network.layers])
        rows = integer_matrix(rows, (len(layers), len(values.literals)), "the units' rows")
        computing = (np.diff(rows.indptr) == 1) & _has_relu(network)[layers - 1]
        entries = rows.indptr[:-1][computing]
        value = rows.indices[entries]
        computing[computing] = (
            (rows.data[entries] == 1) & values.rectified[value] & (values.births[value] == layers[computing])
        )
        return cls(rows, layers, computing)

    def name(self, index: int) -> str:
        layer = self.layers[index]
        return f"unit {index - np.searchsorted(self.layers, layer)} of matrix {layer}"


def check_inputs(network: Network, units: Units, values: CheckedProgram, deadline: Deadline) -> None:
    """Check that each unit's column of its matrix gives the input that the hints claim for it.

    A few units may have been edited since, as long as their activations are proved to be the same.
    """
    computing = sparse.diags_array(units.computing, dtype=np.int64, format="csr") @ units.rows
    claimed = units.rows - computing + computing @ values.forms
    sources = sparse.eye_array(values.circuit.first_gate, len(values.literals), dtype=np.int64, format="csr")
    actual = product(_stacked_columns(network), sparse.vstack([sources, units.rows], format="csr"))
    residues = values.expanded(claimed - actual, units.layers - 1)
    edited = np.flatnonzero(np.diff(residues.indptr))
    if len(first := edited[:_MAX_EDITED]):
        inputs, relu = claimed[first] - residues[first], _has_relu(network)[units.layers[first] - 1]
        values.prove_activations(
            inputs, relu, units.rows[first], deadline, lambda i: f"{units.name(first[i])} is not what they claim"
        )
    require(len(edited) <= _MAX_EDITED, f"{len(edited):,} units have other weights than they claim")


def check_activations(network: Network, units: Units, values: CheckedProgram) -> bool:
    """Check that no ReLU cuts a pass-through, and that the last units are the outputs.

    Returns whether the same intervals also confirm every ceiling.
    """
    least, most = row_intervals(units.rows, values.intervals()).T
    if len(cut := np.flatnonzero((least < 0) & _has_relu(network)[units.layers - 1])):
        raise FalseHint(f"{units.name(cut[0])} passes on a value that may be negative")
    head = units.rows[np.flatnonzero(units.layers == network.depth)]
    single = (np.diff(head.indptr) == 1).all() and (head.data == 1).all()
    require(single and np.array_equal(head.indices, values.outputs), "the last units are not the program's outputs")
    bounds = np.split(most, np.cumsum([layer.width for layer in network.layers[:-1]], dtype=int))
    return (least >= 0).all() and all(
        layer.ceilings is None or (bound <= layer.ceilings).all()
        for layer, bound in zip(network.layers, bounds, strict=True)
    )


def _has_relu(network: Network) -> NDArray[np.bool_]:
    return np.array([layer.activation == "relu" for layer in network.layers])


def _stacked_columns(network: Network) -> sparse.csr_array:
    """Units x (the constant, the inputs, the units): each unit's bias and weights."""
    parts = []
    first_source, first_unit = 1, 0
    for layer in network.layers:
        matrix = layer.matrix
        numbers = np.append(first_source + np.arange(matrix.shape[0] - 1), 0)
        sources, kept = np.repeat(numbers, np.diff(matrix.indptr)), matrix.indices < layer.width
        parts.append((matrix.data[kept], first_unit + matrix.indices[kept].astype(np.int64), sources[kept]))
        first_source, first_unit = first_source + matrix.shape[0] - 1, first_unit + layer.width
    data, units, sources = map(np.concatenate, zip(*parts, strict=True))
    check_magnitudes(np.bincount(units, absolute(data)))
    return sparse.csr_array((data, (units, sources)), (first_unit, 1 + len(network.inputs) + first_unit), np.int64)
