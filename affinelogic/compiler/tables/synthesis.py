"""From a truth table to the few best shallow networks.

1. Write each output as a sum of units: cubes, or the kinks of a function of one weighted sum.
2. Anneal the cubes, so that the outputs share as few as they can.
3. Prune units while each sum is 1 on its on-set and at most 0 on its off-set: two matrices.
4. Prune on, now that sums may exceed 1, and clip them with one more unit an output: three matrices.
"""

import numpy as np

from affinelogic.compiler.tables.anneal import anneal
from affinelogic.compiler.tables.breakpoints import expand_by_kinks
from affinelogic.compiler.tables.cubes import Terms, expand_by_cubes
from affinelogic.compiler.tables.effort import anneal_effort
from affinelogic.compiler.tables.expansion import Expansion, Integers, Target
from affinelogic.compiler.tables.layers import one_layer, three_layers, two_layers
from affinelogic.compiler.tables.prune import prune
from affinelogic.logic.simulate import unpack
from affinelogic.logic.truth_table import TruthTable
from affinelogic.network.network import Network

ANNEAL_GAIN, PRUNE_GAIN = 4, 2
"""The most by which these stages can be expected to divide the units."""
ALWAYS_PRUNED = 64
"""So few units are pruned whatever the caller needs: it is quick, and don't-cares can make the gain far larger."""


def flat_networks(table: TruthTable, largest: int, most_units: int) -> list[Network]:
    """Exact networks of at most `most_units` units, each deeper than the one before and with fewer units.

    No weight, bias or activation exceeds `largest`. The same table always gives the same networks.
    """
    target, order = _distinct_outputs(table)
    if conjunctions := one_layer(target, order):
        return [Network(conjunctions, table.inputs, table.outputs)]
    starts = _starts(target, largest, max(PRUNE_GAIN * most_units, ALWAYS_PRUNED))
    if not starts:
        return []
    exact = prune(min(starts, key=lambda start: start.units), target, largest, clipped=False)
    networks = [Network(two_layers(exact, order), table.inputs, table.outputs)]
    if exact.units // PRUNE_GAIN + target.outputs < min(exact.units, most_units + 1):
        signs = prune(exact, target, largest, clipped=True)
        if signs.units + target.outputs < exact.units:
            networks.append(Network(three_layers(signs, order), table.inputs, table.outputs))
    return [network for network in networks if network.units <= most_units]


def _distinct_outputs(table: TruthTable) -> tuple[Target, Integers]:
    """The outputs without repeats, and where each of the table's is among them."""
    pairs = list(zip(table.columns, table.dont_cares or [0] * len(table.columns), strict=True))
    places = {pair: place for place, pair in enumerate(dict.fromkeys(pairs))}
    rows = 1 << len(table.inputs)
    on = unpack([column & ~free for column, free in places], rows).T.astype(bool, "C")
    off = unpack([column | free for column, free in places], rows).T == 0
    return Target(on, off), np.array([places[pair] for pair in pairs], np.int64)


def _starts(target: Target, largest: int, most_units: int) -> list[Expansion]:
    """Exact expansions of at most `most_units`: by the kinks of one sum for all outputs, and mainly by cubes."""
    starts = []
    if whole := expand_by_kinks(target, range(target.outputs), largest, most_units):
        starts, most_units = [whole], whole.units - 1
    terms, kinked = _terms_and_kinks(target, largest)
    if terms.units <= ANNEAL_GAIN * most_units:
        annealed = anneal(terms, anneal_effort(terms.units, target.inputs))
        mixed = Expansion.sum([annealed.expansion(target.inputs), *kinked])
        if mixed.units <= most_units and mixed.largest <= largest:
            starts.append(mixed)
    return starts


def _terms_and_kinks(target: Target, largest: int) -> tuple[Terms, list[Expansion]]:
    """Cubes, but for the outputs that have far fewer kinks, such as a parity."""
    terms, counts = expand_by_cubes(target.off)
    kinked = {}
    for output, count in enumerate(counts.tolist()):
        if count >= ANNEAL_GAIN and (part := expand_by_kinks(target, [output], largest, count // ANNEAL_GAIN)):
            kinked[output] = part
    rest = terms.without(list(kinked))
    saves = rest.units + sum(part.units for part in kinked.values()) < terms.units
    return (rest, list(kinked.values())) if saves else (terms, [])
