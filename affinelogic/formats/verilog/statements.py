"""Executing one process on literals. Both sides of a branch run, and multiplexers merge what they wrote."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from itertools import product, repeat
from typing import Any, NamedTuple

from pyslang.ast import (
    ArgumentDirection,
    CaseStatementCondition,
    ExpressionKind,
    MethodFlags,
    StatementBlockKind,
    StatementKind,
    SymbolKind,
    TimingControlKind,
    VariableLifetime,
)

from affinelogic.formats.netlists.fields import MAX_GATES, check_limit
from affinelogic.formats.verilog import four_state, memory_files
from affinelogic.formats.verilog.draft import Draft
from affinelogic.formats.verilog.expressions import Evaluator, NotBits, Target, text_of
from affinelogic.formats.verilog.four_state import Word, X, integer, is_one
from affinelogic.formats.verilog.hierarchy import Hierarchy, Output, Process, Trigger, has_bits, indices, is_symbol
from affinelogic.logic import arithmetic
from affinelogic.logic.arithmetic import constant, resize
from affinelogic.logic.circuit import FALSE, TRUE

MAX_ITERATIONS = 1 << 19
"""The loops and calls of one process may take this many rounds, which is enough to fill the largest array in pairs."""
MAX_OPEN_ITERATIONS = 1 << 11
"""A loop whose end depends on the inputs may take this many. Each costs a copy of its body in gates."""
MAX_CALL_DEPTH = 1 << 11
_TABLE_DENSITY = 4
"""A `case` becomes a multiplexer tree over its selector's bits if at least one value in so many has a label."""

_WILDCARDS = {
    CaseStatementCondition.WildcardJustZ: four_state.FLOATING,
    CaseStatementCondition.WildcardXOrZ: four_state.UNKNOWN,
}
_GATES = {"and": four_state.and_, "or": four_state.or_, "xor": four_state.xor, "buf": four_state.and_}
_NEGATED_GATES = {"nand": "and", "nor": "or", "xnor": "xor", "not": "buf"}


class Write(NamedTuple):
    """What a process has done to one bit so far."""

    bit: int
    condition: int
    """The literal that is true where the bit has been assigned."""


Writes = dict[Any, Write]
"""A key is an address for `=`, and its complement for `<=`. Any other key is the target of a `break`, `continue`,
`return` or `disable`, and its bit is true from the jump until the target is reached."""

Outside = Callable[["Interpreter", int, int, Any], int]
"""It gives the bit at an address that the process reads, under some condition and in some expression, unwritten."""

UNWRITTEN = Write(X, FALSE)


class Interpreter(Evaluator):
    def __init__(self, hierarchy: Hierarchy, draft: Draft, process: Process, outside: Outside) -> None:
        super().__init__(hierarchy, draft)
        self.process, self._outside = process, outside
        self.writes: Writes = {}
        self.unmatched = FALSE
        """This literal is true where a `case` with no `default` matches nothing."""
        self.calls: list[Any] = []
        self.has_read = False
        self._path = [TRUE]
        self._undo: list[dict[Any, Write | None]] = [{}]
        """For each open branch, the writes that it has replaced."""
        self._loops: list[object] = []
        self._jump_targets: dict[Hashable, None] = {}
        self._iterations = 0

    def run(self) -> None:
        body, target = self.process.body, self.process.target
        if target is None:
            self.execute(body)
            if self._jumping() != FALSE:
                raise self.source.error("`disable` may only leave a block that it stands in", self.process.symbol)
            return
        if isinstance(body, Output):
            word = self.converted(self.load(self._addresses(body.inner), self.process.symbol), body.conversion)
        elif is_symbol(body):
            word = [self._gate(body)]
        else:
            word = self.evaluate(body) if has_bits(body.type) else []
        targets = [Target(TRUE, self._addresses(target))] if is_symbol(target) else self.targets(target)
        self.store(targets, word, nonblocking=True)

    def result(self, address: int) -> Write:
        """Return what the finished process has done to a bit. A `<=` takes effect after every `=`."""
        blocking, late = self.writes.get(address, UNWRITTEN), self.writes.get(~address, UNWRITTEN)
        if blocking.condition == FALSE:
            return late
        return self._merged(late.condition, Write(late.bit, TRUE), blocking) if late.condition else blocking

    def load(self, addresses: range, expression: Any) -> Word:
        self.has_read = True
        writes = zip(addresses, map(self.writes.get, addresses, repeat(UNWRITTEN)), strict=True)
        return [x.bit if x.condition == TRUE else self._not_yet_written(at, x, expression) for at, x in writes]

    def _not_yet_written(self, address: int, write: Write, expression: Any) -> int:
        if write.condition == FALSE:
            return self._outside(self, address, self._path[-1], expression)
        earlier = self._outside(self, address, self.draft.and_((self._path[-1], write.condition ^ 1)), expression)
        return four_state.mux(self.draft, write.condition, write.bit, earlier)

    def store(self, targets: Sequence[Target], word: Word, nonblocking: bool = False) -> None:
        for condition, addresses in targets:
            for address, bit in zip(addresses, word, strict=False):
                if address is not None:
                    key, write = ~address if nonblocking else address, Write(bit, TRUE)
                    if self.writes.get(key) != write:
                        self._set(key, write if condition == TRUE else self._merged(condition, write, self._get(key)))

    def evaluate_if(self, condition: int, expression: Any) -> Word:
        if condition == FALSE:
            return [FALSE]
        self._open(condition)
        word = self.evaluate(expression) if has_bits(expression.type) else [self.truth(expression)]
        self._merge(condition, self._close(), {})
        return word

    def call(self, expression: Any) -> Word:
        routine = expression.subroutine
        if routine.flags & MethodFlags.DPIImport or expression.thisClass is not None:
            raise self.source.error(f"the body of {routine.name!r} is not Verilog that can be read", expression)
        if len(self.calls) >= MAX_CALL_DEPTH:
            raise self.source.error(f"calls are nested beyond the limit of {MAX_CALL_DEPTH:,}", expression)
        self._count_iteration(expression)
        pairs = list(zip(routine.arguments, expression.arguments, strict=True))
        given = [self._argument(formal, actual) for formal, actual in pairs]
        outer = self._automatic_writes(routine) if routine in self.calls else {}
        if routine.returnValVar is not None:
            self._declare(routine.returnValVar)
        for (formal, _), word in zip(pairs, given, strict=True):
            self._declare(formal)
            self.store([Target(TRUE, self._addresses(formal))], word)
        self.calls.append(routine)
        self.execute(routine.body)
        self._land(routine)
        outputs = [pair for pair in pairs if pair[0].direction != ArgumentDirection.In]
        results = [self.load(self._addresses(formal), expression) for formal, _ in outputs]
        result = [] if routine.returnValVar is None else self.load(self._addresses(routine.returnValVar), expression)
        self.calls.pop()
        for key, write in outer.items():
            self._set(key, write)
        for (_, actual), word in zip(outputs, results, strict=True):
            self.store(self.targets(actual.left), self.converted(word, actual.right))
        return result

    def execute(self, statement: Any) -> None:
        if len(self.draft.gates) > MAX_GATES:
            check_limit(len(self.draft.gates), MAX_GATES, "gates", *self.source.place(statement))
        try:
            self._execute(statement)
        except NotBits:
            cause = f"{text_of(statement)} is not supported: it works on real numbers, strings or objects"
            raise self.source.error(cause, statement) from None

    def _execute(self, statement: Any) -> None:
        match statement.kind:
            case StatementKind.ExpressionStatement:
                self._perform(statement.expr)
            case StatementKind.List:
                self._sequence(iter(statement.list))
            case StatementKind.Block if statement.blockKind == StatementBlockKind.Sequential:
                self.execute(statement.body)
                self._land(statement.blockSymbol)
            case StatementKind.Conditional:
                self._if(is_one(self.draft, self.condition(statement)), statement.ifTrue, statement.ifFalse)
            case StatementKind.ImmediateAssertion:
                self._if(is_one(self.draft, self.truth(statement.cond)), statement.ifTrue, statement.ifFalse)
            case StatementKind.Case:
                self._case(statement)
            case StatementKind.VariableDeclaration:
                self._declare(statement.symbol)
            case (
                StatementKind.ForLoop
                | StatementKind.WhileLoop
                | StatementKind.DoWhileLoop
                | StatementKind.RepeatLoop
                | StatementKind.ForeachLoop
                | StatementKind.ForeverLoop
            ):
                self._loops.append(statement)
                self._sequence(self._rounds(statement))
                self._land(self._loops.pop())
            case StatementKind.Break:
                self._jump(self._loops[-1])
            case StatementKind.Continue:
                self._jump((self._loops[-1], "continue"))
            case StatementKind.Disable:
                self._jump(statement.target.symbol)
            case StatementKind.Return:
                if statement.expr is not None:
                    addresses = self._addresses(self.calls[-1].returnValVar)
                    self.store([Target(TRUE, addresses)], self.evaluate(statement.expr))
                self._jump(self.calls[-1])
            case StatementKind.Timed if self._is_harmless_delay(statement.timing):
                self.execute(statement.stmt)
            case StatementKind.Timed | StatementKind.Wait:
                raise self.source.error(
                    f"{text_of(statement)} waits inside a block, which a step can't express", statement
                )
            case StatementKind.Empty | StatementKind.ConcurrentAssertion:
                pass
            case _:
                raise self.source.error(f"{text_of(statement)} is not supported", statement)

    def _perform(self, expression: Any) -> None:
        """Evaluate an expression for its effects. Nothing that has no bits can reach an output, so it is skipped."""
        if expression.kind == ExpressionKind.Call and not expression.isSystemCall:
            self.call(expression)
        elif expression.kind == ExpressionKind.Call and expression.subroutineName in ("$readmemh", "$readmemb"):
            for addresses, word in memory_files.contents(self, expression):
                self.store([Target(TRUE, addresses)], word)
        elif expression.kind == ExpressionKind.Call:
            self.spoil_outputs(expression)
        elif expression.kind == ExpressionKind.Assignment and expression.left.kind == ExpressionKind.Streaming:
            self.targets(expression.left)
        elif has_bits(expression.type) and not self._keeps_value(expression):
            self.evaluate(expression)

    def _keeps_value(self, expression: Any) -> bool:
        """Outside a clocked block, `y = y` is a common way to write that nothing is assigned."""
        return (
            self.process.trigger == Trigger.LEVEL
            and expression.kind == ExpressionKind.Assignment
            and not expression.isNonBlocking
            and expression.left.isEquivalentTo(expression.right)
        )

    def _is_harmless_delay(self, timing: Any) -> bool:
        """A combinational block that waits before it reads anything still sees the last change of its inputs."""
        waits_for_change = self.process.body is not self.process.symbol.body
        is_delay = timing.kind == TimingControlKind.Delay
        return is_delay and self.process.trigger == Trigger.LEVEL and waits_for_change and not self.has_read

    def _gate(self, instance: Any) -> int:
        name = instance.primitiveType.name
        if (function := _GATES.get(_NEGATED_GATES.get(name, name))) is None:
            cause = f"the primitive {name!r} is not supported; only and, nand, or, nor, xor, xnor, buf and not are"
            raise self.source.error(cause, instance)
        inputs = [self.evaluate(pin)[0] for pin in instance.portConnections if pin.kind != ExpressionKind.Assignment]
        return function(self.draft, inputs) ^ (name in _NEGATED_GATES)

    def _addresses(self, symbol: Any) -> range:
        return self.hierarchy.variable(symbol).addresses

    def _argument(self, formal: Any, actual: Any) -> Word:
        if formal.direction == ArgumentDirection.In:
            return self.evaluate(actual) if has_bits(actual.type) else []
        if formal.direction == ArgumentDirection.Ref:
            raise self.source.error("a `ref` argument is not supported; use `inout`", actual)
        if formal.direction == ArgumentDirection.Out:
            return []
        return resize(self.evaluate(actual.left), formal.type.bitstreamWidth, actual.left.type.isSigned)

    def _declare(self, symbol: Any) -> None:
        """An automatic variable starts afresh. A static one keeps the value that it had."""
        if symbol.lifetime == VariableLifetime.Automatic and (addresses := self._addresses(symbol)):
            word = [X if symbol.type.isFourState else FALSE] * len(addresses)
            initializer = symbol.initializer if symbol.kind == SymbolKind.Variable else None
            self.store([Target(TRUE, addresses)], word if initializer is None else self.evaluate(initializer))

    def _automatic_writes(self, scope: Any) -> Writes:
        """Collect the variables of a function that calls itself, to put them back afterwards."""
        writes: Writes = {}
        for symbol in scope:
            if symbol.kind == SymbolKind.StatementBlock:
                writes |= self._automatic_writes(symbol)
            elif getattr(symbol, "lifetime", None) == VariableLifetime.Automatic:
                writes |= {address: self._get(address) for address in self._addresses(symbol)}
        return writes

    def _if(self, condition: int, if_true: Any, if_false: Any) -> None:
        if condition <= TRUE:
            if (taken := if_true if condition else if_false) is not None:
                self.execute(taken)
        else:
            self._merge(condition, self._branch(condition, if_true), self._branch(condition ^ 1, if_false))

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
        table = _table(selector, labels) if exclusive else None
        if table and len(items) not in table[1]:
            unmatched = FALSE
        if statement.defaultCase is None:
            self.unmatched = draft.or_((self.unmatched, draft.and_((self._path[-1], unmatched))))
        conditions.append(unmatched)
        bodies = [*(item.stmt for item in items), statement.defaultCase]
        branches = [self._branch(condition, body) for condition, body in zip(conditions, bodies, strict=True)]
        choose = partial(_from_table, draft, *table) if table else partial(_one_hot, draft, conditions)
        for key in {key: None for branch in branches for key in branch}:
            old = self._get(key)
            writes = [branch.get(key, old) for branch in branches]
            [written] = choose([[write.condition] for write in writes])
            assigned = [write.bit for write in writes if write != UNWRITTEN] or [X]
            bits = [[assigned[-1] if write == UNWRITTEN else write.bit] for write in writes]
            self._set(key, Write(four_state.rewired(choose, bits)[0], written))

    def _rounds(self, loop: Any) -> Iterator[Any]:
        """Yield the body of a loop once for each round. A condition that fails acts as a `break`."""
        kind, open_rounds = loop.kind, 0
        for expression in loop.initializers if kind == StatementKind.ForLoop else ():
            self._perform(expression)
        for going_on in self._loop_conditions(loop):
            self._count_iteration(loop)
            if (open_rounds := open_rounds + (going_on > TRUE)) > MAX_OPEN_ITERATIONS:
                cause = f"the inputs can keep this loop going beyond the limit of {MAX_OPEN_ITERATIONS:,} rounds"
                raise self.source.error(f"{cause}; give it a constant bound", loop)
            if going_on != TRUE:
                self._jump(loop, going_on ^ 1)
            yield loop.body
            self._land((loop, "continue"))
            yield None

    def _loop_conditions(self, loop: Any) -> Iterator[int]:
        if loop.kind == StatementKind.ForeachLoop:
            dimensions = [dimension for dimension in loop.loopDims if dimension.loopVar is not None]
            for point in product(*(indices(dimension.range)[::-1] for dimension in dimensions)):
                for dimension, index in zip(dimensions, point, strict=True):
                    addresses = self._addresses(dimension.loopVar)
                    self.store([Target(TRUE, addresses)], constant(index, len(addresses)))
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
                self._open(jumping ^ 1)
                for target in self._jump_targets:
                    self._land(target)
            if statement is not None:
                self.execute(statement)
        for condition in reversed(conditions):
            self._merge(condition, self._close(), {})

    def _jump(self, target: Hashable, condition: int = TRUE) -> None:
        self._jump_targets[target] = None
        self._set(target, Write(condition, TRUE))

    def _jumping(self) -> int:
        return self.draft.or_([self._get(target).bit for target in self._jump_targets])

    def _land(self, target: Hashable) -> None:
        if self._get(target).bit != FALSE:
            self._set(target, Write(FALSE, TRUE))

    def _get(self, key: Any) -> Write:
        if write := self.writes.get(key):
            return write
        if not isinstance(key, int):
            return Write(FALSE, TRUE)
        if key < 0 and self.process.trigger == Trigger.EDGE:  # a register's own value is one more case of its logic
            return Write(self._outside(self, ~key, FALSE, None), FALSE)
        return UNWRITTEN

    def _set(self, key: Any, write: Write) -> None:
        self._undo[-1].setdefault(key, self.writes.get(key))
        self.writes[key] = write

    def _open(self, condition: int) -> None:
        self._path.append(self.draft.and_((self._path[-1], condition)))
        self._undo.append({})

    def _close(self) -> Writes:
        """Undo the innermost branch, and return what it wrote."""
        self._path.pop()
        undo = self._undo.pop()
        written = {key: self.writes.pop(key) for key in undo}
        self.writes.update((key, write) for key, write in undo.items() if write)
        return written

    def _branch(self, condition: int, statement: Any) -> Writes:
        if statement is None or condition == FALSE:
            return {}
        self._open(condition)
        self.execute(statement)
        return self._close()

    def _merge(self, condition: int, if_true: Writes, if_false: Writes) -> None:
        for key in if_true | if_false:
            old = self._get(key)
            self._set(key, self._merged(condition, if_true.get(key, old), if_false.get(key, old)))

    def _merged(self, condition: int, if_true: Write, if_false: Write) -> Write:
        written = self.draft.mux(condition, if_true.condition, if_false.condition)
        if UNWRITTEN in (if_true, if_false):
            return Write(if_true.bit if if_false == UNWRITTEN else if_false.bit, written)
        return Write(four_state.mux(self.draft, condition, if_true.bit, if_false.bit), written)


def _table(selector: Word, labels: Sequence[Sequence[Word]]) -> tuple[list[int], list[int]] | None:
    """Return the selector's literals, and for each of their values the item that it picks, if the labels are dense."""
    literals = list(dict.fromkeys(bit for bit in selector if bit > TRUE))
    if 1 << len(literals) > _TABLE_DENSITY * sum(map(len, labels)):
        return None
    positions = {tuple(label): position for position, group in enumerate(labels) for label in group}
    rows = [dict(zip(literals, constant(row, len(literals)), strict=True)) for row in range(1 << len(literals))]
    return literals, [positions.get(tuple(row.get(bit, bit) for bit in selector), len(labels)) for row in rows]


def _from_table(draft: Draft, index: list[int], picks: list[int], options: list[list[int]]) -> list[int]:
    return arithmetic.choose(draft, index, [options[pick] for pick in picks])


def _one_hot(draft: Draft, conditions: list[int], options: list[list[int]]) -> list[int]:
    """Exactly one condition is true. Options that are equal share one term."""
    groups: dict[int, list[int]] = {}
    for condition, [literal] in zip(conditions, options, strict=True):
        if condition != FALSE:
            groups.setdefault(literal, []).append(condition)
    if len(groups) <= 2:
        (first, selects), *_ = groups.items()
        return [draft.mux(draft.or_(selects), first, next(reversed(groups)))]
    return [draft.or_([draft.and_((draft.or_(selects), literal)) for literal, selects in groups.items()])]
