"""Reading the output of Yosys's `write_json`."""

import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from affinelogic.errors import AffineLogicError
from affinelogic.files import read_text
from affinelogic.formats.netlists import yosys_gates
from affinelogic.formats.netlists.fields import MAX_GATES, check_limit
from affinelogic.formats.netlists.netlist import Net, Netlist, Place
from affinelogic.formats.verilog.values.cells import WORDS, CellOperands, gate_estimate
from affinelogic.formats.yosys.flatten import FlatModule, YosysCell, bit_names
from affinelogic.formats.yosys.memories import MEMORY_CELLS, add_memories
from affinelogic.logic import arithmetic
from affinelogic.logic.builder.bits import Trace
from affinelogic.logic.circuit import FALSE, TRUE, Circuit
from affinelogic.logic.graph import Graph

_MAX_LUT_INPUTS = 16  # its table has 2^n bits
_IGNORED = ("$scopeinfo", "$print", "$check", "$assert", "$assume", "$cover", "$live", "$fair")
_FLIP_FLOPS = {
    "$ff": ("FF", ""),
    "$dff": ("DFF", "C"),
    "$dffe": ("DFFE", "CE"),
    "$adff": ("DFF", "CRV"),
    "$adffe": ("DFFE", "CRVE"),
    "$sdff": ("SDFF", "CRV"),
    "$sdffe": ("SDFFE", "CRVE"),
    "$sdffce": ("SDFFCE", "CRVE"),
    "$aldff": ("ALDFF", "CL"),
    "$aldffe": ("ALDFFE", "CLE"),
    "$dffsr": ("DFFSR", "CSR"),
    "$dffsre": ("DFFSRE", "CSRE"),
    "$dlatch": ("DLATCH", "E"),
}
"""Each flip-flop on words has a family of one-bit cells, whose names end in one sign for each of these letters."""
_LETTERS = {"CLK": "C", "EN": "E", "ARST": "R", "SRST": "R", "CLR": "R", "SET": "S", "ALOAD": "L"}


def _one_hot_mux(graph: Graph, fanins: list[int]) -> int:
    """The fan-ins are the default, the cases, and a select for each case. At most one select is true."""
    count = len(fanins) // 2
    default, cases, selects = fanins[0], fanins[1 : 1 + count], fanins[1 + count :]
    if count == 1:
        return graph.mux(selects[0], cases[0], default)
    chosen = [graph.and_(pair) for pair in zip(selects, cases, strict=True)]
    return graph.or_([*chosen, graph.and_([default, *arithmetic.invert(selects)])])


_BITWISE: dict[str, Callable[[Graph, list[int]], int]] = {
    "$pos": lambda graph, x: x[0],
    "$buf": lambda graph, x: x[0],
    "$not": lambda graph, x: x[0] ^ 1,
    "$and": Graph.and_,
    "$or": Graph.or_,
    "$xor": Graph.xor,
    "$xnor": lambda graph, x: graph.xor(x) ^ 1,
    "$mux": _one_hot_mux,
    "$pmux": _one_hot_mux,
}
"""These cells work bit by bit. The fan-ins are one bit of A, that bit of each word on B, and then all of S."""


def read(path: Path) -> Circuit:
    """Read the module that is marked as the top, or else the only one that no other uses."""
    try:
        return _circuit(FlatModule(json.loads(_repaired(read_text(path)))["modules"], path))
    except json.JSONDecodeError as error:
        raise AffineLogicError(f"the file is not JSON: {error.msg}", path, error.lineno) from None
    except AffineLogicError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        cause = f"the field {error} is missing" if isinstance(error, KeyError) else "a field has the wrong form"
        raise AffineLogicError(f"this is not a netlist as Yosys's write_json gives it: {cause}", path) from None


def _circuit(module: FlatModule) -> Circuit:
    netlist, place, gates = Netlist(), (module.path, None), 0
    netlist.drive([0, 1], (), lambda graph, _: [FALSE, TRUE], place)
    for name, port, nets in module.ports:
        for bit, net in zip(bit_names(name, port), nets, strict=True):
            (netlist.input if port["direction"] == "input" else netlist.output)(bit, net, place)
    if not netlist.outputs:
        raise AffineLogicError(f"the module {module.name!r} has no outputs", *place)
    for cell in module.cells:
        significant = max((index for index, net in enumerate(cell.port("B"), 1) if net != 0), default=0)
        gates += gate_estimate(cell.kind, len(cell.port("A")), significant, len(cell.port("Y")))
        check_limit(gates, MAX_GATES, "gates, by estimate,", *place)
        _add_cell(netlist, cell, place)
    netlist.initial_state = [module.initial_values.get(port.name) for port in netlist.state]
    add_memories(netlist, module)
    return netlist.circuit(module.name, module.signals)


def _add_cell(netlist: Netlist, cell: YosysCell, place: Place) -> None:
    if cell.kind in _BITWISE:
        _add_bitwise(netlist, cell, place)
    elif cell.kind in WORDS:
        netlist.drive(cell.ports["Y"], cell.port("A") + cell.port("B"), partial(_word_value, cell), place)
    elif cell.kind in _FLIP_FLOPS:
        _add_flip_flops(netlist, cell, place)
    elif cell.kind == "$lut":
        check_limit(len(cell.ports["A"]), _MAX_LUT_INPUTS, "inputs of a $lut", *place)
        table = cell.number("LUT")
        netlist.drive(cell.ports["Y"], cell.ports["A"], lambda graph, xs: [graph.table(xs, table)], place)
    elif cell.kind not in (*_IGNORED, *MEMORY_CELLS):
        pins = {port: nets[0] for port, nets in cell.ports.items() if len(nets) == 1}
        if not yosys_gates.add_cell(netlist, cell.kind, pins, place):
            cause = (
                f"the logic of the cell {cell.kind!r} is not known; write the netlist after Yosys's `prep` or `synth`"
            )
            raise AffineLogicError(cause, *place)


def _add_bitwise(netlist: Netlist, cell: YosysCell, place: Place) -> None:
    """Each bit gets its own driver, so that a vector may feed itself, as in `assign c[8:1] = g | p & c[7:0]`."""
    function, width = _BITWISE[cell.kind], len(cell.ports["Y"])
    signed = all(cell.number(f"{port}_SIGNED") for port in "AB" if port in cell.ports)
    operands = [_extended(cell.ports[port], width, signed) for port in "AB" if port in cell.ports]
    words = len(cell.port("S")) or 1
    for bit, net in enumerate(cell.ports["Y"]):
        fanins = [operands[0][bit], *(operands[1][bit::width][:words] if operands[1:] else ()), *cell.port("S")]
        netlist.drive([net], fanins, lambda graph, literals: [function(graph, literals)], place)


def _extended(nets: list[Net], width: int, signed: bool) -> list[Net]:
    return nets + [nets[-1] if signed and nets else 0] * (width - len(nets))


def _word_value(cell: YosysCell, graph: Trace, fanins: list[int]) -> list[int]:
    split, width = len(cell.ports["A"]), len(cell.ports["Y"])
    a, b = fanins[:split] or [FALSE], fanins[split:] or [FALSE]
    operands = CellOperands(a, b, bool(cell.number("A_SIGNED")), bool(cell.number("B_SIGNED")), width)
    return arithmetic.resize(WORDS[cell.kind](graph, operands), width)


def _add_flip_flops(netlist: Netlist, cell: YosysCell, place: Place) -> None:
    family, letters = _FLIP_FLOPS[cell.kind]
    signs = {_LETTERS[port]: "NP"[cell.number(f"{port}_POLARITY")] for port in cell.ports if port in _LETTERS}
    reset = cell.number("ARST_VALUE") | cell.number("SRST_VALUE")
    for bit in range(len(cell.ports["Q"])):
        pins = {_LETTERS.get(port, port): nets[bit if len(nets) > 1 else 0] for port, nets in cell.ports.items()}
        suffix = "".join(signs.get(letter, str(reset >> bit & 1)) for letter in letters)
        yosys_gates.add_cell(netlist, f"$_{family}_{suffix}_" if suffix else f"$_{family}_", pins, place)


def _repaired(text: str) -> str:
    """Yosys writes each byte of a character beyond ASCII as a negative number in hexadecimal."""

    def characters(run: re.Match[str]) -> str:
        return bytes.fromhex(run[0].replace("\\uFFFFFF", "")).decode(errors="replace")

    return re.sub(r"(?:\\uFFFFFF[0-9A-F]{2})+", characters, text)
