import random
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from affinelogic.errors import AffineLogicError
from affinelogic.formats.tables import table
from affinelogic.logic.truth_table import TruthTable
from affinelogic.sources import read
from tests.circuits import reference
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
    "H and L": spelt("L", "H"),
    "V and F": spelt("F", "V"),
    "Y and N": spelt("N", "Y"),
    "signs": spelt("-1", "+1"),
    "pandas after sorting": ",a,b,s,c\n7,0,0,0,0\n3,0,1,1,0\n12,1,0,0,0\n5,1,1,1,1\n",
    "pandas saved twice": ",Unnamed: 0,a,b,s,c\n0,0,0,0,0,0\n1,1,0,1,1,0\n2,2,1,0,0,0\n3,3,1,1,1,1\n",
    "pandas printed": "   a  b  s  c\n0  0  0  0  0\n1  0  1  1  0\n2  1  0  0  0\n3  1  1  1  1\n",
    "rows named in binary": "code,a,b,s,c\n00,0,0,0,0\n01,0,1,1,0\n10,1,0,0,0\n11,1,1,1,1\n",
    "inputs in one column": "ab,s,c\n00,0,0\n01,1,0\n10,0,0\n11,1,1\n",
    "boxes": "┌───┐\n" + "".join(f"│ {line.replace(',', ' │ ')} │\n├───┤\n" for line in CLEAN.split()),
    "a footer of totals": CLEAN + "Total,2,2,1\n",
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
    "header", ["入力1,入力2,出力", "x,y,f", "d,t,q", "on,off,y", "h,l,v", "p,q,p|q", "A (in),B (in),<b>Y</b>"]
)
@pytest.mark.parametrize("body", ["0,0,0\n0,1,1\n1,0,1\n1,1,1", "F,F,F\nF,T,T\nT,F,T\nT,T,T"])
def test_headers_in_any_script_and_names_that_look_like_values(load, header, body):
    *inputs, output = header.split(",")
    assert TruthTable.of(load(f"{header}\n{body}")) == TruthTable(tuple(inputs), (output,), (0b1110,))


def test_no_header(load):
    assert TruthTable.of(load("Implication\n0,0,1\n0,1,1\n1,0,0\n1,1,1")) == TruthTable(("a", "b"), ("y",), (0b1101,))
    assert TruthTable.of(load("T,F\nF,T")) == TruthTable(("a",), ("y",), (0b01,))


def test_dont_cares(load):
    found = TruthTable.of(load("a,b,y,z\n0,0,x,1\n0,1,1,-\n1,0,0,0\n1,1,X,1\n1,1,1,1\n"))
    assert found.dont_cares == (0b0001, 0b0100)
    assert [column & ~free for column, free in zip(found.columns, found.dont_cares, strict=True)] == [0b1100, 0b1001]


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
        ("", r"t.csv:1: the file is empty"),
        ("a,b,y\n", "found no truth table"),
        ("a,b,y\n0,0,0\n0,1,1\n1,1,0\n", r"t.csv:4: there is no row for a=1, b=0"),
        ("in1,in2,out\n0,0,0\n1,1,1\n", "rows 1 to 2 are missing: there is no row for in1=0, in2=1, nor for 1 more"),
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
        ("sel,l,r\n0,D,0\n1,0,D\n", "t.csv:2: D in column l could be data"),
        ("sel,l,r\n0,d,0\n1,0,d\n", "d in column l could be data"),
        ("sel,l,r\n0,X,0\n1,0,X\n", "X in column l could be data"),
        ("en,d,q,next\n1,x,x,d\n0,x,0,0\n0,x,1,1\n", "d in column next could be data"),
        ("sel,y\n0,I0\n1,I1\n", "t.csv:2: column y has 'I0'.* If I0 is data"),
        ("s1,s0,ok,y\n0,0,1,I0\n0,1,1,I1\n1,0,0,I2\n1,1,0,I3\n", "column y has 'I0'"),
        ("p,q,y\nS,S,S\nS,F,F\nF,S,F\nF,F,F\n", "t.csv:2: column p has 'S'"),
        ("a,b,y\n0,0,0\n0,L,0\nL,0,0\nL,L,L\n", "column b has 'L'"),
        ("a,b,y\n-1,-1,0\n-1,1,1\n1,-1,-1\n1,1,0\n", "t.csv:4: column y has both -1 and 0"),
        ("p,q,,y,z\n1,X,,1,0\nX,1,,0,1\n", "which both cover.* PLA file"),
        ("ab,y\n0,0\n1,1\n10,0\n11,0\n", "t.csv:2: column ab has '0', but is read as a bus of 2 bits"),
        ("a,b,y\n0,0,0\n0,1,1\n1,0,1\n0,1,0\n", "lines 3 and 5 disagree about y"),
        ("a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,l,O\n", "t.csv:5: column b has 'l'"),
        ("y,a,b\n0,0,0\n1,0,1\n1,1,0\n0,1,1\n", "the first 2 or the last 2 columns"),
        ("a,b,c,y\n0,0,1,1\n0,1,0,1\n1,0,0,1\n1,1,1,1\n", "c could be an output, or an input"),
        ("i2,i1,i0,y1,y0\n0,0,1,0,0\n0,1,x,0,1\n1,x,x,1,0\n", "i0 could be an output, or an input"),
        (",0,1\n0,0,1\n1,1,0\n", "a Karnaugh map or a data frame"),
        ("|time|in|load|out|\n|0+|0|0|0|\n|1|0|0|0|\n", "a trace of a clocked chip"),
        ("x," * 24 + ",1\n", "at most 20 inputs"),
    ],
)
def test_a_faulty_table_gets_a_message_and_never_a_guess(load, text, message):
    with pytest.raises(AffineLogicError, match=message):
        load(text)


def test_a_letter_that_can_only_be_a_dont_care_is_counted(load):
    for text, count in (("a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,d\n", 1), ("q,,j,k\n0,,1,X\n1,,X,0\n", 2)):
        assert f"have {count} don't-care" in load(text).notes[-1]


@pytest.mark.parametrize(
    "text",
    [
        ",0,1,2\n0,0,0,0\n1,0,1,1\n2,1,0,0\n3,1,1,0\n",
        "0,1,2\n0,0,0\n0,1,1\n1,0,0\n1,1,0\n",
        "00 0\n01 1\n10 0\n11 0\n",
        "a,0,0,1,1\nb,0,1,0,1\ny,0,1,0,0\n",
        "y,a,b\n0,0,0\n1,0,1\n0,1,0\n0,1,1\n",
        "a,y,b\n0,0,0\n0,1,1\n1,0,0\n1,0,1\n",
    ],
    ids=["pandas", "pandas with no index", "a bus", "sideways", "output first", "output between"],
)
def test_other_layouts(load, text):
    assert TruthTable.of(load(text)) == TruthTable(("a", "b"), ("y",), (0b0100,))


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".txt", "# Truth table\n\ne n[1..0] | m[1..0]\n~~~~~~~~\n0 -- | 00\n1 00 | 01\n1 01 | 10 # two\n1 1x | 11\n"),
        (".csv", '"e","n[1..0]",,"|","m[1..0]",\n0,-,-,"|",0,0\n1,0,0,"|",0,1\n1,0,1,"|",1,0\n1,1,-,"|",1,1\n'),
        (
            ".cmp",
            "| e | n | m |\n"
            + "".join(f"| {r >> 2} | {r & 3:02b} | {m:02b} |\n" for r, m in enumerate([0] * 4 + [1, 2, 3, 3])),
        ),
    ],
    ids=["Logisim", "Logisim's CSV", "nand2tetris"],
)
def test_buses(load, suffix, text):
    for outputs in (None, ["m"]):
        circuit = load(text, suffix, outputs=outputs)
        for e, n in product((0, 1), range(4)):
            given = {"e": e, "n[0]": n & 1, "n[1]": n >> 1}
            bits = dict(
                zip(circuit.outputs, reference(circuit, [[given[name] for name in circuit.inputs]])[0], strict=True)
            )
            assert bits["m[0]"] + 2 * bits["m[1]"] == e * min(n + 1, 3)


def test_utf16(tmp_path):
    for encoding in ("utf-16-le", "utf-16-be"):
        (tmp_path / "t.txt").write_bytes(("\ufeff" + CLEAN.replace(",", "\t").replace("\n", "\r\n")).encode(encoding))
        assert TruthTable.of(read(tmp_path / "t.txt")) == EXPECTED


def test_missing_rows(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("w,x,y,z,big\n" + "".join(f"{','.join(f'{n:04b}')},{int(n > 4)}\n" for n in range(10)))
    with pytest.raises(AffineLogicError, match=r"rows 10 to 15 are missing.*--missing x"):
        read(path)
    digits = [int(f"{row:04b}"[::-1], 2) for row in range(16)]
    big, absent = (
        sum(1 << row for row, n in enumerate(digits) if n in wanted) for wanted in (range(5, 10), range(10, 16))
    )
    tables = [TruthTable.of(table.read(path, missing=fill)) for fill in ("x", 0, "1")]
    assert [(t.columns, t.dont_cares) for t in tables] == [((big,), (absent,)), ((big,), ()), ((big | absent,), ())]
    path.write_text("d3,d2,d1,d0,y1,y0\n0,0,0,1,0,0\n0,0,1,0,0,1\n0,1,0,0,1,0\n1,0,0,0,1,1\n")
    with pytest.raises(AffineLogicError, match="doesn't show which columns are the inputs"):
        table.read(path, missing="x")
    assert table.read(path, ["y1", "y0"], "x").inputs == ("d3", "d2", "d1", "d0")
    with pytest.raises(AffineLogicError, match="--missing is x"):
        table.read(path, missing="2")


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
