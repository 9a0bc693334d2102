"""Finding the common subexpressions of a sparse matrix, in which each row is a weighted sum of values."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_SUM_COST = 4
"""One more sum costs an operation of the plan, which has room for four terms."""
_BLOCKS = (4, 16, 64)
"""Long rows often agree on a few neighbouring columns, as the cubes of a decoder do. These widths are tried in turn."""


class Multiples(NamedTuple):
    """Row i of a matrix is `scales[i]` times row `groups[i]` of `distinct`."""

    distinct: sparse.csr_array
    groups: NDArray[np.int64]
    scales: NDArray[np.int64]


def factors(units: sparse.csr_array) -> list[sparse.csr_array]:
    """Split the matrix into stages of sums. Each stage appends its sums to the values, and the last gives the units."""
    stages, places = [], np.arange(units.shape[1])
    if readouts := _shared(units.T.tocsr(), lambda copies, length: (copies - 1) * length > copies + _SUM_COST):
        unshared, scales, readers = readouts
        stages.append(scales.T.tocsr())
        units, places = sparse.vstack([unshared, readers], "csr").T.tocsr(), _with_places_of(stages[-1], places)
    sums = _shared(units, lambda copies, length: (copies - 1) * (length - 1) > copies * _SUM_COST)
    rows = sparse.vstack(sums[::2], "csr") if sums else units
    for width in _BLOCKS:
        if parts := _shared_parts(rows, places // width):
            stages.append(parts[0])
            rows, places = parts[1], _with_places_of(stages[-1], places)
    if not sums:
        return [*stages, rows]
    return [*stages, rows[units.shape[0] :], sparse.hstack([rows[: units.shape[0]], sums[1]], "csr")]


def _with_places_of(sums: sparse.csr_array, places: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each new sum stands where its first term does."""
    return np.append(places, places[sums.indices[sums.indptr[:-1]]])


def _shared_parts(rows: sparse.csr_array, blocks: NDArray[np.int64]) -> tuple[sparse.csr_array, ...]:
    """Cut the long rows wherever the block of the columns changes. Return the parts worth sharing and the new rows."""
    lengths = np.diff(rows.indptr)
    owners = np.repeat(np.arange(len(lengths)), lengths)
    long = np.flatnonzero(lengths[owners] > _SUM_COST)
    keys = owners[long] * len(blocks) + blocks[rows.indices[long]]
    order = np.argsort(keys, kind="stable")
    terms, sizes = long[order], np.diff(np.flatnonzero(np.diff(keys[order], prepend=-1, append=-1)))
    terms, sizes = terms[np.repeat(sizes > 1, sizes)], sizes[sizes > 1]
    starts = np.append(0, np.cumsum(sizes))
    parts = sparse.csr_array((rows.data[terms], rows.indices[terms], starts), (len(sizes), rows.shape[1]))
    if not len(sizes) or not (found := _shared(parts, lambda copies, length: (copies - 1) * (length - 1) > _SUM_COST)):
        return ()
    _, scales, distinct = found
    is_shared, rest = np.diff(scales.indptr) > 0, rows.copy()
    rest.data[terms[np.repeat(is_shared, sizes)]] = 0
    rest.eliminate_zeros()
    readers = owners[terms[starts[:-1][is_shared]]]
    read = sparse.csr_array((scales.data, (readers, scales.indices)), (len(lengths), distinct.shape[0]))
    return distinct, sparse.hstack([rest, read], "csr")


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
    leaders, scales = proportional_rows(matrix, np.arange(matrix.shape[0]))
    kept, groups = np.unique(leaders, return_inverse=True)
    distinct = matrix[kept]
    distinct.data //= np.repeat(scales[kept], np.diff(distinct.indptr))
    return Multiples(distinct, groups, scales)


def proportional_rows(matrix: sparse.csr_array, rows: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For each of some rows, give the place of the first that is a multiple of the same vector, and its own multiple.

    A hash proposes the groups, and each is then checked.
    """
    matrix = matrix if matrix.has_sorted_indices else matrix.sorted_indices()
    lengths = np.diff(matrix.indptr)[rows]
    starts, owners = np.cumsum(lengths) - lengths, np.repeat(np.arange(len(rows)), lengths)
    offsets, firsts = np.arange(len(owners)) - starts[owners], starts[lengths > 0]
    entries = matrix.indptr[rows][owners] + offsets
    columns, data = matrix.indices[entries], matrix.data[entries]
    scales, keys = np.ones(len(rows), np.int64), np.zeros(len(rows), np.int64)
    scales[lengths > 0] = np.abs(np.gcd.reduceat(data, firsts)) * np.sign(data[firsts])
    data //= scales[owners]
    keys[lengths > 0] = np.add.reduceat(data * _hash_keys(matrix.shape[1])[columns], firsts)
    _, earliest, inverse = np.unique(keys, return_index=True, return_inverse=True)
    leaders = np.where(lengths[earliest[inverse]] == lengths, earliest[inverse], np.arange(len(rows)))
    twins = starts[leaders][owners] + offsets
    mistaken = owners[(columns[twins] != columns) | (data[twins] != data)]
    leaders[mistaken] = mistaken
    return leaders, scales


def _hash_keys(count: int) -> NDArray[np.int64]:
    codes = np.arange(1, count + 1, dtype=np.uint64)
    for _ in range(2):
        codes *= np.uint64(0x9E37_79B9_7F4A_7C15)
        codes ^= codes >> np.uint64(29)
    return codes.view(np.int64)
