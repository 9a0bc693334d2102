"""Refuting a formula on random rows. Most false claims fail on one, where a solver could search for long."""

import numpy as np
from numpy.typing import NDArray

from affinelogic.proof.limits import GaveUp, absolute, check_magnitudes
from affinelogic.proof.solvers.formula import CLAIM, FUNCTIONS, SOURCE, VARIABLE, WEIGHT, Formula

_ROWS, _MOST_NODES = 1024, 10_000
"""At these sizes the values take 80 MB and a fifth of a second."""


def violation(formula: Formula) -> NDArray[np.uint8]:
    """Give values of the variables under which a claim fails. This never shows that there are none."""
    if len(formula.nodes) > _MOST_NODES:
        raise GaveUp("the formula is too large to sample")
    random = np.random.default_rng(0)
    density = random.random(_ROWS)
    values, reach = np.zeros((len(formula.nodes), _ROWS), np.int64), np.ones(len(formula.nodes))
    fails = np.zeros(_ROWS, bool)
    for node, (kind, parameter, bias, start, stop) in enumerate(formula.nodes.tolist()):
        if kind == VARIABLE:
            values[node] = random.random(_ROWS) < density
            continue
        sources, weights = formula.terms[start:stop, SOURCE], formula.terms[start:stop, WEIGHT]
        check_magnitudes(absolute(weights) @ reach[sources] + abs(bias))
        values[node] = FUNCTIONS[kind](weights @ values[sources] + bias, parameter)
        reach[node] = np.abs(values[node]).max()
        fails |= (kind == CLAIM) & (values[node] != 0)
    if not fails.any():
        raise GaveUp("no sampled row fails")
    return values[formula.variables, fails.argmax()].astype(np.uint8)
