"""Matrices as heat maps: with every number and label if they are small, else as the pattern of their weights."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Patch
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from affinelogic.errors import AffineLogicError
from affinelogic.views.drawing.lettering import signed, text_width
from affinelogic.views.drawing.palette import GREY_TINT, INK, MUTED, NEGATIVE, PAPER, POSITIVE, RULE
from affinelogic.views.drawing.subject import Subject
from affinelogic.views.plots.panel import SMALL, Panel, Sheet, flowed, key, line, stacked, tiled

MAX_SHOWN, MAX_NUMBERED_SIDE = 12, 17  # two rows of six matrices; 16 units and the constant
CELL, TILE, BINS = 24, 170, 170
COLOURS = LinearSegmentedColormap.from_list("signed", [NEGATIVE, GREY_TINT, POSITIVE], 255)


def matrices(subject: Subject, numbers: Sequence[int] = ()) -> Panel:
    """The matrices with the given numbers, from 1; by default all, or a dozen evenly spaced."""
    depth = len(subject.matrices)
    if stray := [number for number in numbers if not 1 <= number <= depth]:
        raise AffineLogicError(f"there is no matrix {stray[0]}: they are numbered 1 to {depth}")
    if len(numbers) > MAX_SHOWN:
        raise AffineLogicError(f"one figure shows at most {MAX_SHOWN} matrices")
    shown = [number - 1 for number in numbers] or np.linspace(0, depth - 1, min(depth, MAX_SHOWN)).round().astype(int)
    largest = max(np.abs(subject.matrices[index].data).max() for index in shown)
    if all(max(subject.matrices[index].shape) <= MAX_NUMBERED_SIDE for index in shown):
        body = flowed([_numbered(subject, index, largest) for index in shown], 1000, 26)
    else:
        tiles = tiled([_pattern(subject, index, largest) for index in shown], MAX_SHOWN // 2, 18)
        body = stacked([tiles, _scale(largest, subject.exact)], 12)
    return body if len(shown) == depth else stacked([line(f"{len(shown)} of {depth:,} matrices", 11, MUTED), body], 10)


def _shade(values: ArrayLike, largest: float, exact: bool) -> NDArray[np.float64]:
    """Map weights to -1..1. Integers go by their logarithm, offset so that a weight of 1 stands out from 0."""
    if not exact:
        return np.divide(values, largest)
    return np.sign(values) * (0.55 + 0.45 * np.log(np.maximum(np.abs(values), 1)) / np.log(max(largest, 2)))


def _title(subject: Subject, index: int) -> Panel:
    return line(f"W{index + 1}, {subject.activation_titles[index]}", 11, INK, bold=True)


def _numbered(subject: Subject, index: int, largest: float) -> Panel:
    matrix = subject.matrices[index].toarray()
    rows, columns = ([*names, "1"] for names in subject.labels[index : index + 2])
    cell = max(CELL + 6, *(text_width(signed(value), 11) + 8 for value in matrix.ravel().tolist()))
    left, longest = (max(text_width(name, SMALL) for name in names) + 6 for names in (rows, columns))
    top, upright = (longest, False) if longest > cell + 4 else (18, True)
    width, height = cell * len(columns), CELL * len(rows)

    def draw(sheet: Sheet) -> None:
        axes = sheet.at(left, top).canvas(width, height)
        shades = _shade(matrix, largest, subject.exact)
        xs, ys = np.arange(len(columns) + 1) * cell, np.arange(len(rows) + 1) * CELL
        axes.pcolormesh(xs, ys, shades, cmap=COLOURS, vmin=-1, vmax=1, edgecolors=PAPER, linewidth=1.5)
        for (row, column), value in np.ndenumerate(matrix):
            color = PAPER if abs(shades[row, column]) > 0.8 else INK if value else "#98a0ab"
            x, y = (column + 0.5) * cell, (row + 0.5) * CELL
            axes.text(x, y, signed(value), size=11, color=color, ha="center", va="center_baseline")
        for y, name in zip(ys, rows, strict=False):
            axes.text(-5, y + CELL / 2, name, size=SMALL, color=MUTED, ha="right", va="center_baseline")
        for x, name in zip(xs, columns, strict=False):
            axes.text(
                x + cell / 2, -3, name, size=SMALL, color=MUTED, ha="center", va="bottom", rotation=90 * (not upright)
            )

    return stacked([_title(subject, index), Panel(left + width, top + height, draw)], 8)


def _pattern(subject: Subject, index: int, largest: float) -> Panel:
    matrix = subject.matrices[index]

    def draw(sheet: Sheet) -> None:
        axes = sheet.axes(TILE, TILE)
        shades = _shade(binned(matrix, BINS), largest, subject.exact)
        axes.imshow(shades, cmap=COLOURS, vmin=-1, vmax=1, interpolation="none", aspect="auto")
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color=RULE)

    facts = f"{matrix.shape[0]:,} × {matrix.shape[1]:,}\n{matrix.nnz - 1:,} non-zeros"
    return stacked(
        [_title(subject, index), *(line(fact, SMALL, MUTED) for fact in facts.split("\n")), Panel(TILE, TILE, draw)], 3
    )


def binned(matrix: sparse.csr_array, bins: int) -> NDArray[np.float64]:
    """Reduce a matrix to at most `bins` x `bins` blocks, and keep each block's entry of largest magnitude."""
    entries, shape = matrix.tocoo(), np.minimum(matrix.shape, bins)
    blocks = tuple(
        axis.astype(np.int64) * new // old for axis, new, old in zip(entries.coords, shape, matrix.shape, strict=True)
    )
    high, low = np.zeros(shape), np.zeros(shape)
    np.maximum.at(high, blocks, entries.data.astype(np.float64))
    np.minimum.at(low, blocks, entries.data.astype(np.float64))
    return np.where(high >= -low, high, low)


def _scale(largest: float, exact: bool) -> Panel:
    steps = sorted({0, *(sign * size for sign in (-1, 1) for size in (largest, 1 if exact else largest / 2))})
    swatches = [Patch(facecolor=COLOURS(float(_shade(step, largest, exact) + 1) / 2), edgecolor=RULE) for step in steps]
    return tiled([key([(swatch, signed(step))]) for swatch, step in zip(swatches, steps, strict=True)], len(steps), 4)
