"""Decision diagrams of integer functions, under a limit on work, and their short signed sums of cubes."""

from collections.abc import Callable
from operator import sub

Term = tuple[int, list[int]]
"""A coefficient, and the literals of a cube."""

MOST_LEVELS = 400
"""Operations recurse once a variable, so a diagram has no more than this on any path."""
TERMINAL = 1 << 30


class TooLargeError(Exception):
    """An operation used up the steps that it was allowed."""


class Diagrams:
    """Node n tests the variable at `levels[n]`, or is the constant `lows[n]`. Nodes 0 and 1 are those constants."""

    def __init__(self) -> None:
        self.levels, self.lows, self.highs = [TERMINAL] * 2, [0, 1], [0, 1]
        self.steps = 0
        """How many more steps may be taken."""
        self._nodes = {(TERMINAL, 0, 0): 0, (TERMINAL, 1, 1): 1}
        self._results: dict[tuple[Callable[[int, int], int], int, int], int] = {}
        self._plans: dict[int, tuple[int, list[tuple[int, int | None, int]]]] = {0: (0, [])}

    def node(self, level: int, low: int, high: int) -> int:
        if low == high and level != TERMINAL:
            return low
        node = self._nodes.setdefault((level, low, high), len(self.levels))
        if node == len(self.levels):
            self.levels.append(level)
            self.lows.append(low)
            self.highs.append(high)
        return node

    def apply(self, operation: Callable[[int, int], int], f: int, g: int, depth: int = 0) -> int:
        """The diagram of `operation(f(x), g(x))`."""
        result = self._results.get((operation, f, g))
        if result is None:
            self.steps -= 1
            if self.steps < 0 or depth > MOST_LEVELS:
                raise TooLargeError
            result = self._results[operation, f, g] = self._apply(operation, f, g, depth + 1)
        return result

    def _apply(self, operation: Callable[[int, int], int], f: int, g: int, depth: int) -> int:
        f_level, g_level = self.levels[f], self.levels[g]
        level = min(f_level, g_level)
        if level == TERMINAL:
            value = operation(self.lows[f], self.lows[g])
            return self.node(TERMINAL, value, value)
        if operation is sub:
            if f == g or g == 0:
                return 0 if f == g else f
        elif min(f, g) < 2:  # the other operations are symmetric, and of bits
            outcomes = operation(min(f, g), 0), operation(min(f, g), 1)
            if outcomes != (1, 0):
                return max(f, g) if outcomes == (0, 1) else outcomes[0]
        f0, f1 = (self.lows[f], self.highs[f]) if f_level == level else (f, f)
        g0, g1 = (self.lows[g], self.highs[g]) if g_level == level else (g, g)
        return self.node(level, self.apply(operation, f0, g0, depth), self.apply(operation, f1, g1, depth))

    def cube_count(self, f: int, depth: int = 0) -> int:
        """The terms of the best of f = x f1 + ~x f0 = f0 + x (f1 - f0) = f1 - ~x (f1 - f0), at each node."""
        if self.levels[f] == TERMINAL:
            return int(f != 0)
        if f not in self._plans:
            low, high = self.lows[f], self.highs[f]
            change = self.apply(sub, high, low, depth)
            if depth > MOST_LEVELS:
                raise TooLargeError
            f0, f1, step = (
                self.cube_count(low, depth + 1),
                self.cube_count(high, depth + 1),
                self.cube_count(change, depth + 1),
            )
            # each part is a factor, whether x is negated in it (None if absent), and a diagram
            plans: list[tuple[int, list[tuple[int, int | None, int]]]] = [
                (f0 + f1, [(1, 1, low), (1, 0, high)]),
                (f0 + step, [(1, None, low), (1, 0, change)]),
                (f1 + step, [(1, None, high), (-1, 1, change)]),
            ]
            self._plans[f] = min(plans, key=lambda plan: plan[0])
        return self._plans[f][0]

    def cubes(self, f: int, literals: list[int]) -> list[Term]:
        """The terms that `cube_count` counted, given the literal of each level."""
        terms = []
        pending: list[tuple[int, list[int], int]] = [(1, [], f)]
        while pending:
            factor, cube, f = pending.pop()
            if self.levels[f] != TERMINAL:
                x = literals[self.levels[f]]
                for sign, negated, part in self._plans[f][1]:
                    pending.append((factor * sign, cube if negated is None else [*cube, x ^ negated], part))
            elif f:
                terms.append((factor * self.lows[f], sorted(cube)))
        return terms
