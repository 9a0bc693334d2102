from operator import and_, or_

import numpy as np
import pytest

from affinelogic.compiler.resynthesis.covers import path_cover, prime_cover, threshold_cover
from affinelogic.compiler.tables.diagrams import Diagrams, TooLargeError
from affinelogic.logic.truth_table import all_rows

INPUTS = 7
LITERALS = [2 * j for j in range(INPUTS)]
ROWS = all_rows(INPUTS).astype(int)


def values_of(literal):
    return ROWS[:, literal >> 1] ^ literal & 1


def rows_of(cubes):
    return np.any([np.all([np.ones(len(ROWS)), *map(values_of, cube)], axis=0) for cube in cubes], axis=0)


def random_function(seed):
    rng = np.random.default_rng(seed)
    cubes = [[2 * j + rng.integers(2) for j in rng.permutation(INPUTS)[: rng.integers(2, 5)]] for _ in range(8)]
    diagrams, function = Diagrams(), 0
    diagrams.steps = 100_000
    for cube in cubes:
        product = 1
        for x in cube:
            product = diagrams.apply(and_, product, diagrams.node(int(x >> 1), int(x & 1), int(~x & 1)))
        function = diagrams.apply(or_, function, product)
    return diagrams, function, rows_of(cubes)


@pytest.mark.parametrize("seed", range(20))
def test_a_prime_cover_is_exact_and_can_lose_no_cube_and_no_literal(seed):
    diagrams, function, expected = random_function(seed)
    cubes = prime_cover(diagrams, function, LITERALS, 100)
    assert np.array_equal(rows_of(cubes), expected)
    for cube in cubes:
        assert (rows_of([other for other in cubes if other != cube]) != expected).any()
        assert all((rows_of([set(cube) - {literal}]) & ~expected).any() for literal in cube)


@pytest.mark.parametrize("seed", range(10))
def test_the_paths_to_zero_cover_the_zeros(seed):
    diagrams, function, expected = random_function(seed)
    assert np.array_equal(rows_of(path_cover(diagrams, function, 0, LITERALS, 100)), ~expected)


def test_long_covers_are_given_up():
    diagrams, function, _ = random_function(0)
    assert path_cover(diagrams, function, 0, LITERALS, 2) is None
    with pytest.raises(TooLargeError):
        prime_cover(diagrams, function, LITERALS, 2)


@pytest.mark.parametrize("reach", [7, 20, 1000])
@pytest.mark.parametrize("seed", range(10))
def test_thresholds_are_positive_on_the_cubes_and_stay_within_reach(seed, reach):
    diagrams, function, _ = random_function(seed)
    for cubes in (prime_cover(diagrams, function, LITERALS, 100), path_cover(diagrams, function, 0, LITERALS, 100)):
        sums = np.array(
            [bias + sum(w * values_of(x) for x, w in terms) for bias, terms in threshold_cover(cubes, reach)]
        )
        assert np.array_equal((sums > 0).any(axis=0), rows_of(cubes))
        assert np.abs(sums).max() <= reach


def test_nested_cubes_are_one_threshold():
    a, b, c, d, e, f, g = LITERALS
    assert len(threshold_cover([[a, b], [a, c], [a, d, e], [a, d, f, g]], 1000)) == 1
