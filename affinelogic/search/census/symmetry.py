"""Permuting and negating inputs, which changes no function's fewest units. Nor, with a linear head, does negating it.

A function of n inputs is its table: bit r is its value on row r.
"""

from dataclasses import dataclass
from functools import cache
from itertools import permutations
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from affinelogic.logic.truth_table import all_rows

Tables = TypeVar("Tables", int, NDArray[np.int64])


@dataclass(frozen=True, eq=False)
class SymmetryGroup:
    """Transform t takes f to g, where g(x) = f(y) and y[orders[t, i]] = x[i] ^ flips[t, i]."""

    orders: NDArray[np.int64]
    flips: NDArray[np.int64]
    rows: NDArray[np.int64]
    """For each transform and each row x, the number of the row y."""

    def images(self, table: int) -> NDArray[np.int64]:
        """The function's image under each transform."""
        return (table >> self.rows & 1) @ (1 << np.arange(self.rows.shape[1]))


@cache
def group(inputs: int, negating: bool) -> SymmetryGroup:
    """Every permutation of the inputs, with or without every negation of them."""
    rows = all_rows(inputs).astype(np.int64)
    masks = rows if negating else rows[:1]
    orders = np.array(list(permutations(range(inputs))), np.int64)
    orders, flips = np.repeat(orders, len(masks), axis=0), np.tile(masks, (len(orders), 1))
    return SymmetryGroup(orders, flips, ((rows ^ flips[:, None]) << orders[:, None]).sum(axis=2))


def ones(inputs: int) -> int:
    """The table of the constant 1."""
    return (1 << (1 << inputs)) - 1


def changes(tables: Tables, inputs: int, i: int) -> Tables:
    """The rows with input i at 0 on which raising it changes the function."""
    return (tables ^ tables >> (1 << i)) & ones(inputs) // ((1 << (1 << i)) + 1)


def support(table: int, inputs: int) -> list[int]:
    """The inputs that matter."""
    return [i for i in range(inputs) if changes(table, inputs, i)]


def restricted(table: int, kept: list[int]) -> int:
    """The function of some inputs that is left when the others are 0."""
    rows = all_rows(len(kept)) @ (1 << np.array(kept, np.int64))
    return sum((table >> row & 1) << place for place, row in enumerate(rows.tolist()))


def classes(inputs: int, complementing: bool) -> NDArray[np.int64]:
    """The least table of each class under permuting and negating up to 5 inputs, and perhaps negating the output.

    The high half of a least table is itself least. Any transform picks a half of the cube to be the high half, and
    then acts on both halves alike; so tables of one input fewer do all the work, and those can be listed.
    """
    if inputs == 0:
        return np.arange(2 - complementing)
    halves = _Halves(inputs - 1, complementing)
    found = []
    for high in classes(inputs - 1, complementing).tolist():
        fixing = np.flatnonzero(halves.act(halves.transforms, high) == high)
        least_low = np.arange(len(halves.least))
        for transform in fixing.tolist():
            np.minimum(least_low, halves.act(transform, np.arange(len(least_low))), out=least_low)
        tables = high << (1 << inputs - 1) | np.flatnonzero(least_low == np.arange(len(least_low)))
        for top, bottom in _splits(inputs):
            upper, lower = _select(tables, top), _select(tables, bottom)
            tied = halves.least[upper] == high
            beaten = least_low[halves.act(halves.to_least[upper], lower)] < (tables & ones(inputs - 1))
            tables = tables[(halves.least[upper] > high) | (tied & ~beaten)]
        found.append(tables)
    return np.concatenate(found)


class _Halves:
    """The action of every transform on every table of up to 4 inputs."""

    def __init__(self, inputs: int, complementing: bool) -> None:
        symmetries = group(inputs, True)
        places = 1 << np.argsort(symmetries.rows, axis=1)
        places = np.pad(places, ((0, 0), (0, 16 - places.shape[1])))
        low, high = places[:, :8] @ all_rows(8).T, places[:, 8:] @ all_rows(8).T
        self._low_byte, self._high_byte = np.vstack([low, low ^ ones(inputs)]), np.vstack([high, high])
        self.transforms = np.arange((1 + complementing) * len(low))
        tables = np.arange(ones(inputs) + 1)
        self.least, self.to_least = tables.copy(), np.zeros_like(tables)
        for transform in self.transforms.tolist():
            images = self.act(transform, tables)
            self.to_least[images < self.least] = transform
            np.minimum(self.least, images, out=self.least)

    def act(self, transforms: NDArray[np.int64] | int, tables: NDArray[np.int64] | int) -> NDArray[np.int64]:
        return self._low_byte[transforms, tables & 255] ^ self._high_byte[transforms, tables >> 8]


def _splits(inputs: int) -> list[tuple[list[int], list[int]]]:
    """Each half of the cube with the half opposite, as row numbers."""
    rows = all_rows(inputs)
    sides = [[np.flatnonzero(rows[:, i] == value).tolist() for value in (0, 1)] for i in range(inputs)]
    return [(side[value], side[1 - value]) for side in sides for value in (0, 1)]


def _select(tables: NDArray[np.int64], rows: list[int]) -> NDArray[np.int64]:
    selected = np.zeros_like(tables)
    for place, row in enumerate(rows):
        selected |= (tables >> row & 1) << place
    return selected
