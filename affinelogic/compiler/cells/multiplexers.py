"""One bit out of many, in two layers: choose among integers of four bits, and then take one digit of that."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from affinelogic.compiler.cells.arithmetic.piecewise import Pieces, pieces_of
from affinelogic.compiler.cells.arithmetic.words import Choice
from affinelogic.compiler.cells.offers import Offers
from affinelogic.compiler.cells.selects import branches, is_mux
from affinelogic.compiler.cells.writer import over_nodes
from affinelogic.compiler.rewriter import cut_below
from affinelogic.logic.circuit import Op
from affinelogic.program.builder import Form, ProgramBuilder, added

FEWEST_SELECTS, MOST_SELECTS = 6, 14
"""With fewer than 64 bits to choose from, a unit for each is smaller than this cell."""


@dataclass(frozen=True)
class Multiplexer:
    """A shape whose operands are those of a `Choice` among integers of 4 bits, and then the number of a digit."""

    def build(self, builder: ProgramBuilder, operands: Sequence[Form]) -> list[Form]:
        (chosen,) = Choice((16,) * (len(operands) // 2), 0).build(builder, operands[:-1])
        t = builder.shared(added((1, builder.bounded(chosen, 0, 15)), (16, operands[-1])))
        return _digit().build(builder, t)


@cache
def _digit() -> Pieces:
    place, value = np.divmod(np.arange(64), 16)
    return pieces_of((value >> place & 1)[None])


def offer(offers: Offers) -> None:
    """Offer the cell for each large tree of multiplexers that no other gate reads into."""
    gates, heights = offers.gates, dict[int, list[int]]()
    for node in np.flatnonzero(offers.circuit.ops == Op.TABLE).tolist():
        if is_mux(gate := gates[node]) and node not in offers.tabulated:
            below = [heights.get(x >> 1, []) for x in gate.fanins[1:] if offers.uses[x >> 1] == 1]
            heights[node] = [gate.fanins[0] >> 1, *max(below, key=len, default=[])[:MOST_SELECTS]]
    for node, selects in heights.items():
        if not FEWEST_SELECTS <= len(set(selects)) == len(selects) <= min(MOST_SELECTS, offers.reach // 16):
            continue
        data, opened = [2 * node], set()
        for select in selects:
            pairs = [branches(gates, literal, select) for literal in data]
            opened |= {x >> 1 for x, pair in zip(data, pairs, strict=True) if pair[0] != x and x >> 1 != select}
            data = [literal for pair in pairs for literal in pair]
            if 4 * len(opened) < len(data):
                break
        else:
            high, operands = selects[-3::-1], []
            for row in range(len(data) // 4):
                misses = [2 * select + (row >> place & 1) for place, select in enumerate(high)]
                operands += [over_nodes(data[4 * row : 4 * row + 4], (1, 2, 4, 8)), over_nodes(misses, [1] * len(high))]
            operands.append(over_nodes([2 * select for select in selects[-2:]], (2, 1)))
            offers.add(Multiplexer(), operands, [node], partial(cut_below, gates, opened))
