"""Outputs as integer combinations of shared, overlapping cubes.

A cube is an integer: bit i says that input i is 1, and bit `ZEROS + i` that it is 0. A *term* is a cube
with one read-out for each output. Cube 0 is the constant, which is a bias and costs no unit.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.tables.expansion import Expansion, Integers

ZEROS = 31
MAX_READOUT = 31
MAX_DIFFERENCE_ENTRIES = 1 << 20
"""On a level with more table entries, no differences are formed: they would make it half as large again."""


@dataclass(frozen=True)
class Terms:
    """Distinct cubes, the constant first, and their read-outs."""

    cubes: Integers
    readouts: NDArray[np.int8]

    @property
    def units(self) -> int:
        return len(self.cubes) - 1

    def without(self, outputs: list[int]) -> "Terms":
        """The terms that are left when these outputs are 0."""
        readouts = self.readouts.copy()
        readouts[:, outputs] = 0
        used = readouts.any(axis=1) | (self.cubes == 0)
        return Terms(self.cubes[used], readouts[used])

    def expansion(self, inputs: int) -> Expansion:
        # a cube is relu(1 - the number of its literals that are false)
        bits, readouts = self.cubes[1:, None] >> np.arange(inputs), self.readouts.astype(np.int64)
        ones, zeros = bits & 1, bits >> ZEROS & 1
        return Expansion(ones - zeros, 1 - ones.sum(axis=1), readouts[1:], readouts[0], np.zeros_like(readouts[0]))


def expand_by_cubes(zeros: NDArray[np.bool_]) -> tuple[Terms, Integers]:
    """Terms that sum to 0 where `zeros` says so, by output and row, and to 1 elsewhere; and each output's count alone.

    They are 1 minus the zeros: under a relu head, what is subtracted may overlap, so it simplifies best.
    """
    outputs, cubes, coefficients = _pseudo_kronecker(zeros.astype(np.int8))
    distinct, counts = np.union1d(cubes, 0), np.bincount(outputs, minlength=len(zeros))
    rows = np.flatnonzero(zeros.any(axis=0))
    if len(rows) < len(distinct) - 1:
        minterms = rows | (zeros.shape[1] - 1 - rows) << ZEROS
        readouts = np.pad(-zeros.T[rows].astype(np.int8), ((1, 0), (0, 0)), constant_values=1)
        return Terms(np.append(0, minterms), readouts), counts
    readouts = np.zeros((len(distinct), len(zeros)), np.int8)
    readouts[0] = 1
    np.subtract.at(readouts, (np.searchsorted(distinct, cubes), outputs), coefficients)
    return Terms(distinct, readouts), counts


def _pseudo_kronecker(functions: NDArray[np.int8]) -> tuple[Integers, Integers, Integers]:
    """Function, cube and coefficient of each term, when every cofactor takes the cheapest of three expansions.

    With d = f1 - f0:  f = f0 + x d = f1 - x' d = x' f0 + x f1.
    """
    owners = np.arange(len(functions))
    levels, leaves = _cofactors(functions)
    costs = (leaves != 0).astype(np.int64)
    child_costs = []
    for children, allowed in reversed(levels):
        three = costs[children]
        three[2, ~allowed] = 1 << ZEROS
        child_costs.append(three)
        costs = three.sum(axis=0) - three.max(axis=0)

    nodes, cubes, signs = owners, np.zeros_like(owners), np.ones_like(owners)
    for children, _ in levels:
        three = child_costs.pop()[:, nodes]
        x = 1 << len(child_costs)
        # by the child left out (rows), the literal and the sign of each child (columns)
        literal = np.array([[0, 0, x << ZEROS], [0, 0, x], [x << ZEROS, x, 0]])
        sign = np.array([[0, 1, -1], [1, 0, 1], [1, 1, 0]])
        left_out = three.argmax(axis=0)
        term, child = np.nonzero(sign[left_out] * three.T)
        owners, nodes = owners[term], children[child, nodes[term]]
        cubes, signs = cubes[term] | literal[left_out[term], child], signs[term] * sign[left_out[term], child]
    return owners, cubes, signs * leaves[nodes]


def _cofactors(functions: NDArray[np.int8]) -> tuple[list[tuple[Integers, NDArray[np.bool_]]], NDArray[np.int8]]:
    """From the last input down, where each function's f0, f1 and d are on the next level, and if d may be used."""
    levels = []
    while functions.shape[1] > 1:
        low, high = np.hsplit(functions, 2)
        allowed = (np.abs(high - low).max(axis=1) <= MAX_READOUT) & (functions.size <= MAX_DIFFERENCE_ENTRIES)
        children = np.vstack([low, high, (high - low) * allowed[:, None]])
        distinct, places = np.unique(children.view(f"V{children.shape[1]}").ravel(), return_inverse=True)
        levels.append((places.reshape(3, -1), allowed))
        functions = distinct.view(np.int8).reshape(len(distinct), -1)
    return levels, functions[:, 0]
