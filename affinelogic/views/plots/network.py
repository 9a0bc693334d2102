"""The network as a diagram, with its weights and biases."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch, PathPatch
from matplotlib.path import Path

from affinelogic.errors import AffineLogicError
from affinelogic.views.drawing import diagram
from affinelogic.views.drawing.diagram import CHIP, NAME_SIZE, RADIUS, WEIGHT_SIZE, Edge, Node
from affinelogic.views.drawing.lettering import signed
from affinelogic.views.drawing.palette import BLUE_TINT, GREY_TINT, INK, MUTED, NEGATIVE, PAPER, POSITIVE
from affinelogic.views.drawing.subject import Subject
from affinelogic.views.plots.panel import Panel, Sheet


def network(subject: Subject) -> Panel:
    if not diagram.drawable(subject):
        raise AffineLogicError(
            f"this network ({subject.size}) is too large for a diagram, which holds {diagram.MAX_DEPTH} matrices, "
            f"{diagram.MAX_WIDTH} units a layer, {diagram.MAX_WEIGHTS_A_MATRIX} weights a matrix and "
            f"{diagram.MAX_WEIGHTS} in all; plot its matrices or its widths"
        )
    layout = diagram.lay_out(subject)

    def draw(sheet: Sheet) -> None:
        axes = sheet.canvas(layout.width, layout.height)
        for x, heading in layout.headings:
            axes.text(x, diagram.HEADER / 2, heading, size=WEIGHT_SIZE, color=MUTED, ha="center", va="center")
        for edge in layout.edges:
            _draw_edge(axes, edge)
        for node in layout.nodes:
            _draw_node(axes, node, {0: PAPER, len(subject.matrices): BLUE_TINT}.get(node.layer, GREY_TINT))

    return Panel(layout.width, layout.height, draw)


def _draw_edge(axes: Axes, edge: Edge) -> None:
    color, dashes = (POSITIVE, "-") if edge.weight > 0 else (NEGATIVE, (0, (3.5, 1.8)))
    path = Path(edge.curve, [Path.MOVETO, *[Path.CURVE4] * (len(edge.curve) - 1)])
    axes.add_artist(PathPatch(path, fill=False, edgecolor=color, linestyle=dashes, linewidth=1.5))
    (x, y), width = edge.label_at, edge.label_width
    chip = FancyBboxPatch((x - width / 2, y - CHIP / 2), width, CHIP, "round,pad=0,rounding_size=4")
    axes.add_artist(chip).set(facecolor=PAPER, edgecolor=color, linewidth=0.7)
    axes.text(x, y, signed(edge.weight), size=WEIGHT_SIZE, color=color, ha="center", va="center_baseline")


def _draw_node(axes: Axes, node: Node, fill: str) -> None:
    cap = Path.arc(-90, 90)
    right = np.asarray(cap.vertices) * RADIUS + (node.width / 2 - RADIUS, 0)
    curves = [Path.CURVE4] * (len(right) - 1)
    codes = [Path.MOVETO, *curves, Path.LINETO, *curves, Path.CLOSEPOLY]
    pill = Path(np.vstack([right, -right, right[:1]]) + np.array([node.x, node.y]), codes)
    axes.add_artist(PathPatch(pill, facecolor=fill, edgecolor=INK, linewidth=1.3))
    axes.text(node.x, node.y, node.name, size=NAME_SIZE, ha="center", va="center_baseline")
    axes.text(node.x, node.y + RADIUS + 4, node.caption, size=WEIGHT_SIZE, color=MUTED, ha="center", va="top")
