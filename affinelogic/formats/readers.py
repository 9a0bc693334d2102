"""The one table of the file formats that hold logic."""

from importlib import import_module
from pathlib import Path
from types import ModuleType

from affinelogic.errors import AffineLogicError

READERS = {
    ".aag": "netlists.aiger",
    ".aig": "netlists.aiger",
    ".bench": "netlists.bench",
    ".blif": "netlists.blif",
    ".csv": "tables.table",
    ".md": "tables.table",
    ".pla": "netlists.pla",
    ".sv": "verilog.design",
    ".truth": "tables.truth",
    ".tsv": "tables.table",
    ".txt": "netlists.bristol",
    ".v": "verilog.design",
}
"""Suffix to the module of this package whose `read(path)` gives a `Circuit`.

`table.read` also takes `outputs`. `verilog.read` also takes `top`, and several paths in place of one.
"""


def format_of(path: Path) -> str:
    """The name of a file's format, by its suffix in any letter case."""
    if path.suffix.lower() not in READERS:
        raise AffineLogicError(f"can't tell the format from the suffix; logic is read from {', '.join(READERS)}", path)
    return READERS[path.suffix.lower()].removesuffix(".design").rpartition(".")[2]


def reader(path: Path) -> ModuleType:
    """The module that reads a file. It is imported only now."""
    format_of(path)
    return import_module(f"affinelogic.formats.{READERS[path.suffix.lower()]}")
