from itertools import combinations, product

import numpy as np
import pytest

from affinelogic.learn.separability import Contradiction, Separator, separate


def cube(inputs):
    return np.array(list(product((0, 1), repeat=inputs)), np.int64).reshape(1 << inputs, inputs)


def decided(ones, zeros):
    """The answer, once its evidence has been checked."""
    answer = separate(ones, zeros)
    if isinstance(answer, Separator):
        assert (ones @ answer.weights + answer.bias > 0).all()
        assert (zeros @ answer.weights + answer.bias <= 0).all()
    else:
        assert len(answer.ones) == len(answer.zeros) > 0
        assert set(answer.ones) <= set(map(tuple, ones.tolist()))
        assert set(answer.zeros) <= set(map(tuple, zeros.tolist()))
        assert np.sum(answer.ones, axis=0).tolist() == np.sum(answer.zeros, axis=0).tolist()
    return answer


def split(rows, values):
    values = np.asarray(values, bool)
    return rows[values], rows[~values]


@pytest.mark.parametrize(("inputs", "count"), [(2, 14), (3, 104)])
def test_the_known_number_of_functions_is_separable_with_the_least_weights(inputs, count):
    rows, least = cube(inputs), {}
    for *weights, bias in product(range(-4, 5), repeat=inputs + 1):
        function, cost = tuple(rows @ weights + bias > 0), (sum(map(abs, weights)), abs(bias))
        least[function] = min(cost, least.get(function, cost))
    answers = {values: decided(*split(rows, values)) for values in product((False, True), repeat=len(rows))}
    costs = {f: (sum(map(abs, a.weights)), abs(a.bias)) for f, a in answers.items() if isinstance(a, Separator)}
    assert len(costs) == count
    assert costs == least


@pytest.mark.slow
def test_1882_functions_of_four_inputs_are_separable():
    """A separable function is a monotone one with some of the inputs that it depends on negated."""
    rows, monotone, count = cube(4), [(0,), (1,)], 0
    for _ in range(4):
        monotone = [low + high for low in monotone for high in monotone if all(np.less_equal(low, high))]
    for values in monotone:
        if isinstance(decided(*split(rows, values)), Separator):
            grid = np.reshape(values, (2,) * 4)
            count += 2 ** sum(bool(np.diff(grid, axis=axis).any()) for axis in range(4))
    assert count == 1882


def test_xor_has_four_contradicting_rows():
    assert decided(*split(cube(2), [0, 1, 1, 0])) == Contradiction(((0, 1), (1, 0)), ((0, 0), (1, 1)))


def test_a_contradiction_may_need_more_than_four_rows():
    # Nine cells of a square: each row and each column covers three, and all rows add up as all columns do.
    square = np.eye(9, dtype=np.int64).reshape(3, 3, 9)
    ones, zeros = square.sum(axis=0), square.sum(axis=1)
    assert all((a + b != c + d).any() for a, b in combinations(ones, 2) for c, d in combinations(zeros, 2))
    assert len(decided(ones, zeros).ones) == 3


def test_many_inputs():
    rows = cube(12)
    assert decided(*split(rows, rows.sum(axis=1) > 6)) == Separator((1,) * 12, -6)
    assert decided(*split(rows, rows.all(axis=1))) == Separator((1,) * 12, -11)
    assert isinstance(decided(*split(rows, rows[:, :6].all(axis=1) | rows[:, 6:].all(axis=1))), Contradiction)


def test_rows_that_are_left_out_are_free():
    assert decided(np.array([[0, 1], [1, 0]]), np.array([[0, 0]])) == Separator((1, 1), 0)
