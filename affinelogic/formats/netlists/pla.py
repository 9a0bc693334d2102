"""Espresso's PLA files: one cube a row, and for each output the set that the cube joins.

| output sign | with this letter in `.type` | the cube joins  |
|-------------|-----------------------------|-----------------|
| 1 or 4      | f                           | the on-set      |
| - or 2      | d                           | the don't-cares |
| 0           | r                           | the off-set     |

Any other sign, such as ~ or 3, says nothing. The default type is fd.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from affinelogic.errors import AffineLogicError
from affinelogic.formats.netlists import fields
from affinelogic.formats.netlists.fields import MAX_PORTS, check_limit, numbers, quoted, statements, unexpected
from affinelogic.formats.netlists.ports import PortNames
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.graph import Graph
from affinelogic.logic.simulate import pack
from affinelogic.wording import counted

TYPES = ("f", "fd", "fr", "fdr", "r", "dr")
SIGNS = {"f": "1", "d": "-", "r": "0"}
DIRECTIVES = (".i", ".o", ".p", ".ilb", ".ob", ".type", ".model", ".pair", ".phase")
"""The last two steer a minimiser, and leave the function as it is."""

SEARCHED_AT_ONCE = 4096
"""Up to this many rows, comparing all pairs is faster than splitting the rows into groups first."""

_COUNTERS = {".ilb": ".i", ".ob": ".o"}
_PLAIN = str.maketrans("243", "-1~", " \t|")


class PlaRow(NamedTuple):
    line: int
    cube: str
    signs: str


@dataclass
class Pla:
    """A file's directives, each with its line and words, and its rows as they are broken over lines."""

    path: Path
    last_line: int
    directives: dict[str, tuple[int, list[str]]] = field(default_factory=dict)
    pieces: list[tuple[int, str]] = field(default_factory=list)
    ended: bool = False

    def count(self, directive: str, what: str) -> int:
        if directive not in self.directives:
            raise AffineLogicError(
                f"the file ends with no '{directive}' line for its {what}", self.path, self.last_line
            )
        line, words = self.directives[directive]
        return numbers([" ".join(words)], f"the number of {what}", self.path, line)[0]


def read(path: Path) -> Circuit:
    pla = _parse(path)
    inputs, outputs, notes = _port_names(pla)
    ports = PortNames.of(inputs, outputs)
    rows = list(_rows(pla, len(inputs), len(outputs)))
    if not pla.ended and (not rows or (".p" in pla.directives and len(rows) < pla.count(".p", "rows"))):
        raise AffineLogicError(f"the file is cut short: it ends after {len(rows):,} rows", path, pla.last_line)
    if not pla.ended and ".p" not in pla.directives:
        notes.append("The file has neither .p nor a final .e, so it may be cut short.")
    kind = _type(pla)
    if "f" in kind and "r" in kind:
        _check_agreement(path, rows, ports.outputs)
    graph = Graph(ports.inputs)
    cubes = [fields.cube_literal(graph, graph.input_literals, row.cube) for row in rows]
    on, free, off = (_covers(graph, rows, cubes, SIGNS[letter] * (letter in kind), len(outputs)) for letter in "fdr")
    if "f" not in kind:
        on = [literal ^ 1 for literal in off]
    elif "r" in kind:
        free = [
            graph.or_((listed, graph.and_((one ^ 1, zero ^ 1))))
            for one, listed, zero in zip(on, free, off, strict=True)
        ]
    if count := sum(row.signs.count("-") for row in rows) * ("d" in kind):
        notes.append("The outputs have " + counted(count, "don't-care") + ", each for one cube.")
    dont_cares = np.array(free, np.int64) if any(free) else None
    return graph.circuit(ports.outputs, on, dont_cares=dont_cares, name=path.stem, notes=(*notes, *ports.notes))


def _parse(path: Path) -> Pla:
    lines = statements(path)
    pla = Pla(path, lines[-1][0])
    labels: list[str] = []
    wanted = 0
    for line, text in lines:
        if len(labels) < wanted and not text.startswith(".") and not _is_row(text):
            labels += text.removesuffix("\\").split()  # as in Espresso, a list of names may go on over several lines
            continue
        wanted = 0
        if not text.startswith("."):
            if _is_row(text):
                pla.pieces.append((line, text.translate(_PLAIN)))
            elif pla.directives or pla.pieces:  # else a title
                raise unexpected(text, "a PLA row of 0, 1, - and ~", path, line)
            continue
        word, *words = text.removesuffix("\\").split()
        directive = word.lower()
        if directive in (".e", ".end"):
            pla.ended = True
            if line != pla.last_line:
                raise AffineLogicError(f"the file goes on after '{word}'", path, line)
        elif directive not in DIRECTIVES:
            raise AffineLogicError(f"{quoted(word)} is not a directive of a two-valued PLA file", path, line)
        elif pla.directives.setdefault(directive, (line, words))[1] != words:
            raise AffineLogicError(f"'{word}' disagrees with line {pla.directives[directive][0]}", path, line)
        elif _COUNTERS.get(directive) in pla.directives:
            labels, wanted = words, pla.count(_COUNTERS[directive], "ports")
    return pla


def _is_row(text: str) -> bool:
    return fields.is_cube(text.translate(_PLAIN).replace("~", ""))


def _type(pla: Pla) -> str:
    line, words = pla.directives.get(".type", (0, ["fd"]))
    kind = " ".join(words).lower()
    if kind not in TYPES:
        raise unexpected(kind, f"one of the types {', '.join(TYPES)}", pla.path, line)
    return kind


def _port_names(pla: Pla) -> tuple[list[str], list[str], list[str]]:
    sides, notes = [], []
    for counter, labeller, what, stem in ((".i", ".ilb", "inputs", "x"), (".o", ".ob", "outputs", "y")):
        count = pla.count(counter, what)
        check_limit(count, MAX_PORTS, what, pla.path, pla.directives[counter][0])
        labels = pla.directives.get(labeller, (0, []))[1]
        sides.append(labels if len(labels) == count else [f"{stem}{index}" for index in range(count)])
        if labels and len(labels) != count:
            notes.append(f"'{labeller}' has {len(labels)} names for {count} {what}, so they are numbered instead.")
    return sides[0], sides[1], notes


def _rows(pla: Pla, inputs: int, outputs: int) -> Iterator[PlaRow]:
    """A row may be broken anywhere, but it ends where a line ends."""
    signs, first = "", 0
    for line, piece in pla.pieces:
        first = first if signs else line
        signs += piece
        if len(signs) > inputs + outputs:
            signs = signs.removesuffix(piece) or piece
            break
        if len(signs) == inputs + outputs:
            if "~" in signs[:inputs]:
                raise AffineLogicError("an input is 0, 1 or -, and this row has ~ or 3", pla.path, first)
            yield PlaRow(first, signs[:inputs], signs[inputs:])
            signs = ""
    if signs:
        cause = f"this row has {len(signs)} signs, but '.i' and '.o' ask for {inputs} + {outputs}"
        raise AffineLogicError(cause, pla.path, first)


def _covers(graph: Graph, rows: Sequence[PlaRow], cubes: Sequence[int], sign: str, outputs: int) -> list[int]:
    """For each output, the OR of the cubes that have a sign there."""
    members: list[list[int]] = [[] for _ in range(outputs)]
    for row, cube in zip(rows, cubes, strict=True) if sign else ():
        for match in re.finditer(sign, row.signs):
            members[match.start()].append(cube)
    return [graph.or_(cover) for cover in members]


def _check_agreement(path: Path, rows: Sequence[PlaRow], outputs: Sequence[str]) -> None:
    """Refuse two rows whose cubes meet, where one sets an output to 1 and the other to 0."""
    for row, other in _contradictions(rows):
        name = next(name for name, *pair in zip(outputs, row.signs, other.signs, strict=True) if {*pair} == {"0", "1"})
        earlier, later = sorted((row.line, other.line))
        raise AffineLogicError(f"this row and line {earlier} set {name!r} to both 0 and 1 on one input", path, later)


def _contradictions(rows: Sequence[PlaRow]) -> Iterator[tuple[PlaRow, PlaRow]]:
    """A cube with no dash meets only its equals and cubes with dashes, so only those need a search of all rows."""
    settings: dict[tuple[str, int], PlaRow] = {}
    for row in rows:
        for match in re.finditer("[01]", row.signs):
            other = settings.setdefault((row.cube, match.start()), row)
            if other.signs[match.start()] != match[0]:
                yield row, other
    if any("-" in row.cube for row in rows):
        cubes, signs = _letters([row.cube for row in rows]), _letters([row.signs for row in rows])
        for group in _groups(cubes, signs):
            in_inputs, in_outputs = _opposites(cubes[group]), _opposites(signs[group])
            for row in (rows[index] for index in group if "-" in rows[index].cube):
                if clashing := _opposed(row.signs, in_outputs) & ~_opposed(row.cube, in_inputs):
                    yield row, rows[group[clashing.bit_length() - 1]]


def _groups(cubes: NDArray[np.uint8], signs: NDArray[np.uint8]) -> Iterator[NDArray[np.int64]]:
    """Sets of rows, such that two rows that contradict each other are together in one.

    Cubes with 0 and with 1 for an input never meet, so a set is split there while that leaves fewer pairs.
    """
    pending = [np.arange(len(cubes))]
    while pending:
        group = pending.pop()
        if not ((signs[group] == ord("0")).any(axis=0) & (signs[group] == ord("1")).any(axis=0)).any():
            continue
        halves = [cubes[group] != ord(sign) for sign in "01"]
        pairs = halves[0].sum(axis=0) ** 2 + halves[1].sum(axis=0) ** 2
        if len(group) > SEARCHED_AT_ONCE and pairs.min() < 0.75 * len(group) ** 2:
            pending += [group[half[:, pairs.argmin()]] for half in halves]
        else:
            yield group


def _letters(texts: Sequence[str]) -> NDArray[np.uint8]:
    return np.frombuffer("".join(texts).encode(), np.uint8).reshape(len(texts), len(texts[0]))


def _opposites(signs: NDArray[np.uint8]) -> dict[str, list[int]]:
    """For 0 and 1 in each column, the rows that have the other there, as the bits of an integer."""
    return {"0": pack(signs == ord("1")), "1": pack(signs == ord("0"))}


def _opposed(text: str, opposites: dict[str, list[int]]) -> int:
    return reduce(or_, (opposites[sign][column] for column, sign in enumerate(text) if sign in opposites), 0)
