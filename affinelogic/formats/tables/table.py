"""Truth tables in CSV, TSV and Markdown files."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from string import ascii_lowercase

import numpy as np
from numpy.typing import NDArray

from affinelogic.errors import AffineLogicError
from affinelogic.formats.tables.cells import EITHER, ONE, ZERO
from affinelogic.formats.tables.columns import Columns, is_output_name, read_columns
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.ports import output_names
from affinelogic.logic.simulate import pack
from affinelogic.logic.truth_table import MAX_INPUTS, TruthTable

MAX_EXPANDED_CELLS = 1 << 27  # keeps the arrays of an expanded table to a few hundred megabytes
_ADVICE = "name the outputs with --outputs, or put an empty column before them"


def read(path: Path, outputs: Sequence[str] | None = None) -> Circuit:
    """`outputs` names the output columns, or gives their numbers from 1. Without it, the table has to show them."""
    columns = read_columns(path)
    is_output, reason = _stated_outputs(columns, outputs) or _inferred_outputs(columns)
    rows = _Expansion(columns, is_output)
    input_names, names = _split_names(columns, is_output)
    if fault := rows.conflict() or rows.gap():
        cause, line = fault
        taken = f"the inputs were taken to be {', '.join(input_names)}"
        raise AffineLogicError(cause if outputs else f"{cause} ({taken}; if not, {_ADVICE})", path, line)
    free = 1 - (rows.zeros | rows.ones)
    table = TruthTable(input_names, names, tuple(pack(rows.ones)), tuple(pack(free)) if free.any() else ())
    roles = f"Inputs: {', '.join(input_names)}. Outputs: {', '.join(names)}. {reason}"
    return replace(table.to_circuit(), name=path.stem, notes=(roles, *columns.notes))


class _Expansion:
    """A table under one choice of outputs, with each x among the inputs expanded into both of its rows."""

    def __init__(self, columns: Columns, is_output: NDArray[np.bool_]) -> None:
        self.columns, self.is_output = columns, is_output
        inputs, self.outputs = columns.values[:, ~is_output], columns.values[:, is_output]
        count = inputs.shape[1]
        if count > MAX_INPUTS:
            raise AffineLogicError(f"a table has at most {MAX_INPUTS} inputs, not {count}; use a PLA", columns.path)
        either = inputs == EITHER
        expanded = max(int((1 << either.sum(axis=1, dtype=np.uint8).astype(np.int64)).sum()), 1 << count)
        if expanded * max(self.outputs.shape[1], 16) > MAX_EXPANDED_CELLS:
            raise AffineLogicError("the table is too large with its don't-cares written out; use a PLA", columns.path)
        # Entry e says that the file's row `origins[e]` covers the input row `numbers[e]`.
        self.origins, self.numbers = np.arange(len(inputs)), np.zeros(len(inputs), np.int32)
        for bit in range(count):
            self.numbers |= (inputs[:, bit] == ONE).astype(np.int32) << bit
        for bit in np.flatnonzero(either.any(axis=0)).tolist():
            both = either[self.origins, bit]
            self.numbers = np.append(self.numbers, self.numbers[both] | 1 << bit)
            self.origins = np.append(self.origins, self.origins[both])
        self.listed = np.zeros(1 << count, bool)
        self.listed[self.numbers] = True

    @cached_property
    def zeros(self) -> NDArray[np.uint8]:
        return np.array([self._where(column, ZERO) for column in self.outputs.T], np.uint8).T

    @cached_property
    def ones(self) -> NDArray[np.uint8]:
        return np.array([self._where(column, ONE) for column in self.outputs.T], np.uint8).T

    def agree(self) -> bool:
        """Tell whether all rows agree. This stops at the first output on which two of them don't."""
        return not any((self._where(column, ZERO) & self._where(column, ONE)).any() for column in self.outputs.T)

    def _where(self, column: NDArray[np.uint8], value: int) -> NDArray[np.bool_]:
        found = np.zeros_like(self.listed)
        found[self.numbers[column[self.origins] == value]] = True
        return found

    def conflict(self) -> tuple[str, int] | None:
        """Describe two rows that disagree, if there are any, and give the line of the second."""
        clashes = self.zeros & self.ones
        if not clashes.any():
            return None
        number, output = divmod(int(clashes.argmax()), clashes.shape[1])
        origins = self.origins[self.numbers == number]
        values = self.outputs[origins, output]
        first, second = sorted(int(self.columns.lines[origins[values == value].min()]) for value in (ZERO, ONE))
        name = _split_names(self.columns, self.is_output)[1][output]
        return f"lines {first} and {second} disagree about {name} where {self._describe(number)}", second

    def gap(self) -> tuple[str, int] | None:
        """Describe a missing row, if there is one, and give the table's last line."""
        missing = np.flatnonzero(~self.listed)
        if not len(missing):
            return None
        others = f", nor for {len(missing) - 1:,} more" * (len(missing) > 1)
        cause = f"there is no row for {self._describe(missing[0])}{others}; give x as the output if it doesn't matter"
        return cause, int(self.columns.lines[-1])

    def _describe(self, number: int) -> str:
        names = _split_names(self.columns, self.is_output)[0]
        return ", ".join(f"{name}={number >> bit & 1}" for bit, name in enumerate(names))


def _stated_outputs(columns: Columns, outputs: Sequence[str] | None) -> tuple[NDArray[np.bool_], str] | None:
    places = np.arange(columns.values.shape[1])
    if outputs:
        is_output = np.isin(places, [_column(columns, name) for name in outputs])
        if is_output.all():
            raise AffineLogicError("--outputs leaves no column as an input", columns.path)
        return is_output, "The outputs were named."
    if columns.divider is not None:
        return places >= columns.divider, "The table divides them."
    roles = [is_output_name(name) for name in columns.names or ()]
    if set(roles) == {False, True}:
        return np.array(roles), "The header says which are which."
    return None


def _column(columns: Columns, name: str) -> int:
    names, count = columns.names or [], columns.values.shape[1]
    for spellings in (names, [other.casefold() for other in names], [str(place + 1) for place in range(count)]):
        spelling = name if spellings is names else name.casefold()
        if spellings.count(spelling) == 1:
            return spellings.index(spelling)
    known = f"its columns are {', '.join(names)}" if names else f"it has no header, so give numbers from 1 to {count}"
    raise AffineLogicError(f"the table has no column {name!r}; {known}", columns.path)


def _inferred_outputs(columns: Columns) -> tuple[NDArray[np.bool_], str]:
    """The inputs are the leading columns that run through every row. If none do, those that come nearest."""
    places = np.arange(columns.values.shape[1])
    readings, nearest = [], 1
    for count in places[1:].tolist():
        rows = _Expansion(columns, places >= count)
        if rows.listed.mean() >= 0.75:
            nearest = count
        if not rows.listed.all():
            break
        if rows.agree():
            readings.append(count)
            if not (columns.values[:, count] == EITHER).any():
                break
    if len(readings) > 1:
        cause = f"the first {readings[0]} or the first {readings[1]} columns could be the inputs; {_ADVICE}"
        raise AffineLogicError(cause, columns.path, int(columns.lines[0]))
    is_output = places >= (readings[0] if readings else nearest)
    for name, taken in zip(columns.names or (), is_output, strict=False):
        if readings and is_output_name(name) == (not taken):
            cause = f"the rows make {name} an {'output' if taken else 'input'}, but its name says otherwise; {_ADVICE}"
            raise AffineLogicError(cause, columns.path, int(columns.lines[0]))
    return is_output, "The inputs are the leading columns that run through every row."


def _split_names(columns: Columns, is_output: NDArray[np.bool_]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    if columns.names is None:
        return tuple(ascii_lowercase[: (~is_output).sum()]), tuple(output_names(int(is_output.sum())))
    pairs = list(zip(columns.names, is_output, strict=True))
    return tuple(name for name, out in pairs if not out), tuple(name for name, out in pairs if out)
