"""Lines, numbers and cubes in netlist files, and the limits on the sizes that they claim."""

from collections.abc import Sequence
from pathlib import Path

from affinelogic.errors import AffineLogicError
from affinelogic.files import read_text
from affinelogic.logic.graph import Graph

MAX_PORTS = 1 << 20  # with MAX_GATES, this keeps a circuit to a few gigabytes while it is built
MAX_GATES = 1 << 22
MAX_DIGITS = 18  # any such number fits in 64 bits


def statements(path: Path) -> list[tuple[int, str]]:
    """The lines that say something, with their numbers, and without `#` comments or outer blanks."""
    lines = (text.partition("#")[0].strip() for text in read_text(path).split("\n"))
    found = [(line, text) for line, text in enumerate(lines, 1) if text]
    if not found:
        raise AffineLogicError("the file is empty", path, 1)
    return found


def numbers(words: Sequence[str], what: str, path: Path, line: int) -> list[int]:
    """Plain decimal numbers, or an error that says `what` was expected in their place."""
    if not all(word.isascii() and word.isdigit() and len(word) <= MAX_DIGITS for word in words):
        raise unexpected(" ".join(words), what, path, line)
    return [int(word) for word in words]


def is_cube(text: str) -> bool:
    """BLIF and PLA files write a cube with one sign for each input: 1 (true), 0 (false) or - (either)."""
    return not text.strip("01-")


def cube_literal(graph: Graph, inputs: Sequence[int], cube: str) -> int:
    """Build a cube as one AND gate, however wide it is."""
    return graph.and_([literal ^ (sign == "0") for literal, sign in zip(inputs, cube, strict=True) if sign != "-"])


def unexpected(text: str, what: str, path: Path | str, line: int | None) -> AffineLogicError:
    return AffineLogicError(f"expected {what}, but found {quoted(text)}", path, line)


def quoted(text: str) -> str:
    """A piece of the file, short enough for a message."""
    return repr(text[:60]) + "..." * (len(text) > 60)


def check_limit(count: int, limit: int, what: str, path: Path | str, line: int | None) -> None:
    if count > limit:
        raise AffineLogicError(f"{count:,} {what} are more than the limit of {limit:,}", path, line)
