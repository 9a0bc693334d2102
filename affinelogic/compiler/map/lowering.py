"""Write each cell out as sums and ReLUs."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from affinelogic.compiler.cells.chosen import Cells, CubeCell, Mapping
from affinelogic.compiler.cells.digits import stages
from affinelogic.compiler.map import cuts
from affinelogic.compiler.map.mapper import LEAST_REACH_FOR_SEARCHED_CELLS
from affinelogic.compiler.rewriter import with_gates
from affinelogic.compiler.tables.diagrams import Term
from affinelogic.logic.circuit import TRUE, Circuit, Op
from affinelogic.logic.graph import Gate, gates_of
from affinelogic.program.builder import ONE, Form, ProgramBuilder
from affinelogic.program.program import Program
from affinelogic.search.census.lookup import cell as searched_network
from affinelogic.search.census.lookup import unit_counts

COLUMNS = (0xAAAA, 0xCCCC, 0xF0F0, 0xFF00)
"""The truth tables of four variables."""


def lower(mapping: Mapping, cells: Cells) -> tuple[Program, Circuit]:
    """The program of some cells, and their circuit with a gate added for each digit that only a cell needed."""
    writer = _Writer(mapping, cells)
    for node, cell in cells.items():
        if isinstance(cell, CubeCell):
            form = writer.cubes(cell.terms)
        elif cell.kind == cuts.THRESHOLD:
            form = writer.threshold(cell.literals, cell.weights, cell.parameter)
        elif cell.kind == cuts.PARITY:
            form = writer.parity(cell.literals, cell.parameter, cell.cut, staged=cell.delay > 1)
        else:
            form = writer.sum_bit(cell.literals, cell.weights, cell.parameter, cell.cut)
        if node not in writer.signals:  # as a high digit is, once any digit of its sum has been written
            writer.define(node, form, cell.cut)
    outputs = [writer.output(literal) for literal in mapping.circuit.output_literals.tolist()]
    return writer.builder.program(outputs), with_gates(mapping.circuit, writer.added)


class _Writer:
    """Each method for a kind of cell returns the read-out of its signal."""

    def __init__(self, mapping: Mapping, cells: Cells) -> None:
        circuit = mapping.circuit
        self.mapping = mapping
        self.builder = ProgramBuilder(len(circuit.inputs))
        self.builder.literals |= {node: 2 * node for node in range(1, circuit.first_gate)}
        self.signals = {0: 2 * ONE + 1} | {node: 2 * node for node in range(1, circuit.first_gate)}
        """For each node so far, twice its value, plus 1 if that value is its negation."""
        outputs = set(circuit.output_literals.tolist())
        self.negated = {literal >> 1 for literal in outputs if literal & 1 and literal ^ 1 not in outputs}
        sums = (cell.terms for cell in cells.values() if isinstance(cell, CubeCell))
        self.sharers = Counter(tuple(cube) for terms in sums for _, cube in terms if len(cube) > 1)
        self.digit_nodes: dict[Gate, int] = {}
        self.added: list[Gate] = []

    def define(self, node: int, form: Form, cut: Sequence[int]) -> None:
        flip = int(node in self.negated)
        self.signals[node] = 2 * self.builder.signal(_complement(form) if flip else form, 2 * node + flip, cut) + flip

    def output(self, literal: int) -> int:
        signal = self.signals[literal >> 1] ^ (literal & 1)
        if literal > TRUE and not signal & 1:
            return signal >> 1
        return self.builder.signal(self.linear([literal], [1]), literal, [literal >> 1] if literal > TRUE else [])

    def linear(self, literals: Iterable[int], weights: Iterable[int], constant: int = 0) -> Form:
        form, signals = {ONE: constant}, self.signals
        for literal, weight in zip(literals, weights, strict=False):
            signal = signals[literal >> 1] ^ (literal & 1)
            if signal & 1:
                form[ONE] += weight
                weight = -weight
            form[signal >> 1] = form.get(signal >> 1, 0) + weight
        return form

    def cubes(self, terms: list[Term]) -> Form:
        cubes = [term for term in terms if len(term[1]) > 1]
        lone = [(literals[0] if literals else TRUE, weight) for weight, literals in terms if len(literals) < 2]
        units = sum(1 / self.sharers[tuple(cube)] for _, cube in cubes) + any(literal != TRUE for literal, _ in lone)
        if cubes and units > 2 and (form := self.searched(terms, units)):
            return form
        form = self.linear([literal for literal, _ in lone], [weight for _, weight in lone])
        for coefficient, literals in cubes:
            # AND of n literals = relu(their sum - (n - 1))
            form[self.builder.relu(self.linear(literals, [1] * len(literals), 1 - len(literals)))] = coefficient
        return form

    def searched(self, terms: list[Term], units: float) -> Form | None:
        """The search's network for a function of up to four leaves, if that has fewer units."""
        leaves = sorted({literal & ~1 for _, literals in terms for literal in literals})
        if len(leaves) > 4 or self.mapping.reach < LEAST_REACH_FOR_SEARCHED_CELLS:
            return None
        table = 0
        for coefficient, literals in terms:
            rows = 0xFFFF * (coefficient & 1)
            for literal in literals:
                column = COLUMNS[leaves.index(literal & ~1)]
                rows &= ~column if literal & 1 else column
            table ^= rows
        if unit_counts()[table] >= units:
            return None
        hidden, head = _searched_cell(table & ((1 << (1 << len(leaves))) - 1), len(leaves))
        form = {ONE: head[-1]}
        for (*weights, bias), coefficient in zip(hidden, head, strict=False):
            form[self.builder.relu(self.linear(leaves, weights, bias))] = coefficient
        return form

    def threshold(self, literals: list[int], weights: list[int], bound: int) -> Form:
        return self.builder.step(self.builder.shared(self.linear(literals, weights)), bound, sum(weights))

    def parity(self, literals: list[int], negated: int, cut: Sequence[int], staged: bool) -> Form:
        odd: set[int] = set()
        for literal in literals:
            odd ^= {literal}
        operands = sorted(odd)
        form = None
        if len(operands) == 4:
            # `searched` reads a sum modulo 2
            form = self.searched([(1, [literal]) for literal in operands], 4)
        form = form or self.sum_bit(operands, [1] * len(operands), 0, cut, staged)
        return _complement(form) if negated else form

    def sum_bit(
        self, literals: list[int], weights: list[int], bit: int, cut: Sequence[int], staged: bool = True
    ) -> Form:
        highest = sum(weights)
        lowest = sum(weight for literal, weight in zip(literals, weights, strict=True) if literal == TRUE)
        rest = self.builder.shared(self.linear(literals, weights))
        for digit in stages(highest - lowest, self.mapping.widest_sum)[1] if staged else ():
            places = range(digit, highest.bit_length())
            digits = [
                2 * self.digit(Gate(Op.SUM_BIT, tuple(literals), tuple(weights), j), rest, highest, cut) for j in places
            ]
            if bit >= digit:
                return self.linear(digits[bit - digit : bit - digit + 1], [1])
            remainder = self.linear(digits, [-(1 << j) for j in places], rest.pop(ONE)) | rest
            rest, lowest, highest = self.builder.shared(remainder), 0, (1 << digit) - 1
        return self.interpolate(rest, lowest, [value >> bit & 1 for value in range(lowest, highest + 1)])

    def digit(self, gate: Gate, total: Form, highest: int, cut: Sequence[int]) -> int:
        """The node of a high digit of a sum, from a staircase with a step at each multiple of its weight."""
        if not self.digit_nodes:
            self.digit_nodes = {gate: node for node, gate in enumerate(gates_of(self.mapping.circuit))}
        node = self.digit_nodes.setdefault(gate, self.mapping.circuit.node_count + len(self.added))
        if node == self.mapping.circuit.node_count + len(self.added):
            self.added.append(gate)
        if node not in self.signals:
            form = {ONE: 0}
            for bound in range(1 << gate.parameter, highest + 1, 1 << gate.parameter):
                sign = 1 if bound >> gate.parameter & 1 else -1
                for value, weight in self.builder.step(total, bound, highest).items():
                    form[value] = form.get(value, 0) + sign * weight
            self.define(node, form, cut)
        return node

    def interpolate(self, total: Form, lowest: int, values: list[int]) -> Form:
        """Any function of an integer: a line, and a ReLU wherever the slope changes."""
        slope = values[1] - values[0] if len(values) > 1 else 0
        form = {value: slope * weight for value, weight in total.items()}
        form[ONE] += values[0] - slope * lowest
        for offset in range(1, len(values) - 1):
            if bend := values[offset + 1] - 2 * values[offset] + values[offset - 1]:
                form[self.builder.relu(total | {ONE: total[ONE] - lowest - offset})] = bend
        return form


def _complement(form: Form) -> Form:
    return {value: -weight for value, weight in form.items()} | {ONE: 1 - form[ONE]}


@cache
def _searched_cell(table: int, inputs: int) -> tuple[list[list[int]], list[int]]:
    """Each hidden unit's weights and bias, and the head's."""
    hidden, head = searched_network(table, inputs)
    return hidden.T[:-1].tolist(), head[:, 0].tolist()
