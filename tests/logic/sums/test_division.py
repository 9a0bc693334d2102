import random

import pytest

from affinelogic.logic.builder.tracing import circuit
from tests.words import run_words


@pytest.mark.parametrize("width", [1, 5, 8, 11, 12, 20, 33, 64])
def test_division_by_a_constant_is_right_beside_its_multiples(width):
    rng, most = random.Random(width), (1 << width) - 1
    for divisor in (1, 2, 3, 7, 10, 24, 97, 255, 257, 1000, 12345, most, most + 2, rng.randint(1, most)):
        multiples = [count * divisor for count in (0, 1, most // divisor, rng.randint(0, most // divisor))]
        cases = [(x & most,) for multiple in multiples for x in (multiple - 1, multiple, multiple + 1)]
        cases += [(rng.getrandbits(width),) for _ in range(30)]
        built = circuit(lambda x, divisor=divisor: (*divmod(x, divisor), x % divisor == divisor - 1), x=width)
        assert run_words(built, cases) == [(*divmod(x, divisor), x % divisor == divisor - 1) for (x,) in cases], divisor
