"""Choose one cut for each needed node: as early as the deadline asks, and otherwise as small as can be."""

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.map.cuts import (
    DELAY,
    END,
    FIRST_CUT,
    KIND,
    LAST_CUT,
    LEAVES,
    READERS,
    SOURCES,
    SUM_BIT,
    TIME,
    UNIT,
    UNITS,
)
from affinelogic.jit import kernel

Array = NDArray[np.int64]

NEVER = 1 << 30
FLOW_PASSES, EXACT_PASSES = 3, 2
MOST_STEPS = 200
"""How far one exact count of a cone may walk."""


@kernel
def cover(
    pool: Array, order: Array, nodes: Array, outputs: Array, slack: int, horizon: int, chosen: Array
) -> tuple[int, int]:
    """Fill `chosen` with each needed node's cut, else -1, and set their TIME.

    Returns the layers and an estimate of the units. The deadline is the least number of layers plus `slack` per cent.
    """
    count = len(chosen)
    arrival, share, uses = np.zeros(count, np.int64), np.zeros(count, np.int64), np.zeros(count, np.int64)
    required, expected = np.zeros(count, np.int64), np.zeros(count, np.int64)
    trail = np.empty(count + 1, np.int64)
    for node in range(count):
        expected[node] = 16 * nodes[node, READERS]
    deadline = 0
    for turn in range(1 + FLOW_PASSES + EXACT_PASSES):
        for node in order:
            exact = turn > FLOW_PASSES and uses[node] > 0
            exact = exact and _walk(pool, chosen[node], chosen, uses, trail, -1, True) < NEVER
            best, best_cost, best_time, best_flow = -1, 0, 0, 0
            cut = nodes[node, FIRST_CUT]
            while cut < nodes[node, LAST_CUT]:
                time, flow = 0, pool[cut + UNITS]
                for place in range(cut + pool[cut + LEAVES], cut + pool[cut + SOURCES]):
                    time, flow = max(time, arrival[pool[place]]), flow + share[pool[place]]
                time, cost = time + pool[cut + DELAY], flow
                if time > required[node]:
                    cost = (time << 40) + cost
                elif exact:
                    cost = _walk(pool, cut, chosen, uses, trail, 1, False)
                elif turn > FLOW_PASSES and uses[node] > 0 and cut != chosen[node]:
                    cost = NEVER << 30
                if best < 0 or cost < best_cost or (cost == best_cost and time < best_time):
                    best, best_cost, best_time, best_flow = cut, cost, time, flow
                cut += pool[cut + END]
            if nodes[node, READERS] > 1 or expected[node] > 16:
                best_flow = min(best_flow, pool[best + UNITS] + horizon)
            chosen[node], arrival[node], share[node] = best, best_time, 16 * best_flow // expected[node]
            if exact:
                _walk(pool, best, chosen, uses, trail, 2, True)
        if turn == 0:
            for node in outputs:
                deadline = max(deadline, arrival[node] + (arrival[node] * slack + 99) // 100)
        _require(pool, order, outputs, chosen, deadline, uses, required)
        for node in range(count):
            expected[node] = max(16, (expected[node] + 32 * uses[node]) // 3)
    for node in range(count):
        if not uses[node]:
            chosen[node] = -1
        if chosen[node] >= 0:
            pool[chosen[node] + TIME] = arrival[node]
    return _estimate(pool, order, outputs, chosen, arrival)


@kernel
def _require(
    pool: Array, order: Array, outputs: Array, chosen: Array, deadline: int, uses: Array, required: Array
) -> None:
    """Count the readers of each node in the cover, and find the last layer in which it may arrive."""
    for node in range(len(uses)):
        uses[node], required[node] = 0, NEVER
    for node in outputs:
        uses[node], required[node] = uses[node] + 1, deadline
    for index in range(len(order) - 1, -1, -1):
        node = order[index]
        cut = chosen[node]
        if uses[node]:
            for place in range(cut + pool[cut + LEAVES], cut + pool[cut + SOURCES]):
                uses[pool[place]] += 1
                required[pool[place]] = min(required[pool[place]], required[node] - pool[cut + DELAY])


@kernel
def _walk(pool: Array, cut: int, chosen: Array, uses: Array, trail: Array, mode: int, keep: bool) -> int:
    """The units that enter the cover with a cut (`mode` 1, or 2 for no limit) or leave it (-1), or NEVER if too many.

    `uses` is left changed only if `keep` is set and the walk was finished.
    """
    step = min(mode, 1)
    trail[0], done, size, cost = cut, 0, 1, 0
    while done < size and (done < MOST_STEPS or mode == 2):
        cut = trail[done]
        done, cost = done + 1, cost + pool[cut + UNITS]
        for place in range(cut + pool[cut + LEAVES], cut + pool[cut + SOURCES]):
            leaf = pool[place]
            uses[leaf] += step
            if uses[leaf] == max(step, 0) and chosen[leaf] >= 0:
                trail[size] = chosen[leaf]
                size += 1
    if done < size or not keep:
        for index in range(done):
            cut = trail[index]
            for place in range(cut + pool[cut + LEAVES], cut + pool[cut + SOURCES]):
                uses[pool[place]] -= step
    return cost if done == size else NEVER


@kernel
def _estimate(pool: Array, order: Array, outputs: Array, chosen: Array, arrival: Array) -> tuple[int, int]:
    """The cells' units, and a pass-through for each layer that a signal waits for its last reader."""
    layers = units = 0
    for node in outputs:
        layers = max(layers, arrival[node])
    needed_until = np.zeros(len(chosen), np.int64)
    for node in outputs:
        needed_until[node] = layers
    for node in order:
        cut = chosen[node]
        if cut >= 0:
            units += pool[cut + UNITS]
            start = earliest = arrival[node] - pool[cut + DELAY]
            for place in range(cut + pool[cut + LEAVES], cut + pool[cut + SOURCES]):
                if pool[cut + KIND] == SUM_BIT:  # early operands wait as one partial sum, which all digits share
                    earliest = min(earliest, arrival[pool[place]])
                else:
                    needed_until[pool[place]] = max(needed_until[pool[place]], start)
            units += UNIT * (start - earliest) // 4
    for node in range(len(chosen)):
        units += UNIT * max(0, needed_until[node] - arrival[node])
    return layers, units // UNIT
