"""Try several efforts, for as long as a budget lasts. Work is counted, not timed, so the result never varies."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from affinelogic.compiler import stages
from affinelogic.compiler.cells import digits
from affinelogic.compiler.cells.chosen import Mapping
from affinelogic.compiler.cells.collapse import collapse
from affinelogic.compiler.effort import Effort, Plan
from affinelogic.compiler.goal import Goal
from affinelogic.compiler.map.mapper import Mapper
from affinelogic.compiler.stages import Layout, Rewritten
from affinelogic.compiler.tables.diagrams import Term
from affinelogic.errors import AffineLogicError
from affinelogic.network.network import Network
from affinelogic.network.precision import fits

# A unit of work takes about a microsecond.
BASE_BUDGET, BUDGET_A_GATE, MOST_BUDGET = 250_000, 150, 5_000_000
REWRITING_A_GATE, COVERING_A_GATE, BASE_LAYOUT = 30, 4, 8000
CUT_STEPS_A_UNIT, UNITS_A_COLLAPSE_STEP = 160, 3
COLLAPSE_STEPS = 30_000
PACKED_BITS = (10, 6, 3)
SHARING_STEPS_A_UNIT, MOST_SHARED_RECORDS = 60, 1_000_000

MOST_UNITS = 20_000_000
"""No mapping is built whose cells and pass-throughs, before packing, are estimated at more."""


@dataclass(frozen=True, eq=False)
class Attempt:
    effort: Effort
    source: Rewritten
    mapping: Mapping

    def promise(self, goal: Goal) -> tuple[float, ...]:
        return goal.rank(self.mapping.layers + 1, self.mapping.estimated_units, self.mapping.estimated_nonzeros)

    @property
    def layout_work(self) -> int:
        return BASE_LAYOUT + len(self.mapping.records) + 2 * self.mapping.estimated_units


class Built(NamedTuple):
    layout: Layout
    network: Network


class Portfolio:
    """The networks found for one circuit, with cells whose sums stay within `reach`."""

    def __init__(self, source: Rewritten, ports: int, reach: int, precision: str, progress: Callable[[str], None]):
        self.source, self.ports, self.reach, self.precision, self.progress = source, ports, reach, precision, progress
        self.networks: list[Network] = []
        self._work = 0
        self._attempts: dict[object, Attempt] = {}
        self._mapped: set[object] = set()
        self._summed, self._prepared, self._mapper = cache(self._sum), cache(self._prepare), cache(self._make_mapper)
        self._cones, self._built = cache(self._collapse), cache(self._build)

    def explore(self, plan: Plan, goal: Goal) -> None:
        """Map with each change of the plan, build the most promising mappings, and polish the best of those."""
        budget = plan.patience * min(BASE_BUDGET + BUDGET_A_GATE * self.source.circuit.gate_count, MOST_BUDGET)
        self._work = 0
        self._map_changes(plan, goal, budget)
        ranks: dict[Attempt, tuple[float, ...]] = {}
        for place, attempt in enumerate(sorted(self._attempts.values(), key=lambda attempt: attempt.promise(goal))):
            if attempt.mapping.estimated_units > MOST_UNITS:
                if not self.networks and not place:
                    raise AffineLogicError(f"the network would have more than the limit of {MOST_UNITS:,} units")
            elif not place or self._work + 2 * attempt.layout_work <= budget:
                built = self._built(attempt, 0)
                ranks |= {attempt: goal.rank_of(built.network)} if built else {}
        if ranks:
            self._polish(min(ranks, key=ranks.__getitem__), goal, budget)

    def _map_changes(self, plan: Plan, goal: Goal, budget: int) -> None:
        last_work = 0
        for change in plan.changes:
            best = min(self._attempts.values(), key=lambda attempt: attempt.promise(goal), default=None)
            spare = budget - self._work - (2 * best.layout_work if best else 0)
            if last_work and last_work > spare:
                break
            effort = (best.effort if best else Effort())._replace(**change)
            last_work = self._map(effort, plan, max(spare, budget // 2)) or last_work

    def _polish(self, attempt: Attempt, goal: Goal, budget: int) -> None:
        results = [self._built(attempt, 0)]
        if self._work + attempt.layout_work <= 2 * budget and len(attempt.mapping.records) < MOST_SHARED_RECORDS:
            results.append(self._built(attempt, SHARING_STEPS_A_UNIT * budget))
        layout = min(filter(None, results), key=lambda result: goal.rank_of(result.network)).layout
        # The read-out of an unpacked bit is as large as its pack, and the next cell multiplies it: it may not fit.
        for bits in (bits for bits in PACKED_BITS if 2 << bits <= self.reach):
            packed = stages.pack(layout, self.reach, bits)
            if packed is None or self._keep(packed):
                break

    def _map(self, effort: Effort, plan: Plan, most_work: int) -> int:
        """Returns the work of the mapping itself: none, if it would repeat an earlier one."""
        source = self._prepared(self._summed(effort.counter_span), effort.restructure)
        mapper = self._mapper(source)
        cones = self._cones(mapper, plan.patience) if effort.most_cubes else {}
        cones = {node: terms for node, terms in cones.items() if len(terms) <= effort.most_cubes}
        sums = tuple(digits.stages(total, effort.widest_sum) for total, _ in mapper.wide_sums)
        sizes = effort.most_units, effort.most_sum_units * mapper.is_sum.any(), sum(map(len, cones.values()))
        if (source, sums, sizes, plan.slacks) in self._mapped:
            return 0
        self._mapped.add((source, sums, sizes, plan.slacks))
        self.progress(f"mapping {source.circuit.gate_count:,} gates onto cells of up to {effort.most_units} units")
        # Out of work, cuts stop growing. The first mapping is the one that must be good, and its cells are small.
        most_steps = CUT_STEPS_A_UNIT * most_work if self._attempts else 1 << 60
        slacks = plan.slacks if 2 * self._work < MOST_BUDGET * plan.patience else plan.slacks[:1]
        mappings, steps = mapper.map(effort, cones, slacks, most_steps)
        for mapping in mappings:
            summary = source, mapping.layers, mapping.estimated_units, len(mapping.records)
            self._attempts.setdefault(summary, Attempt(effort, source, mapping))
        work = steps // CUT_STEPS_A_UNIT + COVERING_A_GATE * source.circuit.gate_count * len(mappings)
        self._work += work
        return work

    def _sum(self, counter_span: int) -> Rewritten:
        if counter_span != Effort().counter_span and self._summed(Effort().counter_span) is self.source:
            return self.source
        self.progress("rebuilding sums and chains")
        return stages.add_in_columns(self.source, self.reach, counter_span)

    def _prepare(self, source: Rewritten, restructure: bool) -> Rewritten:
        if not restructure and len(self._prepared(source, True).rewrites) == len(source.rewrites):
            return self._prepared(source, True)
        return stages.prepare(source, self.reach, restructure)

    def _make_mapper(self, source: Rewritten) -> Mapper:
        self._work += REWRITING_A_GATE * source.circuit.gate_count
        return Mapper(source.circuit, self.reach, self.ports)

    def _collapse(self, mapper: Mapper, patience: int) -> dict[int, list[Term]]:
        self.progress("collapsing cones")
        cones, steps = collapse(mapper.circuit, 256 * patience**2, COLLAPSE_STEPS * patience)
        self._work += UNITS_A_COLLAPSE_STEP * steps
        return {
            node: terms
            for node, terms in cones.items()
            if all(max(abs(weight), len(cube)) <= self.reach for weight, cube in terms)
        }

    def _build(self, attempt: Attempt, sharing_steps: int) -> Built | None:
        self.progress(f"placing cells in {attempt.mapping.layers:,} layers")
        self._work += attempt.layout_work
        return self._keep(stages.lay_out(attempt.source, attempt.mapping, self.ports, sharing_steps))

    def _keep(self, layout: Layout) -> Built | None:
        network = stages.multiply_out(layout, self.precision)
        if not fits(network, self.precision):
            return None
        self.networks.append(network)
        return Built(layout, network)
