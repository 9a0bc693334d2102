"""ISCAS bench netlists, with the look-up tables, constants and flip-flops that ABC adds."""

import re
from collections.abc import Callable
from pathlib import Path

from affinelogic.errors import AffineLogicError
from affinelogic.formats.netlists.fields import check_limit, quoted, statements, unexpected
from affinelogic.formats.netlists.netlist import Function, Netlist, Place
from affinelogic.logic.circuit import FALSE, TRUE, Circuit
from affinelogic.logic.graph import Graph

MAX_LUT_INPUTS = 16  # such a table is already 16,384 digits long

_NAME = r"[^\s=(),]++"
_PORT = re.compile(rf"(INPUT|OUTPUT)\s*\(\s*({_NAME})\s*\)", re.IGNORECASE)
_GATE = re.compile(
    rf"({_NAME})\s*=\s*(\w++)\s*+(?:(?ai:0x([0-9a-f]+))\s*)?(?:\(\s*+((?:{_NAME}\s*+(?:,\s*{_NAME}\s*+)*+)?)\))?"
)


def _gate(method: Callable[[Graph, list[int]], int], negated: bool = False) -> Function:
    return lambda graph, fanins: [method(graph, fanins) ^ negated]


GATES: dict[str, tuple[Function, int | None]] = {
    "AND": (_gate(Graph.and_), None),
    "NAND": (_gate(Graph.and_, negated=True), None),
    "OR": (_gate(Graph.or_), None),
    "NOR": (_gate(Graph.or_, negated=True), None),
    "XOR": (_gate(Graph.xor), None),
    "XNOR": (_gate(Graph.xor, negated=True), None),
    "NXOR": (_gate(Graph.xor, negated=True), None),
    "MUX": (lambda graph, fanins: [graph.mux(*fanins)], 3),
    "NOT": (_gate(Graph.and_, negated=True), 1),
    "BUF": (_gate(Graph.and_), 1),
    "BUFF": (_gate(Graph.and_), 1),
    "VDD": (lambda graph, fanins: [TRUE], 0),
    "GND": (lambda graph, fanins: [FALSE], 0),
}
"""Each gate's function and its number of inputs, where that is fixed."""

FLIP_FLOPS = {"DFF": None, "DFF0": 0, "DFF1": 1, "DFFRSE": None}
"""Each kind's initial value."""


def read(path: Path) -> Circuit:
    netlist = Netlist()
    lines = statements(path)
    notes = set()
    for line, text in lines:
        if gate := _GATE.fullmatch(text):
            if gate[2].upper() == "MUX":  # tools disagree about the order
                notes.add("MUX(s, a, b) was read as ABC reads it: a where s is 1, and b where s is 0.")
            _add_gate(netlist, gate, (path, line))
        elif port := _PORT.fullmatch(text):
            declare = netlist.input if port[1].upper() == "INPUT" else netlist.output
            declare(port[2], port[2], (path, line))
        else:
            raise unexpected(text, "a bench line: INPUT(a), OUTPUT(y) or y = GATE(a, b)", path, line)
    if not netlist.outputs and not netlist.state:
        raise AffineLogicError("the file ends with no OUTPUT", path, lines[-1][0])
    signals = {str(net): net for net in netlist.drivers}
    for constant in ("vdd", "gnd"):
        if constant not in netlist.drivers:
            netlist.drive([constant], (), GATES[constant.upper()][0], (path, None))
    return netlist.circuit(path.stem, signals, list(notes))


def _add_gate(netlist: Netlist, gate: re.Match[str], place: Place) -> None:
    net, word, table, arguments = gate.groups()
    kind, fanins = word.upper(), (arguments or "").replace(",", " ").split()
    if (kind == "LUT") != (table is not None):
        raise unexpected(gate[0], "y = GATE(a, b) or y = LUT 0x8 (a, b)", *place)
    if kind == "LUT":
        netlist.drive([net], fanins, _lut(int(table, 16), len(fanins), place), place)
    elif kind in FLIP_FLOPS:
        tied_off = kind == "DFFRSE" and fanins[1:] == ["gnd"] * 4  # how ABC writes a plain flip-flop
        _check_fanins(word, 1 if tied_off else len(fanins), 1, place)
        netlist.latch(net, net, fanins[0], FLIP_FLOPS[kind], place)
    elif kind in GATES:
        function, count = GATES[kind]
        _check_fanins(word, len(fanins), count, place)
        netlist.drive([net], fanins, function, place)
    else:
        raise AffineLogicError(f"unknown gate {quoted(word)}; the gates are {', '.join(GATES)}, LUT and DFF", *place)


def _check_fanins(word: str, count: int, wanted: int | None, place: Place) -> None:
    if count == 0 if wanted is None else count != wanted:
        takes = {None: "at least one input", 0: "no inputs", 1: "one input", 3: "three inputs"}[wanted]
        raise AffineLogicError(f"{word} takes {takes}, not {count}", *place)


def _lut(table: int, inputs: int, place: Place) -> Function:
    check_limit(inputs, MAX_LUT_INPUTS, "inputs of one LUT", *place)
    if table.bit_length() > 1 << inputs:
        raise AffineLogicError(f"the LUT's table has more than the {1 << inputs} bits that its inputs select", *place)
    return lambda graph, fanins: [graph.table(fanins, table)]
