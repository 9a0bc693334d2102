"""What a node depends on: its cone of gates, and the gates that serve it alone."""

from collections import Counter
from collections.abc import Container, Sequence
from functools import cache
from typing import NamedTuple

from affinelogic.logic.graph import Gate
from affinelogic.logic.simulate import gate_value, pack
from affinelogic.logic.truth_table import all_rows
from affinelogic.proof.solvers.tseitin import is_opaque


class Cone(NamedTuple):
    leaves: list[int]
    """In the order in which a walk from the roots meets them, which keeps together those that meet in a gate."""
    gates: list[int]
    """In rising order."""


def cone_of(gates: Sequence[Gate], roots: list[int], stops: Container[int] = ()) -> Cone:
    """Walk from some nodes down to the inputs, or to the nodes of `stops`."""
    leaves, inner, seen, pending = [], [], {0}, roots[::-1]
    while pending:
        if (node := pending.pop()) not in seen:
            seen.add(node)
            if gates[node].fanins and node not in stops:
                inner.append(node)
                lightest_last = sorted(zip(gates[node].weights, gates[node].fanins, strict=True), reverse=True)
                pending += [literal >> 1 for _, literal in lightest_last]
            else:
                leaves.append(node)
    return Cone(leaves, sorted(inner))


def own_gates(gates: Sequence[Gate], uses: Sequence[int], root: int) -> int:
    """Count the gates that nothing but the root needs, which are its maximum fanout-free cone (MFFC)."""
    own, reads = [root], Counter[int]()
    for node in own:
        for literal in gates[node].fanins:
            reads[literal >> 1] += 1
            if reads[literal >> 1] == uses[literal >> 1] and gates[literal >> 1].fanins:
                own.append(literal >> 1)
    return len(own)


def supports_of(gates: Sequence[Gate]) -> list[int]:
    """Give each node a mask of the inputs in its cone. Bit 0 marks an opaque gate there."""
    supports: list[int] = []
    for node, gate in enumerate(gates):
        support = int(is_opaque(gate)) if gate.fanins else 1 << node & ~1
        for literal in gate.fanins:
            support |= supports[literal >> 1]
        supports.append(support)
    return supports


def cone_tables(gates: Sequence[Gate], leaves: Sequence[int], order: list[int]) -> dict[int, int]:
    """Find the truth table over some leaves of each gate in `order`, which lists a gate after its fan-ins."""
    tables, ones = {0: 0} | dict(zip(leaves, _columns(len(leaves)), strict=True)), (1 << (1 << len(leaves))) - 1
    for node in order:
        operands = [tables[x >> 1] ^ ones if x & 1 else tables[x >> 1] for x in gates[node].fanins]
        tables[node] = gate_value(gates[node], operands, ones)
    return tables


@cache
def _columns(leaves: int) -> list[int]:
    return pack(all_rows(leaves))
