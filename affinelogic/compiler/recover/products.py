"""Recover the sum of columns behind a word of outputs, such as a product, whose adders an optimiser has merged."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, combinations, groupby

from affinelogic.compiler.extract.adders import MOST_TRIMS, AdderTrees, ColumnSum
from affinelogic.compiler.recover.guesses import in_level_order
from affinelogic.compiler.recover.luts import MOST_LEAVES
from affinelogic.compiler.recover.relations import Descent
from affinelogic.compiler.rewrite.compressors import FULL_ADDER_REACH
from affinelogic.compiler.rewrite.sums import rebuild_sums
from affinelogic.compiler.rewriter import Rewriter, readers_of
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.graph import Gate, gates_of
from affinelogic.logic.ports import group_ports
from affinelogic.program.hints import Rewrite

FEWEST_BITS = 4
"""The mapper does as well on a narrower word, or one with fewer operands beyond two rows."""
FEWEST_FACTOR_READERS = 16
"""A signal with so many readers is taken for a bit of a factor, as an input is."""
DEPTH_A_BIT = 5
"""No compressor tree is deeper than this, as a divider or a hash is. One has at least three gates a bit."""
OPERAND_DEPTH, MOST_OPERAND_DEPTH = 3, 10
"""A partial product lies up to 3 gates above its factors, with Booth's recoding. A few may be left somewhat deeper."""


def recover_products(circuit: Circuit) -> list[Rewrite]:
    """Rebuild with full adders each word of outputs that is a tall sum, and that plain adders don't show to be one."""
    gates = gates_of(circuit)
    depths = _depths(gates, _factors(circuit))
    words = list(_words(circuit, depths))
    plain = [
        {bit >> 1 for bit in found.bits}
        for found in (AdderTrees(circuit).sums() if words else ())
        if all(depths[x >> 1] <= MOST_OPERAND_DEPTH for column in found.operands for x in column)
    ]
    if all(any(len({x >> 1 for x in word} - bits) <= len(word) // 8 for bits in plain) for word in words):
        return []  # adders show nearly all of each word to be one sum
    ordered = _with_products(circuit)
    circuit = ordered.circuit
    factors = _factors(circuit)
    depths, descent = _depths(gates_of(circuit), factors), Descent(circuit, factors)
    sums = [found for word in _words(circuit, depths) if (found := _sum_behind(word, descent, depths))]
    return [ordered, *rebuild_sums(circuit, sums, FULL_ADDER_REACH, span=1)] if sums else []


def _factors(circuit: Circuit) -> frozenset[int]:
    readers = readers_of(circuit)
    return frozenset(n for n, own in enumerate(readers) if n < circuit.first_gate or len(own) >= FEWEST_FACTOR_READERS)


def _depths(gates: Sequence[Gate], factors: frozenset[int]) -> list[int]:
    """Count the gates on the longest path to each node from a factor."""
    depths = [0] * len(gates)
    for node, gate in enumerate(gates):
        if gate.fanins:
            depths[node] = 1 + max([0 if x >> 1 in factors else depths[x >> 1] for x in gate.fanins])
    return depths


def _words(circuit: Circuit, depths: list[int]) -> Iterator[list[int]]:
    """List the longest run of deep bits in each word of outputs. The outputs in no word make one together."""
    groups = [group.positions for group in group_ports(circuit.outputs)]
    for positions in [*groups, [place for group in groups if len(group) == 1 for place in group]]:
        word = circuit.output_literals[list(positions)].tolist()
        if word and depths[word[0] >> 1] > depths[word[-1] >> 1]:
            word.reverse()
        runs = groupby(word, lambda x: depths[x >> 1] > OPERAND_DEPTH)
        word = max((list(run) for is_deep, run in runs if is_deep), key=len, default=[])
        is_plausible = max((depths[x >> 1] for x in word), default=0) <= DEPTH_A_BIT * (len(word) + FEWEST_BITS)
        if is_plausible and FEWEST_BITS <= len({x >> 1 for x in word}) == len(word) <= circuit.gate_count // 3:
            yield word


def _with_products(circuit: Circuit) -> Rewrite:
    """Put the gates in the order of their levels, and add the products of the factors that meet within a few gates.

    An optimiser may have spread a partial product through its adder, so that no gate computes it.
    """
    gates, factors, rewriter = gates_of(circuit), _factors(circuit), Rewriter(circuit)
    near: list[list[set[int]]] = []  # for each node, the factors that it reads through 0, 1 and 2 other gates
    partners: dict[int, set[int]] = defaultdict(set)
    for gate in gates:
        below = [near[x >> 1] for x in gate.fanins if x >> 1 not in factors]
        own = {x >> 1 for x in gate.fanins if x >> 1 in factors}
        near.append([own.union(*[each[step - 1] for each in below if step]) for step in range(OPERAND_DEPTH)])
        if own and below and len(near[-1][-1]) <= MOST_LEAVES:
            for a, b in combinations(near[-1][-1], 2):
                partners[a].add(b)
                partners[b].add(a)
    for node in [*range(circuit.first_gate), *in_level_order(gates)]:
        if gates[node].fanins:
            rewriter.copy(node)
        for other in sorted(partners.get(node, ())):
            if rewriter.images[other] >= 0:
                rewriter.graph.and_((rewriter.images[node], rewriter.images[other]))
    return rewriter.finish()


def _sum_behind(word: list[int], descent: Descent, depths: list[int]) -> ColumnSum | None:
    for _ in range(MOST_TRIMS):
        if not descent.follow(word, depths, OPERAND_DEPTH, MOST_OPERAND_DEPTH):
            break
        columns = descent.columns()
        latest = accumulate((max(column, default=0) for column in columns), max)
        # The checker's induction needs each bit to come after its operands, which a low bit may not.
        early = [place for place, operand in enumerate(latest) if operand >> 1 >= word[place] >> 1]
        if not early:
            is_new = any(not compressor.operands for compressor in descent.compressors)
            is_tall = sum(max(len(column) - 2, 0) for column in columns) >= FEWEST_BITS
            return ColumnSum(word, columns, descent.compressors) if is_new and is_tall else None
        if len(word := word[early[-1] + 1 :]) < FEWEST_BITS:
            break
    return None
