import json
import shutil
import subprocess

import numpy as np
import pytest

from affinelogic.errors import AffineLogicError
from affinelogic.formats.yosys import design
from tests.damage import damaged
from tests.formats.verilog.designs import ALU, REGISTER_FILE, STATE_MACHINE
from tests.icarus import disagreements, free_ports, needs_icarus, simulated, stepped
from tests.netlists import computes

HIERARCHY = """
module step(input clk, clear, input [1:0] by, output reg [3:0] n = 9, output [1:0] same);
  assign same = by;
  always @(posedge clk) if (clear) n <= 5; else if (by) n <= n * by + 1;
endmodule
module pair(input clk, clear, input [1:0] x, output [3:0] a, b);
  wire [1:0] w;
  step u(clk, clear, x, a, w), v(clk, clear & x[0], ~w, b, );
endmodule"""

INVERTER = {
    "ports": {"x": {"direction": "input", "bits": [2]}, "y": {"direction": "output", "bits": [3, "1"]}},
    "cells": {"g": {"type": "$_NOT_", "connections": {"A": [2], "Y": [3]}}},
}


def read(folder, text):
    (folder / "f.json").write_text(text, encoding="utf-8")
    return design.read(folder / "f.json")


@needs_icarus
@pytest.mark.skipif(not shutil.which("yosys"), reason="needs Yosys")
@pytest.mark.parametrize("script", ["hierarchy -auto-top; proc", "prep -auto-top", "synth -auto-top -noabc -nofsm"])
@pytest.mark.parametrize("text", [ALU, STATE_MACHINE, REGISTER_FILE, HIERARCHY], ids=["ALU", "lock", "file", "pair"])
def test_netlists_agree_with_their_source_in_icarus(tmp_path, script, text):
    (tmp_path / "f.v").write_text(text)
    subprocess.run(["yosys", "-q", "-p", f"{script}; write_json f.json", "f.v"], cwd=tmp_path, check=True)
    circuit = design.read(tmp_path / "f.json")
    rows = np.random.default_rng(0).integers(0, 2, (20, len(free_ports(circuit)[0])))
    expected = simulated(circuit, ["f.v"], rows, tmp_path, "negedge" if "negedge clk" in text else "posedge")
    assert disagreements(circuit, stepped(circuit, rows), expected) == []
    assert "x" not in "".join(expected)


def test_a_look_up_table_and_a_name_beyond_ascii(tmp_path):
    cell = {"type": "$lut", "parameters": {"LUT": "0010"}, "connections": {"A": [2, 3], "Y": [4]}}
    ports = {"NAME": {"direction": "input", "bits": [2, 3]}, "y": {"direction": "output", "bits": [4]}}
    text = json.dumps({"modules": {"m": {"ports": ports, "cells": {"g": cell}}}})
    circuit = read(tmp_path, text.replace("NAME", r"\uFFFFFFC3\uFFFFFFA9"))
    assert circuit.inputs == ("é[0]", "é[1]")
    assert computes(circuit, lambda a, b: [a > b])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("$_NOT_", "$alu", "the logic of the cell '.alu' is not known"),
        ("$_NOT_", "m", "the top module is not marked"),
        ('"1"', '"z"', "no tri-state signals"),
        ('"input"', '"inout"', "'x' is an inout"),
        ('"bits"', '"bots"', "the field 'bits' is missing"),
        ("}}}}}", "", "f.json:1: the file is not JSON"),
    ],
)
def test_faults(tmp_path, old, new, message):
    with pytest.raises(AffineLogicError, match=message):
        read(tmp_path, json.dumps({"modules": {"m": INVERTER}}).replace(old, new))


def test_damaged_files_raise_only_our_error(tmp_path):
    text = json.dumps({"modules": {"m": INVERTER}})
    assert computes(read(tmp_path, text), lambda x: [not x, 1])
    for broken in damaged([text], ["[]", "{}", "7", '"x"', "null", ","], count=100):
        try:
            assert read(tmp_path, broken).outputs
        except AffineLogicError as error:
            assert "f.json" in str(error)
