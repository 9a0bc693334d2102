"""Verilog as Icarus simulates it, beside a circuit's own steps."""

import re
import shutil
import subprocess

import numpy as np
import pytest

from affinelogic.logic.ports import group_ports
from tests.circuits import reference

needs_icarus = pytest.mark.skipif(not shutil.which("iverilog"), reason="needs Icarus Verilog")


def free_ports(circuit):
    state = len(circuit.initial_state)
    return circuit.inputs[: len(circuit.inputs) - state], circuit.outputs[: len(circuit.outputs) - state]


def stepped(circuit, rows):
    """The outputs on each cycle, as text with the last port first."""
    count = len(free_ports(circuit)[1])
    if circuit.initial_state:
        state, results = circuit.initial_state, []
        for row in rows:
            results.append(reference(circuit, [[*row, *state]])[0])
            state = results[-1][count:]
    else:
        results = reference(circuit, rows)
    return ["".join(map(str, result[:count][::-1])) for result in results]


def simulated(circuit, paths, rows, folder, edge="posedge"):
    """The same from Icarus, which prints x for what it doesn't know. Outputs are read before the clock's edge."""
    inputs, outputs = free_ports(circuit)
    has_clock = "clk" not in inputs and any(re.search(r"\bclk\b", (folder / path).read_text()) for path in paths)
    wiring = [".clk(clk)"] * has_clock
    for bus, names in (("i", inputs), ("o", outputs)):
        wiring += [f".{word.partition('[')[0]}({bus}[{bits[-1]}:{bits[0]}])" for word, bits in group_ports(names)]
    rest = int(edge == "negedge")
    cycle = '#1 $display("%b", o); clk = !clk; #1 clk = !clk; #1;'
    steps = "\n".join(f"i = 'b0{''.join(map(str, row[::-1]))}; {cycle}" for row in np.asarray(rows))
    (folder / "bench.v").write_text(f"""
        module bench;
          reg clk = {rest}; reg [{max(len(inputs), 1) - 1}:0] i; wire [{len(outputs) - 1}:0] o;
          {circuit.name} dut({", ".join(wiring)});
          initial begin #1; {steps} end
        endmodule""")
    subprocess.run(["iverilog", "-g2012", "-s", "bench", "-o", "bench", "bench.v", *paths], cwd=folder, check=True)
    printed = subprocess.run(["vvp", "-n", "bench"], cwd=folder, check=True, capture_output=True, text=True).stdout
    return re.findall("^[01xz]+$", printed, re.MULTILINE)


def disagreements(circuit, ours, theirs):
    """The step and the name of each output that Icarus knows and that the circuit has otherwise."""
    names = free_ports(circuit)[1][::-1]
    return [
        (step, name)
        for step, rows in enumerate(zip(ours, theirs, strict=True))
        for name, our, their in zip(names, *rows, strict=True)
        if their not in "xz" and our != their
    ]
