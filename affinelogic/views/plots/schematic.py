"""The gate-level schematic of a circuit, in the usual distinctive shapes."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Circle, Rectangle

from affinelogic.extras import require
from affinelogic.logic.circuit import Circuit
from affinelogic.views.drawing.lettering import text_width
from affinelogic.views.drawing.palette import BLUE, GREY_TINT, INK, MUTED, PAPER
from affinelogic.views.plots.gates import Component, parts_of
from affinelogic.views.plots.panel import Panel, Sheet
from affinelogic.views.plots.wiring import RAIL_PITCH, Footprint, Position, feedback, route

if TYPE_CHECKING:
    from schemdraw.elements import Element

schemdraw, logic = require("schemdraw", "plot"), require("schemdraw.logic", "plot")

UNIT = 40
"""Points to one unit of the symbols, which is the height of a gate. A small circuit is drawn larger."""
STROKE, NAME_SIZE, LEAD, BUBBLE, PIN_PITCH, REGISTER = 1.5, 13, 0.35, 0.12, 0.375, 1.1


def schematic(circuit: Circuit) -> Panel:
    parts = parts_of(circuit)
    shapes = [shape_of(part) for part in parts]
    wiring = route(shapes)
    ends = [
        (at.x + shape.width, at.y + side * shape.height / 2)
        for at, shape in zip(wiring.placed, shapes, strict=True)
        for side in (-1, 1)
    ]
    (_, top), (right, bottom) = np.min(ends, axis=0) - 0.2, np.max(ends, axis=0) + 0.2
    state = range(len(circuit.inputs) - len(circuit.initial_state), len(circuit.inputs))
    registers = [index for index, part in enumerate(parts) if part.kind == "register"]
    loops = feedback(shapes, wiring.placed, list(zip(registers, state, strict=True)), (right, bottom))
    room = RAIL_PITCH * (len(loops) + 1.2) if loops else 0
    left, right, bottom = -room, right + room, bottom + room
    unit = float(np.clip(220 / (bottom - top), UNIT, 1.4 * UNIT))

    def draw(sheet: Sheet) -> None:
        axes = sheet.canvas((right - left) * unit, (bottom - top) * unit)
        drawing = schemdraw.Drawing(canvas=axes, show=False, color=INK, lw=STROKE)
        for part, shape, at in zip(parts, shapes, wiring.placed, strict=True):
            part = part._replace(pins=tuple(part.pins[pin] for pin in at.order))
            if part.kind in ("and", "or", "xor", "not"):
                drawing.add(symbol(part).right().at((at.x, at.y)).anchor("left").fill(GREY_TINT))
            elif part.kind == "box":
                _draw_box(axes, part, shape, at)
            else:
                _draw_port(axes, part, shape, at)
        drawing.draw(show=False)
        axes.add_collection(LineCollection(wiring.wires, colors=INK, linewidths=STROKE, capstyle="round"))
        axes.plot(*np.reshape(wiring.junctions, (-1, 2)).T, "o", color=INK, markersize=5)
        for loop in loops:
            axes.plot(*np.transpose(loop), color=BLUE, linewidth=STROKE, marker=">", markevery=[-1], markersize=7)
        axes.set(xlim=(left, right), ylim=(bottom, top), aspect="auto")

    return Panel((right - left) * unit, (bottom - top) * unit, draw)


def symbol(part: Component) -> "Element":
    """The Schemdraw element of a gate. Its pins count from the largest y, which is the bottom here."""
    bubbles = [len(part.pins) - index for index, pin in enumerate(part.pins) if pin.inverted]
    if part.kind == "not":
        element = logic.Not(extend=False)
    elif part.kind == "and":
        element = logic.And(len(part.pins), part.inverted, bubbles)
    else:
        element = logic.Or(len(part.pins), part.inverted, part.kind == "xor", bubbles, leadin=LEAD + 0.1)
    element.anchors["left"] = (0, 0)
    return element


def shape_of(part: Component) -> Footprint:
    drivers = tuple(pin.source for pin in part.pins)
    if part.kind in ("and", "or", "xor", "not"):
        anchors = symbol(part).anchors
        pins = sorted(anchors[f"in{number}"][1] for number in range(1, len(drivers) + 1))
        return Footprint(anchors["out"][0], max(1, 2 * pins[-1] + 0.4), tuple(pins), drivers)
    if part.kind == "box":
        pins = [PIN_PITCH * (index - (len(drivers) - 1) / 2) for index in range(len(drivers))]
        inside = _label_width(part) + text_width(part.text, 11) / UNIT + 0.3
        return Footprint(inside + 2 * LEAD, max(1, PIN_PITCH * len(drivers) + 0.125), tuple(pins), drivers)
    if part.kind == "register":
        return Footprint(REGISTER, 1.3, (0,), drivers, last=True)
    width = text_width(part.text, NAME_SIZE) / UNIT + 0.15
    return Footprint(width, 0.25, (0,) * len(drivers), drivers, last=part.kind == "output")


def _label_width(part: Component) -> float:
    return max(text_width(pin.label, 9) for pin in part.pins) / UNIT


def _draw_box(axes: Axes, part: Component, shape: Footprint, at: Position) -> None:
    left, right = at.x + LEAD, at.x + shape.width - LEAD
    _outline(axes, left, right, at.y, shape.height)
    axes.text((left + _label_width(part) + right) / 2, at.y, part.text, size=11, ha="center", va="center")
    for pin, offset in zip(part.pins, shape.pins, strict=True):
        _lead(axes, left, at.x, at.y + offset, pin.inverted)
        axes.text(left + 0.07, at.y + offset, pin.label, size=9, color=MUTED, va="center_baseline")
    _lead(axes, right, at.x + shape.width, at.y, part.inverted)


def _draw_port(axes: Axes, part: Component, shape: Footprint, at: Position) -> None:
    x, align = (at.x + 0.15, "left") if part.pins else (at.x + shape.width - 0.15, "right")
    if part.kind == "register":
        _outline(axes, at.x, at.x + REGISTER, at.y, shape.height)
        axes.plot(at.x + np.array([0, 0.2, 0]), at.y + np.array([0.27, 0.4, 0.53]), color=INK, linewidth=STROKE)
        for letter, place in (("D", 0.22), ("Q", REGISTER - 0.22)):
            axes.text(at.x + place, at.y, letter, size=11, ha="center", va="center_baseline")
    axes.text(x, at.y, part.text, size=NAME_SIZE, ha=align, va="center_baseline")


def _outline(axes: Axes, left: float, right: float, middle: float, height: float) -> None:
    corner = left, middle - height / 2
    axes.add_artist(Rectangle(corner, right - left, height, facecolor=GREY_TINT, edgecolor=INK, linewidth=STROKE))


def _lead(axes: Axes, side: float, end: float, y: float, bubble: bool) -> None:
    """The wire from the side of a box to the end of its pin."""
    axes.plot([side, end], [y, y], color=INK, linewidth=STROKE)
    if bubble:
        centre = side + np.copysign(BUBBLE, end - side), y
        axes.add_artist(Circle(centre, BUBBLE, facecolor=PAPER, edgecolor=INK, linewidth=STROKE, zorder=3))
