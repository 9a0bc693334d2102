"""Find the lookup table that a gate is the root of: a small cut at which its paths reconverge."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

from affinelogic.logic.circuit import Op
from affinelogic.logic.graph import Gate
from affinelogic.logic.simulate import gate_value

MOST_LEAVES = 6
"""The size of the lookup tables that netlists are usually mapped to."""
ONES = (1 << (1 << MOST_LEAVES)) - 1
COLUMNS = [ONES // ((1 << (1 << x)) + 1) << (1 << x) for x in range(MOST_LEAVES)]
"""The truth table of each leaf."""
MOST_OPEN_STEPS = 6
"""The search for a table ends after so many gates in a row at which no paths meet."""
MOST_FANINS = 64
"""A cover of six inputs needs no more cubes than this."""


class Lut(NamedTuple):
    leaves: tuple[int, ...]
    inner: tuple[int, ...]
    """The gates above the leaves, in rising order. The last is the root."""


def lut_of(gates: Sequence[Gate], root: int, is_open: Sequence[bool]) -> Lut:
    """Grow a cut from the root, latest node first, and keep the one in which most paths meet. It is at least the gate.

    Only the gates that `is_open` marks are looked through.
    """
    leaves = {literal >> 1 for literal in gates[root].fanins}
    best, best_score, best_count = tuple(leaves), -len(leaves), 1
    queue = sorted([-leaf for leaf in leaves if is_open[leaf]])
    inner, meetings, open_steps = [root], 0, 0
    while queue and open_steps < MOST_OPEN_STEPS and len(inner) < 2 * MOST_FANINS:
        node = -heapq.heappop(queue)
        inner.append(node)
        leaves.remove(node)
        size = len(leaves)
        for literal in gates[node].fanins:
            if literal >> 1 in leaves:
                meetings += 1
            else:
                leaves.add(literal >> 1)
                if is_open[literal >> 1]:
                    heapq.heappush(queue, -(literal >> 1))
        open_steps = 0 if len(leaves) == size else open_steps + 1
        if len(leaves) <= MOST_LEAVES and meetings - len(leaves) > best_score:
            best, best_score, best_count = tuple(leaves), meetings - len(leaves), len(inner)
    return Lut(tuple(sorted(best)), tuple(inner[best_count - 1 :: -1]))


def small_gates(gates: Sequence[Gate]) -> list[bool]:
    """Mark the gates that a table may look through."""
    return [0 < len(gate.fanins) <= (MOST_FANINS if gate.op == Op.AND else MOST_LEAVES) for gate in gates]


def table_of(gates: Sequence[Gate], lut: Lut) -> int:
    """Bit i of the table is the root's value where leaf j is `(i >> j) & 1`."""
    values = dict(zip(lut.leaves, COLUMNS, strict=False))
    for node in lut.inner:
        operands = [values[x >> 1] ^ ONES if x & 1 else values[x >> 1] for x in gates[node].fanins]
        values[node] = gate_value(gates[node], operands, ONES)
    return values[lut.inner[-1]]
