"""Outputs that depend only on how many inputs are 1, however they were written, such as `x & (x - 1) == 0`.

Simulation guesses each output's value for each count, and decision diagrams confirm it.
"""

from contextlib import suppress

import numpy as np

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
    rows = np.random.default_rng(0).permuted(np.tri(count + 1, count, -1, bool).repeat(ROWS_A_COUNT, axis=0), axis=1)
    values = simulate(circuit, rows, [2 * node for node in outputs]).T.reshape(-1, count + 1, ROWS_A_COUNT)
    guesses = zip(outputs, values, strict=True)
    tables = {node: as_table(own[:, 0]) for node, own in guesses if (own == own[:, :1]).all() and np.ptp(own)}
    if not tables or not (nodes := _confirmed(offers.gates, tables, count)):
        return
    inputs = list(range(1, circuit.first_gate))
    ones = offers.node_of(tuple((2 * node, 1) for node in inputs))
    for shape in shapes_for(tuple(tables[node] for node in nodes), count + 1, offers.reach):
        offers.add(shape, [{ONE: 0, ones: 1}], nodes, inputs.copy)
    for node in offers.heads.keys() & nodes:
        if found := one_layer(tables[node], 0, count + 1, offers.heads[node], offers.reach):
            offers.add(found[0], [{ONE: 0, ones: 1}], [node], inputs.copy)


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
