"""A threshold, the parity or a digit of one weighted sum."""

from collections.abc import Sequence
from typing import NamedTuple

from affinelogic.compiler.cells.cubes import census_cell
from affinelogic.compiler.cells.digits import stages
from affinelogic.compiler.cells.writer import Writer, complement
from affinelogic.logic.circuit import TRUE, Op
from affinelogic.logic.graph import Gate, gates_of
from affinelogic.program.builder import Form
from affinelogic.program.program import ONE


class SumCell(NamedTuple):
    """A gate, of any width, that equals its node over the nodes of `cut`. The parameter of an XOR negates it."""

    delay: int
    cut: list[int]
    gate: Gate

    def write(self, writer: Writer, node: int) -> None:
        op, literals, weights, parameter = self.gate
        if op == Op.THRESHOLD:
            form = writer.builder.step(writer.builder.shared(writer.linear(literals, weights)), parameter, sum(weights))
        elif op == Op.XOR:
            form = _parity(writer, literals, parameter, self.cut, staged=self.delay > 1)
        else:
            form = _sum_bit(writer, literals, weights, parameter, self.cut)
        if node not in writer.signals:  # a high digit is there once any digit of its sum has been written
            writer.define(node, form, self.cut)


def _parity(writer: Writer, literals: Sequence[int], negated: int, cut: Sequence[int], staged: bool) -> Form:
    odd: set[int] = set()
    for literal in literals:
        odd ^= {literal}
    operands = sorted(odd)
    form = None
    if len(operands) == 4:
        form = census_cell(writer, [(1, [literal]) for literal in operands], 4)
    form = form or _sum_bit(writer, operands, [1] * len(operands), 0, cut, staged)
    return complement(form) if negated else form


def _sum_bit(
    writer: Writer, literals: Sequence[int], weights: Sequence[int], bit: int, cut: Sequence[int], staged: bool = True
) -> Form:
    highest = sum(weights)
    lowest = sum(weight for literal, weight in zip(literals, weights, strict=True) if literal == TRUE)
    rest = writer.builder.shared(writer.linear(literals, weights))
    for digit in stages(highest - lowest, writer.widest_sum)[1] if staged else ():
        places = range(digit, highest.bit_length())
        digits = [
            2 * _digit(writer, Gate(Op.SUM_BIT, tuple(literals), tuple(weights), j), rest, highest, cut) for j in places
        ]
        if bit >= digit:
            return writer.linear(digits[bit - digit : bit - digit + 1], [1])
        remainder = writer.linear(digits, [-(1 << j) for j in places], rest.pop(ONE)) | rest
        rest, lowest, highest = writer.builder.shared(remainder), 0, (1 << digit) - 1
    return _interpolate(writer, rest, lowest, [value >> bit & 1 for value in range(lowest, highest + 1)])


def _digit(writer: Writer, gate: Gate, total: Form, highest: int, cut: Sequence[int]) -> int:
    """The node of a high digit of a sum, from a staircase with a step at each multiple of its weight."""
    if not writer.digit_nodes:
        writer.digit_nodes = {gate: node for node, gate in enumerate(gates_of(writer.circuit))}
    node = writer.digit_nodes.setdefault(gate, writer.circuit.node_count + len(writer.added))
    if node == writer.circuit.node_count + len(writer.added):
        writer.added.append(gate)
    if node not in writer.signals:
        form = {ONE: 0}
        for bound in range(1 << gate.parameter, highest + 1, 1 << gate.parameter):
            sign = 1 if bound >> gate.parameter & 1 else -1
            for value, weight in writer.builder.step(total, bound, highest).items():
                form[value] = form.get(value, 0) + sign * weight
        writer.define(node, form, cut)
    return node


def _interpolate(writer: Writer, total: Form, lowest: int, values: list[int]) -> Form:
    """Any function of an integer: a line, and a ReLU wherever the slope changes."""
    slope = values[1] - values[0] if len(values) > 1 else 0
    form = {value: slope * weight for value, weight in total.items()}
    form[ONE] += values[0] - slope * lowest
    for offset in range(1, len(values) - 1):
        if bend := values[offset + 1] - 2 * values[offset] + values[offset - 1]:
            form[writer.builder.relu(total | {ONE: total[ONE] - lowest - offset})] = bend
    return form
