"""Claims over the inputs about values that are plain logic: decision lists, and sums of bits that exclude each other.

Each such value is turned into a gate that says whether it is positive. One SAT solver compares those gates with the
circuit's. It first merges those that look equal in simulation, which keeps each comparison local.
"""

from collections.abc import Callable
from itertools import pairwise
from random import Random

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affinelogic.logic.circuit import FALSE, Circuit
from affinelogic.logic.decision_lists import WeightedLiteral, decision_list, sum_of_literals
from affinelogic.logic.graph import Graph, gates_of
from affinelogic.logic.simulate import gate_value, simulate_packed
from affinelogic.program.program import ONE, Lists
from affinelogic.proof.solvers.formula import Integers
from affinelogic.proof.solvers.tseitin import GateSolver

ROWS, RARE = 2048, 16
"""Gates that leave their usual value on no more than a few of the rows mostly agree by chance."""
CONFLICTS, MERGING_CONFLICTS = 10_000, 200
"""The solver may be stopped after so many. Two gates that are harder to merge are left apart."""
_ONES = (1 << ROWS) - 1


def over_inputs(cuts: Lists) -> NDArray[np.bool_]:
    """Mark the values whose cut is the constant alone, which asks for this method."""
    return (np.diff(cuts.starts) == 1) & (np.append(cuts.items, 0)[cuts.starts[:-1]] == 0)


def forms_of(matrix: sparse.csr_array) -> list[dict[int, int]]:
    values, weights = matrix.indices.tolist(), matrix.data.tolist()
    return [dict(zip(values[a:b], weights[a:b], strict=True)) for a, b in pairwise(matrix.indptr.tolist())]


def stepped(terms: dict[int, int], forms: list[dict[int, int]], rectified: list[bool]) -> int | None:
    """Find the ReLU whose sign some terms add up to, as in [t >= 1] = relu(t) - relu(t - 1)."""
    if sorted(terms.values()) != [-1, 1] or not all(rectified[value] for value in terms):
        return None
    lower, upper = sorted(terms, key=terms.__getitem__)
    return upper if {ONE: 0} | forms[upper] == forms[lower] | {ONE: forms[lower].get(ONE, 0) + 1} else None


class ListProver:
    """Proves claims about one program. `check` is told the solver's work now and then, and raises to stop it."""

    def __init__(
        self,
        circuit: Circuit,
        forms: sparse.csr_array,
        rectified: NDArray[np.bool_],
        literals: Integers,
        check: Callable[[int], None],
    ) -> None:
        self._forms, self._rectified, self._literals = forms_of(forms), rectified.tolist(), literals.tolist()
        self._graph, self._check = Graph(circuit.inputs), check
        self._graph.gates += gates_of(circuit)[circuit.first_gate :]
        self._solver = GateSolver(self._graph.gates)
        self._signs = {value: (literal, 1) for value, literal in enumerate(self._literals) if literal >= 0}
        """For a value that is never negative, the literal that says whether it is positive, and its ceiling."""
        columns = list(map(Random(0).getrandbits, [ROWS] * len(circuit.inputs)))
        self._values = simulate_packed(circuit, columns, ROWS, range(0, 2 * circuit.node_count, 2))
        self._alike = {self._value(literal): literal for literal in reversed(range(2 * circuit.node_count))}

    def proved(self, claimed: list[int]) -> list[int]:
        """List those of the values that are 0 or 1, and that equal their literal if they have one.

        Each is proved given that all earlier values equal their literals.
        """
        needed, proved = set(claimed), set()
        for value in reversed(range(len(self._forms))):
            if value in needed:
                needed.update(operand for operand in self._forms[value] if self._literals[operand] < 0)
        for value in sorted(needed):
            if sign := self._sign(value):
                (literal, ceiling), wanted = sign, self._literals[value]
                if wanted < 0:
                    self._signs[value] = self._merged(literal), ceiling
                if ceiling == 1 and (wanted < 0 or self._are_equal(literal, wanted)):
                    proved.add(value)
        return [value for value in claimed if value in proved]

    def _sign(self, value: int) -> tuple[int, int] | None:
        terms, graph = dict(self._forms[value]), self._graph
        constant = terms.pop(ONE, 0)
        if not self._rectified[value] and not constant and (unit := stepped(terms, self._forms, self._rectified)):
            return (self._signs[unit][0], 1) if unit in self._signs else None
        if not all(operand in self._signs for operand in terms):
            return None
        operands = [WeightedLiteral(weight, *self._signs[operand]) for operand, weight in terms.items()]
        if self._rectified[value]:
            high = constant + sum(weight * ceiling for weight, _, ceiling in operands if weight > 0)
            found = decision_list(constant, operands)
            return None if found is None else (found.gate(graph), max(high, 1))
        if (summed := sum_of_literals(constant, operands)) is None:
            return None
        (literals, is_negated), either, overlaps = summed, FALSE, []
        for literal in literals:
            overlaps.append(graph.and_((either, literal)))
            either = graph.or_((either, literal))
        return (either ^ is_negated, 1) if self._are_equal(graph.or_(overlaps), FALSE) else None

    def _merged(self, literal: int) -> int:
        """Give an earlier literal that is proved equal to this one, or else the literal itself."""
        values = self._value(literal)
        twin = self._alike.setdefault(values, literal)
        if twin == literal or not RARE < values.bit_count() < ROWS - RARE:
            return literal
        self._check(self._solver.work)
        return twin if self._solver.differ(literal, twin, MERGING_CONFLICTS) is False else literal

    def _value(self, literal: int) -> int:
        while len(self._values) <= literal >> 1:
            gate = self._graph.gates[len(self._values)]
            self._values.append(gate_value(gate, list(map(self._value, gate.fanins)), _ONES))
        return self._values[literal >> 1] ^ _ONES * (literal & 1)

    def _are_equal(self, a: int, b: int) -> bool:
        differ = False if a == b else None
        while differ is None:
            self._check(self._solver.work)
            differ = self._solver.differ(a, b, CONFLICTS)
        return not differ
