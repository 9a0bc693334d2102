"""A design as flat lists: its variables, in which every bit has an address, and the processes that write them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import product
from typing import Any

from pyslang.ast import (
    ArgumentDirection,
    EdgeKind,
    EvalContext,
    ExpressionKind,
    ProceduralBlockKind,
    StatementKind,
    SymbolKind,
    TimingControlKind,
    VariableLifetime,
)

from affinelogic.formats.netlists.fields import MAX_GATES, MAX_PORTS
from affinelogic.formats.verilog.elaboration.nodes import (
    CONSTANTS,
    INCREMENTS,
    NAMES,
    SELECTS,
    Select,
    found,
    has_bits,
    indices,
    is_symbol,
    unescaped,
    word_type,
)
from affinelogic.formats.verilog.elaboration.slang import Elaboration

MAX_INSTANCES = 1 << 20  # as many as a netlist may have ports; each takes some kilobytes


class Trigger(Enum):
    """What makes a process run."""

    START = auto()
    CONTINUOUS = auto()
    LEVEL = auto()
    EDGE = auto()


@dataclass(eq=False)
class Process:
    """A procedural block, a gate, a continuous assignment or the connection of a port."""

    trigger: Trigger
    symbol: Any
    body: Any
    """A statement, an expression, or the symbol of a gate or of a variable. `target` is given its value."""
    target: Any = None
    events: list[Any] = field(default_factory=list)
    """The list after `@`, if the block has one."""
    claims: set[int] = field(default_factory=set)
    """The addresses that it may write."""

    @cached_property
    def is_always_comb(self) -> bool:
        return self.trigger == Trigger.LEVEL and self.symbol.procedureKind != ProceduralBlockKind.Always


@dataclass(eq=False)
class DesignVariable:
    """A variable or a net. In an array, as in a vector, the rightmost index has the lowest address."""

    symbol: Any
    name: str
    addresses: range
    is_local: bool
    """Whether it is automatic, or belongs to a function or a task."""

    @cached_property
    def is_memory(self) -> bool:
        return self.symbol.type.isUnpackedArray and self.symbol.kind == SymbolKind.Variable

    @cached_property
    def _word_type(self) -> Any:
        return word_type(self.symbol.type)

    def position(self, address: int) -> tuple[Any, ...]:
        """Return the indices of a bit's word in its array, and then the bit's place in the word."""
        return self._words[(address - self.addresses.start) // self._word_type.bitstreamWidth], address

    def in_port_order(self) -> list[int]:
        return sorted(self.addresses, key=self.position)

    @cached_property
    def _words(self) -> list[tuple[int, ...]]:
        shape, dimensions = self.symbol.type, []
        while shape.isUnpackedArray:
            dimensions.append(indices(shape.fixedRange))
            shape = shape.arrayElementType
        return list(product(*dimensions))

    @cached_property
    def bit_names(self) -> list[str]:
        """A word's lowest index is its least significant bit. In [0:7] that is bit 7, so it is named -7."""
        names, shape = [self.name + "".join(f"[{index}]" for index in word) for word in self._words], self._word_type
        width, lowest = shape.bitstreamWidth, 0
        if shape.isSimpleBitVector:
            lowest = shape.fixedRange.right if shape.fixedRange.isDescending else -shape.fixedRange.right
        if width == 1 and not lowest and not self.is_memory:
            return names
        return [f"{name}[{index}]" for name in names for index in range(lowest, lowest + width)]


class Hierarchy:
    def __init__(self, source: Elaboration) -> None:
        self.source = source
        self.context = EvalContext(source.top)
        self.variables: dict[Any, DesignVariable] = {}
        self.owners: list[DesignVariable] = []
        """The variable of each address."""
        self.writers: defaultdict[int, list[Process]] = defaultdict(list)
        self.blocking: defaultdict[int, set[Process]] = defaultdict(set)
        """For each address, the clocked processes that assign it with `=`."""
        self._prefix = len(source.top.hierarchicalPath) + 1
        source.check_limit(_instance_count(source.top, {}), MAX_INSTANCES, "instances", source.top.definition)
        self._add_scope(source.top.body)

    def variable(self, symbol: Any) -> DesignVariable:
        if (variable := self.variables.get(symbol)) is None:
            if symbol.kind == SymbolKind.ModportPort and symbol.internalSymbol is not None:
                return self.variable(symbol.internalSymbol)
            if symbol.kind in (SymbolKind.ModportPort, SymbolKind.ClockVar):
                raise self.source.error(f"{symbol.name!r} is not a plain variable or net", symbol)
            first, width = len(self.owners), symbol.type.bitstreamWidth if has_bits(symbol.type) else 0
            path = symbol.hierarchicalPath
            name = path[self._prefix :] if path[self._prefix - 1 :].startswith(".") else path
            self.source.check_limit(width, MAX_PORTS, f"bits in {name!r}", symbol)
            self.source.check_limit(first + width, MAX_GATES, "bits in the design's variables", symbol)
            is_local = getattr(symbol, "lifetime", None) == VariableLifetime.Automatic
            variable = self.variables[symbol] = DesignVariable(
                symbol, unescaped(name), range(first, first + width), is_local
            )
            self.owners += [variable] * width
        return variable

    def name(self, address: int) -> str:
        variable = self.owners[address]
        return variable.bit_names[address - variable.addresses.start]

    def addresses(self, expression: Any) -> Iterator[range]:
        """Yield the addresses that a target may stand for. Only constant selects narrow them."""
        if expression.kind == ExpressionKind.Concatenation:
            parts = expression.operands
        elif expression.kind == ExpressionKind.SimpleAssignmentPattern:
            parts = [element.left for element in expression.elements]
        elif expression.kind == ExpressionKind.Streaming:
            parts = [stream.operand for stream in expression.streams]
        else:
            yield self._static_prefix(expression)[0]
            return
        for part in parts:
            yield from self.addresses(part)

    def addresses_read(self, node: Any) -> set[int]:
        """Find the bits of every variable that a statement or an expression names."""
        symbols = {name.symbol for name in found(node, *NAMES) if name.symbol.kind not in CONSTANTS}
        return {address for symbol in symbols for address in self.variable(symbol).addresses}

    def _static_prefix(self, expression: Any) -> tuple[range, bool]:
        """Return the addresses, and whether every select so far was constant."""
        if expression.kind in NAMES and expression.symbol.kind not in CONSTANTS:
            return self.variable(expression.symbol).addresses, True
        if expression.kind not in SELECTS:
            return range(0), False
        base, static = self._static_prefix(expression.value)
        if not static or not base:
            return base, False
        select = Select(expression)
        index = 0 if select.index is None else select.index.eval(self.context).value
        if index is None or getattr(index, "hasUnknown", False):
            return base, False
        start = select.start(int(index))
        return base[max(start, 0) : max(start + select.width, 0)], 0 <= start <= len(base) - select.width

    def _add_scope(self, scope: Any) -> None:
        for symbol in scope:
            match symbol.kind:
                case SymbolKind.Net if symbol.initializer is not None:
                    self._add(Process(Trigger.CONTINUOUS, symbol, symbol.initializer, symbol))
                case SymbolKind.Port if symbol.direction == ArgumentDirection.Out and symbol.initializer is not None:
                    trigger = Trigger.CONTINUOUS if symbol.isNetPort else Trigger.START
                    self._add(Process(trigger, symbol, symbol.initializer, symbol.internalSymbol))
                case SymbolKind.ContinuousAssign:
                    assignment = self.source.valid(symbol.assignment, symbol)
                    self._add(Process(Trigger.CONTINUOUS, symbol, assignment.right, assignment.left))
                case SymbolKind.PrimitiveInstance:
                    for terminal in symbol.portConnections:
                        if terminal.kind == ExpressionKind.Assignment:
                            self._add(Process(Trigger.CONTINUOUS, symbol, symbol, terminal.left))
                case SymbolKind.ProceduralBlock if symbol.procedureKind != ProceduralBlockKind.Final:
                    self._add(_block(symbol))
                case SymbolKind.Instance:
                    self._add_connections(symbol)
                    self._add_scope(symbol.body)
                case SymbolKind.InstanceArray | SymbolKind.GenerateBlockArray:
                    self._add_scope(symbol)
                case SymbolKind.GenerateBlock if not symbol.isUninstantiated:
                    self._add_scope(symbol)
                case SymbolKind.NetAlias:
                    raise self.source.error("`alias` is not supported; use `assign`", symbol)

    def _add_connections(self, instance: Any) -> None:
        for connection in instance.portConnections:
            port, outer = connection.port, connection.expression
            if port.kind == SymbolKind.InterfacePort or outer is None or port.isNullPort:
                continue
            self.source.valid(outer, instance)
            if port.direction == ArgumentDirection.InOut and self._join(port, outer):
                continue
            inner = self.port_variable(port).symbol
            if port.direction == ArgumentDirection.In:
                self._add(Process(Trigger.CONTINUOUS, instance, outer, inner))
            else:
                self._add(Process(Trigger.CONTINUOUS, instance, Output(inner, outer.right), outer.left))

    def _join(self, port: Any, outer: Any) -> bool:
        """Make an inner `inout` another name for the outer net. It is a plain wire if only one side drives it."""
        addresses, static = self._static_prefix(outer.left if outer.kind == ExpressionKind.Assignment else outer)
        inner = getattr(port, "internalSymbol", None)
        if not static or inner is None or inner in self.variables or len(addresses) != inner.type.bitstreamWidth:
            return False
        self.variables[inner] = DesignVariable(inner, inner.name, addresses, False)
        return True

    def port_variable(self, port: Any) -> DesignVariable:
        if port.kind != SymbolKind.Port or port.internalSymbol is None or port.internalExpr is not None:
            raise self.source.error(f"the port {port.name!r} is not a plain variable or net", port)
        if port.direction not in (ArgumentDirection.In, ArgumentDirection.Out):
            raise self.source.error(f"{port.name!r} is an inout, but a network has no tri-state signals", port)
        return self.variable(port.internalSymbol)

    def _add(self, process: Process) -> None:
        declaration = getattr(process.symbol.syntax, "parent", None)  # pyslang can't give the symbol's own strength
        if "highz" in str(getattr(declaration, "strength", "")):
            raise self.source.error("this driver can be z, but a network has no tri-state signals", process.symbol)
        if (target := process.target) is not None:
            stretches = [self.variable(target).addresses] if is_symbol(target) else self.addresses(target)
            process.claims.update(*stretches)
        if not isinstance(process.body, Output) and not is_symbol(process.body):
            self._claim(process, self.source.valid(process.body, process.symbol), set())
        for address in process.claims:
            self.writers[address].append(process)

    def _claim(self, process: Process, code: Any, entered: set[Any]) -> None:
        """Note what a piece of code may write, and what the functions and tasks that it calls may."""
        for node in found(code, ExpressionKind.Assignment, ExpressionKind.UnaryOp, ExpressionKind.Call):
            if node.kind == ExpressionKind.Call:
                if not node.isSystemCall and (routine := node.subroutine) not in entered:
                    entered.add(routine)
                    for symbol in found(routine, SymbolKind.Variable, SymbolKind.FormalArgument):
                        self.variable(symbol).is_local = True
                    if routine.returnValVar is not None:
                        process.claims.update(self.variable(routine.returnValVar).addresses)
                    self._claim(process, self.source.valid(routine.body, routine), entered)
            elif (assigns := node.kind == ExpressionKind.Assignment) or node.op in INCREMENTS:
                for addresses in self.addresses(node.left if assigns else node.operand):
                    process.claims.update(addresses)
                    if process.trigger == Trigger.EDGE and not (assigns and node.isNonBlocking):
                        for address in addresses:
                            self.blocking[address].add(process)


@dataclass(frozen=True)
class Output:
    """An output port as its instance's parent sees it: `conversion` fits the inner variable to the outer one."""

    inner: Any
    conversion: Any


def _block(symbol: Any) -> Process:
    body = symbol.body
    if symbol.procedureKind == ProceduralBlockKind.Initial:
        return Process(Trigger.START, symbol, body)
    while body.kind == StatementKind.Block and body.blockSymbol is None:
        body = body.body
    timing = body.timing if body.kind == StatementKind.Timed else None
    if timing is None or timing.kind == TimingControlKind.Delay:
        return Process(Trigger.LEVEL, symbol, symbol.body)
    if timing.kind == TimingControlKind.ImplicitEvent:
        return Process(Trigger.LEVEL, symbol, body.stmt)
    events = list(timing.events) if timing.kind == TimingControlKind.EventList else [timing]
    edges = any(getattr(event, "edge", None) != EdgeKind["None_"] for event in events)
    return Process(Trigger.EDGE if edges else Trigger.LEVEL, symbol, body.stmt, events=events)


def _instance_count(scope: Any, counts: dict[Any, int]) -> int:
    """Count without elaborating every instance, so that a hierarchy that doubles at each level is refused at once."""
    if scope.kind == SymbolKind.Instance:
        body = scope.body if scope.canonicalBody is None else scope.canonicalBody
        if body not in counts:
            counts[body] = 1 + _instance_count(body, counts)
        return counts[body]
    inner = (SymbolKind.Instance, SymbolKind.InstanceArray, SymbolKind.GenerateBlockArray, SymbolKind.GenerateBlock)
    return sum([_instance_count(symbol, counts) for symbol in scope if symbol.kind in inner])
