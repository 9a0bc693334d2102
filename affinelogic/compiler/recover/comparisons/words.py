"""Find by simulation which links a node reads as one comparison of two words, and in what order."""

from collections.abc import Iterator, Sequence
from random import Random

from affinelogic.compiler.recover.adders.ripples import Link
from affinelogic.compiler.resynthesis.cones import cone_of
from affinelogic.logic.graph import Gate
from affinelogic.logic.simulate import gate_value

ROWS = 1 << 15
"""The last link of one comparison among four shows on about a hundred of these."""
ONES = (1 << ROWS) - 1
FEWEST_ROWS = 8
"""A link that shows on fewer rows can't be placed."""

Values = dict[int, int]


class Region:
    """The gates between a root and the second literals of some links, simulated on rows where few links decide.

    Those gates also read `sides`. A side that shares no input with the links is simulated as a free variable.
    """

    def __init__(self, gates: Sequence[Gate], root: int, groups: Sequence[Sequence[Link]]) -> None:
        self.gates, self.root = gates, root
        firsts, seconds = ({link[side] >> 1 for group in groups for link in group} for side in (0, 1))
        whole = cone_of(gates, [root, *sorted(firsts)], seconds)
        inner = self._depending(whole.gates, seconds)
        related = self._depending(whole.gates, {*cone_of(gates, sorted(firsts), seconds).leaves})
        read = {x >> 1 for node in inner - seconds for x in gates[node].fanins}
        self.inner, self.sides = sorted(inner - seconds), sorted(read - inner - firsts)
        cone = cone_of(gates, [root, *sorted(firsts)], seconds | {*self.sides} - related)
        random = Random(0)
        self.values = {0: 0} | {leaf: random.getrandbits(ROWS) for leaf in cone.leaves}
        self._simulate(self.values, cone.gates)
        # No link of a group decides on a quarter of the rows. On the others, from a quarter down to one in 64 do.
        for group in groups:
            is_unequal = random.getrandbits(ROWS) | random.getrandbits(ROWS)
            for a, b in group:
                decides = is_unequal
                for rows in (ROWS * eighths // 8 for eighths in (8, 8, 7, 6, 4, 2)):
                    decides &= random.getrandbits(rows) | ONES << rows
                self.values[b >> 1] = self.value_of(a ^ 1 ^ b & 1) ^ decides
        self._simulate(self.values, self.inner)

    def value_of(self, literal: int) -> int:
        return self.values[literal >> 1] ^ ONES * (literal & 1)

    def effect_of(self, leaf: int) -> int:
        """Give the rows on which the root changes with a leaf."""
        flipped = self.values | {leaf: self.values[leaf] ^ ONES}
        self._simulate(flipped, sorted(self._depending(self.inner, {leaf}) - {leaf}))
        return flipped[self.root] ^ self.values[self.root]

    def _depending(self, nodes: list[int], starts: set[int]) -> set[int]:
        found = set(starts)
        for node in nodes:
            if any(x >> 1 in found for x in self.gates[node].fanins):
                found.add(node)
        return found

    def _simulate(self, values: Values, nodes: list[int]) -> None:
        for node in nodes:
            operands = [values[x >> 1] ^ ONES if x & 1 else values[x >> 1] for x in self.gates[node].fanins]
            values[node] = gate_value(self.gates[node], operands, ONES)


def compared_words(gates: Sequence[Gate], root: int, links: Sequence[Link]) -> Iterator[list[Link]]:
    """Give the runs of links that a root reads as one comparison, each from its most significant link.

    One link follows another if it has no effect where that one decides, and the same effect where neither does.
    The links of an equality follow each other in any order.
    """
    region = Region(gates, root, [[link] for link in links])
    effects = {link: region.effect_of(link[1] >> 1) for link in links}
    decides = {(a, b): region.value_of(a) ^ region.value_of(b ^ 1) for a, b in links}
    left = sorted((x for x in links if effects[x].bit_count() >= FEWEST_ROWS), key=lambda x: -effects[x].bit_count())

    def turn(high: Link, low: Link) -> int | None:
        """Say whether the low link follows the high one as it is (0) or negated (1)."""
        if effects[low] & decides[high]:
            return None
        unlike = (effects[high] ^ effects[low]) & ~(decides[high] | decides[low])
        opposed = region.value_of(high[0]) ^ region.value_of(low[0])
        return 0 if not unlike & ~opposed else 1 if not unlike & opposed else None

    def run_from(link: Link, is_downward: bool) -> Iterator[Link]:
        flip = 0
        while True:
            turns = ((x, turn(link, x) if is_downward else turn(x, link)) for x in left)
            if not (step := next(((x, by) for x, by in turns if by is not None), None)):
                return
            link, flip = step[0], flip ^ step[1]
            left.remove(link)
            yield link[0] ^ flip, link[1] ^ flip

    while left:
        lower = [start := left.pop(0), *run_from(start, True)]
        yield [*run_from(start, False)][::-1] + lower
