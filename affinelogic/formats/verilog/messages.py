"""What Yosys prints, as messages about the user's files and lines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from affinelogic.errors import AffineLogicError
from affinelogic.files import read_bytes
from affinelogic.formats.netlists.fields import MAX_PORTS
from affinelogic.formats.netlists.netlist import ONE_CLOCK, Place

NO_MODULE = "found no top module with any logic; if one uses itself, name it with --top"

_FOREIGN = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*+"?|([^\x01-\x7f])', re.DOTALL)
_WORD = re.compile(r"[\w$]+")
_EDGES_WITHOUT_RESET = re.compile(r"@\s*\(([^()]*?edge[^()]*?edge[^()]*+)\)(?!\s*+(?:begin\s*+(?::\s*\w+)?\s*+)?if\b)")


@dataclass(frozen=True)
class SourceFiles:
    paths: dict[str, Path]
    """Each file by the name under which Yosys knows it."""
    texts: dict[Path, str]
    root: str
    """What Yosys needs in front of an absolute path."""

    @classmethod
    def read(cls, paths: Sequence[Path], root: str) -> Self:
        texts = {path: _verilog_text(path) for path in paths}
        if not any(text.strip() for text in texts.values()):
            raise AffineLogicError("the file is empty", paths[0], 1)
        return cls({root + re.sub(r'["|\n\\]', "_", path.absolute().as_posix()): path for path in texts}, texts, root)

    @property
    def first(self) -> Path:
        return next(iter(self.texts))

    def place(self, file: str, line: str) -> Place:
        if file not in self.paths:  # an included file
            return file.removeprefix(self.root), int(line) or None
        return self.paths[file], int(line) or None

    def end(self) -> Place:
        path, text = next(reversed(self.texts.items()))
        return path, text.rstrip().count("\n") + 1

    def find(self, names: Sequence[str]) -> Place:
        """Find the line that holds the most of these names, for an error to which Yosys gives no place."""
        wanted, best = set(names), 0
        place: Place = self.first, None
        for path, text in self.texts.items():
            for line, code in enumerate(text.split("\n"), 1):
                if (count := len(wanted.intersection(_WORD.findall(code.partition("//")[0])))) > best:
                    best, place = count, (path, line)
        return place


def failure(log: str, status: int, sources: SourceFiles) -> AffineLogicError:
    match = re.search(r"^(?:(.+):([0-9]+)[-.0-9]*: )?ERROR: (.*)", log, re.MULTILINE)
    if match is None:
        cause = f"Yosys stopped with status {status}; the design may be endless, or too large for its memory"
        return AffineLogicError(cause, sources.first)
    file, line, cause = match[1], match[2], _plain(match[3])
    if "unexpected end of file" in cause or "unexpected $end" in cause:
        return AffineLogicError("the file ends in the middle of a module", *sources.end())
    if file:
        return AffineLogicError(cause, *sources.place(file, line))
    if cause.startswith("Assertion failed: selection"):  # the script checks that there is a top, and no absurd width
        if wide := re.search(r"^Selection contains:\n.*/\\?(.+)", log, re.MULTILINE):
            cause = f"{wide[1]!r} is wider than the limit of {MAX_PORTS:,} bits"
            return AffineLogicError(cause, *sources.find([wide[1]]))
        return AffineLogicError(NO_MODULE, sources.first, 1)
    if cause.startswith("Multiple edge sensitive"):
        return _several_edges(sources)
    return AffineLogicError(cause, *sources.find(_WORD.findall(" ".join(re.findall(r"'[^' ]*'", cause)))))


def warnings(log: str, sources: SourceFiles) -> list[str]:
    """Pick the warnings that tell of a likely mistake in the source."""
    found = []
    for file, line, text in re.findall(r"^(.+):([0-9]+): Warning: (.*)", log, re.MULTILINE):
        path, number = sources.place(file, line)
        if number is not None:
            found.append(f"{path}:{number}: {_plain(text)}")
    found += re.findall(r"^Warning: (Resizing cell port .*)", log, re.MULTILINE)
    return list(dict.fromkeys(found))


def unused_modules(log: str) -> list[str]:
    match = re.search(r"^[0-9]+ modules:\n((?:  .*\n)+)", log, re.MULTILINE)
    return match[1].split() if match else []


def doubly_driven(log: str) -> str | None:
    """The name of a wire with two drivers."""
    match = re.search(r"^Warning: multiple conflicting drivers for \S+?\.\\(\S+?)(?: \[.*\])?:$", log, re.MULTILINE)
    return match[1] if match else None


def _verilog_text(path: Path) -> str:
    """Comments may be in any encoding. Elsewhere Yosys 0.23 takes a byte beyond ASCII for the end of the file."""
    text = re.sub(r"\r\n?", "\n", read_bytes(path).decode("utf-8-sig", "replace"))

    def checked(match: re.Match[str]) -> str:
        if match[1] and not match[1].isspace():
            line = text.count("\n", 0, match.start()) + 1
            raise AffineLogicError(f"Verilog outside comments is ASCII, but this line has {match[1]!r}", path, line)
        return " " if match[1] else match[0]

    return _FOREIGN.sub(checked, text)


def _several_edges(sources: SourceFiles) -> AffineLogicError:
    for path, text in sources.texts.items():
        if match := _EDGES_WITHOUT_RESET.search(text):
            cause = f"several clocks: {' '.join(match[1].split())}; {ONE_CLOCK}"
            return AffineLogicError(cause, path, text.count("\n", 0, match.start()) + 1)
    cause = f"several clocks: a block waits for an edge that is neither its clock nor a reset; {ONE_CLOCK}"
    return AffineLogicError(cause, sources.first)


def _plain(message: str) -> str:
    """Yosys quotes the name a as `\\a'."""
    return re.sub(r"`\\?([^`']*)'", r"'\1'", message)
