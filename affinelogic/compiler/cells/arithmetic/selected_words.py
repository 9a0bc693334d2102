"""Words whose bits are needed, but which may be cheaper to select whole and take apart afterwards."""

from collections import defaultdict

import numpy as np

from affinelogic.compiler.cells.arithmetic.functions import one_layer, shapes_for
from affinelogic.compiler.cells.arithmetic.integers import Integer, as_table, highest, normalised
from affinelogic.compiler.cells.offers import Offers
from affinelogic.compiler.cells.selects import branches, is_mux, selects_of
from affinelogic.logic.circuit import TRUE, Op
from affinelogic.logic.linear import Linear, word_of
from affinelogic.logic.simulate import gate_value
from affinelogic.program.program import ONE

PACKED_BITS = 4
"""Multiplexers that have no weights are packed this many to a word. Its digits take 15 units, in one layer.
Up to twice as many are also tried as one word."""
MOST_COMPARING_GATES = 64
"""The search for the comparisons behind a select stops at this many gates."""


def selected_words(offers: Offers) -> list[Integer]:
    """Group the selected gates whose bits are needed into words.

    If their select compares their data, they take the weights that the data has there. The rest are packed in turn.
    """
    gates, functions = offers.gates, offers.functions
    outputs = set((offers.circuit.output_literals >> 1).tolist())
    selected = defaultdict(list)
    ops = offers.circuit.ops
    has_thresholds = (ops == Op.THRESHOLD).any()  # without them, only a multiplexer has a select
    for node in np.flatnonzero((ops == Op.TABLE) | has_thresholds).tolist():
        gate = gates[node]
        selects = [
            x for x in selects_of(gate) if is_mux(gate) or (x in functions.of_node and gates[x].op == Op.THRESHOLD)
        ]
        if selects and node not in offers.tabulated and (node in outputs or not _is_passed_on(offers, node)):
            selected[selects[-1]].append(node)
    words = []
    for select, nodes in selected.items():
        weights = _weights_near(offers, select) if len(nodes) > 1 else {}
        groups: dict[object, dict[int, int]] = defaultdict(dict)
        loose = []
        choices = [branches(gates, 2 * node, select) for node in nodes]
        swaps = {(zero >> 1, one >> 1) for zero, one in choices}
        for node, sides in zip(nodes, choices, strict=True):
            data = sides[sides[0] >> 1 not in weights]
            place, negated, weight = weights.get(data >> 1, (0, 0, 0))
            is_second = sides[0] > sides[1] and (sides[1] >> 1, sides[0] >> 1) in swaps  # as in a sorting network
            group = groups[place, data == sides[0], is_second]
            if weight.bit_count() == 1 and weight not in group:
                group[weight] = 2 * node + (data & 1 ^ negated)
            elif all(is_mux(gates[x >> 1]) for x in sides):
                loose.append(2 * node)
        forms = [Linear.of(group.values(), group) for group in groups.values()]
        packs = [loose[start : start + PACKED_BITS] for start in range(0, len(loose), PACKED_BITS)]
        packs += [loose] * (len(packs) == 2)
        forms += map(word_of, packs)
        words += [normalised(form)[0] for form in forms if len(form.weights) > 1]
    return [word for word in words if highest(word) <= offers.reach]


def _is_passed_on(offers: Offers, node: int) -> bool:
    """Whether a gate is only ever summed or selected, so that its own bit may not be needed."""
    readers = (offers.gates[reader] for reader in offers.readers[node])
    return all(g.op in (Op.THRESHOLD, Op.SUM_BIT) or (is_mux(g) and g.fanins[0] >> 1 != node) for g in readers)


def _weights_near(offers: Offers, select: int) -> dict[int, tuple[int, int, int]]:
    """For the bits and the digits of each integer that a select compares, give a label, a sign and a weight."""
    functions, weights = offers.functions, dict[int, tuple[int, int, int]]()
    for place in (place for bit in _comparisons(offers, select) for place in functions.of_node[bit]):
        digits = [node for node in functions.families[place] if offers.gates[node].op == Op.SUM_BIT]
        weights |= {node: (~place, 0, 1 << offers.gates[node].parameter) for node in digits}
        if (
            digits and (top := digits[-1] + 1) in functions.of_node and offers.gates[top].op == Op.THRESHOLD
        ):  # the top digit follows the others
            weights[top] = ~place, 0, 2 * weights[digits[-1]][2]
        weights |= {x >> 1: (place, x & 1, weight) for x, weight in functions.integers[place]}
    return weights


def _comparisons(offers: Offers, select: int) -> list[int]:
    """Find the sums that a select is, or is made from: a long comparison is a few gates on those of its limbs."""
    found, pending = [], [select]
    for node in pending:
        gate = offers.gates[node]
        if node in offers.functions.of_node:
            found.append(node)
        if len(pending) < MOST_COMPARING_GATES and gate.op in (Op.AND, Op.THRESHOLD) and len(gate.fanins) <= 3:
            pending += [literal >> 1 for literal in gate.fanins if literal > TRUE]
    return found


def offer_digits(offers: Offers, integer: Integer, node: int) -> None:
    """Offer the bits of a word, and any AND of them, as functions of the node that has its value."""
    values = np.arange(highest(integer) + 1)
    tables = tuple(as_table((values & weight != 0) ^ literal & 1) for literal, weight in integer)
    bits = [literal >> 1 for literal, _ in integer]
    for shape in shapes_for(tables, len(values), offers.reach):
        offers.add(shape, [{ONE: 0, node: 1}], bits, bits.copy)
    digits, ones = dict(zip(bits, tables, strict=True)), (1 << len(values)) - 1
    for reader in offers.readers[bits[0]]:  # such as a test for one value
        gate = offers.gates[reader]
        if gate.op == Op.AND and all(x >> 1 in digits for x in gate.fanins):
            table = gate_value(gate, [digits[x >> 1] ^ ones * (x & 1) for x in gate.fanins], ones)
            if found := one_layer(table, 0, len(values), offers.heads.get(reader), offers.reach):
                offers.add(found[0], [{ONE: 0, node: 1}], [reader], bits.copy)
