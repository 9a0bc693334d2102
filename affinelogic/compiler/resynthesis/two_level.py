"""The two-level forms of a cone's function. They come from its decision diagram, so its gates play no part."""

from collections.abc import Callable, Sequence
from operator import xor
from typing import NamedTuple, TypeVar

from affinelogic.compiler.resynthesis.cones import Cone
from affinelogic.compiler.resynthesis.covers import path_cover, prime_cover
from affinelogic.compiler.tables.diagrams import Diagrams, TooLargeError
from affinelogic.compiler.tables.gate_diagrams import gate_diagram
from affinelogic.logic.cubes import Cube, Term
from affinelogic.logic.graph import Gate

Result = TypeVar("Result")

MOST_LEAVES, MOST_GATES = 300, 3000
"""The diagrams recurse twice for each variable, within Python's limit of 1,000 calls. A larger cone would take the
whole budget."""
BASE_STEPS, STEPS_A_GATE, MOST_STEPS = 5000, 30, 25_000
"""What one diagram, or one of its forms, may take. Where a short form exists, it needs a few steps for each gate."""


class Forms(NamedTuple):
    """Each is None if it was too long."""

    zeros: list[Cube] | None
    ones: list[Cube] | None
    signed: list[Term] | None


class Minimiser:
    """Finds forms until its `steps` run out. Cones that are copies of each other are solved once."""

    def __init__(self, gates: Sequence[Gate], steps: int, patience: int = 1) -> None:
        self.gates, self.steps, self.patience = gates, steps, patience
        self._solved: dict[tuple[Gate, ...], Forms] = {}
        self._kinds = list(range(4))
        """The kinds of variable order, with the one that last succeeded first."""

    def forms(self, cone: Cone, most_cubes: int) -> Forms:
        """Try a few orders of the variables, until one gives a cover."""
        self.steps -= len(cone.gates)
        if self.steps < 0 or len(cone.leaves) > MOST_LEAVES or len(cone.gates) > self.patience * MOST_GATES:
            return Forms(None, None, None)
        nodes = [0, *cone.leaves, *cone.gates]
        places = {node: 2 * place for place, node in enumerate(nodes)}
        gates = map(self.gates.__getitem__, cone.gates)
        local = tuple(gate._replace(fanins=tuple([places[x >> 1] + (x & 1) for x in gate.fanins])) for gate in gates)
        if local not in self._solved:
            met = list(range(1, 1 + len(cone.leaves)))
            declared = sorted(met, key=nodes.__getitem__)
            orders = met, met[::-1], declared, declared[::-1]
            for kind in self._kinds:
                forms = self._solved[local] = self._solve(local, orders[kind], most_cubes)
                if forms.zeros or forms.ones:
                    self._kinds.sort(key=kind.__ne__)
                    break
        zeros, ones, signed = self._solved[local]

        def moved(cube: Cube) -> Cube:
            self.steps -= len(cube)
            return sorted([2 * nodes[x >> 1] + (x & 1) for x in cube])

        terms = signed and [(weight, moved(cube)) for weight, cube in signed]
        return Forms(zeros and list(map(moved, zeros)), ones and list(map(moved, ones)), terms)

    def _solve(self, gates: tuple[Gate, ...], order: list[int], most_cubes: int) -> Forms:
        diagrams, literals = Diagrams(), [2 * leaf for leaf in order]
        most_steps = self.patience * min(BASE_STEPS + STEPS_A_GATE * len(gates), MOST_STEPS)

        def attempt(job: Callable[[], Result], share: int = 1) -> Result | None:
            diagrams.steps = allowed = min(self.steps, most_steps // share)
            try:
                return job()
            except TooLargeError:
                return None
            finally:
                self.steps -= allowed - diagrams.steps

        def build() -> int:
            functions = {0: 0} | {leaf: diagrams.node(level, 0, 1) for level, leaf in enumerate(order)}
            for node, gate in enumerate(gates, len(functions)):
                functions[node] = gate_diagram(diagrams, gate, functions)
            return functions[node]

        if (f := attempt(build)) is None:
            return Forms(None, None, None)
        zeros = attempt(lambda: prime_cover(diagrams, diagrams.apply(xor, f, 1), literals, most_cubes))
        ones = attempt(lambda: prime_cover(diagrams, f, literals, most_cubes))
        zeros = zeros or path_cover(diagrams, f, 0, literals, most_cubes)
        count = attempt(lambda: diagrams.cube_count(f), share=4)
        return Forms(zeros, ones, diagrams.cubes(f, literals) if count is not None and count <= most_cubes else None)
