import pytest

from affinelogic.errors import AffineLogicError
from affinelogic.formats.tables import truth
from affinelogic.logic.simulate import simulate
from tests.damage import damaged


def test_the_all_ones_row_is_first_and_input_0_is_least_significant(tmp_path):
    path = tmp_path / "f.truth"
    path.write_bytes(b"1000\r\n\r\n0010 # a and not b\r\n")
    assert simulate(truth.read(path), [[0, 0], [1, 0], [0, 1], [1, 1]]).tolist() == [[0, 0], [0, 1], [0, 0], [1, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", ":1: the file holds no truth table"),
        ("1000\n100", ":2: this output has 3 rows"),
        ("100\n", ":1: .* this one has 3"),
        ("10\n1x", ":2: .* found 'x'"),
        pytest.param("0" * 2**21, ":1: .* at most 20 inputs", id="too large"),
    ],
)
def test_faults(tmp_path, text, message):
    path = tmp_path / "f.truth"
    path.write_text(text)
    with pytest.raises(AffineLogicError, match=message):
        truth.read(path)


def test_damaged_files_raise_only_our_error(tmp_path):
    path = tmp_path / "f.truth"
    for text in damaged(["10010110\n11101000\n"], "01\n #-_", count=200):
        path.write_text(text)
        try:
            assert truth.read(path).outputs
        except AffineLogicError as error:
            assert "f.truth:" in str(error)
