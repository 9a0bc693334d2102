"""The stored network: a NumPy archive of integer arrays and one JSON header, with no pickles."""

import json
import zlib
from dataclasses import is_dataclass, replace
from pathlib import Path
from tokenize import TokenError
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affinelogic.errors import AffineLogicError
from affinelogic.files import replacing
from affinelogic.formats.networks import metadata
from affinelogic.network.network import Network
from affinelogic.program.hints import Hints

MAX_BYTES = 8 << 30
"""The most that the arrays of one file may unpack to."""

Arrays = dict[str, NDArray[Any]]

_DAMAGE = (BadZipFile, zlib.error, TokenError, SyntaxError, EOFError, OSError, MemoryError, RuntimeError)
_MISMATCH = (ValueError, TypeError, LookupError, AttributeError, OverflowError)


def write(network: Network, path: Path) -> None:
    matrices = [layer.matrix for layer in network.layers]
    arrays: Arrays = {
        "shapes": np.array([matrix.shape for matrix in matrices]),
        "row_lengths": np.concatenate([np.diff(matrix.indptr) for matrix in matrices]),
        "columns": np.concatenate([matrix.indices for matrix in matrices]),
        "values": np.concatenate([matrix.data for matrix in matrices]),
        "ceilings": metadata.ceilings_of(network),
    }
    header = metadata.header(network) | {"hints": _flattened(network.hints, "hints", arrays)}
    arrays = {name: _narrowed(array) for name, array in arrays.items()}
    arrays["header"] = np.frombuffer(json.dumps(header, separators=(",", ":"), default=int).encode(), np.uint8)
    with replacing(path) as scratch, ZipFile(scratch, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read(path: Path) -> Network:
    with metadata.reading(path):
        try:
            arrays = _unpacked(path)
            header = json.loads(arrays["header"].tobytes())
            metadata.check_version(header)
            network = metadata.restored(_matrices(arrays, header), header | {"ceilings": arrays["ceilings"]})
            return replace(network, hints=_rebuilt(Hints, header["hints"], "hints", arrays))
        except AffineLogicError:
            raise
        except KeyError as error:
            raise AffineLogicError(f"the file is damaged, or is not a stored network: it lacks {error}") from None
        except _DAMAGE + _MISMATCH as error:
            raise AffineLogicError(f"the file is damaged, or is not a stored network: {error}") from None


def _unpacked(path: Path) -> Arrays:
    arrays = {}
    with ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise AffineLogicError(f"the archive unpacks to more than the limit of {MAX_BYTES >> 30} GiB")
        for name in archive.namelist():
            with archive.open(name) as member:
                arrays[name.removesuffix(".npy")] = np.lib.format.read_array(member, allow_pickle=False)
                if member.read(1):  # the archive's own checksum is tested at the member's end
                    raise ValueError(f"{name} is longer than its array")
    return arrays


def _matrices(arrays: Arrays, header: dict[str, Any]) -> list[sparse.csr_array]:
    shapes = arrays["shapes"].astype(np.int64, casting="safe")
    if shapes[:, 0].sum() != len(arrays["row_lengths"]) or shapes.min() < 1:
        raise ValueError("the shapes disagree with the rows")
    if shapes[:, 1].tolist() != [*shapes[1:, 0].tolist(), len(header["outputs"]) + 1]:
        raise ValueError("the shapes disagree with each other or with the outputs")
    lengths = np.split(arrays["row_lengths"], np.cumsum(shapes[:-1, 0]))
    ends = np.cumsum([own.sum() for own in lengths[:-1]], dtype=np.int64)
    parts = np.split(arrays["values"], ends), np.split(arrays["columns"], ends), lengths, shapes[:, 1].tolist()
    return list(map(_matrix, *parts))


def _matrix(values: NDArray[Any], columns: NDArray[Any], row_lengths: NDArray[Any], width: int) -> sparse.csr_array:
    """A matrix whose indices are checked, since SciPy's loops trust them."""
    starts = np.append(0, np.cumsum(row_lengths.astype(np.int64, casting="safe")))
    if row_lengths.min(initial=0) < 0 or not starts[-1] == len(values) == len(columns):
        raise ValueError("the row lengths of a matrix disagree with its entries")
    if len(columns) and not 0 <= columns.min() <= columns.max() < width:
        raise ValueError("an entry lies outside its matrix")
    index = sparse.get_index_dtype(maxval=max(len(values), width))
    parts = values.astype(np.int64, casting="safe"), columns.astype(index, casting="same_kind"), starts.astype(index)
    return sparse.csr_array(parts, shape=(len(row_lengths), width))


def _narrowed(array: NDArray[Any]) -> NDArray[Any]:
    """The same integers in the smallest signed type that holds them."""
    if array.dtype.kind == "b":
        return array
    return array.astype(np.min_scalar_type(min(int(array.min(initial=0)), ~int(array.max(initial=0)))))


def _flattened(value: Any, name: str, arrays: Arrays) -> Any:
    """A record of hints as plain JSON. Each of its arrays moves to `arrays`, and leaves `true` behind."""
    if isinstance(value, np.ndarray):
        arrays[name] = np.diff(value, prepend=0) if name.endswith(".starts") else value
        return True
    if sparse.issparse(value):
        arrays[f"{name}.values"], arrays[f"{name}.columns"] = value.data, value.indices
        arrays[f"{name}.row_lengths"] = np.diff(value.indptr)
        return int(value.shape[1])
    if _is_record(type(value)):
        return {key: _flattened(getattr(value, key), f"{name}.{key}", arrays) for key in get_type_hints(type(value))}
    if isinstance(value, tuple) and value and _is_record(type(value[0])):
        return [_flattened(item, f"{name}.{index}", arrays) for index, item in enumerate(value)]
    return value


def _rebuilt(kind: Any, plain: Any, name: str, arrays: Arrays) -> Any:
    """The reverse of `_flattened`, led by the declared type. Whether the hints are true is for the checker to say."""
    if get_origin(kind) in (Union, UnionType) or kind is Hints:
        if plain is None:
            return None
        kind = next((option for option in get_args(kind) if option is not NoneType), kind)
    if plain is True:
        array = arrays[name] if arrays[name].dtype.kind == "b" else arrays[name].astype(np.int64, casting="safe")
        return np.cumsum(array) if name.endswith(".starts") else array
    if kind is sparse.csr_array:
        return _matrix(arrays[f"{name}.values"], arrays[f"{name}.columns"], arrays[f"{name}.row_lengths"], plain)
    if _is_record(kind):
        fields = get_type_hints(kind)
        return kind(**{key: _rebuilt(fields[key], item, f"{name}.{key}", arrays) for key, item in plain.items()})
    if get_origin(kind) is tuple and _is_record(member := get_args(kind)[0]):
        return tuple(_rebuilt(member, item, f"{name}.{index}", arrays) for index, item in enumerate(plain))
    return tuple(plain) if isinstance(plain, list) else plain


def _is_record(kind: Any) -> bool:
    return is_dataclass(kind) or hasattr(kind, "_fields")
