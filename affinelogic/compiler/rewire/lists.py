"""A layered network in which every unit is a decision list.

A *test* is `2 * literal + outcome`. The first test of a list whose literal is true gives the outcome. If none is true,
the outcome is the opposite of the last test's. Such a list is one ReLU that is positive where the outcome is 1,
because each weight can overrule all later ones. A list with only one outcome is a NOR or an OR, and is 0 or 1. A
*mixed* list needs a second ReLU to become a bit, but only if it is read negated or by a read-out.

Level 2k has the units of layer k, which read the two levels before. A pass-through is a unit like any other. Level
2k + 1 has the *read-outs* of those units. A read-out is a NOR of bits of which at most one is ever true, so it is a sum
and costs nothing.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

INNER, SOURCE, SINK = range(3)
"""The roles of a node. A source is a free variable. A sink is a NOR that must keep its function."""


class ListNode(NamedTuple):
    level: int
    role: int
    tests: tuple[int, ...]

    @property
    def is_mixed(self) -> bool:
        return len({test & 1 for test in self.tests}) > 1


ListNetwork = dict[int, ListNode]


def fan_in_cone(network: ListNetwork, roots: Iterable[int]) -> set[int]:
    cone = set(roots)
    pending = list(cone)
    while pending:
        new = {test >> 2 for test in network[pending.pop()].tests} - cone
        cone |= new
        pending += new
    return cone


def read_as_bits(nodes: Iterable[ListNode]) -> set[int]:
    """Find the nodes that must be 0 or 1 for the sake of these readers."""
    return {test >> 2 for node in nodes for test in node.tests if test & 2 or node.level % 2}


def weigh(tests: Sequence[int], ceilings: Sequence[int]) -> tuple[list[int], int, int]:
    """Weigh each test so that it overrules all later ones. Also give the least and the greatest sum."""
    low = high = 1 - tests[-1] % 2
    weights = []
    for test, ceiling in zip(tests[::-1], ceilings[::-1], strict=True):
        weights.append(1 - low if test & 1 else -high)
        low, high = low + min(weights[-1], 0) * ceiling, high + max(weights[-1], 0) * ceiling
    return weights[::-1], low, high
