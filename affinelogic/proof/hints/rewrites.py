"""Checking that a rewritten circuit computes what the old one does.

By induction over the old nodes: each equals its image, given that the earlier ones do.
"""

import numpy as np

from affinelogic.logic.circuit import MAX_TABLE_INPUTS, Circuit, Op
from affinelogic.logic.graph import gates_of
from affinelogic.program.hints import Rewrite
from affinelogic.program.program import Lists
from affinelogic.proof.hints.claims import chosen, integers, lists, prove_over_cuts, require
from affinelogic.proof.hints.words import check_words
from affinelogic.proof.limits import MAX_MAGNITUDE, Deadline
from affinelogic.proof.solvers.formula import CLAIM, Builder, Integers, owners_of, starts_of
from affinelogic.proof.solvers.tseitin import GateSolver

CONFLICTS = 10_000
"""The SAT solver stops to look at the clock after so many, which take a fraction of a second."""


def check_form(circuit: Circuit, inputs: int, outputs: int) -> None:
    """Check that a circuit of the hints has these ports, and is well formed."""
    count, first, most = circuit.ops.size, 1 + inputs, int(MAX_MAGNITUDE)
    require(len(circuit.inputs) == inputs and count >= first, "a circuit has other inputs")
    ops = integers(circuit.ops, (count,), Op.FALSE, Op.TABLE, "a circuit's ops")
    starts, fanins = lists(Lists(circuit.starts, circuit.fanins), count, 2 * count, "a circuit's fan-ins")
    require(starts[first] == 0 and (ops[first:] > Op.INPUT).all(), "a circuit has other inputs")
    require((fanins >> 1 < owners_of(starts)).all(), "a gate comes before its fan-ins")
    require((np.diff(starts)[ops == Op.TABLE] <= MAX_TABLE_INPUTS).all(), "a table has too many fan-ins")
    weighted = np.isin(ops, (Op.THRESHOLD, Op.SUM_BIT))[owners_of(starts)]
    integers(circuit.weights, fanins.shape, 1, np.where(weighted, most, 1), "a circuit's weights")
    integers(circuit.parameters, (count,), 0, most, "a circuit's parameters")
    integers(circuit.output_literals, (outputs,), 0, 2 * count - 1, "a circuit's outputs")


def check_rewrite(old: Circuit, rewrite: Rewrite, deadline: Deadline) -> int:
    """Prove that two well-formed circuits have the same outputs. Returns the number of claims that it took."""
    new, first = rewrite.circuit, old.first_gate
    images = integers(rewrite.images, (old.node_count,), -1, 2 * new.node_count - 1, "the images")
    images[:first] = 2 * np.arange(first)
    outputs = old.output_literals
    require(np.array_equal(images[outputs >> 1] ^ outputs & 1, new.output_literals), "an output is not its image")
    given = lists(rewrite.cuts, old.node_count, old.node_count - 1, "the cuts")
    in_words, adder_count = check_words(old, rewrite, images, given, deadline)

    uncut = np.unique(given.items[(given.items == owners_of(given.starts)) & (images[given.items] >= 0)])
    uncut = _proved_by_sat(old, new, images, uncut, deadline)
    nodes = np.setdiff1d(np.flatnonzero(images >= 0)[first:], np.append(in_words, uncut))
    builder = Builder(len(old.inputs))
    builder.add_circuit(new)  # first, so that its literals stay as they are
    renamed = builder.add_circuit(old)
    claims = builder.add_columns(CLAIM, (1, renamed[2 * nodes]), (-1, images[nodes]))
    aliases = 2 * np.arange(builder.node_count)
    aliases[renamed[::2][images >= 0] >> 1] = images[images >= 0]
    starts, cut_nodes = chosen(_cuts(old, given, images), nodes)
    cuts = Lists(starts, renamed[2 * cut_nodes] >> 1)
    count = adder_count + len(uncut)
    return count + prove_over_cuts(
        builder.formula(), claims, cuts, deadline, lambda i: f"node {nodes[i]} is not its image over its cut", aliases
    )


def _proved_by_sat(old: Circuit, new: Circuit, images: Integers, nodes: Integers, deadline: Deadline) -> Integers:
    """Find the nodes that one SAT solver proves equal to their images. The gates that both circuits have are shared.

    That solver can't see into sums, so the others may be equal too. They are left to the solvers that can.
    """
    if not len(nodes):
        return nodes
    gates, literals = list(gates_of(new)), list(range(0, 2 * old.first_gate, 2))
    proved = literals.copy()
    known = {gates[node]: 2 * node for node in reversed(range(new.first_gate, new.node_count))}
    for gate, image in zip(gates_of(old)[old.first_gate :], images[old.first_gate :].tolist(), strict=True):
        gates.append(gate._replace(fanins=tuple([proved[x >> 1] ^ x & 1 for x in gate.fanins])))
        literals.append(known.get(gates[-1], 2 * len(gates) - 2))
        proved.append(literals[-1] if image < 0 else image)  # by induction, for the nodes after this one
    solver, equal = GateSolver(gates), []
    for node, image in zip(nodes.tolist(), images[nodes].tolist(), strict=True):
        differ = None
        while differ is None:
            deadline.check()
            differ = solver.differ(literals[node], image, CONFLICTS)
        equal.append(not differ)
    return nodes[equal]


def _cuts(old: Circuit, given: Lists, images: Integers) -> Lists:
    """Give each node's cut, with only those nodes that the induction has covered by then."""
    starts, items = given
    gates = owners_of(old.starts)
    by_default = np.diff(starts)[gates] == 0
    owners = np.concatenate([owners_of(starts), gates[by_default]])
    nodes = np.concatenate([items, old.fanins[by_default] >> 1])
    covered = (nodes < owners) & (images[nodes] >= 0)
    owners, nodes = owners[covered], nodes[covered]
    return Lists(starts_of(owners, old.node_count), nodes[np.argsort(owners, kind="stable")])
