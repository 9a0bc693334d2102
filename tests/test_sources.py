import subprocess
import sys
from pathlib import Path

import pytest

from affinelogic.errors import AffineLogicError
from affinelogic.logic.truth_table import TruthTable
from affinelogic.sources import read

XOR = TruthTable(("a", "b"), ("y",), (0b0110,))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my xor.CSV").write_text("a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
    Path("xor").write_text("a file with a gate's name")
    Path("notes.doc").write_text("a ^ b")


@pytest.mark.parametrize(
    "source",
    ["xor", " XOR\n", "0x6", "a ^ b", "my xor.CSV", Path("my xor.CSV"), ["my xor.CSV"], XOR, lambda a, b: a ^ b],
)
def test_every_kind_of_source(source):
    circuit = read(source)
    assert TruthTable.of(circuit) == XOR
    assert read(circuit) is circuit


def test_constants_and_a_lone_variable():
    assert [TruthTable.of(read(text)).columns for text in ("0", "True", "y = a")] == [(0,), (1,), (0b10,)]


def test_a_comment_with_a_full_stop_is_not_a_file():
    assert TruthTable.of(read("a ^ b  # on/off, see fig.2")) == XOR


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("xorr", "did you mean xor"),
        ("ader:8", "did you mean adder:8"),
        ("adder8", "did you mean adder:8"),
        ("q", "not a gate, a library circuit or a file"),
        ("xor.blif", "xor.blif: no such file"),
        ("a&b (2).csv", "no such file"),
        ("designs/alu", "no such file"),
        (Path("and"), "no such file"),
        (["a.v", "b.v"], "a.v: no such file"),
        ("notes.doc", "suffix"),
        (["my xor.CSV", "my xor.CSV"], "only Verilog"),
        ("", "empty"),
        (150, "not int"),
        ([], "not list"),
        ("a\0.csv", "no such file"),
    ],
)
def test_a_mistake_is_never_taken_for_an_expression(source, message):
    with pytest.raises(AffineLogicError, match=message):
        read(source)


@pytest.mark.parametrize(("text", "plain"), [("A.B + C.D", "A & B | C & D"), (r"p \land q", "p & q")])
def test_an_expression_that_looks_like_a_path(text, plain):
    assert TruthTable.of(read(text)) == TruthTable.of(read(plain))


@pytest.mark.parametrize(("missing", "column"), [(0, 0b0110), ("1", 0b1110)])
def test_missing_rows_of_a_table(missing, column):
    Path("part.csv").write_text("a,b,y\n0,0,0\n0,1,1\n1,0,1\n")
    assert TruthTable.of(read("part.csv", outputs="y", missing=missing)).columns == (column,)


@pytest.mark.parametrize(
    ("source", "option"), [("xor", "outputs"), ("a ^ b", "top"), ("my xor.CSV", "top"), ("a ^ b", "missing")]
)
def test_an_option_that_would_do_nothing_is_refused(source, option):
    with pytest.raises(AffineLogicError, match=f"--{option}"):
        read(source, **{option: "y"})


def test_a_gate_needs_no_heavy_library():
    script = "import sys, affinelogic as al; al.read('xor'); print({'lark', 'sympy', 'numba'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
