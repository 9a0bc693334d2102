"""Yosys's flip-flops and memories, as state bits and the logic around them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Self

from affinelogic.errors import AffineLogicError
from affinelogic.formats.netlists.netlist import Clock, Net, Netlist, Place
from affinelogic.formats.verilog.module import Module, YosysCell
from affinelogic.logic import arithmetic
from affinelogic.logic.circuit import FALSE
from affinelogic.logic.graph import Graph

FLIP_FLOPS = ("$dff", "$adff", "$aldff", "$dffsr")
LATCH = "$dlatch"
MEMORY_PORTS = ("$memrd", "$memrd_v2", "$memwr_v2", "$meminit_v2")


def add_flip_flops(netlist: Netlist, module: Module, cell: YosysCell) -> None:
    """An asynchronous reset, set or load changes both this step's output and the next state."""
    _add_clock(netlist, cell)
    for bit, (q, d) in enumerate(zip(cell.ports["Q"], cell.ports["D"], strict=True)):
        held, following = q, d
        if overrides := _overrides(cell, bit):
            held, following = ("held", q), ("next", q)
            function = partial(_overridden, [cell.number(f"{port}_POLARITY") for port, _, _ in overrides])
            controls = [net for _, *nets in overrides for net in nets]
            netlist.drive([q], [held, *controls], function, cell.place)
            netlist.drive([following], [d, *controls], function, cell.place)
        netlist.latch(module.names.get(q, f"state{q}"), held, following, module.initial_values.get(q), cell.place)


def add_latch(netlist: Netlist, module: Module, cell: YosysCell) -> None:
    """Yosys also infers a latch for `if (s) ... else if (!s) ...`. That one is always open, so it is a wire."""

    def transparent(graph: Graph, fanins: list[int]) -> list[int]:
        if fanins[0] != cell.number("EN_POLARITY"):
            cause = f"{module.describe(cell.ports['Q'][0])} is a level-sensitive latch, which a step can't express"
            raise AffineLogicError(f"{cause}; assign it on every path, or on a clock edge", *cell.place)
        return fanins[1:]

    netlist.drive(cell.ports["Q"], cell.ports["EN"] + cell.ports["D"], transparent, cell.place)


def _add_clock(netlist: Netlist, cell: YosysCell) -> None:
    netlist.clocked_by(Clock(cell.ports["CLK"][0], bool(cell.number("CLK_POLARITY")), cell.place))


def _overrides(cell: YosysCell, bit: int) -> list[tuple[str, Net, Net]]:
    """List each asynchronous port with its net and the value that it forces. The last has priority."""
    if cell.kind == "$adff":
        return [("ARST", cell.ports["ARST"][0], cell.parameters["ARST_VALUE"][-1 - bit])]
    if cell.kind == "$aldff":
        return [("ALOAD", cell.ports["ALOAD"][0], cell.ports["AD"][bit])]
    if cell.kind == "$dffsr":
        return [("SET", cell.ports["SET"][bit], "1"), ("CLR", cell.ports["CLR"][bit], "0")]
    return []


def _overridden(polarities: Sequence[int], graph: Graph, fanins: list[int]) -> list[int]:
    value = fanins[0]
    for polarity, control, forced in zip(polarities, fanins[1::2], fanins[2::2], strict=True):
        value = graph.mux(control ^ polarity ^ 1, forced, value)
    return [value]


@dataclass
class Memory:
    """An array. Its words are state if anything writes to it, and constants otherwise."""

    name: str
    addresses: range
    width: int
    place: Place
    reads: list[YosysCell] = field(default_factory=list)
    writes: list[YosysCell] = field(default_factory=list)
    fills: list[YosysCell] = field(default_factory=list)

    @classmethod
    def all_of(cls, module: Module) -> list[Self]:
        memories = {}
        for name, memory in module.design.module.get("memories", {}).items():
            addresses = range(memory["start_offset"], memory["start_offset"] + memory["size"])
            memories[name] = cls(name, addresses, memory["width"], module.design.place(memory))
        ports = (cell for cell in module.cells if cell.kind in MEMORY_PORTS)
        for cell in sorted(ports, key=lambda cell: cell.number("PORTID") + cell.number("PRIORITY")):  # the last wins
            memory = memories[cell.parameters["MEMID"].removeprefix("\\")]
            {"$memwr_v2": memory.writes, "$meminit_v2": memory.fills}.get(cell.kind, memory.reads).append(cell)
        return list(memories.values())

    @property
    def bit_count(self) -> int:
        return len(self.addresses) * self.width

    def add_to(self, netlist: Netlist) -> None:
        initial = self._initial_values()
        if self.writes:
            stored: list[Net] = [bit for address in self.addresses for bit in self._add_word(netlist, address, initial)]
        else:
            stored = [str(initial.get((address, bit), 0)) for address in self.addresses for bit in range(self.width)]
        for cell in self.writes:
            _add_clock(netlist, cell)
        for cell in self.reads:
            netlist.drive(cell.ports["DATA"], [*stored, *cell.ports["ADDR"]], self._read, cell.place)

    def _initial_values(self) -> dict[tuple[int, int], int]:
        values = {}
        for cell in self.fills:
            if any(isinstance(net, int) for nets in cell.ports.values() for net in nets):
                raise AffineLogicError(f"the initial contents of {self.name!r} are not constant", *cell.place)
            start = sum(1 << bit for bit, net in enumerate(cell.ports["ADDR"]) if net == "1")
            if start >= self.addresses.stop:  # two's complement, for an array with negative indices
                start -= 1 << len(cell.ports["ADDR"])
            for position, net in enumerate(cell.ports["DATA"]):
                word, bit = divmod(position, self.width)
                if cell.ports["EN"][bit] == "1" and net in ("0", "1"):
                    values[start + word, bit] = int(net == "1")
        return values

    def _add_word(self, netlist: Netlist, address: int, initial: dict[tuple[int, int], int]) -> list[str]:
        bits = [f"{self.name}[{address}][{bit}]" for bit in range(self.width)]
        for bit, name in enumerate(bits):
            netlist.latch(name, name, ("next", name), initial.get((address, bit)), self.place)
        writes = [net for cell in self.writes for port in ("ADDR", "DATA", "EN") for net in cell.ports[port]]
        netlist.drive([("next", name) for name in bits], [*bits, *writes], partial(self._written, address), self.place)
        return bits

    def _written(self, address: int, graph: Graph, fanins: list[int]) -> list[int]:
        word, remaining = fanins[: self.width], iter(fanins[self.width :])
        for cell in self.writes:
            pointer, data, enables = (list(islice(remaining, len(cell.ports[p]))) for p in ("ADDR", "DATA", "EN"))
            chosen = _points_at(graph, pointer, address)
            word = [
                graph.mux(graph.and_((chosen, on)), new, old) for on, new, old in zip(enables, data, word, strict=True)
            ]
        return word

    def _read(self, graph: Graph, fanins: list[int]) -> list[int]:
        stored, pointer = fanins[: self.bit_count], fanins[self.bit_count :]
        chosen = [_points_at(graph, pointer, address) for address in self.addresses]
        columns = (stored[bit :: self.width] for bit in range(self.width))
        return [graph.or_([graph.and_(pair) for pair in zip(chosen, column, strict=True)]) for column in columns]


def _points_at(graph: Graph, pointer: Sequence[int], address: int) -> int:
    if address >= 1 << len(pointer):
        return FALSE
    return arithmetic.equal(graph, pointer, arithmetic.constant(address, len(pointer)))
