"""The claims that a value is a weighted sum of literals, or stays within bounds, are proved and not trusted."""

from dataclasses import replace

import numpy as np
import pytest

import affinelogic as al
from affinelogic.proof.hints.claims import FalseHint
from affinelogic.proof.hints.program import CheckedProgram
from affinelogic.proof.limits import Deadline


def largest(a, b, c, d):
    left, right = al.mux(a < b, b, a), al.mux(c < d, d, c)
    return al.mux(left < right, right, left)


@pytest.fixture(scope="module")
def with_integers():
    return al.compile(al.circuit(largest, a=6, b=6, c=6, d=6)).hints


@pytest.fixture(scope="module")
def with_bounds():
    return al.compile(al.circuit(lambda x: x.popcount()[0], x=100)).hints


def prove(hints, **changes):
    changed = replace(hints, program=replace(hints.program, **changes))
    return CheckedProgram.of(changed).prove_literals(Deadline.after(None))


@pytest.mark.parametrize("change", ["negate a literal", "raise a weight"])
def test_a_false_integer_is_rejected(with_integers, change):
    integers = with_integers.program.integers
    starts = integers.starts[:-1][np.diff(integers.starts) > 0]
    assert len(starts)
    assert prove(with_integers)
    for start in starts:
        items = integers.items.copy()
        items[start : start + 2] += [1 - 2 * (items[start] & 1), 0] if change == "negate a literal" else [0, 1]
        with pytest.raises(FalseHint, match="not as claimed"):
            prove(with_integers, integers=integers._replace(items=items))


@pytest.mark.parametrize(("side", "step"), [("low", 1), ("high", -1)])
def test_a_false_bound_is_rejected(with_bounds, side, step):
    bounded = np.flatnonzero(CheckedProgram.of(with_bounds).is_bounded)
    assert len(bounded)
    assert prove(with_bounds)
    for value in bounded:
        bounds = getattr(with_bounds.program, side).copy()
        bounds[value] += step
        with pytest.raises(FalseHint, match="not as claimed"):
            prove(with_bounds, **{side: bounds})


def test_a_bound_without_a_cut_is_not_believed(with_bounds):
    """Such a value gets its range from interval arithmetic, whatever the hints say."""
    program, checked = with_bounds.program, CheckedProgram.of(with_bounds)
    high = np.where(checked.has_claim, program.high, 0)
    doctored = CheckedProgram.of(replace(with_bounds, program=replace(program, high=high)))
    assert checked.intervals()[~checked.has_claim, 1].max() > 0
    assert np.array_equal(doctored.intervals(), checked.intervals())
