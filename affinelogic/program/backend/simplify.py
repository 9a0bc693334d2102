"""Changes to a program that save units however its values are scheduled."""

from dataclasses import replace

import numpy as np
from scipy import sparse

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
