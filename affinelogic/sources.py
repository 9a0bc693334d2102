"""Every kind of source, read into a circuit."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

from affinelogic.errors import AffineLogicError
from affinelogic.formats import readers
from affinelogic.formats.expressions import hex_table
from affinelogic.library import catalogue
from affinelogic.logic import tracing
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.collector import collector_paused
from affinelogic.logic.truth_table import TruthTable
from affinelogic.network.network import Network

if TYPE_CHECKING:
    from sympy.logic.boolalg import Boolean

Source: TypeAlias = Union[
    str, os.PathLike[str], Sequence[str | os.PathLike[str]], Circuit, TruthTable, Callable[..., Any], "Boolean"
]

_NAME = re.compile(r"(?!(true|false)$)[^\W\d][\w-]*(\s*:(?!=).*)?", re.IGNORECASE)
_PATH = re.compile(r"(?!.* #)(.*\.\w+|.*[/\\]\w.*|\S*/)")
_LONGEST_PATH = 4096
"""Linux allows no longer path, so longer text is an expression."""


@collector_paused()
def read(source: Source, *, outputs: Sequence[str] | None = None, top: str | None = None) -> Circuit:
    """Read a source into a circuit.

    Text is a library name, a hexadecimal truth table, a file or an expression, tried in that order. A list of files
    is one Verilog design, and `top` names its top module. `outputs` picks the outputs among the columns of
    a table or the statements of an expression.
    """
    if isinstance(outputs, str):
        outputs = [name.strip() for name in outputs.split(",")]
    if paths := _paths(source):
        return _read_files(paths, outputs, top)
    if isinstance(source, str):
        _refuse_options(None, top)
        return _read_text(source.strip(), outputs)
    _refuse_options(outputs, top)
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
    if len(text) <= _LONGEST_PATH and _PATH.fullmatch(text.strip()):
        return True
    # os.path, unlike Path, answers False for a name that is too long to be a file's.
    return not catalogue.entry_name(text) and os.path.isfile(text)  # noqa: PTH113


def _read_text(text: str, outputs: Sequence[str] | None) -> Circuit:
    if _NAME.fullmatch(text) or catalogue.entry_name(text):
        _refuse_options(outputs, None)
        return catalogue.lookup(text)
    if text[:2].lower() == "0x":
        _refuse_options(outputs, None)
        return hex_table.parse(text)
    from affinelogic.formats.expressions import expression

    return expression.parse(text, outputs)


def _read_files(paths: list[Path], outputs: Sequence[str] | None, top: str | None) -> Circuit:
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110
            raise AffineLogicError("no such file", path)
    formats = {readers.format_of(path) for path in paths}
    if formats == {"verilog"}:
        _refuse_options(outputs, None)
        return readers.reader(paths[0]).read(paths, top)
    if len(paths) > 1:
        raise AffineLogicError("only Verilog can be read from several files; give one source")
    if formats == {"table"}:
        _refuse_options(None, top)
        return readers.reader(paths[0]).read(paths[0], outputs)
    _refuse_options(outputs, top)
    return readers.reader(paths[0]).read(paths[0])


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


def _refuse_options(outputs: Sequence[str] | None, top: str | None) -> None:
    if outputs:
        raise AffineLogicError(
            "--outputs picks among a table's columns or an expression's statements, and this source is neither"
        )
    if top:
        raise AffineLogicError("--top names a Verilog module, and this source is not Verilog")
