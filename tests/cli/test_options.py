import pytest

import affinelogic as al
from tests.commands import invoke


@pytest.mark.parametrize(
    ("line", "flag"),
    [
        ("run xor.npz 11 --outputs y", "--outputs"),
        ("verify xor.npz --top main", "--top"),
        ("explain xor.npz -G WIDTH=8", "-G"),
        ("plot xor.npz -o xor.html --missing 0", "--missing"),
        ("perceptron --weights 1,1 --bias -1 -D FAST", "-D"),
    ],
)
def test_an_option_for_reading_is_refused_where_there_is_no_source(line, flag, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    al.save(al.compile("xor"), "xor.npz")
    result = invoke(*line.split())
    assert result.exit_code == 2
    assert f"{flag} says how to read a source" in result.stderr
