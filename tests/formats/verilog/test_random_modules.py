"""Random modules agree with Icarus. For a long run, set VERILOG_SEEDS to a range such as 100:2000."""

import os
import subprocess

import numpy as np
import pytest

from tests.formats.verilog.random_modules import RandomModule, random_arithmetic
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


@needs_icarus
@pytest.mark.parametrize("seed", SEEDS)
def test_random_arithmetic_agrees_with_icarus(tmp_path, seed):
    circuit, rng = read(tmp_path, "f.v", random_arithmetic(seed)), np.random.default_rng(seed)
    rows = (rng.random((100, len(circuit.inputs))) < rng.choice([0.1, 0.5, 0.5, 0.9], (100, 1))) * 1
    expected = simulated(circuit, ["f.v"], rows, tmp_path)
    if "x" in expected[0]:
        pytest.skip("Icarus never runs a block that it has folded to a constant")
    assert stepped(circuit, rows) == expected
