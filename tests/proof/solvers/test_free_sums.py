import random
from contextlib import suppress
from itertools import product

import pytest

from affinelogic.proof.limits import GaveUp
from affinelogic.proof.solvers import free_sums
from affinelogic.proof.solvers.formula import CLAIM, RELU, STEP, Builder
from tests.proof.solvers.test_deciders import add, random_builder, values


def test_only_true_claims_are_proved():
    proved = 0
    for seed, slack in product(range(150), (0, 1)):
        rng = random.Random(seed)
        builder, last = random_builder(rng, 4, of_one_sum=seed % 3 == 0)
        sign = rng.choice([1, -1])
        most = max(sign * values(builder.formula(), row)[-1] for row in product((0, 1), repeat=4))
        add(builder, CLAIM, [(add(builder, RELU, [(last, sign)], slack - most), 1)])
        with suppress(GaveUp):
            free_sums.prove(builder.formula(), 1 << 12)
            assert not slack, seed
            proved += 1
    assert proved > 100


@pytest.mark.parametrize("error", [0, 1])
def test_an_and_of_overlapping_comparisons_is_proved_in_a_narrow_diagram(error):
    rng, builder, tests, amounts = random.Random(0), Builder(40), [], []
    for at in range(8):
        terms = [(2 * node, rng.randint(-9, 9)) for node in range(1, 41)]
        tests.append((add(builder, STEP, terms), 1))
        amounts.append((add(builder, RELU, [(x, -weight) for x, weight in terms], error * (at == 5)), -1))
    add(builder, CLAIM, [(add(builder, STEP, tests, -8), 1), (add(builder, RELU, amounts, 1), -1)])
    if error:
        with pytest.raises(GaveUp, match="how its sums are related"):
            free_sums.prove(builder.formula(), 1 << 16)
    else:
        free_sums.prove(builder.formula(), 1 << 16)
