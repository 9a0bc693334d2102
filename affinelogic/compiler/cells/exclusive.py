"""An OR whose operands are never true together, as behind a decoder. It is their sum, and takes no layer."""

from itertools import combinations, repeat

from affinelogic.compiler.cells.offers import Identity, Offers
from affinelogic.compiler.cells.writer import over_nodes
from affinelogic.logic.circuit import Op
from affinelogic.logic.graph import Gate

MOST_IMPLIED, MOST_OPERANDS = 48, 64
"""Every pair of operands is compared by what each implies, so both are limited. A decoder of 6 bits is within them."""


def offer(offers: Offers) -> None:
    for node, cut in exclusive_ors(offers.gates).items():
        cases = [literal ^ 1 for literal in offers.gates[node].fanins]
        offers.add(Identity(), [over_nodes(cases, repeat(-1), 1)], [node], cut.copy)


def exclusive_ors(gates: list[Gate]) -> dict[int, list[int]]:
    """Find the ANDs of which at most one fan-in is ever false, each with a cut over which that can be seen."""
    implied: dict[int, frozenset[int]] = {}  # the literals that hold wherever an AND does

    def consequences(literal: int) -> frozenset[int]:
        return implied.get(literal) or frozenset([literal])

    found = {}
    for node, (op, fanins, _, _) in enumerate(gates):
        if op != Op.AND:
            continue
        closure = frozenset([2 * node]).union(*map(consequences, fanins))
        implied[2 * node] = closure if len(closure) <= MOST_IMPLIED else frozenset([2 * node, *fanins[:MOST_IMPLIED]])
        if len(fanins) <= MOST_OPERANDS and sum(literal ^ 1 not in implied for literal in fanins) <= 1:
            cases = [consequences(literal ^ 1) for literal in fanins]
            if all(any(literal ^ 1 in other for literal in case) for case, other in combinations(cases, 2)):
                opened = {node} | {literal >> 1 for case in cases for literal in case if literal in implied}
                found[node] = sorted({literal >> 1 for gate in opened for literal in gates[gate].fanins} - opened)
    return found
