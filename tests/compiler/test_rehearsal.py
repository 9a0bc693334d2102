import pytest

import affinelogic as al
from affinelogic import jit
from affinelogic.compiler import rehearsal, speed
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


def idle():
    pass


@pytest.mark.parametrize(
    ("plain_seconds", "uncached", "rehearsals", "is_compiled"),
    [(0, {idle, miter.judge}, 0, False), (2, {idle, miter.judge}, 1, False), (2, {idle}, 0, True)],
)
def test_a_long_job_prepares_rewiring_on_its_first_run_and_the_mapper_on_its_second(
    monkeypatch, plain_seconds, uncached, rehearsals, is_compiled
):
    calls = []
    monkeypatch.setattr(jit, "_loaded", set())
    monkeypatch.setattr(jit, "_plain_seconds", plain_seconds)
    monkeypatch.setattr(jit, "_is_cached", lambda function: function not in uncached)
    monkeypatch.setattr(speed, "start_rehearsal", lambda: calls.append(1))
    speed.run(idle, al.read("adder:16"))
    assert (len(calls), idle in jit._loaded) == (rehearsals, is_compiled)
