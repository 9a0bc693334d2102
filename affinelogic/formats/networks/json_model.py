"""JSON with the arguments of `Network.from_matrices`: easy to read, and to write by hand."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from affinelogic.errors import AffineLogicError
from affinelogic.files import read_text, write_text
from affinelogic.formats.networks import metadata
from affinelogic.formats.networks.dense import Affine
from affinelogic.formats.networks.imported import imported
from affinelogic.network.matrices import checked_activations, checked_matrices
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.wording import listing

MAX_DENSE_ENTRIES = 10_000  # nobody reads a larger matrix, so only its non-zero entries are written
MAX_SIDE = 1 << 22  # a sparse matrix takes memory for each row, however short its text is

_KEYS = ("matrices", *metadata.KEYS)
_SPARSE_KEYS = ("shape", "rows", "columns", "values")


def write(network: Network | Mlp, path: Path) -> None:
    if isinstance(network, Mlp):
        matrices = [_rows_text(matrix) for matrix in network.matrices]
    else:
        matrices = [_matrix_text(layer.matrix) for layer in network.layers]
    details = metadata.for_export(network)
    long = {key: _text(details.pop(key)) for key in ("checksum", "ceilings", "unit_map") if key in details}
    members = {key: _text(value) for key, value in details.items()} | {"matrices": _lines(matrices, "[]", 1)} | long
    write_text(path, _lines([f'"{key}": {text}' for key, text in members.items()], "{}", 0) + "\n")


def _matrix_text(matrix: sparse.csr_array) -> str:
    if matrix.shape[0] * matrix.shape[1] <= MAX_DENSE_ENTRIES:
        return _rows_text(matrix.toarray())
    entries = matrix.tocoo()
    parts = matrix.shape, entries.row.tolist(), entries.col.tolist(), entries.data.tolist()
    return json.dumps(dict(zip(_SPARSE_KEYS, parts, strict=True)), separators=(",", ":"))


def _rows_text(matrix: Any) -> str:
    return _lines([_text(row) for row in matrix.tolist()], "[]", 2)


def _text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _lines(items: list[str], brackets: str, level: int) -> str:
    indent = "\n" + "  " * level
    return f"{brackets[0]}{indent}  " + f",{indent}  ".join(items) + f"{indent}{brackets[1]}"


def read(path: Path) -> Network | Mlp:
    try:
        document = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise AffineLogicError(f"not valid JSON at column {error.colno}: {error.msg}", path, error.lineno) from None
    except AffineLogicError:
        raise
    except (RecursionError, ValueError):
        raise AffineLogicError("the JSON is nested too deeply, or has an absurdly long number", path) from None
    with metadata.reading(path):
        return _network({"matrices": document} if isinstance(document, list) else document)


def _network(details: Any) -> Network | Mlp:
    if not isinstance(details, dict) or not isinstance(details.get("matrices"), list):
        raise AffineLogicError('expected a list of matrices, or an object with such a list under "matrices"')
    metadata.check_version(details)
    if unknown := [repr(key) for key in details if key not in _KEYS]:
        raise AffineLogicError(f"unknown key {listing(unknown)}; the keys are {', '.join(_KEYS)}")
    matrices = checked_matrices([_matrix(item, number) for number, item in enumerate(details["matrices"], 1)])
    activations = checked_activations(details.get("activations"), len(matrices))
    layers = [
        Affine(matrix[:-1, :-1], matrix[-1:, :-1].toarray()[0], activation)
        for matrix, activation in zip(matrices, activations, strict=True)
    ]
    return imported(layers, details)


def _matrix(item: Any, number: int) -> Any:
    if not isinstance(item, dict):
        return item
    try:
        shape, rows, columns, values = (np.asarray(item[key]) for key in _SPARSE_KEYS)
        if shape.max() > MAX_SIDE:
            raise ValueError(f"a side is longer than the limit of {MAX_SIDE:,}")
        places = rows.astype(np.int64, casting="safe"), columns.astype(np.int64, casting="safe")
        return sparse.coo_array((values, places), shape=tuple(shape.tolist()))
    except KeyError:
        raise AffineLogicError(
            f"matrix {number} must be a list of rows, or an object with {', '.join(_SPARSE_KEYS)}"
        ) from None
    except (ValueError, TypeError) as error:
        raise AffineLogicError(f"matrix {number} is malformed: {error}") from None
