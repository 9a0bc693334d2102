"""Deciding a formula by the cheapest method that can."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import numpy as np
from numpy.typing import NDArray

from affinelogic.proof.limits import Deadline, GaveUp, absolute
from affinelogic.proof.solvers import diagrams, free_sums, one_sum, sampling
from affinelogic.proof.solvers.cones import nearer_cone, whole_cone
from affinelogic.proof.solvers.formula import (
    BIT,
    KIND,
    RELU,
    SOURCE,
    START,
    STEP,
    STOP,
    SUM,
    TABLE,
    VARIABLE,
    WEIGHT,
    Formula,
    Integers,
)

Row = NDArray[np.uint8]

_VERTICES_BEFORE_SAT, _MAX_VERTICES = 1 << 19, 1 << 22
_VERTICES_PER_TERM, _VERTICES_OF_FREE_SUMS = 32, 1 << 16
_MANY_VARIABLES, _MANY_OPERANDS = 100, 32
"""The diagrams of a sum grow with the square of its length, so with more variables, or more operands of a digit,
one sum is tried first."""
_HEAVY_WEIGHT = 64
"""A formula with such a weight tends to compare integers, and its diagrams are small with the leading bits first."""
_LARGE_CONE, _NEAR_STEPS = 100, 6
_SAT_SHARE = 0.85
"""Of the time that is left. The largest diagrams get the rest."""


def violation(formula: Formula, deadline: Deadline) -> Row | None:
    """Values of the variables under which a claim fails, or None if it is proved that there are none."""
    for attempt in _attempts(formula, deadline):
        deadline.check()
        with suppress(GaveUp):
            return attempt()
    raise GaveUp("the solvers ran out of time and room")


def holds(cone: Formula, deadline: Deadline) -> bool:
    """Whether the claim that ends a cone holds.

    A cut may leave out a signal that the claim reaches but doesn't depend on. All that lies behind that signal is
    then in the cone, so a large one is first tried without its far parts.
    """
    if len(cone.nodes) > _LARGE_CONE:
        nearer = nearer_cone(cone, _NEAR_STEPS)
        with suppress(GaveUp):
            if len(nearer.nodes) <= _LARGE_CONE and next(_attempts(nearer, deadline))() is None:
                return True
    return violation(cone, deadline) is None


def violation_of_sums(formula: Formula) -> Row | None:
    """Do as `violation` does, with one diagram that suits comparisons. It gives up by its steps, not by the clock."""
    return diagrams.violation(formula, _heaviest_first(formula), _VERTICES_BEFORE_SAT)


def violating_rows(formula: Formula, rows: Row, deadline: Deadline) -> Row | None:
    """The same for what the last node of a `Builder`'s formula depends on: the rows, with those inputs set."""
    cone, origins = whole_cone(formula)
    if (values := violation(cone, deadline)) is None:
        return None
    violating = rows.copy()
    violating[:, origins - 1] = values
    return violating


def _attempts(formula: Formula, deadline: Deadline) -> Iterator[Callable[[], Row | None]]:
    capacity = min(1 << (_VERTICES_PER_TERM * (len(formula.terms) + 1)).bit_length(), _MAX_VERTICES)
    many = _is_long_sum(formula)
    if many:
        yield partial(one_sum.violation, formula)
    for levels in _orders(formula):
        yield partial(diagrams.violation, formula, levels, capacity, deadline)
    if not many:
        yield partial(one_sum.violation, formula)
    yield partial(sampling.violation, formula)
    yield partial(free_sums.prove, formula, max(capacity, _VERTICES_OF_FREE_SUMS), deadline)
    while capacity < _VERTICES_BEFORE_SAT:
        capacity = min(8 * capacity, _VERTICES_BEFORE_SAT)
        for levels in _orders(formula):
            yield partial(diagrams.violation, formula, levels, capacity, deadline)

    from affinelogic.proof.solvers import blasting

    yield partial(blasting.violation, formula, deadline.within(_SAT_SHARE * deadline.remaining))
    if capacity < _MAX_VERTICES:
        for levels in _orders(formula):
            yield partial(diagrams.violation, formula, levels, _MAX_VERTICES, deadline)


def _orders(formula: Formula) -> Iterator[Integers]:
    """Give orders of the variables as levels, the likeliest first."""
    as_given = np.arange(len(formula.nodes))
    is_heavy = np.abs(formula.terms[:, WEIGHT]).max(initial=0) >= _HEAVY_WEIGHT
    if not is_heavy:
        yield as_given
    yield _heaviest_first(formula)
    if is_heavy:
        yield as_given
    yield as_given[::-1].copy()


def _is_long_sum(formula: Formula) -> bool:
    kinds = Counter(formula.nodes[:, KIND].tolist())
    most = _MANY_OPERANDS if kinds[BIT] else _MANY_VARIABLES
    return kinds[VARIABLE] > most and kinds[VARIABLE] >= kinds[STEP] + kinds[TABLE]


def _heaviest_first(formula: Formula) -> Integers:
    """Levels that put first the leading bits of comparisons, and the variables of many cubes, such as selects."""
    nodes, terms = formula
    kinds = np.repeat(nodes[:, KIND], nodes[:, STOP] - nodes[:, START])
    shares = np.where(np.isin(kinds, (SUM, RELU, STEP)), absolute(terms[:, WEIGHT]), kinds == TABLE)
    weights = np.bincount(terms[:, SOURCE], shares, len(nodes))
    return np.argsort(np.argsort(-weights, kind="stable"))
