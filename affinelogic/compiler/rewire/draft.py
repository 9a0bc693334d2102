"""Building a list network from values that are born in one layer and read in others."""

from typing import NamedTuple

from affinelogic.compiler.rewire.lists import INNER, SINK, SOURCE, ListNetwork, ListNode, weigh
from affinelogic.logic.decision_lists import WeightedLiteral, decision_list


class Covers(NamedTuple):
    """A value in the layer in which it is born, in literals of the network."""

    layer: int
    exclusive: list[int]
    """At most one of these is ever true. Their sum is the value or, if `is_negated`, its negation."""
    is_negated: int = 0
    ors: tuple[list[int], list[int]] | None = None
    """Literals whose OR is true where the value is 0, and those for where it is not, if they are fewer."""

    def known_or(self, side: int) -> list[int] | None:
        if len(self.exclusive) == 1:
            return [self.exclusive[0] ^ self.is_negated ^ side ^ 1]
        return self.ors[side] if self.ors else self.exclusive if side != self.is_negated else None


class ListDraft:
    """A list network under construction. A *value literal* is twice a value, plus 1 for the claim that it is 0."""

    def __init__(self, ceilings: list[int], last_layers: list[int], reach: int) -> None:
        """For each value, give its greatest and the last layer in which it is to be passed on by itself."""
        self.network: ListNetwork = {}
        self.covers: dict[int, Covers] = {}
        self._value_ceilings, self._last_layers, self._reach = ceilings, last_layers, reach
        self._names: dict[ListNode, int] = {}
        self._ceilings: dict[int, int] = {}

    def source(self, layer: int) -> int:
        self.network[name := len(self.network)] = ListNode(2 * layer, SOURCE, ())
        return 2 * name

    def sink(self, value: int, layer: int, is_head: bool) -> int:
        """Add a sink that has a value in a layer. In the head it is a unit, and elsewhere a read-out."""
        covers = self.covers[value]
        if is_head and covers.layer == layer:
            return self._add(self.network[covers.exclusive[0] >> 1]._replace(role=SINK))
        if is_head:
            return self._nor(2 * layer, self._or(2 * value + 1, layer - 1), SINK)
        if covers.layer == layer:
            return self._nor(2 * layer + 1, covers.exclusive, SINK) ^ 1 ^ covers.is_negated
        return self._nor(2 * layer + 1, self._or(2 * value + 1, layer), SINK)

    def cube(self, literals: list[int], layer: int) -> int:
        """Add the unit that is the AND of some value literals."""
        return self._nor(2 * layer, self._gathered([literal ^ 1 for literal in literals], layer - 1))

    def threshold(self, constant: int, operands: list[WeightedLiteral], layer: int) -> int | None:
        """Add the unit that says whether a sum of value literals is positive, if that is a list within reach."""
        if (found := decision_list(constant, operands)) is None or not found.tests:
            return None
        if len({outcome for _, outcome in found.tests}) == 1:
            return self.cube([literal ^ 1 for literal, _ in found.tests], layer) ^ 1 ^ found.otherwise
        spread = (2 * x + outcome for literal, outcome in found.tests for x in self._or(literal, layer - 1))
        narrow = (2 * self._one_literal(literal, layer - 1) + outcome for literal, outcome in found.tests)
        for tests in map(tuple, (spread, narrow)):
            _, low, high = weigh(tests, [1 if test & 2 else self._ceilings.get(test >> 2, 1) for test in tests])
            if max(high, 1 - low) <= self._reach and len({test >> 2 for test in tests}) == len(tests):
                unit = self._add(ListNode(2 * layer, INNER, tests))
                self._ceilings[unit >> 1] = high
                return unit
        return None

    def exclusive_or(self, literals: list[int], is_negated: int, layer: int) -> Covers | None:
        """Cover a sum of value literals. That fails if it would need a read-out of a read-out."""
        found = self._gathered([literal for literal in literals if self.covers[literal >> 1].layer < layer], layer)
        for literal in literals:
            if (covers := self.covers[literal >> 1]).layer == layer:
                if covers.is_negated != literal & 1 and len(covers.exclusive) > 1:
                    return None
                found += [x ^ covers.is_negated ^ literal & 1 for x in covers.exclusive]
        return Covers(layer, found, is_negated) if 0 < len(found) == len({x >> 1 for x in found}) else None

    def _add(self, node: ListNode) -> int:
        self.network[name := self._names.setdefault(node, len(self.network))] = node
        return 2 * name

    def _nor(self, level: int, literals: list[int], role: int = INNER) -> int:
        return self._add(ListNode(level, role, tuple(sorted({2 * literal for literal in literals}))))

    def _or(self, literal: int, layer: int) -> list[int]:
        """Give the literals in a layer whose OR is a value literal."""
        covers, wanted = self.covers[literal >> 1], 1 - (literal & 1)
        if layer == covers.layer:
            return covers.known_or(wanted) or [self._nor(2 * layer + 1, covers.exclusive)]
        _, side, literals = min((len(each), side, each) for side in (0, 1) if (each := covers.known_or(side)))
        passed = self._nor(2 * covers.layer + 2, literals) ^ (side == wanted)
        for later in range(covers.layer + 2, layer + 1):
            passed = self._nor(2 * later, [passed & ~1]) ^ 1 ^ passed & 1
        return [passed]

    def _gathered(self, literals: list[int], layer: int) -> list[int]:
        """Do the same for an OR of value literals. Those that are not passed on so far wait together in one unit."""
        early = [literal for literal in literals if self._last_layers[literal >> 1] < layer]
        late = [literal for literal in literals if self._last_layers[literal >> 1] >= layer]
        found = [self._nor(2 * layer, self._gathered(early, layer - 1)) ^ 1] if early else []
        return found + [x for literal in late for x in self._or(literal, layer)]

    def _one_literal(self, literal: int, layer: int) -> int:
        """Give a single literal for a value literal, of a node whose ceiling is no higher than the value's."""
        covers = self.covers[literal >> 1]
        is_plain = self._value_ceilings[literal >> 1] > 1 or not self.network[covers.exclusive[0] >> 1].is_mixed
        if layer > covers.layer or (len(covers.exclusive) == 1 and is_plain):
            return self._or(literal, layer)[0]
        return self._nor(2 * layer + 1, covers.exclusive) ^ 1 ^ covers.is_negated ^ literal & 1
