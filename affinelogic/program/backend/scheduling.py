"""Give each value its layer, so that the fewest units only pass something on.

A value lives from `first` to `last`, and takes a unit in each layer after the first of those. Until it is `ready` that
unit holds the sum of the operands that have come; afterwards, the value itself. An operand is handed over in any layer
in which both live. So the units are sum(last - first), and every constraint is a difference of two layers.
"""

from typing import Any, NamedTuple

import numpy as np

from affinelogic.jit import compiled, kernel
from affinelogic.program.backend.intervals import form_bounds, value_bounds
from affinelogic.program.backend.potentials import minimise
from affinelogic.program.program import ONE, Array, Program

WORK_PER_ARC, LEAST_WORK = 40, 1 << 22
"""The visits to arcs that the solver may make. They keep its time in proportion to the rest of the back end's."""
MOST_PLAIN = 750, 1500
"""The edges of the longest paths, and the arcs of the solver, beyond which each runs as machine code. That pays for
loading Numba in a job that makes several schedules."""
MOST_PLAIN_ONCE = 500_000, 30_000
"""The same for a job that makes one schedule."""


class Schedule(NamedTuple):
    """The number of matrices, and for each value its layers. Layer 0 is the inputs."""

    depth: int
    first: Array
    ready: Array
    """The layer from whose units its form is read out; a rectified value is a unit of the next."""
    last: Array
    low: Array
    high: Array
    """Bounds on each value."""


def schedule(
    program: Program, reach: int, *, taps: int = 0, depth: int = 1, fold: bool = True, once: bool = False
) -> Schedule:
    """Find the fewest matrices, but at least `depth`, and then the fewest units.

    A value or a partial sum with a range beyond `reach` waits only where it must. The last `taps` outputs
    are computed, but not carried to the end. Unless `fold`, a sum takes a layer just as a ReLU does, so that its
    weights are not multiplied into those of its readers. `once` says that the job makes no other schedule.
    """
    low, high = value_bounds(program)
    forms, count, outputs = program.forms, program.count, program.outputs
    delay = np.where(program.rectified | (not fold) & (np.diff(forms.indptr) > 0), 1, 0)
    readers, operands = np.repeat(np.arange(count), np.diff(forms.indptr)), forms.indices.astype(np.int64)
    readers, operands = readers[operands != ONE], operands[operands != ONE]
    most_plain_edges, most_plain_arcs = MOST_PLAIN_ONCE if once else MOST_PLAIN
    earliest, headroom = np.zeros(count, np.int64), np.zeros(count, np.int64)
    if (low[outputs[: len(outputs) - taps]] < 0).any():  # the head must be linear, so it can't apply any ReLU
        headroom[outputs] = delay[outputs]
    arrays: list[Any] = [readers, operands, delay, earliest, headroom]
    if len(readers) > most_plain_edges:
        compiled(_longest_paths)(*arrays)
    else:
        _longest_paths(*(array.data for array in arrays))  # Python indexes memory views three times as fast
    depth = max(depth, 1 + int((earliest + headroom).max()))
    latest = depth - 1 - headroom
    latest[: 1 + program.inputs] = 0

    born = earliest + delay
    needed = born.copy()
    needed[outputs[: len(outputs) - taps]] = depth
    least_last = needed.copy()
    np.maximum.at(needed, operands, earliest[readers])
    if (np.minimum(needed, depth - 1 + delay) <= born).all():  # nothing waits
        return Schedule(depth, earliest, earliest, needed, low, high)
    least, most = form_bounds(forms, low, high)
    no_partial_sum = np.flatnonzero(most - reach > least)
    no_waiting = np.flatnonzero((high - reach > low) & (needed == born))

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
    costs, work = np.tile([-1, 0, 1], count), LEAST_WORK + WORK_PER_ARC * len(table)
    table = table[ceiling[table[:, 0]] + table[:, 2] > floor[table[:, 1]]]  # the bounds imply the others
    x = minimise(costs, start, floor, ceiling, table, work, plain=len(table) <= most_plain_arcs)
    return Schedule(depth, x[first], x[ready], x[last], low, high)


@kernel
def _longest_paths(readers: Any, operands: Any, delay: Any, earliest: Any, headroom: Any) -> None:
    """Count the ReLUs that must come before, and after, the form of each value. The edges are sorted by reader."""
    for edge in range(len(readers)):
        before = earliest[operands[edge]] + delay[operands[edge]]
        if before > earliest[readers[edge]]:
            earliest[readers[edge]] = before
    for edge in range(len(readers) - 1, -1, -1):
        after = headroom[readers[edge]] + delay[operands[edge]]
        if after > headroom[operands[edge]]:
            headroom[operands[edge]] = after
