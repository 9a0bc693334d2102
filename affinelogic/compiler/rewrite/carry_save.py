"""Add up tall columns in limbs, which stay integers until the carries between them are known.

Each round takes the top off every limb and hands it to the next, for two units a step of that top. Once no limb can
carry more than 1, two thresholds of each form a chain of carries. Only then are the limbs turned into bits.
"""

from bisect import bisect_right
from functools import lru_cache
from itertools import pairwise, product
from typing import NamedTuple

from affinelogic.compiler.rewrite.compressors import Compressor, Placed
from affinelogic.logic.circuit import FALSE, Op
from affinelogic.logic.graph import Graph

FEWEST_ROWS, FEWEST_PRODUCT_ROWS = 10, 4
"""Lower columns take as few units, and a layer less, if all their digits are made at once."""
WIDEST_LIMB = 8
"""The digits of a wider limb cost more than another carry."""
ROUNDS, DIGIT_LAYERS = (1, 2, 3), (1, 2)
"""The plans that are compared. Three rounds leave two or three steps to each."""
CARRY_LAYERS, CARRY_UNITS = 2, 7
"""A limb waits for two layers, in which its thresholds take three units and its carry two."""


class Plan(NamedTuple):
    """Where each limb starts, and the estimated size."""

    layers: int
    units: float
    rounds: int
    starts: tuple[int, ...]


def plan_limbs(graph: Graph, columns: list[list[int]], reach: int) -> Plan | None:
    """Choose the limbs and the rounds of least depth times units. There is no plan for low or very tall columns."""
    heights = tuple(map(len, columns))
    products = tuple(sum(graph.gates[x >> 1].op == Op.AND for x in column) for column in columns)
    is_tall = max(heights) >= FEWEST_ROWS or max(products) >= FEWEST_PRODUCT_ROWS
    return _best_plan(heights, products, reach) if is_tall else None


@lru_cache(maxsize=256)
def _best_plan(heights: tuple[int, ...], products: tuple[int, ...], reach: int) -> Plan | None:
    plans = (_plan(heights, products, reach, *choice) for choice in product(ROUNDS, DIGIT_LAYERS))
    return min(filter(None, plans), key=lambda plan: (plan.layers + 1) * plan.units, default=None)


def _plan(heights: tuple[int, ...], products: tuple[int, ...], reach: int, rounds: int, layers: int) -> Plan | None:
    """Cut the columns into limbs by dynamic programming. A row of products takes one unit in each limb."""
    count = len(heights)
    best = {0: (0.0, 0)}  # the fewest units for the columns below each, and the start of the last limb
    for low in (low for low in range(count) if low in best):
        highest = 0
        for width, high in enumerate(range(low + 1, min(low + WIDEST_LIMB, count) + 1), 1):
            highest += heights[high - 1] << width - 1
            steps = (highest / (1 << width)) ** (1 / rounds)
            if highest <= reach and (high == count or steps + 1 <= 1 << width > 2):
                units = max(products[low:high]) + 2 * rounds * steps + CARRY_UNITS + _digit_units(width, layers)
                option = best[low][0] + units, low
                best[high] = min(best.get(high, option), option)
    if count not in best:
        return None
    starts = [count]
    while starts[-1]:
        starts.append(best[starts[-1]][1])
    return Plan(any(products) + rounds + CARRY_LAYERS + layers, best[count][0], rounds, tuple(starts[:0:-1]))


def _digit_units(width: int, layers: int) -> int:
    """The first of two layers takes off some top digits, which then wait while the second makes the others."""
    return min((2 << top) - 2 + top + (1 << width - top) for top in range(width if layers > 1 else 1))


def add_in_limbs(graph: Graph, columns: list[list[int]], plan: Plan) -> tuple[list[int], list[Compressor]]:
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
