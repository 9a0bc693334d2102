"""The program of the hints: its form, its algebra, and the claims that tie its values to a circuit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from affinelogic.logic.circuit import Circuit
from affinelogic.program.hints import Hints
from affinelogic.program.program import Lists
from affinelogic.proof.hints.claims import chosen, integers, lists, prove_over_cuts, require
from affinelogic.proof.hints.lists import ListProver, over_inputs
from affinelogic.proof.limits import MAX_MAGNITUDE, Deadline, absolute, check_magnitudes
from affinelogic.proof.solvers.formula import CLAIM, RELU, SUM, Builder, Integers, owners_of

_MOST = int(MAX_MAGNITUDE)


@dataclass(frozen=True, eq=False)
class CheckedProgram:
    """A well-formed copy of a program, beside the last circuit. A *row* is a combination of its values."""

    circuit: Circuit
    forms: sparse.csr_array
    rectified: NDArray[np.bool_]
    affine: NDArray[np.bool_]
    """Which values are their forms. The constant and the inputs are neither affine nor rectified."""
    literals: Integers
    sums: sparse.csr_array
    """Values x literals: the weighted sum that a value is claimed to equal, if it has no literal."""
    bounds: Integers
    """Values x (least, most), as claimed."""
    is_bounded: NDArray[np.bool_]
    """Which values have bounds that are a claim of their own."""
    cuts: Lists
    births: Integers
    outputs: Integers

    @classmethod
    def of(cls, hints: Hints) -> Self:
        """The program of some hints whose last circuit is well formed."""
        program, circuit = hints.program, hints.rewrites[-1].circuit
        count, first = program.literals.size, circuit.first_gate
        require(count >= first, "the program has other inputs")
        forms = integer_matrix(program.forms, (count, count), "the forms")
        require((forms.indices < owners_of(forms.indptr)).all(), "a value comes before its operands")
        literals = integers(program.literals, (count,), -1, 2 * circuit.node_count - 1, "the values' literals")
        literals[:first] = [1, *range(2, 2 * first, 2)]
        rectified = integers(program.rectified, (count,), 0, 1, "the values' ReLUs") == 1
        computed = np.arange(count) >= first
        cuts = lists(program.cuts, count, circuit.node_count - 1, "the values' cuts")
        births = integers(hints.births, (count,), -1, int(MAX_MAGNITUDE), "the values' births")
        outputs = integers(program.outputs, circuit.output_literals.shape, 0, count - 1, "the program's outputs")
        require(np.array_equal(literals[outputs], circuit.output_literals), "an output's value has another literal")
        starts, terms = lists(program.integers, count, int(MAX_MAGNITUDE), "the values' integers")
        require(not (starts & 1).any() and not np.diff(starts)[literals >= 0].any(), "an integer is malformed")
        sums = sparse.csr_array(
            (terms[1::2], terms[::2], starts // 2), (count, max(terms[::2].max(initial=0) + 1, 2 * circuit.node_count))
        )
        sums = integer_matrix(sums, (count, 2 * circuit.node_count), "the values' integers")
        is_bounded = (np.diff(cuts.starts) > 0) & (literals < 0) & (np.diff(sums.indptr) == 0)
        given = [
            np.where(is_bounded, side, 0) if side.shape == (count,) else side for side in (program.low, program.high)
        ]
        bounds = np.column_stack([integers(side, (count,), -_MOST, _MOST, "the values' bounds") for side in given])
        bounds[:, 1] += (literals >= 0) + sums.sum(axis=1)
        bounds[0, 0] = 1
        kinds = rectified & computed, ~rectified & computed
        return cls(circuit, forms, *kinds, literals, sums, bounds, is_bounded, cuts, births, outputs)

    @property
    def has_claim(self) -> NDArray[np.bool_]:
        return (self.literals >= 0) | (np.diff(self.sums.indptr) > 0) | self.is_bounded

    def prove_literals(self, deadline: Deadline) -> int:
        """Prove, by induction, that each value equals its literal or integer, or keeps its bounds. Count the claims."""
        builder, own, references = self._beside_circuit()
        values = np.flatnonzero(self.has_claim)[self.circuit.first_gate :]
        count, values = len(values), np.setdiff1d(values, self._proved_as_lists(deadline))
        bounded, actual, expected = values[self.is_bounded[values]], own.copy(), references.copy()
        # A value is within its bounds where relu(low - value) + relu(value - high) = 0.
        starts, ones = np.arange(len(bounded) + 1), np.ones_like(bounded)
        below = builder.add(RELU, starts, own[bounded], -ones, self.bounds[bounded, 0])
        above = builder.add(RELU, starts, own[bounded], ones, -self.bounds[bounded, 1])
        actual[bounded], expected[bounded] = builder.add_columns(SUM, (1, below), (1, above)), 0
        claims = builder.add_columns(CLAIM, (1, expected[values]), (-1, actual[values]))
        cuts = chosen(self.cuts, values)
        prove_over_cuts(
            builder.formula(), claims, cuts, deadline, lambda i: f"value {values[i]} is not as claimed over its cut"
        )
        return count

    def _proved_as_lists(self, deadline: Deadline) -> Integers:
        """Find the claims that SAT proves, of those that say that a value is a bit and that ask for it."""
        is_bit = (self.literals >= 0) | self.is_bounded & (self.bounds == (0, 1)).all(axis=1)
        claimed = np.flatnonzero(over_inputs(self.cuts) & is_bit & (self.affine | self.rectified))
        if not len(claimed):
            return claimed
        prover = ListProver(self.circuit, self.forms, self.rectified, self.literals, lambda _: deadline.check())
        return np.array(prover.proved(claimed.tolist()), np.int64)

    def prove_activations(
        self,
        inputs: sparse.csr_array,
        relu: NDArray[np.bool_],
        rows: sparse.csr_array,
        deadline: Deadline,
        describe: Callable[[int], str],
    ) -> None:
        """Prove that each input, after ReLU where there is one, equals its row, whatever the circuit's nodes are."""
        builder, _, references = self._beside_circuit()
        actual = builder.add(np.where(relu, RELU, SUM), inputs.indptr, references[inputs.indices], inputs.data)
        claimed = builder.add(SUM, rows.indptr, references[rows.indices], rows.data)
        claims = builder.add_columns(CLAIM, (1, claimed), (-1, actual))
        nodes = np.unique(self.literals[self.literals >= 0] >> 1)
        cuts = Lists(np.arange(len(claims) + 1) * len(nodes), np.tile(nodes, len(claims)))
        prove_over_cuts(builder.formula(), claims, cuts, deadline, describe)

    def _beside_circuit(self) -> tuple[Builder, Integers, Integers]:
        """The circuit and the values; each value's own node; and what later values use in its place."""
        builder = Builder(len(self.circuit.inputs))
        builder.add_circuit(self.circuit)
        summed = np.flatnonzero(np.diff(self.sums.indptr))
        rows = self.sums[summed]
        sums = builder.add(SUM, rows.indptr.astype(np.int64), rows.indices.astype(np.int64), rows.data)
        own = 2 * (builder.node_count + np.arange(len(self.literals)))
        references = np.where(self.literals >= 0, self.literals, own)
        references[summed] = sums
        kinds = np.where(self.rectified, RELU, SUM)
        builder.add(kinds, self.forms.indptr, references[self.forms.indices], self.forms.data)
        return builder, own, references

    def expanded(self, rows: sparse.csr_array, layers: Integers) -> sparse.csr_array:
        """Equal rows, in which each affine value born in the row's layer is replaced by its form."""
        while True:
            young = self.affine[rows.indices] & (self.births[rows.indices] == layers[owners_of(rows.indptr)])
            if not young.any():
                return rows
            replaced = sparse.csr_array((rows.data * young, rows.indices, rows.indptr), rows.shape, copy=True)
            replaced.eliminate_zeros()
            rows = rows - replaced + product(replaced, self.forms)
            check_magnitudes(absolute(rows.data))

    def intervals(self) -> Integers:
        """Values x (least, most), by interval arithmetic. They hold once the claims are proved."""
        bounds, unknown = self.bounds.copy(), ~self.has_claim
        while len(waiting := np.flatnonzero(unknown)):
            ready = waiting[abs(self.forms[waiting]).astype(float) @ unknown == 0]
            spans = row_intervals(self.forms[ready], bounds)
            bounds[ready] = np.where(self.rectified[ready, None], np.maximum(spans, 0), spans)
            unknown[ready] = False
        return bounds


def row_intervals(rows: sparse.csr_array, bounds: Integers) -> Integers:
    """Rows x (least, most), given those of the values."""
    _check_product(rows, absolute(bounds).max(axis=1))
    return rows.maximum(0) @ bounds + rows.minimum(0) @ bounds[:, ::-1]


def product(left: sparse.csr_array, right: sparse.csr_array) -> sparse.csr_array:
    """The matrix product, which is given up rather than overflow."""
    _check_product(left, np.bincount(owners_of(right.indptr), absolute(right.data), right.shape[0]))
    return left @ right


def integer_matrix(given: sparse.csr_array, shape: tuple[int, int], name: str) -> sparse.csr_array:
    """A canonical int64 copy of a matrix of the hints."""
    require(given.format == "csr" and given.shape == shape, f"{name} have the wrong shape")
    starts, columns = lists(Lists(given.indptr, given.indices), shape[0], shape[1] - 1, name)
    data = integers(given.data, columns.shape, -int(MAX_MAGNITUDE), int(MAX_MAGNITUDE), name)
    check_magnitudes(np.bincount(owners_of(starts), absolute(data)))
    matrix = sparse.csr_array((data, columns, starts), shape)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def _check_product(left: sparse.csr_array, magnitudes: ArrayLike) -> None:
    check_magnitudes(sparse.csr_array((absolute(left.data), left.indices, left.indptr), left.shape) @ magnitudes)
