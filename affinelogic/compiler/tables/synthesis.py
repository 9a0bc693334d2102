"""Synthesis of the few best shallow networks from a truth table.

1. Write each output as a sum of units: cubes, or the breakpoints of a function of one weighted sum.
2. Anneal the cubes, so that the outputs share as few as they can.
3. Prune units while each sum is 1 on its on-set and at most 0 on its off-set: two matrices.
4. Prune on, now that sums may exceed 1, and clip them with one more unit an output: three matrices.
"""

import numpy as np

from affinelogic.compiler.tables.anneal import PLAIN_WORK, anneal, usual_work
from affinelogic.compiler.tables.breakpoints import expand_by_breakpoints
from affinelogic.compiler.tables.cubes import PackedTerms, expand_by_cubes
from affinelogic.compiler.tables.expansion import Expansion, Integers
from affinelogic.compiler.tables.layers import three_layers, two_layers
from affinelogic.compiler.tables.prune import SMALL_JOB, prune
from affinelogic.logic.truth_table import TruthTable
from affinelogic.network.network import Network
from affinelogic.program.backend.layout import as_written
from affinelogic.search.cubes import one_matrix
from affinelogic.search.problem import Target

MOST_TABULATED_INPUTS, MOST_TABLE_BITS = 16, 1 << 22
"""Synthesis takes a few seconds at these sizes."""
ANNEAL_GAIN, PRUNE_GAIN = 4, 2
"""The most by which these stages can be expected to divide the units."""
ALWAYS_PRUNED = 64
"""So few units are pruned whatever the caller needs: it is quick, and don't-cares can make the gain far larger."""
SECOND_ATTEMPT, MOST_FOR_TWO_ATTEMPTS = 4, 1 << 19
"""Results vary by a tenth from one annealing to another. Up to so many cubes times rows, where an attempt takes a
tenth of a second, a second one anneals so many times as long."""


def is_tabulated(inputs: int, outputs: int) -> bool:
    return 0 < inputs <= MOST_TABULATED_INPUTS and 0 < outputs << inputs <= MOST_TABLE_BITS


def flat_networks(table: TruthTable, largest: int, most_units: int) -> list[Network]:
    """Find exact networks of at most `most_units` units, each deeper than the one before and with fewer units.

    No weight, bias or activation exceeds `largest`. The same table always gives the same networks.
    """
    whole = Target.of(table)
    if single := one_matrix(whole, "linear") or one_matrix(whole, "relu"):
        return [single.network(whole)]
    target, order = _distinct_outputs(table, whole)
    starts = _starts(target, largest, max(PRUNE_GAIN * most_units, ALWAYS_PRUNED))
    if not starts:
        return []
    exact = min((prune(start, target, largest, clipped=False) for start in starts), key=lambda found: found.units)
    networks = [Network(as_written(two_layers(exact, order)), table.inputs, table.outputs)]
    if exact.units // PRUNE_GAIN + len(target.outputs) < min(exact.units, most_units + 1):
        signs = prune(exact, target, largest, clipped=True)
        if signs.units + len(target.outputs) < exact.units:
            networks.append(Network(as_written(three_layers(signs, order)), table.inputs, table.outputs))
    return [network for network in networks if network.units <= most_units]


def _distinct_outputs(table: TruthTable, whole: Target) -> tuple[Target, Integers]:
    """Drop repeated outputs, and say where each of the table's outputs is among those that are left."""
    firsts: dict[tuple[int, int], int] = {}
    pairs = zip(table.columns, table.dont_cares or [0] * len(table.columns), strict=True)
    kept, order = np.unique([firsts.setdefault(pair, k) for k, pair in enumerate(pairs)], return_inverse=True)
    return whole.only(*kept), order


def _starts(target: Target, largest: int, most_units: int) -> list[Expansion]:
    """Expand within `most_units`: mainly by cubes or, if that takes no fewer units, by the breakpoints of one sum."""
    inputs, starts = len(target.inputs), []
    if whole := expand_by_breakpoints(target, range(len(target.outputs)), largest, most_units):
        most_units = whole.units - 1
    terms, of_sums = _terms_and_breakpoints(target, largest)
    size = terms.units << inputs
    for length in (1, SECOND_ATTEMPT) if SMALL_JOB < size <= MOST_FOR_TWO_ATTEMPTS else (1,):
        if terms.units <= ANNEAL_GAIN * most_units:
            annealed = anneal(terms, length * usual_work(terms) if size > SMALL_JOB else PLAIN_WORK, size > SMALL_JOB)
            starts.append(Expansion.sum([annealed.expansion(inputs), *of_sums]))
    starts = [start for start in starts if start.units <= most_units and start.largest <= largest]
    return starts or ([whole] if whole else [])


def _terms_and_breakpoints(target: Target, largest: int) -> tuple[PackedTerms, list[Expansion]]:
    """Expand by cubes, except the outputs that have far fewer breakpoints, such as a parity."""
    terms, counts = expand_by_cubes(target.off)
    of_sums = {}
    for output, count in enumerate(counts.tolist()):
        if count >= ANNEAL_GAIN and (part := expand_by_breakpoints(target, [output], largest, count // ANNEAL_GAIN)):
            of_sums[output] = part
    rest = terms.without(list(of_sums))
    saves = rest.units + sum(part.units for part in of_sums.values()) < terms.units
    return (rest, list(of_sums.values())) if saves else (terms, [])
