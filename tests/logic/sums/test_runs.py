import random

import pytest

from tests.programs import circuit_of, function_of
from tests.words import run_words


@pytest.mark.parametrize("bound", [0, 300, 1100, 2500, 4000, 4590])
def test_a_wide_sum_of_distances_is_right_around_a_bound(bound):
    names = [f"v{at}" for at in range(36)]
    text = f"""def f({", ".join(names)}):
    total = lambda: sum(abs(a - b) for a, b in zip([{", ".join(names[::2])}], [{", ".join(names[1::2])}]))
    return [word(total() < {bound}), word(total() == {bound}), low(total() + 1, 13)]"""
    rng, cases = random.Random(bound), []
    for at in range(100):
        left, gaps = min(max(bound + at % 5 - 2, 0), 18 * 255) if at < 80 else rng.randint(0, 18 * 255), []
        for later in reversed(range(18)):
            gaps.append(rng.randint(max(left - 255 * later, 0), min(left, 255)))
            left -= gaps[-1]
        starts = [(rng.randint(0, 255 - gap), gap) for gap in rng.sample(gaps, 18)]
        cases.append([x for start, gap in starts for x in rng.sample([start, start + gap], 2)])
    assert run_words(circuit_of(text, [8] * 36), cases) == [tuple(function_of(text)(*case)) for case in cases]
