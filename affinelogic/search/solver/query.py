"""Asking z3, a slice at a time."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
import z3
from numpy.typing import NDArray

from affinelogic.search.budget import SECOND, Task, race
from affinelogic.search.solver.encoding import Encoding

FIRST_SLICE = SECOND // 100
LONGEST_SLICE = SECOND // 4
"""Slices start short, so that an easy case wins a race soon, and stay short enough for Ctrl-C to act at once."""
NONLINEAR_COST = 15
"""How much longer z3 takes over a counted step of non-linear arithmetic."""
NONLINEAR_EFFORT = SECOND
"""The effort worth spending on a non-linear query. More seldom helps."""
SLICE_MILLISECONDS = 2000
"""A safeguard only: parts of z3's non-linear solver don't count their effort."""


@dataclass(frozen=True)
class Assignment:
    """Values that satisfy a formula."""

    formula: Encoding
    values: z3.ModelRef

    def __getitem__(self, name: str) -> Fraction:
        declare = z3.Int if self.formula.sort == "Int" else z3.Real
        value = self.values.eval(declare(name, self.values.ctx), model_completion=True)
        return Fraction((value.approx() if z3.is_algebraic_value(value) else value).as_string())

    def matrices(self) -> list[NDArray[np.float64]]:
        return [np.array([[float(self[name]) for name in row] for row in matrix]) for matrix in self.formula.matrices]


class Query:
    """Does any of some formulas have a solution? Each is a *case*, and is built only when its turn comes."""

    def __init__(self, cases: Iterable[Callable[[], Encoding]]) -> None:
        self._cases = dict.fromkeys(cases)
        self._solvers: dict[Callable[[], Encoding], tuple[Encoding, z3.Solver]] = {}
        self._demands: list[Callable[[Encoding], str]] = []

    def require(self, demand: Callable[[Encoding], str]) -> None:
        """Narrow the query. The solver keeps what it has learnt, and refuted cases stay refuted."""
        self._demands.append(demand)
        for formula, solver in self._solvers.values():
            solver.from_string(f"(assert {demand(formula)})")

    def solve(self) -> Task[Assignment | None]:
        """A solution, or None once it is proved that there is none."""
        return race([self._solve(case) for case in self._cases])

    def refute(self) -> Task[bool]:
        """Whether there is no solution."""
        return (yield from self.solve()) is None

    @cached_property
    def _context(self) -> z3.Context:
        """z3's course depends on every term that a context has seen, so each query has its own."""
        return z3.Context()

    def _solve(self, case: Callable[[], Encoding]) -> Task[Assignment | None]:
        if case not in self._solvers:
            yield self._load(case)
        formula, solver = self._solvers[case]
        limit, cost = FIRST_SLICE, 1 if formula.linear else NONLINEAR_COST
        while True:
            before = _effort(solver)
            solver.set("rlimit", limit // cost)
            outcome = solver.check()
            model = Assignment(formula, solver.model()) if outcome == z3.sat else None
            yield limit if outcome == z3.unknown else (_effort(solver) - before) * cost
            if outcome == z3.unsat:
                del self._cases[case], self._solvers[case]
            if outcome != z3.unknown:
                return model
            limit = min(limit * 3 // 2, LONGEST_SLICE)

    def _load(self, case: Callable[[], Encoding]) -> int:
        formula = case()
        for demand in self._demands:
            formula.require(demand(formula))
        solver = z3.SimpleSolver(ctx=self._context)
        solver.set(ctrl_c=False, relevancy=0)
        if formula.linear:
            solver.set("arith.solver", 2)  # the older simplex is the quicker one on these dense, small systems
        else:
            solver.set("timeout", SLICE_MILLISECONDS)
        text = "\n".join(formula.lines)
        solver.from_string(text)
        self._solvers[case] = formula, solver
        return 5 * len(text)


def _effort(solver: z3.Solver) -> int:
    return getattr(solver.statistics(), "rlimit_count", 0)
