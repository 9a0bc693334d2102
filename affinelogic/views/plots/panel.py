"""A picture that knows its size before it is drawn. Lengths are in points, and places are from the top left."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from affinelogic.views.drawing.lettering import text_width

POINTS_AN_INCH = 72
SMALL = 10  # the font size of keys, ticks and remarks


@dataclass(frozen=True)
class Sheet:
    """A figure with its origin moved to (left, top), on which a panel draws."""

    figure: Figure
    left: float = 0
    top: float = 0

    def at(self, x: float, y: float) -> Self:
        return replace(self, left=self.left + x, top=self.top + y)

    def axes(self, width: float, height: float) -> Axes:
        (left, top), (right, bottom) = self._fractions(0, 0), self._fractions(width, height)
        return self.figure.add_axes((left, bottom, right - left, top - bottom))

    def canvas(self, width: float, height: float) -> Axes:
        """Make invisible axes whose coordinates are points from the origin."""
        axes = self.axes(width, height)
        axes.set(xlim=(0, width), ylim=(height, 0))
        axes.set_axis_off()
        return axes

    def text(self, text: str, **style: Any) -> None:
        self.figure.text(*self._fractions(0, 0), text, **{"va": "top", **style})

    def key(self, entries: Sequence[tuple[Artist, str]]) -> None:
        handles, labels = zip(*entries, strict=True)
        self.figure.legend(handles, labels, loc="upper left", bbox_to_anchor=self._fractions(0, 0))

    def _fractions(self, x: float, y: float) -> tuple[float, float]:
        width, height = self.figure.get_size_inches() * POINTS_AN_INCH
        return (self.left + x) / width, 1 - (self.top + y) / height


class Panel(NamedTuple):
    width: float
    height: float
    draw: Callable[[Sheet], None]


def arranged(rows: Sequence[Sequence[Panel]], gap: float) -> Panel:
    """Rows of panels, each row aligned at its top."""
    places: list[tuple[float, float, Panel]] = []
    top = 0.0
    for row in rows:
        left = 0.0
        for panel in row:
            places.append((left, top, panel))
            left += panel.width + gap
        top += max(panel.height for panel in row) + gap

    def draw(sheet: Sheet) -> None:
        for x, y, panel in places:
            panel.draw(sheet.at(x, y))

    return Panel(max(x + panel.width for x, _, panel in places), top - gap, draw)


def stacked(panels: Sequence[Panel], gap: float) -> Panel:
    return arranged([[panel] for panel in panels], gap)


def tiled(panels: Sequence[Panel], columns: int, gap: float) -> Panel:
    return arranged([panels[start : start + columns] for start in range(0, len(panels), columns)], gap)


def flowed(panels: Sequence[Panel], width: float, gap: float) -> Panel:
    """As many panels to a row as fit in a width."""
    rows: list[list[Panel]] = [[]]
    for panel in panels:
        if rows[-1] and sum(other.width + gap for other in rows[-1]) + panel.width > width:
            rows.append([])
        rows[-1].append(panel)
    return arranged(rows, gap)


def indented(panel: Panel, left: float) -> Panel:
    return Panel(panel.width + left, panel.height, lambda sheet: panel.draw(sheet.at(left, 0)))


def line(text: str, size: float, color: str, bold: bool = False) -> Panel:
    """One line of text."""
    style = {"size": size, "color": color, "weight": "bold" if bold else "normal"}
    return Panel(text_width(text, size) * (1.13 if bold else 1), 1.2 * size, lambda sheet: sheet.text(text, **style))


def key(entries: Sequence[tuple[Artist, str]]) -> Panel:
    """A legend, one entry a line."""
    width = max(text_width(label, SMALL) for _, label in entries) + 4 * SMALL
    return Panel(width, 1.6 * SMALL * len(entries), lambda sheet: sheet.key(entries))
