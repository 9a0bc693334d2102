"""Finding weights numerically: Levenberg-Marquardt from many random starts at once.

A fit proves nothing. It suggests integer weights, which are then checked exactly.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from affinelogic.search.budget import Task
from affinelogic.search.candidate import Candidate, Matrices
from affinelogic.search.problem import Head, Target

Batch = NDArray[np.float64]
"""The first axis runs over the starts."""

ROUNDNESS = np.maximum(np.linspace(1, -0.5, 30), 1e-9)
"""The corner of the ReLU at each step. Sharpening it slowly lets several times more starts converge."""
PENALTIES = np.geomspace(0.02, 0.001, 30)
"""The weight of the L1 penalty at each step of shrinking."""
FITTED = 1e-8
"""A start has converged if its squared error is below this. Local minima stay far above it."""
BATCH_ENTRIES = 150_000
"""The size of the Jacobians of one batch, at which they stay in the cache."""


@dataclass(frozen=True)
class Fitter:
    target: Target
    head: Head
    bias: bool

    def fit(self, widths: tuple[int, ...], starts: int, random: np.random.Generator) -> Task[list[Matrices]]:
        """The networks with these hidden widths, if any, that converged from at most so many starts."""
        shapes = [(n + 1, m) for n, m in pairwise((len(self.target.inputs), *widths, len(self.target.outputs)))]
        starts = max(1, min(starts, BATCH_ENTRIES // (self.target.low.size * sum(n * m for n, m in shapes))))
        matrices = [random.normal(0, 0.5, (starts, *shape)) for shape in shapes]
        matrices[-1] = np.sign(matrices[-1])
        matrices[-1][:, -1] = 0
        # Centred inputs make a better conditioned problem, but the shift needs a bias to undo it.
        rows = 2.0 * self.target.rows - self.bias
        for roundness in ROUNDNESS:
            losses = yield from self._step(matrices, rows, roundness, 0)
        matrices[0][:, -1] -= matrices[0][:, :-1].sum(axis=1)
        matrices[0][:, :-1] *= 2
        for matrix in matrices:
            matrix[:, -1] *= self.bias
        return [[matrix[start] for matrix in matrices] for start in np.flatnonzero(losses < FITTED)]

    def integer_networks(self, fits: list[Matrices]) -> Task[list[Candidate]]:
        """Exact networks near some fitted ones.

        An L1 penalty slides each to a corner of the set of solutions. Corners are sparse, and mostly whole numbers.
        """
        if not fits:
            return []
        matrices = [np.array(layer) for layer in zip(*fits, strict=True)]
        for penalty in PENALTIES:
            for matrix, following in pairwise(matrices):
                sizes = np.abs(following[:, :-1]).sum(axis=2) + 1e-9, np.abs(matrix).sum(axis=1) + 1e-9
                _rescale(matrix, following, np.sqrt(sizes[0] / sizes[1]))  # the scale at which the penalty is least
            yield from self._step(matrices, self.target.rows, 4 * penalty, penalty)
        for matrix, following in reversed(list(pairwise(matrices))):
            sizes = np.abs(following[:, :-1]) + 1e-9
            least = np.where(sizes > 0.15 * sizes.max(axis=2, keepdims=True), sizes, np.inf).min(axis=2)
            _rescale(matrix, following, least)  # each unit's least outgoing weight becomes 1
        rounded = [np.rint(matrix.clip(-1000, 1000)).astype(np.int64) for matrix in matrices]
        candidates = [Candidate(layers, self.head) for layers in zip(*rounded, strict=True)]
        return [candidate.primitive() for candidate in candidates if candidate.computes(self.target)]

    def _step(self, matrices: list[Batch], rows: NDArray, roundness: float, penalty: float) -> Task[Batch]:
        """Move the matrices by one damped Gauss-Newton step. The result is each start's squared error before it."""
        starts = len(matrices[0])
        outputs, jacobian = _differentiate(matrices, rows, self.bias, roundness)
        zeros = np.minimum(outputs, 0) if self.head == "relu" else 0
        errors = np.where(np.where(outputs > 0.5, self.target.high, self.target.low), 1, zeros) - outputs
        errors = errors.reshape(starts, 1, -1)
        jacobian *= errors != 0
        losses = np.square(errors).sum(axis=2)
        weights = np.concatenate([matrix.reshape(starts, -1) for matrix in matrices], axis=1)
        pulls = penalty / (np.abs(weights) + 0.02)  # |w| as a reweighted square
        curvature = jacobian @ jacobian.transpose(0, 2, 1)
        np.einsum("sii->si", curvature)[:] += pulls + 0.3 * penalty + (0.3 if penalty else 0.05) * losses + 1e-6
        changes = np.linalg.solve(curvature, jacobian @ errors.transpose(0, 2, 1) - (pulls * weights)[..., None])
        for matrix in matrices:
            matrix += changes[:, : matrix[0].size].reshape(matrix.shape)
            changes = changes[:, matrix[0].size :]
        yield 5000 + jacobian.size * (100 + weights.shape[1]) // 200
        return losses


def _rescale(matrix: Batch, following: Batch, factors: Batch) -> None:
    """relu(c * t) / c = relu(t) for c > 0."""
    matrix *= factors[:, None]
    following[:, :-1] /= factors[:, :, None]


def _differentiate(matrices: list[Batch], rows: NDArray, bias: bool, roundness: float) -> tuple[Batch, Batch]:
    """The last sums (start, row, output), and their derivatives (start, weight, row and output)."""
    starts, outputs = len(matrices[0]), matrices[-1].shape[2]
    values = [np.full((starts, matrix.shape[1], len(rows)), float(bias)) for matrix in matrices]
    values[0][:, :-1] = rows.T
    slopes = []
    for matrix, (before, after) in zip(matrices, pairwise(values), strict=False):
        sums = matrix.transpose(0, 2, 1) @ before
        magnitudes = np.sqrt(sums * sums + roundness**2)
        after[:, :-1] = (sums + magnitudes) / 2  # relu(t) = (t + |t|) / 2
        slopes.append(after[:, :-1] / magnitudes)
    pull = np.eye(outputs)[None, :, None, :]  # of the outputs on this layer's sums: (start, unit, row, output)
    blocks = []
    for layer in reversed(range(len(matrices))):
        blocks.append((values[layer][:, :, None, :, None] * pull[:, None]).reshape(starts, -1, len(rows) * outputs))
        if layer:
            back = matrices[layer][:, :-1] @ pull.reshape(*pull.shape[:2], -1)
            pull = back.reshape(*back.shape[:2], -1, outputs) * slopes[layer - 1][..., None]
    return values[-1].transpose(0, 2, 1) @ matrices[-1], np.concatenate(blocks[::-1], axis=1)
