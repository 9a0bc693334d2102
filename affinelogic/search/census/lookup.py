"""Looking up minimal networks of up to 4 inputs, in the census that comes with the package.

`affinelogic census 4 -o census.jsonl` makes the data file anew. A table's bit r is the output on row r.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from affinelogic.files import read_text
from affinelogic.program.program import Program
from affinelogic.search.candidate import Candidate
from affinelogic.search.census.entry import CensusEntry, Key, parse
from affinelogic.search.census.symmetry import Tables, ones, restricted, support
from affinelogic.search.problem import Head

MAX_INPUTS = 4
DATA = Path(__file__).with_name("census.jsonl")


class Listed(NamedTuple):
    """A network with one hidden layer and the fewest units, and what else is proved of it."""

    candidate: Candidate
    sparsest: bool
    smallest_weights: bool


@cache
def entries() -> dict[Key, CensusEntry]:
    return parse(read_text(DATA), DATA)


@cache
def cell_program(table: int, inputs: int) -> Program:
    """A program with one layer of ReLUs, and the fewest of them, whose output is a sum.

    The sparsest network can have large weights, so this is that of the function or of its complement, whichever
    has the smaller ones.
    """
    direct, opposite = (look_up(each, inputs, "linear").candidate for each in (table, table ^ ones(inputs)))
    first, second = opposite.matrices
    complemented = Candidate((first, np.vstack([-second[:-1], 1 - second[-1]])), "linear")
    return min(direct, complemented, key=lambda candidate: candidate.cost.total).program()


@cache
def unit_counts(head: Head = "linear") -> NDArray[np.uint8]:
    """The fewest units for each of the 65,536 tables of 4 inputs."""
    counts = np.zeros(1 << (1 << MAX_INPUTS), np.uint8)
    for key, entry in entries().items():
        if key.head == head:
            counts[Key(MAX_INPUTS, widened(key.table, key.inputs), head).members()] = len(entry.units)
    counts.setflags(write=False)
    return counts


def widened(tables: Tables, inputs: int) -> Tables:
    """Tables of fewer inputs, as tables of 4."""
    return tables * (ones(MAX_INPUTS) // ones(inputs))


def look_up(table: int, inputs: int, head: Head) -> Listed:
    """The class's network, moved by whichever symmetry leaves it the smallest."""
    kept = support(table, inputs)
    key = Key(len(kept), restricted(table, kept), head)
    symmetries, members = key.symmetries, key.members()
    entry = entries()[key._replace(table=int(members.min()))]
    negated, transforms = np.nonzero(members == entry.table)
    first, second = entry.candidate.matrices
    # The listed network at x gives the wanted function at y, where x[i] = y[order[i]] ^ flip[i]; and w(1 - y) = w - wy.
    flips = symmetries.flips[transforms]
    biases = first[-1] + flips @ first[:-1]
    constants = np.where(negated, 1 - second[-1], second[-1])
    moving = np.abs(np.column_stack([biases, constants]))
    best = np.lexsort((flips.any(axis=1) | negated, moving.sum(axis=1), moving.max(axis=1), (moving > 0).sum(axis=1)))[
        0
    ]
    moved = np.zeros((inputs + 1, first.shape[1]), np.int64)
    moved[np.array(kept, np.int64)[symmetries.orders[transforms[best]]]] = first[:-1] * (1 - 2 * flips[best, :, None])
    moved[-1] = biases[best]
    readout = np.vstack([second[:-1] * (1 - 2 * negated[best]), constants[best]])
    only_permuted = not (flips[best].any() or negated[best])
    return Listed(
        Candidate((moved, readout), head), entry.sparsest and only_permuted, entry.smallest_weights and only_permuted
    )
