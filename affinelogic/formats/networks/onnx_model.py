"""Writes ONNX with only Gemm and Relu nodes, and reads any plain multilayer perceptron."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from affinelogic.errors import AffineLogicError
from affinelogic.extras import require
from affinelogic.files import replacing
from affinelogic.formats.networks import dense, metadata
from affinelogic.formats.networks.imported import imported
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network

# Old enough for every runtime and verifier.
IR_VERSION = 7
OPSET = 13
MAX_BYTES = 2**31 - 1  # the limit of a protocol buffer
_BYTES_A_LAYER = 512  # room for the names and shapes of a layer's nodes and tensors

_OPERATORS = {"relu": "Relu", "tanh": "Tanh", "sigmoid": "Sigmoid"}


def write(network: Network | Mlp, path: Path, dtype: str | None = None) -> None:
    number_type = dense.export_type(network, dtype, ("float16", "float32", "float64"))
    layers = list(dense.affine_layers(network))
    _checked_size(layers, number_type)  # before the metadata, which take long to make
    data = serialized(layers, number_type, "batch", metadata.as_strings(metadata.for_export(network)))
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def _checked_size(layers: Sequence[dense.Affine], dtype: str) -> int:
    numbers = sum((layer.weights.shape[0] + 1) * len(layer.bias) for layer in layers)
    size = numbers * np.dtype(dtype).itemsize + _BYTES_A_LAYER * len(layers)
    dense.check_size(size, MAX_BYTES, "an ONNX file")
    return size


def serialized(layers: Sequence[dense.Affine], dtype: str, batch: int | str, strings: Mapping[str, str]) -> bytes:
    """Return the bytes of the file. `batch` is the number of input rows, or a name if any number is allowed."""
    helper, number_type = require("onnx", "onnx").helper, np.dtype(dtype)
    size = _checked_size(layers, dtype) + sum(map(len, strings.values()))
    dense.check_size(size, MAX_BYTES, "an ONNX file, with its metadata,")

    element = helper.np_dtype_to_tensor_dtype(number_type)
    graph = helper.make_graph(
        [],
        "affinelogic",
        [helper.make_tensor_value_info("input", element, [batch, layers[0].weights.shape[0]])],
        [helper.make_tensor_value_info("output", element, [batch, len(layers[-1].bias)])],
    )
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model(graph, ir_version=IR_VERSION, opset_imports=opsets, producer_name="affinelogic")
    helper.set_model_props(model, strings)
    _add_layers(model.graph, layers, number_type)
    return model.SerializeToString()


def _add_layers(graph: Any, layers: Sequence[dense.Affine], number_type: np.dtype[Any]) -> None:
    make_node, element = require("onnx", "onnx").helper.make_node, graph.input[0].type.tensor_type.elem_type
    stored, current = number_type.newbyteorder("<"), "input"
    for number, layer in enumerate(layers, 1):
        tensors = {f"weight{number}": layer.transposed(stored), f"bias{number}": layer.bias.astype(stored)}
        for name, array in tensors.items():
            graph.initializer.add(name=name, data_type=element, dims=array.shape, raw_data=array.tobytes())
        node = make_node("Gemm", [current, *tensors], [f"sum{number}"], f"gemm{number}", alpha=1.0, beta=1.0, transB=1)
        graph.node.append(node)
        if layer.activation != "identity":
            name = f"{layer.activation}{number}"
            graph.node.append(make_node(_OPERATORS[layer.activation], node.output, [f"units{number}"], name))
        current = graph.node[-1].output[0]
    graph.node[-1].output[0] = "output"


def read(path: Path) -> Network | Mlp:
    onnx = require("onnx", "onnx")
    with metadata.reading(path), _damage_reported():
        return from_model(onnx.load(path, format="protobuf"))


def from_model(model: Any) -> Network | Mlp:
    """Read an `onnx.ModelProto`."""
    from affinelogic.formats.networks.onnx_graph import layers_of

    with _damage_reported():
        details = metadata.from_strings({entry.key: entry.value for entry in model.metadata_props})
        layers, number_type = layers_of(model)
        return imported(layers, details, number_type)


@contextmanager
def _damage_reported() -> Iterator[None]:
    malformed = require("google.protobuf.message", "onnx").Error, require("onnx", "onnx").checker.ValidationError
    try:
        yield
    except AffineLogicError:
        raise
    except (*malformed, OSError, ValueError, TypeError, LookupError, ArithmeticError) as error:
        raise AffineLogicError(f"the file is damaged, or is not an ONNX model: {error}") from None
