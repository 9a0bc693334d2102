"""Building a program: the network before it has layers."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
from scipy import sparse

from affinelogic.logic.circuit import TRUE
from affinelogic.network.forward import LARGEST
from affinelogic.program.program import ONE, Lists, Program, lists_of

Form = dict[int, int]
"""The weight of each value in a sum."""


class ProgramBuilder:
    """Adds values one at a time. Equal sums and equal ReLUs are made once, but each signal is a value of its own."""

    def __init__(self, inputs: int) -> None:
        """Start after the constant and the inputs."""
        self.inputs = inputs
        self.forms: list[Form] = [{}] * (1 + inputs)
        self.rectified: list[int] = []
        self.literals = {ONE: TRUE}
        self.cuts: dict[int, Sequence[int]] = {}
        self.bounds: dict[int, tuple[int, int]] = {}
        self.integers: dict[int, Sequence[int]] = {}
        self.cut: Sequence[int] = ()
        """The nodes of the circuit over which the next values that are `bounded` keep their bounds."""
        self._sums: dict[tuple[tuple[int, int], ...], int] = {}
        self._relus: dict[tuple[tuple[int, int], ...], int] = {}

    def signal(self, form: Form, literal: int, cut: Sequence[int]) -> int:
        """A new value, which equals a literal of the circuit whatever the nodes of the cut are."""
        value = len(self.forms)
        self.forms.append(form)
        self.literals[value], self.cuts[value] = literal, cut
        return value

    def integer(self, form: Form, terms: Sequence[tuple[int, int]], cut: Sequence[int]) -> int:
        """A new value. If there are terms, pairs of literal and positive weight, it equals their sum over the cut."""
        value = len(self.forms)
        self.forms.append(form)
        if terms:
            self.integers[value], self.cuts[value] = list(chain.from_iterable(terms)), cut
            self.bound(value, 0, sum(weight for _, weight in terms))
        return value

    def bounded(self, form: Form, low: int, high: int) -> Form:
        """Turn a form into one value with tighter bounds than intervals give. The checker proves them over `cut`."""
        value = self._sums.setdefault(tuple(form.items()), len(self.forms))
        if value == len(self.forms):
            self.forms.append(form)
            self.bounds[value], self.cuts[value] = (low, high), self.cut
        return {value: 1, ONE: 0}

    def relu(self, form: Form) -> int:
        value = self._relus.setdefault(tuple(form.items()), len(self.forms))
        if value == len(self.forms):
            self.forms.append(form)
            self.rectified.append(value)
        return value

    def step(self, total: Form, bound: int, highest: int) -> Form:
        """The bit that says whether an integer sum, which is at most `highest`, reaches a bound."""
        # [t >= b] = relu(t - b + 1) - relu(t - b)
        form = {ONE: 0, self.relu(total | {ONE: total[ONE] - bound + 1}): 1}
        if bound < highest:
            form[self.relu(total | {ONE: total[ONE] - bound})] = -1
        return form

    def shared(self, form: Form) -> Form:
        """Turn a form into one value plus a constant, so that all of its readers wait on one partial sum."""
        form = dict(form)
        constant = form.pop(ONE, 0)
        if len(form) == 1:
            return form | {ONE: constant}
        value = self._sums.setdefault(tuple(form.items()), len(self.forms))
        if value == len(self.forms):
            self.forms.append(form)
        return {value: 1, ONE: constant}

    def inline(self, program: Program, operands: Sequence[Form]) -> list[Form]:
        """Copy in a program whose inputs are these forms. Returns the form of each output.

        Its ReLUs are shared with equal ones, and its sums are multiplied into their readers. Its bounds are left
        behind, since the checker could not confirm them.
        """
        forms, (relus, outputs) = [{ONE: 1}, *operands], _flattened(program)
        for form in relus:
            forms.append({self.relu(_substituted(form, forms)): 1})
        return [_substituted(form, forms) for form in outputs]

    def bound(self, value: int, low: int, high: int) -> None:
        """Promise that a value, after its ReLU, lies within these bounds on every input."""
        known = self.bounds.get(value, (low, high))
        self.bounds[value] = max(low, known[0]), min(high, known[1])

    def program(self, outputs: Sequence[int]) -> Program:
        count = len(self.forms)
        starts, values = lists_of(self.forms)
        weights = np.fromiter(chain.from_iterable(map(dict.values, self.forms)), np.int64)
        forms = sparse.csr_array((weights, values, starts), shape=(count, count))
        forms.eliminate_zeros()
        rectified, literals = np.zeros(count, bool), np.full(count, -1, np.int64)
        rectified[self.rectified], literals[list(self.literals)] = True, list(self.literals.values())
        cuts, integers = _by_value(self.cuts, count), _by_value(self.integers, count)
        bounds = np.tile([-LARGEST, LARGEST], (count, 1))
        bounds[list(self.bounds)] = np.reshape(list(self.bounds.values()), (-1, 2))
        known = {"rectified": rectified, "literals": literals, "cuts": cuts, "low": bounds[:, 0], "high": bounds[:, 1]}
        return Program.of(self.inputs, forms, np.array(outputs, np.int64), integers=integers, **known)


def _by_value(lists: dict[int, Sequence[int]], count: int) -> Lists:
    """Give each value its list, which is empty unless it is among these."""
    values = sorted(lists)
    starts, items = lists_of(list(map(lists.__getitem__, values)))
    lengths = np.zeros(count + 1, np.int64)
    lengths[np.array(values, np.int64) + 1] = np.diff(starts)
    return Lists(np.cumsum(lengths), items)


@lru_cache(maxsize=1 << 12)
def _flattened(program: Program) -> tuple[list[Form], list[Form]]:
    """Write the operand of each ReLU, and each output, as a sum of the constant, the inputs and the ReLUs in turn."""
    starts, values, weights = (a.tolist() for a in (program.forms.indptr, program.forms.indices, program.forms.data))
    forms, relus = [{value: 1} for value in range(1 + program.inputs)], []
    for value in range(1 + program.inputs, program.count):
        form = added(*((weights[term], forms[values[term]]) for term in range(starts[value], starts[value + 1])))
        if program.rectified[value]:
            relus.append(form)
            form = {program.inputs + len(relus): 1}
        forms.append(form)
    return relus, [forms[output] for output in program.outputs.tolist()]


def _substituted(form: Form, operands: Sequence[Form]) -> Form:
    total = {ONE: 0}
    for operand, factor in form.items():
        for value, weight in operands[operand].items():
            total[value] = total.get(value, 0) + factor * weight
    return total


def added(*multiples: tuple[int, Form]) -> Form:
    """Add up forms, each with a factor."""
    total = {ONE: 0}
    for factor, form in multiples:
        for value, weight in form.items():
            total[value] = total.get(value, 0) + factor * weight
    return total
