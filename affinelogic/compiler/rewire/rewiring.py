"""Choose the layouts to rewire, and share out the work. That is counted, in about nanoseconds, and never timed."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from affinelogic.compiler.goal import Goal
from affinelogic.compiler.rewire.annealing import Annealer
from affinelogic.compiler.rewire.lifting import Lifted, lift
from affinelogic.compiler.rewire.lowering import lower
from affinelogic.compiler.rewire.regating import regate
from affinelogic.compiler.structures import Rewritten, extract, structures
from affinelogic.network.network import Network
from affinelogic.program.backend.layout import Layout, lay_out
from affinelogic.proof.hints.lists import ListProver, over_inputs
from affinelogic.proof.limits import GaveUp

FEWEST_UNITS, MOST_UNITS, MOST_LAYERS = 40, 5000, 16
"""A smaller network is not worth the wait for machine code. In a larger or deeper one, each move takes too long."""
MOST_INPUTS, MOST_NONZEROS = 2000, 100_000
"""Every node has a bit for each other, and room for the longest list. These limits keep that to a few hundred MB."""
LEAST_PLAIN_SHARE = 0.4
"""If fewer of its units are bits, a network is arithmetic, and little of it can be lifted."""
MOST_GAIN, MOST_FLAT_GAIN = 1.6, 2.5
"""A layout is tried only if it would win with so many times fewer units. One of two matrices can gain more."""
GROWTHS = (1.5, 4.0)
"""A cell whose covers are larger than it is costs units at first, but lets the search see through it."""
ROUND_A_UNIT, MOST_ROUND = 150_000, 100_000_000
"""The work of one round. That is about ten moves for each unit."""
FIRST_ROUNDS = 3
"""The first rounds go mostly into finding counterexamples, so a small network gets so many to show any gain."""
HOPE, FEW_UNITS = 6, 400
"""The search goes on only if so many times its first gain would beat the rival, or if it has so few units."""
RACES = ((1, 1.2), (2, 1.1), (3, 1.03))
"""After each race of so many rounds, half the trials drop out. All do, unless so many times fewer units would win."""
MOST_ROUNDS, PATIENCE, LEAST_GAIN = 40, 4, 0.005
"""The winner goes on for as long as it loses that share of its units within so many rounds."""
HEAT = 12
"""At this temperature about one move in 200 is taken of those that add a unit. The last round is cold."""
PROPAGATIONS = 30_000_000
"""A result is dropped if the checker's solver would need more than these, which take about three seconds."""

Start = tuple[Rewritten, Layout]


def is_worth_rewiring(network: Network) -> bool:
    if not FEWEST_UNITS <= network.units <= MOST_UNITS or network.depth > MOST_LAYERS:
        return False
    if len(network.inputs) > MOST_INPUTS or network.nonzeros > MOST_NONZEROS:
        return False
    ceilings = [layer.ceilings for layer in network.layers[:-1] if layer.ceilings is not None]
    return bool(np.mean(np.concatenate(ceilings) == 1) >= LEAST_PLAIN_SHARE)


class Trial:
    """The search from one start."""

    def __init__(self, source: Rewritten, start: Layout, lifted: Lifted) -> None:
        self.source, self.start, self.lifted = source, start, lifted
        self.annealer = Annealer(lifted.network, start.reach)
        self._history = [self.annealer.units]

    @property
    def is_gaining(self) -> bool:
        history = self._history
        is_young = len(history) <= PATIENCE
        return is_young or (len(history) <= MOST_ROUNDS and history[-1] < (1 - LEAST_GAIN) * history[-1 - PATIENCE])

    def run(self, rounds: int, heat: int = HEAT) -> None:
        for _ in range(rounds):
            self.annealer.run(min(ROUND_A_UNIT * self._history[-1], MOST_ROUND), heat)
            self._history.append(self.annealer.units)
        self.__dict__.pop("layout", None)

    @cached_property
    def layout(self) -> Layout:
        program = lower(self.start.program, self.lifted, self.annealer.network())
        return lay_out(program, self.start.precision, self.start.reach)

    def structures(self) -> list[Rewritten]:
        """Give the network as gates, in the structures that a source would get."""
        base = self.source.then(regate, self.start.program, self.lifted, self.annealer.network())
        found = structures(base.circuit, extract(base.circuit))
        return [replace(each, rewrites=base.rewrites + each.rewrites) for each in found]

    @property
    def is_provable(self) -> bool:
        """Whether the checker will prove the new claims soon. Each move was proved, but it sees only the result."""
        program = self.layout.program
        claimed = np.flatnonzero(over_inputs(program.cuts)).tolist()
        prover = ListProver(self.source.circuit, program.forms, program.rectified, program.literals, _check_work)
        try:
            return prover.proved(claimed) == claimed
        except GaveUp:
            return False


def rewire(starts: Iterable[Start], goal: Goal, rival: Network) -> Trial | None:
    """Race the layouts that may beat a rival, and finish the winner. A large first one must show some gain."""

    def rank(layout: Layout, gain: float = 1) -> tuple[float, ...]:
        return goal.rank(len(layout.layers), int(_units(layout) / gain), rival.nonzeros)

    def may_win(start: Start) -> bool:
        return rank(start[1], MOST_FLAT_GAIN if len(start[1].layers) == 2 else MOST_GAIN) < goal.rank_of(rival)

    waiting = _trials(filter(may_win, starts))
    if (best := next(waiting, None)) is None:
        return None
    units = _units(best.layout)
    best.run(1 if units * ROUND_A_UNIT > MOST_ROUND else FIRST_ROUNDS)
    gain = units - _units(best.layout)
    is_hopeless = rank(best.layout, units / max(units - HOPE * gain, 1)) >= goal.rank_of(rival)
    if (gain <= LEAST_GAIN * units or is_hopeless) and (units > FEW_UNITS or rival.depth <= 2):
        return best
    trials = [best, *waiting]
    for rounds, hope in RACES:
        for trial in trials:
            trial.run(rounds)
        trials = sorted(trials, key=lambda trial: rank(trial.layout))[: (len(trials) + 1) // 2]
        if rank(trials[0].layout, hope) >= goal.rank_of(rival):
            return trials[0]
    best = trials[0]
    while best.is_gaining:
        best.run(1)
    best.run(1, heat=0)
    return best


def _trials(starts: Iterable[Start]) -> Iterator[Trial]:
    for source, layout in starts:
        seen = set()
        is_flat = len(layout.layers) == 2  # then no cell has readers, and seeing through it gains nothing
        for growth in GROWTHS[: 1 if is_flat else None] if 0 < _units(layout) <= MOST_UNITS else ():
            if len((lifted := lift(layout, source.circuit, growth)).sources) not in seen:
                seen.add(len(lifted.sources))
                yield Trial(source, layout, lifted)


def _units(layout: Layout) -> int:
    return sum(layer.width for layer in layout.layers[:-1])


def _check_work(propagations: int) -> None:
    if propagations > PROPAGATIONS:
        raise GaveUp
