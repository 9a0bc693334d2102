"""Writes ONNX with only Gemm and Relu nodes, and reads any plain multilayer perceptron."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affinelogic.errors import AffineLogicError
from affinelogic.extras import require
from affinelogic.files import replacing
from affinelogic.formats.networks import dense, metadata
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network

# Old enough for every runtime and verifier.
IR_VERSION = 7
OPSET = 13
MAX_BYTES = 2**31 - 1  # the limit of a protocol buffer
_BYTES_A_LAYER = 512  # room for the names and shapes of a layer's nodes and tensors

_OPERATORS = {"relu": "Relu", "tanh": "Tanh", "sigmoid": "Sigmoid"}
_ACTIVATIONS = {operator: activation for activation, operator in _OPERATORS.items()}
_SHAPE_ONLY = ("Identity", "Flatten", "Reshape", "Dropout")


def write(network: Network | Mlp, path: Path, dtype: str | None = None) -> None:
    data = serialized(network, dtype)
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def serialized(network: Network | Mlp, dtype: str | None = None, batch: int | str = "batch") -> bytes:
    """Return the bytes of the file. `batch` is the number of input rows, or a name if any number is allowed."""
    helper = require("onnx", "onnx").helper
    number_type = np.dtype(dense.export_type(network, dtype, ("float16", "float32", "float64")))
    size = dense.dense_bytes(network, number_type.itemsize) + _BYTES_A_LAYER * len(network.activations)
    dense.check_size(size, MAX_BYTES, "an ONNX file")
    strings = metadata.as_strings(metadata.for_export(network))
    dense.check_size(size + sum(map(len, strings.values())), MAX_BYTES, "an ONNX file, with its metadata,")

    element = helper.np_dtype_to_tensor_dtype(number_type)
    graph = helper.make_graph(
        [],
        "affinelogic",
        [helper.make_tensor_value_info("input", element, [batch, len(network.inputs)])],
        [helper.make_tensor_value_info("output", element, [batch, len(network.outputs)])],
    )
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model(graph, ir_version=IR_VERSION, opset_imports=opsets, producer_name="affinelogic")
    helper.set_model_props(model, strings)
    _add_layers(model.graph, network, number_type)
    return model.SerializeToString()


def _add_layers(graph: Any, network: Network | Mlp, number_type: np.dtype[Any]) -> None:
    make_node, element = require("onnx", "onnx").helper.make_node, graph.input[0].type.tensor_type.elem_type
    stored, current = number_type.newbyteorder("<"), "input"
    for number, layer in enumerate(dense.affine_layers(network), 1):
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
    protobuf = require("google.protobuf.message", "onnx")
    with metadata.reading(path):
        try:
            model = onnx.load(path, format="protobuf")
            details = metadata.from_strings({entry.key: entry.value for entry in model.metadata_props})
            return dense.imported(_Chain(onnx, model.graph).layers, details)
        except AffineLogicError:
            raise
        except (protobuf.Error, onnx.checker.ValidationError, OSError, ValueError, TypeError, LookupError) as error:
            raise AffineLogicError(f"the file is damaged, or is not an ONNX model: {error}") from None


class _Chain:
    """The layers of a graph in which each node works on the result of the one before, and on constants."""

    def __init__(self, onnx: Any, graph: Any) -> None:
        self.layers: list[dense.Affine] = []
        self._onnx = onnx
        self._constants = {tensor.name: tensor for tensor in graph.initializer}
        inputs = [value for value in graph.input if value.name not in self._constants]
        if len(inputs) != 1 or len(graph.output) != 1:
            raise AffineLogicError(
                f"a plain multilayer perceptron has one input tensor and one output tensor, "
                f"and this model has {len(inputs)} and {len(graph.output)}"
            )
        self._current = inputs[0].name
        self._input_sizes = [dimension.dim_value for dimension in inputs[0].type.tensor_type.shape.dim]
        for node in graph.node:
            self._follow(node)
        if self._current != graph.output[0].name:
            raise AffineLogicError("the model's output is not the result of its last node")

    def _follow(self, node: Any) -> None:
        options = {option.name: self._onnx.helper.get_attribute_value(option) for option in node.attribute}
        operands = [name for name in node.input if name]
        variables = [name for name in operands if name not in self._constants]
        if not variables:
            self._constants[node.output[0]] = self._constant_of(node, options)
        elif variables == [self._current]:
            self._apply(node, options, [None if name in variables else self._array(name) for name in operands])
            self._current = node.output[0]
        else:
            raise _unsupported(node, "that joins or branches")

    def _constant_of(self, node: Any, options: dict[str, Any]) -> Any:
        if node.op_type == "Constant" and "value" in options:
            return options["value"]
        if node.op_type == "Identity":
            return self._constants[node.input[0]]
        if node.op_type == "Transpose":
            return self._onnx.numpy_helper.from_array(self._array(node.input[0]).transpose(options.get("perm")))
        raise _unsupported(node, "on constants")

    def _array(self, name: str) -> NDArray[Any]:
        return self._onnx.numpy_helper.to_array(self._constants[name])

    def _apply(self, node: Any, options: dict[str, Any], operands: list[Any]) -> None:
        """`operands` are the node's constants, with None for the current values."""
        operator = node.op_type if node.domain in ("", "ai.onnx") else None
        if operator in ("Gemm", "MatMul") and operands[0] is None and not options.get("transA"):
            weights = dense.compact(operands[1])
            weights = (weights.T.tocsr() if options.get("transB") else weights) * options.get("alpha", 1.0)
            self._check_width(weights.shape[0])
            self.layers.append(dense.Affine(weights, np.zeros(weights.shape[1]), "identity"))
            if len(operands) == 3:
                self._shift(operands[2].astype(np.float64) * options.get("beta", 1.0))
        elif operator == "Add":
            self._shift(next(operand for operand in operands if operand is not None))
        elif operator == "Sub" and operands[0] is None:
            self._shift(-operands[1].astype(np.float64))
        elif operator in _ACTIVATIONS:
            self.layers.append(self._open_layer()._replace(activation=_ACTIVATIONS[operator]))
        elif operator not in _SHAPE_ONLY:
            raise _unsupported(node, "of this kind")

    def _shift(self, offset: NDArray[Any]) -> None:
        layer = self._open_layer()
        self.layers.append(layer._replace(bias=layer.bias + offset.astype(np.float64).ravel()))

    def _open_layer(self) -> dense.Affine:
        """Remove and return the last layer if it has no activation yet. Otherwise return an identity layer."""
        if self.layers and self.layers[-1].activation == "identity":
            return self.layers.pop()
        width = len(self.layers[-1].bias) if self.layers else self._declared_width()
        if not 0 < width <= MAX_BYTES >> 8:
            raise AffineLogicError("the model's input needs a fixed width")
        return dense.Affine(sparse.eye_array(width, format="csr"), np.zeros(width), "identity")

    def _check_width(self, width: int) -> None:
        if not self.layers and self._declared_width() not in (0, width):
            raise AffineLogicError(f"a row of the input has {self._declared_width()} values, not the {width} weighed")

    def _declared_width(self) -> int:
        """The size of the input without its batch dimension; 0 if the model leaves it open."""
        sizes = self._input_sizes[1:] or self._input_sizes
        return math.prod(sizes) if sizes else 0


def _unsupported(node: Any, kind: str) -> AffineLogicError:
    return AffineLogicError(
        f"can't read a node {kind} ({node.op_type} {node.name!r}); a plain multilayer perceptron is a chain of "
        f"Gemm, MatMul, Add, Sub, {', '.join(_ACTIVATIONS)}"
    )
