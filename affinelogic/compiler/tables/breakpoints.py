"""Functions of one weighted sum of the inputs: symmetric and threshold functions, comparisons, small adders."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.tables.expansion import Expansion, Integers
from affinelogic.search.problem import Target

MOST_VALUES = 2048
"""No longer range of a sum is looked for, as the default precision has 11 significant bits."""


def expand_by_breakpoints(target: Target, outputs: Sequence[int], largest: int, most_units: int) -> Expansion | None:
    """Look for a sum that decides these outputs, and spend a unit on each breakpoint. Other outputs are 0."""
    patterns = np.packbits(target.on[outputs], axis=0).T.copy()
    sums = (_weigh_inputs(patterns, first, min(largest, MOST_VALUES)) for first in _likely_lightest(patterns))
    expansions = []
    for weights, profile in filter(None, sums):
        values = np.zeros((len(profile), len(target.outputs)), np.int64)
        values[:, outputs] = np.unpackbits(profile, axis=1, count=len(outputs))
        expansions += [_breakpoints(weights, values), _breakpoints(weights, _sloped(values))]
    fitting = (found for found in expansions if found.units <= most_units and found.largest <= largest)
    return min(fitting, key=lambda found: (found.units, found.largest), default=None)


def _likely_lightest(patterns: NDArray[np.uint8]) -> list[int]:
    """The input of weight 1 changes a comparison least often, and the bits of a sum most often."""
    changes = {}
    for index in range(len(patterns).bit_length() - 1):
        halves = patterns.reshape(-1, 2, patterns.shape[1] << index)
        if count := int(np.bitwise_count(halves[:, 0] ^ halves[:, 1]).sum()):
            changes[count] = index
    return [changes[count] for count in sorted({min(changes), max(changes)})] if changes else []


def _weigh_inputs(
    patterns: NDArray[np.uint8], first: int, most_values: int
) -> tuple[Integers, NDArray[np.uint8]] | None:
    """Find weights, and the packed outputs for each value of their sum from the least up.

    Inputs join the sum one at a time, from `first`, each with the smallest weight that loses nothing.
    """
    rest = list(range(len(patterns).bit_length() - 1))
    weights = np.zeros(len(rest), np.int64)
    table, doublings = patterns[None], 0  # by value of the sum so far, row of the rest, and byte
    while rest:
        options = []
        for place in range(len(rest)) if len(rest) < len(weights) else [first]:
            halves = table.reshape(len(table), -1, 2, patterns.shape[1] << place)
            low, high = halves[:, :, 0].tobytes(), halves[:, :, 1].tobytes()
            options += [(_lag(low, high, len(table)), place, 0), (_lag(high, low, len(table)), place, 1)]
        weight, place, negated = min(options)
        # Any function is one of the sum with weights 1, 2, 4..., and gains nothing by it.
        doublings = doublings + 1 if weight == len(table) else 0
        if doublings > 2 or len(table) + weight > most_values:
            return None
        halves = table.reshape(len(table), -1, 2, patterns.shape[1] << place)
        table = np.concatenate([halves[:weight, :, negated], halves[:, :, 1 - negated]])
        weights[rest.pop(place)] = -weight if negated else weight
    return weights, table.reshape(len(table), -1)


def _lag(early: bytes, late: bytes, pieces: int) -> int:
    """Count the pieces that must be dropped from the front of `early` before `late` starts with what is left."""
    size, view = len(early) // pieces, memoryview(early)
    return next(lag for lag in range(pieces + 1) if late.startswith(view[lag * size :]))


def _sloped(values: Integers) -> Integers:
    """Let the slope run on before the first 1 and after the last. A relu head then needs no breakpoints there."""
    steps = np.arange(len(values))[:, None]
    first, last = values.argmax(axis=0), len(values) - 1 - values[::-1].argmax(axis=0)
    outside = np.maximum(first - steps, steps - last)
    return np.where(outside > 0, 1 - outside, values)


def _breakpoints(weights: Integers, values: Integers) -> Expansion:
    """Make the units that give `values[s]`, where s is the weighted sum less its minimum.

    g(s) = g(p) + the sum of c[j] relu(s - j) over j >= p and of c[j] relu(j - s) over j <= p, with c the
    change of slope at j. At p itself each side costs a unit unless it is flat, so p is put where that is cheapest.
    """
    slopes = np.pad(np.diff(values, axis=0), ((1, 1), (0, 0)))
    bends = np.diff(slopes, axis=0)
    inner = np.asarray(bends.any(axis=1))
    inner[[0, -1]] = False
    sloping = np.asarray(slopes.any(axis=1), np.int64)
    pivot = int(np.argmin(sloping[:-1] + sloping[1:] - inner))
    places = np.r_[1:pivot, pivot, pivot, pivot + 1 : len(values) - 1]
    readouts = np.vstack([bends[1:pivot], -slopes[pivot], slopes[pivot + 1], bends[pivot + 1 : -1]])
    sides = np.where(np.arange(len(places)) < max(pivot, 1), -1, 1)
    used = readouts.any(axis=1)
    biases = sides * (-np.minimum(weights, 0).sum() - places)
    floors = np.minimum(values.min(axis=0), 0)
    return Expansion(np.outer(sides, weights)[used], biases[used], readouts[used], values[pivot], floors)
