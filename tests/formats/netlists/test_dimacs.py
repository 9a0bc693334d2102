import pytest

from affinelogic.errors import AffineLogicError
from tests.netlists import computes, read


@pytest.mark.parametrize(
    "text",
    ["p cnf 3 2\n1 -2 0\n-1 3 0\n", "c title\np  cnf 3  2\n 1\n-2 0 -1\nc between\n+3 0\n%\n0\n"],
    ids=["plain", "SATLIB"],
)
def test_clauses_end_at_their_zeros(tmp_path, text):
    circuit = read(tmp_path, "f.cnf", text)
    assert (circuit.inputs, circuit.outputs) == (("x1", "x2", "x3"), ("y",))
    assert computes(circuit, lambda a, b, c: [(a or not b) and (not a or c)])


def test_xor_clauses_and_empty_ones(tmp_path):
    assert computes(read(tmp_path, "f.cnf", "p cnf 2 1\nx1 -2 0\n"), lambda a, b: [a == b])
    assert computes(read(tmp_path, "f.cnf", "p cnf 1 0\n"), lambda a: [1])
    assert computes(read(tmp_path, "f.cnf", "p cnf 1 1\n0\n"), lambda a: [0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2 0\n", ":1: expected a DIMACS header"),
        ("p wcnf 2 1\n5 1 2 0\n", ":1: expected a DIMACS header"),
        ("p cnf 2 1\ne 1 0\n1 2 0\n", ":2: expected a clause"),
        ("p cnf 2 1\n1 3 0\n", ":2: variable 3 is beyond"),
        ("p cnf 2 2\n1 2 0\n", "the header has 2 clauses, but the file has 1"),
        ("p cnf 2 2\n1 2 0\n1\n", ":3: the last clause has no 0"),
        ("p cnf 99999999999 1\n", "more than the limit"),
    ],
)
def test_faults(tmp_path, text, message):
    with pytest.raises(AffineLogicError, match=message):
        read(tmp_path, "f.cnf", text)
