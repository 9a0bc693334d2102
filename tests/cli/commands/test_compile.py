import json
import re
import sys
from functools import partial

import pytest
from safetensors.numpy import load_file

import affinelogic as al
from tests.commands import invoke
from tests.matrices import every_row

run = partial(invoke, "compile")


def test_xor_shows_matrices_closed_form_truth_table_and_verdicts():
    result = run("xor")
    text = " ".join(result.stdout.split())
    assert (result.exit_code, result.stderr) == (0, "")
    assert "a │ 1 -1 0 │ h1 │ 1 0 │ b │ -1 1 0 │ h2 │ 1 0 │ 1 │ 0 0 1 │ 1 │ 0 1 │" in text
    assert "y = relu(a - b) + relu(b - a)" in text
    assert "0 0 │ 0 0 │ 0 0 1 │ 0 1 │ 1 1 0 │ 1 0 │ 1 1 1 │ 0 0 │ 0" in text
    assert "✓ Exact" in text
    assert "✓ Minimal" in text
    assert "\x1b" not in text


def test_a_large_network_is_summarised_and_not_called_minimal():
    text = run("parity:24").stdout
    assert "24: x (24 bits)" in text
    assert "in the widest layer" in text
    assert "W1" not in text
    assert "inimal" not in text


def test_json_holds_the_stored_network(tmp_path):
    result = run("p = a & ~b; q = b | c", "--json", "-o", tmp_path / "net.npz")
    record, network = json.loads(result.stdout), al.load(tmp_path / "net.npz")
    assert record["matrices"] == [layer.matrix.toarray().tolist() for layer in network.layers]
    assert (record["inputs"], record["outputs"], record["check"]["status"]) == (["a", "b", "c"], ["p", "q"], "proved")
    assert network([1, 0, 0]).tolist() == [1, 0]
    assert "net.npz" in result.stderr


def test_a_document_gets_the_whole_report(tmp_path):
    run("xor", "-o", tmp_path / "xor.MD")
    assert "**Minimal:**" in (tmp_path / "xor.MD").read_text("utf-8")


def test_the_readers_notes_are_shown(tmp_path):
    (tmp_path / "t.csv").write_text("入力1,入力2,出力\n0,0,0\n0,1,1\n1,0,1\n1,1,1\n", "utf-8")
    notes = al.read(tmp_path / "t.csv").notes
    assert notes
    assert all(note in " ".join(run(tmp_path / "t.csv").stdout.split()) for note in notes)


@pytest.mark.parametrize(
    ("out", "message"),
    [("x.txt", "must be one of .npz"), ("no/x.npz", "no folder"), ("x" * 300 + ".npz", "can't write")],
)
def test_a_bad_output_is_refused_before_the_source_is_read(tmp_path, out, message):
    result = run("a & & b", "-o", tmp_path / out)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_missing_extra_is_reported_before_the_source_is_read(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert 'pip install ".[onnx]"' in run("a & & b", "-o", tmp_path / "net.onnx").stderr


def test_dtype_sets_the_type_in_the_file(tmp_path):
    run("xor", "--dtype", "float16", "-o", tmp_path / "net.safetensors")
    assert {array.dtype.name for array in load_file(tmp_path / "net.safetensors").values()} == {"float16"}
    assert run("xor", "--dtype", "float16").exit_code == 2


def test_several_verilog_files(tmp_path):
    (tmp_path / "leaf.v").write_text("module leaf(input a, b, output y); assign y = a & ~b; endmodule")
    (tmp_path / "top.v").write_text("module top(input p, q, output r); leaf l(q, p, r); endmodule")
    assert "r = relu(q - p)" in run(tmp_path / "top.v", tmp_path / "leaf.v", "--top", "top").stdout


@pytest.mark.parametrize(
    "options", [["-GW=3", "-DINVERT", "-Iinclude"], ["-G", "W=3", "-D", "INVERT=", "-I", "include"]]
)
def test_verilog_parameters_defines_and_include_folders(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "include").mkdir()
    (tmp_path / "include" / "op.vh").write_text("`ifdef INVERT\n`define OP ~|\n`else\n`define OP &\n`endif\n")
    (tmp_path / "m.v").write_text(
        '`include "op.vh"\nmodule m #(parameter W = 2) (input [W-1:0] a, output y); assign y = `OP a; endmodule'
    )
    assert "y = relu(1 - a[0] - a[1] - a[2])" in run("m.v", *options).stdout
    assert "NAME=VALUE" in run("m.v", "-G", "W").stderr
    assert "not Verilog" in run("xor", *options).stderr


def test_a_source_is_never_overwritten(tmp_path):
    table = "| a | y |\n|---|---|\n| 0 | 1 |\n| 1 | 0 |\n"
    (tmp_path / "t.md").write_text(table)
    assert run(tmp_path / "t.md", "-o", tmp_path / "t.md").exit_code == 2
    assert (tmp_path / "t.md").read_text() == table


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a", "and", "b"], "in quotes"),
        (["xorr"], "xor"),
        (["xor", "--optimize", "speed"], "depth"),
        (["xor", "--max-depth", "1"], "error: "),
        ([], "Missing argument"),
    ],
)
def test_bad_input_ends_with_status_2(arguments, message):
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_kept_signals_are_where_the_report_says(tmp_path):
    source = ["p[0] = a ^ b; p[1] = a & b; q = b | c; s = p[0] ^ p[1] ^ q", "--outputs", "s", "--keep", "p"]
    kept = json.loads(run(*source, "--json", "-o", tmp_path / "s.npz").stdout)["kept"]
    rows = every_row(3)
    layers = [rows, *(values.after for values in al.load(tmp_path / "s.npz").trace(rows))]
    read = {name: (layers[x["layer"]][:, x["units"]] @ x["weights"] + x["bias"]).tolist() for name, x in kept.items()}
    assert read == {"p[0]": [a ^ b for a, b, _ in rows], "p[1]": [a & b for a, b, _ in rows]}
    assert re.search(r"Kept signals\n  p\[0\] = .*h.* after W1\n", run(*source).stdout)


def test_a_stored_network_is_not_a_source(tmp_path):
    run("xor", "-o", tmp_path / "xor.npz")
    assert "this is a stored network" in run(tmp_path / "xor.npz").stderr
