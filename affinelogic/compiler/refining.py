"""Improve on the mapped networks of control logic: with two-level forms, and by rewiring."""

from collections.abc import Callable
from itertools import groupby

from affinelogic.compiler.building import build, network_of
from affinelogic.compiler.goal import Goal
from affinelogic.compiler.portfolio import Portfolio
from affinelogic.compiler.resynthesis.flat import flat_programs
from affinelogic.compiler.rewire.rewiring import Start, is_worth_rewiring, rewire
from affinelogic.compiler.structures import (
    Rewritten,
)
from affinelogic.network.network import Network
from affinelogic.program.backend.layout import lay_out

MOST_STARTS = 3
"""So many layouts are rewired at most."""
MOST_PASSES, LEAST_GAIN, MOST_REMAPPED_UNITS = 4, 0.02, 2500
"""A rewired network is mapped and rewired again if it lost that share. The units of all passes so far are limited."""
DEEP, LARGE = 50, 50_000
"""A network with more layers and more units than these is arithmetic or a cipher, which has no short two-level form."""


def refined(
    portfolio: Portfolio,
    aim: Goal,
    reach: int,
    rivals: list[Network],
    mapped: Callable[[Portfolio], list[Network]],
    progress: Callable[[str], None],
) -> list[Network]:
    """Give the best of the rivals and of what is found here. `mapped` maps the gates of a rewired network."""
    if not rivals or _is_far_from_flat(rivals, aim):
        return []
    progress("looking for two-level forms")
    flat = _flat(portfolio.structures[-1], reach, aim, rivals)
    best = min([*rivals, *(network_of(*each) for each in flat)], key=aim.rank_of)
    if not is_worth_rewiring(best):
        return [best]
    progress("rewiring the units")
    return [_rewired(portfolio, flat, aim, best, mapped)]


def _is_far_from_flat(networks: list[Network], goal: Goal) -> bool:
    """Say whether the best network is so deep and large that only a goal of few layers justifies two-level forms."""
    best = min(networks, key=goal.rank_of)
    return goal.optimize != "depth" and goal.allows(best.depth) and best.depth > DEEP and best.units > LARGE


def _flat(source: Rewritten, reach: int, goal: Goal, rivals: list[Network]) -> list[Start]:
    layouts = (lay_out(each, goal.precision, reach) for each in flat_programs(source.circuit, reach // 2, goal, rivals))
    return [(source, layout) for layout in layouts if layout.fits]


def _rewired(
    portfolio: Portfolio,
    flat: list[Start],
    aim: Goal,
    best: Network,
    mapped: Callable[[Portfolio], list[Network]],
) -> Network:
    """Rewire the two-level forms and the best mapping of each depth. While that gains, map the result and repeat."""
    for passes in range(1, 1 + MOST_PASSES):
        attempts = [each for each in portfolio.best_of_each_depth() if each.mapping.layers <= best.depth]
        starts = flat + [(each.source, build(each, aim.precision).layout) for each in attempts[:MOST_STARTS]]
        starts.sort(key=lambda start: aim.rank_of(network_of(*start)))
        firsts = [next(each) for _, each in groupby(starts, key=lambda start: len(start[1].layers))]
        if (trial := rewire(firsts[:MOST_STARTS], aim, best)) is None or not trial.layout.fits:
            break
        before, layouts = best, (trial.layout, trial.layout.packed())
        found = min((network_of(trial.source, each.merged()) for each in layouts if each), key=aim.rank_of)
        if aim.rank_of(found) < aim.rank_of(best) and trial.is_provable:
            best = found
        has_gained = best.depth * best.units < (1 - LEAST_GAIN) * before.depth * before.units
        if not has_gained or best.depth <= 2 or passes == MOST_PASSES or passes * best.units > MOST_REMAPPED_UNITS:
            break
        portfolio, flat = Portfolio(trial.structures()), []
        best = min([best, *mapped(portfolio)], key=aim.rank_of)
    return best
