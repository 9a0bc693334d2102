"""A gate graph that may refer to signals before they are known, and the copying of it into a finished graph."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from itertools import count, islice
from typing import NamedTuple, NoReturn

from affinelogic.logic import arithmetic, cutting
from affinelogic.logic.circuit import FALSE, TRUE, Op
from affinelogic.logic.graph import Gate, Graph

SOLVER_GATES, SOLVER_CONFLICTS = 100_000, 20_000
"""One question to the SAT solver may take about a second. Unlike a time limit, these give every machine one answer."""
_MAJORITY_TABLE = 0xE8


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
        self._buffers: set[int] = set()
        self._resolvers: dict[int, Callable[[], int | None]] = {}
        self._operations: dict[int, Operation] = {}
        self._satisfiable = {FALSE: False, TRUE: True}

    def placeholder(self, resolver: Callable[[], int | None] | None = None) -> int:
        """Add a placeholder. `resolver` is called once it is needed, and returns its literal or None, or raises."""
        if resolver:
            self._resolvers[len(self.gates)] = resolver
        self.gates.append(Gate(Op.INPUT, (), ()))
        return 2 * len(self.gates) - 2

    def buffer(self, literal: int) -> int:
        """Return a placeholder for a literal, which the finished graph keeps as a gate of its own."""
        node = self.placeholder() >> 1
        self.links[node] = literal
        self._buffers.add(node)
        return 2 * node

    def fault(self, error: Callable[[], Exception]) -> int:
        """Add a placeholder that raises an error if it turns out to be needed."""

        def refuse() -> NoReturn:
            raise error()

        return self.placeholder(refuse)

    def threshold(self, literals: Iterable[int], weights: Iterable[int], bound: int) -> int:
        """Use adders, which the solver can take. The finished graph gets the gate, as operations are copied whole."""
        gate = self.gates[(literal := super().threshold(literals, weights, bound)) >> 1]
        if gate.op != Op.THRESHOLD or (gate.weights, gate.parameter) == ((1, 1, 1), 2):
            return literal
        terms, width = list(zip(gate.fanins, gate.weights, strict=True)), sum(gate.weights).bit_length()
        total = arithmetic.add_columns(self, [[x for x, w in terms if w >> place & 1] for place in range(width)], width)
        return arithmetic.less(self, total, arithmetic.constant(gate.parameter, width)) ^ 1 ^ literal & 1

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
                elif node in self._buffers and graph is not self:
                    images[node] = cutting.buffer(graph, fanins[0])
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
            pending, nodes = [literal >> 1], set[int]()
            while pending and len(nodes) <= SOLVER_GATES:
                if (node := pending.pop()) not in nodes:
                    nodes.add(node)
                    pending += [fanin >> 1 for fanin in self.gates[node].fanins]
            self._satisfiable[literal] = bool(pending) or not self._refuted(literal, sorted(nodes))
        return self._satisfiable[literal]

    def _refuted(self, literal: int, cone: list[int]) -> bool:
        from pysat.solvers import Glucose4

        numbers, spare = {node: number for number, node in enumerate(cone, 1)}, count(len(cone) + 1)

        def signed(literal: int) -> int:
            return -numbers[literal >> 1] if literal & 1 else numbers[literal >> 1]

        with Glucose4() as solver:
            for node in cone:
                gate = self.gates[node]
                solver.append_formula(_clauses(gate, numbers[node], list(map(signed, gate.fanins)), spare))
            solver.conf_budget(SOLVER_CONFLICTS)
            return solver.solve_limited([signed(literal)], expect_interrupt=True) is False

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


def _clauses(gate: Gate, output: int, fanins: list[int], spare: Iterator[int]) -> list[list[int]]:
    """Encode a gate for the solver. A wide XOR becomes a chain, through `spare` variables."""
    if gate.op == Op.INPUT:
        return []
    if gate.op == Op.AND:
        return [[output, *(-x for x in fanins)], *([-output, x] for x in fanins)]
    if gate.op == Op.XOR:
        parities = [fanins[0], *islice(spare, len(fanins) - 2), output]
        links = zip(parities, fanins[1:], parities[1:], strict=False)
        return [clause for a, b, y in links for clause in ([a, b, -y], [a, -b, y], [-a, b, y], [-a, -b, -y])]
    table = {Op.TABLE: gate.parameter, Op.THRESHOLD: _MAJORITY_TABLE}[gate.op]
    return [
        [output if table >> row & 1 else -output, *(-x if row >> place & 1 else x for place, x in enumerate(fanins))]
        for row in range(1 << len(fanins))
    ]
