"""Each kind of cell, and each pass on integers, wins a size. Every case grows past its limit without what it names."""

import random
from functools import reduce

import pytest

import affinelogic as al

SLACK = 1.15
"""A change may cost this much in depth times units."""
TABLE = [al.Word.constant(value, 8) for value in random.Random(0).sample(range(256), 256)]
FACTORS = [159, 66, 190, 92, 204, 177, 242, 216]


def words(x, width):
    return [x[start : start + width] for start in range(0, len(x), width)]


def larger(a, b):
    return al.mux(a < b, b, a)


def in_range(x):
    total = sum(words(x, 8))
    return (total >= 100) & (total < 300) | (total == 500)


def mixed_tables(x):
    """Each of two XORs reads half of the bits of three tables, so each table needs only two outputs."""
    entries = [al.choose(byte, TABLE) for byte in words(x, 8)]
    return al.concat(*(al.concat(*(entry[half::2] for entry in entries)).parity() for half in (0, 1)))


CASES = {
    "functions of one integer": (in_range, 24, 2, 5),
    "folding": (lambda x: x % 3, 32, 3, 13),
    "carries": (lambda x: sum(words(x, 7))[:9], 28, 2, 46),
    "words": (lambda x: reduce(larger, [larger(*words(pair, 8)) for pair in words(x, 16)]), 32, 6, 41),
    "multiplexers": (lambda x: x[:256][x[256:]], 264, 3, 107),
    "lookups": (lambda x: al.concat(*(al.choose(byte, TABLE) for byte in words(x, 8))), 24, 4, 225),
    "regrouping XORs": (mixed_tables, 24, 5, 118),
    "division by a constant": (lambda x: x // 10, 32, 3, 249),
    "the remainder of a sum": (lambda x: sum(k * w for k, w in enumerate(words(x, 5), 2)) % 13 == 4, 40, 3, 16),
    "clamps": (lambda x: sum(k * byte for k, byte in zip(FACTORS, words(x, 8), strict=True)) > 170_000, 64, 3, 4),
    "limbs that look ahead": (lambda x: x[:64] + x[64:128] == x[128:], 192, 4, 57),
    "digits in limbs": (lambda x: sum(words(x, 16))[:18], 64, 3, 125),
}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.slow
def test_size(name):
    function, width, depth, units = CASES[name]
    network = al.compile(al.circuit(function, x=width))
    assert network.depth * network.units <= SLACK * depth * units
