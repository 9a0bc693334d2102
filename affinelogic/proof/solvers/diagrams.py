"""Deciding a formula with edge-valued decision diagrams (Lai and Sastry).

An integer function of the variables is an offset plus a *vertex*. Vertex 0 is the function 0; any other is
`step + high` where its variable is 1, and `low` where it is 0. Vertices are unique, so a function is 0 on every row
only if it is offset 0 plus vertex 0. A sum of n variables takes n vertices, whatever its weights.
"""

import functools
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from affinelogic.jit import is_plain, kernel, quickest
from affinelogic.proof.limits import MAX_MAGNITUDE, Deadline, GaveUp
from affinelogic.proof.solvers.formula import (
    BIAS,
    BIT,
    CLAIM,
    KIND,
    PARAMETER,
    RELU,
    SOURCE,
    START,
    STEP,
    STOP,
    SUM,
    TABLE,
    VARIABLE,
    WEIGHT,
    Formula,
    Integers,
)

# Columns of a vertex. LEAST and MOST are its extremes.
_LEVEL, _LOW, _HIGH, _STEP, _LEAST, _MOST = range(6)
# Columns of a call, kind(bias + a * f + b * g), on the stack and in the cache. On the stack, the result is that of
# the low branch, with vertex -1 until it is known, and SHIFT is to be added to the call's own result.
_KIND, _PARAMETER, _BIAS, _A, _F, _B, _G, _OFFSET, _VERTEX, _SHIFT = range(10)
# The counters, and what `_evaluate` returns in place of a violated claim.
_VERTICES, _CALLS_LEFT = range(2)
_HOLDS, _FULL = -1, -2
_SLOW_CAPACITY = 1 << 17  # a smaller diagram is full within a tenth of a second
_CALLS_A_VERTEX = 8
_TRIAL_CALLS, _PLAIN_SECONDS_A_CALL = 8192, 2e-5
"""Most claims take far fewer calls than they may, so plain Python gets this many before machine code is sent for."""


def violation(
    formula: Formula, levels: Integers, capacity: int, deadline: Deadline | None = None
) -> NDArray[np.uint8] | None:
    """Values of the variables under which a claim fails, or None if there are none.

    `levels` has a distinct number below the node count for each variable's node; the least is tested first.
    `capacity`, a power of two, limits vertices and time.
    """
    calls = _CALLS_A_VERTEX * capacity
    seconds = _PLAIN_SECONDS_A_CALL * (_TRIAL_CALLS + len(formula.terms))
    if calls > _TRIAL_CALLS and is_plain(_evaluate, seconds):
        with suppress(_OutOfCalls):
            return _attempt(formula, levels, capacity, _TRIAL_CALLS, None)
    return _attempt(formula, levels, capacity, calls, deadline)


class _OutOfCalls(GaveUp):
    pass


def _attempt(
    formula: Formula, levels: Integers, capacity: int, calls: int, deadline: Deadline | None
) -> NDArray[np.uint8] | None:
    count = len(formula.nodes)
    vertices, values = np.empty((capacity, 6), np.int64), np.empty((count, 2), np.int64)
    vertices[0] = count, 0, 0, 0, 0, 0
    slots, cache = np.zeros(2 * capacity, np.int64), np.zeros((capacity // 4, 9), np.int64)
    stack, order = np.empty((count + 1, 10), np.int64), np.empty(len(formula.terms), np.int64)
    counters = np.array([1, calls])
    evaluate = quickest(_evaluate, _PLAIN_SECONDS_A_CALL * (calls + len(formula.terms)))
    work = functools.partial(evaluate, *formula, levels, values, order, vertices, slots, cache, stack, counters)
    stop = functools.partial(counters.put, _CALLS_LEFT, -1)
    outcome = deadline.run(work, stop) if deadline and capacity >= _SLOW_CAPACITY else work()
    if outcome == _FULL:
        raise (_OutOfCalls if counters[_CALLS_LEFT] < 0 else GaveUp)("the decision diagram grew too large")
    if outcome == _HOLDS:
        return None
    return np.isin(levels[formula.variables], _nonzero_path(vertices, *values[outcome])).astype(np.uint8)


def _nonzero_path(vertices: Integers, offset: int, vertex: int) -> list[int]:
    """The levels to set to 1, with all others 0, for a value other than 0."""
    ones = []
    while not offset:
        level, low, high, step = vertices[vertex, :4].tolist()
        if low:
            vertex = low
        else:
            ones.append(level)
            offset, vertex = step, high
    return ones


@kernel
def _evaluate(
    nodes: Integers,
    terms: Integers,
    levels: Integers,
    values: Integers,
    order: Integers,
    vertices: Integers,
    slots: Integers,
    cache: Integers,
    stack: Integers,
    counters: Integers,
) -> int:
    """Fill `values` with each node's (offset, vertex), as far as the first claim that fails. Returns that claim."""
    zero = counters[_VERTICES] - 1  # an int64, where a literal 0 would have each callee compiled twice
    for node in range(len(nodes)):
        kind, parameter, start, stop = nodes[node, KIND], nodes[node, PARAMETER], nodes[node, START], nodes[node, STOP]
        if kind == VARIABLE:
            values[node, 0], values[node, 1] = 0, _vertex(vertices, slots, counters, levels[node], zero, zero, zero + 1)
            if values[node, 1] < 0:
                return _FULL
            continue
        if not _sort_terms(nodes, terms, values, vertices, order, node):
            return _FULL
        # Partial sums are kept small. With d, e >= 0: relu(m - d - e) = relu(relu(m - d) - e), and
        # [t >= 0] = [relu(t + 1) - 1 >= 0]. For a bit or a residue, they are reduced by the modulus.
        clipped = RELU <= kind <= STEP
        partial = RELU if clipped else CLAIM if kind == BIT else SUM if kind == TABLE else kind
        offset, vertex = nodes[node, BIAS] + (kind == STEP), zero
        for term in range(start, stop):
            source, weight = terms[term, SOURCE], terms[term, WEIGHT]
            offset += weight * values[source, 0] + clipped * _most(vertices, weight, values[source, 1])
        for index in range(start, stop + 1):
            if index == stop:
                call = kind, parameter, offset - (kind == STEP), zero + 1, vertex, zero, zero
            else:
                weight, g = terms[order[index], WEIGHT], values[terms[order[index], SOURCE], 1]
                step = partial if vertices[g, _LOW] or vertices[g, _HIGH] else SUM  # a variable adds one vertex
                offset -= clipped * _most(vertices, weight, g)
                call = step, parameter + (kind == BIT), offset, zero + 1, vertex, weight, g
            offset, vertex = _apply(vertices, slots, cache, stack, counters, call)
            if vertex < 0:
                return _FULL
        values[node, 0], values[node, 1] = offset, vertex
        if kind == CLAIM and (offset or vertex):
            return node
    return _HOLDS


@kernel
def _sort_terms(
    nodes: Integers, terms: Integers, values: Integers, vertices: Integers, order: Integers, node: int
) -> bool:
    """Order a node's terms from the bottom of the diagram up. Returns whether its sums are safe in int64."""
    magnitude, start, stop = abs(float(nodes[node, BIAS])), nodes[node, START], nodes[node, STOP]
    for term in range(start, stop):
        offset, vertex = values[terms[term, SOURCE], 0], values[terms[term, SOURCE], 1]
        reach = abs(float(offset)) + vertices[vertex, _MOST] - vertices[vertex, _LEAST]
        magnitude += abs(float(terms[term, WEIGHT])) * reach
        order[term] = vertices[vertex, _LEVEL] << 32 | term
    gap = stop - start
    while gap > 1:  # Shell's sort, which Numba compiles in a fraction of the time that it takes for its own
        gap = max(gap * 5 // 11, 1)
        for place in range(start + gap, stop):
            key = order[place]
            while place - gap >= start and order[place - gap] < key:
                order[place] = order[place - gap]
                place -= gap
            order[place] = key
    for place in range(start, stop):
        order[place] &= 0xFFFF_FFFF
    return magnitude < MAX_MAGNITUDE


Call = tuple[int, int, int, int, int, int, int]


@kernel
def _apply(
    vertices: Integers, slots: Integers, cache: Integers, stack: Integers, counters: Integers, call: Call
) -> tuple[int, int]:
    """The offset and vertex of kind(bias + a * f + b * g), by Shannon expansion. The vertex is -1 if room ran out."""
    depth = 0
    while True:
        call, shift, vertex = _simplified(vertices, call)
        offset = shift
        if vertex < 0:
            for column in range(_OFFSET):
                stack[depth, column] = call[column]
            entry = _entry(cache, stack, depth)
            known = True
            for column in range(_OFFSET):
                known &= cache[entry, column] == stack[depth, column]
            if known:
                offset, vertex = shift + cache[entry, _OFFSET], cache[entry, _VERTEX]
            else:
                stack[depth, _VERTEX], stack[depth, _SHIFT] = -1, shift
                counters[_CALLS_LEFT] -= 1
                depth += 1
        while vertex >= 0 and depth and stack[depth - 1, _VERTEX] >= 0:
            depth -= 1
            level = min(vertices[stack[depth, _F], _LEVEL], vertices[stack[depth, _G], _LEVEL])
            step = offset - stack[depth, _OFFSET]
            vertex = _vertex(vertices, slots, counters, level, stack[depth, _VERTEX], vertex, step)
            if vertex < 0 or counters[_CALLS_LEFT] < 0:
                return 0, -1
            stack[depth, _VERTEX] = vertex
            entry = _entry(cache, stack, depth)
            for column in range(_SHIFT):
                cache[entry, column] = stack[depth, column]
            offset = stack[depth, _OFFSET] + stack[depth, _SHIFT]
        if not depth:
            return offset, vertex
        stack[depth - 1, _OFFSET], stack[depth - 1, _VERTEX] = offset, vertex
        call = _branch(vertices, stack, depth - 1)


@kernel
def _branch(vertices: Integers, stack: Integers, top: int) -> Call:
    """The call on the low branch of a stacked call, or on its high branch once the low one is known."""
    high = stack[top, _VERTEX] >= 0
    bias, a, f, b, g = stack[top, _BIAS], stack[top, _A], stack[top, _F], stack[top, _B], stack[top, _G]
    f_level, g_level = vertices[f, _LEVEL], vertices[g, _LEVEL]
    if f_level <= g_level:
        bias, f = bias + high * a * vertices[f, _STEP], vertices[f, _LOW + high]
    if g_level <= f_level:
        bias, g = bias + high * b * vertices[g, _STEP], vertices[g, _LOW + high]
    return stack[top, _KIND], stack[top, _PARAMETER], bias, a, f, b, g


@kernel
def _simplified(vertices: Integers, call: Call) -> tuple[Call, int, int]:
    """An equal call in a normal form plus a shift; and its vertex if that needs no expansion, else -1."""
    kind, parameter, bias, a, f, b, g = call
    if f == g:
        a, b = a + b, 0
    if a == 0 or f == 0:
        a, f, b = b, g, 0
    if b == 0 or g == 0:
        b = g = 0
    least, most = bias - _most(vertices, -a, f) - _most(vertices, -b, g), bias + _most(vertices, a, f)
    most += _most(vertices, b, g)
    if kind == SUM or (kind == RELU and least >= 0) or (kind == CLAIM and parameter == 0):
        kind = SUM
    elif g == 0 and vertices[f, _MOST] - vertices[f, _LEAST] <= 1:  # any function of two values is affine
        other = vertices[f, _MOST] + vertices[f, _LEAST]
        at_zero = _value(kind, parameter, bias)
        kind, bias, a = SUM, at_zero, (_value(kind, parameter, bias + a * other) - at_zero) * other
    elif RELU <= kind <= STEP:
        if _value(kind, parameter, least) == _value(kind, parameter, most):
            return call, _value(kind, parameter, least), 0
    elif kind != TABLE:
        bias &= (2 << parameter if kind == BIT else 1 << parameter) - 1
    if kind != SUM:
        return (kind, parameter, bias, a, f, b, g), 0, -1
    vertex = 0 if a == 0 or f == 0 else f if a == 1 and g == 0 else -1
    return (kind, 0, 0, a, f, b, g), bias, vertex


@kernel
def _value(kind: int, parameter: int, t: int) -> int:
    if kind == RELU:
        return t if t > 0 else 0
    if kind == STEP:
        return 1 if t >= 0 else 0
    if kind == BIT:
        return t >> parameter & 1
    if kind == TABLE:
        return parameter >> t & 1
    return t & (1 << parameter) - 1


@kernel
def _most(vertices: Integers, weight: int, vertex: int) -> int:
    return weight * vertices[vertex, _MOST if weight > 0 else _LEAST]


@kernel
def _vertex(vertices: Integers, slots: Integers, counters: Integers, level: int, low: int, high: int, step: int) -> int:
    """The one vertex with these parts, or -1 if there is no room for it."""
    if low == high and step == 0:
        return low
    slot = _mixed(_mixed(_mixed(level, low), high), step) & len(slots) - 1
    while slots[slot]:
        old = slots[slot]
        same_branches = vertices[old, _LOW] == low and vertices[old, _HIGH] == high
        if same_branches and vertices[old, _LEVEL] == level and vertices[old, _STEP] == step:
            return old
        slot = slot + 1 & len(slots) - 1
    new = counters[_VERTICES]
    if new == len(vertices):
        return -1
    counters[_VERTICES], slots[slot] = new + 1, new
    vertices[new, _LEVEL], vertices[new, _LOW], vertices[new, _HIGH], vertices[new, _STEP] = level, low, high, step
    vertices[new, _LEAST] = min(vertices[low, _LEAST], step + vertices[high, _LEAST])
    vertices[new, _MOST] = max(vertices[low, _MOST], step + vertices[high, _MOST])
    return new


@kernel
def _entry(cache: Integers, stack: Integers, top: int) -> int:
    code = stack[top, _KIND]
    for column in range(_PARAMETER, _OFFSET):
        code = _mixed(code, stack[top, column])
    return code & len(cache) - 1


@kernel
def _mixed(code: int, word: int) -> int:
    code = (code * 0x9E3779B1 + word) * 0x2545F4914F6CDD1D & 0x7FFF_FFFF_FFFF_FFFF  # Python doesn't overflow
    return code ^ code >> 32
