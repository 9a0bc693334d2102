"""Turning the matrices into a *plan*: a straight-line program of small operations, for the kernels to run.

Nothing but the matrices goes into a plan. Three kinds of repetition are taken out:

- a pass-through unit is a copy of its source, and costs nothing;
- values that are only ever read in one combination, as a read-out's units are, are combined first;
- units with proportional weights, such as relu(t) and relu(t - 1), share one sum.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affinelogic.network.layer import Layer
from affinelogic.network.runtime.factoring import factors

TERMS = 4
"""Every operation has this many terms, so the kernels need no inner loop. Most units have no more."""
WEIGHTS, BIAS, RECTIFIED, TARGET = TERMS, 2 * TERMS, 2 * TERMS + 1, 2 * TERMS + 2
"""The columns of an operation, after its `TERMS` source slots."""
MAX_WEIGHT = 2**28
"""With values below 2^32, no operation then overflows 64 bits."""


class Plan(NamedTuple):
    """Values live in numbered slots: first the inputs, then two for partial sums."""

    operations: NDArray[np.int32]
    """Each row sets its target slot to a weighted sum of four other slots and a bias, rectified or not."""
    outputs: NDArray[np.uint32]
    """The slot of each output."""
    slots: int


class _Sums(NamedTuple):
    """Row i gives value `targets[i]` from earlier values. Rows with the same `times` don't read one another."""

    weights: sparse.csr_array
    biases: NDArray[np.int64]
    rectified: NDArray[np.bool_]
    targets: NDArray[np.int64]
    times: NDArray[np.int64]


def plan_of(layers: Sequence[Layer]) -> Plan | None:
    """Make the plan, or return None for a network with step units or huge weights."""
    if any(layer.activation == "step" or np.abs(layer.matrix.data).max() > MAX_WEIGHT for layer in layers):
        return None
    widths = [layers[0].matrix.shape[0] - 1, *(layer.width for layer in layers)]
    weights, biases = _end_to_end(layers, np.cumsum(widths))
    passes = (np.diff(weights.indptr) == 1) & (biases == 0)
    passes[passes] = weights.data[weights.indptr[:-1][passes]] == 1
    computed = widths[0] + np.flatnonzero(~passes[widths[0] :])
    depths = np.repeat(np.arange(len(widths)), widths)
    rectified = np.array([False, *(layer.activation == "relu" for layer in layers)])[depths]

    sums = _in_order(factors(weights[computed]), biases[computed], rectified[computed], computed, depths)
    originals = _originals(weights, passes, sums.weights.shape[1])
    sources, outputs = originals[sums.weights.indices], originals[len(depths) - widths[-1] : len(depths)]
    slots = _slots(sums, sources, outputs, widths[0])
    operations = _operations(sums, slots[sources], slots[sums.targets], widths[0])
    return Plan(operations, slots[outputs].astype(np.uint32), max(int(slots.max(initial=0)) + 1, widths[0] + 2))


def _end_to_end(layers: Sequence[Layer], ends: NDArray[np.int64]) -> tuple[sparse.csr_array, NDArray[np.int64]]:
    """Join the layers into one square matrix, with a row and a bias for each input and then for each unit."""
    biases = np.zeros(ends[-1], np.int64)
    data, readers, lengths = [], [], []
    for layer, first in zip(layers, ends, strict=False):
        matrix, last_row = layer.matrix, layer.matrix.indptr[-2]
        data.append(matrix.data[:last_row])
        readers.append(first + matrix.indices[:last_row])
        lengths.append(np.diff(matrix.indptr[:-1]))
        biases[first : first + layer.width] = layer.bias
    starts = np.cumsum(np.concatenate([[0], *lengths, np.zeros(layers[-1].width, np.int64)]))
    weights = sparse.csc_array((np.concatenate(data), np.concatenate(readers), starts), (len(biases),) * 2).tocsr()
    weights.eliminate_zeros()
    return weights, biases


def _in_order(
    stages: list[sparse.csr_array],
    biases: NDArray[np.int64],
    rectified: NDArray[np.bool_],
    units: NDArray[np.int64],
    depths: NDArray[np.int64],
) -> _Sums:
    """Put the sums of all stages in running order. A shared sum comes just after the layer that it reads."""
    times = depths * len(stages)
    for number, stage in enumerate(stages[:-1], 1):
        times = np.append(times, times[stage.indices[stage.indptr[:-1]]] // len(stages) * len(stages) + number)
    for stage in stages:
        stage.resize(stage.shape[0], len(times))
    targets = np.append(np.arange(len(depths), len(times)), units)
    order, before = np.argsort(times[targets], kind="stable"), (len(times) - len(depths), 0)
    weights = sparse.vstack(stages, "csr")[order]
    return _Sums(
        weights, np.pad(biases, before)[order], np.pad(rectified, before)[order], targets[order], times[targets][order]
    )


def _originals(weights: sparse.csr_array, passes: NDArray[np.bool_], count: int) -> NDArray[np.int64]:
    """Follow each pass-through back to the value that it copies. Any other value is its own original."""
    originals = np.arange(count)
    originals[: len(passes)][passes] = weights.indices[weights.indptr[:-1][passes]]
    while not np.array_equal(further := originals[originals], originals):
        originals = further
    return originals


def _slots(sums: _Sums, sources: NDArray[np.int64], outputs: NDArray[np.int64], inputs: int) -> NDArray[np.int64]:
    """Give each value a slot. Slots are reused after their last reader, so that all stay in the processor's cache."""
    forever = sums.times.max(initial=0)
    last_use = np.zeros(sums.weights.shape[1], np.int64)
    np.maximum.at(last_use, sources, np.repeat(sums.times, np.diff(sums.weights.indptr)))
    last_use[outputs] = forever
    slots = np.zeros_like(last_use)
    slots[:inputs] = np.arange(inputs)
    busy_until = np.concatenate([last_use[:inputs], [forever, forever], np.zeros_like(sums.targets)])
    used = inputs + 2
    times, firsts = np.unique(sums.times, return_index=True)
    for time, values in zip(times, np.split(sums.targets, firsts[1:]), strict=False):
        free = np.flatnonzero(busy_until[: used + len(values)] < time)[: len(values)]
        slots[values], busy_until[free], used = free, last_use[values], max(used, free[-1] + 1)
    return slots


def _operations(sums: _Sums, sources: NDArray[np.int64], targets: NDArray[np.int64], partial: int) -> NDArray[np.int32]:
    """Write each sum as a chain of operations. A later link adds three terms to slot `partial` or the one after."""
    starts, lengths = sums.weights.indptr[:-1], np.diff(sums.weights.indptr)
    links = np.maximum(-(-(lengths - 1) // (TERMS - 1)), 1)
    firsts = np.cumsum(links) - links
    operations = np.zeros((links.sum(), TARGET + 1), np.int32)
    # Links alternate between the two slots, and unused terms read the other one: none reads its own target.
    parity = np.arange(len(operations)) & 1
    operations[:, :TERMS], operations[:, TARGET] = (partial + 1 - parity)[:, None], partial + parity
    operations[:, WEIGHTS] = 1
    operations[firsts, WEIGHTS] = 0

    terms = np.arange(len(sources)) - np.repeat(starts, lengths)
    link = np.maximum(terms - 1, 0) // (TERMS - 1)
    rows, columns = np.repeat(firsts, lengths) + link, terms - link * (TERMS - 1)
    operations[rows, columns], operations[rows, WEIGHTS + columns] = sources, sums.weights.data
    operations[firsts + links - 1, BIAS:] = np.column_stack([sums.biases, sums.rectified, targets])
    return operations
