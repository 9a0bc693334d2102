"""Wide sums of chosen words, such as distances. Splitting such a sum by place would need the digits of every word.

So it is cut into *runs* of whole words instead. Each run is narrow, and only its total is capped or taken apart.
"""

from collections.abc import Iterable

from affinelogic.logic.arithmetic import mux
from affinelogic.logic.circuit import Op
from affinelogic.logic.graph import Gate, Graph
from affinelogic.logic.linear import NARROW, Linear, word_of
from affinelogic.logic.sums.digits import at_least, digits_of

FEWEST_WORDS = 2
"""Runs of fewer words on average save no digits."""
FEWEST_ADDED_RUNS = 3
"""Where all the digits of the sum are wanted, fewer runs don't pay for their two layers."""


def is_selected(graph: Graph, form: Linear) -> bool:
    """Say whether a form is mostly of choices, whose words the compiler may have as integers."""

    def is_chosen(gate: Gate) -> bool:
        is_clamped = gate.op == Op.AND and any(graph.gates[x >> 1].op == Op.THRESHOLD for x in gate.fanins)
        return is_clamped or gate.op == Op.TABLE

    return 2 * sum(is_chosen(graph.gates[node]) for node in form.weights) > len(form.weights)


def runs_of(graph: Graph, form: Linear, for_digits: bool) -> list[Linear]:
    """Give narrow forms from 0 up, which add up to a form less its least value. Give none if that would not pay."""
    if form.span <= NARROW or not is_selected(graph, form):
        return []
    words, last = list[Linear](), 0
    for literal, weight in form.positive_terms().items():
        if weight <= last or not words:  # the weights rise within a word
            words.append(Linear())
        words[-1].add(literal, last := weight)
    runs = _packed(words)
    is_few = FEWEST_WORDS * len(runs) > len(words) or (for_digits and len(runs) < FEWEST_ADDED_RUNS)
    return [] if is_few or any(run.span >= NARROW for run in runs) else runs


def with_digits(graph: Graph, form: Linear, runs: list[Linear]) -> Linear:
    """Give an equal form, in which each run has become the digits of its total."""
    return _total(word_of(digits_of(graph, run, run.high.bit_length())) for run in runs).plus(form.low)


def with_same_sign(graph: Graph, form: Linear, runs: list[Linear]) -> Linear:
    """Give a form that is negative, zero and positive where this one is.

    If 0 is near one end of the range, no run need count further from that end than just past 0.
    """
    sign = 1 if -form.low <= form.high else -1
    cap = 1 + min(-form.low, form.high)
    if 2 * cap >= NARROW and (len(runs) > 2 or cap >= NARROW - 1):
        return with_digits(graph, form, runs)
    runs = runs if sign > 0 else [_total([run], -1).plus(run.high) for run in runs]
    while sum(run.high for run in runs) - cap >= NARROW - 1:
        runs = [_at_most(graph, run, cap) for run in _packed(runs)]
    return _total(runs, sign).plus(sign * (1 - cap))


def _packed(words: Iterable[Linear]) -> list[Linear]:
    runs = [Linear()]
    for word in words:
        runs += [Linear()] * (runs[-1].span + word.span >= NARROW)
        runs[-1].add_multiple(word, 1)
    return runs


def _total(forms: Iterable[Linear], factor: int = 1) -> Linear:
    total = Linear()
    for form in forms:
        total.add_multiple(form, factor)
    return total


def _at_most(graph: Graph, run: Linear, cap: int) -> Linear:
    """Give the lesser of a run and a cap, over bits whose weights add up to no more than that."""
    if run.high <= cap:
        return run
    width = cap.bit_length() - 1
    top, is_high, is_over = cap + 1 - (1 << width), at_least(graph, run, 1 << width), at_least(graph, run, cap + 1)
    digits = mux(graph, is_high, digits_of(graph, run.plus(-top), width), digits_of(graph, run, width))
    result = word_of([graph.or_((is_over, digit)) for digit in digits])
    result.add(is_high, top)
    return result
