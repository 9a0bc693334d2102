"""What the checks of the hints share: their failure, the tests of their form, and proving claims over cuts."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from affinelogic.program.program import Lists
from affinelogic.proof.limits import Deadline
from affinelogic.proof.solvers.cones import distinct_cones
from affinelogic.proof.solvers.decide import holds
from affinelogic.proof.solvers.formula import Formula, Integers, owners_of, starts_of


class FalseHint(Exception):
    """A hint is malformed, or does not hold. The network may be right all the same."""

    def __init__(self, cause: str, suspect: Formula | None = None) -> None:
        super().__init__(cause)
        self.suspect = suspect
        """A formula over the inputs that ends in the false claim: rows that violate it may show up in the outputs."""


def require(condition: bool | np.bool_, cause: str) -> None:
    if not condition:
        raise FalseHint(cause)


def integers(array: NDArray[Any], shape: tuple[int, ...], least: int, most: int | Integers, name: str) -> Integers:
    """An array of the hints as contiguous int64, if it has this shape and its entries are within these bounds."""
    require(array.shape == shape and (array.dtype.kind in "iub" or not array.size), f"{name} have the wrong shape")
    require(((least <= array) & (array <= most)).all(), f"{name} are out of range")
    return np.array(array, np.int64)


def lists(given: Lists, count: int, most: int, name: str) -> Lists:
    """`count` lists of numbers from 0 to `most`."""
    items = integers(given.items, (given.items.size,), 0, most, name)
    starts = integers(given.starts, (count + 1,), 0, len(items), name)
    require(starts[0] == 0 and starts[-1] == len(items) and (np.diff(starts) >= 0).all(), f"{name} are out of order")
    return Lists(starts, items)


def chosen(given: Lists, wanted: Integers) -> Lists:
    """The lists at some increasing positions."""
    positions = np.full(len(given.starts) - 1, -1)
    positions[wanted] = np.arange(len(wanted))
    owners = positions[owners_of(given.starts)]
    return Lists(starts_of(owners[owners >= 0], len(wanted)), given.items[owners >= 0])


def prove_over_cuts(
    formula: Formula,
    claims: Integers,
    cuts: Lists,
    deadline: Deadline,
    describe: Callable[[int], str],
    aliases: Integers | None = None,
) -> int:
    """Prove each claim, given as a literal, over its cut. Returns their number."""
    for position, cone in distinct_cones(formula, claims >> 1, cuts, aliases):
        if not holds(cone, deadline):
            suspect = Formula(formula.nodes[: (claims[position] >> 1) + 1], formula.terms)
            raise FalseHint(describe(position), suspect)
    return len(claims)
