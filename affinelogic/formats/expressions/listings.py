"""Functions given by their rows: lists of minterms or maxterms, and columns of bits.

Rows are numbered as in a textbook's table, where the first input is the most significant.
"""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from affinelogic.errors import AffineLogicError
from affinelogic.logic.truth_table import MAX_INPUTS

_SUM = r"(?:[Σ∑]|\\?(?i:sum|sigma)|(?i:minterms?|sop))"
_PRODUCT = r"(?:[Π∏π]|\\?(?i:prod(?:uct)?|pi)|(?i:maxterms?|pos))"
_GAP = r"(?:[\s_{}]|\\[, ]|\\left)*+"
_ROWS = r"[\d\s,.–-]*+"
_END = r"(?:\\right)?\)"
_TERMS = (
    rf"(?:(?:{_SUM}{_GAP}[mM]?|m)|(?P<maxterms>{_PRODUCT}{_GAP}[mM]?|M)){_GAP}\((?P<rows>{_ROWS}){_END}"
    rf"(?:\s*(?:[+,;·⋅.*]|\\cdot)?\s*(?:{_SUM}|{_PRODUCT})?{_GAP}(?i:dc?|x|φ){_GAP}\((?P<open>{_ROWS}){_END})?"
)
_COLUMN = (
    r"(?P<column>(?!0[xX]\w)[01-][01xX-]++|[01xX-](?:[\s,]++[01xX-])+|[\[(]\s*[01xX-](?:[\s,]++[01xX-])++\s*[\])])"
    r"(?=[ \t]*(?:$|[;,#\n]|//))"
)
LISTING = re.compile(f"{_TERMS}|{_COLUMN}")


class RowList(NamedTuple):
    rows: list[range]
    """The function is `value` on these rows, and the opposite on all others that are not open."""
    value: bool
    open_rows: list[range]
    length: int | None
    """A column has a length. A list of terms doesn't say how many rows there are."""

    @property
    def fewest_inputs(self) -> int:
        last = self.length - 1 if self.length else max((rows[-1] for rows in self.rows + self.open_rows), default=0)
        return max(last.bit_length(), 1)


def parse_listing(text: str) -> RowList:
    """Read text that `LISTING` has matched."""
    match = next(LISTING.finditer(text))
    if not match["column"]:
        return RowList(_ranges(match["rows"]), not match["maxterms"], _ranges(match["open"] or ""), None)
    bits = re.sub(r"[^01xX-]", "", match["column"])
    if len(bits) & (len(bits) - 1):
        raise AffineLogicError(f"a column of a truth table has 2, 4, 8, 16... bits, but this one has {len(bits)}")
    ones, free = ([range(*run.span()) for run in re.finditer(signs, bits)] for signs in ("1+", "[xX-]+"))
    return RowList(ones, True, free, len(bits))


def columns_of(listing: RowList, inputs: int) -> tuple[int, int]:
    """Give the function and its don't-cares as integers, in which bit i belongs to row i."""
    if inputs > MAX_INPUTS:
        raise AffineLogicError(f"a truth table has at most {MAX_INPUTS} inputs, and this one has {inputs}")
    if listing.length not in (None, 1 << inputs):
        raise AffineLogicError(f"this column has {listing.length} bits, but {inputs} inputs need {1 << inputs}")
    listed, free = _marked(listing.rows, inputs), _marked(listing.open_rows, inputs)
    if (listed & free).any():
        raise AffineLogicError(f"row {(listed & free).argmax()} is listed both as a term and as a don't-care")
    return _integer((listed == listing.value) & ~free), _integer(free)


def _ranges(text: str) -> list[range]:
    """Read numbers and ranges, such as `1, 4-7`."""
    ranges = []
    for item in re.findall(r"[^\s,]+", re.sub(r"\s*(?:[–-]|\.\.+)\s*", "-", " ".join(text.split()))):
        match = re.fullmatch(r"(0|[1-9]\d{0,8})(?:-(\d{1,9}))?", item)
        if not match or not (rows := range(int(match[1]), int(match[2] or match[1]) + 1)):
            raise AffineLogicError(f"expected a row's number in decimal, or a range such as 4-7, not {item[:40]!r}")
        ranges.append(rows)
    return ranges


def _marked(ranges: list[range], inputs: int) -> NDArray[np.bool_]:
    marked = np.zeros(1 << inputs, bool)
    for rows in ranges:
        if rows[-1] >> inputs:
            raise AffineLogicError(f"there is no row {rows[-1]}: these inputs have the rows 0 to {len(marked) - 1}")
        marked[rows.start : rows.stop] = True
    return marked


def _integer(bits: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")
