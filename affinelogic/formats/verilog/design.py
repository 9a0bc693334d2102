"""Verilog and SystemVerilog, behavioural too. Yosys elaborates the design, and its cells become gates here."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from affinelogic.errors import AffineLogicError
from affinelogic.formats.netlists.fields import MAX_GATES, MAX_PORTS, check_limit
from affinelogic.formats.netlists.netlist import LoopError, Net, Netlist
from affinelogic.formats.verilog import messages
from affinelogic.formats.verilog.cells import BITWISE, WORDS, Operands, gate_estimate
from affinelogic.formats.verilog.module import Module, YosysCell, bits_of
from affinelogic.formats.verilog.state import FLIP_FLOPS, LATCH, MEMORY_PORTS, Memory, add_flip_flops, add_latch
from affinelogic.formats.verilog.yosys import Design, elaborate
from affinelogic.logic.arithmetic import resize
from affinelogic.logic.circuit import FALSE, TRUE, Circuit
from affinelogic.logic.graph import Graph
from affinelogic.wording import listing

MAX_WARNINGS = 8  # more would push the result off the screen
EQUALITIES = {"$eq": "0", "$eqx": "0", "$nex": "1"}
"""Each of these comparisons has a fixed result when a constant operand holds an x or a z."""


def read(paths: Path | Sequence[Path], top: str | None = None) -> Circuit:
    """Read the module `top`, or else the only module that no other uses."""
    files = [paths] if isinstance(paths, Path) else paths
    try:
        return _circuit(elaborate(files, top))
    except LoopError:  # words may depend on each other although no bit depends on itself
        return _circuit(elaborate(files, top, split_loops=True))


def _circuit(design: Design) -> Circuit:
    module = Module(design)
    memories = Memory.all_of(module)
    _refuse_inexpressible(module)
    _check_size(module, memories)
    netlist = Netlist(module.describe)
    netlist.drive(["0", "1", "x"], (), lambda graph, _: [FALSE, TRUE, FALSE], design.place(design.module))
    _add_ports(netlist, module)
    order = {net: position for position, net in enumerate(module.signals.values())}
    flip_flops = [cell for cell in module.cells if cell.kind in FLIP_FLOPS]
    for cell in sorted(flip_flops, key=lambda cell: order.get(cell.ports["Q"][0], len(order))):
        add_flip_flops(netlist, module, cell)
    for memory in memories:
        memory.add_to(netlist)
    for cell in module.cells:
        if cell.kind in BITWISE:
            _add_bitwise(netlist, cell)
        elif cell.kind in WORDS:
            _add_word(netlist, cell)
        elif cell.kind == LATCH:
            add_latch(netlist, module, cell)
    return netlist.circuit(design.name, module.signals, _notes(module, flip_flops))


def _refuse_inexpressible(module: Module) -> None:
    for cell in module.cells:
        if not (cell.kind in BITWISE or cell.kind in WORDS or cell.kind in (*FLIP_FLOPS, *MEMORY_PORTS, LATCH)):
            raise AffineLogicError(f"the logic of the module or cell {cell.kind!r} is not known", *cell.place)
        if cell.kind not in EQUALITIES and any("z" in nets for nets in cell.ports.values()):
            driven = module.describe([*cell.port("Y"), *cell.port("Q"), None][0])
            raise AffineLogicError(f"{driven} can be z, but a network has no tri-state signals", *cell.place)
    if wire := messages.doubly_driven(module.design.log):
        raise AffineLogicError(f"{wire!r}, declared here, has two drivers", *module.declaration(wire))


def _check_size(module: Module, memories: Sequence[Memory]) -> None:
    gates = 0
    for memory in memories:
        check_limit(memory.bit_count, MAX_PORTS, f"bits in the array {memory.name!r}", *memory.place)
        gates += memory.bit_count * (len(memory.reads) + len(memory.writes))
        check_limit(gates, MAX_GATES, "gates, by estimate,", *memory.place)
    for cell in module.cells:
        b = cell.port("B")
        significant = max((index for index, net in enumerate(b, 1) if net != "0"), default=0)
        gates += gate_estimate(cell.kind, len(cell.port("A")), significant, len(cell.port("Y") or cell.port("Q")))
        check_limit(gates, MAX_GATES, "gates, by estimate,", *cell.place)


def _add_ports(netlist: Netlist, module: Module) -> None:
    design = module.design
    for name, port in design.module["ports"].items():
        place = module.declaration(name)
        if port["direction"] == "inout" or "z" in port["bits"]:
            raise AffineLogicError(f"{name!r} is an inout or can be z, but a network has no tri-state signals", *place)
        for bit, net in bits_of(name, port):
            (netlist.input if port["direction"] == "input" else netlist.output)(bit, net, place)
        check_limit(max(len(netlist.inputs), len(netlist.outputs)), MAX_PORTS, "ports", *place)
    if not netlist.outputs:
        cause = f"the module {design.name!r} has no outputs; if it is a test bench, name the design with --top"
        raise AffineLogicError(cause, *design.place(design.module))


def _add_bitwise(netlist: Netlist, cell: YosysCell) -> None:
    """Each bit gets its own driver, so that a vector may feed itself, as in `assign c[8:1] = g | p & c[7:0]`."""
    function, width = BITWISE[cell.kind], len(cell.ports["Y"])
    signed = all(cell.number(f"{port}_SIGNED") for port in "AB" if port in cell.ports)
    operands = [_extended(cell.ports[port], width, signed) for port in "AB" if port in cell.ports]
    words = len(cell.port("S")) or 1
    for bit, net in enumerate(cell.ports["Y"]):
        fanins = [operands[0][bit], *(operands[1][bit::width][:words] if operands[1:] else ()), *cell.port("S")]
        netlist.drive([net], fanins, lambda graph, literals: [function(graph, literals)], cell.place)


def _extended(nets: list[Net], width: int, signed: bool) -> list[Net]:
    return nets + [nets[-1] if signed and nets else "0"] * (width - len(nets))


def _add_word(netlist: Netlist, cell: YosysCell) -> None:
    fanins, result = cell.port("A") + cell.port("B"), cell.ports["Y"]
    if cell.kind in EQUALITIES and ("x" in fanins or "z" in fanins):
        netlist.drive(result, [EQUALITIES[cell.kind]], lambda graph, value: resize(value, len(result)), cell.place)
    else:
        netlist.drive(result, fanins, partial(_word_value, cell), cell.place)


def _word_value(cell: YosysCell, graph: Graph, fanins: list[int]) -> list[int]:
    split, width = len(cell.ports["A"]), len(cell.ports["Y"])
    a, b = fanins[:split] or [FALSE], fanins[split:] or [FALSE]
    operands = Operands(a, b, bool(cell.number("A_SIGNED")), bool(cell.number("B_SIGNED")), width)
    return resize(WORDS[cell.kind](graph, operands), width)


def _notes(module: Module, flip_flops: Sequence[YosysCell]) -> list[str]:
    warnings = messages.warnings(module.design.log, module.design.sources)
    notes = [f"Yosys warns: {warning}" for warning in warnings[:MAX_WARNINGS]]
    ports = module.design.module["ports"]
    if ascending := [name for name, port in ports.items() if port.get("upto") and len(port["bits"]) > 1]:
        notes.append(f"To keep their values as numbers, bit i of these words is named [-i]: {listing(ascending)}.")
    if any(cell.kind != "$dff" for cell in flip_flops):
        notes.append("Asynchronous resets are sampled once a step, and act at once.")
    return notes
