"""Move the readers of a division's old gates to the gates of `array.py`.

Simulation suggests which old gates equal a gate of the new array, and SAT proves it from the operands up. Every
restoring array has the same remainders, however it was written or optimised, so each proof is local.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np

from affinelogic.compiler.cells.windows import gates_within
from affinelogic.compiler.division.array import Division, Limb, Subtraction, add_array, nodes_of
from affinelogic.compiler.division.guess import ROWS, Divided, Sample
from affinelogic.compiler.recover.guesses import GuessingRewriter
from affinelogic.compiler.resynthesis.cones import cone_of
from affinelogic.compiler.rewriter import Rewriter, readers_of
from affinelogic.logic.arithmetic import Literals
from affinelogic.logic.circuit import FALSE, TRUE, Circuit, Op
from affinelogic.logic.graph import Graph, gates_of
from affinelogic.logic.linear import word_of
from affinelogic.program.hints import Rewrite

LEAST_REACH = 32
"""Below this, limbs are too short to save much over bits."""


def recover_divisions(circuit: Circuit, divided: Sequence[Divided], reach: int) -> tuple[list[Rewrite], list[Division]]:
    """Add an array for each pair of operands, and merge the old gates into it. Give the arrays that took over."""
    if reach < LEAST_REACH:
        return [], []
    extended, divisions, invariants, guesses = Rewriter(circuit), [], list[int](), dict[int, int]()
    fixed = set[int]()  # the cell's claims are about the gates of the arrays as they are
    for operands, is_signed in divided:  # each array comes before the old gates that it replaces
        _copy(extended, cone_of(extended.gates, sorted(nodes_of([*operands[0], *operands[1]]))).gates)
        dividend, divisor = map(extended.images_of, operands)
        words = [_magnitude(extended.graph, word) if is_signed else word for word in (dividend, divisor)]
        division, facts = add_array(extended.graph, words[0], words[1], reach)
        known = _literals_by_signature(extended.graph, division, Divided((dividend, divisor), is_signed))
        old = Sample(Divided(operands, is_signed), ROWS)
        inside = gates_within(extended.gates, readers_of(circuit), sorted(old.signatures.keys() - {0}))
        old.simulate(extended.gates, inside)
        guesses |= {node: known[old[2 * node]] for node in inside if old[2 * node] in known}
        fixed.update(_gates(extended.graph, division, division.results))
        divisions.append(division)
        invariants += facts
    _copy(extended, range(circuit.first_gate, circuit.node_count))
    twins = {extended.images[node] >> 1: guess ^ extended.images[node] & 1 for node, guess in guesses.items()}
    first = extended.finish()
    swept = _swept(first.circuit, divisions, invariants, twins, fixed)
    second = swept.finish()
    return [first, second], _whole(second.circuit, tuple(division.mapped(swept.images_of) for division in divisions))


def _magnitude(graph: Graph, word: Literals) -> list[int]:
    """Give the absolute value of a signed word. Negation flips the bits above the lowest 1."""
    any_below = accumulate(word[:-1], lambda below, bit: graph.or_((below, bit)), initial=FALSE)
    return [graph.xor((bit, graph.and_((word[-1], x)))) for bit, x in zip(word, any_below, strict=True)]


def _swept(
    circuit: Circuit, divisions: list[Division], invariants: list[int], twins: dict[int, int], fixed: set[int]
) -> Rewriter:
    """Replace each invariant by TRUE, and each node that is not fixed by its twin if they are proved equal."""
    swept, constants = GuessingRewriter(circuit), {literal >> 1: TRUE ^ literal & 1 for literal in invariants}
    ripples = {limb.rippled >> 1: limb for division in divisions for step in division.steps for limb in step.limbs}
    limbs: dict[int, Limb] = {}  # by the new node of their plain ripple
    for node in range(circuit.first_gate, circuit.node_count):
        swept.copy(node)
        if node in constants:
            swept.take(node, constants[node])
        elif node in fixed:
            continue
        elif (limb := limbs.get(swept.images[node] >> 1)) and (cut := _ripple_cut(swept, node, limb)):
            carry_out, rippled = swept.images_of([limb.carry_out, limb.rippled])
            swept.images[node], swept.cuts[node] = carry_out ^ (swept.images[node] != rippled), cut
        elif node in ripples and ripples[node].carry_out >> 1 < node:
            limbs[swept.images[node] >> 1] = ripples[node]
        elif twins.get(node, 2 * node) >> 1 < node:
            swept.offer(node, *swept.images_of([twins[node]]))
    return swept


def _ripple_cut(rewriter: Rewriter, node: int, limb: Limb) -> list[int]:
    """Give the operands of an old carry, if it is a plain copy of a limb's ripple. That spares the solver a proof."""
    operands = nodes_of(rewriter.images_of([limb.carry_in, *limb.minuend, *limb.subtrahend]))
    cut, inner = set[int](), [node]
    for each in inner:
        if rewriter.cuts[each] or not rewriter.gates[each].fanins or len(inner) > len(operands):
            return []
        fanins = nodes_of(rewriter.gates[each].fanins)
        cut |= {fanin for fanin in fanins if rewriter.images[fanin] >> 1 in operands}
        inner += fanins - cut
    return sorted(cut)


@lru_cache(maxsize=1)
def hollowed(circuit: Circuit, divisions: tuple[Division, ...]) -> Circuit:
    """Give the circuit as the mapper sees it: the gates of each array are like inputs, and its operands are outputs."""
    if not divisions:
        return circuit
    outputs = [*circuit.output_literals.tolist(), *(x for division in divisions for x in division.operands)]
    made = set().union(*(nodes_of(division.results) - nodes_of(division.operands) for division in divisions))
    is_kept = np.zeros(circuit.node_count, bool)
    is_kept[[0, *cone_of(gates_of(circuit), [literal >> 1 for literal in outputs], made).gates]] = True
    widths = np.diff(circuit.starts)
    edges = np.repeat(is_kept, widths)
    return replace(
        circuit,
        output_literals=np.array(outputs),
        ops=np.where(is_kept, circuit.ops, Op.INPUT),
        starts=np.append(0, np.cumsum(widths * is_kept)),
        fanins=circuit.fanins[edges],
        weights=circuit.weights[edges],
    )


def _literals_by_signature(graph: Graph, division: Division, divided: Divided) -> dict[int, int]:
    """Simulate an array. Where several of its literals agree on every row, prefer a constant, and then a result."""
    # Division by 0 leaves the dividend, also in the limbs that the array drops.
    by_zero = graph.and_([literal ^ 1 for literal in division.divisor] or [FALSE])
    preferred = [FALSE, *division.results, *(graph.and_((by_zero, bit)) for bit in division.dividend)]
    sample = Sample(divided, ROWS)
    sample.simulate(graph.gates, cone_of(graph.gates, sorted(nodes_of(division.operands)), sample.signatures).gates)
    sample.simulate(graph.gates, _gates(graph, division, preferred))
    literals = [*preferred, *(2 * node for node in sample.signatures)]
    return {sample[literal ^ flip]: literal ^ flip for literal in reversed(literals) for flip in (0, 1)}


def _gates(graph: Graph, division: Division, more: Literals) -> list[int]:
    """List in order the gates of an array, and those between its operands and some more literals."""
    limbs = (limb for step in division.steps for limb in step.limbs)
    roots = nodes_of([*more, *(bit for limb in limbs for bit in (*limb.difference, limb.greater, limb.at_least))])
    return cone_of(graph.gates, sorted(roots), nodes_of(division.operands)).gates


def _whole(circuit: Circuit, divisions: tuple[Division, ...]) -> list[Division]:
    """Keep the arrays of which only results are read, and whose remainders are plain words."""
    rest, kept = hollowed(circuit, divisions), []
    read = nodes_of([*rest.fanins.tolist(), *rest.output_literals.tolist()])
    for division in divisions:
        own = read - nodes_of(division.operands)
        inner = nodes_of(bit for step in division.steps[1:] for limb in step.limbs for bit in limb.difference)
        weights = [sorted(map(abs, word_of(limb).weights.values())) for limb in division.remainder]
        is_plain = all(each[:1] == [1] and len(each) == sum(each).bit_count() for each in weights)
        if is_plain and own & (results := nodes_of(division.results)) and own.isdisjoint(inner - results):
            kept.append(division)
    return [each for each in kept if all(_are_apart(circuit, *steps) for steps in pairwise(each.steps))]


def _are_apart(circuit: Circuit, before: Subtraction, step: Subtraction) -> bool:
    """Say whether a step's comparisons share no gate with the step before, as they can where operands repeat a bit.

    The cell's claims take the signals of the step before as free, and so could not look inside such a gate.
    """
    compared = nodes_of(bit for limb in step.limbs for bit in (limb.greater, limb.at_least))
    operands = nodes_of(bit for limb in step.limbs for bit in (*limb.minuend, *limb.subtrahend))
    free = nodes_of(bit for limb in before.limbs for bit in (*limb.difference, limb.carry_out))
    return before.fits == FALSE or free.isdisjoint(cone_of(gates_of(circuit), sorted(compared), operands).gates)


def _copy(rewriter: Rewriter, nodes: Iterable[int]) -> None:
    for node in nodes:
        if rewriter.images[node] < 0:
            rewriter.copy(node)
