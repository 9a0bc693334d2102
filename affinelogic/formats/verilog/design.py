"""Reading a design: its ports, its state and its named wires, as one circuit."""

import atexit
import sys
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pyslang.ast import ArgumentDirection

from affinelogic.errors import AffineLogicError
from affinelogic.formats.netlists.fields import MAX_PORTS
from affinelogic.formats.netlists.netlist import ONE_CLOCK
from affinelogic.formats.netlists.ports import PortNames
from affinelogic.formats.verilog.elaboration.hierarchy import DesignVariable, Hierarchy, Trigger
from affinelogic.formats.verilog.elaboration.request import Request
from affinelogic.formats.verilog.elaboration.slang import Elaboration
from affinelogic.formats.verilog.state import EdgeEvent, Machine, StateBit
from affinelogic.formats.verilog.values.draft import Loop
from affinelogic.formats.verilog.values.four_state import FLOATING, UNKNOWN, VALUE, rail, value
from affinelogic.logic.circuit import FALSE, Circuit
from affinelogic.logic.cutting import rebuildable
from affinelogic.logic.garbage import collector_paused
from affinelogic.logic.graph import Graph
from affinelogic.logic.spot_checks import check_steps
from affinelogic.wording import listing

_LONG_STATEMENT, _STACK_BYTES = 10_000, 128 << 20
"""slang recurses once for each operator of a chain. A usual stack is safe for a statement of so many characters."""
_RECURSION_LIMIT = 1 << 26  # a chain of assignments takes about a dozen of Python's frames for each link
_SETTINGS = threading.Lock()  # the limit and the size of new stacks are settings of the whole process
_NEEDS_STATE = "these signals can't all be kept or forced, since the design would then need other state"


def read(
    paths: Path | Sequence[Path],
    top: str | None = None,
    parameters: Mapping[str, int | str] | None = None,
    defines: Mapping[str, int | str | None] | None = None,
    include_dirs: Sequence[Path] = (),
) -> Circuit:
    """Read the module `top`, or else the only module with outputs that no other such module uses."""
    files = [paths] if isinstance(paths, Path) else paths
    return rebuildable(DesignBuilder(Request(files, top, parameters or {}, defines or {}, include_dirs)))


class DesignBuilder:
    """Builds a design with buffers at some signals. It keeps only the text, which is far smaller than slang's tree."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._ports: tuple[tuple[str, ...], ...] = ()

    def __call__(self, buffered: Collection[str]) -> Circuit:
        def build() -> Circuit:
            return Design(Elaboration(self._request), buffered).circuit()

        longest = max(len(statement) for text in self._request.texts.values() for statement in text.split(";"))
        try:
            with collector_paused(), _deep_recursion():
                circuit = _on_large_stack(build) if longest > _LONG_STATEMENT else build()
        except MemoryError:
            cause = "the design, or the expansion of its macros, does not fit in memory"
            raise AffineLogicError(cause, next(iter(self._request.paths.values()))) from None
        self._ports = self._ports or (circuit.inputs, circuit.outputs)
        if self._ports != (circuit.inputs, circuit.outputs):
            raise AffineLogicError(f"{_NEEDS_STATE}: {listing(sorted(buffered))}")
        return circuit


class Design:
    def __init__(self, source: Elaboration, buffered: Collection[str]) -> None:
        self.source, self.hierarchy = source, Hierarchy(source)
        self.machine = Machine(self.hierarchy, buffered)
        self.draft = self.machine.draft
        listed = [port for port in source.top.body.portList if not getattr(port, "isNullPort", False)]
        ports = [(port, self.hierarchy.port_variable(port)) for port in listed]
        self.ports = [variable for _, variable in ports]
        self.inputs: dict[int, int] = {}
        """The literal of each input, by its address."""
        self.outputs: list[int] = []
        for port, variable in ports:
            if not variable.addresses:
                raise source.error(f"the port {port.name!r} has the type {port.type}, which is not made of bits", port)
            if port.direction == ArgumentDirection.In:
                self.inputs.update((address, self.draft.placeholder()) for address in variable.in_port_order())
            else:
                self.outputs += variable.in_port_order()
            source.check_limit(max(len(self.inputs), len(self.outputs)), MAX_PORTS, "ports", port)
        if not self.outputs:
            cause = f"the module {source.top.name!r} has no outputs; if it is a test bench, give the design's files too"
            raise source.error(cause, source.top.definition)
        for address in self.inputs.keys() & self.hierarchy.writers.keys():
            cause = f"the input {self.machine.name(address)} has two drivers, since it is also assigned here"
            raise source.error(cause, self.hierarchy.writers[address][0].symbol)
        self.machine.settled.update(self.inputs)

    def circuit(self) -> Circuit:
        try:
            return self._circuit()
        except Loop as loop:
            raise self._loop_error(loop.args[0]) from None

    def _circuit(self) -> Circuit:
        draft, machine = self.draft, self.machine
        outputs = [machine.value(address) for address in self.outputs]
        reached: set[int] = set()
        draft.reach(rail(outputs, VALUE), reached)
        for bit in machine.state:  # the list grows as more state turns out to be needed
            draft.reach([value(bit.following)], reached)
        clock = machine.check(list(self.inputs.values()))
        state = sorted(machine.state, key=self._rank)
        inputs = {address: x for address, x in self.inputs.items() if not clock or x != clock.active & ~1}
        names = [[self.hierarchy.name(address) for address in addresses] for addresses in (inputs, self.outputs)]
        ports = PortNames.of(names[0], names[1], [bit.name for bit in state], [bit.initial for bit in state])
        sinks = outputs + [bit.following for bit in state]
        draft.reach(rail(sinks, VALUE), nodes := set[int]())
        if clock and clock.active >> 1 in reached:
            cause = f"the clock {clock.signal} is also used as data; {ONE_CLOCK}"
            raise self.source.error(cause, self._clock_reader(clock, outputs, state))
        self._refuse_floating(sinks, [*self.outputs, *(bit.address for bit in state)])
        graph = Graph(ports.inputs)
        free = [0, *(literal >> 1 for literal in inputs.values()), *(bit.literal >> 1 for bit in state)]
        images = dict(zip(free, [FALSE, *graph.input_literals], strict=True))
        # In the order in which they were made, the results of a sum come after its operands.
        draft.copy(draft.cone(2 * node for node in sorted(nodes)), graph, images)
        signals = self._signals(graph, images, {*ports.inputs, *ports.outputs})
        draft.copy_notes(graph, images)
        check_steps(draft, draft.steps)
        return graph.circuit(
            ports.outputs,
            [images[literal >> 1] ^ literal & 1 for literal in rail(sinks, VALUE)],
            initial_state=ports.initial_state,
            name=self.source.top.name,
            notes=(*self.source.notes, *self._notes(state, clock), *ports.notes),
            signals=signals,
        )

    def _rank(self, bit: StateBit) -> tuple[Any, ...]:
        """Registers come before arrays, and those of the top module first, each in the order of their names."""
        if bit.address is None:
            return 2, bit.name
        variable = self.hierarchy.owners[bit.address]
        place = variable.name.count("."), variable not in self.ports, variable.name
        return variable.is_memory, *place, variable.position(bit.address)

    def _refuse_floating(self, bits: list[int], addresses: list[int | None]) -> None:
        for address, floating in zip(addresses, self.draft.substituted(rail(bits, FLOATING), {}), strict=True):
            if address is not None and self.draft.satisfiable(floating):
                cause = f"{self.machine.name(address)} can be z, but a network has no tri-state signals"
                raise self.source.error(cause, self._writer(address))

    def _writer(self, address: int) -> Any:
        writers = self.hierarchy.writers.get(address)
        return writers[-1].symbol if writers else self.hierarchy.owners[address].symbol

    def _clock_reader(self, clock: EdgeEvent, outputs: list[int], state: list[StateBit]) -> Any:
        """Find the assignment of an output or a register that depends on the clock."""
        sinks = [(self._writer(address), bit) for address, bit in zip(self.outputs, outputs, strict=True)]
        seen: set[int] = set()
        for symbol, sink in sinks + [(bit.process.symbol, bit.following) for bit in state]:
            seen.update(self.draft.cone([value(sink)], seen))
            if clock.active >> 1 in seen:
                return symbol
        return clock.event

    def _signals(self, graph: Graph, images: dict[int, int], taken: set[str]) -> dict[str, int]:
        """Name the wires that something reads, and those that are other names for the circuit's literals."""
        machine, literals, wanted = self.machine, {}, []
        read = set(machine.settled)
        for address, writers in list(self.hierarchy.writers.items()):
            is_wire = any(process.trigger in (Trigger.CONTINUOUS, Trigger.LEVEL) for process in writers)
            if is_wire and not self.hierarchy.owners[address].is_local:
                name = self.hierarchy.name(address)
                with suppress(AffineLogicError, Loop):
                    literals[name] = value(machine.value(address))
                    wanted += [literals[name]] * (address in read or name in machine.buffered)
        with suppress(Loop):
            for node in self.draft.cone(wanted, images, resolve=False):
                if (fanins := self.draft.fanins(node)) and all(fanin >> 1 in images for fanin in fanins):
                    self.draft.copy([node], graph, images)
        signals = {
            name: images[x >> 1] ^ x & 1 for name, x in literals.items() if x >> 1 in images and name not in taken
        }
        if missing := set(machine.buffered) - signals.keys() - taken:
            raise AffineLogicError(f"{_NEEDS_STATE}: {listing(sorted(missing))}")
        return signals

    def _notes(self, state: list[StateBit], clock: EdgeEvent | None) -> list[str]:
        def names(bits: Sequence[StateBit]) -> str:
            return listing({self.hierarchy.owners[bit.address].name: 0 for bit in bits if bit.address is not None})

        notes = []
        if ascending := [variable.name for variable in self.ports if _is_ascending(variable)]:
            notes.append(f"To keep their values as numbers, bit i of these words is named [-i]: {listing(ascending)}.")
        if any(len(self.machine.edges.get(bit.process, ())) > 1 for bit in state):
            notes.append("Asynchronous resets are sampled once a step, and act at once.")
        if history := [bit.name for bit in state if bit.address is None]:
            notes.append(f"These say whether such a signal was active in the last step: {listing(history)}.")
        if held := [bit for bit in state if bit.process.trigger != Trigger.EDGE]:
            notes.append(f"These are not assigned on every path, so they hold their values, as state: {names(held)}.")
        unknowns = self.draft.substituted(rail([bit.following for bit in state], UNKNOWN), {})
        if doubtful := [bit for bit, unknown in zip(state, unknowns, strict=True) if unknown != FALSE]:
            notes.append(f"Where a simulator would store x, these store some 0 or 1: {names(doubtful)}.")
        if clock:
            port = next(address for address, literal in self.inputs.items() if literal == clock.active & ~1)
            edge = f"a {'falling' if clock.active & 1 else 'rising'} edge of {self.machine.name(port)}"
            notes.append(f"One step is {edge}, which is not an input.")
        return notes

    def _loop_error(self, nodes: list[int]) -> AffineLogicError:
        addresses = {value(bit) >> 1: address for address, bit in reversed(self.machine.settled.items())}
        first, *others = [addresses[node] for node in nodes if node in addresses] or [self.outputs[0]]
        through = f" through {listing(self.machine.name(address) for address in others)}" if others else ""
        cause = f"a combinational loop: {self.machine.name(first)} depends on itself{through}"
        return self.source.error(cause, self._writer(first))


@atexit.register
def _release_slang() -> None:
    """pyslang prints a page about leaks if its objects outlive Python, as they do once any cache holds on to ours."""
    for module in [module for name, module in sys.modules.items() if name.startswith(f"{__package__}.")]:
        vars(module).clear()


def _is_ascending(variable: DesignVariable) -> bool:
    return variable.symbol.type.isSimpleBitVector and not variable.symbol.type.fixedRange.isDescending


@contextmanager
def _deep_recursion() -> Iterator[None]:
    """Python's own frames are on the heap, so the limit can be raised safely."""
    with _SETTINGS:
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(_RECURSION_LIMIT)
        try:
            yield
        finally:
            sys.setrecursionlimit(limit)


def _on_large_stack(task: Callable[[], Circuit]) -> Circuit:
    """Run a task in a thread with a large stack. Ctrl-C can't stop it, so it serves only very long statements."""
    size = threading.stack_size(_STACK_BYTES)
    try:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(task).result()
    finally:
        threading.stack_size(size)
