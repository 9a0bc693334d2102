"""Bristol circuits, with the old header or that of Bristol Fashion.

The input values take the first wires and become the words `in0`, `in1`, ...; the outputs `out0`, ... take the last.
The format lists each gate after its fan-ins, so one pass reads it.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from affinelogic.errors import AffineLogicError
from affinelogic.formats.netlists.fields import (
    MAX_GATES,
    MAX_PORTS,
    check_limit,
    numbers,
    quoted,
    statements,
    unexpected,
)
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.graph import Graph
from affinelogic.logic.ports import bit_names

Statements = Sequence[tuple[int, str]]

GATE = "a gate such as '2 1 3 4 5 XOR' (XOR, AND, INV, EQ, EQW or MAND)"


class BristolHeader(NamedTuple):
    gates: int
    wires: int
    inputs: list[str]
    outputs: list[str]
    lines: int


class Wires:
    """The wires driven so far, by their numbers as the file spells them."""

    def __init__(self, path: Path, header: BristolHeader) -> None:
        self.path = path
        self.count = header.wires
        self.graph = Graph(header.inputs)
        self.literals = {str(wire): literal for wire, literal in enumerate(self.graph.input_literals)}
        self.floating: dict[str, tuple[str, int]] = {}
        """For a wire that depends on an undriven one: that one, and the line that used it."""

    def add_gate(self, line: int, words: list[str]) -> None:
        literals, wire = self.literals, words[-2] if len(words) > 1 else ""
        redriven = wire in literals or wire in self.floating
        try:
            match words:
                case ["2", "1", a, b, _, "XOR"]:
                    literals[wire] = self.graph.xor((literals[a], literals[b]))
                case ["2", "1", a, b, _, "AND"]:
                    literals[wire] = self.graph.and_((literals[a], literals[b]))
                case ["1", "1", a, _, "INV" | "NOT" | "EQW" as kind]:
                    literals[wire] = literals[a] ^ (kind != "EQW")
                case ["1", "1", "0" | "1" as value, _, "EQ"]:
                    literals[wire] = int(value)
                case [reads, drives, *wires, "MAND"] if wires and (reads, drives, 0) == _thirds(len(wires)):
                    for gate in range(int(drives)):
                        self.add_gate(line, ["2", "1", *wires[gate :: int(drives)], "AND"])
                case _:
                    raise unexpected(" ".join(words), GATE, self.path, line)
        except KeyError as error:
            (missing,) = error.args
            numbers([missing], "a wire's number", self.path, line)
            self.floating[wire] = self.floating.get(missing, (missing, line))
        if not (wire.isdecimal() and len(wire) < 10 and int(wire) < self.count):
            raise AffineLogicError(f"{quoted(wire)} is not one of the header's {self.count:,} wires", self.path, line)
        if redriven:
            raise AffineLogicError(f"wire {wire} has two drivers, here and earlier", self.path, line)

    def output(self, wire: str, last_line: int) -> int:
        if wire in self.floating:
            missing, line = self.floating[wire]
            late = missing in self.literals or missing in self.floating
            cause = "before it is driven: a loop, or gates out of order" if late else "but nothing drives it"
            raise AffineLogicError(f"wire {missing} is used here, {cause}", self.path, line)
        if wire not in self.literals:
            raise AffineLogicError(f"the file ends, and nothing drives the output wire {wire}", self.path, last_line)
        return self.literals[wire]


def read(path: Path) -> Circuit:
    lines = statements(path)
    header = _header(path, lines)
    gates, last_line = lines[header.lines :], lines[-1][0]
    wires = Wires(path, header)
    for line, text in gates[: header.gates]:
        wires.add_gate(line, text.upper().split())
    if len(gates) != header.gates:
        raise AffineLogicError(
            f"the header has {header.gates:,} gates, but the file has {len(gates):,}", path, last_line
        )
    outputs = range(header.wires - len(header.outputs), header.wires)
    return wires.graph.circuit(header.outputs, [wires.output(str(wire), last_line) for wire in outputs], name=path.stem)


def _thirds(wires: int) -> tuple[str, str, int]:
    """The counts that open a MAND gate on so many wires, and how many wires are left over."""
    return str(2 * (wires // 3)), str(wires // 3), wires % 3


def _header(path: Path, lines: Statements) -> BristolHeader:
    line, text = lines[0]
    what = "a Bristol circuit's numbers of gates and wires"
    if len(text.split()) != 2:
        raise unexpected(text, what, path, line)
    gates, wires = numbers(text.split(), what, path, line)
    check_limit(gates, MAX_GATES, "gates", path, line)
    check_limit(wires, MAX_GATES + MAX_PORTS, "wires", path, line)
    if len(lines) == 1:
        raise AffineLogicError("the file ends inside its header", path, line)
    fashion = len(lines) > 2 and lines[2][1][-1].isdigit()  # in the old format, this line is a gate
    if fashion:
        inputs, outputs = (_counted_widths(path, *statement) for statement in lines[1:3])
    else:
        widths = numbers(lines[1][1].split(), "the widths of the inputs and outputs", path, lines[1][0])
        if len(widths) != 3:
            raise unexpected(lines[1][1], "the widths of two inputs and one output", path, lines[1][0])
        inputs, outputs = widths[:2], widths[2:]
    for ports in (sum(inputs), sum(outputs)):
        check_limit(ports, MAX_PORTS, "ports", path, lines[1][0])
        if ports > wires:
            raise AffineLogicError(f"the header has {ports:,} ports, but only {wires:,} wires", path, lines[1][0])
    return BristolHeader(gates, wires, _names("in", inputs), _names("out", outputs), 3 if fashion else 2)


def _counted_widths(path: Path, line: int, text: str) -> list[int]:
    what = "a number of values, and then the width of each"
    count, *widths = numbers(text.split(), what, path, line)
    if count != len(widths):
        raise unexpected(text, what, path, line)
    return widths


def _names(stem: str, widths: Sequence[int]) -> list[str]:
    return [name for value, width in enumerate(widths) for name in bit_names(f"{stem}{value}", width)]
