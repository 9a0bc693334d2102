"""Guess from a circuit's structure which pairs of bits it compares.

Such a pair is a link of a ripple: it decides the comparison where its literals agree, and else leaves that to the next.
"""

from collections import Counter

from affinelogic.compiler.extract.adders import find_adders
from affinelogic.compiler.recover.adders.ripples import Link
from affinelogic.compiler.recover.guesses import levels_of
from affinelogic.compiler.rewriter import is_majority, readers_of, uses_of
from affinelogic.logic.circuit import FALSE, Circuit, Op
from affinelogic.logic.graph import gates_of

FEWEST_ALIKE = 3
"""If so many pairs of inputs lie equally far apart, they are the bits of two words."""

Pairs = dict[tuple[int, int], Link]
"""Links by their two nodes, in rising order."""


def likely_links(circuit: Circuit) -> list[Link]:
    """List links whose second literal is in no other. The first may be shared, as x is in `lo <= x && x < hi`."""
    pairs = _along_words(_meeting_twice(circuit), circuit.first_gate)
    counts = Counter(node for pair in pairs for node in pair)
    links = [sorted(link, key=lambda x: (-counts[x >> 1], -x)) for link in pairs.values()]  # an input is best second
    return [(a, b) for a, b in links if counts[b >> 1] == 1]


def _meeting_twice(circuit: Circuit) -> Pairs:
    """Find the pairs that meet in two gates or in a majority, and that are no partial results of other pairs."""
    gates, uses = gates_of(circuit), uses_of(circuit)
    carries = {x.carry >> 1 for found in find_adders(circuit).values() for x in found if x.operands[2] != FALSE}
    levels, meetings, pairs = levels_of(gates), dict[tuple[int, int], list[int]](), Pairs()
    for node, gate in enumerate(gates):
        if uses[node] and node not in carries and (is_majority(gate) or len(gate.fanins) == 2):
            operands = sorted(gate.fanins, key=lambda x: (gates[x >> 1].op in (Op.AND, Op.THRESHOLD), levels[x >> 1]))
            a, b = sorted(operands[:2])
            meetings.setdefault(pair := (a >> 1, b >> 1), []).extend([node] * (len(operands) - 1))
            pairs[pair] = pairs.get(pair, (a & ~1, b | 1)) if gate.op == Op.XOR else (a, b)
    readers = readers_of(circuit)
    for (a, b), (first, *others) in meetings.items():
        for node in {*readers[a]}.intersection(readers[b]) - {first} if not others else ():
            # An AND that holds the first one whole says nothing new.
            is_repeat = gates[first].op == Op.AND and {*gates[first].fanins} <= {*gates[node].fanins}
            meetings[a, b] += [node] * (gates[node].op == Op.AND and not is_repeat)
    pairs = {pair: link for pair, link in pairs.items() if len(meetings[pair]) > 1}
    met, partial = {node for pair in pairs for node in meetings[pair]}, set[int]()
    for node, gate in enumerate(gates):
        if gate.op == Op.AND and (node in met or any(x >> 1 in met or x >> 1 in partial for x in gate.fanins)):
            partial.add(node)
    return {pair: link for pair, link in pairs.items() if partial.isdisjoint(pair)}


def _along_words(pairs: Pairs, first_gate: int) -> Pairs:
    """Where the operands are words of inputs, add the links that an optimiser has hidden, and drop those that stray."""
    distances = Counter(b - a for a, b in pairs if b < first_gate)
    regular = {(a, b): link for (a, b), link in pairs.items() if b < first_gate and distances[b - a] >= FEWEST_ALIKE}
    if 2 * len(regular) > distances.total():
        pairs = regular | {(a, b): link for (a, b), link in pairs.items() if b >= first_gate}
    counts = Counter(node for pair in pairs for node in pair)
    for step in (-1, 1):
        for (a, b), (x, y) in regular.items():
            while (pair := (a + step, b + step)) not in pairs and 0 < pair[0] < pair[1] < first_gate:
                if counts[a + step] >= counts[a] or counts[b + step] >= counts[b]:
                    break
                (a, b), x, y = pair, x + 2 * step, y + 2 * step
                pairs[pair] = x, y
                counts.update(pair)
    return pairs
