"""Among the networks of one size, look for the fewest non-zeros, then the smallest weights, then a linear head."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import cycle

import numpy as np

from affinelogic.search.budget import Task, at_most
from affinelogic.search.candidate import Candidate
from affinelogic.search.problem import HEADS, Constraints, Head, Target
from affinelogic.search.solver.encoding import Encoding, nonzero, number, total
from affinelogic.search.solver.fit import Fitter
from affinelogic.search.solver.query import NONLINEAR_EFFORT
from affinelogic.search.solver.space import Space

STARTS = 32
"""A batch of so many fits is still quick enough to be abandoned on time."""
SPARSE_BOUND = 8
"""The integer weights among which to look for a network as sparse as real weights allow."""


class Polisher:
    """Improves `best` step by step. Every step can be abandoned, and the flags say what was proved."""

    def __init__(
        self, target: Target, constraints: Constraints, shapes: list[tuple[int, ...]], best: Candidate
    ) -> None:
        self.target, self.constraints, self.shapes = target, constraints, shapes
        self.best = best
        self.sparsest = False
        """No network that the constraints allow has fewer non-zeros."""
        self.sparsest_up_to: int | None = None
        """No network with integer weights up to this has fewer non-zeros."""
        self._least_weight = 1
        self._random = np.random.default_rng(1)
        self._offer(best)

    @property
    def smallest_weights(self) -> bool:
        """No integer network as sparse has a smaller largest weight."""
        return self.sparsest and self.best.cost.largest <= self._least_weight

    def refit(self) -> Task[None]:
        """Fit afresh, without end. This is far quicker than the solver at finding a good network."""
        heads = HEADS if self.constraints.head is None else (self.constraints.head,)
        for head, widths in cycle((head, widths) for widths in self.shapes for head in heads):
            fitter = Fitter(self.target, head, self.constraints.bias)
            fits = yield from fitter.fit(widths, STARTS, self._random)
            for candidate in (yield from fitter.integer_networks(fits)):
                self._offer(candidate)

    def exact_steps(self) -> list[Callable[[], Task[bool]]]:
        """Each returns True when it has finished."""
        return [self._fewer_nonzeros, self._smaller_weights, self._smaller_total, self._linear_head]

    def _fewer_nonzeros(self) -> Task[bool]:
        limit = self.constraints.max_weight
        scalable = len(self.target.outputs) == 1 and len(self.best.matrices) <= 2
        reals = self._space(None, 1).query(self.shapes, "swaps")
        while not self.sparsest:
            reals.require(partial(_nonzeros_up_to, self.best.cost.nonzeros - 1))
            if limit is None and (yield from at_most(math.inf if scalable else NONLINEAR_EFFORT, reals.refute())):
                self.sparsest = True
                break
            bound = limit or SPARSE_BOUND
            integers = self._space(bound, limit or (1 if scalable else 2))
            query = integers.query(self.shapes, "swaps")
            query.require(partial(_nonzeros_up_to, self.best.cost.nonzeros - 1))
            if model := (yield from query.solve()):
                self._offer(integers.candidate(model))
            else:
                # With one output, a weight u into a unit and v out of it are as good as u * v and 1.
                self.sparsest, self.sparsest_up_to = limit is not None, limit or 2
                break
        return True

    def _smaller_weights(self) -> Task[bool]:
        if self.best.cost.largest > self._least_weight:
            yield from self._descend(self.best.cost.largest - 1, _largest_up_to, "largest")
            self._least_weight = self.best.cost.largest
        return True

    def _smaller_total(self) -> Task[bool]:
        if self.best.cost.largest > 1:
            yield from self._descend(self.best.cost.largest, _total_up_to, "total")
        return True

    def _linear_head(self) -> Task[bool]:
        cost = self.best.cost
        if self.constraints.head is None and cost.relu_head:
            space = self._space(cost.largest, cost.largest, "linear")
            query = space.query(self.shapes, "swaps")
            query.require(partial(_nonzeros_up_to, cost.nonzeros))
            query.require(partial(_total_up_to, cost.total))
            if model := (yield from query.solve()):
                self._offer(space.candidate(model))
        return True

    def _descend(self, bound: int, up_to: Callable[[int, Encoding], str], measure: str) -> Task[None]:
        """Lower one measure of the cost until the solver shows that it can't be."""
        space = self._space(bound, bound)
        query = space.query(self.shapes, "swaps")
        while True:
            query.require(partial(_nonzeros_up_to, self.best.cost.nonzeros))
            query.require(partial(_largest_up_to, self.best.cost.largest))
            query.require(partial(up_to, getattr(self.best.cost, measure) - 1))
            model = yield from query.solve()
            if model is None:
                return
            self._offer(space.candidate(model))

    def _space(self, bound: int | None, gain: int, head: Head | None = None) -> Space:
        return Space(self.target, head or self.constraints.widest_head, self.constraints.bias, bound, gain)

    def _offer(self, candidate: Candidate) -> None:
        linear = replace(candidate, head="linear")
        if self.constraints.head is None and linear.computes(self.target):
            candidate = linear
        candidate = candidate.canonical(self.target)
        if candidate.obeys(self.constraints) and candidate.rank < self.best.rank:
            self.best = candidate


def _nonzeros_up_to(most: int, formula: Encoding) -> str:
    return f"((_ at-most {most}) {' '.join(map(nonzero, formula.weights))})" if most >= 0 else "false"


def _largest_up_to(most: int, formula: Encoding) -> str:
    return f"(and {' '.join(f'(<= {number(-most)} {weight} {most})' for weight in formula.weights)})"


def _total_up_to(most: int, formula: Encoding) -> str:
    return f"(<= {total(f'(abs {weight})' for weight in formula.weights)} {most})"
