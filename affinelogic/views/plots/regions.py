"""Decision regions over the first two inputs, with the line of each unit of the first matrix.

A function of more inputs gets one picture for each setting of the others.
"""

from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patheffects import withTickedStroke

from affinelogic.errors import AffineLogicError
from affinelogic.logic.truth_table import counting_rows
from affinelogic.views.drawing.palette import GREEN, INK, MUTED, ORANGE, PURPLE, VERMILLION
from affinelogic.views.drawing.subject import CROSSINGS, Subject
from affinelogic.views.plots.panel import Panel, indented, key, stacked, tiled
from affinelogic.views.plots.plane import LEFT, MARKER, Plane, Points, mark, shading_key
from affinelogic.views.renderers.document import plain
from affinelogic.views.reports.closed_form import affine, variables

MAX_PICTURES, MAX_UNITS = 16, 512  # four rows of four; every unit is evaluated on the whole grid
LOW, HIGH = -0.5, 1.5
STROKES = (
    (VERMILLION, "-"),
    (INK, (0, (4, 3))),
    (GREEN, (0, (1, 1.2))),
    (PURPLE, (0, (6, 1.5, 1, 1.5))),
    (ORANGE, (0, (9, 2))),
    (MUTED, (0, (2, 3))),
)
"""A colour and dashes for each unit's line. More units than this are drawn alike, and have no key."""
WRONG: dict[str, Any] = {"marker": "s", "color": VERMILLION, "fillstyle": "none", "markeredgewidth": 2, "linestyle": ""}


def regions(subject: Subject) -> Panel:
    inputs, outputs = subject.widths[0], subject.widths[-1]
    if not inputs or not 1 <= outputs << max(inputs - 2, 0) <= MAX_PICTURES:
        raise AffineLogicError(
            f"decision regions take a picture for each output and each setting of the inputs after the second, "
            f"up to {MAX_PICTURES}; this network has {inputs} inputs and {outputs} outputs"
        )
    if max(subject.widths) > MAX_UNITS:
        raise AffineLogicError(f"decision regions are drawn for at most {MAX_UNITS} units a layer")
    settings = counting_rows(max(inputs - 2, 0))
    count = outputs * len(settings)
    side = 230 if count == 1 else 190 if count == 2 else 150
    tiles = [_tile(subject, output, setting, side) for output in range(outputs) for setting in settings]
    columns = min(len(settings), 4) if inputs > 3 else count if count <= 4 else 4
    return stacked([tiled(tiles, columns, 12), indented(key(_key(subject)), LEFT)], 6)


def _tile(subject: Subject, output: int, setting: np.ndarray, side: float) -> Panel:
    names, free = subject.labels[0], min(subject.widths[0], 2)
    fixed = ", ".join(f"{name} = {bit}" for name, bit in zip(names[2:], setting, strict=True))
    caption = ": ".join(filter(None, [subject.labels[-1][output] * (subject.widths[-1] > 1), fixed]))

    def completed(points: np.ndarray) -> np.ndarray:
        return np.hstack([points[:, :free], np.tile(setting, (len(points), 1))])

    def finish(axes: Axes) -> None:
        axes.set(xticks=[0, 1], yticks=[0, 1])
        matrix = subject.matrices[0].toarray()
        for unit in _units(subject):
            if len(subject.matrices) == 1 and unit != output:
                continue
            offset = matrix[-1, unit] + setting @ matrix[free:-1, unit]
            _draw_line(axes, np.append(matrix[:free, unit], 0.0)[:2], offset, _stroke(subject, unit))
        rows = completed(counting_rows(free))
        expected, wrong = subject.expected(rows)[:, output], _wrong(subject, rows)[:, output]
        for row, value, missed in zip(rows, expected, wrong, strict=True):
            point = np.append(row[:free], 0.5)[:2]
            mark(axes, point, value[None])
            if missed:
                axes.plot(*point, **WRONG, markersize=MARKER + 10, zorder=4)

    plane = Plane(side, tuple(names[:2]), np.full(2, LOW), np.full(2, HIGH), caption)
    return plane.panel(lambda points: _margin(subject, completed(points), output), finish)


def _margin(subject: Subject, points: Points, output: int) -> Points:
    """A continuous function that is positive where the output reads as 1, so that its zero contour is smooth."""
    trace = subject.trace(points)
    margin = trace[-1].before[:, output] - CROSSINGS[subject.activations[-1]]
    if subject.activations[0] != "step":
        return margin
    # After steps the output jumps, and only on their lines: so take the signed distance to the nearest line.
    slopes = np.linalg.norm(subject.matrices[0][:-1, :-1].toarray()[:2], axis=0)
    distances = np.abs(trace[0].before[:, slopes > 0]) / slopes[slopes > 0]
    return np.where(margin > 0, 1, -1) * (distances.min(axis=1, initial=1) + 1e-9)


def _wrong(subject: Subject, rows: np.ndarray) -> np.ndarray:
    expected = subject.expected(rows)
    return ~np.isnan(expected) & ((subject.trace(rows)[-1].after > 0.5) != (expected > 0.5))


def _units(subject: Subject) -> range:
    """The units that have a line. A linear one has none."""
    return range(subject.widths[1] * (subject.activations[0] != "identity"))


def _stroke(subject: Subject, unit: int) -> dict[str, Any]:
    if subject.widths[1] > len(STROKES):
        return {"color": MUTED, "linewidth": 0.7}
    color, dashes = STROKES[unit]
    ticks = withTickedStroke(
        spacing=11, angle=90, length=0.45, linewidth=1, dashes={"dash_offset": 0, "dash_list": None}
    )
    return {"color": color, "linestyle": dashes, "linewidth": 1.6, "path_effects": [ticks]}


def _draw_line(axes: Axes, normal: Points, offset: float, stroke: dict[str, Any]) -> None:
    """The line normal·p + offset = 0, directed so that the positive side is on its left, where its ticks are."""
    if length := float(np.hypot(*normal)):
        centre, unit = np.full(2, (LOW + HIGH) / 2), normal / length
        foot = centre - unit * (centre @ normal + offset) / length
        along = np.array([unit[1], -unit[0]]) * (HIGH - LOW) * 0.75
        axes.plot(*np.transpose([foot - along, foot + along]), **stroke, zorder=3)


def _key(subject: Subject) -> list[tuple[Artist, str]]:
    entries = [shading_key(subject)]
    if len(_units(subject)) > len(STROKES):
        entries.append((Line2D([], [], **_stroke(subject, 0)), "where a unit's sum is 0"))
    else:
        for unit, column in zip(_units(subject), subject.matrices[0].toarray().T.tolist(), strict=False):
            *weights, bias = (Fraction(str(round(value, 2))) for value in column)
            total = plain(affine(weights, variables(subject.labels[0]), bias))
            total = total.replace("-", "−").replace("*", "·")
            entries.append((Line2D([], [], **_stroke(subject, unit)), f"{subject.labels[1][unit]}: {total} > 0"))
    if _wrong(subject, counting_rows(subject.widths[0])).any():
        entries.append((Line2D([], [], **WRONG, markersize=9), "wrong"))
    return entries
