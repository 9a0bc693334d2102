from fractions import Fraction

import numpy as np
import pytest
from matplotlib.figure import Figure

import affinelogic as al
from tests.commands import invoke
from tests.matrices import gate
from tests.views.networks import STUCK_XOR, XOR


def framed(figure):
    return [tuple(line.get_xydata()[0]) for line in figure.axes[0].lines if line.get_marker() == "s"]


def real(matrices, activations, dtype=np.float64):
    arrays = [np.array(matrix, dtype).astype(np.float64) for matrix in matrices]
    return al.Mlp(tuple(m[:-1] for m in arrays), tuple(m[-1] for m in arrays), activations, ("a", "b"), ("y",))


def test_a_plot_is_a_matplotlib_figure_and_saves_what_the_command_writes(tmp_path):
    figure = al.plot("not", "network")
    assert isinstance(figure, Figure)
    figure.save(tmp_path / "python.svg")
    invoke("plot", "not", "-k", "network", "-o", tmp_path / "command.svg")
    assert (tmp_path / "python.svg").read_bytes() == (tmp_path / "command.svg").read_bytes()


def test_wrong_rows_are_marked_against_a_source_whose_ports_are_paired_by_name():
    assert framed(al.plot(gate("or"), "regions", against="xor")) == [(1, 1)]
    a_not_b = al.Network.from_matrices([[[1, 0], [-1, 0], [0, 1]]], ["relu"])
    assert framed(al.plot(a_not_b, "regions", against="~b & a")) == []


def test_an_integer_output_of_2_is_wrong():
    total = al.Network.from_matrices([[[1, 0], [1, 0], [0, 1]]])
    assert "2, not 1" in [text.get_text() for text in al.plot(total, "table", against="or").axes[0].texts]


def test_a_perceptrons_decimals_are_exact_in_its_picture():
    assert framed(al.plot(al.Perceptron.of([0.1, 0.2], bias=-0.3), "regions", against="a & b")) == [(1, 1)]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_fractions_are_explained_exactly(dtype):
    report = al.explain(real([[[1 / 3, -0.1], [-1 / 3, 0.1], [0, 0]], [[3], [10], [0]]], ("relu", "identity"), dtype))
    assert "y = 3*relu(1/3*a - 1/3*b) + 10*relu(0.1*b - 0.1*a)" in str(report)
    assert "rounded" not in str(report)
    table = report.data[-1]["rows"]
    assert [[Fraction(cell) for cell in row[2:]] for row in table] == [
        [Fraction(max(a - b, 0), 3), Fraction(max(b - a, 0), 10), a ^ b] for a, b, *_ in table
    ]


def test_a_trained_network_is_explained_in_rounded_numbers(tmp_path):
    report = al.explain(STUCK_XOR)
    assert "rounded to 3 decimals" in " ".join(str(report).split())
    rows = np.array(report.data[-1]["rows"], float)
    assert rows[:, -1] == pytest.approx(STUCK_XOR(rows[:, :2])[:, 0], abs=5e-4)
    report.save(tmp_path / "trained.tex")
    assert r"\xrightarrow{\mathrm{tanh}}" in (tmp_path / "trained.tex").read_text("utf-8")


def test_reports_are_those_of_the_commands(tmp_path):
    al.table("nor").save(tmp_path / "table.md")
    assert (tmp_path / "table.md").read_text("utf-8") == invoke("table", "nor").stdout
    assert str(al.explain("xor", step=True)).split() == invoke("perceptron", "xor").stdout.split()


def test_a_training_comes_with_the_exact_network():
    training = al.train("and", epochs=200, runs=3)
    assert repr(training) == "<Training: 3 of 3 runs got every row right>"
    assert training.exact([[1, 0], [1, 1]]).tolist() == [[0], [1]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: al.plot("xor", "pie"), "choose from network"),
        (lambda: al.plot("xor", ["regions"]), "unknown kind"),
        (lambda: al.plot(XOR, step=True), "drawn as it is"),
        (lambda: al.plot(XOR, against="full_adder"), "2 inputs"),
        (lambda: al.plot("not", "widths").save("a.html"), "must be one of .svg"),
        (lambda: al.explain(), "give a source or a network"),
        (lambda: al.explain(3), "a source is"),
        (lambda: al.table("not").save("a.txt"), "must be one of .md"),
        (lambda: al.train("xor", epochs=1e3), "epochs must be a whole number"),
    ],
)
def test_bad_calls_get_a_message(call, message):
    with pytest.raises(al.AffineLogicError, match=message):
        call()
