"""The flow of control in a process: branches, loops, and the jumps that leave them."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any

from pyslang.ast import CaseStatementCondition, StatementKind

from affinelogic.formats.verilog.elaboration.hierarchy import Hierarchy
from affinelogic.formats.verilog.elaboration.nodes import indices
from affinelogic.formats.verilog.execution.expressions import Destination, ExpressionEvaluator
from affinelogic.formats.verilog.execution.writes import Branch, Write, Writes, case_table
from affinelogic.formats.verilog.values import four_state
from affinelogic.formats.verilog.values.draft import Draft
from affinelogic.formats.verilog.values.four_state import BitList, integer, is_one
from affinelogic.logic.arithmetic import constant
from affinelogic.logic.builder.selection import MOST_SUMMED_OPTIONS
from affinelogic.logic.circuit import FALSE, TRUE

MAX_ITERATIONS = 1 << 18
"""The loops and calls of one process may take this many rounds. That fills the largest array of bytes twice."""
MAX_OPEN_ITERATIONS = 1 << 11
"""A loop whose end depends on the inputs may take this many. Each costs a copy of its body in gates."""
_SOLVED_ITERATIONS = 256
"""Up to this round, a SAT solver looks whether such a loop can go on. Later, its condition must fold to a constant."""
_NARROW_COUNTER = 12  # a counter of fewer bits has wrapped around after 2^12 rounds, which take well under a second

_WILDCARDS = {
    CaseStatementCondition.WildcardJustZ: four_state.FLOATING,
    CaseStatementCondition.WildcardXOrZ: four_state.UNKNOWN,
}


class ControlFlow(ExpressionEvaluator):
    def __init__(self, hierarchy: Hierarchy, draft: Draft, writes: Writes) -> None:
        super().__init__(hierarchy, draft)
        self.writes = writes
        self.unmatched = FALSE
        """This literal is true where a `case` with no `default` matches nothing."""
        self._loops: list[object] = []
        self._open_loops: set[object] = set()
        self._jump_targets: dict[Hashable, None] = {}
        self._words: list[tuple[int, ...]] = []
        """The keys of each word that has been assigned."""
        self._iterations = 0

    @abstractmethod
    def execute(self, statement: Any) -> None: ...

    @abstractmethod
    def _perform(self, expression: Any) -> None: ...

    def _addresses(self, symbol: Any) -> range:
        return self.hierarchy.variable(symbol).addresses

    def _if(self, condition: int, if_true: Any, if_false: Any) -> None:
        if condition <= TRUE:
            if (taken := if_true if condition else if_false) is not None:
                self.execute(taken)
            return
        earlier = len(self._words)
        branches = self._branch(condition, if_true), self._branch(condition ^ 1, if_false)
        wholes = self._whole_words(
            earlier, branches, lambda sides: four_state.whole_choice(self.draft, condition, *sides)
        )
        self.writes.merge(condition, *branches)
        self._assign_bits(wholes)

    def _whole_words(
        self, earlier: int, branches: Sequence[Branch], choose: Callable[[list[BitList]], BitList]
    ) -> dict[int, int]:
        """Choose between the words that some branches assign, wherever that is better than choosing bit by bit."""
        bits: dict[int, int] = {}
        for keys in dict.fromkeys(self._words[earlier:]):
            sides = [[branch.get(key, self.writes[key]).bit for key in keys] for branch in branches]
            bits.update(zip(keys, choose(sides), strict=False))
        return bits

    def _assign_bits(self, bits: dict[int, int]) -> None:
        for key, bit in bits.items():
            self.writes.assign(key, Write(bit, self.writes[key].condition))

    def _case(self, statement: Any) -> None:
        """The first label that matches wins. `unique`, `priority` and synthesis pragmas change nothing."""
        draft, items = self.draft, statement.items
        selector, signed = self.evaluate(statement.expr), statement.expr.type.isSigned
        if statement.condition == CaseStatementCondition.Inside:
            tests = [[is_one(draft, self.inside(selector, signed, x)) for x in item.expressions] for item in items]
            exclusive = False
        else:
            labels = [[self.evaluate(label) for label in item.expressions] for item in items]
            wildcard = _WILDCARDS.get(statement.condition)
            tests = [[four_state.identical(draft, selector, label, wildcard) for label in group] for group in labels]
            numbers = [integer(label, False) for group in labels for label in group]
            exclusive = None not in numbers and len(set(numbers)) == len(numbers) and four_state.is_known(selector)
        conditions = [draft.or_(group) for group in tests]
        unmatched = TRUE
        if exclusive:
            unmatched = draft.or_(conditions) ^ 1
        else:
            for position, match in enumerate(conditions):
                conditions[position], unmatched = draft.and_((unmatched, match)), draft.and_((unmatched, match ^ 1))
        table = case_table(selector, labels) if exclusive else None
        if table and len(items) not in table[1]:
            unmatched = FALSE
        if statement.defaultCase is None:
            self.unmatched = draft.or_((self.unmatched, draft.and_((self.writes.path, unmatched))))
        conditions.append(unmatched)
        bodies = [*(item.stmt for item in items), statement.defaultCase]
        earlier = len(self._words)
        branches = [self._branch(condition, body) for condition, body in zip(conditions, bodies, strict=True)]
        wholes = {}
        if table and len(table[1]) <= MOST_SUMMED_OPTIONS:
            options = [branches[pick] for pick in table[1]]
            wholes = self._whole_words(earlier, options, partial(four_state.whole_case, draft, table[0]))
        self.writes.merge_cases(conditions, branches, table)
        self._assign_bits(wholes)

    def _loop(self, loop: Any) -> None:
        self._loops.append(loop)
        self._sequence(self._rounds(loop))
        self._open_loops.discard(loop)
        self._land(self._loops.pop())

    def _rounds(self, loop: Any) -> Iterator[Any]:
        """Yield the body of a loop once for each round. A condition that fails acts as a `break`."""
        kind, open_rounds = loop.kind, 0
        for expression in loop.initializers if kind == StatementKind.ForLoop else ():
            self._perform(expression)
        for rounds, going_on in enumerate(self._loop_conditions(loop)):
            self._count_iteration(loop)
            if rounds == 1 << _NARROW_COUNTER and kind == StatementKind.ForLoop and loop.stopExpr is not None:
                self._check_counter(loop)
            if going_on > TRUE:
                open_rounds += 1
                self._open_loops.add(loop)
                going_on = going_on if self._may_go_on(loop, going_on, open_rounds) else FALSE
            if going_on != TRUE:
                self._jump(loop, going_on ^ 1)
            yield loop.body
            self._land((loop, "continue"))
            yield None

    def _check_counter(self, loop: Any) -> None:
        """Catch the usual endless loop early, as in `for (i = 0; i < 8; i++)` with three bits in `i`."""
        if sum(address in self.writes for address in self.hierarchy.addresses_read(loop.stopExpr)) < _NARROW_COUNTER:
            raise self.source.error("this loop never ends, since its counter wraps around; give it more bits", loop)

    def _may_go_on(self, loop: Any, condition: int, rounds: int) -> bool:
        """Ask the solver four times for each doubling of the rounds, so that at most a quarter more get built."""
        if rounds > MAX_OPEN_ITERATIONS:
            cause = f"the inputs can keep this loop going beyond the limit of {MAX_OPEN_ITERATIONS:,} rounds"
            raise self.source.error(f"{cause}; give it a constant bound", loop)
        is_due = rounds <= _SOLVED_ITERATIONS and rounds % (1 << max(rounds.bit_length() - 3, 0)) == 0
        return not is_due or self.draft.satisfiable(self.draft.and_((self.writes.path, condition)))

    def _loop_conditions(self, loop: Any) -> Iterator[int]:
        if loop.kind == StatementKind.ForeachLoop:
            dimensions = [dimension for dimension in loop.loopDims if dimension.loopVar is not None]
            for point in product(*(indices(dimension.range)[::-1] for dimension in dimensions)):
                for dimension, index in zip(dimensions, point, strict=True):
                    addresses = self._addresses(dimension.loopVar)
                    self.store([Destination(TRUE, addresses)], constant(index, len(addresses)))
                yield TRUE
        elif loop.kind == StatementKind.RepeatLoop:
            count, signed = self.evaluate(loop.count), loop.count.type.isSigned
            for done in range(MAX_ITERATIONS + 1):
                number = constant(done, done.bit_length() + 1)
                yield is_one(self.draft, four_state.calculate(self.draft, "$gt", count, number, signed, signed, 1)[0])
        else:
            test = loop.stopExpr if loop.kind == StatementKind.ForLoop else getattr(loop, "cond", None)
            if loop.kind == StatementKind.DoWhileLoop:
                yield TRUE
            while True:
                yield TRUE if test is None else is_one(self.draft, self.truth(test))
                for step in getattr(loop, "steps", ()):
                    self._perform(step)

    def _count_iteration(self, node: Any) -> None:
        self._iterations += 1
        if self._iterations > MAX_ITERATIONS:
            cause = f"this block loops beyond the limit of {MAX_ITERATIONS:,} rounds; does a loop never end?"
            raise self.source.error(cause, node)

    def _sequence(self, statements: Iterator[Any]) -> None:
        """Execute statements in order. After one that may jump, the rest form a branch in which it has not."""
        conditions = []
        for statement in statements:
            if (jumping := self._jumping()) == TRUE:
                break
            if jumping != FALSE:
                conditions.append(jumping ^ 1)
                self.writes.open(jumping ^ 1)
                for target in self._jump_targets:
                    self._land(target)
            if statement is not None:
                self.execute(statement)
        for condition in reversed(conditions):
            self.writes.merge(condition, self.writes.close(), {})

    def _jump(self, target: Hashable, condition: int = TRUE) -> None:
        self._jump_targets[target] = None
        self.writes.assign(target, Write(condition, TRUE))

    def _jumping(self) -> int:
        return self.draft.or_([self.writes[target].bit for target in self._jump_targets])

    def _land(self, target: Hashable) -> None:
        if self.writes[target].bit != FALSE:
            self.writes.assign(target, Write(FALSE, TRUE))

    def _branch(self, condition: int, statement: Any) -> Branch:
        if statement is None or condition == FALSE:
            return {}
        self.writes.open(condition)
        self.execute(statement)
        return self.writes.close()
