import random
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from affinelogic.errors import AffineLogicError
from affinelogic.logic.truth_table import TruthTable
from affinelogic.sources import read
from tests.damage import damaged

CLEAN = "a,b,s,c\n0,0,0,0\n0,1,1,0\n1,0,0,0\n1,1,1,1\n"
EXPECTED = TruthTable(("a", "b"), ("s", "c"), (0b1100, 0b1000))


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def load(text, suffix=".csv", **options):
        path = folder / f"t{suffix}"
        path.write_bytes(text.encode())
        return read(path, **options)

    return load


def spelt(zero, one):
    return CLEAN.translate({ord("0"): zero, ord("1"): one})


SAME_TABLE = {
    "clean": CLEAN,
    "any order": "a,b,s,c\n1,1,1,1\n0,0,0,0\n1,0,0,0\n0,1,1,0",
    "a repeated row": CLEAN + "0,1,1,0\n",
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": CLEAN.replace(",", ";"),
    "excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "blanks": CLEAN.replace(",", "  "),
    "padded": CLEAN.replace(",", " , "),
    "quoted": "\n".join(",".join(f'"{cell}"' for cell in line.split(",")) for line in CLEAN.split()),
    "a title and a footer": "Table 1: a test, of sorts\n,,,\n" + CLEAN + "\nSource: my notes, page 3\n",
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "blank margins": "".join(f",{line},,\n" for line in CLEAN.split()),
    "comments": "# made, today\n" + CLEAN.replace("1,0,0,0\n", "# 1,0,1,1\n1,0,0,0\n"),
    "savetxt": "# " + spelt("0.000e+00", "1.000e+00"),
    "a repeated header": CLEAN.replace("1,0,0,0", "a,b,s,c\n1,0,0,0"),
    "TRUE": spelt("FALSE", "TRUE"),
    "T": spelt("F", "t"),
    "full width": spelt("０", "１"),
    "row numbers": ",a,b,s,c\n0,0,0,0,0\n1,0,1,1,0\n2,1,0,0,0\n3,1,1,1,1\n",
    "remarks": "a,b,s,c,why\n0,0,0,0,idle\n0,1,1,0,\n1,0,0,0\n1,1,1,1,both on\n",
    "a column of notes": "a,b,s,c,Notes\n0,0,0,0,ok\n0,1,1,0,ok\n1,0,0,0,no\n1,1,1,1,ok\n",
    "x as an input": "a,b,s,c\nx,0,0,0\n0,1,1,0\n1,1,1,1\n",
    "an empty column": "a,b,,s,c\n-,0,,0,0\n0,1,,1,0\n1,1,,1,1\n",
    "two header rows": "Inputs,,Outputs,\n" + CLEAN,
    "typed": "a b | s c\n----+----\n0 0 | 0 0\n0 1 | 1 0\n1 0 | 0 0\n1 1 | 1 1\n",
    "markdown": "# Notes\n\nSome text, with | a bar.\n\n| **a** | `b` | $s$ | c |\n|:-:|-|--:|---|\n"
    + "".join(f"| {line.replace(',', ' | ')} |\n" for line in CLEAN.split()[1:])
    + "\nThat is all.\n",
    "bare markdown": "a | b || s | c\n--|--|-|--|--\n0|0||0|0\n| 0|1||1|0|\n1|0||0|0\n1|1||1|1\n",
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_way_of_saving_gives_the_same_table(load, form):
    assert TruthTable.of(load(SAME_TABLE[form], ".md" if "markdown" in form else ".csv")) == EXPECTED


@pytest.mark.parametrize(
    "header", ["入力1,入力2,出力", "x,y,f", "d,t,q", "on,off,y", "p,q,p|q", "A (in),B (in),<b>Y</b>"]
)
@pytest.mark.parametrize("body", ["0,0,0\n0,1,1\n1,0,1\n1,1,1", "F,F,F\nF,T,T\nT,F,T\nT,T,T"])
def test_headers_in_any_script_and_names_that_look_like_values(load, header, body):
    *inputs, output = header.split(",")
    assert TruthTable.of(load(f"{header}\n{body}")) == TruthTable(tuple(inputs), (output,), (0b1110,))


def test_no_header(load):
    assert TruthTable.of(load("Implication\n0,0,1\n0,1,1\n1,0,0\n1,1,1")) == TruthTable(("a", "b"), ("y",), (0b1101,))
    assert TruthTable.of(load("T,F\nF,T")) == TruthTable(("a",), ("y",), (0b01,))


def test_dont_cares(load):
    table = TruthTable.of(load("a,b,y,z\n0,0,x,1\n0,1,1,-\n1,0,0,0\n1,1,X,1\n1,1,1,1\n"))
    assert table.dont_cares == (0b0001, 0b0100)
    assert [column & ~free for column, free in zip(table.columns, table.dont_cares, strict=True)] == [0b1100, 0b1001]


def test_outputs_may_be_any_columns_and_the_notes_say_which(load):
    text = "Y,a,b\n0,0,0\n1,0,1\n1,1,0\n0,1,1\n"
    for outputs in (["Y"], "y", ["1"]):
        circuit = load(text, outputs=outputs)
        assert TruthTable.of(circuit) == TruthTable(("a", "b"), ("Y",), (0b0110,))
        assert circuit.notes[0].startswith("Inputs: a, b. Outputs: Y.")
    assert load(text.replace("Y,a,b", "out,in1,in2")).outputs == ("out",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", r"t.csv:1: found no truth table"),
        ("a,b,y\n", "found no truth table"),
        ("a,b,y\n0,0,0\n0,1,1\n1,1,0\n", r"t.csv:4: there is no row for a=1, b=0"),
        ("in1,in2,out\n0,0,0\n1,1,1\n", "no row for in1=1, in2=0, nor for 1 more"),
        (CLEAN + "0,1,0,0\n", r"t.csv:6: lines 3 and 6 disagree about s where a=0, b=1"),
        ("a,b,,y\n0,x,,1\n1,x,,0\nx,1,,1\n", "lines 3 and 4 disagree about y where a=1, b=1"),
        ("a,b,y\n0,x,0\n1,x,1\n", "the first 1 or the first 2 columns could be the inputs"),
        ("out,a,b\n0,0,0\n1,0,1\n1,1,0\n0,1,1\n", "make out an input, but its name says otherwise"),
        (CLEAN.replace("0,1,1,0", "0,1,2,0"), r"t.csv:3: column s has '2'"),
        (CLEAN.replace("0,0,0,0", "0,O,O,O"), r"t.csv:2: column b has 'O'"),
        (CLEAN.replace("0,1,1,0", "#REF!,1,1,0"), r"t.csv:3: column a has '#REF!'"),
        (CLEAN.replace("0,1,1,0", "0,1,,0"), r"t.csv:3: column s is empty"),
        (CLEAN.replace("1,1,1,1", "1,1,1"), r"t.csv:5: column c is empty"),
        (CLEAN.replace("0,1,1,0", "0,1,1,0,1"), r"t.csv:3: this row has more cells"),
        ("a,y,z\n0,1,hot\n1,0,cold\n", "column z has 'hot'"),
        (CLEAN.replace("a,b", "a,a"), "t.csv:1: two columns are named 'a'"),
        (CLEAN.replace("a,b", "a,"), "t.csv:1: the header gives column 2 no name"),
        (CLEAN + "\n" + CLEAN.replace("s,c", "p,q"), "t.csv:7: .* one table"),
        ("x," * 24 + ",1\n", "at most 20 inputs"),
    ],
)
def test_a_faulty_table_gets_a_message_and_never_a_guess(load, text, message):
    with pytest.raises(AffineLogicError, match=message):
        load(text)


def test_faulty_outputs(load):
    with pytest.raises(AffineLogicError, match="no column 'sum'; its columns are a, b, s, c"):
        load(CLEAN, outputs=["sum"])
    with pytest.raises(AffineLogicError, match="leaves no column"):
        load(CLEAN, outputs="a,b,s,c")


@given(st.integers(1, 6), st.integers(1, 3), st.integers(0, 2**32))
def test_random_tables_round_trip(load, inputs, outputs, seed):
    rng = random.Random(seed)
    columns = tuple(rng.getrandbits(1 << inputs) for _ in range(outputs))
    rows = [
        [*bits[::-1], *(column >> number & 1 for column in columns)]
        for number, bits in enumerate(product((0, 1), repeat=inputs))
    ]
    rng.shuffle(rows)
    assert TruthTable.of(load("\n".join(",".join(map(str, row)) for row in rows))).columns == columns


def test_damaged_tables_raise_only_our_error(load):
    for text in damaged(SAME_TABLE.values(), ',;|"\n\t 01x-#\0T\\'):
        try:
            assert load(text).outputs
        except AffineLogicError as error:
            assert "t.csv" in str(error)
