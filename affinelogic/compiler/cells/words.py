"""Integers computed whole, without their bits.

The bits of an integer fall into *words*: those that are functions of one earlier integer, and those that one signal
selects. Each word is offered as a cell of its own. The larger of a and b, for one, is a + relu(b - a).
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from affinelogic.compiler.cells.functions import one_layer, shapes_for
from affinelogic.compiler.cells.integers import Integer, as_rows, as_table, form_of, highest, normalised
from affinelogic.compiler.cells.offers import Offers, Readout
from affinelogic.compiler.cells.piecewise import Piecewise, shapes_of
from affinelogic.compiler.cells.selects import Case, cofactors, is_mux, selects_of
from affinelogic.compiler.rewriter import cut_below
from affinelogic.logic.circuit import TRUE, Op
from affinelogic.logic.linear import Linear
from affinelogic.logic.simulate import gate_value
from affinelogic.program.builder import Form, ProgramBuilder, added
from affinelogic.program.program import ONE

MOST_CASES, MOST_SELECTS = 64, 8
"""One cell chooses among this many words, by this many signals. Two layers of cells are smaller beyond that."""
PACKED_BITS = 4
"""Multiplexers that have no weights are packed this many to a word. Its digits take 15 units, in one layer."""
BASE_WORDS, GATES_A_WORD = 1000, 32
"""The words behind a shifter double with each stage, so their number is limited."""


@dataclass(frozen=True)
class Choice:
    """A shape whose operands are, in turn, an integer from 0 up and a count that is 0 only where it is chosen."""

    penalties: tuple[int, ...]
    """Each is at least its integer's highest value."""
    offset: int

    def build(self, builder: ProgramBuilder, operands: Sequence[Form]) -> list[Form]:
        cases = zip(operands[::2], operands[1::2], self.penalties, strict=True)
        units = [builder.relu(added((1, value), (-penalty, misses))) for value, misses, penalty in cases]
        return [added((self.offset, {ONE: 1}), *((1, {unit: 1}) for unit in units))]


def offer(offers: Offers) -> None:
    """Offer cells for every integer that a cell reads. Their operands are integers too, which join the queue."""
    whole: dict[Integer, int] = {}

    def word(integer: Integer) -> int:
        if integer not in whole:
            whole[integer] = offers.new_node(integer)
            offers.add(Readout(), [{ONE: 0, whole[integer]: 1}], [offers.node_of(integer)], list)
            _offer_whole(offers, integer, whole[integer])
        return whole[integer]

    for integer in _selected_words(offers):
        _offer_digits(offers, integer, word(integer))
    most = BASE_WORDS + offers.circuit.gate_count // GATES_A_WORD
    for integer in offers.integers:
        form = form_of(integer)
        groups = _groups(offers, form.weights) if len(whole) < most else []
        if [len(group) for group in groups] == [len(integer)] and highest(integer) <= offers.reach:
            word(integer)
            groups = []
        parts = [Linear.of([2 * node for node in group], map(form.weights.pop, group)) for group in groups]
        rest = {ONE: form.constant} | form.weights
        readout = added((1, rest), *((1, offers.read(part)) for part in parts if len(part.weights) < len(integer)))
        if [len(part.weights) for part in parts] == [len(integer)]:  # it is one word, but too wide for one unit
            readout = {ONE: form.constant} | parts[0].weights
        offers.add(Readout(), [readout], [offers.node_of(integer)], list)


def _groups(offers: Offers, nodes: Iterable[int]) -> list[list[int]]:
    """Split some nodes into words, the largest first, and leave out those that are in none."""
    members: dict[tuple[bool, int], list[int]] = defaultdict(list)
    for node in (left := dict.fromkeys(nodes)):
        for place, function in offers.functions.of_node.get(node, {}).items():
            members[True, place] += [node] * (not function.beside)
        for select in selects_of(offers.gates[node]):
            members[False, select].append(node)
    groups = []
    for key in sorted(
        (key for key in members if len(members[key]) > 1), key=lambda key: (-len(members[key]), not key[0])
    ):
        group = [node for node in members[key] if node in left]
        if len(group) > 1:
            group += [key[1]] * (not key[0] and key[1] in left)
            groups.append(group)
            for node in group:
                del left[node]
    return groups


def _offer_whole(offers: Offers, integer: Integer, node: int) -> None:
    form, functions = form_of(integer), offers.functions
    for place in functions.of_node.get(integer[-1][0] >> 1, ()):
        if all(functions.table(bit, place) is not None for bit in form.weights):
            terms = [(weight, functions.table(bit, place) or 0) for bit, weight in form.weights.items()]
            _offer_function(offers, node, place, (0, form.constant, tuple(terms), -1), None, form.weights)
    cases, opened = [Case((), form)], set[int]()
    while (split := cofactors(offers.gates, cases, opened)) and len(split) <= MOST_CASES:
        if len(cases) == 1:
            _offer_difference(offers, node, split, opened.copy())
        cases = split
        _offer_choice(offers, node, cases, opened.copy())
        # A word that something else reads is there anyway, so nothing is gained by looking through it.
        is_tree = any(all(offers.uses[bit] == 1 for bit in case.value.weights) for case in cases if case.value.weights)
        if not is_tree or max(len(case.cube) for case in cases) == MOST_SELECTS:
            break


def _offer_choice(offers: Offers, node: int, cases: list[Case], opened: set[int]) -> None:
    """Offer a unit for each case: relu(value - penalty * the selects that are wrong for it)."""
    offset = min(case.value.low for case in cases)
    cases = [case for case in cases if case.value.high > offset]
    penalties = tuple(1 << (case.value.high - offset - 1).bit_length() for case in cases)
    if all(penalty * len(case.cube) <= offers.reach for penalty, case in zip(penalties, cases, strict=True)):
        operands = []
        for cube, value in cases:
            misses = Linear.of([literal ^ 1 for literal in cube], [1] * len(cube))
            operands += [added((1, offers.read(value)), (-offset, {ONE: 1})), {ONE: misses.constant} | misses.weights]
        offers.add(Choice(penalties, offset), operands, [node], partial(cut_below, offers.gates, opened))


def _offer_difference(offers: Offers, node: int, cases: list[Case], opened: set[int]) -> None:
    """Where the select and the difference of the two cases are functions of one integer, so is their product."""
    functions, ((_, if_zero), ((select,), if_one)) = offers.functions, cases
    difference = Linear()
    difference.add_multiple(if_one, 1)
    difference.add_multiple(if_zero, -1)
    for place in functions.of_node.get(select >> 1, ()):
        if (where := functions.table(select >> 1, place)) is None:
            continue
        tables = {bit: table for bit in difference.weights if (table := functions.table(bit, place)) is not None}
        rest = {bit: weight for bit, weight in difference.weights.items() if bit not in tables}
        integer, factor, offset = normalised(Linear.of([2 * bit for bit in rest], rest.values(), difference.constant))
        if integer in ((), functions.integers[place]):
            terms = tuple((difference.weights[bit], table) for bit, table in tables.items())
            _offer_function(
                offers, node, place, (factor, offset, terms, where), if_zero, [select >> 1, *tables], opened
            )


Recipe = tuple[int, int, tuple[tuple[int, int], ...], int]
"""A function of t: a slope, an offset and weighted tables of bits, all times a last table of bits (-1 for none)."""


def _offer_function(
    offers: Offers,
    node: int,
    place: int,
    recipe: Recipe,
    plus: Linear | None,
    roots: Iterable[int],
    opened: Iterable[int] = (),
) -> None:
    functions, nodes = offers.functions, list(roots)
    operands = [{ONE: 0, offers.node_of(functions.integers[place]): 1}, *([offers.read(plus)] if plus else [])]
    for shape in _shapes(recipe, functions.sizes[place], offers.reach):
        offers.add(
            shape, operands, [node], lambda: cut_below(offers.gates, functions.between(nodes, place) | set(opened))
        )


@lru_cache(maxsize=1 << 14)
def _shapes(recipe: Recipe, size: int, reach: int) -> list[Piecewise]:
    slope, offset, terms, where = recipe
    rows = as_rows([where % (1 << size), *(table for _, table in terms)], size)
    values = offset + slope * np.arange(size) + np.array([weight for weight, _ in terms], np.int64) @ rows[1:]
    return [shape for shape in shapes_of((values * rows[0])[None]) if shape.reach <= reach]


def _selected_words(offers: Offers) -> list[Integer]:
    """Group the multiplexers whose bits are needed into words.

    If their select compares their data, they take the weights that the data has there. The rest are packed in turn.
    """
    gates, functions = offers.gates, offers.functions
    outputs = set((offers.circuit.output_literals >> 1).tolist())
    muxes = defaultdict(list)
    for node in np.flatnonzero(offers.circuit.ops == Op.TABLE).tolist():
        readers = (gates[reader] for reader in offers.readers[node])
        passed_on = (
            gate.op in (Op.THRESHOLD, Op.SUM_BIT) or (is_mux(gate) and gate.fanins[0] >> 1 != node) for gate in readers
        )
        if is_mux(gates[node]) and node not in offers.tabulated and (node in outputs or not all(passed_on)):
            muxes[gates[node].fanins[0] >> 1].append(node)
    words = []
    for select, nodes in muxes.items():
        compared = [
            functions.integers[place] for bit in _comparisons(offers, select) for place in functions.of_node[bit]
        ]
        weights = {x >> 1: (index, x & 1, weight) for index, integer in enumerate(compared) for x, weight in integer}
        groups: dict[object, dict[int, int]] = defaultdict(dict)
        loose = []
        for node in nodes:
            _, if_one, if_zero = gates[node].fanins
            data = if_zero if if_zero >> 1 in weights else if_one
            index, side, weight = weights.get(data >> 1, (0, 0, 0))
            group = groups[index, data == if_zero, side]  # the side tells the smaller word from the larger
            if weight.bit_count() == 1 and weight not in group:
                group[weight] = 2 * node + (data & 1 ^ side)
            elif all(is_mux(gates[x >> 1]) for x in (if_one, if_zero)):
                loose.append(2 * node)
        forms = [Linear.of(group.values(), group) for group in groups.values()]
        powers = [1 << place for place in range(PACKED_BITS)]
        forms += [Linear.of(loose[start : start + PACKED_BITS], powers) for start in range(0, len(loose), PACKED_BITS)]
        words += [normalised(form)[0] for form in forms if len(form.weights) > 1]
    return [word for word in words if highest(word) <= offers.reach]


def _comparisons(offers: Offers, select: int) -> list[int]:
    """Find the sums that a select is, or is made from: a long comparison is a few gates on those of its limbs."""
    found, pending = [], [select]
    for node in pending:
        gate = offers.gates[node]
        if node in offers.functions.of_node:
            found.append(node)
        if len(pending) < MOST_CASES and gate.op in (Op.AND, Op.THRESHOLD) and len(gate.fanins) <= 3:
            pending += [literal >> 1 for literal in gate.fanins if literal > TRUE]
    return found


def _offer_digits(offers: Offers, integer: Integer, node: int) -> None:
    values = np.arange(highest(integer) + 1)
    tables = tuple(as_table((values & weight != 0) ^ literal & 1) for literal, weight in integer)
    bits = [literal >> 1 for literal, _ in integer]
    for shape in shapes_for(tables, len(values), offers.reach):
        offers.add(shape, [{ONE: 0, node: 1}], bits, bits.copy)
    digits, ones = dict(zip(bits, tables, strict=True)), (1 << len(values)) - 1
    for reader in offers.readers[bits[0]]:  # such as a test for one value
        gate = offers.gates[reader]
        if gate.op == Op.AND and all(x >> 1 in digits for x in gate.fanins):
            table = gate_value(gate, [digits[x >> 1] ^ ones * (x & 1) for x in gate.fanins], ones)
            if found := one_layer(table, 0, len(values), offers.heads.get(reader), offers.reach):
                offers.add(found[0], [{ONE: 0, node: 1}], [reader], bits.copy)
