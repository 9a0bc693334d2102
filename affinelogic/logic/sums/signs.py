"""The gates that say whether a linear form is negative, or zero."""

from affinelogic.logic.circuit import TRUE
from affinelogic.logic.graph import Graph
from affinelogic.logic.linear import NARROW, Linear, columns_of
from affinelogic.logic.sums.digits import adder_digits, at_least, has_two_rows

MOST_CLAMPS = 4
"""Each clamp takes a layer. A form that needs more is added in columns, where carries don't wait for each other."""
MOST_STEPS = 128
"""A clamp is a gate for each value that it lets through, and each of those reads every term."""


def is_negative(graph: Graph, form: Linear) -> int:
    if narrow := _narrowed(graph, form):
        return at_least(graph, narrow, 0) ^ 1
    return adder_digits(graph, form, max(-form.low, form.high).bit_length() + 1)[-1]


def is_zero(graph: Graph, form: Linear) -> int:
    if narrow := _narrowed(graph, form):
        return graph.and_((at_least(graph, narrow, 0), at_least(graph, narrow, 1) ^ 1))
    width = max(-form.low, form.high).bit_length()
    # If the positive terms are one word and the negative terms another, their bits are equal.
    terms = form.positive_terms()
    for constant in (form.constant, 0):
        left = columns_of({x >> 1: weight for x, weight in terms.items() if not x & 1}, constant, width)
        right = columns_of({x >> 1: weight for x, weight in terms.items() if x & 1}, constant - form.constant, width)
        if all(weight.bit_count() == 1 for weight in terms.values()) and max(map(len, left + right)) <= 1:
            return graph.and_([graph.xor(x + y) ^ 1 for x, y in zip(left, right, strict=True)])
    return graph.or_(adder_digits(graph, form, width)) ^ 1


def fits_one_gate(form: Linear) -> bool:
    """Say whether the form stays near enough to 0 for one unit to compare it, or never comes near at all."""
    return form.low > 0 or form.high < 0 or max(-form.low, form.high + 1) <= NARROW


def _narrowed(graph: Graph, form: Linear) -> Linear | None:
    """Find a form that fits one gate, and that is negative, zero and positive exactly where the given one is."""
    if not fits_one_gate(form) and has_two_rows(form):
        return None  # the compiler compares the limbs of two words all at once
    for _ in range(MOST_CLAMPS):
        if not fits_one_gate(form):
            form = _clamped(graph, form)
    return form if fits_one_gate(form) else None


def _clamped(graph: Graph, form: Linear) -> Linear:
    """Write a form as 2^place * high + low, and clamp `high` to the values at which `low` can still matter.

    The clamp is a count of thresholds on `high`, which the compiler makes in two units. If there is no such way to
    halve the range, the form comes back as it is.
    """
    longest = form.span.bit_length()
    for place in range(max(longest - NARROW.bit_length() - 1, 1), longest):
        high, low = form.split(place)
        least, most = max(-1 - low.high >> place, high.low), min((-low.low >> place) + 1, high.high)
        if max(most - high.low, high.high - least) <= NARROW:
            if most - least > MOST_STEPS or 2 * (low.span + (most - least << place)) > form.span:
                break
            low.add(TRUE, least << place)
            for bound in range(least + 1, most + 1):
                low.add(at_least(graph, high, bound), 1 << place)
            return low
    return form
