"""Collect the sums that a graph has noted, so that its circuit keeps integers instead of their bits.

`arithmetic.py` builds textbook gates, and notes the sum that they stand for. Here a sum that only other sums read is
substituted into them, so `3*a + 5*b > 7*c` becomes one linear form with an exact range. A narrow form then becomes
a `THRESHOLD` gate, or a `SUM_BIT` gate for each digit that something reads. A wide one is added in columns.

A named signal is never looked across, since the user may want to force it.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from affinelogic.logic import arithmetic
from affinelogic.logic.circuit import FALSE, TRUE
from affinelogic.logic.graph import Graph, Result, Sum, Summand
from affinelogic.logic.linear import Linear, columns_of, significant

NARROW = 1 << 11
"""The default precision holds a form of this range in one unit. The compiler splits it for a narrower type."""
LEAST_SAVING = 0.1
"""Wide sums of one width keep their gates unless this share of their terms merges. The compiler finds such trees of
adders itself, and shares the partial sums."""
LONG_FORM = 256
"""A longer form is taken over by its only reader instead of copied, so that a long loop takes linear time."""
EXACT = 1 << 30
"""A number of bits that stands for no modulus at all."""


class Match(NamedTuple):
    """A word holds the lowest `length` digits of a sum, above `shift` zeros."""

    sum: int
    length: int
    shift: int


class Collector:
    """Copies the cones of some literals into a new graph. `images` starts with the new literal of each input node."""

    def __init__(self, old: Graph, new: Graph, images: dict[int, int], roots: Sequence[int], named: Iterable[int]):
        self.old, self.new, self.images = old, new, images | {0: FALSE}
        self.changed = False
        """Whether any sum got other gates than it had."""
        self._named = {literal >> 1 for literal in named}
        live = self._cone(roots)
        self._widths = [_live_width(each, live) for each in old.sums]
        self._owners = {
            literal >> 1: index
            for index, each in enumerate(old.sums)
            for literal in each.results
            if literal >> 1 >= each.first_node and self._widths[index]
        }
        self._summands, self._matches = self._matched()
        self._word_readers: Counter[int] = Counter()
        self._read_by_gates: set[int] = set()
        self._forms: dict[int, Linear] = {}
        self._leaves: dict[int, int] = {}
        """How many literals went into each form, or 0 if it is not just words of one width added up."""
        self._built: set[int] = set()
        self._read_as_bits = self._find_readers(roots)
        for index in sorted(self._read_as_bits | self._word_readers.keys()):
            self._forms[index] = self._form(index)
            if index in self._read_as_bits:
                self._build(index)

    def images_of(self, literals: Sequence[int]) -> list[int]:
        """Give the new literals that equal some old ones, copying the gates that they need."""
        images = self.images
        for node in sorted(self._cone(literals)):
            gate = self.old.gates[node]
            images[node] = self.new.like(gate, [images[x >> 1] ^ (x & 1) for x in gate.fanins])
        return [images[literal >> 1] ^ (literal & 1) for literal in literals]

    def _cone(self, literals: Iterable[int]) -> set[int]:
        """Find the nodes without an image that some literals depend on."""
        gates, images, found, pending = self.old.gates, self.images, set(), list(literals)
        while pending:
            node = pending.pop() >> 1
            if node not in found and node not in images:
                found.add(node)
                pending += gates[node].fanins
        return found

    def _matched(self) -> tuple[list[list[Summand]], list[list[Match | None]]]:
        """Cut each summand to the bits that matter, and find the earlier sum whose digits it is."""
        tops: dict[int, tuple[int, int]] = {}
        summands, matches = [], []
        for index, (each, width) in enumerate(zip(self.old.sums, self._widths, strict=True)):
            summands.append([_cut(summand, width) for summand in each.summands] if width else [])
            matches.append([self._match(summand.word, tops) for summand in summands[-1]])
            if each.result == Result.DIGITS and width:
                given = {literal >> 1 for summand in each.summands for literal in summand.word}
                for length, literal in enumerate(each.results[:width], 1):
                    if literal > TRUE and literal >> 1 in self._named and literal >> 1 not in given:
                        break
                    if literal > TRUE and literal >> 1 not in given:
                        tops.setdefault(literal, (index, length))
        return summands, matches

    def _match(self, word: Sequence[int], tops: dict[int, tuple[int, int]]) -> Match | None:
        stop = len(word)
        while stop > 1 and word[stop - 1] == word[stop - 2]:  # an extended sign
            stop -= 1
        if not stop or word[stop - 1] not in tops:
            return None
        index, length = tops[word[stop - 1]]
        shift = stop - length
        is_same = shift >= 0 and tuple(word[shift:stop]) == self.old.sums[index].results[:length]
        return Match(index, length, shift) if is_same and not any(word[:shift]) else None

    def _find_readers(self, roots: Sequence[int]) -> set[int]:
        """Find the sums whose bits are needed, and count the readers of each as a word."""
        seen: set[int] = set()
        as_bits, entered = set[int](), set[int]()
        pending, sums = [(literal >> 1, False) for literal in roots], list[int]()
        while pending or sums:
            if sums:
                if (index := sums.pop()) not in entered:
                    entered.add(index)
                    for summand, match in zip(self._summands[index], self._matches[index], strict=True):
                        pending += [] if match else [(literal >> 1, True) for literal in summand.word]
                        sums += [match.sum] if match else []
                        self._word_readers.update([match.sum] if match else [])
                continue
            node, by_gate = pending.pop()
            if node in self._owners:
                as_bits.add(self._owners[node])
                sums.append(self._owners[node])
                self._read_by_gates.update([self._owners[node]] * by_gate)
            elif node not in seen:
                seen.add(node)
                pending += [(literal >> 1, True) for literal in self.old.gates[node].fanins]
        return as_bits

    def _form(self, index: int) -> Linear:
        """Work out a form that is congruent to a sum in as many bits as are read of it."""
        form, leaves, is_plain = Linear(), 0, True
        for summand, match in zip(self._summands[index], self._matches[index], strict=True):
            factor, word, signed = summand
            is_plain &= abs(factor).bit_count() == 1
            value = self._value(summand, match, self._widths[index]) if match else None
            if match is None or value is None:
                if match:
                    self._build(match.sum)
                weights = [factor << place for place in range(len(word))]
                weights[-1:] = [-weight if signed else weight for weight in weights[-1:]]
                for literal, weight in zip(self.images_of(word), weights, strict=True):
                    form.add(literal, weight)
                    leaves += literal > TRUE
                continue
            leaves += self._leaves[match.sum]
            is_plain &= self._leaves[match.sum] > 0 and match.length + match.shift >= self._widths[index]
            factor <<= match.shift
            is_long = len(value.weights) > max(LONG_FORM, len(form.weights))
            if is_long and factor == 1 and self._word_readers[match.sum] == 1:
                form, value = value, form
            form.add_multiple(value, factor)
        form.add(TRUE, self.old.sums[index].constant)
        self._leaves[index] = leaves * is_plain
        return form

    def _value(self, summand: Summand, match: Match, width: int) -> Linear | None:
        """Give the form of a word that is a sum's digits, or None if the digits have to be made."""
        if match.sum in self._read_as_bits or match.sum in self._built:
            return None
        form, length = self._forms[match.sum], match.length
        if width - _trailing_zeros(summand.factor) - match.shift <= length:
            return form
        is_extended = len(summand.word) > match.shift + length
        if is_extended and not summand.signed:
            return None
        least = -(1 << length - 1) if summand.signed else 0
        if (form.low - least) >> length != (form.high - least) >> length:
            form = form.modulo(length)
        if (wraps := (form.low - least) >> length) != (form.high - least) >> length:
            return None
        if wraps:
            form = Linear(dict(form.weights), form.constant, form.low, form.high)
            form.add(TRUE, -wraps << length)
        return form

    def _build(self, index: int) -> None:
        """Give images to the results of a sum, unless the gates that it has are as good."""
        if index in self._built:
            return
        self._built.add(index)
        each, form, width = self.old.sums[index], self._forms[index], self._widths[index]
        is_collected = any(match and match.sum not in self._built for match in self._matches[index])
        form = form if width == EXACT else form.modulo(width)
        keeps_gates = len(form.weights) >= (1 - LEAST_SAVING) * self._leaves[index] > 0
        if each.result == Result.NEGATIVE:
            is_narrow = max(-form.low, form.high + 1) <= NARROW
            results = [_negative(self.new, form)] if is_narrow or not keeps_gates else []
        elif each.result == Result.ZERO:
            results = [] if keeps_gates and not is_collected else [_zero(self.new, form)]
        elif _is_wide(form) or (
            _has_two_rows(form) and index not in self._read_by_gates and not self._word_readers[index]
        ):
            results = [] if keeps_gates and (_is_wide(form) or not is_collected) else _added(self.new, form, width)
        else:
            results = _digits(self.new, form, width)
        self.changed |= bool(results)
        for literal, image in zip(each.results, results, strict=False):
            if literal > TRUE and literal >> 1 >= each.first_node:
                self.images[literal >> 1] = image ^ (literal & 1)


def _live_width(each: Sum, live: set[int]) -> int:
    """Count the low bits of a sum that matter."""
    width = max((place + 1 for place, literal in enumerate(each.results) if literal >> 1 in live), default=0)
    return width if each.result == Result.DIGITS or not width else EXACT


def _trailing_zeros(number: int) -> int:
    return (number & -number).bit_length() - 1


def _cut(summand: Summand, width: int) -> Summand:
    """Drop the bits of a summand that can't change so many bits of the sum. What fills them may be read as signed."""
    factor, word, signed = summand
    width = max(width - _trailing_zeros(factor), 0)
    kept = significant(word[:width])
    return Summand(factor, kept, len(kept) == width or (signed and len(kept) == len(word)))


def _is_wide(form: Linear) -> bool:
    return form.high - form.low > NARROW


def _has_two_rows(form: Linear) -> bool:
    """Whether one ripple adder with a carry in can add the form up."""
    heights = Counter(map(abs, form.weights.values()))
    return all(weight.bit_count() == 1 and height <= 2 + (weight == 1) for weight, height in heights.items())


def _top_place(form: Linear) -> int:
    """Find the lowest place from which the digits of a form have only two patterns."""
    place = max((form.high - form.low).bit_length() - 1, 0)
    return place + ((form.high >> place) - (form.low >> place) > 1)


def _extended(low_digits: list[int], top: int, base: int, width: int) -> list[int]:
    """Append the digits of `base + top`, where `top` is a literal, to reach a width."""
    places = range(width - len(low_digits))
    return [*low_digits, *((base >> at & 1) ^ top * ((base ^ base + 1) >> at & 1) for at in places)][:width]


def _added(graph: Graph, form: Linear, width: int) -> list[int]:
    """Make the low digits of a form with full adders."""
    place = _top_place(form)
    base = form.low >> place
    count = min(place + 1, width)
    digits = arithmetic.add_columns(graph, columns_of(form.weights, form.constant - (base << place), count), count)
    return digits if width <= place else _extended(digits[:-1], digits[-1], base, width)


def _digits(graph: Graph, form: Linear, width: int) -> list[int]:
    """Make the low digits of a narrow form, each as one gate."""
    terms, least, wires = form.positive_terms(), form.low, list[int]()
    while len(wires) < width:  # a column with one bit carries nothing
        odd = [literal for literal, weight in terms.items() if weight & 1] + [TRUE] * (least & 1)
        if len(odd) > 1 or (odd and terms.get(odd[0], 1) > 1):
            break
        wires.append(odd[0] if odd else FALSE)
        terms, least = {literal: weight >> 1 for literal, weight in terms.items() if weight > 1}, least >> 1
    form, width = Linear.of(terms, terms.values(), least), width - len(wires)
    if width == 1:
        return [*wires, graph.xor([literal for literal, weight in terms.items() if weight & 1]) ^ least & 1]
    if not width or form.high - form.low <= 3:
        return wires + (_added(graph, form, width) if width else [])
    place = _top_place(form)
    base, offset = divmod(least, 1 << place)
    operands = terms | ({TRUE: offset} if offset else {})
    digits = [graph.sum_bit(operands, operands.values(), digit) for digit in range(min(place, width))]
    top = graph.threshold(terms, terms.values(), (1 << place) - offset) if width > place else FALSE
    return wires + _extended(digits, top, base, width)


def _at_least(graph: Graph, form: Linear, bound: int) -> int:
    return graph.threshold([2 * node for node in form.weights], form.weights.values(), bound - form.constant)


def _negative(graph: Graph, form: Linear) -> int:
    if form.low >= 0 or form.high < 0 or max(-form.low, form.high + 1) <= NARROW:
        return _at_least(graph, form, 0) ^ 1
    return _added(graph, form, max(-form.low, form.high).bit_length() + 1)[-1]


def _zero(graph: Graph, form: Linear) -> int:
    if form.low > 0 or form.high < 0 or max(-form.low, form.high) < NARROW:
        return graph.and_((_at_least(graph, form, 0), _at_least(graph, form, 1) ^ 1))
    width = max(-form.low, form.high).bit_length()
    sides = [{node: sign * w for node, w in form.weights.items() if sign * w > 0} for sign in (1, -1)]
    rows = [columns_of(side, max(sign * form.constant, 0), width) for side, sign in zip(sides, (1, -1), strict=True)]
    if all(weight.bit_count() == 1 for weight in form.weights.values()) and all(
        len(c) <= 1 for row in rows for c in row
    ):
        return graph.and_([graph.xor([*left, *right]) ^ 1 for left, right in zip(*rows, strict=True)])
    return graph.or_(_added(graph, form, width)) ^ 1
