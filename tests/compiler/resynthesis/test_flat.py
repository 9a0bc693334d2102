import random
from functools import cache

import numpy as np
import pytest

import affinelogic as al
from affinelogic.compiler.building import network_of
from affinelogic.compiler.goal import Goal
from affinelogic.compiler.resynthesis.flat import flat_programs
from affinelogic.compiler.structures import extract
from affinelogic.logic.graph import Graph
from affinelogic.program.backend.layout import lay_out
from tests.circuits import mixed_rows, random_circuit, reference


def flat(circuit, precision="float32", reach=1024):
    """The flat networks, once each is shown to be right and is proved."""
    source = extract(circuit)
    programs = flat_programs(source.circuit, reach, Goal(), [rival()])
    networks = [network_of(source, lay_out(program, precision, 2 * reach)) for program in programs]
    rows = mixed_rows(len(circuit.inputs))
    for network in networks:
        assert np.array_equal(network(rows), reference(circuit, rows))
        assert al.verify(network, circuit)
    return networks


@cache
def rival():
    return al.compile("multiplier:12")


def names(count, letter="x"):
    return [f"{letter}{i}" for i in range(count)]


@pytest.mark.parametrize("seed", range(6))
def test_random_control_logic(seed):
    circuit = random_circuit(seed, inputs=20, gates=30, outputs=10, kinds=("and", "or", "mux", "majority", "table"))
    assert flat(circuit, *[("float32", 1024), ("int8", 63)][seed % 2])[0].depth <= 2


def encoder_by_halves(count, seed):
    """The number of the first input that is 1, as a tree of multiplexers over shuffled inputs."""
    graph = Graph(names(count))
    parts = [(x, []) for x in random.Random(seed).sample(graph.input_literals, count)]
    while len(parts) > 1:
        parts = [
            (graph.or_((a, b)), [*map(graph.mux, [a] * len(low), low, high), graph.and_((a ^ 1, b))])
            for (a, low), (b, high) in zip(parts[::2], parts[1::2], strict=True)
        ]
    return graph.circuit(names(len(parts[0][1]), "y"), parts[0][1])


def test_a_priority_encoder_takes_two_matrices_and_fewer_units_than_inputs():
    network = al.compile(encoder_by_halves(32, 0))
    assert network.depth == 2
    assert network.units <= 16


def test_a_register_with_a_wide_enable_takes_two_units_a_bit():
    graph = Graph(names(25))
    reset, *rest = graph.input_literals
    enable = graph.and_(rest[:8])
    bits = [graph.and_((reset, graph.mux(enable, d, q))) for d, q in zip(rest[8:16], rest[16:], strict=True)]
    network = flat(graph.circuit(names(8, "y"), bits))[0]
    assert (network.depth, network.units) <= (2, 2 * 8 + 1)


def test_a_sum_of_unrelated_cubes_takes_a_third_matrix():
    graph = Graph(names(36))
    cubes = [graph.and_(graph.input_literals[i : i + 3]) for i in range(0, 36, 3)]
    assert [(each.depth, each.units) for each in flat(graph.circuit(["y"], [graph.or_(cubes)]))] == [(3, 13)]


def test_a_function_with_no_short_form_gives_nothing():
    assert flat(al.read("parity:40")) == []
