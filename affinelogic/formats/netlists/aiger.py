"""AIGER up to version 1.9, binary and ASCII. Properties of every kind become outputs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from affinelogic.errors import AffineLogicError
from affinelogic.files import read_bytes, read_text
from affinelogic.formats.netlists.fields import MAX_GATES, MAX_PORTS, check_limit, numbers, unexpected
from affinelogic.formats.netlists.netlist import Netlist
from affinelogic.formats.netlists.ports import PortNames
from affinelogic.logic.circuit import FALSE, Circuit
from affinelogic.logic.graph import Graph
from affinelogic.wording import listing

PROPERTIES = {"b": "Bad states", "c": "Invariant constraints", "j": "Justice properties", "f": "Fairness constraints"}
SYMBOL = re.compile(r"([ilobcjf])([0-9]{1,18})[ \t]+(.+)")
MAX_DELTA_BYTES = 5  # 7 bits a byte, for a number of 32 bits


class AigerHeader(NamedTuple):
    """M I L O A B C J F. Version 1.9 added the last four, which may be left out."""

    variables: int
    inputs: int
    latches: int
    outputs: int
    ands: int
    bad: int = 0
    constraints: int = 0
    justice: int = 0
    fairness: int = 0


@dataclass
class AigerPort:
    """An input, latch, output or property, which the symbol table knows by its kind and position."""

    kind: str
    position: int
    literals: list[int]
    line: int
    suffix: str = ""


class AigerLines:
    """A file read line by line, with binary data between the lines."""

    def __init__(self, path: Path, data: bytes) -> None:
        self.path = path
        self.stream = BytesIO(data)
        self.line = 0
        self.variables = 0

    def __iter__(self) -> Iterator[str]:
        for raw in self.stream:
            self.line += 1
            if text := raw.decode(errors="replace").strip():
                yield text

    def text(self, what: str) -> str:
        for text in self:
            return text
        cause = f"the file ends where {what} should be" if self.line else "the file is empty"
        raise AffineLogicError(cause, self.path, self.line + 1)

    def numbers(self, what: str, counts: tuple[int, ...] = (1,)) -> list[int]:
        text = self.text(what)
        if len(text.split()) not in counts:
            raise unexpected(text, what, self.path, self.line)
        return numbers(text.split(), what, self.path, self.line)

    def literals(self, what: str, counts: tuple[int, ...] = (1,), defines: bool = False) -> list[int]:
        literals = self.numbers(what, counts)
        if max(literals) >> 1 > self.variables:
            raise self.error(f"literal {max(literals)} is beyond the header's {self.variables} variables")
        if defines and (literals[0] & 1 or literals[0] == FALSE):
            raise self.error(f"literal {literals[0]} can't be defined: it is negated or constant")
        return literals

    def error(self, cause: str) -> AffineLogicError:
        return AffineLogicError(cause, self.path, self.line)


def read(path: Path) -> Circuit:
    data = read_bytes(path)
    binary = data.startswith(b"aig ")
    lines = AigerLines(path, data if binary else read_text(path).encode())
    header = _header(lines, binary)
    return _read_binary(lines, header) if binary else _read_ascii(lines, header)


def _header(lines: AigerLines, binary: bool) -> AigerHeader:
    what = "an AIGER header, 'aag M I L O A' or 'aig M I L O A'"
    text = lines.text(what)
    magic, *words = text.split()
    if magic != ("aig" if binary else "aag") or not 5 <= len(words) <= 9:
        raise unexpected(text, what, lines.path, lines.line)
    header = AigerHeader(*numbers(words, "the header's counts", lines.path, lines.line))
    check_limit(header.inputs + header.latches, MAX_PORTS, "inputs and latches", lines.path, lines.line)
    check_limit(header.outputs + sum(header[5:]), MAX_PORTS, "outputs", lines.path, lines.line)
    check_limit(header.ands, MAX_GATES, "gates", lines.path, lines.line)
    defined = header.inputs + header.latches + header.ands
    if header.variables < defined or (binary and header.variables > defined):
        raise lines.error(f"the header has M = {header.variables}, but I + L + A = {defined}")
    lines.variables = header.variables
    return header


def _read_binary(lines: AigerLines, header: AigerHeader) -> Circuit:
    latches = [_latch(lines, position, 2 * (1 + header.inputs + position)) for position in range(header.latches)]
    outputs = _outputs(lines, header)
    fanins = _binary_gates(lines, header)
    symbols = _symbols(lines, header)
    ports = PortNames.of(
        [symbols.get(("i", position), f"i{position}") for position in range(header.inputs)],
        [_name(entry, symbols) for entry in outputs],
        [_name(entry, symbols) for entry in latches],
        [_initial(entry) for entry in latches],
    )
    graph = Graph(ports.inputs)
    literals = list(range(2 * len(graph.gates)))
    for left, right in zip(*fanins.T.tolist(), strict=True):
        literal = graph.and_((literals[right], literals[left]))
        literals += literal, literal ^ 1
    sinks = [entry.literals[0] for entry in outputs] + [entry.literals[1] for entry in latches]
    return graph.circuit(
        ports.outputs,
        [literals[literal] for literal in sinks],
        initial_state=ports.initial_state,
        name=lines.path.stem,
        notes=(*_property_notes(outputs, symbols), *ports.notes),
    )


def _binary_gates(lines: AigerLines, header: AigerHeader) -> NDArray[np.int64]:
    """Each gate's two fan-ins. The file has two differences a gate, 7 bits a byte, with bit 7 set where more follow."""
    data = np.frombuffer(lines.stream.getbuffer(), np.uint8)[lines.stream.tell() :]
    stops = np.flatnonzero(data[: 2 * MAX_DELTA_BYTES * header.ands] < 0x80)[: 2 * header.ands] + 1
    bounds = np.concatenate([[0], stops])
    lengths = np.diff(bounds)
    lines.line += 1
    if len(stops) < 2 * header.ands:
        raise lines.error(f"the file ends after {len(stops) // 2:,} of its {header.ands:,} gates")
    deltas = np.zeros(len(stops), np.int64)
    for byte in range(MAX_DELTA_BYTES):
        longer = lengths > byte
        deltas[longer] |= (data[bounds[:-1][longer] + byte] & 0x7F).astype(np.int64) << 7 * byte
    own = 2 * (1 + header.inputs + header.latches + np.arange(header.ands))
    fanins = own[:, None] - deltas.reshape(-1, 2).cumsum(axis=1)
    wrong = (fanins[:, 0] == own) | (fanins[:, 1] < 0) | (lengths > MAX_DELTA_BYTES).reshape(-1, 2).any(axis=1)
    if wrong.any():
        raise lines.error(f"the binary data is damaged: gate {own[wrong.argmax()]} does not read two earlier literals")
    lines.line += lines.stream.read(int(bounds[-1])).count(b"\n") - 1
    return fanins


def _read_ascii(lines: AigerLines, header: AigerHeader) -> Circuit:
    """Each literal is a net, and whatever defines a variable drives its negation too."""
    inputs = [AigerPort("i", i, lines.literals("an input", defines=True), lines.line) for i in range(header.inputs)]
    latches = [_latch(lines, position, None) for position in range(header.latches)]
    outputs = _outputs(lines, header)
    gates = [(lines.literals("a gate of three literals", (3,), defines=True), lines.line) for _ in range(header.ands)]
    name = partial(_name, symbols=(symbols := _symbols(lines, header)))
    netlist, path = Netlist(describe=lambda net: f"literal {net}"), lines.path
    netlist.drive((0, 1), (), lambda graph, _: (0, 1), (path, 1))
    for entry in inputs:
        netlist.input(name(entry), entry.literals[0], (path, entry.line))
    for entry in latches:
        netlist.latch(name(entry), entry.literals[0], entry.literals[1], _initial(entry), (path, entry.line))
    for entry in inputs + latches:
        netlist.drive([entry.literals[0] + 1], entry.literals[:1], lambda _, xs: [xs[0] ^ 1], (path, entry.line))
    for entry in outputs:
        netlist.output(name(entry), entry.literals[0], (path, entry.line))
    for (own, *fanins), line in gates:
        netlist.drive((own, own + 1), fanins, _and_and_nand, (path, line))
    return netlist.circuit(path.stem, {}, _property_notes(outputs, symbols))


def _and_and_nand(graph: Graph, fanins: list[int]) -> tuple[int, int]:
    literal = graph.and_(fanins)
    return literal, literal ^ 1


def _latch(lines: AigerLines, position: int, implied: int | None) -> AigerPort:
    """Read a latch's own literal, its next state and its reset value. A binary file leaves out the first."""
    if implied is None:
        literals = lines.literals("a latch", (2, 3), defines=True)
    else:
        literals = [implied, *lines.literals("a latch", (1, 2))]
    own, following, reset = [*literals, 0][:3]
    if reset not in (0, 1, own):
        raise lines.error(f"a latch resets to 0, 1 or its own literal {own}, not to {reset}")
    return AigerPort("l", position, [own, following, reset], lines.line)


def _initial(latch: AigerPort) -> int | None:
    return latch.literals[2] if latch.literals[2] <= 1 else None


def _outputs(lines: AigerLines, header: AigerHeader) -> list[AigerPort]:
    def entry(kind: str, position: int, suffix: str = "") -> AigerPort:
        return AigerPort(kind, position, lines.literals("an output or a property"), lines.line, suffix)

    counts = {"o": header.outputs, "b": header.bad, "c": header.constraints}
    entries = [entry(kind, position) for kind, count in counts.items() for position in range(count)]
    sizes = [lines.numbers("the size of a justice property")[0] for _ in range(header.justice)]
    check_limit(sum(sizes), MAX_PORTS, "justice literals", lines.path, lines.line)
    entries += [entry("j", position, f"[{bit}]") for position, size in enumerate(sizes) for bit in range(size)]
    return entries + [entry("f", position) for position in range(header.fairness)]


def _symbols(lines: AigerLines, header: AigerHeader) -> dict[tuple[str, int], str]:
    counts = dict(zip("ilobcjf", (*header[1:4], *header[5:]), strict=True))
    symbols = {}
    for text in lines:
        if not (match := SYMBOL.fullmatch(text)):
            if text.startswith("c"):  # the comments, which ABC starts on the same line
                break
            raise unexpected(text, f"a symbol after the header's {header.ands:,} gates", lines.path, lines.line)
        kind, position, name = match.groups()
        if int(position) >= counts[kind]:
            raise lines.error(f"the symbol {kind}{position} names nothing: the header has {counts[kind]} of its kind")
        symbols[kind, int(position)] = name
    return symbols


def _name(entry: AigerPort, symbols: dict[tuple[str, int], str]) -> str:
    return symbols.get((entry.kind, entry.position), f"{entry.kind}{entry.position}") + entry.suffix


def _property_notes(outputs: list[AigerPort], symbols: dict[tuple[str, int], str]) -> list[str]:
    names = {kind: [_name(entry, symbols) for entry in outputs if entry.kind == kind] for kind in PROPERTIES}
    return [f"{title} became outputs: {listing(names[kind])}." for kind, title in PROPERTIES.items() if names[kind]]
