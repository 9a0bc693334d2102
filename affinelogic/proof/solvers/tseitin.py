"""An incremental SAT solver that says whether literals of a gate graph are equal. It encodes gates on demand."""

from collections.abc import Sequence
from functools import cache
from itertools import product

from affinelogic.logic.circuit import MAX_TABLE_INPUTS, Op
from affinelogic.logic.graph import Gate
from affinelogic.logic.simulate import gate_value


def is_opaque(gate: Gate) -> bool:
    """Say whether a gate is a bit of a sum or a wide threshold, which the solver can't see into."""
    return gate.op == Op.SUM_BIT or (gate.op == Op.THRESHOLD and len(gate.fanins) > MAX_TABLE_INPUTS)


class GateSolver:
    """The list of gates may grow. An opaque gate counts as a free variable.

    So two literals that are equal may be said to differ, but never the other way round.
    """

    def __init__(self, gates: Sequence[Gate]) -> None:
        from pysat.solvers import Glucose4  # late, because most circuits need no solver

        self.gates = gates
        self._solver = Glucose4(bootstrap_with=[[-1]])
        self._variables = {0: 1}

    def differ(self, a: int, b: int, conflicts: int) -> bool | None:
        """Say whether two literals can differ. The answer is None if that takes more than so many conflicts."""
        x, y = self._encoded(a), self._encoded(b)
        for assumptions in ([x, -y], [-x, y]):
            self._solver.conf_budget(conflicts)
            # With `expect_interrupt`, the solver leaves Ctrl-C to Python.
            if (found := self._solver.solve_limited(assumptions, expect_interrupt=True)) is not False:
                return found
        self.equate(a, b)
        return False

    def equate(self, a: int, b: int) -> None:
        """Tell the solver that two literals are equal."""
        x, y = self._encoded(a), self._encoded(b)
        self._solver.append_formula([[-x, y], [x, -y]])

    def true_nodes(self) -> set[int]:
        """List the nodes that are 1 on the row on which the last two literals differed."""
        true = set(self._solver.get_model())
        return {node for node, variable in self._variables.items() if variable in true and node >= 0}

    @property
    def work(self) -> int:
        """The number of propagations so far."""
        return int(self._solver.accum_stats()["propagations"])

    def _encoded(self, literal: int) -> int:
        variables, pending = self._variables, list[int]()

        def signed(literal: int) -> int:
            if literal >> 1 not in variables:
                variables[literal >> 1] = len(variables) + 1
                pending.append(literal >> 1)
            return -variables[literal >> 1] if literal & 1 else variables[literal >> 1]

        root = signed(literal)
        while pending:
            gate, output = self.gates[pending[-1]], variables[pending.pop()]
            if gate.op == Op.AND and gate.fanins:
                fanins = list(map(signed, gate.fanins))
                self._solver.append_formula([[output, *(-x for x in fanins)], *([-output, x] for x in fanins)])
            elif gate.op == Op.XOR and len(gate.fanins) > MAX_TABLE_INPUTS:
                parity, *rest = map(signed, gate.fanins)
                for place, x in enumerate(rest, 1):  # each partial parity gets a variable under a negative key
                    y = output if place == len(rest) else variables.setdefault(-len(variables), len(variables) + 1)
                    self._solver.append_formula([[-y, x, parity], [-y, -x, -parity], [y, -x, parity], [y, x, -parity]])
                    parity = y
            elif 0 < len(gate.fanins) <= MAX_TABLE_INPUTS and gate.op != Op.SUM_BIT:
                literals = [*map(signed, gate.fanins), output]
                primes = _prime_clauses(gate.op, gate.weights, gate.parameter)
                self._solver.append_formula([[sign * literals[place] for place, sign in prime] for prime in primes])
        return root


@cache
def _prime_clauses(op: int, weights: tuple[int, ...], parameter: int) -> list[list[tuple[int, int]]]:
    """List the shortest clauses that a gate obeys, as places and signs. The last place is that of its output."""
    gate = Gate(op, (), weights, parameter)
    rows = [(*bits, gate_value(gate, list(bits), 1)) for bits in product((0, 1), repeat=len(weights))]
    primes: list[list[tuple[int, int]]] = []
    for signs in product((0, 1, -1), repeat=len(weights) + 1):  # a clause comes after all of its parts
        clause = [(place, sign) for place, sign in enumerate(signs) if sign]
        holds = all(any(row[place] == (sign > 0) for place, sign in clause) for row in rows)
        if holds and not any(set(prime).issubset(clause) for prime in primes):
            primes.append(clause)
    return primes
