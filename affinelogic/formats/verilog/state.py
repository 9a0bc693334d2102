"""Registers and held values, as the state bits of a network that takes one step for each edge of the clock.

In a step the inputs change, the design settles, the outputs are read, and the clock ticks. What a simulator would do
differently if the inputs changed at another moment, or if it ran the blocks in another order, is refused.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from pyslang.ast import EdgeKind, ExpressionKind, ProceduralBlockKind, StatementKind

from affinelogic.formats.netlists.netlist import ONE_CLOCK
from affinelogic.formats.verilog.elaboration.hierarchy import Hierarchy, Process, Trigger
from affinelogic.formats.verilog.elaboration.nodes import NAMES, SELECTS, found, text_of
from affinelogic.formats.verilog.execution.statements import Interpreter
from affinelogic.formats.verilog.execution.writes import UNWRITTEN
from affinelogic.formats.verilog.values import four_state
from affinelogic.formats.verilog.values.four_state import value
from affinelogic.formats.verilog.wiring import SettledValues
from affinelogic.logic.circuit import FALSE, TRUE


@dataclass(eq=False)
class StateBit:
    name: str
    literal: int
    following: int
    """Its four-state value in the next step."""
    initial: int | None
    process: Process
    address: int | None = None


class EdgeEvent(NamedTuple):
    """One event of a clocked block."""

    active: int
    """The literal that the edge makes true."""
    event: Any

    @property
    def signal(self) -> str:
        return text_of(self.event.expr)

    def __str__(self) -> str:
        return f"a {'rising' if self.event.edge == EdgeKind.PosEdge else 'falling'} edge of {self.signal}"


class Machine(SettledValues):
    def __init__(self, hierarchy: Hierarchy, buffered: Collection[str]) -> None:
        super().__init__(hierarchy, buffered)
        self.state: list[StateBit] = []
        """The bits that have turned out to be needed so far."""
        self.edges: dict[Process, list[EdgeEvent]] = {}
        """The clock of each clocked process, and then its asynchronous controls."""
        self._stored: dict[int, int] = {}
        self._was_active: dict[int, int] = {}
        self._reactions: dict[tuple[Process, int], Interpreter] = {}
        self._overridden: set[int] = set()
        """The nodes of the registers that an asynchronous control can change within a step."""
        self._loads: dict[tuple[Process, EdgeEvent], dict[int, int]] = {}
        """For each asynchronous control, the values that it loads and that are not constant, by address."""
        self._contests: list[tuple[int, Process, list[Process]]] = []

    def register(self, address: int, processes: list[Process]) -> int:
        """An asynchronous control runs the block at once, and so changes what the register shows in this step."""
        shown = stored = self._stored_register(address)
        for process in processes:
            if len(process.events) > 1:
                self.running.add(process)
                for edge in self._edges(process)[1:]:
                    shown = self._after_edge(address, process, edge, stored, shown)
                self.running.remove(process)
        if shown != stored:
            self._overridden.add(value(shown) >> 1)
        return shown

    def held(self, address: int, process: Process) -> int:
        def resolve() -> None:
            self._add_state(address, self.value(address), process)

        if address not in self._stored:
            self._stored[address] = self.draft.placeholder(resolve)
        return self._stored[address]

    def contest(self, address: int, driver: Process, clocked: list[Process]) -> None:
        self._contests.append((address, driver, clocked))

    def check(self, inputs: Sequence[int]) -> EdgeEvent | None:
        """Once all state is known, refuse what a step can't express, drop needless latches, and return the clock."""
        for address, driver, clocked in self._contests:
            if writers := self._clocked_writers(address, clocked):
                raise self.two_drivers(address, driver, writers[0])
        processes = list(dict.fromkeys(bit.process for bit in self.state if bit.process.trigger == Trigger.EDGE))
        clock = self._clock(processes, inputs)
        fresh = {literal >> 1: self.draft.placeholder() for literal in inputs}
        for process in processes:
            for edge in self.edges[process][1:]:
                self._check_control(process, edge, fresh)
                self._check_loads(process, edge)
        latches: dict[tuple[Process, int], list[StateBit]] = {}
        for bit in self.state:
            if bit.address is not None and bit.process.trigger != Trigger.EDGE:
                condition = self.finished(bit.process).result(bit.address).condition
                latches.setdefault((bit.process, condition), []).append(bit)
        for (process, condition), bits in latches.items():
            if not self._needs_state(process, condition, bits, fresh):
                self.draft.links.update((bit.literal >> 1, bit.initial or FALSE) for bit in bits)
        self.state = [bit for bit in self.state if bit.literal >> 1 not in self.draft.links]
        return clock

    def _add_state(self, address: int, following: int, process: Process) -> None:
        initial = self.initial(address)
        start = initial if initial in (FALSE, TRUE) else None
        self.state.append(
            StateBit(self.hierarchy.name(address), self._stored[address], following, start, process, address)
        )

    def _stored_register(self, address: int) -> int:
        if address not in self._stored:
            self._stored[address] = self.draft.placeholder(partial(self._find_next, address))
        return self._stored[address]

    def _find_next(self, address: int) -> int | None:
        """Several blocks may write one register, as the ports of a memory do, if they never do so at once."""
        writers = self._clocked_writers(address, self.hierarchy.writers[address])
        if not writers:
            return value(self.undriven(address, None))
        following, written = self.value(address), FALSE
        for process in writers:
            reaction = self._reaction(process, 0)
            bit, condition = reaction.result(address)
            if self.draft.satisfiable(self.draft.and_((written, condition))):
                raise self.two_drivers(address, writers[0], process)
            is_complete = written == FALSE and address not in reaction.writes
            following = bit if is_complete else four_state.mux(self.draft, condition, bit, following)
            written = self.draft.or_((written, condition))
        self._add_state(address, following, writers[0])
        return None

    def _clocked_writers(self, address: int, processes: list[Process]) -> list[Process]:
        clocked = [process for process in processes if process.trigger == Trigger.EDGE]
        return [process for process in clocked if self._reaction(process, 0).result(address).condition != FALSE]

    def _edges(self, process: Process) -> list[EdgeEvent]:
        """The clock is the event that the block doesn't test, or else the one that it tests last."""
        if process not in self.edges:
            events, error = process.events, partial(self.source.error, node=process.symbol)
            for event in events:
                if getattr(event, "edge", None) not in (EdgeKind.PosEdge, EdgeKind.NegEdge) or event.iffCondition:
                    raise error(
                        f"this clocked block also waits for {text_of(event)}, which is no single edge; {ONE_CLOCK}"
                    )
            reader = Interpreter(
                self.hierarchy, self.draft, process, lambda _, address, __, at: self.value(address, at)
            )
            edges = [EdgeEvent(value(reader.evaluate(x.expr)[0]) ^ (x.edge == EdgeKind.NegEdge), x) for x in events]
            edges = [edge for edge in edges if edge.active != FALSE] or edges  # a reset may be tied off
            if len(edges) > 1:
                choices = found(process.body, StatementKind.Conditional, ExpressionKind.ConditionalOp)
                tests = [node.conditions[0].expr for node in choices]
                tests += [node.expr for node in found(process.body, StatementKind.Case)]
                tested = [part for test in tests for part in found(test, *NAMES, *SELECTS)]
                firsts = {edge.active: _position(edge.event.expr, tested) for edge in edges}
                edges = sorted({edge.active: edge for edge in edges}.values(), key=lambda edge: -firsts[edge.active])
                if edges[1:] and (firsts[edges[1].active] == len(tested) or edges[0].active ^ 1 in firsts):
                    raise error(f"several clocks: {edges[0]} and {edges[1]}; {ONE_CLOCK}")
            self.edges[process] = edges
        return self.edges[process]

    def _reaction(self, process: Process, which: int) -> Interpreter:
        """Run a clocked block as it runs on one of its edges."""
        if (process, which) not in self._reactions:
            active = self._edges(process)[which].active

            def outside(interpreter: Interpreter, address: int, condition: int, expression: Any) -> int:
                is_own = which and self.writers(address) == [process]
                bit = self._stored_register(address) if is_own else self.value(address, expression)
                if expression is None:
                    return bit
                if bit >> 1 == active >> 1 != 0:
                    return TRUE ^ bit ^ active
                if rivals := self._rivals(interpreter, address):
                    return self.later(partial(self._without_race, bit, condition, rivals, bool(which), expression))
                return bit

            self._reactions[process, which] = self.run(process, outside)
        return self._reactions[process, which]

    def _rivals(self, reader: Interpreter, address: int) -> list[tuple[int, Process | int]]:
        """List each register whose `=` could change a bit while it is read, with another block or with a condition."""
        rivals: list[tuple[int, Process | int]] = []
        for register in self.followed(address):
            rivals += [(register, other) for other in self.hierarchy.blocking[register] if other != reader.process]
            if register != address and register in reader.writes:  # the reader's own `=`, through an `assign`
                rivals.append((register, reader.writes[register].condition))
        return rivals

    def _without_race(
        self, bit: int, reading: int, rivals: list[tuple[int, Process | int]], on_control: bool, expression: Any
    ) -> int:
        """On the clock's edge, a block whose asynchronous control is active only repeats what it has done."""
        for register, rival in rivals:
            writing = [rival] if isinstance(rival, int) else []
            if isinstance(rival, Process):
                writing = [self._reaction(rival, 0).writes.get(register, UNWRITTEN).condition]
                writing += [edge.active ^ 1 for edge in self.edges[rival][1:] if not on_control]
            if self.draft.satisfiable(self.draft.and_([reading, *writing])):
                name = repr(self.hierarchy.owners[register].name)
                cause = f"a race: a clocked block assigns {name} with = while this reads it on the same edge; use <="
                raise self.source.error(cause, expression)
        return bit

    def _after_edge(self, address: int, process: Process, edge: EdgeEvent, stored: int, shown: int) -> int:
        """A control that forces a constant may count as a level. Otherwise a state bit tells when it becomes active."""
        bit, condition = self._reaction(process, self.edges[process].index(edge)).result(address)
        forced = four_state.mux(self.draft, condition, bit, stored)
        if forced == stored:
            return shown
        if value(forced) <= TRUE:
            return four_state.mux(self.draft, edge.active, forced, shown)
        starts = self.draft.and_((edge.active, self._history(process, edge) ^ 1))
        self._loads.setdefault((process, edge), {})[address] = value(forced)
        return four_state.mux(self.draft, starts, forced, shown)

    def _history(self, process: Process, edge: EdgeEvent) -> int:
        def resolve() -> None:
            name = f"was_{edge.signal[1:-1]}"
            self.state.append(StateBit(name, self._was_active[edge.active], edge.active, FALSE, process))

        if edge.active not in self._was_active:
            self._was_active[edge.active] = self.draft.placeholder(resolve)
        return self._was_active[edge.active]

    def _clock(self, processes: list[Process], inputs: Sequence[int]) -> EdgeEvent | None:
        first = None
        for process in processes:
            edge, error = self.edges[process][0], partial(self.source.error, node=process.symbol)
            self.draft.cone([edge.active])
            edge = edge._replace(active=self.draft.substituted([edge.active], {})[0])
            if edge.active & ~1 not in inputs:
                raise error(f"the clock {edge.signal} is gated, derived or undriven; {ONE_CLOCK}")
            if edge.active >> 1 in self.delayed:
                cause = f"this assignment delays the clock {edge.signal}; {ONE_CLOCK}"
                raise self.source.error(cause, self.delayed[edge.active >> 1].symbol)
            if (first := first or edge).active != edge.active:
                raise error(
                    f"several clocks: {edge} and {first} (line {self.source.place(first.event)[1]}); {ONE_CLOCK}"
                )
        return first

    def _phases(self, literal: int, fresh: dict[int, int]) -> tuple[int, int, int]:
        """Return a literal now, just after the clock's edge, and in the next step with `fresh` inputs."""
        nodes = set(self.draft.cone([literal], resolve=False))
        bits = [bit for bit in self.state if bit.literal >> 1 in nodes]
        now, *following = self.draft.substituted([literal, *(value(bit.following) for bit in bits)], {})
        after = {bit.literal >> 1: next_literal for bit, next_literal in zip(bits, following, strict=True)}
        return now, self.draft.substituted([now], after)[0], self.draft.substituted([now], after | fresh)[0]

    def _check_control(self, process: Process, edge: EdgeEvent, fresh: dict[int, int]) -> None:
        now, between, then = self._phases(edge.active, fresh)
        if self.draft.satisfiable(self.draft.and_((now ^ 1, between, then ^ 1))):
            cause = (
                f"the asynchronous control {edge.signal} mixes registers and inputs, so it can pulse between two steps"
            )
            raise self.source.error(cause, process.symbol)

    def _check_loads(self, process: Process, edge: EdgeEvent) -> None:
        """What an asynchronous control loads must not change at the moment at which it is loaded."""
        loads = self._loads.get((process, edge), {})
        bits = [bit for bit in self.state if bit.address is not None and bit.address in loads]
        forced = [loads[bit.address] for bit in bits if bit.address is not None]
        if bits and (self._reads_state([edge.active]) or self._overridden & set(self.draft.cone(forced, (), False))):
            cause = f"a race: {edge} loads {bits[0].name!r} with a value that may change at the same moment"
            raise self.source.error(f"{cause}; load a constant, or load on the clock", process.symbol)

    def _needs_state(self, process: Process, assigned: int, bits: list[StateBit], fresh: dict[int, int]) -> bool:
        """Say whether bits that are not always assigned need state to hold their values, and refuse a true latch.

        They need none if a step that assigns them is always followed by another that does. They are a true latch if
        logic outside the block decides whether they are assigned, since the data may then arrive first. They are one
        also if an input can close them, unless a `case` on inputs, which reads no state, just matches nothing.
        """
        draft, interpreter = self.draft, self.finished(process)
        now, between, then = self._phases(assigned, fresh)
        if not draft.satisfiable(draft.and_((now, then ^ 1))):
            return False
        deciding = self.operands.get(process, set()).intersection(draft.cone([assigned], resolve=False))
        is_latch = any(draft.gates[node].fanins for node in deciding - self._overridden)
        if draft.satisfiable(draft.and_((between, then ^ 1))):
            data = [value(interpreter.result(bit.address).bit) for bit in bits if bit.address is not None]
            is_latch |= getattr(process.symbol, "procedureKind", None) == ProceduralBlockKind.AlwaysLatch
            is_latch |= draft.satisfiable(draft.and_((assigned ^ 1, interpreter.unmatched ^ 1)))
            is_latch |= self._reads_state([assigned, *data])
        if is_latch:
            cause = f"{bits[0].name!r} is a level-sensitive latch, which a step can't express"
            raise self.source.error(f"{cause}; assign it on every path, or on a clock edge", process.symbol)
        return True

    def _reads_state(self, literals: list[int]) -> bool:
        return not {bit.literal >> 1 for bit in self.state}.isdisjoint(self.draft.cone(literals, resolve=False))


def _position(expression: Any, others: Sequence[Any]) -> int:
    return next((index for index, other in enumerate(others) if expression.isEquivalentTo(other)), len(others))
