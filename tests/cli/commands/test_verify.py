import csv
import json
from functools import partial

import numpy as np
import pytest

import affinelogic as al
from affinelogic.network.mlp import Mlp
from tests.commands import invoke

run = partial(invoke, "verify")


@pytest.fixture(scope="module")
def adder(tmp_path_factory):
    path = tmp_path_factory.mktemp("verify") / "adder.npz"
    al.save(al.compile("adder:16"), path)
    return path


def saved(network, folder):
    al.save(network, folder / "network.json")
    return folder / "network.json"


def test_a_stored_network_is_proved_from_its_hints(adder):
    result = run(adder, "adder:16", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["status"], report["notes"]) == (0, "proved", [])
    assert "local proofs" in report["method"]


def test_a_difference_is_shown_as_words(adder):
    result = run(adder, "subtractor:16")
    words = dict(part.split("=") for part in result.stdout.split("Network")[0].split("Input row")[1].split())
    a, b = int(words["a"]), int(words["b"])
    assert result.exit_code == 1
    assert f"difference={(a + b) % 2**16} " in result.stdout and f"difference={(a - b) % 2**16} " in result.stdout


def test_undecided_has_its_own_status(adder):
    assert run(adder, "adder:16", "--timeout", "1e-9").exit_code == 3


@pytest.mark.parametrize(
    "arguments", [["xor"], [], ["adder:16", "--timeout", "0"], ["adder:16", "--threshold", "nan"], ["a &"]]
)
def test_bad_input_is_one_message(adder, arguments):
    result = run(adder, *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith("error: ")


@pytest.mark.parametrize(
    ("source", "formula"),
    [("a ^ b ^ c", "a ^ b ^ c"), ("a & ~b | c", "(a & ~b) | c"), ("a | ~a", "1"), ("a & ~a", "0"), ("~a", "~a")],
)
def test_with_no_source_the_formula_is_printed(source, formula, tmp_path):
    result = run(saved(al.compile(f"y = {source}"), tmp_path))
    assert result.exit_code == 0
    assert result.stdout.split("y = ")[1].strip() == formula


def test_an_output_that_is_not_a_bit_has_no_formula(tmp_path):
    path = saved(al.Network.from_matrices([[[1, 0], [1, 0], [0, 1]]]), tmp_path)
    assert "not always 0 or 1" in run(path).stdout
    assert list(json.loads(run(path, "--json").stdout)["formulas"].values()) == [None]


def test_a_trained_network_shows_what_it_computes_instead(tmp_path):
    mlp = Mlp((np.array([[2.5], [-2.5]]),), (np.array([-1.25]),), ("sigmoid",), ("a", "b"), ("y",))
    result = run(saved(mlp, tmp_path), "xor", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["formulas"]) == (1, {"y": "a & ~b"})
    assert report["truth_table"]["outputs"] == [[0], [0], [1], [0]]


HOMEWORK = {
    "exact.json": "[[[1,1,0],[1,1,0],[0,-1,1]],[[1,0],[-2,0],[0,1]]]",
    "near.json": "[[[1,1,0],[1,1,0],[0,-1,1]],[[0.75,0],[-1.25,0],[0,1]]]",
    "doubled.json": "[[[1,1,0],[1,1,0],[0,-1,1]],[[2,0],[-4,0],[0,1]]]",
    "late/half.JSON": "[[[1,0],[-1,0],[0,1]]]",
    "three.json": "[[[1,0],[1,0],[1,0],[0,1]]]",
    "=1+1.json": "[[1,",
    "essay.docx": "",
    ".DS_Store": "",
}


def test_a_network_that_needs_a_threshold_says_so_first(tmp_path):
    (tmp_path / "n.json").write_text(HOMEWORK["near.json"])
    result = run(tmp_path / "n.json", "xor")
    assert result.exit_code == 0 and "Right after a threshold" in result.stdout
    assert "proved" not in result.stdout.lower()


def test_a_folder_gets_a_row_for_each_file(tmp_path):
    (tmp_path / "late").mkdir()
    for name, text in HOMEWORK.items():
        (tmp_path / name).write_text(text)
    for _ in range(2):  # the second run does not take the first one's table for homework
        result = run(tmp_path, "xor", "-o", tmp_path / "marks.csv")
    assert result.exit_code == 1 and "2 matrices and 2 hidden units" in result.stdout
    header, *rows = csv.reader((tmp_path / "marks.csv").read_text().splitlines())
    assert header[:7] == ["file", "result", "depth", "units", "minimum_depth", "minimum_units", "wrong_rows"]
    assert [row[:7] for row in rows] == [
        ["'=1+1.json", "unreadable", "", "", "2", "2", ""],
        ["doubled.json", "right after a threshold", "2", "2", "2", "2", ""],
        ["essay.docx", "unreadable", "", "", "2", "2", ""],
        ["exact.json", "exact", "2", "2", "2", "2", ""],
        ["late/half.JSON", "wrong", "1", "0", "2", "2", "[01]"],
        ["near.json", "right after a threshold", "2", "2", "2", "2", ""],
        ["three.json", "wrong", "1", "0", "2", "2", ""],
    ]
    assert rows[0][7].startswith("line 1: not valid JSON") and "3 inputs" in rows[-1][7]


@pytest.mark.parametrize("arguments", [[], ["xor", "--timeout", "0"], ["xor", "-o", "marks.txt"]])
def test_a_bad_request_for_a_folder_is_one_message(arguments, tmp_path):
    (tmp_path / "n.json").write_text(HOMEWORK["exact.json"])
    assert run(tmp_path, *arguments).exit_code == 2
