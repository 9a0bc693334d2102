"""Recover a comparison of weighted sums, such as 3a + 5b > 7c, as one threshold gate.

A linear program fits weights to simulated rows. Rows on the boundary of that guess then refute it, until none does and
a decision diagram proves it. The terms may also be gates on two inputs, as in a Hamming distance or a masked vote.
"""

import numpy as np
from numpy.typing import NDArray

from affinelogic.compiler.resynthesis.cones import Cone, cone_of, own_gates
from affinelogic.compiler.rewriter import Rewriter, uses_of
from affinelogic.logic.circuit import Circuit, Op
from affinelogic.logic.graph import Gate, Graph, gates_of
from affinelogic.logic.simulate import pack, simulate, simulate_packed
from affinelogic.program.hints import Rewrite
from affinelogic.proof.limits import GaveUp
from affinelogic.proof.solvers.decide import violation_of_sums
from affinelogic.proof.solvers.miter import miter

FEWEST_LEAVES, MOST_LEAVES = 8, 128
"""The mapper collapses a narrower cone, and the linear programs of a wider one take seconds."""
FEWEST_XORS, LEAVES_AN_XOR = 3, 4
"""A cone with fewer XORs, or with more inputs for each, hides no adder."""
GATES_AN_OWN_GATE = 3
"""If the root alone needs a smaller share of its cone, the gates stay anyway, and the mapper does well to use them."""
MOST_FLIPS = 1 << 21
"""Finding the unate nodes takes a word of memory for each pair of a node and an input."""
ROWS, MOST_ROUNDS, MOST_FAILURES = 1024, 48, 2
"""A round takes about 10 ms, and finds about one more bit of the weights. Other functions fail within ten."""
KEPT_A_LEAF, ADDED_A_LEAF = 4, 2
"""Each linear program has so many of the tightest earlier rows, and so many new ones, for each input."""
MOST_LIGHTEST = 256
"""The lightest weight is tried as each integer up to this."""
MARGIN = 2.0**-14
"""The solver's tolerances are absolute, so the weights are scaled down to keep the heavy ones within them."""

Rows = NDArray[np.bool_]
Reals = NDArray[np.float64]


def recover_thresholds(circuit: Circuit) -> list[Rewrite]:
    """Give one rewrite, or none if no gate that hides an adder is proved to be a threshold."""
    if np.count_nonzero(circuit.ops == Op.XOR) < FEWEST_XORS or circuit.node_count * circuit.first_gate > MOST_FLIPS:
        return []
    gates, found, covered, failures = gates_of(circuit), {}, set[int](), 0
    terms = _term_gates(circuit)
    for root in _unate_nodes(circuit, terms):
        if failures < MOST_FAILURES and root not in covered and (cone := _arithmetic_cone(circuit, root, terms)):
            if fit := _proved_fit(_as_circuit(gates, cone)):
                found[root] = cone.leaves, fit
                covered.update(cone.gates)
            failures += not fit
    if not found:
        return []
    rewriter = Rewriter(circuit)
    for node in range(circuit.first_gate, circuit.node_count):
        if node in found:
            leaves, (*weights, bias) = found[node]
            rewriter.images[node] = rewriter.graph.threshold([rewriter.images[x] for x in leaves], weights, -bias)
            rewriter.cuts[node] = leaves
        else:
            rewriter.copy(node)
    return [rewriter.finish()]


def _term_gates(circuit: Circuit) -> dict[int, int]:
    """Map each gate on two inputs, of which it alone reads one, to that input. Give none unless there are many."""
    uses, first = uses_of(circuit), 2 * circuit.first_gate
    pairs = ((node, gate.fanins) for node, gate in enumerate(gates_of(circuit)) if len(gate.fanins) == 2)
    terms = {
        node: x >> 1 for node, pair in pairs if uses[node] and max(pair) < first for x in pair if uses[x >> 1] == 1
    }
    return terms if len(terms) >= FEWEST_LEAVES else {}


def _unate_nodes(circuit: Circuit, terms: dict[int, int]) -> list[int]:
    """List, latest first, the gates that vary, and that no input or term both raises and lowers on 64 seeded rows."""
    words = circuit.first_gate  # the first has the rows as they are, and each other has one input flipped
    base, repeat = pack(_random_rows(np.random.default_rng(0), 64, words - 1).view(np.uint8)), b"\1" + bytes(7)
    spread, ones = int.from_bytes(repeat * words, "little"), (1 << 64) - 1
    columns = [column * spread ^ ones << 64 * node for node, column in enumerate(base, 1)]
    packed = simulate_packed(circuit, columns, 64 * words, range(0, 2 * circuit.node_count, 2))
    values = np.frombuffer(b"".join(x.to_bytes(8 * words, "little") for x in packed), "<u8").reshape(-1, words)
    in_terms = {x >> 1 for node in terms for x in gates_of(circuit)[node].fanins}
    flipped = {node: node for node in range(1, words) if node not in in_terms} | terms
    changed, against = values[:, list(flipped.values())] ^ values[:, :1], values[:, :1] ^ values[list(flipped), 0]
    is_binate = ((changed & against != 0) & (changed & ~against != 0)).any(axis=1)
    return np.flatnonzero(~is_binate & changed.any(axis=1))[::-1].tolist()


def _arithmetic_cone(circuit: Circuit, root: int, terms: dict[int, int]) -> Cone | None:
    """Give the root's cone if it seems to hold adders, and much of it would go with the root."""
    gates = gates_of(circuit)
    if (own := own_gates(gates, uses_of(circuit), root)) < FEWEST_LEAVES:
        return None
    cone = cone_of(gates, [root], terms)
    if 0 < 2 * len(terms.keys() & cone.leaves) < len(cone.leaves):  # a few such gates would only cost a layer
        cone = cone_of(gates, [root])
    most_leaves = min(MOST_LEAVES, LEAVES_AN_XOR * (xors := sum(gates[node].op == Op.XOR for node in cone.gates)))
    is_arithmetic = xors >= FEWEST_XORS and FEWEST_LEAVES <= len(cone.leaves) <= most_leaves
    return cone if is_arithmetic and len(cone.gates) <= GATES_AN_OWN_GATE * own else None


def _random_rows(random: np.random.Generator, count: int, width: int) -> Rows:
    return random.random((count, width)) < random.uniform(0.1, 0.9, (count, 1))


def _as_circuit(gates: list[Gate], cone: Cone) -> Circuit:
    graph = Graph(list(map(str, cone.leaves)))
    images = dict(zip([0, *cone.leaves], [0, *graph.input_literals], strict=True))
    for node in cone.gates:
        images[node] = graph.like(gates[node], [images[x >> 1] ^ x & 1 for x in gates[node].fanins])
    return graph.circuit(["y"], [images[cone.gates[-1]]])


def _proved_fit(circuit: Circuit) -> list[int] | None:
    """Find weights and a bias whose sum is 0 or more exactly where the one output is 1."""
    random, width = np.random.default_rng(0), len(circuit.inputs)
    # A constraint is a row and a constant 1, negated where the output is 0. Its product with the fit must be positive.
    kept, fit, rows = np.zeros((0, 1 + width)), np.zeros(1 + width), _random_rows(random, ROWS, width)
    for _ in range(MOST_ROUNDS):
        constraints = np.column_stack([rows, np.ones(len(rows))]) * (2.0 * simulate(circuit, rows) - 1)
        if len(wrong := constraints[constraints @ fit < 0.5]):
            tightest = np.argsort(kept @ fit, kind="stable")[: KEPT_A_LEAF * width]
            if (least := _least_weights(kept := np.vstack([kept[tightest], wrong[: ADDED_A_LEAF * width]]))) is None:
                return None
            fit, rows = least, _on_boundary(_random_rows(random, ROWS, width), least)
            continue
        if not (whole := _in_integers(fit, np.vstack([kept, constraints]))):
            return None
        graph = Graph(circuit.inputs)
        guess = graph.circuit(["y"], [graph.threshold(graph.input_literals, whole[:-1], -whole[-1])])
        try:
            if (row := violation_of_sums(miter(guess, circuit))) is None:
                return whole
        except GaveUp:
            return None
        rows = np.eye(1 + width, width, -1, dtype=bool) ^ (row > 0)
    return None


def _least_weights(constraints: Reals) -> Reals | None:
    """Give the fit with the least sum of magnitudes whose product with each constraint is at least 1."""
    from scipy.optimize import linprog

    count, width = constraints.shape
    matrix, options = np.hstack([-constraints, constraints]), {"presolve": False, "maxiter": 20 * width}
    found = linprog(np.full(2 * width, MARGIN), matrix, np.full(count, -MARGIN), method="highs-ds", options=options)
    return None if found.status else (found.x[:width] - found.x[width:]) / MARGIN


def _on_boundary(rows: Rows, fit: Reals) -> Rows:
    """Flip each input, the heaviest first, in the rows whose sum that brings nearer to 0."""
    sums = rows @ fit[:-1] + fit[-1]
    for place in np.argsort(-abs(fit[:-1]), kind="stable"):
        moved = sums + np.where(rows[:, place], -fit[place], fit[place])
        is_nearer = abs(moved) < abs(sums)
        rows[:, place] ^= is_nearer
        sums = np.where(is_nearer, moved, sums)
    return rows


def _in_integers(fit: Reals, constraints: Reals) -> list[int] | None:
    """Round the weights from the lightest up, each in a unit that the last has made more accurate."""
    places = [place for place in np.argsort(abs(fit[:-1]), kind="stable") if abs(fit[place]) > 0.5]
    is_one = constraints[:, -1] > 0
    for lightest in range(1, 1 + MOST_LIGHTEST) if places else ():
        weights, unit = np.zeros(len(fit) - 1), abs(fit[places[0]]) / lightest
        for place in places:
            weights[place] = round(fit[place] / unit)
            unit = fit[place] / weights[place]
        sums = constraints[:, :-1] @ weights
        if is_one.any() and (least := sums[is_one].min()) > -sums[~is_one].min(initial=np.inf):
            return [*map(int, weights), -int(least)]
    return None
