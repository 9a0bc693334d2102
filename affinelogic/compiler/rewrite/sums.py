"""Rebuild trees of adders as sums of columns."""

from collections.abc import Iterable

from affinelogic.compiler.extract.adders import ColumnSum
from affinelogic.compiler.rewrite.carry_save import add_in_limbs, plan_limbs
from affinelogic.compiler.rewrite.compressors import Compressor, add_columns
from affinelogic.compiler.rewriter import AdderRow, Rewriter, uses_of
from affinelogic.logic.circuit import FALSE, Circuit
from affinelogic.logic.linear import Linear, columns_of
from affinelogic.program.hints import Rewrite

LEAST_SPAN_FOR_LIMBS = 4
"""A strategy that asks for narrower compressors than this gets no limbs either."""
MOST_BITS_IN_LOW_LIMBS, LOW_ROWS = 2000, 12
"""Limbs save a tenth of the units of a sum this low, but double the time. A hash has too many such bits for that."""


def rebuild_sums(circuit: Circuit, words: list[ColumnSum], reach: int, span: int) -> list[Rewrite]:
    """Rebuild each of these sums. There is no rewrite if there are none."""
    sums = {bit >> 1: found for found in words for bit in found.bits}
    if not sums:
        return []
    rewriter = Rewriter(circuit)
    images, waiting = rewriter.images, set[int]()
    stack = [literal >> 1 for literal in reversed(circuit.output_literals.tolist())]
    while stack:
        node = stack[-1]
        if images[node] >= 0:
            stack.pop()
            continue
        found = sums.get(node)
        operands = [x for column in found.operands for x in column] if found else rewriter.gates[node].fanins
        missing = [literal >> 1 for literal in operands if images[literal >> 1] < 0]
        if missing and found and found.bits[0] in waiting:
            for bit in found.bits:  # the word needs its own bits, so it stays as it was
                del sums[bit >> 1]
        elif missing:
            stack += missing
            waiting.update(found.bits[:1] if found else ())
        elif found:
            is_low = not found.products and max(map(len, found.columns)) <= LOW_ROWS
            in_limbs = span >= LEAST_SPAN_FOR_LIMBS and not (is_low and len(sums) > MOST_BITS_IN_LOW_LIMBS)
            rebuild_word(rewriter, found, reach, span, in_limbs)
        else:
            rewriter.copy(node)
    return [rewriter.finish()]


def rebuild_word(rewriter: Rewriter, found: ColumnSum, reach: int, span: int, in_limbs: bool = False) -> None:
    """Give images to a word of the old circuit, whose operands have theirs."""
    graph = rewriter.graph
    if found.products:
        total = Linear()
        for term, weight in found.products.weights.items():
            total.add(graph.and_(rewriter.images_of(term)), weight)
        columns = columns_of(total.weights, total.constant, len(found.bits))
        rewriter.cuts[found.bits[0] >> 1] = found.products.leaves
    else:
        columns = [[literal for literal in rewriter.images_of(column) if literal != FALSE] for column in found.columns]
    is_read = (uses_of(rewriter.old)[bit >> 1] > 0 for bit in found.bits)
    plan = plan_limbs(graph, columns, is_read, reach) if in_limbs else None
    bits, compressors = add_in_limbs(graph, columns, plan) if plan else add_columns(graph, columns, reach, span)
    note_word(rewriter, found.bits, bits, found.compressors, compressors)


def note_word(
    rewriter: Rewriter, bits: list[int], new_bits: list[int], old: Iterable[Compressor], new: Iterable[Compressor]
) -> None:
    """Give a word its images, with the compressors that show both to be the same sum."""
    for bit, image in zip(bits, new_bits, strict=True):
        rewriter.images[bit >> 1] = image ^ (bit & 1)
    rewriter.old_adders += _rows(len(rewriter.words), old)
    rewriter.new_adders += _rows(len(rewriter.words), new)
    rewriter.words.append(bits)


def _rows(word: int, compressors: Iterable[Compressor]) -> list[AdderRow]:
    return [
        (word, index, literal, column, sign)
        for index, compressor in enumerate(compressors)
        for sign, side in ((1, compressor.operands), (-1, compressor.results))
        for literal, column in side
    ]
