"""Random modules agree with Icarus. For a long run, set VERILOG_SEEDS to a range such as 100:2000."""

import os
import subprocess

import numpy as np
import pytest

from tests.formats.verilog.random_modules import RandomModule
from tests.icarus import disagreements, free_ports, needs_icarus, simulated, stepped
from tests.netlists import read

SEEDS = range(*map(int, os.environ.get("VERILOG_SEEDS", "0:15").split(":")))


@needs_icarus
@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_module_agrees_with_icarus(tmp_path, seed):
    circuit = read(tmp_path, "f.v", RandomModule(seed).text)
    inputs = free_ports(circuit)[0]
    rows = (np.random.default_rng(seed).random((40, len(inputs))) < [0.3 if x[0] == "r" else 0.5 for x in inputs]) * 1
    try:
        expected = simulated(circuit, ["f.v"], rows, tmp_path)
    except subprocess.CalledProcessError as error:
        if error.cmd[0] != "vvp":
            raise
        pytest.skip("Icarus compiles about one module in a hundred into a program that it can't run")
    assert disagreements(circuit, stepped(circuit, rows), expected)[:4] == []
    assert "".join(expected).count("x") < 0.6 * len("".join(expected))
