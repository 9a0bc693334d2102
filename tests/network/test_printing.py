from fractions import Fraction

import pytest

from affinelogic.network.printing import decimal, weighted_sum


@pytest.mark.parametrize("text", ["0", "-12", "0.05", "-1.125", "2/3"])
def test_numbers_are_exact(text):
    assert decimal(Fraction(text)) == text


def test_terms_keep_their_order_and_lose_factors_of_1():
    assert "".join(weighted_sum([(-1, ["a"]), (2, ["b"]), (-1, [])])) == "-a + 2*b - 1"
