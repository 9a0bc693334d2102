"""Gates that are functions of one integer: thresholds, digits, residues, ranges, and any logic on those."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import product

import numpy as np

from affinelogic.compiler.cells.arithmetic.integers import as_rows, is_sum
from affinelogic.compiler.cells.arithmetic.piecewise import Piecewise, Stage, pieces_of, shapes_of, under_relu
from affinelogic.compiler.cells.offers import Offers, Size, measure
from affinelogic.compiler.rewriter import cut_below
from affinelogic.logic.circuit import Op
from affinelogic.program.builder import Form
from affinelogic.program.program import ONE

MOST_UNITS_ALONE = 8
"""A function with this few breakpoints is also offered without the rest of its family."""
SMALL_WEIGHTS = (1, 2, 3, 4)
"""The weights tried for an integer and the bits beside it, so that their rows interleave or even coincide."""


def offer(offers: Offers) -> None:
    functions, gates = offers.functions, offers.gates
    exposed = _exposed(offers)
    for place, family in functions.families.items():
        t, size = offers.node_of(functions.integers[place]), functions.sizes[place]
        cut = [literal >> 1 for literal, _ in functions.integers[place]].copy
        tables = {node: table for node in family if (table := functions.table(node, place)) is not None}
        shown = [node for node in tables if node in exposed[place]]
        # These gates have no other cell, so each must be in some group.
        digits = [node for node in tables if gates[node].op in (Op.SUM_BIT, Op.XOR) and is_sum(gates[node])]
        digits = [node for node in digits if next(iter(functions.of_node[node])) == place]
        used, unused = ([node for node in digits if bool(offers.uses[node]) == flag] for flag in (True, False))
        groups = (tuple(nodes) for nodes in (shown, used, unused) if nodes)
        shapes = {group: shapes_for(tuple(map(tables.__getitem__, group)), size, offers.reach) for group in groups}
        # An output takes at least a unit on its own. The mapper would not see that it is cheaper with the digits.
        extra = set(shown).difference(used)
        if used and extra and extra <= offers.heads.keys() and len(shown) == len(used) + len(extra):
            sizes = [measure(shape, 1) for shape in shapes[tuple(shown)]]
            shapes[tuple(used)] = [x for x in shapes[tuple(used)] if not _is_matched(x, sizes, len(extra))]
        for group, options in shapes.items():
            for shape in options:
                offers.add(shape, [{ONE: 0, t: 1}], group, cut)
        for node in family:
            if node in exposed[place] and (len(shown) > 1 or node not in tables or node in offers.heads):
                _offer_alone(offers, node, place, t)


def _is_matched(shape: Piecewise, sizes: Sequence[Size], spare: int) -> bool:
    """Say whether one of some sizes is no deeper than a shape, and has at most so many more units."""
    own = measure(shape, 1)
    return any(size.layers <= own.layers and size.units <= own.units + spare for size in sizes)


def _exposed(offers: Offers) -> dict[int, set[int]]:
    """For each integer, find the functions that an output reads, or a gate that is not a function of it alone."""
    of_node, exposed = offers.functions.of_node, defaultdict(set)
    for node in of_node.keys() & set((offers.circuit.output_literals >> 1).tolist()):
        for place in of_node[node]:
            exposed[place].add(node)
    for node, functions in of_node.items():
        for place in functions:
            if any(offers.functions.table(reader, place) is None for reader in offers.readers[node]):
                exposed[place].add(node)
    return exposed


@lru_cache(maxsize=1 << 14)
def shapes_for(tables: tuple[int, ...], size: int, reach: int) -> list[Piecewise]:
    """Give the shapes that fit for some tables of bits."""
    return [shape for shape in shapes_of(as_rows(tables, size)) if shape.reach <= reach]


def _offer_alone(offers: Offers, node: int, place: int, t: int) -> None:
    function = offers.functions.of_node[node][place]
    size, head = offers.functions.sizes[place], offers.heads.get(node)
    if found := one_layer(function.table, len(function.beside), size, head, offers.reach):
        shape, (offset, factor, *weights) = found
        operand: Form = {ONE: offset, t: factor} | dict(zip(function.beside, weights, strict=True))
        functions = offers.functions
        offers.add(shape, [operand], [node], lambda: cut_below(functions.gates, functions.between([node], place)))


@lru_cache(maxsize=1 << 14)
def one_layer(
    table: int, beside: int, size: int, negated: bool | None, reach: int
) -> tuple[Piecewise, Sequence[int]] | None:
    """Find the sum of the integer and the bits beside it over which a function has the fewest breakpoints.

    That sum comes as a constant, the integer's weight and each bit's. Unless `negated` is None, the function is an
    output, or its negation is, and the head's ReLU may finish it.
    """
    values = as_rows([table], size << beside)[0] ^ bool(negated)
    rows, t = np.divmod(np.arange(len(values)), size)
    bits = rows[:, None] >> np.arange(beside) & 1
    signed = [sign * weight for weight in (*SMALL_WEIGHTS, size, 2 * size) for sign in (1, -1)]
    best = None
    for factor, *weights in product(SMALL_WEIGHTS if beside else [1], *[signed] * beside):
        sums = factor * t + bits @ np.array(weights, np.int64)
        offset = -int(sums.min())
        merged = np.zeros(offset + sums.max() + 1, np.int64)
        merged[sums + offset] = values
        if np.array_equal(merged[sums + offset], values):
            pieces = pieces_of((merged if negated is None else under_relu(merged))[None])
            if pieces.reach <= reach and (best is None or pieces.units < best[0].units):
                best = pieces, (offset, factor, *weights)
    if best is None or (best[0].units > MOST_UNITS_ALONE and not beside and negated is None):
        return None
    return Piecewise([Stage(best[0], [0])], negated), best[1]
