"""The program that the chosen cells are written into, and where each node's value is in it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from affinelogic.compiler.cells.arithmetic.integers import Integer
from affinelogic.logic.circuit import TRUE, Circuit
from affinelogic.program.builder import Form, ProgramBuilder
from affinelogic.program.program import ONE, Program


class Writer:
    """A cell reads its leaves as forms, adds its values to `builder`, and defines its node."""

    def __init__(self, circuit: Circuit, reach: int, claims: Mapping[int, Integer]) -> None:
        self.circuit, self.reach, self.claims = circuit, reach, claims
        self.builder = ProgramBuilder(len(circuit.inputs))
        self.builder.literals |= {node: 2 * node for node in range(1, circuit.first_gate)}
        self.signals = {0: 2 * ONE + 1} | {node: 2 * node for node in range(1, circuit.first_gate)}
        """For each node so far, twice its value, plus 1 if that value is its negation."""
        outputs = set(circuit.output_literals.tolist())
        self.negated = {literal >> 1 for literal in outputs if literal & 1 and literal ^ 1 not in outputs}
        self.sharers: Counter[tuple[int, ...]] = Counter()
        """How many cells have each cube."""
        self.built: dict[int, tuple[dict[int, Form], Sequence[int]]] = {}
        """The results and the cut of each offer that has been built, by its `id`."""

    def define(self, node: int, form: Form, cut: Sequence[int]) -> None:
        """Claim that a form equals a node over a cut. If only its negation is an output, that is what is stored."""
        if node >= self.circuit.node_count:
            self.signals[node] = 2 * self.builder.integer(form, self.claims.get(node, ()), cut)
            return
        flip = int(node in self.negated)
        self.signals[node] = 2 * self.builder.signal(complement(form) if flip else form, 2 * node + flip, cut) + flip

    def linear(self, literals: Iterable[int], weights: Iterable[int], constant: int = 0) -> Form:
        """Write a weighted sum of literals in terms of the program's values."""
        form, signals = {ONE: constant}, self.signals
        for literal, weight in zip(literals, weights, strict=False):
            signal = signals[literal >> 1] ^ (literal & 1)
            if signal & 1:
                form[ONE] += weight
                weight = -weight
            form[signal >> 1] = form.get(signal >> 1, 0) + weight
        return form

    def read(self, form: Form) -> Form:
        """Do the same for a weighted sum of nodes, in which node 0 stands for the constant 1."""
        return self.linear([2 * node or TRUE for node in form], form.values())

    def program(self) -> Program:
        return self.builder.program([self._output(literal) for literal in self.circuit.output_literals.tolist()])

    def _output(self, literal: int) -> int:
        signal = self.signals[literal >> 1] ^ (literal & 1)
        if literal > TRUE and not signal & 1:
            return signal >> 1
        return self.builder.signal(self.linear([literal], [1]), literal, [literal >> 1] if literal > TRUE else [])


def over_nodes(literals: Iterable[int], weights: Iterable[int], constant: int = 0) -> Form:
    """Write a weighted sum of literals as one of nodes, in which node 0 stands for the constant 1."""
    form = {ONE: constant}
    for literal, weight in zip(literals, weights, strict=False):
        form[ONE] += weight * (literal & 1)
        if literal > TRUE:
            form[literal >> 1] = form.get(literal >> 1, 0) + (-weight if literal & 1 else weight)
    return form


def complement(form: Form) -> Form:
    return {value: -weight for value, weight in form.items()} | {ONE: 1 - form.get(ONE, 0)}
