"""A gate graph that may refer to signals before they are known, and the copying of it into a finished graph."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from itertools import count, islice
from typing import NoReturn

from affinelogic.logic import arithmetic, cutting
from affinelogic.logic.builder.bits import Trace
from affinelogic.logic.circuit import FALSE, TRUE, Op
from affinelogic.logic.graph import Gate, Graph, Sum

SOLVER_GATES, SOLVER_CONFLICTS = 100_000, 20_000
"""One question to the SAT solver may take about a second. Unlike a time limit, these give every machine one answer."""
_MAJORITY_TABLE = 0xE8


class Loop(Exception):
    """Its one argument lists nodes of which each depends on the next, and the last on the first."""


class Draft(Trace):
    """A placeholder is a node with no gate. It can be linked to a literal later; until then it is a free variable."""

    def __init__(self) -> None:
        super().__init__(())
        self.links: dict[int, int] = {}
        self._buffers: set[int] = set()
        self._resolvers: dict[int, Callable[[], int | None]] = {}
        self._makers: dict[int, Sum] = {}
        """The sum that made each node as one of its results. The first `_indexed` sums have been entered."""
        self._indexed = 0
        self._in_adders: dict[int, Gate] = {}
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

    def cone(self, literals: Iterable[int], known: Container[int] = (), resolve: bool = True) -> list[int]:
        """List the nodes that some literals depend on, each after its fan-ins, and stop at the `known` nodes."""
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

    def reach(self, literals: Iterable[int], reached: set[int]) -> None:
        """Add the nodes that some literals need. A sum is needed whole, so that the compiler sees it as a sum."""
        while nodes := self.cone(literals, reached):
            reached.update(nodes)
            for note in self.sums[self._indexed :]:
                self._makers.update((x >> 1, note) for x in note.results if x >> 1 >= note.first_node)
            self._indexed = len(self.sums)
            notes = {id(maker): maker for node in nodes if (maker := self._makers.get(node))}
            literals = [literal for note in notes.values() for literal in _literals_of(note)]

    def copy(self, nodes: Iterable[int], graph: Graph, images: dict[int, int]) -> None:
        """Rebuild the nodes of a cone in `graph`, and add their literals to `images`, which has the free variables."""
        for node in nodes:
            if node not in images:
                fanins = [images[literal >> 1] ^ literal & 1 for literal in self.fanins(node)]
                if node in self._buffers and graph is not self:
                    images[node] = cutting.buffer(graph, fanins[0])
                elif node in self.links or (len(fanins) == 1 and graph is self):
                    images[node] = fanins[0]
                else:
                    images[node] = graph.like(self.gates[node], fanins) if fanins[1:] else graph.copy_of(fanins[0])

    def copy_notes(self, graph: Graph, images: Mapping[int, int]) -> None:
        """Note the sums and the divisions that were copied whole."""

        def mapped(word: Iterable[int]) -> list[int]:
            return [images[literal >> 1] ^ literal & 1 for literal in word]

        for note in self.sums:
            if all(literal >> 1 in images for literal in _literals_of(note)):
                summands = [summand._replace(word=mapped(summand.word)) for summand in note.summands]
                last = max((literal >> 1 for summand in summands for literal in summand.word), default=0)
                made = [images[x >> 1] >> 1 for x in note.results if x >> 1 >= note.first_node]
                # A word may feed itself although none of its bits does. Its gates then come before its operands.
                first = min((node for node in made if node > last), default=len(graph.gates))
                results = mapped(note.results)
                arithmetic.noted(graph, first, note.result, results, summands, note.is_choice, note.is_exact)
        for words in self.divided:
            if all(literal >> 1 in images for word in words for literal in word):
                graph.divided.append(tuple(tuple(mapped(word)) for word in words))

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
                    pending += [fanin >> 1 for fanin in self._for_solver(node).fanins]
            self._satisfiable[literal] = bool(pending) or not self._refuted(literal, sorted(nodes))
        return self._satisfiable[literal]

    def _refuted(self, literal: int, cone: list[int]) -> bool:
        from pysat.solvers import Glucose4

        numbers, spare = {node: number for number, node in enumerate(cone, 1)}, count(len(cone) + 1)

        def signed(literal: int) -> int:
            return -numbers[literal >> 1] if literal & 1 else numbers[literal >> 1]

        with Glucose4() as solver:
            for node in cone:
                gate = self._for_solver(node)
                solver.append_formula(_clauses(gate, numbers[node], list(map(signed, gate.fanins)), spare))
            solver.conf_budget(SOLVER_CONFLICTS)
            return solver.solve_limited([signed(literal)], expect_interrupt=True) is False

    def _for_solver(self, node: int) -> Gate:
        """Give a node's gate. A wide threshold becomes a copy of some adders, which the solver can take."""
        op, fanins, weights, bound = self.gates[node]
        if op == Op.THRESHOLD and (weights, bound) != ((1, 1, 1), 2) and node not in self._in_adders:
            terms, width = list(zip(fanins, weights, strict=True)), sum(weights).bit_length()
            total = arithmetic.add_columns(self, [[x for x, w in terms if w >> at & 1] for at in range(width)], width)
            is_below = arithmetic.less(self, total, arithmetic.constant(bound, width))
            self._in_adders[node] = Gate(Op.AND, (is_below ^ 1,), (1,))
        return self._in_adders.get(node, self.gates[node])

    def fanins(self, node: int) -> Sequence[int]:
        return (self.links[node],) if node in self.links else self.gates[node].fanins


def _literals_of(note: Sum) -> list[int]:
    return [*note.results, *(literal for summand in note.summands for literal in summand.word)]


def _clauses(gate: Gate, output: int, fanins: list[int], spare: Iterator[int]) -> list[list[int]]:
    """Encode a gate for the solver. A wide XOR becomes a chain, through `spare` variables."""
    if gate.op in (Op.INPUT, Op.FALSE):
        return [[-output]] * (gate.op == Op.FALSE)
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
