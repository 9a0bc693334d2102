import os
import re
import subprocess
import sys
import threading
from importlib.metadata import version
from pathlib import Path

import pytest

from affinelogic.cli import output
from affinelogic.cli.app import COMMANDS, main
from tests.commands import invoke


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help(name):
    assert f"\n  {name} " in invoke("--help").stdout
    text = invoke(name, "-h").stdout
    assert text.startswith(f"Usage: affinelogic {name} ")
    assert not re.search(r"<(str|list|path|int)|\[\[|{", text)


def test_version():
    assert invoke("--version").stdout == f"affinelogic {version('affinelogic')}\n"


def test_a_mistyped_command_gets_the_nearest():
    result = invoke("compil", "xor")
    assert result.exit_code == 2
    assert "Did you mean 'compile'" in result.stderr


@pytest.mark.parametrize(
    ("typed", "offered"), [("comp", "compile"), ("compile xn", "xnor"), ("compile --opt", "--optimize")]
)
def test_shell_completion(typed, offered):
    words = {"COMP_WORDS": f"affinelogic {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert invoke(env={"_AFFINELOGIC_COMPLETE": "complete_bash", **words}).stdout.split() == [offered]


def test_ctrl_c_ends_quietly_with_status_130(monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("affinelogic.api.compilation", interrupt)
    result = invoke("compile", "xor")
    assert (result.exit_code, result.output) == (130, "")


def test_colour_is_for_terminals_and_yields_to_no_color():
    terminal = {"FORCE_COLOR": "1", "TERM": "xterm", "NO_COLOR": None}
    assert "\x1b[36m" in invoke("compile", "and", env=terminal).stdout
    assert "\x1b[36m" not in invoke("compile", "and", env=terminal | {"NO_COLOR": "1"}).stdout


def test_progress_goes_to_standard_error(monkeypatch):
    shown = threading.Event()
    monkeypatch.setattr(output, "LOG_SECONDS", 0.001)
    monkeypatch.setattr(output, "note", lambda line: line.startswith("proving") and shown.set())
    with output.progress() as tell:
        tell("proving")
        assert shown.wait(60)


def test_a_gate_loads_no_heavy_library_and_prints_utf8_in_any_locale():
    command = [sys.executable, "-X", "importtime", "-m", "affinelogic", "compile", "xor"]
    result = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.decode().splitlines()}
    assert "✓ Exact" in result.stdout.decode()
    assert "numpy" in loaded
    assert not loaded & {"numba", "sympy", "scipy.optimize", "matplotlib", "torch"}


@pytest.mark.parametrize("arguments", [["compile", "and"], ["--help"]])
def test_a_closed_pipe_is_no_error_message(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "affinelogic", *arguments]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_one_message():
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "affinelogic", "compile", "and"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "No space left" in result.stderr


def test_options_for_reading_reach_the_reader(tmp_path):
    (tmp_path / "part.csv").write_text("a,b,y\n0,0,0\n0,1,1\n1,0,1\n")
    result = invoke("compile", str(tmp_path / "part.csv"), "--outputs", "y", "--missing", "0")
    assert "relu(a - b) + relu(b - a)" in result.stdout


def test_a_fault_of_ours_is_never_taken_for_an_answer(monkeypatch, capsys):
    monkeypatch.setattr("affinelogic.api.compilation", None)
    monkeypatch.setattr(sys, "argv", ["affinelogic", "compile", "xor"])
    with pytest.raises(SystemExit, match="70"):
        main()
    assert "a fault in affinelogic" in capsys.readouterr().err


def test_verilog_leaves_standard_error_empty(tmp_path):
    (tmp_path / "m.v").write_text("module m(input a, b, output y); assign y = a & b; endmodule")
    command = [sys.executable, "-m", "affinelogic", "run", tmp_path / "m.v", "11"]
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""
