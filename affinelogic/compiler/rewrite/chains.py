"""Shorten long chains of AND, OR and majority gates, as a carry-lookahead adder does.

A chain is a threshold function, and one cell holds as much of it as the weights allow. Past that it is cut into
blocks. Whatever the gates, the end of a block is majority(generate, propagate, start): two thresholds of the block's
side inputs, which need not wait for its start. The ends of the blocks then form a shorter chain.
"""

from collections.abc import Container
from math import log2
from typing import NamedTuple

from affinelogic.compiler.rewriter import Rewriter
from affinelogic.logic.circuit import Circuit, Op
from affinelogic.logic.graph import Gate
from affinelogic.program.hints import Rewrite

LEAST_REACH = 8
"""With smaller sums a block holds too few gates to save a layer."""


class Span(NamedTuple):
    """A threshold's sum runs from `down` below its bound to `up - 1` above it."""

    up: float
    down: float


def shorten_chains(circuit: Circuit, reach: int) -> list[Rewrite]:
    """Return one rewrite for each level of lookahead, or none if every chain fits in two cells."""
    rewrites: list[Rewrite] = []
    members: Container[int] = range(circuit.node_count)
    tapered: Container[int] = ()
    while reach >= LEAST_REACH:
        rewriter = Rewriter(circuit)
        links = _links(rewriter.gates, members)
        lengths = _lengths(rewriter.gates, links)
        blocks = _blocks(rewriter.gates, links, lengths, reach, tapered)
        if not blocks:
            break
        for node in range(circuit.first_gate, circuit.node_count):
            rewriter.copy(node)  # at the end of a block too: the adder's sum bit is read off the plain carry
            if node in blocks:
                _look_ahead(rewriter, links, node, blocks[node])
        rewrites.append(rewriter.finish())
        circuit, members = rewrites[-1].circuit, {rewriter.images[node] >> 1 for node in blocks}
        tapered = {rewriter.images[node] >> 1 for node in blocks if _tapers(lengths[node], reach)}
    return rewrites


def _links(gates: list[Gate], members: Container[int]) -> dict[int, int]:
    """Find each gate's link to its chain: a fan-in that is later than the others, with a whole chain as one level."""
    levels, can_link, links = [0] * len(gates), [False] * len(gates), {}
    for node, (op, fanins, weights, _) in enumerate(gates):
        if not fanins:
            continue
        arrivals = [levels[literal >> 1] for literal in fanins]
        latest = max(arrivals)
        link = fanins[arrivals.index(latest)]
        can_link[node] = op == Op.AND or (op == Op.THRESHOLD and max(weights) == 1)
        if can_link[node] and can_link[link >> 1] and arrivals.count(latest) == 1:
            levels[node] = latest
            if node in members:
                links[node] = link
        else:
            levels[node] = latest + 1
    return links


def _bound(gate: Gate) -> int:
    return len(gate.fanins) if gate.op == Op.AND else gate.parameter


def _extended(span: Span, gate: Gate, link: int) -> tuple[Span, float]:
    """Extend a block by one gate. Return its new span, and the weight of that gate's side inputs."""
    up, down = reversed(span) if link & 1 else span
    sides, bound = len(gate.fanins) - 1, _bound(gate)
    scale = max(down if sides >= bound else 1, up if bound > 1 else 1)
    return Span(up + scale * (sides - bound + 1), down + scale * (bound - 1)), scale


def _tapers(length: float, reach: int) -> bool:
    """Say whether a chain fits three layers, but not two, if its blocks lose a digit after each cell full of them."""
    digits = reach.bit_length() - 1
    return digits * (digits + 1) < length <= digits * (digits * (digits + 1) // 2 - 1)


def _blocks(
    gates: list[Gate], links: dict[int, int], lengths: dict[int, float], reach: int, tapered: Container[int]
) -> dict[int, int]:
    """Cut the chains into blocks. Map the end of each block, but the first of its chain, to its start.

    The `tapered` nodes end blocks that leave room for one link from each group of blocks, so each of them looks ahead.
    """
    digits = reach.bit_length() - 1
    spans: dict[int, Span] = {}
    rests: dict[int, Span] = {}  # the spans from the last end, which may lie inside the block
    starts: dict[int, tuple[int, int]] = {}  # the start of each node's block, and how many blocks lie before that
    blocks = {}
    for node, link in links.items():
        before, gate = link >> 1, gates[node]
        start, count = starts.get(before, (0, 0))
        span = spans.get(before) or _extended(Span(1, 1), gates[before], 0)[0]
        spans[node], rests[node] = _extended(span, gate, link)[0], _extended(rests.get(before, span), gate, link)[0]
        if max(spans[node]) > max(reach >> count // digits * _tapers(lengths[node], reach), 4):
            if start:
                blocks[before] = start
            spans[node] = rests[node] = _extended(Span(1, 1), gate, link)[0]
            start, count = before, count + 1
        elif start and node in tapered:
            blocks[node] = start
        elif lengths[node] <= digits * (digits + 1) and max(rests[node]) > 2 * reach >> count > 1:
            # Each earlier block takes a digit of the same cell. Further ends leave room for them: two layers in all.
            blocks |= dict.fromkeys((before, node) if count == digits else (before,), start)
            rests[node] = _extended(Span(2, 2), gate, link)[0]
        starts[node] = start, count
    return {end: start for end, start in blocks.items() if links[end] >> 1 != start}


def _lengths(gates: list[Gate], links: dict[int, int]) -> dict[int, float]:
    """Measure the longest whole chain through each node, as the binary digits that its span would have."""
    shapes: dict[int, Span] = {}
    lengths: dict[int, float] = {}
    for node, link in links.items():
        span = _extended(shapes.get(link >> 1, Span(1, 1)), gates[node], link)[0]
        shapes[node] = Span(span.up / max(span), span.down / max(span))
        lengths[node] = lengths.get(link >> 1, 1) + log2(max(span))
    for node, link in reversed(links.items()):
        if link >> 1 in lengths:
            lengths[link >> 1] = max(lengths[link >> 1], lengths[node])
    return lengths


def _look_ahead(rewriter: Rewriter, links: dict[int, int], end: int, start: int) -> None:
    path = [end]
    while links[path[-1]] >> 1 != start:
        path.append(links[path[-1]] >> 1)
    literals, weights, span = [2 * start], [1], Span(1, 1)
    for node in reversed(path):
        gate, link = rewriter.gates[node], links[node]
        span, scale = _extended(span, gate, link)
        sides = [literal for literal in gate.fanins if literal != link]
        literals, weights = [literal ^ (link & 1) for literal in literals] + sides, weights + [int(scale)] * len(sides)
    carry, *sides = rewriter.images_of(literals)
    generate, propagate = (rewriter.graph.threshold(sides, weights[1:], int(span.down) - spare) for spare in (0, 1))
    rewriter.images[end] = rewriter.graph.majority(generate, propagate, carry)
    rewriter.cuts[end] = sorted({literal >> 1 for literal in literals})
