"""Write a node as a few cubes of whole comparisons and of other signals.

In `lo <= x && x < hi`, an optimiser leaves no gate that is either comparison, so `adders/carries.py` finds neither.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import chain
from operator import and_, or_
from typing import NamedTuple

from affinelogic.compiler.recover.adders.ripples import Link
from affinelogic.compiler.recover.comparisons.links import likely_links
from affinelogic.compiler.recover.comparisons.words import ONES, Region, compared_words
from affinelogic.compiler.recover.guesses import GuessingRewriter
from affinelogic.compiler.resynthesis.cones import cone_of, own_gates
from affinelogic.compiler.rewriter import is_majority, uses_of
from affinelogic.logic.circuit import FALSE, TRUE, Circuit, Op
from affinelogic.logic.cubes import Cube
from affinelogic.logic.graph import Gate, Graph, gates_of
from affinelogic.program.hints import Rewrite

FEWEST_LINKS, MOST_LINKS = 4, 256
"""The mapper collapses a shorter comparison. Every two links of a node are tested."""
MOST_WORDS, MOST_SIDES, MOST_CUBES = 8, 16, 6
"""A node may read so many comparisons and so many other signals, in so many cubes."""
MOST_GATES, MOST_FAILURES = 2000, 6
"""A node with so many gates behind it takes a tenth of a second to test. Only so many may be tested in vain."""


class Merged(NamedTuple):
    """An OR of cubes, or its negation. Their variables are the sides, and then the three results of each word."""

    sides: list[int]
    words: list[list[Link]]
    cubes: list[Cube]
    negated: int


def recover_comparisons(circuit: Circuit) -> list[Rewrite]:
    """Give one rewrite, or none if no node is proved to be such cubes."""
    if len(links := likely_links(circuit)) < FEWEST_LINKS:
        return []
    # A wide threshold is a whole comparison already. It counts as an input, even if it shares an operand with another.
    gates = [Gate(Op.INPUT, (), ()) if x.op == Op.THRESHOLD and not is_majority(x) else x for x in gates_of(circuit)]
    uses, read = uses_of(circuit), _links_read(gates, links)
    stops = {x >> 1 for link in links for x in link}.union(node for node, mask in enumerate(read) if not mask)
    found, covered, failures = dict[int, Merged](), set(stops), 0
    outputs = set((circuit.output_literals >> 1).tolist())
    for root in reversed(range(len(gates))):
        if root in covered or not uses[root] or not FEWEST_LINKS <= read[root].bit_count() <= MOST_LINKS:
            continue
        if is_majority(gates[root]) or 2 * own_gates(gates, uses, root) < read[root].bit_count():
            continue
        inner = cone_of(gates, [root], stops).gates
        own = [link for place, link in enumerate(links) if read[root] >> place & 1 and link[0] >> 1 < root]
        if not _is_tangled(gates, inner, own):
            continue
        is_small = len(cone_of(gates, [root]).gates) <= MOST_GATES
        words = [word for word in compared_words(gates, root, own) if len(word) > 1] if is_small else []
        is_hopeful = max(map(len, words), default=0) >= FEWEST_LINKS
        if is_hopeful and len(words) <= MOST_WORDS and (merged := _merged(gates, root, words)):
            found[root] = merged
        elif (failures := failures + 1) == MOST_FAILURES:
            break
        covered.update({*inner} - outputs if root in found or not is_hopeful else ())
    return _rewritten(circuit, found) if found else []


def _links_read(gates: Sequence[Gate], links: Sequence[Link]) -> list[int]:
    """Give each node a bit for each link whose second literal it reads, other than through an operand."""
    operands = {a >> 1: 0 for a, _ in links} | {b >> 1: 1 << place for place, (_, b) in enumerate(links)}
    masks: list[int] = []
    for node, gate in enumerate(gates):
        masks.append(operands[node] if node in operands else reduce(or_, [masks[x >> 1] for x in gate.fanins], 0))
    return masks


def _is_tangled(gates: Sequence[Gate], nodes: list[int], links: Sequence[Link]) -> bool:
    """Say whether many of some gates are neither majorities nor tests of one link, which any comparison has."""
    pairs = {frozenset(x >> 1 for x in link) for link in links}
    others = [n for n in nodes if not is_majority(gates[n]) and {x >> 1 for x in gates[n].fanins} not in pairs]
    return FEWEST_LINKS <= len(others) >= len(links) // 8


def _merged(gates: Sequence[Gate], root: int, words: list[list[Link]]) -> Merged | None:
    region = Region(gates, root, words)
    if len(region.sides) > MOST_SIDES or not _is_tangled(gates, region.inner, list(chain(*words))):
        return None
    variables = [region.values[side] for side in region.sides]
    for word in words:
        above, equal = 0, ONES
        for x, y in (map(region.value_of, link) for link in word):
            above, equal = above | equal & x & y, equal & (x ^ y)
        variables += above, above | equal, equal
    covers = [(cubes, flip) for flip in (0, 1) if (cubes := _cover(variables, region.value_of(2 * root + flip)))]
    return Merged(region.sides, words, *min(covers, key=lambda each: sum(map(len, each[0])))) if covers else None


def _cover(variables: list[int], wanted: int) -> list[Cube] | None:
    """Cover some rows by cubes that have no other row. Each grows from one row, by the step that gains most rows.

    A step drops a literal, or puts one that it implies in its place, as >= for >.
    """

    def rows_of(cube: Cube) -> int:
        return reduce(and_, [signatures[x] for x in cube], ONES)

    def steps(cube: Cube) -> Iterator[Cube]:
        for x in cube:
            yield (rest := [y for y in cube if y != x])
            yield from ([*rest, y] for y in implied[x])

    signatures, others = [rows for each in variables for rows in (each, each ^ ONES)], wanted ^ ONES
    implied = [[y for y, more in enumerate(signatures) if rows & more == rows != more] for rows in signatures]
    cubes, left = list[Cube](), wanted
    while left:
        true = [x for x, rows in enumerate(signatures) if rows >> left.bit_length() - 1 & 1]
        cube = sorted(set(true).difference(*(implied[x] for x in true)))
        if len(cubes) == MOST_CUBES or rows_of(cube) & others:
            return None
        while wider := [(rows.bit_count(), each) for each in steps(cube) if not (rows := rows_of(each)) & others]:
            cube = max(wider, key=lambda step: (step[0], -len(step[1])))[1]
        cubes.append(cube)
        left &= ~rows_of(cube)
    for cube in cubes[:]:
        if reduce(or_, [rows_of(other) for other in cubes if other is not cube], 0) == wanted:
            cubes.remove(cube)
    return cubes


def _rewritten(circuit: Circuit, found: dict[int, Merged]) -> list[Rewrite]:
    rewriter = GuessingRewriter(circuit)
    graph = rewriter.graph
    for node in range(circuit.first_gate, circuit.node_count):
        rewriter.copy(node)
        if node in found:
            sides, words, cubes, negated = found[node]
            variables = [rewriter.images[side] for side in sides]
            variables += [x for word in words for x in _results(graph, list(map(rewriter.images_of, word)))]
            image = graph.or_([graph.and_([variables[x >> 1] ^ x & 1 for x in cube]) for cube in cubes])
            rewriter.offer(node, image ^ negated)
    return [rewriter.finish()] if rewriter.changed else []


def _results(graph: Graph, links: list[list[int]]) -> list[int]:
    """Build >, >= and ==. Those that no cube reads are dropped with the gates that this pass replaces."""
    carries = [FALSE, TRUE]
    for a, b in reversed(links):
        carries = [graph.majority(a, b, carry) for carry in carries]
    return [*carries, graph.and_(map(graph.xor, links))]
