"""Where everything goes in a network's diagram, in points from the top left. Plots and pages both draw this.

Each weight has a slot of its own in a stack before its unit, and its edge is bent through that slot.
So no two labels can meet, and no edge passes under another's label.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from affinelogic.views.drawing.lettering import signed, text_width
from affinelogic.views.drawing.subject import Subject

MAX_DEPTH, MAX_WIDTH, MAX_WEIGHTS, MAX_WEIGHTS_A_MATRIX = 6, 16, 160, 72  # a larger one is unreadable on a screen
NAME_SIZE, WEIGHT_SIZE = 13, 11
RADIUS, CHIP, SLOT, HEADER, MARGIN = 18, 15, 18, 30, 6  # a chip is the box around a weight, and stands in its slot
FAN_IN = 10  # the least room between a stack of labels and its unit

Point = tuple[float, float]


class Node(NamedTuple):
    """A unit, drawn as a rounded box with its bias below it. Layer 0 is the inputs."""

    layer: int
    unit: int
    x: float
    y: float
    width: float
    name: str
    bias: float

    @property
    def caption(self) -> str:
        return f"bias {signed(self.bias)}" if self.bias else ""


class Edge(NamedTuple):
    source: Node
    target: Node
    weight: float
    label_at: Point
    label_width: float
    curve: tuple[Point, ...]
    """A start, and three points for each cubic Bézier piece."""


@dataclass(frozen=True)
class Diagram:
    width: float
    height: float
    nodes: list[Node]
    edges: list[Edge]
    headings: list[tuple[float, str]]
    """The middle of each column, and its heading."""


def drawable(subject: Subject) -> bool:
    """Whether a diagram of the network could be read."""
    if len(subject.matrices) > MAX_DEPTH or max(subject.widths) > MAX_WIDTH:
        return False
    counts = [matrix[:-1].nnz for matrix in subject.matrices]
    return sum(counts) <= MAX_WEIGHTS and max(counts) <= MAX_WEIGHTS_A_MATRIX


def lay_out(subject: Subject, spare: str = "") -> Diagram:
    """Arrange a drawable network. Each unit's box has room for the text `spare` below its name."""
    matrices = [np.zeros((1, subject.widths[0] + 1)), *(matrix.toarray() for matrix in subject.matrices)]
    rooms = [np.maximum(np.count_nonzero(matrix[:-1, :-1], axis=0) * SLOT + 14, 68) for matrix in matrices]
    body = max(max(room.sum() for room in rooms), min(max(subject.widths) * 110, 220))
    fan_in = FAN_IN + max(room.max(initial=0) for room in rooms) / 12
    reach = (14 if spare else 50) + body / 7  # on the page, XOR has to fit a phone
    columns: list[list[Node]] = []
    edges, headings, left = [], [], float(MARGIN)
    for layer, (matrix, room, names) in enumerate(zip(matrices, rooms, subject.labels, strict=True)):
        label = max((text_width(signed(w), WEIGHT_SIZE) + 8 for w in matrix[:-1].ravel().tolist()), default=0)
        pill = max([2 * RADIUS, *(text_width(f"{name}\n{spare * bool(layer)}", NAME_SIZE) + 12 for name in names)])
        heading = subject.activation_titles[layer - 1] if layer else "inputs"
        span = max(pill, 46, *(text_width(f"bias {signed(b)}", WEIGHT_SIZE) for b in matrix[-1].tolist()))
        left += (reach + label + fan_in) * bool(layer)
        room = room + (body - room.sum()) / max(len(room), 1)
        middles = (HEADER + np.cumsum(room) - room / 2).tolist()
        column = [
            Node(layer, unit, left + span / 2, y, pill, name, bias)
            for unit, (y, name, bias) in enumerate(zip(middles, names, matrix[-1].tolist(), strict=False))
        ]
        for node in column if layer else []:
            edges += _edges(columns[-1], node, matrix[:-1, node.unit].tolist(), left - fan_in - label, label)
        columns.append(column)
        headings.append((left + span / 2, heading))
        left += span
    return Diagram(left + MARGIN, HEADER + body + MARGIN, [n for nodes in columns for n in nodes], edges, headings)


def _edges(sources: list[Node], target: Node, weights: list[float], left: float, label: float) -> list[Edge]:
    used = [(source, weight) for source, weight in zip(sources, weights, strict=True) if weight]
    offsets = (np.arange(len(used)) - (len(used) - 1) / 2) * (SLOT if len(used) > 2 else 1.3 * SLOT)
    squeeze = 0.65 * RADIUS / max(0.65 * RADIUS, offsets.max(initial=0))
    edges = []
    for (source, weight), offset in zip(used, offsets.tolist(), strict=True):
        y, rise = target.y + offset, squeeze * offset
        rim = target.x - target.width / 2 + RADIUS - math.sqrt(RADIUS**2 - rise**2), target.y + rise
        stops = [(source.x + source.width / 2, source.y), (left, y), (left + label, y), rim]
        edges.append(Edge(source, target, weight, (left + label / 2, y), label, _through(stops)))
    return edges


def _through(stops: list[Point]) -> tuple[Point, ...]:
    """Join the stops with a curve that is horizontal at each."""
    curve = [stops[0]]
    for (x0, y0), (x1, y1) in pairwise(stops):
        handle = 0.45 * (x1 - x0)
        curve += [(x0 + handle, y0), (x1 - handle, y1), (x1, y1)]
    return tuple(curve)
