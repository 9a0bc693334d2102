"""The arrays in which the kernels keep a list network while they search. Its nodes have slots in order of level."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]

LEVEL, LOWEST, FIRST, ROLE, READERS, BIT_READERS, IS_MIXED, CEILING, STATE, MARK, SUPPORT = range(11)
NODE_FIELDS = SUPPORT + 4
"""Columns of `nodes`. A node can read the slots from LOWEST up to FIRST, which is the first of its own level. A slot
without READERS is free. BIT_READERS counts those that need a 0 or a 1, and CEILING is the largest value that they get.
MARK is the STAMP of the last simulation in which the node had other values on trial. The fields from SUPPORT on are a
hashed set of the sources behind it, as they were when its list was last set."""
UNTOUCHED, EQUAL, DIFFERENT = range(3)
"""The STATE of a node during a move: whether it was simulated again and, if so, whether it still has its values."""

COST, OLD_COST, HEAT, WORK, REACH, WORDS, ROW, SEED, STAMP, TOUCHED, REPAIRED, BANNED, STAND_IN, COUNTERS = range(14)
"""Entries of `counters`. OLD_COST is that before the move, and HEAT is the temperature. WORK counts down, in about
nanoseconds. So many WORDS of rows are simulated, and the next counterexample replaces the bit ROW of them. The move
has TOUCHED so many nodes. It is taking BANNED out of the list of REPAIRED, with the help of STAND_IN."""

UNIT_COST, READOUT_COST = 64, 4
"""A test costs 1. A read-out takes no unit, but it constrains the units that it reads."""

STARTING, PROVED, REFUTED, UNDECIDED = range(4)
"""The verdicts on a move. The first stands for none, before any move was made."""


class AnnealingState(NamedTuple):
    nodes: Array
    tests: Array
    """A row has the length of a list and then its tests. A second set of rows has the lists before the move."""
    values: Array
    """A bit for each simulated row. There are three sets of nodes: as they are, on trial, and before the move."""
    readers: Array
    """A bit for each node that reads this one. The last row has the nodes that are waiting to be simulated."""
    scratch: Array
    counters: Array
