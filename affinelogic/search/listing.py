"""Every network of one size within a bound on weights."""

from functools import partial

import numpy as np

from affinelogic.search.budget import Task
from affinelogic.search.candidate import Candidate
from affinelogic.search.solver.encoding import Encoding, any_of, number
from affinelogic.search.solver.space import Space

MAX_SOLUTIONS = 1000
"""Nobody reads a longer list, and each solution slows the search for the next."""


class Listing:
    """Networks that differ only in the order and the scale of their units count once, in their cheapest form."""

    def __init__(self, space: Space, shapes: list[tuple[int, ...]]) -> None:
        self.space, self.shapes = space, shapes
        self.complete = False
        self._distinct: dict[str, Candidate] = {}

    @property
    def solutions(self) -> list[Candidate]:
        return sorted(self._distinct.values(), key=lambda found: found.rank)

    def fill(self) -> Task[None]:
        query = self.space.query(self.shapes)
        while model := (yield from query.solve()):
            candidate = self.space.candidate(model)
            query.require(partial(_differs_from, candidate))
            canonical = candidate.canonical(self.space.target)
            key = repr([matrix.tolist() for matrix in candidate.primitive().canonical(self.space.target).matrices])
            if key not in self._distinct and len(self._distinct) == MAX_SOLUTIONS:
                return
            if key not in self._distinct or canonical.rank < self._distinct[key].rank:
                self._distinct[key] = canonical
        self.complete = True


def _differs_from(candidate: Candidate, formula: Encoding) -> str:
    if tuple(len(matrix[0]) for matrix in formula.matrices[:-1]) != candidate.widths:
        return "true"
    values = np.concatenate(candidate.matrices, axis=None).tolist()
    return any_of(
        f"({way} {name} {number(value)})" for name, value in zip(formula.weights, values, strict=True) for way in "<>"
    )
