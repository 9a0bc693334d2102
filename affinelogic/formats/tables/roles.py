"""Deciding which of a table's columns are its outputs."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from affinelogic.errors import AffineLogicError
from affinelogic.formats.tables.columns import DATA_ADVICE, Columns, is_output_name
from affinelogic.formats.tables.coverage import RowCoverage
from affinelogic.formats.tables.values import EITHER, ONE, ZERO
from affinelogic.logic.truth_table import MAX_INPUTS

ADVICE = "name the outputs with --outputs, or put an empty column before them"

_NEARLY_ALL = 0.8
"""If the leading columns tell this share of the rows apart, the other rows are slips and not a further input."""
_USUAL_OUTPUTS = ("y", "f", "out", "output", "result")

Roles = tuple[NDArray[np.bool_], str]
"""For each column, whether it is an output; and a sentence that says why."""


def stated_outputs(columns: Columns, outputs: Sequence[str] | None) -> Roles | None:
    """Give the outputs if the caller, a divider or the names say which they are."""
    places = np.arange(columns.values.shape[1])
    if outputs:
        is_output = np.isin(places, [place for name in outputs for place in _places(columns, name)])
        if is_output.all():
            raise AffineLogicError("--outputs leaves no column as an input", columns.path)
        return is_output, "The outputs were named."
    if columns.divider is not None:
        return places >= columns.divider, "The table divides them."
    roles = [is_output_name(name) for name in columns.names or ()]
    if set(roles) == {False, True}:
        return np.array(roles), "The header says which are which."
    return None


def _places(columns: Columns, name: str) -> list[int]:
    """Find a column by its name or its number, or all the bits of a word by the word's name."""
    names, origins = columns.names or [], _origins(columns)
    folded = [other.casefold() for other in names]
    if name in names or folded.count(name.casefold()) == 1:
        return [names.index(name) if name in names else folded.index(name.casefold())]
    word = name.casefold().partition("[")[0] if re.search(r"\.\.|:", name) else name.casefold()
    places = [place for place, other in enumerate(folded) if other.startswith(f"{word}[")]
    if places := places or [place for place, origin in enumerate(origins) if str(origin + 1) == name]:
        return places
    known = f"its columns are {', '.join(names)}" if names else f"it has no header, so give 1 to {origins[-1] + 1}"
    raise AffineLogicError(f"the table has no column {name!r}; {known}", columns.path)


def _origins(columns: Columns) -> list[int]:
    return columns.origins or list(range(columns.values.shape[1]))


def inferred_outputs(columns: Columns, may_lack_rows: bool) -> Roles:
    """The inputs are the columns that run through every row. If none do, they are those that come nearest."""
    places, origins = np.arange(columns.values.shape[1]), _origins(columns)
    counts = [count for count in places[1:].tolist() if origins[count - 1] != origins[count]]  # a bus is not divided
    readings = list(_leading_readings(columns, counts))
    if len(readings) > 1:
        raise _unclear(columns, f"the first {readings[0]} or the first {readings[1]} columns could be the inputs")
    if readings:
        is_output = places >= readings[0]
        _check_names(columns, is_output)
        _check_order(columns, is_output)
        if counts[-1] > readings[0] and (may_lack_rows or _may_be_input(columns, readings[0])):
            check_letters(RowCoverage(columns, is_output))  # if a letter is data, that is the real cause
            name = columns.names[readings[0]] if columns.names else f"column {origins[readings[0]] + 1}"
            raise _unclear(columns, f"{name} could be an output, or an input of a table with missing rows")
        return is_output, "The inputs are the leading columns that run through every row."
    nearest = RowCoverage(columns, places >= _nearest_count(columns, counts))
    if not may_lack_rows and (found := _other_reading(columns, counts, nearest)) is not None:
        _check_names(columns, found)
        return found, "The inputs are the only columns that run through every row."
    if may_lack_rows and nearest.listed.mean() <= 0.5 and nearest.input_count != counts[-1]:
        raise _unclear(columns, "so many rows are missing that the table doesn't show which columns are the inputs")
    return nearest.is_output, "The inputs are the leading columns that tell the rows apart."


def _leading_readings(columns: Columns, counts: list[int]) -> Iterator[int]:
    """Give each number of leading columns that runs through every row with no contradiction."""
    for count in counts:
        rows = RowCoverage(columns, np.arange(columns.values.shape[1]) >= count)
        if not rows.listed.all():
            return
        if rows.agree():
            yield count
            if not (columns.values[:, count] == EITHER).any():
                return


def _may_be_input(columns: Columns, place: int) -> bool:
    """Whether the first of several outputs looks like one more input, though the rows are complete without it.

    That is so for the last input of a priority encoder, which is only ever 1 or x, and for the c of `a,b,c,y`.
    """
    seen = set(np.unique(columns.values[:, place]).tolist())
    *names, last = columns.names or [""]
    steps = {ord(later[-1]) - ord(name[-1]) if name[:-1] == later[:-1] else 0 for name, later in pairwise(names)}
    return (EITHER in seen and len(seen) == 2) or (steps == {1} and last.lower() in _USUAL_OUTPUTS)


def _nearest_count(columns: Columns, counts: list[int]) -> int:
    """Count the leading columns that tell nearly all of the rows apart."""
    distinct = len(set(map(bytes, columns.values)))
    patterns, previous = np.zeros(len(columns.values), np.int64), 0
    for count in counts:
        for column in columns.values.T[previous:count]:
            patterns = np.unique(3 * patterns + np.minimum(column, 2), return_inverse=True)[1]
        if patterns.max() + 1 >= _NEARLY_ALL * distinct or count > MAX_INPUTS:
            return count
        previous = count
    return counts[-1]


def _other_reading(columns: Columns, counts: list[int], nearest: RowCoverage) -> NDArray[np.bool_] | None:
    """Look for outputs that stand before the inputs, or for one that stands among them.

    One mistyped row can make such a reading fit by chance, so then its rows must also be in counting order.
    """
    places, origins = np.arange(columns.values.shape[1]), np.array(_origins(columns))
    choices = [places < count for count in counts] + [origins == origin for origin in range(1, origins[-1])]
    found = []
    for is_output in choices:
        inputs = int((~is_output).sum())
        if inputs > is_output.sum() and len(columns.values) == 1 << inputs:
            rows = RowCoverage(columns, is_output)
            is_far_off = (~nearest.listed).sum() > 1 and nearest.input_count >= inputs
            if rows.listed.all() and rows.agree() and (is_far_off or rows.in_counting_order()):
                found.append(is_output)
    return found[0] if len(found) == 1 else None


def _check_names(columns: Columns, is_output: NDArray[np.bool_]) -> None:
    for name, taken in zip(columns.names or (), is_output, strict=False):
        if is_output_name(name) == (not taken):
            role = "output" if taken else "input"
            raise _unclear(columns, f"the rows make {name} an {role}, but its name says otherwise")


def _check_order(columns: Columns, is_output: NDArray[np.bool_]) -> None:
    """In a table of XOR, any column is a function of the others. The order of the rows may show that the first is."""
    first = (columns.names or [""])[0]
    inputs = int((~is_output).sum())
    # Four rows are often in counting order by chance, so for two inputs the first name must suggest an output too.
    if inputs > is_output.sum() and (inputs > 2 or first.lower() in _USUAL_OUTPUTS):
        is_plain = len(columns.values) == 1 << inputs and not (columns.values == EITHER).any()
        orders = (RowCoverage(columns, choice).in_counting_order() for choice in (is_output, is_output[::-1]))
        if is_plain and not next(orders) and next(orders):
            raise _unclear(columns, f"the first {inputs} or the last {inputs} columns could be the inputs")


def check_letters(rows: RowCoverage) -> None:
    """Refuse a letter among the outputs that may be data, as D is in the table of a demultiplexer."""
    columns, names = rows.columns, rows.columns.names or []
    for text, column, marked in columns.letters:
        if not rows.is_output[column]:
            continue
        # As a don't-care, a letter that is data tends to leave nothing to compute. An x often does so in one column.
        scope = rows.outputs if text in "xX" else columns.values[:, column]
        is_trivial = not ((scope == ZERO).any() and (scope == ONE).any())
        namesakes = [place for place, name in enumerate(names) if name.lower() == text.lower() and place != column]
        is_copy = any((columns.values[marked, place] == EITHER).all() for place in namesakes)
        if text == "D" or is_trivial or (is_copy and text == "d"):
            cause = f"{text} in column {names[column] if names else column + 1} could be data or a don't-care"
            raise AffineLogicError(
                f"{cause}. For a don't-care, write -; for data, {DATA_ADVICE}",
                columns.path,
                int(columns.lines[marked.argmax()]),
            )


def _unclear(columns: Columns, cause: str) -> AffineLogicError:
    return AffineLogicError(f"{cause}; {ADVICE}", columns.path, int(columns.lines[0]))
