"""Find windows: a few signals that decide many gates, as the inputs of an S-box do."""

import heapq
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.speed import run
from affinelogic.jit import kernel
from affinelogic.logic.circuit import Circuit, Op
from affinelogic.logic.graph import Gate

Array = NDArray[np.int64]

FEWEST_LEAVES, MOST_LEAVES = 4, 16
"""The mapper finds the cells of fewer leaves by itself, and a table of more is too large to work with."""
LEAST_DENSITY = 3.0
"""A table of n leaves takes about 2 * 2^(n/2) units, so a cone needs this many times 2^(n/2) two-input gates.
Half as many will do below a multiplexer, which is likely to be one of several outputs of a table."""
BASE_FRONTIER, MOST_FRONTIER = 40, 4096
"""A walk gives up once its frontier passes the first size. In a tree of multiplexers, each adds one to that."""
FREE_STEPS, STEPS_A_SKIP = 50_000, 8
"""Past the first steps that find nothing, every few more owe one skipped root. That keeps the work linear."""
_TABLE = Op.TABLE  # a kernel can read a global, but not the attribute of a class


@lru_cache(maxsize=1)
def windows(circuit: Circuit) -> list[tuple[int, ...]]:
    """List the leaves of each window, the fewest first. Do not change the list."""
    found = np.zeros((circuit.node_count // 8 + 1, MOST_LEAVES), np.int64)
    count = run(_walk_cones, circuit)(circuit.ops, circuit.starts, circuit.fanins, found)
    leaves = [tuple(sorted(leaf for leaf in row if leaf)) for row in found[:count].tolist()]
    everything = [tuple(range(1, circuit.first_gate))] * (FEWEST_LEAVES <= len(circuit.inputs) <= MOST_LEAVES)
    return sorted(dict.fromkeys(everything + leaves), key=len)


def gates_within(gates: Sequence[Gate], readers: Sequence[Sequence[int]], leaves: Sequence[int]) -> list[int]:
    """List in order the gates that some leaves decide."""
    decided, found, pending = {0, *leaves}, [], sorted({node for leaf in leaves for node in readers[leaf]})
    while pending:
        node = heapq.heappop(pending)
        if node not in decided and all(literal >> 1 in decided for literal in gates[node].fanins):
            decided.add(node)
            found.append(node)
            for reader in readers[node]:
                heapq.heappush(pending, reader)
    return found


@kernel
def _walk_cones(ops: Array, starts: Array, fanins: Array, found: Array) -> int:
    """Grow a reconvergent cut below each root, and keep its densest stage. Returns the number of windows.

    Each step opens a gate that doesn't widen the cut or, failing that, the one that is farthest from the inputs.
    """
    size = len(ops)
    levels, seen, covered = np.zeros(size, np.int64), np.zeros(size, np.int64), np.zeros(size, np.int64)
    frontier, opened = np.zeros(MOST_FRONTIER + MOST_LEAVES, np.int64), np.zeros(size, np.int64)
    for node in range(size):
        for place in range(starts[node], starts[node + 1]):
            levels[node] = max(levels[node], levels[fanins[place] >> 1] + 1)
    count, skipped = 0, -FREE_STEPS // STEPS_A_SKIP - size // 16
    for root in range(size - 1, 0, -1):
        skipped -= 1
        if covered[root] or skipped > 0 or count == len(found):
            continue
        frontier[0], seen[root], seen[0] = root, root, root
        width, steps, room, best_steps, best, volume = (
            1,
            0,
            BASE_FRONTIER,
            0,
            LEAST_DENSITY / (1 + (ops[root] == _TABLE)),
            0,
        )
        while (
            width <= (MOST_LEAVES + 4 if best_steps else min(room, MOST_FRONTIER)) and steps < 2 * best_steps + 8 * room
        ):
            chosen, least = -1, MOST_LEAVES << 32
            for index in range(width):
                node, added = frontier[index], 0
                for place in range(starts[node], starts[node + 1]):
                    if (min(added, 2) << 32) - levels[node] >= least:
                        break
                    added += seen[fanins[place] >> 1] != root
                rank = (min(added, 2) << 32) - levels[node]
                if levels[node] and added <= MOST_LEAVES and rank < least:
                    chosen, least = index, rank
            if chosen < 0:
                break
            node, width = frontier[chosen], width - 1
            frontier[chosen], opened[steps], steps = frontier[width], node, steps + 1
            volume += starts[node + 1] - starts[node] - 1
            room += ops[root] == ops[node] == _TABLE and seen[fanins[starts[node]] >> 1] == root
            for place in range(starts[node], starts[node + 1]):
                if seen[fanins[place] >> 1] != root:
                    seen[fanins[place] >> 1], frontier[width], width = root, fanins[place] >> 1, width + 1
            if FEWEST_LEAVES <= width <= MOST_LEAVES and volume > best * 2.0 ** (width / 2):
                best, best_steps = volume / 2.0 ** (width / 2), steps
                for index in range(MOST_LEAVES):
                    found[count, index] = frontier[index] * (index < width)
        for index in range(best_steps):  # a table below other gates is likely to have a narrower window of its own
            covered[opened[index]] |= ops[root] == _TABLE or ops[opened[index]] != _TABLE
        count += best_steps > 0
        skipped += 0 if best_steps else steps * room // (BASE_FRONTIER * STEPS_A_SKIP)
    return count
