"""Placing a schematic's symbols in columns, and routing its wires. Here y runs down.

Each symbol's output runs to a vertical rail of its own, and each pin is a level wire from its driver's rail.
A symbol takes the height nearest to its drivers at which it and its wires touch nothing else.
"""

from collections.abc import Sequence
from itertools import chain, count
from statistics import fmean
from typing import NamedTuple

from affinelogic.views.drawing.diagram import Point

RAIL_PITCH, CLEARANCE, STEP, INPUT_PITCH = 0.3, 0.2, 0.125, 0.5  # in heights of a gate


class Footprint(NamedTuple):
    """A symbol whose origin is the middle of its left side, and whose output is the middle of its right side."""

    width: float
    height: float
    pins: tuple[float, ...]
    """Each pin's height, from the top one down."""
    drivers: tuple[int, ...]
    """The earlier shapes that feed it. Any of them may take any pin."""
    last: bool = False
    """Whether it belongs in the last column."""


class Position(NamedTuple):
    x: float
    y: float
    order: list[int]
    """For each pin, from the top, which of the shape's drivers takes it."""


class Wiring(NamedTuple):
    placed: list[Position]
    wires: list[tuple[Point, Point]]
    junctions: list[Point]


class _Box(NamedTuple):
    left: float
    right: float
    middle: float
    half: float
    net: int | None
    """Whose wire this is; None for a symbol."""

    def touches(self, other: "_Box") -> bool:
        beside = self.left < other.right - 0.01 and other.left < self.right - 0.01
        near = abs(self.middle - other.middle) < self.half + other.half + CLEARANCE
        # Two wires of one net may lie exactly on each other, and are then one wire.
        merged = self.net is not None and self.net == other.net and abs(self.middle - other.middle) < 1e-6
        return beside and near and not merged


def route(shapes: Sequence[Footprint]) -> Wiring:
    levels = _levels(shapes)
    lefts, rails = _columns(shapes, levels)
    placed: dict[int, Position] = {}
    taken: list[_Box] = []
    taps: dict[int, list[tuple[float, float]]] = {index: [] for index in rails}
    for index in sorted(range(len(shapes)), key=levels.__getitem__):
        shape, left = shapes[index], lefts[index]
        order = sorted(range(len(shape.drivers)), key=lambda pin: placed[shape.drivers[pin]].y)
        feeds = [(shape.drivers[pin], offset) for pin, offset in zip(order, shape.pins, strict=True)]
        boxes = [_Box(rails[driver], left, offset, 0, driver) for driver, offset in feeds]
        boxes.append(_Box(left, left + shape.width, 0, shape.height / 2, None))
        if index in rails:
            boxes.append(_Box(left + shape.width, rails[index] + 0.02, 0, 0, index))
        straight = [placed[driver].y - offset for driver, offset in feeds] or [INPUT_PITCH * len(placed)]
        y = _free_height(boxes, straight, taken)
        taken += [box._replace(middle=box.middle + y) for box in boxes]
        placed[index] = Position(left, y, order)
        for driver, offset in feeds:
            taps[driver].append((round(y + offset, 6), left))
    wires, junctions = [], []
    for index, rail in rails.items():
        start = lefts[index] + shapes[index].width, round(placed[index].y, 6)
        net_wires, net_junctions = _net(start, rail, taps[index])
        wires += net_wires
        junctions += net_junctions
    return Wiring([placed[index] for index in range(len(shapes))], wires, junctions)


def feedback(
    shapes: Sequence[Footprint], placed: Sequence[Position], pairs: Sequence[tuple[int, int]], corner: Point
) -> list[list[Point]]:
    """Route a wire from each register to its input, around the bottom right `corner` of everything else.

    The wires are nested, with that of the lowest register innermost, so that few of them cross.
    """
    loops = []
    for lane, (register, target) in enumerate(sorted(pairs, key=lambda pair: -placed[pair[0]].y), 1):
        (x0, y0, _), (x1, y1, _), gap = placed[register], placed[target], RAIL_PITCH * lane
        right, bottom, left = corner[0] + gap, corner[1] + gap, -gap - RAIL_PITCH / 2
        start = x0 + shapes[register].width, y0
        loops.append([start, (right, y0), (right, bottom), (left, bottom), (left, y1), (x1 - CLEARANCE / 2, y1)])
    return loops


def _levels(shapes: Sequence[Footprint]) -> list[int]:
    levels: list[int] = []
    for shape in shapes:
        levels.append(max((levels[driver] + 1 for driver in shape.drivers), default=0))
    return [max(levels) if shape.last else level for shape, level in zip(shapes, levels, strict=True)]


def _columns(shapes: Sequence[Footprint], levels: list[int]) -> tuple[dict[int, float], dict[int, float]]:
    """Each shape's left side, and the rail of each that drives another. The first column is set flush right."""
    driving = {driver for shape in shapes for driver in shape.drivers}
    lefts: dict[int, float] = {}
    rails, x = {}, 0.0
    for level in sorted(set(levels)):
        members = [index for index in range(len(shapes)) if levels[index] == level]
        width = max(shapes[index].width for index in members)
        lefts |= {index: x + (width - shapes[index].width) * (level == 0) for index in members}
        x += width
        for index in filter(driving.__contains__, reversed(members)):
            rails[index] = x = x + RAIL_PITCH
        x += RAIL_PITCH
    return lefts, rails


def _free_height(boxes: list[_Box], straight: list[float], taken: list[_Box]) -> float:
    """The best height for the boxes: one that keeps a wire straight if it is near, else the nearest that is free."""
    ideal = fmean(straight)
    near = sorted((y for y in straight if abs(y - ideal) <= 1), key=lambda y: abs(y - ideal))
    around = (round(ideal / STEP) * STEP + sign * STEP * step for step in count() for sign in (1, -1))
    rivals = [[other for other in taken if other.left < box.right and box.left < other.right] for box in boxes]
    return next(
        y
        for y in chain(near, around)
        if not any(
            any(map(box._replace(middle=box.middle + y).touches, others))
            for box, others in zip(boxes, rivals, strict=True)
        )
    )


def _net(start: Point, rail: float, taps: list[tuple[float, float]]) -> tuple[list[tuple[Point, Point]], list[Point]]:
    """The wires from an output to its pins, and a dot wherever three or more of them meet."""
    heights = sorted({start[1], *(y for y, _ in taps)})
    wires = [(start, (rail, start[1])), ((rail, heights[0]), (rail, heights[-1]))]
    wires += [((rail, y), (x, y)) for y, x in taps]
    tapped = {y for y, _ in taps}
    arms = {y: (y == start[1]) + (y in tapped) + (y > heights[0]) + (y < heights[-1]) for y in heights}
    return wires, [(rail, y) for y in heights if arms[y] > 2]
