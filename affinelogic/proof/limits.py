"""The limits within which the checker works: time, and 64-bit integers."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from affinelogic.errors import AffineLogicError

MAX_BITS = 59
MAX_MAGNITUDE = 2.0**MAX_BITS
"""Bounds on sums are found in floating point. A sum whose bound is below this fits int64 despite that rounding."""
_POLL_SECONDS = 0.05  # too short for anyone to notice the delay

T = TypeVar("T")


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

    @classmethod
    def after(cls, timeout: float | None) -> Self:
        """Return the deadline for a user's timeout in seconds, if there is one."""
        if timeout is not None and not timeout > 0:
            raise AffineLogicError(f"the timeout must be above 0 seconds, not {timeout}")
        return cls() if timeout is None else cls().within(timeout)

    def within(self, seconds: float) -> Self:
        """Return this deadline, or one so many seconds from now if that is sooner."""
        return type(self)(min(self.end, time.monotonic() + seconds))

    @property
    def remaining(self) -> float:
        return self.end - time.monotonic()

    def check(self) -> None:
        if self.remaining <= 0:
            raise GaveUp("time ran out")

    def run(self, work: Callable[[], T], stop: Callable[[], object]) -> T:
        """Run machine code in a thread, so that this one can act on the deadline and on Ctrl-C at once.

        The work must release the GIL, and end soon after `stop` is called.
        """
        with ThreadPoolExecutor(1) as pool:
            future = pool.submit(work)
            try:
                while not wait([future], _POLL_SECONDS).done:
                    self.check()
                return future.result()
            finally:
                while not future.done():  # the work may overwrite a request to stop, so it is repeated
                    stop()
                    wait([future], _POLL_SECONDS)
