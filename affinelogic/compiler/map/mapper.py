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
from affinelogic.compiler.map.cover import cover
from affinelogic.compiler.map.frontiers import frontiers
from affinelogic.compiler.map.mapping import Mapping
from affinelogic.compiler.map.offered import OfferedCuts
from affinelogic.compiler.map.order import topological_order
from affinelogic.compiler.map.seeds import by_node, cube_seeds, gate_seeds, sum_bit_terms
from affinelogic.compiler.rewriter import uses_of
from affinelogic.compiler.speed import run
from affinelogic.logic.circuit import Circuit, Op
from affinelogic.logic.graph import gates_of
from affinelogic.program.program import Lists, stretches
from affinelogic.search.census.lookup import unit_counts

Array = NDArray[np.int64]
Rank = Callable[[Mapping], tuple[float, ...]]

WIDE_BEAM, NARROW_BEAM, MOST_GATES_FOR_WIDE_BEAM = 6, 3, 10_000
"""The sums of cubes kept for each node. Half as many cost about 1% in units, and take a third of the time."""
LITERAL_COST = cuts.UNIT // 64
"""What a weight costs beside a unit."""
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
        self, circuit: Circuit, reach: int, ports: int, divisions: tuple[Division, ...] = (), most_cubes: int = 0
    ) -> None:
        self.circuit, self.reach = circuit, reach
        gates = gates_of(circuit := hollowed(circuit, divisions))
        adders = {node: found[0] for node, found in find_adders(circuit).items()}
        ends = circuit.output_literals[:ports]
        ends = ends[~np.isin(ends >> 1, [adder.carry >> 1 for adder in adders.values()])]  # sum bits read these
        readers = np.maximum(uses_of(circuit), 1)
        plain, negated = (np.bincount(ends[ends % 2 == sign] >> 1, minlength=len(gates)) == readers for sign in (0, 1))
        heads = {node: bool(negated[node]) for node in np.flatnonzero(plain | negated).tolist()}
        self.offers = offers = Offers(circuit, reach, heads, divisions, most_cubes)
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

    def map(
        self, effort: Effort, slacks: tuple[int, ...], most_work: int | None, rank: Rank
    ) -> tuple[list[Mapping], int]:
        """Return a mapping for each slack as long as they get better, and the work done. A repeat gives none."""
        circuit = self.circuit
        affordable = self.offered.affordable(effort.layer_price, effort.tables)
        largest_cells = np.where(self.is_sum, effort.most_sum_units, effort.most_units)
        largest_cells[self.is_critical] = largest_cells[self.is_critical].clip(effort.most_critical_units)
        largest_cells[list(self.offers.tabulated)] = 0
        summary = affordable.tobytes(), largest_cells[circuit.first_gate :].tobytes(), slacks
        if summary in self._tried:
            return [], 0
        self._tried.add(summary)
        work = 1 << 60 if most_work is None else CUT_STEPS_A_UNIT * most_work
        largest = max(effort.most_units, effort.most_sum_units, effort.most_critical_units)
        beam = WIDE_BEAM if circuit.gate_count <= MOST_GATES_FOR_WIDE_BEAM else NARROW_BEAM
        most_literals = max(POOL_LITERALS // max(circuit.gate_count, 1024), 48, 2 * largest)
        limits = np.array([largest, most_literals, self.reach, beam, LITERAL_COST, HORIZON, work])
        nodes = self.nodes.copy()
        nodes[: circuit.node_count, cuts.LARGEST_CELL] = largest_cells
        small_units = _small_units(self.reach >= LEAST_REACH_FOR_SEARCHED_CELLS)
        seeds, starts = by_node([*self.seeds, self.offered.seeds.only(affordable)], len(nodes))
        pool = run(cuts.enumerate_cuts, circuit)(self.order, seeds, starts, small_units, limits, nodes)
        self._mark_critical(nodes[:, cuts.ARRIVAL].tolist())
        mappings = self._covers(pool, nodes, slacks, rank)
        growing = (work - int(limits[cuts.WORK])) // CUT_STEPS_A_UNIT
        return mappings, growing + COVERING_A_GATE * circuit.gate_count * len(mappings)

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
        circuit = self.circuit
        chosen = np.full(len(nodes), -1, np.int64)
        outputs = circuit.output_literals >> 1
        layers, units = run(cover, circuit)(pool, self.order, nodes, outputs, slack, HORIZON, chosen)
        starts = np.zeros(circuit.node_count + 1, np.int64)
        grown = chosen[: circuit.node_count].copy()
        grown[np.flatnonzero(grown >= 0)[pool[grown[grown >= 0] + cuts.KIND] == cuts.OFFERED]] = -1
        items = run(frontiers, circuit)(pool, grown, circuit.starts, circuit.fanins, starts)
        needed = chosen >= 0
        lengths = pool[chosen[needed] + cuts.LEAVES]
        records = pool[stretches(chosen[needed], lengths)]
        chosen[needed] = np.cumsum(lengths) - lengths
        kinds, parameters = (records[chosen[needed] + field] for field in (cuts.KIND, cuts.PARAMETER))
        weights = (
            len(records) - cuts.HEADER * len(lengths) + self.offered.weights[parameters[kinds == cuts.OFFERED]].sum()
        )
        cells = records, self.order, chosen, Lists(starts, items), self.offers
        return Mapping(circuit, self.reach, *cells, int(layers), int(units), int(weights + units))


@cache
def _small_units(searched: bool) -> Array:
    return unit_counts().astype(np.int64) if searched else np.full(1 << 16, 1 << 16, np.int64)
