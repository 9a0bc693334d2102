import json
import re
from functools import partial

import numpy as np
import pytest

import affinelogic as al
from tests.commands import invoke

run = partial(invoke, "explain")


def equations(source):
    blocks = json.loads(run(source, "--json").stdout)
    return [
        [np.array(part["entries"]) for part in block["parts"] if isinstance(part, dict)]
        for block in blocks
        if block["kind"] == "equation"
    ]


@pytest.mark.parametrize("source", ["xor", "and", "counter", "0xE8"])
def test_the_arithmetic_is_right(source):
    shown = equations(source)
    assert shown
    for left, matrix, product, *rectified in shown:
        assert (left @ matrix == product).all()
        assert all((values == np.maximum(product, 0)).all() for values in rectified)


def test_a_stored_network_the_textbook_xor(tmp_path):
    matrices = [[[1, 1, 0], [1, 1, 0], [0, -1, 1]], [[1, 0], [-2, 0], [0, 1]]]
    al.save(al.Network.from_matrices(matrices), tmp_path / "xor.npz")
    first, second = equations(tmp_path / "xor.npz")
    assert first[2][:, :2].tolist() == [[0, -1], [1, 0], [1, 0], [2, 1]]
    assert first[3][:, :2].tolist() == [[0, 0], [1, 0], [1, 0], [2, 1]]
    assert second[2][:, 0].tolist() == [0, 1, 1, 0]


def test_or_is_one_perceptron_but_two_matrices():
    text = run("or").stdout
    assert "Why OR is one step perceptron, but two ReLU matrices" in text
    assert "t(01) + t(10) = t(00) + t(11)" in text


def test_and_needs_no_second_matrix():
    assert not re.search("not enough|two ReLU matrices", run("and").stdout)


def test_xor_as_latex(tmp_path):
    assert run("xor", "-o", tmp_path / "xor.tex").stdout == ""
    assert "No single perceptron computes XOR" in (tmp_path / "xor.tex").read_text("utf-8")


def test_a_large_function_is_refused_before_it_is_compiled():
    result = run("adder:32")
    assert result.exit_code == 2
    assert "at most 5 inputs" in result.stderr


def test_the_counter_is_explained_with_its_state():
    assert "The state count starts at 0" in run("counter").stdout


def test_several_sources_make_one_handout():
    assert run("xor", "counter").stdout == f"{run('xor').stdout}\n{run('counter').stdout}"
