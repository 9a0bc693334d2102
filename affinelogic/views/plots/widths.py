"""How many units each layer has, and how many of them only pass a value on."""

from typing import Any

import numpy as np
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from scipy import sparse

from affinelogic.views.drawing.palette import BLUE, INK, RULE, SKY
from affinelogic.views.drawing.subject import Subject
from affinelogic.views.plots.panel import Panel, Sheet, indented, key, stacked

HEIGHT, LEFT, MAX_BARS = 200, 66, 40  # more layers are drawn as an outline, since bars would be too thin
PARTS: tuple[tuple[str, dict[str, Any]], ...] = (
    ("inputs and outputs", {"facecolor": RULE}),
    ("hidden units that compute", {"facecolor": BLUE}),
    ("hidden units that copy one value", {"facecolor": SKY, "hatch": "////", "edgecolor": "white", "linewidth": 0}),
)


def copies(matrix: sparse.csr_array) -> int:
    """The number of units with a single weight, of 1, and no bias."""
    entries = np.bincount(matrix.indices, minlength=matrix.shape[1])
    weights = slice(matrix.indptr[-2])
    return int((entries[matrix.indices[weights][matrix.data[weights] == 1]] == 1).sum())


def widths(subject: Subject) -> Panel:
    totals = np.array(subject.widths)
    ports = totals.copy()
    ports[1:-1] = 0
    copied = np.array([0, *map(copies, subject.matrices[:-1]), 0])
    heights = np.array([ports, totals - ports - copied, copied])
    width = min(max(40 * len(totals), 240), 620)

    def draw(sheet: Sheet) -> None:
        axes = sheet.at(LEFT, 6).axes(width, HEIGHT)
        layers = np.arange(len(totals))
        for (_, style), height, top in zip(PARTS, heights, heights.cumsum(axis=0), strict=True):
            if len(totals) <= MAX_BARS:
                axes.bar(layers, height, bottom=top - height, **style)
            else:
                axes.stairs(top, np.append(layers, len(layers)) - 0.5, baseline=top - height, fill=True, **style)
        for layer, total in enumerate(totals if len(totals) <= 14 else []):
            axes.annotate(f"{total:,}", (layer, total), (0, 3), textcoords="offset points", ha="center", color=INK)
        axes.set(xlim=(-0.7, len(totals) - 0.3), ylim=(0, 1.12 * max(totals.max(), 1)))
        axes.set(xlabel="layer (0 is the inputs)", ylabel="units")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
            axis.set_major_formatter("{x:,.0f}")

    entries = [(Patch(**style), label) for (label, style), height in zip(PARTS, heights, strict=True) if height.any()]
    chart = Panel(LEFT + width + 12, HEIGHT + 42, draw)
    return stacked([chart, indented(key(entries), LEFT)], 6) if entries else chart
