"""Recover an output that compares a count of inputs with a bound, such as a vote, as one threshold gate.

Simulation finds the literals and the bound. For the proof, the output is made the top bit of a word that adds a few
late signals, and `relations.py` follows that sum down to the inputs.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from affinelogic.compiler.recover.combinations import EXACT_BITS, FRACTION_BITS, Sketcher, combination
from affinelogic.compiler.recover.guesses import GuessingRewriter, in_level_order, signatures
from affinelogic.compiler.recover.relations import ROWS, Descent
from affinelogic.compiler.rewrite.compressors import FULL_ADDER_REACH, Compressor, add_columns
from affinelogic.compiler.rewrite.sums import note_word
from affinelogic.compiler.rewriter import Rewriter, gates_between
from affinelogic.logic.circuit import TRUE, Circuit, Op
from affinelogic.logic.graph import gates_of
from affinelogic.logic.linear import columns_of
from affinelogic.logic.simulate import simulate
from affinelogic.program.hints import Rewrite

FEWEST_INPUTS, MOST_INPUTS = 12, 4096
"""Synthesis from a truth table finds a smaller count. The guess takes quadratic work: a row for each input."""
MOST_OUTPUTS = 4
"""Each output takes simulations of the whole circuit, so only those of a circuit with few are tried."""
ROOT_CONFLICTS = 50_000
"""The one proof that the output is the top bit spans all the gates above the late signals."""
LATE_SIGNALS = (150, 600, 1500)
"""The count is sought among so many of the signals nearest to the output, and then among more."""


def recover_counts(circuit: Circuit) -> list[Rewrite]:
    """Return two rewrites for each output that is proved to be such a threshold."""
    rewrites: list[Rewrite] = []
    for output in range(len(circuit.outputs)) if len(circuit.outputs) <= MOST_OUTPUTS else ():
        root = int(circuit.output_literals[output]) >> 1
        if (guess := _threshold(circuit, root)) and (found := _proved(circuit, output, *guess)):
            rewrites += found
            circuit = found[-1].circuit
    return rewrites


def _threshold(circuit: Circuit, root: int) -> tuple[list[int], int] | None:
    """Guess literals and a bound such that the root is 1 where at least so many of them are."""
    gates, inputs = gates_of(circuit), len(circuit.inputs)
    cone = gates_between(gates, root, ())
    support = np.array(sorted(node for node in cone if gates[node].op == Op.INPUT), np.int64)
    if not FEWEST_INPUTS <= len(support) <= min(MOST_INPUTS, len(cone) // 2) or inputs > MOST_INPUTS:
        return None
    random = np.random.default_rng(0)
    rows = random.random((64, inputs)) < np.linspace(0, 1, 64)[:, None]
    values = simulate(circuit, rows, [2 * root])[:, 0]
    if values.min() == values.max():
        return None
    # On a path from a row with 0 to a row with 1, the last with 0 is one short: each literal that is off makes it 1.
    path = np.where(np.tri(inputs + 1, inputs, -1, bool), rows[values.argmax()], rows[values.argmin()])
    short = path[simulate(circuit, path, [2 * root])[:, 0].argmax() - 1]
    is_off = simulate(circuit, short ^ np.eye(inputs, dtype=bool)[support - 1], [2 * root])[:, 0]
    negated, bound = short[support - 1] ^ is_off ^ 1, len(support) - int(is_off.sum()) + 1
    counts = (rows[:, support - 1] ^ negated).sum(axis=1)
    return ((2 * support + negated).tolist(), bound) if np.array_equal(counts >= bound, values) else None


def _proved(circuit: Circuit, output: int, literals: list[int], bound: int) -> list[Rewrite]:
    # count >= bound exactly where count + 2^top - bound has the bit `top`
    top = len(literals).bit_length()
    offset = (1 << top) - bound
    if not (spelled := _spelled(circuit, int(circuit.output_literals[output]) >> 1, literals, offset, top + 1)):
        return []
    first, word = spelled
    descent = Descent(first.circuit, literals=literals)
    if not (found := descent.follow(word, range(circuit.first_gate))):
        return []
    first = replace(first, circuit=descent.circuit)
    expected = columns_of({x >> 1: 1 - 2 * (x & 1) for x in literals}, offset + sum(x & 1 for x in literals), top + 1)
    if list(map(sorted, found.columns)) != list(map(sorted, expected)):
        return []
    rewriter = Rewriter(first.circuit)
    graph, weights = rewriter.graph, [1] * len(literals)
    digits = [graph.sum_bit([*literals, TRUE], [*weights, offset], place) for place in range(top)]
    digits.append(graph.threshold(literals, weights, bound))
    images = {bit >> 1: digit ^ bit & 1 for bit, digit in zip(word, digits, strict=True)}
    digits = [images[bit >> 1] ^ bit & 1 for bit in word]  # two bits may be one node
    operands = [(literal, place) for place, column in enumerate(expected) for literal in column]
    whole = Compressor(operands, [(digit, place) for place, digit in enumerate(digits)])
    note_word(rewriter, word, digits, found.compressors, [whole])
    for node in range(first.circuit.first_gate, first.circuit.node_count):
        if rewriter.images[node] < 0:
            rewriter.copy(node)
    return [first, rewriter.finish()]


def _spelled(
    circuit: Circuit, root: int, literals: Sequence[int], offset: int, width: int
) -> tuple[Rewrite, list[int]] | None:
    """Find late signals whose weighted sum is the count, add them up, and prove the root to be the top bit."""
    gates, values = gates_of(circuit), signatures(circuit, ROWS, True, literals)
    values[0] = (1 << ROWS) - 1
    sketcher = Sketcher(LATE_SIGNALS[-1], ROWS)
    count = reduce(np.add, (sketcher.sketch(values[x >> 1] ^ values[0] * (x & 1)) for x in literals))
    distances = {root: 0}
    for node in range(root, 0, -1):
        for literal in gates[node].fanins if node in distances else ():
            distances[literal >> 1] = max(distances.get(literal >> 1, 0), distances[node] + 1)
    nearest = [0, *sorted(distances.keys() - {root}, key=lambda node: (distances[node], node))]
    fits = (
        combination([sketcher.sketch(values[x]) for x in nearest[:most]], count, EXACT_BITS) for most in LATE_SIGNALS
    )
    weights = {nearest[row]: x >> FRACTION_BITS for row, x in enumerate(next(filter(None, fits), ())) if x}
    if not weights:
        return None
    rewriter, order = GuessingRewriter(circuit), in_level_order(gates)
    for node in order[: order.index(root) + 1]:
        rewriter.copy(node)
    constant = weights.pop(0, 0) + offset
    columns = list(map(rewriter.images_of, columns_of(weights, constant, width)))
    word, _ = add_columns(rewriter.graph, columns, FULL_ADDER_REACH, span=1)
    rewriter.offer(root, word[-1], ROOT_CONFLICTS)
    if rewriter.images[root] != word[-1] or min(word) >> 1 < circuit.first_gate:
        return None
    for node in order[order.index(root) + 1 :]:
        rewriter.copy(node)
    return rewriter.finish(), word
