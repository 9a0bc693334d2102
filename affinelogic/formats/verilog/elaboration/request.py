"""What the user asks to have read: files and options, as plain data from which the design can be built again."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from affinelogic.errors import AffineLogicError
from affinelogic.files import read_bytes, read_text
from affinelogic.formats.netlists.fields import quoted

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_$]*")
_FOREIGN = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*+"?|([^\x01-\x7f])', re.DOTALL)


class Request:
    """Every file is read only once, so a later build gives the same design whatever has become of the files."""

    def __init__(
        self,
        paths: Sequence[Path],
        top: str | None,
        parameters: Mapping[str, int | str],
        defines: Mapping[str, int | str | None],
        include_dirs: Sequence[Path],
    ) -> None:
        for name in (*parameters, *defines):
            if not _NAME.fullmatch(name):
                raise AffineLogicError(f"{quoted(name)} is not the name of a Verilog parameter or macro")
        for folder in include_dirs:
            if not os.path.isdir(folder):  # noqa: PTH112
                raise AffineLogicError("no such folder to include files from", folder)
        self.top, self.parameters, self.defines = top, dict(parameters), dict(defines)
        self.include_dirs = [folder.absolute() for folder in (*include_dirs, Path())]
        self.paths = {os.path.realpath(path): path for path in paths}
        """Each file as the user named it, by its real path."""
        self.texts = {file: _verilog_text(path) for file, path in self.paths.items()}
        if not any(text.strip() for text in self.texts.values()):
            raise AffineLogicError("the file is empty", paths[0], 1)
        self.included: dict[str, str] = {}
        self._memory_files: dict[tuple[Path, Path], tuple[Path, str]] = {}

    def note_included(self, file: str) -> None:
        if file not in self.texts and file not in self.included:
            self.included[file] = read_bytes(Path(file)).decode("utf-8-sig", "replace")

    def memory_file(self, name: Path, source: Path) -> tuple[Path, str]:
        """Find a file for `$readmemh`: in the current folder, as a simulator does, or else beside its source."""
        if (name, source) not in self._memory_files:
            path = name if os.path.exists(name) else source.parent / name  # noqa: PTH110
            self._memory_files[name, source] = path, read_text(path)
        return self._memory_files[name, source]


def _verilog_text(path: Path) -> str:
    """Comments may be in any encoding, and any Unicode blank counts as a space."""
    text = re.sub(r"\r\n?", "\n", read_bytes(path).decode("utf-8-sig", "replace"))

    def checked(match: re.Match[str]) -> str:
        if match[1] and not match[1].isspace():
            line = text.count("\n", 0, match.start()) + 1
            raise AffineLogicError(f"Verilog outside comments is ASCII, but this line has {match[1]!r}", path, line)
        return " " if match[1] else match[0]

    return _FOREIGN.sub(checked, text)
