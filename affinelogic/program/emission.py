"""Multiply a scheduled program out into matrices.

A *slot* is a value in one layer of its life. Each has a read-out: the unit that it holds there, if any, plus the
read-outs of the operands that are handed over there. Each slot's unit is the ReLU of the read-out of the slot before.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from affinelogic.network.forward import LARGEST
from affinelogic.network.layer import Layer
from affinelogic.program.intervals import form_bounds
from affinelogic.program.program import ONE, Array, Program, stretches
from affinelogic.program.scheduling import Schedule


class Emitted(NamedTuple):
    """The layers, with `births` and `units` as `Hints` describes them."""

    layers: tuple[Layer, ...]
    births: Array
    units: sparse.csr_array


def emit(program: Program, schedule: Schedule, widest: int | None = None) -> Emitted:
    """A unit that passes a value on is shifted, so that its least is 0.

    With `widest`, a value that may be negative and has a wider range takes two units instead: x = relu(x) - relu(-x).
    The hints can't describe those, so `units` then does not match the layers.
    """
    depth, _, ready, last, low, high = schedule
    inputs, outputs, count, forms = program.inputs, program.outputs, program.count, program.forms.tocoo()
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
    readouts = more = _matrix(
        np.concatenate([base[given], held, held, base[constants] + ready[constants]]),
        np.pad(np.arange(1, 1 + inputs + len(held)), (0, len(held) + len(constants))),
        np.concatenate([np.ones(inputs + len(held), np.int64), -shift[: len(held)], forms.data[~is_edge]]),
        shape,
    )
    handed = _matrix(base[readers] + handover, base[operands] + handover, weights, (shape[0], shape[0]))
    while (more := handed @ more).nnz:
        readouts = readouts + more

    incoming = _plus_constants(readouts[np.append(held - 1, base[outputs] + depth - 1)], shift)
    layer = np.append(layer, np.full(len(outputs), depth))
    ceilings = np.where((least + shift < 0) & ~is_split, LARGEST, most + shift)
    if is_split.any():
        incoming, ceilings, layer = _split(incoming, ceilings, -least, layer, is_split)
    stops = np.searchsorted(layer, np.arange(1, depth + 2)).tolist()
    layers = _layers(incoming, ceilings, inputs, stops, bool((born[outputs] == depth).any()))
    return Emitted(layers, born, _plus_constants(holds, shift))


def _split(
    incoming: sparse.csr_array, ceilings: Array, falls: Array, layer: Array, is_split: Array
) -> tuple[sparse.csr_array, Array, Array]:
    """Follow each unit that is to be split by its negation, which every reader subtracts."""
    units = np.repeat(np.arange(len(layer)), 1 + is_split)
    is_negation = np.diff(units, prepend=-1) == 0
    signed = _matrix(np.arange(len(units)), units, 1 - 2 * is_negation, (len(units), len(layer)))
    given = sparse.eye_array(incoming.shape[1] - len(layer), dtype=np.int64)
    incoming = signed @ incoming @ sparse.block_diag([given, signed.T], "csr", np.int64)
    return incoming, np.where(is_negation, falls[units], ceilings[units].clip(0)), layer[units]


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
    return sparse.csr_array((entries, (rows, columns)), shape=shape)
