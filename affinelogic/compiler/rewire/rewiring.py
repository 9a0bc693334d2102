"""Choose the layouts to rewire, and share out the work. That is counted, in about nanoseconds, and never timed."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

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
MOST_SEAMLESS_UNITS, SLAB = 600, 3
"""A larger network is cut into slabs of at most so many layers, in which a move is proved ten times as fast."""
ROUND_A_UNIT, BUDGET = 200_000, 2_500_000_000
"""The work of a round, which is a few moves for each unit, and that of all rounds."""
MOST_TRIALS, SHARE_OF_FIRST_ROUNDS = 5, 0.3
"""Each trial gets one round at least, and those rounds may take this share of the budget."""
PATIENCE, HOPE, LEAST_GAIN = 2, 3, 0.008
"""A trial goes on if it would win by that share, were it to repeat so many times the gain of its last few rounds."""
FIRST_HOPE, LEAST_FIRST_GAIN, MOST_FIRST_GAIN = 12, 0.03, 0.12
"""The first round mostly undoes what lifting added, so it says little. Its gain counts so many times, within bounds."""
PACKING_GAIN = 0.03
"""Packing saves about this share of the units for each matrix after the third. Trials are not packed until they win."""
HEAT, COLD_GAIN = 16, 1.03
"""At this temperature about one move in 50 is taken of those that add a unit. A last, cold round gains little."""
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
        self.work = 0
        self._history = [self.layout.units]

    @property
    def gain(self) -> float:
        """The share of the start's units that are gone."""
        return 1 - self.layout.units / self.start.units

    @property
    def hope(self) -> float:
        """By how many times the units may yet shrink."""
        lifted, *rounds = self._history
        last, units = rounds[-1 - PATIENCE :], max(rounds[-1], 1)
        gain = max(HOPE * PATIENCE * (last[0] - units) / units / max(len(last) - 1, 1), 0)
        if len(rounds) <= PATIENCE:
            first = min(max(FIRST_HOPE * (lifted - rounds[0]) / units, LEAST_FIRST_GAIN), MOST_FIRST_GAIN)
            gain = max(gain, first / len(rounds) ** 2)
        return 1 / max(1 + LEAST_GAIN - gain, 1 / MOST_GAIN)

    def run(self, heat: int = HEAT) -> None:
        """Search for one round."""
        self.annealer.run(work := ROUND_A_UNIT * self.annealer.units, heat)
        del self.layout
        self.work += work
        self._history.append(self.layout.units)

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


def rewire(starts: Iterable[Start], goal: Goal, rival: Network, budget: int) -> list[Trial]:
    """Give each round to the trial that promises most, while any may beat the rest. The best comes first."""

    def rank(layout: Layout, gain: float = 1) -> tuple[float, ...]:
        return goal.rank(len(layout.layers), int(layout.units / gain), sum(x.matrix.nnz for x in layout.layers))

    def may_win(start: Start) -> bool:
        return rank(start[1], MOST_FLAT_GAIN if len(start[1].layers) == 2 else MOST_GAIN) < best

    unpacked = int(rival.units * (1 + PACKING_GAIN * max(rival.depth - 3, 0)))
    trials, work, best = list[Trial](), 0, goal.rank(rival.depth, unpacked, rival.nonzeros)
    for trial in islice(_trials(filter(may_win, starts)), MOST_TRIALS):
        trial.run()
        trials.append(trial)
        if (work := work + trial.work) + trial.work > SHARE_OF_FIRST_ROUNDS * budget:
            break
    if not trials:
        return []
    while sum(trial.work for trial in trials) < budget:
        leader = min(trials, key=lambda trial: rank(trial.layout, trial.hope))
        if rank(leader.layout, leader.hope) >= min(best, *(rank(trial.layout) for trial in trials)):
            break
        leader.run()
    trials.sort(key=lambda trial: rank(trial.layout))
    if rank(trials[0].layout, COLD_GAIN) < best:
        trials[0].run(heat=0)
    return trials


def _trials(starts: Iterable[Start]) -> Iterator[Trial]:
    for source, layout in starts:
        seen, hidden = set(), len(layout.layers) - 1
        slabs = -(-hidden // SLAB) if layout.units > MOST_SEAMLESS_UNITS else 1
        seams = {hidden - hidden * slab // slabs for slab in range(1, slabs)}
        # In one layer no cell has readers, and seeing through it gains nothing. A large network gets one trial.
        growths = GROWTHS[:1] if hidden == 1 else GROWTHS[1:] if layout.units > MOST_SEAMLESS_UNITS else GROWTHS
        for growth in growths if 0 < layout.units <= MOST_UNITS else ():
            if len((lifted := lift(layout, source.circuit, growth, seams)).sources) not in seen:
                seen.add(len(lifted.sources))
                yield Trial(source, layout, lifted)


def _check_work(propagations: int) -> None:
    if propagations > PROPAGATIONS:
        raise GaveUp
