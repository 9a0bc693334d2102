"""safetensors, with the names and shapes of the `state_dict` of `to_torch`'s `Sequential`."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from affinelogic.errors import AffineLogicError
from affinelogic.extras import require
from affinelogic.files import replacing
from affinelogic.formats.networks import dense, metadata
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.network.precision import PRECISIONS

MAX_BYTES = 8 << 30  # all the dense tensors are in memory while the file is written
MAX_METADATA_BYTES = 90_000_000  # readers refuse a header of more than 100 MB


def write(network: Network | Mlp, path: Path, dtype: str | None = None) -> None:
    safetensors = _library()
    weight_type = np.dtype(dense.export_type(network, dtype, list(PRECISIONS)))
    bias_type = np.int32 if weight_type == np.int8 else weight_type
    dense.check_size(dense.dense_bytes(network, weight_type.itemsize), MAX_BYTES, "a safetensors file")
    strings = metadata.as_strings(metadata.for_export(network)) | {"format": "pt"}
    if len(json.dumps(strings)) > MAX_METADATA_BYTES:
        raise AffineLogicError("the map of the units is too large for a safetensors header; save as .onnx or .json")
    tensors = {}
    for index, layer in zip(_indices(network.activations), dense.affine_layers(network), strict=True):
        tensors[f"{index}.weight"] = layer.transposed(weight_type)
        tensors[f"{index}.bias"] = layer.bias.astype(bias_type)
    with replacing(path) as scratch:
        try:
            safetensors.numpy.save_file(tensors, scratch, strings)
        except safetensors.SafetensorError as error:
            raise AffineLogicError(f"can't write the file: {error}", path) from None


def read(path: Path) -> Network | Mlp:
    safetensors = _library()
    with metadata.reading(path):
        try:
            with safetensors.safe_open(path, "numpy") as file:
                details = metadata.from_strings(file.metadata() or {})
                if not isinstance(activations := details.get("activations"), list):
                    raise AffineLogicError("the file doesn't say which activations it has; export the model as ONNX")
                layers = [
                    dense.Affine(
                        dense.compact(file.get_tensor(f"{index}.weight")).T.tocsr(),
                        file.get_tensor(f"{index}.bias").astype(np.float64),
                        activation,
                    )
                    for index, activation in zip(_indices(activations), activations, strict=True)
                ]
        except (safetensors.SafetensorError, OSError) as error:
            raise AffineLogicError(f"the file is damaged, or is not a network in safetensors: {error}") from None
        return dense.imported(layers, details)


def _library() -> Any:
    require("safetensors.numpy", "safetensors")
    require("ml_dtypes", "safetensors")  # gives NumPy the type bfloat16
    return require("safetensors", "safetensors")


def _indices(activations: Sequence[str]) -> Iterator[int]:
    """Yield the index at which each `Linear` stands in the `Sequential`."""
    index = 0
    for activation in activations:
        yield index
        index += 1 if activation == "identity" else 2
