r"""Karnaugh maps: the corner `p\qr` names the inputs, and each row and column has a label that gives their values."""

import re
import unicodedata
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from affinelogic.errors import AffineLogicError
from affinelogic.formats.expressions.letters import letters_of
from affinelogic.formats.rows.asides import TOTAL
from affinelogic.formats.tables.buses import stated_bits, word_bits
from affinelogic.formats.tables.cells import TableRow, TableRows
from affinelogic.formats.tables.columns import Columns
from affinelogic.formats.tables.values import BLANK, DIVIDER, EITHER, ONE, TEXT, ZERO, kind_of
from affinelogic.logic.ports import output_names

MAX_SIDE = 16  # a map of eight variables, which is more than anyone draws
_HEAD_ROWS = 50  # longer than any title above a map

_SLASH = re.compile(r"\s*[\\/＼／]+\s*")
_LITERAL = r"([~!¬]?)([^\W\d_])([\u0304\u0305]?)(\d*)(['’′]?)[ ·]?"


class _Side(NamedTuple):
    """The labels of the rows, or those of the columns."""

    codes: list[str]
    names: str
    """The variables, if the labels name them."""
    are_products: bool


def read_map(rows: TableRows, path: Path) -> Columns | None:
    """Write out a file's Karnaugh map as an ordinary table. Give None if the file holds no map."""
    indices = np.flatnonzero(~rows.is_rule & ~rows.is_comment)
    filled = [_filled(rows[index]) for index in indices[: _HEAD_ROWS + 2 * MAX_SIDE].tolist()]
    for place, header in enumerate(filled[:_HEAD_ROWS]):
        for width in (16, 8, 4, 2):
            corner = " ".join(header.cells[:-width])
            if len(header.cells) >= width and kind_of(corner) in (BLANK, TEXT) and not corner.isdecimal():
                top = _side(header.cells[-width:])
                above = " ".join(filled[place - 1].cells) if place else ""
                if top and (columns := _read_body(path, top, corner, above, filled[place + 1 :])):
                    return columns
        if len(header.cells) > 2 and re.fullmatch(r"\w[\w, ]*\\+[\w, ]+", header.cells[0]):
            cause = "the columns of a Karnaugh map need labels that give each value once, such as 00, 01, 11 and 10"
            raise AffineLogicError(cause, path, header.line)
        if rows.holds_values[indices[place]] and any(kind <= ONE for kind in header.kinds):
            break
    return None


def _filled(row: TableRow) -> TableRow:
    kept = [place for place, kind in enumerate(row.kinds) if kind not in (BLANK, DIVIDER)]
    return TableRow(row.line, [row.cells[place].strip() for place in kept], bytes(row.kinds[place] for place in kept))


def _side(labels: list[str]) -> _Side | None:
    """Read labels that give each value of some variables once."""
    parsed = [label for text in labels if (label := _label(text))]
    bits = len(labels).bit_length() - 1
    if bits < 1 or len(parsed) != 1 << bits or len({label[1:] for label in parsed}) > 1:
        return None
    codes = [code.zfill(bits) for code, _, _ in parsed]  # a spreadsheet drops the leading zeros
    is_whole = len(set(codes)) == len(labels) and all(len(code) == bits for code in codes)
    return _Side(codes, *parsed[0][1:]) if is_whole else None


def _label(text: str) -> tuple[str, str, bool] | None:
    """Read `01`, `qr=01`, `q=0, r=1` or `q'r` as its bits, its variables, and whether it is a product."""
    text = unicodedata.normalize("NFKD", text).removeprefix("'")
    if bits := re.fullmatch(r"([01][01 ]*)(?:\.0+)?", text):
        return bits[1].replace(" ", ""), "", False
    if re.fullmatch(r"(?:[^\W\d]\w*+ ?= ?[01]++[, ]*+)++", text):
        return "".join(re.findall(r"= ?([01]+)", text)), " ".join(re.findall(r"(\w+) ?=", text)), False
    if product := re.fullmatch(rf"((?:{_LITERAL})++) ?(?:\([01]+\))?", text) if len(text) < 40 else None:
        literals = re.findall(_LITERAL, product[1])
        code = "".join("0" if sign or bar or prime else "1" for sign, _, bar, _, prime in literals)
        if kind_of(text) not in (ZERO, ONE):
            return code, " ".join(letter + index for _, letter, _, index, _ in literals), True
    if len(codes := re.findall(r"\b[01]{2,}\b", text)) == 1:  # such as `00 (q'r')`
        return codes[0], "", False
    return {ZERO: ("0", "", False), ONE: ("1", "", False)}.get(kind_of(text))


def _read_body(path: Path, top: _Side, corner: str, above: str, below: list[TableRow]) -> Columns | None:
    width = len(top.codes)
    body = [row for row in below if len(row.cells) > 1 and min(row.kinds) < BLANK and not TOTAL.fullmatch(row.cells[0])]
    is_surely_map = bool(_SLASH.search(corner) or top.names or (width > 2 and corner)) and not top.are_products
    # A merged cell beside the labels of the rows may name their variables.
    beside = [row.cells[0] for row in body if len(row.cells) == width + 2 and row.kinds[0] == TEXT]
    misfit = next((row for row in body if len(row.cells) - (row.cells[0] in beside) != width + 1), None)
    left = None if misfit else _side([row.cells[-width - 1] for row in body])
    # Under `D,Q',Q` or `x,y,x'y',...` the products name outputs, and with no names at all, `0,1` is a row of a table.
    are_outputs = left and top.are_products and not left.are_products and (width == 2 or corner in top.names.split())
    if not left or are_outputs or not (corner or top.names or width > 2 or beside):
        if not (is_surely_map and body):
            return None
        if misfit:
            cause = f"a row of this Karnaugh map needs a label and {width} values; write 0 in an empty cell"
            raise AffineLogicError(cause, path, misfit.line)
        cause = "the rows of a Karnaugh map need labels that give each value once, and a file holds one map"
        raise AffineLogicError(cause, path, body[-1].line)

    values, lines = [], []
    for row, row_code in zip(body, left.codes, strict=True):
        for cell, kind, code in zip(row.cells[-width:], row.kinds[-width:], top.codes, strict=True):
            if kind not in (ZERO, ONE, EITHER) or cell == "D":
                cause = f"this Karnaugh map has {cell[:40]!r}; expected 0, 1, or x or - for a don't-care"
                raise AffineLogicError(cause, path, row.line)
            values.append([*map(int, row_code + code), kind])
            lines.append(row.line)
    names = _input_names(left, top, beside[0] if beside else corner, corner if beside and corner else above)
    note = f"The file is a Karnaugh map, whose rows give {', '.join(names[: len(left.codes[0])])}."
    titles = [*names, *output_names(1, taken=names)]
    return Columns(path, titles, np.array(values, np.uint8), np.array(lines), len(names), [note], [])


def _input_names(left: _Side, top: _Side, corner: str, above: str) -> list[str]:
    """Take the names from the labels, from the corner or from the row above the map. Failing that, use a, b, c..."""
    counts = len(left.codes[0]), len(top.codes[0])
    if left.names and top.names:
        choices = [(left.names, top.names)]
    elif len(halves := _SLASH.split(corner)) == 2:
        choices = [(halves[0], halves[1]), (halves[1], halves[0])]  # some write the columns' variables first
    else:
        choices = [(corner, top.names or above)]
    for as_words in (False, True) if _SLASH.search(corner) or left.names else (False,):
        for row_title, column_title in choices:
            first, second = _variables(row_title, counts[0], as_words), _variables(column_title, counts[1], as_words)
            if first and second and len({*first, *second}) == sum(counts):
                return first + second
    return list(ascii_lowercase[: sum(counts)])


def _variables(title: str, count: int, as_word: bool) -> list[str]:
    """Split a title into `count` names. With `as_word`, a title such as `sel` may name all of its bits."""
    names = re.findall(r"[^\s,]+", title)
    letters = letters_of("".join(names))
    if count == 1 and len(letters) > 1 and not as_word:
        return []
    fitting = [found for found in (stated_bits(title), names, letters) if len(found) == count]
    return fitting[0] if fitting else word_bits(title, count) * (as_word and len(names) == 1)
