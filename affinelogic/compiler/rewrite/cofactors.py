"""Shorten long chains of any gates, as a carry-select adder does.

A block of a chain reads one late signal, so its end is a choice between the block's two cofactors, which need not
wait. The choices form a shorter chain. `chains.py` does better where every gate is an AND, an OR or a majority.
"""

from typing import NamedTuple

from affinelogic.compiler.cells.selects import is_mux
from affinelogic.compiler.recover.guesses import cut_or_inputs
from affinelogic.compiler.rewriter import Rewriter, cut_below, uses_of
from affinelogic.logic.circuit import FALSE, TRUE, Circuit, Op
from affinelogic.logic.graph import Gate, gates_of
from affinelogic.program.hints import Rewrite

BLOCK = 4
"""The links in a block. The mapper usually fits so many in one layer."""
FEWEST_OBSTACLES, MOST_LINKS_AN_OBSTACLE = 8, 12
"""A chain is cut if so many of its links stop a threshold, and are closer than the links that one threshold holds."""
MOST_FORK = 8
"""A chain may fork, if the branches meet again within so many links."""


class Places(NamedTuple):
    """Where each node stands in its chain. Every path from the start of the chain to a node passes the one before."""

    levels: list[int]
    befores: list[int]
    links: list[int]
    obstacles: list[int]
    """The links so far, and those of them that no threshold can hold."""


def select_cofactors(circuit: Circuit) -> list[Rewrite]:
    """Return one rewrite for each level of the tree of choices, or none if there is no long chain of mixed gates."""
    rewrites: list[Rewrite] = []
    while True:
        uses = uses_of(circuit)
        places = _places(gates_of(circuit), uses)
        if not (starts := _blocks(places)):
            return rewrites
        rewriter = Rewriter(circuit)
        for node in range(circuit.first_gate, circuit.node_count):
            if node in starts:
                _select(rewriter, node, starts[node], places)
            elif uses[node]:
                rewriter.copy(node)
        rewrites.append(rewriter.finish())
        circuit = rewrites[-1].circuit


def _places(gates: list[Gate], uses: list[int]) -> Places:
    """Link each gate to the dominator of its latest fan-ins. A whole chain counts as one level."""
    levels, befores, links, obstacles = ([0] * len(gates) for _ in range(4))
    for node, (op, fanins, weights, _) in enumerate(gates):
        if not fanins or not uses[node]:
            continue
        level, first, are_apart = 0, 0, False
        for literal in fanins:
            if (own := levels[literal >> 1]) > level:
                level, first, are_apart = own, literal >> 1, False
            elif own == level and first != literal >> 1 and not befores[first] and not befores[literal >> 1]:
                are_apart = True
        if are_apart or not level:  # the starts of two chains have no dominator in common
            levels[node] = level + 1
            continue
        late = {literal >> 1 for literal in fanins if levels[literal >> 1] == level}
        is_fork, steps = len(late) > 1, 0
        while len(late) > 1 and 0 not in late and steps < MOST_FORK:
            late.remove(last := max(late))
            late.add(befores[last])
            steps += 1
        if len(late) == 1 and op != Op.SUM_BIT and (before := late.pop()):
            is_obstacle = is_fork or not (op == Op.AND or (op == Op.THRESHOLD and max(weights) == 1))
            levels[node], befores[node] = level, before
            links[node], obstacles[node] = links[before] + 1, obstacles[before] + is_obstacle
        else:
            levels[node] = level + 1
    return Places(levels, befores, links, obstacles)


def _blocks(places: Places) -> dict[int, int]:
    """Map the end of each block to its start, in the chains that are worth it. The first block of a chain stays."""
    if max(places.obstacles) < FEWEST_OBSTACLES:
        return {}
    worthy, blocks = set[int](), {}
    for node in reversed(range(len(places.links))):
        before, links, obstacles = places.befores[node], places.links[node], places.obstacles[node]
        if node in worthy or FEWEST_OBSTACLES <= obstacles >= links / MOST_LINKS_AN_OBSTACLE:
            worthy.add(before)
            if node in worthy and links > BLOCK and links % BLOCK == 0:
                for _ in range(BLOCK - 1):
                    before = places.befores[before]
                blocks[node] = before
    return blocks


def _select(rewriter: Rewriter, end: int, start: int, places: Places) -> None:
    gates, graph = rewriter.gates, rewriter.graph
    block, pending = set[int](), [end]
    while pending:
        if (node := pending.pop()) != start and node not in block and places.levels[node] == places.levels[end]:
            block.add(node)
            pending += [literal >> 1 for literal in gates[node].fanins]
    cut, cofactors, built = cut_below(gates, block), list[int](), list[int]()
    for value in (FALSE, TRUE):
        images = {node: rewriter.images[node] for node in (0, *cut)} | {start: value}
        for node in sorted(block):
            operands = [images[x >> 1] ^ x & 1 for x in gates[node].fanins]
            images[node] = graph.like(gates[node], operands)
            built += [images[node]] if images[node] >> 1 not in {0, *(x >> 1 for x in operands)} else []
        cofactors.append(images[end])
    (low, high), carry = cofactors, rewriter.images[start]
    match list(_signs(gates, block, start)[end]):
        case [negated]:  # one cofactor implies the other, and `chains.py` can go on from a majority
            rewriter.images[end] = graph.majority(low, high, carry ^ negated)
        case _:
            rewriter.images[end] = graph.mux(carry, high, low)
    rewriter.cuts[end] = cut_or_inputs(rewriter, end, cut, built)


def _signs(gates: list[Gate], block: set[int], start: int) -> dict[int, set[int]]:
    """Say of each gate whether it can rise with the start (0), and whether it can fall (1)."""
    signs = {start: {0}}
    for node in sorted(block):
        gate, signs[node] = gates[node], set()
        for place, literal in enumerate(gate.fanins):
            is_unate = gate.op in (Op.AND, Op.THRESHOLD) or (is_mux(gate) and place > 0)
            flips = [literal & 1] if is_unate else [0, 1]
            signs[node] |= {sign ^ flip for sign in signs.get(literal >> 1, ()) for flip in flips}
    return signs
