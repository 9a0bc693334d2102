"""How the hints are stored in an .npz file.

The stored hints are *fields*: a flat mapping from dotted names, such as `program.literals`, to integer arrays or JSON
values. Every name is spelled out here, so the classes can change without changing the files. The numbers of `Op` and
the encoding of literals are part of the format too.

To store something new, name it in the writer and in the reader of its record. Then append a step to `_MIGRATIONS`,
which raises the version and gives older files the new field. A step must not use the classes, and never changes once
it is released.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affinelogic.errors import AffineLogicError
from affinelogic.logic.circuit import Circuit
from affinelogic.program.hints import Hints, Rewrite
from affinelogic.program.program import Lists, Program

Fields = dict[str, Any]


def fields_of(hints: Hints) -> Fields:
    fields = {"version": VERSION, "rewrites": len(hints.rewrites), "births": hints.births}
    for index, rewrite in enumerate(hints.rewrites):
        fields |= _under(f"rewrites.{index}", _rewrite_fields(rewrite))
    return fields | _under("program", _program_fields(hints.program)) | _under("units", _matrix_fields(hints.units))


def hints_from(fields: Fields) -> Hints:
    """Read hints of any version so far. Only the types are checked: whether the hints are true is for the checker."""
    version = fields.get("version", 1)
    if version not in range(1, VERSION + 1):
        raise AffineLogicError(f"they have version {version}, and this affinelogic reads up to version {VERSION}")
    for migrate in _MIGRATIONS[version - 1 :]:
        fields = migrate(fields)
    rewrites = tuple(_rewrite(fields, f"rewrites.{index}") for index in range(fields["rewrites"]))
    return Hints(
        rewrites=rewrites,
        program=_program(fields, "program", len(rewrites[-1].circuit.inputs)),
        births=_integers(fields, "births"),
        units=_matrix(fields, "units"),
    )


def _program_fields(program: Program) -> Fields:
    return {
        **_under("forms", _matrix_fields(program.forms)),
        "rectified": program.rectified,
        "literals": program.literals,
        **_under("cuts", _lists_fields(program.cuts)),
        **_under("integers", _lists_fields(program.integers)),
        "low": program.low,
        "high": program.high,
        "outputs": program.outputs,
    }


def _program(fields: Fields, at: str, inputs: int) -> Program:
    return Program.of(
        inputs=inputs,
        forms=_matrix(fields, f"{at}.forms"),
        rectified=_integers(fields, f"{at}.rectified").astype(bool),
        literals=_integers(fields, f"{at}.literals"),
        cuts=_lists(fields, f"{at}.cuts"),
        integers=_lists(fields, f"{at}.integers"),
        low=_integers(fields, f"{at}.low"),
        high=_integers(fields, f"{at}.high"),
        outputs=_integers(fields, f"{at}.outputs"),
    )


def _rewrite_fields(rewrite: Rewrite) -> Fields:
    return {
        **_under("circuit", _circuit_fields(rewrite.circuit)),
        "images": rewrite.images,
        **_under("cuts", _lists_fields(rewrite.cuts)),
        **_under("words", _lists_fields(rewrite.words)),
        "old_adders": rewrite.old_adders,
        "new_adders": rewrite.new_adders,
    }


def _rewrite(fields: Fields, at: str) -> Rewrite:
    return Rewrite(
        circuit=_circuit(fields, f"{at}.circuit"),
        images=_integers(fields, f"{at}.images"),
        cuts=_lists(fields, f"{at}.cuts"),
        words=_lists(fields, f"{at}.words"),
        old_adders=_integers(fields, f"{at}.old_adders", dimensions=2),
        new_adders=_integers(fields, f"{at}.new_adders", dimensions=2),
    )


def _circuit_fields(circuit: Circuit) -> Fields:
    return {
        "inputs": circuit.inputs,
        "outputs": circuit.outputs,
        "output_literals": circuit.output_literals,
        "ops": circuit.ops,
        "starts": np.diff(circuit.starts, prepend=0),
        "fanins": circuit.fanins,
        "weights": circuit.weights,
        "parameters": circuit.parameters,
        "initial_state": circuit.initial_state,
        "dont_cares": circuit.dont_cares,
        "signals": dict(circuit.signals),
        "name": circuit.name,
        "notes": circuit.notes,
    }


def _circuit(fields: Fields, at: str) -> Circuit:
    return Circuit(
        inputs=tuple(map(str, fields[f"{at}.inputs"])),
        outputs=tuple(map(str, fields[f"{at}.outputs"])),
        output_literals=_integers(fields, f"{at}.output_literals"),
        ops=_integers(fields, f"{at}.ops"),
        starts=np.cumsum(_integers(fields, f"{at}.starts")),
        fanins=_integers(fields, f"{at}.fanins"),
        weights=_integers(fields, f"{at}.weights"),
        parameters=_integers(fields, f"{at}.parameters"),
        initial_state=tuple(map(int, fields[f"{at}.initial_state"])),
        dont_cares=None if fields[f"{at}.dont_cares"] is None else _integers(fields, f"{at}.dont_cares"),
        signals={name: int(literal) for name, literal in fields[f"{at}.signals"].items()},
        name=str(fields[f"{at}.name"]),
        notes=tuple(map(str, fields[f"{at}.notes"])),
    )


def _lists_fields(lists: Lists) -> Fields:
    """Starts are stored as differences, which are small and so compress well."""
    return {"starts": np.diff(lists.starts, prepend=0), "items": lists.items}


def _lists(fields: Fields, at: str) -> Lists:
    return Lists(np.cumsum(_integers(fields, f"{at}.starts")), _integers(fields, f"{at}.items"))


def _matrix_fields(matrix: sparse.csr_array) -> Fields:
    lengths = np.diff(matrix.indptr)
    return {"values": matrix.data, "columns": matrix.indices, "row_lengths": lengths, "width": matrix.shape[1]}


def _matrix(fields: Fields, at: str) -> sparse.csr_array:
    values, columns, row_lengths = (_integers(fields, f"{at}.{part}") for part in ("values", "columns", "row_lengths"))
    return checked_matrix(values, columns, row_lengths, fields[f"{at}.width"])


def checked_matrix(values: NDArray[Any], columns: NDArray[Any], lengths: NDArray[Any], width: int) -> sparse.csr_array:
    """Build a matrix from its stored rows. The indices are checked here, because SciPy's loops trust them."""
    starts = np.append(0, np.cumsum(lengths.astype(np.int64, casting="safe")))
    if lengths.min(initial=0) < 0 or not starts[-1] == len(values) == len(columns) >= lengths.max(initial=0):
        raise ValueError("the row lengths of a matrix disagree with its entries")
    if len(columns) and not 0 <= columns.min() <= columns.max() < width:
        raise ValueError("an entry lies outside its matrix")
    index = np.int32 if max(len(values), width) < 2**31 else np.int64
    parts = values.astype(np.int64, casting="safe"), columns.astype(index, casting="same_kind"), starts.astype(index)
    return sparse.csr_array(parts, shape=(len(lengths), width))


def _integers(fields: Fields, name: str, dimensions: int = 1) -> NDArray[np.int64]:
    if np.ndim(fields[name]) != dimensions:
        raise ValueError(f"{name} has the wrong shape")
    return np.asarray(fields[name]).astype(np.int64, casting="safe")


def _under(prefix: str, fields: Fields) -> Fields:
    return {f"{prefix}.{name}": value for name, value in fields.items()}


def _flatten_the_header(old: Fields) -> Fields:
    """Version 1 nested its JSON, with `true` in the place of each array and a width in the place of each matrix."""
    count = len(old["program.literals"])
    new = {
        "rewrites": len(old["rewrites"]),
        "program.forms.width": old["program"]["forms"],
        "units.width": old["units"],
        "program.integers.starts": np.zeros(count + 1, np.int64),
        "program.integers.items": np.zeros(0, np.int64),
        "program.low": np.full(count, -(1 << 62)),
        "program.high": np.full(count, 1 << 62),
    }
    for index, rewrite in enumerate(old["rewrites"]):
        plain = {name: value for name, value in rewrite["circuit"].items() if value is not True}
        new |= _under(f"rewrites.{index}.circuit", plain)
    return {name: value for name, value in old.items() if isinstance(value, np.ndarray)} | new


_MIGRATIONS: list[Callable[[Fields], Fields]] = [_flatten_the_header]
"""The first step takes the fields from version 1 to version 2, and so on."""
VERSION = len(_MIGRATIONS) + 1
