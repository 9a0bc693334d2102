"""Recover the gates that a netlist spells out in small ones: XOR, majority, multiplexer, wide AND and XOR."""

from collections.abc import Iterator
from functools import cache
from itertools import permutations, product

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.extract.small_cuts import MOST_CUTS, SIZE, TABLE, small_cuts
from affinelogic.compiler.rewriter import Rewriter, count_uses, gates_between, is_majority
from affinelogic.compiler.speed import run
from affinelogic.compiler.tables.gate_tables import gate_table
from affinelogic.logic.circuit import Circuit, Op
from affinelogic.logic.graph import MUX_TABLE, Gate
from affinelogic.program.hints import Rewrite

Pattern = tuple[int, tuple[tuple[int, int], ...], int]
"""A gate's op, the place in the cut and the negation of each fan-in, and a parameter that negates an AND or an XOR."""
UNWANTED = 9
"""The rank of a match that changes nothing, or of an XOR of three that has no carry beside it."""


def extract_gates(circuit: Circuit) -> list[Rewrite]:
    """Rewrite the circuit in the widest gates that it holds, and drop the gates that no output depends on."""
    rewriter = Rewriter(circuit)
    gates = list(rewriter.gates)
    for node, gate in _matches(circuit, gates):
        gates[node] = gate
    uses = count_uses(gates, circuit.output_literals.tolist())
    absorbed = _absorbed(gates, uses)
    for node, gate in enumerate(rewriter.gates):
        if absorbed[node] and gate is not gates[node]:
            # A node that the match looks through, and that is still read, could be a leaf of the wider gate too.
            # No cut would then show the two circuits equal.
            skipped = gates_between(rewriter.gates, node, [literal >> 1 for literal in gates[node].fanins])
            absorbed[node] = not any(uses[below] for below in skipped)
    for node in range(circuit.first_gate, circuit.node_count):
        if uses[node] and not absorbed[node]:
            gate = _flattened(gates, node, absorbed)
            rewriter.copy(node, None if gate is rewriter.gates[node] else gate)
    return [rewriter.finish()]


def _matches(circuit: Circuit, gates: list[Gate]) -> Iterator[tuple[int, Gate]]:
    """Match each node's cuts. Half of a full adder ranks first, and then AND, XOR, majority and multiplexer."""
    tables = np.array([gate_table(op, weights, parameter) for op, _, weights, parameter in gates], np.int64)
    cuts = np.zeros((len(gates), MOST_CUTS, 5), np.int64)
    counts = np.ones(len(gates), np.int64)
    run(small_cuts, circuit)(circuit.starts, circuit.fanins, tables, cuts, counts)

    known = patterns()
    ops = np.array([known[table][0] if table in known else 0 for table in range(256)])
    sizes = np.array([len(known[table][1]) if table in known else -1 for table in range(256)])
    is_filled = np.arange(MOST_CUTS) < counts[:, None]
    nodes, places = np.nonzero(is_filled & (sizes[cuts[:, :, TABLE]] == cuts[:, :, SIZE]))
    found = cuts[nodes, places]
    op = ops[found[:, TABLE]]
    parity3, majority = np.isin(found[:, TABLE], (0x96, 0x69)), op == Op.THRESHOLD
    leaves = (found[:, 0] * len(gates) + found[:, 1]) * len(gates) + found[:, 2]
    in_adder = (parity3 | majority) & np.isin(leaves, leaves[parity3]) & np.isin(leaves, leaves[majority])
    is_gate_itself = _is_own_cut(circuit, nodes, found)
    kinds = [in_adder, parity3 | is_gate_itself, op == Op.AND, op == Op.XOR, majority]
    rank = np.select(kinds, [0, UNWANTED, 1, 2, 3], 4)
    order = np.lexsort((found[:, 1] * (op == Op.AND), rank, nodes))  # of two ANDs, the one that reaches deeper
    best = order[np.unique(nodes[order], return_index=True)[1]]
    best = best[(rank[best] != UNWANTED) & ~is_gate_itself[best]]
    for node, cut in zip(nodes[best].tolist(), found[best].tolist(), strict=True):
        kind, fanins, parameter = known[cut[TABLE]]
        yield node, Gate(kind, tuple([2 * cut[place] + flip for place, flip in fanins]), (1,) * len(fanins), parameter)


def _is_own_cut(circuit: Circuit, nodes: NDArray[np.int64], cuts: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Say of each cut whether it is just its node's fan-ins. A table has no such cut, as a match may improve on it."""
    totals = np.append(0, np.cumsum(circuit.fanins >> 1))[circuit.starts]
    same_sum = np.diff(totals)[nodes] == cuts[:, :SIZE].sum(axis=1)
    return same_sum & (np.diff(circuit.starts)[nodes] == cuts[:, SIZE]) & (circuit.ops[nodes] != Op.TABLE)


@cache
def patterns() -> dict[int, Pattern]:
    """Give the one gate for each truth table of three variables that has one."""
    columns = (0xAA, 0xCC, 0xF0)
    found: dict[int, Pattern] = {}
    for places, flips in product(permutations(range(3)), product((0, 1), repeat=3)):
        a, b, c = (columns[place] ^ (0xFF * flip) for place, flip in zip(places, flips, strict=True))
        fanins = tuple(zip(places, flips, strict=True))
        found.setdefault(a & b | a & c | b & c, (Op.THRESHOLD, fanins, 2))
        found.setdefault(a & b | ~a & c, (Op.TABLE, fanins, MUX_TABLE))
    for first, second, flip in product((0, 1), repeat=3):
        table = (0xAA ^ (0xFF * first)) & (0xCC ^ (0xFF * second))
        found[table ^ (0xFF * flip)] = (Op.AND, ((0, first), (1, second)), flip)
    for table, width in ((0x66, 2), (0x96, 3)):
        for flip in (0, 1):
            found[table ^ (0xFF * flip)] = (Op.XOR, tuple((place, 0) for place in range(width)), flip)
    return found


def _absorbed(gates: list[Gate], uses: list[int]) -> list[bool]:
    """Mark the ANDs and XORs whose one reader is a gate of their own kind. Halves of adders stay whole."""
    absorbed = [False] * len(gates)
    sums: dict[tuple[int, ...], int] = {}
    carries = []
    for node, gate in enumerate(gates):
        if not uses[node]:
            continue
        op, fanins = gate.op, gate.fanins
        if op in (Op.AND, Op.XOR):
            for literal in fanins:
                below = gates[literal >> 1]
                if uses[literal >> 1] == 1 and below.op == op and (op == Op.XOR or below.parameter == literal & 1):
                    absorbed[literal >> 1] = True
        if op == Op.XOR and len(fanins) <= 3:
            sums[fanins] = node
        elif (op == Op.AND and len(fanins) == 2) or is_majority(gate):
            carries.append(node)
    for node in carries:
        partner = sums.get(tuple(sorted([literal & ~1 for literal in gates[node].fanins])))
        if partner is not None:
            absorbed[node] = absorbed[partner] = False
    return absorbed


def _flattened(gates: list[Gate], node: int, absorbed: list[bool]) -> Gate:
    op, fanins, _, negated = gates[node]
    if not any(absorbed[literal >> 1] for literal in fanins):
        return gates[node]
    leaves, pending = [], list(fanins)
    while pending:
        literal = pending.pop()
        if absorbed[literal >> 1]:
            pending += gates[literal >> 1].fanins
            negated ^= (literal & 1) ^ gates[literal >> 1].parameter
        else:
            leaves.append(literal)
    return Gate(op, tuple(leaves), (1,) * len(leaves), negated)
