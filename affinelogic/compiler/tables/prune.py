"""Pruning erases one unit at a time, repairs the sums by local search, and puts the unit back if that fails.

A unit here is any `relu(w x + b)`, so cubes grow into threshold functions and cubes times affine terms.
"""

from collections.abc import Callable
from copy import deepcopy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.tables import local_search
from affinelogic.compiler.tables.expansion import Expansion, Integers
from affinelogic.compiler.tables.local_search import BELOW, PENALTY, Entries, Lanes
from affinelogic.jit import compiled
from affinelogic.logic.truth_table import all_rows
from affinelogic.search.problem import Target

PATIENCE = 150
"""A unit is put back after so many steps, since most repairs are short. Each failure in a row adds as many more."""
FAILURES = 20
"""The search ends when so many units in a row were put back."""
SHRINKING_STEPS = 30
"""The last pass, which makes weights smaller, takes so many steps a unit: enough to try each weight about once."""
MAX_SUM = 126
"""Sums stay so near to 0, and then fit every precision."""
SMALL_JOB = 128
"""Up to so many units times rows, a short search in Python ends before machine code would have loaded."""
PLAIN_WORK, LEAST_WORK = 200_000, 250_000_000
"""Work is counted, so that results repeat. Python does the first, and machine code the second, in about 0.1 s."""


class SearchState(NamedTuple):
    weights: Integers
    """For each unit, a weight for each input and then the bias. Unit 0 is the constant 1, and is never shifted."""
    readouts: Integers
    entries: Entries
    wrong: Integers
    """By output and block, how many entries are out of bounds."""


def prune(start: Expansion, target: Target, largest: int, clipped: bool) -> Expansion:
    """Remove units from `start`, keeping every value within `largest` and the sums at most 0 on the off-sets.

    The sums are 1 on the on-sets and at most 1 elsewhere; but if they will be `clipped`, they may exceed 1.
    """
    is_compiled = start.units << start.inputs > SMALL_JOB
    # Beyond 11 inputs the work grows more slowly than the table, and only if there are many units.
    scale = 2 ** (0.75 * (start.inputs - 11)) * min(start.units / 200, 1)
    work = LEAST_WORK * max(round(scale), 1) if is_compiled else PLAIN_WORK
    too_large = SHRINKING_STEPS * np.count_nonzero(start.readouts) << start.inputs > 8 * work
    if start.units < 2 or too_large:
        return start
    low = np.where(target.on, 1, min(-MAX_SUM, start.floors.min()))
    high = np.where(target.off, 0, MAX_SUM if clipped else 1)
    scratch = _scratch(start)
    search: Callable[..., int] = compiled(local_search.search, is_compiled)
    state, failures = _unsummed(start, low, high), 0
    search(local_search.SUM_UP, 0, *state, *scratch)
    while work > 0 and failures < FAILURES and len(state.weights) > 2:
        trial = deepcopy(state)
        work -= search(local_search.ERASE_AND_REPAIR, PATIENCE * (1 + failures), *trial, *scratch) + state.entries.size
        state, failures = (state, failures + 1) if trial.wrong.any() else (_cleared(trial), 0)
    search(local_search.SHRINK, SHRINKING_STEPS * (len(state.weights) - 1), *state, *scratch)
    weights, readouts, entries, _ = _cleared(state)
    floors = (low - entries[:, :, BELOW].reshape(low.shape)).min(axis=1, initial=0)
    pruned = Expansion(weights[1:, :-1], weights[1:, -1], readouts[1:], readouts[0], floors)
    return pruned if pruned.units < start.units and pruned.largest <= largest else start


def _low_inputs(start: Expansion) -> int:
    return min(start.inputs, max(7, start.inputs - 7))


def _scratch(start: Expansion) -> tuple[Integers, Integers, Lanes, NDArray[np.int32], Integers, np.random.Generator]:
    """Allocate the last arguments of `local_search.search`."""
    moves = np.zeros((2 * start.units + local_search.VICTIMS, 4), np.int64)
    lanes = np.pad(all_rows(_low_inputs(start)).T, ((2, 0), (0, 0))).astype(np.int16, order="C")
    lane_losses, losses = np.zeros(lanes.shape[1], np.int32), np.zeros(start.inputs + 1, np.int64)
    return moves, np.zeros_like(start.offsets), lanes, lane_losses, losses, np.random.default_rng(0)


def _unsummed(start: Expansion, low: Integers, high: Integers) -> SearchState:
    """Set up the start's units, before any is added to the sums."""
    # A cube is also relu(1 - 2 * its false literals), and then a shift by 1 doesn't spill over its edges.
    scales = 1 + (start.ceilings == 1)
    weights = np.zeros((1 + start.units, start.inputs + 1), np.int64)
    weights[1:] = np.column_stack([start.weights, start.biases - 1]) * scales[:, None]
    weights[:, -1] += 1
    readouts = np.vstack([start.offsets, start.readouts]).copy()
    fields = low, -high, np.ones_like(low)
    entries = np.stack(
        [field.astype(np.int16).reshape(len(low), -1, 1 << _low_inputs(start)) for field in fields], axis=2
    )
    return SearchState(weights, readouts, entries, (entries[:, :, :PENALTY] > 0).sum(axis=(2, 3)))


def _cleared(state: SearchState) -> SearchState:
    """Drop the units that are never positive or never read, and reset the penalties."""
    weights, readouts, entries, wrong = state
    used = readouts.any(axis=1) & (weights[:, -1] + np.maximum(weights[:, :-1], 0).sum(axis=1) > 0)
    used[0], entries[:, :, PENALTY] = True, 1
    return SearchState(weights[used], readouts[used], entries, wrong)
