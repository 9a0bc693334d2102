"""Lower bounds for several outputs under a linear head, from the space that the outputs span.

The outputs are combinations of the units and 1. With m independent outputs, elimination turns that around: m of the
units are each a combination of the outputs, 1 and the other units. With at most one other unit, scaling makes its
coefficients 1, -1 or 0, and the question is linear arithmetic again, but for the independence of the m combinations.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import partial
from math import gcd, lcm

import numpy as np
from numpy.typing import NDArray

from affinelogic.search.budget import Task
from affinelogic.search.problem import Target
from affinelogic.search.solver.encoding import Encoding, any_of, nonzero, number, total
from affinelogic.search.solver.query import Query


class OutputSpan:
    def __init__(self, target: Target, bias: bool) -> None:
        self.inputs = len(target.inputs)
        self.bias = bias
        self.rows = np.flatnonzero((target.low == target.high).all(axis=1)).tolist()
        """The rows without a don't-care. Leaving out the others only weakens the bounds."""
        self.values = _independent_columns(target.low[self.rows])
        self.rank = self.values.shape[1]
        self._mixes = [[f"c{unit}_{output}" for output in range(self.rank)] for unit in range(self.rank)]

    def refute(self, units: int) -> Task[bool]:
        """Whether `units`, which is the rank or one more, is proved too few."""
        query = Query([partial(self._formula, units > self.rank)])
        hyperplanes = 0
        seen: list[list[Fraction]] = []
        while model := (yield from query.solve()):
            mixes = [[model[name] for name in mix] for mix in self._mixes]
            normals = _normals(mixes, self.rank)
            if not normals:
                return False
            # Independent combinations never lie in one hyperplane, so any may be ruled out.
            # One that also holds the latest solutions rules out the most.
            for earlier in seen:
                normals = _narrowed(normals, earlier) or normals
            seen = mixes + seen
            hyperplanes += 1  # and the units can be ordered so that one of the first n leaves the nth
            query.require(partial(_leaves_hyperplane, self._mixes[:hyperplanes], normals[0]))
        return True

    def _formula(self, sharing: bool) -> Encoding:
        formula = Encoding(self.inputs, integer=False, bias=self.bias)
        formula.add_matrix(self.rank + sharing)
        formula.rectify()
        for unit, mix in enumerate(self._mixes):
            constant, share = formula.unknown(f"d{unit}"), formula.unknown(f"s{unit}")
            formula.restrict(share, range(-sharing, sharing + 1))
            for name in mix:
                formula.unknown(name)
            for row, outputs in zip(self.rows, self.values, strict=True):
                combination = [name for name, output in zip(mix, outputs, strict=True) if output]
                shared = formula.times(share, formula.values[row][-1])
                formula.require(f"(= {formula.values[row][unit]} {total([*combination, constant, shared])})")
        return formula


def _leaves_hyperplane(mixes: list[list[str]], normal: list[int], _: Encoding) -> str:
    products = [total(f"(* {number(n)} {name})" for n, name in zip(normal, mix, strict=True)) for mix in mixes]
    return any_of(map(nonzero, products))


def _independent_columns(values: NDArray[np.int8]) -> NDArray[np.int8]:
    """As many columns as are independent of each other and of a constant one."""
    changes = np.unique(values - values[:1], axis=0)
    kept: list[int] = []
    for column in range(values.shape[1]):
        if not _normals(changes[:, [*kept, column]].tolist(), len(kept) + 1):
            kept.append(column)
    return values[:, kept]


def _normals(vectors: Iterable[Sequence[Fraction]], size: int) -> list[list[int]]:
    """A basis of what is orthogonal to all the vectors, in exact arithmetic."""
    normals = np.eye(size, dtype=int).tolist()
    for vector in vectors:
        normals = _narrowed(normals, vector)
    return normals


def _narrowed(normals: list[list[int]], vector: Sequence[Fraction]) -> list[list[int]]:
    """A basis of that part of the span of `normals` which is orthogonal to a vector."""
    scale = lcm(*(entry.denominator for entry in vector))
    products = [int(scale * sum(n * entry for n, entry in zip(normal, vector, strict=True))) for normal in normals]
    if not any(products):
        return normals
    pivot = next(i for i, product in enumerate(products) if product)
    rest = [
        [products[pivot] * n - product * p for n, p in zip(normal, normals[pivot], strict=True)]
        for i, (normal, product) in enumerate(zip(normals, products, strict=True))
        if i != pivot
    ]
    return [[n // gcd(*normal) for n in normal] for normal in rest]
