"""Turn the mappings of a portfolio into networks."""

from typing import NamedTuple

from affinelogic.compiler.goal import Goal
from affinelogic.compiler.map.sharing import with_shared_cubes
from affinelogic.compiler.portfolio import Attempt, Portfolio
from affinelogic.compiler.speed import is_large
from affinelogic.compiler.structures import Rewritten
from affinelogic.network.network import Network
from affinelogic.program.backend.layout import Layout, lay_out

MOST_FINISHED, FEW_UNITS = 5, 4000
"""Packing and merging can change which of the best few networks wins, and they are quick for small ones."""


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


def laid_out(portfolio: Portfolio, precision: str, aim: Goal) -> list[Network]:
    """Build the most promising mappings. In the best, share cubes, pack the bits that wait, and merge pass-throughs."""

    def rank(each: Built) -> tuple[float, ...]:
        return aim.rank_of(each.network)

    def best() -> list[Built]:
        ranked = sorted(built, key=rank)[:MOST_FINISHED]
        return ranked[:1] + [each for each in ranked[1:] if each.layout.units <= FEW_UNITS]

    attempts, built = list(portfolio.most_promising()), []
    if len(attempts) > 1:
        built = [each for each in (build(attempt, precision) for attempt in attempts) if each.layout.fits]
    winner = min(built, key=rank).attempt if built else attempts[0]
    if shared := build_with_shared_cubes(winner, precision, portfolio.sharing_steps(winner)):
        built.append(shared)
    elif len(attempts) == 1 and (plain := build(winner, precision)).layout.fits:
        built.append(plain)
    built += [each._replace(layout=layout) for each in best() if (layout := each.layout.packed())]
    built += [each._replace(layout=each.layout.merged()) for each in best()]
    return [each.network for each in built]
