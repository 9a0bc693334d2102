"""Order the nodes so that each comes after the leaves of all its cuts."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from affinelogic.logic.graph import Gate


def topological_order(
    gates: Sequence[Gate], first_gate: int, node_count: int, extra: Mapping[int, Sequence[int]]
) -> tuple[NDArray[np.int64], set[tuple[int, int]]]:
    """Order the gates and the nodes after them, which read the `extra` leaves as well as their fan-ins.

    A gate can do without an extra leaf, so one that would close a cycle is given up. Those come back as pairs of gate
    and leaf.
    """
    order: list[int] = []
    given_up = set()
    is_done, is_open = bytearray(b"\1" * first_gate + bytes(node_count - first_gate)), bytearray(node_count)

    def leaves(node: int) -> Iterator[tuple[int, bool]]:
        is_gate = node < len(gates)
        yield from ((literal >> 1, False) for literal in (gates[node].fanins if is_gate else ()))
        yield from ((leaf, is_gate) for leaf in extra.get(node, ()) if (node, leaf) not in given_up)

    for root in range(first_gate, node_count):
        if root not in extra and not is_done[root]:  # its fan-ins are earlier roots
            is_done[root] = 1
            order.append(root)
        stack = [] if is_done[root] else [(root, leaves(root), False)]
        while stack:
            node, pending, _ = stack[-1]
            is_open[node] = 1
            leaf, is_optional = next((pair for pair in pending if not is_done[pair[0]]), (-1, False))
            if leaf < 0:
                is_done[node] = 1
                order.append(stack.pop()[0])
            elif not is_open[leaf]:
                stack.append((leaf, leaves(leaf), is_optional))
            else:
                while not is_optional:
                    leaf, _, is_optional = stack.pop()
                    is_open[leaf] = 0
                given_up.add((stack[-1][0], leaf))
    return np.array(order, np.int64), given_up
