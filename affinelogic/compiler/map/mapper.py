"""Cover a circuit with cells."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.cells.chosen import Mapping
from affinelogic.compiler.cells.digits import stages
from affinelogic.compiler.cells.exclusive import exclusive_ors
from affinelogic.compiler.effort import Effort
from affinelogic.compiler.extract.adders import Adder, find_adders
from affinelogic.compiler.map import cuts
from affinelogic.compiler.map.cover import cover
from affinelogic.compiler.map.frontiers import frontiers
from affinelogic.compiler.map.seeds import by_node, cube_seeds, gate_seeds, sum_bit_terms
from affinelogic.compiler.rewriter import count_uses
from affinelogic.compiler.speed import run
from affinelogic.compiler.tables.diagrams import Term
from affinelogic.logic.circuit import TRUE, Circuit, Op
from affinelogic.logic.graph import Gate, gates_of
from affinelogic.program.builder import stretches
from affinelogic.program.program import Lists
from affinelogic.search.census.lookup import unit_counts

Array = NDArray[np.int64]

LEAST_REACH_FOR_SEARCHED_CELLS = 16
WIDE_BEAM, NARROW_BEAM, MOST_GATES_FOR_WIDE_BEAM = 6, 3, 10_000
"""The sums of cubes kept for each node. Half as many cost about 1% in units, and take a third of the time."""
LITERAL_COST = cuts.UNIT // 64
"""What a weight costs beside a unit."""
HORIZON = 64 * cuts.UNIT
"""How much of the cost of its cone a shared node passes on to its readers."""
POOL_LITERALS = 1 << 23
"""A cut's literals are limited to this over the number of gates, so that memory is linear in the circuit."""


class Mapper:
    """Maps one circuit at any effort. `reach` bounds the sums inside a cell."""

    def __init__(self, circuit: Circuit, reach: int, ports: int) -> None:
        self.circuit, self.reach = circuit, reach
        gates = gates_of(circuit)
        self.readers = np.maximum(count_uses(gates, circuit.output_literals.tolist()), 1)
        self.is_sum = np.isin(circuit.ops, (Op.XOR, Op.THRESHOLD, Op.SUM_BIT))
        other_fanins = np.append(0, np.cumsum(~self.is_sum[circuit.fanins >> 1]))[circuit.starts]
        self.is_sum[circuit.first_gate :] |= np.diff(other_fanins)[circuit.first_gate :] == 0
        plain = circuit.output_literals[:ports][circuit.output_literals[:ports] % 2 == 0] >> 1
        self.in_head = np.bincount(plain, minlength=circuit.node_count) == self.readers
        self.exclusive = exclusive_ors(gates)
        ors = {node: [(1, []), *((-1, [x ^ 1]) for x in gates[node].fanins)] for node in self.exclusive}
        adders = {node: found[0] for node, found in find_adders(circuit).items()}
        sum_bits = {node: sum_bit_terms(adder) for node, adder in adders.items()}
        self.seeds = [*gate_seeds(circuit), cube_seeds(sum_bits), cube_seeds(ors, cuts.EXCLUSIVE)]
        self.order = _carries_first(circuit, adders)
        self.wide_sums = _wide_sums(gates)

    def map(
        self, effort: Effort, cones: dict[int, list[Term]], slacks: Sequence[int], work: int
    ) -> tuple[list[Mapping], int]:
        """A mapping for each slack, and the work done, which stops soon after `work`.

        `cones` are further cells to choose from, in terms of the inputs.
        """
        circuit = self.circuit
        largest = max(effort.most_units, effort.most_sum_units)
        beam = WIDE_BEAM if circuit.gate_count <= MOST_GATES_FOR_WIDE_BEAM else NARROW_BEAM
        most_literals = max(POOL_LITERALS // max(circuit.gate_count, 1024), 48, 2 * largest)
        limits = np.array([largest, most_literals, self.reach, beam, LITERAL_COST, HORIZON, work])
        nodes = np.zeros((circuit.node_count, cuts.NODE_FIELDS), np.int64)
        nodes[:, cuts.READERS] = self.readers
        nodes[:, cuts.LARGEST_CELL] = np.where(self.is_sum, effort.most_sum_units, effort.most_units)
        nodes[:, cuts.IN_HEAD] = self.in_head
        small_units = _small_units(self.reach >= LEAST_REACH_FOR_SEARCHED_CELLS)
        seeds, starts = self._seeds(effort.widest_sum, cones)
        pool = run(cuts.enumerate_cuts, circuit)(self.order, seeds, starts, small_units, limits, nodes)
        return [self._cover(pool, nodes, slack, effort.widest_sum) for slack in slacks], work - int(limits[cuts.WORK])

    def _seeds(self, widest_sum: int, cones: dict[int, list[Term]]) -> tuple[Array, Array]:
        seeds, starts = by_node([*self.seeds, cube_seeds(cones, cuts.WHOLE_CONE)], self.circuit.node_count)
        for (total, digits), nodes in self.wide_sums.items():
            units, early = stages(total, widest_sum)
            seeds[starts[nodes] + cuts.UNITS] = units * cuts.UNIT // digits
            seeds[starts[nodes] + cuts.DELAY] = 1 + len(early)
        return seeds, starts

    def _cover(self, pool: Array, nodes: Array, slack: int, widest_sum: int) -> Mapping:
        circuit = self.circuit
        chosen = np.full(circuit.node_count, -1, np.int64)
        outputs = circuit.output_literals >> 1
        layers, units = run(cover, circuit)(pool, self.order, nodes, outputs, slack, HORIZON, chosen)
        starts = np.zeros(circuit.node_count + 1, np.int64)
        items = run(frontiers, circuit)(pool, chosen, circuit.starts, circuit.fanins, starts)
        needed = chosen >= 0
        lengths = pool[chosen[needed] + cuts.LEAVES]
        records = pool[stretches(chosen[needed], lengths)]
        chosen[needed] = np.cumsum(lengths) - lengths
        cells = records, self.order, chosen, Lists(starts, items), self.exclusive
        return Mapping(circuit, self.reach, widest_sum, *cells, int(layers), int(units))


def _carries_first(circuit: Circuit, adders: dict[int, Adder]) -> Array:
    """The gates in order, but with each adder's carry before the sum bit that is read off it."""
    turns = list(range(0, 2 * circuit.node_count, 2))
    for node, adder in adders.items():
        turns[adder.carry >> 1] = min(turns[adder.carry >> 1], 2 * node - 1)
    return np.argsort(turns, kind="stable")[circuit.first_gate :]


def _wide_sums(gates: list[Gate]) -> dict[tuple[int, int], list[int]]:
    """The nodes that may be read in stages, by the range of their sum and the number of digits that share it."""
    sums = defaultdict(list)
    for node, (op, fanins, weights, _) in enumerate(gates):
        if op == Op.SUM_BIT or (len(fanins) > 4 and op == Op.XOR):
            total = sum(weights[fanins.count(TRUE) :])
            sums[total, max(total.bit_length(), 1) if op == Op.SUM_BIT else 1].append(node)
    return sums


@cache
def _small_units(searched: bool) -> Array:
    return unit_counts().astype(np.int64) if searched else np.full(1 << 16, 1 << 16, np.int64)
