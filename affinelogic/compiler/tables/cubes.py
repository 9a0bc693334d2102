"""Several sums of cubes as arrays, in which the sums share their cubes.

The kernels need a cube to be one integer: bit i says that input i is 1, and bit `ZEROS + i` that it is 0. Cube 0 is
the constant, which is a bias and costs no unit. `PackedTerms` converts from and to the usual lists of terms.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.tables.diagrams import DIFFERENCE, EXPANSIONS
from affinelogic.compiler.tables.expansion import Expansion, Integers
from affinelogic.logic.cubes import Term

ZEROS = 31
"""Both halves of a cube must fit a signed 64-bit integer."""
MAX_READOUT = 31
"""A difference of two read-outs must still fit eight bits."""
MAX_DIFFERENCE_ENTRIES = 1 << 20
"""On a level with more table entries, no differences are formed: they would make it half as large again."""


@dataclass(frozen=True)
class PackedTerms:
    """The distinct cubes, of which the constant is the first, and the coefficient of each in each sum."""

    cubes: Integers
    readouts: NDArray[np.int8]

    @classmethod
    def of(cls, sums: Sequence[list[Term]], leaves: list[int]) -> Self:
        """Pack sums over at most `ZEROS` nodes. Input i is `leaves[i]`."""
        bits = _literal_bits(leaves)
        readouts: dict[int, list[int]] = defaultdict(lambda: [0] * len(sums), {0: [0] * len(sums)})
        for column, terms in enumerate(sums):
            for weight, cube in terms:
                readouts[sum(map(bits.__getitem__, cube))][column] += weight
        return cls(np.array(list(readouts)), np.array(list(readouts.values()), np.int8))

    def sums(self, leaves: list[int]) -> list[list[Term]]:
        """Unpack the sums, given the node of each input in rising order."""
        bits = _literal_bits(leaves)
        cubes = [[literal for literal, bit in bits.items() if cube & bit] for cube in self.cubes.tolist()]
        return [[term for term in zip(column, cubes, strict=True) if term[0]] for column in self.readouts.T.tolist()]

    @property
    def units(self) -> int:
        return len(self.cubes) - 1

    def without(self, outputs: list[int]) -> "PackedTerms":
        """Set these outputs to 0, and drop the cubes that only they used."""
        readouts = self.readouts.copy()
        readouts[:, outputs] = 0
        used = readouts.any(axis=1) | (self.cubes == 0)
        return PackedTerms(self.cubes[used], readouts[used])

    def expansion(self, inputs: int) -> Expansion:
        # a cube is relu(1 - the number of its literals that are false)
        bits, readouts = self.cubes[1:, None] >> np.arange(inputs), self.readouts.astype(np.int64)
        ones, zeros = bits & 1, bits >> ZEROS & 1
        return Expansion(ones - zeros, 1 - ones.sum(axis=1), readouts[1:], readouts[0], np.zeros_like(readouts[0]))


def _literal_bits(leaves: list[int]) -> dict[int, int]:
    return {2 * leaf + negated: 1 << i + ZEROS * negated for i, leaf in enumerate(leaves) for negated in (0, 1)}


def expand_by_cubes(zeros: NDArray[np.bool_]) -> tuple[PackedTerms, Integers]:
    """Write each output as 1 minus its zeros, and count the terms that each would need alone.

    `zeros` has a row for each output. Under a relu head the subtracted cubes may overlap, so this form simplifies best.
    """
    outputs, cubes, coefficients = _pseudo_kronecker(zeros.astype(np.int8))
    distinct, counts = np.union1d(cubes, 0), np.bincount(outputs, minlength=len(zeros))
    rows = np.flatnonzero(zeros.any(axis=0))
    if len(rows) < len(distinct) - 1:
        minterms = rows | (zeros.shape[1] - 1 - rows) << ZEROS
        readouts = np.pad(-zeros.T[rows].astype(np.int8), ((1, 0), (0, 0)), constant_values=1)
        return PackedTerms(np.append(0, minterms), readouts), counts
    readouts = np.zeros((len(distinct), len(zeros)), np.int8)
    readouts[0] = 1
    np.subtract.at(readouts, (np.searchsorted(distinct, cubes), outputs), coefficients)
    return PackedTerms(distinct, readouts), counts


def _pseudo_kronecker(functions: NDArray[np.int8]) -> tuple[Integers, Integers, Integers]:
    """Expand whole tables a level at a time, as `Diagrams` does node by node, which would be far slower here.

    The result has the function, the cube and the coefficient of each term.
    """
    owners = np.arange(len(functions))
    levels, leaves = _cofactors(functions)
    costs = (leaves != 0).astype(np.int64)
    signs_of, negations, parts = np.moveaxis(np.array(EXPANSIONS[::-1]), 2, 0)  # a tie goes to a Davio expansion
    choices = []
    for children, allowed in reversed(levels):
        three = costs[children]
        three[DIFFERENCE, ~allowed] = 1 << ZEROS
        totals = three[parts].sum(axis=1)
        choices.append((totals.argmin(axis=0), three > 0))
        costs = totals.min(axis=0)

    nodes, cubes, signs = owners, np.zeros_like(owners), np.ones_like(owners)
    for children, _ in levels:
        choice, nonzero = choices.pop()
        factors = np.array([1, 1 << ZEROS, 0])[negations] << len(choices)
        term, side = np.nonzero(nonzero[parts[choice[nodes]], nodes[:, None]])
        picked = choice[nodes[term]], side
        owners, nodes = owners[term], children[parts[picked], nodes[term]]
        cubes, signs = cubes[term] | factors[picked], signs[term] * signs_of[picked]
    return owners, cubes, signs * leaves[nodes]


def _cofactors(functions: NDArray[np.int8]) -> tuple[list[tuple[Integers, NDArray[np.bool_]]], NDArray[np.int8]]:
    """For each input from the last, find each function's three parts on the next level, and if Davio is allowed."""
    levels = []
    while functions.shape[1] > 1:
        low, high = np.hsplit(functions, 2)
        allowed = (np.abs(high - low).max(axis=1) <= MAX_READOUT) & (functions.size <= MAX_DIFFERENCE_ENTRIES)
        children = np.vstack([low, high, (high - low) * allowed[:, None]])
        distinct, places = np.unique(children.view(f"V{children.shape[1]}").ravel(), return_inverse=True)
        levels.append((places.reshape(3, -1), allowed))
        functions = distinct.view(np.int8).reshape(len(distinct), -1)
    return levels, functions[:, 0]
