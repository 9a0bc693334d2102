"""The program: a network with skip connections, before it has layers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


class Lists(NamedTuple):
    """List i is `items[starts[i]:starts[i + 1]]`."""

    starts: NDArray[np.int64]
    items: NDArray[np.int64]


def lists_of(lists: Sequence[Collection[int]]) -> Lists:
    starts = np.fromiter(accumulate(map(len, lists), initial=0), np.int64)
    return Lists(starts, np.fromiter(chain.from_iterable(lists), np.int64))


@dataclass(frozen=True, eq=False)
class Program:
    """A network with skip connections. Value 0 is the constant 1, and the inputs come next."""

    forms: sparse.csr_array
    """Values x values. Row v gives value v as an integer combination of earlier values; empty for 1 and inputs."""
    rectified: NDArray[np.bool_]
    """Whether ReLU is applied to that combination."""
    literals: NDArray[np.int64]
    """The literal of the last circuit that each value equals, or -1. One literal may have several values."""
    cuts: Lists
    """For each value with a literal, the nodes over which the two are equal, when the value is expanded as far as
    the earlier values that have literals."""
    outputs: NDArray[np.int64]
    """The value of each output. Its literal is that output's."""
