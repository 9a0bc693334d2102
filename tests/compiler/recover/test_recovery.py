"""Arithmetic is recovered by its function. Each netlist here hides it, and must compile about as the textbook does."""

import random
from dataclasses import replace
from functools import reduce

import numpy as np
import pytest

import affinelogic as al
from affinelogic.compiler.extract.gates import extract_gates
from affinelogic.compiler.recover.adders.full_adders import pair_adders
from affinelogic.compiler.recover.counts import recover_counts
from affinelogic.compiler.recover.decompose import decompose_tables
from affinelogic.compiler.rewrite.cofactors import select_cofactors
from affinelogic.compiler.structures import extract, structures
from affinelogic.logic import arithmetic
from affinelogic.logic.circuit import Op
from affinelogic.logic.graph import Graph, gates_of
from affinelogic.logic.simulate import gate_value
from affinelogic.logic.truth_table import TruthTable
from affinelogic.proof.hints.claims import FalseHint
from affinelogic.proof.hints.rewrites import check_rewrite
from affinelogic.proof.limits import Deadline
from tests.circuits import in_two_input_ands, random_circuit
from tests.compiler.checks import assert_faithful, built, cost, proved


def as_lookup_tables(circuit, size):
    """Cover a circuit greedily with tables of up to `size` inputs, each written as a sum of its minterms."""
    gates, cuts = gates_of(circuit), {}
    for node, gate in enumerate(gates):
        cut = {x >> 1 for x in gate.fanins}
        for below in sorted(cut, reverse=True):
            if cuts[below] and len(wider := cut - {below} | cuts[below]) <= size:
                cut = wider
        cuts[node] = cut
    graph = Graph(circuit.inputs)
    images = dict(enumerate([0, *graph.input_literals]))

    def value(node, row):
        operands = [row[x >> 1] if x >> 1 in row else value(x >> 1, row) for x in gates[node].fanins]
        return gate_value(gates[node], [v ^ x & 1 for v, x in zip(operands, gates[node].fanins, strict=True)], 1)

    def image(node):
        if node not in images:
            leaves = sorted(cuts[node])
            rows = [{leaf: row >> j & 1 for j, leaf in enumerate(leaves)} for row in range(1 << len(leaves))]
            cubes = [[image(leaf) ^ 1 - bit for leaf, bit in row.items()] for row in rows if value(node, row)]
            images[node] = graph.or_([graph.and_(cube) for cube in cubes])
        return images[node]

    return graph.circuit(circuit.outputs, [image(x >> 1) ^ x & 1 for x in circuit.output_literals.tolist()])


def ripple_adder(graph, xs):
    return arithmetic.add_columns(graph, [*zip(xs[::2], xs[1::2], strict=True), ()], len(xs) // 2 + 1)


def prefix_adder(graph, xs):
    """Kogge and Stone's."""
    pairs = list(zip(xs[::2], xs[1::2], strict=True))
    spans, distance = [(graph.and_(pair), graph.or_(pair)) for pair in pairs], 1
    while distance < len(spans):
        spans[distance:] = [
            (graph.or_((g, graph.and_((p, low_g)))), graph.and_((p, low_p)))
            for (g, p), (low_g, low_p) in zip(spans[distance:], spans, strict=False)
        ]
        distance *= 2
    carries = [0, *(g for g, _ in spans)]
    return [graph.xor((graph.xor(pair), carry)) for pair, carry in zip(pairs, carries, strict=False)] + carries[-1:]


def less_from_the_bottom(graph, a, b):
    return reduce(lambda carry, pair: graph.majority(pair[0] ^ 1, pair[1], carry), zip(a, b, strict=True), 0)


def less_from_the_top(graph, a, b):
    less, same = 0, 1
    for x, y in zip(a[::-1], b[::-1], strict=True):
        less, same = graph.or_((less, graph.and_((same, x ^ 1, y)))), graph.and_((same, graph.xor((x, y)) ^ 1))
    return less


def greatest_of_three(less):
    def outputs_of(graph, xs):
        best = xs[:24]
        for other in (xs[24:48], xs[48:]):
            is_less = less(graph, best, other)
            best = [graph.mux(is_less, y, x) for x, y in zip(best, other, strict=True)]
        return best

    return built(72, outputs_of)


def product(graph, xs):
    columns = [[] for _ in range(20)]
    for i, x in enumerate(xs[:10]):
        for j, y in enumerate(xs[10:]):
            columns[i + j].append(graph.and_((x, y)))
    return arithmetic.add_columns(graph, columns, 20)


def vote(graph, xs, bound=20):
    """At least `bound` of the inputs are 1, with every third one counted when it is 0."""
    count = arithmetic.add_columns(graph, [[x ^ (x % 3 == 0) for x in xs], *[()] * 5], 6)
    return [less_from_the_top(graph, count, arithmetic.constant(bound, 6)) ^ 1]


def count(graph, xs):
    return arithmetic.add_columns(graph, [xs, *[()] * 5], 6)


def mixed_chain(length, taps):
    def outputs_of(graph, xs):
        links = xs[:1]
        for place, x in enumerate(xs[1:]):
            links.append((graph.and_, graph.or_, graph.xor)[place % 3]((links[-1], x)))
        return links[1:] if taps else links[-1:]

    return built(length + 1, outputs_of)


HIDDEN = {
    "an adder as tables": lambda: (plain := built(64, ripple_adder), as_lookup_tables(plain, 6)),
    "a prefix adder": lambda: (built(64, ripple_adder), in_two_input_ands(built(64, prefix_adder))),
    "a prefix adder as tables": lambda: (built(64, ripple_adder), as_lookup_tables(built(64, prefix_adder), 4)),
    "an adder's truth table": lambda: (plain := built(18, ripple_adder), TruthTable.of(plain).to_circuit()),
    "comparisons from the top": lambda: (greatest_of_three(less_from_the_bottom), greatest_of_three(less_from_the_top)),
    "a count as tables": lambda: (plain := built(40, count), as_lookup_tables(in_two_input_ands(plain), 4)),
    "a product as tables": lambda: (plain := built(20, product), as_lookup_tables(plain, 5)),
}


@pytest.mark.parametrize("pair", HIDDEN.values(), ids=HIDDEN)
@pytest.mark.slow
def test_the_size_does_not_depend_on_the_netlist(pair):
    plain, hidden = pair()
    assert cost(proved(hidden)) <= 1.3 * cost(al.compile(plain))


@pytest.mark.parametrize("size", [2, 5])
def test_a_vote_is_one_threshold(size):
    network = proved(as_lookup_tables(in_two_input_ands(built(45, vote)), size))
    assert (network.depth, network.units) == (2, 1)


def test_a_vote_that_is_wrong_on_rare_rows_is_not_taken_for_one():
    def almost(graph, xs):
        return [graph.xor((*vote(graph, xs), graph.and_([x ^ (x >> 1 & 1) for x in xs[:30]])))]

    assert recover_counts(extract(built(45, almost)).circuit) == []


def test_the_checker_refuses_a_false_relation():
    (extracted,) = extract_gates(in_two_input_ands(built(45, vote)))  # unfactored, so that some adders stay hidden
    first, second = recover_counts(extracted.circuit)
    check_rewrite(first.circuit, second, Deadline())
    rows = second.old_adders.copy()
    without_cut = np.flatnonzero(~np.isin(rows[:, 1], rows[rows[:, 4] > 0, 1]) & (rows[:, 2] > 1))
    rows[without_cut[0], 2] ^= 1
    with pytest.raises(FalseHint, match="does not add"):
        check_rewrite(first.circuit, replace(second, old_adders=rows), Deadline())


def test_a_choice_of_two_comparisons_is_one_comparison():
    def outputs_of(graph, xs):
        return [graph.mux(xs[0], *(less_from_the_bottom(graph, word, xs[33:]) for word in (xs[1:17], xs[17:33])))]

    assert (structures(in_two_input_ands(built(49, outputs_of)))[0].circuit.ops == Op.THRESHOLD).sum() == 15


@pytest.mark.parametrize(("length", "taps", "depth", "units"), [(1000, False, 10, 3000), (150, True, 7, 1500)])
@pytest.mark.usefixtures("without_rewiring")
@pytest.mark.slow
def test_a_chain_of_any_gates_is_shallow(length, taps, depth, units):
    network = proved(mixed_chain(length, taps))
    assert network.depth <= depth
    assert network.units <= units


def assert_proved(circuit, rewrites):
    assert_faithful(circuit, rewrites)
    for rewrite in rewrites:
        check_rewrite(circuit, rewrite, Deadline())
        circuit = rewrite.circuit


@pytest.mark.parametrize("seed", range(8))
def test_selecting_in_a_random_chain(seed):
    def outputs_of(graph, xs):
        rng, links = random.Random(seed), xs[:1]
        for _ in range(80):
            a, b, c = rng.sample([x ^ rng.getrandbits(1) for x in (links[-1], *rng.sample(xs, 2))], 3)
            fork = graph.mux(xs[0], graph.and_((links[-1], xs[1])), graph.or_((links[-1], rng.choice(xs))))
            links.append(rng.choice([graph.xor((a, b, c)), graph.majority(a, b, c), graph.mux(a, b, c), fork]))
        return links[::5]

    circuit = built(12, outputs_of)
    assert_proved(circuit, select_cofactors(circuit))


@pytest.mark.parametrize("seed", range(8))
def test_decomposing_and_pairing_random_tables(seed):
    kinds = ("and", "xor", "xor", "majority", "mux")
    circuit = as_lookup_tables(random_circuit(seed, inputs=10, gates=80, outputs=20, kinds=kinds), 6)
    (rewrite,) = decompose_tables(circuit)
    assert_proved(circuit, [rewrite, *pair_adders(rewrite.circuit)])


@pytest.mark.usefixtures("without_rewiring")
def test_a_product_is_found_inside_other_logic():
    masked = built(40, lambda graph, xs: list(map(graph.and_, zip(product(graph, xs[:20]), xs[20:], strict=True))))
    assert cost(proved(as_lookup_tables(in_two_input_ands(masked), 4))) <= 1250  # gate by gate it is 5,320
