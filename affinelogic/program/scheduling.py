"""Give each value its layer, so that the fewest units only pass something on.

A value lives from `first` to `last`, and takes a unit in each layer after the first of those. Until it is `ready` that
unit holds the sum of the operands that have come; afterwards, the value itself. An operand is handed over in any layer
in which both live. So the units are sum(last - first), and every constraint is a difference of two layers.
"""

from typing import NamedTuple

import numpy as np

from affinelogic.jit import compiled, kernel
from affinelogic.program.intervals import form_bounds, value_bounds
from affinelogic.program.potentials import MOST_PLAIN_ARCS, minimise
from affinelogic.program.program import ONE, Array, Program

WORK_PER_ARC, LEAST_WORK = 40, 1 << 22


class Schedule(NamedTuple):
    depth: int
    first: Array
    ready: Array
    """The layer from whose units its form is read out; a rectified value is a unit of the next."""
    last: Array
    low: Array
    high: Array
    """Bounds on each value."""


def schedule(program: Program, ports: int, largest: int) -> Schedule:
    """The fewest matrices, and then the fewest units. No unit that waits holds more than `largest`.

    The outputs after the first `ports` have to be computed, but not carried to the end.
    """
    low, high = value_bounds(program)
    forms, count, delay = program.forms, len(low), program.rectified.astype(np.int64)
    readers, operands = np.repeat(np.arange(count), np.diff(forms.indptr)), forms.indices.astype(np.int64)
    readers, operands = readers[operands != ONE], operands[operands != ONE]
    earliest, headroom = np.zeros(count, np.int64), np.zeros(count, np.int64)
    compiled(_longest_paths, when=2 * len(readers) > MOST_PLAIN_ARCS)(readers, operands, delay, earliest, headroom)
    depth = 1 + int(earliest[program.outputs].max(initial=0))
    latest = depth - 1 - headroom
    latest[: 1 + program.inputs] = 0

    born = earliest + delay
    needed = born.copy()
    needed[program.outputs[:ports]] = depth
    least_last = needed.copy()
    np.maximum.at(needed, operands, earliest[readers])
    least, most = form_bounds(forms, low, high)
    no_partial_sum = np.flatnonzero(most - largest > least)
    no_waiting = np.flatnonzero((high - largest > low) & (needed == born))

    first, ready, last = (3 * np.arange(count) + offset for offset in range(3))
    arcs: list[tuple[Array, Array, Array | int]] = [
        (first, ready, 0),
        (ready, last, delay),
        (ready[operands], ready[readers], delay[operands]),
        (first[readers], last[operands], 0),
        (ready[no_partial_sum], first[no_partial_sum], 0),
        (last[no_waiting], ready[no_waiting], -delay[no_waiting]),
    ]
    table = np.concatenate([np.column_stack(np.broadcast_arrays(*group)) for group in arcs])
    zeros = np.zeros(count, np.int64)
    columns = (earliest, earliest, needed), (zeros, earliest, least_last), (latest, latest, zeros + depth)
    start, floor, ceiling = (np.column_stack(group).ravel() for group in columns)
    x = minimise(np.tile([-1, 0, 1], count), start, floor, ceiling, table, LEAST_WORK + WORK_PER_ARC * len(table))
    return Schedule(depth, x[first], x[ready], x[last], low, high)


Placement = Schedule


def place(program: Program, inputs: int, ports: int, largest: int) -> Schedule:
    return schedule(program, ports, largest)


@kernel
def _longest_paths(readers: Array, operands: Array, delay: Array, earliest: Array, headroom: Array) -> None:
    """The ReLUs that must come before, and after, the form of each value. `readers` rises."""
    for edge in range(len(readers)):
        earliest[readers[edge]] = max(earliest[readers[edge]], earliest[operands[edge]] + delay[operands[edge]])
    for edge in range(len(readers) - 1, -1, -1):
        headroom[operands[edge]] = max(headroom[operands[edge]], headroom[readers[edge]] + delay[operands[edge]])
