"""Spell narrow sums of two words as chains of carries, which the mapper can merge with the logic around them."""

from affinelogic.compiler.rewriter import Rewriter
from affinelogic.logic.arithmetic import add_columns
from affinelogic.logic.circuit import TRUE, Circuit, Op
from affinelogic.logic.graph import Gate, gates_of
from affinelogic.program.hints import Rewrite

FEWEST_SUMS = 3
"""Fewer sums than this are no chain of steps, and their own cells do as well."""


def spell_as_ripples(circuit: Circuit) -> list[Rewrite]:
    """Give one rewrite, or none if the circuit has few such sums."""
    gates = gates_of(circuit)
    if len({gate.fanins for gate in gates if gate.op == Op.SUM_BIT and _columns(gate)}) < FEWEST_SUMS:
        return []
    rewriter = Rewriter(circuit)
    for node in range(circuit.first_gate, circuit.node_count):
        if columns := _columns(gates[node]):
            images = [rewriter.images_of(column) for column in columns]
            rewriter.images[node] = add_columns(rewriter.graph, images, len(images))[-1]
        else:
            rewriter.copy(node)
    return [rewriter.finish()]


def _columns(gate: Gate) -> list[list[int]]:
    """Give columns whose sum has a gate as its top digit, or none if a ripple adder could not add them."""
    if gate.op not in (Op.SUM_BIT, Op.THRESHOLD) or len(gate.fanins) <= 3:
        return []
    terms, digit = list(zip(gate.fanins, gate.weights, strict=True)), gate.parameter
    if gate.op == Op.THRESHOLD:  # sum >= p exactly where sum + 2^k - p has bit k
        digit = (max(gate.parameter, sum(gate.weights) - gate.parameter + 1) - 1).bit_length()
        terms.append((TRUE, (1 << digit) - gate.parameter))
    columns = [[literal for literal, weight in terms if weight >> place & 1] for place in range(digit + 1)]
    return columns if all(len(column) <= 2 + (not place) for place, column in enumerate(columns)) else []
