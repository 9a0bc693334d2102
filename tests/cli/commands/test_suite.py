import csv
import json

import numpy as np
import onnxruntime
import pytest

from benchmarks import verifiers
from tests.commands import invoke


def made(folder, *arguments):
    """Each instance's model, property and true answer."""
    result = invoke("suite", "-o", folder, "--json", *arguments)
    assert result.exit_code == 0, result.output
    listed, answers = (
        list(csv.reader((folder / name).read_text().splitlines())) for name in ("instances.csv", "answers/answers.csv")
    )
    assert listed == [[model, text, "300"] for model, text, _ in answers]
    assert [record["answer"] for record in json.loads(result.stdout)] == [row[2] for row in answers]
    return [(folder / model, folder / text, truth) for model, text, truth in answers]


@pytest.fixture(scope="module")
def easy(tmp_path_factory):
    return made(tmp_path_factory.mktemp("suite"), "--count", 8, "--sizes", 2)


def test_the_answers_are_those_of_onnx_runtime_on_every_corner_of_the_box(easy):
    assert sorted(truth for *_, truth in easy) == ["sat"] * 4 + ["unsat"] * 4
    for model, text, truth in easy:
        (low, high), (least, most) = verifiers.boxes(text)
        corners = np.float32(np.where(np.arange(1 << len(low))[:, None] >> np.arange(len(low)) & 1, high, low))
        session = onnxruntime.InferenceSession(model)
        outputs = np.vstack([session.run(None, {"input": row[None]})[0] for row in corners])
        assert ((least <= outputs) & (outputs <= most)).all(axis=1).any() == (truth == "sat")


@pytest.mark.slow
def test_a_real_verifier_gives_the_same_answers(easy):
    assert [verifiers.omlt(model, text) for model, text, _ in easy] == [truth for *_, truth in easy]


@pytest.mark.usefixtures("without_rewiring")
@pytest.mark.slow
def test_intervals_decide_none_of_the_larger_ones(tmp_path):
    larger = made(tmp_path / "new", "--count", 8, "--sizes", 7)
    assert {verifiers.intervals(model, text) for model, text, _ in larger} == {"unknown"}


@pytest.mark.usefixtures("without_rewiring")
@pytest.mark.slow
def test_a_seed_gives_the_same_files_and_another_seed_others(tmp_path):
    contents = []
    for name, seed in ("a", 1), ("b", 1), ("c", 2):
        instances = made(tmp_path / name, "--count", 3, "--sizes", "3-4", "--families", "cnf", "--seed", seed)
        contents.append([path.read_bytes() for instance in instances for path in instance[:2]])
    assert contents[0] == contents[1] != contents[2] and len(contents[0]) == 6


@pytest.mark.parametrize("arguments", [["--sizes", "9-3"], ["--sizes", "1"], ["--sizes", "big"], ["--families", "xor"]])
def test_a_bad_request_writes_nothing(arguments, tmp_path):
    assert invoke("suite", "-o", tmp_path / "new", *arguments).exit_code == 2
    assert not list(tmp_path.iterdir())


def test_a_folder_with_files_is_left_alone(tmp_path):
    (tmp_path / "instances.csv").write_text("mine")
    assert invoke("suite", "-o", tmp_path).exit_code == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
