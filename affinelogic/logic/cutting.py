"""Cutting a circuit at named signals, so that each can be forced to any value.

A builder shares equal gates and folds trivial ones, so in `p = a & b; y = p ^ (a & b)` it no longer shows what reads
`p`. A source that has names therefore gives its circuit a `rebuild`, which builds it again with a buffer at each.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property, partial
from hashlib import sha256
from typing import Any

from affinelogic.errors import AffineLogicError
from affinelogic.logic.circuit import TRUE, Circuit, Op
from affinelogic.logic.graph import Gate, Graph, gates_of
from affinelogic.logic.ports import group_ports

EVERY_SIGNAL = "*"


def buffer(graph: Graph, literal: int) -> int:
    """Add a gate that equals the literal, and that is never shared or folded: bit 0 of the literal plus 2k."""
    return graph.sum_bit((literal, TRUE), (1, 2 * len(graph.gates)), 0)


@dataclass(frozen=True)
class Rebuild:
    """Builds a circuit again with a buffer at each of some signals or outputs. Its `signals` then include those."""

    build: Callable[[Collection[str]], Circuit]
    names: Collection[str]
    """The names that it can be asked for."""
    digest: bytes
    """That of the circuit that it was made for. A copy with other gates or names has to do without it."""

    def __reduce__(self) -> Any:
        """A reader's own state can't be pickled."""
        return Rebuild, (partial(_always, self.build(self.names)), tuple(self.names), self.digest)


def _always(circuit: Circuit, _: Collection[str]) -> Circuit:
    return circuit


def _digest(circuit: Circuit) -> bytes:
    arrays = circuit.output_literals, circuit.ops, circuit.starts, circuit.fanins, circuit.weights, circuit.parameters
    names = repr((circuit.inputs, circuit.outputs, dict(circuit.signals), circuit.initial_state)).encode()
    return sha256(b"".join([names, *(array.tobytes() for array in arrays)])).digest()


def rebuildable(build: Callable[[Collection[str]], Circuit]) -> Circuit:
    """Build a circuit without buffers, and let it be built again with some."""
    circuit = build(())
    return replace(circuit, rebuild=Rebuild(build, (*circuit.signals, *circuit.outputs), _digest(circuit)))


def bits_named(circuit: Circuit, name: str, purpose: str) -> list[str]:
    """The bits of the signal, port or word that has a name, least significant first."""
    names = list(dict.fromkeys((*circuit.signals, *circuit.inputs, *circuit.outputs)))
    if name in names:
        return [name]
    words = {word.name: [names[place] for place in word.positions] for word in group_ports(names)}
    # A netlist has no name for a bit that nothing reads, so a word may have gaps.
    if bits := words.get(name) or [bit for bit in names if bit.rpartition("[")[0] == name != ""]:
        return bits
    nearest = "".join(f"; did you mean {match!r}?" for match in get_close_matches(str(name), words, 1))
    raise AffineLogicError(f"the source has no signal {name!r} to {purpose}{nearest}")


def signals_to_keep(circuit: Circuit, asked: Iterable[str]) -> list[str]:
    """The names of single bits for names of signals, words and `*`. An input needs no keeping."""
    inputs = set(circuit.inputs).difference(circuit.signals)
    words = (circuit.signals if name == EVERY_SIGNAL else bits_named(circuit, name, "keep") for name in asked)
    return list(dict.fromkeys(bit for word in words for bit in word if bit not in inputs))


@dataclass(frozen=True, eq=False)
class Cut:
    """A source in which some nodes are read as variables. The variables are its inputs, and then those nodes."""

    source: Circuit
    nodes: list[int]
    """The node of each variable."""
    results: list[int]
    """The literals of the source's outputs, and then of the variables that are not inputs."""
    names: dict[str, tuple[int, bool]]
    """For each name that is not that of a constant, its variable and whether it is the negation of that."""

    @classmethod
    def of(cls, circuit: Circuit, names: Sequence[str]) -> "Cut":
        """Cut at named signals or outputs. Names that the source can't tell apart share a variable."""
        rebuild = circuit.rebuild
        source = rebuild.build(set(names)) if names and rebuild and rebuild.digest == _digest(circuit) else circuit
        literals = dict(zip(source.outputs, source.output_literals.tolist(), strict=True)) | dict(source.signals)
        firsts: dict[int, tuple[int, int]] = {}  # by node, its variable and the literal of its first name
        found = {}
        for name in names:
            if (literal := literals[name]) > TRUE:
                variable, first = firsts.setdefault(literal >> 1, (len(source.inputs) + len(firsts), literal))
                found[name] = variable, literal != first
        results = [*source.output_literals.tolist(), *(literal for _, literal in firsts.values())]
        return cls(source, [*range(1, source.first_gate), *firsts], results, found)

    @cached_property
    def _gates(self) -> list[Gate]:
        return gates_of(self.source)

    @cached_property
    def _variables(self) -> dict[int, int]:
        """By node. A signal that is just an input hides that input."""
        return {node: variable for variable, node in enumerate(self.nodes)}

    def piece(self, results: Sequence[int], variables: Sequence[int] | None = None) -> tuple[Circuit, list[int]]:
        """The circuit of some results, and the variables that are its inputs: by default, those that it reads."""
        inputs, outputs = len(self.source.inputs), len(self.source.outputs)
        gates, stops = self._gates, self._variables
        # A signal's own result is its gate, which reads its fan-ins.
        defining = [self.results[index] >> 1 for index in results if index >= outputs]
        operands = [x for node in defining for x in gates[node].fanins]
        operands += [self.results[index] for index in results if index < outputs]
        leaves = {node: stops[node] for node in _cone(gates, operands, stops) if node in stops}
        if variables is None:
            variables = sorted({*leaves.values(), *(node - 1 for node in defining if node <= inputs)})
        graph = Graph([f"x{place}" for place in range(len(variables))])
        given = dict(zip(variables, graph.input_literals, strict=True))
        flips = {node: self.results[outputs + v - inputs] & 1 if v >= inputs else 0 for node, v in leaves.items()}
        images = {node: given[variable] ^ flips[node] for node, variable in leaves.items()}
        image_of = dict(zip(operands, _copy(gates, graph, images, operands), strict=True))
        literals = []
        for index in results:
            node, negated = divmod(self.results[index], 2)
            if index < outputs:
                literals.append(image_of[self.results[index]])
            elif node <= inputs:
                literals.append(given[node - 1] ^ negated)
            else:
                literals.append(_like(graph, gates[node], [image_of[x] for x in gates[node].fanins]) ^ negated)
        return graph.circuit([f"y{place}" for place in range(len(literals))], literals), list(variables)

    def whole(self) -> Circuit:
        """The circuit of every result, over every variable."""
        return self.piece(range(len(self.results)), range(len(self.nodes)))[0]

    def stages(self) -> list[list[int]]:
        """Group the results so that each group reads only the signals of those before it. The outputs come last."""
        inputs, outputs = len(self.source.inputs), len(self.source.outputs)
        is_cut, levels = set(self.nodes[inputs:]), list[int]()
        for node, gate in enumerate(self._gates):
            levels.append(max((levels[x >> 1] for x in gate.fanins), default=0) + (node in is_cut))
        stages: list[list[int]] = [[] for _ in range(max(levels))]
        for index, node in enumerate(self.nodes[inputs:], outputs):
            stages[levels[node] - 1].append(index)
        return [*stages, list(range(outputs))] if outputs else stages


def _cone(gates: Sequence[Gate], literals: Iterable[int], stops: Collection[int]) -> list[int]:
    """The nodes that some literals depend on, in order, down to and with those of `stops`."""
    found, pending = {0}, list(literals)
    while pending:
        if (node := pending.pop() >> 1) not in found:
            found.add(node)
            pending += () if node in stops else gates[node].fanins
    return sorted(found)[1:]


def _copy(gates: Sequence[Gate], graph: Graph, given: Mapping[int, int], literals: Sequence[int]) -> list[int]:
    """Copy the cones of some literals, down to the nodes whose new literals are given."""
    images = {0: 0, **given}
    for node in _cone(gates, literals, given):
        if node not in images:
            images[node] = _like(graph, gates[node], [images[x >> 1] ^ (x & 1) for x in gates[node].fanins])
    return [images[literal >> 1] ^ (literal & 1) for literal in literals]


def _like(graph: Graph, gate: Gate, literals: Sequence[int]) -> int:
    """Copy a gate, unless it is a buffer."""
    if gate.op == Op.SUM_BIT and gate.parameter == 0:
        odd = [literal for literal, weight in zip(literals, gate.weights, strict=True) if weight & 1]
        if len(odd) <= 1:
            return graph.xor(odd)
    return graph.like(gate, literals)
