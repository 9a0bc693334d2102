"""A compiled network whose proof ends undecided never passes for a proved one."""

import pytest

import affinelogic as al
from affinelogic.proof import verify
from tests.commands import invoke


@pytest.fixture(autouse=True)
def no_time_for_the_proof(monkeypatch):
    monkeypatch.setattr(verify, "SOLVER_SECONDS", 0)
    monkeypatch.setattr(verify, "_HINT_SECONDS_PER_NONZERO", 0)


def test_compile_raises_with_the_network():
    with pytest.raises(al.NotProvedError, match="undecided") as raised:
        al.compile("adder:24")
    assert raised.value.network([1] * 48).tolist() == [0] + [1] * 24


def test_the_commands_end_as_undecided():
    compiled, ran = invoke("compile", "adder:24"), invoke("run", "adder:24", "a=1", "b=1")
    assert (compiled.exit_code, "Not proved" in compiled.stdout) == (3, True)
    assert (ran.exit_code, ran.stdout) == (3, "")
