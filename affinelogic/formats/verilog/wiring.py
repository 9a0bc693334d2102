"""The value on which each bit of a design settles within one step.

Values are found on demand: reading a bit runs the processes that may write it. Logic that no output needs is never
built, and arithmetic gets its operands as finished literals. A bit whose process is still running is a placeholder.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from pyslang.ast import NetType, SymbolKind

from affinelogic.errors import AffineLogicError
from affinelogic.formats.verilog.elaboration.hierarchy import DesignVariable, Hierarchy, Output, Process, Trigger
from affinelogic.formats.verilog.elaboration.nodes import is_symbol
from affinelogic.formats.verilog.execution.statements import Interpreter, Outside
from affinelogic.formats.verilog.execution.writes import UNWRITTEN, Write
from affinelogic.formats.verilog.values import four_state
from affinelogic.formats.verilog.values.draft import Draft
from affinelogic.formats.verilog.values.four_state import RAILS, X, Z, rail
from affinelogic.logic.circuit import FALSE, TRUE

_NET = NetType.NetKind
_WIRED = {
    _NET.WAnd: four_state.and_,
    _NET.TriAnd: four_state.and_,
    _NET.WOr: four_state.or_,
    _NET.TriOr: four_state.or_,
}
_PULLED = {_NET.Supply0: FALSE, _NET.Supply1: TRUE, _NET.Tri0: FALSE, _NET.Tri1: TRUE}


class SettledValues(ABC):
    def __init__(self, hierarchy: Hierarchy, buffered: Collection[str]) -> None:
        self.buffered = buffered
        """The names of the bits whose readers get a buffer, so that those bits can be forced."""
        self.hierarchy, self.source, self.draft = hierarchy, hierarchy.source, Draft()
        self.settled: dict[int, int] = {}
        self.running: set[Process] = set()
        self.delayed: dict[int, Process] = {}
        """The nodes that some assignment passes on after a delay, or with `<=`."""
        self.operands: dict[Process, set[int]] = {}
        """The nodes that each combinational block reads."""
        self._finished: dict[Process, Interpreter] = {}
        self._sensitivities: dict[Process, set[int]] = {}
        self._declared: dict[DesignVariable, Process] = {}
        self._followed: dict[int | Process, set[int]] = {}
        """For a bit or a continuous assignment, the registers assigned with `=` whose changes reach it at once."""

    @abstractmethod
    def register(self, address: int, processes: list[Process]) -> int:
        """Return what a bit shows if only clocked processes may write it."""

    @abstractmethod
    def held(self, address: int, process: Process) -> int:
        """Return the value that a bit keeps while its combinational process doesn't assign it."""

    @abstractmethod
    def contest(self, address: int, driver: Process, clocked: list[Process]) -> None:
        """Note that clocked processes might also write a bit that has a driver."""

    def value(self, address: int, reader: Any = None) -> int:
        if (bit := self.settled.get(address)) is None:
            writers = self.writers(address)
            if not self.running.isdisjoint(writers):
                return self.later(partial(self.value, address, reader))
            bit = self._driven(address, writers, reader)
            if self._is_buffered(address, bit):
                bit += self.draft.buffer(four_state.value(bit)) - four_state.value(bit)
            self.settled[address] = bit
        return bit

    def _is_buffered(self, address: int, bit: int) -> bool:
        """A constant gets no buffer, since it may bound a loop or tie off a reset."""
        return bool(self.buffered) and four_state.value(bit) > TRUE and self.hierarchy.name(address) in self.buffered

    def _read_back(self, interpreter: Interpreter, address: int, bit: int) -> int:
        """A block that reads a variable after its last assignment reads the signal of that name."""

        def find() -> int:
            is_last = interpreter.result(address).bit == bit and self.writers(address) == [interpreter.process]
            return self.value(address) if is_last else bit

        return self.later(find) if self._is_buffered(address, bit) else bit

    def writers(self, address: int) -> list[Process]:
        return [process for process in self.hierarchy.writers.get(address, ()) if process.trigger != Trigger.START]

    def later(self, find: Callable[[], int]) -> int:
        """Return a bit that stands for what `find` will give once no process is running."""

        def resolve() -> None:
            bit = find()
            self.draft.links.update((literal >> 1, rail([bit], which)[0]) for which, literal in literals.items())

        literals = {which: self.draft.placeholder(resolve) for which in RAILS}
        return sum(literal << which for which, literal in literals.items())

    def run(self, process: Process, outside: Outside) -> Interpreter:
        interpreter = Interpreter(self.hierarchy, self.draft, process, outside)
        if self.buffered and process.trigger == Trigger.LEVEL:
            interpreter.read_back = partial(self._read_back, interpreter)
        interpreter.run()
        return interpreter

    def finished(self, process: Process) -> Interpreter:
        """Run a process that is not clocked, unless it has run already."""
        if process not in self._finished:
            self.running.add(process)
            self._finished[process] = self.run(
                process, self._at_start if process.trigger == Trigger.START else self._read
            )
            self.running.remove(process)
        return self._finished[process]

    def initial(self, address: int) -> int | None:
        """Return the constant that a declaration or an `initial` block gives a bit, or None if there is none."""
        variable, bit = self.hierarchy.owners[address], None
        processes = [process for process in self.hierarchy.writers.get(address, ()) if process.trigger == Trigger.START]
        if (symbol := variable.symbol).kind == SymbolKind.Variable and symbol.initializer is not None:
            declaration = Process(Trigger.START, symbol, symbol.initializer, symbol)
            processes.insert(0, self._declared.setdefault(variable, declaration))
        for process in processes:
            write = UNWRITTEN if process in self.running else self.finished(process).result(address)
            if write.condition > TRUE or (write.condition and write.bit not in (FALSE, TRUE, X, X | TRUE, Z)):
                self.draft.cone([four_state.value(write.bit), write.condition])  # it may hold a better cause
                raise self.source.error(f"the initial value of {self.name(address)} is not a constant", process.symbol)
            bit = write.bit if write.condition else bit
        return FALSE if bit is None and symbol.kind == SymbolKind.Variable and not symbol.type.isFourState else bit

    def undriven(self, address: int, reader: Any) -> int:
        variable = self.hierarchy.owners[address]
        if (bit := _PULLED.get(_net_kind(variable), self.initial(address))) is not None:
            return bit
        if address in self.hierarchy.writers or variable.is_memory:
            return X
        cause = f"{self.name(address)} is used here, but nothing drives it"
        error = partial(self.source.error, cause, reader or variable.symbol)
        return sum(self.draft.fault(error) << which for which in RAILS)

    def followed(self, address: int) -> set[int]:
        return {address} if address in self.hierarchy.blocking else self._followed.get(address, set())

    def name(self, address: int) -> str:
        return repr(self.hierarchy.name(address))

    def two_drivers(self, address: int, first: Process, second: Process) -> AffineLogicError:
        if self.hierarchy.owners[address].is_local:
            cause = f"{self.name(address)} can keep its value from an earlier call; assign it on every path"
            return self.source.error(cause, self.hierarchy.owners[address].symbol)
        (path, line), here = self.source.place(first.symbol), self.source.place(second.symbol)
        other = f"line {line}" if path == here[0] else f"{path}:{line}"
        return AffineLogicError(f"{self.name(address)} has two drivers, here and at {other}", *here)

    def _driven(self, address: int, writers: list[Process], reader: Any) -> int:
        clocked, drivers = [], {}
        for process in writers:
            if process.trigger == Trigger.EDGE:
                clocked.append(process)
            elif (write := self.finished(process).result(address)).condition != FALSE:
                drivers[process] = write
        if not drivers:
            return self.register(address, clocked) if clocked else self.undriven(address, reader)
        bits = [self._output(address, process, write) for process, write in drivers.items()]
        first, *others = drivers
        if clocked:
            self.contest(address, first, clocked)
        if first in self._followed:
            self._followed[address] = self._followed[first]
        kind = _net_kind(self.hierarchy.owners[address])
        if others and kind in _WIRED and not any(rail(bits, four_state.FLOATING)):
            return _WIRED[kind](self.draft, bits)
        if (others or kind in _PULLED) and any(rail(bits, four_state.FLOATING)):
            raise self.source.error(
                f"{self.name(address)} can be z, but a network has no tri-state signals", first.symbol
            )
        if others or kind in (_NET.Supply0, _NET.Supply1):
            raise self.two_drivers(address, first, others[0] if others else first)
        return bits[0]

    def _output(self, address: int, process: Process, write: Write) -> int:
        delays = [getattr(symbol, "delay", None) for symbol in (process.symbol, self.hierarchy.owners[address].symbol)]
        if any(delays) or (process.trigger == Trigger.LEVEL and ~address in self._finished[process].writes):
            self.delayed[four_state.value(write.bit) >> 1] = process
        if self._never_wakes(process):
            if (initial := self.initial(address)) is not None:
                return initial
            cause = f"{self.name(address)} stays x, since its block reads nothing and so never runs; use `assign`"
            fault = self.draft.fault(partial(self.source.error, cause, process.symbol))
            return four_state.value(write.bit) | fault << four_state.UNKNOWN
        if not self.draft.satisfiable(write.condition ^ 1):
            return write.bit
        return four_state.mux(self.draft, write.condition, write.bit, self.held(address, process))

    def _never_wakes(self, process: Process) -> bool:
        waits = process.trigger == Trigger.LEVEL and not process.is_always_comb and not process.events
        return (
            waits
            and not self._finished[process].has_read
            and self.hierarchy.addresses_read(process.body) <= process.claims
        )

    def _read(self, interpreter: Interpreter, address: int, condition: int, expression: Any) -> int:
        """Read a bit for a continuous assignment or a combinational block."""
        process = interpreter.process
        watched = self._is_watched(process, address, bool(interpreter.calls))
        if address in process.claims:
            return self.later(partial(self._read_early, process, address, condition, expression, watched))
        bit = self.value(address, expression)
        if process.trigger == Trigger.CONTINUOUS and (registers := self.followed(address)):
            self._followed.setdefault(process, set()).update(registers)
        if process.trigger == Trigger.LEVEL:
            self.operands.setdefault(process, set()).add(four_state.value(bit) >> 1)
        return bit if watched else self._unwatched(process, address, bit, expression)

    def _read_early(self, process: Process, address: int, condition: int, expression: Any, watched: bool) -> int:
        """Read a bit that the process may write, before it has. Its own `=` doesn't wake a block to run again."""
        interpreter = self._finished[process]
        write = interpreter.result(address) if process.is_always_comb else interpreter.writes.get(address, UNWRITTEN)
        if write.condition == FALSE:
            bit = self.value(address, expression)
            return bit if watched else self._unwatched(process, address, bit, expression)
        if not self.draft.satisfiable(condition):
            return FALSE
        if not self.draft.satisfiable(self.draft.and_((condition, write.condition))):
            return self.held(address, process)
        if self.hierarchy.owners[address].is_local:
            raise self.two_drivers(address, process, process)
        cause = (
            f"{self.name(address)} is read before its block assigns it, so it is a latch with the value of the last run"
        )
        raise self.source.error(f"{cause}; assign it first", expression)

    def _is_watched(self, process: Process, address: int, in_call: bool) -> bool:
        """Say whether a change of the bit wakes the process. Only `always_comb` looks into the functions it calls."""
        if process.is_always_comb or not (process.events or in_call):
            return True
        if process not in self._sensitivities:
            if process.events:
                stretches = [part for event in process.events for part in self.hierarchy.addresses(event.expr)]
                self._sensitivities[process] = set().union(*stretches)
            else:
                plain = isinstance(process.body, Output) or is_symbol(process.body)
                self._sensitivities[process] = set() if plain else self.hierarchy.addresses_read(process.body)
        return address in self._sensitivities[process]

    def _unwatched(self, process: Process, address: int, bit: int, expression: Any) -> int:
        if bit in (FALSE, TRUE, X, Z):
            return bit
        name = repr(self.hierarchy.owners[address].name)
        if process.events:
            cause = f"{name} is missing from the sensitivity list, so a simulator ignores its changes; write @*"
        else:
            cause = f"{name} is read only inside a function or task, so a simulator ignores its changes; pass it in"
        return self.draft.fault(partial(self.source.error, cause, expression))

    def _at_start(self, interpreter: Interpreter, address: int, condition: int, expression: Any) -> int:
        if self.hierarchy.owners[address].symbol.kind == SymbolKind.Net:
            return self.value(address, expression)
        if (bit := self.initial(address)) is None:
            cause = f"{self.name(address)} is read at the start, when it has no value yet"
            return self.draft.fault(partial(self.source.error, cause, expression))
        return bit


def _net_kind(variable: DesignVariable) -> Any:
    return variable.symbol.netType.netKind if variable.symbol.kind == SymbolKind.Net else None
