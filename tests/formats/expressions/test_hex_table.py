import random

import pytest

from affinelogic.errors import AffineLogicError
from affinelogic.formats.expressions.hex_table import parse
from affinelogic.logic.simulate import simulate


@pytest.mark.parametrize("inputs", range(2, 9))
def test_bit_i_is_the_output_on_row_i(inputs):
    table = random.Random(inputs).getrandbits(1 << inputs)
    circuit = parse(f"0x{table:0{1 << inputs - 2}X}")
    rows = [[row >> j & 1 for j in range(inputs)] for row in range(1 << inputs)]
    assert simulate(circuit, rows)[:, 0].tolist() == [table >> row & 1 for row in range(1 << inputs)]


def test_leading_zeros_count_and_several_tables_are_several_outputs():
    circuit = parse("0x00_06, 0X6996")
    assert (circuit.inputs, circuit.outputs) == (("a", "b", "c", "d"), ("y0", "y1"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0x", "not a hexadecimal truth table"),
        ("0x9g", "'g' is not a hexadecimal digit"),
        ("0x196", "pad it with leading zeros to 4 digits"),
        ("0x96 0x8", "differ in length"),
        pytest.param("0x" + "f" * 2**19, "at most 20 inputs", id="too large"),
    ],
)
def test_faults(text, message):
    with pytest.raises(AffineLogicError, match=message):
        parse(text)
