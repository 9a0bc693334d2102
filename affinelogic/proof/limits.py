"""The limits within which the checker works: time, and 64-bit integers."""

import math
import time
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_BITS = 59
MAX_MAGNITUDE = 2.0**MAX_BITS
"""Bounds on sums are found in floating point. A sum whose bound is below this fits int64 despite that rounding."""


class GaveUp(Exception):
    """A method ran out of time, memory or integer range. It has shown nothing."""


def absolute(integers: ArrayLike) -> NDArray[np.float64]:
    return np.abs(integers, dtype=np.float64)


def check_magnitudes(bounds: ArrayLike) -> None:
    if np.max(bounds, initial=0) >= MAX_MAGNITUDE:
        raise GaveUp("a sum is too large for 64-bit integers")


@dataclass(frozen=True)
class Deadline:
    end: float = math.inf

    def within(self, seconds: float) -> Self:
        """Return this deadline, or one so many seconds from now if that is sooner."""
        return type(self)(min(self.end, time.monotonic() + seconds))

    @property
    def remaining(self) -> float:
        return self.end - time.monotonic()

    def check(self) -> None:
        if self.remaining <= 0:
            raise GaveUp("time ran out")
