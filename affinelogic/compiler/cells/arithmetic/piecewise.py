"""Any functions of one integer t: a unit at each breakpoint, after folding t wherever the functions are periodic."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from math import isqrt
from operator import or_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.cells.arithmetic.integers import as_table
from affinelogic.program.builder import Form, ProgramBuilder
from affinelogic.program.program import ONE

Tables = NDArray[np.int64]
"""A row for each function, and a column for each value of t from 0 up."""

MOST_SLOPED_PERIOD = 16
"""A longer period folds into teeth that fall in one step. Each is then as long as a good zigzag's anyway."""
MOST_LAYERS = 6
"""Six folds take the parity of 2,048 bits in 22 units, and a seventh saves one."""
MOST_TRIANGLES = 8
"""The heights that are tried. A taller wave is folded again more cheaply than it is made."""
FEWEST_CHANGES, MOST_INNER_SHARE = 8, 0.9
"""Functions are worth taking from a clamp if they change so often, and it leaves at most this share of the range."""


class Pieces(NamedTuple):
    """The functions `offsets + slopes * t + bends @ relu(sides * (t - points))`, for t from 0 to `highest`."""

    offsets: list[int]
    slopes: list[int]
    bends: list[list[tuple[int, int]]]
    """For each function, the places in `points` at which its slope changes, and by how much."""
    points: list[tuple[int, int]]
    """Each is a point and a side, 1 or -1."""
    highest: int

    @property
    def units(self) -> int:
        return len(self.points) + any(self.slopes)

    @property
    def reach(self) -> int:
        """The largest magnitude that a unit's input takes."""
        linear = self.highest * any(self.slopes)
        return max([linear, *(max(point, self.highest - point) for point, _ in self.points)])

    def build(self, builder: ProgramBuilder, t: Form) -> list[Form]:
        """Add the units for an operand that is a multiple of one value, plus a constant."""
        value, constant = max(t), t[ONE]
        factor = t[value]
        units = [builder.relu({value: side * factor, ONE: side * (constant - point)}) for point, side in self.points]
        forms = []
        for offset, slope, bends in zip(self.offsets, self.slopes, self.bends, strict=True):
            form = {ONE: offset + slope * constant, value: slope * factor} if slope else {ONE: offset}
            for place, bend in bends:
                form[units[place]] = bend
            forms.append(form)
        return forms


def pieces_of(tables: Tables) -> Pieces:
    """Write each function as its line on one segment, plus ReLUs that face away from that segment.

    A segment on which all the functions are flat saves the unit that would pass t on.
    """
    if tables.shape[1] == 1:
        tables = np.repeat(tables, 2, axis=1)
    slopes = np.diff(tables)
    pivot = int(slopes.any(axis=0).argmin())
    bends = np.diff(slopes)
    places = np.flatnonzero(bends.any(axis=0))
    rows = [[(place, bend) for place, bend in enumerate(row) if bend] for row in bends[:, places].tolist()]
    points = [(place + 1, 1 if place >= pivot else -1) for place in places.tolist()]
    offsets = tables[:, pivot] - pivot * slopes[:, pivot]
    return Pieces(offsets.tolist(), slopes[:, pivot].tolist(), rows, points, slopes.shape[1])


def under_relu(table: NDArray[np.int64]) -> NDArray[np.int64]:
    """Give a function whose ReLU is a table of bits. Before the first 1 and after the last, its slope runs on."""
    steps, ones = np.arange(len(table)), np.flatnonzero(table)
    outside = np.maximum(ones[0] - steps, steps - ones[-1]) if len(ones) else steps * 0
    return np.where(outside > 0, 1 - outside, table)


class Stage(NamedTuple):
    """One layer. It finishes the functions `done`; a last row of `pieces`, if there is one more, is the folded t."""

    pieces: Pieces
    done: list[int]


@dataclass(frozen=True, eq=False)
class Piecewise:
    """A shape whose first operand is t. A second operand is added to the one result."""

    stages: Sequence[Stage]
    negated: bool | None = None
    """If this is not None, the one result is the ReLU of its function, or 1 minus that."""

    @property
    def reach(self) -> int:
        return max(stage.pieces.reach for stage in self.stages)

    def build(self, builder: ProgramBuilder, operands: Sequence[Form]) -> list[Form]:
        t, results = builder.shared(operands[0]), dict[int, Form]()
        for place, (pieces, done) in enumerate(self.stages):
            if place:
                t = builder.bounded(t, 0, pieces.highest)
            *forms, t = pieces.build(builder, t) + [t] * (place + 1 == len(self.stages))
            results.update(zip(done, forms, strict=True))
        if self.negated is not None:
            results[0] = {ONE: int(self.negated), builder.relu(results[0]): -1 if self.negated else 1}
        for value, weight in operands[1].items() if len(operands) > 1 else ():
            results[0][value] = results[0].get(value, 0) + weight
        return [results[index] for index in range(len(results))]


def shapes_of(tables: Tables) -> list[Piecewise]:
    """Find the shape of fewest units for each number of layers, as far as more layers save units.

    The functions may be simpler ones of an inner value. That takes a layer of its own, or is composed with their first.
    """
    shapes = [_stages(tables, plan, np.arange(tables.shape[1])) for plan in _plans(tables)]
    for inner in (inners := [*_clamps(tables), *_triangles(tables)]):
        outer = tables[:, np.unique(inner, return_index=True)[1]]
        first, plain = Stage(pieces_of(inner[None]), []), np.arange(outer.shape[1])
        for plan in _plans(outer):
            shapes += _stages(outer, plan, inner), [first, *_stages(outer, plan, plain)]
    if inners:
        sizes = [(len(stages), _units_of(stages), place) for place, stages in enumerate(shapes)]
        shapes = [shapes[size[2]] for size in sizes if not any(x < size and x[1] <= size[1] for x in sizes)]
    return list(map(Piecewise, shapes))


def _clamps(tables: Tables) -> list[NDArray[np.int64]]:
    """The digits of a clamp or of an absolute value are periodic only in that value. Give it if it is much shorter."""
    steps, changes = np.arange(tables.shape[1]), np.flatnonzero(np.diff(tables).any(axis=0))
    if len(changes) < FEWEST_CHANGES:
        return []
    inner = steps.clip(changes[0], changes[-1] + 1) - changes[0]
    zeros = np.flatnonzero(~tables.any(axis=0))
    if len(zeros) and not tables[:, zeros[0] : zeros[-1]].any():
        reach = np.abs(2 * steps - zeros[0] - zeros[-1])
        distances = np.maximum(reach - (zeros[-1] - zeros[0]), 0) // 2
        if np.array_equal(tables, tables[:, np.unique(distances, return_index=True)[1][distances]]):
            inner = np.minimum(distances, distances[[*changes, *changes + 1]].max())
    return [inner] if inner.max() <= MOST_INNER_SHARE * len(steps) else []


def _triangles(tables: Tables) -> list[NDArray[np.int64]]:
    """A test for one residue is symmetric, so a triangle wave keeps it. That folds twice as far as a zigzag does."""
    if len(tables) > 1 or not 2 < (period := least_period(tables[0])) <= tables.shape[1] // 2:
        return []
    once, steps = tables[0, :period], np.arange(tables.shape[1])
    rare = np.flatnonzero(once != np.median(once))
    if len(rare) != 1:
        return []
    heights = period * np.arange(1, isqrt(len(steps) // period) + 1)[:MOST_TRIANGLES]
    return [np.abs((steps - rare[0] + height) % (2 * height) - height) for height in heights]


def _units_of(stages: Sequence[Stage]) -> int:
    return sum(pieces.units + len(done) * later for later, (pieces, done) in enumerate(reversed(stages)))


Plan = tuple[tuple[int, int], ...]
"""The period and the falling steps of each fold."""
Steps = dict[int, list[tuple[int, int, int]]]
"""For each period so far, the next ones, with the breakpoints and the number of the functions that each finishes."""


def _plans(tables: Tables) -> list[Plan]:
    """Find the best folds for each number of layers.

    A *fold* replaces t by a zigzag that rises with slope 1 and falls with slope 1 - p. That keeps t modulo p in a
    shorter range, for two units a tooth. The functions of period p go on to the next layer, and the others are done.
    """
    periods = [least_period(table) for table in tables]
    masks = [as_table(np.diff(table, 2)) << 1 for table in tables]
    steps: Steps = {}
    for last in (0, *periods):
        rows = [row for row, period in enumerate(periods) if last % period == 0]
        steps[last] = []
        for period in (1, *sorted({periods[row] for row in rows})):
            done = [masks[row] for row in rows if period % periods[row]]
            steps[last].append((period, reduce(or_, done, 0), len(done)))
    known: dict[tuple[int, int, int], tuple[int, Plan]] = {}
    return list(dict.fromkeys(_best(steps, known, 0, len(tables[0]) - 1, more)[1] for more in range(MOST_LAYERS)))


def _best(
    steps: Steps, known: dict[tuple[int, int, int], tuple[int, Plan]], last: int, highest: int, folds: int
) -> tuple[int, Plan]:
    """Find the units and the plan for the functions whose periods divide `last`, with at most so many folds."""
    ((_, everything, _), *options), ones = steps[last], (1 << highest) - 1
    plan: tuple[int, Plan] = (everything & ones).bit_count() + 1, ()
    for period, breakpoints, done in options if folds else ():
        breakpoints &= ones
        for fall, teeth in _zigzags(highest, period):
            units = (breakpoints | teeth).bit_count() + 1
            if units + done >= plan[0]:
                break
            key = period, fall * (period - 1), folds - 1
            rest, later = known.get(key) or known.setdefault(key, _best(steps, known, *key))
            if (units := units + done * (len(later) + 1) + rest) <= plan[0]:
                plan = min(plan, (units, ((period, fall), *later)))
    return plan


def least_period(table: NDArray[np.int64]) -> int:
    """Find the least period from 2 up. One that is too long to fold by counts as the table's length."""
    data, place = table.astype(np.uint8).tobytes(), 1
    first_change = int(np.argmax(table != table[0]))
    start = data[: max(len(table) // 4, first_change + 1)]
    while (place := data.find(start, place + 1)) > 0:
        if np.array_equal(table[place:], table[:-place]):
            return place
    return len(table)


@lru_cache(maxsize=1 << 14)
def _zigzags(highest: int, period: int) -> list[tuple[int, int]]:
    """List the lengths of fall that cover the range with 2, 3, 4... straight segments, each with its breakpoints."""
    most = 2 * int(highest**0.5) + 8 if period <= MOST_SLOPED_PERIOD else 0
    segments = [count for count in range(2, most) if count < 12 or count % (count // 6) == 0]
    falls = [-(-highest // (count // 2 * period + count % 2 * (period - 1))) for count in segments]
    falls = [fall for fall in dict.fromkeys([*falls, 1]) if 0 < fall * (period - 1) < highest]
    return [(fall, _zigzag_mask(period * fall, fall, highest) % (1 << highest)) for fall in falls]


def _zigzag_mask(length: int, fall: int, highest: int) -> int:
    return ((1 << length * (highest // length + 1)) - 1) // ((1 << length) - 1) * (1 | 1 << length - fall) - 1


def _stages(tables: Tables, folds: Plan, inner: NDArray[np.int64]) -> list[Stage]:
    """Make the stages of a plan. The first reads t, and the tables are over `inner[t]`."""
    rows, stages, periods = list(range(len(tables))), [], list(map(least_period, tables if folds else ()))
    for period, fall in folds:
        phase, height = np.arange(tables.shape[1]) % (period * fall), fall * (period - 1)
        zigzag = np.minimum(phase, (period * fall - phase) * (period - 1))
        done = [row for row in rows if period % periods[row]]
        stages.append(Stage(pieces_of(np.vstack([tables[done], zigzag])[:, inner]), done))
        rows, tables, inner = [row for row in rows if row not in done], tables[:, : height + 1], np.arange(height + 1)
    return [*stages, Stage(pieces_of(tables[rows][:, inner]), rows)]
