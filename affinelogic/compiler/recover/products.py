"""Recover the sum of columns behind a word, such as a product, whose adders an optimiser has merged."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby

from affinelogic.compiler.extract.adders import MOST_TRIMS, ColumnSum
from affinelogic.compiler.extract.products import Products, products_of, products_over
from affinelogic.compiler.recover.guesses import in_level_order, levels_of
from affinelogic.compiler.recover.multiples import partial_products
from affinelogic.compiler.recover.relations import Descent
from affinelogic.compiler.recover.words import polynomial_words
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
"""No compressor tree is deeper than this, as a divider or a hash is."""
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
            others = [found for found in sums if nodes.isdisjoint(bit >> 1 for bit in found.bits)]
            sums = sums if _early_bits(whole) else [whole, *others]
    return sums


def recover_products(circuit: Circuit, known: list[ColumnSum]) -> list[Rewrite]:
    """Rebuild as plain trees of adders the words that are tall sums, but for those that are known as such."""
    depths = _depths(gates_of(circuit), _factors(circuit))
    shallow = [
        {bit >> 1 for bit in found.bits}
        for found in known
        if all(x >> 1 < len(depths) and depths[x >> 1] <= MOST_OPERAND_DEPTH for own in found.operands for x in own)
        and not (found.products and found.products.others > len(found.bits))
    ]

    def is_new(word: list[int]) -> bool:
        deep = {x >> 1 for x in word if depths[x >> 1] > OPERAND_DEPTH}
        return len(deep) >= max(FEWEST_BITS, len(word) // 2) and not any(deep <= bits for bits in shallow)

    polynomials = polynomial_words(circuit, outputs := list(_output_words(circuit)))
    outputs = [word for word in outputs if max(depths[x >> 1] for x in word) <= DEPTH_A_BIT * (len(word) + FEWEST_BITS)]
    attempts = [
        (_polynomial_behind, polynomials, in_level_order),
        (_polynomial_behind, polynomials, _latest_order),
        (_sum_behind, outputs, in_level_order),
    ]
    for method, words, order_of in attempts:
        if not (words := list(filter(is_new, words))):
            continue
        rewriter = Rewriter(circuit)
        for node in order_of(rewriter.gates):
            rewriter.copy(node)
        ordered = rewriter.finish()
        descent = Descent(ordered.circuit, _factors(ordered.circuit))
        if sums := [found for word in words if (found := method(ordered.circuit, rewriter.images_of(word), descent))]:
            ordered = replace(ordered, circuit=descent.circuit)
            return [ordered, *rebuild_sums(ordered.circuit, sums, FULL_ADDER_REACH, span=1)]
    return []


def _latest_order(gates: Sequence[Gate]) -> list[int]:
    """List the gates by their distance from the outputs, the farthest first. That suits a prefix adder better."""
    heights = [0] * len(gates)
    for node in reversed(range(len(gates))):
        for literal in gates[node].fanins:
            heights[literal >> 1] = max(heights[literal >> 1], heights[node] + 1)
    return sorted(in_level_order(gates), key=lambda node: -heights[node])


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


def _polynomial_behind(circuit: Circuit, word: list[int], descent: Descent) -> ColumnSum | None:
    """Follow a word down to its partial products, and write those as products of the inputs."""
    if not (found := descent.follow(word, partial_products(circuit))):
        return None
    gates = gates_of(descent.circuit)
    products = products_over(gates, found.columns, range(1, circuit.first_gate), len(gates))
    if not products or products.others >= len(word) or found.excess < FEWEST_BITS:
        return None
    return None if _early_bits(found := found._replace(products=products)) else found


def _sum_behind(circuit: Circuit, word: list[int], descent: Descent) -> ColumnSum | None:
    """Follow a word down for as long as it stays linear. Leave out low bits that come before their operands."""
    depths = _depths(gates_of(circuit), _factors(circuit))
    operands, stuck = (
        {n for n, d in enumerate(depths) if d <= most} for most in (OPERAND_DEPTH - 2, MOST_OPERAND_DEPTH)
    )
    for _ in range(MOST_TRIMS):
        if not (found := descent.follow(word, operands, stuck)) or found.excess < FEWEST_BITS:
            break
        found = found._replace(products=_products(descent.circuit, found.columns))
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
