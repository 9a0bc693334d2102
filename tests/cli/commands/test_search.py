import json
from functools import partial

import pytest

import affinelogic as al
from tests.commands import invoke

run = partial(invoke, "search")


def test_the_report_has_the_network_the_claim_and_the_reasons(tmp_path):
    result = run("xor", "--head", "linear", "-o", tmp_path / "xor.npz")
    text = " ".join(result.stdout.split())
    assert result.exit_code == 0
    assert "y = relu(a - b) + relu(b - a)" in text
    assert "Minimal over all real weights (a linear head)" in text
    assert "Through one hidden unit" in text
    assert al.load(tmp_path / "xor.npz")([[0, 1], [1, 1]]).tolist() == [[1], [0]]


def test_impossible_writes_nothing_and_exits_with_1(tmp_path):
    result = run("xor", "--width", 1, "-o", tmp_path / "xor.npz")
    assert result.exit_code == 1
    assert "Impossible" in result.stdout
    assert not list(tmp_path.iterdir())


def test_json_lists_all_solutions():
    record = json.loads(run("xor", "--all", "--max-weight", 1, "--json").stdout)
    assert (record["status"], record["lower_bound"], record["units"]) == ("constrained", 2, 2)
    assert [solution["nonzeros"] for solution in record["solutions"]] == [6, 9]


@pytest.mark.parametrize(("options", "status", "exit_code"), [((), "best", 0), (("--width", 4), "undecided", 3)])
def test_a_time_out(options, status, exit_code):
    result = run("parity:5", "--timeout", 0, "--json", *options)
    assert (json.loads(result.stdout)["status"], result.exit_code) == (status, exit_code)


def test_a_large_function_is_sent_to_compile():
    result = run("adder:8")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "`compile`" in result.stderr
