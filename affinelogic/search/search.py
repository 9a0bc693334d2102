"""One search from start to finish: depth, then units, then non-zeros and weights."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from affinelogic.network.network import Network
from affinelogic.search import reasons
from affinelogic.search.bracket import Bracket
from affinelogic.search.budget import SECOND, Budget, awaiting
from affinelogic.search.candidate import Candidate
from affinelogic.search.cubes import cover, one_matrix
from affinelogic.search.listing import MAX_SOLUTIONS, Listing
from affinelogic.search.polish import Polisher
from affinelogic.search.problem import Constraints, Target
from affinelogic.search.result import Found, Status
from affinelogic.search.solver.space import Space

LISTING_BOUND = 2
"""This is the least bound on weights under which the textbook XOR is listed."""
UNAIDED = SECOND
"""Suggestions load machine code, so they are asked for only after this effort."""


@dataclass
class Search:
    """Call `narrow`, then `polish` and `list_all` if wanted, and then `found`."""

    target: Target
    constraints: Constraints
    budget: Budget
    progress: Callable[[str], None] = lambda bounds: None
    suggest: Callable[[], Iterable[Network]] = tuple
    """Networks from elsewhere. They are asked for only if the bounds stay far apart."""

    def __post_init__(self) -> None:
        self.best: Candidate | None = None
        self.lower = 0
        self.status: Status = "impossible"
        self.sparsest = self.smallest_weights = False
        self._reasons: list[str] = []
        self._shapes: list[tuple[int, ...]] = []
        self._solutions: list[Candidate] = []

    def narrow(self) -> None:
        """Find the fewest matrices, and for them the fewest units."""
        limits, head = self.constraints, self.constraints.widest_head
        if not limits.bias and (reason := reasons.needs_bias(self.target)):
            self._reasons.append(reason)
            return
        single = one_matrix(self.target, head)
        if limits.depth in (None, 1):
            if single is None:
                self._reasons.append(reasons.beyond_one_matrix(self.target, head))
            else:
                self._close(1, single)
        if self.status == "impossible" and limits.depth != 1:
            depth = limits.depth or 2
            self._close(depth, cover(self.target, limits, depth).canonical(self.target))
        fewest_matrices = limits.depth in (None, 2 if single is None else 1)
        if self.status == "minimal" and not (fewest_matrices and limits.bias and limits.max_weight is None):
            self.status = "constrained"

    def polish(self, fitting: int, solving: int, thorough: bool = False) -> None:
        """Reduce non-zeros and weights, with one effort for fits and one for each step of the solver.

        If `thorough`, go on with ever more until the solver has finished.
        """
        if self.best is None or (self.best.cost.units == 0 and self.best.widths):
            return
        polisher = Polisher(self.target, self.constraints, self._shapes, self.best)
        while self.status != "best" and not self.budget.exhausted:
            self.progress(
                f"{reasons.units(polisher.best.cost.units)}, {polisher.best.cost.nonzeros} non-zeros; polishing"
            )
            self.budget.run(polisher.refit(), fitting if self.best.widths else 0)
            finished = (self.budget.run(step(), solving) for step in polisher.exact_steps())
            if all(list(finished) if thorough else finished) or not thorough:
                break
            fitting, solving = 2 * fitting, 4 * solving
        self.best = polisher.best
        self.sparsest, self.smallest_weights = polisher.sparsest, polisher.smallest_weights
        among = None
        if self.sparsest and self.constraints.max_weight is None:
            among = reasons.REALS
        elif polisher.sparsest_up_to is not None:
            among = f"integer weights up to {polisher.sparsest_up_to}"
        self._reasons.append(reasons.polished(self.best.cost, among, self.smallest_weights))

    def list_all(self) -> None:
        """List the networks of the minimal size that have the best one's head."""
        if self.best is None:
            return
        if self.status == "best":
            self._reasons.append("Solutions are listed only once their size is proved.")
            return
        self.progress(f"{reasons.units(self.lower)}; listing the solutions")
        bound = self.constraints.max_weight or max(LISTING_BOUND, self.best.cost.largest)
        listing = Listing(Space(self.target, self.best.head, self.constraints.bias, bound, bound), self._shapes)
        if self._shapes:
            self.budget.run(listing.fill())
        self._solutions = listing.solutions or [self.best]
        count, complete = len(self._solutions), listing.complete or not self._shapes
        self._reasons.append(reasons.listed(count, self.best.head, bound, complete, count == MAX_SOLUTIONS))

    def found(self) -> Found:
        return Found(
            self.status,
            self.best.network(self.target) if self.best else None,
            self.lower,
            tuple(self._reasons),
            reasons.scope(self.constraints),
            self.sparsest,
            self.smallest_weights,
            tuple(solution.network(self.target) for solution in self._solutions),
        )

    def _close(self, depth: int, start: Candidate) -> None:
        bracket = Bracket(self.target, self.constraints, depth, start, self._report)
        closing = bracket.close()
        self.budget.run(closing, UNAIDED)
        if bracket.best and bracket.best.cost.units > bracket.lower + 3:
            for network in self.budget.run(awaiting(lambda: list(self.suggest()))) or ():
                candidate = Candidate.of(network, self.constraints.widest_head)
                if network.depth == depth and candidate.computes(self.target) and candidate.obeys(self.constraints):
                    bracket.offer(candidate)
        self.budget.run(closing)
        self.best, self.lower, self._shapes = bracket.best, bracket.lower * (depth > 1), bracket.shapes(bracket.lower)
        if bracket.reason or bracket.closed:
            self._reasons.append(bracket.reason or (reasons.ONE_MATRIX_SUFFICES if depth == 1 else reasons.CONSTANT))
        if bracket.closed:
            self.status = "impossible" if bracket.impossible else "minimal"
        else:
            self.status = "best" if self.best else "undecided"
            self._reasons.append(reasons.still_open(self.lower, bracket.reached_by_reals, self.budget.interrupted))

    def _report(self, bracket: Bracket) -> None:
        best = "none found yet" if bracket.best is None else f"best found {bracket.best.cost.units}"
        self.progress(f"at least {reasons.units(bracket.lower)}, {best}")
