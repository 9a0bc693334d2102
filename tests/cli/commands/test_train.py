import json

import pytest

from affinelogic import storage
from tests.commands import invoke


def train(arguments):
    return invoke("train", *arguments.split())


@pytest.mark.parametrize(
    ("arguments", "phrases"),
    [
        ("xor", ["2-2-1, tanh then sigmoid", "Stuck: ", "another --seed", "An exact network, without training"]),
        ("xor --seed 1 --epochs 300", ["Learned: all 4 rows are right."]),
        ("xor --seed 1 --epochs 40", ["Still learning", "Try more --epochs"]),
        ("xor --width 1 --epochs 20", ["No start can succeed"]),
        ("and --runs 5 --seed 3 --epochs 200", ["5 of 5 runs (100%) got every row right, from the seeds 3 to 7."]),
    ],
)
def test_the_report_says_how_it_went(arguments, phrases):
    result = train(arguments)
    assert result.exit_code == 0
    assert [phrase for phrase in phrases if phrase not in " ".join(result.stdout.split())] == []


def test_json_agrees_with_the_stored_network(tmp_path):
    record = json.loads(train(f"xor --epochs 300 --runs 8 --json -o {tmp_path}/trained.json").stdout)
    outputs = storage.load(tmp_path / "trained.json")(record["rows"]).ravel()
    assert outputs == pytest.approx([value for [value] in record["predictions"]])
    assert record["targets"] == [[a ^ b] for a, b in record["rows"]]
    assert record["learned"] == ((outputs > 0.5).tolist() == [0, 1, 1, 0]) == (0 not in record["failed_seeds"])
    assert record["success_rate"] == 1 - len(record["failed_seeds"]) / 8


@pytest.mark.parametrize(("name", "content"), [("a.svg", "Trained from seed 0"), ("a.html", "then tanh")])
def test_pictures(name, content, tmp_path):
    assert train(f"not --epochs 5 -o {tmp_path / name}").exit_code == 0
    assert content in (tmp_path / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("xor -o a.npz", "must be one of .svg"), ("xor -k hidden", "name one with -o"), ("adder:8", "1 to 10 inputs")],
)
def test_refusals(arguments, message):
    result = train(arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
