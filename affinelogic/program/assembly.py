"""Laying out connected networks as one, by joining their programs.

A linear head takes no layer, since it is multiplied into whatever reads it.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from affinelogic.errors import AffineLogicError
from affinelogic.network.bounds import Range, ranges
from affinelogic.network.forward import LARGEST
from affinelogic.network.labels import Label
from affinelogic.network.layer import Layer
from affinelogic.program.backend.emission import emit
from affinelogic.program.backend.intervals import form_bounds, value_bounds
from affinelogic.program.backend.scheduling import schedule
from affinelogic.program.backend.taps import Tap, Tapped, label_of
from affinelogic.program.joining import Chain, program_of
from affinelogic.program.program import Program

MAX_UNITS = 20_000_000
MOST_REACH = 1 << 11
"""Partial sums are kept within float32's range even in float64, since a wider one saves next to nothing."""


class Part(NamedTuple):
    """A network, with the numbers of the wires that it reads and drives, and its labels under their final names."""

    layers: tuple[Layer, ...]
    reads: Sequence[int]
    drives: Sequence[int]
    labels: Mapping[str, Label]


class Connections(NamedTuple):
    """Parts that are listed in signal order, and the wires that are the inputs and the outputs of the whole."""

    parts: Sequence[Part]
    inputs: Sequence[int]
    outputs: Sequence[int]
    named: Mapping[str, int]
    """The wires between parts that get labels."""
    kept: Collection[str]
    """Those of the names that have to be causal."""


Assembled = tuple[tuple[Layer, ...], dict[str, Label]]


def layouts(wiring: Connections, reach: int, keep_copies: bool) -> Iterator[Assembled]:
    """Give layers and their labels: first the smallest, and then some with smaller numbers.

    Partial sums wait in units of a range up to `reach`. Unless `keep_copies`, the parts' own pass-throughs are dropped,
    so that the scheduler can place them anew.
    """
    joined = _Joined(wiring)
    if joined.is_step.any():
        yield from joined.layouts(False, 1)
        joined = _Joined(wiring._replace(parts=list(map(_without_steps, wiring.parts))))
    # Skipping a copy adds its weights to the original's, and shifting a partial sum changes its readers' biases.
    yield from joined.layouts(not keep_copies, reach)
    yield from joined.layouts(False, 1)
    yield from joined.layouts(False, 1, fold=False)


class _Joined:
    """The program of a wiring, with a tap for each label."""

    def __init__(self, wiring: Connections) -> None:
        chain, is_step = Chain(len(wiring.inputs)), [np.zeros(1 + len(wiring.inputs), bool)]
        wires = {wire: (value, 0, 1) for value, wire in enumerate(wiring.inputs, 1)}  # each one's value and its bounds
        on_bits = cache(program_of)
        taps: dict[tuple[object, ...], Tap] = {}
        labels: dict[str, Label] = {}
        for layers, reads, drives, own in wiring.parts:
            operands, *bounds = np.array([wires[wire] for wire in reads], np.int64).reshape(-1, 3).T
            fed = Range(*bounds)  # a part's ceilings and labels hold only if it is fed bits
            part = on_bits(layers) if fed.is_boolean else program_of(layers, ranges(layers, fed))
            values = chain.add(part, operands)
            results = (array[part.outputs].tolist() for array in (values, part.low, part.high))
            wires.update(zip(drives, zip(*results, strict=True), strict=True))
            is_step += [np.full(layer.width, layer.activation == "step") for layer in layers]
            starts = np.cumsum([1, len(reads), *(layer.width for layer in layers)])
            for name, label in own.items():
                if fed.is_boolean and label.layer < len(layers):
                    units = values[starts[label.layer] + np.array(label.units, np.int64)]
                    labels[name] = label = label._replace(layer=0, units=tuple(units.tolist()))
                    taps.setdefault(label.place, Tap(label, bool(label.write), is_wire=False))
        for name, wire in wiring.named.items():
            value, low, high = wires[wire]
            if name in wiring.kept and not 0 <= low <= high <= 1:
                raise AffineLogicError(f"{name} can't be kept, since it may be other than 0 or 1")
            labels[name] = label = Label(-1, (value,), (1,), 0, (1,))
            taps[label.place] = Tap(label, name in wiring.kept, is_wire=True)
        program = chain.program([wires[wire][0] for wire in wiring.outputs])
        self.labels, self.is_step = labels, np.concatenate(is_step)
        self.tapped = Tapped.of(program, list(taps.values()))

    def layouts(self, skips_rectified: bool, widest: int, fold: bool = True) -> Iterator[Assembled]:
        """Give one layout, or none if it would overflow or put a step unit where it can't be."""
        tapped, is_causal = self.tapped.ordered(skips_rectified)
        program, taps = tapped.program, len(tapped.taps)
        if fold and not _folds_within_64_bits(program, widest):
            return
        times = schedule(program, widest, taps=taps, fold=fold, once=True)
        if (units := int((times.last.clip(max=times.depth - 1) - times.first).sum())) > MAX_UNITS:
            raise AffineLogicError(f"the composed network would have {units:,} units, and the limit is {MAX_UNITS:,}")
        emitted = emit(program, times, widest, taps)
        # A step unit is scheduled like a ReLU. It can't share a layer with one, or with a value that is not a bit.
        layers, is_step = list(emitted.layers), self.is_step[tapped.origins]
        steps, relus = (set(times.ready[chosen].tolist()) for chosen in (is_step, program.rectified & ~is_step))
        for index in steps:
            if index in relus or (ceilings := layers[index].ceilings) is None or ceilings.max() > 1:
                return
            layers[index] = replace(layers[index], activation="step")
        found = {
            tap.label.place: (tap.label, label_of(*readout, causal))
            for tap, readout, causal in zip(tapped.taps, emitted.readouts, is_causal.tolist(), strict=True)
        }
        labels = {}
        for name, label in self.labels.items():
            if label.place in found:
                first, moved = found[label.place]
                labels[name] = moved if label.weights == first.weights else moved.negated()
        yield tuple(layers), labels


def _folds_within_64_bits(program: Program, widest: int) -> bool:
    """Whether no weight or bias can overflow when heads are multiplied in, and units are shifted by up to `widest`."""
    is_unit = program.rectified | (np.diff(program.forms.indptr) == 0)
    sizes = np.where(is_unit, widest, LARGEST)
    low, high = value_bounds(replace(program, low=-sizes, high=sizes))
    return bool((form_bounds(program.forms, low.clip(max=-widest), high.clip(widest))[1] < LARGEST).all())


def _without_steps(part: Part) -> Part:
    """For an integer t, step(t) = relu(t) - relu(t - 1)."""
    layers: list[Layer] = []
    places = [0]  # the new number of each layer
    for layer in part.layers:
        if layer.activation == "step":
            each, zeros = sparse.eye_array(layer.width, dtype=np.int64), np.zeros(layer.width, np.int64)
            ramps = sparse.hstack([layer.weights] * 2), np.append(layer.bias, layer.bias - 1)
            layers.append(Layer.from_weights(*ramps, "relu"))
            layer = Layer.from_weights(sparse.vstack([each, -each]), zeros, "identity", zeros + 1)
        layers.append(layer)
        places.append(len(layers))
    labels = {name: label._replace(layer=places[label.layer]) for name, label in part.labels.items()}
    return part._replace(layers=tuple(layers), labels=labels)
