"""The local search that repairs a network after one of its units is erased.

An *entry* is one output on one row, and its sum must stay between two bounds. A move changes a read-out,
or *shifts* a unit: it adds to `w x + b` on the half of the rows that agree with a *pivot* row in one
input, or on all rows. As in the breakout method, the penalty of an entry that stays wrong rises until a move pays.

The high inputs of a row pick its *block*, and the low ones its *lane*. Blocks on which a unit is zero
are skipped, and lanes are cast to 16 bits at every step so that their loops become vector instructions.
"""

import numpy as np
from numpy import int16, int32
from numpy.typing import NDArray

from affinelogic.compiler.tables.expansion import Integers
from affinelogic.jit import kernel

VICTIMS = 4
"""The unit to erase is the least missed of so many, which costs far less than trying them all."""
DRIFTS = 2
"""For each repair, so many harmless random moves are tried, to walk along plateaus."""
MAX_SHIFT, MAX_WEIGHT = 3, 8
"""Larger shifts seldom help, and small weights keep every sum within 16 bits."""
ERASURE = -8192
"""A shift that leaves nothing of a unit."""

SUM_UP, ERASE_AND_REPAIR, SHRINK = range(3)
"""The tasks: add every unit to the sums, do without one unit, or make harmless moves that shrink the weights."""
UNIT, SHIFT, OUTPUT, CHANGE = range(4)
"""A move is a `SHIFT` of a `UNIT` or, if that is 0, a `CHANGE` to its read-out for an `OUTPUT`."""
BELOW, ABOVE, PENALTY = range(3)

Entries = NDArray[np.int16]
"""By output, block, field and lane: how far the sum is `BELOW` and `ABOVE` its bounds, and the `PENALTY` of that."""
Lanes = NDArray[np.int16]
"""Each lane is a column. Two rows of scratch space come first, and then the bits of each low input."""


@kernel
def search(
    task: int,
    steps: int,
    weights: Integers,
    readouts: Integers,
    entries: Entries,
    wrong: Integers,
    moves: Integers,
    vector: Integers,
    lanes: Lanes,
    lane_losses: NDArray[np.int32],
    losses: Integers,
    rng: np.random.Generator,
) -> int:
    """Do the task in at most so many steps, on a `SearchState` and with scratch space. Return the work done."""
    work, shrinking, rows = 0, task == SHRINK, entries.shape[1] * entries.shape[3]
    for unit in range(len(weights) if task == SUM_UP else 0):
        _sweep(weights[unit], readouts[unit], 0, 1, entries, wrong, lanes, lane_losses, losses)
    for step in range(steps):
        erasing, repairing = not shrinking and step == 0, not shrinking and step % (DRIFTS + 1) == 1
        if repairing:
            output, pivot, direction = _wrong_entry(entries, wrong, rng.random())
            if output < 0:
                break
            count = _helpful_moves(weights, readouts, output, pivot, direction, moves)
            work += 8 * (wrong.size + weights.size)
        else:
            count, pivot = _random_moves(readouts, erasing, moves, rng), int(rng.random() * rows)

        least, best, best_input = np.inf, 0, 0
        for move in range(count):
            unit, shift = moves[move, UNIT], moves[move, SHIFT]
            for output in range(len(vector)):
                vector[output] = readouts[unit, output] if shift else 0
            vector[moves[move, OUTPUT]] += moves[move, CHANGE]
            work += _sweep(weights[unit], vector, shift, 0, entries, wrong, lanes, lane_losses, losses)
            loss, index = _best_half(weights[unit], pivot, shift, shrinking, losses, rng)
            if loss < least:
                least, best, best_input = loss, move, index

        if repairing and least >= 0:
            _raise_penalties(entries, wrong)
        if least < 1 or erasing:
            unit, shift = moves[best, UNIT], moves[best, SHIFT]
            _sweep(weights[unit], readouts[unit], 0, -1, entries, wrong, lanes, lane_losses, losses)
            # shift * x or shift * (1 - x); the bias counts as an input that is always 1
            on_ones = (pivot | rows) >> best_input & 1
            weights[unit, best_input] += shift if on_ones else -shift
            weights[unit, -1] += 0 if on_ones else shift
            readouts[unit, moves[best, OUTPUT]] += moves[best, CHANGE]
            work += 2 * _sweep(weights[unit], readouts[unit], 0, 1, entries, wrong, lanes, lane_losses, losses)
    return work


@kernel
def _random_moves(readouts: Integers, erasing: bool, moves: Integers, rng: np.random.Generator) -> int:
    """List some units to erase; or one shift, or one step of a read-out towards 0. Count them."""
    count = VICTIMS if erasing else 1
    for move in range(count):
        unit, output = 1 + int(rng.random() * (len(readouts) - 1)), int(rng.random() * readouts.shape[1])
        choice = int(rng.random() * (3 if readouts[unit, output] else 2))
        shift = ERASURE if erasing else (-1, 1, 0)[choice]
        moves[move, UNIT], moves[move, SHIFT], moves[move, OUTPUT] = unit, shift, output
        moves[move, CHANGE] = 0 if shift else -1 if readouts[unit, output] > 0 else 1
    return count


@kernel
def _helpful_moves(
    weights: Integers, readouts: Integers, output: int, row: int, direction: int, moves: Integers
) -> int:
    """List the moves that take an entry's sum in the given direction, and count them."""
    inputs, count = weights.shape[1] - 1, 0
    for unit in range(len(weights)):
        value = weights[unit, inputs]
        for index in range(inputs):
            value += weights[unit, index] * (row >> index & 1)
        pull = direction * readouts[unit, output]
        if value > 0:
            moves[count, UNIT], moves[count, SHIFT] = unit, 0
            moves[count, OUTPUT], moves[count, CHANGE] = output, direction
            count += 1
        if unit and (pull < 0 < value or (pull > 0 and value > -MAX_SHIFT)):
            moves[count, UNIT], moves[count, SHIFT] = unit, max(1, 1 - value) if pull > 0 else -1
            moves[count, OUTPUT], moves[count, CHANGE] = output, 0
            count += 1
    return count


@kernel
def _best_half(
    unit: Integers, pivot: int, shift: int, shrinking: bool, losses: Integers, rng: np.random.Generator
) -> tuple[float, int]:
    """Return the least loss of a move, plus a random fraction to break ties, and the input that halves its rows."""
    bias = len(losses) - 1
    least, best = np.inf if shrinking and shift else losses[bias] + rng.random(), bias
    for index in range(0 if shift in (0, ERASURE) else bias):
        loss = losses[index] if pivot >> index & 1 else losses[bias] - losses[index]
        size = abs(unit[index] + (shift if pivot >> index & 1 else -shift))
        if loss < least and (size < abs(unit[index]) or (size <= MAX_WEIGHT and not shrinking)):
            score = loss + rng.random()
            if score < least:
                least, best = score, index
    return least, best


@kernel
def _wrong_entry(entries: Entries, wrong: Integers, fraction: float) -> tuple[int, int, int]:
    """Pick a wrong entry, and return its output, its row and the way that it must go. With none, the output is -1."""
    skip = int(fraction * wrong.sum())
    for output in range(wrong.shape[0]):
        for block in range(wrong.shape[1]):
            if skip >= wrong[output, block]:
                skip -= wrong[output, block]
                continue
            for lane in range(entries.shape[3]):
                below = entries[output, block, BELOW, lane] > 0
                skip -= 1 if below or entries[output, block, ABOVE, lane] > 0 else 0
                if skip < 0:
                    return output, block * entries.shape[3] + lane, 1 if below else -1
    return -1, 0, 0


@kernel
def _raise_penalties(entries: Entries, wrong: Integers) -> None:
    """Raise the penalty of every wrong entry."""
    for output in range(wrong.shape[0]):
        for block in range(wrong.shape[1]):
            for lane in range(entries.shape[3] if wrong[output, block] else 0):
                distance = max(entries[output, block, BELOW, lane], entries[output, block, ABOVE, lane])
                entries[output, block, PENALTY, lane] += distance > 0


@kernel
def _sweep(
    unit: Integers,
    vector: Integers,
    shift: int,
    sign: int,
    entries: Entries,
    wrong: Integers,
    lanes: Lanes,
    lane_losses: NDArray[np.int32],
    losses: Integers,
) -> int:
    """Consider adding `vector` times the unit, or times what a shift adds to it, to the sums. Return the work done.

    With a `sign`, add or subtract it. With none, put in `losses` how much error it would add
    on the rows where each input is 1, and last on all rows.
    """
    inputs, low_inputs, width, zero = len(unit) - 1, len(lanes) - 2, len(lane_losses), int16(0)
    top, work = 0, (low_inputs + 1) * width + 400
    for lane in range(width):
        lanes[0, lane] = lane_losses[lane] = 0
    for index in range(inputs + 1):
        losses[index] = 0
    for index in range(low_inputs):
        weight = int16(unit[index])
        top += max(unit[index], 0)
        for lane in range(width if weight else 0):
            lanes[0, lane] += weight * lanes[2 + index, lane]

    for block in range(entries.shape[1]):
        base = unit[inputs]
        for index in range(low_inputs, inputs):
            base += unit[index] * (block >> index - low_inputs & 1)
        work += 16 * (inputs - low_inputs)
        if base + top + max(shift, 0) <= 0:
            continue
        new, old, total = int16(base + shift), int16(base if shift else -top), int32(0)
        for lane in range(width):
            lanes[1, lane] = max(int16(lanes[0, lane] + new), zero) - max(int16(lanes[0, lane] + old), zero)
        for output in range(len(vector)):
            factor, count = int16(vector[output] * (sign or 1)), zero
            work += width + 40 if factor else 8
            if factor and sign:
                for lane in range(width):
                    below = int16(entries[output, block, BELOW, lane] - factor * lanes[1, lane])
                    above = int16(entries[output, block, ABOVE, lane] + factor * lanes[1, lane])
                    entries[output, block, BELOW, lane], entries[output, block, ABOVE, lane] = below, above
                    count = int16(count + (max(below, above) > 0))
                wrong[output, block] = count
            elif factor:
                for lane in range(width):
                    change = int16(factor * lanes[1, lane])
                    below, above = entries[output, block, BELOW, lane], entries[output, block, ABOVE, lane]
                    growth = int16(max(int16(below - change), int16(above + change), zero) - max(below, above, zero))
                    loss = int32(int32(growth) * entries[output, block, PENALTY, lane])
                    lane_losses[lane] += loss
                    total = int32(total + loss)
        for index in range(low_inputs, inputs + 1):
            losses[index] += total if (block | entries.shape[1]) >> index - low_inputs & 1 else 0

    for index in range(low_inputs if shift else 0):
        total = int32(0)
        for lane in range(width):
            total = int32(total + lane_losses[lane] * lanes[2 + index, lane])
        losses[index] = total
    return work
