"""Covers: a function as an OR of cubes, and then as an OR of fewer threshold functions."""

from collections import Counter
from functools import cache, lru_cache
from operator import and_, or_, xor

from affinelogic.compiler.tables.diagrams import Diagrams, TooLargeError
from affinelogic.logic.cubes import Cube

Threshold = tuple[int, tuple[tuple[int, int], ...]]
"""A constant, and pairs of literal and weight. The function is true where their sum is positive."""
Step = tuple[list[int], list[int]]
"""One step of a decision list: all of the first literals must hold, and then any one of the second is enough."""

WINDOW = 64
"""A list is chosen among so many cubes, which keeps the time linear. Similar cubes lie together in a cover."""


def prime_cover(diagrams: Diagrams, function: int, literals: list[int], most_cubes: int) -> list[Cube]:
    """Find an irredundant cover by primes (Minato and Morreale), given the literal of each level."""
    levels, lows, highs, apply = diagrams.levels, diagrams.lows, diagrams.highs, diagrams.apply
    known: dict[tuple[int, int], tuple[int, list[Cube]]] = {}

    def cover(on: int, off: int) -> tuple[int, list[Cube]]:
        """Return the rows that the cubes leave uncovered, and the cubes."""
        if not on or not off:
            return (0, [[]]) if on else (1, [])
        if (on, off) not in known:
            level = min(levels[on], levels[off])
            on0, on1 = (lows[on], highs[on]) if levels[on] == level else (on, on)
            off0, off1 = (lows[off], highs[off]) if levels[off] == level else (off, off)
            left0, cubes0 = cover(apply(and_, on0, off1), off0)
            left1, cubes1 = cover(apply(and_, on1, off0), off1)
            rest = apply(or_, apply(and_, on0, left0), apply(and_, on1, left1))
            left, cubes = cover(rest, apply(or_, off0, off1)) if rest else (1, [])
            x = literals[level]
            cubes = [*([x ^ 1, *cube] for cube in cubes0), *([x, *cube] for cube in cubes1), *cubes]
            if len(cubes) > most_cubes:
                raise TooLargeError
            known[on, off] = diagrams.node(level, apply(and_, left0, left), apply(and_, left1, left)), cubes
        return known[on, off]

    try:
        return cover(function, apply(xor, function, 1))[1]
    finally:
        known.clear()  # `cover` refers to itself, so this would stay until the next collection


def path_cover(diagrams: Diagrams, root: int, value: int, literals: list[int], most_cubes: int) -> list[Cube] | None:
    """List the paths to a constant, if they are few. That is quick even for a long chain, whose primes are not."""

    @cache
    def paths(node: int) -> int:
        return int(node == value) if node < 2 else paths(diagrams.lows[node]) + paths(diagrams.highs[node])

    if paths(root) > most_cubes:
        return None
    cubes, pending = [], [(root, list[int]())]
    while pending:
        node, cube = pending.pop()
        if node == value:
            cubes.append(cube)
        elif paths(node):
            x = literals[diagrams.levels[node]]
            pending += (diagrams.lows[node], [*cube, x ^ 1]), (diagrams.highs[node], [*cube, x])
    return cubes


def threshold_cover(cubes: list[Cube], reach: int) -> list[Threshold]:
    """Group cubes into decision lists such as a (b + c + d (e + f)). Each is a threshold whose sum is within reach."""
    return list(_threshold_cover(tuple(map(frozenset, cubes)), reach))


@lru_cache(maxsize=1 << 8)
def _threshold_cover(cubes: tuple[frozenset[int], ...], reach: int) -> list[Threshold]:
    left, thresholds = list(cubes), []
    while left:
        steps, taken = _decision_list(left[:WINDOW], reach)
        thresholds.append(_weighted(steps)[0])
        left[:WINDOW] = [cube for cube in left[:WINDOW] if cube not in taken]
    return thresholds


def _decision_list(cubes: list[frozenset[int]], reach: int) -> tuple[list[Step], set[frozenset[int]]]:
    """Require the commonest literal again and again, and take in each cube that then lacks only one."""
    steps: list[Step] = []
    required: set[int] = set()
    taken: set[frozenset[int]] = set()
    latest: list[int] = []
    while cubes:
        if spare := min(map(len, cubes)) - len(required) - 1:
            counts = Counter(literal for cube in cubes for literal in cube - required).most_common(spare)
            new = [literal for literal, count in counts if count == len(cubes)] or [counts[0][0]]
            latest, required = latest + new, required.union(new)
            cubes = [cube for cube in cubes if new[0] in cube]
            continue
        ready = [cube for cube in cubes if len(cube) == len(required) + 1]
        while ready and _weighted([*steps, (latest, [min(cube - required) for cube in ready])])[1] > reach:
            ready = ready[: len(ready) // 2]
        if not ready:
            break
        steps.append((latest, [min(cube - required) for cube in ready]))
        taken.update(ready)
        latest, cubes = [], [cube for cube in cubes if len(cube) > len(required) + 1]
    if not steps:
        raise TooLargeError
    return steps, taken


def _weighted(steps: list[Step]) -> tuple[Threshold, int]:
    """Weigh each literal so that it overrules all later ones. Also return the range that the sum needs."""
    weights: Counter[int] = Counter()
    constant = least = most = 0
    for required, enough in reversed(steps):
        weights.update(dict.fromkeys(enough, 1 - least))
        most += (1 - least) * len(enough)
        weights.update(dict.fromkeys(required, most))
        constant, least = constant - most * len(required), least - most * len(required)
    return (constant, tuple(sorted(weights.items()))), max(most, 1 - least)
