import operator
from itertools import product

import numpy as np
import pytest

from affinelogic.errors import AffineLogicError
from affinelogic.logic.builder.combinators import bitwise_mux, choose, concat, majority, mux, parity
from affinelogic.logic.builder.tracing import circuit
from affinelogic.logic.builder.words import Word, as_word
from tests.words import run_words


def assert_same(on_signals, on_integers=None, a=4, b=3):
    """On every input, in 20 bits, so that a result that is too narrow or wrongly signed shows."""
    cases = list(product(range(1 << (a or 1)), range(1 << (b or 1))))
    built = circuit(lambda a, b: as_word(on_signals(a, b)).resize(20), a=a, b=b)
    assert run_words(built, cases) == [((on_integers or on_signals)(*case) % 2**20,) for case in cases]


@pytest.mark.parametrize("name", ["add", "sub", "mul", "and_", "or_", "xor", "eq", "ne", "lt", "le", "gt", "ge"])
def test_operators_give_pythons_values_for_either_sign(name):
    apply = getattr(operator, name)
    for left, right in product((0, 6), repeat=2):
        assert_same(lambda a, b, i=left, j=right: apply(a - i if i else a, b - j if j else b))
    for constant in (0, 5, -3, 200, np.int64(9)):
        assert_same(lambda a, b, k=constant: apply(a, k))
        assert_same(lambda a, b, k=constant: apply(k, a))
    assert_same(apply, a=None, b=None)


@pytest.mark.parametrize(
    "function",
    [
        lambda a, b: a << b,
        lambda a, b: a >> b,
        lambda a, b: (a - 9) << b,
        lambda a, b: (a - 9) >> b,
        lambda a, b: (a << 3) + (b >> 1) + (a >> 9),
        lambda a, b: (1 << b) | (200 >> b),
        lambda a, b: a // (b + 1),
        lambda a, b: a % (b + 1),
        lambda a, b: a // 3 + 100 % (b + 1),
        lambda a, b: abs(a - b) + abs(b),
        lambda a, b: -a,
        lambda a, b: ~(a - b),
    ],
)
def test_shifts_division_and_signs(function):
    assert_same(function)


@pytest.mark.parametrize(
    ("on_signals", "on_integers"),
    [
        (lambda a, b: ~a, lambda a, b: 15 - a),
        (lambda a, b: (a + b)[:4], lambda a, b: (a + b) % 16),
        (lambda a, b: (b - a)[:8], lambda a, b: (b - a) % 256),
        (lambda a, b: ~(a & ~1), lambda a, b: 15 - a // 2 * 2),
        (lambda a, b: a[1:3], lambda a, b: a >> 1 & 3),
        (lambda a, b: a[-1], lambda a, b: a >> 3),
        (lambda a, b: a[b], lambda a, b: a >> b & 1),
        (lambda a, b: abs(a.as_signed()), lambda a, b: min(a, 16 - a)),
        (lambda a, b: a // b, lambda a, b: a // b if b else 15),
        (lambda a, b: a % b, lambda a, b: a % b if b else a),
        (lambda a, b: b.rotate_left(a), lambda a, b: (b * 9 << a % 3) >> 3 & 7),
        (lambda a, b: a.rotate_right(5), lambda a, b: a * 17 >> 1 & 15),
        (lambda a, b: a.popcount() + sum(b), lambda a, b: a.bit_count() + b.bit_count()),
        (lambda a, b: a.at_least(3), lambda a, b: a.bit_count() >= 3),
        (lambda a, b: concat(b, 1, a[0]), lambda a, b: b + 8 + 16 * (a & 1)),
        (lambda a, b: mux(a < b, b, a), max),
        (lambda a, b: mux(b, a, -1), lambda a, b: a if b else -1),
        (lambda a, b: choose(b, [a, 40, a[0]]), lambda a, b: [a, 40, a & 1, 0, 0, 0, 0, 0][b]),
        (lambda a, b: bitwise_mux(a, b, 10), lambda a, b: a & b | ~a & 10),
        (lambda a, b: majority(a, b, 5), lambda a, b: a & b | a & 5 | b & 5),
        (lambda a, b: parity(a, b, 5), lambda a, b: a ^ b ^ 5),
        (lambda a, b: Word.constant(6, 4).rotate_left(2) + a, lambda a, b: 9 + a),
        (lambda a, b: (a[0] << 2) - b[0] * a + (b[1] ^ np.True_), lambda a, b: a % 2 * 4 - b % 2 * a + (~b >> 1 & 1)),
    ],
)
def test_slices_methods_and_combinators(on_signals, on_integers):
    assert_same(on_signals, on_integers)


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (lambda a, b: a if b[0] else b, r"Bit has no truth value.*al\.mux"),
        (lambda a, b: a[0] and b[0], "write &"),
        (lambda a, b: max(a, b), r"al\.mux"),
        (lambda a, b: [a, b][a[0]], r"al\.choose"),
        (lambda a, b: a & b[0], "one bit or all"),
        (lambda a, b: b[0] & a, "one bit or all"),
        (lambda a, b: a[0] & 2, "expected a Bit, 0 or 1"),
        (lambda a, b: concat(a, 5), "expected a Bit, 0 or 1"),
        (lambda a, b: a[32], "no bit 32"),
        (lambda a, b: a[7:0], "a\\[0:8\\]"),
        (lambda a, b: a + 0.5, "got a float"),
        (lambda a, b: a << b, "slice the amount"),
        (lambda a, b: a << 10**12, "a word has from 1"),
        (lambda a, b: a >> -1, "negative"),
        (lambda a, b: a // 0, "zero"),
        (lambda a, b: (a - b) // b, "unsigned"),
        (lambda a, b: a.resize(2000) * b.resize(2000), "past the limit"),
        (lambda a, b: Word.constant(16, 4), "does not fit"),
    ],
)
def test_misuse_says_what_to_write(function, advice):
    with pytest.raises(AffineLogicError, match=advice):
        circuit(function, a=32, b=32)
