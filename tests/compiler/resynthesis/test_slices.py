import random

import numpy as np
import pytest

import affinelogic as al
from affinelogic.compiler.resynthesis.slices import share_slices
from affinelogic.compiler.structures import extract
from affinelogic.logic.graph import Graph
from affinelogic.proof.hints.rewrites import check_rewrite
from affinelogic.proof.limits import Deadline
from tests.circuits import mixed_rows, random_circuit, reference


def names(count, letter="x"):
    return [f"{letter}{i}" for i in range(count)]


def shared(circuit):
    """The circuit with its slices shared, once that is shown to be right and is proved."""
    (rewrite,) = share_slices(circuit)
    rows = mixed_rows(len(circuit.inputs))
    assert np.array_equal(reference(rewrite.circuit, rows), reference(circuit, rows))
    assert check_rewrite(circuit, rewrite, Deadline())
    return extract(rewrite.circuit).circuit


def round_robin(count, step=1):
    """Each grant has its own chain around the ring: it needs a token with no request on the way from there."""
    graph = Graph(names(count, "request") + names(count, "token"))
    requests, tokens, grants = graph.input_literals[:count], graph.input_literals[count:], []
    for i in range(count):
        reached = 0
        for j in ((i + step * distance) % count for distance in range(1, count + 1)):
            reached = graph.or_((tokens[j], graph.and_((requests[(j - step) % count] ^ 1, reached))))
        grants.append(graph.and_((requests[i], reached)))
    return graph.circuit(names(count, "grant"), grants)


@pytest.mark.parametrize("step", [1, -1])
def test_the_grants_of_an_arbiter_share_one_chain(step):
    circuit = round_robin(24, step)
    assert circuit.gate_count > 24 * 40
    assert shared(circuit).gate_count <= 24 * 6


@pytest.mark.usefixtures("without_rewiring")
@pytest.mark.slow
def test_an_arbiter_takes_a_few_units_a_grant():
    network = al.compile(round_robin(48))
    assert network.depth * network.units <= 48 * 32


def register(bits, odd_one=None):
    """Each bit is loaded if an address matches and a rare state holds, through its own chain of multiplexers."""
    graph = Graph(names(2 * bits + 44))
    data, (address, key, state) = graph.input_literals[44:], np.split(graph.input_literals[:44], [10, 20])
    outputs = []
    for bit, (held, loaded) in enumerate(zip(data[::2], data[1::2], strict=True)):
        value = graph.mux(graph.and_(state.tolist()[bit == odd_one :]), loaded, held)
        for place in random.Random(bit).sample(range(10), 10):
            a, k = int(address[place]), int(key[place])
            value = graph.mux(a, graph.mux(k, value, held), graph.mux(k, held, value))
        outputs.append(value)
    return graph.circuit(names(bits, "y"), outputs)


def test_the_bits_of_a_register_share_their_control():
    circuit = register(16)
    assert 4 * shared(circuit).gate_count < circuit.gate_count


def test_a_slice_that_differs_on_one_row_in_millions_keeps_its_function():
    circuit = register(8, odd_one=2)
    row = np.ones((1, len(circuit.inputs)), int)
    row[0, 20], row[0, 44::2] = 0, 0
    assert reference(shared(circuit), row).tolist() == [[0, 0, 1, 0, 0, 0, 0, 0]]


@pytest.mark.parametrize("circuit", ["adder:24", "multiplier:10", random_circuit(0, 20, 200, 12, ("and", "or", "mux"))])
def test_other_circuits_are_left_alone(circuit):
    assert share_slices(al.read(circuit)) == []
