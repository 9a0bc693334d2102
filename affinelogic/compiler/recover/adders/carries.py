"""Turn any other way to add or to compare, such as a prefix tree or a truth table, back into a ripple."""

import random
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from affinelogic.compiler.cells.windows import gates_within
from affinelogic.compiler.extract.adders import find_adders
from affinelogic.compiler.recover.adders.ripples import ONES, ROWS, Ripple, RippleSearch, evaluate
from affinelogic.compiler.recover.guesses import GuessingRewriter, signatures
from affinelogic.compiler.rewriter import is_majority, readers_of
from affinelogic.logic.circuit import TRUE, Circuit, Op
from affinelogic.logic.graph import Gate, gates_of
from affinelogic.program.hints import Rewrite

FEWEST_PAIRS = 4
"""The mapper collapses a shorter ripple, whatever its form."""
FEWEST_READERS = 8
"""A signal with so many readers may be a comparison that selects a word."""
RAREST = ROWS // 64
"""A root that is nearly constant shows too little of its operands."""
BASE_WORK, WORK_A_GATE = 10_000, 1
"""The nodes that may be visited for roots that turn out to be no ripple."""


class Role(Enum):
    """What a node is to a link: its carry out, its sum bit, or its bit of the larger or the smaller operand."""

    CARRY = auto()
    SUM = auto()
    LARGER = auto()
    SMALLER = auto()


class RippleMatch(NamedTuple):
    """A node has a role at some link, or is the negation of one that has."""

    ripple: Ripple
    place: int
    role: Role
    negated: int


def recover_ripples(circuit: Circuit) -> list[Rewrite]:
    """Give each carry and each sum bit that is found the gate that it has in a ripple adder."""
    gates = gates_of(circuit)
    readers = readers_of(circuit)
    roots = _roots(circuit, readers)
    if not roots:
        return []
    values = signatures(circuit, ROWS, mixed=False)
    search = RippleSearch(gates, readers, values)
    matches: dict[int, RippleMatch] = {}
    spanned: set[int] = set()
    spare = BASE_WORK + WORK_A_GATE * len(gates)
    for root in roots:
        if root in spanned or search.work > spare or not RAREST <= values[root].bit_count() <= ROWS - RAREST:
            continue
        before, ripple = search.work, search.ripple(root)
        if sum(b > TRUE for _, b in ripple.links) >= FEWEST_PAIRS:
            spare += search.work - before
            for node, match in _spanned(gates, readers, ripple):
                spanned.add(node)
                if match:
                    matches.setdefault(node, match)
    return _rewritten(circuit, matches) if matches else []


def _roots(circuit: Circuit, readers: list[list[int]]) -> list[int]:
    """List the nodes that may end a ripple and are not plainly part of one. Selects come first, then the latest."""
    gates, adders = gates_of(circuit), find_adders(circuit)
    roots = {node for node, own in enumerate(readers) if len(own) >= FEWEST_READERS}
    roots.update((circuit.output_literals >> 1).tolist())
    roots.update(x >> 1 for gate in gates if gate.op == Op.XOR for x in gate.fanins)
    roots.update(gate.fanins[0] >> 1 for gate in gates if gate.op == Op.TABLE)
    short = [gates[node] for node in roots if gates[node].op == Op.AND and len(gates[node].fanins) <= 3]
    roots.update(x >> 1 for gate in short for x in gate.fanins)  # such as the two ends of a range
    roots.difference_update(adder.carry >> 1 for found in adders.values() for adder in found if adder.operands[2])
    runs, sizes = [0] * len(gates), [1] * len(gates)  # the majorities in a row, and the leaves of the cone as a tree
    for node, gate in enumerate(gates):
        if gate.fanins and gate.op != Op.XOR:
            sizes[node] = min(sum([sizes[x >> 1] for x in gate.fanins]), 2 * FEWEST_PAIRS)
            runs[node] = 1 + max([runs[x >> 1] for x in gate.fanins]) if is_majority(gate) else 0
        elif len(gate.fanins) == 2:  # a > b may be written as (a >= b) ^ (a == b)
            sizes[node] = min([sizes[x >> 1] for x in gate.fanins])
    roots = {node for node in roots if sizes[node] == 2 * FEWEST_PAIRS and runs[node] < 2 * FEWEST_PAIRS}
    return sorted(roots, key=lambda node: (len(readers[node]) < FEWEST_READERS, -node))


def _spanned(
    gates: Sequence[Gate], readers: list[list[int]], ripple: Ripple
) -> Iterator[tuple[int, RippleMatch | None]]:
    """Simulate what the operands determine, as far as the sum bits, on rows where carries run a long way."""
    noise = random.Random(0)
    values = {ripple.carry >> 1: noise.getrandbits(ROWS)} | {0: 0}
    carry, known = values[ripple.carry >> 1] ^ ONES * (ripple.carry & 1), dict[int, RippleMatch]()
    latest = [ripple.carry >> 1]  # of the operands up to each link
    pairs = []
    starts = sorted(noise.randrange(ROWS) for _ in ripple.links)
    for place, (a, b) in enumerate(ripple.links):
        # a link is random on the first eighth of the rows and from its start, and passes the carry on in between
        is_random = ONES >> starts[place] << starts[place] | (1 << ROWS // 8) - 1
        y = noise.getrandbits(ROWS) if b > TRUE else ONES * b
        x = y ^ ONES ^ noise.getrandbits(ROWS) & is_random
        values |= {a >> 1: x ^ ONES * (a & 1), b >> 1: y ^ ONES * (b & 1)}
        latest.append(max(latest[-1], a >> 1, b >> 1))
        total, carry = x ^ y ^ carry, x & y | carry & (x | y)
        for negated in (0, 1):
            known[total ^ ONES * negated] = RippleMatch(ripple, place, Role.SUM, negated)
            known[carry ^ ONES * negated] = RippleMatch(ripple, place, Role.CARRY, negated)
        pairs.append((x, y ^ ONES))
    # An optimiser merges the leading bits of a maximum with the comparison that selects it.
    for place, (x, y) in enumerate(pairs if ripple.links[-1][1] > TRUE else ()):
        for role, chosen in (Role.LARGER, y ^ carry & (x ^ y)), (Role.SMALLER, x ^ carry & (x ^ y)):
            for negated in (0, 1):
                known.setdefault(chosen ^ ONES * negated, RippleMatch(ripple, place, role, negated))
    for node in gates_within(gates, readers, [node for node in values if node]):
        values[node] = evaluate(gates[node], values)
        match = known.get(values[node])
        yield node, match if match and latest[_links_read(match)] < node else None


def _links_read(match: RippleMatch) -> int:
    return match.place + 1 if match.role in (Role.CARRY, Role.SUM) else len(match.ripple.links)


def _rewritten(circuit: Circuit, matches: dict[int, RippleMatch]) -> list[Rewrite]:
    rewriter = GuessingRewriter(circuit)
    graph, carries = rewriter.graph, dict[int, list[int]]()
    for node in range(circuit.first_gate, circuit.node_count):
        rewriter.copy(node)
        if node not in matches:
            continue
        ripple, place, role, negated = matches[node]
        built = carries.setdefault(id(ripple), [])
        built += [] if built else rewriter.images_of([ripple.carry])
        for link in ripple.links[len(built) - 1 : _links_read(matches[node])]:
            built.append(graph.majority(built[-1], *rewriter.images_of(link)))
        a, b = rewriter.images_of(ripple.links[place])
        if role in (Role.LARGER, Role.SMALLER):
            image = graph.mux(built[-1] ^ (role == Role.SMALLER), a, b ^ 1)
        else:
            image = graph.xor((a, b, built[place])) if role == Role.SUM else built[place + 1]
        rewriter.offer(node, image ^ negated)
    return [rewriter.finish()] if rewriter.changed else []
