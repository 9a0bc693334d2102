import pytest

import affinelogic as al
from tests.matrices import dense, every_row

XOR = "[[[1, 1, 0], [1, 1, 0], [0, -1, 1]], [[1, 0], [-2, 0], [0, 1]]]"


def loaded(tmp_path, text):
    (tmp_path / "n.json").write_bytes(text.encode())
    return al.load(tmp_path / "n.json")


@pytest.mark.parametrize(
    "text",
    [
        XOR,
        XOR.replace("-2", "-2.0"),
        f'\ufeff{{\r\n"matrices": {XOR},\r\n"activations": ["ReLU", "linear"]}}\r\n',
        '[{"shape": [3, 3], "rows": [2, 2, 0, 0, 1, 1], "columns": [2, 1, 0, 1, 0, 1], "values": [1, -1, 1, 1, 1, 1]},'
        " [[1, 0], [-2, 0], [0, 1]]]",
    ],
)
def test_matrices_as_people_write_them(text, tmp_path):
    network = loaded(tmp_path, text)
    assert str(dense(network)) == XOR
    assert network(every_row(2)).tolist() == [[0], [1], [1], [0]]


def test_a_perceptron_with_real_weights(tmp_path):
    mlp = loaded(
        tmp_path, '{"matrices": [[[0.5, 0], [0.5, 0], [-0.7, 1]]], "activations": ["step"], "outputs": ["and"]}'
    )
    assert (mlp.outputs, mlp(every_row(2)).tolist()) == (("and",), [[0], [0], [0], [1]])


def test_large_integers_stay_exact(tmp_path):
    assert loaded(tmp_path, f"[[[{2**60 + 1}, 0], [0, 1]]]")([1]).tolist() == [2**60 + 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[\n[[1, 0],\n[0, 1],]]", r"n.json:3: not valid JSON"),
        ('{"weights": []}', 'under "matrices"'),
        (f'{{"matrices": {XOR}, "activation": ["relu", "relu"]}}', "unknown key 'activation'"),
        ("[[[1, 1, -1], [0, 0, 1]]]", "n.json: matrix 1 looks transposed"),
        (rf'{{"matrices": {XOR}, "outputs": ["\ud800"]}}', "list of strings"),
        ("[[[NaN, 0], [0, 1]]]", "not a finite number"),
        ("[[[null, 0], [0, 1]]]", "numbers only"),
        ('[{"weights": [[1]]}]', "shape, rows, columns, values"),
        ('[{"shape": [2, 99999999999], "rows": [0], "columns": [0], "values": [1]}]', "limit"),
        ('[{"shape": [2, 2], "rows": [5], "columns": [0], "values": [1]}]', "matrix 1 is malformed"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_mistakes_are_explained(text, message, tmp_path):
    with pytest.raises(al.AffineLogicError, match=message):
        loaded(tmp_path, text)
