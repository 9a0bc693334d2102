"""Which rows of inputs a table covers, under one choice of its outputs, and what it says about each."""

from functools import cached_property
from string import ascii_lowercase

import numpy as np
from numpy.typing import NDArray

from affinelogic.errors import AffineLogicError
from affinelogic.formats.tables.columns import Columns
from affinelogic.formats.tables.values import EITHER, ONE, ZERO
from affinelogic.logic.ports import group_ports, output_names
from affinelogic.logic.truth_table import MAX_INPUTS
from affinelogic.wording import listing

MAX_EXPANDED_CELLS = 1 << 27  # keeps the arrays of an expanded table to a few hundred megabytes


class RowCoverage:
    """A table under one choice of outputs, with each x among the inputs expanded into both of its rows."""

    def __init__(self, columns: Columns, is_output: NDArray[np.bool_]) -> None:
        self.columns, self.is_output = columns, is_output
        inputs, self.outputs = columns.values[:, ~is_output], columns.values[:, is_output]
        count = self.input_count = inputs.shape[1]
        if count > MAX_INPUTS:
            cause = f"a table has at most {MAX_INPUTS} inputs, not {count}; for more, write cubes in a PLA file"
            raise AffineLogicError(cause, columns.path, int(columns.lines[0]))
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

    def in_counting_order(self) -> bool:
        """Tell whether the file lists each row once, counting up or down, with either end of a row changing fastest."""
        if not len(self.numbers) == len(self.outputs) == len(self.listed):
            return False
        counting = np.arange(len(self.listed))
        mirrored = counting.reshape((2,) * self.input_count).T.ravel()
        return any(np.array_equal(self.numbers[::step], order) for step in (1, -1) for order in (counting, mirrored))

    def names(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Name the inputs and the outputs."""
        if self.columns.names is None:
            return tuple(ascii_lowercase[: self.input_count]), tuple(output_names(self.outputs.shape[1]))
        pairs = list(zip(self.columns.names, self.is_output, strict=True))
        return tuple(name for name, out in pairs if not out), tuple(name for name, out in pairs if out)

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
        pair = sorted(int(origins[values == value].min()) for value in (ZERO, ONE))
        first, second = self.columns.lines[pair].tolist()
        cause = f"lines {first} and {second} disagree about {self.names()[1][output]} where {self._describe(number)}"
        if (self.columns.values[pair][:, ~self.is_output] == EITHER).any():
            cause += (
                ", which both cover, as x stands for 0 and for 1. Make the rows disjoint or, if a 0 only means that"
                " its row doesn't set the output, write them in a PLA file"
            )
        return cause, second

    def gap(self) -> tuple[str, int] | None:
        """Describe the missing rows, if there are any, and give the table's last line."""
        numbers = np.flatnonzero(~self.listed)
        if not len(numbers):
            return None
        # People number the rows as they read them, with the leftmost bit the most significant.
        order = [bit for group in reversed(group_ports(self.names()[0])) for bit in group.positions]
        read = np.zeros_like(numbers)
        for place, bit in enumerate(order):
            read |= (numbers >> bit & 1) << place
        cause = f"there is no row for {self._describe(numbers[read.argmin()])}"
        if len(numbers) > 1:
            cause = f"rows {_ranges(np.sort(read))} are missing: {cause}, nor for {len(numbers) - 1:,} more"
        advice = "add what is missing, or leave it open with --missing x (or 0 or 1)"
        return f"{cause}; {advice}", int(self.columns.lines[-1])

    def _describe(self, number: int) -> str:
        names = self.names()[0]
        values = ((group.name, [str(number >> bit & 1) for bit in group.positions]) for group in group_ports(names))
        return ", ".join(f"{name}={''.join(reversed(bits))}" for name, bits in values)


def _ranges(numbers: NDArray[np.int64]) -> str:
    """List increasing numbers in runs, such as "3, 10 to 15"."""
    breaks = np.flatnonzero(np.diff(numbers) > 1)
    runs = zip(numbers[np.append(0, breaks + 1)].tolist(), numbers[np.append(breaks, -1)].tolist(), strict=True)
    return listing((str(first) if first == last else f"{first} to {last}" for first, last in runs), 6)
