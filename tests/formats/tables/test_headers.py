"""A name may look like a value: x is a don't-care, and x0 could be two bits of a bus."""

from itertools import product

import pytest

import affinelogic as al
from affinelogic.logic.simulate import simulate


@pytest.mark.parametrize("separator", [",", " ", "\t", " | "])
@pytest.mark.parametrize("header", ["x0 x1 y", "X1 X0 F", "x0 x1 x", "x x1 f", "x0 x1 x2 x10 x11 out", "x00 x01 x10 t"])
def test_names_that_look_like_values(header, separator, tmp_path):
    *inputs, output = header.split()
    rows = list(product((0, 1), repeat=len(inputs)))
    lines = [header.split(), *([*map(str, row), str(sum(row) % 2)] for row in rows)]
    (tmp_path / "t.csv").write_text("\n".join(map(separator.join, lines)))
    circuit = al.read(tmp_path / "t.csv")
    assert (circuit.inputs, circuit.outputs) == (tuple(inputs), (output,))
    assert simulate(circuit, rows)[:, 0].tolist() == [sum(row) % 2 for row in rows]


def test_a_first_row_of_bus_values_is_no_header(tmp_path):
    (tmp_path / "t.csv").write_text("x1,x\n00,1\n10,0\n")
    assert len(al.read(tmp_path / "t.csv").inputs) == 2
