from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.path import Path
from matplotlib.text import Text

from affinelogic.errors import AffineLogicError
from affinelogic.learn.training import Recipe, train
from affinelogic.network.network import Network
from affinelogic.sources import read
from affinelogic.views.drawing.subject import Subject
from affinelogic.views.plots.figure import figure
from affinelogic.views.plots.kinds import picture, training_picture
from affinelogic.views.plots.matrices import binned
from affinelogic.views.plots.widths import copies
from tests.views.networks import COUNTER, MARKED_UP, STEP_XOR, TEXTBOOK_XOR, XOR, random_network

SMALL = ["network", "regions", "hidden", "matrices"]
ROWS = [(0, 0), (0, 1), (1, 0), (1, 1)]


def drawn_texts(drawing, monkeypatch):
    """Each text that is really drawn, with its box in pixels."""
    texts, draw = [], Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text():
            texts.append((text.get_text(), Text.get_window_extent(text, renderer)))

    monkeypatch.setattr(Text, "draw", record)
    FigureCanvasAgg(drawing).draw()
    return texts


def assert_legible(drawing, monkeypatch):
    texts = drawn_texts(drawing, monkeypatch)
    assert len(texts) > 10
    assert [text for text, box in texts if not all(drawing.bbox.contains(*corner) for corner in box.corners())] == []
    assert [(a, b) for (a, first), (b, second) in combinations(texts, 2) if first.padded(-0.5).overlaps(second)] == []


def axes_of(network, kind):
    return figure(picture(Subject(network), "", [kind])).axes[0]


def is_shaded(axes, point):
    rings = axes.collections[0].get_paths()[0].to_polygons()
    return sum(Path(ring).contains_point(point) for ring in rings) % 2 == 1


def discs(axes):
    return {tuple(np.round(text.get_position(), 6)): text.get_text() for text in axes.texts if type(text) is Text}


@pytest.mark.parametrize(
    ("subject", "kinds"),
    [
        (Subject(COUNTER, read("counter")), [*SMALL, "schematic", "widths"]),
        (Subject(MARKED_UP), SMALL),
        (Subject(TEXTBOOK_XOR, read("nand")), [*SMALL, "table"]),
        (Subject(XOR.renamed(["W" * 40, "m" * 20], ["_y"])), SMALL),
        (Subject(random_network([4, 5, 3, 1], largest=3000)), SMALL),
        (Subject(random_network([60, *[50] * 45, 9], density=0.1)), []),
    ],
)
def test_no_label_overlaps_another_or_leaves_the_figure(subject, kinds, monkeypatch):
    assert_legible(figure(picture(subject, "A title", kinds)), monkeypatch)


def test_a_training_is_legible_and_marks_its_wrong_rows(monkeypatch):
    training = train(read("xor"), Recipe(width=1, epochs=100), runs=3)
    drawing = figure(training_picture(replace(training, exact=XOR), "xor", ["regions", "hidden"]))
    assert_legible(drawing, monkeypatch)
    wrong = [row for row in ROWS if (training.network()(row)[0] > 0.5) != row[0] ^ row[1]]
    assert [tuple(line.get_xydata()[0]) for line in drawing.axes[1].lines if line.get_marker() == "s"] == wrong != []


@pytest.mark.parametrize(
    ("network", "inside"),
    [
        (XOR, lambda a, b: abs(a - b) > 0.5),
        (TEXTBOOK_XOR, lambda a, b: 0.5 < a + b < 1.5),
        (STEP_XOR, lambda a, b: 0.4 < a + b < 1.5),
    ],
)
def test_the_shading_is_where_the_output_reads_as_1(network, inside):
    axes = axes_of(network, "regions")
    points = np.random.default_rng(0).uniform(-0.5, 1.5, (200, 2))
    assert [is_shaded(axes, point) for point in points] == [inside(*point) for point in points]
    assert discs(axes) == {(a, b): str(a ^ b) for a, b in ROWS}


def test_each_unit_has_its_line_with_the_positive_side_on_the_left():
    axes = axes_of(Network.from_matrices([[[2, 0], [-1, 0], [-1, 1]]], ["relu"]), "regions")
    start, end = axes.lines[0].get_xydata()
    left = start + (end - start) @ [[0, 1], [-1, 0]]
    assert [2 * a - b - 1 for a, b in (start, end)] == pytest.approx([0, 0])
    assert 2 * left[0] - left[1] - 1 > 0
    assert "y: 2·a − b − 1 > 0" in [text.get_text() for text in axes.figure.legends[0].texts]


def test_two_units_that_share_a_line_are_drawn_side_by_side():
    axes = axes_of(XOR, "regions")
    places = [line.get_transform().transform([0.5, 0.5]) for line in axes.lines[:2]]
    assert np.hypot(*(places[0] - places[1])) * 72 / axes.figure.dpi > axes.lines[0].get_linewidth()
    sides = {text.get_text(): np.sign(text.xyann).tolist() for text in axes.texts if text.get_text().startswith("h")}
    assert sides == {"h1": [1, -1], "h2": [-1, 1]}  # a - b grows to the lower right


def test_further_inputs_get_a_picture_for_each_setting():
    only_011 = Network.from_matrices([[[-1, 0], [1, 0], [1, 0], [-1, 1]]], ["relu"])
    off, on = figure(picture(Subject(only_011), "", ["regions"])).axes
    assert [[point for point, bit in discs(axes).items() if bit == "1"] for axes in (off, on)] == [[], [(0, 1)]]


def test_the_textbook_hidden_space():
    axes = axes_of(TEXTBOOK_XOR, "hidden")
    assert discs(axes) == {(0, 0): "0", (1, 0): "1", (2, 1): "0"}
    assert {tuple(text.xy): text.get_text() for text in axes.texts if type(text) is not Text} == {
        (0, 0): "00",
        (1, 0): "01\n10",
        (2, 1): "11",
    }
    assert [is_shaded(axes, point) for point in [(0, 0), (1, 0), (2, 1)]] == [False, True, False]


def test_a_wide_hidden_layer_is_projected_so_that_it_still_separates():
    ramps = [[1, 1, 1, 0]] * 3 + [[0, -1, -2, 1]]
    axes = axes_of(Network.from_matrices([ramps, [[1, 0], [-2, 0], [2, 0], [0, 1]]]), "hidden")
    assert sorted((bit, is_shaded(axes, point)) for point, bit in discs(axes).items()) == [
        *[("0", False)] * 2,
        *[("1", True)] * 2,
    ]


def test_a_block_of_a_heat_map_shows_its_largest_entry():
    matrix = random_network([11, 5], largest=1000).layers[0].matrix
    blocks = matrix.toarray().reshape(3, 4, 3, 2).swapaxes(1, 2).reshape(9, 8)
    assert binned(matrix, 3).ravel().tolist() == [max(block, key=abs) for block in blocks.tolist()]


def test_a_copy_has_one_weight_of_1_and_no_bias():
    matrix = [[1, 1, 2, 1, 0, 0, 0], [0, 1, 0, 0, 0, 1, 0], [0, 0, 0, -1, 1, 0, 1]]
    assert copies(Network.from_matrices([matrix]).layers[0].matrix) == 2


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("network", "too large for a diagram"),
        ("regions", "has 30 inputs"),
        ("hidden", "1 to 10 inputs"),
        ("schematic", "plot its source"),
    ],
)
def test_what_cannot_be_drawn_is_refused(kind, message):
    with pytest.raises(AffineLogicError, match=message):
        picture(Subject(random_network([30, 30, 2])), "", [kind])
