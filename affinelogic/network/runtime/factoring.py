"""Finding the common subexpressions of a sparse matrix, in which each row is a weighted sum of values."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_SUM_COST = 4
"""One more sum costs an operation of the plan, which has room for four terms."""


class Multiples(NamedTuple):
    """Row i of a matrix is `scales[i]` times row `groups[i]` of `distinct`."""

    distinct: sparse.csr_array
    groups: NDArray[np.int64]
    scales: NDArray[np.int64]


def factors(units: sparse.csr_array) -> list[sparse.csr_array]:
    """Split the matrix into stages of sums. Each stage appends its sums to the values, and the last gives the units."""
    stages = []
    if readouts := _shared(units.T.tocsr(), lambda copies, length: (copies - 1) * length > copies + _SUM_COST):
        unshared, scales, readers = readouts
        stages.append(scales.T.tocsr())
        units = sparse.vstack([unshared, readers], "csr").T.tocsr()
    if sums := _shared(units, lambda copies, length: (copies - 1) * (length - 1) > copies * _SUM_COST):
        unshared, scales, distinct = sums
        stages.append(distinct)
        units = sparse.hstack([unshared, scales], "csr")
    return [*stages, units]


def _shared(matrix: sparse.csr_array, pays: Callable[..., NDArray[np.bool_]]) -> tuple[sparse.csr_array, ...]:
    """Return (rest, scales, distinct) with matrix = rest + scales @ distinct, or () if no row is worth sharing."""
    distinct, groups, scales = multiples(matrix)
    chosen = pays(np.bincount(groups, minlength=distinct.shape[0]), np.diff(distinct.indptr))
    members = chosen[groups]
    if not members.any():
        return ()
    rest = matrix.copy()
    rest.data[np.repeat(members, np.diff(matrix.indptr))] = 0
    rest.eliminate_zeros()
    columns, starts = (np.cumsum(chosen) - 1)[groups[members]], np.append(0, np.cumsum(members))
    return rest, sparse.csr_array((scales[members], columns, starts), (len(groups), chosen.sum())), distinct[chosen]


def multiples(matrix: sparse.csr_array) -> Multiples:
    """Group the rows that are multiples of one another. A hash proposes the groups, and each is then checked."""
    lengths = np.diff(matrix.indptr)
    firsts = matrix.indptr[:-1][lengths > 0]
    scales = np.ones(len(lengths), np.int64)
    scales[lengths > 0] = np.abs(np.gcd.reduceat(matrix.data, firsts)) * np.sign(matrix.data[firsts])
    primitive = sparse.csr_array(
        (matrix.data // np.repeat(scales, lengths), matrix.indices, matrix.indptr), matrix.shape
    )
    keys = primitive @ _hash_keys(matrix.shape[1])
    _, earliest, inverse = np.unique(keys, return_index=True, return_inverse=True)
    leaders = earliest[inverse]
    followers = np.flatnonzero(leaders != np.arange(len(leaders)))
    mistaken = followers[np.diff((primitive[followers] != primitive[leaders[followers]]).indptr) > 0]
    leaders[mistaken] = mistaken
    kept, groups = np.unique(leaders, return_inverse=True)
    return Multiples(primitive[kept], groups, scales)


def _hash_keys(count: int) -> NDArray[np.int64]:
    return np.random.default_rng(0).integers(1 << 62, size=count)
