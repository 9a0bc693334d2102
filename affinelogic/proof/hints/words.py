"""Checking words that were rebuilt with other adders.

Each adder is an identity between its operands and its results. Added to a word, the identities leave the word as
a sum of operands. If the old word and its image are the same sum, they have the same bits.
Where the two have different operands, both sums are written as polynomials over the word's cut.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cache, partial

import numpy as np

from affinelogic.logic.circuit import TRUE, Circuit, Op
from affinelogic.logic.graph import Gate, gates_of
from affinelogic.program.hints import Rewrite
from affinelogic.program.program import Lists
from affinelogic.proof.hints.claims import integers, lists, prove_over_cuts, require
from affinelogic.proof.limits import MAX_BITS, Deadline
from affinelogic.proof.solvers.formula import CLAIM, Builder, Integers, owners_of, starts_of
from affinelogic.proof.solvers.polynomials import Polynomial, expand

MOST_STEPS = 1 << 23
"""Backward rewriting gives up after so many products of terms, which may take a gigabyte."""
CONFLICTS = 10_000
"""The SAT solver stops to look at the clock after so many."""

LinearForm = Counter[int]
"""Weights on the plain literals of nodes, and on literal 1 for the constant."""


def check_words(
    old: Circuit, rewrite: Rewrite, images: Integers, cuts: Lists, deadline: Deadline
) -> tuple[Integers, int]:
    """Return the old nodes that equal their images if all earlier nodes do, and the number of adders proved."""
    count = max(rewrite.words.starts.size - 1, 0)
    if not count:
        return np.zeros(0, np.int64), 0
    words = lists(rewrite.words, count, 2 * old.node_count - 1, "the words")
    require((images[words.items >> 1] >= 0).all(), "a bit of a word has no image")
    new_words = Lists(words.starts, images[words.items >> 1] ^ words.items & 1)
    old_sums, old_count = _sums(old, words, rewrite.old_adders, deadline)
    new_sums, new_count = _sums(rewrite.circuit, new_words, rewrite.new_adders, deadline)
    covered: list[int] = []
    old_gates, new_gates = (cache(partial(gates_of, circuit)) for circuit in (old, rewrite.circuit))
    for index, (old_sum, new_sum) in enumerate(zip(old_sums, new_sums, strict=True)):
        nodes = (words.items[words.starts[index] : words.starts[index + 1]] >> 1).tolist()
        terms = _terms(old_sum, len(nodes))
        leaves = set(cuts.items[cuts.starts[nodes[0]] : cuts.starts[nodes[0] + 1]].tolist() if nodes else ())
        if leaves:
            terms = expand(old_gates(), terms, leaves, len(nodes), MOST_STEPS, deadline)
        operands = {node: int(images[node]) for term in terms for node in term}
        require(min(operands.values(), default=0) >= 0, f"an operand of word {index} has no image")
        gates = list(new_gates()) if leaves else []
        for term, weight in terms.items():
            literals = tuple([operands[node] for node in term])
            if len(literals) > 1:
                gates.append(Gate(Op.AND, literals, (1,) * len(literals)))
                literals = (2 * len(gates) - 2,)
            _add(new_sum, literals[0] if literals else TRUE, -weight)
        difference = _terms(new_sum, len(nodes))
        if leaves:
            difference = expand(
                gates, difference, _independent(gates, operands.values()), len(nodes), MOST_STEPS, deadline
            )
        require(not difference, f"word {index} and its image are different sums")
        covered += _after_their_operands(nodes, terms)
    return np.unique(np.array(covered, np.int64)), old_count + new_count


def _independent(gates: list[Gate], literals: Iterable[int]) -> set[int]:
    """Give the nodes of some literals, but for ANDs of the others, which a product of those others may be."""
    nodes = {literal >> 1 for literal in literals}
    return {n for n in nodes if gates[n].op != Op.AND or not nodes.issuperset(x >> 1 for x in gates[n].fanins)}


def _after_their_operands(nodes: list[int], terms: Polynomial) -> list[int]:
    """Keep the bits that come after their operands. Bit i reads only those whose weight has a bit at or below i."""
    latest = [0] * len(nodes)
    for term, weight in terms.items():
        column = (weight & -weight).bit_length() - 1
        latest[column] = max([latest[column], *term])
    return [node for node, operand in zip(nodes, np.maximum.accumulate(latest).tolist(), strict=True) if node > operand]


def _sums(circuit: Circuit, words: Lists, adders: Integers, deadline: Deadline) -> tuple[list[LinearForm], int]:
    """Prove that the adders add nothing. Return each word plus its adders, and the number of adders."""
    lengths = np.diff(words.starts)
    most = np.array([len(lengths) - 1, np.iinfo(np.int64).max, 2 * circuit.node_count - 1, np.iinfo(np.int64).max, 1])
    rows = integers(adders, (adders.size // 5, 5), -1, most, "the adders")
    require((rows[:, :4] >= 0).all(), "the adders are out of range")
    firsts = np.flatnonzero(np.diff(rows[:, :2], axis=0, prepend=-1).any(axis=1))
    adder = owners_of(np.append(firsts, len(rows)))
    has_cut = np.isin(adder, adder[rows[:, 4] > 0])
    if has_cut.any():
        _prove_over_operands(circuit, rows[has_cut], adder[has_cut], lengths, deadline)
    if not has_cut.all():
        _prove_over_inputs(circuit, rows[~has_cut], adder[~has_cut], lengths, deadline)
    sums: list[LinearForm] = [Counter() for _ in lengths]
    for total, bits in zip(sums, np.split(words.items, words.starts[1:-1]), strict=True):
        for column, literal in enumerate(bits.tolist()):
            _add(total, literal, 1 << column)
    for word, _, literal, column, sign in rows[rows[:, 3] < lengths[rows[:, 0]]].tolist():
        _add(sums[word], literal, sign << column)
    return sums, len(firsts)


def _prove_over_inputs(
    circuit: Circuit, rows: Integers, adder: Integers, lengths: Integers, deadline: Deadline
) -> None:
    from affinelogic.proof.solvers.identities import IdentitySolver

    solver = IdentitySolver(circuit)
    for part in np.split(rows, np.flatnonzero(np.diff(adder)) + 1):
        word, weights = int(part[0, 0]), Counter[int]()
        for _, _, literal, column, sign in part[part[:, 3] < lengths[word]].tolist():
            _add(weights, literal, sign << column)
        while (fails := solver.can_fail(weights, int(lengths[word]), CONFLICTS)) is None:
            deadline.check()
        require(not fails, f"an adder of word {word} does not add")


def _prove_over_operands(
    circuit: Circuit, rows: Integers, adder: Integers, lengths: Integers, deadline: Deadline
) -> None:
    words, _, literals, columns, signs = rows.T
    firsts = np.flatnonzero(np.diff(adder, prepend=-1))
    starts = np.append(firsts, len(rows))
    owners = owners_of(starts)
    # Each identity is divided by the weight of its lowest column. Holding exactly is more than any modulus asks.
    lowest = np.minimum(np.minimum.reduceat(columns, firsts), lengths[words[firsts]])
    bits = lengths[words[firsts]] - lowest
    inside = columns < lengths[words]
    shifts = np.where(inside, columns - lowest[owners], 0)
    require((shifts < MAX_BITS).all(), "an adder spans too many columns")
    builder = Builder(len(circuit.inputs))
    builder.add_circuit(circuit)
    claims = builder.add(CLAIM, starts, literals, signs * inside << shifts, 0, np.where(bits <= MAX_BITS, bits, 0))
    cuts = Lists(starts_of(owners[signs > 0], len(firsts)), literals[signs > 0] >> 1)
    formula, owner = builder.formula(), words[firsts]
    prove_over_cuts(formula, claims, cuts, deadline, lambda i: f"an adder of word {owner[i]} does not add")


def _add(total: LinearForm, literal: int, weight: int) -> None:
    if literal & 1:
        total[1] += weight
    if literal > 1:
        total[literal & ~1] += -weight if literal & 1 else weight


def _terms(total: LinearForm, bits: int) -> Polynomial:
    residues = ((literal, weight % (1 << bits)) for literal, weight in total.items())
    return {() if literal == TRUE else (literal >> 1,): residue for literal, residue in residues if residue}
