"""Nets that a file names and drives in any order, and the circuit that they make."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from affinelogic.errors import AffineLogicError
from affinelogic.formats.netlists.ports import PortNames
from affinelogic.logic.builder.bits import Trace
from affinelogic.logic.circuit import FALSE, Circuit
from affinelogic.logic.cutting import buffer, rebuildable
from affinelogic.wording import listing

Net = Hashable
Place = tuple[Path | str, int | None]
"""A file and a line."""
Function = Callable[[Trace, list[int]], Sequence[int]]
"""From the literals that a driver reads to those that it drives."""

ONE_CLOCK = (
    "a network steps on one edge of one clock, which comes from an input through nothing but buffers and inverters"
)


@dataclass(eq=False, slots=True)
class Driver:
    """A gate or a cell. Inputs and latches drive their nets too, with no function."""

    nets: Sequence[Net]
    fanins: Sequence[Net]
    function: Function | None
    place: Place


class Port(NamedTuple):
    name: str
    net: Net
    place: Place


class Clock(NamedTuple):
    net: Net
    rising: bool
    place: Place


@dataclass
class Netlist:
    """Collects a file's statements. It refuses double drivers, loops, undriven nets that matter, and a second clock."""

    describe: Callable[[Net], str] = repr
    """A net as a message names it."""
    inputs: list[Port] = field(default_factory=list)
    outputs: list[Port] = field(default_factory=list)
    state: list[Port] = field(default_factory=list)
    next_state: list[Port] = field(default_factory=list)
    initial_state: list[int | None] = field(default_factory=list)
    drivers: dict[Net, Driver] = field(default_factory=dict)
    dont_cares: dict[Net, Net] = field(default_factory=dict)
    """For the net of an output, the net that is true where that output may be either 0 or 1."""
    clocks: dict[tuple[Net, bool], Clock] = field(default_factory=dict)
    clock: Clock | None = None
    """The edge of an input that all of `clocks` come from. It is known once the circuit is being built."""

    def input(self, name: str, net: Net, place: Place) -> None:
        self.drive([net], (), None, place)
        self.inputs.append(Port(name, net, place))

    def output(self, name: str, net: Net, place: Place) -> None:
        self.outputs.append(Port(name, net, place))

    def latch(self, name: str, net: Net, next_net: Net, initial: int | None, place: Place) -> None:
        """One state bit: `net` holds what `next_net` was a step ago."""
        self.drive([net], (), None, place)
        self.state.append(Port(name, net, place))
        self.next_state.append(Port(name, next_net, place))
        self.initial_state.append(initial)

    def drive(self, nets: Sequence[Net], fanins: Sequence[Net], function: Function | None, place: Place) -> None:
        driver = Driver(nets, fanins, function, place)
        for net in nets:
            if net in self.drivers:
                other = _near(self.drivers[net].place, place)
                raise AffineLogicError(f"{self.describe(net)} has two drivers, here and at {other}", *place)
            self.drivers[net] = driver

    def clocked_by(self, clock: Clock) -> None:
        """Say which edge a latch waits for. One step of the circuit is one such edge, so all must agree."""
        self.clocks.setdefault((clock.net, clock.rising), clock)

    def circuit(self, name: str, signals: Mapping[str, Net], notes: Sequence[str] = ()) -> Circuit:
        """The logic that the outputs and latches need, with those of the named `signals` that lie in it."""
        self._find_clock()
        return rebuildable(partial(self._circuit, name, signals, notes))

    def _circuit(
        self, name: str, signals: Mapping[str, Net], notes: Sequence[str], buffered: Collection[str]
    ) -> Circuit:
        inputs = self._data_inputs()
        kept = {signals[text] for text in buffered if text in signals}
        ports = PortNames.of(_names(inputs), _names(self.outputs), _names(self.state), self.initial_state)
        graph = Trace(ports.inputs)
        literals = dict(zip((port.net for port in inputs + self.state), graph.input_literals, strict=True))
        sinks = self.outputs + self.next_state
        for driver in self._needed([*(port.net for port in sinks), *self.dont_cares.values()]):
            if driver.function is not None:
                values = driver.function(graph, self._values(driver.fanins, literals, driver.place))
                literals.update(zip(driver.nets, values, strict=True))
            if kept and driver.fanins:  # an input needs no buffer, and one net may stand for every use of a constant
                literals |= {net: buffer(graph, literals[net]) for net in driver.nets if net in kept}
        free = [literals[self.dont_cares[net]] if net in self.dont_cares else FALSE for _, net, _ in self.outputs]
        taken = {*ports.inputs, *ports.outputs}
        stepping = [f"One step is {self._edge(self.clock)}, which is not an input."] if self.clock else []
        return graph.circuit(
            ports.outputs,
            [self._values([port.net], literals, port.place)[0] for port in sinks],
            initial_state=ports.initial_state,
            dont_cares=np.array(free + [FALSE] * len(self.state), np.int64) if any(free) else None,
            signals={text: literals[net] for text, net in signals.items() if net in literals and text not in taken},
            name=name,
            notes=(*notes, *stepping, *ports.notes),
        )

    def _find_clock(self) -> None:
        for clock in map(self._traced, self.clocks.values()):
            self.clock = self.clock or clock
            if clock[:2] != self.clock[:2]:
                first = f"{self._edge(self.clock)} ({_near(self.clock.place, clock.place)})"
                raise AffineLogicError(f"several clocks: {self._edge(clock)} and {first}; {ONE_CLOCK}", *clock.place)

    def _traced(self, clock: Clock) -> Clock:
        """Follow a clock back through buffers and inverters."""
        seen = set()
        while clock.net not in seen and (driver := self.drivers.get(clock.net)) and len(driver.fanins) == 1:
            seen.add(clock.net)
            graph = Trace(["clock"])
            (source,) = graph.input_literals
            literal = driver.function(graph, [source])[driver.nets.index(clock.net)] if driver.function else FALSE
            if literal not in (source, source ^ 1):
                break
            clock = Clock(driver.fanins[0], clock.rising == (literal == source), clock.place)
        return clock

    def _data_inputs(self) -> list[Port]:
        if self.clock is None:
            return self.inputs
        inputs = [port for port in self.inputs if port.net != self.clock.net]
        if len(inputs) == len(self.inputs):
            cause = f"the clock {self.describe(self.clock.net)} is gated, derived or undriven; {ONE_CLOCK}"
            raise AffineLogicError(cause, *self.clock.place)
        return inputs

    def _edge(self, clock: Clock) -> str:
        return f"a {'rising' if clock.rising else 'falling'} edge of {self.describe(clock.net)}"

    def _values(self, nets: Sequence[Net], literals: dict[Net, int], place: Place) -> list[int]:
        try:
            return [literals[net] for net in nets]
        except KeyError as error:
            (net,) = error.args
        if self.clock and net == self.clock.net:
            raise AffineLogicError(f"the clock {self.describe(net)} is also used as data; {ONE_CLOCK}", *place)
        raise AffineLogicError(f"{self.describe(net)} is used here, but nothing drives it", *place)

    def _needed(self, roots: Iterable[Net]) -> list[Driver]:
        """The drivers behind some nets, each after its fan-ins. The other drivers are only checked for loops."""
        finished: dict[Driver, None] = {}
        self._walk(roots, finished)
        needed = list(finished)
        self._walk(self.drivers, finished)
        return needed

    def _walk(self, roots: Iterable[Net], finished: dict[Driver, None]) -> None:
        trail: dict[Driver, Net] = {}
        pending = [iter(roots)]
        while pending:
            for net in pending[-1]:
                driver = self.drivers.get(net)
                if driver is not None and driver not in finished:
                    if driver in trail:
                        raise self._loop(driver, trail)
                    trail[driver] = net
                    pending.append(iter(driver.fanins))
                    break
            else:
                pending.pop()
                if trail:
                    finished[trail.popitem()[0]] = None

    def _loop(self, first: Driver, trail: dict[Driver, Net]) -> AffineLogicError:
        loop = list(trail)[list(trail).index(first) :]
        steps = [f"{self.describe(trail[driver])} ({_near(driver.place, first.place)})" for driver in loop[1:]]
        through = f" through {listing(steps)}" if steps else ""
        return AffineLogicError(
            f"a combinational loop: {self.describe(trail[first])} depends on itself{through}", *first.place
        )


def _names(ports: Sequence[Port]) -> list[str]:
    return [port.name for port in ports]


def _near(place: Place, here: Place) -> str:
    path, line = place
    if line is None:
        return str(path)
    return f"line {line}" if path == here[0] else f"{path}:{line}"
