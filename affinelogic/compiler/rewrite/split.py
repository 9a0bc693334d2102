"""Split the gates whose sums are too large for the number type."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from affinelogic.compiler.extract.adders import ColumnSum
from affinelogic.compiler.rewrite.compressors import Compressor
from affinelogic.compiler.rewrite.sums import rebuild_word
from affinelogic.compiler.rewriter import Rewriter
from affinelogic.logic.circuit import TRUE, Circuit, Op
from affinelogic.logic.graph import Gate, Graph
from affinelogic.logic.linear import Linear, word_of
from affinelogic.logic.sums.digits import at_least
from affinelogic.logic.sums.signs import clamped
from affinelogic.program.hints import Rewrite

MOST_SPLIT_TERMS = 22
"""The checker's diagram follows both parts of a clamp at once, and grows steeply with the terms that they share."""


def split_wide_gates(circuit: Circuit, reach: int) -> list[Rewrite]:
    """Split each gate whose sum can stray further than `reach` from its threshold. There is no rewrite if none can.

    Two rewrites are easier to check than one: a wide sum is first spelled as its digits, and then added in columns.
    """
    if np.diff(np.append(0, np.cumsum(circuit.weights))[circuit.starts]).max() <= _tallest(reach):
        return []
    rewriter = Rewriter(circuit)
    if all(_fits(gate, reach) for gate in rewriter.gates):
        return []
    families = defaultdict(list)
    for node, gate in enumerate(rewriter.gates):
        if gate.op == Op.THRESHOLD and not _fits(gate, reach):
            families[gate.fanins, gate.weights].append(node)
    for node, gate in enumerate(rewriter.gates[circuit.first_gate :], circuit.first_gate):
        if gate.op == Op.THRESHOLD and (family := families.pop((gate.fanins, gate.weights), None)):
            _clamp(rewriter, family, reach)
        if _fits(gate, reach):
            rewriter.copy(node)
        elif rewriter.images[node] < 0:
            rewriter.images[node] = _split(rewriter.graph, gate, rewriter.images_of(gate.fanins), reach)
    spelled = rewriter.finish()
    return [spelled, _added_in_columns(spelled.circuit, reach)]


def _tallest(reach: int) -> int:
    return max(reach, 3)


def _fits(gate: Gate, reach: int) -> bool:
    op, _, weights, parameter = gate
    total = sum(weights[gate.fanins.count(TRUE) :])
    if op == Op.THRESHOLD:
        return max(parameter, total - parameter + 1) <= reach
    return op == Op.TABLE or total <= (reach if op == Op.AND else _tallest(reach))


def _clamp(rewriter: Rewriter, thresholds: list[int], reach: int) -> None:
    """Give images to the thresholds of one sum, if clamping its high part makes it narrow enough for them all.

    Otherwise several thresholds share the digits of the sum, which are easier to clamp.
    """
    graph, gate = rewriter.graph, rewriter.gates[thresholds[0]]
    literals, bounds = rewriter.images_of(gate.fanins), [rewriter.gates[node].parameter for node in thresholds]
    first, last = min(bounds), max(bounds)
    narrow = clamped(graph, Linear.of(literals, gate.weights, -first), reach, last - first, MOST_SPLIT_TERMS)
    if narrow is None and last > first:
        digits = [graph.sum_bit(literals, gate.weights, place) for place in range(sum(gate.weights).bit_length())]
        narrow = clamped(graph, word_of(digits).plus(-first), reach, last - first)
    for node, bound in zip(thresholds, bounds, strict=True):
        rewriter.images[node] = -1 if narrow is None else at_least(graph, narrow, bound - first)


def _split(graph: Graph, gate: Gate, literals: list[int], reach: int) -> int:
    op, _, weights, bit = gate
    if op == Op.AND:
        return _tree(graph.and_, literals, reach)
    if op == Op.XOR:
        return _tree(graph.xor, literals, _tallest(reach))
    if op == Op.THRESHOLD:
        # sum >= p exactly where sum + 2^k - p has bit k, for 2^k above the sum
        bound, bit = bit, sum(weights).bit_length()
        literals, weights = [*literals, TRUE], (*weights, (1 << bit) - bound)
    return [graph.sum_bit(literals, weights, digit) for digit in range(bit + 1)][-1]


def _tree(combine: Callable[[list[int]], int], literals: list[int], widest: int) -> int:
    while len(literals) > widest:
        literals = [combine(literals[start : start + widest]) for start in range(0, len(literals), widest)]
    return combine(literals)


def _added_in_columns(circuit: Circuit, reach: int) -> Rewrite:
    rewriter = Rewriter(circuit)
    words = defaultdict(list)
    for node, gate in enumerate(rewriter.gates):
        if gate.op == Op.SUM_BIT and not _fits(gate, reach):
            words[gate.fanins, gate.weights].append(2 * node)
    for node, (op, fanins, weights, _) in enumerate(rewriter.gates[circuit.first_gate :], circuit.first_gate):
        if op != Op.SUM_BIT or (fanins, weights) not in words:
            rewriter.copy(node)
        elif rewriter.images[node] < 0:
            bits = words[fanins, weights]
            terms = list(zip(fanins, weights, strict=True))
            columns = [[x for x, weight in terms if weight >> place & 1] for place in range(len(bits))]
            operands = [(x, place) for place, column in enumerate(columns) for x in column]
            whole = Compressor(operands, [(bit, place) for place, bit in enumerate(bits)])
            rebuild_word(rewriter, ColumnSum(bits, columns, [whole]), reach, span=1)
    return rewriter.finish()
