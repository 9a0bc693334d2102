import json
import operator
import re
from fractions import Fraction
from itertools import product

import numpy as np
import onnx
import onnxruntime
import pytest
import vnnlib
import z3

import affinelogic as al
from benchmarks.verifiers import boxes
from tests.commands import invoke

pytestmark = pytest.mark.usefixtures("without_rewiring")


def written(tmp_path, *arguments):
    result = invoke("property", *arguments, "-o", str(tmp_path / "p.vnnlib"), "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def over_the_reals(tmp_path):
    """What a complete verifier says, from the two files alone."""
    tensors = iter(onnx.load(tmp_path / "p.snapped.onnx").graph.initializer)
    solver = z3.Solver()
    solver.from_string((tmp_path / "p.vnnlib").read_text())
    values = None
    for node in onnx.load(tmp_path / "p.snapped.onnx").graph.node:
        if node.op_type == "Relu":
            values = [z3.If(value > 0, value, 0) for value in values]
        else:
            weights, bias = (onnx.numpy_helper.to_array(next(tensors)).tolist() for _ in range(2))
            values = values or [z3.Real(f"X_{index}") for index in range(len(weights[0]))]
            values = [
                z3.Sum([Fraction(w) * value for w, value in zip(row, values, strict=True)]) + Fraction(b)
                for row, b in zip(weights, bias, strict=True)
            ]
    solver.add([z3.Real(f"Y_{index}") == value for index, value in enumerate(values)])
    return str(solver.check())


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["xor", "y=1", "--fix", "a=1", "--fix", "b=1"], "unsat"),
        (["xor", "y=0", "--fix", "a=0", "--fix", "b=1", "--margin", "0.49"], "unsat"),
        (["xor", "y=1", "--fix", "a=1", "--margin", "0"], "sat"),
        (["half_adder", "sum=1", "carry=1"], "unsat"),
        (["counter", "carry=1"], "sat"),
        (["multiplier:2", "product=5"], "unsat"),
        (["multiplier:2", "product=6"], "sat"),
        (["multiplier:2", "product>=7", "--fix", "a<3"], "unsat"),
        (["multiplier:2", "product > 4", "product<=6", "--fix", "a!=3"], "sat"),
    ],
)
def test_the_answer_is_true_over_the_reals(arguments, expected, tmp_path):
    assert written(tmp_path, *arguments)["answer"] == expected
    assert (tmp_path / "p.answer").read_text().split()[0] == expected
    assert over_the_reals(tmp_path) == expected


def meets(tmp_path, rows, slack):
    """Whether ONNX Runtime's outputs meet the property on each row, with every bound loosened by `slack`."""
    inputs, outputs = boxes(tmp_path / "p.vnnlib")
    session = onnxruntime.InferenceSession(tmp_path / "p.snapped.onnx")
    values = np.array([np.append(row, session.run(None, {"input": row[None]})[0]) for row in np.float32(rows)])
    low, high = np.hstack([inputs, outputs])
    return ((low - slack <= values) & (values <= high + slack)).all(axis=1)


def test_the_witness_holds_in_onnx_runtime_and_so_does_its_neighbourhood(tmp_path):
    witness = written(tmp_path, "multiplier:4", "product=143")["witness"]
    assert sorted(witness.values()) == [11, 13]
    text = (tmp_path / "p.answer").read_text()
    row, outputs = (np.float32(re.findall(rf"\({letter}_\d+ (\S+?)\)", text)) for letter in "XY")
    assert outputs.tolist() == [143 >> bit & 1 for bit in range(8)] + [0]
    assert meets(tmp_path, abs(row - np.random.default_rng(0).uniform(0, 0.25, (20, 8))), 0).all()


@pytest.mark.parametrize("margin", [0.25, 0.49])
def test_unsat_survives_float32_and_its_tolerance_one_ulp_from_every_edge(margin, tmp_path):
    report = written(tmp_path, "divider:6", "remainder=30", "--fix", "b=7", "--margin", margin)
    slack = report["tolerance"]
    assert report["answer"] == "unsat" and slack >= 1e-4
    assert not re.search("sat", (tmp_path / "p.vnnlib").read_text())
    offsets = np.outer([-2, -1, -0.5, 0.5, 1, 1.5, 2], 0.5 ** np.array([2, 3, 7, 8]))
    edges = np.float32([*(0.5 + offsets.ravel()), 0.5, -slack, 0, 1, 1 + slack, margin + slack, 1 - margin - slack])
    edges = np.concatenate([edges, np.nextafter(edges, -9), np.nextafter(edges, 9)])
    random, rows = np.random.default_rng(0), []
    for position, edge in product(range(12), edges):
        for _ in range(3):
            rows.append(np.append(random.integers(0, 2, 6), [1.0, 1, 1, 0, 0, 0]))
            rows[-1][position] = edge
    assert not meets(tmp_path, rows, slack).any()
    # More than that: where the last output lets a row through, the network has seen bits.
    session, (low, high) = onnxruntime.InferenceSession(tmp_path / "p.snapped.onnx"), boxes(tmp_path / "p.vnnlib")[0]
    inside = [row for row in np.float32(rows) if ((low - slack <= row) & (row <= high + slack)).all()]
    outputs = np.vstack([session.run(None, {"input": row[None]})[0] for row in inside])
    passed = outputs[:, -1] <= 0.5 + slack
    assert 0 < passed.sum() < len(passed) and np.isin(outputs[passed, :-1], (0, 1)).all()


@pytest.mark.parametrize("suffix", [".npz", ".json"])
@pytest.mark.parametrize("relation", ["<", "<=", ">", ">=", "!="])
def test_bounds_on_words_are_pythons_with_hints_and_without(relation, suffix, tmp_path):
    compare = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "!=": operator.ne}[relation]
    al.save(al.compile("adder:2"), path := tmp_path / f"n{suffix}")
    for number in (0, 2, 3):
        report = written(tmp_path, path, f"sum{relation}{number}", "--fix", "a=1", "--fix", "b=1")
        assert report["answer"] == ("sat" if compare(2, number) else "unsat")


def test_a_solver_answers_where_there_are_too_many_rows(tmp_path):
    witness = written(tmp_path, "adder:24", "sum=1234567", "carry=1", "--fix", "a<2000000")["witness"]
    assert witness["a"] < 2000000 and witness["a"] + witness["b"] == 1234567 + 2**24
    assert written(tmp_path, "adder:24", "sum=1234567", "carry=1", "--fix", "a<=1234567")["answer"] == "unsat"


def test_the_vnnlib_package_reads_version_2_as_the_same_property(tmp_path):
    written(tmp_path, "half_adder", "sum=1", "--fix", "a=1", "--vnnlib", "2.0")
    query = vnnlib.parse_query_file(str(tmp_path / "p.vnnlib"))
    (network,) = query.networks
    assert [list(port.shape) for port in (*network.inputs, *network.outputs)] == [[1, 2], [1, 3]]
    read = [
        (type(x.expr).__name__[0], x.expr.lhs.name, x.expr.lhs.indices[1], x.expr.rhs.value) for x in query.assertions
    ]
    inputs = [("G", "X", 0, 0.75), ("L", "X", 0, 1), ("G", "X", 1, 0), ("L", "X", 1, 1)]
    assert read == [*inputs, ("G", "Y", 0, 0.5), ("L", "Y", 2, 0.5)]


def test_an_answer_that_is_not_found_writes_nothing(tmp_path):
    arguments = [
        "property",
        "multiplier:4",
        "product=127",
        "--timeout",
        "1e-9",
        "-o",
        str(tmp_path / "p.vnnlib"),
    ]
    assert invoke(*arguments).exit_code == 3
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["z=1"], "there is no output 'z'; the outputs are y"),
        (["y"], "quote a bound for the shell"),
        (["y>2"], "from 0 to"),
        (["y=1", "--timeout", "0"], "timeout must be"),
        (["y=0,1"], "one value"),
        (["y=1", "--margin", "0.5"], "margin must be"),
    ],
)
def test_bad_requests_are_explained(arguments, message, tmp_path):
    result = invoke("property", "xor", *arguments, "-o", str(tmp_path / "p.vnnlib"))
    assert (result.exit_code, message in result.stderr) == (2, True)
