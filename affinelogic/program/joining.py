"""Programs from layers, and large programs joined into one. Both work on whole arrays, unlike `ProgramBuilder`."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from affinelogic.network.bounds import Range, ranges
from affinelogic.network.layer import Layer
from affinelogic.program.program import ONE, Array, Program


def program_of(layers: Sequence[Layer], found: Sequence[Range] | None = None) -> Program:
    """The program that has a value for each unit. `found` is as `ranges` gives it, and by default is for bits."""
    found = ranges(layers) if found is None else found
    starts = np.cumsum([1, *(len(bounds.low) for bounds in found)])
    entries = []
    for layer, before, start in zip(layers, starts, starts[1:], strict=False):
        matrix = layer.matrix
        operands = np.repeat(np.append(np.arange(before, start), ONE), np.diff(matrix.indptr))
        is_unit = matrix.indices < layer.width
        entries.append((matrix.data[is_unit], start + matrix.indices[is_unit], operands[is_unit]))
    weights, readers, operands = map(np.concatenate, zip(*entries, strict=True))
    activated = [False, *(layer.activation != "identity" for layer in layers)]
    return Program.of(
        int(starts[1]) - 1,
        sparse.csr_array((weights, (readers, operands)), shape=(starts[-1],) * 2),
        np.arange(starts[-2], starts[-1]),
        rectified=np.append(False, np.repeat(activated, np.diff(starts))),
        # A value that waits is lowered to start from 0, so a least value above 0 would change the units.
        low=np.concatenate([[1], *(bounds.low for bounds in found)]).clip(max=0),
        high=np.concatenate([[1], *(bounds.high for bounds in found)]),
    )


class Chain:
    """Programs placed end to end, each reading the inputs of the whole or the values of those before it."""

    def __init__(self, inputs: int) -> None:
        self.count = 1 + inputs
        self._start = Program.of(inputs, sparse.csr_array((self.count,) * 2, dtype=np.int64), np.zeros(0, np.int64))
        self._parts: list[tuple[Program, Array]] = []

    def add(self, program: Program, operands: Sequence[int] | Array) -> Array:
        """Add a program whose inputs are these values. Returns the new number of each of its values."""
        added = np.arange(self.count, self.count + program.count - 1 - program.inputs)
        self._parts.append((program, np.concatenate([[ONE], np.asarray(operands, np.int64), added])))
        self.count += len(added)
        return self._parts[-1][1]

    def program(self, outputs: Sequence[int] | Array) -> Program:
        lengths = [np.diff(part.forms.indptr)[1 + part.inputs :] for part, _ in self._parts]
        starts = np.cumsum(np.concatenate([np.zeros(self._start.count + 1, np.int64), *lengths]))
        operands = np.concatenate([numbers[part.forms.indices] for part, numbers in self._parts])
        weights = np.concatenate([part.forms.data for part, _ in self._parts])
        forms = sparse.csr_array((weights, operands, starts), shape=(self.count,) * 2)
        forms.sum_duplicates()
        forms.eliminate_zeros()
        parts = [(part, 1 + part.inputs) for part, _ in self._parts]
        return self._start.extended(parts, forms, np.asarray(outputs, np.int64))
