"""Add up columns of bits in a few layers: a compressor tree leaves two rows, and one adder finishes."""

from math import ceil
from typing import NamedTuple

from affinelogic.logic.circuit import FALSE
from affinelogic.logic.graph import Graph

FULL_ADDER_REACH = 6
"""With this reach a compressor is a full adder. `rebuild_sums` finds those again, and knows the real reach."""

Placed = tuple[int, int]
"""A literal and its column."""


class Compressor(NamedTuple):
    """A generalised parallel counter: its operands and its results have the same sum, modulo the word's width."""

    operands: list[Placed]
    results: list[Placed]


def add_columns(graph: Graph, columns: list[list[int]], reach: int, span: int) -> tuple[list[int], list[Compressor]]:
    """Return the bits of a sum, as many as it has columns, and the compressors used.

    A compressor takes up to `span` columns. The more it takes, the fewer of its results overlap the next one's.
    """
    compressors: list[Compressor] = []
    width, tallest = len(columns), max(reach // 2, 3)

    def count(operands: list[Placed]) -> list[Placed]:
        compressors.append(Compressor(operands, _digits(graph, operands, width)))
        return compressors[-1].results

    top = width - 1  # its carries are dropped, so it is one XOR however tall it is
    while (start := _first_unsettled(columns)) < width:
        heights = list(map(len, columns[start:top]))
        step, allowed = _next_round(heights, span, tallest)
        after = [*columns[:start], *([] for _ in columns[start:])]
        for places in [*(range(low, min(low + step, top)) for low in range(start, top, step)), range(top, width)]:
            operands = [(literal, place) for place in places for literal in columns[place]]
            if any(len(after[place]) + len(columns[place]) > allowed for place in places):
                operands = [x for at in range(0, len(operands), tallest) for x in count(operands[at : at + tallest])]
            for literal, place in operands:
                after[place].append(literal)
        columns = after

    bits: list[int] = []
    carries: list[Placed] = []
    for place, column in enumerate(columns):
        operands = carries + [(literal, place) for literal in column]
        results = count(operands) if len(operands) > 1 else operands
        bits.append(next((literal for literal, at in results if at == place), FALSE))
        carries = [(literal, at) for literal, at in results if at > place]
    return bits, compressors


def _first_unsettled(columns: list[list[int]]) -> int:
    """Find the lowest column that is too tall for a ripple adder."""
    carry = 0
    for place, column in enumerate(columns):
        if len(column) + carry > 3:
            return place
        carry = (len(column) + carry) // 2
    return len(columns)


def _next_round(heights: list[int], span: int, tallest: int) -> tuple[int, int]:
    """Choose how many columns each compressor takes, so that the fewest rows are left. Return both numbers."""
    options = []
    for step in range(1, span + 1):
        groups = (heights[low : low + step] for low in range(0, len(heights), step))
        total = max((sum(height << place for place, height in enumerate(group)) for group in groups), default=0)
        if step == 1 or total <= tallest:
            options.append((max(2, ceil(total.bit_length() / step)), step))
    rows, step = min(options)
    return step, rows


def _digits(graph: Graph, operands: list[Placed], width: int) -> list[Placed]:
    low = min(place for _, place in operands)
    literals, weights = [literal for literal, _ in operands], [1 << place - low for _, place in operands]
    if low == width - 1:
        digits = [graph.xor(literals)]
    elif sum(weights) == len(literals) <= 3:
        digits = [graph.xor(literals), graph.majority(*(*literals, FALSE, FALSE)[:3])]
    else:
        digits = [graph.sum_bit(literals, weights, bit) for bit in range(min(sum(weights).bit_length(), width - low))]
    return [(literal, place) for place, literal in enumerate(digits, low) if literal != FALSE]
