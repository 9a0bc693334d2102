"""The cuts that the mapper starts from, in the layout of `cuts`."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.extract.adders import Adder
from affinelogic.compiler.map import cuts
from affinelogic.compiler.tables.gate_tables import NO_TABLE, gate_table, table_terms
from affinelogic.logic.circuit import FALSE, Circuit, Op
from affinelogic.logic.cubes import Term
from affinelogic.logic.graph import gates_of
from affinelogic.program.program import lists_of

Array = NDArray[np.int64]

MOST_GROWN_PARITY = 32
"""A wider XOR, like a digit of a sum, has only the cells that `cells/arithmetic/functions.py` offers."""
_PLACES = 1 << 62
"""In a template, this plus twice j stands for fan-in j, and one more for its negation."""


class Seeds(NamedTuple):
    """Cuts before they are grown: each one's node and length, and their records end to end."""

    nodes: Array
    lengths: Array
    records: Array

    def only(self, kept: NDArray[np.bool_]) -> "Seeds":
        return Seeds(self.nodes[kept], self.lengths[kept], self.records[np.repeat(kept, self.lengths)])


def gate_seeds(circuit: Circuit) -> list[Seeds]:
    """Write each gate as a cut of each kind that can express it. A sum comes first."""
    shapes = defaultdict(list)
    for node, (op, fanins, weights, parameter) in enumerate(
        gates_of(circuit)[circuit.first_gate :], circuit.first_gate
    ):
        rising = tuple(sorted(range(len(fanins)), key=fanins.__getitem__)) if op == Op.TABLE else None
        shapes[op, weights, parameter, rising].append(node)
    seeds = []
    for (op, weights, parameter, rising), members in shapes.items():
        nodes = np.array(members)
        for template in map(np.array, _templates(op, weights, parameter, rising or range(len(weights)))):
            records = np.tile(template, (len(nodes), 1))
            places = template[template >= _PLACES] - _PLACES
            records[:, template >= _PLACES] = circuit.fanins[circuit.starts[nodes, None] + (places >> 1)] ^ (places & 1)
            records[:, cuts.NODE] = nodes
            seeds.append(Seeds(nodes, np.full_like(nodes, len(template)), records.ravel()))
    return seeds


def _templates(op: int, weights: tuple[int, ...], parameter: int, rising: Sequence[int]) -> list[list[int]]:
    """`rising` lists the places of the fan-ins from the lowest node to the highest, as a cube must."""
    fanins = [_PLACES + 2 * place for place in range(len(weights))]
    operands = [(weight, [fanin]) for weight, fanin in zip(weights, fanins, strict=True)]
    if op == Op.AND:
        return [record_of(cuts.THRESHOLD, len(fanins), 0, operands), record_of(cuts.CUBES, 0, 0, [(1, fanins)])]
    if op in (Op.INPUT, Op.SUM_BIT) or (op == Op.XOR and len(fanins) > MOST_GROWN_PARITY):
        return []
    kind = cuts.PARITY if op == Op.XOR else cuts.THRESHOLD
    templates = [] if op == Op.TABLE else [record_of(kind, parameter, 0, operands)]
    if (table := gate_table(op, weights, parameter)) != NO_TABLE:
        terms = [
            (weight, [fanins[x >> 1] + (x & 1) for x in sorted(cube, key=lambda x: rising.index(x >> 1))])
            for weight, cube in table_terms(table, len(weights))
        ]
        templates.append(record_of(cuts.CUBES, 0, 0, terms))
    return templates


def sum_bit_terms(adder: Adder) -> list[Term]:
    """Read an adder's XOR node off its carry, as a + b + c - 2 carry. That takes no layer."""
    flipped = adder.total & 1
    sign = 1 - 2 * flipped
    return [(sign, [x]) for x in adder.operands if x != FALSE] + [(-2 * sign, [adder.carry])] + [(1, [])] * flipped


def cube_seeds(sums: dict[int, list[Term]]) -> Seeds:
    return seeds_of([record_of(cuts.CUBES, 0, node, terms) for node, terms in sums.items()])


def seeds_of(records: list[list[int]]) -> Seeds:
    starts, items = lists_of(records)
    return Seeds(items[starts[:-1] + cuts.NODE], np.diff(starts), items)


def by_node(seeds: list[Seeds], node_count: int) -> tuple[Array, Array, Array]:
    """Join the records. Also list their places in the order of their nodes, and where each node's places start."""
    nodes, lengths, records = map(np.concatenate, zip(*seeds, strict=True))
    order = np.argsort(nodes, kind="stable")
    return records, (np.cumsum(lengths) - lengths)[order], np.searchsorted(nodes[order], np.arange(node_count + 1))


def record_of(kind: int, parameter: int, node: int, terms: list[Term], delay: int = 1) -> list[int]:
    record = [0] * cuts.HEADER
    for coefficient, literals in terms:
        record += (coefficient, len(literals), *literals)
    record[: cuts.TIME] = kind, parameter, node, 0, delay, len(terms), len(record), len(record), len(record)
    record[cuts.WIDTH] = 1
    return record
