"""The stages from a circuit's gates to matrices. `from_structure` runs them in order."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import groupby
from math import isqrt
from typing import NamedTuple

from affinelogic.compiler.effort import BRIEF, SHALLOWEST, SMALLEST, Strategy
from affinelogic.compiler.goal import Goal
from affinelogic.compiler.map.mapper import Mapper
from affinelogic.compiler.map.sharing import with_shared_cubes
from affinelogic.compiler.portfolio import Attempt, Portfolio
from affinelogic.compiler.resynthesis.flat import flat_programs
from affinelogic.compiler.rewire.rewiring import Start, is_worth_rewiring, rewire
from affinelogic.compiler.speed import is_large
from affinelogic.compiler.structures import (
    Rewritten,
    add_in_columns,
    extract,
    is_mostly_division,
    prepare,
    structures,
    with_divisions,
)
from affinelogic.errors import InternalError
from affinelogic.logic.circuit import Circuit
from affinelogic.memory import BYTES_A_GATE, require_memory
from affinelogic.network.network import Network
from affinelogic.network.precision import PRECISIONS
from affinelogic.program.layout import Layout, lay_out

MOST_PACKED, FEW_UNITS = 5, 4000
"""Packing can change which of the best few networks wins, and it is quick for small ones."""
MOST_STARTS = 3
"""So many layouts are rewired at most."""
MOST_PASSES, LEAST_GAIN, MOST_REMAPPED_UNITS = 4, 0.02, 2500
"""A rewired network is mapped and rewired again if it lost that share. The units of all passes so far are limited."""
MOST_REACH = 1 << 20
"""Even in float64, a sum inside a cell stays within this, so that products of weights fit 64 bits."""
DEEP, LARGE = 50, 50_000
"""A network with more layers and more units than these is arithmetic or a cipher, which has no short two-level form."""


def from_structure(circuit: Circuit, goal: Goal, default: Strategy, progress: Callable[[str], None]) -> list[Network]:
    """Make networks that follow the circuit's gates. Every one is exact in the goal's precision."""
    require_memory(BYTES_A_GATE * circuit.gate_count, f"compiling {circuit.gate_count:,} gates")
    progress(f"extracting the structure of {circuit.gate_count:,} gates")
    plain, heads = extract(circuit), 0 if goal.is_piece else len(circuit.outputs)  # outputs for a ReLU head
    found = cache(structures)
    summed, prepared, mapper_of = cache(add_in_columns), cache(prepare), cache(Mapper)  # efforts share their stages

    def mapped(portfolio: Portfolio, strategy: Strategy, aim: Goal, reach: int) -> list[Network]:
        for effort in portfolio.efforts(strategy, aim):
            source = summed(portfolio.structures[effort.structure], reach, effort.counter_span)
            source = prepared(source, reach, effort.restructure)
            progress(f"mapping {source.circuit.gate_count:,} gates onto cells of up to {effort.most_units} units")
            portfolio.map(effort, source, mapper_of(source.circuit, reach, heads, source.divisions))
        progress("scheduling the cells")
        return _laid_out(portfolio, goal.precision, aim)

    def refined(portfolio: Portfolio, aim: Goal, reach: int, rivals: list[Network]) -> list[Network]:
        # A truth table does better for a function of few inputs.
        if not rivals or not heads or default is BRIEF or _is_far_from_flat(rivals, aim):
            return []
        progress("looking for two-level forms")
        flat = _flat(portfolio.structures[-1], reach, aim, rivals)
        best = min([*rivals, *(network_of(*each) for each in flat)], key=aim.rank_of)
        if not is_worth_rewiring(best):
            return [best]
        progress("rewiring the units")
        return [_rewired(portfolio, flat, aim, best, lambda again: mapped(again, default, aim, reach))]

    def tried(sources: list[Rewritten], reach: int, may_refine: bool) -> list[Network]:
        """Start with the default goal, so that no other loses to it."""
        portfolio, balance = Portfolio(sources), replace(goal, optimize=None, max_depth=None)
        networks = mapped(portfolio, default, Goal(), reach)
        strategies = _other_strategies(goal, networks)
        networks += refined(portfolio, balance, reach, networks) if may_refine else []
        for strategy in strategies:
            networks += mapped(portfolio, strategy, goal, reach)
        return networks + (refined(portfolio, goal, reach, networks) if may_refine and goal != balance else [])

    for reach in _reaches(goal.precision):
        divided = with_divisions(circuit, plain, min(reach, isqrt(PRECISIONS[goal.precision].largest_sum)))
        networks = tried([divided], reach, False) if divided else []
        if divided and is_mostly_division(divided, plain) and goal.optimize != "depth" and _is_met(goal, networks):
            return networks
        if networks := networks + tried(found(circuit, plain), reach, True):
            return networks
    raise InternalError(f"no network fits {goal.precision}")


def _is_met(goal: Goal, networks: list[Network]) -> bool:
    return any(goal.allows(network.depth) for network in networks)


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


def _laid_out(portfolio: Portfolio, precision: str, aim: Goal) -> list[Network]:
    """Build the most promising mappings. In the best, share cubes, pack the bits that wait, and merge pass-throughs."""

    def rank(each: Built) -> tuple[float, ...]:
        return aim.rank_of(each.network)

    attempts, built = list(portfolio.most_promising()), []
    if len(attempts) > 1:
        built = [each for each in (build(attempt, precision) for attempt in attempts) if each.layout.fits]
    winner = min(built, key=rank).attempt if built else attempts[0]
    if shared := build_with_shared_cubes(winner, precision, portfolio.sharing_steps(winner)):
        built.append(shared)
    elif len(attempts) == 1 and (plain := build(winner, precision)).layout.fits:
        built.append(plain)
    for place, each in enumerate(sorted(built, key=rank)[:MOST_PACKED]):
        if (not place or each.network.units <= FEW_UNITS) and (layout := each.layout.packed()):
            built.append(each._replace(layout=layout))
    if built:
        best = min(built, key=rank)
        built.append(best._replace(layout=best.layout.merged()))
    return [each.network for each in built]


class Built(NamedTuple):
    attempt: Attempt
    source: Rewritten
    layout: Layout

    @property
    def network(self) -> Network:
        return network_of(self.source, self.layout)


def network_of(source: Rewritten, layout: Layout) -> Network:
    return Network(layout.layers, source.circuit.inputs, source.circuit.outputs, hints=layout.hints(source.rewrites))


def build(attempt: Attempt, precision: str) -> Built:
    """Write a mapping's cells as a program, and hand that to the back end."""
    program = attempt.mapping.program(attempt.mapping.cells)
    layout = lay_out(program, precision, attempt.mapping.reach)
    return Built(attempt, attempt.source, layout)


def build_with_shared_cubes(attempt: Attempt, precision: str, steps: int) -> Built | None:
    """Build after letting the cells of each layer share cubes, if that changes any and still fits."""
    mapping = attempt.mapping
    if not steps or not is_large(mapping.circuit):
        return None
    if (shared := with_shared_cubes(mapping.circuit, mapping.cells, steps)) == mapping.cells:
        return None
    layout = lay_out(mapping.program(shared), precision, mapping.reach)
    return Built(attempt, attempt.source, layout) if layout.fits else None


def _other_strategies(goal: Goal, networks: list[Network]) -> list[Strategy]:
    """List the strategies that a goal calls for, given the networks of the default."""
    is_too_deep = goal.optimize == "depth" or not _is_met(goal, networks)
    return [SMALLEST] * (goal.optimize == "size") + [SHALLOWEST] * is_too_deep if networks else []


def _reaches(precision: str) -> Iterator[int]:
    """Give ever tighter bounds on the sums inside a cell, until the partial sums of whole layers fit too."""
    limits = PRECISIONS[precision]
    reach = min(limits.largest, MOST_REACH)
    yield reach
    reach = min(reach // 2, 2 * isqrt(limits.largest_sum))
    while reach >= 2:
        yield reach
        reach //= 2
