"""Networks that need no search: one unit for each cube of a cover."""

import numpy as np
from numpy.typing import NDArray

from affinelogic.logic.cubes import Cube
from affinelogic.search.candidate import Candidate
from affinelogic.search.problem import Constraints, Head, Target

Unit = tuple[int, ...]
"""A weight for each input, and then the bias. In the cubes here, input j is the literal 2 * j."""


def one_matrix(target: Target, head: Head) -> Candidate | None:
    """Find the network of one matrix, if there is one.

    An affine map that never exceeds 1 reaches 1 on one face of the cube. So with ReLU it computes just the constants
    and the conjunctions of literals, and without it just the constants and the literals.
    """
    inputs, columns = len(target.inputs), np.zeros((len(target.outputs), len(target.inputs) + 1), np.int64)
    for output in np.flatnonzero(target.on.any(axis=1)):
        cube = _conjunction(target.on[output], target.off[output], inputs, head)
        if cube is None:
            return None
        columns[output] = _unit(cube, inputs)
    return Candidate((columns.T,), head)


def cover(target: Target, constraints: Constraints, depth: int) -> Candidate:
    """Build a network of any depth from 2. Without biases, every output must be able to be 0 on the row of zeros."""
    units: dict[Unit, int] = {}
    readouts = [_readout(target.only(output), constraints.bias) for output in range(len(target.outputs))]
    for terms, _ in readouts:
        for unit, _ in terms:
            units.setdefault(unit, len(units))
    second = np.zeros((len(units) + 1, len(readouts)), np.int64)
    for output, (terms, constant) in enumerate(readouts):
        second[-1, output] = constant
        for unit, sign in terms:
            second[units[unit], output] += sign
    first = np.array(list(units), np.int64).reshape(-1, len(target.inputs) + 1).T
    constant = not units
    pass_through = np.eye(len(readouts) + 1, len(readouts), dtype=np.int64)
    later = [second[:, :0]] * (depth - 2) + [second] if constant else [second] + [pass_through] * (depth - 2)
    return Candidate((first, *later), constraints.head or "linear")


def _conjunction(on: NDArray[np.bool_], off: NDArray[np.bool_], inputs: int, head: Head) -> Cube | None:
    """Find a prime cube that holds the on-set and misses the off-set. Under a linear head it has one literal."""
    rows = np.flatnonzero(on)
    fixed = ~int(np.bitwise_or.reduce(rows ^ rows[0])) % (1 << inputs)
    conflicts = np.flatnonzero(off) ^ rows[0]
    if head == "linear" and len(conflicts):
        fixed &= int(np.bitwise_and.reduce(conflicts))
        fixed &= -fixed
    if not (conflicts & fixed).all():
        return None
    for j in range(0 if len(rows) + len(conflicts) == len(on) else inputs):  # only don't-cares let a cube grow
        fixed &= ~(1 << j) if (conflicts & fixed & ~(1 << j)).all() else -1
    return [2 * j + (~int(rows[0]) >> j & 1) for j in range(inputs) if fixed >> j & 1]


def _readout(target: Target, bias: bool) -> tuple[list[tuple[Unit, int]], int]:
    """Write one output as signed units and a constant: the cubes of its ones, or 1 minus the cubes of its zeros."""
    inputs, off = len(target.inputs), target.off[0].copy()
    off[0] |= not bias
    zeros, ones = _leaves(target.rows, target.on[0], off, [])
    if not bias:
        return [term for cube in ones for term in _unbiased(_unit(cube, inputs))], 0
    if len(zeros) < len(ones):
        return [(_unit(cube, inputs), -1) for cube in zeros], 1
    return [(_unit(cube, inputs), 1) for cube in ones], 0


def _leaves(
    rows: NDArray[np.int64], on: NDArray[np.bool_], off: NDArray[np.bool_], path: Cube
) -> tuple[list[Cube], list[Cube]]:
    """Grow a decision tree on the most telling inputs, and return its leaves of zeros and its leaves of ones."""
    if not on.any() or not off.any():
        return ([], [path]) if on.any() else ([path], [])
    telling = np.abs(rows[on].mean(axis=0) - rows[off].mean(axis=0))
    telling[[literal >> 1 for literal in path]] = -1
    split = int(np.argmax(telling))
    zeros, ones = [], []
    for value in (0, 1):
        side = rows[:, split] == value
        below = _leaves(rows[side], on[side], off[side], sorted([*path, 2 * split + 1 - value]))
        zeros += below[0]
        ones += below[1]
    return zeros, ones


def _unit(cube: Cube, inputs: int) -> Unit:
    """A cube is relu(1 - the number of its literals that are false)."""
    weights = [0] * inputs
    for literal in cube:
        weights[literal >> 1] = -1 if literal & 1 else 1
    return (*weights, 1 - weights.count(1))


def _unbiased(unit: Unit) -> list[tuple[Unit, int]]:
    # An input p that the cube needs to be 1 stands in for the bias: with t = 1 on the cube and at most 0 on the rest
    # of p = 1, the cube is relu(t) - relu(t - p).
    stand_in = unit.index(1)
    upper, lower = ((*unit[:stand_in], weight + unit[-1], *unit[stand_in + 1 : -1], 0) for weight in (1, 0))
    return [(upper, 1), (lower, -1)]
