"""Comparisons are found even where no gate computes one, because they are merged with the logic that reads them."""

import random

import pytest

from affinelogic.compiler.recover.comparisons.links import likely_links
from affinelogic.compiler.recover.comparisons.merged import recover_comparisons
from affinelogic.compiler.structures import extract
from affinelogic.logic.circuit import Op
from tests.circuits import random_circuit
from tests.compiler.checks import built, proved
from tests.compiler.recover.test_recovery import assert_proved


def ways_to_exceed(graph, a, b):
    """Give a cube for each place at which a > b may be decided."""
    same = [graph.xor(pair) ^ 1 for pair in zip(a, b, strict=True)]
    return [graph.and_([a[at], b[at] ^ 1, *same[at + 1 :]]) for at in range(len(a))]


def in_range(graph, xs):
    """Test low <= x <= high, as one AND of the negated cubes of both comparisons."""
    width = len(xs) // 3
    x, low, high = xs[:width], xs[width : 2 * width], xs[2 * width :]
    return [graph.and_([cube ^ 1 for pair in ((low, x), (x, high)) for cube in ways_to_exceed(graph, *pair)])]


def chosen(graph, xs):
    """A select chooses between a signed a > b and an unsigned c > d, and is part of each of their cubes."""
    select, a, b, c, d = xs[0], *(xs[start : start + 8] for start in range(1, 33, 8))
    a[-1], b[-1] = b[-1], a[-1]
    cubes = [graph.and_((select, cube)) for cube in ways_to_exceed(graph, a, b)]
    return [graph.or_(cubes + [graph.and_((select ^ 1, cube)) for cube in ways_to_exceed(graph, c, d)])]


@pytest.mark.parametrize(("inputs", "function", "links"), [(36, in_range, 24), (33, chosen, 16)])
def test_each_comparison_becomes_a_ripple(inputs, function, links):
    circuit = extract(built(inputs, function)).circuit
    assert_proved(circuit, rewrites := recover_comparisons(circuit))
    ripples = extract(rewrites[-1].circuit).circuit
    assert Op.XOR not in ripples.ops
    assert ripples.gate_count <= links + 5


def test_the_inputs_may_stand_in_any_order():
    circuit = extract(built(33, lambda graph, xs: chosen(graph, random.Random(0).sample(xs, len(xs))))).circuit
    assert_proved(circuit, rewrites := recover_comparisons(circuit))
    assert extract(rewrites[-1].circuit).circuit.ops.tolist().count(Op.THRESHOLD) >= 12


def test_a_range_takes_a_few_units():
    network = proved(built(48, in_range))
    assert network.depth <= 3 and network.units <= 10


def test_a_node_that_differs_on_one_row_stays_as_it_is():
    def nearly(graph, xs):
        return [graph.xor((in_range(graph, xs)[0], graph.and_([x ^ at % 5 % 2 for at, x in enumerate(xs)])))]

    assert recover_comparisons(extract(built(36, nearly)).circuit) == []


def test_each_link_has_a_bit_of_its_own():
    for seed in range(20):
        links = likely_links(extract(random_circuit(seed, inputs=12, gates=150)).circuit)
        nodes = [x >> 1 for link in links for x in link]
        assert all(nodes.count(b >> 1) == 1 for _, b in links)
    assert len(likely_links(extract(built(36, in_range)).circuit)) == 24
