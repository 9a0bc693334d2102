"""The one language in which the checker states gates, units and claims.

A node is a function of t = bias + sum(weight * earlier node), with p its parameter:

| kind       | value                                                      |
|------------|------------------------------------------------------------|
| `VARIABLE` | 0 or 1, freely                                             |
| `SUM`      | t                                                          |
| `RELU`     | max(t, 0)                                                  |
| `STEP`     | 1 if t >= 0, else 0                                        |
| `BIT`      | bit p of t                                                 |
| `TABLE`    | bit t of p                                                 |
| `CLAIM`    | t, modulo 2^p if p > 0; it is claimed to be 0 on every row |
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from affinelogic.logic.circuit import Circuit, Op
from affinelogic.proof.limits import MAX_BITS, absolute, check_magnitudes

Integers = NDArray[np.int64]

VARIABLE, SUM, RELU, STEP, BIT, TABLE, CLAIM = range(7)
KIND, PARAMETER, BIAS, START, STOP = range(5)
SOURCE, WEIGHT = range(2)
FUNCTIONS = {
    SUM: lambda t, _: t,
    RELU: lambda t, _: np.maximum(t, 0),
    STEP: lambda t, _: t >= 0,
    BIT: lambda t, p: t >> p & 1,
    TABLE: lambda t, p: p >> t & 1,
    CLAIM: lambda t, p: t % (1 << p) if p else t,
}
"""The table above, for arrays of t."""

_KIND_OF_OP = np.array([SUM, VARIABLE, STEP, BIT, STEP, BIT, TABLE])


class Formula(NamedTuple):
    """Nodes in an order in which each follows its sources."""

    nodes: Integers
    """Rows of (kind, parameter, bias, start, stop). A node's terms are `terms[start:stop]`."""
    terms: Integers
    """Rows of (source, weight)."""

    @property
    def variables(self) -> Integers:
        return np.flatnonzero(self.nodes[:, KIND] == VARIABLE)


class Builder:
    """A formula under construction. Node 0 is the constant 0, and the variables come next, as in a circuit.

    Terms are given as literals: `2 * node`, plus 1 for `1 - node`. So literal 1 is the constant 1.
    """

    def __init__(self, variables: int) -> None:
        self._nodes = [np.zeros((1 + variables, 5), np.int64)]
        self._nodes[0][:, KIND] = [SUM] + [VARIABLE] * variables
        self._terms = [np.zeros((0, 2), np.int64)]
        self.node_count = 1 + variables
        self._term_count = 0

    def add(
        self,
        kind: ArrayLike,
        starts: Integers,
        literals: Integers,
        weights: Integers,
        bias: ArrayLike = 0,
        parameter: ArrayLike = 0,
    ) -> Integers:
        """Append nodes, where node i has the terms from `starts[i]` to `starts[i + 1]`. Returns their literals."""
        count, owners = len(starts) - 1, owners_of(starts)
        check_magnitudes(np.bincount(owners, absolute(weights), count) + absolute(bias))
        nodes = np.empty((count, 5), np.int64)
        nodes[:, KIND], nodes[:, PARAMETER], nodes[:, BIAS] = kind, parameter, bias
        nodes[:, START], nodes[:, STOP] = starts[:-1] + self._term_count, starts[1:] + self._term_count
        negated = literals & 1
        np.add.at(nodes[:, BIAS], owners, weights * negated)  # w * (1 - x) = w - w * x
        self._nodes.append(nodes)
        self._terms.append(np.column_stack([literals >> 1, weights * (1 - 2 * negated)]).astype(np.int64, copy=False))
        self.node_count += count
        self._term_count += len(literals)
        return 2 * np.arange(self.node_count - count, self.node_count)

    def add_columns(self, kind: int, *columns: tuple[int, Integers]) -> Integers:
        """Append nodes, where node i sums `weight * literals[i]` over the (weight, literals) columns."""
        weights, literals = zip(*columns, strict=True)
        starts = np.arange(len(literals[0]) + 1) * len(columns)
        return self.add(kind, starts, np.column_stack(literals).ravel(), np.tile(weights, len(literals[0])))

    def add_circuit(self, circuit: Circuit) -> Integers:
        """Append the gates of a circuit over the variables. Returns the literal here of each literal of it."""
        first = circuit.first_gate
        renamed = np.arange(2 * circuit.node_count)
        renamed[2 * first :] += 2 * (self.node_count - first)
        ops, parameters, starts = circuit.ops[first:], circuit.parameters[first:], circuit.starts[first:]
        owners = owners_of(starts)
        weights = np.where(np.isin(ops, (Op.THRESHOLD, Op.SUM_BIT))[owners], circuit.weights, 1)
        weights <<= np.where(ops[owners] == Op.TABLE, np.arange(len(owners)) - starts[owners], 0)
        bias = np.select([ops == Op.AND, ops == Op.THRESHOLD], [-np.diff(starts), -parameters])
        bits = np.minimum(parameters, MAX_BITS)  # the sum is below 2^MAX_BITS, so its higher bits are all equal
        parameter = np.select([ops == Op.SUM_BIT, ops == Op.TABLE], [bits, parameters & 0xFFFF])
        self.add(_KIND_OF_OP[ops], starts, renamed[circuit.fanins], weights, bias, parameter)
        return renamed

    def formula(self) -> Formula:
        return Formula(np.concatenate(self._nodes), np.concatenate(self._terms))


def owners_of(starts: Integers) -> Integers:
    """For each item of consecutive lists, the list that it belongs to."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def starts_of(owners: Integers, count: int) -> Integers:
    """The inverse of `owners_of`, for `count` lists."""
    return np.append(0, np.cumsum(np.bincount(owners, minlength=count)))
