"""Deciding with SAT whether a weighted sum of a circuit's signals is always 0, modulo a power of two."""

from collections.abc import Iterable, Mapping
from math import gcd

from affinelogic.logic.arithmetic import add_columns
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.graph import Graph, gates_of
from affinelogic.proof.solvers.tseitin import GateSolver


class IdentitySolver(GateSolver):
    """One solver for all the identities of a circuit, so that what it learns from one serves the next."""

    def __init__(self, circuit: Circuit) -> None:
        self._graph = Graph(circuit.inputs)
        self._graph.gates[:] = gates_of(circuit)
        super().__init__(self._graph.gates)

    def product(self, literals: Iterable[int]) -> int:
        """Give a literal for an AND, which an identity may then speak of."""
        return self._graph.and_(literals)

    def can_fail(self, weights: Mapping[int, int], bits: int, conflicts: int) -> bool | None:
        """Say whether the sum of the weighted literals can be other than 0. None means that it took too long."""
        half = 1 << bits >> 1
        signed = {literal: (weight + half) % (1 << bits) - half for literal, weight in sorted(weights.items())}
        if not (divisor := gcd(*signed.values())):
            return False
        # w * x = |w| * ~x + w for negative w
        terms = [(literal ^ (weight < 0), abs(weight) // divisor) for literal, weight in signed.items()]
        target = -sum(weight for weight in signed.values() if weight < 0) // divisor
        width = min(sum(weight for _, weight in terms).bit_length(), bits + 1 - (divisor & -divisor).bit_length())
        columns = [[literal for literal, weight in terms if weight >> place & 1] for place in range(width)]
        for place, bit in enumerate(add_columns(self._graph, columns, width)):
            if (differs := self.differ(bit, target >> place & 1, conflicts)) is not False:
                return differs
        return False
