"""Outputs that depend only on how many inputs are 1, however they were written, such as `x & (x - 1) == 0`.

Simulation guesses each output's value for each count, and decision diagrams confirm it.
"""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.cells.arithmetic.functions import one_layer, shapes_for
from affinelogic.compiler.cells.arithmetic.integers import as_table
from affinelogic.compiler.cells.offers import Offers
from affinelogic.compiler.resynthesis.cones import cone_of
from affinelogic.compiler.tables.diagrams import Diagrams, TooLargeError
from affinelogic.compiler.tables.gate_diagrams import gate_diagram
from affinelogic.logic.graph import Gate
from affinelogic.logic.simulate import simulate
from affinelogic.program.program import ONE

FEWEST_INPUTS, MOST_INPUTS, MOST_GATES = 6, 256, 3000
"""The mapper does as well on fewer inputs. The diagrams of more, or of a larger circuit, would not fit `STEPS`."""
STEPS = 300_000
"""The diagrams take a third of a second at most."""
ROWS_A_COUNT = 8
"""An output that is not symmetric seldom agrees on so many rows of every count."""


def offer(offers: Offers) -> None:
    circuit, count = offers.circuit, len(offers.circuit.inputs)
    if not FEWEST_INPUTS <= count <= min(MOST_INPUTS, offers.reach) or circuit.gate_count > MOST_GATES:
        return
    outputs = sorted(set((circuit.output_literals >> 1).tolist()) - offers.functions.of_node.keys())
    rows = _rows(count)
    totals = rows.sum(axis=1)
    firsts = np.unique(totals, return_index=True)[1]
    guesses = zip(outputs, simulate(circuit, rows, [2 * node for node in outputs]).T, strict=True)
    tables = {
        node: as_table(own[firsts]) for node, own in guesses if (own == own[firsts][totals]).all() and np.ptp(own)
    }
    if not tables or not (nodes := _confirmed(offers.gates, tables, count)):
        return
    inputs = list(range(1, circuit.first_gate))
    ones = offers.node_of(tuple((2 * node, 1) for node in inputs))
    for shape in shapes_for(tuple(tables[node] for node in nodes), count + 1, offers.reach):
        offers.add(shape, [{ONE: 0, ones: 1}], nodes, inputs.copy)
    for node in offers.heads.keys() & nodes:
        if found := one_layer(tables[node], 0, count + 1, offers.heads[node], offers.reach):
            offers.add(found[0], [{ONE: 0, ones: 1}], [node], inputs.copy)


def _rows(count: int) -> NDArray[np.bool_]:
    """Give random rows of every count, and pair the first input with each other, which tells an equality apart."""
    shuffled = np.random.default_rng(0).permuted(
        np.tri(count + 1, count, -1, bool).repeat(ROWS_A_COUNT, axis=0), axis=1
    )
    pairs = np.eye(count, dtype=bool) | (np.arange(count) == 0)
    return np.vstack([shuffled, pairs, ~pairs])


def _confirmed(gates: list[Gate], tables: dict[int, int], count: int) -> list[int]:
    """List the nodes whose diagram is that of their table over the count."""
    diagrams, confirmed = Diagrams(), []
    diagrams.steps, functions = STEPS, {0: 0} | {1 + level: diagrams.node(level, 0, 1) for level in range(count)}
    with suppress(TooLargeError):
        for node in cone_of(gates, list(tables)).gates:
            functions[node] = gate_diagram(diagrams, gates[node], functions)
            if node in tables:
                below = [tables[node] >> ones & 1 for ones in range(count + 1)]
                for level in reversed(range(count)):
                    below = [diagrams.node(level, *below[ones : ones + 2]) for ones in range(level + 1)]
                confirmed += [node] * (below == [functions[node]])
    return confirmed
