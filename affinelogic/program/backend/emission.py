"""Multiply a scheduled program out into matrices.

A *slot* is a value in one layer of its life. Each has a read-out: the unit that it holds there, if any, plus the
read-outs of the operands that are handed over there. Each slot's unit is the ReLU of the read-out of the slot before.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import pairwise
from operator import add
from typing import NamedTuple

import numpy as np
from scipy import sparse

from affinelogic.network.forward import LARGEST
from affinelogic.network.layer import Layer
from affinelogic.program.backend.intervals import form_bounds
from affinelogic.program.backend.scheduling import Schedule
from affinelogic.program.program import ONE, Array, Program, stretches


class Emitted(NamedTuple):
    """The layers, with `births` and `units` as `Hints` describes them."""

    layers: tuple[Layer, ...]
    births: Array
    units: sparse.csr_array
    readouts: Sequence[tuple[int, list[int], list[int]]] = ()
    """For each tap, the layer in which it is ready, and its units there with their weights. Unit -1 is the constant."""


def emit(program: Program, schedule: Schedule, widest: int | None = None, taps: int = 0) -> Emitted:
    """A unit that passes a value on is shifted, so that its least is 0.

    With `widest`, a value that may be negative and has a wider range takes two units instead: x = relu(x) - relu(-x).
    The hints can't describe those, so `units` then does not match the layers. The last `taps` outputs are left out of
    the head, and get `readouts` instead.
    """
    depth, _, ready, last, low, high = schedule
    inputs, count, forms = program.inputs, program.count, program.forms.tocoo()
    outputs, tapped = np.split(program.outputs, [len(program.outputs) - taps])
    born = ready + program.rectified
    is_edge = forms.col != ONE
    readers, operands, weights = forms.row[is_edge], forms.col[is_edge], forms.data[is_edge]
    handover = np.minimum(ready[readers], last[operands])
    first, last = ready.copy(), born.copy()
    np.minimum.at(first, readers, handover)
    np.maximum.at(last, operands, handover)
    last[outputs] = depth - 1
    last = last.clip(max=depth - 1)

    lives = last - first + 1
    base = np.cumsum(lives) - lives - first  # the slot of value v in layer k is base[v] + k
    slot_value, slot_layer = np.repeat(np.arange(count), lives), stretches(first, lives)
    held = np.flatnonzero(slot_layer > first[slot_value])
    held = held[np.argsort(slot_layer[held], kind="stable")]
    unit_of = np.zeros(len(slot_value), np.int64)
    unit_of[held] = np.arange(len(held))
    value, layer = slot_value[held], slot_layer[held]

    # Each unit holds the operands handed over so far, or the value itself. The outputs follow the hidden units.
    waits = ready[readers] - handover
    whole = np.append(np.flatnonzero(layer > ready[value]), len(held) + np.arange(len(outputs)))
    rows = np.append(unit_of[stretches(base[readers] + handover + 1, waits)], whole)
    columns = np.append(np.repeat(operands, waits), np.append(value, outputs)[whole])
    entries = np.append(np.repeat(weights, waits), np.ones_like(whole))
    holds = _matrix(rows, columns, entries, (len(held) + len(outputs), count))
    least, most = form_bounds(holds, low, high)
    passes_on = np.pad(~program.rectified[value] | (layer != born[value]), (0, len(outputs)))
    is_split = passes_on & (least < 0) & (most - widest > least) if widest else np.zeros_like(passes_on)
    shift = np.where(passes_on & ~is_split, -least, 0)

    # The columns are the constant, the inputs, and then the units in order.
    shape = len(slot_value), 1 + inputs + len(shift)
    given, constants = np.arange(1, 1 + inputs), forms.row[~is_edge]
    own = _matrix(
        np.concatenate([base[given], held, held, base[constants] + ready[constants]]),
        np.pad(np.arange(1, 1 + inputs + len(held)), (0, len(held) + len(constants))),
        np.concatenate([np.ones(inputs + len(held), np.int64), -shift[: len(held)], forms.data[~is_edge]]),
        shape,
    )
    handed = _matrix(base[readers] + handover, base[operands] + handover, weights, (shape[0], shape[0]))
    parts = [own]
    while (more := handed @ parts[-1]).nnz:
        more.sort_indices()  # SciPy adds matrices several times as fast if both are sorted
        parts.append(more)
    readouts = reduce(add, reversed(parts))  # the last are the smallest

    incoming = _plus_constants(readouts[np.append(held - 1, base[outputs] + depth - 1)], shift)
    layer = np.append(layer, np.full(len(outputs), depth))
    ceilings = np.where((least + shift < 0) & ~is_split, LARGEST, most + shift)
    probes = readouts[base[tapped] + ready[tapped]]
    if is_split.any():  # each such unit is followed by its negation, which every reader subtracts
        units = np.repeat(np.arange(len(layer)), 1 + is_split)
        is_negation = np.diff(units, prepend=-1) == 0
        signed = _matrix(np.arange(len(units)), units, 1 - 2 * is_negation, (len(units), len(layer)))
        columns = sparse.block_diag([sparse.eye_array(1 + inputs, dtype=np.int64), signed.T], "csr", np.int64)
        incoming, probes, layer = signed @ incoming @ columns, probes @ columns, layer[units]
        ceilings = np.where(is_negation, -least[units], ceilings[units].clip(0))
    stops = np.searchsorted(layer, np.arange(1, depth + 2)).tolist()
    layers = _layers(incoming, ceilings, inputs, stops, bool((born[outputs] == depth).any()))
    return Emitted(layers, born, _plus_constants(holds, shift), list(_readouts(probes, ready[tapped], inputs, stops)))


def _readouts(
    rows: sparse.csr_array, layers: Array, inputs: int, stops: list[int]
) -> Iterator[tuple[int, list[int], list[int]]]:
    for layer, (start, stop) in zip(layers.tolist(), pairwise(rows.indptr.tolist()), strict=True):
        columns, first = rows.indices[start:stop], 1 + inputs + stops[layer - 1] if layer else 1
        yield layer, np.where(columns == ONE, -1, columns - first).tolist(), rows.data[start:stop].tolist()


def _layers(
    incoming: sparse.csr_array, ceilings: Array, inputs: int, stops: list[int], relu_head: bool
) -> tuple[Layer, ...]:
    """Cut one matrix of all units over all units into a matrix for each layer."""
    layers: list[Layer] = []
    for before, start, stop in zip([-inputs, *stops], stops, stops[1:], strict=False):
        entries, sources = slice(incoming.indptr[start], incoming.indptr[stop]), start - before
        rows = np.where(incoming.indices[entries] == ONE, sources, incoming.indices[entries] - (1 + inputs + before))
        starts = incoming.indptr[start : stop + 1] - entries.start
        parts = np.append(incoming.data[entries], 1), np.append(rows, sources), np.append(starts, starts[-1] + 1)
        matrix = sparse.csc_array(parts, shape=(sources + 1, stop - start + 1)).tocsr()
        is_linear = len(layers) == len(stops) - 2 and not relu_head
        known = ceilings[start:stop] if (ceilings[start:stop] < LARGEST).all() else None
        layers.append(Layer(matrix, "identity" if is_linear else "relu", known))
    return tuple(layers)


def _plus_constants(rows: sparse.csr_array, constants: Array) -> sparse.csr_array:
    """The sum also drops any zeros that are stored."""
    return rows + _matrix(np.arange(len(constants)), np.full(len(constants), ONE), constants, rows.shape)


def _matrix(rows: Array, columns: Array, entries: Array, shape: tuple[int, int]) -> sparse.csr_array:
    """Use 32-bit indices, which SciPy widens if a result needs that. Most of the time here goes to filling memory."""
    return sparse.csr_array((entries, (rows.astype(np.int32), columns.astype(np.int32))), shape=shape)
