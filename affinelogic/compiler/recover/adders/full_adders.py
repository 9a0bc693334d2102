"""Find full adders and duplicates by their function, where an optimiser has left no small cut that shows them."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from affinelogic.compiler.recover.guesses import GuessingRewriter, signatures
from affinelogic.compiler.rewriter import Rewriter, is_majority
from affinelogic.logic.circuit import FALSE, Circuit, Op
from affinelogic.logic.graph import Gate, gates_of
from affinelogic.program.hints import Rewrite

ROWS = 1024
ONES = (1 << ROWS) - 1
FEWEST_ROWS = 16
"""Nodes that take one value on fewer rows than this look alike by chance, and are left alone."""
MOST_XOR_FANINS = 7
"""Every three fan-ins of an XOR are tried as an adder. A lookup table holds the sum bits of three adders at most."""
MOST_EARLY_GATES = 12
"""So many gates may be built before their turn, because the adder of an earlier node reads them."""

Triple = tuple[int, ...]


def pair_adders(circuit: Circuit) -> list[Rewrite]:
    """Rewrite each node that is half of a full adder as that gate, and merge equal nodes."""
    guesses = _guesses(gates_of(circuit), signatures(circuit, ROWS, mixed=True))
    if not guesses:
        return []
    rewriter = GuessingRewriter(circuit)

    def visit(node: int, waiting: frozenset[int]) -> None:
        early = _without_images(rewriter, guesses[node].fanins) if node in guesses else None
        if early is None or not waiting.isdisjoint(early) or len(waiting) > MOST_EARLY_GATES:
            rewriter.copy(node)
            return
        for other in early:
            if rewriter.images[other] < 0:
                visit(other, waiting | {other})
        rewriter.copy(node)
        rewriter.offer(node, rewriter.graph.like(guesses[node], rewriter.images_of(guesses[node].fanins)))

    for node in range(circuit.first_gate, circuit.node_count):
        if rewriter.images[node] < 0:
            visit(node, frozenset([node]))
    return [rewriter.finish()] if rewriter.changed else []


def _without_images(rewriter: Rewriter, literals: Sequence[int]) -> list[int] | None:
    """List the gates that must be built before these literals have images, unless they are many."""
    found: set[int] = set()
    pending = list(literals)
    while pending and len(found) <= MOST_EARLY_GATES:
        node = pending.pop() >> 1
        if rewriter.images[node] < 0 and node not in found:
            found.add(node)
            pending += rewriter.gates[node].fanins
    return None if pending else sorted(found)


def _guesses(gates: Sequence[Gate], values: list[int]) -> dict[int, Gate]:
    """Find better gates that agree with nodes on every simulated row. The parameter of an XOR negates it."""
    first: dict[int, int] = {}  # the earliest literal with each signature
    guesses = {}
    for node, value in enumerate(values):
        if FEWEST_ROWS <= value.bit_count() <= ROWS - FEWEST_ROWS:
            first.setdefault(value ^ ONES, 2 * node + 1)
            if (twin := first.setdefault(value, 2 * node)) != 2 * node:
                guesses[node] = Gate(Op.AND, (twin,), (1,))
    plain = [first.get(value, 2 * node) for node, value in enumerate(values)]
    triples = {tuple(sorted({plain[x >> 1] & ~1 for x in literals})) for literals in _triples(gates)}
    totals: dict[Triple, int] = {}
    for triple in sorted((triple for triple in triples if len(triple) == 3), key=lambda triple: triple[::-1]):
        a, b, c = (values[x >> 1] for x in triple)
        total = first.get(a ^ b ^ c, FALSE)
        for flips in range(4) if total > triple[1] else ():
            x, y = a ^ ONES * (flips & 1), b ^ ONES * (flips >> 1)
            carry = first.get(x & y | c & (x | y), FALSE)
            if carry and {total & ~1, carry & ~1}.isdisjoint(triple):
                operands = triple[0] ^ flips & 1, triple[1] ^ flips >> 1, triple[2]
                guesses.setdefault(total >> 1, Gate(Op.XOR, triple, (1, 1, 1), total & 1))
                guesses.setdefault(carry >> 1, Gate(Op.THRESHOLD, tuple(x ^ carry & 1 for x in operands), (1, 1, 1), 2))
                totals[triple] = total
    for node, gate in enumerate(gates):
        if gate.op == Op.AND and len(gate.fanins) == 2:  # it may be the carry of a half adder
            x, y = gate.fanins
            total = first.get(values[x >> 1] ^ values[y >> 1], FALSE)
            if total > max(x, y) | 1 and gates[total >> 1].op != Op.XOR:
                guesses.setdefault(total >> 1, Gate(Op.XOR, (x & ~1, y & ~1), (1, 1), total & 1))
        if gate.op == Op.XOR and node not in guesses and 3 < len(gate.fanins) <= MOST_XOR_FANINS:
            guesses[node] = _regrouped([plain[x >> 1] for x in gate.fanins], totals)
    return {node: guess for node, guess in guesses.items() if guess != gates[node]}


def _triples(gates: Sequence[Gate]) -> Iterator[Triple]:
    """List the literals that may be the operands of a full adder: those of a majority, or three that are XORed."""
    for gate in gates:
        if is_majority(gate):
            yield gate.fanins
        elif gate.op == Op.XOR and len(gate.fanins) == 2:
            for x, y in (gate.fanins, gate.fanins[::-1]):
                if gates[x >> 1].op == Op.XOR and len(gates[x >> 1].fanins) == 2:
                    yield (*gates[x >> 1].fanins, y)
        elif gate.op == Op.XOR and len(gate.fanins) <= MOST_XOR_FANINS:
            yield from combinations(gate.fanins, 3)


def _regrouped(literals: list[int], totals: dict[Triple, int]) -> Gate:
    """Make an XOR read the sum bit of each adder whose operands it has."""
    fanins, negated = sorted(x & ~1 for x in literals), sum(literals)
    while triple := next((three for three in combinations(fanins, 3) if three in totals), None):
        fanins, negated = sorted({*fanins} - {*triple} ^ {totals[triple] & ~1}), negated + totals[triple]
    return Gate(Op.XOR, tuple(fanins), (1,) * len(fanins), negated & 1)
