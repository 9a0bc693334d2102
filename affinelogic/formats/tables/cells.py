"""Finding the header and the cells of a truth table in a CSV, TSV or Markdown file."""

import csv
import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from affinelogic.errors import AffineLogicError
from affinelogic.files import read_text
from affinelogic.formats.separated import COMMENT, DIALECTS, SplitRows

ZERO, ONE, EITHER, BLANK, DIVIDER, TEXT = range(6)

_SPELLINGS = {
    ZERO: "0 f false no off low ⊥ 偽 假 falsch faux falso",
    ONE: "1 t true yes on high ⊤ 真 wahr vrai verdadero verdadeiro vero",
    EITHER: "x - – — − * ? d dc",
    DIVIDER: "| || ‖ │ : = -> => → ⇒",
}
_KINDS = {"": BLANK} | {word: kind for kind, words in _SPELLINGS.items() for word in words.split()}
_RULE = re.compile(r"[-=:+|\s]*")
_SAMPLE_LINES = 1_000  # enough to get past any title, and few enough to try every dialect on

MAX_CHARACTERS = 1 << 27  # a table of 20 inputs and 40 outputs


class TableRow(NamedTuple):
    line: int
    cells: list[str]
    kinds: bytes
    """What each cell is: `ZERO`, `ONE`, `EITHER`, `BLANK`, `DIVIDER` or `TEXT`."""


class TableRows:
    """All the rows of a file. Even a million rows have few different texts, so a cell stores its text's number."""

    def __init__(self, split: SplitRows) -> None:
        numbering: dict[str, int] = defaultdict(count().__next__)
        numbers, lines, bounds = array("I"), array("q"), array("q", [0])
        for line, cells in split:
            if cells:
                numbers.extend(map(numbering.__getitem__, cells))
                lines.append(line)
                bounds.append(len(numbers))
        self._texts, self._numbers, self._bounds = list(numbering), np.asarray(numbers), bounds
        self._starts = np.asarray(bounds)[:-1]
        kinds = self._of_cells(_kind)
        self._kinds = kinds.tobytes()
        self.lines = np.asarray(lines)
        self.value_count = self._count(kinds <= EITHER)
        self.is_rule = self._count(self._of_cells(lambda text: not _RULE.fullmatch(text))) == 0
        self.is_wide = self._count(kinds != BLANK) > 1
        self.is_comment = (kinds[self._starts] == TEXT) & self.opens_with(COMMENT.match)
        self.holds_values = self.value_count >= np.maximum(2, self._count(kinds == TEXT))
        self.holds_values &= ~self.is_comment & ~self.is_rule

    def __getitem__(self, index: int) -> TableRow:
        numbers = self._numbers[self._bounds[index] : self._bounds[index + 1]]
        return TableRow(int(self.lines[index]), [self._texts[number] for number in numbers.tolist()], self.kinds(index))

    def kinds(self, index: int) -> bytes:
        return self._kinds[self._bounds[index] : self._bounds[index + 1]]

    def column(self, indices: NDArray[np.int64], column: int) -> list[str]:
        """Give one column of the rows at `indices`. A row that is too short gives an empty one."""
        places, stops = self._starts[indices] + column, np.asarray(self._bounds)[indices + 1]
        numbers = np.where(places < stops, self._numbers.take(places, mode="clip"), len(self._texts))
        return list(map([*self._texts, ""].__getitem__, numbers.data))

    def opens_with(self, test: Callable[[str], object]) -> NDArray[np.bool_]:
        """For each row, whether its first cell passes a test."""
        return np.array([bool(test(text)) for text in self._texts], bool)[self._numbers[self._starts]]

    def _of_cells(self, function: Callable[[str], int]) -> NDArray[np.uint8]:
        return np.array([function(text) for text in self._texts], np.uint8)[self._numbers]

    def _count(self, marked: NDArray) -> NDArray[np.int32]:
        return np.add.reduceat(marked, self._starts, dtype=np.int32)


class Cells(NamedTuple):
    above: list[str]
    """The row above the header, where a spreadsheet may have "Inputs" and "Outputs"."""
    header: TableRow | None
    rows: TableRows
    body: NDArray[np.int64]
    """Which of the rows make the table."""


def read_cells(path: Path) -> Cells:
    """Find the table in a file, passing over titles, footnotes, rules and blank rows."""
    rows = _read_rows(path)
    found = np.flatnonzero(rows.holds_values)
    if len(found) > 1 and _is_header(rows[found[0]], rows[found[1]]):
        found = found[1:]
    if not len(found):
        raise AffineLogicError("found no truth table: no row has two cells such as 0, 1, T, F or x", path, 1)
    above = np.flatnonzero((rows.is_wide & ~rows.is_rule)[: found[0]]).tolist()
    return _with_header(rows, above, np.arange(found[0], found[-1] + 1))


def _read_rows(path: Path) -> TableRows:
    text = read_text(path)
    if len(text) > MAX_CHARACTERS:
        raise AffineLogicError(f"a table has at most {MAX_CHARACTERS:,} characters", path)
    sample = list(islice(_lines(text), _SAMPLE_LINES))
    try:
        dialect = max(DIALECTS, key=lambda split: _fit(TableRows(split(sample))))
        return TableRows(dialect(_lines(text)))
    except csv.Error as error:
        raise AffineLogicError(f"this is not a table: {error}", path) from None


def _lines(text: str) -> Iterator[str]:
    """Give the lines one at a time, each with its line end."""
    return map(re.Match.group, re.finditer(r".*\n|.+", text))


def _with_header(rows: TableRows, above: list[int], body: NDArray[np.int64]) -> Cells:
    """The header is the last row above the body that has several cells."""
    if above and not rows.is_comment[above[-1]] and {"0", "1"} & set(rows[above[-1]].cells):
        body = np.insert(body, 0, above.pop())  # a mistyped first row, to be reported as that
    spoken = [index for index in above if not rows.is_comment[index]]
    heads = [rows[index] for index in spoken[-2:]] or [_uncommented(rows[index]) for index in above[-1:]]
    header = heads[-1] if heads else None
    kept = ~rows.is_comment & ~rows.is_rule & ((rows.value_count > 0) | rows.is_wide)
    if header:
        for index in np.flatnonzero(rows.opens_with(lambda text: text == header.cells[0])).tolist():
            kept[index] &= rows[index].cells != header.cells
    return Cells(heads[0].cells if len(heads) > 1 else [], header, rows, body[kept[body]])


def _kind(cell: str) -> int:
    word = unicodedata.normalize("NFKC", cell).strip().lower().removeprefix("'")
    return _KINDS.get(word[0] if re.fullmatch(r"[01]([.,]0+)?(e\+?0+)?", word) else word, TEXT)


def _fit(rows: TableRows) -> int:
    """Estimate how many values a dialect finds. Stray ones, in a title or a remark, don't count."""
    counts = sorted(rows.value_count[rows.holds_values].tolist())
    return len(counts) * counts[len(counts) // 4] if counts else 0


def _uncommented(row: TableRow) -> TableRow:
    """NumPy's `savetxt` writes the header as a comment."""
    return row._replace(cells=[COMMENT.sub("", row.cells[0], count=1), *row.cells[1:]])


def _is_header(row: TableRow, next_row: TableRow) -> bool:
    """Whether a row such as `x,y,f` holds names, though x and f could be values."""
    values = [cell.strip().lower() for cell, kind in zip(row.cells, row.kinds, strict=True) if kind <= EITHER]
    if not all(value.isalpha() for value in values) or len(set(values)) < len(values):
        return False
    if any(kind == TEXT and below <= EITHER for kind, below in zip(row.kinds, next_row.kinds, strict=False)):
        return True
    return any(cell.strip() in ("0", "1") for cell in next_row.cells) and all(len(value) == 1 for value in values)
