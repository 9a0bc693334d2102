"""The digits of a limb with a late carry in, one layer after that carry.

While the carry is on its way, the limb is split into its top digits and a short rest. The last layer then makes the
digits of the rest plus the carry, and increments the top digits with one unit each. For twice the units, it can read
the last links of the carry's chain instead of the carry.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from affinelogic.compiler.cells.offers import Offers
from affinelogic.compiler.cells.writer import over_nodes
from affinelogic.compiler.rewriter import is_majority
from affinelogic.logic.circuit import FALSE, TRUE, Op
from affinelogic.logic.graph import Gate
from affinelogic.logic.linear import Linear
from affinelogic.program.builder import Form, ProgramBuilder, added
from affinelogic.program.program import ONE

REST_DIGITS = (2, 3, 4)
"""The lengths of rest that are offered. Its digits take a unit for each of its values."""
MOST_ROWS = 2
"""A limb has at most so many bits for each digit. A taller sum has cheaper digits by folding."""


@dataclass(frozen=True)
class Split:
    """A shape that takes the top digits off an integer, in a layer for each cut. The rest is its first result."""

    low: int
    high: int
    width: int
    cuts: tuple[int, ...]

    def build(self, builder: ProgramBuilder, operands: Sequence[Form]) -> list[Form]:
        rest, low, high, digits = builder.shared(operands[0]), self.low, self.high, list[Form]()
        for top, cut in pairwise((self.width, *self.cuts)):
            first = low >> cut
            steps = [builder.step(rest, count << cut, high) for count in range(first + 1, (high >> cut) + 1)]
            digits[:0] = [builder.bounded(_digit(steps, first, place), 0, 1) for place in range(top - cut)]
            low, high = 0, (1 << cut) - 1
            taken = ((-1 << cut, step) for step in [{ONE: first}, *steps])
            rest = builder.bounded(added((1, rest), *taken), low, high)
        return [rest, *digits]


@dataclass(frozen=True)
class Increment:
    """A shape whose operands are a sum whose digit `links` is the carry, the rest of a limb, and its top digits."""

    links: int
    rest: int
    digits: tuple[int, ...]

    def build(self, builder: ProgramBuilder, operands: Sequence[Form]) -> list[Form]:
        chain, rest, *tops = operands
        scale, full = 1 << self.links, 1 << self.rest
        total = builder.shared(added((1, chain), (scale, rest)))
        counts = range(1 if min(self.digits) < self.rest else full, full + 1)
        steps = [builder.step(total, scale * count, scale * (full + 1) - 1) for count in counts]
        digits, carry = [_digit(steps, 0, place) for place in range(self.rest)], steps[-1]
        for count, top in enumerate(tops, full + 1):
            total = builder.shared(added((1, total), (scale, top)))
            carry_in, carry = carry, builder.step(total, scale * count, scale * (count + 1) - 1)
            digits.append(added((1, top), (1, carry_in), (-2, carry)))
        return [digits[place] for place in self.digits]


@dataclass(frozen=True)
class Lookahead:
    """A shape that turns the sum of some links into one link: 0 if they kill a carry, 1 if they pass it on, else 2."""

    links: int

    def build(self, builder: ProgramBuilder, operands: Sequence[Form]) -> list[Form]:
        total, full = builder.shared(operands[0]), 1 << self.links
        ramps = [builder.relu(total | {ONE: total[ONE] - start}) for start in (full - 2, full)]
        return [builder.bounded({ONE: 0, ramps[0]: 1, ramps[1]: -1}, 0, 2)]


def _digit(steps: Sequence[Form], first: int, place: int) -> Form:
    """Give a digit of a count that starts at `first`, and rises by one at each step."""
    changes = (((count + 1 >> place & 1) - (count >> place & 1), step) for count, step in enumerate(steps, first))
    return added((first >> place & 1, {ONE: 1}), *(change for change in changes if change[0]))


def offer(offers: Offers) -> None:
    gates, sums = offers.gates, defaultdict(list)
    for node in offers.functions.of_node:
        if gates[node].op == Op.SUM_BIT and offers.uses[node]:
            sums[gates[node].fanins, gates[node].weights].append(node)
    lengths = _chain_lengths(gates) if sums else []
    for (fanins, weights), nodes in sums.items():
        carry, digits = fanins[-1], tuple(gates[node].parameter for node in nodes)
        if weights[-1] > 1 or gates[carry >> 1].op not in (Op.THRESHOLD, Op.AND):
            continue
        limb, width = Linear.of(fanins[:-1], weights), max(digits) + 1
        bits = list(limb.weights)
        if not 0 < len(bits) <= MOST_ROWS * width or limb.high > min(2 * MOST_ROWS << width, offers.reach):
            continue
        forms = list(_carry_forms(offers, carry, lengths))
        for rest in (rest for rest in REST_DIGITS if rest <= width):
            parts = [offers.new_node() for _ in range(1 + width - rest)]
            plans = [(rest,), *((cut, rest) for cut in range(rest + 1, width + 1))]
            for cuts in plans:
                offers.add(Split(limb.low, limb.high, width, cuts), [offers.read(limb)], parts, bits.copy)
            for links, chain, leaves in forms:
                if (1 << rest) + len(parts) << links <= offers.reach:
                    operands = [chain, *({ONE: 0, part: 1} for part in parts)]
                    offers.add(Increment(links, rest, digits), operands, nodes, sorted({*bits, *leaves}).copy)


def _chain_lengths(gates: Sequence[Gate]) -> list[int]:
    """Count the links of the longest chain of carries that ends at each node."""
    lengths = [0] * len(gates)
    for node, gate in enumerate(gates):
        if is_majority(gate) or (len(gate.fanins) == 2 and gate.op == Op.AND):
            longest = max([lengths[literal >> 1] for literal in gate.fanins])
            lengths[node] = longest + (longest > 0 or gate.op != Op.AND)
    return lengths


def _carry_forms(offers: Offers, carry: int, lengths: list[int]) -> Iterator[tuple[int, Form, set[int]]]:
    """Give sums that have the carry as a digit, each with that digit's place and the nodes that it reads."""
    yield 0, over_nodes([carry], [1]), {carry >> 1}
    most, sides, start = offers.reach.bit_length() - 1, list[int](), carry
    is_long = lengths[carry >> 1] > most
    while lengths[start >> 1] > most * is_long and len(sides) < 2 * most:
        fanins = [literal ^ start & 1 for literal in (*offers.gates[start >> 1].fanins, FALSE)[:3]]
        *link, start = sorted(fanins, key=lambda literal: lengths[literal >> 1])
        sides[:0] = link
    links, leaves = len(sides) // 2, {literal >> 1 for literal in (start, *sides) if literal > TRUE}
    weights = [1 << place // 2 for place in range(len(sides))]
    if links > 1 and is_long:
        block = offers.new_node()
        offers.add(Lookahead(links), [over_nodes(sides, weights)], [block], sorted(leaves).copy)
        yield 1, over_nodes([start], [1]) | {block: 1}, leaves
    elif links:
        yield links, over_nodes([start, *sides], [1, *weights]), leaves
