"""Turn lookup tables back into the gates that they were mapped from, by the decomposition of their truth tables.

Where a function reads two or three variables only through one gate, that gate is split off (Ashenhurst), and so is a
full adder where it is symmetric in three. The cubes that a netlist lists for the table play no part.
"""

from functools import lru_cache
from itertools import combinations, product

from affinelogic.compiler.extract.adders import find_adders
from affinelogic.compiler.extract.gates import patterns
from affinelogic.compiler.recover.guesses import cut_or_inputs
from affinelogic.compiler.recover.luts import COLUMNS, ONES, lut_of, small_gates, table_of
from affinelogic.compiler.rewriter import Rewriter, count_uses
from affinelogic.logic.circuit import FALSE, TRUE, Circuit
from affinelogic.logic.graph import Gate, Graph, gates_of
from affinelogic.program.hints import Rewrite

Operands = dict[int, int]
"""The literal that stands for each variable of a truth table."""
Steps = tuple[dict[int, Gate], int]
"""The gates of a small circuit, by node, and the literal of its output. Its inputs are the nodes from 1."""


def decompose_tables(circuit: Circuit) -> list[Rewrite]:
    """Replace each lookup table whose decomposition has fewer fan-ins than its gates. Full adders stay as they are."""
    gates = gates_of(circuit)
    uses, is_open = count_uses(gates, circuit.output_literals.tolist()), small_gates(gates)
    for node, adders in find_adders(circuit).items():
        if len(gates[node].fanins) == 3:
            is_open[node] = is_open[adders[0].carry >> 1] = False
    needed, chosen = set((circuit.output_literals >> 1).tolist()), dict[int, tuple[tuple[int, ...], Steps]]()
    for node in reversed(range(circuit.first_gate, circuit.node_count)):
        if node not in needed:
            continue
        if is_open[node] and len((lut := lut_of(gates, node, is_open)).inner) > 1:
            steps = _decomposition(table_of(gates, lut), len(lut.leaves))
            before = len(gates[node].fanins) + sum(len(gates[each].fanins) / uses[each] for each in lut.inner[:-1])
            if sum(len(gate.fanins) for gate in steps[0].values()) < before:
                chosen[node] = lut.leaves, steps
        needed.update(chosen[node][0] if node in chosen else [literal >> 1 for literal in gates[node].fanins])
    if not chosen:
        return []
    rewriter = Rewriter(circuit)
    for node in sorted(needed.difference(range(circuit.first_gate))):
        if node in chosen:
            _replace(rewriter, node, *chosen[node])
        else:
            rewriter.copy(node)
    return [rewriter.finish()]


def _replace(rewriter: Rewriter, node: int, leaves: tuple[int, ...], steps: Steps) -> None:
    gates, result = steps
    images = dict(enumerate([FALSE, *(rewriter.images[leaf] for leaf in leaves)]))
    for step, gate in gates.items():
        images[step] = rewriter.graph.like(gate, [images[x >> 1] ^ x & 1 for x in gate.fanins])
    rewriter.images[node] = images[result >> 1] ^ result & 1
    rewriter.cuts[node] = cut_or_inputs(rewriter, node, leaves, [images[step] for step in gates])


@lru_cache(maxsize=1 << 12)
def _decomposition(table: int, count: int) -> Steps:
    graph = Graph([""] * count)
    result = _build(graph, table, dict(enumerate(graph.input_literals)))
    uses = count_uses(graph.gates, [result])
    return {node: gate for node, gate in enumerate(graph.gates) if gate.fanins and uses[node]}, result


def _build(graph: Graph, table: int, operands: Operands) -> int:
    """Split gates off the inputs of the table until one variable is left. A prime function is split on a variable."""
    while len(operands := {x: operands[x] for x in _support(table)}) > 1:
        for rule in (_split_gate, _split_adder, _split_selects):
            if smaller := rule(graph, table, operands):
                table, operands = smaller[0], operands | smaller[1]
                break
        else:
            select = min(operands, key=lambda x: sum(len(_support(f)) for f in _halves(table, x)))
            low, high = _cofactors(table, select)
            if_false = _build(graph, low, operands)
            if_true = if_false ^ 1 if high == low ^ ONES else _build(graph, high, operands)
            return graph.mux(operands[select], if_true, if_false)
    return max(operands.values(), default=FALSE) ^ table & 1


def _split_gate(graph: Graph, table: int, operands: Operands) -> tuple[int, Operands] | None:
    """Find variables with just two distinct cofactors, which one AND, XOR, majority or multiplexer tells apart."""
    for group in (*combinations(operands, 2), *combinations(operands, 3)):
        cofactors = _cofactors(table, *group)
        if len(distinct := set(cofactors)) == 2:
            low, high = sorted(distinct)
            inner = sum((cofactors[row % len(cofactors)] == high) << row for row in range(8))
            if inner in patterns():
                op, fanins, parameter = patterns()[inner]
                literals = [operands[group[place]] ^ negated for place, negated in fanins]
                gate = graph.like(Gate(op, (), (1,) * len(literals), parameter), literals)
                return _choice(group[0], high, low), {group[0]: gate}
    return None


def _split_adder(graph: Graph, table: int, operands: Operands) -> tuple[int, Operands] | None:
    """Find three literals of which only the sum matters."""
    for group in combinations(operands, 3):
        cofactors = _cofactors(table, *group)
        for flips in range(4):
            by_sum = [cofactors[row ^ flips] for row in (0, 1, 3, 7)]
            if len(set(by_sum)) > 2 and all(f == by_sum[(row ^ flips).bit_count()] for row, f in enumerate(cofactors)):
                (x, y, _), literals = group, [operands[x] ^ flips >> place & 1 for place, x in enumerate(group)]
                outer = _choice(y, _choice(x, by_sum[3], by_sum[2]), _choice(x, by_sum[1], by_sum[0]))
                return outer, {x: graph.xor(literals), y: graph.majority(*literals)}
    return None


def _split_selects(graph: Graph, table: int, operands: Operands) -> tuple[int, Operands] | None:
    """Find a variable that only chooses operands for one function, as a factor does for its partial products."""
    for select, value in product(operands, (1, 0)):
        halves = _cofactors(table, select)
        if halves[0] != halves[1] ^ ONES and (others := _substitution(halves[value], halves[1 - value], operands)):
            chosen = operands[select] ^ 1 - value
            return halves[value], {x: graph.mux(chosen, operands[x], other) for x, other in others.items()}
    return None


def _substitution(f: int, g: int, operands: Operands) -> Operands | None:
    """Find what to put for some variables of f to get g: constants, variables that only g reads, or negations."""
    own, other = _support(f), _support(g)
    fresh = [(COLUMNS[z] ^ ONES * flip, operands[z] ^ flip) for z in other if z not in own for flip in (0, 1)]
    found: list[tuple[int, Operands]] = [(f, {})] if other else []
    for x in own:
        negation = [(COLUMNS[x] ^ ONES, operands[x] ^ 1)] if own == other else []
        choices = negation if x in other else [(0, FALSE), (ONES, TRUE), *fresh]
        splits = [(_cofactors(table, x), made) for table, made in found]
        found = found if x in other else []
        found += [(f0 ^ put & (f0 ^ f1), made | {x: literal}) for (f0, f1), made in splits for put, literal in choices]
    return next((made for table, made in found if table == g), None)


def _support(table: int) -> list[int]:
    return [x for x, column in enumerate(COLUMNS) if (table ^ table >> (1 << x)) & ~column]


def _halves(table: int, x: int) -> set[int]:
    """Give the two cofactors, which count as one if they are opposite."""
    return {min(f, f ^ ONES) for f in _cofactors(table, x)}


def _cofactors(table: int, *group: int) -> list[int]:
    """Entry i is the table where variable `group[j]` is `(i >> j) & 1`."""
    cofactors = [table]
    for x in group:
        low, spread = ~COLUMNS[x], 1 + (1 << (1 << x))
        cofactors = [(f >> shift & low) * spread for shift in (0, 1 << x) for f in cofactors]
    return cofactors


def _choice(x: int, high: int, low: int) -> int:
    return high & COLUMNS[x] | low & ~COLUMNS[x]
