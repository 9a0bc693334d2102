"""Recover outputs that are the quotient or the remainder of a word of inputs by a constant.

As the word counts up, such an output repeats with a period that is the divisor times a power of two. The builder's
gates for that divisor are compared with the outputs on random rows, and a decision diagram proves those that agree.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from affinelogic.compiler.cells.arithmetic.piecewise import least_period
from affinelogic.compiler.recover.guesses import signatures
from affinelogic.compiler.resynthesis.cones import supports_of
from affinelogic.compiler.rewriter import Rewriter
from affinelogic.logic.circuit import FALSE, Circuit, Op
from affinelogic.logic.graph import Graph, gates_of
from affinelogic.logic.simulate import simulate, simulate_packed
from affinelogic.logic.sums.division import divide_by_constant, has_remainder
from affinelogic.program.hints import Rewrite
from affinelogic.proof.limits import GaveUp
from affinelogic.proof.solvers.decide import violation_of_sums
from affinelogic.proof.solvers.miter import miter

COUNTED_BITS, MOST_BITS = 11, 64
"""The word counts through so many bits. The mapper does well on a narrower one, and a wider one is seldom proved."""
MOST_GATES, MOST_WORDS = 20_000, 3
"""Each word takes two simulations of the circuit, one for each order of its bits."""
MOST_INPUTS = 5000
"""Each node's support takes a bit for each input."""
ROWS = 4096


def recover_quotients(circuit: Circuit) -> list[Rewrite]:
    """Return one rewrite for each word whose division gives some outputs."""
    if circuit.gate_count > MOST_GATES or len(circuit.inputs) > MOST_INPUTS or Op.SUM_BIT in circuit.ops:
        return []
    rewrites: list[Rewrite] = []
    for word in _words(circuit):
        if not (guesses := [(bits, each) for bits in (word, word[::-1]) for each in _divisors(circuit, bits)]):
            continue
        values = signatures(circuit, ROWS, mixed=True)
        nodes, new = max((_matched(circuit, values, *guess) for guess in guesses), key=lambda match: len(match[0]))
        if nodes and _are_proved(circuit, nodes, new):
            rewrites.append(_with_outputs(circuit, nodes, new, [x >> 1 for x in word]))
            circuit = rewrites[-1].circuit
    return rewrites


def _words(circuit: Circuit) -> list[list[int]]:
    """List the widest runs of neighbouring inputs that are all that an output reads, apart from runs within them."""
    supports = supports_of(gates_of(circuit))
    found = {supports[x >> 1] & ~1 for x in circuit.output_literals.tolist()}
    runs = [x for x in found if COUNTED_BITS <= x.bit_count() <= MOST_BITS and not (x + (x & -x)) & x]
    runs = sorted((x for x in runs if not any(x & y == x != y for y in runs)), key=lambda x: (-x.bit_count(), x))
    return [[2 * node for node in range(run.bit_length()) if run >> node & 1] for run in runs[:MOST_WORDS]]


def _divisors(circuit: Circuit, word: list[int]) -> Iterator[int]:
    """Guess divisors from the shortest period of an output that is not a power of two."""
    rows = np.zeros((1 << COUNTED_BITS, len(circuit.inputs)), np.uint8)
    rows[:, np.array(word[:COUNTED_BITS]) // 2 - 1] = np.arange(len(rows))[:, None] >> np.arange(COUNTED_BITS) & 1
    periods = {least_period(column) for column in simulate(circuit, rows).T if column.any()}
    period = min((x for x in periods if x.bit_count() > 1 and 2 * x <= len(rows)), default=0)
    yield from (period >> twos for twos in range((period & -period).bit_length()))


def _matched(circuit: Circuit, values: list[int], word: list[int], divisor: int) -> tuple[list[int], Circuit]:
    """Give the nodes of outputs that agree with a result of the division, and a circuit with those results."""
    graph, ones = Graph(circuit.inputs), (1 << ROWS) - 1
    results = [x for part in divide_by_constant(graph, word, divisor) for x in part]
    results.append(has_remainder(graph, word, divisor, 0))
    every = _giving(graph, results)
    guessed = simulate_packed(every, values[1 : circuit.first_gate], ROWS, every.output_literals.tolist())
    known = {rows ^ ones * flip: x ^ flip for x, rows in zip(results, guessed, strict=True) for flip in (0, 1)}
    outputs = sorted({x >> 1 for x in circuit.output_literals.tolist() if x >> 1 >= circuit.first_gate})
    nodes = [node for node in outputs if values[node] in known and 0 < values[node] < ones]
    return nodes, _giving(graph, [known[values[node]] for node in nodes])


def _are_proved(circuit: Circuit, nodes: list[int], new: Circuit) -> bool:
    old = replace(circuit, outputs=new.outputs, output_literals=2 * np.array(nodes), dont_cares=None)
    try:
        return violation_of_sums(miter(new, old)) is None
    except GaveUp:
        return False


def _giving(graph: Graph, literals: list[int]) -> Circuit:
    return graph.circuit(list(map(str, range(len(literals)))), literals)


def _with_outputs(circuit: Circuit, nodes: list[int], new: Circuit, cut: list[int]) -> Rewrite:
    """Put the outputs of another circuit on the same inputs in place of some nodes."""
    rewriter = Rewriter(circuit)
    images = [FALSE, *rewriter.graph.input_literals]
    for gate in gates_of(new)[new.first_gate :]:
        images.append(rewriter.graph.like(gate, [images[x >> 1] ^ x & 1 for x in gate.fanins]))
    results = dict(zip(nodes, new.output_literals.tolist(), strict=True))
    for node in range(circuit.first_gate, circuit.node_count):
        if node in results:
            rewriter.images[node], rewriter.cuts[node] = images[results[node] >> 1] ^ results[node] & 1, cut
        else:
            rewriter.copy(node)
    return rewriter.finish()
