"""Multiply a placed program out into matrices.

A *slot* is a value in one layer of its life. Each has a read-out: the unit that it holds there, if any, plus the
read-outs of the operands that are handed over there. Each slot's unit is the ReLU of the read-out of the slot before.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from affinelogic.network.layer import Layer
from affinelogic.program.intervals import form_bounds
from affinelogic.program.program import ONE, Array, Program, stretches
from affinelogic.program.scheduling import Schedule


class Emitted(NamedTuple):
    layers: tuple[Layer, ...]
    births: Array
    units: sparse.csr_array
    """As in `Hints`."""


def emit(program: Program, inputs: int, placement: Schedule) -> Emitted:
    return emit_layers(program, placement)


def emit_layers(program: Program, schedule: Schedule) -> Emitted:
    depth, first, ready, last, low, high = schedule
    inputs = program.inputs
    forms, count = program.forms.tocoo(), len(low)
    born = ready + program.rectified
    is_edge = forms.col != ONE
    readers, operands, weights = forms.row[is_edge], forms.col[is_edge], forms.data[is_edge]
    handover = np.minimum(ready[readers], last[operands])
    first, last = ready.copy(), born.copy()
    np.minimum.at(first, readers, handover)
    np.maximum.at(last, operands, handover)
    last[program.outputs] = last[program.outputs].clip(depth - 1)
    last = last.clip(max=depth - 1)

    lives = last - first + 1
    base = np.cumsum(lives) - lives - first  # the slot of value v in layer k is base[v] + k
    slot_value, slot_layer = np.repeat(np.arange(count), lives), stretches(first, lives)
    held = np.flatnonzero(slot_layer > first[slot_value])
    held = held[np.argsort(slot_layer[held], kind="stable")]
    unit_of = np.zeros(len(slot_value), np.int64)
    unit_of[held] = np.arange(len(held))
    value, layer = slot_value[held], slot_layer[held]

    # what each unit holds: the operands handed over so far, or the value; shifted so that its least is 0
    waits = ready[readers] - handover
    whole = np.flatnonzero(layer > ready[value])
    rows = np.append(unit_of[stretches(base[readers] + handover + 1, waits)], whole)
    entries = (
        np.append(np.repeat(weights, waits), np.ones_like(whole)),
        (rows, np.append(np.repeat(operands, waits), value[whole])),
    )
    holds = sparse.csr_array(entries, shape=(len(held), count))
    least, most = form_bounds(holds, low, high)
    shift = np.where(program.rectified[value] & (layer == born[value]), 0, -least)

    # columns are the constant, the inputs, and then the units in order
    shape = len(slot_value), 1 + inputs + len(held)
    given, constants = np.arange(1, 1 + inputs), forms.row[~is_edge]
    own = (
        _matrix(np.append(base[given], held), np.arange(1, shape[1]), 1, shape)
        + _matrix(held, ONE, -shift, shape)
        + _matrix(base[constants] + ready[constants], ONE, forms.data[~is_edge], shape)
    )
    handed = _matrix(base[readers] + handover, base[operands] + handover, weights, (shape[0], shape[0]))
    readouts = more = own
    while (more := handed @ more).nnz:
        readouts = readouts + more

    outputs = program.outputs
    shift, ceilings = np.pad(shift, (0, len(outputs))), np.append(most + shift, high[outputs])
    incoming = readouts[np.append(held - 1, base[outputs] + depth - 1)]
    incoming = incoming + _matrix(np.arange(len(shift)), ONE, shift, incoming.shape)
    stops = np.append(np.searchsorted(layer, np.arange(1, depth + 1)), len(shift))
    layers = _layers(incoming, ceilings, inputs, stops.tolist(), bool((born[outputs] == depth).any()))
    units = sparse.vstack([holds, _matrix(np.arange(len(outputs)), outputs, 1, (len(outputs), count))], format="csr")
    return Emitted(layers, born, units + _matrix(np.arange(len(shift)), ONE, shift, units.shape))


def _layers(
    incoming: sparse.csr_array, ceilings: Array, inputs: int, stops: list[int], relu_head: bool
) -> tuple[Layer, ...]:
    """Cut one matrix of all units over all units into a matrix for each layer."""
    bias, weights = incoming[:, [ONE]].toarray().ravel(), incoming[:, 1:]
    edges = [-inputs, *stops]
    layers: list[Layer] = []
    for before, start, stop in zip(edges, stops, stops[1:], strict=False):
        block = weights[start:stop, inputs + before : inputs + start].T
        is_linear = len(layers) == len(stops) - 2 and not relu_head
        layers.append(
            Layer.from_weights(block, bias[start:stop], "identity" if is_linear else "relu", ceilings[start:stop])
        )
    return tuple(layers)


def _matrix(rows: Array, columns: Array | int, entries: Array | int, shape: tuple[int, int]) -> sparse.csr_array:
    rows, columns, entries = np.broadcast_arrays(rows, columns, entries)
    return sparse.csr_array((entries.astype(np.int64), (rows, columns)), shape=shape)
