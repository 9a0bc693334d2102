"""Choose one cut for each needed node: as early as the deadline asks, and otherwise as small as can be."""

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.map.cuts import (
    CUBES,
    DELAY,
    END,
    FIRST_CUT,
    FLOW,
    HEADER,
    KIND,
    LARGEST_CELL,
    LAST_CUT,
    LEAVES,
    READERS,
    RELUS,
    SOURCES,
    TIME,
    UNIT,
    UNITS,
    WIDTH,
)
from affinelogic.jit import kernel, scalar_kernel

Array = NDArray[np.int64]
Counts = NDArray[np.int32]

SLOTS_A_NODE = 64
"""Cubes are counted in a hash table that ignores collisions. At this size they are rare, and only blur a cost."""
NEVER = 1 << 30
FLOW_PASSES, EXACT_PASSES = 3, 2
MANY_NODES, LEAST_GAIN = 20_000, 1000
"""With so many nodes, the passes of a kind end once one changes the estimate by less than one part in so many."""
SHORT_WAIT, LONG_WAIT_SHARERS = 4, 2
"""Packing takes a few layers to pay, and then about halves what a bit's wait costs."""
MOST_STEPS = 200
"""How far one exact count of a cone may walk."""


@scalar_kernel
def cover(
    pool: Array, order: Array, nodes: Array, outputs: Array, slack: int, horizon: int, chosen: Array, arrival: Array
) -> tuple[int, int]:
    """Fill `chosen` with each needed node's cut, else -1, and `arrival` with every node's layer.

    Returns the layers and an estimate of the units. The deadline is the least number of layers plus `slack`.
    """
    count = len(chosen)
    share, uses = np.zeros(count, np.int64), np.zeros(count, np.int64)
    required, expected = np.zeros(count, np.int64), np.zeros(count, np.int64)
    until, trail = np.zeros(count, np.int64), np.empty(count + 1, np.int64)
    for node in range(count):
        expected[node] = 16 * nodes[node, READERS]
    deadline = layers = units = 0
    sharers = np.zeros(SLOTS_A_NODE * count + 1, np.int32)
    is_counted = np.zeros(count, np.bool_)
    is_settled = False
    for turn in range(1 + FLOW_PASSES + EXACT_PASSES):
        if is_settled and turn != 1 + FLOW_PASSES:
            continue
        for node in order:
            exact = turn > FLOW_PASSES and uses[node] > 0
            exact = exact and _walk(pool, chosen[node], chosen, uses, trail, -1, True) < NEVER
            if is_counted[node]:
                _count_cubes(pool, count, chosen[node], sharers, -1)
            best, best_cost, best_time, best_flow = -1, 0, 0, 0
            cut = nodes[node, FIRST_CUT]
            while cut < nodes[node, LAST_CUT]:
                start = flow = 0
                for place in range(cut + pool[cut + LEAVES], cut + pool[cut + SOURCES]):
                    start, flow = max(start, arrival[pool[place]]), flow + share[pool[place]]
                time = start + pool[cut + DELAY]
                is_late, cost = time > required[node], _wait_cost(until[node] - time)
                is_walked = exact and not is_late
                if is_late:
                    cost += (time << 40) + flow
                elif not exact:
                    cost += NEVER << 30 if turn > FLOW_PASSES and uses[node] > 0 and cut != chosen[node] else flow
                # The cost only grows from here, so the slow parts are left out once it has lost.
                if best < 0 or cost <= best_cost:
                    pool[cut + TIME] = time
                    own = _own_units(pool, count, cut, sharers, 0) + _waits(pool, cut, start, arrival, expected)
                    pool[cut + FLOW] = own
                    is_walked = is_walked and (best < 0 or cost + own <= best_cost)
                    cost += _walk(pool, cut, chosen, uses, trail, 1, False) if is_walked else own
                    if best < 0 or cost < best_cost or (cost == best_cost and time < best_time):
                        best, best_cost, best_time, best_flow = cut, cost, time, flow + own
                cut += pool[cut + END]
            assert best >= 0, "a node has no cut"
            if nodes[node, READERS] > 1 or expected[node] > 16:
                best_flow = min(best_flow, pool[best + FLOW] + horizon)
            chosen[node], arrival[node], share[node] = best, best_time, 16 * best_flow // expected[node]
            if is_counted[node]:
                _count_cubes(pool, count, best, sharers, 1)
            if exact:
                _walk(pool, best, chosen, uses, trail, 2, True)
        if turn == 0:
            for node in outputs:
                deadline = max(deadline, arrival[node] + slack)
        _require(pool, order, nodes, outputs, chosen, deadline, uses, required)
        before = units
        layers, units = _estimate(pool, order, outputs, chosen, arrival, uses, until, sharers)
        is_settled = count > MANY_NODES and LEAST_GAIN * abs(units - before) < units
        for node in range(count):
            is_counted[node] = uses[node] > 0
            if uses[node] or nodes[node, LARGEST_CELL]:
                expected[node] = max(16, (expected[node] + 32 * uses[node]) // 3)
    for node in range(count):
        if not uses[node]:
            chosen[node] = -1
    return layers, units


@kernel
def _require(
    pool: Array, order: Array, nodes: Array, outputs: Array, chosen: Array, deadline: int, uses: Array, required: Array
) -> None:
    """Count the readers of each node in the cover, and find the last layer in which it may arrive.

    A node outside the cover is given the last layer in which some cut could still use it, so that it stays an option.
    """
    useful = np.zeros(len(uses), np.int64)
    for node in range(len(uses)):
        uses[node], required[node] = 0, NEVER
    for node in outputs:
        uses[node], required[node] = uses[node] + 1, deadline
    for index in range(len(order) - 1, -1, -1):
        node = order[index]
        required[node] = required[node] if uses[node] else useful[node]
        cut = nodes[node, FIRST_CUT]
        while cut < nodes[node, LAST_CUT]:
            start, is_used = required[node] - pool[cut + DELAY], uses[node] > 0 and cut == chosen[node]
            for place in range(cut + pool[cut + LEAVES], cut + pool[cut + SOURCES]):
                leaf = pool[place]
                useful[leaf] = max(useful[leaf], start)
                if is_used:
                    uses[leaf], required[leaf] = uses[leaf] + 1, min(required[leaf], start)
            cut += pool[cut + END]


@kernel
def _walk(pool: Array, cut: int, chosen: Array, uses: Array, trail: Array, mode: int, keep: bool) -> int:
    """The units that enter the cover with a cut (`mode` 1, or 2 for no limit) or leave it (-1), or NEVER if too many.

    `uses` is left changed only if `keep` is set and the walk was finished.
    """
    step = min(mode, 1)
    trail[0], done, size, cost = cut, 0, 1, 0
    while done < size and (done < MOST_STEPS or mode == 2):
        cut = trail[done]
        done, cost = done + 1, cost + pool[cut + FLOW]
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
def _count_cubes(pool: Array, count: int, cut: int, sharers: Counts, step: int) -> int:
    """Add `step` to the count of each of a cut's cubes in its layer, and count the units of those that the cover had.

    There are `count` nodes, after which the inlined ones are numbered.
    """
    shared, term = 0, cut + HEADER
    while pool[cut + KIND] == CUBES and term < cut + pool[cut + LEAVES]:
        stop, slot = term + 2 + pool[term + 1], pool[cut + TIME]
        for place in range(term + 2, stop):
            slot = (slot * 1_000_003 + pool[place]) & 0xFF_FFFF_FFFF
        inlined = (pool[stop - 1] >> 1) - count
        if stop > term + 3 or inlined >= 0:
            slot %= len(sharers)
            shared += (sharers[slot] > 0) * (pool[inlined + RELUS] if inlined >= 0 else 1)
            if step:
                sharers[slot] += step
        term = stop
    return shared


@kernel
def _own_units(pool: Array, count: int, cut: int, sharers: Counts, step: int) -> int:
    """Price a cut without the cubes that other cells have. One from the census has fewer units than cubes as it is."""
    saved = _count_cubes(pool, count, cut, sharers, step) - max(pool[cut + WIDTH] - pool[cut + UNITS] // UNIT, 0)
    return max(pool[cut + UNITS] - UNIT * max(saved, 0), 0)


@kernel
def _wait_cost(layers: int) -> int:
    """Price a wait. Bits that wait long are packed into shared units, so the later layers cost less."""
    return UNIT * min(max(layers, 0), SHORT_WAIT) + UNIT * max(layers - SHORT_WAIT, 0) // LONG_WAIT_SHARERS


@kernel
def _waits(pool: Array, cut: int, start: int, arrival: Array, expected: Array) -> int:
    """Price the pass-throughs that bring a cut's leaves to the layer `start`: its share of theirs, or its own sums."""
    shares = longest = 0
    for place in range(cut + pool[cut + LEAVES], cut + pool[cut + SOURCES]):
        cost = _wait_cost(start - arrival[pool[place]])
        shares, longest = shares + 16 * cost // expected[pool[place]], max(longest, cost)
    return min(shares, longest * pool[cut + WIDTH])


@kernel
def _estimate(
    pool: Array, order: Array, outputs: Array, chosen: Array, arrival: Array, uses: Array, until: Array, sharers: Counts
) -> tuple[int, int]:
    """Count the cover's layers and units, and fill `until` with the last layer in which each node is read.

    Also count in `sharers` the cells that have each cube.
    """
    layers = units = 0
    for slot in range(len(sharers)):
        sharers[slot] = 0
    held = np.zeros(len(chosen), np.int64)
    for node in outputs:
        layers = max(layers, arrival[node])
    for node in range(len(chosen)):
        until[node] = 0
    for node in outputs:
        until[node] = held[node] = layers
    for node in order:
        cut = chosen[node]
        if uses[node]:
            start, shares, longest = arrival[node] - pool[cut + DELAY], 0, 0
            for place in range(cut + pool[cut + LEAVES], cut + pool[cut + SOURCES]):
                leaf = pool[place]
                cost, until[leaf] = _wait_cost(start - arrival[leaf]), max(until[leaf], start)
                shares, longest = shares + cost // uses[leaf], max(longest, cost)
            in_own_sums = longest * pool[cut + WIDTH] < shares
            units += _own_units(pool, len(chosen), cut, sharers, 1) + in_own_sums * longest * pool[cut + WIDTH]
            for place in range(cut + pool[cut + LEAVES], cut + pool[cut + (LEAVES if in_own_sums else SOURCES)]):
                held[pool[place]] = max(held[pool[place]], start)
    for node in range(len(chosen)):
        units += _wait_cost(held[node] - arrival[node])
    return layers, units // UNIT
