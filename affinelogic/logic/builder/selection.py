"""Choosing between two Words, as a sum or an extreme where the choice is one."""

from collections.abc import Sequence

from affinelogic.logic import arithmetic
from affinelogic.logic.builder.bits import Bit, Trace, common_trace
from affinelogic.logic.builder.extremes import as_written, decided, decision, hull, order_of, selected
from affinelogic.logic.builder.facts import Order, WordFacts
from affinelogic.logic.builder.ranks import ranked, ranking_of_choice
from affinelogic.logic.builder.words import LONGEST_RANGE, Word, aligned, range_of, tight_range_of
from affinelogic.logic.circuit import TRUE
from affinelogic.logic.graph import Result, Summand
from affinelogic.logic.linear import NARROW, Linear, word_of
from affinelogic.logic.spot_checks import Step
from affinelogic.logic.sums.choices import CommonPart, choice, common_part, have_common_word, reads

MOST_GATED_STEPS = 32
"""A sum that may be cleared at each step gets a select for each earlier step, so past this many it starts afresh."""
MOST_SUMMED_OPTIONS = 16
"""An index picks among so many sums at most as a sum. The search for their common word slows a long table down."""


def chosen(select: Bit, if_true: Word, if_false: Word) -> Word:
    """`if_true if select else if_false`."""
    trace, signed, (ones, zeros) = aligned((if_true, if_false))
    trace = common_trace((trace, select.trace))
    sides = Word(trace, ones, signed), Word(trace, zeros, signed)
    if (result := word_choice(select.literal, *sides)) is None:
        result = _expected(selected(trace, select.literal, *sides), select.literal, *sides)
    return Word(trace, result.resize(len(ones)).literals, signed)


def word_choice(select: int, if_true: Word, if_false: Word) -> Word | None:
    """Choose between words of one width and sign, or give None if that is no more than a multiplexer for each bit."""
    result = _by_rule(select, if_true, if_false)
    return None if result is None else _expected(result, select, if_true, if_false)


def _expected(result: Word, select: int, if_true: Word, if_false: Word) -> Word:
    literals = result.resize(len(if_true)).literals
    result.trace.expect(Step(Result.DIGITS, literals, [if_true.digits], select, [if_false.digits]))
    return result


def _by_rule(select: int, if_true: Word, if_false: Word) -> Word | None:
    trace = if_true.trace
    if select <= TRUE or if_true.literals == if_false.literals:
        return None
    if common := common_part(trace, select, if_true.literals, if_false.literals):
        return _as_sum(select, if_true, if_false, [common.base, *_chosen_terms(trace, select, common)])
    order = order_of(trace, select, if_true, if_false)
    if order and (ranking := ranking_of_choice(order, if_true, if_false)):
        lower, upper = (as_written(Word.of(trace, x)).digits for x in (order.lower, order.upper))
        sides = as_written(if_true), as_written(if_false)
        found = decision(Order(lower, upper, order.gap), *sides, wraps=False)
        return ranked(decided(trace, select, found) if found else selected(trace, select, *sides), ranking)
    if order and (found := decision(order, if_true, if_false, wraps=True)):
        return decided(trace, select, found)
    return _cleared(select, if_true, if_false) if if_false.is_constant else _cleared(select ^ 1, if_false, if_true)


def indexed_sum(index: Sequence[int], options: Sequence[Word]) -> Word | None:
    """Pick one of some words of one width and sign, as a sum. Give None unless they all add to the same word."""
    if not 1 < len(options) == 1 << len(index) <= MOST_SUMMED_OPTIONS:
        return None
    if not have_common_word(options[0].trace, [option.literals for option in options]):
        return None
    for select in index:
        pairs = zip(options[1::2], options[::2], strict=True)
        options = [chosen(Bit(one.trace, select), one, zero) for one, zero in pairs]
    return options[0]


def _chosen_terms(trace: Trace, select: int, common: CommonPart) -> list[Summand]:
    """Choose between what the two sides add to their common word."""
    _, one, zero = common
    if order := order_of(trace, select):
        _, signed, (ones, zeros) = aligned(_total_of(trace, terms) for terms in (one, zero))
        if found := decision(order, Word(trace, ones, signed), Word(trace, zeros, signed), wraps=False):
            return [decided(trace, select, found).digits]
    if len(one) == len(zero) == 1 and one[0].factor == zero[0].factor and one[0].signed == zero[0].signed:
        width = max(len(one[0].word), len(zero[0].word))
        words = (arithmetic.resize(term.word, width, term.signed) for term in (*one, *zero))
        return [one[0]._replace(word=arithmetic.mux(trace, select, *words))]
    terms = [(select, term) for term in one] + [(select ^ 1, term) for term in zero]
    return [term._replace(word=arithmetic.mux(trace, taken, term.word, ())) for taken, term in terms]


def _total_of(trace: Trace, terms: Sequence[Summand]) -> Word:
    total = Word.constant(0)
    for term in terms:
        word = Word.of(trace, term) * abs(term.factor)
        total = total + word if term.factor > 0 else total - word
    return total


def _cleared(select: int, total: Word, start: Word) -> Word | None:
    """Choose between a sum and a constant. If that was done to a term of it too, each term gets a select of its own.

    A loop of `t = t + w if keep else 0` is then one sum, of the words since which it has always been kept.
    """
    trace, form, gated = total.trace, total.facts.form, total.trace.known.gated
    if not start.is_constant or not form or form.span > NARROW or reads(trace, select, form.weights.keys()):
        return None
    if not 0 < len({gated[node][0] for node in form.weights if node in gated}) < MOST_GATED_STEPS:
        form = word_of(total.digits.word, total.digits.signed)
    offset = range_of(start)[0]
    terms = [(offset, TRUE), (form.constant - offset, select)]
    for node, weight in form.weights.items():
        earlier, bit = gated.get(node, (TRUE, 2 * node))
        literal = trace.and_((kept := trace.and_((select, earlier)), bit))
        if literal >> 1 > max(kept >> 1, bit >> 1):
            gated[literal >> 1] = kept, bit
        terms.append((weight, literal))
    summands = [Summand(weight, (literal,)) for weight, literal in terms if weight]
    form = Linear.of((literal for _, literal in terms), (weight for weight, _ in terms))
    return _as_sum(select, total, start, summands, form)


def _as_sum(
    select: int, if_true: Word, if_false: Word, summands: Sequence[Summand], form: Linear | None = None
) -> Word:
    trace, sides = if_true.trace, (if_true, if_false)
    result = Word(trace, choice(trace, select, if_true.literals, if_false.literals, summands), if_true.signed)
    low, high = hull(*map(range_of, sides))
    form = form or (word_of(result.literals, result.signed) if high - low <= LONGEST_RANGE else None)
    level, tight = max(side.facts.level for side in sides), hull(*map(tight_range_of, sides))
    return result.knowing(WordFacts((low, high), level, form, tight=tight), *sides)
