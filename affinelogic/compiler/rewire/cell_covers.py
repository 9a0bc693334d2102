"""Covers for a cell of one layer that is no decision list, such as a signed sum of cubes."""

from functools import lru_cache, partial
from operator import sub
from typing import NamedTuple

from affinelogic.compiler.resynthesis.covers import Threshold, path_cover, prime_cover, threshold_cover
from affinelogic.compiler.tables.diagrams import Diagrams, TooLargeError
from affinelogic.logic.cubes import Cube

MOST_CUBES, STEPS = 64, 3000
"""A cell that needs more cubes, or more steps in its decision diagram, is arithmetic and is best left as it is."""

Sum = tuple[tuple[int, int], ...]
"""Pairs of operand and weight. Operand 0 is the constant 1, then come the cell's leaves, and then its ReLUs."""


class CellCovers(NamedTuple):
    """Covers over the cell's leaves, which are numbered from 1."""

    disjoint: list[Cube]
    is_negated: int
    """Whether the disjoint cubes cover the zeros."""
    zeros: list[Threshold]
    ones: list[Threshold]


@lru_cache(maxsize=1 << 10)
def cell_covers(leaves: int, sums: tuple[Sum, ...], reach: int) -> CellCovers | None:
    """Find covers for the last of some sums, which is 0 or 1. The others are those of the ReLUs."""
    diagrams, literals = Diagrams(), list(range(2, 2 * leaves + 2, 2))
    diagrams.steps = STEPS
    functions = [1, *(diagrams.node(level, 0, 1) for level in range(leaves))]
    try:
        for terms in sums:
            total = 0
            for operand, weight in sorted(terms, key=lambda term: -diagrams.levels[functions[term[0]]]):
                total = diagrams.apply(sub, total, diagrams.mapped(functions[operand], (-weight).__mul__))
            functions.append(diagrams.mapped(total, partial(max, 0)))
        ones = diagrams.mapped(functions[-1], partial(min, 1))
        paths = [
            (path_cover(diagrams, ones, 1 - is_negated, literals, MOST_CUBES), is_negated) for is_negated in (0, 1)
        ]
        found = [(cubes, is_negated) for cubes, is_negated in paths if cubes]
        if ones < 2 or not found:
            return None
        primes = [prime_cover(diagrams, side, literals, MOST_CUBES) for side in (diagrams.apply(sub, 1, ones), ones)]
        covers = [threshold_cover(cubes, max(reach, *map(len, cubes))) for cubes in primes]
    except TooLargeError:
        return None
    return CellCovers(*min(found, key=lambda each: len(each[0])), *covers)
