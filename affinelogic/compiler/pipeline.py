"""The stages from a circuit's gates to matrices. `from_structure` runs them in order."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from math import isqrt

from affinelogic.compiler.building import laid_out
from affinelogic.compiler.effort import BRIEF, SHALLOWEST, SMALLEST, Strategy
from affinelogic.compiler.goal import Goal
from affinelogic.compiler.map.mapper import Mapper
from affinelogic.compiler.portfolio import Portfolio
from affinelogic.compiler.refining import refined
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

MOST_REACH = 1 << 20
"""Even in float64, a sum inside a cell stays within this, so that products of weights fit 64 bits."""


def from_structure(circuit: Circuit, goal: Goal, default: Strategy, progress: Callable[[str], None]) -> list[Network]:
    """Make networks that follow the circuit's gates. Every one is exact in the goal's precision."""
    require_memory(BYTES_A_GATE * circuit.gate_count, f"compiling {circuit.gate_count:,} gates")
    progress(f"extracting the structure of {circuit.gate_count:,} gates")
    plain, recovered = extract(circuit), cache(structures)
    for reach in _reaches(goal.precision):
        stages = Stages(goal, default, reach, progress)
        divided = with_divisions(circuit, plain, min(reach, isqrt(PRECISIONS[goal.precision].largest_sum)))
        networks = stages.run([divided], may_refine=False) if divided else []
        if divided and is_mostly_division(divided, plain) and goal.optimize != "depth" and _is_met(goal, networks):
            return networks
        # A truth table does better than refining for a function of few inputs.
        networks += stages.run(recovered(circuit, plain), may_refine=default is not BRIEF and not goal.is_piece)
        if networks:
            return networks
    raise InternalError(f"no network fits {goal.precision}")


class Stages:
    """Rewriting, mapping, laying out and refining, at one reach."""

    def __init__(self, goal: Goal, default: Strategy, reach: int, progress: Callable[[str], None]) -> None:
        self.goal, self.default, self.reach, self.progress = goal, default, reach, progress
        self._summed, self._prepared, self._mapper = cache(add_in_columns), cache(prepare), cache(Mapper)
        self._flattened: Circuit | None = None

    def run(self, sources: list[Rewritten], may_refine: bool) -> list[Network]:
        """Start with the default goal, so that no other loses to it."""
        goal, portfolio = self.goal, Portfolio(sources)
        has_room = PRECISIONS[goal.precision].largest_sum > self.reach**2  # a cover adds up many units of that reach
        self._flattened = sources[-1].circuit if may_refine and has_room else None
        balance = replace(goal, optimize=None, max_depth=None)
        networks = self._mapped(self.default, Goal(), portfolio)
        strategies = _other_strategies(goal, networks)
        networks += self._refined(portfolio, balance, networks) if may_refine else []
        for strategy in strategies:
            networks += self._mapped(strategy, goal, portfolio)
        return networks + (self._refined(portfolio, goal, networks) if may_refine and goal != balance else [])

    def _mapped(self, strategy: Strategy, aim: Goal, portfolio: Portfolio) -> list[Network]:
        """Rewrite and map at each effort, which share what they can, and lay out the best."""
        for effort in portfolio.efforts(strategy, aim):
            source = self._summed(portfolio.structures[effort.structure], self.reach, effort.counter_span)
            source = self._prepared(source, self.reach, effort.restructure)
            self.progress(f"mapping {source.circuit.gate_count:,} gates onto cells of up to {effort.most_units} units")
            heads = 0 if self.goal.is_piece else len(source.circuit.outputs)  # the outputs that a ReLU head may finish
            mapper = self._mapper(
                source.circuit, self.reach, heads, source.divisions, effort.most_cubes, self._flattened
            )
            portfolio.map(effort, source, mapper)
        self.progress("scheduling the cells")
        return laid_out(portfolio, self.goal.precision, aim)

    def _refined(self, portfolio: Portfolio, aim: Goal, rivals: list[Network]) -> list[Network]:
        return refined(portfolio, aim, self.reach, rivals, partial(self._mapped, self.default, aim), self.progress)


def _is_met(goal: Goal, networks: list[Network]) -> bool:
    return any(goal.allows(network.depth) for network in networks)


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
