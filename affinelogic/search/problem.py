"""What to search for: a function row by row, and the networks that are allowed to compute it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from affinelogic.errors import AffineLogicError
from affinelogic.logic.simulate import unpack
from affinelogic.logic.truth_table import TruthTable, all_rows

Head = Literal["linear", "relu"]
HEADS: tuple[Head, ...] = ("linear", "relu")

MAX_DEPTH = 4
MAX_WEIGHT = 16
"""The solver has a case for each value of a bounded weight, and beyond these bounds it settles nothing."""


@dataclass(frozen=True, eq=False)
class Target:
    """On row r, output k is `low[r, k]` or `high[r, k]`. They differ where it is a don't-care."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    low: NDArray[np.int8]
    high: NDArray[np.int8]

    @classmethod
    def of(cls, table: TruthTable) -> Self:
        rows = 1 << len(table.inputs)
        values = unpack(table.columns, rows).astype(np.int8)
        free = unpack(table.dont_cares, rows).astype(np.int8) if table.dont_cares else 0
        return cls(table.inputs, table.outputs, values & (free ^ 1), values | free)

    @property
    def rows(self) -> NDArray[np.int64]:
        return all_rows(len(self.inputs)).astype(np.int64)

    @cached_property
    def on(self) -> NDArray[np.bool_]:
        """For each output and each row, whether the output must be 1."""
        return np.ascontiguousarray(self.low.T == 1)

    @cached_property
    def off(self) -> NDArray[np.bool_]:
        """For each output and each row, whether the output must be 0."""
        return np.ascontiguousarray(self.high.T == 0)

    def only(self, *outputs: int) -> "Target":
        names = tuple(self.outputs[output] for output in outputs)
        return Target(self.inputs, names, self.low[:, outputs], self.high[:, outputs])

    def floors(self, head: Head) -> NDArray[np.float64]:
        """The least value that the last matrix may give: ReLU makes 0 of anything negative."""
        return np.where(self.low == 1, 1.0, -np.inf if head == "relu" else 0.0)


@dataclass(frozen=True)
class Constraints:
    """The user's limits. None is no limit."""

    head: Head | None = None
    bias: bool = True
    max_weight: int | None = None
    """Every weight and bias is an integer of at most this magnitude."""
    width: int | None = None
    """The most units in a hidden layer."""
    depth: int | None = None
    """The exact number of matrices."""

    def __post_init__(self) -> None:
        if self.head not in (None, *HEADS):
            raise AffineLogicError(f"the head is linear or relu, not {self.head!r}")
        _check_range("the bound on weights", self.max_weight, 1, MAX_WEIGHT)
        _check_range("the width", self.width, 0, 1 << 16)
        _check_range("the depth", self.depth, 1, MAX_DEPTH)

    @property
    def widest_head(self) -> Head:
        """ReLU leaves 0 and 1 alone, so whatever a linear head computes, a relu head does with the same matrices."""
        return self.head or "relu"


def _check_range(what: str, value: int | None, least: int, most: int) -> None:
    if value is not None and not (isinstance(value, int | np.integer) and least <= value <= most):
        raise AffineLogicError(f"{what} must be a whole number from {least} to {most}, not {value!r}")
