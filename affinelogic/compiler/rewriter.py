"""Turning one circuit into an equal one, and keeping the account that a checker needs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from affinelogic.logic.circuit import FALSE, Circuit, Op
from affinelogic.logic.graph import Gate, Graph, gates_of
from affinelogic.program.hints import Rewrite
from affinelogic.program.program import lists_of

AdderRow = tuple[int, int, int, int, int]
"""Word, adder, literal, column and sign, as in `Rewrite.old_adders`."""


def is_majority(gate: Gate) -> bool:
    return gate.op == Op.THRESHOLD and gate.weights == (1, 1, 1) and gate.parameter == 2


class Rewriter:
    """Builds the new circuit in `graph`, and notes which new literal each old node became."""

    def __init__(self, old: Circuit) -> None:
        self.old = old
        self.gates = gates_of(old)
        self.graph = Graph(old.inputs)
        self.images = [FALSE, *self.graph.input_literals] + [-1] * old.gate_count
        self.cuts: list[Sequence[int]] = [()] * old.node_count
        self.words: list[Sequence[int]] = []
        self.old_adders: list[AdderRow] = []
        self.new_adders: list[AdderRow] = []

    def images_of(self, literals: Iterable[int]) -> list[int]:
        images = self.images
        return [images[literal >> 1] ^ (literal & 1) for literal in literals]

    def copy(self, node: int, gate: Gate | None = None) -> None:
        """Carry a node over: as it is, or as another gate on old literals that equals it.

        The parameter of such an AND or XOR negates it.
        """
        source, images = gate or self.gates[node], self.images
        images[node] = self.graph.like(source, [images[literal >> 1] ^ literal & 1 for literal in source.fanins])
        if gate:
            self.cuts[node] = [literal >> 1 for literal in gate.fanins]

    def finish(self) -> Rewrite:
        old = self.old
        kept = {name: literal for name, literal in old.signals.items() if self.images[literal >> 1] >= 0}
        new = self.graph.circuit(old.outputs, self.images_of(old.output_literals.tolist()))
        signals = dict(zip(kept, self.images_of(kept.values()), strict=True))
        return Rewrite(
            replace(new, initial_state=old.initial_state, signals=signals, name=old.name),
            np.array(self.images, np.int64),
            lists_of(self.cuts),
            lists_of(self.words),
            np.array(self.old_adders, np.int64).reshape(-1, 5),
            np.array(self.new_adders, np.int64).reshape(-1, 5),
        )


def with_gates(circuit: Circuit, added: Sequence[Gate]) -> Circuit:
    """The circuit with more gates, which no output reads but a cell may."""
    if not added:
        return circuit
    ops, fanins, weights, parameters = zip(*added, strict=True)
    return replace(
        circuit,
        ops=np.append(circuit.ops, ops),
        starts=np.append(circuit.starts, circuit.starts[-1] + np.cumsum(list(map(len, fanins)))),
        fanins=np.concatenate([circuit.fanins, *fanins]),
        weights=np.concatenate([circuit.weights, *weights]),
        parameters=np.append(circuit.parameters, parameters),
    )


def count_uses(gates: Sequence[Gate], outputs: Iterable[int]) -> list[int]:
    """How often each node is read by an output, or by a gate that an output depends on."""
    uses = [0] * len(gates)
    for literal in outputs:
        uses[literal >> 1] += 1
    for node in range(len(gates) - 1, 0, -1):
        if uses[node]:
            for literal in gates[node].fanins:
                uses[literal >> 1] += 1
    return uses


@lru_cache(maxsize=1)
def uses_of(circuit: Circuit) -> list[int]:
    """Count the uses of each node of a circuit. Do not change the list."""
    return count_uses(gates_of(circuit), circuit.output_literals.tolist())


@lru_cache(maxsize=1)
def readers_of(circuit: Circuit) -> list[list[int]]:
    """For each node, list the gates that read it and that an output depends on. Do not change the lists."""
    gates = gates_of(circuit)
    readers: list[list[int]] = [[] for _ in gates]
    for node, uses in enumerate(uses_of(circuit)):
        for literal in gates[node].fanins if uses else ():
            readers[literal >> 1].append(node)
    return readers


def gates_between(gates: Sequence[Gate], node: int, cut: Iterable[int]) -> set[int]:
    """The nodes that a node depends on, down to but without those of the cut."""
    stops, found, pending = set(cut), set(), list(gates[node].fanins)
    while pending:
        below = pending.pop() >> 1
        if below not in stops and below not in found:
            found.add(below)
            pending += gates[below].fanins
    return found


def cut_below(gates: Sequence[Gate], opened: set[int]) -> list[int]:
    """List the nodes that some gates read, other than those gates themselves."""
    return sorted({literal >> 1 for node in opened for literal in gates[node].fanins} - opened - {0})
