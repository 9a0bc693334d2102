"""Rows that a spreadsheet has beside its data: the units under the header, and totals."""

import re
from collections.abc import Callable, Sequence
from operator import itemgetter

from affinelogic.formats.separated import SplitRows

_UNIT = re.compile(
    r"[(\[<{（].*[)\]>}）]|[-–—%]|units?:?|単位|(\d+[ -]?)?(bits?|bytes?|ビット)|(u?int|[su]|float)\d+|0/1|0\.\.\d+|"
    r"m?[vs]|ma|volts?|bin(ary)?|dec(imal)?|hex|bool(ean)?|u?int(eger)?|(un)?signed|counts?|flag|level|lsb|",
    re.IGNORECASE,
)
TOTAL = re.compile(
    r"((grand|sub)[ -]?)?(totals?|totale|totaal|gesamt\w*|summe|итого|[合小総总][計计]|計|[Σ∑])(\s*[(:].*)?",
    re.IGNORECASE,
)
_STATISTIC = re.compile(r"(sums?|average|avg|mean|median|平均)\s*:?", re.IGNORECASE)
"""These words could also name an operation, so they mark a total only in the last rows, and only once."""


def is_units(cells: Sequence[str]) -> bool:
    return any(map(str.strip, cells)) and all(_UNIT.fullmatch(cell.strip()) for cell in cells)


def without_asides(rows: SplitRows, gives_input: Sequence[bool], skipped: Callable[[int, str], None]) -> SplitRows:
    """Pass on the rows of data. `skipped` is told the line and the kind of each other row."""
    columns = [0, *(column for column, is_input in enumerate(gives_input) if not is_input)]  # where a label may be
    labels_in, last = itemgetter(*columns), columns[-1]
    held: list[tuple[int, list[str]]] = []  # rows that are totals if no data follows them
    labels_of_data: set[str] = set()
    for index, (line, cells) in enumerate(rows):
        if index and not held and len(cells) > last and "".join(labels_in(cells)).isdigit():  # the usual row
            yield line, cells
            continue
        labels = [cells[column].strip() for column in columns if column < len(cells)]
        if index == 0 and is_units([cell for cell, is_input in zip(cells, gives_input, strict=False) if is_input]):
            skipped(line, "units")
        elif any(map(TOTAL.fullmatch, labels)):
            skipped(line, "totals")
        elif statistics := set(filter(_STATISTIC.fullmatch, labels)) - labels_of_data:
            held.append((line, cells))
            labels_of_data |= statistics
        else:
            yield from held
            held.clear()
            yield line, cells
    for line, _ in held:
        skipped(line, "totals")
