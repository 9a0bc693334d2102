"""The cuts that the mapper starts from, in the layout of `cuts`."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.cells.offers import Offers, measure
from affinelogic.compiler.extract.adders import Adder
from affinelogic.compiler.map import cuts
from affinelogic.compiler.tables.gate_tables import NO_TABLE, gate_table, table_terms
from affinelogic.logic.circuit import FALSE, Circuit, Op
from affinelogic.logic.cubes import Term
from affinelogic.logic.graph import gates_of
from affinelogic.program.program import lists_of, stretches

Array = NDArray[np.int64]

MOST_GROWN_PARITY = 16
"""A wider XOR, like a digit of a sum, has only the cells that `cells/functions.py` offers."""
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
        return [_record(cuts.THRESHOLD, len(fanins), 0, operands), _record(cuts.CUBES, 0, 0, [(1, fanins)])]
    if op == Op.SUM_BIT or (op == Op.XOR and len(fanins) > MOST_GROWN_PARITY):
        return []
    kind = cuts.PARITY if op == Op.XOR else cuts.THRESHOLD
    templates = [] if op == Op.TABLE else [_record(kind, parameter, 0, operands)]
    if (table := gate_table(op, weights, parameter)) != NO_TABLE:
        terms = [
            (weight, [fanins[x >> 1] + (x & 1) for x in sorted(cube, key=lambda x: rising.index(x >> 1))])
            for weight, cube in table_terms(table, len(weights))
        ]
        templates.append(_record(cuts.CUBES, 0, 0, terms))
    return templates


def sum_bit_terms(adder: Adder) -> list[Term]:
    """Read an adder's XOR node off its carry, as a + b + c - 2 carry. That takes no layer."""
    flipped = adder.total & 1
    sign = 1 - 2 * flipped
    return [(sign, [x]) for x in adder.operands if x != FALSE] + [(-2 * sign, [adder.carry])] + [(1, [])] * flipped


def cube_seeds(sums: dict[int, list[Term]], parameter: int = 0) -> Seeds:
    return _seeds([_record(cuts.CUBES, parameter, node, terms) for node, terms in sums.items()])


def offer_seeds(offers: Offers) -> tuple[Seeds, Array, dict[int, list[int]]]:
    """Make a cut for each offer. Also give each one's worth in units a layer, and the leaves of each node's cuts.

    Offers of the same several results get a new node, which bears their cost. The results read that node for nothing,
    and so share the cost as the readers of any node do.

    A cut's *worth* is the most that it spends for each layer that it saves over a deeper offer for the same node.
    """
    records, groups = [], dict[tuple[int, ...], int]()
    rivals, leaves = defaultdict(list), defaultdict(list)
    for index, offer in enumerate(offers.made):
        node, size = offer.results[0], measure(offer.shape, len(offer.operands))
        if len(results := tuple(offer.results)) > 1:
            if results not in groups:
                groups[results] = offers.new_node()
                for result in results:
                    records.append(_record(cuts.OFFERED, cuts.OF_LEAF, result, [(1, [2 * groups[results]])], 0))
                    leaves[result].append(groups[results])
            node = groups[results]
        in_head, own = node in offers.heads and offers.heads[node] == size.head, offer.leaves
        record = _record(cuts.OFFERED, index, node, [(1, [2 * leaf]) for leaf in own], size.layers - in_head)
        record[cuts.UNITS], record[cuts.WIDTH] = size.units * cuts.UNIT - in_head * cuts.UNIT // 2, len(offer.operands)
        rivals[node].append((len(records), size.layers - in_head, size.units))
        leaves[node] += own
        records.append(record)
    worth = np.zeros(len(records), np.int64)
    for options in rivals.values():
        for place, layers, units in options if len(options) > 1 else ():
            savings = ((units - fewer) // (more - layers) for _, more, fewer in options if more > layers > 0)
            worth[place] = max(savings, default=0)
    return _seeds(records), worth, leaves


def _seeds(records: list[list[int]]) -> Seeds:
    starts, items = lists_of(records)
    return Seeds(items[starts[:-1] + cuts.NODE], np.diff(starts), items)


def by_node(seeds: list[Seeds], node_count: int) -> tuple[Array, Array]:
    """Sort the records by node, and say where each node's records start."""
    nodes, lengths, records = map(np.concatenate, zip(*seeds, strict=True))
    order = np.argsort(nodes, kind="stable")
    starts = np.append(0, np.cumsum(lengths[order]))[np.searchsorted(nodes[order], np.arange(node_count + 1))]
    return records[stretches((np.cumsum(lengths) - lengths)[order], lengths[order])], starts


def _record(kind: int, parameter: int, node: int, terms: list[Term], delay: int = 1) -> list[int]:
    record = [0] * cuts.HEADER
    for coefficient, literals in terms:
        record += (coefficient, len(literals), *literals)
    record[: cuts.TIME] = kind, parameter, node, 0, delay, len(terms), len(record), len(record), len(record)
    record[cuts.WIDTH] = 1
    return record
