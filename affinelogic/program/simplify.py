"""Changes to a program that save units however its values are scheduled."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from affinelogic.logic.circuit import TRUE
from affinelogic.network.runtime.factoring import multiples
from affinelogic.program.program import ONE, Array, Program


def skip_copies(program: Program, rectified: bool, spare: Array) -> Program:
    """Read the original wherever a value only copies another. The copies remain, with no readers.

    With `rectified`, the ReLU of a value that is never negative counts as a copy too. No value in `spare` does.
    """
    forms, originals = program.forms, np.arange(program.count)
    single = np.flatnonzero(np.diff(forms.indptr) == 1)
    operands, weights = forms.indices[forms.indptr[single]], forms.data[forms.indptr[single]]
    is_idle = ~program.rectified[single] | rectified & (program.low[operands] >= 0)
    is_copy = (weights == 1) & (operands != ONE) & is_idle
    originals[single[is_copy]] = operands[is_copy]
    originals[spare] = spare
    while not np.array_equal(further := originals[originals], originals):
        originals = further
    forms = sparse.csr_array((forms.data, originals[forms.indices], forms.indptr), forms.shape, copy=True)
    forms.sum_duplicates()
    forms.eliminate_zeros()
    return replace(program, forms=forms, outputs=originals[program.outputs])


def move_relus_to_head(program: Program) -> Program:
    """If an output copies a ReLU that nothing else reads, make the output that ReLU. The head can apply it."""
    forms, outputs = program.forms, np.unique(program.outputs)
    readers = np.bincount(forms.indices, minlength=forms.shape[0])
    outputs = outputs[(np.diff(forms.indptr)[outputs] == 1) & (readers[outputs] == 0)]
    units, weights = forms.indices[forms.indptr[outputs]], forms.data[forms.indptr[outputs]]
    lone = program.rectified[units] & (weights == 1)
    lone &= np.bincount(units[lone], minlength=len(readers))[units] == readers[units]
    rows, rectified = np.arange(forms.shape[0]), program.rectified.copy()
    rows[outputs[lone]], rectified[outputs[lone]] = units[lone], True
    return replace(program, forms=forms[rows], rectified=rectified).in_order()


def merge_equal_columns(program: Program, reach: int) -> Program:
    """Where several signals are only ever read as one sum, such as an adder's a + b, make that sum a value.

    It can then wait for its readers in one unit.
    """
    columns, count = program.forms.tocsc(), program.forms.shape[0]
    may_merge = (program.literals > TRUE) & (np.diff(columns.indptr) > 1)
    may_merge[program.outputs] = False
    signals = np.flatnonzero(may_merge)
    _, proportional, scales = multiples(columns[:, signals].T)
    signs = np.sign(scales)
    kinds = proportional * len(signals) + np.unique(np.abs(scales), return_inverse=True)[1]
    _, group, sizes = np.unique(kinds, return_inverse=True, return_counts=True)
    merged = (sizes[group] > 1) & (sizes[group] <= reach)
    if not merged.any():
        return program.in_order()
    signals, signs = signals[merged], signs[merged]
    _, first, group = np.unique(group[merged], return_index=True, return_inverse=True)
    total = count + len(first)
    # readers take the new sum in place of a group's first signal, and drop the others
    kept = np.setdiff1d(np.arange(count), signals)
    places = np.append(kept, signals[first]), np.append(kept, np.arange(count, total))
    redirect = sparse.csr_array((np.append(np.ones_like(kept), signs[first]), places), shape=(count, total))
    sums = sparse.csr_array((signs, (group, signals)), shape=(len(first), total))
    turns = np.append(2 * np.arange(count), np.full_like(first, 2 * program.inputs + 1))
    np.maximum.at(turns, count + group, 2 * signals + 1)
    forms = sparse.vstack([program.forms @ redirect, sums], format="csr")
    longer = program.extended([(Program.of(program.inputs, forms, program.outputs), count)], forms, program.outputs)
    return longer.in_order(np.argsort(turns, kind="stable"))
