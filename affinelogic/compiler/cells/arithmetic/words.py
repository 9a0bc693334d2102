"""Integers computed whole, without their bits.

The bits of an integer fall into *words*: those that are functions of one earlier integer, and those that one signal
selects. Each word is offered as a cell of its own. The larger of a and b, for one, is a + relu(b - a).
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.cells.arithmetic.integers import Integer, as_rows, as_table, form_of, highest
from affinelogic.compiler.cells.arithmetic.piecewise import Piecewise, shapes_of
from affinelogic.compiler.cells.arithmetic.selected_words import offer_digits, selected_words
from affinelogic.compiler.cells.offers import Cut, Identity, Offers
from affinelogic.compiler.cells.selects import Case, cofactors, is_mux, selects_of
from affinelogic.compiler.rewriter import cut_below
from affinelogic.logic.circuit import FALSE, TRUE, Op
from affinelogic.logic.linear import Linear
from affinelogic.program.builder import Form, ProgramBuilder, added
from affinelogic.program.program import ONE

MOST_CASES, MOST_SELECTS = 128, 8
"""One cell chooses among this many words, by this many signals. Two layers of cells are smaller beyond that."""
BASE_WORDS, GATES_A_WORD = 1000, 32
"""The words behind a shifter double with each stage, so their number is limited."""
PRODUCTS_A_WORD = 4
"""A row of partial products is a word with no words behind it, so more are allowed for a circuit's ANDs."""


@dataclass(frozen=True)
class Choice:
    """A shape whose operands are, in turn, an integer from 0 up and a count that is 0 only where it is chosen."""

    penalties: tuple[int, ...]
    """Each is at least its integer's highest value."""
    offset: int

    def build(self, builder: ProgramBuilder, operands: Sequence[Form]) -> list[Form]:
        cases = zip(operands[::2], operands[1::2], self.penalties, strict=True)
        units = [builder.relu(added((1, value), (-penalty, misses))) for value, misses, penalty in cases]
        return [added((self.offset, {ONE: 1}), *((1, {unit: 1}) for unit in units))]


def offer(offers: Offers) -> None:
    """Offer cells for every integer that a cell reads. Their operands are integers too, which join the queue."""
    whole: dict[Integer, int] = {}

    def word(integer: Integer) -> int:
        if integer not in whole:
            whole[integer] = offers.new_node(integer)
            offers.add(Identity(), [{ONE: 0, whole[integer]: 1}], [offers.node_of(integer)], list)
            before, form = len(offers.made), form_of(integer)
            _offer_whole(offers, integer, whole[integer])
            if len(offers.made) == before:  # no shape fits the number type, and every node needs a cell
                offers.add(Identity(), [{ONE: form.constant} | form.weights], [whole[integer]], list(form.weights).copy)
        return whole[integer]

    for integer in selected_words(offers):
        offer_digits(offers, integer, word(integer))
    products = int((offers.circuit.ops == Op.AND).sum())
    most = BASE_WORDS + offers.circuit.gate_count // GATES_A_WORD + products // PRODUCTS_A_WORD
    for integer in offers.integers:
        form, node = form_of(integer), offers.node_of(integer)
        groups = _groups(offers, form.weights) if len(whole) < most else []
        if groups and (expansion := _expanded(offers, form)):
            expanded = offers.new_node(integer)
            offers.add(Identity(), [offers.read(expansion[0])], [expanded], _cut(offers, expanded, expansion[1].copy))
            offers.add(Identity(), [{ONE: 0, expanded: 1}], [node], list)
        if groups == [form.weights]:
            groups = []
            if highest(integer) <= offers.reach:
                word(integer)
        parts = [Linear.of((2 * bit for bit in group), group.values()) for group in groups]
        for part in parts:
            form.add_multiple(part, -1)
        readout = added((1, {ONE: form.constant} | form.weights), *((1, offers.read(part)) for part in parts))
        offers.add(Identity(), [readout], [node], list)


def _cut(offers: Offers, node: int, opened: Callable[[], set[int]]) -> Cut:
    """Give the cut for a claim that a node is its integer, which looks inside some gates."""
    gates, bits = offers.gates, offers.claims[node]

    def cut() -> list[int]:
        inside = opened()
        return sorted({literal >> 1 for literal, _ in bits}.union(cut_below(gates, inside)) - inside)

    return cut


def _expanded(offers: Offers, form: Linear) -> tuple[Linear, set[int]] | None:
    """Put each sum in the place of its digits, if the form has them all or all but the lowest. Say what that opened."""
    functions, members = offers.functions, defaultdict[int, list[tuple[int, int]]](list)
    for bit in form.weights:
        for place, function in functions.of_node.get(bit, {}).items():
            members[place] += [(bit, function.table)] * (not function.beside)
    result, opened = Linear(), set[int]()
    result.add_multiple(form, 2)  # without its lowest digit, a sum may count half
    for place, digits in members.items():
        terms = tuple((2 * form.weights[bit], table) for bit, table in digits)
        line = _line(terms, functions.sizes[place]) if len(terms) > 1 and opened.isdisjoint(dict(digits)) else None
        if line and (low := functions.low_bit(place) if line[2] else FALSE) is not None:
            for bit, _ in digits:
                result.add(2 * bit, -2 * form.weights[bit])
            for literal, weight in [
                (TRUE, line[0]),
                *((x, line[1] * w) for x, w in functions.integers[place]),
                (low, line[2]),
            ]:
                result.add(literal, weight)
            opened |= functions.between(dict(digits), place) | {low >> 1} - {
                0,
                *(x >> 1 for x, _ in functions.integers[place]),
            }
    if not opened or any(weight & 1 for weight in result.weights.values()):
        return None
    halves = (weight // 2 for weight in result.weights.values())
    return Linear.of((2 * bit for bit in result.weights), halves, result.constant // 2), opened


@lru_cache(maxsize=1 << 14)
def _line(terms: tuple[tuple[int, int], ...], size: int) -> tuple[int, int, int] | None:
    """Write weighted tables as a + b * t + c * (t mod 2), if they are that with b other than 0."""
    if size <= 3:
        return None
    values, t = _values((0, 0, terms, -1), size), np.arange(size)
    a, b = int(values[0]), int(values[2] - values[0]) // 2
    c = int(values[1]) - a - b
    return (a, b, c) if b and np.array_equal(values, a + b * t + c * (t & 1)) else None


def _groups(offers: Offers, weights: dict[int, int]) -> list[dict[int, int]]:
    """Split some weighted nodes into words, the largest first, and leave out those that are in none."""
    members: dict[tuple[bool, int], list[int]] = defaultdict(list)
    for node in (left := dict.fromkeys(weights)):
        for place, function in offers.functions.of_node.get(node, {}).items():
            members[True, place] += [node] * (not function.beside)
        for select in () if node in offers.tabulated else selects_of(offers.gates[node]):
            members[False, select].append(node)
    groups, places = [], []

    def rank(key: tuple[bool, int]) -> tuple[int, ...]:
        """Of equal words, take those of the busier select first, so that the rows of a product belong to one factor."""
        return (-len(members[key]), 0) if key[0] else (-len(members[key]), 1, -offers.uses[key[1]], key[1])

    for key in sorted((key for key in members if len(members[key]) > 1), key=rank):
        group = [node for node in members[key] if node in left]
        if len(group) > 1:
            group += [key[1]] * (not key[0] and key[1] in left)
            groups.append(group)
            places.append(key[1] if key[0] else None)
            for node in group:
                del left[node]
    words = [{node: weights[node] for node in group} for group in groups]
    for word, source in zip(words, places, strict=True):
        # Where two values have the same lowest digit, the choice between them has no gate for it.
        if any(is_mux(offers.gates[node]) for node in word):
            least = min(map(abs, word.values()))
            lowest = [x for x in left if 2 * abs(weights[x]) == least and offers.gates[x].op == Op.SUM_BIT]
            if source is not None:
                word.update(_lowest_digit(offers, word, source, weights))
            elif lowest:
                word[lowest[0]] = weights[lowest[0]]
                del left[lowest[0]]
    return [{node: weight for node, weight in word.items() if weight} for word in words]


def _lowest_digit(offers: Offers, word: dict[int, int], place: int, nodes: Iterable[int]) -> dict[int, int]:
    """Give the weight of an integer's lowest digit that leaves a word of its functions the fewest breakpoints.

    Several words of a sum may share that digit, so the weight that it has there says nothing.
    """
    functions, size = offers.functions, offers.functions.sizes[place]
    odd = as_table(np.arange(size) & 1)
    digits = (x for x in (*word, *nodes, (functions.low_bit(place) or 0) >> 1) if x and not is_mux(offers.gates[x]))
    if not (low := next((x for x in digits if functions.adopt(x, place) in (odd, odd ^ (1 << size) - 1)), 0)):
        return {}
    terms = tuple((weight, functions.table(node, place) or 0) for node, weight in word.items() if node != low)
    rest, digit = _values((0, 0, terms, -1), size), as_rows([functions.table(low, place) or 0], size)[0]
    half = min(abs(weight) for weight, _ in terms) // 2
    return {low: min((word.get(low, 0), half, -half), key=lambda x: np.count_nonzero(np.diff(rest + x * digit, 2)))}


def _offer_whole(offers: Offers, integer: Integer, node: int) -> None:
    form, functions = form_of(integer), offers.functions
    for place in functions.of_node.get(integer[-1][0] >> 1, ()):
        if all(functions.table(bit, place) is not None for bit in form.weights):
            terms = [(weight, functions.table(bit, place) or 0) for bit, weight in form.weights.items()]
            _offer_function(offers, node, place, (0, form.constant, tuple(terms), -1), None, form.weights)
    cases, opened = [Case((), form)], set[int]()
    while (split := cofactors(offers.gates, cases, opened)) and len(split) <= MOST_CASES:
        if len(cases) == 1:
            _offer_difference(offers, node, split, opened.copy())
        cases = split
        _offer_choice(offers, node, cases, opened.copy())
        # A word that something else reads is there anyway, so nothing is gained by looking through it.
        is_tree = any(all(offers.uses[bit] == 1 for bit in case.value.weights) for case in cases if case.value.weights)
        if not is_tree or max(len(case.cube) for case in cases) == MOST_SELECTS:
            break


def _offer_choice(offers: Offers, node: int, cases: list[Case], opened: set[int]) -> None:
    """Offer a unit for each case: relu(value - penalty * the selects that are wrong for it)."""
    offset = min(case.value.low for case in cases)
    cases = [case for case in cases if case.value.high > offset]
    penalties = tuple(1 << (case.value.high - offset - 1).bit_length() for case in cases)
    if all(penalty * len(case.cube) <= offers.reach for penalty, case in zip(penalties, cases, strict=True)):
        operands = []
        for cube, value in cases:
            misses = Linear.of([literal ^ 1 for literal in cube], [1] * len(cube))
            operands += [added((1, offers.read(value)), (-offset, {ONE: 1})), {ONE: misses.constant} | misses.weights]
        offers.add(Choice(penalties, offset), operands, [node], _cut(offers, node, opened.copy))


def _offer_difference(offers: Offers, node: int, cases: list[Case], opened: set[int]) -> None:
    """Where the select and the difference of the two cases are functions of one integer, so is their product."""
    functions, ((_, if_zero), ((select,), if_one)) = offers.functions, cases
    for place in functions.of_node.get(select >> 1, ()):
        if (where := functions.table(select >> 1, place)) is None:
            continue
        # Start from the case that holds where the integer is least, so that a minimum and a maximum share their ReLU.
        first, other, where = (if_one, if_zero, ~where) if where & 1 else (if_zero, if_one, where)
        difference = Linear()
        difference.add_multiple(other, 1)
        difference.add_multiple(first, -1)
        tables = {bit: table for bit in difference.weights if (table := functions.table(bit, place)) is not None}
        if len(tables) < len(difference.weights):  # the integer's own bits then count as the integer
            tables = {bit: table for bit, table in tables.items() if place in functions.of_node.get(bit, ())}
        rest = {bit: weight for bit, weight in difference.weights.items() if bit not in tables}
        form = Linear.of([2 * bit for bit in rest], rest.values(), difference.constant)
        if line := _as_line(form, functions.integers[place], where % (1 << functions.sizes[place])):
            slope, offset, start = line
            start.add_multiple(first, 1)
            terms = tuple((difference.weights[bit], table) for bit, table in tables.items())
            _offer_function(offers, node, place, (slope, offset, terms, where), start, [select >> 1, *tables], opened)


def _as_line(form: Linear, integer: Integer, where: int) -> tuple[int, int, Linear] | None:
    """Write a form as slope * t + offset + rest, at the values of t in a table. At the other values the rest is 0.

    The smaller of two words lacks the top digits of the longer. Those are 0 wherever it is chosen, and so make no odds.
    """
    top, (lightest, least) = highest(integer), min(integer, key=lambda term: term[1])
    slope = form.weights.get(lightest >> 1, 0) * (-1 if lightest & 1 else 1) // least
    left, rest = form.plus(0), Linear()
    left.add_multiple(form_of(integer), -slope)
    for literal, weight in integer:
        if not (excess := left.weights.get(literal >> 1, 0) * (-1 if literal & 1 else 1)):
            continue
        # A term is 0 while t is below its weight, and 1 once the other terms can't make up t.
        zeros, ones = (1 << weight) - 1, (2 << top) - (2 << top - weight)
        for bit, sign, settled in (literal, 1, zeros), (literal ^ 1, -1, ones):
            if not where & ~settled or where | settled == (2 << top) - 1:
                left.add(bit, -sign * excess)
                rest.add(bit, sign * excess * bool(where & ~settled))
                break
    return None if left.weights else (slope, left.constant, rest)


Recipe = tuple[int, int, tuple[tuple[int, int], ...], int]
"""A function of t: a slope, an offset and weighted tables of bits, all times a last table of bits (-1 for none)."""


def _offer_function(
    offers: Offers,
    node: int,
    place: int,
    recipe: Recipe,
    plus: Linear | None,
    roots: Iterable[int],
    opened: Iterable[int] = (),
) -> None:
    functions, nodes = offers.functions, list(roots)
    operands = [{ONE: 0, offers.node_of(functions.integers[place]): 1}, *([offers.read(plus)] if plus else [])]
    cut = _cut(offers, node, lambda: functions.between(nodes, place) | set(opened))
    for shape in _shapes(recipe, functions.sizes[place], offers.reach):
        offers.add(shape, operands, [node], cut)


@lru_cache(maxsize=1 << 14)
def _shapes(recipe: Recipe, size: int, reach: int) -> list[Piecewise]:
    return [shape for shape in shapes_of(_values(recipe, size)[None]) if shape.reach <= reach]


def _values(recipe: Recipe, size: int) -> NDArray[np.int64]:
    slope, offset, terms, where = recipe
    rows = as_rows([where % (1 << size), *(table for _, table in terms)], size)
    return rows[0] * (offset + slope * np.arange(size) + np.array([w for w, _ in terms], np.int64) @ rows[1:])
