"""Cutting each claim out of a large formula, as a small formula over its cut.

A cone is numbered by a depth-first walk from its claim, so claims of the same shape give the same bytes, and
variables near the claim come first, which suits decision diagrams. Claims that differ only in which signals are
negated mostly give the same bytes too: a node of the cut or a gate may be *flipped*, and read as 1 minus itself.
"""

from collections.abc import Iterator

import numpy as np

from affinelogic.jit import kernel, quickest
from affinelogic.program.program import Lists
from affinelogic.proof.solvers.formula import (
    BIAS,
    BIT,
    CLAIM,
    KIND,
    PARAMETER,
    SOURCE,
    START,
    STEP,
    STOP,
    TABLE,
    VARIABLE,
    WEIGHT,
    Formula,
    Integers,
)

# Columns of the marks of a node. The first four hold the last claim for which they were true.
_IN_CUT, _FREE, _OPENED, _PLACED, _PLACE, _FLIP = range(6)
_UNREAD = -1
"""A node of the cut is flipped or not when it is first read, so that its weight there is positive."""
_MOST_SORTED = 64
"""So many terms of a node are put in order, one by one. Longer nodes seldom have a twin."""
_BATCH = 1 << 16
_PLAIN_SECONDS_A_TERM = 1e-5


def distinct_cones(
    formula: Formula, claims: Integers, cuts: Lists, aliases: Integers | None = None
) -> Iterator[tuple[int, Formula]]:
    """The cone of each claim whose shape is new, with the claim's position. It is valid until the next is drawn.

    Every node of a claim's cut must be 0 or 1. It is replaced by its alias, a literal, whose node becomes a variable.
    """
    shapes: set[tuple[bytes, bytes]] = set()
    for first, ends, cones, _ in _batches(formula, claims, cuts, aliases):
        node_bytes, term_bytes = cones.nodes.tobytes(), cones.terms.tobytes()
        node_size, term_size = cones.nodes.strides[0], cones.terms.strides[0]
        node_start = term_start = 0
        for position, (node_stop, term_stop) in enumerate(ends.tolist(), first):
            shape = (
                node_bytes[node_start * node_size : node_stop * node_size],
                term_bytes[term_start * term_size : term_stop * term_size],
            )
            if shape not in shapes:
                shapes.add(shape)
                yield position, Formula(cones.nodes[node_start:node_stop], cones.terms[term_start:term_stop])
            node_start, term_start = node_stop, term_stop


def whole_cone(formula: Formula) -> tuple[Formula, Integers]:
    """All that the last node depends on, and for each variable of that, its node in the given formula."""
    no_cut = Lists(np.zeros(2, np.int64), np.zeros(0, np.int64))
    _, _, cone, origins = next(_batches(formula, np.array([len(formula.nodes) - 1]), no_cut, None))
    return cone, origins[cone.variables]


def nearer_cone(cone: Formula, steps: int) -> Formula:
    """The cone with the gates so many steps from its claim as variables. If that claim holds, so does the cone's."""
    root = len(cone.nodes) - 1
    frontier, seen = {root}, set()
    for _ in range(steps):
        seen |= frontier
        stretches = cone.nodes[list(frontier), START : STOP + 1].tolist()
        frontier = {node for start, stop in stretches for node in cone.terms[start:stop, SOURCE].tolist()} - seen
    gates = np.array([node for node in frontier if cone.nodes[node, KIND] in (STEP, BIT, TABLE)], np.int64)
    return next(_batches(cone, np.array([root]), Lists(np.array([0, len(gates)]), gates), None))[2]


def _batches(
    formula: Formula, claims: Integers, cuts: Lists, aliases: Integers | None
) -> Iterator[tuple[int, Integers, Formula, Integers]]:
    nodes, terms = formula
    aliases = 2 * np.arange(len(nodes)) if aliases is None else aliases
    marks = np.full((len(nodes), 6), -1)
    stack = np.empty(len(terms) + 1, np.int64)
    # A batch ends once it is full, and its last cone may be the whole formula.
    out_nodes, out_terms = np.empty((_BATCH + len(nodes), 5), np.int64), np.empty((_BATCH + len(terms), 2), np.int64)
    origins, ends = np.empty(len(out_nodes), np.int64), np.empty((len(claims), 2), np.int64)
    first = 0
    while first < len(claims):
        arrays = claims, *cuts, aliases, marks, stack, out_nodes, out_terms, origins, ends
        last = quickest(_cut_out, _PLAIN_SECONDS_A_TERM * len(terms))(nodes, terms, *arrays, first)
        node_count, term_count = ends[last - 1]
        yield first, ends[first:last], Formula(out_nodes[:node_count], out_terms[:term_count]), origins
        first = last


@kernel
def _cut_out(
    nodes: Integers,
    terms: Integers,
    claims: Integers,
    cut_starts: Integers,
    cut_nodes: Integers,
    aliases: Integers,
    marks: Integers,
    stack: Integers,
    out_nodes: Integers,
    out_terms: Integers,
    origins: Integers,
    ends: Integers,
    claim: int,
) -> int:
    """Write cones from the given claim on, and where each ends. Returns the first claim left for the next batch."""
    node_end = term_end = 0
    while claim < len(claims) and node_end < _BATCH and term_end < _BATCH:
        for index in range(cut_starts[claim], cut_starts[claim + 1]):
            marks[cut_nodes[index], _IN_CUT] = claim
            marks[aliases[cut_nodes[index]] >> 1, _FREE] = claim
        marks[0, _FREE] = -1  # the constant
        node_base, term_base = node_end, term_end
        stack[0], depth = claims[claim], 1
        while depth:
            node = stack[depth - 1]
            free = marks[node, _FREE] == claim or nodes[node, KIND] == VARIABLE
            if not free and marks[node, _OPENED] != claim:
                marks[node, _OPENED] = claim
                depth = _push_sources(nodes, terms, aliases, marks, stack, depth, claim)
                continue
            depth -= 1
            if marks[node, _PLACED] == claim:
                continue
            marks[node, _PLACED], marks[node, _PLACE] = claim, node_end - node_base
            origins[node_end] = node
            out_nodes[node_end, KIND] = VARIABLE if free else nodes[node, KIND]
            out_nodes[node_end, PARAMETER] = 0 if free else nodes[node, PARAMETER]
            out_nodes[node_end, START] = term_end - term_base
            out_nodes[node_end, BIAS], marks[node, _FLIP] = 0, _UNREAD * (marks[node, _FREE] == claim)
            if not free:
                out, is_root = out_terms[term_end:], node == claims[claim]
                bias, count = _write_terms(nodes, terms, aliases, marks, out, node, claim, is_root)
                out_nodes[node_end, BIAS] = bias
                term_end += count
            out_nodes[node_end, STOP] = term_end - term_base
            node_end += 1
        ends[claim, 0], ends[claim, 1] = node_end, term_end
        claim += 1
    return claim


@kernel
def _write_terms(
    nodes: Integers,
    terms: Integers,
    aliases: Integers,
    marks: Integers,
    out: Integers,
    node: int,
    claim: int,
    is_root: bool,
) -> tuple[int, int]:
    """Write a node's terms over the places of its sources, and choose its flip. Return its bias and their number."""
    kind, start, stop, bias, sign = nodes[node, KIND], nodes[node, START], nodes[node, STOP], nodes[node, BIAS], 1
    if kind == STEP and not is_root:  # [t >= 0] = 1 - [-1 - t >= 0]
        for term in range(stop - 1, start - 1, -1):
            literal = _literal(terms[term, SOURCE], aliases, marks, claim)
            if marks[literal >> 1, _FLIP] != _UNREAD:
                sign = 1 if (terms[term, WEIGHT] > 0) == (marks[literal >> 1, _FLIP] == literal & 1) else -1
        if sign < 0:
            bias, marks[node, _FLIP] = -1 - bias, 1
    parameter, count = nodes[node, PARAMETER], 0
    is_parity = (kind == BIT and parameter == 0) or (kind == CLAIM and parameter == 1)
    for term in range(start, stop):
        literal, weight = _literal(terms[term, SOURCE], aliases, marks, claim), sign * terms[term, WEIGHT]
        if marks[literal >> 1, _FLIP] == _UNREAD:
            marks[literal >> 1, _FLIP] = (literal & 1) ^ (weight < 0)
        if (literal & 1) != marks[literal >> 1, _FLIP]:
            bias, weight = bias + weight, -weight
        if is_parity:
            weight, bias = weight & 1, bias & 1
        source, place = marks[literal >> 1, _PLACE], count
        while weight and 0 < place < _MOST_SORTED and out[place - 1, SOURCE] > source:
            out[place, SOURCE], out[place, WEIGHT] = out[place - 1, SOURCE], out[place - 1, WEIGHT]
            place -= 1
        out[place, SOURCE], out[place, WEIGHT] = source, weight
        count += weight != 0
    if kind == BIT and is_parity and not is_root:
        bias, marks[node, _FLIP] = 0, bias & 1
    return bias, count


@kernel
def _push_sources(
    nodes: Integers, terms: Integers, aliases: Integers, marks: Integers, stack: Integers, depth: int, claim: int
) -> int:
    """Stack the sources of the top node, so that its variables come off first and the others then in order."""
    node = stack[depth - 1]
    for variables in range(2):
        for term in range(nodes[node, STOP] - 1, nodes[node, START] - 1, -1):
            source = _literal(terms[term, SOURCE], aliases, marks, claim) >> 1
            if (marks[source, _FREE] == claim or nodes[source, KIND] == VARIABLE) == variables:
                stack[depth] = source
                depth += 1
    return depth


@kernel
def _literal(node: int, aliases: Integers, marks: Integers, claim: int) -> int:
    return aliases[node] if marks[node, _IN_CUT] == claim else 2 * node
