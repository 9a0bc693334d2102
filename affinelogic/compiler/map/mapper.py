"""Cover a circuit with cells."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from math import ceil

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.cells.cubes import LEAST_REACH_FOR_SEARCHED_CELLS
from affinelogic.compiler.cells.kinds import KINDS
from affinelogic.compiler.cells.offers import Offers
from affinelogic.compiler.division.array import Division
from affinelogic.compiler.division.recovery import hollowed
from affinelogic.compiler.effort import Effort
from affinelogic.compiler.extract.adders import find_adders
from affinelogic.compiler.map import cuts
from affinelogic.compiler.map.choices import Choices
from affinelogic.compiler.map.cover import cover
from affinelogic.compiler.map.frontiers import frontiers
from affinelogic.compiler.map.mapping import Covering, Mapping, gate_of
from affinelogic.compiler.map.offered import OfferedCuts
from affinelogic.compiler.map.order import topological_order
from affinelogic.compiler.map.seeds import by_node, cube_seeds, gate_seeds, sum_bit_terms
from affinelogic.compiler.rewriter import uses_of
from affinelogic.compiler.speed import run
from affinelogic.logic.circuit import Circuit, Op
from affinelogic.logic.graph import Gate, gates_of
from affinelogic.program.program import Lists, stretches
from affinelogic.search.census.lookup import unit_counts

Array = NDArray[np.int64]
Rank = Callable[[Mapping], tuple[float, ...]]

NARROW_BEAM, MOST_GATES_FOR_WIDE_BEAM = 3, 10_000
"""A circuit with more gates keeps only so many sums of cubes for each node, whatever the effort."""
FEWEST_ANNEALED_UNITS, MOST_ANNEALED_LAYERS, LEAST_SHARE_OF_CUBES = 40, 8, 0.25
"""A smaller cover is not worth the wait for machine code. Annealing knows nothing of packing, which matters in a deeper
one, and has little to choose from if fewer of the cells' units are cubes."""
MOST_KEPT = 1 << 24
"""The pool of cuts for annealing takes at most 128 MB."""
HORIZON = 64 * cuts.UNIT
"""How much of the cost of its cone a shared node passes on to its readers."""
COVERING_A_GATE, CUT_STEPS_A_UNIT = 4, 160
"""The measured rates between steps and the portfolio's units of work."""
FEW_GATES, MOST_DEADLINES, UNLIMITED_SLACK = 3000, 10, 1 << 20
"""Covering so few gates is quick, so depths are tried all the way to that of the smallest cover."""
MANY_GATES, MANY_LAYERS, LEAST_SHARE_OF_UNITS = 20_000, 100, 0.95
"""In so large and deep a circuit, more layers are tried only if a cover with this share of the units would win."""
MOST_LAYERS_FOR_CRITICAL = 24
"""In a deeper circuit nearly every gate is critical."""
POOL_LITERALS = 1 << 23
"""A cut's literals are limited to this over the number of gates, so that memory is linear in the circuit."""


class Mapper:
    """Maps one circuit at any effort. `reach` bounds the sums inside a cell."""

    def __init__(
        self,
        circuit: Circuit,
        reach: int,
        ports: int,
        divisions: tuple[Division, ...] = (),
        most_cubes: int = 0,
        source: Circuit | None = None,
    ) -> None:
        self.circuit, self.reach = circuit, reach
        gates = gates_of(circuit := hollowed(circuit, divisions))
        adders = {node: found[0] for node, found in find_adders(circuit).items()}
        ends = circuit.output_literals[:ports]
        ends = ends[~np.isin(ends >> 1, [adder.carry >> 1 for adder in adders.values()])]  # sum bits read these
        readers = np.maximum(uses_of(circuit), 1)
        plain, negated = (np.bincount(ends[ends % 2 == sign] >> 1, minlength=len(gates)) == readers for sign in (0, 1))
        heads = {node: bool(negated[node]) for node in np.flatnonzero(plain | negated).tolist()}
        self.offers = offers = Offers(circuit, reach, heads, divisions, most_cubes, source)
        for offer in KINDS:
            offer(offers)
        self.offered = offered = OfferedCuts(offers)
        leaves = offered.leaves | {n: [*offered.leaves.get(n, ()), adder.carry >> 1] for n, adder in adders.items()}
        self.order, given_up = topological_order(gates, circuit.first_gate, offers.node_count, leaves)
        offered.give_up(given_up)
        self.order = self.order[~np.isin(self.order, np.setdiff1d(np.flatnonzero(circuit.ops == Op.INPUT), [*leaves]))]
        sum_bits = {n: sum_bit_terms(adder) for n, adder in adders.items() if (n, adder.carry >> 1) not in given_up}
        self.seeds = [*gate_seeds(circuit), cube_seeds(sum_bits)]

        self.nodes = np.zeros((offers.node_count, cuts.NODE_FIELDS), np.int64)
        read = np.array([leaf for each in offered.leaves.values() for leaf in set(each)], np.int64)
        self.nodes[:, cuts.READERS] = np.bincount(read, minlength=offers.node_count).clip(1)
        self.nodes[: len(gates), cuts.READERS], self.nodes[: len(gates), cuts.IN_HEAD] = readers, plain
        self.is_critical = np.zeros(len(gates), bool)
        """The gates behind the outputs that came last in some mapping so far."""
        self.is_sum = np.isin(circuit.ops, (Op.XOR, Op.THRESHOLD, Op.SUM_BIT))
        other_fanins = np.append(0, np.cumsum(~self.is_sum[circuit.fanins >> 1]))[circuit.starts]
        self.is_sum[circuit.first_gate :] |= np.diff(other_fanins)[circuit.first_gate :] == 0
        self._tried: set[object] = set()
        self._keeps_cuts = circuit.gate_count <= FEW_GATES
        self._pool, self._inlined = np.zeros(1, np.int64), dict[int, Gate]()
        self._was_chosen = np.zeros(offers.node_count, bool)
        """The nodes of all covers so far. Annealing is 0.5% worse without the others, and twice as fast."""
        self._stretches: list[Array] = []
        """The first and last cut of each node, in each enumeration whose cuts are still in the pool."""

    def map(
        self, effort: Effort, slacks: tuple[int, ...], most_work: int | None, rank: Rank
    ) -> tuple[list[Mapping], int]:
        """Return a mapping for each slack as long as they get better, and the work done. A repeat gives none."""
        circuit = self.circuit
        affordable = self.offered.affordable(effort.layer_price, effort.tables)
        largest_cells = np.where(self.is_sum, effort.most_sum_units, effort.most_units)
        largest_cells[self.is_critical] = largest_cells[self.is_critical].clip(effort.most_critical_units)
        largest_cells[list(self.offers.tabulated)] = 0
        summary = (
            affordable.tobytes(),
            largest_cells[circuit.first_gate :].tobytes(),
            slacks,
            effort.inline,
            effort.beam,
        )
        if summary in self._tried:
            return [], 0
        self._tried.add(summary)
        work = 1 << 60 if most_work is None else CUT_STEPS_A_UNIT * most_work
        largest = max(effort.most_units, effort.most_sum_units, effort.most_critical_units)
        beam = effort.beam if circuit.gate_count <= MOST_GATES_FOR_WIDE_BEAM else NARROW_BEAM
        most_literals = max(POOL_LITERALS // max(circuit.gate_count, 1024), 48, 2 * largest)
        limits = np.array([largest, most_literals, self.reach, beam, HORIZON, effort.inline, work])
        nodes = self.nodes.copy()
        nodes[: circuit.node_count, cuts.LARGEST_CELL] = largest_cells
        small_units = _small_units(self.reach >= LEAST_REACH_FOR_SEARCHED_CELLS)
        seeds = by_node([*self.seeds, self.offered.seeds.only(affordable)], len(nodes))
        pool = run(cuts.enumerate_cuts, circuit)(self._pool, self.order, *seeds, small_units, limits, nodes)
        self._note(pool, nodes)
        self._mark_critical(nodes[:, cuts.ARRIVAL].tolist())
        mappings = self._covers(pool, nodes, slacks, rank)
        growing = (work - int(limits[cuts.WORK])) // CUT_STEPS_A_UNIT
        return mappings, growing + COVERING_A_GATE * circuit.gate_count * len(mappings)

    def is_worth_annealing(self, mapping: Mapping) -> bool:
        starts = mapping.chosen[mapping.chosen >= 0]
        kinds, nodes, units = (mapping.records[starts + field] for field in (cuts.KIND, cuts.NODE, cuts.UNITS))
        is_two_level = (kinds == cuts.OFFERED) & np.isin(nodes, self.circuit.output_literals >> 1)
        is_logic = units[(kinds == cuts.CUBES) | is_two_level].sum() >= LEAST_SHARE_OF_CUBES * units.sum()
        is_fit = mapping.estimated_units >= FEWEST_ANNEALED_UNITS and mapping.layers <= MOST_ANNEALED_LAYERS
        return bool(self._keeps_cuts and is_fit and is_logic)

    def annealed(self, starts: list[Mapping], most_work: int) -> tuple[list[Mapping], int]:
        """Improve mappings in turn with the cuts of all efforts so far, while work is left. Also give the work done."""
        if not self._keeps_cuts or not starts:
            return [], 0
        order = self.order[self._was_chosen[self.order]]
        covers, stretches = [mapping.cover for mapping in starts], np.stack(self._stretches, 1)[order].tolist()
        choices = Choices(self._pool, dict(zip(order.tolist(), stretches, strict=True)), self.offers, covers)
        mappings, work = list[Mapping](), choices.work(0)
        for start in covers:
            if not mappings or work + choices.work(start.layers) <= most_work:
                mappings.append(self._mapping(self._pool, choices.annealed(start)))
                work += choices.work(start.layers)
        return mappings, work

    def _note(self, pool: Array, nodes: Array) -> None:
        """Keep the cuts of an enumeration for annealing, until there are too many, and note the inlined ones."""
        self._keeps_cuts &= len(pool) <= MOST_KEPT
        if self._keeps_cuts:
            self._pool = pool
            self._stretches.append(nodes[:, [cuts.FIRST_CUT, cuts.LAST_CUT]])
        else:  # the same places will hold other cuts, and earlier mappings still need theirs
            self._pool, self._inlined = np.zeros(1, np.int64), {}
        for cut in nodes[nodes[:, cuts.INLINED] > 0, cuts.INLINED].tolist():
            record = pool[cut : cut + pool[cut + cuts.LEAVES]].tolist()
            self._inlined[len(nodes) + cut] = gate_of(record[cuts.KIND], record[cuts.PARAMETER], record[cuts.HEADER :])

    def _mark_critical(self, arrivals: list[int]) -> None:
        """Mark the latest outputs, and the fan-ins that are at most a layer earlier than a marked gate."""
        gates, outputs = self.offers.gates, (self.circuit.output_literals >> 1).tolist()
        latest = max((arrivals[node] for node in outputs), default=0)
        pending, found = [node for node in outputs if arrivals[node] == latest <= MOST_LAYERS_FOR_CRITICAL], set()
        while pending:
            if (node := pending.pop()) not in found:
                found.add(node)
                pending += [x >> 1 for x in gates[node].fanins if arrivals[x >> 1] >= arrivals[node] - 1]
        self.is_critical[list(found)] = True

    def _covers(self, pool: Array, nodes: Array, slacks: tuple[int, ...], rank: Rank) -> list[Mapping]:
        """Cover in the fewest layers, and then in more."""
        mappings = [self._cover(pool, nodes, 0)]
        fewest = mappings[0].layers
        if self.circuit.gate_count <= FEW_GATES and len(slacks) > 1:
            smallest = self._cover(pool, nodes, UNLIMITED_SLACK)
            # No cover is better than one as small as the smallest, at its own depth.
            steps = np.unique(np.geomspace(1, max(smallest.layers - fewest, 1), MOST_DEADLINES).astype(int))
            for more in steps[steps < smallest.layers - fewest].tolist():
                if more == 1 or rank(replace(smallest, layers=fewest + more)) < min(map(rank, mappings)):
                    mappings.append(self._cover(pool, nodes, more))
            return [*mappings, smallest]
        for more in sorted({ceil(fewest * slack / 100) for slack in slacks} - {0}):
            if self.circuit.gate_count > MANY_GATES and fewest > MANY_LAYERS:
                units = int(LEAST_SHARE_OF_UNITS * mappings[-1].estimated_units)
                if rank(replace(mappings[-1], layers=fewest + more, estimated_units=units)) >= rank(mappings[-1]):
                    break
            mappings.append(self._cover(pool, nodes, more))
            if rank(mappings[-1]) >= rank(mappings[-2]):
                break
        return mappings

    def _cover(self, pool: Array, nodes: Array, slack: int) -> Mapping:
        chosen, times, outputs = *np.full((2, len(nodes)), [[-1], [0]]), self.circuit.output_literals >> 1
        layers, units = run(cover, self.circuit)(pool, self.order, nodes, outputs, slack, HORIZON, chosen, times)
        return self._mapping(pool, Covering(chosen, times, int(layers), int(units), {}))

    def _mapping(self, pool: Array, found: Covering) -> Mapping:
        circuit, chosen = self.circuit, found.chosen.copy()
        starts = np.zeros(circuit.node_count + 1, np.int64)
        grown = chosen[: circuit.node_count].copy()
        grown[np.flatnonzero(grown >= 0)[pool[grown[grown >= 0] + cuts.KIND] == cuts.OFFERED]] = -1
        items = run(frontiers, circuit)(pool, grown, circuit.starts, circuit.fanins, starts)
        self._was_chosen |= (needed := chosen >= 0)
        lengths = pool[chosen[needed] + cuts.LEAVES]
        records = pool[stretches(chosen[needed], lengths)]
        chosen[needed] = np.cumsum(lengths) - lengths
        kinds, parameters = (records[chosen[needed] + field] for field in (cuts.KIND, cuts.PARAMETER))
        weights = (
            len(records) - cuts.HEADER * len(lengths) + self.offered.weights[parameters[kinds == cuts.OFFERED]].sum()
        )
        cells = records, self.order, chosen, Lists(starts, items), self.offers, self._inlined, found
        return Mapping(circuit, self.reach, *cells, found.layers, found.units, int(weights + found.units))


@cache
def _small_units(searched: bool) -> Array:
    return unit_counts().astype(np.int64) if searched else np.full(1 << 16, 1 << 16, np.int64)
