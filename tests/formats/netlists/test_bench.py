import numpy as np
import pytest

from affinelogic.errors import AffineLogicError
from tests.netlists import computes, read, watching

HEAD = "INPUT(a)\nINPUT(b)\nINPUT(c)\nOUTPUT(y)\n"


@pytest.mark.parametrize(
    ("gate", "function"),
    [
        ("AND(a, b, c)", lambda a, b, c: a & b & c),
        ("nand(a,b,c)", lambda a, b, c: not a & b & c),
        ("Or ( a , b , c )", lambda a, b, c: a | b | c),
        ("NOR(a, b)", lambda a, b, c: not a | b),
        ("XOR(a, b, c)", lambda a, b, c: a ^ b ^ c),
        ("xnor(a, b, c)", lambda a, b, c: not a ^ b ^ c),
        ("NOT(b)", lambda a, b, c: not b),
        ("BUFF(c)", lambda a, b, c: c),
        ("AND(a, a, b)", lambda a, b, c: a & b),
        ("XOR(a, b, a)", lambda a, b, c: b),
        ("LUT 0x02 ( a, b, c )", lambda a, b, c: a and not b and not c),
        ("lut 0X00Ff0000(a, b, vdd, a, c)", lambda a, b, c: c and not a),
        ("vdd", lambda a, b, c: 1),
        ("OR(gnd, a)", lambda a, b, c: a),
    ],
)
def test_gates(tmp_path, gate, function):
    assert computes(read(tmp_path, "f.bench", f"{HEAD}y = {gate}\n"), lambda *row: [function(*row)])


def test_wide_gates_stay_wide(tmp_path):
    circuit = read(tmp_path, "f.bench", f"{HEAD}y = XOR(a, b, c)\n")
    assert np.diff(circuit.starts)[circuit.first_gate :].tolist() == [3]


def test_flip_flops_become_state(tmp_path):
    text = "input(x)\noutput(q)\nq = dff(k)\nk = XOR(x, r)\nr = DFF1(q)\ns = DFFRSE(x, gnd, gnd, gnd, gnd)\n"
    circuit = read(tmp_path, "f.bench", text)
    assert (circuit.inputs, circuit.outputs) == (("x", "q", "r", "s"), ("q", "next_q", "next_r", "next_s"))
    assert circuit.initial_state == (0, 1, 0)
    assert computes(circuit, lambda x, q, r, s: [q, x ^ r, q, x])
    assert computes(watching(circuit, [circuit.signals["k"]]), lambda x, q, r, s: [x ^ r])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y = AND(a, b", ":5: expected a bench line"),
        ("y = ADN(a, b)", ":5: unknown gate 'ADN'"),
        ("y = NOT(a, b)", ":5: NOT takes one input, not 2"),
        ("y = AND()", ":5: AND takes at least one input"),
        ("y = DFF(a, b)", ":5: DFF takes one input, not 2"),
        ("y = LUT(a, b)", ":5: expected .* LUT 0x8"),
        ("y = LUT 0x1f (a, b)", ":5: the LUT's table has more than the 4 bits"),
        (f"y = LUT 0x1 ({'a, ' * 40}b)", ":5: 41 inputs of one LUT are more than the limit of 16"),
    ],
)
def test_faults(tmp_path, text, message):
    with pytest.raises(AffineLogicError, match=f"f.bench{message}"):
        read(tmp_path, "f.bench", HEAD + text)


def test_mux_and_nxor_as_abc_reads_them(tmp_path):
    text = "INPUT(s)\nINPUT(a)\nINPUT(b)\nOUTPUT(y)\nOUTPUT(z)\ny = MUX(s, a, b)\nz = NXOR(a, b)\n"
    assert computes(read(tmp_path, "f.bench", text), lambda s, a, b: [a if s else b, a == b])
