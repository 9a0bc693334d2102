"""The columns of a truth table: their names, their values, and what the file says about their roles."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from affinelogic.errors import AffineLogicError
from affinelogic.formats.tables.buses import listed_bits, stated_bits, word_bits
from affinelogic.formats.tables.cells import Cells, TableRow
from affinelogic.formats.tables.values import (
    BITS,
    BLANK,
    DIVIDER,
    EITHER,
    EXPECTED,
    MINUS_ONE,
    TEXT,
    ZERO,
    bits_of_cell,
)

MAX_CELLS = 1 << 26  # 64 columns for each row of 20 inputs

DATA_ADVICE = "give that signal an input column of its own, or write the function as an expression"

_ROLE = re.compile(r"(?:(in(?:puts?)?|入力|输入)|(out(?:puts?)?|出力|输出))(?![a-z])", re.IGNORECASE)
_REMARK = re.compile("(remark|note|comment|description|meaning|備考|メモ|説明)s?", re.IGNORECASE)
_INDEX = re.compile(r"|index|#|no\.|row", re.IGNORECASE)
_SIGNAL = re.compile(r"[~!¬]?(?![mM]_?\d)(?:[^\W\d]|[^\W\d]{1,4}(?:_?\d+|\[\d+\])|[A-Z]in)['’′\u0304\u0305]?")


class Letter(NamedTuple):
    """A letter, such as x or d, that was taken for a don't-care in some rows of a column."""

    text: str
    column: int
    rows: NDArray[np.bool_]


@dataclass(frozen=True)
class Columns:
    """Each column is one bit, so a bus has several."""

    path: Path
    names: list[str] | None
    """None if the table has no header."""
    values: NDArray[np.uint8]
    """Each entry is `ZERO`, `ONE` or `EITHER`."""
    lines: NDArray[np.int64]
    divider: int | None
    """How many columns stand before the divider, or before the heading "Outputs"."""
    notes: list[str]
    letters: list[Letter]
    origins: list[int] | None = None
    """For each bit, the position of the file's column that holds it. None if there are no buses."""


def is_output_name(name: str) -> bool | None:
    """Give True for a name such as `out2` or `出力`, False for `in2` or `入力`, and otherwise None."""
    match = _ROLE.match(name)
    return match[2] is not None if match else None


def read_columns(cells: Cells, path: Path) -> Columns:
    kinds, lines = _grid(path, cells), cells.rows.lines[cells.body]
    if turned := _read_sideways(path, cells, kinds):
        return turned
    titles = _titles(cells, kinds)
    untitled = np.array([not re.search(r"\w", title) for title in titles])
    gaps = untitled & ((kinds == BLANK) | (kinds == DIVIDER)).all(axis=0)
    filled = np.flatnonzero(~gaps).tolist()
    asides = [column for column in filled if _is_aside(cells, kinds, titles[column], column, column == filled[0])]
    kept = [column for column in filled if column not in asides]
    _check_values(path, cells, kinds, kept, titles)
    notes = [f"Ignored column {titles[column] or column + 1}, which holds no truth values." for column in asides]
    notes += _read_signs(path, kinds, kept, titles, lines)
    bits = {column: _bits(path, cells, kinds, titles[column], column) for column in kept}
    for column in [column for column in kept if _repeats_others(bits, column, titles[column])]:
        kept.remove(column)
        notes.append(f"Ignored column {titles[column] or column + 1}, which repeats the columns beside it.")
    if len(kept) < 2:
        raise AffineLogicError("a truth table needs an input column and an output column", path, int(lines[0]))

    names: list[str] = []
    for column in kept:
        own, bits[column] = _named(titles[column], bits[column])
        names += own
    origins = [place for place, column in enumerate(kept) for _ in range(bits[column].shape[1])]
    divider = _divider(cells, kept, gaps)
    return Columns(
        path,
        _checked(path, cells.header, names, [kept[place] for place in origins]) if cells.header else None,
        np.hstack([bits[column] for column in kept]),
        lines,
        None if divider is None else origins.index(divider),
        notes,
        [
            Letter(text, origins.index(place), rows)
            for place, column in enumerate(kept)
            for text, rows in _letters(cells, kinds, column)
        ],
        origins if len(origins) > len(kept) else None,
    )


def _grid(path: Path, cells: Cells) -> NDArray[np.uint8]:
    """Give the kind of each cell of the body, in an array as wide as its longest row or the header."""
    blank = bytes([BLANK])
    rows = [cells.rows.kinds(index).rstrip(blank) for index in cells.body.data]
    width = max(map(len, [*rows, cells.header.kinds.rstrip(blank) if cells.header else b""]))
    if width * len(rows) > MAX_CELLS:
        raise AffineLogicError(f"a table has at most {MAX_CELLS:,} cells", path)
    padded = bytearray()
    for row in rows:
        padded += row.ljust(width, blank)
    return np.frombuffer(padded, np.uint8).reshape(len(rows), width)


def _read_sideways(path: Path, cells: Cells, kinds: NDArray[np.uint8]) -> Columns | None:
    """Read a table that has a row for each port, such as `a,0,0,1,1`, and no header."""
    filled = np.flatnonzero(~np.isin(kinds, (BLANK, DIVIDER)).all(axis=0))
    ports, rows = len(kinds), len(filled) - 1
    if not 1 < ports < rows or rows & (rows - 1) or cells.has_index or (kinds[:, filled[0]] != TEXT).all():
        return None
    texts, which = cells.rows.column(cells.body, int(filled[0]))
    values = kinds[:, filled[1:]].T
    if cells.header or len(texts) < ports or not np.isin(values, (0, 1, EITHER)).all():
        return None
    lines = np.full(rows, cells.rows.lines[cells.body[0]])
    return Columns(path, [texts[index] for index in which], values, lines, None, ["Each row is one port."], [])


def _cell(row: TableRow, column: int) -> str:
    return " ".join(row.cells[column].split()) if column < len(row.cells) else ""


def _titles(cells: Cells, kinds: NDArray[np.uint8]) -> list[str]:
    width = kinds.shape[1]
    if cells.header is None:
        return [""] * width
    titles = [_cell(cells.header, column) for column in range(width)]
    if all(titles[:-1]) and not titles[-1] and _row_numbers(cells, 0) and (kinds[:, -1] < BLANK).all():
        titles = ["", *titles[:-1]] if len(kinds) > 2 else titles  # pandas and R print no title above the index
    for column, title in enumerate(titles):  # in Logisim's CSV, the title of a bus spans a column for each bit
        names = stated_bits(title)
        span = slice(column, column + len(names))
        if names and titles[span][1:] == [""] * (len(names) - 1) and (kinds[:, span] <= EITHER).all():
            titles[span] = names
    return titles


def _row_numbers(cells: Cells, column: int) -> list[int]:
    """Give the numbers in a column, in order, if each row has a different one."""
    texts, _ = cells.rows.column(cells.body, column)
    are_numbers = len(texts) == len(cells.body) and all(re.fullmatch("0|[1-9][0-9]{0,8}", text) for text in texts)
    return sorted(map(int, texts)) if are_numbers else []


def _is_aside(cells: Cells, kinds: NDArray[np.uint8], title: str, column: int, first: bool) -> bool:
    """Whether a column holds row numbers or remarks. One that could be bits or data, however spelt, does not."""
    own = kinds[:, column]
    if _REMARK.fullmatch(title) and (own > EITHER).any():
        return True
    is_index = first and (cells.has_index or bool(cells.header and _INDEX.fullmatch(title)))
    if ((is_index and (len(own) > 2 or not title)) or title.startswith("Unnamed: 0")) and _row_numbers(cells, column):
        return True
    if not (own == TEXT).any():
        return False
    texts, _ = cells.rows.column(cells.body, column)
    if all(text.isdecimal() for text in texts):
        numbers = _row_numbers(cells, column) if first else []
        return bool(numbers) and numbers[0] <= 1 and numbers[-1] - numbers[0] + 1 == len(numbers)
    if not first and all(_SIGNAL.fullmatch(text) for text in texts if text):
        return False
    return bool((own > BITS).all()) and ("" in texts or len(texts) > 3)


def _check_values(path: Path, cells: Cells, kinds: NDArray[np.uint8], kept: list[int], titles: list[str]) -> None:
    wrong = kinds[:, kept] >= BLANK
    if not wrong.any():
        return
    index, place = divmod(int(wrong.argmax()), len(kept))
    column = kept[place]
    surplus = not titles[column] and (kinds[:, column] == BLANK).mean() > 0.5
    if surplus:
        index = int((kinds[:, column] != BLANK).argmax())
    row = cells.rows[cells.body[index]]
    label, cell = f"column {titles[column] or column + 1}", _cell(row, column)
    if titles[column] == "time" and cell.endswith("+"):
        cause = "this is a trace of a clocked chip over time, not a truth table"
    elif min(row.kinds) >= BLANK and cell and cells.rows.uses[row.cells[column]] < 3:
        cause = "this row has no truth values; a file holds one table"
    elif not cell:
        cause = f"{label} is empty; write 0 or 1, or x for a don't-care"
    elif surplus:
        cause = f"this row has more cells than the others: {cell[:40]!r} is in {label}"
    else:
        cause = f"{label} has {cell[:40]!r}; expected {EXPECTED}"
        if _SIGNAL.fullmatch(cell):
            cause += f". If {cell} is data, {DATA_ADVICE}"
    raise AffineLogicError(cause, path, row.line)


def _read_signs(
    path: Path, kinds: NDArray[np.uint8], kept: list[int], titles: list[str], lines: NDArray[np.int64]
) -> list[str]:
    """Turn -1 into 0, in place, and give a note if there was any."""
    signed = [column for column in kept if (kinds[:, column] == MINUS_ONE).any()]
    for column in signed:
        minus = kinds[:, column] == MINUS_ONE
        if (kinds[:, column] == ZERO).any():
            cause = f"column {titles[column] or column + 1} has both -1 and 0; write 0 and 1, and x for a don't-care"
            raise AffineLogicError(cause, path, int(lines[minus.argmax()]))
        kinds[minus, column] = ZERO
    return ["-1 was read as false, and 1 as true."] if signed else []


def _bits(path: Path, cells: Cells, kinds: NDArray[np.uint8], title: str, column: int) -> NDArray[np.uint8]:
    """Give a column's bits from left to right. In a bus, a lone don't-care stands for all of them."""
    own = kinds[:, column]
    if not (own == BITS).any() and len(stated_bits(title)) < 2:
        return own[:, None]
    texts, which = cells.rows.column(cells.body, column)
    text_kinds = np.zeros(len(texts), np.uint8)
    text_kinds[which] = own
    spelt = [bits_of_cell(text) if kind == BITS else [kind] for text, kind in zip(texts, text_kinds, strict=True)]
    width = len(stated_bits(title)) or max(map(len, spelt))
    if width * len(own) * kinds.shape[1] > MAX_CELLS:
        raise AffineLogicError(f"a table has at most {MAX_CELLS:,} cells, and each bit of a bus counts", path)
    spelt = [bits * width if bits == [EITHER] else bits for bits in spelt]
    if (misfits := np.array([len(bits) != width for bits in spelt])[which]).any():
        row = cells.rows[cells.body[misfits.argmax()]]
        cause = f"column {title or column + 1} has {_cell(row, column)[:40]!r}, but is read as a bus of {width} bits"
        raise AffineLogicError(f"{cause}; write each value in binary, with its leading zeros", path, row.line)
    return np.array(spelt, np.uint8)[which]


def _repeats_others(bits: dict[int, NDArray[np.uint8]], column: int, title: str) -> bool:
    """Whether a column such as `010` only spells out the columns beside it, and leaves others to be the outputs."""
    width, order = bits[column].shape[1], list(bits)
    if width == 1 or stated_bits(title) or len(order) < width + 2 or is_output_name(title) is not None:
        return False
    place = order.index(column)
    runs = order[place + 1 : place + 1 + width], order[max(place - width, 0) : place]
    singles = (run for run in runs if len(run) == width and order[0] in (column, run[0]))
    return any(np.array_equal(np.hstack([bits[other] for other in run]), bits[column]) for run in singles)


def _named(title: str, bits: NDArray[np.uint8]) -> tuple[list[str], NDArray[np.uint8]]:
    """Name the bits of a column. Those of a word are put least significant first, as everywhere else."""
    width = bits.shape[1]
    if width == 1 or not title:
        return [title] * width, bits
    if names := listed_bits(title, width):
        return names, bits
    return (stated_bits(title) or word_bits(title, width))[::-1], bits[:, ::-1]


def _letters(cells: Cells, kinds: NDArray[np.uint8], column: int) -> list[tuple[str, NDArray[np.bool_]]]:
    either = kinds[:, column] == EITHER
    if not either.any():
        return []
    texts, which = cells.rows.column(cells.body, column)
    return [(text, which == index) for index, text in enumerate(texts) if text in ("x", "X", "d", "D")]


def _checked(path: Path, header: TableRow, names: list[str], columns: list[int]) -> list[str]:
    if "" in names:
        raise AffineLogicError(f"the header gives column {columns[names.index('')] + 1} no name", path, header.line)
    if len(set(names)) < len(names):
        raise AffineLogicError(f"two columns are named {Counter(names).most_common(1)[0][0]!r}", path, header.line)
    return names


def _divider(cells: Cells, kept: list[int], gaps: NDArray[np.bool_]) -> int | None:
    """Count the columns before the divider. A single gap is a divider, but several gaps are only spacing."""
    places = [place for place in range(1, len(kept)) if gaps[kept[place - 1] : kept[place]].any()]
    if len(places) == 1:
        return places[0]
    roles = [is_output_name(cell.strip()) for cell in cells.above]
    if False in roles and True in roles and roles.index(True) in kept[1:] and len(roles) > kept[-1]:
        return kept.index(roles.index(True))
    return None
