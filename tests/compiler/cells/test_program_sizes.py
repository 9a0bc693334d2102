"""Programs as users write them. Every case grows past its limit without the method that it names."""

import random
from functools import reduce
from operator import sub

import pytest

import affinelogic as al
from tests.compiler.cells.test_sizes import SLACK, larger, words
from tests.programs import bubble_sort


def small_net(x):
    """The lowest digits of two neurons are one gate, and that of the third is an input."""
    a, b, c = words(x, 6)
    neurons = 3 * a - b - 20, a + b - 2 * c + 4, 2 * b - 2 * a + c - 9
    return sum(al.mux(t < 0, 0, t) for t in neurons) > 90


def masked_sum(x):
    total = 0
    for bit, word in zip(x[:4], words(x[4:], 6), strict=True):
        total = al.mux(bit, total + word, total)
    return total > 100


def gradient(x):
    a, b, c, d, e, f = words(x, 5)
    return abs(a + 2 * b - c - 2 * d) + abs(a + 2 * e - c - 2 * f) + e > 60


def since_cleared(x):
    total = 0
    for word in words(x, 4):
        total = al.mux(word[3], 0, total + word[:3])
    return total > 20


def distance(x):
    total = 0
    for a, b in zip(words(x[:18], 6), words(x[18:], 6), strict=True):
        total = al.mux(a > b, total + a - b, total + b - a)
    return total < 60


def best_stretch(x):
    total = best = 0
    for word in words(x, 4):
        total = larger(total + word.as_signed(), 0)
        best = larger(total, best)
    return best[:7]


def best_stretch_of_one_or_more(x):
    total, *rest = (word.as_signed() for word in words(x, 4))
    best = total
    for word in rest:
        total = larger(word, total + word)
        best = larger(best, total)
    return best[:7]


def rate_limited(x):
    return reduce(lambda level, word: al.mux(level + 12 < word, level + 12, word), words(x, 6))[:6]


def with_coin(total, coin):
    return al.choose(coin, [total, total + 5, total + 10, total + 25])


def with_digit(remainder, bit):
    total = 2 * remainder + bit
    return al.mux(total >= 5, total - 5, total)


def smaller(a, b):
    return al.mux(a < b, a, b)


def in_polytope(x):
    rng = random.Random(6)
    return al.concat(*(sum(rng.randint(-4, 4) * y for y in words(x, 5)) <= 60 for _ in range(6))).all()


CASES = {
    "runs of distances": (lambda x: sum(map(abs, map(sub, words(x[:54], 9), words(x[54:], 9)))) > 300, 108, 4, 11),
    "comparisons of overlapping sums": (in_polytope, 25, 2, 6),
    "a maximum that equals the minimum": (lambda x: reduce(larger, v := words(x, 6)) == reduce(smaller, v), 30, 2, 6),
    "a maximum against a minimum": (lambda x: larger(*words(x[:16], 8)) <= smaller(*words(x[16:], 8)), 32, 2, 4),
    "the larger of two sums with a common part": (best_stretch_of_one_or_more, 24, 10, 67),
    "a minimum that lacks its top digit": (rate_limited, 30, 7, 38),
    "two gates on the same bits": (lambda x: 2 * sum(x[:9] & x[9:]) >= sum(x[:9] | x[9:]), 18, 3, 11),
    "a bubble sort": (lambda x: al.concat(*bubble_sort(words(x, 4))), 28, 7, 136),
    "a median of wide words": (lambda x: bubble_sort(words(x, 16))[1], 48, 4, 174),
    "a sum of wide distances": (lambda x: abs(x[:12] - x[12:24]) + abs(x[24:36] - x[36:]) < 3000, 48, 6, 28),
    "a wide distance against a constant": (lambda x: abs(x[:16] - x[16:]) < 100, 32, 3, 7),
    "a sum that an index picks": (lambda x: reduce(with_coin, words(x, 2), al.Word.constant(0)) >= 100, 18, 3, 11),
    "a remainder by subtracting": (lambda x: reduce(with_digit, x, al.Word.constant(0))[:3], 20, 3, 15),
    "a sign that ignores the lowest digit": (lambda x: abs(x[:6] - 2 * x[6:12]) + x[12:] > 70, 18, 3, 3),
    "a comparison with a median": (lambda x: bubble_sort(words(x, 4))[2] > 9, 20, 3, 11),
    "counts of one parity": (lambda x: larger((x ^ 0x5A5A5).popcount(), (x ^ 0x3F00F).popcount()), 20, 4, 18),
    "a loop that also picks the loser": (lambda x: reduce(lambda *pair: bubble_sort(pair)[0], words(x, 4)), 40, 6, 37),
    "a sum that is cleared": (since_cleared, 40, 4, 28),
    "a comparison of what is added": (distance, 36, 3, 5),
    "the tight range of a loop of choices": (best_stretch, 44, 18, 202),
    "digits that are shared": (small_net, 18, 3, 4),
    "the digits of an absolute value": (lambda x: abs(x[:6] + x[6:12] - 2 * x[12:])[:7], 18, 4, 32),
    "a choice between sums": (masked_sum, 28, 3, 5),
    "remainders of remainders": (lambda x: reduce(lambda rest, bit: (2 * rest + bit) % 5, x, 0)[:3], 24, 3, 15),
    "a large modulus": (lambda x: (x % 12345)[:14], 20, 7, 123),
    "a running maximum": (lambda x: reduce(larger, words(x, 5)), 40, 6, 30),
    "a comparison with a maximum": (lambda x: x[:6] >= reduce(larger, words(x[6:], 6)), 30, 2, 4),
    "the range of an absolute value": (gradient, 30, 3, 4),
    "digits of a sum's own": (lambda x: abs(x[:6] - x[6:12]) == abs(x[12:18] - x[18:]), 24, 3, 6),
    "a test for one residue": (lambda x: x % 7 == 0, 32, 3, 11),
    "a symmetric function": (lambda x: x & (x - 1) == 0, 24, 2, 1),
    "carries that all look ahead": (lambda x: x[:128] + x[128:], 256, 3, 670),
    "blocks of carries that taper": (lambda x: x[:160] + x[160:], 320, 4, 869),
}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.slow
def test_size(name):
    function, width, depth, units = CASES[name]
    network = al.compile(al.circuit(function, x=width))
    assert network.depth * network.units <= SLACK * depth * units, (network.depth, network.units)


def test_the_top_digit_of_a_count_shares_the_units_of_the_others():
    assert al.compile("popcount:17").units == 17


@pytest.mark.parametrize(("width", "depth", "units"), [(6, 3, 4), (16, 6, 43)])
def test_a_comparison_is_clamped_to_a_narrow_number_type(width, depth, units):
    source = al.circuit(lambda a, b, c: 3 * a + 5 * b > 7 * c, a=width, b=width, c=width)
    network = al.compile(source, precision="int8")
    assert network.depth * network.units <= SLACK * depth * units, (network.depth, network.units)
