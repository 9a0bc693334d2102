"""Seeing small gates as multiplexers, and splitting a weighted sum of them into cases."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from affinelogic.logic.circuit import FALSE, TRUE, Op
from affinelogic.logic.graph import MUX_TABLE, Gate
from affinelogic.logic.linear import Linear


class Case(NamedTuple):
    """A sum has this value where all the literals of the cube are true."""

    cube: tuple[int, ...]
    value: Linear


def is_mux(gate: Gate) -> bool:
    return gate.op == Op.TABLE and gate.parameter == MUX_TABLE and len(gate.fanins) == 3


def selects_of(gate: Gate) -> list[int]:
    """List the nodes that leave a literal of a gate once they are known. An AND or an XOR of two has both."""
    if is_mux(gate):
        return [gate.fanins[0] >> 1]
    return [literal >> 1 for literal in gate.fanins] if gate.op in (Op.AND, Op.XOR) and len(gate.fanins) == 2 else []


def branches(gates: Sequence[Gate], literal: int, select: int) -> tuple[int, int]:
    """Give a literal's value where a node is 0, and where it is 1. That is itself unless the node selects it."""
    gate, flip = gates[literal >> 1], literal & 1
    if literal >> 1 == select:
        return FALSE ^ flip, TRUE ^ flip
    if select not in selects_of(gate):
        return literal, literal
    if is_mux(gate):
        own, if_true, if_false = gate.fanins
    else:
        own, other = gate.fanins if gate.fanins[0] >> 1 == select else gate.fanins[::-1]
        if_true, if_false = (other, FALSE) if gate.op == Op.AND else (other ^ 1, other)
    return (if_true ^ flip, if_false ^ flip) if own & 1 else (if_false ^ flip, if_true ^ flip)


def cofactors(gates: Sequence[Gate], cases: list[Case], opened: set[int]) -> list[Case]:
    """Split each case on a node that selects all its bits, and add those to `opened`. Give none if none splits."""
    split = []
    for cube, value in cases:
        counts = Counter(select for node in value.weights for select in [node, *selects_of(gates[node])])
        select = max(counts, key=counts.__getitem__, default=0)
        if counts[select] < max(len(value.weights) - (not cube), 2):  # a whole word may have one bit that stays
            split.append(Case(cube, value))
            continue
        opened.update(node for node in value.weights if select in selects_of(gates[node]))
        sides = zip(*(branches(gates, 2 * node, select) for node in value.weights), strict=True)
        for literal, side in zip((2 * select + 1, 2 * select), sides, strict=True):
            split.append(Case((*cube, literal), Linear.of(side, value.weights.values(), value.constant)))
    return split if len(split) > len(cases) else []
