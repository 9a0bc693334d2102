"""Every kind of source, read into a circuit."""

import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

from affinelogic.errors import AffineLogicError
from affinelogic.formats import readers
from affinelogic.formats.expressions import hex_table
from affinelogic.library import catalogue
from affinelogic.logic.builder import tracing
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.garbage import collector_paused
from affinelogic.logic.truth_table import TruthTable
from affinelogic.network.network import Network

if TYPE_CHECKING:
    from sympy.logic.boolalg import Boolean

Source: TypeAlias = Union[
    str, os.PathLike[str], Sequence[str | os.PathLike[str]], Circuit, TruthTable, Callable[..., Any], "Boolean"
]

_NAME = re.compile(r"(?!(true|false)$)[^\W\d][\w-]*(\s*:(?!=).*)?", re.IGNORECASE)
_PATH = re.compile(r"(?!.* #)(.*\.\w+|.*[/\\]\w.*|\S*/)")
_EXPRESSION = re.compile(r"[=+&|^'*{·⊕∧∨¬→]|\\[a-z]+\s|^[~!]?\w(\s*\.\s*[~!]?\w)+$")
"""Text such as `A.B + C.D` or `p \\land q` is an expression, though it looks like a path."""
_LONGEST_PATH = 4096
"""Linux allows no longer path, so longer text is an expression."""
_PURPOSES = {
    "outputs": "--outputs picks among a table's columns or an expression's statements, and this source is neither",
    "missing": "--missing fills the rows that a table leaves out, and this source is not a table in a file",
    "top": "--top names a Verilog module, and this source is not Verilog",
    "parameters": "-G sets a parameter of a Verilog module, and this source is not Verilog",
    "defines": "-D defines a Verilog macro, and this source is not Verilog",
    "include_dirs": "-I names a folder of Verilog files, and this source is not Verilog",
}
"""The message for each option of `read` when it is given with the wrong kind of source."""

Options = dict[str, Any]


@collector_paused()
def read(
    source: Source,
    *,
    outputs: Sequence[str] | None = None,
    missing: str | int | None = None,
    top: str | None = None,
    parameters: Mapping[str, int | str] | None = None,
    defines: Mapping[str, int | str | None] | None = None,
    include_dirs: Sequence[str | os.PathLike[str]] | None = None,
) -> Circuit:
    """Read a source into a circuit.

    Text is a library name, a hexadecimal truth table, a file or an expression, tried in that order. A list of files
    is one Verilog design, to which `top`, `parameters`, `defines` and `include_dirs` apply. `outputs` picks the outputs
    among the columns of a table or the statements of an expression. `missing` is "x" (a don't-care), 0 or 1: the
    outputs on the rows that a table leaves out.
    """
    if isinstance(outputs, str):
        outputs = [name.strip() for name in outputs.split(",")]
    if isinstance(include_dirs, str | os.PathLike):
        include_dirs = [include_dirs]
    given: Options = {"outputs": outputs, "missing": missing, "top": top, "parameters": parameters, "defines": defines}
    given["include_dirs"] = [Path(folder) for folder in include_dirs or ()]
    options = {name: value for name, value in given.items() if value or value == 0}
    if paths := _paths(source):
        return _read_files(paths, options)
    if isinstance(source, str):
        return _read_text(source.strip(), options)
    _allow(options)
    if isinstance(source, Circuit):
        return source
    if isinstance(source, TruthTable):
        return source.to_circuit()
    return _read_object(source)


def _paths(source: Source) -> list[Path]:
    """List the files that a source names, whether or not they exist."""
    if isinstance(source, list | tuple) and all(isinstance(item, str | os.PathLike) for item in source):
        return [Path(item) for item in source]
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _names_file(source)):
        return [Path(source)]
    return []


def _names_file(text: str) -> bool:
    looks_like_path = len(text) <= _LONGEST_PATH and _PATH.fullmatch(text.strip())
    if looks_like_path and (Path(text).suffix.lower() in readers.SUFFIXES or not _EXPRESSION.search(text)):
        return True
    # os.path, unlike Path, answers False for a name that is too long to be a file's.
    return not catalogue.entry_name(text) and os.path.isfile(text)  # noqa: PTH113


def _read_text(text: str, options: Options) -> Circuit:
    if _NAME.fullmatch(text) or catalogue.entry_name(text):
        _allow(options)
        return catalogue.lookup(text)
    if text[:2].lower() == "0x":
        _allow(options)
        return hex_table.parse(text)
    from affinelogic.formats.expressions import expression

    return expression.parse(text, **_allow(options, "outputs"))


def _read_files(paths: list[Path], options: Options) -> Circuit:
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110
            raise AffineLogicError("no such file", path)
    formats = {readers.format_of(path) for path in paths}
    if formats == {"verilog"}:
        return readers.reader(paths[0]).read(paths, **_allow(options, "top", "parameters", "defines", "include_dirs"))
    if len(paths) > 1:
        raise AffineLogicError("only Verilog can be read from several files; give one source")
    allowed = ("outputs", "missing") if formats == {"table"} else ()
    return readers.reader(paths[0]).read(paths[0], **_allow(options, *allowed))


def _read_object(source: object) -> Circuit:
    if "sympy" in sys.modules:  # otherwise this can't be SymPy's
        from affinelogic.formats.expressions import sympy_input

        if sympy_input.is_sympy(source):
            return sympy_input.convert(source)
    if isinstance(source, Network):
        raise AffineLogicError("this is a network already; a source is the logic that a network is compiled from")
    if callable(source):
        return tracing.circuit(source)
    raise AffineLogicError(
        "a source is a library name, an expression, a truth table, a file, a circuit, a SymPy expression or a function "
        f"over Bits, not {type(source).__name__}"
    )


def _allow(options: Options, *allowed: str) -> Options:
    """Refuse any option that would do nothing for this source, and return the options."""
    for name in options:
        if name not in allowed:
            raise AffineLogicError(_PURPOSES[name])
    return options
