"""A linear program whose constraints are all differences, solved as the dual of a flow.

HiGHS finds the same optimum, but takes minutes on the million constraints of a large circuit. This method can also
be stopped at any time with a feasible answer, and each of its steps is local.
"""

import heapq

import numpy as np
from numpy.typing import NDArray

from affinelogic.jit import kernel, quickest

Array = NDArray[np.int64]

SEARCH_SIZES = (1 << 6, 1 << 9, 1 << 12, 1 << 15, 1 << 30)
"""The most arcs that one search may visit, in each round. The cheap improvements thus come first."""
PLAIN_SECONDS_AN_ARC = 2e-4


def minimise(costs: Array, start: Array, low: Array, high: Array, arcs: Array, work: int, plain: bool) -> Array:
    """Minimise `costs @ x` for low <= x <= high and x[head] - x[tail] >= gap in each row (tail, head, gap) of `arcs`.

    `start` is feasible. The answer is optimal unless that takes more than about `work` visits to arcs.
    With `plain` it runs as Python, and gives the same answer.
    """
    ends = arcs[:, :2].ravel()
    incident = np.argsort(ends, kind="stable")  # twice an arc, plus 1 at its head
    starts = np.append(0, np.cumsum(np.bincount(ends, minlength=len(costs))))
    others, gaps = ends[incident ^ 1], arcs[incident >> 1, 2]
    x, excess, flows = start.copy(), -costs, np.zeros(len(arcs), np.int64)
    push = _push if plain else quickest(_push, PLAIN_SECONDS_AN_ARC * len(arcs))
    for size in SEARCH_SIZES:
        # pushing down is pushing up in the mirror image, where each arc is reversed
        for mirrored, bound in enumerate((high, -low)):
            work = push(x, excess, bound, flows, starts, incident, others, gaps, mirrored, size, work)
            x, excess = -x, -excess
    return x


@kernel
def _push(
    x: Array,
    excess: Array,
    high: Array,
    flows: Array,
    starts: Array,
    incident: Array,
    others: Array,
    gaps: Array,
    mirrored: int,
    size: int,
    work: int,
) -> int:
    """Raise each variable with excess, and all that it drags along, until it meets a deficit or a bound.

    That is Dijkstra's search over the slacks of the arcs. The flow sent along the path found keeps it tight.
    """
    distance, search = np.zeros(len(x), np.int64), np.zeros(len(x), np.int64)
    came_by, came_from = np.zeros(len(x), np.int64), np.zeros(len(x), np.int64)
    settled = np.zeros(len(x) + 1, np.int64)
    searches = 0
    for source in range(len(x)):
        while excess[source] > 0 and x[source] < high[source] and work > 0:
            searches += 1
            distance[source], search[source] = 0, searches
            sink, reach, count, visits = source, high[source] - x[source], 0, 0
            # The nodes that are as near as the present one are settled in turn, and only the others need the heap.
            queue, settled[0], far, end = [(reach, 0, source)], source, 0, 1
            while visits <= size and far < reach:
                if count == end:
                    far, _, node = heapq.heappop(queue)
                    settled[end] = node
                    end += far < reach and far == distance[node]
                    continue
                node = settled[count]
                count += 1
                for place in range(starts[node], starts[node + 1]):
                    other, visits = others[place], visits + 1
                    if incident[place] & 1 == mirrored:
                        further = far + x[other] - x[node] - gaps[place]
                    elif flows[incident[place] >> 1]:
                        further = far
                    else:
                        continue
                    if further < reach and (search[other] != searches or further < distance[other]):
                        distance[other], search[other] = further, searches
                        came_by[other], came_from[other] = incident[place], node
                        stop = further if excess[other] < 0 else further + high[other] - x[other]
                        if stop < reach:
                            sink, reach = other, stop
                        if reach == far:
                            break
                        if further == far:
                            settled[end] = other
                            end += 1
                        else:
                            heapq.heappush(queue, (further, visits, other))
            work -= visits
            if far < reach:
                break
            for index in range(count):
                x[settled[index]] += reach - distance[settled[index]]
            excess[source], node = excess[source] - 1, sink
            excess[sink] += 1
            while node != source:
                flows[came_by[node] >> 1] += 1 if came_by[node] & 1 == mirrored else -1
                node = came_from[node]
    return work
