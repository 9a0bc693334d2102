"""How the causal signals of a network are wired, worked out from its matrices."""

from functools import cached_property

import numpy as np
from scipy import sparse

from affinelogic.network.labels import Label, causal
from affinelogic.network.network import Network
from affinelogic.proof.hints.readouts import RowSpace
from affinelogic.proof.symbolic import Atoms, expected_relus

MOST_PRODUCTS = 1 << 26
"""Parents are tried on every row if that takes no more multiplications than this: a fraction of a second."""


class Mechanism:
    """A network that has been run on symbols. The variables are its inputs, and then its causal signals."""

    def __init__(self, network: Network, spare: int = 0) -> None:
        """`spare` leaves room for the atoms of another network."""
        signals, inputs = causal(network.labels), len(network.inputs)
        self.names = [*network.inputs, *signals]
        self.labels = dict(enumerate(signals.values(), inputs))
        self.atoms = Atoms(len(self.names), spare + len(network.outputs) + 2 * expected_relus(network.layers))
        self.steps = list(self.atoms.run(network.layers, self.atoms.variables(range(inputs)), self.labels, True))
        self._spans: dict[int, RowSpace] = {}

    def readouts(self, variable: int) -> list[Label]:
        """A signal's read-out in its own layer, and in each later hidden layer from whose units it can be read."""
        found = [self.labels[variable]]
        for layer in range(found[0].layer + 1, len(self.steps)):
            if 1 + variable in self._atoms_of_layers[layer - 1]:
                if layer not in self._spans:
                    self._spans[layer] = RowSpace(self.steps[layer - 1].units[:-1])
                found += filter(None, [self._spans[layer].readout(layer, {1 + variable: 1})])
        return found

    def parents(self, row: sparse.csr_array) -> list[str]:
        """The variables that can change a sum of atoms while the others stay as they are.

        If there are too many to try every row, these are all the variables from which weights lead to the sum.
        """
        mask = 0
        for atom in row.indices.tolist():
            mask |= self._supports[atom]
        support = [variable for variable, bit in enumerate(reversed(f"{mask:b}")) if bit == "1"]
        if 1 << len(support) <= MOST_PRODUCTS and (values := self._on_every_row(row, support)) is not None:
            support = [variable for axis, variable in enumerate(support) if np.diff(values, axis=axis).any()]
        return [self.names[variable] for variable in support]

    @cached_property
    def _atoms_of_layers(self) -> list[set[int]]:
        return [set(step.units.indices.tolist()) for step in self.steps]

    @cached_property
    def _supports(self) -> list[int]:
        """For each atom, a bit for each variable that it is made of."""
        masks = [0, *(1 << variable for variable in range(len(self.names)))]
        for operands, _ in self.atoms.forms:
            masks.append(0)
            for operand in operands.tolist():
                masks[-1] |= masks[operand]
        return masks

    def _on_every_row(self, row: sparse.csr_array, support: list[int]) -> np.ndarray | None:
        """The sum's values, with an axis for each variable; None if that is too much work."""
        first, forms = self.atoms.first, self.atoms.forms
        cone, pending, terms = set(), row.indices.tolist(), row.nnz
        while pending and terms << len(support) <= MOST_PRODUCTS:
            if (atom := pending.pop()) >= first and atom not in cone:
                cone.add(atom)
                pending += forms[atom - first][0].tolist()
                terms += len(forms[atom - first][0])
        if pending:
            return None
        axes = np.indices((2,) * len(support), sparse=True)  # an atom has only the axes of its own variables
        values = {0: np.ones((), np.int64)} | {1 + variable: axis for variable, axis in zip(support, axes, strict=True)}

        def total(operands: np.ndarray, weights: np.ndarray) -> np.ndarray:
            return np.asarray(sum(weight * values[atom] for atom, weight in zip(operands, weights, strict=True)))

        for atom in sorted(cone):
            values[atom] = np.maximum(total(*forms[atom - first]), 0)
        return total(row.indices, row.data)
