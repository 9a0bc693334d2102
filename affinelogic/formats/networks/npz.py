"""The stored network: a NumPy archive of integer arrays and one JSON header, with no pickles."""

import json
import logging
import operator
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affinelogic.errors import AffineLogicError
from affinelogic.files import replacing
from affinelogic.formats.networks import metadata, stored_hints
from affinelogic.network.network import Network, Piece
from affinelogic.program.hints import Hints

MAX_BYTES = 8 << 30
"""The most that the matrices of one file may unpack to, and likewise its hints."""

Arrays = dict[str, NDArray[Any]]

_HINTS = "hints."
"""The start of the name of each array that belongs to the hints."""
_DAMAGE = (BadZipFile, zlib.error, TokenError, SyntaxError, EOFError, OSError, MemoryError, RuntimeError)
_MISMATCH = (ValueError, TypeError, LookupError, AttributeError, OverflowError)


def write(network: Network, path: Path) -> None:
    header, arrays = _contents(network)
    arrays = {name: _narrowed(array) for name, array in arrays.items()}
    arrays["header"] = np.frombuffer(json.dumps(header, separators=(",", ":"), default=int).encode(), np.uint8)
    with replacing(path) as scratch, ZipFile(scratch, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def _contents(network: Network) -> tuple[dict[str, Any], Arrays]:
    """Piece i is stored as a whole network is, with its header in `pieces` and its arrays under `hints.pieces.i.`."""
    matrices = [layer.matrix for layer in network.layers]
    arrays: Arrays = {
        "shapes": np.array([matrix.shape for matrix in matrices]),
        "row_lengths": np.concatenate([np.diff(matrix.indptr) for matrix in matrices]),
        "columns": np.concatenate([matrix.indices for matrix in matrices]),
        "values": np.concatenate([matrix.data for matrix in matrices]),
        "ceilings": metadata.ceilings_of(network),
    }
    fields = {} if network.hints is None else stored_hints.fields_of(network.hints)
    arrays |= {_HINTS + name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    plain = {name: value for name, value in fields.items() if not isinstance(value, np.ndarray)}
    header: dict[str, Any] = metadata.header(network) | metadata.signals_of(network) | {"hints": plain or None}
    for index, (piece, reads, drives) in enumerate(network.pieces):
        own_header, own_arrays = _contents(piece)
        header.setdefault("pieces", []).append(own_header | {"reads": reads, "drives": drives})
        arrays |= {f"{_HINTS}pieces.{index}.{name}": array for name, array in own_arrays.items()}
    return header, arrays


def read(path: Path) -> Network:
    with metadata.reading(path):
        try:
            arrays = _unpacked(path, hints=False)
            header = json.loads(arrays["header"].tobytes())
            metadata.check_version(header)
            network = _bare(header, arrays)
        except AffineLogicError:
            raise
        except KeyError as error:
            raise AffineLogicError(f"the file is damaged, or is not a stored network: it lacks {error}") from None
        except _DAMAGE + _MISMATCH as error:
            raise AffineLogicError(f"the file is damaged, or is not a stored network: {error}") from None
    return _with_hints(network, path, header) if header.get("hints") or header.get("pieces") else network


def _bare(header: dict[str, Any], arrays: Arrays) -> Network:
    return metadata.restored(_matrices(arrays, header), header | {"ceilings": arrays["ceilings"]})


def _hints(header: dict[str, Any], arrays: Arrays) -> Hints | None:
    return stored_hints.hints_from(header["hints"] | arrays) if header.get("hints") else None


def _pieces(headers: list[dict[str, Any]], arrays: Arrays) -> Iterator[Piece]:
    groups: defaultdict[str, Arrays] = defaultdict(dict)
    for name, array in arrays.items():
        _, place, rest = name.split(".", 2)
        groups[place][rest] = array
    for number, header in enumerate(headers):
        own = groups[str(number)]
        hints = _hints(header, {name.removeprefix(_HINTS): array for name, array in own.items()})
        ports = (tuple(map(operator.index, header[key])) for key in ("reads", "drives"))
        yield Piece(replace(_bare(header, own), hints=hints), *ports)


def _with_hints(network: Network, path: Path, header: dict[str, Any]) -> Network:
    """Add the hints or the pieces, or else warn. The matrices are of use without them."""
    try:
        arrays = _unpacked(path, hints=True)
        if header.get("pieces"):
            return replace(network, pieces=tuple(_pieces(header["pieces"], arrays)))
        return replace(network, hints=_hints(header, arrays))
    except AffineLogicError as error:
        reason = str(error)
    except _DAMAGE + _MISMATCH as error:
        reason = f"they lack {error}" if isinstance(error, KeyError) else f"they are damaged ({error})"
    effect = "The matrices are whole, but a proof may take longer or stay undecided"
    logging.getLogger("affinelogic").warning("%s: the hints were left out, because %s. %s.", path, reason, effect)
    return network


def _unpacked(path: Path, hints: bool) -> Arrays:
    """Read either the arrays of the hints or all the others."""
    arrays = {}
    with ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.startswith(_HINTS) == hints]
        if sum(archive.getinfo(name).file_size for name in names) > MAX_BYTES:
            raise AffineLogicError(f"the archive unpacks to more than the limit of {MAX_BYTES >> 30} GiB")
        for name in names:
            with archive.open(name) as member:
                key = name.removeprefix(_HINTS).removesuffix(".npy")
                arrays[key] = np.lib.format.read_array(member, allow_pickle=False)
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
    return list(map(stored_hints.checked_matrix, *parts))


def _narrowed(array: NDArray[Any]) -> NDArray[Any]:
    """Convert integers to the smallest signed type that holds them."""
    if array.dtype.kind == "b":
        return array
    return array.astype(np.min_scalar_type(min(int(array.min(initial=0)), ~int(array.max(initial=0)))))
