"""Simulated annealing on a list network: simulation proposes each move, and SAT proves it."""

import numpy as np

from affinelogic.compiler.rehearsal import await_rehearsal
from affinelogic.compiler.rewire import miter, moves, state
from affinelogic.compiler.rewire.lists import INNER, SINK, SOURCE, ListNetwork, ListNode
from affinelogic.jit import compiled

FIRST_WORDS, MOST_WORDS = 8, 128
"""The search starts with 512 random rows, and adds its counterexamples. From 8,192 rows on, they replace the oldest."""
SPARE_SLOTS, SPARE_TESTS = 16, 16
"""A level may gain so many nodes, and a list so many tests beyond the longest."""


class Annealer:
    """Searches one network. No sum may pass `reach`."""

    def __init__(self, network: ListNetwork, reach: int) -> None:
        sizes = np.bincount([node.level for node in network.values()])
        sizes[1:] += SPARE_SLOTS
        starts, count = np.append(0, np.cumsum(sizes)), int(sizes.sum())
        free = [iter(range(start, count)) for start in starts.tolist()]
        self._slots = slots = {name: next(free[node.level]) for name, node in network.items()}

        nodes, levels = np.zeros((count, state.NODE_FIELDS), np.int64), np.repeat(np.arange(len(sizes)), sizes)
        nodes[:, state.LEVEL], nodes[:, state.FIRST] = levels, starts[levels]
        nodes[:, state.LOWEST] = starts[(levels - 1) // 2 * 2]
        nodes[list(slots.values()), state.ROLE] = [node.role for node in network.values()]
        width = 1 + max(len(node.tests) for node in network.values()) + SPARE_TESTS
        tests = np.zeros((2 * count + 1, width), np.int64)
        for name, (_, _, own) in network.items():
            tests[count + slots[name], : 1 + len(own)] = len(own), *(4 * slots[x >> 2] + (x & 3) for x in own)

        sources = np.flatnonzero(nodes[:, state.ROLE] == SOURCE)
        nodes[:, state.READERS] = nodes[:, state.ROLE] != INNER
        bits, fields = np.divmod(np.arange(len(sources)), state.NODE_FIELDS - state.SUPPORT)
        nodes[sources, state.SUPPORT + fields] = 1 << bits % 64
        values = np.zeros((3 * count, MOST_WORDS), np.int64)
        values[sources] = np.random.default_rng(0).integers(-1 << 63, 1 << 63, (len(sources), MOST_WORDS))
        counters = np.zeros(state.COUNTERS, np.int64)
        counters[[state.REACH, state.SEED, state.ROW]] = reach, 1, 64 * FIRST_WORDS - 1
        readers = np.zeros((count + 1, count // 64 + 1), np.int64)
        scratch = np.zeros((moves.SCRATCH_ROWS, 4 * count + MOST_WORDS), np.int64)
        self._search = state.AnnealingState(nodes, tests, values, readers, scratch, counters)
        self._solver = miter.solver_for(count, int(tests[:, 0].sum()))
        self._verdict = state.STARTING
        await_rehearsal()
        self.run(-1, 0)

    def run(self, work: int, heat: int) -> None:
        """Make moves at one temperature, in units of cost, for about so many nanoseconds."""
        propose, search = compiled(moves.propose), self._search
        search.counters[state.WORK], search.counters[state.HEAT] = work, heat
        while propose(search, self._verdict):
            self._verdict = self.judge()
        self._verdict = state.UNDECIDED

    def judge(self) -> int:
        """Give the solver's verdict on the last move."""
        nodes, tests, values, _, _, counters = self._search
        return compiled(miter.judge)(nodes, tests, values, counters, *self._solver)

    @property
    def units(self) -> int:
        nodes = self._search.nodes
        is_unit = (nodes[:, state.ROLE] == INNER) & (nodes[:, state.READERS] > 0) & (nodes[:, state.LEVEL] % 2 == 0)
        return int(is_unit.sum() + np.count_nonzero(nodes[:, state.IS_MIXED] * nodes[:, state.BIT_READERS]))

    def network(self) -> ListNetwork:
        """Give the network as it is now."""
        nodes, tests = self._search.nodes, self._search.tests
        old_names, unused = {slot: name for name, slot in self._slots.items()}, max(self._slots) + 1
        live = np.flatnonzero(nodes[:, state.READERS]).tolist()
        names = {slot: old_names.get(slot, unused + slot) for slot in live}
        rows = zip(
            names.values(), nodes[live][:, [state.LEVEL, state.ROLE]].tolist(), tests[live].tolist(), strict=True
        )
        return {
            name: ListNode(level, role, tuple(4 * names[x >> 2] + (x & 3) for x in row[1 : 1 + row[0]]))
            for name, (level, role), row in rows
        }


def rehearse() -> None:
    """Have Numba compile both kernels, by running them on a network that is only the NOT of its input."""
    Annealer({0: ListNode(0, SOURCE, ()), 1: ListNode(2, SINK, (0,))}, reach=1).judge()
