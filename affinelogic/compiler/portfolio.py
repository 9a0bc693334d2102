"""Decide which efforts to try, and which mappings to build, for as long as a budget lasts.

Work is counted and never timed, so a source always gives the same network. A unit of work is about a microsecond.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace

from affinelogic.compiler.effort import BEFORE_ANNEALING, Effort, Strategy
from affinelogic.compiler.goal import Goal
from affinelogic.compiler.map.mapper import Mapper
from affinelogic.compiler.map.mapping import Mapping
from affinelogic.compiler.structures import Rewritten
from affinelogic.errors import AffineLogicError
from affinelogic.memory import BYTES_A_UNIT, require_memory

BASE_BUDGET, BUDGET_A_GATE, MOST_BUDGET = 400_000, 150, 5_000_000
"""A small circuit gets under half a second, and a large one five seconds."""
REWRITING_A_GATE, WORK_AN_OFFER, BASE_LAYOUT = 30, 50, 8000
"""The measured work of preparing a mapper, and of laying out the smallest program."""
SHARING_STEPS_A_UNIT, MOST_SHARED_RECORDS = 60, 1_000_000
"""Annealing takes this many steps in a unit of work. In a larger mapping, each cube would get too few of them."""

ANNEALING_BUDGET, MOST_ANNEALED = 4_000_000, (2, 2)
"""Annealing gets this much work. It takes up at most so many structures, and so many depths of each."""
MOST_ANNEALING_GAIN = 1.6
"""A mapping is annealed only if it would win with so many times fewer units than its estimate."""

MOST_SHRINKING = 40
"""Adders that shrink by more than this as sums of columns are not mapped as they were written."""
GATES_A_CUBE = 32
"""Collapsed cones take a mapper of their own. In a circuit of more gates for each cube, other efforts gain more."""
MOST_ERROR = 1.4
"""One estimate of units is seldom too high by this much more than another."""
MOST_UNITS = 20_000_000
"""No mapping is built whose cells and pass-throughs, before packing, are estimated at more."""


@dataclass(frozen=True, eq=False)
class Attempt:
    effort: Effort
    source: Rewritten
    mapper: Mapper
    mapping: Mapping

    @property
    def layout_work(self) -> int:
        return BASE_LAYOUT + len(self.mapping.records) + 2 * self.mapping.estimated_units


class Portfolio:
    """The mappings found for one circuit, and the work that the present strategy has left."""

    def __init__(self, structures: list[Rewritten]) -> None:
        self.structures = structures
        self._attempts: dict[object, Attempt] = {}
        self._mappers: set[Mapper] = set()

    def efforts(self, strategy: Strategy, goal: Goal) -> Iterator[Effort]:
        """Start a strategy. Give its first effort for each structure, and then its changes to the best so far."""
        gates = max(source.circuit.gate_count for source in self.structures)
        self._strategy, self._goal, self._work, self._last_work = strategy, goal, 0, 0
        self._budget = strategy.patience * min(BASE_BUDGET + BUDGET_A_GATE * gates, MOST_BUDGET)
        for structure in range(len(self.structures)):
            self._work = 0
            yield self._best_effort()._replace(structure=structure, **strategy.changes[0])
        for change in strategy.changes[1:]:
            if self._last_work > self._spare_work():
                return
            best = self._ranked()[0]
            gates = self.structures[best.effort.structure].circuit.gate_count
            if 0 < GATES_A_CUBE * change.get("most_cubes", 0) < gates:
                continue
            if change.get("counter_span") != 0 or gates <= MOST_SHRINKING * best.source.circuit.gate_count:
                yield best.effort._replace(**change)

    def map(self, effort: Effort, source: Rewritten, mapper: Mapper) -> None:
        """Map a circuit with the work that is left, and keep the results."""
        strategy = self._strategy
        if mapper not in self._mappers:
            self._work += REWRITING_A_GATE * source.circuit.gate_count + WORK_AN_OFFER * len(mapper.offers.made)
        # Out of work, cuts stop growing. A circuit's first mapping is the one that must be good.
        is_first = all(attempt.effort.structure != effort.structure for attempt in self._attempts.values())
        most_work = None if is_first else max(self._spare_work(), self._budget // 2)
        slacks = strategy.slacks if 2 * self._work < MOST_BUDGET * strategy.patience else strategy.slacks[:1]
        mappings, work = mapper.map(effort, slacks, most_work, self._promise)
        self._keep(Attempt(effort, source, mapper, mapping) for mapping in mappings)
        self._mappers.add(mapper)
        self._work, self._last_work = self._work + work, work or self._last_work

    def anneal(self, rival: tuple[float, ...], may_inline: bool) -> bool:
        """Find more cuts for the structures that may beat a rival's rank, and anneal their covers. Say if any was."""

        def hopeful() -> Iterator[Attempt]:
            for attempt in self._ranked():
                units = int(attempt.mapping.estimated_units / MOST_ANNEALING_GAIN)
                if self._promise(replace(attempt.mapping, estimated_units=units)) < rival:
                    yield attempt

        left, (structures, depths) = ANNEALING_BUDGET, MOST_ANNEALED
        for best in _first_of_each(hopeful(), lambda attempt: attempt.source.circuit)[:structures]:
            if 2 * left < ANNEALING_BUDGET or not best.mapper.is_worth_annealing(best.mapping):
                break
            for change in BEFORE_ANNEALING:
                effort = best.effort._replace(**change)._replace(inline=may_inline)
                mappings, work = best.mapper.map(effort, self._strategy.slacks, left // 4, self._promise)
                self._keep(replace(best, effort=effort, mapping=mapping) for mapping in mappings)
                left -= work
            own = (attempt for attempt in hopeful() if attempt.mapper is best.mapper)
            starts = [attempt.mapping for attempt in _first_of_each(own, lambda attempt: attempt.mapping.layers)]
            mappings, work = best.mapper.annealed(starts[:depths], left)
            self._keep(replace(best, mapping=mapping) for mapping in mappings)
            left, self._work = left - work, 0
        return left < ANNEALING_BUDGET

    def most_promising(self) -> Iterator[Attempt]:
        """Give the best attempt by its estimate, and as many of the next as there is work left to lay out."""
        attempts = [a for a in self._ranked() if a.mapping.estimated_units <= MOST_UNITS]
        if not attempts:
            raise AffineLogicError(f"the network would have more than the limit of {MOST_UNITS:,} units")
        units = attempts[0].mapping.estimated_units
        require_memory(BYTES_A_UNIT * units, f"laying out about {units:,} units")
        for place, attempt in enumerate(attempts):
            mapping = replace(attempt.mapping, estimated_units=int(attempt.mapping.estimated_units / MOST_ERROR))
            may_win = self._promise(mapping) < self._promise(attempts[0].mapping)
            if not place or (may_win and self._work + 2 * attempt.layout_work <= self._budget):
                self._work += attempt.layout_work
                yield attempt

    def best_of_each_depth(self) -> list[Attempt]:
        return _first_of_each(self._ranked(), lambda attempt: attempt.mapping.layers)

    def sharing_steps(self, attempt: Attempt) -> int:
        """Say how long the cubes of the winning attempt may be annealed."""
        in_time = self._work + attempt.layout_work <= 2 * self._budget
        return SHARING_STEPS_A_UNIT * self._budget * (in_time and len(attempt.mapping.records) < MOST_SHARED_RECORDS)

    def _keep(self, attempts: Iterable[Attempt]) -> None:
        for attempt in attempts:
            summary = attempt.mapping.layers, attempt.mapping.estimated_units, len(attempt.mapping.records)
            self._attempts.setdefault((attempt.source, *summary), attempt)

    def _promise(self, mapping: Mapping) -> tuple[float, ...]:
        return self._goal.rank(mapping.layers + 1, mapping.estimated_units, mapping.estimated_nonzeros)

    def _ranked(self) -> list[Attempt]:
        return sorted(self._attempts.values(), key=lambda attempt: self._promise(attempt.mapping))

    def _best_effort(self) -> Effort:
        return self._ranked()[0].effort if self._attempts else Effort()

    def _spare_work(self) -> int:
        """Leave enough to lay the best attempt out twice, as it is and packed."""
        return self._budget - self._work - (2 * self._ranked()[0].layout_work if self._attempts else 0)


def _first_of_each(attempts: Iterable[Attempt], kind: Callable[[Attempt], Hashable]) -> list[Attempt]:
    firsts: dict[Hashable, Attempt] = {}
    for attempt in attempts:
        firsts.setdefault(kind(attempt), attempt)
    return list(firsts.values())
