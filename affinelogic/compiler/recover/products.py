"""Recover the sum of columns behind a word of outputs, such as a product, whose adders an optimiser has merged."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, combinations, groupby

from affinelogic.compiler.extract.adders import MOST_TRIMS, ColumnSum
from affinelogic.compiler.extract.products import Products, products_of, products_over
from affinelogic.compiler.recover.guesses import in_level_order, levels_of
from affinelogic.compiler.recover.luts import MOST_LEAVES
from affinelogic.compiler.recover.relations import Descent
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


def complete_outputs(circuit: Circuit, sums: list[ColumnSum]) -> list[ColumnSum]:
    """Extend each product that is most of a word of outputs to all of it, whose top an optimiser has often merged."""
    for word in _output_words(circuit) if any(found.products for found in sums) else ():
        nodes = {bit >> 1 for bit in word}
        part = max(sums, key=lambda found: len(nodes.intersection(bit >> 1 for bit in found.bits)))
        missing = nodes.difference(bit >> 1 for bit in part.bits)
        if not part.products or not 1 < len(missing) <= len(word) // 4:
            continue
        columns = [[bit] for bit in word]
        products = products_over(gates_of(circuit), columns, part.products.leaves, 2 * len(part.compressors))
        if products and products.others <= part.products.others + len(missing):
            whole = ColumnSum(word, columns, [], products)
            sums = sums if _early_bits(whole) else with_others([whole], sums)
    return sums


def with_others(sums: list[ColumnSum], others: list[ColumnSum]) -> list[ColumnSum]:
    """Add to some sums those others that share no bit with them."""
    taken = {bit >> 1 for found in sums for bit in found.bits}
    return sums + [found for found in others if taken.isdisjoint(bit >> 1 for bit in found.bits)]


def recover_products(circuit: Circuit, known: list[ColumnSum]) -> tuple[Rewrite, list[ColumnSum]] | None:
    """Find the words of outputs that are tall sums, unless each is known as one. They are sums of a new circuit."""
    depths = _depths(gates_of(circuit), _factors(circuit))
    shallow = [
        {bit >> 1 for bit in found.bits}
        for found in known
        if all(x >> 1 < len(depths) and depths[x >> 1] <= MOST_OPERAND_DEPTH for own in found.operands for x in own)
    ]
    deep = ({x >> 1 for x in word if depths[x >> 1] > OPERAND_DEPTH} for word in _deep_words(circuit, depths))
    if all(any(nodes <= bits for bits in shallow) for nodes in deep):
        return None
    ordered = _with_products(circuit)
    circuit = ordered.circuit
    factors = _factors(circuit)
    depths, descent = _depths(gates_of(circuit), factors), Descent(circuit, factors)
    sums = [found for word in _deep_words(circuit, depths) if (found := _sum_behind(circuit, word, descent, depths))]
    return (ordered, sums) if sums else None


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


def _output_words(circuit: Circuit) -> Iterator[list[int]]:
    """List the longest run of gates in each word of outputs. The outputs in no word make one together."""
    groups, levels = [group.positions for group in group_ports(circuit.outputs)], levels_of(gates_of(circuit))
    for positions in [*groups, [place for group in groups if len(group) == 1 for place in group]]:
        runs = groupby(circuit.output_literals[list(positions)].tolist(), lambda x: x >> 1 >= circuit.first_gate)
        word = max((list(run) for is_gate, run in runs if is_gate), key=len, default=[])
        if FEWEST_BITS <= len({x >> 1 for x in word}) == len(word) <= circuit.gate_count // 3:
            yield word if levels[word[0] >> 1] <= levels[word[-1] >> 1] else word[::-1]


def _deep_words(circuit: Circuit, depths: list[int]) -> Iterator[list[int]]:
    """List the words of outputs that are about as deep as a compressor tree."""
    for word in _output_words(circuit):
        own = [depths[x >> 1] for x in word]
        deep = sum(depth > OPERAND_DEPTH for depth in own)
        if deep >= max(FEWEST_BITS, len(word) // 2) and max(own) <= DEPTH_A_BIT * (deep + FEWEST_BITS):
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


def _sum_behind(circuit: Circuit, word: list[int], descent: Descent, depths: list[int]) -> ColumnSum | None:
    for _ in range(MOST_TRIMS):
        if not descent.follow(word, depths, OPERAND_DEPTH, MOST_OPERAND_DEPTH):
            break
        found = ColumnSum(word, descent.columns(), descent.compressors)
        if found.excess < FEWEST_BITS:
            break
        found = found._replace(products=_products(circuit, found.columns))
        if not (early := _early_bits(found)):
            return found
        if len(word := word[early[-1] + 1 :]) < FEWEST_BITS:
            break
    return None


def _products(circuit: Circuit, columns: list[list[int]]) -> Products | None:
    """Try the inputs as the factors too, because an optimiser may have left other signals with as many readers."""
    gates = gates_of(circuit)
    found = products_of(gates, readers_of(circuit), columns, {})
    if found and not found.others:
        return found
    plain = products_over(gates, columns, range(1, circuit.first_gate), circuit.gate_count)
    is_product = plain and plain.others < plain.bits < plain.pairs
    return plain if plain and is_product and not (found and found.units < plain.units) else found


def _early_bits(found: ColumnSum) -> list[int]:
    """The checker's induction needs each bit to come after its operands. List the places of those that do not."""
    latest = accumulate((max(column, default=0) for column in found.operands), max)
    return [place for place, operand in enumerate(latest) if operand >> 1 >= found.bits[place] >> 1]
