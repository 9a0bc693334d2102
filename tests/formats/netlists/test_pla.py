import random
from itertools import combinations

import pytest

from affinelogic.errors import AffineLogicError
from tests.circuits import reference
from tests.netlists import computes, read, watching


@pytest.mark.parametrize(
    "text",
    [
        ".i 3\n.o 2\n.p 3\n1-0 10\n011 11\n000 0-\n.e\n",
        ".i 3\n.o 2\n1-\n0 1\n0\n011\n11\n000 0-\n.e\n",
        ".i 3\n.o 2\n1 - 0|1 0\n011 | 11\n\t000\t0-\n.end\n",
        ".i 3\n.o 2\n1-0 1~\n011 11\n000 ~-\n.e\n",
        ".i 3\n.o 2\n120 43\n011 11\n000 02\n.e\n",
        "my design\n.i 3\n.o 2\n1-0 10\n011 11\n000 0-",
    ],
    ids=["plain", "wrapped rows", "blanks and bars", "tildes", "digits", "a title and no end"],
)
def test_spellings_of_one_function(tmp_path, text):
    circuit = read(tmp_path, "f.pla", text)
    assert (circuit.inputs, circuit.outputs) == (("x0", "x1", "x2"), ("y0", "y1"))
    assert computes(circuit, lambda a, b, c: [(a, c) == (1, 0) or (a, b, c) == (0, 1, 1), (a, b, c) == (0, 1, 1)])
    assert computes(watching(circuit, circuit.dont_cares), lambda a, b, c: [0, (a, b, c) == (0, 0, 0)])


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("f", "1000"), ("fd", "10-0"), ("fr", "10--"), ("fdr", "10--"), ("r", "1011"), ("dr", "10-1")],
)
def test_the_type_says_what_signs_and_unlisted_rows_mean(tmp_path, kind, expected):
    circuit = read(tmp_path, "f.pla", f".i 2\n.o 1\n.type {kind}\n00 1\n01 0\n10 -\n.e\n")
    free = [0] if circuit.dont_cares is None else circuit.dont_cares
    values = reference(watching(circuit, [*circuit.output_literals, *free]), [[0, 0], [0, 1], [1, 0], [1, 1]])
    assert "".join("-" if is_free else str(value) for value, is_free in values) == expected


def test_names_are_kept_only_if_there_is_one_for_each_column(tmp_path):
    circuit = read(tmp_path, "f.pla", ".i 2\n.o 2\n.ilb b a\n.ob sum\n11 10\n.e\n")
    assert (circuit.inputs, circuit.outputs) == (("b", "a"), ("y0", "y1"))
    assert circuit.notes == ("'.ob' has 1 names for 2 outputs, so they are numbered instead.",)


@pytest.mark.parametrize("at_once", [1, 100])
def test_rows_are_refused_exactly_when_two_contradict(tmp_path, monkeypatch, at_once):
    monkeypatch.setattr("affinelogic.formats.netlists.pla.SEARCHED_AT_ONCE", at_once)
    rng, verdicts = random.Random(0), set()
    for _ in range(150):
        rows = [("".join(rng.choices("0011-", k=3)), "".join(rng.choices("01~", k=2))) for _ in range(4)]
        clash = any(
            all({*pair} != {"0", "1"} for pair in zip(p[0], q[0], strict=True))
            and any({*pair} == {"0", "1"} for pair in zip(p[1], q[1], strict=True))
            for p, q in combinations(rows, 2)
        )
        try:
            refused = not read(tmp_path, "f.pla", ".i 3\n.o 2\n.type fr\n" + "\n".join(map(" ".join, rows)))
        except AffineLogicError:
            refused = True
        assert refused == clash
        verdicts.add(clash)
    assert verdicts == {False, True}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (".i 2\n.o 1\n11 1\n0", r":4: this row has 1 signs, but '.i' and '.o' ask for 2 \+ 1"),
        (".i 2\n.o 1\n1 1\n00 1\n", ":3: this row has 2 signs"),
        (".i 2\n.o 1\n111 1\n", ":3: this row has 4 signs"),
        (".i 2\n.o 1\n.p 3\n11 1\n00 1\n", ":5: the file is cut short: it ends after 2 rows"),
        (".i 2\n.o 1\n", ":2: the file is cut short"),
        (".i 2\n.o 1\n1x 1\n", ":3: expected a PLA row"),
        (".i 2\n.o 1\n1~ 1\n", ":3: an input is 0, 1 or -"),
        (".i 2\n11 1\n", ":2: the file ends with no '.o' line"),
        (".i 2\n.i 3\n", ":2: '.i' disagrees with line 1"),
        (".i 1\n.o 1\n.e\n1 1\n", ":3: the file goes on after '.e'"),
        (".i 1\n.o 1\n.type fx\n1 1\n", ":3: expected one of the types"),
        (".mv 3 1 4 2\n", ":1: '.mv' is not a directive of a two-valued PLA file"),
        (".i 2\n.o 1\n.type fr\n1- 1\n00 0\n-1 0\n", ":6: this row and line 4 set 'y0' to both 0 and 1"),
        (".i 999999999999\n.o 1\n.e\n", ":1: 999,999,999,999 inputs are more than the limit"),
    ],
)
def test_faults(tmp_path, text, message):
    with pytest.raises(AffineLogicError, match=f"f.pla{message}"):
        read(tmp_path, "f.pla", text)


def test_names_may_go_on_over_several_lines(tmp_path):
    circuit = read(tmp_path, "f.pla", ".i 4\n.o 2\n.ilb a b\n c\nd\n.ob y \\\nz\n1111 1-\n.e\n")
    assert (circuit.inputs, circuit.outputs) == (("a", "b", "c", "d"), ("y", "z"))
    assert "1 don't-care" in circuit.notes[0]
