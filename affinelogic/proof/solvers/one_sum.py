"""Deciding a formula that depends on its variables only through one weighted sum, by trying each value of the sum.

The parity of 1,000 operands has 2^1000 rows and a diagram for each of its ReLUs, but only 1,001 sums.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from affinelogic.proof.limits import GaveUp, absolute, check_magnitudes
from affinelogic.proof.solvers.formula import (
    BIT,
    CLAIM,
    FUNCTIONS,
    KIND,
    SUM,
    VARIABLE,
    Formula,
    Integers,
)

_MAX_PARTS, _MAX_VALUES = 1 << 22, 1 << 25
"""The most nodes x variables, and nodes x values of the sum."""


class _Node(NamedTuple):
    """A node other than a variable, with its terms on other such nodes."""

    kind: int
    parameter: int
    bias: int
    sources: Integers
    weights: Integers


def violation(formula: Formula) -> NDArray[np.uint8] | None:
    """Values of the variables under which a claim fails, or None if there are none."""
    nodes, parts = _split(formula)
    weights, multiples = _common_sum(nodes, parts)
    bundles = _bundles(np.abs(weights))
    if absolute(weights).sum() * (len(nodes) + len(bundles) / 8) > _MAX_VALUES:
        raise GaveUp("the sum has too many values")
    # Bit s of reachable[i] says whether the magnitudes of some of the first i bundles add up to s.
    magnitudes = [len(bundle) * abs(int(weights[bundle[0]])) for bundle in bundles]
    reachable = list(accumulate(magnitudes, lambda sums, magnitude: sums | sums << magnitude, initial=1))
    totals = np.flatnonzero([bit == "1" for bit in reversed(f"{reachable[-1]:b}")])
    failures = _failures(nodes, multiples, totals + weights[weights < 0].sum())
    if not failures.any():
        return None
    total, row = int(totals[failures.argmax()]), np.zeros(len(weights), np.uint8)
    for index in reversed(range(len(bundles))):
        row[bundles[index]] = needed = not reachable[index] >> total & 1
        total -= needed * magnitudes[index]
    return row ^ (weights < 0)


def _bundles(magnitudes: Integers) -> list[Integers]:
    """Group the variables of each magnitude by 1, 2, 4 and so on. Whole groups can then make up any count of them."""
    order = np.argsort(magnitudes, kind="stable")
    places = np.arange(len(order)) - np.searchsorted(magnitudes[order], magnitudes[order])
    return np.split(order, np.flatnonzero(places & places + 1 == 0)[1:])


def _split(formula: Formula) -> tuple[list[_Node], Integers]:
    """The nodes, and nodes x variables: each node's weights on the variables, directly or through SUM nodes."""
    free = formula.nodes[:, KIND] == VARIABLE
    places = np.where(free, np.cumsum(free), np.cumsum(~free)) - 1
    inner = formula.nodes[~free]
    if len(inner) * free.sum() > _MAX_PARTS:
        raise GaveUp("the formula is too large for one sum")
    nodes, parts, reach = [], np.zeros((len(inner), free.sum()), np.int64), np.zeros(len(inner))
    for index, (kind, parameter, bias, start, stop) in enumerate(inner.tolist()):
        sources, weights = formula.terms[start:stop].T
        direct = free[sources]
        node = _Node(kind, parameter, bias, places[sources[~direct]], weights[~direct])
        affine = inner[node.sources, KIND] == SUM
        reach[index] = absolute(weights[direct]).sum() + absolute(node.weights[affine]) @ reach[node.sources[affine]]
        check_magnitudes(reach[index])
        parts[index] = node.weights[affine] @ parts[node.sources[affine]]
        np.add.at(parts[index], places[sources[direct]], weights[direct])
        nodes.append(node)
    return nodes, parts


def _common_sum(nodes: list[_Node], parts: Integers) -> tuple[Integers, Integers]:
    """Weights of which every non-linear node's part is a multiple, as far as its value can tell; and the multiples."""
    masks = np.array([_visible_bits(node) for node in nodes], np.int64)
    relevant = (parts & masks[:, None]).any(axis=1)
    if not relevant.any():
        raise GaveUp("there is no sum")
    finest = parts[np.where(relevant, masks.view(np.uint64), 0).argmax()]
    weights = finest // np.gcd.reduce(finest)
    pivot = np.where(weights, np.abs(weights), np.iinfo(np.int64).max).argmin()
    multiples = np.where(relevant, parts[:, pivot] // weights[pivot], 0)
    check_magnitudes(absolute(multiples) * absolute(weights).sum())
    if ((parts - np.outer(multiples, weights)) & masks[:, None]).any():
        raise GaveUp("there is more than one sum")
    return weights, multiples


def _visible_bits(node: _Node) -> int:
    """The mask of the bits of its part that a node's value depends on. A SUM leaves its part to those that use it."""
    if node.kind == BIT:
        return (2 << node.parameter) - 1
    if node.kind == CLAIM and node.parameter:
        return (1 << node.parameter) - 1
    return 0 if node.kind == SUM else -1


def _failures(nodes: list[_Node], multiples: Integers, sums: Integers) -> NDArray[np.bool_]:
    """For each value of the common sum, whether a claim fails."""
    values, reach = np.zeros((len(nodes), len(sums)), np.int64), np.zeros(len(nodes))
    for index, (kind, parameter, bias, sources, weights) in enumerate(nodes):
        check_magnitudes(absolute(weights) @ reach[sources] + abs(bias))
        values[index] = FUNCTIONS[kind](weights @ values[sources] + bias + multiples[index] * sums, parameter)
        reach[index] = np.abs(values[index]).max()
    return np.count_nonzero(values[[node.kind == CLAIM for node in nodes]], axis=0) > 0
