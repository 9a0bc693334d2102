"""The layers of a multilayer perceptron, found by following an ONNX graph from its input to its output.

A tensor that depends on the input is held as the layers that lead to it, and an array of the tensor's shape that says
which unit of the last layer stands in each place. Nodes that only move values are run on that array, and nodes on
constants are run as they are, both by ONNX's own reference implementation. Importing this module imports `onnx`.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray
from scipy import sparse

from affinelogic.errors import AffineLogicError
from affinelogic.formats.networks.dense import Affine
from affinelogic.formats.networks.imported import activated, elementwise, linear, normalisation, one_type, second_class

MAX_VALUES = 1 << 23  # in one tensor of a batch; each takes 8 bytes here, whatever the size of the file

_ACTIVATIONS = {"Relu": "relu", "Tanh": "tanh", "Sigmoid": "sigmoid"}
_ARITHMETIC = ("Add", "Sub", "Mul", "Div")
_MOVES = ("Flatten", "Reshape", "Squeeze", "Unsqueeze", "Transpose", "Gather", "Slice")
_ON_CONSTANTS = (*_MOVES, *_ARITHMETIC, "Constant", "Identity", "Cast", "Concat", "Shape", "Sqrt", "Neg")


class _Tensor(NamedTuple):
    layers: list[Affine]
    places: NDArray[np.int64]
    """In each place, `unit * batch + row`."""
    number_type: str
    classes: bool = False
    """Whether the last layer gives the probabilities of two classes."""


def layers_of(model: onnx.ModelProto) -> tuple[list[Affine], str | None]:
    """Return the model's layers and the number type that they run in."""
    graph = model.graph
    constants = {tensor.name for tensor in graph.initializer}
    inputs = [value for value in graph.input if value.name not in constants]
    outputs = list(graph.output)
    if len(outputs) == 2 and "label" in outputs[0].name and "probabilit" in outputs[1].name:  # from scikit-learn
        del outputs[0]
    if len(inputs) != 1 or len(outputs) != 1:
        raise AffineLogicError(
            f"a multilayer perceptron has one input tensor and one output tensor, "
            f"and this model has {len(inputs)} and {len(outputs)}"
        )
    failures = []
    for shape, batch in _input_shapes(graph, inputs[0]):
        try:
            return _Walk(model, batch, outputs[0].name).run(inputs[0], shape)
        except ValueError as error:
            failures.append(error)
    raise failures[0] if failures else AffineLogicError("the model's input needs a fixed width")


def _input_shapes(graph: onnx.GraphProto, value: onnx.ValueInfoProto) -> Iterator[tuple[list[int], int]]:
    """Yield the ways to read the input, each as its shape and the number of rows in it.

    An open batch gets one row, and an open width is one of the sides of the first weights.
    """
    dimensions = value.type.tensor_type.shape.dim
    sizes = [max(dimension.dim_value, 0) for dimension in dimensions] or [0, 0]
    widths = sizes[-1:]
    if not (dimensions and dimensions[-1].HasField("dim_value") and dimensions[-1].dim_value >= 0):
        matrices = {tensor.name: tensor.dims for tensor in graph.initializer if len(tensor.dims) in (1, 2)}
        products = (node for node in graph.node if node.op_type in ("Gemm", "MatMul"))
        widths = next((matrices[name] for node in products for name in node.input[:2] if name in matrices), [])
    for width in widths:
        shape = [size or 1 for size in sizes[:-1]] + [width]
        if len(shape) > 1 and shape[0] > 1:
            yield shape, shape[0]
        yield shape, 1


class _Walk:
    """One attempt to read the graph, for a batch of so many rows."""

    def __init__(self, model: onnx.ModelProto, batch: int, output: str) -> None:
        self.graph, self.batch, self.output = model.graph, batch, output
        self.opsets = {opset.domain: opset.version for opset in model.opset_import}
        self.values: dict[str, Any] = {tensor.name: tensor for tensor in self.graph.initializer}
        self.number_types: set[str] = set()

    def run(self, value: onnx.ValueInfoProto, shape: list[int]) -> tuple[list[Affine], str | None]:
        places = self._fresh(shape)
        number_type = onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type).name
        self.values[value.name] = _Tensor([], places, number_type)
        self.width = places.size // self.batch
        for node in self._needed_nodes():
            self.values[node.output[0]] = self._follow(node)
        result = self.values[self.output]
        if not isinstance(result, _Tensor):
            raise AffineLogicError("the model's output does not depend on its input")
        if result.classes and self._units(result.places).tolist() == [0, 1]:
            result = result._replace(places=self._fresh([self.batch, 1]) + self.batch)
        return self._in_order(result), one_type(self.number_types)

    def _needed_nodes(self) -> list[onnx.NodeProto]:
        names, nodes = {self.output}, []
        for node in reversed(self.graph.node):
            if names.intersection(node.output[1:]):
                raise _unsupported(node, "with several results")
            if names.intersection(node.output):
                names.update(name for name in node.input if name)
                nodes.append(node)
        return nodes[::-1]

    def _follow(self, node: onnx.NodeProto) -> Any:
        operands: list[Any] = [self.values[name] if name else None for name in node.input]
        operands = [onnx.numpy_helper.to_array(x) if isinstance(x, onnx.TensorProto) else x for x in operands]
        options = {option.name: onnx.helper.get_attribute_value(option) for option in node.attribute}
        tensors = [operand for operand in operands if isinstance(operand, _Tensor)]
        operator = node.op_type if node.domain in ("", "ai.onnx", "ai.onnx.ml") else ""
        if not tensors and operator not in _ON_CONSTANTS:
            raise _unsupported(node, "on constants")
        if not tensors or operator == "Shape":
            return self._reference(node, operands)
        if len(tensors) > 1:
            return self._both_classes(node, tensors)
        x = tensors[0]
        if operator in ("Gemm", "MatMul") and operands[0] is x:
            return self._product(x, *operands[1:], **options)
        if operator in _ARITHMETIC:
            return self._arithmetic(node, x, operands)
        if operands[0] is not x:
            raise _unsupported(node, "with the values in that place")
        if operator in _MOVES:
            return x._replace(places=self._reference(node, operands))
        if operator in _ACTIVATIONS:
            return self._activated(x, _ACTIVATIONS[operator])
        if options.get("training_mode") or (operator == "Dropout" and len(operands) > 2 and operands[2]):
            raise _unsupported(node, "in training mode", "call model.eval() before you export it")
        return self._other(node, operator, x, operands[1:], options)

    def _other(self, node: Any, operator: str, x: _Tensor, constants: list[Any], options: dict[str, Any]) -> _Tensor:
        if operator in ("Identity", "Dropout", "ZipMap"):
            return x
        if operator == "Cast":
            return self._cast(node, x, onnx.helper.tensor_dtype_to_np_dtype(options["to"]))
        if operator == "Scaler":
            return self._scaled(self._scaled(x, 1, -np.array(options["offset"])), np.array(options["scale"]), 0)
        if operator == "BatchNormalization":
            scale, shift, mean, variance = constants
            channels = (-1,) + (1,) * (x.places.ndim - 2)
            for weights, bias, _ in normalisation(mean, variance, options.get("epsilon", 1e-5), scale, shift):
                x = self._scaled(x, weights.diagonal().reshape(channels), bias.reshape(channels))
            return x
        if operator == "Greater":
            return self._activated(self._scaled(x, 1, -constants[0].astype(np.float64)), "step")
        if operator in ("Softmax", "ArgMax") or (operator == "LogSoftmax" and node.output[0] == self.output):
            return self._classified(node, x, options)
        raise _unsupported(node, "of this kind")

    def _reference(self, node: onnx.NodeProto, operands: list[Any]) -> Any:
        if node.op_type == "Identity":
            return operands[0]
        from onnx.reference import ReferenceEvaluator

        arrays = {name: x.places if isinstance(x, _Tensor) else x for name, x in zip(node.input, operands, strict=True)}
        sizes = [np.size(array) for array in arrays.values() if array is not None]
        if node.op_type == "Gather":
            _check_size(sizes[0] * sizes[-1] // max(np.shape(arrays[node.input[0]]), default=1))
        elif node.op_type == "Concat":
            _check_size(max(sizes) * len(operands))
        elif node.op_type in _ARITHMETIC:
            _check_size(math.prod(np.broadcast_shapes(*map(np.shape, operands))))
        try:
            return np.asarray(ReferenceEvaluator(node, opsets=self.opsets).run(None, arrays)[0])
        except (RuntimeError, AssertionError, AttributeError) as error:
            raise ValueError(f"{node.op_type} {node.name!r} fails: {error}") from None

    def _product(
        self,
        x: _Tensor,
        weights: NDArray[Any],
        bias: NDArray[Any] | None = None,
        alpha: float = 1.0,
        beta: float = 1.0,
        transA: int = 0,
        transB: int = 0,
        broadcast: int = 1,
    ) -> _Tensor:
        places = x.places.T if transA else x.places
        matrix = linear(weights[:, None] if weights.ndim == 1 else weights).weights
        matrix = matrix.T.tocsr() if transB else matrix
        if places.shape[-1:] != matrix.shape[:1]:
            raise AffineLogicError(f"a row has {places.shape[-1]} values, not the {matrix.shape[0]} that are weighed")
        if math.prod(places.shape[:-1]) % self.batch:
            raise AffineLogicError("the model adds up the rows of a batch")
        result = self._fresh(places.shape[:-1] + matrix.shape[1:] * (weights.ndim == 2))
        if (copies := math.prod(places.shape[:-1]) // self.batch) != 1:
            _check_size(copies * matrix.nnz)
            matrix = sparse.kron(sparse.eye_array(copies), matrix, "csr")
        y = self._then(x._replace(places=places), matrix, result)
        if math.frexp(alpha)[0] == 0.5:  # a power of two changes no rounding
            y.layers[-1] = y.layers[-1]._replace(weights=y.layers[-1].weights * alpha)
        else:
            y = self._scaled(y, alpha, 0)
        return y if bias is None else self._scaled(y, 1, beta * bias.astype(np.float64))

    def _arithmetic(self, node: onnx.NodeProto, x: _Tensor, operands: list[Any]) -> _Tensor:
        first = operands[0] is x
        constant = operands[first].astype(np.float64)
        if node.op_type == "Add":
            return self._scaled(x, 1, constant)
        if node.op_type == "Sub":
            return self._scaled(x, 1, -constant) if first else self._scaled(x, -1, constant)
        if node.op_type == "Mul":
            return self._scaled(x, constant, 0)
        if not first or not constant.all() or "float" not in x.number_type:
            raise _unsupported(node, "that is not a product")
        return self._scaled(x, 1 / constant, 0)

    def _scaled(self, x: _Tensor, scale: Any, shift: Any) -> _Tensor:
        """Return `scale * x + shift`, with ONNX's broadcasting."""
        shape = np.broadcast_shapes(x.places.shape, np.shape(scale), np.shape(shift))
        result = self._fresh(shape)
        x = x._replace(places=np.broadcast_to(x.places, shape))
        layer = elementwise(*(self._shared(np.broadcast_to(array, shape)) for array in (scale, shift)))
        last = x.layers[-1] if x.layers else None
        is_bias = last and last.activation == "identity" and not last.bias.any() and np.all(scale == 1)
        layers = self._in_order(x) if is_bias else self._then(x, layer.weights, result).layers
        return _Tensor([*layers[:-1], layers[-1]._replace(bias=layer.bias)], result, x.number_type)

    def _activated(self, x: _Tensor, activation: str) -> _Tensor:
        self.number_types.add(x.number_type)
        return _Tensor(activated(self._in_order(x), activation), self._fresh(x.places.shape), x.number_type)

    def _cast(self, node: onnx.NodeProto, x: _Tensor, target: np.dtype[Any]) -> _Tensor:
        on_bits = not x.layers or x.layers[-1].activation == "step"
        if not on_bits and not np.can_cast(x.number_type, target):
            if "float" not in target.name:
                raise _unsupported(node, "that cuts off fractions")
            self.number_types.add(target.name)
        return x._replace(number_type=target.name)

    def _classified(self, node: onnx.NodeProto, x: _Tensor, options: dict[str, Any]) -> _Tensor:
        layer = second_class(len(self._units(x.places)))
        is_label = node.op_type == "ArgMax"
        axis = options.get("axis", 0 if is_label else -1 if self.opsets[""] >= 13 else 1) % x.places.ndim
        if x.places.shape[axis] != 2 or (axis == 0 and self.batch > 1) or options.get("select_last_index"):
            raise _unsupported(node, "that does not compare the two classes")
        if not is_label:
            both = self._then(x, sparse.hstack([-layer.weights, layer.weights], "csr"), self._fresh(x.places.shape))
            return self._activated(both, "sigmoid")._replace(classes=True)
        shape = x.places.shape[:axis] + (1,) * options.get("keepdims", 1) + x.places.shape[axis + 1 :]
        return self._activated(self._then(x, layer.weights, self._fresh(shape)), "step")

    def _both_classes(self, node: onnx.NodeProto, tensors: list[_Tensor]) -> _Tensor:
        """Read the one join that is allowed: scikit-learn puts 1 - p beside p, the probability of the second class."""
        rest, p = tensors[0], tensors[-1]
        if node.op_type == "Concat" and len(node.input) == 2 and p.places.shape == (self.batch, 1) and p.layers:
            shared = len(rest.layers) == len(p.layers) + 1 and rest.layers[-2] is p.layers[-1]
            if shared and p.layers[-1].activation == "sigmoid":
                weights, bias, activation = rest.layers[-1]
                if (weights.toarray().tolist(), bias.tolist(), activation) == ([[-1]], [1], "identity"):
                    *layers, (weights, bias, _) = self._in_order(p)  # 1 - sigmoid(t) = sigmoid(-t)
                    layers.append(Affine(sparse.hstack([-weights, weights], "csr"), np.append(-bias, bias), "sigmoid"))
                    return _Tensor(layers, self._fresh([self.batch, 2]), p.number_type, classes=True)
        raise _unsupported(node, "that joins two branches")

    def _then(self, x: _Tensor, matrix: sparse.csr_array, places: NDArray[np.int64]) -> _Tensor:
        """Return the product of a row of `x` and a matrix, as a new layer."""
        self.number_types.add(x.number_type)
        if (choice := self._choice(x)) is not None:
            matrix = choice @ matrix
        return _Tensor([*x.layers, Affine(matrix, np.zeros(matrix.shape[1]), "identity")], places, x.number_type)

    def _in_order(self, x: _Tensor) -> list[Affine]:
        """Return layers whose last one has a unit for each value in a row of `x`."""
        *layers, last = x.layers or [elementwise(1, np.zeros(self.width))]
        if self._choice(x) is not None:
            units = self._units(x.places)
            last = Affine(last.weights[:, units], last.bias[units], last.activation)
        return [*layers, last]

    def _choice(self, x: _Tensor) -> sparse.csr_array | None:
        """Return the matrix from the last layer's units to a row of `x`, or None if they are the same."""
        units, width = self._units(x.places), len(x.layers[-1].bias) if x.layers else self.width
        return None if np.array_equal(units, np.arange(width)) else sparse.eye_array(width, format="csr")[:, units]

    def _units(self, places: NDArray[np.int64]) -> NDArray[np.int64]:
        units, rows = np.divmod(places, self.batch)
        self._shared(rows.reshape(self.batch, -1 if rows.size else 0) - np.arange(self.batch)[:, None])
        return self._shared(units)

    def _shared(self, array: NDArray[Any]) -> NDArray[Any]:
        """Return the first row of the batch, which all the others must equal."""
        rows = array.reshape(self.batch, array.size // self.batch)
        if self.batch > 1 and (rows != rows[0]).any():
            raise AffineLogicError("the model does not treat the rows of a batch alike")
        return rows[0]

    def _fresh(self, shape: Any) -> NDArray[np.int64]:
        """Return the places of a new layer's units, in order."""
        _check_size(size := math.prod(shape))
        return np.arange(size).reshape(size // self.batch, self.batch).T.reshape(shape)


def _check_size(values: int) -> None:
    if values > MAX_VALUES:
        raise AffineLogicError(f"a tensor has {values:,} values, and the limit is {MAX_VALUES:,}")


def _unsupported(node: onnx.NodeProto, kind: str, advice: str = "") -> AffineLogicError:
    advice = advice or f"the model must be a chain of linear layers and {', '.join(_ACTIVATIONS)}"
    return AffineLogicError(f"can't read a node {kind} ({node.op_type} {node.name!r}); {advice}")
