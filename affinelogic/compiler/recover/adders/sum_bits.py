"""Write the adders that `places.py` finds as ripples, whatever their form was.

A carry-select adder has no node for most of its carries, and a predicted parity is made of partial ones. Both become
gates on the sum bits of one ripple.
"""

from collections import defaultdict
from functools import cache
from itertools import product

from affinelogic.compiler.extract.adders import find_adders
from affinelogic.compiler.recover.adders.places import ONES, Place, PlaceSearch
from affinelogic.compiler.recover.guesses import GuessingRewriter, in_level_order
from affinelogic.logic.circuit import FALSE, Circuit, Op
from affinelogic.logic.graph import MUX_TABLE
from affinelogic.program.hints import Rewrite

FEWEST_XORS = 4
"""A circuit with fewer XORs outside its full adders hides no sum bits."""
MOST_MULTIPLEXERS = 0.75
"""A circuit with a larger share of them is a table. Many of its nodes match places by chance, which takes seconds."""
MOST_GUESSES = 3
"""High carries look the same whatever enters far below, so a node may match several places."""
FEWEST_CARRIES, MOST_TERMS, PARITY_CONFLICTS = 3, 40, 20_000
"""A parity is rebuilt if it holds so many carries. SAT is slow to reorder one, so its length is limited."""

Term = tuple[Place, int] | int
"""One of the three operands of a place, or a node."""


def recover_adders(circuit: Circuit) -> list[Rewrite]:
    """Rebuild each node that is a sum bit, a carry, or a parity of several carries. Merge equal nodes too."""
    full_adders = sum(adders[0].operands[2] != FALSE for adders in find_adders(circuit).values())
    if Op.SUM_BIT in circuit.ops or (circuit.ops == Op.XOR).sum() - full_adders < FEWEST_XORS:
        return []
    if ((circuit.ops == Op.TABLE) & (circuit.parameters == MUX_TABLE)).sum() > MOST_MULTIPLEXERS * circuit.gate_count:
        return []
    search = PlaceSearch(circuit)
    if not (places := search.places()):
        return []
    rewriter = GuessingRewriter(circuit)
    gates, graph, images = rewriter.gates, rewriter.graph, rewriter.images

    @cache
    def operands(place: Place) -> list[int]:
        below = place.below
        carry = graph.majority(*operands(below)) if isinstance(below, Place) else rewriter.images_of([below])[0]
        return [*rewriter.images_of((place.a, place.b)), carry]

    def parity(terms: list[Term]) -> int:
        groups = defaultdict(list)
        for term in terms:
            owner, literal = (term, images[term]) if isinstance(term, int) else (term[0], operands(term[0])[term[1]])
            groups[owner].append(literal)
        return graph.xor([x for group in groups.values() for x in ([graph.xor(group)] if len(group) == 3 else group)])

    guesses, span, is_changed = defaultdict(list), ParitySpan(), False
    for place in places:
        for (is_carry, values), flip in product(enumerate(place.results), (0, 1)):
            guesses[values ^ ONES * flip].append((place, is_carry, flip))
        for side, values in enumerate(place.operands):
            span.add(values, (place, side))
    for node in in_level_order(gates):
        rewriter.copy(node)
        values, level, copied = search.values[node], search.levels[node], images[node]
        for place, is_carry, flip in [each for each in guesses[values] if each[0].level < level][:MOST_GUESSES]:
            image = (graph.majority(*operands(place)) if is_carry else graph.xor(operands(place))) ^ flip
            rewriter.offer(node, image)
            if images[node] == image:
                break
        else:
            for literal in gates[node].fanins if gates[node].op == Op.XOR else ():
                span.add(search.values[literal >> 1], literal >> 1)
            terms, flip = span.terms(values)
            levels = (search.levels[term] if isinstance(term, int) else term[0].level for term in terms)
            carries = sum(not isinstance(term, int) and term[1] == 2 for term in terms)
            if carries >= FEWEST_CARRIES and len(terms) <= MOST_TERMS and max(levels) < level:
                rewriter.offer(node, parity(terms) ^ flip, PARITY_CONFLICTS)
        is_changed |= images[node] != copied
        if images[node] == copied and (twin := search.literal(values)) > 1 and images[twin >> 1] >= 0:
            rewriter.offer(node, images[twin >> 1] ^ twin & 1)
    return [rewriter.finish()] if is_changed else []


class ParitySpan:
    """The parities of some signatures, by Gaussian elimination modulo 2."""

    def __init__(self) -> None:
        self._terms: list[Term] = []
        self._rows = {ONES.bit_length(): (ONES, 1)}
        """By its highest bit, each reduced signature and the terms that it is the parity of. Bit 0 is the constant."""

    def add(self, values: int, term: Term) -> None:
        rest, members = self._reduced(values)
        if rest:
            self._terms.append(term)
            self._rows[rest.bit_length()] = rest, members | 1 << len(self._terms)

    def terms(self, values: int) -> tuple[list[Term], int]:
        """List the terms whose parity is a signature or its negation, and say which. The list is empty if none is."""
        rest, members = self._reduced(values)
        return [] if rest else [term for bit, term in enumerate(self._terms, 1) if members >> bit & 1], members & 1

    def _reduced(self, values: int) -> tuple[int, int]:
        members = 0
        while row := self._rows.get(values.bit_length()):
            values, members = values ^ row[0], members ^ row[1]
        return values, members
