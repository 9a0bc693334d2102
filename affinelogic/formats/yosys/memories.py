"""Yosys's memories, as state bits and the logic around them. A memory that nothing writes is a table of constants."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from affinelogic.errors import AffineLogicError
from affinelogic.formats.netlists.fields import MAX_GATES, check_limit
from affinelogic.formats.netlists.netlist import Clock, Net, Netlist
from affinelogic.formats.yosys.flatten import FlatModule, YosysCell
from affinelogic.logic import arithmetic
from affinelogic.logic.circuit import FALSE
from affinelogic.logic.graph import Graph

READS, WRITE, FILL, WHOLE = ("$memrd", "$memrd_v2"), "$memwr_v2", "$meminit_v2", "$mem_v2"
MEMORY_CELLS = (*READS, WRITE, FILL, WHOLE)


def add_memories(netlist: Netlist, module: FlatModule) -> None:
    cells = [cell for cell in module.cells if cell.kind in MEMORY_CELLS]
    for name, shape in module.memories.items():
        ports = [cell for cell in cells if cell.parameters["MEMID"] == name]
        ports.sort(key=lambda cell: cell.number("PORTID") + cell.number("PRIORITY"))  # the last one wins
        Memory(netlist, module, name, shape["start_offset"], shape["size"], shape["width"]).add(ports)
    for cell in cells:
        if cell.kind == WHOLE:
            first = (cell.number("OFFSET") + (1 << 31)) % (1 << 32) - (1 << 31)  # it is a signed 32-bit number
            memory = Memory(netlist, module, cell.parameters["MEMID"], first, cell.number("SIZE"), cell.number("WIDTH"))
            memory.add(list(_ports(cell)))


class Memory:
    def __init__(self, netlist: Netlist, module: FlatModule, name: str, first: int, size: int, width: int) -> None:
        self.netlist, self.place, self.name = netlist, (module.path, None), name
        self.addresses, self.width = range(first, first + size), width

    def add(self, ports: list[YosysCell]) -> None:
        check_limit(len(self.addresses) * self.width * len(ports), MAX_GATES, "gates, by estimate,", *self.place)
        if any(cell.kind != FILL and cell.number("CLK_ENABLE") != (cell.kind == WRITE) for cell in ports):
            cause = f"the memory {self.name!r} has a clocked read or an unclocked write; run Yosys's `memory_map` first"
            raise AffineLogicError(cause, *self.place)
        initial = self._initial_values([cell for cell in ports if cell.kind == FILL])
        writes = [cell for cell in ports if cell.kind == WRITE]
        stored: list[Net] = []
        for address in self.addresses:
            values = [initial.get((address, bit)) for bit in range(self.width)]
            stored += self._add_word(address, values, writes) if writes else [bit or 0 for bit in values]
        for cell in ports:
            if cell.kind == WRITE:
                self.netlist.clocked_by(Clock(cell.ports["CLK"][0], bool(cell.number("CLK_POLARITY")), self.place))
            elif cell.kind in READS:
                self.netlist.drive(cell.ports["DATA"], [*stored, *cell.ports["ADDR"]], self._read, self.place)

    def _initial_values(self, fills: list[YosysCell]) -> dict[tuple[int, int], int]:
        values = {}
        for cell in fills:
            if any(net not in (0, 1) for nets in cell.ports.values() for net in nets):
                raise AffineLogicError(f"the initial contents of {self.name!r} are not constant", *self.place)
            start = sum(1 << bit for bit, net in enumerate(cell.ports["ADDR"]) if net == 1)
            if start >= self.addresses.stop:  # two's complement, for an array with negative indices
                start -= 1 << len(cell.ports["ADDR"])
            for position, net in enumerate(cell.ports["DATA"]):
                word, bit = divmod(position, self.width)
                if cell.ports["EN"][bit]:
                    values[start + word, bit] = int(net == 1)
        return values

    def _add_word(self, address: int, initial: list[int | None], writes: list[YosysCell]) -> list[str]:
        bits = [f"{self.name}[{address}][{bit}]" for bit in range(self.width)]
        for name, start in zip(bits, initial, strict=True):
            self.netlist.latch(name, name, ("next", name), start, self.place)
        fanins = [*bits, *(net for cell in writes for port in ("ADDR", "DATA", "EN") for net in cell.ports[port])]
        self.netlist.drive(
            [("next", name) for name in bits], fanins, partial(self._written, address, writes), self.place
        )
        return bits

    def _written(self, address: int, writes: list[YosysCell], graph: Graph, fanins: list[int]) -> list[int]:
        word, remaining = fanins[: self.width], iter(fanins[self.width :])
        for cell in writes:
            pointer, data, enables = (list(islice(remaining, len(cell.ports[p]))) for p in ("ADDR", "DATA", "EN"))
            chosen = self._points_at(graph, pointer, address)
            word = [
                graph.mux(graph.and_((chosen, on)), new, old) for on, new, old in zip(enables, data, word, strict=True)
            ]
        return word

    def _read(self, graph: Graph, fanins: list[int]) -> list[int]:
        """Build a multiplexer tree over the low bits of the address, which tell the words apart."""
        count, depth = len(self.addresses), (len(self.addresses) - 1).bit_length()
        stored, pointer = fanins[: count * self.width], fanins[count * self.width :]
        positions = [(residue - self.addresses.start) % (1 << depth) for residue in range(1 << depth)]
        words = [stored[position * self.width : (position + 1) * self.width] for position in positions]
        return arithmetic.choose(graph, arithmetic.resize(pointer, depth), words)

    def _points_at(self, graph: Graph, pointer: Sequence[int], address: int) -> int:
        if address >= 1 << len(pointer):
            return FALSE
        return arithmetic.equal(graph, pointer, arithmetic.constant(address, len(pointer)))


def _ports(cell: YosysCell) -> Iterator[YosysCell]:
    """Split a cell that holds a whole memory into its ports and its initial contents."""
    for side, kind, names in (("RD", READS[0], ("ADDR", "DATA")), ("WR", WRITE, ("ADDR", "DATA", "EN", "CLK"))):
        for index in range(count := cell.number(f"{side}_PORTS")):
            joined = {name: cell.ports[f"{side}_{name}"] for name in names}
            ports = {name: nets[index * len(nets) // count :][: len(nets) // count] for name, nets in joined.items()}
            flags = {name: cell.number(f"{side}_{name}") >> index & 1 for name in ("CLK_ENABLE", "CLK_POLARITY")}
            yield YosysCell(kind, ports, flags)
    if str(cell.parameters["INIT"]).strip("x"):
        width, size = cell.number("WIDTH"), cell.number("SIZE")
        start, contents = (
            arithmetic.constant(cell.number("OFFSET"), 32),
            arithmetic.constant(cell.number("INIT"), size * width),
        )
        yield YosysCell(FILL, {"ADDR": [*start], "DATA": [*contents], "EN": [1] * width}, {})
