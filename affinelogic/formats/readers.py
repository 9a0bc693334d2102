"""The one table of the file formats that hold logic."""

import re
from importlib import import_module
from pathlib import Path
from types import ModuleType

from affinelogic.errors import AffineLogicError
from affinelogic.files import read_start

FORMATS = {
    "aiger": ("netlists.aiger", (".aag", ".aig")),
    "bench": ("netlists.bench", (".bench",)),
    "blif": ("netlists.blif", (".blif",)),
    "bristol": ("netlists.bristol", (".txt",)),
    "dimacs": ("netlists.dimacs", (".cnf", ".dimacs")),
    "pla": ("netlists.pla", (".pla",)),
    "table": ("tables.table", (".cmp", ".csv", ".md", ".tsv", ".txt")),
    "truth": ("tables.truth", (".truth",)),
    "verilog": ("verilog.design", (".sv", ".v")),
    "yosys": ("yosys.design", (".json",)),
}
"""Each format has a module of this package, whose `read(path)` gives a `Circuit`, and one or more suffixes."""
SUFFIXES = {suffix: name for name, (_, suffixes) in FORMATS.items() for suffix in suffixes}

_BRISTOL = re.compile(r"\A(\s|#.*)*+(?=.*[2-9])\d+[ \t]+\d+[ \t]*(#.*)?$|^2 1 \d+ \d+ \d+ (XOR|AND)$", re.MULTILINE)
"""A Bristol circuit starts with its numbers of gates and wires. If those could be bits, its gates show what it is."""
_YOSYS_JSON = re.compile(r'\s*\{\s*"(creator"\s*:\s*"Yosys|modules"\s*:)')


def format_of(path: Path) -> str:
    """Name a file's format from its suffix, in any letter case. Two formats use `.txt`, so there the text decides."""
    if path.suffix.lower() == ".txt":
        return "bristol" if _BRISTOL.search(read_start(path)) else "table"
    if path.suffix.lower() == ".json" and not is_yosys_json(path):
        raise AffineLogicError("this is not a netlist from Yosys's write_json; a stored network is read by load", path)
    if path.suffix.lower() not in SUFFIXES:
        raise AffineLogicError(f"can't tell the format from the suffix; logic is read from {', '.join(SUFFIXES)}", path)
    return SUFFIXES[path.suffix.lower()]


def is_yosys_json(path: Path) -> bool:
    """Tell a netlist that Yosys wrote from a stored network, which also ends in `.json`."""
    return path.suffix.lower() == ".json" and bool(_YOSYS_JSON.match(read_start(path)))


def reader(path: Path) -> ModuleType:
    """Import the module that reads a file. Importing it only now keeps start-up quick."""
    return import_module(f"affinelogic.formats.{FORMATS[format_of(path)][0]}")
