"""Fewer units: erase one, mend what broke with the others, and put it back if that fails.

A unit here is any `relu(w x + b)`, so cubes grow into threshold functions and cubes times affine terms.
"""

from collections.abc import Callable
from copy import deepcopy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.tables import local_search as mending
from affinelogic.compiler.tables.effort import prune_effort
from affinelogic.compiler.tables.expansion import Expansion, Integers, Target
from affinelogic.compiler.tables.local_search import BELOW, URGENCY, Cells, Lanes
from affinelogic.jit import compiled
from affinelogic.logic.truth_table import all_rows

PATIENCE = 150
"""Steps after which a unit is put back; as many more for each that was put back just before."""
FAILURES = 20
"""The search ends when so many units in a row were put back."""
TIDYING_STEPS = 30
"""For each unit that is left."""
MAX_SUM = 126
"""Sums stay so near to 0, and then fit every precision."""


class State(NamedTuple):
    weights: Integers
    """For each unit, a weight for each input and then the bias. Unit 0 is the constant 1, and is never shifted."""
    readouts: Integers
    cells: Cells
    wrong: Integers
    """By output and block, how many cells are out of bounds."""


def prune(start: Expansion, target: Target, largest: int, clipped: bool) -> Expansion:
    """No more units than `start`, and no value above `largest`, for sums that are at most 0 on the off-sets.

    The sums are 1 on the on-sets and at most 1 elsewhere; but if they will be `clipped`, they may exceed 1.
    """
    work, is_compiled = prune_effort(start.units, target.inputs)
    too_large = TIDYING_STEPS * np.count_nonzero(start.readouts) << target.inputs > 8 * work
    if start.units < 2 or too_large:
        return start
    low = np.where(target.on, 1, min(-MAX_SUM, start.floors.min()))
    high = np.where(target.off, 0, MAX_SUM if clipped else 1)
    scratch = _scratch(start)
    search: Callable[..., int] = compiled(mending.search, is_compiled)
    state, failures = _unsummed(start, low, high), 0
    search(mending.SUM_UP, 0, *state, *scratch)
    while work > 0 and failures < FAILURES and len(state.weights) > 2:
        trial = deepcopy(state)
        work -= search(mending.ERASE_AND_MEND, PATIENCE * (1 + failures), *trial, *scratch) + state.cells.size
        state, failures = (state, failures + 1) if trial.wrong.any() else (_cleared(trial), 0)
    search(mending.TIDY, TIDYING_STEPS * (len(state.weights) - 1), *state, *scratch)
    weights, readouts, cells, _ = _cleared(state)
    floors = (low - cells[:, :, BELOW].reshape(low.shape)).min(axis=1, initial=0)
    pruned = Expansion(weights[1:, :-1], weights[1:, -1], readouts[1:], readouts[0], floors)
    return pruned if pruned.units < start.units and pruned.largest <= largest else start


def _low_inputs(start: Expansion) -> int:
    return min(start.inputs, max(7, start.inputs - 7))


def _scratch(start: Expansion) -> tuple[Integers, Integers, Lanes, NDArray[np.int32], Integers, np.random.Generator]:
    """The last arguments of `mending.search`."""
    moves = np.zeros((2 * start.units + mending.VICTIMS, 4), np.int64)
    lanes = np.pad(all_rows(_low_inputs(start)).T, ((2, 0), (0, 0))).astype(np.int16, order="C")
    lane_losses, losses = np.zeros(lanes.shape[1], np.int32), np.zeros(start.inputs + 1, np.int64)
    return moves, np.zeros_like(start.offsets), lanes, lane_losses, losses, np.random.default_rng(0)


def _unsummed(start: Expansion, low: Integers, high: Integers) -> State:
    """The start's units, and cells whose sums are 0."""
    # A cube is also relu(1 - 2 * its false literals), and then a shift by 1 doesn't spill over its edges.
    scales = 1 + (start.ceilings == 1)
    weights = np.zeros((1 + start.units, start.inputs + 1), np.int64)
    weights[1:] = np.column_stack([start.weights, start.biases - 1]) * scales[:, None]
    weights[:, -1] += 1
    readouts = np.vstack([start.offsets, start.readouts]).copy()
    fields = low, -high, np.ones_like(low)
    cells = np.stack(
        [field.astype(np.int16).reshape(len(low), -1, 1 << _low_inputs(start)) for field in fields], axis=2
    )
    return State(weights, readouts, cells, (cells[:, :, :URGENCY] > 0).sum(axis=(2, 3)))


def _cleared(state: State) -> State:
    """Without the units that are never positive or never read, and with no cell more urgent than another."""
    weights, readouts, cells, wrong = state
    used = readouts.any(axis=1) & (weights[:, -1] + np.maximum(weights[:, :-1], 0).sum(axis=1) > 0)
    used[0], cells[:, :, URGENCY] = True, 1
    return State(weights[used], readouts[used], cells, wrong)
