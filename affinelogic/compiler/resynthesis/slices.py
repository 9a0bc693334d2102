"""Share the logic of outputs that differ in a few inputs only, where the netlist has a copy of it for each.

The bits of a register differ in their data inputs, and each grant of an arbiter is the one before it, after a test
or two. So each such *slice* becomes a small decision tree over inputs. The first tree's leaves are its own cofactors.
The leaves of the others are signals of earlier trees, which simulation suggests and a SAT solver confirms.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from affinelogic.compiler.resynthesis.cones import cone_of, own_gates, supports_of
from affinelogic.compiler.resynthesis.signatures import Signatures
from affinelogic.compiler.rewriter import Rewriter, count_uses
from affinelogic.logic.circuit import FALSE, TRUE, Circuit
from affinelogic.logic.graph import Graph, gates_of
from affinelogic.program.hints import Rewrite
from affinelogic.proof.solvers.tseitin import GateSolver

FEWEST_SLICES, FEWEST_INPUTS, FEWEST_OWN_GATES = 4, 16, 16
"""With fewer outputs, inputs or gates that serve one output alone, the first tree costs about what is saved."""
MOST_TESTS, MOST_LIST_TESTS = 5, 4
"""A full tree of five tests has 32 leaves. A decision list takes up to four tests to reach its neighbour's."""
MOST_GUESSES, CONFLICTS = 8, 20_000
"""A true slice is found within two or three guesses, and proved within a few thousand conflicts."""
BASE_WORK, WORK_A_GATE = 20_000_000, 1000
"""The budget, in propagations of the solver, which take 0.1 microseconds. It is spent only where there are groups."""
SIMULATION_WORK = 10
"""Simulating one gate, or comparing one signature a few times, takes as long as so many propagations."""
MOST_GATES, MOST_INPUTS, MOST_OUTPUTS = 200_000, 5000, 2000
"""Every gate gets a set of inputs and a signature, and outputs are compared in pairs."""


def share_slices(circuit: Circuit) -> list[Rewrite]:
    """Rebuild each group of slices. There is no rewrite if there is no group. The old gates are left unread."""
    if circuit.gate_count > MOST_GATES or len(circuit.inputs) > MOST_INPUTS or len(circuit.outputs) > MOST_OUTPUTS:
        return []
    groups = list(_groups(circuit))
    if not groups:
        return []
    rewriter = Rewriter(circuit)
    graph, gates = rewriter.graph, rewriter.gates
    graph.gates += gates[circuit.first_gate :]
    signatures, trees = Signatures(graph.gates, len(circuit.inputs)), dict[int, int]()
    work = BASE_WORK + WORK_A_GATE * circuit.gate_count
    for group in groups:
        slices = _Slices(graph, signatures, group, work)
        trees |= slices.trees()
        if (work := slices.work_left) < 0:
            break
    if not trees:
        return []
    for node, gate in enumerate(gates[circuit.first_gate :], circuit.first_gate):
        if node in trees:
            rewriter.images[node], rewriter.cuts[node] = trees[node], [node]
        elif (fanins := rewriter.images_of(gate.fanins)) == list(gate.fanins):
            rewriter.images[node] = 2 * node
        else:
            rewriter.images[node] = graph.like(gate, fanins)
    return [rewriter.finish()]


def _groups(circuit: Circuit) -> Iterator[dict[int, frozenset[int]]]:
    """Give the inputs of each output, for each group of outputs that read the same ones or nearly so."""
    gates, outputs = gates_of(circuit), circuit.output_literals.tolist()
    uses, supports = count_uses(gates, outputs), supports_of(gates)
    roots = sorted({x >> 1 for x in outputs if supports[x >> 1].bit_count() >= FEWEST_INPUTS and ~supports[x >> 1] & 1})
    alike = defaultdict(list)
    for root in roots:
        alike[supports[root]].append(root)
    groups = [group for group in alike.values() if len(group) >= FEWEST_SLICES]
    left = {root for root in roots if own_gates(gates, uses, root) >= FEWEST_OWN_GATES}.difference(*groups)
    peers = {a: {b for b in left if (supports[a] ^ supports[b]).bit_count() <= 2 * MOST_TESTS} for a in left}
    while len(near := max((peers[root] & left for root in sorted(left)), key=len, default=set())) >= FEWEST_SLICES:
        left -= near
        groups.append(sorted(near))
    for group in groups:
        yield {root: frozenset(j for j in range(circuit.first_gate) if supports[root] >> j & 1) for root in group}


class _Signal(NamedTuple):
    literal: int
    test: int | None = None
    """The input that it tests first. It can serve only the outputs that read that input."""


class _Slices:
    """The search for the trees of one group."""

    def __init__(self, graph: Graph, signatures: Signatures, supports: dict[int, frozenset[int]], work: int) -> None:
        self.graph, self.signatures, self.supports, self._work = graph, signatures, supports, work
        self.solver, self.signals = GateSolver(graph.gates), [_Signal(FALSE)]
        readers = Counter(node for support in supports.values() for node in support)
        self.data = {node for node, count in readers.items() if 2 * count <= len(supports)}
        """The inputs that are not common to the group."""

    @property
    def work_left(self) -> int:
        return self._work - self.solver.work

    def trees(self) -> dict[int, int]:
        """Start from a typical output, and go on to whichever others can be written with the signals so far."""
        counts = {root: len(support & self.data) for root, support in self.supports.items()}
        left = sorted((root for root in counts if counts[root] <= MOST_TESTS), key=counts.__getitem__)
        if len(left) < FEWEST_SLICES:
            return {}
        last = left.pop(len(left) // 2)
        if (tree := self._tree(last, True) if self.data else self._decision_list(last)) is None:
            return {}
        trees = {last: tree}
        while True:
            for root in sorted(left, key=lambda root: abs(root - last)):
                if (tree := self._tree(root, False)) is not None:
                    trees[last := root] = tree
                    left.remove(root)
                    break
            else:
                return trees if len(trees) >= FEWEST_SLICES else {}

    def _decision_list(self, root: int) -> int | None:
        """Find a chain of tests that equals the root, by simulating it with the tests so far made to fail."""
        tests: list[tuple[int, int]] = []
        while True:
            signatures = Signatures(self.graph.gates, len(self.graph.inputs), [test ^ 1 for test, _ in tests])
            values, care = signatures[2 * root], signatures.ones
            self._work -= SIMULATION_WORK * len(signatures)
            if self.work_left < 0:
                return None
            if values in (0, care):
                break
            for _ in range(MOST_LIST_TESTS):
                if values & care not in (0, care):
                    if (test := _deciding(signatures, self.supports[root], values, care)) is None:
                        return None
                    tests.append((test, int(bool(values & care & signatures[test]))))
                    care &= signatures[test ^ 1]
        tails = [_Signal(values & 1)]
        for test, outcome in reversed(tests):
            tails.append(_Signal(self.graph.mux(test, outcome, tails[-1].literal)))
        self.signals += tails[-MOST_LIST_TESTS:]
        return tails[-1].literal if self.solver.differ(2 * root, tails[-1].literal, CONFLICTS) is False else None

    def _tree(self, root: int, may_cofactor: bool) -> int | None:
        """Guess a tree that equals the root, until the solver agrees. Each refutation adds rows to learn from."""
        for _ in range(MOST_GUESSES):
            signals = [signal for signal in self.signals if signal.test is None or signal.test in self.supports[root]]
            known = len(signals)
            self._work -= SIMULATION_WORK * (known + len(self.supports[root]))
            if self.work_left < 0:
                return None
            tree = None if may_cofactor else self._cube(root)
            if tree is None and (tree := self._guess(root, [], self.signatures.ones, signals, may_cofactor)) is None:
                return None
            if (differ := self.solver.differ(2 * root, tree, CONFLICTS)) is None:
                return None
            if not differ:
                self.signals += signals[known:]
                return tree
            self.signatures.add_rows(self.solver.true_nodes(), sorted(self.supports[root]), sorted(self.data))
        return None

    def _guess(self, root: int, path: list[int], care: int, signals: list[_Signal], may_cofactor: bool) -> int | None:
        """Find a literal with the root's values on the rows that follow a path. New signals are appended."""
        wanted = self.signatures[2 * root] & care
        for signal in signals:
            if (wrong := self.signatures[signal.literal] & care ^ wanted) in (0, care):
                return signal.literal ^ bool(wrong)
        if (test := self._next_test(root, len(path), care)) is None:
            if not may_cofactor:
                return None
            signals.append(_Signal(self._cofactor(root, path)))
            return signals[-1].literal
        branches = []
        for literal in (2 * test, 2 * test + 1):
            branch = self._guess(root, [*path, literal], care & self.signatures[literal], signals, may_cofactor)
            if branch is None:
                return None
            branches.append(branch)
        signals.append(_Signal(self.graph.mux(2 * test, *branches), test))
        return signals[-1].literal

    def _next_test(self, root: int, done: int, care: int) -> int | None:
        """Pick a data input or, in a group that has none, an input that can decide the root alone."""
        if self.data:
            return next(iter(sorted(self.supports[root] & self.data)[done:]), None)
        if done == MOST_LIST_TESTS:
            return None
        test = _deciding(self.signatures, self.supports[root], self.signatures[2 * root], care)
        return test and test >> 1

    def _cube(self, root: int) -> int | None:
        """Guess that the root is an AND or an OR of inputs, as an output that sums up the others often is."""
        signatures, literals = self.signatures, [2 * node + sign for node in self.supports[root] for sign in (0, 1)]
        for sign in (0, 1):
            rows, cube = signatures[2 * root + sign], signatures.ones
            implied = [literal for literal in literals if rows & signatures[literal] == rows]
            for literal in implied:
                cube &= signatures[literal]
            if cube == rows:
                return self.graph.and_(implied) ^ sign
        return None

    def _cofactor(self, root: int, path: list[int]) -> int:
        graph, images = self.graph, {literal >> 1: TRUE ^ literal & 1 for literal in path}
        for node in cone_of(graph.gates, [root]).gates:
            gate = graph.gates[node]
            if any(x >> 1 in images for x in gate.fanins):
                images[node] = graph.like(gate, [images.get(x >> 1, x & ~1) ^ x & 1 for x in gate.fanins])
        return images.get(root, 2 * root)


def _deciding(signatures: Signatures, inputs: frozenset[int], values: int, care: int) -> int | None:
    """Find an input's literal that settles the values wherever it is true, among the rows of `care`."""
    for literal in (2 * node + sign for node in sorted(inputs) for sign in (0, 1)):
        if 0 != (rows := care & signatures[literal]) != care and values & rows in (0, rows):
            return literal
    return None
