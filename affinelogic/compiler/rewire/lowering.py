"""From a list network back to a program, around the values that stayed opaque."""

import numpy as np
from scipy import sparse

from affinelogic.compiler.cells.writer import complement
from affinelogic.compiler.rewire.lifting import Lifted
from affinelogic.compiler.rewire.lists import ListNetwork, read_as_bits, weigh
from affinelogic.program.builder import Form, ProgramBuilder, added
from affinelogic.program.program import ONE, Program

OVER_INPUTS = (0,)
"""The cut of a claim that holds only over the inputs, and that the checker proves by SAT."""


def lower(program: Program, lifted: Lifted, network: ListNetwork) -> Program:
    """Put a network in the place of the one that was lifted from a program."""
    writer = _Writer(program, lifted, network)
    rows, columns, weights = [], [], []
    for value, form in lifted.opaque.items():
        for operand, (weight, sink) in form.items():
            rows.append(value)
            columns.append(writer.signal(operand, sink))
            weights.append(weight)
        writer.order.append(value)
    outputs = np.array(list(map(writer.signal, program.outputs.tolist(), lifted.outputs)))
    new = writer.builder.program([])
    forms = new.forms + sparse.csr_array((np.array(weights, np.int64), (rows, columns)), new.forms.shape)
    return program.extended([(new, program.count)], forms, outputs).in_order(np.array(writer.order))


class _Writer:
    """Adds values after the program's, as they are asked for. `order` has all values, each after its operands."""

    def __init__(self, program: Program, lifted: Lifted, network: ListNetwork) -> None:
        self.builder, self.order = ProgramBuilder(program.count - 1), list(range(1 + program.inputs))
        self.builder.cut = OVER_INPUTS
        self._network, self._literals, self._bits = network, program.literals.tolist(), read_as_bits(network.values())
        self._built: dict[int, tuple[Form, int]] = {name: ({value: 1}, 1) for name, value in lifted.sources.items()}
        self._signals: dict[tuple[int, int], int] = {}

    def signal(self, value: int, sink: int | None) -> int:
        """Give the value that replaces a signal where a sink stands for it."""
        if sink is None:
            return value
        if (value, sink) not in self._signals:
            count = len(self.builder.forms)
            form = {x: weight for x, weight in self._operand(sink)[0].items() if weight}
            is_same = form == {value: 1}
            self._signals[value, sink] = (
                value if is_same else self.builder.signal(form, self._literals[value], OVER_INPUTS)
            )
            self.order += range(count, len(self.builder.forms))
        return self._signals[value, sink]

    def _operand(self, literal: int) -> tuple[Form, int]:
        """Give a form that is positive where a literal is true and is otherwise 0, and its ceiling."""
        if literal >> 1 not in self._built:
            self._built[literal >> 1] = self._node(literal >> 1)
        form, ceiling = self._built[literal >> 1]
        return complement(form) if literal & 1 else form, ceiling

    def _node(self, name: int) -> tuple[Form, int]:
        builder, node = self.builder, self._network[name]
        forms, ceilings = zip(*(self._operand(test >> 1) for test in node.tests), strict=True)
        if node.is_mixed:
            weights, _, high = weigh(node.tests, ceilings)
            form = added((1 - node.tests[-1] % 2, {ONE: 1}), *zip(weights, forms, strict=True))
            if name in self._bits:
                return builder.bounded(builder.step(form, 1, high), 0, 1), 1
            return {builder.relu(form): 1}, high
        form = added((1, {ONE: 1}), *((-1, form) for form in forms))
        if ceilings != (1,):  # a pass-through is left to the scheduler
            form = builder.bounded(form, 0, 1) if node.level % 2 else {builder.relu(form): 1}
        return complement(form) if node.tests[0] & 1 else form, 1
