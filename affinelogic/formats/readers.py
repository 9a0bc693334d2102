"""The one table of the file formats that hold logic."""

from importlib import import_module
from pathlib import Path
from types import ModuleType

from affinelogic.errors import AffineLogicError

FORMATS = {
    "aiger": ("netlists.aiger", (".aag", ".aig")),
    "bench": ("netlists.bench", (".bench",)),
    "blif": ("netlists.blif", (".blif",)),
    "bristol": ("netlists.bristol", (".txt",)),
    "pla": ("netlists.pla", (".pla",)),
    "table": ("tables.table", (".csv", ".md", ".tsv")),
    "truth": ("tables.truth", (".truth",)),
    "verilog": ("verilog.design", (".sv", ".v")),
}
"""Each format has a module of this package, whose `read(path)` gives a `Circuit`, and one or more suffixes."""


def format_of(path: Path) -> str:
    """Name a file's format from its suffix, in any letter case."""
    names = {suffix: name for name, (_, suffixes) in FORMATS.items() for suffix in suffixes}
    if path.suffix.lower() not in names:
        raise AffineLogicError(f"can't tell the format from the suffix; logic is read from {', '.join(names)}", path)
    return names[path.suffix.lower()]


def reader(path: Path) -> ModuleType:
    """Import the module that reads a file. Importing it only now keeps start-up quick."""
    return import_module(f"affinelogic.formats.{FORMATS[format_of(path)][0]}")
