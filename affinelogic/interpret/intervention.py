"""Forcing the signals of a source, which gives the reference answer for an experiment on its network."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from affinelogic.errors import AffineLogicError
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.cutting import Cut, bits_named
from affinelogic.logic.simulate import simulate
from affinelogic.network.rows import as_bits

Bits = NDArray[np.uint8]


def forced_outputs(circuit: Circuit, rows: ArrayLike, forced: Mapping[str, ArrayLike]) -> Bits:
    """The source's outputs on some rows, with each named signal, word or input forced to a value or to one a row."""
    if not isinstance(forced, Mapping):
        raise AffineLogicError('expected the signals to force as a dict, such as {"carry": 1}')
    given = as_bits(rows, circuit.inputs)
    shape = given.shape[:-1]
    values = {bit: column for name in forced for bit, column in _bits(circuit, name, forced[name], shape).items()}
    inputs = {name: place for place, name in enumerate(circuit.inputs) if name not in circuit.signals}
    cut = Cut.of(circuit, [name for name in values if name not in inputs])
    variables = np.zeros((*shape, len(cut.nodes)), np.uint8)
    variables[..., : len(circuit.inputs)] = given
    firsts: dict[int, str] = {}
    for name, column in values.items():
        if name not in inputs and name not in cut.names:
            raise AffineLogicError(f"{name} can't be forced, since it is a constant that is built into what reads it")
        variable, negated = (inputs[name], False) if name in inputs else cut.names[name]
        if firsts.setdefault(variable, name) != name and (variables[..., variable] != column ^ negated).any():
            raise AffineLogicError(f"{firsts[variable]} and {name} are one signal, and are forced to different values")
        variables[..., variable] = column ^ negated
    outputs, _ = cut.piece(range(len(circuit.outputs)), range(len(cut.nodes)))
    table = variables.reshape(int(np.prod(shape)), len(cut.nodes))
    return simulate(outputs, table).reshape(*shape, len(circuit.outputs))


def _bits(circuit: Circuit, name: str, value: ArrayLike, shape: tuple[int, ...]) -> dict[str, Bits]:
    names = bits_named(circuit, name, "force")
    indices = [0] if names == [name] else [int(bit[len(name) + 1 : -1]) for bit in names]
    places = [index - min(indices) for index in indices]
    if len(places) <= max(places):  # a word with gaps is counted from bit 0
        places = [index - min(*indices, 0) for index in indices]
    try:
        numbers: Any = np.broadcast_to(
            np.array(value if not hasattr(value, "tolist") else value.tolist(), object), shape
        )
    except ValueError:
        raise AffineLogicError(f"{name} needs one value, or one for each row") from None
    top = 2 << max(places)
    if wrong := [x for x in numbers.flat if not isinstance(x, int | float | np.integer) or x % 1 or not 0 <= x < top]:
        raise AffineLogicError(f"{name} can't be forced to {wrong[0]!r}; it is a whole number from 0 to {top - 1}")
    whole = np.array([int(x) for x in numbers.flat], object)
    return {bit: (whole >> place & 1).astype(np.uint8).reshape(shape) for bit, place in zip(names, places, strict=True)}
