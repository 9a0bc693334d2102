"""The syntax of BLIF: a file as a list of models, not yet flattened."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from affinelogic.errors import AffineLogicError
from affinelogic.formats.netlists.fields import is_cube, quoted, statements, unexpected

IGNORED = re.compile(
    r"\.(area|delay|wire_load_slope|wire|cycle|clock_event|(default_)?(input_arrival|output_required|input_drive"
    r"|output_load|max_input_load)|input_required|output_arrival|and_gate_delay|latch_order|code|cname|attr|param)"
)
"""Timing and annotations, which don't change the function."""

REFUSED = {
    ".gate": "a cell of a library that the file doesn't hold; write the netlist unmapped, with .names",
    ".mlatch": "a latch of a library that the file doesn't hold; write the netlist unmapped, with .latch",
    ".search": "not followed; put all the models in one file",
}
EDGES = {"re": True, "fe": False}
LEVELS = ("ah", "al", "as")
INITIAL_VALUES = {"0": 0, "1": 1, "2": None, "3": None}


@dataclass
class Cover:
    """`.names`: the net is `value` where any cube holds, and the opposite elsewhere."""

    line: int
    fanins: list[str]
    net: str
    cubes: list[str] = field(default_factory=list)
    value: str = "1"


class Latch(NamedTuple):
    line: int
    next_net: str
    net: str
    initial: int | None
    clock: str | None
    rising: bool


class Subcircuit(NamedTuple):
    line: int
    model: str
    connections: dict[str, str]
    """From the model's ports to the nets around it."""


@dataclass
class BlifModel:
    name: str
    line: int
    inputs: list[tuple[int, str]] = field(default_factory=list)
    outputs: list[tuple[int, str]] = field(default_factory=list)
    clocks: list[tuple[int, str]] = field(default_factory=list)
    covers: list[Cover] = field(default_factory=list)
    latches: list[Latch] = field(default_factory=list)
    instances: list[Subcircuit] = field(default_factory=list)
    dont_cares: "BlifModel | None" = None
    blackbox: bool = False
    ended: bool = False


def parse(path: Path) -> list[BlifModel]:
    """The models of a file. The first is the circuit."""
    models: list[BlifModel] = []
    section = BlifModel("", 1, ended=True)
    cover = None
    for line, words in _commands(path):
        directive = words[0].lower()
        if not directive.startswith("."):
            if cover is None:
                raise unexpected(" ".join(words), "a BLIF directive, such as .inputs or .names", path, line)
            _add_row(cover, words, path, line)
            continue
        cover = None
        if directive == ".model" or not models:
            models.append(section := BlifModel(" ".join(words[1:]) if directive == ".model" else "", line))
        if models[-1].ended and directive != ".end":
            raise unexpected(" ".join(words), "a new .model after .end", path, line)
        if directive == ".end":
            models[-1].ended = True
        elif directive == ".exdc":
            models[-1].dont_cares = section = models[-1].dont_cares or BlifModel("exdc", line)
        elif directive == ".names" and len(words) > 1:
            section.covers.append(cover := Cover(line, words[1:-1], words[-1]))
        elif directive != ".model":
            _add_statement(section, directive, words[1:], path, line)
    return models


def _commands(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each statement's first line and words. A state table is skipped: the logic that encodes it follows."""
    words: list[str] = []
    first, in_state_table = 0, False
    for line, text in statements(path):
        first = first if words else line
        words += text.removesuffix("\\").split()
        if words and not text.endswith("\\"):
            if words[0] in (".start_kiss", ".end_kiss"):
                in_state_table = words[0] == ".start_kiss"
            elif not in_state_table:
                yield first, words
            words = []
    if words or in_state_table:
        raise AffineLogicError("the file ends in the middle of a statement", path, first)


def _add_row(cover: Cover, words: list[str], path: Path, line: int) -> None:
    cube, value = "".join(words[:-1]), words[-1]
    if len(cube) != len(cover.fanins) or value not in ("0", "1") or not is_cube(cube):
        what = f"a row for {cover.net!r}: {len(cover.fanins)} of 0, 1 and -, a blank, and 0 or 1"
        raise unexpected(" ".join(words), what, path, line)
    if cover.cubes and value != cover.value:
        raise AffineLogicError(f"the rows for {cover.net!r} must all end in 1, or all in 0", path, line)
    cover.cubes.append(cube)
    cover.value = value


def _add_statement(model: BlifModel, directive: str, words: list[str], path: Path, line: int) -> None:
    match directive, words:
        case ".inputs" | ".input", _:
            model.inputs += [(line, word) for word in words]
        case ".outputs" | ".output", _:
            model.outputs += [(line, word) for word in words]
        case ".clock", _:
            model.clocks += [(line, word) for word in words]
        case ".latch", _:
            model.latches.append(_latch(words, path, line))
        case ".subckt", [name, *pairs]:
            model.instances.append(Subcircuit(line, name, _connections(pairs, path, line)))
        case ".gate", [name, *pairs] if name.startswith("$_"):  # Yosys's write_blif -gates
            model.instances.append(Subcircuit(line, name, _connections(pairs, path, line)))
        case ".conn", [source, net]:
            model.covers.append(Cover(line, [source], net, ["1"]))
        case ".blackbox", _:
            model.blackbox = True
        case ".names" | ".subckt" | ".conn", _:
            raise AffineLogicError(f"{directive} has the wrong number of names", path, line)
        case _ if directive in REFUSED:
            raise AffineLogicError(f"{directive} is {REFUSED[directive]}", path, line)
        case _ if not IGNORED.fullmatch(directive):
            raise AffineLogicError(f"{quoted(directive)} is not a BLIF directive", path, line)


def _latch(words: list[str], path: Path, line: int) -> Latch:
    match words if len(words) % 2 else [*words, "3"]:
        case [next_net, net, initial] if initial in INITIAL_VALUES:
            return Latch(line, next_net, net, INITIAL_VALUES[initial], None, True)
        case [next_net, net, edge, clock, initial] if edge.lower() in EDGES and initial in INITIAL_VALUES:
            clock_net = None if clock.upper() == "NIL" else clock
            return Latch(line, next_net, net, INITIAL_VALUES[initial], clock_net, EDGES[edge.lower()])
        case [_, net, level, _, _] if level.lower() in LEVELS:
            cause = f"{net!r} is a level-sensitive or asynchronous latch, which one clocked step can't express"
            raise AffineLogicError(cause, path, line)
    raise unexpected(" ".join([".latch", *words]), ".latch INPUT OUTPUT [re|fe CLOCK] [0|1|2|3]", path, line)


def _connections(pairs: list[str], path: Path, line: int) -> dict[str, str]:
    connections: dict[str, str] = {}
    for pair in pairs:
        port, _, net = pair.partition("=")
        if not (port and net):
            raise unexpected(pair, "PORT=NET", path, line)
        if connections.setdefault(port, net) != net:
            raise AffineLogicError(f"the port {port!r} is connected twice", path, line)
    return connections
