"""Each rewrite keeps the function of every node that it maps, and does the job that it is there for."""

import random
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

import affinelogic as al
from affinelogic.compiler.extract.adders import AdderTrees
from affinelogic.compiler.extract.dropped_halves import with_top_carries
from affinelogic.compiler.extract.factor import factor_ands
from affinelogic.compiler.extract.gates import extract_gates
from affinelogic.compiler.rewrite.chains import shorten_chains
from affinelogic.compiler.rewrite.equalities import compare_as_integers
from affinelogic.compiler.rewrite.split import split_wide_gates
from affinelogic.compiler.rewrite.sums import rebuild_sums
from affinelogic.compiler.rewrite.window_outputs import regroup_xors
from affinelogic.compiler.structures import extract
from affinelogic.logic import arithmetic
from affinelogic.logic.circuit import Op
from affinelogic.logic.graph import Graph, gates_of
from affinelogic.logic.truth_table import all_rows
from tests.circuits import in_two_input_ands, random_circuit, reference
from tests.compiler.checks import assert_faithful


def shapes(circuit):
    return Counter((op, len(fanins)) for op, fanins, _, _ in gates_of(circuit)[circuit.first_gate :])


def random_sum(seed):
    """Shifted, inverted and constant words, added and subtracted modulo a power of two."""
    rng = random.Random(seed)
    width = rng.randint(5, 12)
    graph = Graph([f"x{i}" for i in range(5 * width)])
    total = graph.input_literals[:width]
    for term in range(1, 5):
        word = [x ^ (rng.random() < 0.2) for x in graph.input_literals[term * width : (term + 1) * width]]
        word = rng.choice(
            [word, word, [0, *word[1:]], arithmetic.constant(rng.getrandbits(width), width)] if term > 2 else [word]
        )
        total = rng.choice([arithmetic.add, arithmetic.subtract])(graph, total, word)[:width]
    graph.sums.clear()  # leave the adders for the compiler to find
    return graph.circuit([f"y{i}" for i in range(width)], total)


def random_chain(seed, length):
    rng = random.Random(seed)
    graph = Graph([f"x{i}" for i in range(2 * length + 1)])
    link, *sides = graph.input_literals
    links = []
    for a, b in zip(sides[::2], sides[1::2], strict=True):
        xs = [literal ^ rng.getrandbits(1) for literal in (link, a, b)]
        link = rng.choice([graph.majority(*xs), graph.majority(*xs), graph.and_(xs), graph.or_(xs[:2])])
        links.append(link)
    return graph.circuit([f"y{i}" for i in range(length)], links)


@pytest.mark.parametrize("seed", range(25))
def test_recognising(seed):
    circuit = random_circuit(seed, gates=60)
    assert_faithful(circuit, extract_gates(circuit))
    netlist = in_two_input_ands(random_circuit(seed, gates=40, kinds=("and", "or", "xor", "majority", "mux")))
    assert_faithful(netlist, extract_gates(netlist))


def test_an_adder_is_found_in_two_input_ands():
    (rewrite,) = extract_gates(in_two_input_ands(al.read("adder:8")))
    assert shapes(rewrite.circuit) == {(Op.XOR, 3): 7, (Op.THRESHOLD, 3): 7, (Op.XOR, 2): 1, (Op.AND, 2): 1}


@pytest.mark.parametrize("name", ["and:40", "parity:40"])
def test_trees_become_wide_gates(name):
    (rewrite,) = extract_gates(in_two_input_ands(al.read(name)))
    assert [width for _, width in shapes(rewrite.circuit)] == [40]


def test_factoring_random_netlists():
    circuits = [random_circuit(seed, inputs=6, gates=80, outputs=30, kinds=("and", "or")) for seed in range(25)]
    changed = [(circuit, rewrites) for circuit in circuits if (rewrites := factor_ands(circuit))]
    assert len(changed) > 10
    for circuit, rewrites in changed:
        assert_faithful(circuit, rewrites)


def test_factoring_reveals_a_balanced_xor():
    graph = Graph("abc")
    a, b, c = graph.input_literals
    t = graph.and_((a, b))
    t_xor_c = graph.or_((graph.and_((a, graph.and_((b, c ^ 1)))), graph.and_((t ^ 1, c))))
    assert shapes(extract(graph.circuit("ty", [t, t_xor_c])).circuit) == {(Op.AND, 2): 1, (Op.XOR, 2): 1}


@pytest.mark.parametrize("span", [1, 2, 3])
@pytest.mark.parametrize("seed", range(10))
def test_rebuilding_sums(seed, span):
    circuit = extract(in_two_input_ands(random_sum(seed))).circuit
    assert_faithful(circuit, rebuild_sums(circuit, AdderTrees(circuit).sums(), [2048, 8][seed % 2], span))


def test_a_product_is_one_sum_of_its_partial_products():
    circuit = extract(al.read("multiplier:8")).circuit
    (found,) = AdderTrees(circuit).sums()
    assert list(map(len, found.columns)) == [*range(2, 9), *range(7, -1, -1)]


def test_a_plain_adder_is_left_alone():
    assert AdderTrees(extract(al.read("adder:16")).circuit).sums() == []


def test_the_top_carry_is_put_back():
    circuit = extract(al.circuit(lambda a, b: (a + b)[:4], a=4, b=4)).circuit
    assert shapes(with_top_carries(circuit)) - shapes(circuit) == {(Op.THRESHOLD, 3): 1}


@pytest.mark.parametrize(("length", "reach"), [(40, 2048), (120, 2048), (60, 16), (150, 8)])
@pytest.mark.parametrize("seed", range(4))
def test_shortening_chains(seed, length, reach):
    circuit = random_chain(seed, length)
    assert_faithful(circuit, shorten_chains(circuit, reach))


@pytest.mark.parametrize("seed", range(10))
def test_comparing_as_integers(seed):
    rng = random.Random(seed)
    graph = Graph([f"x{i}" for i in range(11)])
    pairs = rng.sample(list(combinations(graph.input_literals, 2)), 6)
    tests = [graph.xor(pair) ^ rng.getrandbits(1) for pair in pairs]
    circuit = graph.circuit(["y"], [graph.and_([*tests, graph.input_literals[0]])])
    (rewrite,) = compare_as_integers(circuit, [2048, 32][seed % 2])
    assert np.array_equal(reference(rewrite.circuit, all_rows(11)), reference(circuit, all_rows(11)))


@pytest.mark.parametrize("seed", range(15))
def test_splitting(seed):
    circuit = random_circuit(seed, gates=60)
    rewrites = split_wide_gates(circuit, 4)
    assert_faithful(circuit, rewrites)
    assert all(sum(weights[fanins.count(1) :]) <= 7 for _, fanins, weights, _ in gates_of(rewrites[-1].circuit))


@pytest.mark.usefixtures("without_rewiring")
def test_a_match_through_a_leaf_of_the_wider_gate_can_be_checked():
    circuit = random_circuit(9330, inputs=21, gates=50, outputs=40)  # it holds one
    verdict = al.verify(al.compile(circuit), circuit)
    assert (verdict.status, verdict.notes) == ("proved", ())


def test_xors_are_regrouped_although_each_lies_in_a_wider_window():
    rng, graph = random.Random(0), Graph([f"x{i}" for i in range(20)])
    bits = graph.input_literals[:8]
    for _ in range(120):
        a, b, c = rng.sample(bits[-16:], 3)
        bits.append(graph.xor((graph.and_((a, b)), c)))
    products = [graph.and_(pair) for pair in zip(bits[-32:-16], bits[-16:], strict=True)]
    outputs = [graph.xor((*rng.sample(products, 10), key)) for key in graph.input_literals[8:12]]
    circuit = graph.circuit([f"y{i}" for i in range(4)], outputs)
    assert_faithful(circuit, rewrites := regroup_xors(circuit))
    new = rewrites[-1].circuit
    assert [len(gates_of(new)[x >> 1].fanins) for x in new.output_literals.tolist()] == [2] * 4
