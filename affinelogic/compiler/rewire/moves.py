"""Find moves that keep the sinks of a list network as they are on the simulated rows, and that seldom add a unit.

A move takes a test away from a list. The list is then learned again from the rows on which it matters, out of whatever
its level can read. Where that fails, another node is first learned again so that it can stand in for the test. This
is resubstitution with observability don't-cares, after Muroga's transduction.

These kernels call each other, so Numba's cache needs them in one file.
"""

import numpy as np

from affinelogic.compiler.rewire.lists import INNER, SINK, SOURCE
from affinelogic.compiler.rewire.state import (
    BANNED,
    BIT_READERS,
    CEILING,
    COST,
    DIFFERENT,
    EQUAL,
    FIRST,
    HEAT,
    IS_MIXED,
    LEVEL,
    LOWEST,
    MARK,
    NODE_FIELDS,
    OLD_COST,
    PROVED,
    REACH,
    READERS,
    READOUT_COST,
    REFUTED,
    REPAIRED,
    ROLE,
    ROW,
    SEED,
    STAMP,
    STAND_IN,
    STARTING,
    STATE,
    SUPPORT,
    TOUCHED,
    UNDECIDED,
    UNIT_COST,
    UNTOUCHED,
    WORDS,
    WORK,
    AnnealingState,
    Array,
)
from affinelogic.jit import kernel

MOST_BLOCKS = 6
"""A block is a run of tests with one outcome. Each block multiplies the weights, so more would seldom fit."""
MOST_READERS, STAND_INS = 8, 5
"""A node with fewer readers may be taken from all of them in one move. For each, so many stand-ins are tried."""
FRESH, STRANGER = 20, 40
"""Below these percentages the stand-in is a new node, or any node. Otherwise the list reads it already."""
NEAR = 80
"""So many times in 100, a list may read only nodes that bring no new source. Others mostly fit the rows by chance."""

STACK, VISITED, JOURNAL, LIST, PURE, PRICES, KNOWN, SPARSE, ENDS, WRONG, SUFFIX, NEEDED = range(12)
WANTED, LEFT, TAKEN_OVER, BLOCKS = range(12, 20, 2)
SCRATCH_ROWS = BLOCKS + MOST_BLOCKS + 1
"""Rows of `scratch`. From WRONG on, each is a set of simulated rows. WANTED, LEFT and TAKEN_OVER are pairs of sets:
the rows that need a 0, and those that need a 1."""


@kernel
def propose(search: AnnealingState, verdict: int) -> bool:
    """Act on the verdict on the last move, and make the next that looks right. Returns False once out of work."""
    nodes, tests, values, readers, scratch, counters = search
    while True:
        _settle(search, verdict)
        verdict = UNDECIDED
        if counters[WORK] < 0:
            return False
        node, banned = _pick(nodes, tests, counters)
        is_everywhere = nodes[banned, ROLE] == INNER and _random(counters, MOST_READERS) >= nodes[banned, READERS]
        while True:
            is_moved = _avoid(search, node, banned)
            if not (is_moved and is_everywhere and nodes[banned, READERS] > 0):
                break
            node = banned
            while not readers[banned, node >> 6] >> (node & 63) & 1:
                node += 1
        chance = np.exp(min(counters[OLD_COST] - counters[COST], 0) / (counters[HEAT] + 0.01))
        if is_moved and _random(counters, 1 << 20) < chance * (1 << 20) and _is_in_range(nodes, tests, counters):
            for place in range(counters[TOUCHED]):
                node = scratch[JOURNAL, place]
                if _differs(values, node, node + 2 * len(nodes), counters[WORDS]):
                    nodes[node, STATE] = DIFFERENT
            return True


@kernel
def _settle(search: AnnealingState, verdict: int) -> None:
    """Keep or undo the last move, and simulate the row that refuted it. At the start, count and simulate all."""
    nodes, tests, values, readers, scratch, counters = search
    count = len(nodes)
    for place in range(count if verdict == STARTING else counters[TOUCHED]):
        node = place if verdict == STARTING else scratch[JOURNAL, place]
        nodes[node, STATE] = UNTOUCHED
        if verdict == PROVED:
            _copy(tests, node, node + count, 1 + tests[node, 0])
            continue
        _set_tests(nodes, tests, readers, scratch, counters, node, node + count)
        if verdict != STARTING:
            _copy(values, node + 2 * count, node, counters[WORDS])
    counters[TOUCHED], counters[REPAIRED], counters[OLD_COST] = 0, -1, counters[COST]
    if verdict in (REFUTED, STARTING):
        last = counters[ROW] >> 6
        counters[WORDS], counters[ROW] = max(counters[WORDS], last + 1), (counters[ROW] + 1) % (64 * values.shape[1])
        for word in range(last if verdict == REFUTED else 0, last + 1):
            _simulate_word(nodes, tests, values, counters, word)


@kernel
def _pick(nodes: Array, tests: Array, counters: Array) -> tuple[int, int]:
    """Pick a list at random, and of two nodes that it reads the one with fewer readers."""
    node = _random(counters, len(nodes))
    while not nodes[node, READERS] or not tests[node, 0]:
        node = _random(counters, len(nodes))
    one = tests[node, 1 + _random(counters, tests[node, 0])] >> 2
    other = tests[node, 1 + _random(counters, tests[node, 0])] >> 2
    return node, other if nodes[other, READERS] < nodes[one, READERS] else one


@kernel
def _avoid(search: AnnealingState, node: int, banned: int) -> bool:
    """Learn a list again without one of the nodes that it reads, if need be after making a stand-in for that."""
    nodes, tests, values, _, scratch, counters = search
    words, test, learner, flip, attempts = counters[WORDS], 0, node, 0, 0
    for place in range(1, 1 + tests[node, 0]):
        test = tests[node, place] if tests[node, place] >> 2 == banned else test
    counters[REPAIRED], counters[BANNED], counters[STAND_IN] = node, banned, -1
    while attempts <= STAND_INS:
        # The node matters on the rows on which its negation would make a sink wrong.
        for word in range(words):
            values[learner + len(nodes), word] = ~values[learner, word]
        _propagate(search, learner, False)
        clash, is_helping = 0, -(learner != node)
        for word in range(words):
            scratch[WANTED, word] = (
                scratch[WRONG, word] & ~values[learner, word] | scratch[TAKEN_OVER + flip, word] & is_helping
            )
            scratch[WANTED + 1, word] = (
                scratch[WRONG, word] & values[learner, word] | scratch[TAKEN_OVER + 1 - flip, word] & is_helping
            )
            clash |= scratch[WANTED, word] & scratch[WANTED + 1, word]
        if not clash and _learn(search, learner):
            if not _replace(search, learner):
                return False
            if learner == node:
                return True
            counters[STAND_IN], learner, attempts = learner, node, STAND_INS
            continue
        if learner == node:
            own = WANTED if nodes[node, LEVEL] & 1 else LEFT + (test & 1)
            for word in range(words):
                scratch[TAKEN_OVER, word] = scratch[LEFT + 1 - (test & 1), word]
                scratch[TAKEN_OVER + 1, word] = scratch[own, word] & (values[banned, word] ^ -(test >> 1 & 1))
        learner = node
        while learner == node and attempts <= STAND_INS:
            learner, flip = _stand_in(nodes, tests, counters, node, test)
            attempts += 1
    return False


@kernel
def _stand_in(nodes: Array, tests: Array, counters: Array, node: int, test: int) -> tuple[int, int]:
    """Pick a node or a free slot that might do the work of a test, and its sign. If there is none, give `node`."""
    lowest, first, draw = nodes[node, LOWEST], nodes[node, FIRST], _random(counters, 100)
    banned, other, flip = test >> 2, test >> 2, _random(counters, 2)
    if draw < FRESH:
        for other in range(nodes[first - 1, FIRST] if flip else lowest, first):
            if not nodes[other, READERS] and nodes[other, STATE] == UNTOUCHED:
                return other, nodes[other, LEVEL] & _random(counters, 2)
        return node, 0
    if draw < STRANGER:
        other = lowest + _random(counters, first - lowest)
    else:
        for _ in range(3):
            sibling = tests[node, 1 + _random(counters, tests[node, 0])]
            if sibling >> 2 != banned and (other == banned or nodes[sibling >> 2, READERS] < nodes[other, READERS]):
                other, flip = sibling >> 2, (sibling >> 1 ^ sibling ^ test) & 1
    return (other if other != banned and nodes[other, ROLE] == INNER and nodes[other, READERS] else node), flip


@kernel
def _propagate(search: AnnealingState, first: int, is_simulated: bool) -> int:
    """Follow a node's trial values to the sinks, and fill WRONG. Returns the number of nodes in VISITED."""
    nodes, tests, values, readers, scratch, counters = search
    count, words, visited, node = len(nodes), counters[WORDS], 0, first
    counters[STAMP] += 1
    counters[WORK] -= 200 + 4 * words
    for word in range(words):
        scratch[WRONG, word] = 0
    readers[count, first >> 6] = 1 << (first & 63)
    while node < count:
        waiting = readers[count, node >> 6] >> (node & 63)
        if not waiting & 1:
            node = node + 1 if waiting else (node | 63) + 1
            continue
        readers[count, node >> 6] ^= 1 << (node & 63)
        if is_simulated or node != first:
            _simulate(nodes, tests, values, scratch, counters, node)
        scratch[VISITED, visited], visited = node, visited + 1
        if _differs(values, node, node + count, words):
            nodes[node, MARK] = counters[STAMP]
            if nodes[node, ROLE] == SINK:
                for word in range(words):
                    scratch[WRONG, word] |= values[node, word] ^ values[node + count, word]
            for word in range(readers.shape[1]):
                readers[count, word] |= readers[node, word]
    return visited


@kernel
def _simulate(nodes: Array, tests: Array, values: Array, scratch: Array, counters: Array, node: int) -> None:
    """Give a list its trial values, from the trial values of the nodes that have them.

    The rows on which a read-out has two true literals are WRONG.
    """
    length, words, row = tests[node, 0], counters[WORDS], node + len(nodes)
    otherwise = (tests[node, length] & 1) - 1 if length else -1
    for word in range(words):
        values[row, word] = otherwise
    for place in range(length, 0, -1):
        test = tests[node, place]
        if node != counters[REPAIRED] or test >> 2 != counters[BANNED]:
            source = (test >> 2) + len(nodes) * (nodes[test >> 2, MARK] == counters[STAMP])
            sign, outcome = -(test >> 1 & 1), -(test & 1)
            for word in range(words if nodes[node, LEVEL] & 1 else 0):
                scratch[WRONG, word] |= (values[source, word] ^ sign) & ~values[row, word]
            for word in range(words):
                values[row, word] ^= (values[source, word] ^ sign) & (values[row, word] ^ outcome)
    counters[WORK] -= (2 + length) * (8 + words // 6)


@kernel
def _simulate_word(nodes: Array, tests: Array, values: Array, counters: Array, word: int) -> None:
    """Evaluate all lists on one word of rows."""
    work = 0
    for node in range(len(nodes)):
        if nodes[node, READERS] and nodes[node, ROLE] != SOURCE:
            length = tests[node, 0]
            value = (tests[node, length] & 1) - 1 if length else -1
            for place in range(length, 0, -1):
                test = tests[node, place]
                value ^= (values[test >> 2, word] ^ -(test >> 1 & 1)) & (value ^ -(test & 1))
            values[node, word], work = value, work + 8 + 2 * length
    counters[WORK] -= work


@kernel
def _learn(search: AnnealingState, node: int) -> bool:
    """Find a list with the WANTED values, and put it in LIST. If there is none, LEFT has the rows that were left over.

    A literal is *pure* if all the rows left on which it is true want one outcome. Taking every pure literal, for each
    outcome in turn, finds a list if there is any (Rivest). Then each block, from the last, keeps those that it needs.
    """
    nodes, tests, values, _, scratch, counters = search
    words = counters[WORDS]
    is_nor = nodes[node, LEVEL] & 1 == 1 or nodes[node, ROLE] == SINK
    is_bit = is_nor or (nodes[node, BIT_READERS] > 0 and not nodes[node, IS_MIXED])
    for known in (node, counters[BANNED]):
        for place in range(1, 1 + tests[known, 0] * (nodes[known, READERS] > 0)):
            scratch[KNOWN, tests[known, place] >> 1] = counters[STAMP]
    outcome = 0 if is_nor else tests[node, 1] & 1 ^ is_bit
    blocks = scratch[ENDS, 0] = 0
    while True:
        if is_bit or not blocks:
            for side in range(2):
                _copy(scratch, WANTED + side, LEFT + side, words)
        is_done = _take_pure(nodes, values, scratch, counters, node, blocks, outcome)
        is_idle = scratch[ENDS, blocks + 1] == scratch[ENDS, blocks]
        if is_done and not is_idle:
            break
        if is_nor or blocks == MOST_BLOCKS or (blocks and (is_idle or is_bit)):
            return False
        blocks, outcome = blocks + 1, 1 - outcome
    scratch[LIST, 0] = 0
    for word in range(words):
        scratch[SUFFIX, word] = outcome - 1
    for block in range(blocks, blocks - 1 if is_bit else -1, -1):
        if not _cover(values, scratch, counters, block, outcome, nodes[node, LEVEL] & 1):
            return False
        outcome = 1 - outcome
    return scratch[LIST, 0] < tests.shape[1]


@kernel
def _take_pure(
    nodes: Array, values: Array, scratch: Array, counters: Array, node: int, block: int, outcome: int
) -> bool:
    """Add a block's literals to PURE, and move their rows from LEFT to BLOCKS. Says whether that was all of them."""
    words, found, sparse, left = (
        counters[WORDS],
        scratch[ENDS, block],
        _sparse(scratch, counters, LEFT + 1 - outcome),
        0,
    )
    for word in range(words):
        scratch[BLOCKS + block, word] = 0
    work = 4 * words
    is_near = _random(counters, 100) < NEAR
    for other in range(nodes[node, LOWEST], nodes[node, FIRST]):
        readers = nodes[other, READERS] + MOST_READERS * (nodes[other, ROLE] != INNER or other == counters[STAND_IN])
        if not readers or other == counters[BANNED]:
            continue
        foreign = 0
        for field in range(SUPPORT, NODE_FIELDS):
            foreign |= nodes[other, field] & ~(nodes[node, field] | nodes[counters[REPAIRED], field])
        if foreign and is_near and other != counters[STAND_IN]:
            work += 3
            continue
        is_bit = not nodes[other, IS_MIXED] or nodes[other, BIT_READERS] > 0
        ones = zeros = place = 0
        while place < sparse and not (ones and (zeros or not is_bit)):
            word = scratch[SPARSE, place]
            ones |= values[other, word] & scratch[LEFT + 1 - outcome, word]
            zeros |= ~values[other, word] & scratch[LEFT + 1 - outcome, word]
            place += 1
        work += 6 + place
        for sign in range(2):
            if not (zeros if sign else ones) and (is_bit or not (sign or nodes[node, LEVEL] & 1)):
                literal, gained = 2 * other + sign, 0
                for word in range(words):
                    rows = (values[other, word] ^ -sign) & scratch[LEFT + outcome, word]
                    scratch[BLOCKS + block, word] |= rows
                    gained |= rows
                # A literal that has many readers will stay anyway, and one that the list knows is no accident.
                is_known = scratch[KNOWN, literal] == counters[STAMP] or other == counters[STAND_IN]
                scratch[PURE, found] = literal
                scratch[PRICES, found] = (8 + 24 // readers + _random(counters, 8)) * (2 - is_known)
                found, work = found + (gained != 0), work + 20 + words // 3
    for word in range(words):
        scratch[LEFT + outcome, word] &= ~scratch[BLOCKS + block, word]
        left |= scratch[LEFT + outcome, word]
    scratch[ENDS, block + 1] = found
    counters[WORK] -= work
    return not left


@kernel
def _cover(values: Array, scratch: Array, counters: Array, block: int, outcome: int, is_disjoint: int) -> bool:
    """Add a block's best literals to LIST, last first, until the rows that it took are right in SUFFIX."""
    words = counters[WORDS]
    while True:
        for word in range(words):
            scratch[NEEDED, word] = scratch[BLOCKS + block, word] & (scratch[SUFFIX, word] ^ -outcome)
        sparse, best, best_gain = _sparse(scratch, counters, NEEDED), -1, 0
        for index in range(scratch[ENDS, block], scratch[ENDS, block + 1]):
            other, sign, rows, overlap = scratch[PURE, index] >> 1, -(scratch[PURE, index] & 1), 0, 0
            if scratch[PRICES, index]:
                for place in range(sparse):
                    word = scratch[SPARSE, place]
                    rows += _popcount((values[other, word] ^ sign) & scratch[NEEDED, word])
                gain = (rows << 16) // scratch[PRICES, index]
                for word in range(words if is_disjoint and gain > best_gain else 0):
                    overlap |= (values[other, word] ^ sign) & ~scratch[SUFFIX, word]
                if overlap or not rows:
                    scratch[PRICES, index] = 0
                elif gain > best_gain:
                    best, best_gain = scratch[PURE, index], gain
                counters[WORK] -= 10 + sparse
        if best < 0:
            return not sparse
        scratch[LIST, 0] += 1
        scratch[LIST, scratch[LIST, 0]] = 2 * best + outcome
        for word in range(words):
            scratch[SUFFIX, word] ^= (values[best >> 1, word] ^ -(best & 1)) & (scratch[SUFFIX, word] ^ -outcome)


@kernel
def _replace(search: AnnealingState, node: int) -> bool:
    """Give a node the tests of LIST, and simulate all that changes. Says whether the sinks are still right."""
    nodes, tests, values, readers, scratch, counters = search
    count, words, length = len(nodes), counters[WORDS], scratch[LIST, 0]
    tests[2 * count, 0], is_fresh = length, not nodes[node, READERS]
    for place in range(1, 1 + length):
        tests[2 * count, place] = scratch[LIST, 1 + length - place]
    _set_tests(nodes, tests, readers, scratch, counters, node, 2 * count)
    visited, wrong = _propagate(search, node, True), 0
    for place in range(visited):
        other = scratch[VISITED, place]
        if nodes[other, STATE] == UNTOUCHED:
            nodes[other, STATE], scratch[JOURNAL, counters[TOUCHED]] = DIFFERENT if is_fresh else EQUAL, other
            counters[TOUCHED] += 1
            _copy(values, other, other + 2 * count, words)
        _copy(values, other + count, other, words)
    for word in range(words):
        wrong |= scratch[WRONG, word]
    counters[WORK] -= visited * words
    return not wrong


@kernel
def _set_tests(
    nodes: Array, tests: Array, readers: Array, scratch: Array, counters: Array, node: int, row: int
) -> None:
    """Give a node the list in another row of `tests`, and keep the counts right."""
    for step in range(-1, 2, 2):
        if nodes[node, READERS]:
            _count(nodes, tests, readers, scratch, counters, node, step)
        if step < 0:
            _copy(tests, row, node, 1 + tests[row, 0])
    for field in range(SUPPORT, NODE_FIELDS if tests[node, 0] else 0):
        nodes[node, field] = 0
        for place in range(1, 1 + tests[node, 0]):
            nodes[node, field] |= nodes[tests[node, place] >> 2, field]
    is_mixed = 0
    for place in range(2, 1 + tests[node, 0]):
        is_mixed |= (tests[node, place] ^ tests[node, 1]) & 1
    counters[COST] += UNIT_COST * (is_mixed - nodes[node, IS_MIXED]) * (nodes[node, BIT_READERS] > 0)
    nodes[node, IS_MIXED] = is_mixed


@kernel
def _count(nodes: Array, tests: Array, readers: Array, scratch: Array, counters: Array, node: int, step: int) -> None:
    """Add a node to the cost or take it away, along with the nodes that only it reads."""
    scratch[STACK, 0], size, cost = node, 1, 0
    while size:
        size -= 1
        node = scratch[STACK, size]
        is_readout, bit = nodes[node, LEVEL] & 1, 1 << (node & 63)
        cost += tests[node, 0] + (READOUT_COST if is_readout else UNIT_COST) * (nodes[node, ROLE] == INNER)
        counters[WORK] -= 8 * tests[node, 0]
        for place in range(1, 1 + tests[node, 0]):
            other = tests[node, place] >> 2
            readers[other, node >> 6] = readers[other, node >> 6] & ~bit | bit * (step > 0)
            if is_readout or tests[node, place] & 2:
                nodes[other, BIT_READERS] += step
                cost += UNIT_COST * nodes[other, IS_MIXED] * (nodes[other, BIT_READERS] == (step > 0))
            nodes[other, READERS] += step
            if nodes[other, READERS] == (step > 0):
                scratch[STACK, size], size = other, size + 1
    counters[COST] += step * cost


@kernel
def _is_in_range(nodes: Array, tests: Array, counters: Array) -> bool:
    """Find the ceilings as `weigh` does, and say whether the sum of every mixed list stays within reach."""
    counters[WORK] -= 4 * len(nodes)
    for node in range(len(nodes)):
        nodes[node, CEILING] = 1
        if nodes[node, IS_MIXED] and nodes[node, READERS]:
            low = high = 1 - (tests[node, tests[node, 0]] & 1)
            for place in range(tests[node, 0], 0, -1):
                ceiling = nodes[tests[node, place] >> 2, CEILING]
                if tests[node, place] & 1:
                    high += (1 - low) * ceiling
                else:
                    low -= high * ceiling
                if max(high, 1 - low) > counters[REACH]:
                    return False
            nodes[node, CEILING] = 1 if nodes[node, BIT_READERS] else high
    return True


@kernel
def _sparse(scratch: Array, counters: Array, rows: int) -> int:
    """List in SPARSE the words in which a set has any rows, and count them."""
    count = 0
    for word in range(counters[WORDS]):
        scratch[SPARSE, count] = word
        count += scratch[rows, word] != 0
    return count


@kernel
def _differs(values: Array, row: int, other: int, words: int) -> bool:
    difference = 0
    for word in range(words):
        difference |= values[row, word] ^ values[other, word]
    return difference != 0


@kernel
def _copy(table: Array, source: int, target: int, length: int) -> None:
    for place in range(length):
        table[target, place] = table[source, place]


@kernel
def _popcount(word: int) -> int:
    word -= word >> 1 & 0x5555_5555_5555_5555
    word = (word & 0x3333_3333_3333_3333) + (word >> 2 & 0x3333_3333_3333_3333)
    return (word + (word >> 4) & 0x0F0F_0F0F_0F0F_0F0F) * 0x0101_0101_0101_0101 >> 56


@kernel
def _random(counters: Array, bound: int) -> int:
    """Draw a number below a bound, by the generator of Park and Miller."""
    counters[SEED] = counters[SEED] * 48271 % 0x7FFF_FFFF
    return counters[SEED] * bound >> 31
