import json

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from scipy import sparse

import affinelogic as al
from tests.matrices import augmented, by_hand, dense, every_row, random_network

node = helper.make_node


def in_runtime(path, rows):
    return onnxruntime.InferenceSession(path).run(None, {"input": rows})[0]


def foreign(path, nodes, shape=(1, 2), **constants):
    tensors = [
        numpy_helper.from_array(value if isinstance(value, np.ndarray) else np.float32(value), name)
        for name, value in constants.items()
    ]
    ports = [
        [helper.make_tensor_value_info(*port)]
        for port in (("input", TensorProto.FLOAT, shape), ("y", TensorProto.FLOAT, None))
    ]
    graph = helper.make_graph(nodes, "foreign", *ports, tensors)
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]), path)
    return path


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("head", ["relu", "identity"])
def test_onnx_runtime_computes_the_same(dtype, head, tmp_path):
    network, rows = random_network(2, (4, 4, 4, 3), head), every_row(4)
    al.save(network, tmp_path / "n.onnx", dtype=dtype)
    assert in_runtime(tmp_path / "n.onnx", rows.astype(dtype)).tolist() == by_hand(network, rows)


def test_the_file_is_plain_and_carries_names_and_the_unit_map(tmp_path):
    network = al.compile("adder:2")
    al.save(network, tmp_path / "n.onnx")
    model = onnx.load(tmp_path / "n.onnx")
    onnx.checker.check_model(model, full_check=True)
    assert {step.op_type for step in model.graph.node} == {"Gemm", "Relu"}
    assert (model.ir_version, model.opset_import[0].version) == (7, 13)
    details = {entry.key: json.loads(entry.value) for entry in model.metadata_props}
    assert details["inputs"] == ["a[0]", "a[1]", "b[0]", "b[1]"]
    assert details["unit_map"] == al.unit_map(network)


def test_a_network_beyond_float32_is_written_in_float64(tmp_path):
    al.save(al.Network.from_matrices([augmented([[2**30 + 1]], [0])]), tmp_path / "n.onnx")
    assert in_runtime(tmp_path / "n.onnx", np.ones((1, 1))).tolist() == [[2**30 + 1]]


@pytest.mark.parametrize("suffix", [".onnx", ".safetensors"])
def test_too_large_a_network_is_refused_before_it_is_made_dense(suffix, tmp_path):
    network = al.Network.from_matrices([sparse.eye_array(300_001, dtype=int)])
    with pytest.raises(al.AffineLogicError, match=r"take 335.3 GiB.*sparse=True"):
        al.save(network, tmp_path / f"n{suffix}")


def test_a_foreign_model_with_integer_weights_is_a_network(tmp_path):
    nodes = [
        node("Flatten", ["input"], ["x"]),
        node("Transpose", ["w"], ["wt"]),
        node("MatMul", ["x", "wt"], ["p"]),
        node("Add", ["b", "p"], ["q"]),
        node("Relu", ["q"], ["h"]),
        node("Constant", [], ["v"], value=numpy_helper.from_array(np.float32([[2], [-4]]))),
        node("Gemm", ["h", "v", "c"], ["y"], alpha=0.5, beta=3.0),
    ]
    path = foreign(tmp_path / "n.onnx", nodes, (1, 2, 1), w=[[1, 2], [3, 4]], b=[0, -1], c=[1])
    assert dense(al.load(path)) == [[[1, 3, 0], [2, 4, 0], [0, -1, 1]], [[1, 0], [-2, 0], [3, 1]]]


def test_a_trained_model_computes_what_onnx_runtime_does(tmp_path):
    nodes = [
        node("Sub", ["input", "mean"], ["x"]),
        node("Gemm", ["x", "w", "b"], ["p"], transB=1),
        node("Tanh", ["p"], ["h"]),
        node("Relu", ["h"], ["g"]),
        node("MatMul", ["g", "v"], ["q"]),
        node("Sigmoid", ["q"], ["y"]),
    ]
    path = foreign(
        tmp_path / "n.onnx", nodes, ("n", 2), mean=0.5, w=[[0.3, -2], [1, 0.7]], b=[0.1, 0.2], v=[[1.5], [-1]]
    )
    assert al.load(path)(every_row(2)) == pytest.approx(in_runtime(path, np.float32(every_row(2))), abs=1e-6)


PRODUCT = node("MatMul", ["input", "w"], ["p"])


@pytest.mark.parametrize(
    ("nodes", "shape"),
    [
        ([PRODUCT, node("Add", ["p", "column"], ["y"])], (1, 2)),
        ([PRODUCT, node("Reshape", ["p", "tall"], ["q"]), node("Add", ["q", "row"], ["y"])], (1, 2)),
        ([node("Constant", [], ["c"], value_floats=[1.0, 2.0]), PRODUCT, node("Sub", ["c", "p"], ["y"])], ("n", 2)),
        ([node("Gemm", ["input", "w"], ["y"], transA=1, alpha=0.3)], (2, 1)),
        (
            [node("Sub", ["input", "column"], ["x"]), node("MatMul", ["x", "w"], ["p"]), node("Flatten", ["p"], ["y"])],
            (1, 2, 2),
        ),
        ([node("Transpose", ["input"], ["x"]), node("MatMul", ["x", "w"], ["p"]), node("Relu", ["p"], ["y"])], (2, 3)),
        ([PRODUCT, node("Div", ["p", "row"], ["q"]), node("Gather", ["q", "back"], ["y"], axis=1)], (1, 2)),
        ([PRODUCT, node("Softmax", ["p"], ["q"]), node("Gather", ["q", "back"], ["y"], axis=1)], (1, 2)),
        ([node("MatMul", ["input", "row"], ["y"])], (None, None)),
        ([node("Add", ["input", "large"], ["p"]), node("Sub", ["p", "large"], ["y"])], (1, 2)),
    ],
)
def test_shapes_broadcasting_and_rounding_are_onnx_runtimes(nodes, shape, tmp_path):
    constants = {"w": [[1, 2], [3, -4]], "column": [[10], [20]], "row": [4, -1], "large": 2**24}
    path = foreign(tmp_path / "n.onnx", nodes, shape, tall=np.array([2, 1]), back=np.array([1, 0]), **constants)
    network = al.load(path)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3  # it warns of each unused constant
    session = onnxruntime.InferenceSession(path, options)
    for row in np.float32(every_row(len(network.inputs))):
        given = row.reshape([size if isinstance(size, int) else -1 if place else 1 for place, size in enumerate(shape)])
        assert network(row) == pytest.approx(session.run(None, {"input": given})[0].ravel(), abs=1e-6)


def test_a_model_that_rounds_in_its_own_type_is_not_proved(tmp_path):
    nodes = [node("Gemm", ["input", "w", "b"], ["p"]), node("Relu", ["p"], ["h"]), node("Sub", ["h", "b"], ["y"])]
    path = foreign(tmp_path / "n.onnx", nodes, ("n", 1), w=[[1]], b=[2**24])
    assert in_runtime(path, np.float32([[1]])).tolist() == [[0]]
    verdict = al.verify(path, "y = a")
    assert verdict.counterexample == {"a": 1} and "Rounding decides" in verdict.notes[0]


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([node("Elu", ["input"], ["y"], "last")], "Elu 'last'"),
        ([node("Relu", ["input"], ["h"]), node("Add", ["h", "input"], ["y"])], "joins two branches"),
        ([node("MatMul", ["w", "input"], ["y"])], "MatMul"),
        ([node("MatMul", ["input", "w"], ["y"])], "has 2 values, not the 3"),
        ([node("Dropout", ["input", "half", "yes"], ["y"])], "training mode"),
        ([node("Softmax", ["input"], ["y"], axis=0)], "does not compare the two classes"),
        ([node("Mul", ["input", "half"], ["h"]), node("Cast", ["h"], ["y"], to=TensorProto.INT64)], "cuts off"),
    ],
)
def test_what_is_no_plain_perceptron_is_refused_by_name(nodes, message, tmp_path):
    with pytest.raises(al.AffineLogicError, match=message):
        al.load(foreign(tmp_path / "n.onnx", nodes, w=[[1]] * 3, half=0.5, yes=np.array(True)))
