"""Notes on a verdict that say which small change would turn it: a last ReLU, a threshold, or another pairing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from affinelogic.logic.circuit import Circuit
from affinelogic.logic.truth_table import all_rows
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.proof.ports import Pairing, pairs
from affinelogic.proof.rows import Rows, rows_around, specification, values_and_outputs, wrong_bits

_MAX_INPUTS, _MAX_VALUES = 12, 1 << 24  # a table of this size is made in a moment, so it never delays a verdict
_MAX_REORDERED = 7  # so many inputs have 5,040 orders
_SWAPS, _SAMPLE = 8, 256  # nearly every source that depends on its order shows that at once


@dataclass(frozen=True, eq=False)
class Comparison:
    """A network beside a circuit whose ports are in its order, on every row. The first input changes fastest."""

    rows: Rows
    values: NDArray[Any]
    outputs: NDArray[Any]
    """The values after the threshold, if one reads them."""
    expected: Rows
    free: Rows

    def wrong(self, outputs: NDArray[Any]) -> NDArray[np.bool_]:
        return wrong_bits(outputs, self.expected, self.free)


def comparison(network: Network | Mlp, circuit: Circuit, threshold: float | None) -> Comparison | None:
    """Compare the two on every row, or return None if that would not be quick."""
    inputs = len(network.inputs)
    if inputs > _MAX_INPUTS or (network.units + len(network.outputs)) << inputs > _MAX_VALUES:
        return None
    rows = all_rows(inputs)
    return Comparison(rows, *values_and_outputs(network, threshold, rows), *specification(circuit, rows))


def other_threshold(table: Comparison) -> Iterator[str]:
    """Name a threshold that lies between the values that should be 0 and those that should be 1, if there is one."""
    zeros, ones = (table.values[(table.expected == bit) & (table.free == 0)] for bit in (0, 1))
    if len(zeros) and len(ones) and (low := float(zeros.max())) < (high := float(ones.min())):
        middle = (low + high) / 2
        candidates = [0.5, 0, *(float(f"{middle:.{digits}g}") for digits in range(1, 17))]
        if (threshold := next((value for value in candidates if low < value < high), None)) is not None:
            yield f"It would be right after a threshold of {threshold:.16g}."


def other_order(table: Comparison, network: Network | Mlp, pairing: Pairing) -> Iterator[str]:
    """Name a pairing under which a wrong network would be right, if there is one."""
    count, source = len(network.inputs), pairing.circuit
    reorder = not pairing.inputs_by_name and count <= _MAX_REORDERED
    for order in permutations(range(count)) if reorder else [tuple(range(count))]:
        places = table.rows @ (1 << np.array(order, np.int64))
        expected, free = table.expected[places], table.free[places]
        if (outputs := _matching(table.outputs, expected, free, not pairing.outputs_by_name)) is not None:
            moved = [(network.inputs, source.inputs, order), (network.outputs, source.outputs, outputs)]
            changes = [pairs(ours, [theirs[i] for i in new]) for ours, theirs, new in moved if sorted(new) != list(new)]
            yield f"It would be right with the ports in another order: {'; '.join(changes)}."
            return


def _matching(outputs: NDArray[Any], expected: Rows, free: Rows, reorder: bool) -> Sequence[int] | None:
    """Return for each of the network's outputs a different one of the source's that it agrees with."""
    if not wrong_bits(outputs, expected, free).any():
        return range(outputs.shape[1])
    if not reorder or not 1 < outputs.shape[1] <= _MAX_REORDERED**2:
        return None
    agrees = np.array([~wrong_bits(column[:, None], expected, free).any(axis=0) for column in outputs.T])
    if not agrees.any(axis=1).all():
        return None
    from scipy.optimize import linear_sum_assignment

    ours, theirs = linear_sum_assignment(agrees, maximize=True)
    return theirs.tolist() if agrees[ours, theirs].all() else None


def order_matters(pairing: Pairing) -> Iterator[str]:
    """Say so if a right network would be wrong with two of the inputs that were paired by position swapped."""
    source = pairing.circuit
    if pairing.inputs_by_name:
        return
    count = len(source.inputs)
    rows = all_rows(count) if count <= _MAX_INPUTS else rows_around(np.zeros(count, np.uint8), _SAMPLE)
    expected, free = specification(source, rows)
    for other in islice(range(count - 1, 0, -1), None if count <= _MAX_INPUTS else _SWAPS):
        swapped = rows.copy()
        swapped[:, [0, other]] = rows[:, [other, 0]]
        outputs, also_free = specification(source, swapped)
        if wrong_bits(outputs, expected, free | also_free).any():
            names = f"{source.inputs[0]} and {source.inputs[other]}"
            yield f"This rests on the order of the inputs: with the source's {names} swapped, the network is wrong."
            return
