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
