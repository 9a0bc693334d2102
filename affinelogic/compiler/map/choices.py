"""All the cuts that were found for a circuit, as one graph of sums and units in which annealing looks for a cover.

`cover.py` only estimates what cells share and what waits. Here each cube and each partial sum is a value of its own,
as it is for the scheduler, so the count is close to that of the network.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.cells.gated_sums import Factored, factorings
from affinelogic.compiler.cells.offers import Offers
from affinelogic.compiler.map import annealing, cuts
from affinelogic.compiler.map.annealing import FIRST_LAYER, FIRST_OPTION, LAST_LAYER, OPTION, USES
from affinelogic.compiler.map.mapping import Covering, cubes_of
from affinelogic.jit import compiled

Array = NDArray[np.int64]

HOT, COLD, SWEEPS = 0.8, 0.1, 30
"""The first and last temperatures, in units. Ten times the sweeps gain under 1%."""
LEAST_SHARE = 10
"""Each sweep draws the sixteenths of a price that a reader bears, since others may come to share it."""
NOISES = 4099
"""So many random numbers are used over and over. A prime keeps them from falling in step with a circuit's slices."""
READS_A_UNIT = 6
"""In the portfolio's unit of work, all the sweeps get through so many operands in one layer."""
NO_CUT = -1


class Option(NamedTuple):
    cost: int
    delay: int
    reads: list[int]
    cut: int = NO_CUT
    factored: Factored | None = None


class Choices:
    """The values of some cuts. Early operands are summed first, where early is as in the first cover."""

    def __init__(
        self, pool: Array, stretches: dict[int, list[list[int]]], offers: Offers, covers: list[Covering]
    ) -> None:
        """For each node, in topological order, give the stretches of the pool that hold its cuts."""
        self._pool, self._offers = pool.data, offers
        self._rows: list[tuple[int, int, int, int]] = []
        self._reads: list[int] = []
        self._cuts: list[int] = []
        self._factored: dict[int, Factored] = {}
        self._starts: list[int] = []
        self._earliest: list[int] = []
        self._times: list[int] = []
        self._atoms: dict[Hashable, int] = {}
        self._option_of: dict[int, int] = {}
        self._of_node = {node: self._value([], 0) for node in range(offers.circuit.first_gate)}
        times, chosen = covers[0].times.tolist(), {cut for cover in covers for cut in cover.chosen.tolist()}
        for node, own in stretches.items():
            options = [option for cut in self._distinct(own, chosen) for option in self._options(cut)]
            self._of_node[node] = self._value(options, times[node], node not in offers.groups)
        outputs = [self._of_node[node] for node in (offers.circuit.output_literals >> 1).tolist() if node]
        self._value([Option(0, 0, outputs)], 0, False)

    def work(self, layers: int) -> int:
        """Give the work of annealing in so many layers. With none, it is that of building the graph."""
        return len(self._reads) * (layers or READS_A_UNIT) // READS_A_UNIT

    def annealed(self, start: Covering) -> Covering:
        """Find a cover in as many layers as one of those that were given."""
        options, reads = np.array([*self._rows, (0, 0, 0, len(self._reads))]), np.array(self._reads)
        values = np.full((len(self._starts) + 1, 3), start.layers)
        values[:, FIRST_OPTION], values[:-2, FIRST_LAYER] = [*self._starts, len(self._rows)], self._earliest[:-1]
        inputs = self._offers.circuit.first_gate
        slots = np.zeros((len(values), start.layers + 1, 3), np.int64)
        values[:inputs, FIRST_LAYER], slots[:inputs, 0, USES], slots[:, :, OPTION] = 1, 1, values[:, [FIRST_OPTION]]
        for node in np.flatnonzero(start.chosen >= 0).tolist():
            value = self._of_node[node]
            slots[value, :, OPTION] = self._option_of[start.chosen[node]]
            if node not in self._offers.groups:
                slots[value, start.times[node] + 1 :, OPTION] = values[value + 1, FIRST_OPTION] - 1
        _anneal(values, options, reads, slots.reshape(-1, 3))

        # A value may be computed in several layers, but a program has it once.
        is_used, chosen, times = slots[:, :, USES] > 0, np.full_like(start.chosen, -1), start.times.copy()
        nodes, own = np.array(list(self._of_node.items())).T
        nodes, own = (each[is_used[own].any(axis=1)] for each in (nodes, own))
        times[nodes] = is_used[own].argmax(axis=1)
        taken = slots[own, times[nodes], OPTION]
        chosen[nodes] = np.array(self._cuts)[taken]
        pairs = zip(nodes.tolist(), taken.tolist(), strict=True)
        factored = {node: self._factored[option] for node, option in pairs if option in self._factored}
        is_used[:inputs, 0] = False
        units = (options[slots[is_used][:, OPTION], annealing.COST] // cuts.UNIT).sum()
        return Covering(chosen, times, start.layers, int(units), factored)

    def _distinct(self, stretches: list[list[int]], chosen: set[int]) -> Iterable[int]:
        """List the cuts of some stretches. Those that are found again are left out, unless they are chosen."""
        pool, distinct = self._pool, dict[Hashable, int]()
        for cut, stop in stretches:
            while cut < stop:
                key = pool[cut + cuts.KIND], pool[cut + cuts.PARAMETER], pool[cut + cuts.HASH]
                distinct.setdefault(cut if cut in chosen else key, cut)
                cut += pool[cut + cuts.END]
        return distinct.values()

    def _options(self, cut: int) -> list[Option]:
        pool, of_node = self._pool, self._of_node
        kind, parameter, delay, units = (pool[cut + x] for x in (cuts.KIND, cuts.PARAMETER, cuts.DELAY, cuts.UNITS))
        leaves = [of_node.get(x, -1) for x in pool[cut + pool[cut + cuts.LEAVES] : cut + pool[cut + cuts.SOURCES]]]
        if -1 in leaves:  # no cover has had that node
            return []
        if kind == cuts.OFFERED:
            if parameter != cuts.OF_LEAF:
                operands = ([of_node[x] for x in form if x] for form in self._offers.made[parameter].operands)
                leaves = [self._sum(operand) for operand in operands if operand]
            return [Option(units, delay, leaves, cut)]
        if kind != cuts.CUBES:
            return [Option(0, 0, [self._gated(cut, [])], cut)]
        if not delay:
            return [Option(cuts.LITERAL_COST * len(leaves), 0, self._gathered(leaves), cut)]
        terms = list(cubes_of(self._terms(cut)))
        options = [self._summed(cut, Factored(terms, []))]
        options += [Option(units, 1, leaves, cut)] * (units // cuts.UNIT < pool[cut + cuts.WIDTH])  # from the census
        return options + [self._summed(cut, way) for way in factorings(terms, 2 * self._offers.node_count)]

    def _summed(self, cut: int, way: Factored) -> Option:
        reads = [self._atom(each, 1, each.cube + each.literals) for _, each in way.sums]
        for _, cube in way.terms:
            if cube and cube[-1] >> 1 >= self._offers.node_count:
                reads.append(self._gated((cube[-1] >> 1) - self._offers.node_count, cube[:-1], cube[-1] & 1))
            elif len(cube) > 1:
                reads.append(self._atom(tuple(cube), 1, cube))
            elif cube:
                reads.append(self._of_node[cube[0] >> 1])
        return Option(cuts.LITERAL_COST * len(reads), 0, self._gathered(reads), cut, way if way.sums else None)

    def _gated(self, cut: int, cube: list[int], is_negated: int = 0) -> int:
        """Give the value that is the AND of a cube and a threshold or a parity."""
        pool = self._pool
        terms = self._terms(cut)
        key = pool[cut + cuts.KIND], pool[cut + cuts.PARAMETER], tuple(terms), tuple(cube), is_negated and bool(cube)
        return self._atom(key, pool[cut + cuts.RELUS], [*terms[2::3], *cube])

    def _terms(self, cut: int) -> list[int]:
        return list(self._pool[cut + cuts.HEADER : cut + self._pool[cut + cuts.LEAVES]])

    def _atom(self, key: Hashable, units: int, literals: Sequence[int]) -> int:
        if key not in self._atoms:
            operands = [self._of_node[literal >> 1] for literal in literals]
            option = Option(units * (cuts.UNIT + cuts.LITERAL_COST * len(operands)), 1, self._gathered(operands))
            self._atoms[key] = self._value([option], 1 + self._latest(operands))
        return self._atoms[key]

    def _gathered(self, operands: list[int]) -> list[int]:
        """Give the latest operands of a sum, and one value for all the others."""
        if len(operands) < 3:
            return operands
        times, latest = self._times, self._latest(operands)
        early = [x for x in operands if times[x] < latest]
        return [x for x in operands if times[x] == latest] + [self._sum(early)] if len(early) > 1 else operands

    def _sum(self, operands: list[int]) -> int:
        if len(operands) == 1:
            return operands[0]
        return self._value([Option(0, 0, self._gathered(operands))], self._latest(operands))

    def _latest(self, values: list[int]) -> int:
        return max(map(self._times.__getitem__, values), default=0)

    def _value(self, options: Iterable[Option], time: int, may_wait: bool = True) -> int:
        """Add a value. Its last option is the pass-through."""
        value, rows, known = len(self._starts), self._rows, dict[Hashable, int]()
        self._starts.append(len(rows))
        for cost, delay, reads, cut, factored in options:
            option = known.setdefault((cost, delay, *reads), len(rows))
            if not factored:
                self._option_of[cut] = option
            elif option == len(rows):
                self._factored[option] = factored
            if option == len(rows):
                earliest = max(map(self._earliest.__getitem__, reads), default=0) + delay
                rows.append((cost, delay, earliest, len(self._reads)))
                self._reads += reads
                self._cuts.append(cut)
        first = min([row[annealing.EARLIEST] for row in rows[self._starts[-1] :]], default=0)
        if may_wait:
            rows.append((cuts.UNIT + cuts.LITERAL_COST, 1, first + 1, len(self._reads)))
            self._reads.append(value)
            self._cuts.append(NO_CUT)
        self._earliest.append(first)
        self._times.append(time)
        return value


def _anneal(values: Array, options: Array, reads: Array, slots: Array) -> None:
    """Start from the options that the slots have. A first sweep over the last value alone counts their uses."""
    random, sweep = np.random.default_rng(0), compiled(annealing.sweep)
    noise = -cuts.UNIT * random.gumbel(size=2 * NOISES)  # so that options are drawn from Gibbs's distribution
    trail, only_last = np.zeros(len(reads) * len(slots) // len(values), np.int64), values.copy()
    only_last[:-2, LAST_LAYER] = -1
    for turn, heat in enumerate((0, *np.linspace(HOT, COLD, SWEEPS), 0, 0)):
        drawn = (heat * noise[random.integers(NOISES) :][:NOISES]).astype(np.int64)
        share = int(random.integers(LEAST_SHARE, 17))
        sweep(values if turn else only_last, options, reads, slots, trail, drawn, share)
