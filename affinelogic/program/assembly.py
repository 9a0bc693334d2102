"""Laying out connected networks as one, by joining their programs.

A linear head takes no layer, since it is multiplied into whatever reads it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affinelogic.errors import AffineLogicError
from affinelogic.network.bounds import Range, ranges
from affinelogic.network.forward import LARGEST
from affinelogic.network.layer import Layer
from affinelogic.program.emission import emit
from affinelogic.program.intervals import form_bounds, value_bounds
from affinelogic.program.joining import Chain, program_of
from affinelogic.program.program import Program
from affinelogic.program.scheduling import schedule
from affinelogic.program.simplify import skip_copies

MAX_UNITS = 20_000_000


class Part(NamedTuple):
    """A network, with the numbers of the wires that it reads and drives."""

    layers: tuple[Layer, ...]
    reads: Sequence[int]
    drives: Sequence[int]


def layouts(
    parts: Sequence[Part], inputs: Sequence[int], outputs: Sequence[int], reach: int, keep_copies: bool
) -> Iterator[tuple[Layer, ...]]:
    """Layers for parts that are listed in signal order: first the smallest, and then some with smaller numbers.

    Partial sums wait in units of a range up to `reach`. Unless `keep_copies`, the parts' own pass-throughs are dropped,
    so that the scheduler can place them anew.
    """
    program, is_step = _joined(parts, inputs, outputs)
    if is_step.any():
        program = skip_copies(program, rectified=False)
        if layers := _with_steps(program.in_order(), is_step[program.needed()]):
            yield layers
        program, _ = _joined([part._replace(layers=_without_steps(part.layers)) for part in parts], inputs, outputs)
    # Skipping a copy adds its weights to the original's, and shifting a partial sum changes its readers' biases.
    for skips, widest in ((not keep_copies, reach), (False, 1)):
        attempt = skip_copies(program, rectified=skips).in_order()
        if _folds_within_64_bits(attempt, widest):
            yield _layers(attempt, widest)
    yield _layers(program.in_order(), 1, fold=False)


def _joined(parts: Sequence[Part], inputs: Sequence[int], outputs: Sequence[int]) -> tuple[Program, NDArray[np.bool_]]:
    """The program of the whole, and which of its values are step units."""
    chain, is_step = Chain(len(inputs)), [np.zeros(1 + len(inputs), bool)]
    wires = {wire: (value, 0, 1) for value, wire in enumerate(inputs, 1)}  # each one's value and its bounds
    on_bits = cache(program_of)
    for layers, reads, drives in parts:
        operands, *bounds = np.array([wires[wire] for wire in reads], np.int64).reshape(-1, 3).T
        fed = Range(*bounds)  # a part's ceilings hold only if it is fed bits
        part = on_bits(layers) if fed.is_boolean else program_of(layers, ranges(layers, fed))
        results = (array[part.outputs].tolist() for array in (chain.add(part, operands), part.low, part.high))
        wires.update(zip(drives, zip(*results, strict=True), strict=True))
        is_step += [np.full(layer.width, layer.activation == "step") for layer in layers]
    return chain.program([wires[wire][0] for wire in outputs]), np.concatenate(is_step)


def _layers(program: Program, widest: int, fold: bool = True) -> tuple[Layer, ...]:
    times = schedule(program, widest, fold=fold, once=True)
    if (units := int((times.last.clip(max=times.depth - 1) - times.first).sum())) > MAX_UNITS:
        raise AffineLogicError(f"the composed network would have {units:,} units, and the limit is {MAX_UNITS:,}")
    return emit(program, times, widest).layers


def _folds_within_64_bits(program: Program, widest: int) -> bool:
    """Whether no weight or bias can overflow when heads are multiplied in, and units are shifted by up to `widest`."""
    is_unit = program.rectified | (np.diff(program.forms.indptr) == 0)
    sizes = np.where(is_unit, widest, LARGEST)
    low, high = value_bounds(replace(program, low=-sizes, high=sizes))
    return bool((form_bounds(program.forms, low.clip(max=-widest), high.clip(widest))[1] < LARGEST).all())


def _with_steps(program: Program, is_step: NDArray[np.bool_]) -> tuple[Layer, ...] | None:
    """Layers in which the step units stay steps; None if one would share a layer with a ReLU or a larger value."""
    if not _folds_within_64_bits(program, 1):
        return None
    times = schedule(program, 1, once=True)
    steps, relus = (set(times.ready[chosen].tolist()) for chosen in (is_step, program.rectified & ~is_step))
    layers = list(_layers(program, 1))
    for index in steps:
        ceilings = layers[index].ceilings
        if index in relus or ceilings is None or ceilings.max() > 1:
            return None
        layers[index] = replace(layers[index], activation="step")
    return tuple(layers)


def _without_steps(layers: tuple[Layer, ...]) -> tuple[Layer, ...]:
    """For an integer t, step(t) = relu(t) - relu(t - 1)."""
    result: list[Layer] = []
    for layer in layers:
        if layer.activation != "step":
            result.append(layer)
            continue
        each, zeros = sparse.eye_array(layer.width, dtype=np.int64), np.zeros(layer.width, np.int64)
        result += [
            Layer.from_weights(sparse.hstack([layer.weights] * 2), np.append(layer.bias, layer.bias - 1), "relu"),
            Layer.from_weights(sparse.vstack([each, -each]), zeros, "identity", zeros + 1),
        ]
    return tuple(result)
