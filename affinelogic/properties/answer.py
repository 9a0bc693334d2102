"""The true answer to a property, found from the network's matrices."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import sparse

from affinelogic.logic.circuit import FALSE, Circuit
from affinelogic.logic.graph import Graph, gates_of
from affinelogic.logic.simulate import simulate
from affinelogic.network.layer import Layer
from affinelogic.network.network import Network
from affinelogic.program.compose import series
from affinelogic.proof.hints.audit import audit
from affinelogic.proof.limits import Deadline, GaveUp
from affinelogic.proof.rows import Rows, every_row, rows_around
from affinelogic.proof.solvers.decide import violating_rows
from affinelogic.proof.solvers.miter import miter
from affinelogic.proof.verify import verify
from affinelogic.properties.property import Compile, Property

_SAMPLE = 4096  # settles most loose properties before a solver is even imported
_MAX_SIMULATED = 1 << 34  # rows x gates that are simulated in a few seconds


@dataclass(frozen=True)
class Answer:
    status: Literal["sat", "unsat", "undecided"]
    witness: list[int] | None = None
    """A row of input bits that gives the wanted outputs."""


def answer(asked: Property, compile: Compile, timeout: float) -> Answer:
    """Find a row with the property, or prove that there is none, within so many seconds."""
    deadline = Deadline.after(timeout)
    with suppress(GaveUp):
        circuit = _proved_circuit(asked.network, deadline)
        deadline.check()
        if circuit is None:
            free_bits = _from_matrices(asked.without_bounds(compile), deadline)
        else:
            free_bits = _satisfying_row(_match(asked, circuit), deadline)
        if free_bits is None:
            return Answer("unsat")
        row = _fixed_row(asked)
        row[asked.free] = free_bits
        return Answer("sat", row.tolist())
    return Answer("undecided")


def _fixed_row(asked: Property) -> Rows:
    return np.array([asked.fixed.get(position, 0) for position in range(len(asked.network.inputs))], np.uint8)


def _proved_circuit(network: Network, deadline: Deadline) -> Circuit | None:
    """Return a circuit that the hints prove the matrices to compute. Gates suit a solver far better."""
    hints = network.hints
    return audit(network, hints, hints.rewrites[0].circuit, deadline).equivalent if hints and hints.rewrites else None


def _match(asked: Property, circuit: Circuit) -> Circuit:
    """Return a circuit over the free inputs that is 1 on the rows that have the property."""
    graph = Graph([f"x{position}" for position in asked.free])
    free = iter(graph.input_literals)
    # The literals of the constants are 0 and 1.
    inputs = [asked.fixed[i] if i in asked.fixed else next(free) for i in range(len(circuit.inputs))]
    nodes = [FALSE, *inputs]
    for gate in gates_of(circuit)[circuit.first_gate :]:
        nodes.append(graph.add(gate._replace(fanins=tuple(nodes[x >> 1] ^ x & 1 for x in gate.fanins))))
    outputs = [nodes[x >> 1] ^ x & 1 for x in circuit.output_literals.tolist()]
    conditions = [outputs[position] ^ bit ^ 1 for position, bit in asked.wanted.items()]
    conditions += [bound.literal(graph, inputs + outputs) for bound in asked.bounds]
    return graph.circuit(["match"], [graph.and_(conditions)])


def _satisfying_row(match: Circuit, deadline: Deadline) -> Rows | None:
    zeros = np.zeros(len(match.inputs), np.uint8)
    exhaustive = (match.node_count + len(match.fanins)) << len(zeros) <= _MAX_SIMULATED
    for rows in every_row(len(zeros)) if exhaustive else [rows_around(zeros, _SAMPLE)]:
        deadline.check()
        if (hits := simulate(match, rows)[:, 0]).any():
            return rows[hits.argmax()]
    if exhaustive:
        return None
    found = violating_rows(miter(match, _never(match.inputs)), zeros[None], deadline)
    return None if found is None else found[0]


def _from_matrices(asked: Property, deadline: Deadline) -> Rows | None:
    """Append a unit that is 1 on the wanted outputs, and ask the checker whether that unit is always 0."""
    inputs, outputs = len(asked.network.inputs), len(asked.network.outputs)
    choice = sparse.eye_array(inputs, dtype=np.int64, format="csr")[asked.free]
    spread = Layer.from_weights(choice, _fixed_row(asked), "identity", np.ones(inputs, np.int64))
    signs = np.zeros((outputs, 1), np.int64)
    signs[list(asked.wanted), 0] = [1 if bit else -1 for bit in asked.wanted.values()]
    match = Layer.from_weights(signs, [1 - sum(asked.wanted.values())], "relu", np.ones(1, np.int64))
    parts = [Network.from_layers(layers, precision="float64") for layers in ((spread,), asked.network.layers, (match,))]
    whole = series(*parts)
    verdict = verify(whole, replace(_never(whole.inputs), outputs=whole.outputs), max(deadline.remaining, 1e-9))
    if verdict.status == "undecided":
        raise GaveUp(verdict.method)
    return None if verdict.counterexample is None else np.array([verdict.counterexample[x] for x in whole.inputs])


def _never(inputs: tuple[str, ...]) -> Circuit:
    return Graph(inputs).circuit(["match"], [FALSE])
