import pytest

from affinelogic.errors import AffineLogicError
from affinelogic.logic.truth_table import TruthTable
from tests.damage import damaged
from tests.netlists import computes, read

# Each is y = r if p else q, with its rows set apart by semicolons.
MAPS = {
    "Gray order": r"p\qr,00,01,11,10;0,0,0,1,1;1,0,1,1,0",
    "counting order": r"p\qr,00,01,10,11;0,0,0,1,1;1,0,1,0,1",
    "Markdown": r"Map;;| p \\ qr | 00 | 01 | 11 | 10 |;|-|-|-|-|-|;| **0** | 0 | 0 | 1 | 1 |;| 1 | 0 | 1 | 1 | 0 |",
    "zeros lost in a spreadsheet": "p/qr,0,1,11,10;0,0,0,1,1;1,0,1,1,0",
    "the columns' variables first": r"qr\p,00,01,11,10;0,0,0,1,1;1,0,1,1,0",
    "tall": r"pq\r,0,1;00,0,0;01,1,1;11,0,1;10,0,1",
    "typed": "   qr;p  00 01 11 10;0   0  0  1  1;1   0  1  1  0",
    "merged cells": ",,qr,,,;,,00,01,11,10;p,0,0,0,1,1;,1,0,1,1,0",
    "products": ",q'r',q'r,qr,qr';p',0,0,1,1;p,0,1,1,0",
    "products above bits": "p,q'r',q'r,qr,qr';0,0,0,1,1;1,0,1,1,0",
    "full width, with totals": r"p\qr,００,０１,１１,１０;０,0,0,1,1;１,0,1,1,0;Total,0,1,2,1",
    "equations": ",qr=00,qr=01,qr=11,qr=10;p=0,0,0,1,1;p=1,0,1,1,0",
}


def load(folder, text):
    return read(folder, "map.csv", text.replace(";", "\n"))


@pytest.mark.parametrize("form", MAPS)
def test_every_way_of_drawing_gives_the_same_function(tmp_path, form):
    circuit = load(tmp_path, MAPS[form])
    assert circuit.inputs == ("p", "q", "r")
    assert computes(circuit, lambda p, q, r: [r if p else q])


def test_four_variables_with_a_dont_care(tmp_path):
    table = TruthTable.of(load(tmp_path, r"AB\CD,00,01,11,10;00,0,1,0,0;01,0,0,0,0;11,0,0,0,0;10,x,0,0,0"))
    assert table == TruthTable(tuple("ABCD"), ("y",), (1 << 0b1000,), (1 << 0b0001,))


def test_the_table_of_an_operator_is_a_map(tmp_path):
    assert computes(load(tmp_path, "→ implies,T,F;T,T,F;F,T,T"), lambda a, b: [not a or b])


def test_a_table_of_minterms_is_no_map(tmp_path):
    circuit = load(tmp_path, "x,y,x'y',x'y,xy',xy;0,0,1,0,0,0;0,1,0,1,0,0;1,0,0,0,1,0;1,1,0,0,0,1")
    assert len(circuit.outputs) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (r"p\qr,00,01,11,10;0,,,1,;1,,1,1,1", ":2: a row of this Karnaugh map needs a label and 4 values"),
        (r"p\qr,00,01,11,11;0,0,0,1,0;1,0,1,1,1", ":1: the columns of a Karnaugh map need labels"),
        (r"pq\r,0,1;00,0,0;01,1,1;11,0,1", ":4: the rows of a Karnaugh map need labels"),
        (r"p\qr,00,01,11,10;0,0,0,1,0;1,0,D,1,1", ":3: this Karnaugh map has 'D'"),
    ],
)
def test_faults(tmp_path, text, message):
    with pytest.raises(AffineLogicError, match=message):
        load(tmp_path, text)


def test_damaged_maps_raise_only_our_error(tmp_path):
    for text in damaged(MAPS.values(), ",;|\\/ 01x-='p", count=200):
        try:
            assert load(tmp_path, text).outputs
        except AffineLogicError as error:
            assert "map.csv" in str(error)
