"""Decide whether a move is right on every row, by a small SAT solver with clause learning.

A search makes thousands of moves a second, and nearly all are decided within a few conflicts. So the time goes into
writing the clauses, which a library's solver would have to be handed one by one from Python.

These kernels call each other, so Numba's cache needs them in one file.
"""

import numpy as np

from affinelogic.compiler.rewire.lists import SOURCE
from affinelogic.compiler.rewire.state import (
    COST,
    DIFFERENT,
    EQUAL,
    LEVEL,
    OLD_COST,
    PROVED,
    READERS,
    REFUTED,
    ROLE,
    ROW,
    STATE,
    UNDECIDED,
    UNIT_COST,
    UNTOUCHED,
    WORK,
    Array,
)
from affinelogic.jit import kernel, scalar_kernel

VALUE, DEPTH, REASON, PHASE, SEEN, WATCH, _, TRAIL, NODE, VARIABLE, CLAUSE, SIZES, TABLE_ROWS = range(13)
"""Rows of `table`. The first five and WATCH's two have an entry for each variable. VALUE is 0, 1 or UNSET."""
UNSET = 2
VARIABLES, TOP, ASSIGNED, PROPAGATED, STEPS = range(5)
"""Entries of the row SIZES."""
LENGTH, NEXT, LITERALS = 0, 1, 3
"""A clause in `arena` is its length, the next clause that watches each of its first two literals, and the literals."""
CONFLICTS, CONFLICTS_FOR_GAIN = 50, 1000
"""A move that is harder to prove is given up. One that saves a unit is worth more effort."""


def solver_for(slots: int, tests: int) -> tuple[Array, Array, Array]:
    """Allocate the last arguments of `judge`, with room for four times so many tests both before and after a move."""
    variables = _variables_for(slots, 8 * tests + slots)
    return (
        np.zeros((TABLE_ROWS, variables), np.int64),
        np.zeros(16 * variables, np.int64),
        np.zeros(2 * variables, np.int64),
    )


@kernel
def _variables_for(slots: int, tests: int) -> int:
    """Bound the variables: two and a fault for each node, and for each test a fault, a partial OR and a block."""
    return 3 * (slots + tests) + 1


@scalar_kernel
def judge(nodes: Array, tests: Array, values: Array, counters: Array, table: Array, arena: Array, queue: Array) -> int:
    """Prove that the move changed no node but the DIFFERENT ones, or else set the sources' bit ROW to refute that."""
    count, word, bit = len(nodes), counters[ROW] >> 6, counters[ROW] & 63
    table[SIZES, VARIABLES] = table[SIZES, ASSIGNED] = table[SIZES, PROPAGATED] = table[SIZES, STEPS] = 0
    table[SIZES, TOP], total = 1, 0
    for row in range(2 * count):
        total += tests[row, 0]
    if _variables_for(count, total) > table.shape[1]:
        return UNDECIDED
    faults = table.shape[1] - 1
    _variable(table, -1)
    table[CLAUSE, 0] = 1
    _add_clause(table, arena, 1)  # so that literal 0 is false
    for node in range(count):
        if nodes[node, STATE] == UNTOUCHED or not nodes[node, READERS]:
            continue
        if nodes[node, STATE] == EQUAL:
            old, new, fault = _variable(table, node + count), _variable(table, node), _variable(table, -1)
            for sign in range(2):
                table[CLAUSE, 0], table[CLAUSE, 1], table[CLAUSE, 2] = fault ^ 1, old ^ sign, new ^ sign
                _add_clause(table, arena, 3)
            queue[faults], faults = fault, faults - 1
        seen = 0
        for place in range(1, 1 + tests[node, 0] * (nodes[node, LEVEL] & 1)):
            literal, fault, either = (
                _operand(nodes, table, tests[node, place], True),
                _variable(table, -1),
                _variable(table, -1),
            )
            for step in range(2):
                table[CLAUSE, 0], table[CLAUSE, 1] = fault ^ 1, literal if step else seen
                _add_clause(table, arena, 2)
            table[CLAUSE, 0], table[CLAUSE, 1], table[CLAUSE, 2] = either ^ 1, seen, literal
            _add_clause(table, arena, 3)
            queue[faults], faults, seen = fault, faults - 1, either
    for place in range(faults + 1, table.shape[1]):
        table[CLAUSE, place - faults - 1] = queue[place]
    verdict = PROVED
    if faults + 1 < table.shape[1]:
        _add_clause(table, arena, table.shape[1] - 1 - faults)
        variable = 0
        while variable < table[SIZES, VARIABLES]:
            row = table[NODE, variable]
            if row >= 0:
                table[PHASE, variable] = values[row % count, word] >> bit & 1
                if nodes[row % count, ROLE] != SOURCE:
                    _encode(nodes, tests, table, arena, row)
            variable += 1
        is_gain = 2 * (counters[OLD_COST] - counters[COST]) > UNIT_COST
        verdict = _solve(table, arena, queue, CONFLICTS_FOR_GAIN if is_gain else CONFLICTS)
    for variable in range(table[SIZES, VARIABLES]):
        row = table[NODE, variable]
        if row >= 0:
            table[VARIABLE, row] = 0
            if verdict == REFUTED and nodes[row % count, ROLE] == SOURCE:
                values[row % count, word] = values[row % count, word] & ~(1 << bit) | table[VALUE, variable] << bit
    counters[WORK] -= 3000 + 8 * table[SIZES, STEPS] + 3 * table[SIZES, TOP]
    return verdict


@kernel
def _variable(table: Array, row: int) -> int:
    """Give the literal of a row of `tests`, or a new literal for -1."""
    if row >= 0 and table[VARIABLE, row]:
        return table[VARIABLE, row]
    variable = table[SIZES, VARIABLES]
    table[SIZES, VARIABLES] += 1
    table[VALUE, variable], table[NODE, variable], table[PHASE, variable] = UNSET, row, 0
    table[WATCH, variable] = table[WATCH + 1, variable] = table[SEEN, variable] = 0
    if row >= 0:
        table[VARIABLE, row] = 2 * variable
    return 2 * variable


@kernel
def _operand(nodes: Array, table: Array, test: int, is_new: bool) -> int:
    """A new list reads the old nodes, except those that the move has made different."""
    node = test >> 2
    return _variable(table, node if is_new and nodes[node, STATE] == DIFFERENT else node + len(nodes)) ^ test >> 1 & 1


@kernel
def _encode(nodes: Array, tests: Array, table: Array, arena: Array, row: int) -> None:
    """A list has its first block's outcome if a test of that block is true, or if the rest of it has that outcome."""
    result, place = table[VARIABLE, row], 1
    if not tests[row, 0]:
        table[CLAUSE, 0] = result
        _add_clause(table, arena, 1)
    while place <= tests[row, 0]:
        outcome, length, rest = tests[row, place] & 1, 1, 0
        while place <= tests[row, 0] and not rest:
            if tests[row, place] & 1 == outcome:
                literal, place = _operand(nodes, table, tests[row, place], row < len(nodes)), place + 1
            else:
                rest = _variable(table, -1)
                literal = rest ^ 1 ^ outcome
            table[CLAUSE, 0], table[CLAUSE, 1] = result ^ 1 ^ outcome, literal ^ 1
            _add_clause(table, arena, 2)
            table[CLAUSE, 1 + length], length = literal, length + 1
        table[CLAUSE, 0], table[CLAUSE, 1] = result ^ outcome, table[CLAUSE, length]
        _add_clause(table, arena, length)
        result = rest


@kernel
def _add_clause(table: Array, arena: Array, length: int) -> int:
    """Store the literals of CLAUSE. A lone literal is stored beside the constant false, which is never watched."""
    clause = table[SIZES, TOP]
    if length == 1:
        table[CLAUSE, 1], length = 0, 2
    arena[clause + LENGTH] = length
    for place in range(length):
        arena[clause + LITERALS + place] = table[CLAUSE, place]
    for place in range(2):
        literal = table[CLAUSE, place]
        arena[clause + NEXT + place] = table[WATCH + (literal & 1), literal >> 1]
        table[WATCH + (literal & 1), literal >> 1] = clause
    table[SIZES, TOP] += LITERALS + length
    return clause


@kernel
def _solve(table: Array, arena: Array, queue: Array, most_conflicts: int) -> int:
    """Decide first the variables of the latest conflicts, which are added to the end of `queue`."""
    end = table[SIZES, VARIABLES]
    for place in range(end):
        queue[place] = end - 1 - place
    _assign(table, 1, 0, 0)
    depth, conflicts, cursor = 0, 0, end
    while True:
        clause = _propagate(table, arena, depth)
        if not clause:
            while cursor and table[VALUE, queue[cursor - 1]] != UNSET:
                cursor -= 1
            if not cursor:
                return REFUTED
            depth += 1
            _assign(table, 2 * queue[cursor - 1] + 1 - table[PHASE, queue[cursor - 1]], depth, 0)
            continue
        if not depth:
            return PROVED
        conflicts, room = conflicts + 1, table[SIZES, VARIABLES] + LITERALS
        if conflicts > most_conflicts or end + room > len(queue) or table[SIZES, TOP] + room > len(arena):
            return UNDECIDED
        # Resolve until one literal of this depth is left: the first unique implication point.
        length, unresolved, back, index = 1, 0, 0, table[SIZES, ASSIGNED]
        while True:
            for place in range(clause + LITERALS, clause + LITERALS + arena[clause + LENGTH]):
                variable = arena[place] >> 1
                if table[SEEN, variable] != conflicts and table[DEPTH, variable]:
                    table[SEEN, variable], queue[end], end = conflicts, variable, end + 1
                    if table[DEPTH, variable] == depth:
                        unresolved += 1
                        continue
                    table[CLAUSE, length] = arena[place]
                    if table[DEPTH, variable] > back:
                        back = table[DEPTH, variable]
                        table[CLAUSE, length], table[CLAUSE, 1] = table[CLAUSE, 1], arena[place]
                    length += 1
            index -= 1
            while table[SEEN, table[TRAIL, index] >> 1] != conflicts:
                index -= 1
            unresolved, clause = unresolved - 1, table[REASON, table[TRAIL, index] >> 1]
            if not unresolved:
                break
        table[CLAUSE, 0] = learned = table[TRAIL, index] ^ 1
        index = table[SIZES, ASSIGNED]
        while table[DEPTH, table[TRAIL, index - 1] >> 1] > back:
            index -= 1
            variable = table[TRAIL, index] >> 1
            table[PHASE, variable], table[VALUE, variable] = table[VALUE, variable], UNSET
        table[SIZES, ASSIGNED] = table[SIZES, PROPAGATED] = index
        depth, cursor = back, end
        _assign(table, learned, depth, _add_clause(table, arena, length))


@kernel
def _assign(table: Array, literal: int, depth: int, reason: int) -> None:
    table[VALUE, literal >> 1], table[DEPTH, literal >> 1], table[REASON, literal >> 1] = (
        1 - (literal & 1),
        depth,
        reason,
    )
    table[TRAIL, table[SIZES, ASSIGNED]] = literal
    table[SIZES, ASSIGNED] += 1


@kernel
def _propagate(table: Array, arena: Array, depth: int) -> int:
    """Assign every literal that is the last of its clause. Returns a clause that is false, or else 0."""
    conflict = 0
    while table[SIZES, PROPAGATED] < table[SIZES, ASSIGNED] and not conflict:
        false = table[TRAIL, table[SIZES, PROPAGATED]] ^ 1
        table[SIZES, PROPAGATED] += 1
        following, table[WATCH + (false & 1), false >> 1] = table[WATCH + (false & 1), false >> 1], 0
        while following:
            clause = following
            side = 0 if arena[clause + LITERALS] == false else 1
            following, other, watched = arena[clause + NEXT + side], arena[clause + LITERALS + 1 - side], false
            table[SIZES, STEPS] += 1
            if not conflict and table[VALUE, other >> 1] != 1 - (other & 1):
                for place in range(clause + LITERALS + 2, clause + LITERALS + arena[clause + LENGTH]):
                    if table[VALUE, arena[place] >> 1] != arena[place] & 1:
                        watched = arena[place]
                        arena[clause + LITERALS + side], arena[place] = watched, false
                        break
                if watched == false and table[VALUE, other >> 1] == UNSET:
                    _assign(table, other, depth, clause)
                elif watched == false:
                    conflict = clause
            arena[clause + NEXT + side] = table[WATCH + (watched & 1), watched >> 1]
            table[WATCH + (watched & 1), watched >> 1] = clause
    return conflict
