"""What a network's file says besides its weights. Every format uses these keys."""

import json
import logging
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from operator import index
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from affinelogic.errors import AffineLogicError
from affinelogic.network.encoding import Encoded
from affinelogic.network.labels import Label
from affinelogic.network.layer import Layer
from affinelogic.network.matrices import layers_from
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network

VERSION = 1
KEYS = (
    "affinelogic",
    "inputs",
    "outputs",
    "activations",
    "initial_state",
    "precision",
    "checksum",
    "ceilings",
    "unit_map",
)


def header(network: Network | Mlp) -> dict[str, Any]:
    """The ports and the like, as plain JSON."""
    shared = {
        "affinelogic": VERSION,
        "inputs": network.inputs,
        "outputs": network.outputs,
        "activations": network.activations,
    }
    if isinstance(network, Mlp):
        return shared
    return shared | {
        "initial_state": [int(bit) for bit in network.initial_state],
        "precision": network.precision,
        "checksum": _checksum(network.layers, ceilings_of(network)),
    }


def signals_of(network: Network) -> dict[str, Any]:
    """The part of the unit map that `restored` reads, for a format that leaves the rest out."""
    return (
        {"unit_map": {"signals": {name: x._asdict() for name, x in network.labels.items()}}} if network.labels else {}
    )


def ceilings_of(network: Network) -> NDArray[np.int64]:
    """The ceilings of all layers in a row, with -1 where there is none."""
    known = (np.full(layer.width, -1) if layer.ceilings is None else layer.ceilings for layer in network.layers)
    return np.concatenate(list(known), dtype=np.int64)


def for_export(network: Network | Mlp) -> dict[str, Any]:
    """The header, the ceilings, and the map of what each unit computes."""
    from affinelogic.interpret.unit_map import unit_map

    if isinstance(network, Mlp):
        return header(network) | ({"unit_map": unit_map(network)} if isinstance(network, Encoded) else {})
    return header(network) | {"ceilings": ceilings_of(network).tolist(), "unit_map": unit_map(network)}


def as_strings(details: Mapping[str, Any]) -> dict[str, str]:
    """For formats whose metadata are strings: each value as JSON."""
    return {key: json.dumps(value, separators=(",", ":")) for key, value in details.items()}


def from_strings(strings: Mapping[str, str]) -> dict[str, Any]:
    """The reverse of `as_strings`. Another program's metadata is ignored."""
    try:
        return {key: json.loads(strings[key]) for key in KEYS if key in strings and "affinelogic" in strings}
    except (ValueError, RecursionError):
        raise AffineLogicError("the metadata is damaged") from None


def check_version(details: Mapping[str, Any]) -> None:
    if (version := details.get("affinelogic", VERSION)) != VERSION:
        raise AffineLogicError(f"the file has format version {version}, and this affinelogic reads version {VERSION}")


def restored(matrices: Sequence[Any], details: Mapping[str, Any]) -> Network:
    """A network from its matrices and metadata. Ceilings and labels are dropped if the file was edited."""
    layers = layers_from(matrices, details.get("activations"))
    ceilings = _stored_ceilings(layers, details.get("ceilings", ()))
    if ceilings is not None and details.get("checksum") == _checksum(layers, ceilings):
        stretches = np.split(ceilings, np.cumsum([layer.width for layer in layers[:-1]], dtype=int))
        layers = tuple(
            replace(layer, ceilings=own) if (own >= 0).all() else layer
            for layer, own in zip(layers, stretches, strict=True)
        )
    elif "checksum" in details:
        warn_of_edits(details)
        details = {**details, "unit_map": {}}
    ports = {key: details[key] for key in ("inputs", "outputs", "initial_state", "precision") if key in details}
    return replace(Network.from_layers(layers, **ports), labels=_stored_labels(layers, details.get("unit_map", {})))


def warn_of_edits(details: Mapping[str, Any]) -> None:
    """Call this where the layers are known not to be those that a checksum in the metadata was made for."""
    if "checksum" in details:
        logging.getLogger("affinelogic").warning(
            "warning: the network no longer matches its checksum, so the file was edited or damaged after it was saved"
        )


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in the errors of the block."""
    try:
        yield
    except AffineLogicError as error:
        raise AffineLogicError(str(error), path) from None


def _stored_ceilings(layers: Sequence[Layer], stored: ArrayLike) -> NDArray[np.int64] | None:
    try:
        return np.asarray(stored, np.int64).reshape(sum(layer.width for layer in layers))
    except (ValueError, TypeError, OverflowError):
        return None


def _stored_labels(layers: Sequence[Layer], unit_map: Any) -> dict[str, Label]:
    widths, labels = [layers[0].matrix.shape[0] - 1, *(layer.width for layer in layers)], {}
    try:
        for name, entry in unit_map.get("signals", {}).items():
            units, weights, write = (tuple(map(index, entry.get(key, ()))) for key in ("units", "weights", "write"))
            labels[name] = label = Label(index(entry["layer"]), units, weights, index(entry["bias"]), write)
            is_whole = len(set(units)) == len(units) == len(weights) == len(write or units)
            is_placed = label.layer in (range(1, len(layers)) if write else range(len(widths)))
            if not (is_whole and is_placed and all(0 <= unit < widths[label.layer] for unit in units)):
                raise ValueError(name)
            np.array([*weights, *write, label.bias], np.int32)
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
        logging.getLogger("affinelogic").warning("warning: the signals in the file are damaged, and were left out")
        return {}
    return labels


def _checksum(layers: Sequence[Layer], ceilings: NDArray[np.int64]) -> int:
    """A CRC-32 that ties the ceilings to the layers that they were found for."""
    checksum = zlib.crc32(ceilings.astype("<i8").data)
    for layer in layers:
        matrix = layer.matrix if layer.matrix.has_sorted_indices else layer.matrix.sorted_indices()
        checksum = zlib.crc32(layer.activation.encode(), checksum)
        for array in (matrix.indptr, matrix.indices, matrix.data):
            checksum = zlib.crc32(np.ascontiguousarray(array, "<i8").data, checksum)
    return checksum
