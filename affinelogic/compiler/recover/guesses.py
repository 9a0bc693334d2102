"""Guess and prove: simulation suggests that two signals are equal, and a SAT solver decides."""

from collections.abc import Iterable, Sequence

import numpy as np

from affinelogic.compiler.rewriter import Rewriter
from affinelogic.logic.circuit import Circuit, Op
from affinelogic.logic.graph import Gate
from affinelogic.logic.ports import group_ports
from affinelogic.logic.simulate import pack, simulate_packed
from affinelogic.proof.solvers.tseitin import GateSolver

CONFLICTS = 5000
"""For one proof. An optimiser's changes are local, and so a true guess seldom takes a tenth of this."""
BASE_PROPAGATIONS, PROPAGATIONS_A_GATE = 500_000, 200
"""For the guesses of one pass that come to nothing. The solver makes about ten million in a second."""
STRETCHES = 8
"""With mixed density, so many stretches of the inputs differ in it too, as the parts of a sum then do in size."""
MOST_WORDS = 4
"""Each pair of so many words is tried as the operands of a division, in about a millisecond."""
INPUTS_AT_ONCE = 4096
"""Inputs are drawn in blocks, which bounds the memory and lets Ctrl-C act between them."""


def signatures(circuit: Circuit, rows: int, mixed: bool, literals: Sequence[int] = ()) -> list[int]:
    """Simulate every node on seeded rows. Mixed density makes the high bits of sums vary, but correlates the inputs.

    The density is that of the inputs or, where `literals` has one negated, of its negation.
    """
    random, inputs = np.random.default_rng(0), len(circuit.inputs)
    if mixed:
        spread = random.uniform(-0.5, 0.5, (rows, STRETCHES)) * random.random((rows, 1))
        limits = (255 * (random.uniform(0.05, 0.95, (rows, 1)) + spread).clip(0, 1)).astype(np.uint8)
        columns = []
        for some in np.array_split(np.arange(inputs), 1 + inputs // INPUTS_AT_ONCE):
            bits = random.integers(256, size=(rows, len(some)), dtype=np.uint8)
            columns += pack((bits <= limits[:, some * STRETCHES // inputs]).view(np.uint8))
    else:
        columns = [int.from_bytes(random.bytes(rows // 8)) for _ in range(inputs)]
    for literal in literals:
        columns[(literal >> 1) - 1] ^= (literal & 1) * ((1 << rows) - 1)
    return simulate_packed(circuit, columns, rows, range(0, 2 * circuit.node_count, 2))


def widest_words(circuit: Circuit) -> list[list[int]]:
    """Give the few widest words of inputs. If the names show no two, they are the halves of the inputs."""
    every = list(range(2, 2 * circuit.first_gate, 2))
    words = [[every[at] for at in group.positions] for group in group_ports(circuit.inputs) if group.positions[1:]]
    halves = [every[: len(every) // 2], every[len(every) // 2 :]]
    return sorted(words, key=len)[-MOST_WORDS:] if len(words) > 1 else halves


def levels_of(gates: Sequence[Gate]) -> list[int]:
    levels = [0] * len(gates)
    for node, gate in enumerate(gates):
        if gate.fanins:
            levels[node] = 1 + max([levels[literal >> 1] for literal in gate.fanins])
    return levels


def in_level_order(gates: Sequence[Gate]) -> list[int]:
    """List the gates by level. XORs come last in theirs, so that an adder's sum bit is later than its carry."""
    levels = levels_of(gates)
    return sorted((n for n, level in enumerate(levels) if level), key=lambda n: (levels[n], gates[n].op == Op.XOR))


def cut_or_inputs(rewriter: Rewriter, node: int, cut: Sequence[int], built: Iterable[int]) -> Sequence[int]:
    """Give the cut of a node whose image was built over it, unless a gate built is the image of a leaf as well.

    That gate would be a free variable over the cut, so the claim is then made over the inputs.
    """
    leaves = {rewriter.images[leaf] >> 1 for leaf in cut}
    return cut if leaves.isdisjoint(literal >> 1 for literal in built) else [node]


class GuessingRewriter(Rewriter):
    """A rewriter that is offered other images for the nodes that it has copied, and takes those that it can prove."""

    def __init__(self, old: Circuit) -> None:
        super().__init__(old)
        self.changed = False
        self._solver = GateSolver(self.graph.gates)
        self._spare = BASE_PROPAGATIONS + PROPAGATIONS_A_GATE * old.gate_count

    def offer(self, node: int, image: int, conflicts: int = CONFLICTS) -> None:
        if image == self.images[node] or self._spare < 0:
            return
        before = self._solver.work
        if self._solver.differ(self.images[node], image, conflicts) is False:
            self.images[node], self.cuts[node], self.changed = image, [node], True
        else:
            self._spare -= self._solver.work - before

    def take(self, node: int, image: int) -> None:
        """Take an image that is known to be right, and leave its proof to the checker."""
        self._solver.equate(self.images[node], image)
        self.images[node], self.cuts[node], self.changed = image, [node], True
