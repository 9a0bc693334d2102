"""The gates that give the binary digits of a linear form, in two's complement."""

from collections import Counter

from affinelogic.logic.arithmetic import add_columns
from affinelogic.logic.circuit import FALSE, TRUE
from affinelogic.logic.graph import Graph
from affinelogic.logic.linear import NARROW, Linear, columns_of

MOST_LIMBS = 3
"""Each limb takes a layer. A sum that needs more is added in columns, where the carries don't wait for each other.
Unless its weights are powers of two, columns are already smaller than three limbs."""


def digits_of(graph: Graph, form: Linear, width: int) -> list[int]:
    """Make the low digits of a form: whole if it is narrow, in limbs if it is a little wider, else with adders."""
    if form.span <= NARROW:
        return _narrow_digits(graph, form, width)
    return (not has_two_rows(form) and _limb_digits(graph, form, width)) or adder_digits(graph, form, width)


def adder_digits(graph: Graph, form: Linear, width: int) -> list[int]:
    """Make the low digits of a form with full adders."""
    place = top_place(form)
    count = min(place + 1, width)
    digits = add_columns(graph, columns_of(form.weights, form.constant - (form.low >> place << place), count), count)
    return digits if width <= place else digits[:-1] + top_digits(form, digits[-1], width)


def has_two_rows(form: Linear) -> bool:
    """Say whether one ripple adder with a carry in can add the form up."""
    heights: Counter[int] = Counter()
    for weight in map(abs, form.weights.values()):
        signed_digits = (3 * weight ^ weight) >> 1  # where its non-adjacent form is not 0
        if signed_digits.bit_count() > 2:
            return False
        heights.update({signed_digits & -signed_digits, 1 << signed_digits.bit_length() - 1})
    return all(height <= 2 + (column == 1) for column, height in heights.items())


def top_place(form: Linear) -> int:
    """Find the lowest place from which the digits of a form have at most two patterns."""
    place = max(form.span.bit_length() - 1, 0)
    return place + ((form.high >> place) - (form.low >> place) > 1)


def top_bound(form: Linear) -> int:
    """Give the least value that has the second of those patterns."""
    place = top_place(form)
    return (form.low >> place) + 1 << place


def top_digits(form: Linear, reached: int, width: int) -> list[int]:
    """Give the digits from `top_place` up, given a literal that says whether the form has reached `top_bound`."""
    changed = form.low ^ top_bound(form)
    return [(form.low >> at & 1) ^ reached * (changed >> at & 1) for at in range(top_place(form), width)]


def at_least(graph: Graph, form: Linear, bound: int) -> int:
    """Compare a form with a constant in one gate."""
    return graph.threshold([2 * node for node in form.weights], form.weights.values(), bound - form.constant)


def _narrow_digits(graph: Graph, form: Linear, width: int) -> list[int]:
    """Make each digit as one gate."""
    terms, least, wires = form.positive_terms(), form.low, list[int]()
    while len(wires) < width:  # a column with one bit carries nothing
        odd = [literal for literal, weight in terms.items() if weight & 1] + [TRUE] * (least & 1)
        if len(odd) > 1 or (odd and terms.get(odd[0], 1) > 1):
            break
        wires.append(odd[0] if odd else FALSE)
        terms, least = {literal: weight >> 1 for literal, weight in terms.items() if weight > 1}, least >> 1
    form, width = Linear.of(terms, terms.values(), least), width - len(wires)
    if width <= 1:
        return wires + [graph.xor([literal for literal, weight in terms.items() if weight & 1]) ^ least & 1] * width
    if form.span <= 3:
        return wires + adder_digits(graph, form, width)
    place = top_place(form)
    operands = terms | ({TRUE: offset} if (offset := least % (1 << place)) else {})
    digits = [graph.sum_bit(operands, operands.values(), digit) for digit in range(min(place, width))]
    reached = at_least(graph, form, top_bound(form)) if width > place else FALSE
    return wires + digits + top_digits(form, reached, width)


def _limb_digits(graph: Graph, form: Linear, width: int) -> list[int]:
    """Add up the low columns as one narrow form, and hand its carries to the rest. Gives [] if limbs are too many."""
    digits: list[int] = []
    is_sparse = all(weight.bit_count() == 1 for weight in form.weights.values())
    for _ in range(MOST_LIMBS - 1 if is_sparse else 1):
        places = range(1, min(NARROW.bit_length(), width - len(digits)))
        if not (place := max((at for at in places if form.split(at)[1].span <= NARROW), default=0)):
            break
        form, low = form.split(place)
        form.add(TRUE, low.low >> place)
        low.add(TRUE, -(low.low >> place << place))
        limb = _narrow_digits(graph, low, min(max(low.high.bit_length(), place), width - len(digits)))
        digits += limb[:place]
        for at, carry in enumerate(limb[place:]):
            form.add(carry, 1 << at)
        if (form := form.modulo(width - len(digits))).span <= NARROW:
            return digits + _narrow_digits(graph, form, width - len(digits))
    return []
