"""The last hidden layer's values for every row: the space in which one line separates the 1s from the 0s."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from affinelogic.errors import AffineLogicError
from affinelogic.logic.truth_table import counting_rows
from affinelogic.views.drawing.lettering import text_width
from affinelogic.views.drawing.palette import BLUE, INK, MUTED, PAPER
from affinelogic.views.drawing.subject import CROSSINGS, Subject
from affinelogic.views.plots.panel import SMALL, Panel, indented, key, stacked, tiled
from affinelogic.views.plots.plane import LEFT, MARKER, WRONG, Plane, Points, mark, shading_key, wrong_key

MAX_INPUTS, MAX_OUTPUTS, MAX_LABELLED_INPUTS = 10, 8, 4  # with more, the points or their labels would overlap
SIDE, MAX_LINES = 230, 4
TICKS = 14  # more room on the left, for ticks that are longer than 0 and 1
DIRECTIONS = ((0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1))


def hidden(subject: Subject) -> Panel:
    inputs, outputs = subject.widths[0], subject.widths[-1]
    if not (1 <= inputs <= MAX_INPUTS and 1 <= outputs <= MAX_OUTPUTS and subject.widths[-2]):
        raise AffineLogicError(
            f"the hidden space is drawn for 1 to {MAX_INPUTS} inputs, 1 to {MAX_OUTPUTS} outputs and at least one "
            f"unit; this network has {inputs} inputs and {outputs} outputs ({subject.size})"
        )
    entries = [shading_key(subject), *wrong_key(subject)]
    if len(subject.matrices) == 1:
        entries.append((Line2D([], [], linestyle=""), "no hidden layer: these are the inputs"))
    if inputs <= MAX_LABELLED_INPUTS:
        entries.append((Line2D([], [], linestyle=""), f"labels are the inputs {' '.join(subject.labels[0])}"))
    else:
        entries += [(Line2D([], [], **_dot(bit)), f"rows that should give {bit}") for bit in (0, 1)]
    tiles = [indented(_tile(subject, output), TICKS) for output in range(outputs)]
    return stacked([tiled(tiles, 4, 12), indented(key(entries), LEFT + TICKS)], 6)


def _tile(subject: Subject, output: int) -> Panel:
    rows = counting_rows(subject.widths[0])
    values = [rows.astype(np.float64), *(layer.after for layer in subject.trace(rows))][-2]
    column = subject.matrices[-1][:, [output]].toarray()[:, 0]
    weights, bias, name = column[:-1], column[-1], subject.labels[-1][output]
    if len(weights) <= 2:
        points, normal = np.pad(values, ((0, 0), (0, 2 - len(weights)))), np.append(weights, 0)[:2]
        names = tuple(subject.labels[-2])
    else:
        points, normal, bias = _projected(values, weights, bias), np.array([1, 0]), 0
        names = (f"the sum for {name}", "the widest other direction")
    low, high = points.min(axis=0), points.max(axis=0)
    border = np.where(high - low > 1e-6, 0.3 * (high - low), 0.8)
    plane = Plane(SIDE, names, low - border, high + border, name * (subject.widths[-1] > 1))
    expected, wrong = subject.expected(rows)[:, output], subject.wrong(rows)[:, output]

    def finish(axes: Axes) -> None:
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], integer=True))
            axis.set_major_formatter(lambda value, _: f"{value:z.3g}".replace("-", "−").replace("+0", ""))
        if subject.widths[0] <= MAX_LABELLED_INPUTS:
            _draw_labelled(axes, plane, points, ["".join(map(str, row)) for row in rows], expected, wrong)
        else:
            for bit in (0, 1):
                axes.plot(*np.unique(points[expected == bit].round(6), axis=0).T, **_dot(bit))
            axes.plot(*np.unique(points[wrong].round(6), axis=0).T, **WRONG, markersize=12)

    return plane.panel(lambda grid: grid @ normal + bias - CROSSINGS[subject.activations[-1]], finish)


def _projected(values: Points, weights: Points, bias: float) -> Points:
    """Project many units onto two axes: the output's sum, and the principal component orthogonal to it."""
    centred = values - values.mean(axis=0)
    rest = centred - np.outer(centred @ weights, weights) / (weights @ weights or 1)
    component = rest @ np.linalg.svd(rest, full_matrices=False).Vh[0]
    component *= np.sign(component[np.abs(component).round(9).argmax()])  # the SVD leaves the sign open
    return np.column_stack([values @ weights + bias, component.round(9)])


def _dot(bit: int) -> dict[str, Any]:
    return {"linestyle": "", "marker": "so"[bit], "markersize": 6, "color": INK, "markerfacecolor": (PAPER, BLUE)[bit]}


def _draw_labelled(
    axes: Axes, plane: Plane, points: Points, labels: list[str], expected: Points, wrong: np.ndarray
) -> None:
    """Rows whose discs would overlap share one. A label keeps its distance from every disc but its own."""
    places = (points - plane.low) / (plane.high - plane.low) * plane.extent
    groups: dict[int, list[int]] = {}
    for row, place in enumerate(places):
        leader = next((first for first in groups if np.hypot(*(place - places[first])) < MARKER), row)
        groups.setdefault(leader, []).append(row)
    written: list[Bbox] = []
    for leader, members in groups.items():
        mark(axes, points[leader], expected[members], any(wrong[members]))
        lines = [labels[row] for row in members]
        if len(lines) > MAX_LINES:
            lines[MAX_LINES - 1 :] = [f"{len(lines) - MAX_LINES + 1} more"]
        size = np.array([text_width("\n".join(lines), SMALL), 1.2 * SMALL * len(lines)])
        others = [_box(places[other], np.full(2, MARKER + 18)) for other in groups if other != leader]
        for offset, far in _offsets(size):
            box = _box(places[leader] + offset, size)
            if min(box.min) > 0 and (box.max < plane.extent).all() and not box.count_overlaps(written + others):
                written.append(box.padded(2))
                pointer = {"arrowstyle": "-", "color": MUTED, "linewidth": 0.6} if far else None
                style: dict[str, Any] = {"size": SMALL, "ha": "center", "va": "center", "arrowprops": pointer}
                axes.annotate("\n".join(lines), points[leader], tuple(offset), textcoords="offset points", **style)
                break


def _offsets(size: Points) -> Iterator[tuple[Points, bool]]:
    """Places for a label around a disc, the nearest first, and whether each is far enough to need a pointer."""
    for distance, direction in product((0, 12, 26, 42), np.array(DIRECTIONS)):
        yield direction * (size / 2 + (MARKER / 2 + 3 + distance) / np.hypot(*direction) + 1.5), distance > 0


def _box(centre: Points, size: Points) -> Bbox:
    return Bbox(np.array([centre - size / 2, centre + size / 2]))
