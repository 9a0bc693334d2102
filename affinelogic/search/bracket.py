"""Find the fewest units at one depth, by refuting widths from below while finding networks from above."""

import math
from collections.abc import Callable, Iterator
from itertools import combinations, count, pairwise, product

import numpy as np

from affinelogic.search import reasons
from affinelogic.search.budget import SECOND, Task, after, at_most, race
from affinelogic.search.candidate import Candidate, Matrices
from affinelogic.search.problem import Constraints, Target
from affinelogic.search.solver.fit import Fitter
from affinelogic.search.solver.query import NONLINEAR_EFFORT
from affinelogic.search.solver.space import Space
from affinelogic.search.span import OutputSpan

HEAD_START = SECOND // 25
"""The method that is likelier to succeed runs alone for this effort, which settles most gates."""
ROUNDING = SECOND // 15
"""Integer weights for one pattern of active units come quickly or not at all, so they get only this effort."""
STARTS = 24
"""The first batch of fits is small, because easy functions need few starts. Later batches are larger."""
MOST_FITTED = 32
"""A fit of more units than this is slow, and doesn't round to integers."""


class Bracket:
    """`lower` units are needed, for `reason`, and `best` is the network with the fewest so far."""

    def __init__(
        self,
        target: Target,
        constraints: Constraints,
        depth: int,
        start: Candidate,
        report: Callable[["Bracket"], None],
    ) -> None:
        self.target, self.constraints, self.depth = target, constraints, depth
        self.best = start if start.obeys(constraints) else None
        self.lower, self.reason = 0, ""
        self.reached_by_reals = False
        """Whether real weights are known to exist for `lower` units."""
        self._head = constraints.widest_head
        self._most = math.inf if constraints.width is None and depth > 1 else (constraints.width or 0) * (depth - 1)
        self._report = report
        self._settled: set[int] = set()
        """Outputs that `lower` units are known to compute alone."""
        self._fitter = Fitter(target, self._head, constraints.bias)
        self._probe = 0
        self._random = np.random.default_rng(0)
        if start.cost.units:
            self.lower, self.reason = reasons.evident(target, depth)

    @property
    def impossible(self) -> bool:
        return self.lower > self._most

    @property
    def closed(self) -> bool:
        return self.impossible or (self.best is not None and self.best.cost.units == self.lower)

    def close(self) -> Task[None]:
        while not self.closed:
            self._report(self)
            outcome = yield from race(self._tasks(self.lower))
            if isinstance(outcome, str):
                self.lower, self.reason, self.reached_by_reals = self.lower + 1, outcome, False

    def offer(self, candidate: Candidate) -> bool:
        """Keep an exact network that meets the constraints, if it is the best so far. Always true."""
        candidate = candidate.canonical(self.target)
        if self.best is None or candidate.cost < self.best.cost:
            self.best = candidate
            self._report(self)
        return True

    def shapes(self, units: int) -> list[tuple[int, ...]]:
        """List the ways to share units among the hidden layers."""
        if self.depth == 1:
            return [()]
        cuts = combinations(range(1, units), self.depth - 2) if units else ()
        shapes = [tuple(stop - start for start, stop in pairwise((0, *cut, units))) for cut in cuts]
        return [widths for widths in shapes if max(widths) <= (self.constraints.width or units)]

    def _tasks(self, units: int) -> Iterator[Task[str | bool | None]]:
        """Each returns why `units` are too few, or True if it found a network with them, or None if it can't tell."""
        several = len(self.target.outputs) > 1
        # With as many weights as values to match, a network probably exists, and a fit finds it soonest.
        roomy = units * (len(self.target.inputs) + len(self.target.outputs)) >= self.target.low.size - 1
        if several and self.depth == 2 and self._head == "linear":
            yield self._by_span(units)
        if several and self.depth > 1:
            yield after(roomy * HEAD_START, self._by_each_output(units))
            yield after(4 * HEAD_START, at_most(NONLINEAR_EFFORT, self._by_reals(units)))
        else:
            yield after(roomy * HEAD_START, self._by_reals(units))
        if self.depth == 3 and not several:
            yield self._by_flattening(units)
        if self.constraints.max_weight is not None:
            yield self._by_integers(units)
        if self.depth > 1:
            yield after((not roomy) * HEAD_START, self._by_fitting())

    def _by_span(self, units: int) -> Task[str | None]:
        span = OutputSpan(self.target, self.constraints.bias)
        if units < span.rank:
            return reasons.rank_exceeds(span.rank, units)
        if span.rank > 1 and units <= span.rank + 1 and (yield from span.refute(units)):
            return reasons.span_refuted(units)
        return None

    def _by_each_output(self, units: int) -> Task[str | None]:
        def alone(output: int) -> Task[str | None]:
            space = Space(self.target.only(output), self._head, self.constraints.bias)
            if (yield from space.query(self.shapes(units), "all").refute()):
                return reasons.refuted(units, self.depth, self.target.outputs[output])
            self._settled.add(output)
            return None

        return race(alone(output) for output in range(len(self.target.outputs)) if output not in self._settled)

    def _by_reals(self, units: int) -> Task[str | bool | None]:
        space = Space(self.target, self._head, self.constraints.bias)
        model = yield from space.query(self.shapes(units), "all").solve()
        if model is None:
            return reasons.refuted(units, self.depth)
        self.reached_by_reals = self.constraints.max_weight is None
        nearest = space.candidate(model)
        if nearest.computes(self.target) and nearest.obeys(self.constraints):
            return self.offer(nearest)
        if (yield from self._round([model.matrices()])):
            return True
        return (yield from self._by_integers(units)) if self.constraints.max_weight is None else None

    def _by_flattening(self, units: int) -> Task[str | None]:
        """After a first layer of one unit, k more make a function of one sum with k + 1 breakpoints at most.

        So does a single layer of k + 1 units, and refuting that instead is linear arithmetic.
        """
        shapes = [(units,) if widths[0] == 1 else widths for widths in self.shapes(units)]
        query = Space(self.target, self._head, self.constraints.bias).query(shapes, "all")
        return reasons.refuted(units, self.depth) if (yield from query.refute()) else None

    def _by_integers(self, units: int) -> Task[str | bool | None]:
        """Look for small integer weights. A failure is a proof only if the user bounded the weights."""
        limit = self.constraints.max_weight
        for space in self._integer_spaces():
            if model := (yield from space.query(self.shapes(units), "swaps").solve()):
                return self.offer(space.candidate(model))
        return None if limit is None else reasons.refuted(units, self.depth, max_weight=limit)

    def _by_fitting(self) -> Task[bool]:
        """Fit in turn the lower bound, and a width that grows until one fits."""
        for attempt in count():
            most = min(self._most, max(MOST_FITTED, self.lower), self.best.cost.units - 1 if self.best else math.inf)
            if attempt % 2:
                self._probe = int(min(max(self._probe, self.lower) * 6 // 5 + 1, most))
            shapes = self.shapes(self._probe if attempt % 2 else self.lower)
            widths = shapes[self._random.integers(len(shapes))]
            yield from self._round((yield from self._fitter.fit(widths, STARTS * (attempt + 1), self._random)))
            if self.closed:
                break
            # The longer fits fail, the likelier it is that there is nothing to find: a growing handicap.
            yield -min(attempt, 8) * HEAD_START
        return True

    def _round(self, networks: list[Matrices]) -> Task[bool]:
        """Look for integer weights near real ones: numerically, and failing that with the solver."""
        found = [each for each in (yield from self._fitter.integer_networks(networks)) if each.obeys(self.constraints)]
        if found:
            return self.offer(min(found, key=lambda candidate: candidate.cost))
        for matrices, space in product(networks[:2], self._integer_spaces()):
            if model := (yield from at_most(ROUNDING, space.query_near(matrices).solve())):
                return self.offer(space.candidate(model))
        return False

    def _integer_spaces(self) -> list[Space]:
        """Try small weights first. Where units have one outgoing weight each, its size can be moved into the unit."""
        limit, scalable = self.constraints.max_weight, self.depth == 2 and len(self.target.outputs) == 1
        if limit is None:
            bounds = [(16, 1)] if scalable else [(6, 2), (12, 4)]
        else:
            bounds = [(limit, gain) for gain in sorted({1, limit})]
        return [Space(self.target, self._head, self.constraints.bias, bound, gain) for bound, gain in bounds]
