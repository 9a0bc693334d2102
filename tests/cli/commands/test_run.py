import json
import re

import numpy as np
import pytest

import affinelogic as al
from affinelogic.formats.rows import row_files
from tests.commands import invoke
from tests.matrices import augmented, gate


@pytest.fixture(scope="module")
def networks():
    return {"adder": al.compile("adder:8"), "counter": al.compile("counter:2"), "xor": gate("xor")}


@pytest.fixture(autouse=True)
def folder(networks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(row_files, "CHUNK_ROWS", 2)
    monkeypatch.setattr("affinelogic.storage.load", lambda path, load=al.load: networks.get(path[:-4]) or load(path))


def run(line, status=0):
    result = invoke("run", *line.split())
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def outputs(line):
    return [list(row["outputs"].values()) for row in json.loads(run(f"{line} --json"))["rows"]]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("xor", [[0], [1], [1], [0]]),
        ("xor.npz 1 0", [[1]]),
        ("xor.npz 10 1,1", [[1], [0]]),
        ("xor.npz B=true a=0,1", [[1], [0]]),
        ("xor.npz 0.75 0.25 --real", [[0.5]]),
        ("not 1,0", [[0], [1]]),
        ("adder.npz a=75 b=214", [[33, 1]]),
        ("adder.npz a=0x10,0b11,-1 b=1", [[17, 0], [4, 0], [0, 1]]),
        ("adder.npz a=9 b=1 --hex", [["0x0a", 0]]),
        ("adder.npz a=2 b=1 --bits", [[1, 1, 0, 0, 0, 0, 0, 0, 0]]),
        ("counter.npz signal=1,1,0,1,1", [[0, 1], [0, 2], [0, 2], [0, 3], [1, 0]]),
        ("counter.npz 1 1 count=3", [[1, 0], [0, 1]]),
        ("counter.npz signal=1 count[1]=1 --steps 3", [[0, 3], [1, 0], [0, 1]]),
        ("counter.npz signal=1 count=3,3", [[1, 0], [1, 0]]),
    ],
)
def test_typed_values(line, expected):
    assert outputs(line) == expected


def test_the_table_of_steps_shows_the_state():
    lines = [line.replace("│", "").split() for line in run("counter.npz signal=1,0").splitlines()]
    assert lines[0][:4] == ["step", "signal", "count", "carry"]
    assert lines[2:] == [["0", "1", "0", "0", "1"], ["1", "0", "1", "0", "1"]]


def test_a_trace_shows_every_layer():
    assert json.loads(run("xor.npz 10 --trace --json"))["rows"][0]["layers"] == [
        {"before": [1, -1], "after": [1, 0]},
        {"before": [1], "after": [1]},
    ]
    assert "1 0 │ 1 -1 │ 1 0" in " ".join(run("xor.npz 10 --trace").split())


def test_a_word_of_any_width():
    names = [f"w[{bit}]" for bit in range(70)]
    al.save(al.Network.from_matrices([np.eye(71, dtype=int)], inputs=names, outputs=names), "wire.json")
    assert outputs(f"wire.json w={2**69 + 5}") == [[hex(2**69 + 5)]]
    assert hex(2**69) in run(f"wire.json w={2**69} --trace") + run(f"wire.json w={2**69}")


def test_networks_whose_outputs_are_not_bits(tmp_path):
    al.save(al.Network.from_matrices([augmented([[300, -1]], [0, 0])], outputs=["y[0]", "y[1]"]), "big.json")
    assert "300" in run("big.json 1")
    assert "add --bits" in run("big.json 1 --json", 2)
    run("big.json 1 -o out.npy")
    assert np.load("out.npy").tolist() == [[300, -1]]
    (tmp_path / "half.json").write_text("[[[0.5, 0], [0, 1]]]")
    assert outputs("half.json a=3") == [[1.5]]


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n1,2\n255,1\n7,7\n",
        "1,2\n255,1\n7,7",
        "\ufeffSums of a b\r\n\r\nB;note;A;\r\n2;x;1;\r\n;;;\r\n1;;0xff;\r\n7;y;7;\r\n",
        '"a"\t"b"\r1\t2\r255\t1\r7\t7\r',
        "Pairs\n1, 2\n\n255, 1\n7.0, 7.0\n",
        "# a b\n1.000000e+00 2.000000e+00\n2.550000e+02 1.000000e+00\n# the last\n7 7\n",
        "case,a,b\n,(bits),8 bits\nsum,1,2\nmax,255,1\nsum,7,7\nTotal,7,10\nAverage,8,3\n",
        "a,b\nV,V\n1,2\n255,1\n7,7\n合計,10\n",
        "| a | b |\n|---|---|\n| 1 | 2 |\n| 255 | 1 |\n| 7 | 7 |\n",
    ],
)
def test_files_as_people_save_them(text, tmp_path):
    (tmp_path / "rows.csv").write_bytes(text.encode())
    assert run("adder.npz --rows rows.csv") == "sum,carry\n3,0\n0,1\n14,0\n"


def test_a_skipped_row_is_reported_and_utf16_is_read(tmp_path):
    (tmp_path / "rows.csv").write_text("a\tb\tnote\n1\t2\t\n1\t2\ttotal\n", encoding="utf-16")
    result = invoke("run", "adder.npz", "--rows", "rows.csv")
    assert (result.stdout, result.stderr) == ("sum,carry\n3,0\n", "rows.csv:3: skipped a row of totals\n")


def test_a_name_that_looks_like_a_formula_stays_text(tmp_path):
    (tmp_path / "f.pla").write_text(".i 1\n.o 2\n.ilb =1+1\n.ob =2+2 @y\n1 10\n.e\n")
    (tmp_path / "rows.csv").write_text("'=1+1\n1\n")
    assert run("f.pla --rows rows.csv") == "'=2+2,'@y\n1,0\n"


def test_npy_holds_bits_or_words():
    words = np.array([[1, 2], [255, 1], [7, 7]])
    bits = np.unpackbits(words.astype(np.uint8), axis=1, bitorder="little")
    for rows in (words, bits, np.asfortranarray(bits, float)):
        np.save("rows.npy", rows)
        run("adder.npz --rows rows.npy -o out.npy")
        assert (np.load("out.npy") @ 2 ** np.arange(9)).tolist() == [3, 256, 14]
    np.save("rows.npy", words[:0])
    assert outputs("adder.npz --rows rows.npy") == []


def test_the_state_is_carried_from_chunk_to_chunk(tmp_path):
    (tmp_path / "rows.csv").write_text("signal\n1\n1\n0\n1\n1\n")
    assert outputs("counter.npz --rows rows.csv count=1") == [[0, 2], [0, 3], [0, 3], [1, 0], [0, 1]]
    (tmp_path / "rows.csv").write_text("count,signal\n3,1\n3,0\n3,1\n")
    assert outputs("counter.npz --rows rows.csv") == [[1, 0], [0, 3], [1, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n3,4\n\n5,256\n", "rows.csv:5: b is 256, which doesn't fit in its 8 bits"),
        ("a,b\n1,2\n3\n", "rows.csv:3: b is ''"),
        ("a,b\n1,2\n3,4,5\n", "rows.csv:3: this row has 3 values"),
        ("a;b\n1;1.000\n", "rows.csv:2: b is '1.000'"),
        ("a,b\n1,00000011\n", "binary or decimal"),
        ("a,c\n1,2\n", "rows.csv:1: .*lacks b"),
        ("1,O\n1,2\n", "rows.csv:1: this is no row of numbers"),
        ("a,b,a\n1,2,3\n", "more than one column gives a"),
        ("1,2,3\n", "rows.csv:1: a row has 3 value"),
        ("", "found no rows"),
    ],
)
def test_a_bad_file_is_explained_and_the_old_output_kept(text, message, tmp_path):
    (tmp_path / "rows.csv").write_text(text)
    (tmp_path / "out.csv").write_text("old")
    assert re.search(message, run("adder.npz --rows rows.csv -o out.csv", 2))
    assert (tmp_path / "out.csv").read_text() == "old"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[1, 2], [3, 4], [5, 256]], "b is 256 in row 2"),
        ([[1.5, 2]], "a is 1.5"),
        ([[-1, 2]], "a is -1"),
        ([{}], "damaged"),
    ],
)
def test_a_bad_array_is_explained(rows, message):
    np.save("rows.npy", np.array(rows))
    assert message in run("adder.npz --rows rows.npy", 2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("adder.npz", "give a value for a, b"),
        ("adder.npz a=1 c=2", "there is no input 'c'; the inputs are a, b"),
        ("adder.npz a=1 b=2 a[0]=1", "a[0] is given twice"),
        ("adder.npz a=1,2 b=1,2,3", "3 rows, but a has 2"),
        ("xor.npz a=2 b=0", "--real"),
        ("xor.npz 101", "has 3 value"),
        ("xor.npz 10 a=1", "only a starting state"),
        ("xor.npz 10 --steps 2", "has no state"),
        ("counter.npz 1 --steps 99999999999", "at most"),
        ("xor.npz --rows none.csv", "can't read the file"),
        ("xor.npz 10 -o out.txt", "must be one of .csv, .npy"),
    ],
)
def test_bad_values_are_explained(line, message):
    assert message in run(line, 2)


def test_lone_bits_as_csv(tmp_path):
    (tmp_path / "rows.csv").write_text("signal\n1\n1\n0\n1\n")
    lines = run("counter.npz --rows rows.csv --bits").splitlines()
    assert lines == ["carry,next_count[0],next_count[1]", "0,1,0", "0,0,1", "0,0,1", "0,1,1"]
