"""Every gate on two bits is a sum of those bits and any one such gate: `a | b` is `a + b - (a & b)`.

So a sum of `a & b` and `a | b` takes one ReLU and not two, and `(a & ~b) - (b & ~a)` takes none.
"""

from collections import defaultdict

from affinelogic.logic.circuit import Op
from affinelogic.logic.graph import Graph
from affinelogic.logic.linear import NARROW, Linear


def with_one_gate_a_pair(graph: Graph, form: Linear) -> Linear | None:
    """Give an equal narrow form in which no two gates read the same two bits, or None if none do so now."""
    pairs = defaultdict(list)
    for node in form.weights:
        op, fanins, _, _ = graph.gates[node]
        if len(fanins) == 2 and op in (Op.AND, Op.XOR):
            pairs[fanins[0] & ~1, fanins[1] & ~1].append(node)
    if not (shared := {pair: nodes for pair, nodes in pairs.items() if len(nodes) > 1}):
        return None
    result = form.plus(0)
    for (a, b), nodes in shared.items():
        corners = [0] * 4
        for node in nodes:
            op, (x, y), _, _ = graph.gates[node]
            result.add(2 * node, -form.weights[node])
            for row in range(4):
                ones = ((row ^ x) & 1) + ((row >> 1 ^ y) & 1)
                corners[row] += form.weights[node] * (ones == (2 if op == Op.AND else 1))
        result = min((_plus_corners(graph, result, a, b, corners, row) for row in range(4)), key=lambda x: x.span)
    return result if result.span <= NARROW else None


def _plus_corners(graph: Graph, form: Linear, a: int, b: int, corners: list[int], row: int) -> Linear:
    """Add the function that has some values on the rows of two bits, with an AND that is 1 on one of those rows."""
    both, only_b, only_a, neither = (corners[row ^ flips] for flips in range(4))
    a, b, total = a ^ ~row & 1, b ^ ~row >> 1 & 1, form.plus(neither)
    total.add(a, only_a - neither)
    total.add(b, only_b - neither)
    total.add(graph.and_((a, b)), both - only_a - only_b + neither)
    return total
