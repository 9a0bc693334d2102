import pytest

from affinelogic.errors import AffineLogicError
from tests.netlists import computes, read

GATES = "2 1 0 2 3 XOR\n1 1 1 4 INV\n2 1 3 4 5 AND\n"


@pytest.mark.parametrize("header", ["3 6\n2 1   2\n\n", "3 6\n2 2 1 \n1 2 \n\n"], ids=["old", "fashion"])
def test_both_headers(tmp_path, header):
    circuit = read(tmp_path, "f.txt", header + GATES)
    assert (circuit.inputs, circuit.outputs) == (("in0[0]", "in0[1]", "in1[0]"), ("out0[0]", "out0[1]"))
    assert computes(circuit, lambda a, b, c: [not b, (a ^ c) and not b])


def test_constants_copies_and_several_ands_in_one_gate(tmp_path):
    gates = "1 1 1 4 EQ\n1 1 0 5 EQ\n1 1 1 6 EQW\n4 2 0 1 2 3 7 8 MAND\n2 1 4 0 9 XOR\n2 1 9 0 10 XOR\n2 1 9 1 11 XOR\n"
    circuit = read(tmp_path, "f.txt", f"7 12\n1 4\n2 3 5\n{gates}")
    assert computes(circuit, lambda a, b, c, d: [1, 0, b, a & c, b & d, not a, 1, a == b])


def test_an_undriven_wire_that_reaches_no_output_is_harmless(tmp_path):
    assert computes(read(tmp_path, "f.txt", "2 4\n1 1\n1 1\n1 1 1 2 INV\n1 1 0 3 INV\n"), lambda a: [not a])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2 3\n1 1\n1 1\n1 1 0 1 INV\n", ":4: the header has 2 gates, but the file has 1"),
        ("1 2\n1 1\n1 1\n1 1 0 1 INV\n1 1 0 1 INV\n", ":5: the header has 1 gates, but the file has 2"),
        ("2 3\n1 1\n1 1\n1 1 0 1 INV\n2 1 0", ":5: expected a gate such as"),
        ("1 2\n1 1\n1 1\n2 1 0 0 1 NAND", ":4: expected a gate such as"),
        ("2 3\n1 1\n1 1\n1 1 2 1 INV\n1 1 1 2 INV\n", ":4: wire 2 is used here, before it is driven: a loop"),
        ("2 4\n1 1\n1 1\n1 1 1 2 INV\n1 1 2 3 INV\n", ":4: wire 1 is used here, but nothing drives it"),
        ("2 3\n1 1\n1 1\n1 1 0 2 INV\n1 1 0 2 EQW\n", ":5: wire 2 has two drivers"),
        ("1 3\n1 1\n1 1\n1 1 0 1 INV\n", ":4: the file ends, and nothing drives the output wire 2"),
        ("1 2\n1 1\n1 1\n1 1 0 7 INV\n", ":4: '7' is not one of the header's 2 wires"),
        ("1 2\n2 1\n1 1\n", ":2: expected a number of values, and then the width of each"),
        ("1 2\n", ":1: the file ends inside its header"),
        ("99999999999 3\n", ":1: 99,999,999,999 gates are more than the limit"),
        ("1 3\n1 99999999999\n1 1\n", ":2: 99,999,999,999 ports are more than the limit"),
    ],
)
def test_faults(tmp_path, text, message):
    with pytest.raises(AffineLogicError, match=f"f.txt{message}"):
        read(tmp_path, "f.txt", text)
