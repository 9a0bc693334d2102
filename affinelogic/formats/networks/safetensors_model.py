"""safetensors, with the names and shapes of the `state_dict` of `to_torch`'s `Sequential`."""

import json
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from affinelogic.errors import AffineLogicError
from affinelogic.extras import require
from affinelogic.files import replacing
from affinelogic.formats.networks import dense, metadata
from affinelogic.formats.networks.imported import activated, imported, linear, normalisation, one_type
from affinelogic.network.matrices import checked_activations
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.network.precision import PRECISIONS
from affinelogic.wording import listing

MAX_BYTES = 8 << 30  # all the dense tensors are in memory while the file is written
MAX_METADATA_BYTES = 90_000_000  # readers refuse a header of more than 100 MB
_EPSILON = 1e-5  # PyTorch's default in batch normalisation, which a state dict does not hold
# The tensors that a module must have, and those that it may have.
_LINEAR = {"weight"}, {"bias"}
_BATCH_NORM = {"running_mean", "running_var"}, {"weight", "bias", "num_batches_tracked"}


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


def read(path: Path, activations: Sequence[str] | None = None) -> Network | Mlp:
    """Read our own file or a plain state dict. `activations`, one for each matrix, override what the file says."""
    safetensors = _library()
    with metadata.reading(path):
        try:
            with safetensors.safe_open(path, "numpy") as file:
                details = metadata.from_strings(file.metadata() or {})
                layers, number_type = _layers(file, details.get("activations") if activations is None else activations)
        except AffineLogicError:
            raise
        except (safetensors.SafetensorError, OSError, ValueError, TypeError, AttributeError) as error:
            raise AffineLogicError(f"the file is damaged, or is not a network in safetensors: {error}") from None
        return imported(layers, details, number_type)


def _layers(file: Any, given: Sequence[str] | None) -> tuple[list[dense.Affine], str | None]:
    modules = _modules(file.keys())
    matrices = [name for name, keys in modules.items() if "running_mean" not in keys]
    activations = dict(zip(matrices, checked_activations(given, max(len(matrices), 1)), strict=False))
    layers: list[dense.Affine] = []
    number_types, waiting, previous = set(), "identity", "0"
    for name, keys in modules.items():
        tensors = {part: file.get_tensor(key) for part, key in keys.items()}
        # In a Sequential, a gap in the numbers shows whether an activation stands before a normalisation.
        if (name in activations or _index(name) > _index(previous) + 1) and waiting != "identity":
            layers, waiting = activated(layers, waiting), "identity"
        if name in activations:
            layer = linear(tensors["weight"], tensors.get("bias", np.zeros(tensors["weight"].shape[:1])))
            layers.append(layer._replace(weights=layer.weights.T.tocsr()))
            number_types.add(tensors["weight"].dtype.name.replace("int8", "int32"))  # int8 is summed in int32
            waiting = activations[name]
        else:
            statistics = tensors["running_mean"], tensors["running_var"], _EPSILON
            layers += normalisation(*statistics, tensors.get("weight", 1), tensors.get("bias", 0))
        previous = name
    if given is None and layers:
        logging.getLogger("affinelogic").warning(
            "warning: a state dict does not hold its activations; the layers are taken in the order %s, with ReLU "
            "between them and nothing after the last",
            listing(map(ascii, modules)),
        )
    return layers if waiting == "identity" else activated(layers, waiting), one_type(number_types)


def _modules(keys: Iterable[str]) -> dict[str, dict[str, str]]:
    """Group the keys by module. The file forgets their order, so it is taken from their names."""
    modules: dict[str, dict[str, str]] = {}
    for key in keys:
        name, _, part = key.rpartition(".")
        modules.setdefault(name, {})[part] = key
    for parts in modules.values():
        if not any(needed <= parts.keys() <= needed | optional for needed, optional in (_LINEAR, _BATCH_NORM)):
            raise AffineLogicError(
                f"{listing(parts.values())}: not a Linear or a BatchNorm1d; export the model as ONNX"
            )
    return {name: modules[name] for name in sorted(modules, key=_position)}


def _position(name: str) -> tuple[int, list[Any]]:
    """Sort input layers first and output layers last, and otherwise by name, with fc2 before fc10."""
    words = set(re.findall("[a-z]+", name.lower()))
    rank = bool(words & {"out", "output", "head", "final", "last", "classifier"}) - bool(
        words & {"in", "input", "first"}
    )
    return rank, [int(part) if index % 2 else part for index, part in enumerate(re.split("([0-9]{1,9})", name))]


def _index(name: str) -> int:
    if not (index := name.rpartition(".")[2]).isdecimal():
        raise AffineLogicError("the names don't show where the batch normalisation stands; export the model as ONNX")
    return int(index)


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
