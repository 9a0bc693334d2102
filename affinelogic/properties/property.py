"""A property of a network: can its outputs take certain values, while its inputs stay in a certain region?"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from affinelogic.errors import AffineLogicError
from affinelogic.formats.networks.dense import export_type
from affinelogic.formats.rows.port_values import PortFinder, single_values, whole_number
from affinelogic.logic import arithmetic
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.graph import Graph
from affinelogic.network.bounds import ranges
from affinelogic.network.network import Network
from affinelogic.program.compose import wire

MAX_MARGIN = 0.49
"""The snapping layers get steeper without limit as the margin nears 1/2."""

Compile = Callable[[Circuit], Network]
"""Makes a network that is proved to compute a circuit."""


class Bound(NamedTuple):
    """A comparison of an unsigned word with a number."""

    word: str
    ports: tuple[int, ...]
    """The word's bits from the least significant, as positions among the inputs followed by the outputs."""
    relation: str
    value: int

    def __str__(self) -> str:
        return f"{self.word}{self.relation}{self.value}"

    def literal(self, graph: Graph, ports: Mapping[int, int] | Sequence[int]) -> int:
        """Build the comparison, given the literal of each port."""
        word, number = [ports[port] for port in self.ports], arithmetic.constant(self.value, len(self.ports))
        if self.relation == "!=":
            return arithmetic.equal(graph, word, number) ^ 1
        smaller, larger = (word, number) if self.relation in ("<", ">=") else (number, word)
        return arithmetic.less(graph, smaller, larger) ^ self.relation.endswith("=")


@dataclass(frozen=True)
class Property:
    """Can the outputs in `wanted` take those bits and the bounds hold, while the inputs in `fixed` have their bits?"""

    network: Network
    wanted: Mapping[int, int]
    """Bits by the position of their port, as in `fixed`."""
    fixed: Mapping[int, int]
    bounds: tuple[Bound, ...] = ()
    margin: float = 0.25
    """How far a fixed input may stray from its bit."""

    def __post_init__(self) -> None:
        if not 0 <= self.margin <= MAX_MARGIN:
            raise AffineLogicError(f"the margin must be from 0 to {MAX_MARGIN}, not {self.margin}")
        if not self.network.inputs or not (self.wanted or self.bounds):
            raise AffineLogicError("a property needs a network with inputs, and a value for at least one output")
        if not ranges(self.network.layers)[-1].is_boolean:
            raise AffineLogicError("a property needs a network whose outputs are known to be 0 or 1")

    @classmethod
    def parse(cls, network: Network, wanted: Sequence[str], fixed: Sequence[str], margin: float) -> Self:
        """Read conditions such as `y=1` and `product>=100`, on the outputs and on the inputs."""
        bits, bounds = _conditions(wanted, network.outputs, "output", len(network.inputs))
        held, input_bounds = _conditions(fixed, network.inputs, "input", 0)
        return cls(network, bits, held, (*bounds, *input_bounds), margin)

    @property
    def free(self) -> list[int]:
        return [position for position in range(len(self.network.inputs)) if position not in self.fixed]

    def without_bounds(self, compile: Compile) -> Self:
        """Return the same property with each bound as one more output, which must be 1.

        Verifiers compare single outputs with numbers, and a wide word would not be exact as one floating-point sum.
        """
        if not self.bounds:
            return self
        network, first = self.network, len(self.network.outputs)
        names = [f"port{position}" for position in range(len(network.inputs) + first + len(self.bounds))]
        inputs, outputs = names[: len(network.inputs)], names[len(network.inputs) :]
        used = sorted({port for bound in self.bounds for port in bound.ports})
        graph = Graph([names[port] for port in used])
        literals = [bound.literal(graph, dict(zip(used, graph.input_literals, strict=True))) for bound in self.bounds]
        precision = export_type(network, None, ("float32", "float64"))
        step = Network(network.layers, tuple(inputs), tuple(outputs[:first]), precision=precision)
        comparisons = replace(compile(graph.circuit(outputs[first:], literals)), precision=precision)
        whole = wire(step, comparisons, inputs=inputs, outputs=outputs)
        whole = replace(whole, inputs=network.inputs, outputs=(*network.outputs, *map(str, self.bounds)))
        return replace(
            self, network=whole, wanted={**self.wanted, **dict.fromkeys(range(first, len(outputs)), 1)}, bounds=()
        )


def _conditions(
    texts: Sequence[str], names: Sequence[str], side: str, first: int
) -> tuple[dict[int, int], list[Bound]]:
    """Split conditions into bits by position, and bounds. `first` is the position of this side among all ports."""
    ports, equalities, bounds = PortFinder(names), [], []
    for text in texts:
        match = re.fullmatch(r"(.+?)([<>]=?|!=)([^<>=]*)", text, re.DOTALL)
        if ports.find(text):
            raise AffineLogicError(f"expected NAME=VALUE or a bound; quote a bound for the shell, as in '{text}>=1'")
        if not match or ports.find(text.rpartition("=")[0]):
            equalities.append(text)
            continue
        group, value = ports.named(match[1], side), whole_number(match[3].strip())
        if value is None or not 0 <= value < 1 << len(group.positions):
            raise AffineLogicError(
                f"the bound in {text!r} must be a whole number from 0 to 2^{len(group.positions)} - 1"
            )
        bounds.append(Bound(group.name, tuple(first + position for position in group.positions), match[2], value))
    return single_values(equalities, names, side), bounds
