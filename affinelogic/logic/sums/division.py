"""Dividing an unsigned word by a constant, in a few sums instead of a subtraction for each bit."""

from affinelogic.logic.arithmetic import Literals, constant, multiply, subtract, sum_columns
from affinelogic.logic.circuit import TRUE
from affinelogic.logic.graph import Graph
from affinelogic.logic.linear import NARROW, Linear, columns_of

MOST_MULTIPLES = 32
"""A quotient up to this size is counted in one go, with a threshold for each multiple of the divisor."""
CHUNK = 3
"""The bits of the quotient that come from one remainder. They take 14 units, and the remainder about as many."""


def divide_by_constant(graph: Graph, word: Literals, divisor: int) -> tuple[list[int], list[int]]:
    """Give the quotient and the remainder, of no set width."""
    shift = (divisor & -divisor).bit_length() - 1
    low, high, odd = list(word[:shift]), list(word[shift:]), divisor >> shift
    if odd == 1:
        return high, low
    if odd >> len(high):
        return [], list(word)
    if 1 << len(high) <= min(NARROW, MOST_MULTIPLES * odd):
        return _short_quotient(graph, high, odd, ((1 << len(high)) - 1) // odd), low + _remainder(graph, high, odd)
    if odd.bit_length() + CHUNK >= NARROW.bit_length() or sum(map(abs, _residues(len(high), odd))) > NARROW:
        return _by_reciprocal(graph, high, odd), low + _remainder(graph, high, odd)
    # Long division, in which each remainder comes straight from the bits above it and so waits for no other.
    quotient = []
    for start in range(0, len(high), CHUNK):
        chunk = high[start : start + CHUNK]
        dividend = chunk + _remainder(graph, high[start + CHUNK :], odd)
        quotient += _short_quotient(graph, dividend, odd, (1 << len(chunk)) - 1)
    return quotient, low + _remainder(graph, high, odd)


def _short_quotient(graph: Graph, word: Literals, divisor: int, most: int) -> list[int]:
    """Count the multiples of the divisor that a short word reaches, up to `most`."""
    weights = [1 << place for place in range(len(word))]
    reached = [graph.threshold(word, weights, count * divisor) for count in range(1, most + 1)]
    return [graph.xor(reached[(1 << place) - 1 :: 1 << place]) for place in range(most.bit_length())]


def _residues(count: int, modulus: int) -> list[int]:
    """Give the weight of each bit modulo an odd number, as near to 0 as can be."""
    return [(pow(2, place, modulus) + modulus // 2) % modulus - modulus // 2 for place in range(count)]


def _remainder(graph: Graph, word: Literals, modulus: int) -> list[int]:
    if modulus >> len(word):
        return list(word)
    form = Linear.of(word, _residues(len(word), modulus))
    form.add(TRUE, -(form.low // modulus) * modulus)
    width, bits = form.high.bit_length(), (modulus - 1).bit_length()
    is_narrow = form.high - form.low <= NARROW and form.high < 2 * NARROW
    if not is_narrow and width >= len(word):
        product = multiply(graph, constant(modulus, bits), _by_reciprocal(graph, word, modulus), bits)
        return subtract(graph, word[:bits], product)[:bits]
    total = sum_columns(graph, columns_of(form.weights, form.constant, width), width)
    if not is_narrow:
        return _remainder(graph, total, modulus)
    tables = [sum((value % modulus >> place & 1) << value for value in range(1 << width)) for place in range(bits)]
    return [graph.table(total, table) for table in tables]


def _by_reciprocal(graph: Graph, word: Literals, divisor: int) -> list[int]:
    # x // d = x * ceil(2^s / d) >> s, as long as the error x * (-2^s mod d) stays below 2^s
    most = (1 << len(word)) - 1
    shift = next(s for s in range(len(word) + divisor.bit_length() + 1) if most * (-(1 << s) % divisor) < 1 << s)
    factor = -(-(1 << shift) // divisor)
    return multiply(graph, constant(factor, factor.bit_length()), word, (most * factor).bit_length())[shift:]
