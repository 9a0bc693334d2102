"""Let bits that wait a long time together share one unit, as the digits of an integer.

The bit that is needed first is the highest. Each is taken off the top with a threshold, and the rest waits on.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from affinelogic.logic.circuit import TRUE
from affinelogic.program.backend.scheduling import Schedule
from affinelogic.program.builder import ProgramBuilder
from affinelogic.program.program import ONE, Array, Program

SHORTEST_WAIT = 3
"""Packing a bit takes a layer and unpacking it takes two units, so a shorter wait can't gain."""
OPEN_PACKS = 12
"""A wait is offered to only this many of the latest packs, which keeps the time linear. Older ones end too soon."""
BIT, REST, LAST_BIT, OLD, PACK, STEP, PHASES = range(7)
"""The order of the values within a layer. A value's *turn* is PHASES times its layer, plus one of these."""


class Wait(NamedTuple):
    """A signal that nothing reads after layer `start` and before layer `end`."""

    end: int
    start: int
    signal: int


def pack(program: Program, schedule: Schedule, most_bits: int) -> Program | None:
    """The program with its long waits packed, in no more layers; None if it has none worth packing."""
    forms, count, depth = program.forms.tocoo(), program.count, schedule.depth
    born = schedule.ready + program.rectified
    # when each edge, and then each output, reads its value at the earliest
    values = np.append(forms.col, program.outputs)
    times = np.maximum(np.append(schedule.first[forms.row], np.full(len(program.outputs), depth - 1)), born[values])
    packs = _packs(_waits(program, born, values, times, depth + 1), most_bits)
    if not packs:
        return None

    waits = sorted((wait for pack in packs for wait in pack), key=lambda wait: (wait.signal, wait.end))
    added, turns = _pack_values(program, packs, waits, (PHASES * schedule.ready + OLD).tolist())

    def latest_copy(signals: Array, layers: Array) -> Array:
        keys = np.array([-1, *(wait.signal * (depth + 1) + wait.end for wait in waits)])
        index = np.searchsorted(keys, signals * (depth + 1) + layers, side="right") - 1
        return np.where(keys[index] // (depth + 1) == signals, count + index - 1, signals)

    new, values = added.forms.tocoo(), latest_copy(values, times)
    new_operands = latest_copy(new.col.astype(np.int64), np.array(turns)[new.row] // PHASES)
    places = np.append(forms.row, new.row), np.append(values[: forms.nnz], new_operands)
    joined = sparse.csr_array((np.append(forms.data, new.data), places), shape=new.shape)
    longer = program.extended([(added, count)], joined, values[forms.nnz :])
    return longer.in_order(np.argsort(turns, kind="stable"))


def _pack_values(
    program: Program, packs: list[list[Wait]], waits: list[Wait], turns: list[int]
) -> tuple[Program, list[int]]:
    """Build the values that pack and unpack. They are numbered after the program's, and begin with a copy of each
    wait's signal. Also returns `turns`, with a turn added for each of them.
    """
    builder = ProgramBuilder(len(turns) - 1)

    def stamp(layer: int, phase: int) -> None:
        turns.extend([PHASES * layer + phase] * (len(builder.forms) - len(turns)))

    copies = {wait: builder.signal({}, int(program.literals[wait.signal]), ()) for wait in waits}
    stamp(0, BIT)
    for pack in packs:
        rest = builder.shared({wait.signal: 1 << digit for digit, wait in enumerate(reversed(pack))} | {ONE: 0})
        stamp(max(wait.start for wait in pack), PACK)
        cut = sorted({int(program.literals[wait.signal]) >> 1 for wait in pack})
        for digit, wait, layer in zip(reversed(range(len(pack))), pack, _unpacking_layers(pack), strict=True):
            copy = copies[wait]
            builder.forms[copy] = builder.step(rest, 1 << digit, (2 << digit) - 1) if digit else rest
            builder.cuts[copy], turns[copy] = cut, PHASES * layer + (BIT if digit else LAST_BIT)
            stamp(layer - 1, STEP)
            rest = builder.shared(rest | {copy: -1 << digit}) if digit else rest
            stamp(layer, REST)
    return builder.program([]), turns


def _waits(program: Program, born: Array, values: Array, times: Array, layers: int) -> list[Wait]:
    signals = np.flatnonzero(program.literals > TRUE)
    is_signal = program.literals[values] > TRUE
    events = np.sort(np.append(signals * layers + born[signals], (values * layers + times)[is_signal]))
    signal, layer = np.divmod(events, layers)
    long = np.flatnonzero((np.diff(signal) == 0) & (np.diff(layer) >= SHORTEST_WAIT))
    return sorted(map(Wait, layer[long + 1].tolist(), layer[long].tolist(), signal[long].tolist()))


def _packs(waits: list[Wait], most_bits: int) -> list[list[Wait]]:
    """Add each wait to the pack in which it costs least, if that is less than alone and than the pack's average."""
    packs: list[list[Wait]] = []
    open_packs: list[tuple[list[Wait], float]] = []
    for wait in waits:
        best, least = None, float(wait.end - wait.start)
        for index, (pack, cost) in enumerate(open_packs):
            if wait.start >= pack[0].end - 1:  # it begins too late to be packed before the first bit is unpacked
                continue
            more = _units([*pack, wait]) - cost
            if more < least and more <= cost / len(pack):
                best, least = index, more
        pack, cost = ([], 0) if best is None else open_packs.pop(best)
        pack.append(wait)
        if len(pack) == 2:
            packs.append(pack)
        if len(pack) < most_bits:
            open_packs = [*open_packs[1 - OPEN_PACKS :], (pack, cost + least)]
    return packs


def _unpacking_layers(pack: list[Wait]) -> list[int]:
    """Unpack one bit in each layer, as late as possible. The last bit is what remains, so it needs no layer."""
    layers = [pack[-1].end, pack[-2].end]
    for wait in pack[-3::-1]:
        layers.append(min(wait.end, layers[-1] - 1))
    return layers[::-1]


def _units(pack: list[Wait]) -> float:
    """Count the units of a pack: one in each layer, two for each threshold, and those of bits unpacked early."""
    end, first_start, _ = pack[-1]
    layer, last_start, early = end + 1, first_start, 0
    for needed, start, _ in pack[-2::-1]:  # the layers are those of `_unpacking_layers`
        layer = needed if needed < layer else layer - 1
        early += needed - layer
        if start < first_start:
            first_start = start
        elif start > last_start:
            last_start = start
    return end - first_start + 2 * (len(pack) - 1) + early if last_start < layer - 1 else float("inf")
