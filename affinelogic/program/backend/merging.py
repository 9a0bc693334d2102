"""Let the pass-throughs of a layer share one unit wherever the next layer reads only one sum of them.

The scheduler sees each signal whole. This sees through them: a sum of XORs, a + b - 2 relu(a + b - 1) each, needs one
unit for all the a + b together.
"""

from dataclasses import replace
from math import gcd

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affinelogic.network.layer import Layer
from affinelogic.network.runtime.factoring import multiples, proportional_rows
from affinelogic.program.backend.emission import Emitted
from affinelogic.program.backend.intervals import value_bounds
from affinelogic.program.program import ONE, Array, Program


def with_pass_throughs_merged(emitted: Emitted, program: Program, reach: int) -> Emitted:
    """Merge from the last layer back, since one merge may show another before it. No ceiling passes `reach`."""
    layers, rows = list(emitted.layers), emitted.units
    stops = np.cumsum([0, *(layer.width for layer in layers)])
    first_values = np.append(rows.indices, ONE)[rows.indptr[:-1]]
    computes = (np.diff(rows.indptr) == 1) & program.rectified[first_values]
    computes &= emitted.births[first_values] == np.repeat(np.arange(1, len(stops)), np.diff(stops))
    places, factors, shifts = np.arange(stops[-1]), np.ones(stops[-1], np.int64), np.zeros(stops[-1], np.int64)
    for index in range(len(layers) - 2, -1, -1):
        (layer, after), own = layers[index : index + 2], slice(stops[index], stops[index + 1])
        assert layer.ceilings is not None
        groups, factors[own] = _merge(after.matrix, layer.ceilings, ~computes[own], reach)
        places[own] = stops[index] + groups
        if (groups != np.arange(layer.width)).any():
            layers[index], layers[index + 1], shifts[own] = _merged(layer, after, groups, factors[own])
    kept, places = np.unique(places, return_inverse=True)
    merge = sparse.csr_array((factors, (places, np.arange(stops[-1]))), (len(kept), stops[-1]))
    constants = (shifts[kept], np.full(len(kept), ONE), np.arange(len(kept) + 1))
    return Emitted(
        tuple(layers), emitted.births, merge @ rows + sparse.csr_array(constants, (len(kept), program.count))
    )


def _merged(layer: Layer, after: Layer, groups: Array, factors: Array) -> tuple[Layer, Layer, Array]:
    """Add each unit, times its factor, to the first of its group. Also give the shifts that keep those from 0 up."""
    assert layer.ceilings is not None
    shifts, ceilings = np.zeros((2, layer.width), np.int64)
    np.add.at(shifts, groups, -factors.clip(max=0) * layer.ceilings)
    np.add.at(ceilings, groups, np.abs(factors) * layer.ceilings)
    kept, places = np.unique(np.append(groups, layer.width), return_inverse=True)
    count, shifted = len(kept) - 1, np.flatnonzero(shifts)
    columns, entries = np.append(places[:-1], [*places[shifted], count]), np.append(factors, [*shifts[shifted], 1])
    starts = np.append(np.arange(layer.width + 1), len(columns))
    matrix = layer.matrix @ sparse.csr_array((entries, columns, starts), (layer.width + 1, count + 1))
    matrix.sort_indices()
    read = after.matrix[kept]
    read.data //= np.repeat(np.append(factors, 1)[kept], np.diff(read.indptr))
    if len(shifted):
        bias, end = after.bias - (np.append(shifts, 0)[kept] @ read)[:-1], read.indptr[-2]
        weights = sparse.csr_array((read.data[:end], read.indices[:end], read.indptr[:-1]), (count, after.width))
        read = Layer.from_weights(weights, bias, after.activation).matrix
    return Layer(matrix, layer.activation, ceilings[kept[:-1]]), replace(after, matrix=read), shifts


def with_twins_added(program: Program, reach: int) -> Program | None:
    """Add up once the values that are only read in one combination, as a column of an adder is; None if there are none.

    The scheduler then knows that they wait in one unit, and so has no reason to start their readers' sums early.
    """
    readers, count = program.forms.T.tocsr(), program.count
    values = np.flatnonzero(np.diff(readers.indptr)[1:] > 1) + 1
    if len(values) < 2:
        return None
    distinct, kinds, scales = multiples(readers[values])
    factors, (low, high) = np.zeros(distinct.shape[0], np.int64), value_bounds(program)
    np.gcd.at(factors, kinds, scales)
    scales //= factors[kinds]
    spans = np.bincount(kinds, np.abs(scales) * (high - low)[values].astype(np.float64))
    is_added = (np.bincount(kinds) > 1) & (spans <= reach)
    if not is_added.any():
        return None
    is_twin, total = is_added[kinds], count + int(is_added.sum())
    twins, sums = values[is_twin], (count - 1 + np.cumsum(is_added))[kinds[is_twin]]
    old, new = program.forms.tocoo(), distinct[is_added].tocoo()
    stays = ~np.isin(old.col, twins)
    data = np.concatenate([old.data[stays], new.data * factors[is_added][new.row], scales[is_twin]])
    places = np.concatenate([old.row[stays], new.col, sums]), np.concatenate([old.col[stays], count + new.row, twins])
    forms = sparse.csr_array((data, places), (total, total))
    turns = np.append(np.arange(count), np.full(total - count, program.inputs))
    np.maximum.at(turns, sums, twins)
    longer = program.extended([(Program.of(program.inputs, forms, program.outputs), count)], forms, program.outputs)
    return longer.in_order(np.argsort(turns, kind="stable"))


def _merge(outgoing: sparse.csr_array, ceilings: Array, passes: NDArray[np.bool_], reach: int) -> tuple[Array, Array]:
    """For each unit, give the first of its group, and its factor in their sum."""
    count = len(ceilings)
    groups, factors, bases = np.arange(count), np.ones(count, np.int64), np.ones(count, np.int64)
    units = np.flatnonzero(passes & (np.diff(outgoing.indptr[:-1]) > 0))
    if len(units) > 1:
        kinds, scales = proportional_rows(outgoing, units)
        open_groups: dict[int, tuple[int, int, int]] = {}  # the first unit, the scales' gcd, and the scaled ceiling
        order = np.lexsort((np.abs(scales), kinds))
        order = order[np.bincount(kinds)[kinds[order]] > 1]
        for unit, kind, scale in zip(units[order].tolist(), kinds[order].tolist(), scales[order].tolist(), strict=True):
            first, base, total = open_groups.get(kind, (unit, 0, 0))
            base, total = gcd(base, scale), total + abs(scale) * int(ceilings[unit])
            if total > reach * base:
                first, base, total = unit, abs(scale), abs(scale) * int(ceilings[unit])
            groups[unit], factors[unit], bases[first] = first, scale, base
            open_groups[kind] = first, base, total
        factors //= (bases * np.sign(factors))[groups]
    return groups, factors
