"""Proving a formula that reads its variables only through some sums, by letting those sums vary independently.

Comparisons of overlapping sums have a diagram as wide as all the sums together. But a claim such as that an AND of
them is relu(1 - the amounts by which they fail) holds whatever the sums are, and with each in a word of its own the
diagram is narrow. The words can take every combination of values that the sums can, so the proof carries over.
"""

from collections import Counter
from itertools import chain
from math import gcd

import numpy as np

from affinelogic.proof.limits import MAX_MAGNITUDE, Deadline, GaveUp
from affinelogic.proof.solvers import diagrams
from affinelogic.proof.solvers.formula import CLAIM, KIND, SUM, VARIABLE, Builder, Formula

_MOST_TERMS = 1 << 18
"""Multiplying out more terms than these takes plain Python over a tenth of a second."""
_CONSTANT = -1
"""In a form, this stands for 1."""

Form = dict[int, int]
Part = tuple[tuple[int, int], ...]
"""Variables in rising order, with weights that have no common factor. The first weight is positive."""


def prove(formula: Formula, capacity: int, deadline: Deadline | None = None) -> None:
    """Return if the claims hold even so, and give up otherwise: the values on which they fail may be impossible."""
    freed = _freed(formula)
    if diagrams.violation(freed, np.arange(len(freed.nodes)), capacity, deadline) is not None:
        raise GaveUp("the claim needs to know how its sums are related")


def _freed(formula: Formula) -> Formula:
    """Give each distinct sum of variables new variables of its own, which cover its range and no more."""
    is_variable = (formula.nodes[:, KIND] == VARIABLE).tolist()
    forms, words, count = _multiplied_out(formula), dict[Part, Form](), 0
    own: dict[int, Form] = {}
    for node, form in forms.items():
        terms = sorted((x, weight) for x, weight in form.items() if x != _CONSTANT and is_variable[x])
        factor = gcd(*(weight for _, weight in terms)) * (-1 if terms and terms[0][1] < 0 else 1)
        part = tuple((x, weight // factor) for x, weight in terms)
        if part not in words:
            weights = _covering(sum(abs(weight) for _, weight in part))
            words[part] = dict(enumerate(weights, 1 + count)) | {_CONSTANT: sum(min(w, 0) for _, w in part)}
            count += len(weights)
        own[node] = {x: factor * weight for x, weight in words[part].items()}
    places = {node: place for place, node in enumerate(forms, 1 + count)}
    biases = [own[node].pop(_CONSTANT) + form.get(_CONSTANT, 0) for node, form in forms.items()]
    rows = [own[node] | {places[x]: w for x, w in form.items() if x in places} for node, form in forms.items()]
    builder, (kinds, parameters) = Builder(count), formula.nodes[list(forms), :2].T
    sources, factors = (np.fromiter(chain.from_iterable(each), np.int64) for each in (rows, map(dict.values, rows)))
    builder.add(kinds, np.cumsum([0, *map(len, rows)]), 2 * sources, factors, biases, parameters)
    return builder.formula()


def _multiplied_out(formula: Formula) -> dict[int, Form]:
    """Give the operand of each node that is no sum or variable and that a claim needs, without any sum in it."""
    if len(formula.terms) > _MOST_TERMS:
        raise GaveUp("the formula is too large to free its sums")
    nodes, terms, forms, left = formula.nodes.tolist(), formula.terms.tolist(), list[Form](), _MOST_TERMS
    for _, _, bias, start, stop in nodes:
        form = Counter({_CONSTANT: bias})
        for source, factor in terms[start:stop]:
            for x, weight in forms[source].items() if nodes[source][KIND] == SUM else [(source, 1)]:
                form[x] += factor * weight
                left -= 1
        if left < 0 or sum(map(abs, form.values())) >= MAX_MAGNITUDE:
            raise GaveUp("the sums are too large to free")
        forms.append({x: weight for x, weight in form.items() if weight})
    needed = {node for node, row in enumerate(nodes) if row[KIND] == CLAIM}
    for node in reversed(range(len(nodes))):
        needed.update(forms[node] if node in needed else ())
    return {node: forms[node] for node in sorted(needed - {_CONSTANT}) if nodes[node][KIND] != VARIABLE}


def _covering(span: int) -> list[int]:
    """List few weights, the heaviest first, whose subsets add up to each integer from 0 to a span."""
    powers = [1 << place for place in range(span.bit_length() - 1)]
    return [span - sum(powers), *reversed(powers)] if span else []
