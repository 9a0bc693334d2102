"""The check of the hints, alone: no sampled row helps it to see that a network is wrong."""

import random
from dataclasses import fields, is_dataclass, replace
from functools import cache

import numpy as np
import pytest
from scipy import sparse

import affinelogic as al
from affinelogic.logic.graph import Graph
from affinelogic.network.layer import Layer
from affinelogic.network.network import Network
from affinelogic.program.hints import Hints, Rewrite
from affinelogic.program.program import Lists, Program
from affinelogic.proof.hints.audit import audit
from affinelogic.proof.hints.claims import FalseHint
from affinelogic.proof.hints.rewrites import check_form, check_rewrite
from affinelogic.proof.limits import Deadline
from tests.circuits import random_circuit, reference

NO_ADDERS = np.zeros((0, 5), np.int64)


@cache
def compiled(name):
    sources = {
        "gates": lambda: random_circuit(3, inputs=24, gates=90, outputs=12),
        "words": lambda: "multiplier:11",
    }
    circuit = al.read(sources[name]())
    return circuit, al.compile(circuit)


def proved(network, circuit):
    return audit(network, network.hints, circuit, Deadline().within(20)).obstacle is None


def wrong(network, circuit):
    rows = np.random.default_rng(0).integers(0, 2, (200, len(circuit.inputs)))
    values = np.column_stack([rows, np.ones(len(rows), int)])
    for layer in network.layers:
        values = values @ layer.matrix
        values = np.maximum(values, 0) if layer.activation == "relu" else values
    return not np.array_equal(values[:, :-1], reference(circuit, rows))


def with_weight(network, rng, bias):
    index = rng.randrange(network.depth)
    matrix = network.layers[index].matrix.toarray()
    matrix[-1 if bias else rng.randrange(len(matrix) - 1), rng.randrange(matrix.shape[1] - 1)] += rng.choice([-1, 1])
    layer = replace(network.layers[index], matrix=sparse.csr_array(matrix))
    return replace(network, layers=(*network.layers[:index], layer, *network.layers[index + 1 :]))


def with_fanin(circuit, rng):
    fanins = circuit.fanins.copy()
    fanins[rng.randrange(len(fanins))] ^= 1
    return replace(circuit, fanins=fanins)


def mutants(thing, rng, path=()):
    """For each array inside the hints, its path and a copy of the hints with one entry of it changed."""
    if isinstance(thing, np.ndarray) and thing.size:
        changed, index = thing.copy(), rng.randrange(thing.size)
        old = int(thing.flat[index])
        changed.flat[index] = not old if thing.dtype == bool else rng.choice([old ^ 1, old + 2, old - 2, -1, 1 << 30])
        yield path, changed
    elif sparse.issparse(thing):
        for part in ("data", "indices", "indptr"):
            for where, changed in mutants(getattr(thing, part), rng, (*path, part)):
                copy = thing.copy()
                setattr(copy, part, changed)
                yield where, copy
    elif is_dataclass(thing):
        for name in (field.name for field in fields(thing)):
            for where, changed in mutants(getattr(thing, name), rng, (*path, name)):
                yield where, replace(thing, **{name: changed})
    elif isinstance(thing, tuple):
        for index, part in enumerate(thing):
            for where, changed in mutants(part, rng, (*path, getattr(thing, "_fields", ["each"] * 99)[index])):
                parts = (*thing[:index], changed, *thing[index + 1 :])
                yield where, Lists(*parts) if isinstance(thing, Lists) else parts


@pytest.mark.parametrize("name", ["gates", "words"])
def test_the_compilers_hints_hold(name):
    circuit, network = compiled(name)
    found = audit(network, network.hints, circuit, Deadline())
    assert found.obstacle is None
    assert found.equivalent is circuit
    assert found.ceilings_confirmed


@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize("name", ["gates", "words"])
def test_no_changed_weight_or_bias_that_matters_passes(name, bias):
    circuit, network = compiled(name)
    rng = random.Random(1)
    others = [other for other in (with_weight(network, rng, bias) for _ in range(20)) if wrong(other, circuit)]
    assert len(others) >= 10
    assert not any(proved(other, circuit) for other in others)


@pytest.mark.parametrize("name", ["gates", "words"])
def test_no_source_with_a_changed_gate_passes(name):
    circuit, network = compiled(name)
    rng = random.Random(2)
    others = [other for other in (with_fanin(circuit, rng) for _ in range(20)) if wrong(network, other)]
    assert len(others) >= 5
    assert not any(proved(network, other) for other in others)


def test_no_changed_hint_makes_a_wrong_network_pass_or_raises():
    circuit, network = compiled("words")
    rng = random.Random(3)
    other = next(other for other in iter(lambda: with_fanin(circuit, rng), None) if wrong(network, other))
    changed = set()
    for path, hints in mutants(network.hints, rng):
        changed |= set(path)
        found = audit(network, hints, other, Deadline().within(20))
        assert found.obstacle is not None, path
        assert found.equivalent is None or not wrong(network, found.equivalent), path
    assert changed | {"inputs"} >= {field.name for kind in (Hints, Program, Rewrite) for field in fields(kind)}


def lists(*items):
    return Lists(np.cumsum([0, *map(len, items)]), np.array([x for item in items for x in item], np.int64))


def by_hand(circuit, layers, forms, rectified, literals, births, units):
    """A network of a, b -> y, whose program has the given values after 1, a and b. The last is the output."""
    count = 3 + len(forms)
    padded = [[*row, *[0] * (count - len(row))] for row in [[], [], [], *forms, *units]]
    program = Program.of(
        2,
        sparse.csr_array(np.array(padded[:count])),
        np.array([count - 1]),
        rectified=np.array([False] * 3 + rectified),
        literals=np.array([1, 2, 4, *literals]),
    )
    nodes = circuit.node_count
    same = Rewrite(circuit, 2 * np.arange(nodes), lists(*[[]] * nodes), lists(), NO_ADDERS, NO_ADDERS)
    hints = Hints((same,), program, np.array([0, 0, 0, *births]), sparse.csr_array(np.array(padded[count:])))
    return Network(tuple(Layer.from_weights(*layer) for layer in layers), ("a", "b"), ("y",), hints=hints)


def gate(method):
    graph = Graph("ab")
    return graph.circuit(["y"], [method(graph, [2, 4])])


def xor_network(weight=-2, head=None, ceilings=None):
    """y = (a + b) + weight * relu(a + b - 1)"""
    head = head or [1, weight]
    layers = [([[1, 1], [1, 1]], [0, -1], "relu", ceilings), ([head[:1], head[1:]], [0], "identity")]
    output = [0, 0, 0, 0, 1] if head == [1, weight] else [0, head[0], head[0], head[1]]
    units = [[0, 1, 1], [0, 0, 0, 1], output]
    return by_hand(gate(Graph.xor), layers, [[-1, 1, 1], [0, 1, 1, weight]], [True, False], [-1, 6], [1, 1], units)


def test_hints_that_agree_with_wrong_matrices_fail_at_the_circuit():
    assert proved(xor_network(), gate(Graph.xor))
    assert not proved(xor_network(weight=-1), gate(Graph.xor))


@pytest.mark.parametrize(("column", "right"), [([2, 1, -2], True), ([2, 1, -1], False), ([1, 1, -2], False)])
def test_an_edited_unit_passes_only_if_its_activation_is_the_same(column, right):
    network = xor_network()
    edited = Layer.from_weights([[1, column[0]], [1, column[1]]], [0, column[2]], "relu")
    assert proved(replace(network, layers=(edited, network.layers[1])), gate(Graph.xor)) == right


def test_the_last_units_must_be_the_outputs():
    assert not proved(xor_network(head=[1, -1]), gate(Graph.xor))


def test_a_ceiling_that_is_too_low_is_not_confirmed():
    networks = [xor_network(ceilings=np.array([most, 1])) for most in (2, 1)]
    found = [audit(network, network.hints, gate(Graph.xor), Deadline()) for network in networks]
    assert [(each.obstacle, each.ceilings_confirmed) for each in found] == [(None, True), (None, False)]


def test_a_relu_may_not_cut_a_pass_through():
    """(a - b) + b is a, but relu(a - b) + b is a | b."""
    circuit = gate(lambda graph, literals: literals[0])
    layers = [([[1, 0], [-1, 1]], [0, 0], "relu"), ([[1], [1]], [0], "identity")]
    network = by_hand(circuit, layers, [[0, 1]], [False], [2], [1], [[0, 1, -1], [0, 0, 1], [0, 0, 0, 1]])
    assert wrong(network, circuit)
    assert not proved(network, circuit)


def test_weights_whose_product_wraps_in_int64_do_not_pass():
    """The second unit adds 2^64 * b to the output."""
    circuit = gate(lambda graph, literals: literals[0])
    layers = [([[1, 0], [0, 1 << 32]], [0, 0], "relu"), ([[1], [1 << 32]], [0], "identity")]
    network = by_hand(circuit, layers, [[0, 1]], [False], [2], [1], [[0, 1], [0, 0, 1 << 32], [0, 0, 0, 1]])
    assert not proved(network, circuit)


def and_as_or(cut=(), words=()):
    return Rewrite(gate(Graph.or_), np.array([0, 2, 4, 7]), lists([], [], [], cut), lists(*words), NO_ADDERS, NO_ADDERS)


@pytest.mark.parametrize("rewrite", [and_as_or(), and_as_or(cut=[3]), and_as_or(words=[[6]])])
def test_a_node_is_no_evidence_for_itself(rewrite):
    with pytest.raises(FalseHint):
        check_rewrite(gate(Graph.and_), rewrite, Deadline())


def test_a_word_must_be_the_same_sum_on_both_sides():
    """Both adders are true, but one adds a and b, and the other a and not b."""
    sides = []
    for b in (4, 5):
        graph = Graph("ab")
        word = [graph.xor([2, b]), graph.and_([2, b])]
        adders = np.array([[0, 0, 2, 0, 1], [0, 0, b, 0, 1], [0, 0, word[0], 0, -1], [0, 0, word[1], 1, -1]])
        sides.append((graph.circuit("sc", word), adders, np.array([0, 2, 4, *word])))
    old, old_adders, _ = sides[0]
    same, other = (
        Rewrite(new, images, lists(*[[]] * 5), lists([6, 8]), old_adders, adders) for new, adders, images in sides
    )
    assert check_rewrite(old, same, Deadline()) == 2
    with pytest.raises(FalseHint, match="different sums"):
        check_rewrite(old, other, Deadline())


def test_each_output_must_be_the_image_of_the_sources():
    circuit = gate(Graph.xor)
    assert not proved(xor_network(), replace(circuit, output_literals=circuit.output_literals ^ 1))


def test_an_outputs_value_must_have_its_literal():
    network, circuit = xor_network(), gate(lambda graph, literals: graph.xor(literals) ^ 1)
    rewrite = replace(network.hints.rewrites[0], circuit=circuit)
    assert not proved(replace(network, hints=replace(network.hints, rewrites=(rewrite,))), circuit)


def only_a(layers, forms, rectified, literals, births, units):
    """A wrong network for y = a, with hints that would explain it if one rule were not enforced."""
    return by_hand(gate(lambda graph, literals: literals[0]), layers, forms, rectified, literals, births, units)


def with_program(network, **changes):
    return replace(network, hints=replace(network.hints, program=replace(network.hints.program, **changes)))


GIVES_B = only_a([([[0], [1]], [0], "relu")], [[0, 0, 1]], [False], [2], [0], [[0, 0, 0, 1]])
ZERO = [([[0], [0]], [0], "relu"), ([[1]], [0], "identity")]
FORGERIES = {
    "an input with another literal": with_program(GIVES_B, literals=np.array([1, 2, 2, 2])),
    "a rectified input": with_program(
        only_a(ZERO, [[0, 1]], [False], [2], [1], [[0, 1], [0, 0, 0, 1]]), rectified=np.array([0, 1, 0, 0], bool)
    ),
    "a value made of itself": only_a(ZERO[:1], [[0, 0, 0, 1]], [False], [2], [0], [[0, 0, 0, 1]]),
    "a negated ReLU": only_a(
        [([[-1], [0]], [0], "relu"), ([[-1]], [0], "identity")],
        [[0, 1], [0, 0, 0, 1]],
        [True, False],
        [-1, 2],
        [1, 1],
        [[0, 0, 0, -1], [0, 0, 0, 0, 1]],
    ),
    "a ReLU in a linear layer": only_a([([[2], [0]], [-1], "identity")], [[-1, 2]], [True], [2], [1], [[0, 0, 0, 1]]),
    "a step for a pass-through": only_a(
        [([[2, 1], [0, 0]], [0, 0], "step"), ([[1], [-1]], [0], "identity")],
        [[0, 1]],
        [False],
        [2],
        [1],
        [[0, 2], [0, 1], [0, 0, 0, 1]],
    ),
}
FORGERIES["a rectified input"].hints.births[1] = 1


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forged_account_of_a_wrong_network_fails(name):
    network, circuit = FORGERIES[name], gate(lambda graph, literals: literals[0])
    assert network([[0, 0], [0, 1], [1, 0], [1, 1]]).ravel().tolist() != [0, 0, 1, 1]
    assert not proved(network, circuit)


def test_an_input_is_its_own_image():
    old, new = gate(lambda graph, literals: literals[0]), gate(lambda graph, literals: literals[1])
    with pytest.raises(FalseHint):
        check_rewrite(
            old, Rewrite(new, np.array([0, 4, 2]), lists([], [], []), lists(), NO_ADDERS, NO_ADDERS), Deadline()
        )


def test_an_adder_must_add_in_every_column():
    """a + b is not (a ^ b) + 2 * (a | b), though it is modulo 2."""
    sides = []
    for carry in (Graph.and_, Graph.or_):
        graph = Graph("ab")
        word = [graph.xor([2, 4]), carry(graph, [2, 4])]
        adders = np.array([[0, 0, 2, 0, 1], [0, 0, 4, 0, 1], [0, 0, word[0], 0, -1], [0, 0, word[1], 1, -1]])
        sides.append((graph.circuit("sc", word), adders))
    (old, old_adders), (new, new_adders) = sides
    images = np.array([0, 2, 4, *new.output_literals])
    with pytest.raises(FalseHint, match="does not add"):
        check_rewrite(old, Rewrite(new, images, lists(*[[]] * 5), lists([6, 8]), old_adders, new_adders), Deadline())


def test_a_circuit_of_the_hints_may_not_have_a_loop():
    with pytest.raises(FalseHint, match="before its fan-ins"):
        check_form(replace(gate(Graph.and_), fanins=np.array([2, 7])), 2, 1)
