"""The columns of a truth table: their names, their values, and what the file says about their roles."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from affinelogic.errors import AffineLogicError
from affinelogic.formats.tables.cells import BLANK, DIVIDER, EITHER, TEXT, Cells, TableRow, read_cells

MAX_CELLS = 1 << 26  # 64 columns for each row of 20 inputs

_ROLE = re.compile(r"(?:(in(?:puts?)?|入力|输入)|(out(?:puts?)?|出力|输出))(?![a-z])", re.IGNORECASE)
_REMARK = re.compile("(remark|note|comment|description|meaning|備考|メモ|説明)s?", re.IGNORECASE)


@dataclass(frozen=True)
class Columns:
    path: Path
    names: list[str] | None
    """None if the table has no header."""
    values: NDArray[np.uint8]
    """Each entry is `ZERO`, `ONE` or `EITHER`."""
    lines: NDArray[np.int64]
    divider: int | None
    """How many columns stand before the divider, or before the heading "Outputs"."""
    notes: list[str]


def is_output_name(name: str) -> bool | None:
    """True for a name such as `out2` or `出力`, False for `in2` or `入力`, and otherwise None."""
    match = _ROLE.match(name)
    return match[2] is not None if match else None


def read_columns(path: Path) -> Columns:
    cells = read_cells(path)
    header, kinds = cells.header, _grid(path, cells)
    width, lines = kinds.shape[1], cells.rows.lines[cells.body]
    titles = [_cell(header, column) if header else "" for column in range(width)]

    untitled = np.array([not re.search(r"\w", title) for title in titles])
    gaps = untitled & ((kinds == BLANK) | (kinds == DIVIDER)).all(axis=0)
    filled = np.flatnonzero(~gaps).tolist()
    asides = [column for column in filled if _is_aside(cells, column, kinds[:, column], column == filled[0])]
    kept = [column for column in filled if column not in asides]
    _check_values(path, cells, kinds, kept, titles)
    if len(kept) < 2:
        raise AffineLogicError("a truth table needs an input column and an output column", path, int(lines[0]))
    return Columns(
        path,
        _names(path, header, kept, titles) if header else None,
        kinds[:, kept],
        lines,
        _divider(cells, kept, gaps),
        [f"Ignored column {titles[column] or column + 1}, which holds no truth values." for column in asides],
    )


def _grid(path: Path, cells: Cells) -> NDArray[np.uint8]:
    """The kind of each cell of the body, as wide as its longest row or the header."""
    blank = bytes([BLANK])
    rows = [cells.rows.kinds(index).rstrip(blank) for index in cells.body.data]
    width = max(map(len, [*rows, cells.header.kinds.rstrip(blank) if cells.header else b""]))
    if width * len(rows) > MAX_CELLS:
        raise AffineLogicError(f"a table has at most {MAX_CELLS:,} cells", path)
    padded = bytearray()
    for row in rows:
        padded += row.ljust(width, blank)
    return np.frombuffer(padded, np.uint8).reshape(len(rows), width)


def _cell(row: TableRow, column: int) -> str:
    return " ".join(row.cells[column].split()) if column < len(row.cells) else ""


def _is_aside(cells: Cells, column: int, kinds: NDArray[np.uint8], first: bool) -> bool:
    """Whether a column holds row numbers or remarks. One that could be bits, however spelt, does not."""
    if cells.header and _REMARK.fullmatch(_cell(cells.header, column)) and (kinds > EITHER).any():
        return True
    if not (kinds == TEXT).any():
        return False
    entries = [" ".join(text.split()) for text in cells.rows.column(cells.body, column)]
    if all(entry.isdecimal() and len(entry) < 9 for entry in entries):
        numbers = sorted(map(int, entries))
        return first and numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    return bool((kinds > EITHER).all()) and ("" in entries or len(set(entries)) > 3)


def _check_values(path: Path, cells: Cells, kinds: NDArray[np.uint8], kept: list[int], titles: list[str]) -> None:
    wrong = kinds[:, kept] > EITHER
    if not wrong.any():
        return
    index, place = divmod(int(wrong.argmax()), len(kept))
    column = kept[place]
    surplus = not titles[column] and (kinds[:, column] == BLANK).mean() > 0.5
    if surplus:
        index = int((kinds[:, column] != BLANK).argmax())
    row = cells.rows[cells.body[index]]
    label, cell = f"column {titles[column] or column + 1}", _cell(row, column)
    if min(row.kinds) > EITHER:
        cause = "this row has no truth values; a file holds one table"
    elif not cell:
        cause = f"{label} is empty; write 0 or 1, or x for a don't-care"
    elif surplus:
        cause = f"this row has more cells than the others: {cell[:40]!r} is in {label}"
    else:
        cause = f"{label} has {cell[:40]!r}; expected 0, 1, T, F, TRUE, FALSE, or x or - for a don't-care"
    raise AffineLogicError(cause, path, row.line)


def _names(path: Path, header: TableRow, kept: list[int], titles: list[str]) -> list[str]:
    names = [titles[column] for column in kept]
    if "" in names:
        raise AffineLogicError(f"the header gives column {kept[names.index('')] + 1} no name", path, header.line)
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
