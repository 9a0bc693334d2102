"""Panels put together as one figure, and saved."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from affinelogic.errors import AffineLogicError
from affinelogic.files import replacing
from affinelogic.views.drawing.lettering import shortened
from affinelogic.views.drawing.palette import INK, MUTED, PAPER
from affinelogic.views.plots.panel import POINTS_AN_INCH, SMALL, Panel, Sheet, flowed, line, stacked

METADATA: dict[str, dict[str, None]] = {
    ".svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    ".png": {"Software": None},
    ".pdf": {"CreationDate": None},
}
"""The formats, each with what to leave out so that the same figure is the same file."""
MARGIN, GAP, ROW_WIDTH, DPI = 18, 30, 1350, 200
SCREEN_DPI = 80  # a notebook gets twice as many pixels, which keeps the picture sharp on a dense screen
CJK_FONTS = ("Noto Sans CJK JP", "Hiragino Sans", "Yu Gothic", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS")
STYLE: dict[str, Any] = {
    "text.parse_math": False,  # names are users' text, in which $ is just a character
    "text.color": INK,
    "font.size": SMALL,
    "axes.labelsize": 12,
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0,
    "legend.handlelength": 2.6,
    "svg.hashsalt": "affinelogic",
}


def headed(title: str, panel: Panel) -> Panel:
    return stacked([line(title, 12, MUTED, bold=True), panel], 10)


def composed(panels: Sequence[Panel], title: str, subtitle: str = "") -> Panel:
    """Panels side by side, under a title unless that is empty."""
    body = flowed(panels, ROW_WIDTH, GAP)
    heading = [line(shortened(title, 64), 17, INK, bold=True), *[line(subtitle, 11, MUTED)] * bool(subtitle)]
    return stacked([stacked(heading, 3), body], 16) if title else body


class Picture(Figure):
    """A Matplotlib figure that a notebook displays without pyplot, and that saves the same file each time."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write SVG, PNG or PDF by the suffix, whole or not at all."""
        path = Path(path)
        if (suffix := path.suffix.lower()) not in METADATA:
            raise AffineLogicError(f"the suffix picks the format, and must be one of {', '.join(METADATA)}", path)
        with replacing(path) as scratch:
            scratch.write_bytes(self._rendered(suffix, DPI))

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self._rendered(".png", 2 * SCREEN_DPI), {"width": round(self.get_figwidth() * SCREEN_DPI)}

    def _rendered(self, suffix: str, dpi: int) -> bytes:
        data = BytesIO()
        with _styled(), warnings.catch_warnings(record=True) as caught:
            warnings.filterwarnings("always", "Glyph .* missing")
            self.savefig(data, format=suffix[1:], dpi=dpi, metadata=METADATA[suffix])
        if any("Glyph" in str(warning.message) for warning in caught):
            logging.getLogger("affinelogic").warning("No font here has every character of the names; some are boxes.")
        return data.getvalue()


def figure(panel: Panel) -> Picture:
    """Draw a panel on a figure of just its size. This leaves pyplot and the user's settings alone."""
    size = (panel.width + 2 * MARGIN) / POINTS_AN_INCH, (panel.height + 2 * MARGIN) / POINTS_AN_INCH
    with _styled():
        result = Picture(size, facecolor=PAPER)
        panel.draw(Sheet(result, MARGIN, MARGIN))
    return result


@contextmanager
def _styled() -> Iterator[None]:
    installed = set(fontManager.get_font_names())
    fonts = ["DejaVu Sans", *(font for font in CJK_FONTS if font in installed)]
    with matplotlib.style.context(["default", STYLE | {"font.family": fonts}]):
        yield
