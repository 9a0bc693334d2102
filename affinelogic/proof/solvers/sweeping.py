"""SAT sweeping: a gate graph in which each new gate is merged into an earlier one that is proved equal to it.

Two circuits for one function tend to share inner signals. Merging those from the inputs up turns one hard SAT
problem into many easy ones.
"""

from functools import reduce
from itertools import combinations, product
from operator import and_, xor

import numpy as np
from numpy.typing import NDArray
from pysat.solvers import Glucose4

from affinelogic.logic.circuit import FALSE, Op
from affinelogic.logic.graph import Gate, GateFields, Graph
from affinelogic.logic.simulate import pack
from affinelogic.proof.limits import Deadline
from affinelogic.proof.rows import rows_around

_SAMPLED_ROWS = 2048
_CONFLICTS = 2000
"""For one attempt at a merge, and between looks at the clock."""
_GATES_PER_REFINEMENT = 2000
"""Simulating again takes time in proportion to the graph, so a large one waits for several new rows."""


class Sweeper(Graph):
    """Takes AND, majority, and XOR of up to three literals."""

    def __init__(self, inputs: int, deadline: Deadline) -> None:
        super().__init__([""] * inputs)
        self._deadline = deadline
        self._solver = Glucose4(bootstrap_with=[[_signed(FALSE ^ 1)]])
        self._encoded = set(range(1 + inputs))
        self._merged: dict[Gate, int] = {}
        self._new_rows: list[NDArray[np.uint8]] = []
        self._row_count = 0
        self._signatures = [0] * (1 + inputs)
        """Each node's values on the rows simulated so far, as the bits of an integer."""
        self._classes: dict[int, int] = {}
        """The first literal with each signature, of those that are 0 on the first row."""
        self._simulate(rows_around(np.zeros(inputs, np.uint8), _SAMPLED_ROWS))

    def add(self, fields: GateFields) -> int:
        gate = Gate(*fields)
        if gate not in self._merged:
            self._deadline.check()
            self._signatures.append(_gate_signature(gate, self._signatures, self._ones))
            literal = super().add(gate)
            self._merged[gate] = self._representative(literal)
        return self._merged[gate]

    def satisfying_row(self, literal: int) -> NDArray[np.uint8] | None:
        """Inputs that make a literal true, or None if there are none."""
        if signature := self._signatures[literal >> 1] ^ self._ones * (literal & 1):
            row = signature.bit_length() - 1
            return np.array([bits >> row & 1 for bits in self._signatures[1 : 1 + len(self.inputs)]], np.uint8)
        while (satisfiable := self._solve(literal)) is None:
            self._deadline.check()
        return self._model() if satisfiable else None

    def stop(self) -> None:
        """Make the work of another thread give up."""
        self._deadline = self._deadline.within(0)
        self._solver.interrupt()

    @property
    def _ones(self) -> int:
        return (1 << self._row_count) - 1

    def _representative(self, literal: int) -> int:
        while (twin := self._classify(literal)) != literal:
            differs = self._solve(literal, twin ^ 1)
            if differs is False:
                differs = self._solve(literal ^ 1, twin)
            if not differs:
                return twin if differs is False else literal
            self._new_rows.append(self._model())
            if len(self._new_rows) * _GATES_PER_REFINEMENT < len(self.gates):
                break
            self._simulate(np.array(self._new_rows))
            self._new_rows.clear()
        return literal

    def _classify(self, literal: int) -> int:
        """The first literal that no simulated row tells from this plain one."""
        signature = self._signatures[literal >> 1]
        flip = signature & 1
        return self._classes.setdefault(signature ^ self._ones if flip else signature, literal ^ flip) ^ flip

    def _simulate(self, rows: NDArray[np.uint8]) -> None:
        values = [0, *pack(rows)]
        for gate in self.gates[len(values) :]:
            values.append(_gate_signature(gate, values, (1 << len(rows)) - 1))
        self._signatures = [old | new << self._row_count for old, new in zip(self._signatures, values, strict=True)]
        self._row_count += len(rows)
        self._classes = {}
        for node in range(len(self.gates)):
            self._classify(2 * node)

    def _solve(self, *literals: int) -> bool | None:
        """Whether the literals can all be true; None if that took too many conflicts."""
        waiting = [literal >> 1 for literal in literals]
        while waiting:
            if (node := waiting.pop()) not in self._encoded:
                self._encoded.add(node)
                self._solver.append_formula(_clauses(self.gates[node], _signed(2 * node)))
                waiting.extend(fanin >> 1 for fanin in self.gates[node].fanins)
        self._solver.conf_budget(_CONFLICTS)
        # With `expect_interrupt`, the solver leaves Ctrl-C to Python.
        return self._solver.solve_limited([_signed(literal) for literal in literals], expect_interrupt=True)

    def _model(self) -> NDArray[np.uint8]:
        row = np.zeros(len(self.inputs), np.uint8)
        assigned = np.array(self._solver.get_model()[1 : 1 + len(row)]) > 0
        row[: len(assigned)] = assigned
        return row


def _signed(literal: int) -> int:
    """The literal as SAT solvers write it."""
    return -(literal // 2 + 1) if literal & 1 else literal // 2 + 1


def _gate_signature(gate: Gate, signatures: list[int], ones: int) -> int:
    operands = [signatures[fanin >> 1] ^ ones if fanin & 1 else signatures[fanin >> 1] for fanin in gate.fanins]
    if gate.op == Op.THRESHOLD:
        a, b, c = operands
        return a & b | c & (a | b)
    return reduce(and_ if gate.op == Op.AND else xor, operands)


def _clauses(gate: Gate, output: int) -> list[list[int]]:
    fanins = [_signed(fanin) for fanin in gate.fanins]
    if gate.op == Op.AND:
        return [[output, *(-x for x in fanins)], *([-output, x] for x in fanins)]
    if gate.op == Op.THRESHOLD:
        return [[sign * output, -sign * x, -sign * y] for x, y in combinations(fanins, 2) for sign in (1, -1)]
    return [
        [output if sum(bits) % 2 else -output, *(-x if bit else x for x, bit in zip(fanins, bits, strict=True))]
        for bits in product((0, 1), repeat=len(fanins))
    ]
