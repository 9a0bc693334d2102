"""A carry that `rewrite/chains.py` has made twice: by looking ahead, and plainly, for its adder's sum bit to read.

Where every carry of a block looks ahead, the plain one would come a layer later. It is offered as a copy instead.
"""

from collections import defaultdict

import numpy as np

from affinelogic.compiler.cells.offers import Identity, Offers
from affinelogic.compiler.cells.writer import over_nodes
from affinelogic.compiler.rewriter import is_majority
from affinelogic.logic.circuit import Op
from affinelogic.logic.linear import Linear


def offer(offers: Offers) -> None:
    gates = offers.gates
    majorities = [x for x in np.flatnonzero(offers.circuit.ops == Op.THRESHOLD).tolist() if is_majority(gates[x])]
    blocks = defaultdict[int, dict[int, Linear]](dict)  # for each carry in, the literals that are [form >= 0]
    readers = defaultdict(list)
    for node in majorities:
        start, x, y = gates[node].fanins
        first, second = gates[x >> 1], gates[y >> 1]
        if first.op == Op.THRESHOLD and first[:3] == second[:3] and first[3] - second[3] == 1 and not (x ^ y) & 1:
            form = Linear.of((start ^ x & 1, *first.fanins), (1, *first.weights), -first.parameter)
            blocks[start ^ x & 1][2 * node ^ x & 1] = form
        else:
            for literal in gates[node].fanins:
                readers[literal >> 1].append(node)
    for start, ahead in blocks.items():
        known = {_key(form): literal for literal, form in ahead.items()}
        pending = [(start, Linear.of([start], [1], -1)), *ahead.items()] if len(ahead) > 1 else []
        for carry, form in pending:
            for node in readers[carry >> 1]:
                flip, longer = carry not in gates[node].fanins, form.plus(0)
                sides = Linear.of([x ^ flip for x in gates[node].fanins if x ^ carry > 1], (1, 1), -1)
                longer.add_multiple(sides, max(-form.low, form.high + 1))
                if twin := known.get(_key(longer)):
                    offers.add(Identity(), [over_nodes([twin ^ flip], [1])], [node], list(longer.weights).copy)
                elif carry == start:
                    pending.append((2 * node ^ flip, longer))


def _key(form: Linear) -> tuple[int, frozenset[tuple[int, int]]]:
    return form.constant, frozenset(form.weights.items())
