"""The gates that say whether a linear form is negative, or zero.

A form that is too wide for one gate is narrowed in steps. Each step gives a new form that is negative, zero and
positive exactly where the old one is.
"""

from math import inf

from affinelogic.logic.circuit import TRUE
from affinelogic.logic.graph import Graph
from affinelogic.logic.linear import NARROW, Linear, columns_of
from affinelogic.logic.sums.digits import adder_digits, at_least, digits_of, has_two_rows

MOST_CLAMPS = 4
"""Each clamp takes a layer and very few units. Past this many, it is better to compare all the limbs at once."""
MOST_STEPS = 128
"""A clamp is a gate for each value that it lets through, and each of those reads every term."""


def is_negative(graph: Graph, form: Linear) -> int:
    # The compiler knows a chain of carries as a comparison, unless a constant is a third row of it.
    if (
        not fits_one_gate(form)
        and has_two_rows(form)
        and (form.constant in (0, -1) or len(form.weights) <= _width(form))
    ):
        return adder_digits(graph, form, _width(form))[-1]
    return at_least(graph, _narrowed(graph, form), 0) ^ 1


def is_zero(graph: Graph, form: Linear) -> int:
    if not fits_one_gate(form) and all(weight.bit_count() == 1 for weight in form.weights.values()):
        # If the positive terms are one word and the negative terms another, their bits are equal.
        left, right = ({node: sign * w for node, w in form.weights.items() if sign * w > 0} for sign in (1, -1))
        for constant in (form.constant, 0):
            a, b = columns_of(left, constant, _width(form)), columns_of(right, constant - form.constant, _width(form))
            if max(map(len, a + b)) <= 1:
                return graph.and_([graph.xor(x + y) ^ 1 for x, y in zip(a, b, strict=True)])
    form = _narrowed(graph, form)
    return graph.and_((at_least(graph, form, 0), at_least(graph, form, 1) ^ 1))


def fits_one_gate(form: Linear) -> bool:
    """Say whether the form stays near enough to 0 for one unit to compare it, or never comes near at all."""
    return form.low > 0 or form.high < 0 or max(-form.low, form.high + 1) <= NARROW


def _width(form: Linear) -> int:
    """Count the bits that hold a form in two's complement."""
    return max(-form.low, form.high).bit_length() + 1


def _narrowed(graph: Graph, form: Linear) -> Linear:
    while not fits_one_gate(form):
        form = clamped(graph, form, NARROW) or _looked_ahead(graph, form) or _compressed(graph, form)
    return form


def clamped(graph: Graph, form: Linear, reach: int, last_bound: int = 0, most_split: float = inf) -> Linear | None:
    """Give a form within `reach` that compares as this one does with each bound from 0 to the last, or None.

    A clamp may leave at most `most_split` terms in both its high and its low part.
    """
    for _ in range(MOST_CLAMPS):
        if (narrower := _clamped_once(graph, form, reach, last_bound, most_split)) is None:
            break
        form = narrower
        if max(last_bound - form.low, form.high + 1) <= reach:
            return form
    return None


def _clamped_once(graph: Graph, form: Linear, reach: int, last_bound: int, most_split: float) -> Linear | None:
    """Write a form as 2^place * high + low, and clamp `high` to the values at which `low` can still matter.

    The clamp is a count of thresholds on `high`, which the compiler makes in two units. It must halve the range.
    """
    longest = form.span.bit_length()
    for place in range(max(longest - reach.bit_length() - 1, 1), longest):
        high, low = form.split(place)
        least, most = max(-1 - low.high >> place, high.low), min((last_bound - low.low >> place) + 1, high.high)
        if max(most - high.low, high.high - least) <= reach:
            is_halved = 2 * (low.span + (most - least << place)) <= form.span
            if not is_halved or most - least > MOST_STEPS or len(high.weights.keys() & low.weights) > most_split:
                break
            low.add(TRUE, least << place)
            for bound in range(least + 1, most + 1):
                low.add(at_least(graph, high, bound), 1 << place)
            return low
    return None


def _looked_ahead(graph: Graph, form: Linear) -> Linear | None:
    """Replace each limb by two bits, which say whether it carries without a carry in, and with one.

    First each limb hands its overflow to the next, so that it carries 1 at most. That fails if the columns are tall.
    """
    columns, constant = _as_columns(form.plus(-1))  # with a carry in of 1, the same gates also tell 0 from above 0
    for size in range(NARROW.bit_length() - 2, 1, -1):
        limbs = [Linear.of((), (), (constant >> start) % (1 << size)) for start in range(0, len(columns), size)]
        for place, column in enumerate(columns):
            for literal in column:
                limbs[place // size].add(literal, 1 << place % size)
        if max(limb.high for limb in limbs) < min(NARROW - (1 << size), 1 << 2 * size):
            break
    else:
        return None
    result, overflow = Linear.of((), (), 1), list[int]()
    for place, limb in enumerate(limbs):
        incoming, overflow = overflow, [at_least(graph, limb, k + 1 << size) for k in range(limb.high >> size)]
        for literal, weight in [*((x, 1) for x in incoming), *((x, -1 << size) for x in overflow)]:
            limb.add(literal, weight)
        result.add(at_least(graph, limb, 1 << size), 1 << place)
        result.add(at_least(graph, limb, (1 << size) - 1), 1 << place)
    for literal in overflow:
        result.add(literal, 1 << len(limbs))
    return result.plus(constant >> size * len(limbs) << len(limbs))


def _compressed(graph: Graph, form: Linear) -> Linear:
    """Cut tall columns into narrow sums, and replace each by its digits. The value stays the same."""
    columns, constant = _as_columns(form)
    parts: list[tuple[Linear, int]] = []
    for place, column in enumerate(columns):
        for literal in column:
            if not parts or parts[-1][0].high + (1 << place - parts[-1][1]) >= NARROW:
                parts.append((Linear(), place))
            parts[-1][0].add(literal, 1 << place - parts[-1][1])
    result = Linear.of((), (), constant)
    for part, start in parts:
        for place, digit in enumerate(digits_of(graph, part, part.high.bit_length()), start):
            result.add(digit, 1 << place)
    return result


def _as_columns(form: Linear) -> tuple[list[list[int]], int]:
    """Write a form exactly as columns of literals, plus a constant."""
    columns = [[x for x in column if x != TRUE] for column in columns_of(form.weights, 0, form.span.bit_length() + 1)]
    return columns, form.constant - sum((x & 1) << place for place, column in enumerate(columns) for x in column)
