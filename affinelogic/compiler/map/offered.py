"""The offers of the cells, as cuts for the mapper."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.cells.lookups import Lookup
from affinelogic.compiler.cells.offers import Offers, measure
from affinelogic.compiler.map import cuts
from affinelogic.compiler.map.seeds import record_of, seeds_of


class OfferedCuts:
    """A cut for each offer.

    Offers of the same several results get a new node, which bears their cost. The results read that node for nothing,
    and so share the cost as the readers of any node do.
    """

    def __init__(self, offers: Offers) -> None:
        self.leaves: dict[int, list[int]] = {}
        """The leaves of all the cuts of each node."""
        self._records: list[list[int]] = []
        sizes = [measure(offer.shape, len(offer.operands)) for offer in offers.made]
        groups: dict[tuple[tuple[int, ...], bool], int] = {}
        rivals, tables = defaultdict(list), list[int]()
        for index, (offer, size) in enumerate(zip(offers.made, sizes, strict=True)):
            node, results = offer.results[0], tuple(offer.results)
            is_table, first = isinstance(offer.shape, Lookup), len(self._records)
            if (len(results) > 1 or is_table) and (results, is_table) not in groups:
                groups[results, is_table] = offers.new_node()
                offers.groups.add(groups[results, is_table])
                for result in results:
                    self._add(cuts.OF_LEAF, result, [groups[results, is_table]], 0)
            tables += range(first, len(self._records)) if is_table and node not in offers.tabulated else ()
            node = groups.get((results, is_table), node)
            in_head = node in offers.heads and offers.heads[node] == size.head
            record = self._add(index, node, offer.leaves, size.layers - in_head)
            record[cuts.UNITS] = size.units * cuts.UNIT - in_head * cuts.UNIT // 2
            record[cuts.WIDTH] = len(offer.operands)
            words = max(sum(result >= len(offers.gates) for result in results), 1)  # the price is for each word
            rivals[node].append((len(self._records) - 1, size.layers - in_head, size.units // words))
        self.seeds = seeds_of(self._records)
        self.weights = np.array([*(size.weights for size in sizes), 0])
        """The weights of each offer, and none for `OF_LEAF`."""
        self._worth = np.zeros(len(self._records), np.int64)
        """The most units that each cut spends for a layer that it saves over a deeper one of its node."""
        for options in rivals.values():
            for place, layers, units in options if len(options) > 1 else ():
                savings = ((units - fewer) // (more - layers) for _, more, fewer in options if more > layers > 0)
                self._worth[place] = max(savings, default=0)
        self._is_usable = np.ones(len(self._records), bool)
        self._is_table = np.isin(np.arange(len(self._records)), tables)

    def _add(self, parameter: int, node: int, leaves: list[int], layers: int) -> list[int]:
        self.leaves.setdefault(node, []).extend(leaves)
        self._records.append(record_of(cuts.OFFERED, parameter, node, [(1, [2 * leaf]) for leaf in leaves], layers))
        return self._records[-1]

    def give_up(self, edges: set[tuple[int, int]]) -> None:
        """Drop the cuts that have one of these pairs of node and leaf."""
        for place, record in enumerate(self._records if edges else ()):
            leaves = record[cuts.HEADER + 2 :: 3]
            self._is_usable[place] = edges.isdisjoint((record[cuts.NODE], leaf >> 1) for leaf in leaves)

    def affordable(self, layer_price: int, tables: bool) -> NDArray[np.bool_]:
        """Mark the cuts that an effort may use."""
        return self._is_usable & (self._worth <= layer_price) & (tables | ~self._is_table)
