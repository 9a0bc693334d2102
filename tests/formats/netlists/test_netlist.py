"""What holds for every netlist of named nets, shown on bench files."""

import pytest

from affinelogic.errors import AffineLogicError
from tests.netlists import computes, read

HEAD = "INPUT(a)\nOUTPUT(y)\n"


def test_an_input_may_be_an_output_and_an_output_may_repeat(tmp_path):
    circuit = read(tmp_path, "f.bench", f"{HEAD}OUTPUT(a)\nOUTPUT(y)\ny = NOT(a)\n")
    assert (circuit.inputs, circuit.outputs) == (("a",), ("y", "a", "y_2"))
    assert computes(circuit, lambda a: [not a, a, not a])


def test_an_undriven_net_in_unused_logic_is_harmless(tmp_path):
    circuit = read(tmp_path, "f.bench", f"{HEAD}y = NOT(a)\nspare = AND(a, nothing)\n")
    assert computes(circuit, lambda a: [not a])
    assert not circuit.signals


def test_a_deep_chain_in_reverse_order_needs_no_recursion(tmp_path):
    chain = "".join(f"n{i} = NOT(n{i + 1})\n" for i in range(5001))
    assert computes(read(tmp_path, "f.bench", f"{HEAD}y = BUF(n0)\n{chain}n5001 = BUF(a)\n"), lambda a: [not a])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ":2: 'y' is used here, but nothing drives it"),
        ("y = NOT(k)\nk = AND(a, typo)", ":4: 'typo' is used here, but nothing drives it"),
        ("y = NOT(a)\nq = DFF(typo)", ":4: 'typo' is used here, but nothing drives it"),
        ("y = NOT(a)\ny = BUF(a)", ":4: 'y' has two drivers, here and at line 3"),
        ("y = NOT(a)\na = BUF(y)", ":4: 'a' has two drivers, here and at line 1"),
        ("y = AND(a, y)", ":3: a combinational loop: 'y' depends on itself$"),
        ("y = NOT(p)\np = OR(a, q)\nq = NOT(r)\nr = NOT(p)", r":4: .*'p' .* through 'q' \(line 5\), 'r' \(line 6\)$"),
        ("y = NOT(a)\nspare = NOT(spare)", ":4: a combinational loop: 'spare'"),
    ],
)
def test_faults(tmp_path, text, message):
    with pytest.raises(AffineLogicError, match=f"f.bench{message}"):
        read(tmp_path, "f.bench", HEAD + text)
