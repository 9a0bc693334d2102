import pytest

from affinelogic.compiler import rehearsal
from affinelogic.compiler.rewire import miter, moves
from affinelogic.compiler.rewire.annealing import rehearse
from affinelogic.jit import compiled


@pytest.fixture
def started(monkeypatch):
    """The second processes of a first run on two cores."""
    monkeypatch.setattr(rehearsal, "_started", [])
    monkeypatch.setattr(rehearsal, "core_count", lambda: 2)
    return rehearsal._started


def test_the_second_process_runs_both_kernels_and_imports_nothing_from_its_folder(started, tmp_path, monkeypatch):
    rehearse()
    assert [len(compiled(kernel).signatures) for kernel in (moves.propose, miter.judge)] == [1, 1]
    (tmp_path / "numpy.py").write_text("raise SystemExit(3)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [folder for folder in rehearsal.sys.path if folder])
    rehearsal.start_rehearsal.__wrapped__()
    rehearsal.await_rehearsal()
    assert [process.returncode for process in started] == [0]


@pytest.mark.parametrize(("name", "value"), [("frozen", True), ("executable", ""), ("executable", "/no/such/python")])
def test_there_is_no_second_process_without_an_interpreter(started, monkeypatch, name, value):
    monkeypatch.setattr(rehearsal.sys, name, value, raising=False)
    rehearsal.start_rehearsal.__wrapped__()
    assert not started
