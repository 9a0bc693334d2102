"""Improve on the mapped networks of control logic, by two-level forms, speculation, annealing and rewiring."""

from collections.abc import Callable

from affinelogic.compiler.building import build, laid_out, network_of
from affinelogic.compiler.goal import Goal
from affinelogic.compiler.portfolio import Portfolio
from affinelogic.compiler.resynthesis.flat import flat_programs
from affinelogic.compiler.rewire.rewiring import BUDGET, Start, Trial, is_worth_rewiring, rewire
from affinelogic.compiler.speculation import speculated
from affinelogic.compiler.structures import Rewritten
from affinelogic.network.network import Network
from affinelogic.network.precision import PRECISIONS
from affinelogic.program.backend.layout import lay_out

MOST_STARTS = 3
"""So many layouts are rewired at most."""
MOST_PASSES, LEAST_GAIN, CLEAR_GAIN = 4, 0.03, 0.08
"""A pass must gain the first share for another to follow. New gates take the place of the old only if speculation or
rewiring gained the second, since the old ones may anneal better."""
LEAST_INLINING_REACH = 2048
"""This is the reach of float32. Inlined cells seldom fit a narrower type."""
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
    attempt = portfolio.best_of_each_depth()[0]
    if sources := list(speculated(attempt.source, attempt.mapping)):
        before, best = best, min([best, *mapped(other := Portfolio(sources))], key=aim.rank_of)
        portfolio = other if _gain(before, best) >= CLEAR_GAIN else portfolio
    progress("annealing and rewiring")
    left, earlier = BUDGET, None
    for passes in range(1, 1 + MOST_PASSES):
        # Rewiring sees through the plain cells of these starts better than through the annealed ones.
        attempts = [each for each in portfolio.best_of_each_depth() if each.mapping.layers <= best.depth][:MOST_STARTS]
        if not is_worth_rewiring(best := _annealed(portfolio, aim, reach, best)):
            break
        attempts = list(dict.fromkeys([*attempts, portfolio.best_of_each_depth()[0]]))
        starts = flat + [(each.source, build(each, aim.precision).layout) for each in attempts]
        # Where two matrices are enough, the two-level forms are the best start even if they are not the smallest.
        # All others then end much alike.
        starts.sort(key=lambda start: (best.depth > 2 or start not in flat[:1], aim.rank_of(network_of(*start))))
        starts = starts if best.depth > 2 else starts[:1]
        if not (trials := [trial for trial in rewire(starts, aim, best, left) if trial.layout.fits]):
            break
        best = _better_of(trials[0], best, aim)
        # The gates of the trial that has shrunk most may do well in another depth, even if it has lost in its own.
        trial, work = max(trials, key=lambda trial: trial.gain), sum(trial.work for trial in trials)
        is_stuck = earlier is not None and _gain(earlier, best) < LEAST_GAIN
        left, earlier = left - work, best
        if is_stuck or trial.gain < CLEAR_GAIN or best.depth <= 2 or passes == MOST_PASSES or left < work:
            break
        portfolio, flat = Portfolio(trial.structures()), []
        best = min([best, *mapped(portfolio)], key=aim.rank_of)
    return [best]


def _gain(old: Network, new: Network) -> float:
    return 1 - new.depth * (new.units + 1) / (old.depth * (old.units + 1))


def _better_of(trial: Trial, rival: Network, aim: Goal) -> Network:
    layouts = trial.layout, trial.layout.packed()
    found = min((network_of(trial.source, each.merged()) for each in layouts if each), key=aim.rank_of)
    return found if aim.rank_of(found) < aim.rank_of(rival) and trial.is_provable else rival


def _is_far_from_flat(networks: list[Network], goal: Goal) -> bool:
    """Say whether the best network is so deep and large that only a goal of few layers justifies two-level forms."""
    best = min(networks, key=goal.rank_of)
    return goal.optimize != "depth" and goal.allows(best.depth) and best.depth > DEEP and best.units > LARGE


def _flat(source: Rewritten, reach: int, goal: Goal, rivals: list[Network]) -> list[Start]:
    layouts = (lay_out(each, goal.precision, reach) for each in flat_programs(source.circuit, reach // 2, goal, rivals))
    return [(source, layout) for layout in layouts if layout.fits]


def _annealed(portfolio: Portfolio, aim: Goal, reach: int, rival: Network) -> Network:
    """An inlined cell is switched off by large weights, so it needs a number type with room for its partial sums."""
    may_inline = reach >= LEAST_INLINING_REACH and PRECISIONS[aim.precision].largest_sum > reach * LEAST_INLINING_REACH
    if not portfolio.anneal(aim.rank_of(rival), may_inline):
        return rival
    return min([rival, *laid_out(portfolio, aim.precision, aim)], key=aim.rank_of)
