"""The digits of a sum in one layer, from its carries: digit = column + carry in - 2 * carry out.

The carry out of a column is a staircase over the sum of that column and those below, with two units a step. So a sum
of h rows takes about 2h units a digit, where a function of the whole sum takes a unit for each of its values.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from affinelogic.compiler.cells.offers import Offers
from affinelogic.compiler.cells.writer import over_nodes
from affinelogic.logic.circuit import TRUE, Op
from affinelogic.program.builder import Form, ProgramBuilder, added
from affinelogic.program.program import ONE


@dataclass(frozen=True)
class Carries:
    """A shape whose operands are the columns of a sum, each between 0 and its height."""

    heights: tuple[int, ...]
    constant: int
    digits: tuple[int, ...]

    def build(self, builder: ProgramBuilder, operands: Sequence[Form]) -> list[Form]:
        top = max(self.digits)
        columns = [builder.shared(column) for column in operands] + [{ONE: 0}] * (top + 1)
        carries: list[Form] = [{ONE: 0}]
        below: Form = {ONE: 0}
        highest = 0
        for place in range(top + 1):
            if place < len(operands):
                below = builder.shared(added((1, below), (1 << place, columns[place])))
                highest += self.heights[place] << place
            step, offset = 2 << place, self.constant % (2 << place)
            bounds = range(step - offset, highest + 1, step) if {place, place + 1} & set(self.digits) else ()
            carries.append(added(*((1, builder.step(below, bound, highest)) for bound in bounds)))
        return [
            added((1, columns[at]), (1, carries[at]), (-2, carries[at + 1]), (self.constant >> at & 1, {ONE: 1}))
            for at in self.digits
        ]


def offer(offers: Offers) -> None:
    sums = defaultdict(list)
    for node in offers.functions.of_node:
        gate = offers.gates[node]
        if gate.op == Op.SUM_BIT and offers.uses[node] and max(gate.weights) > 1:
            sums[gate.fanins, gate.weights].append(node)
    for (fanins, weights), nodes in sums.items():
        terms = [term for term in zip(fanins, weights, strict=True) if term[0] != TRUE]
        digits = tuple(offers.gates[node].parameter for node in nodes)
        width = min(max((weight for _, weight in terms), default=1).bit_length(), max(digits) + 1)
        columns = [[literal for literal, weight in terms if weight >> place & 1] for place in range(width)]
        shape = Carries(tuple(map(len, columns)), sum(weights) - sum(weight for _, weight in terms), digits)
        operands = [over_nodes(column, [1] * len(column)) for column in columns]
        offers.add(shape, operands, nodes, partial(list, [literal >> 1 for literal, _ in terms]))
