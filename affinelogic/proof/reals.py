"""Running a network with real weights, so that exact outputs can be told from nearly right ones.

A model with a number type is exact on a row only if no sum can round there, in whatever order it is added up. A network
without one has decimals for weights, and is run in rationals wherever floating point leaves a doubt.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from affinelogic.errors import AffineLogicError
from affinelogic.network.layer import Layer, activate
from affinelogic.network.mlp import FLOAT_TYPES, Mlp
from affinelogic.proof.limits import MAX_MAGNITUDE, GaveUp

Reals = NDArray[np.float64]

_SMOOTH = ("tanh", "sigmoid")
_SAFETY = 4  # rounding errors are taken to be independent, and their estimate is multiplied by this
_SMOOTH_ULPS = 8  # runtimes approximate tanh and sigmoid to a few units in the last place of float32
_TINY = 1e-100  # errors and squared weights are kept above this, so that their product never underflows to 0


class Real:
    """Runs a network with real weights, and reads an output as 1 if it is above the threshold."""

    def __init__(self, mlp: Mlp, threshold: float) -> None:
        self.mlp, self.threshold = mlp.unmerged or mlp, threshold
        self.widest = 1 + len(mlp.inputs) + sum(map(len, self.mlp.biases))
        self.is_smooth = not set(_SMOOTH).isdisjoint(self.mlp.activations)
        self.precision = mlp.precision or ("float64" if self.is_smooth else None)
        if mlp.precision not in (None, *FLOAT_TYPES):
            raise AffineLogicError(f"unknown precision {mlp.precision!r}; choose from {', '.join(FLOAT_TYPES)}")
        if not all(np.isfinite(array).all() for array in self.mlp.weights + self.mlp.biases):
            raise AffineLogicError("the network has a weight that is not a finite number")
        # Decimals get the errors of float32, which are far above those that float64 makes here.
        self._type = FLOAT_TYPES[self.precision or "float32"]
        self._last_place = 2.0 ** (1 - self._type.digits)
        self._sum_place = 2.0 ** -max(self._type.digits, 24)  # runtimes add up half-precision numbers in float32
        self._smooth_error = max(self._last_place, _SMOOTH_ULPS * self._sum_place)
        # What the rows so far have shown.
        self.exact = True
        """Whether every output was exactly the bit that it is read as."""
        self.unsure = False
        """Whether rounding could have put an output on the other side of the threshold."""
        self.margin = math.inf
        """How near an output came to the threshold."""

    def __call__(self, rows: NDArray[np.uint8]) -> NDArray[np.uint8]:
        return self.read(rows)[1]

    def read(self, rows: NDArray[np.uint8]) -> tuple[Reals, NDArray[np.uint8]]:
        """Return the outputs, and the bits that they are read as."""
        with np.errstate(all="ignore"):
            values = self.mlp(rows)
            if not np.isfinite(values).all():
                raise AffineLogicError(f"the network's outputs overflow in {self.precision or 'float64'}")
            bits = (values > self.threshold).astype(np.uint8)
            # Once the network is known to be inexact, only the rows near the threshold need a closer look.
            near = np.flatnonzero(self._in_doubt(values, 2 * self._largest_errors).any(axis=1) | self.exact)
            unrounded, errors = self._with_errors(rows[near])
            unsure = self._in_doubt(unrounded, errors).any(axis=1)
        if self.precision:
            self.unsure |= bool(unsure.any())
            self.exact &= bool((values == bits).all()) and not errors.any()
        else:
            self.exact &= bool((unsure | ~(np.abs(unrounded - bits[near]) > errors).any(axis=1)).all())
            doubtful = near[unsure | self.exact]
            if len(doubtful):
                numerators, denominator = self._rationals(rows[doubtful])
                bits[doubtful] = numerators > math.floor(_decimal(self.threshold) * denominator)
                values[doubtful] = numerators / denominator
                self.exact &= bool((numerators == bits[doubtful].astype(numerators.dtype) * denominator).all())
        self.margin = np.abs(values - self.threshold).min(initial=self.margin)
        return values, bits

    def is_unsure(self, rows: NDArray[np.uint8]) -> bool:
        """Whether the number type's rounding could put an output on either side of the threshold on these rows."""
        with np.errstate(all="ignore"):
            return self.precision is not None and bool(self._in_doubt(*self._with_errors(rows)).any())

    def _in_doubt(self, values: Reals, errors: Reals) -> NDArray[np.bool_]:
        return (errors != 0) & ~(np.abs(values - self.threshold) > errors)  # written so that NaN is in doubt

    def _rounding(self, sums: Reals, totals: Reals, bias: Reals, terms: Reals) -> Reals:
        """Estimate the error of sums of so many terms, whose sizes add up to `totals`."""
        adding = _SAFETY * self._sum_place * np.sqrt(terms) * totals
        return adding + self._last_place * (np.abs(sums) + np.abs(bias)) + max(2.0**self._type.lowest, _TINY)

    @cached_property
    def _largest_errors(self) -> Reals:
        """A bound on what `_with_errors` estimates, for all rows."""
        totals, errors = np.ones(len(self.mlp.inputs)), np.zeros(len(self.mlp.inputs))
        for (_, bias, activation), (sizes, squares, terms, _) in zip(self.mlp.layers, self._tables, strict=True):
            totals = totals @ sizes + np.abs(bias)
            errors = np.sqrt(errors**2 @ squares) + self._rounding(totals, totals, bias, terms)
            if activation not in ("relu", "identity"):
                totals, errors = np.ones_like(totals), errors + (1 if activation == "step" else self._smooth_error)
        return errors

    def _with_errors(self, rows: NDArray[np.uint8]) -> tuple[Reals, Reals]:
        """Return the outputs in float64, and an estimate of how far rounding moves each. An error of 0 is certain."""
        values, errors = rows.astype(np.float64), np.zeros(rows.shape)
        for (weights, bias, activation), (sizes, squares, terms, limits) in zip(
            self.mlp.layers, self._tables, strict=True
        ):
            sums, totals = values @ weights + bias, np.abs(values) @ sizes + np.abs(bias)
            carried = np.sqrt(errors**2 @ squares)
            # The positive terms, or the negative ones, add up to this at most.
            exact = (carried == 0) & ((totals + np.abs(sums)) / 2 <= limits)
            errors = np.where(exact, 0, carried + self._rounding(sums, totals, bias, terms))
            values = activate(activation, sums)
            above, below = activate(activation, sums + errors), activate(activation, sums - errors)
            errors = np.maximum(above - values, values - below)
            if activation in _SMOOTH:  # both are exact at 0, where two classes tie
                errors += np.where(exact & (sums == 0), 0, self._smooth_error)
        return values, errors

    @cached_property
    def _tables(self) -> list[tuple[Reals, Reals, Reals, Reals]]:
        """For each layer: the weights' sizes and squares, each unit's number of terms, and its largest exact sum.

        If every term is a multiple of 2^g, then so is every partial sum, and the type holds it up to 2^(g + digits).
        """
        kind, grid, tables = self._type, np.zeros(len(self.mlp.inputs)), []
        for weights, bias, activation in self.mlp.layers:
            grid = np.minimum((grid[:, None] + _lowest_bit(weights)).min(axis=0, initial=np.inf), _lowest_bit(bias))
            digits = min(kind.digits, 52)  # the comparison with the limit is itself made in float64
            limits = np.where(grid >= kind.lowest, 2.0 ** np.minimum(grid + digits, kind.top - 1), -1)
            squares = np.where(weights, np.maximum(weights**2, _TINY), 0)
            terms = np.count_nonzero(weights, axis=0) + 1.0
            tables.append((np.abs(weights), squares, terms, limits if self.precision else np.full(len(bias), -1.0)))
            grid = grid if activation in ("relu", "identity") else np.full_like(grid, 0 if activation == "step" else -1)
        return tables

    def _rationals(self, rows: NDArray[np.uint8]) -> tuple[NDArray[Any], int]:
        """Return the exact outputs, as numerators over one denominator."""
        values: NDArray[Any] = rows.astype(np.float64)
        for weights, bias, activation, denominator in self._integral:
            gain = np.abs(weights).sum(axis=0).max(initial=0)
            if gain * max(int(np.abs(values).max(initial=0)), 1) + np.abs(bias).max(initial=0) + denominator < 2**53:
                sums = values.astype(np.float64) @ weights.astype(np.float64) + bias.astype(np.float64)
            else:
                sums = (values if values.dtype == object else values.astype(np.int64).astype(object)) @ weights + bias
            values = activate(activation, sums) if activation != "step" else (sums > 0).astype(np.float64)
        return values, denominator

    @cached_property
    def _integral(self) -> list[tuple[NDArray[Any], NDArray[Any], str, int]]:
        """Each layer in Python's integers, with the denominator of its outputs: relu(d * t) = d * relu(t) for d > 0."""
        layers, denominator = [], 1
        for weights, bias, activation in self.mlp.layers:
            numbers, places = np.unique(np.vstack([weights, bias]), return_inverse=True)
            fractions = [Fraction(number) if self.precision else _decimal(number) for number in numbers.tolist()]
            scale = math.lcm(*(fraction.denominator for fraction in fractions))
            matrix = np.array([int(fraction * scale) for fraction in fractions], object)[places]
            bias, denominator = matrix[-1] * denominator, 1 if activation == "step" else denominator * scale
            layers.append((matrix[:-1], bias, activation, denominator))
        return layers

    def integer_layers(self) -> Iterator[tuple[Layer, int]]:
        """Yield the layers scaled to integers, each with the denominator of its outputs."""
        for weights, bias, activation, denominator in self._integral:
            if max(np.abs(weights).max(initial=0), np.abs(bias).max(initial=0), denominator) >= MAX_MAGNITUDE:
                raise GaveUp("the weights have too many digits for a solver")
            yield Layer.from_weights(weights.astype(np.int64), bias, activation), denominator  # type: ignore[arg-type]


def _decimal(number: float) -> Fraction:
    return Fraction(str(number))


def _lowest_bit(numbers: Reals) -> Reals:
    """Return the exponent of the largest power of two that divides each number, which is infinite for 0."""
    fractions, exponents = np.frexp(numbers)
    digits = np.ldexp(fractions, 53).astype(np.int64)
    return np.where(digits, np.frexp(digits & -digits)[1] + exponents - 54, np.inf)
