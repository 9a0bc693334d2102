"""Decision diagrams of integer functions, and their pseudo-Kronecker expansions into signed sums of cubes."""

from collections.abc import Callable
from functools import cache
from operator import sub

from affinelogic.logic.cubes import Term

LOW, HIGH, DIFFERENCE = range(3)
"""The parts of a function f for a variable x: the cofactors f0 and f1, and f1 - f0."""
EXPANSIONS = (
    ((1, 1, LOW), (1, 0, HIGH)),  # Shannon: f = ~x f0 + x f1
    ((1, -1, LOW), (1, 0, DIFFERENCE)),  # positive Davio: f = f0 + x (f1 - f0)
    ((1, -1, HIGH), (-1, 1, DIFFERENCE)),  # negative Davio: f = f1 - ~x (f1 - f0)
)
"""Each adds two parts. A part has a sign, and the factor x (0), ~x (1) or neither (-1).

A pseudo-Kronecker expansion picks, for every cofactor, whichever of the three gives the fewest terms.
"""
Choice = tuple[int, int, int, tuple[int, ...]]
"""The terms and the literals of a node's expansion, its place in `EXPANSIONS`, and the node's three parts."""

MOST_LEVELS = 400
"""Operations recurse once for each variable on a path, and must stay within Python's recursion limit."""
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
        self._plans: dict[int, Choice] = {}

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

    def mapped(self, f: int, function: Callable[[int], int]) -> int:
        """The diagram of `function(f(x))`."""

        @cache
        def image(node: int) -> int:
            self.steps -= 1
            if self.levels[node] == TERMINAL:
                return self.node(TERMINAL, function(self.lows[node]), function(self.lows[node]))
            return self.node(self.levels[node], image(self.lows[node]), image(self.highs[node]))

        return image(f)

    def cube_count(self, f: int) -> int:
        """Choose the expansions below a node, and count the terms that they give."""
        return self._plan(f, 0)[0]

    def _plan(self, f: int, depth: int) -> Choice:
        if self.levels[f] == TERMINAL:
            return int(f != 0), 0, 0, ()
        if f not in self._plans:
            parts = self.lows[f], self.highs[f], self.apply(sub, self.highs[f], self.lows[f], depth)
            if depth > MOST_LEVELS:
                raise TooLargeError
            below, plans = [self._plan(part, depth + 1) for part in parts], []
            for choice, ((_, negated, first), (_, _, second)) in enumerate(EXPANSIONS):
                a, b = below[first], below[second]
                plans.append((a[0] + b[0], a[1] + b[1] + a[0] * (negated >= 0) + b[0], choice, parts))
            self._plans[f] = min(plans)
        return self._plans[f]

    def cubes(self, f: int, literals: list[int], first: int | None = None) -> list[Term]:
        """List the terms that `cube_count` counted, given each level's literal. `first` overrides f's own expansion."""
        terms = []
        pending: list[tuple[int, list[int], int]] = [(1, [], f)]
        while pending:
            factor, cube, node = pending.pop()
            if self.levels[node] != TERMINAL:
                x, (_, _, choice, parts) = literals[self.levels[node]], self._plans[node]
                for sign, negated, part in EXPANSIONS[first if node == f and first is not None else choice]:
                    pending.append((factor * sign, cube if negated < 0 else [*cube, x ^ negated], parts[part]))
            elif node:
                terms.append((factor * self.lows[node], sorted(cube)))
        return terms
