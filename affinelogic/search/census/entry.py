"""One line of a census: a class of functions, a head, and the smallest network with one hidden layer."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from affinelogic.errors import AffineLogicError
from affinelogic.search.candidate import Candidate
from affinelogic.search.census.symmetry import SymmetryGroup, group, ones
from affinelogic.search.problem import Head

FULLY_SEARCHED = 3
"""Negating an input changes biases, and so non-zeros. Up to this many inputs, classes are by permutation alone."""


class Key(NamedTuple):
    inputs: int
    table: int
    """The least table of the class. Every input matters to it."""
    head: Head

    @property
    def symmetries(self) -> SymmetryGroup:
        return group(self.inputs, self.inputs > FULLY_SEARCHED)

    @property
    def complements(self) -> tuple[int, ...]:
        """What a member of the class may be XORed with, to give another."""
        return (0, ones(self.inputs)) if self.head == "linear" and self.inputs > FULLY_SEARCHED else (0,)

    def members(self) -> NDArray[np.int64]:
        """The class's tables, some of them more than once."""
        return np.bitwise_xor.outer(self.complements, self.symmetries.images(self.table))


class CensusEntry(NamedTuple):
    inputs: int
    table: int
    head: Head
    functions: int
    """The size of the class."""
    lower_bound: int
    units: list[list[int]]
    """Each unit's weights and bias."""
    readout: list[int]
    sparsest: bool
    smallest_weights: bool
    timeout: float | None
    """The seconds that the search had, if they ran out before the width was proved."""

    @property
    def key(self) -> Key:
        return Key(self.inputs, self.table, self.head)

    @property
    def proved(self) -> bool:
        return self.lower_bound == len(self.units)

    @property
    def candidate(self) -> Candidate:
        first = np.array(self.units, np.int64).reshape(-1, self.inputs + 1).T
        return Candidate((first, np.array(self.readout, np.int64)[:, None]), self.head)

    def line(self) -> str:
        return json.dumps(self, separators=(",", ":")) + "\n"


HEADER = json.dumps(CensusEntry._fields, separators=(",", ":")) + "\n"


def parse(text: str, path: Path) -> dict[Key, CensusEntry]:
    """The entries of a census file. Later ones replace earlier ones. A last line cut short by a kill is skipped."""
    if not text.startswith(HEADER):
        raise AffineLogicError("this is not a census file; choose another name", path)
    entries = {}
    for number, line in enumerate(text.split("\n")[1:-1], 2):
        try:
            entry = CensusEntry(*json.loads(line))
            entries[entry.key] = entry
        except (ValueError, TypeError):
            raise AffineLogicError("this line is not a census entry; delete it to resume", path, number) from None
    return entries


def unparse(entries: Iterable[CensusEntry]) -> str:
    return HEADER + "".join(entry.line() for entry in sorted(entries))
