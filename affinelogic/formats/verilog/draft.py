"""A gate graph that may refer to signals before they are known, and the copying of it into a finished graph."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

from affinelogic.logic.circuit import FALSE, TRUE, Op
from affinelogic.logic.graph import Gate, Graph

SOLVER_STEPS = 5_000_000
"""Z3's budget for one question, which is a few seconds. Unlike a time limit, it gives every machine the same answer."""


class Operation(NamedTuple):
    """An arithmetic operation on two words. It is copied whole, so that the compiler sees a sum as a sum."""

    function: Callable[[Graph, list[int], list[int]], list[int]]
    a: list[int]
    b: list[int]
    result: list[int]


class Loop(Exception):
    """Its one argument lists nodes of which each depends on the next, and the last on the first."""


class Draft(Graph):
    """A placeholder is a node with no gate. It can be linked to a literal later; until then it is a free variable."""

    def __init__(self) -> None:
        super().__init__(())
        self.links: dict[int, int] = {}
        self._resolvers: dict[int, Callable[[], int | None]] = {}
        self._operations: dict[int, Operation] = {}
        self._satisfiable = {FALSE: False, TRUE: True}

    def placeholder(self, resolver: Callable[[], int | None] | None = None) -> int:
        """Add a placeholder. `resolver` is called once it is needed, and returns its literal or None, or raises."""
        if resolver:
            self._resolvers[len(self.gates)] = resolver
        self.gates.append(Gate(Op.INPUT, (), ()))
        return 2 * len(self.gates) - 2

    def fault(self, error: Callable[[], Exception]) -> int:
        """Add a placeholder that raises an error if it turns out to be needed."""

        def refuse() -> NoReturn:
            raise error()

        return self.placeholder(refuse)

    def operate(self, function: Callable[..., list[int]], a: list[int], b: list[int]) -> list[int]:
        first = len(self.gates)
        operation = Operation(function, a, b, function(self, a, b))
        self._operations.update((literal >> 1, operation) for literal in operation.result if literal >> 1 >= first)
        return operation.result

    def cone(self, literals: Iterable[int], known: Container[int] = (), resolve: bool = True) -> list[int]:
        """List the nodes that some literals depend on, each after its fan-ins, and stop at the `known` nodes."""
        literals = list(literals)
        while True:
            try:
                return self._walk(literals, known, resolve)
            except Loop as loop:  # a word may depend on itself although none of its bits does
                results = [self._operations[node].result for node in loop.args[0] if node in self._operations]
                if not results:
                    raise
                for result in results:
                    for literal in result:
                        self._operations.pop(literal >> 1, None)

    def copy(self, nodes: Iterable[int], graph: Graph, images: dict[int, int]) -> None:
        """Rebuild the nodes of a cone in `graph`, and add their literals to `images`, which has the free variables."""
        for node in nodes:
            if node not in images:
                fanins = [images[literal >> 1] ^ literal & 1 for literal in self.fanins(node)]
                if operation := self._operations.get(node):
                    result = operation.function(graph, fanins[: len(operation.a)], fanins[len(operation.a) :])
                    for old, new in zip(operation.result, result, strict=True):
                        images.setdefault(old >> 1, new ^ old & 1)
                else:
                    images[node] = fanins[0] if node in self.links else graph.like(self.gates[node], fanins)

    def substituted(self, literals: Sequence[int], replacements: Mapping[int, int]) -> list[int]:
        """Rebuild some literals through the links made so far, with some free variables replaced."""
        nodes = self.cone(literals, resolve=False)
        images = {node: replacements.get(node, 2 * node) for node in nodes if not self.fanins(node)}
        self.copy(nodes, self, images)
        return [images[literal >> 1] ^ literal & 1 for literal in literals]

    def satisfiable(self, literal: int) -> bool:
        """Say whether a literal can be true. A question that is too hard for the solver gets the answer yes."""
        if literal not in self._satisfiable:
            import z3

            context = z3.Context()
            terms = {0: z3.BoolVal(False, context)}
            pending, nodes = [literal >> 1], {0}
            while pending:
                if (node := pending.pop()) not in nodes:
                    nodes.add(node)
                    pending += [fanin >> 1 for fanin in self.gates[node].fanins]
            for node in sorted(nodes)[1:]:
                gate = self.gates[node]
                fanins = [z3.Not(terms[fanin >> 1]) if fanin & 1 else terms[fanin >> 1] for fanin in gate.fanins]
                terms[node] = _term(gate, fanins) if fanins else z3.Bool(node, context)
            solver = z3.SolverFor("QF_FD", context)
            solver.set(rlimit=SOLVER_STEPS, ctrl_c=False)
            solver.add(terms[literal >> 1] != bool(literal & 1))
            self._satisfiable[literal] = solver.check() != z3.unsat
        return self._satisfiable[literal]

    def fanins(self, node: int) -> Sequence[int]:
        if operation := self._operations.get(node):
            return operation.a + operation.b
        return (self.links[node],) if node in self.links else self.gates[node].fanins

    def _walk(self, literals: list[int], known: Container[int], resolve: bool) -> list[int]:
        finished: dict[int, None] = {}
        trail: dict[int, None] = {}
        pending = [iter(literals)]
        while pending:
            for literal in pending[-1]:
                if (node := literal >> 1) not in finished and node not in known:
                    if node in trail:
                        raise Loop(list(trail)[list(trail).index(node) :])
                    if resolve and node in self._resolvers:
                        if (link := self._resolvers[node]()) is not None:
                            self.links[node] = link
                        self._resolvers.pop(node, None)
                    trail[node] = None
                    pending.append(iter(self.fanins(node)))
                    break
            else:
                pending.pop()
                if trail:
                    finished[trail.popitem()[0]] = None
        return list(finished)


def _term(gate: Gate, fanins: list[Any]) -> Any:
    import z3

    if gate.op == Op.AND:
        return z3.And(fanins)
    if gate.op == Op.XOR:
        parity, *rest = fanins
        for fanin in rest:
            parity = z3.Xor(parity, fanin)
        return parity
    if gate.op == Op.THRESHOLD:
        return z3.PbGe(list(zip(fanins, gate.weights, strict=True)), gate.parameter)
    cofactors = [z3.BoolVal(bool(gate.parameter >> row & 1), fanins[0].ctx) for row in range(1 << len(fanins))]
    for fanin in fanins:
        cofactors = [z3.If(fanin, one, zero) for zero, one in zip(cofactors[::2], cofactors[1::2], strict=True)]
    return cofactors[0]
