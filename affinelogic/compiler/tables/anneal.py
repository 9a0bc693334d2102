"""Simulated annealing, which finds fewer cubes for the same sums.

Of 1, x and x', each is the sum or the difference of the other two. So a cube is plus or minus any
other cube, plus one cube for each input in which the two differ. A *link* rewrites a term in that
way towards a nearby term, in the hope that read-outs cancel or land on cubes that are there already.
"""

import numpy as np

from affinelogic.compiler.tables.cubes import MAX_READOUT, ZEROS, PackedTerms
from affinelogic.compiler.tables.expansion import Integers
from affinelogic.jit import compiled, kernel

LITERAL_COST, NEGATIVE_COST, POSITIVE_COST = 0.02, 0.1, 0.3
"""A term costs 1, and so much more for each literal and each read-out. Negative ones are easier to prune."""
HOT, COLD = 0.4, 0.1
"""The first and last temperatures. A link that adds a term is taken one time in 12 at first, and at last never."""
PLAIN_WORK, LINKS_A_TERM, MOST_WORK = 50_000, 400, 400_000_000
"""Work is counted, so that results repeat. Python does the first in 20 ms, and machine code the last in 0.4 s."""
CUBE, TERM, SIGN = range(3)


def usual_work(terms: PackedTerms) -> int:
    """Allow the same number of links for each term. A link reads half the terms, and has a fixed cost besides."""
    return min(LINKS_A_TERM * terms.units * (terms.units // 2 + 100), MOST_WORK)


def anneal(start: PackedTerms, work: int, is_compiled: bool = True) -> PackedTerms:
    """Return terms with the same sums as `start`, and no more of them."""
    count = len(start.cubes)
    cubes = np.pad(start.cubes, (0, count + 8))
    readouts = np.pad(start.readouts, ((0, count + 8), (0, 0))).astype(np.int64, order="C")
    path, moved = np.zeros((4, 3), np.int64), np.zeros(readouts.shape[1], np.int64)
    left = compiled(_anneal, is_compiled)(cubes, readouts, count, work, path, moved, np.random.default_rng(0))
    return PackedTerms(cubes[:left], readouts[:left].astype(np.int8)) if left <= count else start


@kernel
def _anneal(
    cubes: Integers,
    readouts: Integers,
    count: int,
    work: int,
    path: Integers,
    moved: Integers,
    rng: np.random.Generator,
) -> int:
    """Link the first `count` terms at random, and return how many are left. `path` and `moved` are scratch space."""
    spent = 0
    while spent < work and count > 1:
        term, first = 1 + int(rng.random() * (count - 1)), int(rng.random() * count)
        other = _neighbour(cubes, count, term, first)
        spent += count // 2 + 4 * len(moved) + 64
        if other < 0 or count + len(path) > len(cubes):
            continue
        for output in range(len(moved)):
            moved[output] = readouts[term, output]
        length = _link(cubes, count, term, other, rng.random() < 0.5, path)
        cost = 0.0
        for step in range(length):
            cost += _added_cost(readouts, path[step, CUBE], path[step, TERM], path[step, SIGN], moved)
        if cost <= 0 or rng.random() < np.exp(-cost / (HOT + (COLD - HOT) * min(spent / work, 1.0))):
            count = _follow(cubes, readouts, count, path, length, moved)
    return count


@kernel
def _neighbour(cubes: Integers, count: int, term: int, first: int) -> int:
    """Find the next term from `first` whose cube differs from this one's in at most two inputs, or else -1."""
    for offset in range(count):
        other = first + offset - (count if first + offset >= count else 0)
        rest = _differences(cubes[term], cubes[other])
        rest &= rest - 1
        if rest & rest - 1 == 0 and other != term:
            return other
    return -1


@kernel
def _differences(cube: int, other: int) -> int:
    """Set a bit for each input in which two cubes differ."""
    return (cube ^ other | (cube ^ other) >> ZEROS) % (1 << ZEROS)


@kernel
def _link(cubes: Integers, count: int, term: int, other: int, high_first: bool, path: Integers) -> int:
    """Fill `path` with signed cubes that sum to 0, from one term to the other, and count them.

    Each row is a `CUBE`, the `TERM` that has it or -1, and the `SIGN`.
    """
    cube, sign, length = cubes[term], 1, 1
    path[0, CUBE], path[0, TERM], path[0, SIGN] = cube, term, -1
    while cube != cubes[other]:
        differences = _differences(cube, cubes[other])
        if high_first and differences & differences - 1:
            differences &= differences - 1
        mask = (differences & -differences) * (1 | 1 << ZEROS)
        old, new = cube & mask, cubes[other] & mask
        between, holder = cube ^ new ^ mask, -1
        for place in range(count):
            holder += place + 1 if cubes[place] == between else 0
        # 1 = x + x';  x = 1 - x';  x = -x' + 1
        path[length, CUBE], path[length, TERM], path[length, SIGN] = between, holder, sign if new else -sign
        cube, sign, length = cube ^ old ^ new, -sign if old and new else sign, length + 1
    path[length, CUBE], path[length, TERM], path[length, SIGN] = cube, other, sign
    return length + 1


@kernel
def _added_cost(readouts: Integers, cube: int, term: int, sign: int, moved: Integers) -> float:
    cost, was_used, is_used, literals = 0.0, 0, 0, 0
    for output in range(len(moved)):
        old = readouts[term, output] if term >= 0 else 0
        new = old + sign * moved[output]
        if abs(new) > MAX_READOUT:
            return np.inf
        cost += _readout_cost(new) - _readout_cost(old)
        was_used, is_used = was_used | old, is_used | new
    while cube:
        cube, literals = cube & cube - 1, literals + 1
    cost += (1 + LITERAL_COST * literals) * ((1 if is_used else 0) - (1 if was_used else 0))
    return cost if literals else 0.0


@kernel
def _readout_cost(readout: int) -> float:
    return POSITIVE_COST if readout > 0 else NEGATIVE_COST if readout < 0 else 0.0


@kernel
def _follow(cubes: Integers, readouts: Integers, count: int, path: Integers, length: int, moved: Integers) -> int:
    """Add the path's cubes times `moved` to the terms, drop those that cancel, and return the new count."""
    for step in range(length):
        if path[step, TERM] < 0:
            cubes[count], path[step, TERM] = path[step, CUBE], count
            count += 1
        for output in range(len(moved)):
            readouts[path[step, TERM], output] += path[step, SIGN] * moved[output]
    for step in range(length):
        term, used = path[step, TERM], 0
        for output in range(len(moved)):
            used |= readouts[term, output]
        if term and not used:
            count -= 1
            cubes[term] = cubes[count]
            for output in range(len(moved)):
                readouts[term, output], readouts[count, output] = readouts[count, output], 0
            for later in range(length):
                path[later, TERM] = term if path[later, TERM] == count else path[later, TERM]
    return count
