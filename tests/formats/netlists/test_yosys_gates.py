"""The expected values restate Yosys's cell library, simcells.v."""

import pytest

from affinelogic.errors import AffineLogicError
from tests.netlists import computes, read


def cell(folder, kind, ports, output, clock=""):
    pairs = " ".join(f"{port}={port}" for port in [*clock, *ports.split(), output])
    text = f".model m\n.inputs {clock} {ports}\n.outputs {output}\n.subckt {kind} {pairs}\n.end\n"
    return read(folder, "m.blif", text)


@pytest.mark.parametrize(
    ("kind", "ports", "step"),
    [
        ("$_DFF_N_", "D", lambda d, q: [q, d]),
        ("$_DFFE_PP_", "D E", lambda d, e, q: [q, d if e else q]),
        ("$_DFFE_PN_", "D E", lambda d, e, q: [q, q if e else d]),
        ("$_DFF_PN1_", "D R", lambda d, r, q: [q, d] if r else [1, 1]),
        ("$_DFFE_PP0N_", "D R E", lambda d, r, e, q: [0, 0] if r else [q, q if e else d]),
        ("$_SDFF_PP1_", "D R", lambda d, r, q: [q, 1 if r else d]),
        ("$_SDFFE_PN0P_", "D R E", lambda d, r, e, q: [q, (d if e else q) if r else 0]),
        ("$_SDFFCE_PP1P_", "D R E", lambda d, r, e, q: [q, (1 if r else d) if e else q]),
        ("$_DFFSR_PNP_", "D S R", lambda d, s, r, q: [0, 0] if r else [q, d] if s else [1, 1]),
        ("$_DFFSRE_PPPP_", "D S R E", lambda d, s, r, e, q: [0, 0] if r else [1, 1] if s else [q, d if e else q]),
        ("$_ALDFFE_PPN_", "D L AD E", lambda d, load, ad, e, q: [ad, ad] if load else [q, q if e else d]),
    ],
)
def test_flip_flops(tmp_path, kind, ports, step):
    circuit = cell(tmp_path, kind, ports, "Q", "C")
    assert (circuit.inputs, circuit.outputs) == ((*ports.split(), "Q"), ("Q", "next_Q"))
    assert computes(circuit, step)


@pytest.mark.parametrize(
    ("kind", "ports", "function"),
    [
        ("$_ORNOT_", "A B", lambda a, b: [a or not b]),
        ("$_MUX_", "A B S", lambda a, b, s: [b if s else a]),
        ("$_OAI3_", "A B C", lambda a, b, c: [not ((a or b) and c)]),
    ],
)
def test_gates(tmp_path, kind, ports, function):
    assert computes(cell(tmp_path, kind, ports, "Y"), function)


@pytest.mark.parametrize(
    ("kind", "message"),
    [("$_DLATCH_P_", "level-sensitive"), ("$_DFFE_PP_", "port E .* not connected"), ("$dff", "run synth before")],
)
def test_faults(tmp_path, kind, message):
    with pytest.raises(AffineLogicError, match=f"m.blif:4: .*{message}"):
        cell(tmp_path, kind, "D", "Q", "C")
