"""Let the pass-throughs of a layer share one unit wherever the next layer reads only one sum of them.

The scheduler sees each signal whole. This sees through them: a sum of XORs, a + b - 2 relu(a + b - 1) each, needs one
unit for all the a + b together.
"""

from math import gcd

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affinelogic.network.layer import Layer
from affinelogic.network.runtime.factoring import multiples
from affinelogic.program.emission import Emitted
from affinelogic.program.intervals import value_bounds
from affinelogic.program.program import ONE, Array, Program


def with_pass_throughs_merged(emitted: Emitted, program: Program, reach: int) -> Emitted:
    """Merge from the last layer back, since one merge may show another before it. No ceiling passes `reach`."""
    layers, rows = list(emitted.layers), emitted.units
    stops = np.cumsum([0, *(layer.width for layer in layers)])
    first_values = np.append(rows.indices, ONE)[rows.indptr[:-1]]
    computes = (np.diff(rows.indptr) == 1) & program.rectified[first_values]
    computes &= emitted.births[first_values] == np.repeat(np.arange(1, len(stops)), np.diff(stops))
    blocks, shifts = [sparse.eye_array(layers[-1].width, dtype=np.int64)], [np.zeros(layers[-1].width, np.int64)]
    for index in range(len(layers) - 2, -1, -1):
        layer, after = layers[index : index + 2]
        assert layer.ceilings is not None
        outgoing = after.weights
        merge, kept = _merge(outgoing, layer.ceilings, ~computes[stops[index] : stops[index + 1]], reach)
        shift = -merge.minimum(0) @ layer.ceilings
        if len(kept) < layer.width:
            weights, ceilings = layer.weights @ merge.T, abs(merge) @ layer.ceilings
            layers[index] = Layer.from_weights(weights, merge @ layer.bias + shift, layer.activation, ceilings)
            read = outgoing[kept]
            read.data //= np.repeat(merge[np.arange(len(kept)), kept], np.diff(read.indptr))
            layers[index + 1] = Layer.from_weights(read, after.bias - shift @ read, after.activation, after.ceilings)
        blocks.append(merge)
        shifts.append(shift)
    shift = np.concatenate(shifts[::-1])
    constants = sparse.csr_array(
        (shift, np.full(len(shift), ONE), np.arange(len(shift) + 1)), (len(shift), program.count)
    )
    return Emitted(tuple(layers), emitted.births, sparse.block_diag(blocks[::-1], "csr") @ rows + constants)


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


def _merge(
    outgoing: sparse.csr_array, ceilings: Array, passes: NDArray[np.bool_], reach: int
) -> tuple[sparse.csr_array, Array]:
    """Give each new unit as a sum of the old, and the old unit whose outgoing weights it takes, but for a factor."""
    count = len(ceilings)
    groups, factors, bases = np.arange(count), np.ones(count, np.int64), np.ones(count, np.int64)
    units = np.flatnonzero(passes & (np.diff(outgoing.indptr) > 0))
    if len(units) > 1:
        _, kinds, scales = multiples(outgoing[units])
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
    kept, places = np.unique(groups, return_inverse=True)
    return sparse.csr_array((factors, (places, np.arange(count))), (len(kept), count)), kept
