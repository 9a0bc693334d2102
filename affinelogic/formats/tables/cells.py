"""Finding the header and the cells of a truth table in a file."""

import csv
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from affinelogic.errors import AffineLogicError
from affinelogic.files import read_text
from affinelogic.formats.separated import COMMENT, DIALECTS, RULE, SplitRows
from affinelogic.formats.tables.values import BITS, BLANK, EITHER, EXPECTED, ONE, TEXT, ZERO, kinds_of

MAX_CHARACTERS = 1 << 27  # a table of 20 inputs and 40 outputs

_SAMPLE_LINES = 1_000  # enough to get past any title, and few enough to try every dialect on


class TableRow(NamedTuple):
    line: int
    cells: list[str]
    kinds: bytes
    """The kind of each cell, as `values.py` lists them."""


class TableRows:
    """All the rows of a file. Even a million rows have few different texts, so a cell stores its text's number."""

    def __init__(self, split: SplitRows) -> None:
        numbering: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
        numbers, lines, bounds = array("I"), array("q"), array("q", [0])
        for line, cells in split:
            if cells:
                numbers.extend(map(numbering.__getitem__, cells))
                lines.append(line)
                bounds.append(len(numbers))
        self.texts, self._numbers, self._bounds = list(numbering), np.asarray(numbers), bounds
        self._starts = np.asarray(bounds)[:-1]
        uses = np.zeros(len(self.texts), np.int64)
        np.add.at(uses, self._numbers, 1)
        self.uses = dict(zip(self.texts, uses.tolist(), strict=True))
        kinds = self._of_cells(kinds_of(self.texts, uses.tolist()))
        self._kinds = kinds.tobytes()
        self.lines = np.asarray(lines)
        self.value_count = self._count(kinds < BLANK)
        self.is_rule = self._count(self._of_cells([not RULE.fullmatch(text) for text in self.texts])) == 0
        self.is_wide = self._count(kinds != BLANK) > 1
        self.is_comment = (kinds[self._starts] == TEXT) & self.opens_with(COMMENT.match)
        self.holds_values = self.value_count >= np.maximum(2, self._count(kinds == TEXT))
        self.holds_values &= ~self.is_comment & ~self.is_rule

    def __getitem__(self, index: int) -> TableRow:
        numbers = self._numbers[self._bounds[index] : self._bounds[index + 1]]
        return TableRow(int(self.lines[index]), [self.texts[number] for number in numbers.tolist()], self.kinds(index))

    def kinds(self, index: int) -> bytes:
        return self._kinds[self._bounds[index] : self._bounds[index + 1]]

    def column(self, indices: NDArray[np.int64], column: int) -> tuple[list[str], NDArray[np.int64]]:
        """Give the different texts in one column of some rows, and which of them each row has.

        A row that is too short has an empty cell there.
        """
        places, stops = self._starts[indices] + column, np.asarray(self._bounds)[indices + 1]
        numbers = np.where(places < stops, self._numbers.take(places, mode="clip"), 0)
        different, which = np.unique(numbers, return_inverse=True)
        return [" ".join(self.texts[number].split()) for number in different.tolist()], which

    def opens_with(self, test: Callable[[str], object]) -> NDArray[np.bool_]:
        """Tell for each row whether its first cell passes a test."""
        return np.array([bool(test(text)) for text in self.texts], bool)[self._numbers[self._starts]]

    def _of_cells(self, of_texts: Sequence[int]) -> NDArray[np.uint8]:
        return np.array(of_texts, np.uint8)[self._numbers]

    def _count(self, marked: NDArray) -> NDArray[np.int32]:
        return np.add.reduceat(marked, self._starts, dtype=np.int32)


class Cells(NamedTuple):
    above: list[str]
    """The row above the header, where a spreadsheet may have "Inputs" and "Outputs"."""
    header: TableRow | None
    rows: TableRows
    body: NDArray[np.int64]
    """The indices of the rows that make the table."""
    has_index: bool = False
    """Whether the first column is the index of a data frame whose columns have no names."""


def read_rows(path: Path) -> TableRows:
    """Split a file in the dialect that finds the most values."""
    text = read_text(path)
    if not text or text.isspace():
        raise AffineLogicError("the file is empty", path, 1)
    if len(text) > MAX_CHARACTERS:
        raise AffineLogicError(f"a table has at most {MAX_CHARACTERS:,} characters", path)
    sample = list(islice(_lines(text), _SAMPLE_LINES))
    try:
        dialect = max(DIALECTS, key=lambda split: _fit(TableRows(split(sample))))
        return TableRows(dialect(_lines(text)))
    except csv.Error as error:
        raise AffineLogicError(f"this is not a table: {error}", path) from None


def find_table(rows: TableRows, path: Path) -> Cells:
    """Find the table among a file's rows, passing over titles, footnotes, rules and blank rows."""
    found = np.flatnonzero(rows.holds_values)
    if not len(found):  # rows such as `0 | I0` make no table, but their columns will show what is wrong
        found = np.flatnonzero(rows.opens_with(lambda text: text in ("0", "1")) & rows.is_wide)
    if len(found) > 1 and (indexed := _numbers_columns(rows[found[0]], rows[found[1]])) is not None:
        if indexed and len(found) == 3 and rows.value_count[found[0]] == 2:
            cause = r"this could be a Karnaugh map or a data frame; name its variables, as in a\b or in a header"
            raise AffineLogicError(cause, path, int(rows.lines[found[0]]))
        return _with_header(rows, [], np.arange(found[1], found[-1] + 1))._replace(has_index=indexed)
    if len(found) > 1 and _is_header(rows[found[0]], rows[found[1]], rows.uses):
        found = found[1:]
    if not len(found):
        raise AffineLogicError(f"found no truth table: no row has two values, such as {EXPECTED}", path, 1)
    above = np.flatnonzero((rows.is_wide & ~rows.is_rule)[: found[0]]).tolist()
    last = int(found[-1])
    while last + 1 < len(rows.lines) and _is_mistyped(rows[last + 1], rows[last]):
        last += 1
    return _with_header(rows, above, np.arange(found[0], last + 1))


def _lines(text: str) -> Iterator[str]:
    """Give the lines one at a time, each with its line end."""
    return map(re.Match.group, re.finditer(r".*\n|.+", text))


def _with_header(rows: TableRows, above: list[int], body: NDArray[np.int64]) -> Cells:
    """The header is the last row above the body that has several cells and is not itself a row of data."""
    while above and not rows.is_comment[above[-1]] and _is_data(rows[above[-1]], rows[body[0]], rows.uses):
        body = np.insert(body, 0, above.pop())  # its fault is reported later, by column
    spoken = [index for index in above if not rows.is_comment[index]]
    heads = [rows[index] for index in spoken[-2:]] or [_uncommented(rows[index]) for index in above[-1:]]
    header = heads[-1] if heads else None
    kept = ~rows.is_comment & ~rows.is_rule & ((rows.value_count > 0) | rows.is_wide)
    if header:
        for index in np.flatnonzero(rows.opens_with(lambda text: text == header.cells[0])).tolist():
            kept[index] &= rows[index].cells != header.cells
    return Cells(heads[0].cells if len(heads) > 1 else [], header, rows, body[kept[body]])


def _is_data(row: TableRow, below: TableRow, uses: dict[str, int]) -> bool:
    """A header has no 0 or 1, and its names don't come again and again, as the V of a French table does."""
    texts = [cell for cell, kind in zip(row.cells, row.kinds, strict=True) if kind < BLANK or kind == TEXT]
    if len(row.kinds.rstrip(bytes([BLANK]))) != len(below.kinds.rstrip(bytes([BLANK]))):
        return False
    return bool({"0", "1"} & set(texts)) or (len(set(texts)) < len(texts) and all(uses[text] > 2 for text in texts))


def _is_mistyped(row: TableRow, before: TableRow) -> bool:
    """Tell a last row with few values, such as `1,1,I3`, from a footnote."""
    same_shape = row.line == before.line + 1 and row.kinds.count(BLANK) == before.kinds.count(BLANK)
    first = next((kind for kind in row.kinds if kind != BLANK), BLANK)
    return same_shape and len(row.cells) == len(before.cells) and first in (ZERO, ONE)


def _fit(rows: TableRows) -> tuple[int, int]:
    """Estimate how many values a dialect finds. Stray ones, in a title or a remark, don't count."""
    counts = sorted(rows.value_count[rows.holds_values].tolist())
    return (len(counts) * counts[len(counts) // 4], 0) if counts else (0, int(rows.value_count.sum()))


def _uncommented(row: TableRow) -> TableRow:
    """NumPy's `savetxt` writes the header as a comment."""
    return row._replace(cells=[COMMENT.sub("", row.cells[0], count=1), *row.cells[1:]])


def _numbers_columns(row: TableRow, next_row: TableRow) -> bool | None:
    """If a row is the header `0,1,2` that pandas writes by default, tell whether an index stands before it."""
    titles = [cell.strip() for cell in row.cells if cell.strip()]
    indexed = len(titles) + 1 == len(next_row.kinds) - next_row.kinds.count(BLANK)
    return indexed if titles == list(map(str, range(len(titles)))) and (indexed or len(titles) > 2) else None


def _is_header(row: TableRow, next_row: TableRow, uses: dict[str, int]) -> bool:
    """Whether a row such as `x,y,f` or `x0,x1,y` holds names, though x and f could be values, and x0 a bus's."""
    values = [(cell, kind) for cell, kind in zip(row.cells, row.kinds, strict=True) if kind < BLANK]
    words = [cell.strip() for cell, _ in values]
    if not all(word.isalpha() or re.fullmatch("[xX][01]+", word) for word in words) or len(set(words)) < len(words):
        return False
    if any(kind == TEXT and below < BLANK for kind, below in zip(row.kinds, next_row.kinds, strict=False)):
        return True
    if buses := [below == BITS for kind, below in zip(row.kinds, next_row.kinds, strict=False) if kind == BITS]:
        return not all(buses)
    if any(cell.strip() in ("0", "1") for cell in next_row.cells):
        return True
    is_lone = any(kind < EITHER and uses[cell] == 1 for cell, kind in values)  # the F of `X,Y,F` above rows of Y and N
    return is_lone and len(words) > 2 and all(len(word) == 1 for word in words)
