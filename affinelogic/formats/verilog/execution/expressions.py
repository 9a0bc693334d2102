"""Expressions, evaluated to words of four-state bits. slang has already settled every width and sign."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from pyslang import ConstantValue, SVInt
from pyslang.ast import BinaryOperator, ConversionKind, EvalContext, EvalFlags, ExpressionKind, UnaryOperator

from affinelogic.formats.netlists.fields import MAX_GATES
from affinelogic.formats.verilog.elaboration.hierarchy import Hierarchy
from affinelogic.formats.verilog.elaboration.nodes import (
    CONSTANTS,
    INCREMENTS,
    NAMES,
    SELECTS,
    NotBits,
    Select,
    constant_word,
    found,
    has_bits,
    text_of,
    word_type,
)
from affinelogic.formats.verilog.values import four_state, operators
from affinelogic.formats.verilog.values.cells import gate_estimate
from affinelogic.formats.verilog.values.draft import Draft
from affinelogic.formats.verilog.values.four_state import BitList, X, integer, is_one
from affinelogic.logic import arithmetic
from affinelogic.logic.arithmetic import constant, resize
from affinelogic.logic.circuit import FALSE, TRUE


class Destination(NamedTuple):
    """One place that an assignment may write."""

    condition: int
    addresses: Sequence[int | None]
    """The address for each bit, or None where the bit lies outside the variable."""
    start: int = 0
    """The first bit of the assigned word that goes here."""


class ExpressionEvaluator(ABC):
    def __init__(self, hierarchy: Hierarchy, draft: Draft) -> None:
        self.hierarchy, self.draft, self.source = hierarchy, draft, hierarchy.source
        self._implied: Callable[[], BitList] = list
        """It gives the operand that slang leaves out: the target in `a += b`, or the inner side of an output."""

    @abstractmethod
    def load(self, addresses: range, expression: Any) -> BitList:
        """Read some bits. `expression` is the place to blame if one of them has no value."""

    @abstractmethod
    def store(self, targets: Sequence[Destination], word: BitList, nonblocking: bool = False) -> None: ...

    @abstractmethod
    def check_delay(self, assignment: Any, targets: Sequence[Destination]) -> None:
        """Refuse a delay inside an assignment if it changes the result."""

    @abstractmethod
    def call(self, expression: Any) -> BitList:
        """Run a function or a task of the design."""

    @abstractmethod
    def evaluate_if(self, condition: int, expression: Any) -> BitList:
        """Evaluate an operand whose side effects take place only where the condition holds."""

    def evaluate(self, expression: Any) -> BitList:
        if not has_bits(expression.type) and expression.kind != ExpressionKind.Streaming:
            raise NotBits
        try:
            return _HANDLERS.get(expression.kind, ExpressionEvaluator._not_bits)(self, expression)
        except NotBits:
            return self._constant(expression)

    def truth(self, expression: Any) -> int:
        """Return the one four-state bit that an expression counts as in a condition."""
        word = self.evaluate(expression) if has_bits(expression.type) else self._constant(expression)
        return four_state.or_(self.draft, word)

    def converted(self, word: BitList, conversion: Any) -> BitList:
        """Fit the value of an output to its target, through the conversions that slang has wrapped around nothing."""
        self._implied = lambda: word
        return self.evaluate(conversion)

    def fault(self, cause: str, node: Any) -> int:
        """Return a literal that raises an error if it turns out to affect an output."""
        return self.draft.fault(partial(self.source.error, cause, node))

    def targets(self, expression: Any) -> list[Destination]:
        kind = expression.kind
        if kind in NAMES:
            return [Destination(TRUE, self.hierarchy.variable(expression.symbol).addresses)]
        targets = []
        if kind == ExpressionKind.Concatenation:
            below = 0
            for operand in reversed(expression.operands):
                targets += [target._replace(start=target.start + below) for target in self.targets(operand)]
                below += operand.type.bitstreamWidth
            return targets
        if kind not in SELECTS or expression.value.kind == ExpressionKind.Concatenation:
            raise self.source.error(f"an assignment to {text_of(expression)} is not supported", expression)
        outer, select = self.targets(expression.value), Select(expression)
        for hit, start in self._starts(select):
            for condition, addresses, _ in outer:
                window = _window(addresses, start, select.width, None)
                targets.append(Destination(self.draft.and_((condition, hit)), window))
        return targets

    def inside(self, word: BitList, signed: bool, member: Any) -> int:
        """Test one member of the set after `inside`: a range, a pattern, or an array of patterns."""
        if member.kind == ExpressionKind.ValueRange:
            ends = [(member.left, "$ge"), (member.right, "$le")]
            bounds = [(self.evaluate(end), cell) for end, cell in ends if not _is_open(end)]
            tests = [four_state.calculate(self.draft, cell, word, end, signed, signed, 1)[0] for end, cell in bounds]
            return four_state.and_(self.draft, tests)
        patterns = self.evaluate(member)
        starts = range(0, len(patterns), size := word_type(member.type).bitstreamWidth)
        each = [resize(patterns[start : start + size], len(word), signed) for start in starts]
        return four_state.or_(self.draft, [four_state.wildcard_equal(self.draft, word, pattern) for pattern in each])

    def _not_bits(self, expression: Any) -> BitList:
        raise NotBits

    def _constant(self, expression: Any) -> BitList:
        """Let slang work an expression out, with the variables that are constant at this point, such as counters."""
        context = EvalContext(self.source.top, EvalFlags.IsScript)
        context.pushEmptyFrame()
        if not (result := expression.eval(self.hierarchy.context)):
            for name in found(expression, *NAMES):
                if name.symbol.kind not in CONSTANTS and name.type.isIntegral:
                    word, signed = self.evaluate(name), name.type.isSigned
                    if (number := integer(word, False)) is not None:
                        digits = SVInt(f"{len(word)}'{'s' * signed}h{number:x}")
                        context.createLocal(name.symbol, ConstantValue(digits))
            result = expression.eval(context)
        if result and not has_bits(expression.type):
            return [int(result.isTrue())]
        if result:
            return constant_word(result.value)
        cause = f"{text_of(expression)} is not supported: it is neither logic on bits nor a constant"
        return [self.fault(cause, expression) for _ in range(expression.type.bitstreamWidth or 1)]

    def _literal(self, expression: Any) -> BitList:
        return constant_word(expression.value)

    def _name(self, expression: Any) -> BitList:
        return self._fetched(self._located(expression), expression)

    def _located(self, expression: Any) -> range | BitList:
        """Return the addresses of an expression if it has fixed ones, so that only the selected bits get read."""
        if expression.kind in NAMES and has_bits(expression.type):
            if expression.symbol.kind in CONSTANTS:
                return constant_word(expression.symbol.value.value)
            return self.hierarchy.variable(expression.symbol).addresses
        if expression.kind not in SELECTS:
            return self.evaluate(expression)
        base, select = self._located(expression.value), Select(expression)
        index, signed = self._index(select)
        if (number := integer(index, signed)) is None:
            word = self._chosen(base, select, index, signed, expression)
        elif 0 <= (start := select.start(number)) <= len(base) - select.width:
            return base[start : start + select.width]
        else:
            word = self._part(base, start, select.width, expression)
        return word if expression.type.isFourState else [is_one(self.draft, bit) for bit in word]

    def _fetched(self, located: range | BitList, expression: Any) -> BitList:
        return self.load(located, expression) if isinstance(located, range) else located

    def _part(self, base: range | BitList, start: int, width: int, expression: Any) -> BitList:
        inside = self._fetched(base[max(start, 0) : max(start + width, 0)], expression)
        return _window(inside, min(start, 0), width, X)

    def _index(self, select: Select) -> tuple[BitList, bool]:
        return ([FALSE], False) if select.index is None else (self.evaluate(select.index), select.index.type.isSigned)

    def _chosen(self, base: range | BitList, select: Select, index: BitList, signed: bool, expression: Any) -> BitList:
        """Build a multiplexer tree over the low bits of the index, which tell the valid indices apart."""
        draft, valid = self.draft, select.indices
        depth = (len(valid) - 1).bit_length()
        low = resize(four_state.rail(index, four_state.VALUE), depth, signed)
        residues = [sum(1 << position for position, bit in enumerate(low) if bit == TRUE)]
        for position, bit in enumerate(low):
            if bit > TRUE:
                residues += [residue | 1 << position for residue in residues]
        self.source.check_limit(len(residues) * select.width, MAX_GATES, "gates, by estimate,", expression)
        numbers = [valid.start + (residue - valid.start) % (1 << depth) for residue in residues]
        options = [self._part(base, select.start(number), select.width, expression) for number in numbers]
        word = four_state.rewired(partial(arithmetic.choose, draft, [bit for bit in low if bit > TRUE]), options)
        width = max(len(index), valid.start.bit_length(), valid.stop.bit_length()) + 1
        wide, ends = resize(four_state.rail(index, four_state.VALUE), width, signed), (valid.start, valid.stop)
        before, within = (arithmetic.less(draft, wide, constant(end, width), True) for end in ends)
        return four_state.spoiled(draft, word, draft.or_((before, within ^ 1, four_state.any_unknown(draft, index))))

    def _starts(self, select: Select) -> list[tuple[int, int]]:
        """List each position at which a select may start, with the condition under which it does."""
        index, signed = self._index(select)
        if (number := integer(index, signed)) is not None:
            return [(TRUE, select.start(number))]
        least = -(1 << len(index) - 1) if signed else 0
        numbers = range(max(least, select.indices.start), min(least + (1 << len(index)), select.indices.stop))
        hits = [four_state.identical(self.draft, index, constant(number, len(index))) for number in numbers]
        return [(hit, select.start(number)) for hit, number in zip(hits, numbers, strict=True) if hit != FALSE]

    def _unary(self, expression: Any) -> BitList:
        op, operand = expression.op, expression.operand
        word, signed = self.evaluate(operand), operand.type.isSigned
        if op in operators.REDUCTIONS:
            function, negated = operators.REDUCTIONS[op]
            return [function(self.draft, word) ^ negated]
        if op == UnaryOperator.BitwiseNot:
            return four_state.invert(word)
        if op == UnaryOperator.Minus:
            return four_state.calculate(self.draft, "$sub", [FALSE], word, signed, signed, len(word))
        if op in INCREMENTS:
            changed = four_state.calculate(self.draft, INCREMENTS[op], word, [TRUE], False, False, len(word))
            self.store(self.targets(operand), changed)
            return changed if op in (UnaryOperator.Preincrement, UnaryOperator.Predecrement) else word
        return word

    def _binary(self, expression: Any) -> BitList:
        draft, op, left, right = self.draft, expression.op, expression.left, expression.right
        if op in operators.SHORT_CIRCUITS:
            negate_left, negate_right = operators.SHORT_CIRCUITS[op]
            first = self.truth(left) ^ negate_left
            second = four_state.or_(draft, self.evaluate_if(is_one(draft, first ^ 1) ^ 1, right)) ^ negate_right
            return [four_state.and_(draft, [first, second]) ^ negate_right]
        if op == BinaryOperator.LogicalEquivalence:
            return [four_state.xor(draft, [self.truth(left), self.truth(right)]) ^ 1]
        a, b = self.evaluate(left), self.evaluate(right)
        if op in operators.BITWISE:
            function, negated = operators.BITWISE[op]
            return [function(draft, [x, y]) ^ negated for x, y in zip(a, b, strict=True)]
        if op in operators.EQUALITIES:
            return [operators.EQUALITIES[op][0](draft, a, b) ^ operators.EQUALITIES[op][1]]
        if op in operators.SHIFTS:
            return four_state.shift(draft, operators.SHIFTS[op], a, b, left.type.isSigned)
        cell, shape = operators.ARITHMETIC[op], (left.type.isSigned, right.type.isSigned, expression.type.bitWidth)
        if cell == "$pow" or (cell in ("$mul", "$div", "$mod") and max(a + b) > TRUE):
            x = four_state.operands(a, b, *shape)
            gates = len(draft.gates) + gate_estimate(cell, len(x.a), len(x.b), x.width)
            self.source.check_limit(gates, MAX_GATES, "gates, by estimate,", expression)
        return four_state.calculate(draft, cell, a, b, *shape)

    def _conditional(self, expression: Any) -> BitList:
        select, width = self.condition(expression), expression.type.bitstreamWidth
        if_true = self.evaluate_if(is_one(self.draft, select ^ 1) ^ 1, expression.left)
        if_false = self.evaluate_if(is_one(self.draft, select) ^ 1, expression.right)
        return four_state.conditional(self.draft, select, resize(if_true, width), resize(if_false, width))

    def condition(self, node: Any) -> int:
        """Return the condition of an `if` or a `?:`."""
        if any(condition.pattern is not None for condition in node.conditions):
            raise self.source.error("`matches` is not supported", node)
        return four_state.and_(self.draft, [self.truth(condition.expr) for condition in node.conditions])

    def _inside(self, expression: Any) -> BitList:
        word, signed = self.evaluate(expression.left), expression.left.type.isSigned
        return [four_state.or_(self.draft, [self.inside(word, signed, member) for member in expression.rangeList])]

    def _joined(self, parts: Sequence[Any]) -> BitList:
        """A part that is repeated zero times has the type void."""
        words = [self.evaluate(part) for part in parts if not part.type.isVoid or part.kind == ExpressionKind.Streaming]
        return [bit for word in reversed(words) for bit in word]

    def _concatenation(self, expression: Any) -> BitList:
        return self._joined(expression.operands)

    def _replication(self, expression: Any) -> BitList:
        self.source.check_limit(expression.type.bitstreamWidth, MAX_GATES, "bits in a word", expression)
        is_pattern = expression.kind != ExpressionKind.Replication
        word = self._joined(expression.elements) if is_pattern else self.evaluate(expression.concat)
        return word * (expression.type.bitstreamWidth // len(word))

    def _stream(self, expression: Any) -> BitList:
        if any(stream.withExpr is not None for stream in expression.streams):
            raise NotBits
        word = self._joined([stream.operand for stream in expression.streams])
        size = expression.sliceSize or len(word)
        return [bit for start in reversed(range(0, len(word), size)) for bit in word[start : start + size]]

    def _conversion(self, expression: Any) -> BitList:
        word, shape = self.evaluate(expression.operand), expression.type
        if expression.conversionKind == ConversionKind.StreamingConcat:
            word = [FALSE] * (shape.bitstreamWidth - len(word)) + word
        propagated = expression.conversionKind == ConversionKind.Propagated  # the whole expression's sign decides
        word = resize(word, shape.bitstreamWidth, shape.isSigned if propagated else expression.operand.type.isSigned)
        return word if shape.isFourState or four_state.is_known(word) else [is_one(self.draft, bit) for bit in word]

    def _assignment(self, expression: Any) -> BitList:
        if expression.isCompound:
            self._implied = partial(self.evaluate, expression.left)
        word = self.evaluate(expression.right)
        targets = self.targets(expression.left)
        self.check_delay(expression, targets)
        self.store(targets, word, expression.isNonBlocking)
        return word

    def _call(self, expression: Any) -> BitList:
        if not expression.isSystemCall:
            return self.call(expression)
        name, draft, width = expression.subroutineName, self.draft, expression.type.bitstreamWidth
        if name in ("$test$plusargs", "$value$plusargs"):  # a network has no command line
            return [FALSE] * width
        if expression.subroutine.subroutine.hasOutputArgs:
            self.spoil_outputs(expression)
        if name not in ("$signed", "$unsigned", "$isunknown", "$countones", "$onehot", "$onehot0"):
            raise NotBits
        word = self.evaluate(expression.arguments[0])
        if name in ("$signed", "$unsigned"):
            return word
        if name == "$isunknown":
            return [four_state.any_unknown(draft, word)]
        count = four_state.count_ones(draft, word)
        if name == "$countones":
            return resize(count, width)
        return four_state.calculate(draft, "$eq" if name == "$onehot" else "$le", count, [TRUE], False, False, 1)

    def spoil_outputs(self, call: Any) -> None:
        """Make it an error to use what a system task such as `$fscanf` writes."""
        for argument in call.arguments:
            if argument.kind == ExpressionKind.Assignment and has_bits(argument.type):
                fault = self.fault(f"the result of {call.subroutineName} is not supported", call)
                self.store(self.targets(argument.left), [fault] * argument.type.bitstreamWidth)


_HANDLERS: dict[ExpressionKind, Callable[[ExpressionEvaluator, Any], BitList]] = {
    **dict.fromkeys((*NAMES, *SELECTS), ExpressionEvaluator._name),
    ExpressionKind.IntegerLiteral: ExpressionEvaluator._literal,
    ExpressionKind.UnbasedUnsizedIntegerLiteral: ExpressionEvaluator._literal,
    ExpressionKind.UnaryOp: ExpressionEvaluator._unary,
    ExpressionKind.BinaryOp: ExpressionEvaluator._binary,
    ExpressionKind.ConditionalOp: ExpressionEvaluator._conditional,
    ExpressionKind.Inside: ExpressionEvaluator._inside,
    ExpressionKind.Concatenation: ExpressionEvaluator._concatenation,
    ExpressionKind.Replication: ExpressionEvaluator._replication,
    ExpressionKind.SimpleAssignmentPattern: ExpressionEvaluator._replication,
    ExpressionKind.StructuredAssignmentPattern: ExpressionEvaluator._replication,
    ExpressionKind.ReplicatedAssignmentPattern: ExpressionEvaluator._replication,
    ExpressionKind.Streaming: ExpressionEvaluator._stream,
    ExpressionKind.Conversion: ExpressionEvaluator._conversion,
    ExpressionKind.Assignment: ExpressionEvaluator._assignment,
    ExpressionKind.Call: ExpressionEvaluator._call,
    ExpressionKind.LValueReference: lambda evaluator, _: evaluator._implied(),
    ExpressionKind.EmptyArgument: lambda evaluator, _: evaluator._implied(),
}


def _is_open(end: Any) -> bool:
    """Say whether the end of a range is `$`."""
    return (end.operand if end.kind == ExpressionKind.Conversion else end).kind == ExpressionKind.UnboundedLiteral


def _window(items: Sequence[Any], start: int, width: int, outside: Any) -> list[Any]:
    inside = [*[outside] * min(-start, width), *items[max(start, 0) : max(start + width, 0)]]
    return inside + [outside] * (width - len(inside))
