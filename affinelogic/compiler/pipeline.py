"""The stages from a circuit's gates to matrices. `from_structure` runs them in order."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from math import isqrt

import numpy as np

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
from affinelogic.network.layer import Layer
from affinelogic.network.network import Network
from affinelogic.network.precision import PRECISIONS, Precision

MOST_REACH = 1 << 20
"""Even in float64, a sum inside a cell stays within this, so that products of weights fit 64 bits."""
FEW_GATES = 500
"""A circuit of so few gates is quick to map at several reaches."""


def from_structure(circuit: Circuit, goal: Goal, default: Strategy, progress: Callable[[str], None]) -> list[Network]:
    """Make networks that follow the circuit's gates. Every one is exact in the goal's precision."""
    require_memory(BYTES_A_GATE * circuit.gate_count, f"compiling {circuit.gate_count:,} gates")
    progress(f"extracting the structure of {circuit.gate_count:,} gates")
    plain, recovered, found = extract(circuit), cache(structures), list[list[Network]]()
    limits = PRECISIONS[goal.precision]
    # Where sums are as short as weights, only some covers fit, and the first reach at which one does may not be best.
    is_thorough = limits.largest_sum == limits.largest < MOST_REACH and circuit.gate_count <= FEW_GATES
    for reach in _reaches(limits, is_thorough):
        stages = Stages(goal, default, reach, progress)
        divided = with_divisions(circuit, plain, min(reach, isqrt(limits.largest_sum)))
        networks = stages.run([divided], may_refine=False) if divided else []
        if divided and is_mostly_division(divided, plain) and goal.optimize != "depth" and _is_met(goal, networks):
            found.append(networks)
            break
        # A truth table does better than refining for a function of few inputs.
        networks += stages.run(recovered(circuit, plain), may_refine=default is not BRIEF and not goal.is_piece)
        found += [networks] if networks else []
        if len(found) > is_thorough:
            break
    if not found:
        raise InternalError(f"no network fits {goal.precision}")
    return [_without_unread_units(network) for networks in found for network in networks]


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


def _reaches(limits: Precision, is_thorough: bool) -> Iterator[int]:
    """Give ever tighter bounds on the sums inside a cell, until the partial sums of whole layers fit too."""
    reach = min(limits.largest, MOST_REACH)
    yield reach
    reach = reach // 2 if is_thorough else min(reach // 2, 2 * isqrt(limits.largest_sum))
    while reach >= 2:
        yield reach
        reach //= 2


def _without_unread_units(network: Network) -> Network:
    """Drop the units whose readers cancel. In [t >= 0] + [t >= 1], both steps have relu(t), with opposite signs."""
    layers, masks = list(network.layers), [np.ones(network.layers[-1].width, bool)]
    for index in reversed(range(len(layers) - 1)):
        layer, after = layers[index : index + 2]
        masks.append(is_read := np.diff(after.matrix.indptr[:-1]) > 0)
        if not is_read.all():
            kept = np.flatnonzero(np.append(is_read, True))
            ceilings = None if layer.ceilings is None else layer.ceilings[is_read]
            layers[index] = Layer(layer.matrix[:, kept], layer.activation, ceilings)
            layers[index + 1] = replace(after, matrix=after.matrix[kept])
    if (is_kept := np.concatenate(masks[::-1])).all() or not (hints := network.hints):
        return network
    return replace(network, layers=tuple(layers), hints=replace(hints, units=hints.units[np.flatnonzero(is_kept)]))
