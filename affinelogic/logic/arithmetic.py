"""Arithmetic on words of literals, least significant first. Words are unsigned, and may differ in width.

The gates are the textbook's. Each sum is also noted in the graph, so that `sums/collect.py` can keep it as an integer.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from affinelogic.logic.circuit import FALSE, TRUE
from affinelogic.logic.graph import EXACT, Addition, Graph, Residue, Result, Sum, Summand
from affinelogic.logic.linear import NARROW, significant

Literals = Sequence[int]


def constant(value: int, width: int) -> list[int]:
    """The low bits of an integer, in two's complement."""
    return [value >> index & 1 for index in range(width)]


def resize(word: Literals, width: int, signed: bool = False) -> list[int]:
    """Drop the high bits, or extend with zeros or with the sign."""
    return [*word[:width], *[word[-1] if signed and word else FALSE] * (width - len(word))]


def invert(word: Literals) -> list[int]:
    return [literal ^ 1 for literal in word]


def value_of(word: Literals) -> int | None:
    """Give the unsigned value of a word of constants, or None for any other word."""
    return None if max(word, default=FALSE) > TRUE else sum(bit << place for place, bit in enumerate(word))


def noted(
    graph: Graph,
    first_node: int,
    result: Result | Residue,
    results: list[int],
    summands: Iterable[Summand],
    is_choice: bool = False,
    is_exact: bool = False,
) -> list[int]:
    """Note a sum, unless its results are mere inputs. Its gates may all be shared with earlier sums."""
    if max(results, default=FALSE) >> 1 > len(graph.inputs):
        copies = [Summand(factor, tuple(word), signed) for factor, word, signed in summands if any(word)]
        graph.sums.append(Sum(result, tuple(results), copies, first_node, is_choice, is_exact))
    return results


def remember(graph: Graph, total: Summand, summands: Iterable[Summand], width: int = EXACT) -> None:
    """Keep how a word was made, in case it is later chosen against one of its summands."""
    if max(total.word, default=FALSE) > TRUE:
        total, *copies = (Summand(factor, tuple(word), signed) for factor, word, signed in (total, *summands))
        graph.additions.setdefault(total.word[0], []).append(Addition(total, copies, width))


def _ripple(graph: Graph, a: Literals, b: Literals, carry: int) -> list[int]:
    total = []
    for x, y in zip_longest(a, b, fillvalue=FALSE):
        total.append(graph.xor((x, y, carry)))
        carry = graph.majority(x, y, carry)
    return [*total, carry]


def add(graph: Graph, a: Literals, b: Literals, carry: int = FALSE) -> list[int]:
    """a + b + carry, one bit wider than the wider operand."""
    first, summands = len(graph.gates), [Summand(1, a), Summand(1, b), Summand(1, [carry])]
    total = graph.own_digits(_ripple(graph, a, b, carry), first)
    remember(graph, Summand(1, total), summands[: 3 if carry else 2])
    return noted(graph, first, Result.DIGITS, total, summands)


def subtract(graph: Graph, a: Literals, b: Literals) -> list[int]:
    """a - b in two's complement, one bit wider than the wider operand. That top bit is the borrow."""
    first, summands = len(graph.gates), [Summand(1, a), Summand(-1, b)]
    *difference, carry = _ripple(graph, a, invert(resize(b, max(len(a), len(b)))), TRUE)
    total = graph.own_digits([*difference, carry ^ 1], first)
    remember(graph, Summand(1, total, True), summands)
    return noted(graph, first, Result.DIGITS, total, summands)


def sum_columns(graph: Graph, columns: Sequence[Literals], width: int) -> list[int]:
    """The low `width` bits of a sum in which each literal of column i counts 2^i."""
    first = len(graph.gates)
    summands = [Summand(1 << place, [literal]) for place, column in enumerate(columns) for literal in column]
    total = graph.own_digits(add_columns(graph, columns, width), first)
    return noted(graph, first, Result.DIGITS, total, summands)


def add_columns(graph: Graph, columns: Iterable[Literals], width: int) -> list[int]:
    """Make the full adders of `sum_columns`, without a note."""
    total: list[int] = []
    carries: list[int] = []
    remaining = iter(columns)
    for _ in range(width):
        waiting = deque(literal for literal in (*next(remaining, ()), *carries) if literal != FALSE)
        carries = []
        while len(waiting) > 1:
            operands = waiting.popleft(), waiting.popleft(), waiting.popleft() if waiting else FALSE
            waiting.append(graph.xor(operands))
            carries.append(graph.majority(*operands))
        total.append(waiting[0] if waiting else FALSE)
    return total


def multiply(graph: Graph, a: Literals, b: Literals, width: int) -> list[int]:
    """The low `width` bits of a * b. For a signed product, first extend both operands to that width."""
    columns: list[list[int]] = [[] for _ in range(width)]
    rows = []
    for i, x in enumerate(a[:width]):
        if x != FALSE:
            rows.append(Summand(1 << i, [graph.and_((x, y)) for y in b[: width - i]]))
            for column, product in zip(columns[i:], rows[-1].word, strict=False):
                column.append(product)
    for factor, word in ((value_of(a), b), (value_of(b), a)):
        rows = [Summand(factor, word)] if factor else rows
    first = len(graph.gates)
    return noted(graph, first, Result.DIGITS, add_columns(graph, columns, width), rows)


def divide(graph: Graph, a: Literals, b: Literals) -> tuple[list[int], list[int]]:
    """Quotient and remainder, both as wide as a. Dividing by zero gives all ones, and leaves a."""
    if divisor := value_of(b):
        from affinelogic.logic.sums.division import divide_by_constant

        results = divide_by_constant(graph, significant(a), divisor)
        return resize(results[0], len(a)), resize(results[1], len(a))
    graph.divided.append((tuple(significant(a)), tuple(significant(b))))
    quotient = []
    remainder: list[int] = []
    for literal in reversed(a):
        remainder = [literal, *remainder]
        # This is not noted as a sum: as a chain of carries, each step merges with the next.
        *difference, fits = _ripple(graph, remainder, invert(resize(b, max(len(remainder), len(b)))), TRUE)
        quotient.append(fits)
        remainder = mux(graph, fits ^ 1, remainder, difference[: len(remainder)])
    return quotient[::-1], remainder


def popcount(graph: Graph, word: Literals) -> list[int]:
    return sum_columns(graph, [word], len(word).bit_length())


def less(graph: Graph, a: Literals, b: Literals, signed: bool = False) -> int:
    """Whether a < b: the borrow of a - b."""
    width = max(len(a), len(b))
    a, b = resize(a, width, signed), resize(b, width, signed)
    first, summands = len(graph.gates), [Summand(1, tuple(a), signed), Summand(-1, tuple(b), signed)]
    if signed and width:
        a[-1], b[-1] = a[-1] ^ 1, b[-1] ^ 1  # adding 2^(width - 1) to both makes them unsigned
    borrow = FALSE
    for x, y in zip(a, b, strict=True):
        borrow = graph.majority(x ^ 1, y, borrow)
    if width <= NARROW.bit_length() and borrow > TRUE and borrow >> 1 in (a[-1] >> 1, b[-1] >> 1):
        borrow = graph.own_test(borrow)
    return noted(graph, first, Result.NEGATIVE, [borrow], summands)[0]


def equal(graph: Graph, a: Literals, b: Literals, signed: bool = False) -> int:
    """Whether a = b. Signed words must be of one width."""
    first, summands = len(graph.gates), [Summand(1, a, signed), Summand(-1, b, signed)]
    same = graph.and_([graph.xor(pair) ^ 1 for pair in zip_longest(a, b, fillvalue=FALSE)])
    return noted(graph, first, Result.ZERO, [same], summands)[0]


def mux(graph: Graph, select: int, if_true: Literals, if_false: Literals) -> list[int]:
    return [graph.mux(select, x, y) for x, y in zip_longest(if_true, if_false, fillvalue=FALSE)]


def choose(graph: Graph, index: Literals, options: Sequence[Literals]) -> list[int]:
    """`options[index]`, or zero where the index is past the end."""
    level = [list(option) for option in options]
    for select in index:
        level = [mux(graph, select, odd, even) for even, odd in zip_longest(level[::2], level[1::2], fillvalue=())]
    return resize(level[0], max(map(len, options)))


def shift_right(graph: Graph, word: Literals, amount: Literals, fill: int = FALSE) -> list[int]:
    """A barrel shifter that keeps the width. `fill` enters at the top."""
    width = len(word)
    stages = max(width - 1, 0).bit_length()
    for stage, select in enumerate(amount[:stages]):
        word = mux(graph, select, [*word[1 << stage :], *[fill] * (1 << stage)], word)
    return mux(graph, graph.or_(amount[stages:]), [fill] * width, word)


def shift_left(graph: Graph, word: Literals, amount: Literals, fill: int = FALSE) -> list[int]:
    """A barrel shifter that keeps the width. `fill` enters at the bottom."""
    return shift_right(graph, word[::-1], amount, fill)[::-1]


def rotate_right(graph: Graph, word: Literals, amount: Literals) -> list[int]:
    rotated = list(word)
    for stage, select in enumerate(amount):
        step = pow(2, stage, len(word))
        rotated = mux(graph, select, rotated[step:] + rotated[:step], rotated)
    return rotated
