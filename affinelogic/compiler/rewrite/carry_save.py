"""Add up tall columns in limbs, which stay integers until the carries between them are known.

Each round takes the top off every limb and hands it to the next, for two units a step of that top. Once no limb can
carry more than 1, two thresholds of each form a chain of carries. Only then are the limbs turned into bits.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise, product
from typing import NamedTuple

from affinelogic.compiler.rewrite.compressors import Compressor, Placed
from affinelogic.logic.circuit import FALSE, TRUE, Op
from affinelogic.logic.graph import Graph

NARROW_SUM = 128
"""A sum that is at most this is better as one integer."""
WIDEST_LIMB = 8
"""The digits of a wider limb cost more than another carry."""
ROUNDS = (1, 2, 3)
"""Three rounds leave two or three steps to each."""
DIRECT_DIGITS = 3
"""Digits that read the chain of carries directly leave it the reach of their sums, less so many digits."""


class ColumnHeights(NamedTuple):
    """How many literals each column has, how many of them are products, and whether its bit of the sum is read."""

    heights: tuple[int, ...]
    products: tuple[int, ...]
    is_read: tuple[bool, ...]


class LimbPlan(NamedTuple):
    """Where each limb starts, and the estimated size."""

    layers: int
    units: float
    rounds: int
    starts: tuple[int, ...]


def plan_limbs(graph: Graph, columns: list[list[int]], is_read: Iterable[bool], reach: int) -> LimbPlan | None:
    """Choose the limbs and the rounds of least depth times units. A narrow or a very tall sum has no plan."""
    has_constant = any(TRUE in column for column in columns)  # it counts in every column, so that sums share a plan
    heights = tuple(len(column) - column.count(TRUE) + has_constant for column in columns)
    if sum(height << place for place, height in enumerate(heights)) <= NARROW_SUM:
        return None
    products = tuple(sum(graph.gates[x >> 1].op == Op.AND for x in column) for column in columns)
    return _best_plan(ColumnHeights(heights, products, tuple(is_read)), reach)


@lru_cache(maxsize=256)
def _best_plan(columns: ColumnHeights, reach: int) -> LimbPlan | None:
    plans = [_plan(columns, reach, *choice) for choice in product(ROUNDS, (False, True))]
    return min(filter(None, plans), key=lambda plan: (plan.layers + 1) * plan.units, default=None)


def _plan(columns: ColumnHeights, reach: int, rounds: int, is_direct: bool) -> LimbPlan | None:
    """Cut the columns into limbs by dynamic programming. Direct digits save a layer, but allow only a few limbs."""
    count = len(columns.heights)
    # For a column, and the number of limbs below it if that matters: the fewest units, and where those limbs start.
    best: dict[tuple[int, int], tuple[float, tuple[int, ...]]] = {(0, 0): (0, (0,))}
    most_limbs = reach.bit_length() - DIRECT_DIGITS if is_direct else 0
    for low in range(count):
        for high, units in _limbs_from(columns, low, reach, rounds, is_direct):
            for limbs in range(most_limbs or 1):
                if below := best.get((low, limbs)):
                    option, key = (below[0] + units, (*below[1], high)), (high, limbs + is_direct)
                    best[key] = min(best.get(key, option), option)
    if not (found := [best[key] for key in best if key[0] == count]):
        return None
    units, starts = min(found)
    return LimbPlan(any(columns.products) + rounds + 3 - is_direct, units, rounds, starts[:-1])


def _limbs_from(
    columns: ColumnHeights, low: int, reach: int, rounds: int, is_direct: bool
) -> Iterator[tuple[int, float]]:
    """List the ends of the limbs that may start at a column, and estimate their units.

    A row of products takes one unit in each limb. `cells/arithmetic/increments.py` has the cells of the digits.
    """
    count, highest = len(columns.heights), 0
    for width, high in enumerate(range(low + 1, min(low + WIDEST_LIMB, count) + 1), 1):
        highest += columns.heights[high - 1] << width - 1
        steps = (highest / (1 << width)) ** (1 / rounds)
        if highest <= reach and (high == count or steps + 1 <= 1 << width > 2):
            splits = ((2 * ((1 << width) + steps) / (1 << rest), rest) for rest in range(1, width + 1))
            digits = min(split + (1 + is_direct << rest) + (2 + is_direct) * (width - rest) for split, rest in splits)
            carry = 3 if is_direct else 6  # two thresholds; or those, the carry itself and a wait
            units = max(columns.products[low:high]) + 2 * rounds * steps + carry
            yield high, units + digits * any(columns.is_read[low:high])


def add_in_limbs(graph: Graph, columns: list[list[int]], plan: LimbPlan) -> tuple[list[int], list[Compressor]]:
    """Return the bits of a sum, as many as it has columns, and the compressors used."""
    width, compressors = len(columns), []
    spans = list(pairwise([*plan.starts, width]))
    limbs = [[(x, place) for place in range(low, high) for x in columns[place]] for low, high in spans]
    rounds = plan.rounds
    while rounds > 0 or not all(map(_carries_one, limbs[:-1], spans)):
        after: list[list[Placed]] = [[] for _ in limbs]
        for index, (limb, (low, high)) in enumerate(zip(limbs, spans, strict=True)):
            top = low + _highest(limb, low).bit_length()
            digits = _digits(graph, limb, low, min(top, width))
            compressors += [Compressor(limb, digits)] * (digits != limb)
            kept = high + (top - high) * (rounds - 1) // rounds if top > high and rounds > 0 else high
            for literal, place in digits:
                after[index if place < kept else bisect_right(plan.starts, place) - 1].append((literal, place))
        limbs, rounds = after, rounds - 1

    bits, carry = [FALSE] * width, FALSE
    for limb, (low, high) in zip(limbs, spans, strict=True):
        operands = limb + [(carry, low)] * (carry != FALSE)
        digits = _digits(graph, operands, low, high)
        literals, weights = [x for x, _ in limb], [1 << place - low for _, place in limb]
        generate, propagate = (graph.threshold(literals, weights, (1 << high - low) - spare) for spare in (0, 1))
        carry = generate if carry == FALSE else graph.majority(generate, propagate, carry)
        compressors.append(Compressor(operands, [*digits, (carry, high)]))
        for literal, place in digits:
            bits[place] = literal
    return bits, compressors


def _highest(limb: list[Placed], low: int) -> int:
    return sum(1 << place - low for _, place in limb)


def _carries_one(limb: list[Placed], span: tuple[int, int]) -> bool:
    """Say whether a limb carries at most 1, even with a carry in."""
    low, high = span
    return _highest(limb, low) + 1 < 2 << high - low


def _digits(graph: Graph, limb: list[Placed], low: int, high: int) -> list[Placed]:
    """Give a limb's digits below a column. If no two of its literals are in one column, they are its digits."""
    if len({place for _, place in limb}) == len(limb):
        return [(literal, place) for literal, place in limb if place < high]
    literals, weights = [x for x, _ in limb], [1 << place - low for _, place in limb]
    digits = ((graph.sum_bit(literals, weights, place - low), place) for place in range(low, high))
    return [(literal, place) for literal, place in digits if literal != FALSE]
