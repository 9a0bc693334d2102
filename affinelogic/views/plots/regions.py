"""Decision regions over the first two inputs, with the line of each unit of the first matrix.

A function of more inputs gets one picture for each setting of the others.
"""

from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from affinelogic.errors import AffineLogicError
from affinelogic.logic.truth_table import counting_rows
from affinelogic.views.drawing.lettering import signed, text_width
from affinelogic.views.drawing.palette import GREEN, INK, MUTED, NEGATIVE, ORANGE, PURPLE
from affinelogic.views.drawing.subject import CROSSINGS, Subject
from affinelogic.views.plots.panel import Panel, indented, key, stacked, tiled
from affinelogic.views.plots.plane import LEFT, Plane, Points, mark, shading_key, wrong_key
from affinelogic.views.renderers.document import plain
from affinelogic.views.reports.closed_form import affine, variables

MAX_PICTURES, MAX_UNITS = 16, 512  # four rows of four; every unit is evaluated on the whole grid
LOW, HIGH = -0.5, 1.5
COLOURS = (NEGATIVE, GREEN, PURPLE, INK, ORANGE, MUTED)
"""A colour for each unit's line. More units than this are drawn alike, and have no names."""
STROKE, ARROW = 2.0, 17  # in points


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
        rows = completed(counting_rows(free))
        points = np.pad(rows[:, :free].astype(float), ((0, 0), (0, 2 - free)), constant_values=0.5)
        taken = list(points)
        for unit in _units(subject):
            if len(subject.matrices) > 1 or unit == output:
                offset = matrix[-1, unit] + setting @ matrix[free:-1, unit]
                _draw_line(axes, plane, subject, unit, np.append(matrix[:free, unit], [0.0])[:2], offset, taken)
        expected, wrong = subject.expected(rows)[:, output], subject.wrong(rows)[:, output]
        for point, value, missed in zip(points, expected, wrong, strict=True):
            mark(axes, point, value[None], missed)

    plane = Plane(side, tuple(names[:2]), np.full(2, LOW), np.full(2, HIGH), caption, subject.activations[0] != "step")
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


def _units(subject: Subject) -> range:
    """The units that have a line. A linear one has none."""
    return range(subject.widths[1] * (subject.activations[0] != "identity"))


def _stroke(subject: Subject, unit: int) -> dict[str, Any]:
    if subject.widths[1] > len(COLOURS):
        return {"color": MUTED, "linewidth": 0.7}
    return {"color": COLOURS[unit], "linewidth": STROKE}


def _draw_line(
    axes: Axes, plane: Plane, subject: Subject, unit: int, normal: Points, offset: float, taken: list[Points]
) -> None:
    """Draw the line normal·p + offset = 0, and a named arrow to its positive side, away from the `taken` places.

    The stroke lies on the positive side of the line, so two units that share a line both show.
    """
    if not (length := float(np.hypot(*normal))):
        return
    centre, across, stroke = np.full(2, (LOW + HIGH) / 2), normal / length, _stroke(subject, unit)
    along = np.array([across[1], -across[0]]) * (HIGH - LOW) * 0.75
    feet = centre - across * (centre @ normal + offset) / length + np.outer(np.linspace(-1, 1, 61), along)
    beside = offset_copy(axes.transData, axes.figure, *(across * (stroke["linewidth"] + 0.6) / 2), units="points")  # type: ignore[misc, arg-type]
    axes.plot(*feet[[0, -1]].T, **stroke, transform=beside, zorder=3)
    name, scale = subject.labels[1][unit], (HIGH - LOW) / plane.extent
    half = np.array([text_width(name, 11), 12]) / 2
    reach = across * (ARROW + 2 + np.abs(across) @ half)
    places = feet + reach * scale
    inside = np.minimum(feet - LOW, HIGH - feet).min(axis=1) > 0
    inside &= (np.minimum(places - LOW, HIGH - places) > (half + 3) * scale).all(axis=1)
    if subject.widths[1] <= len(COLOURS) and inside.any():
        room = np.minimum(*(np.linalg.norm(ends[:, None] - taken, axis=2).min(axis=1) for ends in (feet, places)))
        best = np.where(inside, room, -1).argmax()
        taken.append(places[best])
        arrow = {"arrowstyle": "<|-", "color": stroke["color"], "linewidth": 1.4, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", feet[best], tuple(across * ARROW), textcoords="offset points", arrowprops=arrow)
        style = {"color": stroke["color"], "size": 11, "weight": "bold", "ha": "center", "va": "center_baseline"}
        axes.annotate(name, feet[best], tuple(reach), textcoords="offset points", **style)


def _key(subject: Subject) -> list[tuple[Artist, str]]:
    entries = [shading_key(subject)]
    if len(_units(subject)) > len(COLOURS):
        entries.append((Line2D([], [], **_stroke(subject, 0)), "where a unit's sum is 0"))
    else:
        for unit, column in zip(_units(subject), subject.matrices[0].toarray().T.tolist(), strict=False):
            *weights, bias = (Fraction(signed(value).replace("−", "-").lstrip("≈")) for value in column)
            total = plain(affine(weights, variables(subject.labels[0]), bias))
            total = total.replace("-", "−").replace("*", "·")
            entries.append((Line2D([], [], **_stroke(subject, unit)), f"{subject.labels[1][unit]}: {total} > 0"))
    return entries + wrong_key(subject)
