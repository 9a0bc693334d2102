import subprocess
import sys
from xml.etree import ElementTree

import pytest

import affinelogic as al
from tests.views.networks import COUNTER, MARKED_UP, STUCK_XOR, XOR, random_network


def parsed(network):
    return ElementTree.fromstring(network._repr_html_())


def test_a_small_network_shows_its_matrices_and_diagram():
    display = parsed(COUNTER)
    tables = [[[cell.text for cell in row] for row in body] for body in display.iter("tbody")]
    assert tables == [
        [["signal", "1", "1", "0"], ["count", "1", "1", "0"], ["1", "0", "−1", "1"]],
        [["h1", "0", "1", "0"], ["h2", "1", "−2", "0"], ["1", "0", "0", "1"]],
    ]
    edges = {edge.get("data-entry"): edge.find("text").text for edge in display.findall(".//g[@class='edge']")}
    assert edges == {"0,0,0": "1", "0,1,0": "1", "0,0,1": "1", "0,1,1": "1", "1,1,0": "1", "1,0,1": "1", "1,1,1": "−2"}


def test_names_stay_text():
    assert [element.tag for element in parsed(MARKED_UP).iter()] == [element.tag for element in parsed(XOR).iter()]
    assert "${data} <i>y</i>" in parsed(MARKED_UP).itertext()


def test_a_large_network_is_a_short_summary():
    network = random_network([40, *[30] * 400, 8], density=0.05)
    assert len(network._repr_html_()) < 12_000
    assert "12,000 hidden, 30 in the widest layer" in parsed(network).itertext()


def cells(value):
    return [["".join(cell.itertext()) for cell in row] for row in parsed(value).iter("tr")]


def test_a_truth_table_counts_up_and_shows_its_dont_cares():
    table = al.TruthTable(("a", "b"), ("y",), (0b0010,), (0b1000,))
    assert ["".join(row) for row in cells(table)] == ["aby", "000", "010", "101", "11-"]
    wide = al.TruthTable(tuple(f"x{i}" for i in range(20)), ("y",), (0,))
    assert "These are the first 32 of 1,048,576 rows." in parsed(wide).itertext()


def test_a_layer_is_its_matrix_or_its_size():
    assert cells(XOR.layers[0])[1:] == [["", "1", "−1", "0"], ["", "−1", "1", "0"], ["", "0", "0", "1"]]
    assert "A matrix of 41 × 31" in "".join(parsed(random_network([40, 30]).layers[0]).itertext())


@pytest.mark.parametrize(
    ("make", "phrase"),
    [
        (lambda: al.verify(XOR, "xor"), "✓ Proved"),
        (lambda: al.verify(XOR, "or"), "a=1 b=1"),
        (lambda: al.minimal("xor"), "minimal over all real weights"),
        (lambda: al.minimal("xor", width=1), "impossible"),
        (lambda: STUCK_XOR, "−4.83"),
        (lambda: al.Perceptron.of([0.5, 0.5], bias=-0.7), "It computes AND."),
        (lambda: al.train("xor", epochs=2), "Try more epochs."),
        (lambda: al.table("nor"), "0 0 → 1"),
        (lambda: al.explain(MARKED_UP), "${data} <i>y</i>"),
    ],
)
def test_results_display_as_reports(make, phrase):
    display = parsed(make())
    assert phrase in "".join(display.itertext())
    assert display.find(".//i") is None


def test_it_needs_no_extra():
    code = "import sys, affinelogic.views.notebook, affinelogic.lesson; print('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
