"""Write a signal as an integer combination of others, by exact elimination on their simulated rows."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from affinelogic.logic.simulate import unpack

Sketch = NDArray[np.uint32]

FRACTION_BITS = 6
"""Coefficients are multiples of 1/64. A counter's highest digit needs 1/4 or 1/8."""
EXACT_BITS = 24
"""The arithmetic is modulo 2^32, so a relation is known modulo 2^24 at least. One with small coefficients is exact."""
SPARE_BUCKETS = 32
"""With so many more buckets than signals, a relation among sketches is all but surely one among the rows."""
BUCKETS_A_ROW = 3
"""Two rare signals then seldom have the same sketch."""


class Sketcher:
    """Shortens signatures linearly: a sketch counts a signal's true rows in each of a few random buckets."""

    def __init__(self, most_signals: int, most_rows: int) -> None:
        self._width = most_signals + SPARE_BUCKETS
        self._buckets = np.random.default_rng(0).integers(self._width, size=(most_rows, BUCKETS_A_ROW))

    def sketch(self, values: int) -> Sketch:
        rows = np.flatnonzero(unpack([values], values.bit_length()))
        return np.bincount(self._buckets[rows].ravel(), minlength=self._width).astype(np.uint32)


def combination(signals: Sequence[Sketch], target: Sketch, bits: int) -> list[int] | None:
    """Give coefficients, in 64ths, with which the signals add up to the target modulo 2^bits. The first are preferred.

    Only odd numbers can be inverted, so each round takes the pivots that have one more factor of 2.
    """
    count, width = len(signals), len(target)
    modulus = 1 << min(bits, EXACT_BITS) + FRACTION_BITS
    matrix = np.hstack([np.vstack([*signals, target << FRACTION_BITS]), np.eye(count + 1, count, dtype=np.uint32)])
    done = 0
    for twos in range(FRACTION_BITS + 1):
        for row in range(done, count):
            is_pivot = matrix[row, :width] & 1 << twos
            if is_pivot[column := is_pivot.argmax()]:
                pivot = matrix[row] * pow(int(matrix[row, column]) >> twos, -1, 1 << 32)
                matrix[done + 1 : row + 1] = matrix[done:row]
                done += 1
                matrix[done:] -= np.outer(matrix[done:, column] >> twos, pivot)
                if not (matrix[count, :width] & modulus - 1).any():
                    return [(modulus // 2 - x) % modulus - modulus // 2 for x in matrix[count, width:].tolist()]
        if not matrix[done:count, :width].any():
            break
    return None
