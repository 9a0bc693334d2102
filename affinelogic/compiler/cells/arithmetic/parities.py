"""A network of XORs as the parity of the bits behind it, however deep it is. A CRC is a few of these."""

from functools import partial

import numpy as np

from affinelogic.compiler.cells.arithmetic.functions import shapes_for
from affinelogic.compiler.cells.arithmetic.integers import as_table
from affinelogic.compiler.cells.offers import Offers
from affinelogic.compiler.rewriter import cut_below
from affinelogic.logic.circuit import Op
from affinelogic.logic.graph import Gate
from affinelogic.program.program import ONE

FEWEST_BITS = 12
"""The mapper grows narrower parities by itself."""
MOST_BITS_IN_ALL = 40_000
"""A circuit with more in its parities is a cipher, whose many XORs share their partial sums well as they are."""
MOST_BITS = 1024
"""Each XOR keeps a set of bits, so this bounds the memory."""


def offer(offers: Offers) -> None:
    gates, behind, ends = offers.gates, dict[int, frozenset[int]](), dict[int, frozenset[int]]()
    outputs, room = set((offers.circuit.output_literals >> 1).tolist()), MOST_BITS_IN_ALL
    for node in np.flatnonzero(offers.circuit.ops == Op.XOR).tolist():
        bits = frozenset[int]()
        for literal in gates[node].fanins:
            bits ^= behind.get(literal >> 1, {literal >> 1})
        if len(bits) > min(MOST_BITS, offers.reach):
            continue
        is_needed = any(gates[reader].op != Op.XOR for reader in offers.readers[node])
        if (is_needed or node in outputs) and len(bits) >= max(FEWEST_BITS, len(gates[node].fanins) + 1):
            ends[node], room = bits, room - len(bits)
            if room < 0:
                return
        if not is_needed:  # a gate that is computed anyway is as good a leaf as any
            behind[node] = bits
    for node, bits in ends.items():
        count = offers.node_of(tuple((2 * bit, 1) for bit in sorted(bits)))
        for shape in shapes_for((as_table(np.arange(len(bits) + 1) & 1),), len(bits) + 1, offers.reach):
            offers.add(shape, [{ONE: 0, count: 1}], [node], partial(_cut, gates, node, behind))


def _cut(gates: list[Gate], node: int, behind: dict[int, frozenset[int]]) -> list[int]:
    opened, pending = {node}, [literal >> 1 for literal in gates[node].fanins]
    while pending:
        if (node := pending.pop()) in behind and node not in opened:
            opened.add(node)
            pending += [literal >> 1 for literal in gates[node].fanins]
    return cut_below(gates, opened)
