"""Can one step perceptron compute a function? Either its smallest integer weights, or rows that rule all weights out.

A perceptron needs w·x + b > 0 on the rows where the output is 1, and w·x + b <= 0 where it is 0. By Farkas' lemma
no weights exist exactly when some rows of the first kind add up to the same vector as equally many of the second.
A solver finds either answer, and both are then checked in integers.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from affinelogic.errors import InternalError

BitRows = NDArray[np.int64]

BATCH = 32
"""How many wrongly classified rows of each kind join the problem at a time. Few of a large table's rows ever matter."""
MAX_PAIRED_ROWS = 1024  # trying all pairs of rows takes memory in proportion to the square of this


@dataclass(frozen=True)
class Separator:
    """Weights with the least sum of magnitudes, and with them the bias of least magnitude."""

    weights: tuple[int, ...]
    bias: int


@dataclass(frozen=True)
class Contradiction:
    """Rows with output 1 and as many with output 0, some perhaps repeated, that have the same sum."""

    ones: tuple[tuple[int, ...], ...]
    zeros: tuple[tuple[int, ...], ...]


def separate(ones: BitRows, zeros: BitRows) -> Separator | Contradiction:
    """Separate the rows with output 1 from those with output 0. Rows in neither are free."""
    rows, wanted = np.vstack([ones, zeros]), np.arange(len(ones) + len(zeros)) < len(ones)
    if len(rows) <= MAX_PAIRED_ROWS and (crossing := _crossing_pairs(ones, zeros)):
        return crossing
    chosen = np.full(len(rows), len(rows) <= BATCH)
    while separator := _least_weights(rows[chosen], wanted[chosen]):
        sums = rows @ np.array(separator.weights, np.int64) + separator.bias
        wrong = np.flatnonzero((sums > 0) != wanted)
        if not len(wrong):
            return separator
        if chosen[wrong].any():
            raise InternalError("the solver's weights break its own constraints")
        for group, others in (wrong[wanted[wrong]], zeros), (wrong[~wanted[wrong]], ones):
            # The worst rows first, and among equals those that are nearest to the rows of the other kind.
            nearness = rows[group] @ (2 * others.sum(axis=0) - len(others))
            chosen[group[np.lexsort((-nearness, -abs(sums[group])))[:BATCH]]] = True
    ones, zeros = rows[chosen & wanted], rows[chosen & ~wanted]
    return _crossing_pairs(ones, zeros) or _equal_sums(ones, zeros)


def _contradiction(ones: BitRows, zeros: BitRows) -> Contradiction:
    if not 0 < len(ones) == len(zeros) or (ones.sum(axis=0) != zeros.sum(axis=0)).any():
        raise InternalError("the rows that should contradict each other don't")
    return Contradiction(*(tuple(sorted(map(tuple, rows.tolist()))) for rows in (ones, zeros)))


def _crossing_pairs(ones: BitRows, zeros: BitRows) -> Contradiction | None:
    """Two rows of each kind with the same midpoint: the shortest contradiction that there can be."""
    digits = 3 ** np.arange(ones.shape[1])  # in base 3, two rows of bits add without a carry
    sums = [np.add.outer(codes, codes).ravel() for codes in (ones @ digits, zeros @ digits)]
    common, first, second = np.intersect1d(*sums, return_indices=True)
    if not len(common):
        return None
    return _contradiction(ones[list(divmod(first[0], len(ones)))], zeros[list(divmod(second[0], len(zeros)))])


def _least_weights(rows: BitRows, wanted: NDArray[np.bool_]) -> Separator | None:
    """The unknowns are the positive and the negative parts of the weights and the bias."""
    inputs = rows.shape[1]
    augmented = np.column_stack([rows, np.ones(len(rows))])
    low, high = np.where(wanted, 1, -np.inf), np.where(wanted, np.inf, 0)
    parts = np.hstack([augmented, -augmented])
    weight_cost = np.tile([*[1] * inputs, 0], 2)
    if (first := _minimise(weight_cost, parts, low, high)) is None:
        return None
    least = round(weight_cost @ first)
    second = _minimise(1 - weight_cost, np.vstack([parts, weight_cost]), np.append(low, least), np.append(high, least))
    assert second is not None
    *weights, bias = np.subtract(*second.round().astype(int).reshape(2, -1)).tolist()
    return Separator(tuple(weights), bias)


def _equal_sums(ones: BitRows, zeros: BitRows) -> Contradiction:
    """A vertex of the dual program has at most two more rows than there are inputs; make its multipliers whole."""
    rows = np.vstack([ones, zeros])
    signs = np.repeat([1, -1], [len(ones), len(zeros)])
    balance = np.vstack([rows.T * signs, signs, signs > 0])
    bounds = np.append(np.zeros(len(balance) - 1), 1), np.append(np.zeros(len(balance) - 1), np.inf)
    vertex = _minimise(np.ones(len(rows)), balance, *bounds, whole=False)
    assert vertex is not None
    used = np.flatnonzero(vertex > 1e-9)
    multipliers = _minimise(np.ones(len(used)), balance[:, used], *bounds)
    assert multipliers is not None
    picked = np.repeat(used, multipliers.round().astype(int))
    return _contradiction(rows[picked[signs[picked] > 0]], rows[picked[signs[picked] < 0]])


def _minimise(cost: NDArray, matrix: NDArray, low: NDArray, high: NDArray, whole: bool = True) -> NDArray | None:
    """The cheapest x >= 0 with low <= matrix @ x <= high, or None if there is none."""
    from scipy.optimize import LinearConstraint, milp

    constraints = LinearConstraint(matrix, low, high)
    result = milp(cost, constraints=constraints, integrality=int(whole), options={"mip_rel_gap": 0})
    if result.status not in (0, 2):
        raise InternalError(f"the solver failed: {result.message}")
    return result.x
