"""For the checker: the nodes over which each cell equals the gates that it replaces."""

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.map.cuts import CUBES, END, HEADER, KIND, NODE, PARAMETER, SOURCES, WHOLE_CONE
from affinelogic.jit import kernel

Array = NDArray[np.int64]


@kernel
def frontiers(pool: Array, chosen: Array, starts: Array, fanins: Array, frontier_starts: Array) -> Array:
    """The nodes that feed the gates that each chosen cut swallowed, end to end. Fills `frontier_starts`."""
    count = len(chosen)
    inside, whole, listed = np.zeros(count, np.int64), np.zeros(count, np.int64), np.zeros(count, np.int64)
    seen = np.zeros(len(pool) // HEADER + 1, np.int64)  # records are at least a header apart
    trail, out = np.empty(len(seen) + count, np.int64), np.empty(2 * count, np.int64)
    top = 0
    for node in range(count):
        # the trail holds cuts, and the negated numbers of gates that are swallowed with all their cone
        trail[0], done, size = chosen[node], 0, int(chosen[node] >= 0)
        while done < size:
            cut = trail[done]
            gate = -cut if cut < 0 else pool[cut + NODE]
            trail[done], inside[gate] = gate, node
            done += 1
            if cut < 0 or (pool[cut + KIND] == CUBES and pool[cut + PARAMETER] == WHOLE_CONE):
                for place in range(starts[gate], starts[gate + 1]):
                    below = fanins[place] >> 1
                    if whole[below] != node and starts[below] < starts[below + 1]:
                        whole[below], trail[size] = node, -below
                        size += 1
            else:
                for place in range(cut + pool[cut + SOURCES], cut + pool[cut + END]):
                    if seen[pool[place] // HEADER] != node:
                        seen[pool[place] // HEADER], trail[size] = node, pool[place]
                        size += 1
        if top + count > len(out):
            larger = np.empty(2 * len(out), np.int64)
            for place in range(top):
                larger[place] = out[place]
            out = larger
        for index in range(size):
            for place in range(starts[trail[index]], starts[trail[index] + 1]):
                leaf = fanins[place] >> 1
                if leaf and inside[leaf] != node and listed[leaf] != node:
                    listed[leaf], out[top] = node, leaf
                    top += 1
        frontier_starts[node + 1] = top
    return out[:top]
