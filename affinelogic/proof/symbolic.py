"""Running a network on symbols.

An *atom* is the constant 1, a variable that is 0 or 1, or the ReLU of a sum of earlier atoms. Every activation is a sum
of atoms, and equal ReLUs are one atom. So two networks are equal if their outputs come out as the same sums, however
their units were moved, scaled, copied or mixed.
"""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affinelogic.network.labels import Label, directions
from affinelogic.network.layer import Layer
from affinelogic.proof.hints.program import product, row_intervals
from affinelogic.proof.limits import GaveUp
from affinelogic.proof.solvers.formula import Integers

Key = tuple[bytes, bytes]


class Step(NamedTuple):
    """One layer of a run. Each matrix has a row of atoms for each unit, and a last row for the constant."""

    sums: sparse.csr_array
    bounds: Integers
    """The least and the greatest of each sum."""
    is_linear: NDArray[np.bool_]
    """Which units are just their sums."""
    units: sparse.csr_array
    signals: dict[int, sparse.csr_array]
    """What the units give for each signal that is forced here, by its variable."""
    forced: sparse.csr_array
    """The units as the next layer sees them, with those signals forced to their variables."""
    within_ceilings: bool


def expected_relus(layers: Sequence[Layer]) -> int:
    """Estimate the atoms that layers add. Most units of a deep network only copy another, and add none."""
    weights = (np.bincount(layer.matrix.indices, layer.matrix.data != 1, layer.width) for layer in layers)
    lengths = (np.bincount(layer.matrix.indices, minlength=layer.width) for layer in layers)
    return sum(int(((others > 0) | (length != 1)).sum()) for others, length in zip(weights, lengths, strict=True))


class Atoms:
    """Atom 0 is the constant, and variable v is atom 1 + v."""

    def __init__(self, variables: int, relus: int) -> None:
        self.first, self.room = 1 + variables, 1 + variables + relus
        self.bounds = np.zeros((self.room, 2), np.int64)
        self.bounds[: self.first, 1] = self.bounds[0, 0] = 1
        self.numbers: dict[Key, int] = {}
        self.forms: list[tuple[Integers, Integers]] = []
        """The operands and the weights of each ReLU."""

    def copy(self) -> "Atoms":
        other = copy(self)
        other.bounds, other.numbers, other.forms = self.bounds.copy(), dict(self.numbers), list(self.forms)
        return other

    def variables(self, variables: Sequence[int]) -> sparse.csr_array:
        """The rows of some variables, and then that of the constant."""
        columns = np.append(np.array(variables, np.int64) + 1, 0)
        return sparse.csr_array(
            (np.ones_like(columns), columns, np.arange(len(columns) + 1)), (len(columns), self.room)
        )

    def run(
        self, layers: Sequence[Layer], rows: sparse.csr_array, labels: Mapping[int, Label], trusting: bool
    ) -> Iterator[Step]:
        """Run layers on some rows of inputs, and force each labelled signal to the variable that is its key.

        With `trusting` the ceilings are taken as true. Without, relu(f) may also be recognised as relu(-f) + f.
        """
        by_layer: list[dict[int, Label]] = [{} for _ in range(len(layers) + 1)]
        for variable, label in labels.items():
            by_layer[label.layer][variable] = label
        for layer, here in zip(layers, by_layer[1:], strict=True):
            if layer.activation == "step":
                raise GaveUp("step units can't be run on symbols")
            sums = units = product(layer.matrix.T.tocsr(), rows)
            sums.sort_indices()
            bounds, is_linear = row_intervals(sums, self.bounds), np.ones(layer.width + 1, bool)
            least, most = bounds.T
            if layer.activation == "relu":
                known = layer.ceilings if trusting else None
                caps = most if known is None else np.minimum(most, np.append(known, 1))
                units, is_linear = self._rectified(sums, least, caps.clip(0), caps < most, trusting)
                least, most = least.clip(0), np.minimum(most.clip(0), row_intervals(units, self.bounds)[:, 1])
            within = layer.ceilings is None or bool((least >= 0).all() and (most[:-1] <= layer.ceilings).all())
            rows, signals = units, {}
            if here:
                read, write = directions(list(here.values()), layer.width)
                found = product(read, units)
                rows = units + product(write.T.tocsr(), self.variables(list(here))[:-1] - found)
                signals = {variable: found[[index]] for index, variable in enumerate(here)}
            yield Step(sums, bounds, is_linear, units, signals, rows, within)

    def _rectified(
        self, sums: sparse.csr_array, least: Integers, caps: Integers, is_tight: NDArray[np.bool_], trusting: bool
    ) -> tuple[sparse.csr_array, NDArray[np.bool_]]:
        """A sum that is never negative stays a sum, unless its ceiling says more than its atoms' bounds do."""
        is_linear = (least >= 0) & ~is_tight
        keeps_sum, relus = is_linear.copy(), list[tuple[int, int, int]]()
        starts, operands = sums.indptr.tolist(), sums.indices.astype(np.int64)
        for unit in np.flatnonzero(~is_linear | (np.diff(sums.indptr) > 1)).tolist():
            terms = slice(starts[unit], starts[unit + 1])
            scale = abs(int(np.gcd.reduce(sums.data[terms]))) or 1
            atoms, weights = operands[terms], sums.data[terms] // scale
            atom = self.numbers.get((atoms.tobytes(), weights.tobytes()))
            if atom is None and is_linear[unit]:
                continue
            is_linear[unit] = keeps_sum[unit] = False
            if atom is None and not trusting:
                atom = self.numbers.get((atoms.tobytes(), (-weights).tobytes()))
                keeps_sum[unit] = atom is not None
            if atom is None:
                if self.first + len(self.forms) == self.room:
                    raise GaveUp("there are more ReLUs than expected")
                atom = self.numbers[atoms.tobytes(), weights.tobytes()] = self.first + len(self.forms)
                self.forms.append((atoms, weights))
                self.bounds[atom, 1] = caps[unit] // scale
            elif trusting:
                self.bounds[atom, 1] = min(self.bounds[atom, 1], caps[unit] // scale)
            relus.append((unit, atom, scale))
        units, atoms, scales = np.array(relus, np.int64).reshape(-1, 3).T
        kept = sparse.diags_array(keeps_sum, dtype=np.int64, format="csr") @ sums
        return kept + sparse.csr_array((scales, (units, atoms)), sums.shape), is_linear
