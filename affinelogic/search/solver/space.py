"""Describe to the solver the networks of one size that compute a function."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations, combinations_with_replacement, pairwise, product

import numpy as np

from affinelogic.search.candidate import Candidate, Matrices, sums
from affinelogic.search.problem import Head, Target
from affinelogic.search.solver.encoding import Encoding, total
from affinelogic.search.solver.query import Assignment, Query

Signs = tuple[tuple[int, ...], ...]
"""For each hidden layer and each of its units, the sign of the unit's leading outgoing weight."""

CLEARLY = 1e-3
"""A fitted value nearer to 0 than this may be rounding noise, so its sign is not trusted."""


@dataclass(frozen=True)
class Space:
    """Networks with real weights, or with bounded integer ones.

    ReLU commutes with positive scaling, so over the reals each unit's leading outgoing weight can be taken to be
    1, -1 or 0. With one hidden layer and one output nothing else is multiplied, and each choice of those signs
    is a case of linear arithmetic. Otherwise the query is non-linear, unless the weights are bounded integers.
    """

    target: Target
    head: Head
    bias: bool
    bound: int | None = None
    """The largest magnitude of an integer weight or bias; None for real ones."""
    gain: int = 1
    """The largest magnitude of an integer weight out of a hidden unit. Each value is a branch, so it is kept apart."""

    def query(self, shapes: list[tuple[int, ...]], symmetries: str = "none") -> Query:
        """Is there a network with one of these lists of hidden widths?

        Of the networks that the function's own symmetries map to each other, only some need be considered:
        "swaps" of inputs keep every weight, and "all" also negates inputs, which changes biases.
        """
        cases = [signs for widths in shapes for signs in self._signs(widths)]
        return Query(partial(self._ordered, signs, symmetries) for signs in cases)

    def query_near(self, matrices: Matrices) -> Query:
        """Is there a network whose units are active on the same rows as those of one with real weights?"""
        leading = [matrix[:-1, self._leader(matrix is matrices[-1])] for matrix in matrices[1:]]
        signs = tuple(tuple(map(_sign, weights)) for weights in leading)

        def case() -> Encoding:
            formula = self._formula(signs)
            for active, values in zip(formula.active, sums(matrices, self.target.rows), strict=False):
                for r, j in np.argwhere(np.abs(values) > CLEARLY * np.abs(values).max(axis=0)).tolist():
                    formula.require(active[r][j] if values[r, j] > 0 else f"(not {active[r][j]})")
            return formula

        return Query([case])

    def candidate(self, model: Assignment) -> Candidate:
        """The model's weights, rounded if they are real ones."""
        return Candidate(
            tuple(np.rint(matrix.clip(-1000, 1000)).astype(np.int64) for matrix in model.matrices()), self.head
        )

    def _leader(self, last: bool) -> int:
        """The column of a matrix whose signs are known. The output that changes most often tells the solver most."""
        rows, low = np.arange(len(self.target.low)), self.target.low
        changes = sum((low[rows ^ 1 << i] != low).sum(axis=0) for i in range(len(self.target.inputs)))
        return int(np.argmax(changes)) if last else 0

    def _signs(self, widths: tuple[int, ...]) -> Iterator[Signs]:
        """Units can be reordered, so only the number of each sign matters. Even mixtures succeed most often."""
        layers = [
            sorted(
                combinations_with_replacement((1, -1, 0) if after > 1 else (1, -1), width), key=lambda s: abs(sum(s))
            )
            for width, after in pairwise((*widths, len(self.target.outputs)))
        ]
        return product(*layers)

    def _formula(self, signs: Signs) -> Encoding:
        formula = Encoding(len(self.target.inputs), self.bound is not None, self.bias)
        widths = [*map(len, signs), len(self.target.outputs)]
        self._add_matrix(formula, widths[0], (), 0)
        for layer, layer_signs in enumerate(signs, 1):
            formula.rectify()
            self._add_matrix(formula, widths[layer], layer_signs, self._leader(layer == len(signs)))
        zero = "<=" if self.head == "relu" else "="
        for row, lows, highs in zip(formula.sums(), self.target.low, self.target.high, strict=True):
            for sum_, low, high in zip(row, lows, highs, strict=True):
                is_zero, is_one = f"({zero} {sum_} 0)", f"(= {sum_} 1)"
                formula.require(is_one if low else f"(or {is_zero} {is_one})" if high else is_zero)
        if len(signs) == 1:
            formula.require_bends(self.target.floors(self.head), self.target.high)
        return formula

    def _add_matrix(self, formula: Encoding, width: int, signs: tuple[int, ...], leader: int) -> None:
        gain = 1 if self.bound is None else self.gain
        leading = {1: range(1, gain + 1), -1: range(-gain, 0), 0: range(1)}
        for i, row in enumerate(formula.add_matrix(width)):
            for j, weight in enumerate(row):
                if i < len(signs) and j == leader:
                    formula.restrict(weight, leading[signs[i]])
                elif self.bound is not None:
                    bound = gain if i < len(signs) else self.bound
                    formula.restrict(weight, range(-bound, bound + 1))

    def _ordered(self, signs: Signs, symmetries: str) -> Encoding:
        formula = self._formula(signs)
        for layer, (matrix, layer_signs) in enumerate(zip(formula.matrices, signs, strict=False)):
            # Units of one sign go by their bias; in the first layer, by their sum at the centre of the cube,
            # which no symmetry changes.
            keys = [total((*column, column[-1])) if layer == 0 else column[-1] for column in zip(*matrix, strict=True)]
            for j in range(len(keys) - 1):
                if layer_signs[j] == layer_signs[j + 1]:
                    formula.require(f"(>= {keys[j]} {keys[j + 1]})")
        if signs and symmetries != "none":
            self._break_symmetries(formula, negating=symmetries == "all" and self.bias)
        return formula

    def _break_symmetries(self, formula: Encoding, negating: bool) -> None:
        """Each reflection that maps the function to itself puts the first unit's weights on one side of its mirror.

        All hold together: of a network's images, take one that maximises sum((n - i) * w[i]).
        """
        weights = [row[0] for row in formula.matrices[0]]
        rows, ranges = np.arange(len(self.target.low)), self.target.low + self.target.high
        for i, k in combinations(range(len(self.target.inputs)), 2):
            differ, both = (rows >> i ^ rows >> k) & 1, 1 << i | 1 << k
            if np.array_equal(ranges[rows ^ differ * both], ranges):
                formula.require(f"(>= {weights[i]} {weights[k]})")
            if negating and np.array_equal(ranges[rows ^ (1 - differ) * both], ranges):
                formula.require(f"(>= (+ {weights[i]} {weights[k]}) 0)")


def _sign(weight: float) -> int:
    return 0 if abs(weight) < CLEARLY else 1 if weight > 0 else -1
