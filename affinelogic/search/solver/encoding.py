"""A network with unknown weights, as an SMT-LIB formula. Text is far quicker to build than z3's Python terms."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, permutations, product

import numpy as np
from numpy.typing import NDArray

from affinelogic.logic.truth_table import all_rows

Grid = list[list[str]]
"""A term for each row of the truth table and each unit; or for each row and column of a matrix."""


def number(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


def total(terms: Iterable[str]) -> str:
    return f"(+ 0 {' '.join(term for term in terms if term != '0')})"


def any_of(terms: Iterable[str]) -> str:
    return f"(or false {' '.join(terms)})"


def nonzero(term: str) -> str:
    return f"(or (< {term} 0) (> {term} 0))"


class Encoding:
    """Constraints on the weights of a network, which is evaluated on every row. Build it layer by layer."""

    def __init__(self, inputs: int, integer: bool, bias: bool) -> None:
        self.inputs = inputs
        self.sort = "Int" if integer else "Real"
        self.bias = bias
        self.linear = True
        self.lines: list[str] = []
        self.matrices: list[Grid] = []
        """The unknown weights. The last row of each matrix is the bias."""
        self.active: list[Grid] = []
        """For each hidden layer, Boolean terms: true where a unit's sum is positive, and false where it is negative."""
        self.values: Grid = all_rows(inputs).astype(str).tolist()
        """The values of the newest layer."""
        self._choices: dict[str, Sequence[int]] = {}

    def unknown(self, name: str, sort: str | None = None) -> str:
        self.lines.append(f"(declare-const {name} {sort or self.sort})")
        return name

    def require(self, term: str) -> None:
        self.lines.append(f"(assert {term})")

    def restrict(self, weight: str, choices: range) -> None:
        """Keep a weight within a range of integers. That makes its products linear: one case for each value."""
        self._choices[weight] = choices
        self.require(f"(<= {number(choices[0])} {weight} {number(choices[-1])})")

    def add_matrix(self, width: int) -> Grid:
        layer, height = len(self.matrices), len(self.values[0]) + 1
        matrix = [[self.unknown(f"w{layer}_{i}_{j}") for j in range(width)] for i in range(height)]
        if not self.bias:
            for weight in matrix[-1]:
                self.require(f"(= {weight} 0)")
        self.matrices.append(matrix)
        return matrix

    def sums(self) -> Grid:
        """The newest values times the newest matrix."""
        columns = list(zip(*self.matrices[-1], strict=True))
        return [[total(map(self.times, column, (*row, "1"))) for column in columns] for row in self.values]

    def rectify(self) -> None:
        """Make the newest matrix a hidden layer."""
        layer = len(self.active)
        values, active = [], []
        for r, row in enumerate(self.sums()):
            values.append([self.unknown(f"h{layer}_{r}_{j}") for j in range(len(row))])
            active.append([self.unknown(f"a{layer}_{r}_{j}", "Bool") for j in range(len(row))])
            for value, on, sum_ in zip(values[-1], active[-1], row, strict=True):
                self.require(f"(and (>= {value} 0) (>= {value} {sum_}) (ite {on} (<= {value} {sum_}) (<= {value} 0)))")
        self.values = values
        self.active.append(active)
        if layer == 0:
            self._require_monotone()

    def require_bends(self, floors: NDArray[np.float64], ceilings: NDArray[np.int8]) -> None:
        """A consequence of the outputs of a network with one hidden layer, which saves the solver finding it.

        On a square face of the cube, call the sum of one diagonal minus the sum of the other a function's *bend*.
        An affine map has none. A unit has one only if its sum changes sign along the diagonal that it is steepest on,
        and then towards that diagonal. So where an output is bent, some unit with the right sign does that.
        """
        first, second = self.matrices
        signed = [list(self._signed_units(column[:-1])) for column in zip(*second, strict=True)]
        for i, k in combinations(range(self.inputs), 2):
            corners = np.flatnonzero(np.arange(len(floors)) & (1 << i | 1 << k) == 0)
            diagonals = {"=": (corners, corners | 1 << i | 1 << k), "xor": (corners | 1 << i, corners | 1 << k)}
            for up, down in permutations(diagonals):
                bent = floors[diagonals[up],].sum(axis=0) > ceilings[diagonals[down],].sum(axis=0)
                for face, output in np.argwhere(bent).tolist():
                    ways = []
                    for j, sign, has_sign in signed[output]:
                        steepest = up if sign > 0 else down
                        one, other = (self.active[0][ends[face]][j] for ends in diagonals[steepest])
                        slopes = f"({steepest} (>= {first[i][j]} 0) (>= {first[k][j]} 0))"
                        ways.append(f"(and {has_sign} {slopes} (xor {one} {other}))")
                    self.require(any_of(ways))

    def _signed_units(self, weights: Sequence[str]) -> Iterator[tuple[int, int, str]]:
        """Each unit with each sign that its outgoing weight can have, and the term that says it has."""
        for (j, weight), sign in product(enumerate(weights), (1, -1)):
            matches = [choice * sign > 0 for choice in self._choices.get(weight, (1, -1))]
            if any(matches):
                yield j, sign, "true" if all(matches) else f"({'>' if sign > 0 else '<'} {weight} 0)"

    def _require_monotone(self) -> None:
        """Raising an input with a positive weight never turns a unit off. Also just a help to the solver."""
        active = self.active[0]
        for i, weights in enumerate(self.matrices[0][:-1]):
            for r in range(len(active)):
                if not r >> i & 1:
                    for weight, low, high in zip(weights, active[r], active[r | 1 << i], strict=True):
                        self.require(
                            f"(and (or (< {weight} 0) (not {low}) {high}) (or (>= {weight} 0) {low} (not {high})))"
                        )

    def times(self, weight: str, value: str) -> str:
        if value in ("0", "1"):
            return weight if value == "1" else "0"
        if weight not in self._choices:
            self.linear = False
            return f"(* {weight} {value})"
        last, *others = self._choices[weight][::-1]
        term = value if last == 1 else f"(* {number(last)} {value})"
        for choice in others:
            term = f"(ite (<= {weight} {number(choice)}) (* {number(choice)} {value}) {term})"
        return term

    @property
    def weights(self) -> list[str]:
        return [weight for matrix in self.matrices for row in matrix for weight in row]
