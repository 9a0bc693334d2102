"""Executing one process on literals: its statements, its variables and the functions that it calls."""

from collections.abc import Callable, Sequence
from itertools import repeat
from typing import Any

from pyslang.ast import (
    ArgumentDirection,
    ExpressionKind,
    MethodFlags,
    StatementBlockKind,
    StatementKind,
    SymbolKind,
    TimingControlKind,
    VariableLifetime,
)

from affinelogic.formats.netlists.fields import MAX_GATES
from affinelogic.formats.verilog.elaboration.hierarchy import Hierarchy, Output, Process, Trigger
from affinelogic.formats.verilog.elaboration.nodes import NotBits, has_bits, is_symbol, text_of
from affinelogic.formats.verilog.execution import memory_files
from affinelogic.formats.verilog.execution.control import ControlFlow
from affinelogic.formats.verilog.execution.expressions import Destination
from affinelogic.formats.verilog.execution.writes import UNWRITTEN, Branch, Write, Writes
from affinelogic.formats.verilog.values import four_state
from affinelogic.formats.verilog.values.draft import Draft
from affinelogic.formats.verilog.values.four_state import BitList, X, is_one
from affinelogic.logic.arithmetic import resize
from affinelogic.logic.circuit import FALSE, TRUE

MAX_CALL_DEPTH = 1 << 11  # a function that recurses over the bits of a word seldom needs a hundred

_GATES = {"and": four_state.and_, "or": four_state.or_, "xor": four_state.xor, "buf": four_state.and_}
_NEGATED_GATES = {"nand": "and", "nor": "or", "xnor": "xor", "not": "buf"}


Outside = Callable[["Interpreter", int, int, Any], int]
"""It gives the bit at an address that the process reads, under some condition and in some expression, unwritten."""


class Interpreter(ControlFlow):
    def __init__(self, hierarchy: Hierarchy, draft: Draft, process: Process, outside: Outside) -> None:
        super().__init__(hierarchy, draft, Writes(draft, self._unwritten))
        self.process, self._outside = process, outside
        self.calls: list[Any] = []
        self.has_read = False
        self.read_back: Callable[[int, int], int] | None = None
        """If set, it replaces each bit that the process reads from an address that it has written. A loop
        whose end depends on the inputs does without it, as it has to see its own values run out."""
        self._delays: dict[int, float] = {}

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
        targets = [Destination(TRUE, self._addresses(target))] if is_symbol(target) else self.targets(target)
        self.store(targets, word, nonblocking=True)

    def result(self, address: int) -> Write:
        """Return what the finished process has done to a bit. A `<=` takes effect after every `=`."""
        blocking, late = self.writes.get(address, UNWRITTEN), self.writes.get(~address, UNWRITTEN)
        if blocking.condition == FALSE:
            return late
        return self.writes.chosen(late.condition, Write(late.bit, TRUE), blocking) if late.condition else blocking

    def load(self, addresses: range, expression: Any) -> BitList:
        self.has_read = True
        writes = zip(addresses, map(self.writes.get, addresses, repeat(UNWRITTEN)), strict=True)
        word = [x.bit if x.condition == TRUE else self._not_yet_written(at, x, expression) for at, x in writes]
        if self.read_back is None or self._open_loops:
            return word
        return [self.read_back(at, bit) if at in self.writes else bit for at, bit in zip(addresses, word, strict=True)]

    def _not_yet_written(self, address: int, write: Write, expression: Any) -> int:
        if write.condition == FALSE:
            return self._outside(self, address, self.writes.path, expression)
        earlier = self._outside(self, address, self.draft.and_((self.writes.path, write.condition ^ 1)), expression)
        return four_state.mux(self.draft, write.condition, write.bit, earlier)

    def store(self, targets: Sequence[Destination], word: BitList, nonblocking: bool = False) -> None:
        for condition, addresses, start in targets:
            if (condition == TRUE or len(targets) == 1) and None not in addresses and len(addresses) > 1:
                self._words.append(tuple(~at if nonblocking else at for at in addresses if at is not None))
            for address, bit in zip(addresses, word[start : start + len(addresses)], strict=False):
                if address is not None:
                    self.writes.assign(~address if nonblocking else address, Write(bit, TRUE), condition)

    def check_delay(self, assignment: Any, targets: Sequence[Destination]) -> None:
        """Of two `<=` to one bit, the one with the longer delay wins, even if it comes first."""
        delay = 0.0
        if (timing := assignment.timingControl) is not None:
            if not assignment.isNonBlocking or timing.kind != TimingControlKind.Delay:
                cause = f"{text_of(assignment)} waits inside a block, which a step can't express; only `<= #` may"
                raise self.source.error(cause, assignment)
            delay = timing.expr.eval(self.hierarchy.context).convertToReal().value or 0.0
        if assignment.isNonBlocking and (delay or self._delays):
            for address in [address for target in targets for address in target.addresses if address is not None]:
                if delay < self._delays.get(address, 0) and ~address in self.writes:
                    cause = f"{text_of(assignment)} is overruled by an earlier `<=` with a longer delay"
                    raise self.source.error(f"{cause}; give both the same delay", assignment)
                self._delays[address] = max(delay, self._delays.get(address, 0))

    def evaluate_if(self, condition: int, expression: Any) -> BitList:
        if condition == FALSE:
            return [FALSE]
        self.writes.open(condition)
        word = self.evaluate(expression) if has_bits(expression.type) else [self.truth(expression)]
        self.writes.merge(condition, self.writes.close(), {})
        return word

    def call(self, expression: Any) -> BitList:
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
            self.store([Destination(TRUE, self._addresses(formal))], word)
        self.calls.append(routine)
        self.execute(routine.body)
        self._land(routine)
        outputs = [pair for pair in pairs if pair[0].direction != ArgumentDirection.In]
        results = [self.load(self._addresses(formal), expression) for formal, _ in outputs]
        result = [] if routine.returnValVar is None else self.load(self._addresses(routine.returnValVar), expression)
        self.calls.pop()
        for key, write in outer.items():
            self.writes.assign(key, write)
        for (_, actual), word in zip(outputs, results, strict=True):
            self.store(self.targets(actual.left), self.converted(word, actual.right))
        return result

    def execute(self, statement: Any) -> None:
        self.source.check_limit(len(self.draft.gates), MAX_GATES, "gates", statement)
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
                self._loop(statement)
            case StatementKind.Break:
                self._jump(self._loops[-1])
            case StatementKind.Continue:
                self._jump((self._loops[-1], "continue"))
            case StatementKind.Disable:
                self._jump(statement.target.symbol)
            case StatementKind.Return:
                if statement.expr is not None:
                    addresses = self._addresses(self.calls[-1].returnValVar)
                    self.store([Destination(TRUE, addresses)], self.evaluate(statement.expr))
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
                self.store([Destination(TRUE, addresses)], word)
        elif expression.kind == ExpressionKind.Call:
            if not expression.subroutineName.startswith("$") and has_bits(expression.arguments[0].type):
                raise self.source.error(f"the method {expression.subroutineName!r} is not supported", expression)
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
            and expression.left.isEquivalentTo(expression.right)
            and not (expression.isNonBlocking and self._has_written(expression.left))
        )

    def _has_written(self, target: Any) -> bool:
        return any(at in self.writes or ~at in self.writes for part in self.hierarchy.addresses(target) for at in part)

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

    def _argument(self, formal: Any, actual: Any) -> BitList:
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
            self.store([Destination(TRUE, addresses)], word if initializer is None else self.evaluate(initializer))

    def _automatic_writes(self, scope: Any) -> Branch:
        """Collect the variables of a function that calls itself, to put them back afterwards."""
        writes: Branch = {}
        for symbol in scope:
            if symbol.kind == SymbolKind.StatementBlock:
                writes |= self._automatic_writes(symbol)
            elif getattr(symbol, "lifetime", None) == VariableLifetime.Automatic:
                writes |= {address: self.writes[address] for address in self._addresses(symbol)}
        return writes

    def _unwritten(self, key: Any) -> Write:
        if not isinstance(key, int):
            return Write(FALSE, TRUE)
        if key < 0 and self.process.trigger == Trigger.EDGE:  # a register's own value is one more case of its logic
            return Write(self._outside(self, ~key, FALSE, None), FALSE)
        return UNWRITTEN
