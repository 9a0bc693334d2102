"""What the pictures of input space and of hidden space share: a plane in two tones, with rows as points on it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path
from numpy.typing import NDArray

from affinelogic.views.drawing.lettering import signed, text_width
from affinelogic.views.drawing.palette import BLUE, BLUE_TINT, GREY_TINT, INK, MUTED, PAPER, RULE, VERMILLION
from affinelogic.views.drawing.subject import Subject
from affinelogic.views.plots.panel import Panel, Sheet

Points = NDArray[np.float64]

GRID = 160  # samples along each side, which are about as fine as the points of the picture
MARKER = 19
LEFT, BOTTOM, CAPTION = 44, 36, 19  # the room for each axis's ticks and name, and for a caption
WRONG: dict[str, Any] = {"marker": "s", "color": VERMILLION, "fillstyle": "none", "markeredgewidth": 2, "linestyle": ""}


@dataclass(frozen=True)
class Plane:
    """A square window on two coordinates, or a strip on one."""

    side: float
    names: tuple[str, ...]
    low: Points
    high: Points
    caption: str = ""
    outlined: bool = True
    """Whether the shading has an edge of its own."""

    @property
    def extent(self) -> Points:
        """Its width and height in points."""
        return np.array([self.side, self.side if len(self.names) == 2 else 0.4 * self.side])

    def panel(self, margin: Callable[[Points], Points], finish: Callable[[Axes], None]) -> Panel:
        """Shade where `margin` of a point is positive, and let `finish` draw on that."""
        top = CAPTION if self.caption else 4

        def draw(sheet: Sheet) -> None:
            sheet.at(LEFT, 0).text(self.caption, size=11)
            axes = sheet.at(LEFT, top).axes(*self.extent)
            axes.set(xlim=(self.low[0], self.high[0]), ylim=(self.low[1], self.high[1]), facecolor=GREY_TINT)
            axes.set(**dict(zip(("xlabel", "ylabel"), self.names, strict=False)))
            if len(self.names[-1]) <= 2:
                axes.yaxis.label.set(rotation=0, ha="right", va="center")
            axes.spines[:].set(visible=True, color=RULE)
            self._shade(axes, margin)
            finish(axes)
            axes.yaxis.set_visible(len(self.names) == 2)

        width = max(self.side + 6, text_width(self.caption, 11))
        return Panel(LEFT + width, top + self.extent[1] + BOTTOM, draw)

    def _shade(self, axes: Axes, margin: Callable[[Points], Points]) -> None:
        # The grid overshoots the window, so that the outline of the shading shows only at the true boundary.
        reach = 0.03 * (self.high - self.low)
        xs, ys = np.linspace(self.low - reach, self.high + reach, GRID).T
        heights = margin(np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)).reshape(GRID, GRID)
        if heights.max() > 0:
            shading = axes.contourf(xs, ys, heights, [0, heights.max() + 1], colors=[BLUE_TINT], antialiased=True)
            shading.set_paths([_corners(path) for path in shading.get_paths()])
            shading.set(edgecolor=BLUE, linewidth=1.1 * self.outlined)


def _corners(path: Path) -> Path:
    """The same outline without the vertices along its straight stretches."""
    rings = []
    for ring in map(np.asarray, path.to_polygons()):
        steps = np.diff(ring, axis=0)
        turns = np.abs(np.diff(np.arctan2(steps[:, 1], steps[:, 0]))) > 1e-5
        rings.append(Path(ring[np.r_[True, turns, True]], closed=True))
    return Path.make_compound_path(*rings)


def mark(axes: Axes, point: Points, values: Points, wrong: bool) -> None:
    """A disc with the value that the rows at one point should give: filled for 1, and half filled if they disagree.

    A row on which either bit will do shows ×. A square frames a disc where the network is `wrong`.
    """
    if wrong:
        axes.plot(*point, **WRONG, markersize=MARKER + 10, zorder=4)
    wanted = np.unique(values[~np.isnan(values)])
    style: dict[str, Any] = {"marker": "o", "markersize": MARKER, "markeredgecolor": INK, "markeredgewidth": 1.2}
    if len(wanted) > 1:
        axes.plot(*point, **style, fillstyle="left", markerfacecolor=BLUE, markerfacecoloralt=PAPER, zorder=4)
        return
    text, on = (signed(wanted[0]), wanted[0] > 0.5) if len(wanted) else ("×", False)
    if len(text) > 2:  # a hand-made network may give any integer
        text = "+" if on else "−"
    axes.plot(*point, **style, markerfacecolor=BLUE if on else PAPER, zorder=4)
    color = PAPER if on else INK if len(wanted) else MUTED
    axes.text(
        point[0], point[1], text, size=11, weight="bold", color=color, ha="center", va="center_baseline", zorder=5
    )


def wrong_key(subject: Subject) -> list[tuple[Artist, str]]:
    return [(Line2D([], [], **WRONG, markersize=9), "the network is wrong here")] * bool(
        subject.wrong(subject.rows).any()
    )


def shading_key(subject: Subject) -> tuple[Artist, str]:
    name = subject.labels[-1][0] if subject.widths[-1] == 1 else "output"
    meaning = "is 1" if subject.activations[-1] == "step" else "is above 0.5"
    return Patch(facecolor=BLUE_TINT, edgecolor=BLUE), f"where {name} {meaning}"
