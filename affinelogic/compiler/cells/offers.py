"""What a kind of cell gives to the mapper: offers, whose cost is measured from their construction."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Protocol

from affinelogic.compiler.cells.arithmetic.integers import MOST_RANGE, Functions, Integer, normalised
from affinelogic.compiler.cells.writer import Writer
from affinelogic.compiler.division.array import Division
from affinelogic.compiler.rewriter import readers_of, uses_of
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.graph import gates_of
from affinelogic.logic.linear import Linear
from affinelogic.program.builder import Form, ProgramBuilder
from affinelogic.program.program import ONE

Cut = Callable[[], Sequence[int]]
"""It should not refer to the `Offers`, which could then be freed only by the slow search for cycles."""


class Shape(Hashable, Protocol):
    """A construction from sums and ReLUs. Equal shapes are measured once."""

    def build(self, builder: ProgramBuilder, operands: Sequence[Form]) -> list[Form]:
        """Add the shape's values to a program, and return the read-out of each result."""


@dataclass(frozen=True)
class Identity:
    """The shape whose results are its operands. It takes no layer."""

    def build(self, builder: ProgramBuilder, operands: Sequence[Form]) -> list[Form]:
        return list(operands)


class Offer(NamedTuple):
    """A cell that the mapper may choose."""

    shape: Shape
    operands: Sequence[Form]
    """Weighted sums of nodes. Node 0 stands for the constant 1."""
    results: Sequence[int]
    """The nodes that it computes."""
    cut: Cut
    """Gives the nodes over which the checker will find the results right. It is called only if the cell is chosen."""

    @property
    def leaves(self) -> list[int]:
        return sorted({node for form in self.operands for node in form} - {ONE})

    def write(self, writer: Writer, node: int) -> None:
        if id(self) not in writer.built:
            cut = writer.builder.cut = self.cut()
            forms = self.shape.build(writer.builder, [writer.read(form) for form in self.operands])
            writer.built[id(self)] = dict(zip(self.results, forms, strict=True)), cut
        results, cut = writer.built[id(self)]
        if node in results:
            writer.define(node, results[node], cut)


class Offers:
    """The offers for one circuit, whose sums must stay within `reach`."""

    def __init__(
        self,
        circuit: Circuit,
        reach: int,
        heads: dict[int, bool],
        divisions: Sequence[Division],
        most_cubes: int = 0,
        source: Circuit | None = None,
    ) -> None:
        self.divisions, self.most_cubes = divisions, most_cubes
        self.source = source
        """An equal circuit in which to look for two-level forms of the outputs, if that is worth the time."""
        self.circuit, self.gates, self.reach = circuit, gates_of(circuit), reach
        self.heads = heads
        """The gates that are an output and no more, and whether it is negated. The head's ReLU may finish these."""
        self.uses = uses_of(circuit)
        self.functions = Functions(self.gates, min(2 * reach, MOST_RANGE))
        self.tabulated: set[int] = set()
        """The gates that are so much better done by a table that larger cells for them are not worth finding."""
        self.groups: set[int] = set()
        """The new nodes that stand for all the results of some offers, and have no value."""
        self.made: list[Offer] = []
        self.node_count = circuit.node_count
        self.claims: dict[int, Integer] = {}
        """The new nodes that the checker is to prove equal to an integer."""
        self.integers: list[Integer] = []
        """The integers that some cell reads."""
        self._nodes: dict[Integer, int] = {}

    @cached_property
    def readers(self) -> list[list[int]]:
        return readers_of(self.circuit)

    def new_node(self, claim: Integer | None = None) -> int:
        self.node_count += 1
        if claim:
            self.claims[self.node_count - 1] = claim
        return self.node_count - 1

    def node_of(self, integer: Integer) -> int:
        if integer not in self._nodes:
            self._nodes[integer] = self.new_node()
            self.integers.append(integer)
        return self._nodes[integer]

    def read(self, form: Linear) -> Form:
        """Write a weighted sum of gates as a multiple of an integer's node."""
        if len(form.weights) < 2:
            return {ONE: form.constant} | form.weights
        integer, factor, offset = normalised(form)
        return {ONE: offset, self.node_of(integer): factor}

    def add(self, shape: Shape, operands: Sequence[Form], results: Sequence[int], cut: Cut) -> None:
        self.made.append(Offer(shape, operands, results, cut))


class Size(NamedTuple):
    layers: int
    units: int
    """These include the pass-throughs inside the shape."""
    weights: int
    head: bool | None
    """This is False if its one result is a ReLU, True if that is 1 minus a ReLU, and otherwise None."""


@lru_cache(maxsize=1 << 16)
def measure(shape: Shape, operands: int) -> Size:
    """Build a shape on its own, and count what it takes."""
    builder = ProgramBuilder(operands)
    results = shape.build(builder, [{ONE: 0, value: 1} for value in range(1, 1 + operands)])
    forms, rectified = builder.forms, set(builder.rectified)
    born: list[int] = []
    for value, form in enumerate(forms):
        born.append(max((born[x] for x, weight in form.items() if weight), default=0) + (value in rectified))
    layers = max((born[x] for form in results for x, weight in form.items() if weight), default=0)
    # Either each value waits for its last reader, or each reader collects its early operands in one partial sum.
    readers = [(form, born[value] - (value in rectified)) for value, form in enumerate(forms)]
    last_read, partial_sums = born.copy(), 0
    for form, layer in [*readers, *((form, layers) for form in results)]:
        read = [x for x, weight in form.items() if weight and x != ONE]
        partial_sums += layer - min(map(born.__getitem__, read), default=layer)
        for x in read:
            last_read[x] = max(last_read[x], layer)
    terms = [
        (x in rectified, weight, form.get(ONE, 0)) for form in results for x, weight in form.items() if x and weight
    ]
    head = terms[0][1] < 0 if terms in ([(True, 1, 0)], [(True, -1, 1)]) else None
    waits = min(partial_sums, sum(last_read) - sum(born))
    return Size(layers, len(rectified) + waits, sum(map(len, [*forms, *results])), head)
