"""Building a program: the network before it has layers."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from affinelogic.logic.circuit import TRUE
from affinelogic.program.program import Lists, Program, lists_of

Array = NDArray[np.int64]
Form = dict[int, int]
"""The weight of each value in a sum."""
ONE = 0
"""The value that is the constant 1."""


class ProgramBuilder:
    """Equal sums and equal ReLUs are made once. Only a signal has a literal, so cells share nothing that has one."""

    def __init__(self, given: int) -> None:
        """Start after the constant and `given` more values."""
        self.forms: list[Form] = [{}] * (1 + given)
        self.rectified: list[int] = []
        self.literals = {ONE: TRUE}
        self.cuts: dict[int, Sequence[int]] = {}
        self._sums: dict[tuple[tuple[int, int], ...], int] = {}
        self._relus: dict[tuple[tuple[int, int], ...], int] = {}

    def signal(self, form: Form, literal: int, cut: Sequence[int]) -> int:
        value = len(self.forms)
        self.forms.append(form)
        self.literals[value], self.cuts[value] = literal, cut
        return value

    def relu(self, form: Form) -> int:
        value = self._relus.setdefault(tuple(form.items()), len(self.forms))
        if value == len(self.forms):
            self.forms.append(form)
            self.rectified.append(value)
        return value

    def step(self, total: Form, bound: int, highest: int) -> Form:
        """Whether an integer sum, which is at most `highest`, reaches a bound."""
        # [t >= b] = relu(t - b + 1) - relu(t - b)
        form = {ONE: 0, self.relu(total | {ONE: total[ONE] - bound + 1}): 1}
        if bound < highest:
            form[self.relu(total | {ONE: total[ONE] - bound})] = -1
        return form

    def shared(self, form: Form) -> Form:
        """The form as one value and a constant, so that all its readers wait on one partial sum."""
        constant = form.pop(ONE)
        value = self._sums.setdefault(tuple(form.items()), len(self.forms))
        if value == len(self.forms):
            self.forms.append(form)
        return {value: 1, ONE: constant}

    def program(self, outputs: Sequence[int]) -> Program:
        count = len(self.forms)
        starts, values = lists_of(self.forms)
        weights = np.fromiter(chain.from_iterable(map(dict.values, self.forms)), np.int64)
        forms = sparse.csr_array((weights, values, starts), shape=(count, count))
        forms.eliminate_zeros()
        rectified, literals = np.zeros(count, bool), np.full(count, -1, np.int64)
        rectified[self.rectified], literals[list(self.literals)] = True, list(self.literals.values())
        cuts = lists_of([self.cuts.get(value, ()) for value in range(count)])
        return Program(forms, rectified, literals, cuts, np.array(outputs, np.int64))


def value_bounds(program: Program) -> tuple[Array, Array]:
    """The least and the greatest that each value can be, by interval arithmetic from the signals."""
    is_signal = program.literals >= 0
    low, high = (np.arange(len(is_signal)) == ONE).astype(np.int64), is_signal.astype(np.int64)
    rows = np.flatnonzero(~is_signal)
    forms, floor = program.forms[rows], np.where(program.rectified[rows], 0, np.iinfo(np.int64).min)
    while True:  # once for each link of the longest chain between signals, which is a handful
        least, most = (np.maximum(bound, floor) for bound in form_bounds(forms, low, high))
        if np.array_equal(least, low[rows]) and np.array_equal(most, high[rows]):
            return low, high
        low[rows], high[rows] = least, most


def form_bounds(forms: sparse.csr_array, low: Array, high: Array) -> tuple[Array, Array]:
    middle, spread = forms @ (high + low), abs(forms) @ (high - low)
    return (middle - spread) // 2, (middle + spread) // 2


def in_order(program: Program, inputs: int, order: Array) -> Program:
    """The inputs, and the values that an output depends on, renumbered in the given order."""
    forms, count = program.forms, program.forms.shape[0]
    reads = np.concatenate([forms.indices, np.arange(1 + inputs), program.outputs])
    graph = sparse.csr_array((np.ones(len(reads)), reads, np.append(forms.indptr, len(reads))), shape=(count + 1,) * 2)
    numbers = np.full(count + 1, -1)
    numbers[breadth_first_order(graph, count, return_predecessors=False)] = 0
    order = order[numbers[order] == 0]
    numbers[order] = np.arange(len(order))
    rows = forms[order]
    forms = sparse.csr_array((rows.data, numbers[rows.indices], rows.indptr), shape=(len(order),) * 2)
    forms.sort_indices()
    lengths = np.diff(program.cuts.starts)[order]
    cuts = Lists(np.append(0, np.cumsum(lengths)), program.cuts.items[stretches(program.cuts.starts[order], lengths)])
    return Program(forms, program.rectified[order], program.literals[order], cuts, numbers[program.outputs])


def stretches(starts: Array, lengths: Array) -> Array:
    """The ranges from each start, of each length, end to end."""
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
