"""What a process has written so far. Each branch runs by itself, and multiplexers merge what the branches wrote."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from affinelogic.formats.verilog.values import four_state
from affinelogic.formats.verilog.values.four_state import BitList, X
from affinelogic.logic import arithmetic
from affinelogic.logic.arithmetic import constant
from affinelogic.logic.circuit import FALSE, TRUE
from affinelogic.logic.graph import Graph

_TABLE_DENSITY = 4
"""A `case` becomes a multiplexer tree over its selector's bits if at least one value in so many has a label."""


class Write(NamedTuple):
    """What a process has done to one bit so far."""

    bit: int
    condition: int
    """The literal that is true where the bit has been assigned."""


UNWRITTEN = Write(X, FALSE)

Branch = dict[Any, Write]
CaseTable = tuple[list[int], list[int]]
"""The literals of a selector, and for each of their values the position of the branch that it picks."""


class Writes(dict[Any, Write]):
    """A key is an address for `=`, and its complement for `<=`.

    Any other key is the target of a `break`, `continue`, `return` or `disable`. Its bit is true from the jump until the
    target is reached. `unwritten` gives the value of a key that has no entry.
    """

    def __init__(self, graph: Graph, unwritten: Callable[[Any], Write]) -> None:
        self._graph, self._unwritten = graph, unwritten
        self._updates: dict[tuple[int, int], tuple[int, int]] = {}
        """For a multiplexer and one of its sides, the condition under which it takes the other side, and that side."""
        self._paths = [TRUE]
        self._replaced: list[dict[Any, Write | None]] = [{}]
        """For each open branch, the entries that it has replaced."""

    def __missing__(self, key: Any) -> Write:
        return self._unwritten(key)

    @property
    def path(self) -> int:
        """The literal that is true where the innermost open branch is taken."""
        return self._paths[-1]

    def assign(self, key: Any, write: Write, condition: int = TRUE) -> None:
        if (old := self.get(key)) != write:
            self._replaced[-1].setdefault(key, old)
            self[key] = write if condition == TRUE else self.chosen(condition, write, self[key])

    def open(self, condition: int) -> None:
        self._paths.append(self._graph.and_((self.path, condition)))
        self._replaced.append({})

    def close(self) -> Branch:
        """Undo the innermost branch, and return what it wrote."""
        self._paths.pop()
        replaced = self._replaced.pop()
        written = {key: self.pop(key) for key in replaced}
        self.update((key, write) for key, write in replaced.items() if write)
        return written

    def merge(self, condition: int, if_true: Branch, if_false: Branch) -> None:
        for key in if_true | if_false:
            old = self[key]
            self.assign(key, self.chosen(condition, if_true.get(key, old), if_false.get(key, old)))

    def merge_cases(self, conditions: list[int], branches: list[Branch], table: CaseTable | None) -> None:
        """Exactly one of the conditions is true."""
        choose = partial(_from_table, self._graph, *table) if table else partial(_one_hot, self._graph, conditions)
        for key in {key: None for branch in branches for key in branch}:
            old = self[key]
            writes = [branch.get(key, old) for branch in branches]
            [written] = choose([[write.condition] for write in writes])
            assigned = [write.bit for write in writes if write != UNWRITTEN] or [X]
            bits = [[assigned[-1] if write == UNWRITTEN else write.bit] for write in writes]
            self.assign(key, Write(four_state.rewired(choose, bits)[0], written))

    def chosen(self, condition: int, if_true: Write, if_false: Write) -> Write:
        """Where one side is unwritten, the bit's value doesn't matter, so it needs no multiplexer."""
        written = self._graph.mux(condition, if_true.condition, if_false.condition)
        if UNWRITTEN in (if_true, if_false):
            return Write(if_true.bit if if_false == UNWRITTEN else if_false.bit, written)
        for select, inner, kept in ((condition, if_true.bit, if_false.bit), (condition ^ 1, if_false.bit, if_true.bit)):
            if update := self._updates.get((inner, kept)):
                # mux(c, mux(d, new, kept), kept) = mux(c and d, new, kept), whose select a whole word shares
                return Write(self._mux(self._graph.and_((select, update[0])), update[1], kept), written)
        return Write(self._mux(condition, if_true.bit, if_false.bit), written)

    def _mux(self, select: int, if_true: int, if_false: int) -> int:
        bit = four_state.mux(self._graph, select, if_true, if_false)
        if min(if_true, if_false) > TRUE and if_true != if_false:
            self._updates[bit, if_false], self._updates[bit, if_true] = (select, if_true), (select ^ 1, if_false)
        return bit


def case_table(selector: BitList, labels: Sequence[Sequence[BitList]]) -> CaseTable | None:
    """Tabulate a `case` whose labels are distinct constants, unless they are too sparse. The default comes last."""
    literals = list(dict.fromkeys(bit for bit in selector if bit > TRUE))
    if 1 << len(literals) > _TABLE_DENSITY * sum(map(len, labels)):
        return None
    positions = {tuple(label): position for position, group in enumerate(labels) for label in group}
    rows = [dict(zip(literals, constant(row, len(literals)), strict=True)) for row in range(1 << len(literals))]
    return literals, [positions.get(tuple(row.get(bit, bit) for bit in selector), len(labels)) for row in rows]


def _from_table(graph: Graph, index: list[int], picks: list[int], options: list[list[int]]) -> list[int]:
    return arithmetic.choose(graph, index, [options[pick] for pick in picks])


def _one_hot(graph: Graph, conditions: list[int], options: list[list[int]]) -> list[int]:
    """Options that are equal share one term."""
    groups: dict[int, list[int]] = {}
    for condition, [literal] in zip(conditions, options, strict=True):
        if condition != FALSE:
            groups.setdefault(literal, []).append(condition)
    if len(groups) <= 2:
        (first, selects), *_ = groups.items()
        return [graph.mux(graph.or_(selects), first, next(reversed(groups)))]
    return [graph.or_([graph.and_((graph.or_(selects), literal)) for literal, selects in groups.items()])]
