import numpy as np
import pytest

from affinelogic.proof.solvers import one_sum
from affinelogic.proof.solvers.cones import whole_cone
from affinelogic.proof.solvers.formula import CLAIM, STEP, Builder

COUNT = 20_000


def thresholds_agree(low, high):
    builder = Builder(COUNT)
    starts, literals, weights = np.array([0, COUNT]), 2 + 2 * np.arange(COUNT), np.ones(COUNT, np.int64)
    first, second = (builder.add(STEP, starts, literals, weights, -bound) for bound in (low, high))
    builder.add_columns(CLAIM, (1, first), (-1, second))
    return whole_cone(builder.formula())[0]


def test_a_very_long_sum_is_proved():
    assert one_sum.violation(thresholds_agree(7, 7)) is None


@pytest.mark.parametrize("count", [0, 12_345, COUNT])
def test_the_one_count_that_fails_is_found(count):
    assert one_sum.violation(thresholds_agree(count, count + 1)).sum() == count
