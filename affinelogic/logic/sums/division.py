"""Dividing an unsigned word by a constant, in a few sums instead of a subtraction for each bit."""

from itertools import repeat

from affinelogic.logic.arithmetic import Literals, constant, equal, multiply, noted, subtract, sum_columns
from affinelogic.logic.graph import Graph, Residue, Summand
from affinelogic.logic.linear import NARROW, Linear, columns_of, word_of
from affinelogic.logic.sums.choices import is_total
from affinelogic.logic.sums.digits import digits_of
from affinelogic.logic.sums.signs import is_negative, is_zero

MOST_MULTIPLES = 32
"""A quotient up to this size is counted in one go, with a threshold for each multiple of the divisor."""
LARGE_MODULUS = 64
"""A smaller one is better served by adding up the remainders of the digits again."""
CHUNK = 3
"""The bits of the quotient that come from one remainder. They take 14 units, and the remainder about as many."""


def divide_by_constant(graph: Graph, word: Literals, divisor: int) -> tuple[list[int], list[int]]:
    """Give the quotient and the remainder, of no set width."""
    if divisor.bit_count() > 1 and not divisor & 1 and 1 << len(word) <= NARROW and is_total(graph, word):
        # The remainder of a narrow sum is one residue, into which earlier ones can be merged.
        remainder = _noted_residue(graph, word, Residue(divisor))
        return _divided(graph, word, divisor)[0], remainder
    return _divided(graph, word, divisor)


def _divided(graph: Graph, word: Literals, divisor: int) -> tuple[list[int], list[int]]:
    """The factors of two in the divisor only split the word."""
    shift = (divisor & -divisor).bit_length() - 1
    low, high, odd = list(word[:shift]), list(word[shift:]), divisor >> shift
    if odd == 1:
        return high, low
    if odd >> len(high):
        return [], list(word)
    if 1 << len(high) <= min(NARROW, MOST_MULTIPLES * odd):
        return _short_quotient(graph, high, odd, ((1 << len(high)) - 1) // odd), low + _noted_residue(
            graph, high, Residue(odd)
        )
    if odd.bit_length() + CHUNK >= NARROW.bit_length() or reduced(word_of(high), odd).span > NARROW:
        return _by_reciprocal(graph, high, odd), low + _noted_residue(graph, high, Residue(odd))
    # Long division, in which each remainder comes straight from the bits above it and so waits for no other.
    quotient = []
    for start in range(0, len(high), CHUNK):
        chunk = high[start : start + CHUNK]
        dividend = chunk + _residue(graph, high[start + CHUNK :], Residue(odd))
        quotient += _short_quotient(graph, dividend, odd, (1 << len(chunk)) - 1)
    return quotient, low + _noted_residue(graph, high, Residue(odd))


def has_remainder(graph: Graph, word: Literals, divisor: int, wanted: int) -> int:
    """Say whether a word leaves a certain remainder, without making the remainder's digits."""
    shift = (divisor & -divisor).bit_length() - 1
    low = equal(graph, word[:shift], constant(wanted, shift))
    return graph.and_((low, *_noted_residue(graph, word[shift:], Residue(divisor >> shift, wanted >> shift))))


def residue_of(graph: Graph, form: Linear, residue: Residue) -> list[int]:
    """Make the gates of a residue, for a form that is never negative."""
    modulus, wanted = residue
    if _is_narrow(small := reduced(form, modulus)):
        return _tables(graph, digits_of(graph, small, small.high.bit_length()), residue)
    if not _has_few_multiples(small, modulus):
        return _residue(graph, digits_of(graph, form, form.high.bit_length()), residue)
    if wanted is not None:
        return [graph.or_([is_zero(graph, small.plus(-value)) for value in range(wanted, small.high + 1, modulus)])]
    reached = [is_negative(graph, small.plus(-bound)) ^ 1 for bound in range(modulus, small.high + 1, modulus)]
    small.add_multiple(Linear.of(reached, repeat(1)), -modulus)
    return digits_of(graph, small.modulo(modulus.bit_length()), modulus.bit_length())


def _has_few_multiples(form: Linear, modulus: int) -> bool:
    """Say whether the remainder is best found by comparing with each multiple, and taking away those reached."""
    return form.high // modulus <= MOST_MULTIPLES and modulus >= LARGE_MODULUS


def _noted_residue(graph: Graph, word: Literals, residue: Residue) -> list[int]:
    """Note a residue if it comes straight from one sum, so that a sum in place of the word needs no digits."""
    first, notes, results = len(graph.gates), len(graph.sums), _residue(graph, word, residue)
    small, modulus = reduced(word_of(word), residue.modulus), residue.modulus
    if modulus >> len(word) or not (_is_narrow(small) or _has_few_multiples(small, modulus)):
        return results
    del graph.sums[notes:]  # this one note stands for all of its gates
    return noted(graph, first, residue, results, [Summand(1, word)])


def _short_quotient(graph: Graph, word: Literals, divisor: int, most: int) -> list[int]:
    """Count the multiples of the divisor that a short word reaches, up to `most`."""
    weights = [1 << place for place in range(len(word))]
    reached = [graph.threshold(word, weights, count * divisor) for count in range(1, most + 1)]
    return [graph.xor(reached[(1 << place) - 1 :: 1 << place]) for place in range(most.bit_length())]


def reduced(form: Linear, modulus: int) -> Linear:
    """Give a congruent form whose weights are as near to 0 as can be, and whose least value is a remainder."""
    weights = ((weight + modulus // 2) % modulus - modulus // 2 for weight in form.weights.values())
    small = Linear.of((2 * node for node in form.weights), weights, form.constant)
    return small.plus(small.low % modulus - small.low)


def _is_narrow(form: Linear) -> bool:
    return form.span <= NARROW and form.high < 2 * NARROW


def _residue(graph: Graph, word: Literals, residue: Residue) -> list[int]:
    """Add up the remainders of a word's bits, and again, until the total is narrow enough to look up."""
    modulus, wanted = residue
    if modulus >> len(word):
        remainder = list(word)
    elif _is_narrow(form := reduced(word_of(word), modulus)) or form.high.bit_length() < len(word):
        width = form.high.bit_length()
        total = sum_columns(graph, columns_of(form.weights, form.constant, width), width)
        return (_tables if _is_narrow(form) else _residue)(graph, total, residue)
    else:
        bits = modulus.bit_length()
        product = multiply(graph, constant(modulus, bits), _by_reciprocal(graph, word, modulus), bits)
        remainder = subtract(graph, word[:bits], product)[:bits]
    return remainder if wanted is None else [equal(graph, remainder, constant(wanted, wanted.bit_length()))]


def _tables(graph: Graph, total: Literals, residue: Residue) -> list[int]:
    modulus, wanted = residue
    values = [value % modulus if wanted is None else value % modulus == wanted for value in range(1 << len(total))]
    places = range(modulus.bit_length() if wanted is None else 1)
    return [graph.table(total, sum((value >> at & 1) << row for row, value in enumerate(values))) for at in places]


def _by_reciprocal(graph: Graph, word: Literals, divisor: int) -> list[int]:
    # x // d = x * ceil(2^s / d) >> s, as long as the error x * (-2^s mod d) stays below 2^s
    most = (1 << len(word)) - 1
    shift = next(s for s in range(len(word) + divisor.bit_length() + 1) if most * (-(1 << s) % divisor) < 1 << s)
    factor = -(-(1 << shift) // divisor)
    return multiply(graph, constant(factor, factor.bit_length()), word, (most * factor).bit_length())[shift:]
