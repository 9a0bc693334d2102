"""For the checker: the nodes over which each cell equals the gates that it replaces."""

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.map.cuts import END, HEADER, NODE, SOURCES
from affinelogic.jit import kernel

Array = NDArray[np.int64]


@kernel
def frontiers(pool: Array, chosen: Array, starts: Array, fanins: Array, frontier_starts: Array) -> Array:
    """List the nodes that feed the gates that each chosen cut swallowed, end to end. Fills `frontier_starts`."""
    count = len(chosen)
    inside, listed = np.zeros(count, np.int64), np.zeros(count, np.int64)
    seen = np.zeros(len(pool) // HEADER + 1, np.int64)  # records are at least a header apart
    trail, out = np.empty(len(seen), np.int64), np.empty(2 * count, np.int64)
    top = 0
    for node in range(count):
        # The trail holds cuts, each of which gives way to its gate once it is done.
        trail[0], done, size = chosen[node], 0, int(chosen[node] >= 0)
        while done < size:
            cut = trail[done]
            trail[done], inside[pool[cut + NODE]] = pool[cut + NODE], node
            done += 1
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
