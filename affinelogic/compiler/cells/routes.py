"""Shifters, rotators and other logic that only routes bits: select words of four bits, and take those apart at the end.

They are found by their function, so the gates may be multiplexers, sums of products or lookup tables.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.cells.arithmetic.integers import normalised
from affinelogic.compiler.cells.arithmetic.selected_words import PACKED_BITS, offer_digits
from affinelogic.compiler.cells.arithmetic.words import Choice
from affinelogic.compiler.cells.offers import Offers
from affinelogic.compiler.cells.selects import is_mux
from affinelogic.compiler.cells.writer import complement, over_nodes
from affinelogic.logic.circuit import FALSE, TRUE, Op
from affinelogic.logic.graph import Gate
from affinelogic.logic.linear import Linear
from affinelogic.logic.simulate import gate_value
from affinelogic.program.builder import Form, ProgramBuilder, added
from affinelogic.program.program import ONE

Routes = NDArray[np.int32]
"""The literal that arrives for each value of the selects. It has an axis for each select, after any for the bits."""

FEWEST_READERS = 16
"""A select has so many readers, and a cell as many results. Fewer bits are routed as well one by one."""
FEWEST_SELECTS, MOST_SELECTS = 4, 8
"""With fewer selects, taking the words apart costs more than they save. Each further one doubles the work."""
MOST_STAGES, MOST_IN_ONE_STAGE = 3, 5
"""More stages save too few units for their layers, and more selects in one stage take too many."""
MOST_GATES = 20_000
"""Routes are followed through at most so many gates."""
WEIGHTS = tuple(1 << place for place in range(PACKED_BITS))


@dataclass(frozen=True, eq=False)
class Router:
    """A shape whose operands are the selects and then the data. In each stage, some selects choose among words."""

    words: Sequence[Routes]
    data: Sequence[int]
    stages: Sequence[int]
    """How many selects each stage takes, from the last stage to the first."""
    scales: Sequence[tuple[int, int]]
    """The sign and the offset that turn each word into the integer of its node."""

    def build(self, builder: ProgramBuilder, operands: Sequence[Form]) -> list[Form]:
        count, built = sum(self.stages), dict[bytes, Form]()
        bits = {0: {ONE: 0}} | dict(zip(self.data, operands[count:], strict=True))

        def chosen(word: Routes, stage: int) -> Form:
            if stage == len(self.stages):
                return added(*((weight, _signed(bits[x >> 1], x)) for x, weight in zip(word, WEIGHTS, strict=False)))
            if (key := word.tobytes() + bytes([stage])) not in built:
                selects, cases = operands[sum(self.stages[:stage]) :][: self.stages[stage]], []
                for row in np.ndindex(word.shape[1 : 1 + len(selects)]):
                    if (case := word[:, *row]).any():
                        misses = added(*((1, _signed(select, bit)) for select, bit in zip(selects, row, strict=True)))
                        cases += [chosen(case, stage + 1), misses]
                (form,) = Choice((1 << len(word),) * (len(cases) // 2), 0).build(builder, cases)
                built[key] = builder.bounded(form, 0, (1 << len(word)) - 1) if stage else form
            return built[key]

        pairs = zip(self.words, self.scales, strict=True)
        return [added((sign, chosen(word, 0)), (-sign * offset, {ONE: 1})) for word, (sign, offset) in pairs]


def offer(offers: Offers) -> None:
    places = {literal >> 1: place for place, literal in enumerate(offers.circuit.output_literals.tolist())}
    if offers.reach < 2 * MOST_SELECTS << PACKED_BITS:
        return
    busy = [node for node, own in enumerate(offers.readers) if len(own) >= FEWEST_READERS]
    for selects in map(list, dict.fromkeys(map(tuple, [*_leaders(offers, busy), *_runs(offers, busy)]))):
        routes = _routes(offers, selects)
        ends = [n for n in routes if n in places or not routes.keys() >= set(offers.readers[n])]
        ends = [node for node in ends if len(np.unique(routes[node] >> 1)) > 2]
        if len(ends) < FEWEST_READERS:
            continue
        # A case that is all zeros takes no unit, so each bit is stored the way round that makes most constants 0.
        ends.sort(key=lambda node: (places.get(node, -1), node))
        literals = [2 * n + int((routes[n] == TRUE).sum() > (routes[n] == FALSE).sum()) for n in ends]
        groups = [literals[start : start + PACKED_BITS] for start in range(0, len(literals), PACKED_BITS)]
        words = [np.array([routes[x >> 1] ^ x & 1 for x in group]) for group in groups]
        order = _order(words)
        words = [word.transpose(0, *(1 + axis for axis in order)) for word in words]
        data = sorted(set(np.unique(np.concatenate(words) >> 1).tolist()) - {0})
        integers = [normalised(Linear.of(group, WEIGHTS)) for group in groups]
        nodes = [offers.new_node(integer) for integer, _, _ in integers]
        leaves = [*(selects[axis] for axis in order), *data]
        for count in range(1 + (len(selects) > MOST_IN_ONE_STAGE), MOST_STAGES + 1):
            stages = [(len(selects) + stage) // count for stage in reversed(range(count))]
            shape = Router(words, data, stages, [(sign, offset) for _, sign, offset in integers])
            offers.add(shape, [over_nodes([2 * leaf], [1]) for leaf in leaves], nodes, leaves.copy)
        for (integer, _, _), node in zip(integers, nodes, strict=True):
            offer_digits(offers, integer, node)


def _leaders(offers: Offers, busy: list[int]) -> Iterator[list[int]]:
    """Give the few signals, if there are such, that steer far more gates than any other, alone or through decoders."""
    gates, readers = offers.gates, offers.readers
    steered, decoded = Counter[int](), dict[int, set[int]]()
    for node in sorted({x >> 1 for each in busy for x in (2 * each, *gates[each].fanins)}):
        is_decoder = gates[node].op == Op.AND and len(gates[node].fanins) <= MOST_SELECTS
        sources = [decoded.get(x >> 1, {x >> 1}) for x in gates[node].fanins] if is_decoder else [{node}]
        decoded[node] = set().union(*sources)
    for node in busy:
        steered.update(dict.fromkeys(decoded[node], len(readers[node])))
    ranked = [*steered.most_common(MOST_SELECTS + 1), (0, 0)]
    for count in reversed(range(FEWEST_SELECTS, min(len(steered), MOST_SELECTS) + 1)):
        if ranked[count - 1][1] >= 2 * ranked[count][1]:
            yield sorted(node for node, _ in ranked[:count])
            return


def _runs(offers: Offers, busy: list[int]) -> Iterator[list[int]]:
    """Give the selects of each long run of multiplexers in which every stage reads the one before more than once."""
    gates, readers, runs = offers.gates, offers.readers, dict[int, list[int]]()
    for select in sorted(busy, key=lambda node: readers[node][-1]):
        muxes = [
            gates[node] for node in readers[select] if is_mux(gates[node]) and gates[node].fanins[0] >> 1 == select
        ]
        below = [x >> 1 for mux in muxes for x in mux.fanins[1:] if offers.uses[x >> 1] > 1 and is_mux(gates[x >> 1])]
        others = [gates[node].fanins[0] >> 1 for node in below]
        before = max(set(others), key=others.count, default=0)
        run = runs.pop(before, []) if 2 * others.count(before) > len(muxes) else []
        runs[select] = [*run, select][:MOST_SELECTS]
    yield from (sorted(run) for run in runs.values() if len(run) >= FEWEST_SELECTS)


def _routes(offers: Offers, selects: list[int]) -> dict[int, Routes]:
    """Follow the selects forwards, through each gate that is then a constant or one literal for all their values."""
    gates, shape = offers.gates, (2,) * len(selects)
    routes = dict(zip(selects, np.indices(shape, np.int32), strict=True))
    pending = {node for select in selects for node in offers.readers[select]}
    for node in range(min(pending), min(len(gates), min(pending) + MOST_GATES)):
        if node in pending and node not in routes and gates[node].op in (Op.AND, Op.XOR, Op.TABLE):
            operands = [routes.get(x >> 1, np.full(shape, x & ~1, np.int32)) ^ x & 1 for x in gates[node].fanins]
            if (route := _route(gates[node], operands)) is not None:
                routes[node] = route
                pending.update(offers.readers[node])
    return routes


def _route(gate: Gate, operands: list[Routes]) -> Routes | None:
    """Give a gate's routes, or None if some value of the selects leaves it a function of two signals."""
    if is_mux(gate) and operands[0].max() <= TRUE:
        return np.where(operands[0], operands[1], operands[2])
    stack = np.array(operands)
    if gate.op == Op.AND:
        stack[:, (stack == FALSE).any(axis=0)] = FALSE
    signal = stack.max(axis=0) & ~1
    if ((stack > TRUE) & (stack & ~1 != signal)).any():
        return None
    # Bit 0 of each operand is its value where the signal is 0, and bit 1 where it is 1.
    both = gate_value(gate, list(np.where(stack > TRUE, 2, 0) ^ 3 * (stack & 1)), 3)
    return np.asarray(np.where(both % 3, signal, 0) | both & 1, np.int32)


def _order(words: list[Routes]) -> list[int]:
    """Order the selects from the last stage to the first. Each is the one that leaves the fewest different words."""
    left, order = list(range(words[0].ndim - 1)), []
    while left:
        splits = [[np.asarray(word.take(bit, 1 + at)) for word in words for bit in (0, 1)] for at in range(len(left))]
        distinct = [{case.tobytes(): case for case in cases} for cases in splits]
        best = min(reversed(range(len(left))), key=lambda at: len(distinct[at]))
        words = list(distinct[best].values())
        order.append(left.pop(best))
    return order


def _signed(form: Form, literal: int) -> Form:
    return complement(form) if literal & 1 else form
