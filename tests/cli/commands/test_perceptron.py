import json
from functools import partial

import pytest

import affinelogic as al
from tests.commands import invoke

run = partial(invoke, "perceptron")


def words(*arguments):
    return " ".join(run(*arguments).stdout.split())


@pytest.mark.parametrize("offset", [["--bias", "-0.7"], ["--threshold", "0.7"]])
def test_given_weights_are_shown_in_the_users_own_numbers(offset):
    text = words("--weights", "0.5, 0.5", *offset)
    assert "y = step(0.5*a + 0.5*b - 0.7)" in text
    assert "0 0 │ -0.7 │ 0 0 1 │ -0.2 │ 0 1 0 │ -0.2 │ 0 1 1 │ 0.3 │ 1" in text
    assert "It computes AND." in text


def test_a_function_without_a_name_is_given_as_a_source():
    assert json.loads(run("-w", "1,-1", "-b", "0", "--json").stdout)["computes"].endswith(" 0x2")
    assert al.compile("0x2")([1, 0]).tolist() == [1]


def test_a_separable_function_gets_its_least_weights():
    assert json.loads(run("nand", "--json").stdout)["outputs"] == [
        {"name": "y", "separable": True, "weights": [-1, -1], "bias": 2}
    ]


def test_xor_gets_its_contradiction_and_both_constructions():
    text = words("xor")
    for line in "w1 + bias > 0", "w2 + bias > 0", "gives 1 bias ≤ 0", "w1 + w2 + bias ≤ 0", "w1 + w2 + 2*bias > 0":
        assert line in text
    assert "AND(OR, NAND)" in text
    assert "0 0 │ 0 1 │ 0 0 1 │ 1 1 │ 1 1 0 │ 1 1 │ 1 1 1 │ 1 0 │ 0" in text
    assert "NOR(NOR, AND)" in text


@pytest.mark.parametrize("relu", [[], ["--relu"]])
def test_the_stored_network_is_the_function(tmp_path, relu):
    run("counter", *relu, "-o", tmp_path / "net.npz")
    network = al.load(tmp_path / "net.npz")
    assert network([[0, 0], [0, 1], [1, 0], [1, 1]]).tolist() == [[0, 0], [0, 1], [0, 1], [1, 0]]
    assert ("step" in network.activations) == (not relu)
    assert network.initial_state == (0,)


def test_given_weights_are_drawn_in_the_users_own_numbers(tmp_path):
    assert run("-w", "0.5,0.5", "-b", "-0.7", "--against", "or", "-o", tmp_path / "a.svg").exit_code == 0
    picture = (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert "y: 0.5·a + 0.5·b − 0.7" in picture
    assert "2 of 4 rows are wrong" in picture


def test_a_functions_perceptrons_have_a_page(tmp_path):
    assert run("xor", "--form", "nor", "-o", tmp_path / "a.html").exit_code == 0
    assert "<title>XOR: step perceptrons" in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_a_wide_function_gets_its_contradiction_alone(tmp_path):
    assert "No single perceptron" in run("parity:10").stdout
    assert run("parity:10", "-o", tmp_path / "report.md").exit_code == 0
    assert run("parity:10", "-o", tmp_path / "net.npz").exit_code == 2


@pytest.mark.parametrize(
    "arguments", [[], ["-w", "1,1"], ["-w", "1,x", "-b", "0"], ["xor", "-w", "1"], ["xor", "-b", "1"], ["and:40"]]
)
def test_bad_input_ends_with_status_2(arguments):
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith("error: ")
