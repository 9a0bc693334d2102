"""Collect the sums that a graph has noted, so that its circuit keeps integers instead of their bits.

`arithmetic.py` builds textbook gates, and notes the sum that they stand for. Here each sum is substituted into the
sums that read it, so `3*a + 5*b > 7*c` becomes one linear form with an exact range. `digits.py` and `signs.py` then
make new gates for the results that something reads as bits.

The checker proves networks against what comes out, so two rules must hold. The image of a node always equals that
node. The form of a sum is congruent to it modulo 2^width, where the width counts the digits that matter.
"""

from collections.abc import Iterable, Sequence

from affinelogic.logic.circuit import FALSE, TRUE
from affinelogic.logic.graph import EXACT, Graph, Residue, Result, Summand
from affinelogic.logic.linear import NARROW, Linear, columns_of, word_of
from affinelogic.logic.sums import digits, division, runs, signs
from affinelogic.logic.sums.matching import Match
from affinelogic.logic.sums.pairs import with_one_gate_a_pair
from affinelogic.logic.sums.readers import Readers, Usage, trailing_zeros

LEAST_SAVING = 0.1
"""A plain sum keeps its gates unless this share of its terms merges. The compiler finds such trees of adders itself,
and shares the partial sums."""
LONG_FORM = 256
"""A form of more terms is not copied to several readers, so that a long loop takes linear time."""
FEW_LIMBS = 1 << 22
"""A form of a longer range is added in columns, so each copy of a term takes an adder."""
MOST_COPIED_ROWS = 3
"""Such a form is copied or scaled only if it has at most this many terms a digit."""


class Collector:
    """Copies the cones of some literals into a new graph that has the same inputs. Sums go by their number."""

    def __init__(self, old: Graph, roots: Sequence[int]) -> None:
        self.old, self.new = old, Graph(old.inputs)
        self.changed = False
        """Whether any sum got other gates than it had."""
        self._images = {literal >> 1: literal for literal in (FALSE, *old.input_literals)}
        readers = Readers(old, roots)
        self._usages, self._owners = readers.usages, readers.owners
        self._forms: dict[int, Linear] = {}
        self._ranges: dict[int, tuple[int, int]] = {}
        """The values that each form takes. An absolute value makes that less than its weights allow."""
        self._negations: dict[int, Linear] = {}
        """Minus the form of each sum in a chain that subtracts, so that a loop of `t = w - t` takes linear time."""
        self._plain_terms: dict[int, int] = {}
        """How many literals went into each *plain* sum, which only adds up words of one width. Others have 0."""
        self._made_from: dict[int, int] = {}
        """The lowest place from which the results of each sum have been made."""
        self._opaque: set[int] = set()
        """The sums that other sums read as bits."""
        self._remainders: dict[int, int] = {}
        """For each new node that is a digit of a remainder, the number of that residue."""
        for index, usage in enumerate(self._usages):
            if not usage.is_read:
                continue
            self._forms[index] = self._form(index)
            if usage.word_readers and not _is_worth_substituting(usage, self._forms[index]):
                self._opaque.add(index)
                self._make(index, 0)
            elif usage.places:
                self._make(index, min(usage.places))

    def images_of(self, literals: Sequence[int]) -> list[int]:
        """Give the new literals that equal some old ones, copying the gates that have no image yet."""
        images = self._images
        for node in sorted(self._cone(literals)):
            gate = self.old.gates[node]
            images[node] = self.new.like(gate, [images[x >> 1] ^ (x & 1) for x in gate.fanins])
        return [images[literal >> 1] ^ (literal & 1) for literal in literals]

    def _cone(self, literals: Iterable[int]) -> set[int]:
        """Find the nodes without an image that some literals depend on."""
        gates, images, found, pending = self.old.gates, self._images, set(), list(literals)
        while pending:
            node = pending.pop() >> 1
            if node not in found and node not in images:
                found.add(node)
                pending += gates[node].fanins
        return found

    def _form(self, index: int) -> Linear:
        """Work out the form of a sum, over the nodes of the new graph."""
        usage, form, terms, is_plain = self._usages[index], Linear(), 0, True
        heir: tuple[int, int] | None = None
        ends: list[tuple[int, int]] = []
        for summand, match in usage.operands:
            is_plain &= abs(summand.factor).bit_count() == 1
            if not match or not (value := self._substitute(summand, match, usage)):
                form.add_multiple(value := self._from_bits(summand), summand.factor)
                ends.append((summand.factor * value.low, summand.factor * value.high))
                terms += sum(literal > TRUE for literal in summand.word)
                continue
            terms += self._plain_terms[match.sum]
            is_plain &= not self._usages[match.sum].note.is_choice
            is_plain &= self._plain_terms[match.sum] > 0 and match.length + match.shift >= usage.width
            factor = summand.factor << match.shift
            low, high = self._ranges[match.sum] if value is self._forms[match.sum] else (value.low, value.high)
            ends.append((factor * low, factor * high))
            is_last_read = self._usages[match.sum].word_readers == 1 and value is self._forms[match.sum]
            if is_last_read and not heir and abs(factor) == 1 and len(value.weights) > LONG_FORM:
                heir = match.sum, factor
            else:
                form.add_multiple(value, factor)
        form = self._taken_over(*heir, index, form) if heir else form
        if usage.note.is_choice:  # only a wide word with a single term does better with its multiplexers
            is_plain &= form.span > NARROW and not any(match for _, match in usage.operands)
        self._plain_terms[index] = terms * is_plain
        if usage.is_exact:
            ends = [(0, (1 << usage.width) - 1)]
        self._ranges[index] = sum(map(min, ends)), sum(map(max, ends))
        if isinstance(usage.note.result, Residue):
            return self._without_remainders(form, usage.note.result.modulus)
        has_swollen = form.span.bit_length() > 2 * usage.width + 64  # as in a loop of products that wrap around
        if has_swollen:
            self._negations.pop(index, None)
            form = form.modulo(usage.width)
            self._ranges[index] = form.low, form.high
        return form

    def _taken_over(self, operand: int, sign: int, reader: int, rest: Linear) -> Linear:
        """Give `rest` plus or minus the form of a sum that has no other reader, without copying that."""
        form, negation = self._forms.pop(operand), self._negations.pop(operand, None)
        if sign < 0:
            if negation is None:
                (negation := Linear()).add_multiple(form, -1)
            form, negation = negation, form
        if negation is not None:
            negation.add_multiple(rest, -1)
            self._negations[reader] = negation
        form.add_multiple(rest, 1)
        return form

    def _without_remainders(self, form: Linear, modulus: int) -> Linear:
        """Put the dividends in place of earlier remainders, so that a loop which reduces each step is one residue."""
        result = form.plus(0)
        for index in sorted({self._remainders[node] for node in form.weights if node in self._remainders}):
            note = self._usages[index].note
            remainder = word_of(self.images_of(note.results))
            factors = {result.weights.get(node, 0) // weight for node, weight in remainder.weights.items()}
            if isinstance(note.result, Residue) and note.result.modulus % modulus == 0 and len(factors) == 1:
                result.add_multiple(remainder, -(factor := factors.pop()))
                result.add_multiple(self._forms[index], factor)
        result = division.reduced(result, modulus)
        return result if result.span <= NARROW else form

    def _from_bits(self, summand: Summand) -> Linear:
        """Give a summand's word as a form of its own bits."""
        for index, place in sorted(self._owners[x >> 1] for x in summand.word if x >> 1 in self._owners):
            if index in self._forms:
                self._make(index, place)
        return word_of(self.images_of(summand.word), summand.signed)

    def _substitute(self, summand: Summand, match: Match, reader: Usage) -> Linear | None:
        """Give a form for the digits that a summand holds, or None if those have to be made."""
        form, length = self._forms[match.sum], match.length
        if match.sum in self._opaque and not (form.span <= NARROW and _is_function_of_word(reader)):
            return None
        is_large = form.span * abs(summand.factor) > FEW_LIMBS and len(form.weights) > MOST_COPIED_ROWS * length
        if is_large and abs(summand.factor).bit_count() > 1:
            return None
        if trailing_zeros(summand.factor) + match.shift + length >= reader.width:
            return form  # whatever wraps around falls outside the width
        if len(summand.word) > match.shift + length and not summand.signed:
            return None  # a sign that was extended only part of the way
        (low, high), least = self._ranges[match.sum], -(1 << length - 1) if summand.signed else 0
        return form if least <= low and high < least + (1 << length) else form.wrapped(length, summand.signed)

    def _make(self, index: int, lowest: int) -> None:
        """Give images to the results of a sum from some place up, unless the gates that it has are as good."""
        if self._made_from.get(index, EXACT) <= lowest:
            return
        usage, form = self._usages[index], self._forms[index]
        form = form if usage.width == EXACT else form.modulo(usage.width)
        merged = with_one_gate_a_pair(self.new, form) if form.span <= NARROW else None
        form = merged or form
        self._made_from[index] = lowest = lowest if usage.width != EXACT and lowest >= digits.top_place(form) else 0
        if lowest or merged or not self._keeps_gates(index, form):
            self.changed = True
            images = _results(self.new, usage, form, lowest)
            if isinstance(usage.note.result, Residue) and usage.note.result.wanted is None:
                self._remainders.update((image >> 1, index) for image in images if image > TRUE)
            for literal, image in zip(usage.note.results[lowest:], images, strict=False):
                if literal >> 1 >= usage.note.first_node or self._owners.get(literal >> 1, (-1,))[0] == index:
                    self._images[literal >> 1] = image ^ (literal & 1)

    def _keeps_gates(self, index: int, form: Linear) -> bool:
        """Say whether collecting has found so little that a sum's textbook gates are as good as new ones."""
        usage = self._usages[index]
        if isinstance(usage.note.result, Residue) or _runs(self.new, usage, form):
            return False
        if not len(form.weights) >= (1 - LEAST_SAVING) * self._plain_terms[index] > 0:
            return False
        if usage.note.result == Result.NEGATIVE:
            return not signs.fits_one_gate(form)
        is_alone = all(not match or match.sum in self._opaque for _, match in usage.operands)
        if usage.note.result == Result.ZERO:
            return is_alone and not _is_selected(self.new, form)
        if is_alone:
            return form.span > NARROW or _is_lone_adder(self.new, usage, form)
        return form.span > NARROW and not _is_one_adder(form, usage.width)


def _is_worth_substituting(usage: Usage, form: Linear) -> bool:
    """Say whether the sums that read a sum do better with its form than with its digits."""
    if sum(usage.places.values()) > 1:
        return False  # in max(a + b, c), the comparison and the multiplexers then read the same bits
    if usage.word_readers + len(usage.places) == 1:
        return True
    form = form.modulo(usage.width)
    if len(usage.places) > 1 and form.span > NARROW:
        return False
    return len(form.weights) <= (LONG_FORM if form.span <= FEW_LIMBS else MOST_COPIED_ROWS * usage.width)


def _is_function_of_word(usage: Usage) -> bool:
    """Say whether a sum compares one word with a constant or negates it, and so is a function of its integer."""
    factors = [summand.factor for summand in usage.note.summands if max(summand.word) > TRUE]
    return len(factors) < 2 and (usage.width == EXACT or factors == [-1])


def _is_one_adder(form: Linear, width: int) -> bool:
    """Say whether a form is two words and a carry in, as a + ~b + 1 is."""
    lowest, *middle, _ = map(len, columns_of(form.weights, form.constant, max(width, 2)))
    return len(form.weights) > width and lowest <= 3 and max(middle, default=0) <= 2


def _is_lone_adder(graph: Graph, usage: Usage, form: Linear) -> bool:
    """Say whether a sum just adds two words for the outputs, which a chain of carries does best."""
    if any(usage.places.values()) or usage.word_readers or not digits.has_two_rows(form):
        return False
    return not _is_selected(graph, form)


def _is_selected(graph: Graph, form: Linear) -> bool:
    return form.span <= NARROW and runs.is_selected(graph, form)


def _runs(graph: Graph, usage: Usage, form: Linear) -> list[Linear]:
    for_digits = usage.note.result == Result.DIGITS
    return runs.runs_of(graph, form, for_digits) if for_digits or not signs.fits_one_gate(form) else []


def _results(graph: Graph, usage: Usage, form: Linear, lowest: int) -> list[int]:
    """Make the results of a sum from a place up. That place is 0, or one of the form's top digits."""
    if isinstance(usage.note.result, Residue):
        return division.residue_of(graph, form, usage.note.result)
    if not lowest and (parts := _runs(graph, usage, form)):
        form = (runs.with_digits if usage.note.result == Result.DIGITS else runs.with_same_sign)(graph, form, parts)
    if usage.note.result != Result.DIGITS:
        return [(signs.is_negative if usage.note.result == Result.NEGATIVE else signs.is_zero)(graph, form)]
    if lowest:
        reached = signs.is_negative(graph, form.plus(-digits.top_bound(form))) ^ 1
        return digits.top_digits(form, reached, usage.width)[lowest - digits.top_place(form) :]
    return (digits.adder_digits if _is_lone_adder(graph, usage, form) else digits.digits_of)(graph, form, usage.width)
