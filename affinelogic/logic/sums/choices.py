"""A choice between t + a and t + b is also t plus a choice, so a loop of `if c: n += 1` is one sum.

The gates are multiplexers as ever. They are noted as that sum, and `collect.py` decides which of the two is built.
"""

from collections import defaultdict
from collections.abc import Sequence, Set
from itertools import islice, zip_longest
from typing import NamedTuple

from affinelogic.logic.arithmetic import Literals, mux, noted, remember, resize
from affinelogic.logic.circuit import FALSE, TRUE
from affinelogic.logic.graph import Graph, Result, Summand
from affinelogic.logic.linear import Linear

LATEST_ADDITIONS = 8
"""Words with the same lowest bit may be many. The side of a choice is among the latest."""
MOST_STEPS = 2
"""A side may be so many additions away from what the two have in common."""
NEAREST_GATES = 32
"""The last gates of a comparison read its words, so a short search finds them."""


class CommonPart(NamedTuple):
    """The sides of a choice are a common word plus some terms each, modulo their width."""

    base: Summand
    if_true: Sequence[Summand]
    if_false: Sequence[Summand]


def choice(graph: Graph, select: int, if_true: Literals, if_false: Literals, summands: Sequence[Summand]) -> list[int]:
    """Choose between two words of one width, and note summands that add up to the same."""
    first, results = len(graph.gates), mux(graph, select, if_true, if_false)
    remember(graph, Summand(1, results), summands, len(results))
    return noted(graph, first, Result.DIGITS, results, summands, is_choice=True)


def distance(graph: Graph, select: int, if_true: Literals, if_false: Literals, form: Linear) -> list[int]:
    """Choose between the digits of a form and of its negation, by a select that says which is not negative."""
    columns = defaultdict[int, list[int]](list)
    for node, weight in form.weights.items():
        columns[weight].append(2 * node)
    terms = [(2 * form.constant, select), (-form.constant, TRUE)]
    for weight in sorted(set(map(abs, columns))):  # |a - b| = max(a, b) - min(a, b)
        for x, y in zip_longest(columns[weight], columns[-weight], fillvalue=FALSE):
            terms += (weight, graph.mux(select, x, y)), (-weight, graph.mux(select, y, x))
    summands = [Summand(weight, [literal]) for weight, literal in terms if weight]
    first, results = len(graph.gates), mux(graph, select, if_true, if_false)
    return noted(graph, first, Result.DIGITS, results, summands, is_choice=True, is_exact=True)


def is_total(graph: Graph, word: Literals) -> bool:
    """Say whether a word was made by adding."""
    return len(_spellings(graph, word)) > 1


def have_common_word(graph: Graph, words: Sequence[Literals]) -> bool:
    """Say whether some words were all made by adding to one word, which may be one of them."""
    first, *rest = (_spellings(graph, word).keys() for word in words)
    return any(max(common) > TRUE for common in set(first).intersection(*rest))


def common_part(graph: Graph, select: int, if_true: Literals, if_false: Literals) -> CommonPart | None:
    """Find a word from which both sides were made.

    The sum has to wait for the select, and the adders before a multiplexer need not. So there is none where the select
    reads the common word or a side, as in a division or a maximum.
    """
    ones, zeros = _spellings(graph, if_true), _spellings(graph, if_false)
    common = min((word for word in ones if word in zeros), key=lambda x: len(ones[x]) + len(zeros[x]), default=None)
    if common is None:
        return None
    (base, *one), (other, *zero) = ones[common], zeros[common]
    own = {bit >> 1 for term in (*one, *zero) for bit in term.word}
    made = {bit >> 1 for bit in (*if_true, *if_false)} - own | {bit >> 1 for bit in common}
    if (max(common) <= TRUE and not (one and zero)) or reads(graph, select, made - {0}):
        return None
    return CommonPart(base if one else other, one, zero)


def _spellings(graph: Graph, word: Literals) -> dict[tuple[int, ...], Sequence[Summand]]:
    """For each word from which this one was made, list that word and the terms that were added, modulo its width."""
    found: dict[tuple[int, ...], Sequence[Summand]] = {tuple(word): [Summand(1, word)]}
    for _ in range(MOST_STEPS if word else 0):
        for digits, (_, *later) in list(found.items()):
            for total, summands, width in graph.additions.get(digits[0], [])[: -LATEST_ADDITIONS - 1 : -1]:
                if len(word) <= width and tuple(resize(total.word, len(word), total.signed)) == digits:
                    for place, base in enumerate(summands):
                        if base.factor == 1:
                            spelling = [base, *summands[:place], *summands[place + 1 :], *later]
                            found.setdefault(tuple(resize(base.word, len(word), base.signed)), spelling)
    return found


def reads(graph: Graph, literal: int, wanted: Set[int]) -> bool:
    """Say whether one of the gates nearest to a literal reads any of some nodes."""
    nodes = [literal >> 1]
    for node in islice(nodes, NEAREST_GATES):
        nodes += [fanin >> 1 for fanin in graph.gates[node].fanins]
    return not wanted.isdisjoint(nodes)
