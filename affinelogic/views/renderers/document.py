"""A report, described once as a list of blocks. `terminal`, `markdown` and `latex` each render it.

All text here is plain, and may be a user's: each renderer escapes it for its own medium.
"""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple


@dataclass(frozen=True)
class Title:
    text: str
    subtitle: str = ""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


class Fact(NamedTuple):
    label: str
    text: str
    tone: Literal["plain", "good", "open", "bad"] = "plain"
    """A proved claim is "good", one that is not settled is "open", and a refuted one is "bad"."""


@dataclass(frozen=True)
class Facts:
    """Short labels, each with its text. A fact without a label is a detail of the one before."""

    rows: Sequence[Fact | tuple[str, str]]

    @property
    def facts(self) -> list[Fact]:
        return [Fact(*row) for row in self.rows]


@dataclass(frozen=True)
class Matrix:
    """Numbers with a name of ours, such as W1, and optionally a label for each row and column."""

    name: str
    entries: Sequence[Sequence[int | str]]
    rows: Sequence[str] = ()
    columns: Sequence[str] = ()
    caption: str = ""

    def __str__(self) -> str:
        return "; ".join(" ".join(map(str, row)) for row in self.entries)


@dataclass(frozen=True)
class Matrices:
    """Labelled matrices, side by side where they fit."""

    matrices: Sequence[Matrix]


@dataclass(frozen=True)
class Equation:
    """Matrices joined by operators: "·", "=", or an activation such as "relu", drawn on an arrow."""

    parts: Sequence[Matrix | str]


@dataclass(frozen=True)
class Variable:
    name: str

    def __str__(self) -> str:
        """The name, in quotes if it could be misread as a number or as more than one name."""
        return self.name if re.fullmatch(r"[^\W\d][\w.]*(\[-?\d+\])*'?", self.name) else f'"{self.name}"'


Formula = Sequence[Variable | str]
"""Variables, and between them our own numbers, signs and function names."""


@dataclass(frozen=True)
class Formulas:
    """Formulas, one a line, each with a remark if there are `remarks`."""

    lines: Sequence[Formula]
    remarks: Sequence[str] = ()


@dataclass(frozen=True)
class CodeLines:
    """A table cell of several lines in a fixed-width font."""

    lines: Sequence[str]

    def __str__(self) -> str:
        return ", ".join(self.lines)


@dataclass(frozen=True)
class Image:
    """A table cell with a picture, where the medium can show one."""

    path: str
    description: str

    def __str__(self) -> str:
        return self.description


TableCell = str | int | Matrix | CodeLines | Image


@dataclass(frozen=True)
class Table:
    """Columns of numbers are set flush right. `dividers` are the columns that have a rule on their left."""

    header: Sequence[str]
    rows: Sequence[Sequence[TableCell]]
    dividers: Sequence[int] = ()

    @property
    def numeric(self) -> list[bool]:
        return [
            all(re.fullmatch(r"[-+\d.,/%]*", str(row[column])) for row in self.rows)
            for column in range(len(self.header))
        ]


Block = Title | Heading | Paragraph | Bullets | Facts | Matrices | Equation | Formulas | Table


def printable(text: object) -> str:
    """Text on one line, with control characters spelled out so that they control nothing."""
    return "".join(char if char.isprintable() or char in "\u00a0\u3000" else ascii(char)[1:-1] for char in str(text))


def plain(formula: Formula) -> str:
    return printable("".join(map(str, formula)))


def as_record(block: Block) -> dict[str, Any]:
    """A block as data for JSON."""
    lines = {"lines": [plain(line) for line in block.lines]} if isinstance(block, Formulas) else {}
    return {"kind": type(block).__name__.lower(), **asdict(block), **lines}
