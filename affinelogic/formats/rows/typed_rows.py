"""Rows of inputs as they are typed on a command line."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from affinelogic.errors import AffineLogicError
from affinelogic.formats.rows.port_values import Array, PortFinder, assigned, parsed, single_ports, single_values
from affinelogic.logic.truth_table import counting_rows
from affinelogic.wording import counted, listing

MAX_LISTED_INPUTS = 10
"""With no values given, up to this many inputs are run through every row."""
MAX_VALUES = 1 << 26  # typed rows are held in memory at once, unlike those of a file


class TypedRows(NamedTuple):
    rows: Array
    """A column for each input; or, for steps in sequence, for each but the state."""
    start: dict[int, int]
    """The state bits that were given for the first step, by their position among the inputs."""


def typed_rows(words: Sequence[str], inputs: Sequence[str], free: int, real: bool, steps: int | None) -> TypedRows:
    """Rows from words such as `a=75`, `a=1,2,3` or `101`. The first `free` inputs are not state."""
    assignments = [word for word in words if "=" in word]
    unnamed = [word for word in words if "=" not in word]
    if unnamed:
        rows, start = _in_port_order(unnamed, inputs, free, real), starting_state(assignments, inputs, free)
        if start and rows.shape[1] > free:
            raise AffineLogicError("the state is given both by name and in the rows")
    elif assignments or (steps and not free):
        rows, start = _by_name(assigned(assignments, inputs, "input", real), inputs, free)
    elif len(inputs) <= MAX_LISTED_INPUTS and not steps:
        rows, start = counting_rows(len(inputs)), {}
    else:
        raise _missing(inputs, range(free))
    return TypedRows(_held(rows, steps, inputs, free) if steps else rows, start)


def starting_state(words: Sequence[str], inputs: Sequence[str], free: int) -> dict[int, int]:
    """The state bits that are given by name beside rows that have no names."""
    start = single_values(words, inputs, "input")
    if others := [position for position in start if position < free]:
        names = PortFinder(inputs).listing(others)
        raise AffineLogicError(f"beside the rows, only a starting state can be given by name, and not {names}")
    return start


def _by_name(named: dict[int, Array], inputs: Sequence[str], free: int) -> TypedRows:
    """A single value holds for every row; a single state is that of the first step."""
    own_states = any(position >= free and len(column) > 1 for position, column in named.items())
    width = len(inputs) if own_states else free
    if missing := [position for position in range(width) if position not in named]:
        raise _missing(inputs, missing)
    count = max(map(len, named.values()), default=1)
    if uneven := [position for position, column in named.items() if len(column) not in (1, count)]:
        names = PortFinder(inputs).listing(uneven)
        raise AffineLogicError(f"there are {count} rows, but {names} has {len(named[uneven[0]])} values")
    columns = [np.broadcast_to(named[position], count) for position in range(width)]
    rows = np.column_stack(columns) if columns else np.zeros((count, 0), np.uint8)
    return TypedRows(rows, {position: column[0] for position, column in named.items() if position >= width})


def _in_port_order(words: Sequence[str], inputs: Sequence[str], free: int, real: bool) -> Array:
    """Each word is a row, such as `101` or `1,0,1`; or the words are the values of one row."""
    rows = [list(word) if re.fullmatch("[01]+", word) and not real else word.split(",") for word in words]
    if free == 1 and len(inputs) == 1 and "," in words[0]:
        rows = [[text] for row in rows for text in row]
    elif free != 1 and all(len(row) == 1 for row in rows):
        rows = [list(words)]
    width = free if len(rows[0]) == free else len(inputs)
    if wrong := [row for row in rows if len(row) != width]:
        raise AffineLogicError(
            f"the row {','.join(wrong[0])} has {counted(len(wrong[0]), 'value')}, but needs a bit for each of "
            f"{listing(inputs[:free])}; or give words by name, as in NAME=1"
        )
    columns = zip(zip(*rows, strict=True), single_ports(inputs[:width]), strict=True)
    return np.hstack([parsed(texts, port, real) for texts, port in columns])


def _held(rows: Array, steps: int, inputs: Sequence[str], free: int) -> Array:
    if free == len(inputs):
        raise AffineLogicError("--steps is for a sequential network, and this one has no state")
    if rows.shape[1] > free or len(rows) not in (1, steps):
        raise AffineLogicError(f"--steps {steps} takes one row of inputs, or {steps} rows, and one starting state")
    if steps * len(inputs) > MAX_VALUES:
        raise AffineLogicError(f"--steps is at most {MAX_VALUES // len(inputs):,} here; for more, use --rows")
    return np.broadcast_to(rows, (steps, free))


def _missing(inputs: Sequence[str], positions: Sequence[int]) -> AffineLogicError:
    if not positions:
        return AffineLogicError("this network has no inputs but its state; say how long to run it, as in --steps 10")
    return AffineLogicError(f"give a value for {PortFinder(inputs).listing(positions)}, as in NAME=1")
