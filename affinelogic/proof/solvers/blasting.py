"""Deciding a formula with SAT, by writing its integers in binary. Integers here are Python's, and can't overflow."""

from collections import Counter
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from affinelogic.logic.arithmetic import sum_columns
from affinelogic.logic.circuit import FALSE, TRUE
from affinelogic.logic.graph import Graph
from affinelogic.proof.limits import Deadline
from affinelogic.proof.solvers.formula import BIT, CLAIM, RELU, STEP, SUM, VARIABLE, Formula
from affinelogic.proof.solvers.sweeping import Sweeper


class Number(NamedTuple):
    """least + sum(weight * literal), with positive weights on literals of distinct nodes."""

    least: int
    weights: dict[int, int]

    @property
    def most(self) -> int:
        return self.least + sum(self.weights.values())


def violation(formula: Formula, deadline: Deadline) -> NDArray[np.uint8] | None:
    """Values of the variables under which a claim fails, or None if there are none."""
    graph = Sweeper(len(formula.variables), deadline)
    return deadline.run(lambda: _blast(formula, graph), graph.stop)


def _blast(formula: Formula, graph: Sweeper) -> NDArray[np.uint8] | None:
    variables = iter(graph.input_literals)
    terms = formula.terms.tolist()
    values: list[Number] = []
    for kind, parameter, bias, start, stop in formula.nodes.tolist():
        t = _combined(bias, [(values[source], weight) for source, weight in terms[start:stop]])
        if kind == CLAIM:
            width = parameter or max(-t.least, t.most).bit_length()
            if (row := graph.satisfying_row(graph.or_(_binary(graph, t, width)))) is not None:
                return row
            values.append(_number([]))
        elif kind == SUM:
            values.append(t)
        elif kind == RELU:
            values.append(_rectified(graph, t))
        else:
            values.append(_number([next(variables) if kind == VARIABLE else _gate(graph, kind, parameter, t)]))
    return None


def _number(bits: list[int]) -> Number:
    return _combined(0, [(Number(0, {bit: 1}), 1 << column) for column, bit in enumerate(bits)])


def _combined(constant: int, terms: list[tuple[Number, int]]) -> Number:
    plain: Counter[int] = Counter()
    for number, factor in terms:
        constant += factor * number.least
        for literal, weight in number.weights.items():
            constant += factor * weight * (literal & 1)  # w * not x = w - w * x
            plain[literal & ~1] += -factor * weight if literal & 1 else factor * weight
    plain.pop(FALSE, None)
    least = constant + sum(weight for weight in plain.values() if weight < 0)
    return Number(least, {literal ^ (weight < 0): abs(weight) for literal, weight in plain.items() if weight})


def _binary(graph: Graph, t: Number, width: int) -> list[int]:
    """The low bits of t, in two's complement."""
    terms = [*t.weights.items(), (TRUE, t.least)]
    columns = [[literal for literal, weight in terms if weight >> column & 1] for column in range(width)]
    return sum_columns(graph, columns, width)


def _not_negative(graph: Graph, t: Number) -> int:
    if t.least >= 0 or t.most < 0:
        return TRUE if t.least >= 0 else FALSE
    lightest = min(t.weights.values())
    if t.most < lightest:
        return graph.and_(t.weights)
    if t.least + lightest >= 0:
        return graph.or_(t.weights)
    return _binary(graph, t, max(-t.least, t.most).bit_length() + 1)[-1] ^ 1


def _rectified(graph: Graph, t: Number) -> Number:
    if t.least >= 0:
        return t
    positive = _not_negative(graph, t._replace(least=t.least - 1))
    if t.most <= 1 or positive == FALSE:
        return _number([positive])
    return _number([graph.and_((positive, bit)) for bit in _binary(graph, t, t.most.bit_length())])


def _gate(graph: Graph, kind: int, parameter: int, t: Number) -> int:
    if kind == STEP:
        return _not_negative(graph, t)
    if kind == BIT and parameter == 0:
        odd = [literal for literal, weight in t.weights.items() if weight & 1]
        return reduce(lambda a, b: graph.xor((a, b)), odd, t.least & 1)
    if kind == BIT:
        return _binary(graph, t, parameter + 1)[-1]
    # A table, by Shannon expansion on each literal of t.
    sums = [t.least]
    for weight in t.weights.values():
        sums += [total + weight for total in sums]
    cofactors = [parameter >> total & 1 for total in sums]
    for literal in t.weights:
        pairs = zip(cofactors[::2], cofactors[1::2], strict=True)
        cofactors = [graph.or_((graph.and_((literal ^ 1, zero)), graph.and_((literal, one)))) for zero, one in pairs]
    return cofactors[0]
