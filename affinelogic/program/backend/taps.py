"""Carrying labelled signals through the back end.

A *tap* is a value that equals a signal, and through which everything later reads it. The signal is causal if the units
of the tap's read-out are its own, which means that nothing else reads them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affinelogic.network.labels import Label
from affinelogic.program.backend.simplify import skip_copies
from affinelogic.program.program import ONE, Array, Program

Mask = NDArray[np.bool_]


class Tap(NamedTuple):
    """A label whose units are values of a program. Its layer is ignored."""

    label: Label
    is_kept: bool
    """Whether it has to be causal. If not, it is causal only where that costs no unit."""
    is_wire: bool
    """Whether its only unit is the output of a part, in which case it may vanish with the part that reads it."""


@dataclass(frozen=True, eq=False)
class Tapped:
    """A program whose last outputs are its taps. Values that were added for them are not yet in order."""

    program: Program
    taps: Sequence[Tap]
    origins: Array
    """For each value, the original one whose activation function it has, or the constant for a new ReLU."""
    turns: NDArray[np.float64]
    """Sorting the values by this puts each after its operands."""

    @classmethod
    def of(cls, program: Program, taps: Sequence[Tap]) -> Self:
        count, total = program.count, program.count + len(taps)
        if not taps:
            return cls(program, taps, np.arange(count), np.arange(count, dtype=np.float64))
        added, labels = np.arange(count, total), [tap.label for tap in taps]
        reads = _rows([(*label.units, ONE) for label in labels], [(*x.weights, x.bias) for x in labels], total)
        writes = _rows([label.units[: len(label.write)] for label in labels], [x.write for x in labels], total)
        # A reader's sum W h becomes W h + (W write) (tap - read h), which is the same until the tap is forced.
        forms = _widened(program.forms, total)
        forms = forms + (forms @ writes.T) @ (_rows(added[:, None], [[1]] * len(taps), total) - reads)
        wires = {x.units[0]: tap for x, tap, given in zip(labels, added.tolist(), taps, strict=True) if given.is_wire}
        low, high = np.zeros(len(taps), np.int64), np.ones(len(taps), np.int64)
        for output, tap in wires.items():
            low[tap - count], high[tap - count] = program.low[output], max(program.high[output], 1)
        heads = [tap - count for output, tap in wires.items() if not program.rectified[output]]
        rows = np.arange(total)
        rows[count + np.array(heads, np.int64)] = [labels[index].units[0] for index in heads]
        outputs = np.array([wires.get(output, output) for output in program.outputs.tolist()], np.int64)
        forms = sparse.vstack([forms, reads], "csr")[rows]
        program = _longer(program, forms, np.append(outputs, added), np.zeros(len(taps), bool), low, high)
        turns = np.append(np.arange(count), [max(label.units, default=program.inputs) + 0.5 for label in labels]) * 1.0
        return cls(program, taps, np.append(np.arange(count), np.full(len(taps), ONE)), turns)

    @property
    def ports(self) -> int:
        return len(self.program.outputs) - len(self.taps)

    def ordered(self, skips_rectified: bool) -> tuple[Self, Mask]:
        """Skip copies, give kept signals their own units, and drop what is not needed.

        Also returns which of the taps that remain are causal.
        """
        program, ports = self.program, self.ports
        program = skip_copies(program, skips_rectified, spare=program.outputs[ports:])
        optional = np.array([tap.is_wire and not tap.is_kept for tap in self.taps], bool)
        needed = replace(program, outputs=program.outputs[~np.pad(optional, (ports, 0))]).needed()
        remain = np.pad(needed[program.outputs[ports:]], (ports, 0), constant_values=True)
        taps = [tap for tap, stays in zip(self.taps, remain[ports:], strict=True) if stays]
        result = replace(self, program=replace(program, outputs=program.outputs[remain]), taps=taps)
        result = result._in_order()._with_own_units()._in_order()
        return result, result._causal()

    def _in_order(self) -> Self:
        order = np.argsort(self.turns, kind="stable")
        order = order[self.program.needed()[order]]
        turns = np.arange(len(order), dtype=np.float64)
        return replace(self, program=self.program.in_order(order), origins=self.origins[order], turns=turns)

    def _private(self) -> Mask:
        """Mark the units that have one reader, and are not outputs."""
        program = self.program
        readers = np.bincount(np.append(program.forms.indices, program.outputs), minlength=program.count)
        return program.rectified & (readers == 1)

    def _causal(self) -> Mask:
        program, values = self.program, self.program.outputs[self.ports :]
        forms = program.forms[values][:, 1:]
        is_bit = (program.low[values] >= 0) & (program.high[values] <= 1)
        is_writable = np.array([bool(tap.label.write) for tap in self.taps], bool)
        return is_bit & is_writable & (abs(forms) @ ~self._private()[1:] == 0) & ((abs(forms) == 1).sum(axis=1) > 0)

    def _with_own_units(self) -> Self:
        """Give a kept signal a copy of each unit that it shares. If no weight is 1 or -1, one unit holds it whole."""
        program, count, is_private = self.program, self.program.count, self._private()
        kept = [value for value, tap in zip(program.outputs[self.ports :], self.taps, strict=True) if tap.is_kept]
        if not kept:
            return self
        forms, rows = program.forms.copy(), np.arange(count).tolist()
        turns, copied = list[float](), list[int]()  # a row of -1 - v stands for the form that is value v alone
        for tap in kept:
            terms = np.arange(*forms.indptr[tap : tap + 2])
            terms = terms[forms.indices[terms] != ONE]
            if not (abs(forms.data[terms]) == 1).any():
                copied.append(tap)
                rows[tap] = -1 - len(rows)
                rows.append(tap)
            for term in terms[~is_private[forms.indices[terms]]] if rows[tap] >= 0 else ():
                copied.append(operand := int(forms.indices[term]))
                forms.indices[term] = len(rows)
                rows.append(operand if program.rectified[operand] else -1 - operand)
            turns += [tap - 0.5] * (len(copied) - len(turns))
        total, places = len(rows), np.array(rows)
        both = sparse.vstack([_widened(forms, total), sparse.eye_array(total, dtype=np.int64)], "csr")
        forms, ones = both[np.where(places < 0, count - 1 - places, places)], np.ones(len(copied), bool)
        longer = _longer(program, forms, program.outputs, ones, program.low[copied].clip(0), program.high[copied])
        origins = np.append(self.origins, np.where(program.rectified[copied], self.origins[copied], ONE))
        return replace(self, program=longer, origins=origins, turns=np.append(self.turns, turns))


def label_of(layer: int, columns: Sequence[int], entries: Sequence[int], is_causal: bool) -> Label:
    """The label for a read-out whose constant is in column -1."""
    weights = dict(sorted(zip(columns, entries, strict=True)))
    bias = weights.pop(-1, 0)
    written = next((unit for unit, weight in weights.items() if abs(weight) == 1), None)
    write = tuple(weight * (unit == written) for unit, weight in weights.items()) if is_causal else ()
    return Label(layer, tuple(weights), tuple(weights.values()), bias, write)


def _rows(columns: Sequence[Sequence[int]] | Array, entries: Sequence[Sequence[int]], width: int) -> sparse.csr_array:
    rows = np.repeat(np.arange(len(columns)), list(map(len, columns)))
    flat = (np.array([x for row in part for x in row], np.int64) for part in (entries, columns))
    matrix = sparse.csr_array((next(flat), (rows, next(flat))), (len(columns), width))
    matrix.eliminate_zeros()
    return matrix


def _widened(forms: sparse.csr_array, width: int) -> sparse.csr_array:
    return sparse.csr_array((forms.data, forms.indices, forms.indptr), (forms.shape[0], width))


def _longer(program: Program, forms: sparse.csr_array, outputs: Array, *fields: Array | Mask) -> Program:
    """Append values, for which the fields are `rectified`, `low` and `high`."""
    rectified, low, high = (np.pad(field, (program.count, 0)) for field in fields)
    more = Program.of(program.inputs, forms, outputs, rectified=rectified, low=low, high=high)
    return program.extended([(more, program.count)], forms, outputs)
