"""Enumerate the cells that could compute each node: priority cuts that carry their own algebra.

A cut is a record in an array of integers: a header, its terms, its leaves, and the cuts that were substituted into
its node's gate to make it. A term is a coefficient, a length, and that many literals in rising order.

| kind        | value                                   | grows by                                       |
|-------------|-----------------------------------------|------------------------------------------------|
| `CUBES`     | sum(coefficient * AND of literals)      | multiplying out a leaf's own cubes             |
| `THRESHOLD` | sum(coefficient * literal) >= parameter | taking a leaf's sum as its least digits        |
| `PARITY`    | XOR of the literals and the parameter   | taking a leaf's literals                       |
| `OFFERED`   | that of the offer with that number      |                                                |

A cube may end in one *inlined* literal, whose node is `len(nodes)` plus the place of a threshold or a parity in the
pool. That cell is then built again in the cube's own layer, and the cube's other literals switch its units off.

These kernels call each other, so Numba's cache needs them in one file.
"""

import numpy as np
from numpy.typing import NDArray

from affinelogic.jit import kernel, scalar_kernel

Array = NDArray[np.int64]

CUBES, THRESHOLD, PARITY, OFFERED = range(4)
OF_LEAF = -1
"""The parameter of an `OFFERED` cut that is one result of the offer chosen for its leaf."""

KIND, PARAMETER, NODE, UNITS, DELAY, TERMS, LEAVES, SOURCES, END, TIME, FLOW, HASH, ROOM, WIDTH, RELUS = range(15)
HEADER = RELUS + 1
"""Header fields. UNITS and FLOW, the units of the whole cone that fall to this cut, count in 1/UNIT. TERMS is their
number; LEAVES, SOURCES and END are offsets into the record. ROOM says how much of its kind's limit is used. WIDTH
is the number of sums in which its early leaves can wait for the others. RELUS counts those of a threshold or a
parity."""
UNIT = 1024
LITERAL_COST = UNIT // 64
"""What a weight costs beside a unit."""
MOST_READERS_OF_EARLY_LEAF = 2
"""A leaf that is in time and widely read will have its own cell, so nothing is gained by swallowing it."""

MOST_UNITS, MOST_LITERALS, REACH, BEAM, HORIZON, MAY_INLINE, WORK = range(7)
"""Fields of `limits`. MOST_UNITS starts as the greatest LARGEST_CELL, and is then that of the node in hand.
REACH bounds each sum and its distance from a threshold; BEAM is the cuts kept of a kind;
WORK counts down, and cuts stop growing at 0."""

ARRIVAL, SHARE, MARK, FIRST_CUT, LAST_CUT, INLINED, READERS, LARGEST_CELL, IN_HEAD, NODE_FIELDS = range(10)
"""Columns of `nodes`: its earliest layer, its flow for each reader, scratch, the stretch of its cuts, and the cut that
its inlined literal stands for; then, as given by the caller, how often it is read, the most units of a cell that is
grown for it, and whether it is an output and no more, so that the head's own ReLU can compute it if it is one cube."""

START, LENGTH, COEFFICIENT, SIGNATURE = range(4)
"""Columns of `cubes`, the sum being simplified."""


@scalar_kernel
def enumerate_cuts(
    known: Array,
    order: Array,
    seeds: Array,
    places: Array,
    starts: Array,
    small_units: Array,
    limits: Array,
    nodes: Array,
) -> Array:
    """The cuts of every node in `order`, grown from its seeds: records for the gate itself, one for each kind.

    They are added to the pool `known`, which is not empty. `seeds`, `places` and `starts` are as `by_node` gives them.
    `small_units` is the size of the best cell for each function of four leaves.
    """
    # no grown record is longer: 3 places a literal, its leaves, and a source for each leaf of a seed of half this
    longest = 2 * HEADER + 10 * limits[MOST_LITERALS]
    pool = known
    beam = np.empty(longest * (limits[BEAM] + 1), np.int64)
    found = np.empty(len(beam) * (2 * limits[BEAM] + 4), np.int64)
    cubes = np.empty((2 * limits[MOST_UNITS] + 8, 4), np.int64)
    literals = np.empty(8 * longest, np.int64)
    top = len(known)
    for node in order:
        room = 4 * len(beam)
        for index in range(starts[node], starts[node + 1]):
            room += 2 * seeds[places[index] + END]
        if top + room > len(pool):
            larger = np.empty(2 * top + room + 6 * len(seeds), np.int64)  # the unused end is never touched
            _copy(pool, 0, larger, 0, top)
            pool = larger
        nodes[node, FIRST_CUT], limits[MOST_UNITS] = top, nodes[node, LARGEST_CELL]
        for index in range(starts[node], starts[node + 1]):
            _copy(seeds, places[index], pool, top, seeds[places[index] + END])
            top = _grow(pool, top, longest, beam, found, cubes, literals, nodes, small_units, limits)
        if limits[MAY_INLINE]:
            top = _inline(pool, node, top, nodes, small_units, limits)
        nodes[node, LAST_CUT] = top
        best = cut = nodes[node, FIRST_CUT]
        while cut < top:
            is_cube = pool[cut + KIND] == CUBES and pool[cut + TERMS] == pool[cut + DELAY] == 1
            if nodes[node, IN_HEAD] and is_cube and _inlined_cut(pool, cut + HEADER, nodes) < 0:
                pool[cut + DELAY], pool[cut + UNITS] = 0, pool[cut + UNITS] - UNIT // 2
            if _rank(pool, cut, 0) < _rank(pool, best, 0):
                best = cut
            cut += pool[cut + END]
        # Cuts overlap, so flow would grow exponentially with depth if shared nodes passed it all on.
        flow = pool[best + FLOW]
        if nodes[node, READERS] > 1:
            flow = min(flow, pool[best + UNITS] + limits[HORIZON])
        nodes[node, ARRIVAL], nodes[node, SHARE] = pool[best + TIME], flow // nodes[node, READERS]
    return pool[:top]


@kernel
def _inline(pool: Array, node: int, top: int, nodes: Array, small_units: Array, limits: Array) -> int:
    """Add the cube of a node's inlined literal, if a threshold or a parity beats its other cuts. Returns the end."""
    best, least, cut = -1, 0, nodes[node, FIRST_CUT]
    while cut < top:
        rank = _rank(pool, cut, 0)
        if pool[cut + DELAY] == 1 and pool[cut + KIND] != OFFERED and (best < 0 or rank < least):
            best, least = cut, rank
        cut += pool[cut + END]
    if best < 0 or pool[best + KIND] == CUBES or pool[best + TERMS] > limits[MOST_LITERALS]:
        return top
    nodes[node, INLINED] = best
    pool[top + KIND], pool[top + PARAMETER], pool[top + NODE], pool[top + TERMS] = CUBES, 0, node, 1
    pool[top + HEADER], pool[top + HEADER + 1], pool[top + HEADER + 2] = 1, 1, 2 * (len(nodes) + best)
    end = _seal(pool, top, top + HEADER + 3, pool, nodes, small_units, limits)
    pool[end], pool[top + END] = best, pool[top + END] + 1
    return end + 1


@kernel
def _grow(
    pool: Array,
    own: int,
    longest: int,
    beam: Array,
    found: Array,
    cubes: Array,
    literals: Array,
    nodes: Array,
    small_units: Array,
    limits: Array,
) -> int:
    """Seal the seed `own`. Substitute cuts for its leaves, one after another, and store the best results after it."""
    kind, top = pool[own + KIND], _seal(pool, own, own + pool[own + LEAVES], pool, nodes, small_units, limits)
    is_allowed = min(limits[WORK], limits[MOST_UNITS]) > 0 and 2 * pool[own + END] < longest
    if pool[own + DELAY] < 1 - limits[MAY_INLINE] or kind == OFFERED or not is_allowed:
        return top
    beam_end = top - own
    _copy(pool, own, beam, 0, beam_end)
    beam[TIME] = max(beam[TIME] - 1, 1)  # until the end, TIME leaves out the leaves whose turn is yet to come
    for place in range(pool[own + SOURCES] - 1, pool[own + LEAVES] - 1, -1):
        leaf = pool[own + place]
        is_early = nodes[leaf, ARRIVAL] < pool[own + TIME] - pool[own + DELAY]
        first = nodes[leaf, FIRST_CUT]
        while first < nodes[leaf, LAST_CUT] and pool[first + KIND] != kind:
            first += pool[first + END]
        if first == nodes[leaf, LAST_CUT] or (is_early and nodes[leaf, READERS] > MOST_READERS_OF_EARLY_LEAF):
            continue
        found_end = outer = 0
        while outer < beam_end:
            _copy(beam, outer, found, found_end, beam[outer + END])
            found[found_end + TIME] = max(beam[outer + TIME], nodes[leaf, ARRIVAL] + 1)
            found_end += beam[outer + END]
            inner = first
            while inner < nodes[leaf, LAST_CUT]:
                end = -1
                if pool[inner + KIND] == kind and pool[inner + DELAY] == 1:
                    _copy(beam, outer, found, found_end, HEADER)
                    if kind == CUBES:
                        end = _multiply_out(beam, outer, pool, inner, found, found_end, cubes, literals, nodes, limits)
                    else:
                        end = _merge_sums(beam, outer, pool, inner, found, found_end, limits)
                if end >= 0:
                    end = _seal(found, found_end, end, pool, nodes, small_units, limits)
                    sources = beam[outer + END] - beam[outer + SOURCES]
                    _copy(beam, outer + beam[outer + SOURCES], found, end, sources)
                    found[end + sources] = inner
                    found[found_end + END] += sources + 1
                    found[found_end + TIME] = max(beam[outer + TIME], pool[inner + TIME])
                    found_end += found[found_end + END]
                inner += pool[inner + END]
            outer += beam[outer + END]
        limits[WORK] -= found_end
        beam_end = _choose(found, found_end, beam, limits[BEAM] if kind == CUBES else 3)
    cut = 0
    while cut < beam_end:
        if beam[cut + END] > beam[cut + SOURCES]:
            _copy(beam, cut, pool, top, beam[cut + END])
            pool[top + TIME] = _time(pool, top, nodes)
            top += beam[cut + END]
        cut += beam[cut + END]
    return top


@kernel
def _choose(found: Array, end: int, beam: Array, count: int) -> int:
    """Copy out the best distinct cuts, taking the three rankings in turn."""
    top = 0
    for turn in range(count):
        best, best_rank, cut = -1, 0, 0
        while cut < end:
            rank = _rank(found, cut, turn % 3)
            if found[cut + HASH] >= 0 and (best < 0 or rank < best_rank):
                best, best_rank = cut, rank
            cut += found[cut + END]
        if best < 0:
            break
        _copy(found, best, beam, top, found[best + END])
        cut = 0
        while cut < end:
            if found[cut + HASH] == beam[top + HASH]:
                found[cut + HASH] = -1
            cut += found[cut + END]
        top += found[best + END]
    return top


@kernel
def _rank(records: Array, cut: int, ranking: int) -> int:
    """Earliest and cheapest; earliest with most room to grow; cheapest."""
    time, flow = records[cut + TIME], min(records[cut + FLOW], (1 << 40) - 1)
    if ranking == 0:
        return time << 40 | flow
    if ranking == 1:
        return time << 40 | min(records[cut + ROOM], 4095) << 28 | flow >> 12
    return flow << 20 | time


@kernel
def _seal(records: Array, cut: int, end: int, pool: Array, nodes: Array, small_units: Array, limits: Array) -> int:
    """Given a cut's terms, which stop at `end`, list its leaves and work out its costs. Returns where it stops."""
    first_leaf = end
    cubes = lone = size = total = digest = flow = inlined = 0
    term = cut + HEADER
    while term < first_leaf:
        length, mix = records[term + 1], records[term] & 0xFFFF
        own, cell = _term_units(records, term, pool, nodes), _inlined_cut(records, term, nodes)
        first, stop = (cell + pool[cell + LEAVES], cell + pool[cell + SOURCES]) if cell >= 0 else (0, 0)
        plain = length - (cell >= 0)
        cubes, lone, total = cubes + own, lone | (length == 1 and not own), total + records[term]
        size, inlined = size + max(own, 1) * (plain + stop - first), inlined | (cell >= 0)
        for place in range(term + 2, term + 2 + length):
            mix = (mix * 1_000_003 + records[place]) & 0xFF_FFFF_FFFF
        for index in range(plain + stop - first):
            leaf = records[term + 2 + index] >> 1 if index < plain else pool[first + index - plain]
            if not nodes[leaf, MARK]:
                records[end] = leaf
                end += 1
                nodes[leaf, MARK] = end - first_leaf
                flow += nodes[leaf, SHARE]
        digest += (mix ^ mix >> 17) * 8191 & 0xFFF_FFFF_FFFF
        term += 2 + length
    kind, room = records[cut + KIND], records[cut + TERMS]
    if kind == CUBES:
        units = cubes + lone
        if end - first_leaf <= 4 and units > 2 and cubes and not inlined:
            units = min(units, small_units[_small_table(records, cut, first_leaf, nodes)])
        records[cut + UNITS], records[cut + DELAY], records[cut + WIDTH] = units * UNIT, min(cubes, 1), cubes + lone
    elif kind == THRESHOLD:
        room = max(records[cut + PARAMETER], total - records[cut + PARAMETER] + 1)
        records[cut + UNITS], records[cut + RELUS], size = 2 * UNIT, 2, 2 * size
    elif kind == PARITY:
        records[cut + RELUS] = size
        records[cut + UNITS], size = UNIT * (min(size, small_units[0x6996]) if size == 4 else size), size * size
    for place in range(first_leaf, end):
        nodes[records[place], MARK] = 0
    records[cut + UNITS] += size * LITERAL_COST
    records[cut + LEAVES], records[cut + SOURCES], records[cut + END] = first_leaf - cut, end - cut, end - cut
    records[cut + FLOW], records[cut + HASH], records[cut + ROOM] = flow + records[cut + UNITS], digest, room
    records[cut + TIME] = _time(records, cut, nodes)
    return end


@kernel
def _inlined_cut(records: Array, term: int, nodes: Array) -> int:
    """Give the cut of a term's inlined literal, or a negative number if it has none."""
    return (records[term + 1 + records[term + 1]] >> 1) - len(nodes)


@kernel
def _term_units(records: Array, term: int, pool: Array, nodes: Array) -> int:
    """Count the ReLUs of a cube. A lone literal has none."""
    cell = _inlined_cut(records, term, nodes)
    return int(records[term + 1] > 1) if cell < 0 else pool[cell + RELUS]


@kernel
def _time(records: Array, cut: int, nodes: Array) -> int:
    latest = 0
    for place in range(cut + records[cut + LEAVES], cut + records[cut + SOURCES]):
        latest = max(latest, nodes[records[place], ARRIVAL])
    return latest + records[cut + DELAY]


@kernel
def _small_table(records: Array, cut: int, end: int, nodes: Array) -> int:
    """The truth table over the marked leaves: a sum that is 0 or 1 equals its parity."""
    table, term = 0, cut + HEADER
    while term < end:
        rows = 0xFFFF * (records[term] & 1)
        for place in range(term + 2, term + 2 + records[term + 1]):
            where_false = 0xFFFF // ((1 << (1 << (nodes[records[place] >> 1, MARK] - 1))) + 1)
            rows &= where_false if records[place] & 1 else ~where_false
        table ^= rows
        term += 2 + records[term + 1]
    return table


@kernel
def _merge_sums(outers: Array, outer: int, pool: Array, inner: int, out: Array, cut: int, limits: Array) -> int:
    """Write the terms of a threshold or parity with `inner` in place of its node. Returns their end, or -1."""
    own_count, inner_count = outers[outer + TERMS], pool[inner + TERMS]
    is_threshold = outers[outer + KIND] == THRESHOLD
    if own_count + inner_count - 1 > (limits[MOST_LITERALS] if is_threshold else 2 * limits[MOST_UNITS]):
        return -1
    replaced, rest, end = -1, 0, cut + HEADER
    for term in range(outer + HEADER, outer + HEADER + 3 * own_count, 3):
        if replaced < 0 and outers[term + 2] >> 1 == pool[inner + NODE] and outers[term] == 1:
            replaced = outers[term + 2]
        else:
            rest += outers[term]
            _copy(outers, term, out, end, 3)
            end += 3
    if replaced < 0:
        return -1
    negated, total = replaced & 1, 0
    _copy(pool, inner + HEADER, out, end, 3 * inner_count)
    out[cut + TERMS] = own_count + inner_count - 1
    if not is_threshold:
        out[cut + PARAMETER] ^= pool[inner + PARAMETER] ^ negated
        end = _cancel_pairs(out, cut, end + 3 * inner_count)
        return end if out[cut + TERMS] <= limits[MOST_UNITS] else -1
    for term in range(end, end + 3 * inner_count, 3):
        total += out[term]
        out[term + 2] ^= negated
    # [R + [T >= b] >= p] = [m R + T >= m (p - 1) + b], if m outweighs T's way down to 0 and up to its total
    inner_bound = total - pool[inner + PARAMETER] + 1 if negated else pool[inner + PARAMETER]
    bound = outers[outer + PARAMETER]
    scale = max(inner_bound if rest >= bound else 1, total - inner_bound + 1 if bound > 1 else 1)
    for term in range(cut + HEADER, end, 3):
        out[term] *= scale
    bound = out[cut + PARAMETER] = scale * (bound - 1) + inner_bound
    return end + 3 * inner_count if max(bound, scale * rest + total - bound + 1) <= limits[REACH] else -1


@kernel
def _cancel_pairs(records: Array, cut: int, end: int) -> int:
    """Drop the literals that a parity has twice, and return its new end."""
    term = cut + HEADER
    while term < end:
        other = term + 3
        while other < end and records[other + 2] != records[term + 2]:
            other += 3
        if other < end:
            records[other + 2] = records[end - 1]
            records[term + 2], end = records[end - 4], end - 6
        else:
            term += 3
    records[cut + TERMS] = (end - cut - HEADER) // 3
    return end


@kernel
def _multiply_out(
    outers: Array,
    outer: int,
    pool: Array,
    inner: int,
    out: Array,
    cut: int,
    cubes: Array,
    literals: Array,
    nodes: Array,
    limits: Array,
) -> int:
    """Write the terms of a sum of cubes with `inner` in place of its node. Returns their end, or -1."""
    if pool[inner + TERMS] + outers[outer + TERMS] > 2 * limits[MOST_UNITS] + 6:
        return -1
    leaf, count, top = pool[inner + NODE], 0, 0
    term = outer + HEADER
    while term < outer + outers[outer + LEAVES]:
        stop, coefficient, held = term + 2 + outers[term + 1], outers[term], -1
        for place in range(term + 2, stop):
            if outers[place] >> 1 == leaf:
                held = outers[place] & 1
        # x c = sum(f c) and ~x c = c - sum(f c) over the terms f of x; the factor before the first stands for 1
        factor = inner + HEADER - (0 if held == 0 else 2)
        while factor < inner + (HEADER if held < 0 else pool[inner + LEAVES]):
            is_one = factor < inner + HEADER
            factor_stop = factor + 2 + (0 if is_one else pool[factor + 1])
            if count == len(cubes) or top + stop - term + factor_stop - factor > len(literals):
                return -1
            end = _conjoin(outers, term + 2, stop, pool, factor + 2, factor_stop, leaf, literals, top)
            limits[WORK] -= 8 + count + stop - term + factor_stop - factor
            if end > top + 1 and literals[end - 2] >> 1 >= len(nodes):
                return -1
            if end >= 0:
                weight = coefficient if is_one else coefficient * pool[factor] * (1 - 2 * held)
                count, top = _add_cube(cubes, count, literals, top, end - top, weight), end
            factor = factor_stop
        term = stop
    end, units, size = cut + HEADER, 0, 0
    for index in range(count):
        length = cubes[index, LENGTH]
        size += max(length, 1)
        if size > limits[MOST_LITERALS] or max(length, 8 * abs(cubes[index, COEFFICIENT]) - 12) > limits[REACH]:
            return -1
        out[end], out[end + 1] = cubes[index, COEFFICIENT], length
        _copy(literals, cubes[index, START], out, end + 2, length)
        cell = _inlined_cut(out, end, nodes)
        units, size = units + _term_units(out, end, pool, nodes), size + (pool[cell + TERMS] if cell >= 0 else 0)
        end += 2 + length
    out[cut + TERMS] = count
    return end if units <= limits[MOST_UNITS] and size <= limits[MOST_LITERALS] else -1


@kernel
def _conjoin(
    left: Array, i: int, i_stop: int, right: Array, j: int, j_stop: int, skip: int, out: Array, end: int
) -> int:
    """Merge two cubes, without the node `skip`. Returns the end of the result, or -1 if they contradict."""
    while i < i_stop or j < j_stop:
        if i < i_stop and j < j_stop and left[i] >> 1 == right[j] >> 1:
            if left[i] != right[j]:
                return -1
            i += 1
        elif j == j_stop or (i < i_stop and left[i] < right[j]):
            out[end] = left[i]
            end += left[i] >> 1 != skip
            i += 1
        else:
            out[end] = right[j]
            end, j = end + 1, j + 1
    return end


@kernel
def _add_cube(cubes: Array, count: int, literals: Array, start: int, length: int, coefficient: int) -> int:
    """Add a term to the sum, merging it for as long as c + c = 2c, x c + ~x c = c or c - x c = ~x c applies."""
    while coefficient:
        signature = 0  # a bit for each node, and 31 places higher a bit for each that is negated
        for place in range(start, start + length):
            signature ^= (1 | (literals[place] & 1) << 31) << (literals[place] >> 1) % 31
        partner = place = -1
        for index in range(count):
            signs = (signature ^ cubes[index, SIGNATURE]) >> 31
            if signs & (signs - 1):
                continue
            apart, gap = (signature ^ cubes[index, SIGNATURE]) & 0x7FFF_FFFF, cubes[index, LENGTH] - length
            opposite = cubes[index, COEFFICIENT] == -coefficient
            if (gap == 0 and apart == 0) or (opposite and abs(gap) == 1 and apart & (apart - 1) == 0):
                place = _one_difference(literals, start, length, cubes[index, START], gap)
                if place >= 0 and (gap != 0 or place == length or cubes[index, COEFFICIENT] == coefficient):
                    partner = index
                    break
        if partner < 0:
            cubes[count, START], cubes[count, LENGTH] = start, length
            cubes[count, COEFFICIENT], cubes[count, SIGNATURE] = coefficient, signature
            return count + 1
        if cubes[partner, LENGTH] > length:
            start, length = cubes[partner, START], length + 1
            literals[start + place] ^= 1
        elif cubes[partner, LENGTH] < length:
            coefficient = -coefficient
            literals[start + place] ^= 1
        elif place == length:
            coefficient += cubes[partner, COEFFICIENT]
        else:
            length -= 1
            for later in range(start + place, start + length):
                literals[later] = literals[later + 1]
        count -= 1
        for column in range(4):
            cubes[partner, column] = cubes[count, column]
    return count


@kernel
def _one_difference(literals: Array, start: int, length: int, other: int, gap: int) -> int:
    """The place of the one literal that is extra or flipped; `length` if the cubes are equal; else -1."""
    shorter, place = min(length, length + gap), 0
    while place < shorter and literals[start + place] == literals[other + place]:
        place += 1
    if gap == 0 and place < length and literals[start + place] != literals[other + place] ^ 1:
        return -1
    for later in range(place + (gap == 0), shorter):
        if literals[start + later + (gap < 0)] != literals[other + later + (gap > 0)]:
            return -1
    return place


@kernel
def _copy(source: Array, start: int, target: Array, place: int, count: int) -> None:
    for offset in range(count):
        target[place + offset] = source[start + offset]
