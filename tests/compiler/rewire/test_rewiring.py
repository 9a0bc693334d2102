import random
from itertools import product

import numpy as np
import pytest

import affinelogic as al
from affinelogic.compiler.building import network_of
from affinelogic.compiler.effort import Effort
from affinelogic.compiler.map.mapper import Mapper
from affinelogic.compiler.rewire.lifting import lift
from affinelogic.compiler.rewire.rewiring import Trial
from affinelogic.compiler.structures import extract, prepare
from affinelogic.logic.decision_lists import WeightedLiteral, decision_list
from affinelogic.logic.graph import Graph
from affinelogic.program.backend.layout import lay_out
from affinelogic.program.builder import ProgramBuilder
from affinelogic.proof.hints.audit import audit
from affinelogic.proof.hints.lists import ListProver
from affinelogic.proof.limits import Deadline
from tests.circuits import KINDS, mixed_rows, random_circuit, reference


def test_a_list_is_found_only_if_it_has_the_sign_of_the_sum():
    rng, found = random.Random(0), 0
    for _ in range(500):
        operands = [
            WeightedLiteral(rng.choice([-9, -4, -2, -1, 1, 2, 3, 8]), 2 * i, rng.choice([1, 1, 3])) for i in range(3)
        ]
        if made := decision_list(constant := rng.randint(-6, 6), operands):
            found += 1
            for row in product(*(range(operand.ceiling + 1) for operand in operands)):
                outcome = next((o for x, o in made.tests if bool(row[x >> 1]) != x & 1), made.otherwise)
                assert outcome == (constant + sum(x * each.weight for x, each in zip(row, operands, strict=True)) > 0)
    assert 200 < found < 500


@pytest.mark.parametrize(("kind", "is_right"), [("exclusive", True), ("overlapping", False), ("other", False)])
def test_a_sum_of_bits_is_proved_only_if_they_exclude_each_other_and_make_the_gate(kind, is_right):
    graph = Graph("abc")
    a, b, c = graph.input_literals
    select = a if kind == "overlapping" else a ^ 1
    gate = graph.or_((graph.and_((a, b)), graph.and_((select, c ^ (kind == "other")))))
    builder = ProgramBuilder(3)
    second = {0: -1, 1: 1, 3: 1} if kind == "overlapping" else {1: -1, 3: 1}
    value = builder.signal({builder.relu({0: -1, 1: 1, 2: 1}): 1, builder.relu(second): 1}, gate, (0,))
    builder.literals |= {1: a, 2: b, 3: c}
    program = builder.program([value])
    prover = ListProver(graph.circuit("y", [gate]), program.forms, program.rectified, program.literals, lambda _: None)
    assert prover.proved([value]) == [value] * is_right


@pytest.mark.parametrize("seed", range(8))
def test_a_rewired_mapping_is_right_and_its_hints_hold(seed):
    kinds = KINDS if seed % 2 else ("and", "or", "or", "mux", "xor")
    circuit = random_circuit(seed, inputs=18, gates=60, outputs=8, kinds=kinds)
    precision, reach = ("int8", 63) if seed % 3 == 2 else ("float32", 2048)
    source = prepare(extract(circuit), reach, True)
    mapping = Mapper(source.circuit, reach, 8).map(Effort(), (0,), None, lambda _: ())[0][0]
    start = lay_out(mapping.program(mapping.cells), precision, reach)
    trial = Trial(source, start, lift(start, source.circuit, 1.5, seams={2} if seed < 4 else ()))
    units = trial.annealer.units
    trial.run()
    network, rows = network_of(source, trial.layout), mixed_rows(18)
    assert trial.annealer.units < units
    assert np.array_equal(network(rows), reference(circuit, rows))
    assert trial.is_provable
    assert audit(network, network.hints, circuit, Deadline()).obstacle is None


def interrupt_controller(channels):
    """Three buses of requests in order of priority: which bus is served, and the number of its first channel."""
    graph = Graph([f"x{i}" for i in range(4 * channels)])
    enables, *buses = (graph.input_literals[i::4] for i in range(4))
    served = []
    for bus in buses:
        wanted = graph.or_(map(graph.and_, zip(bus, enables, strict=True)))
        served.append(graph.and_([wanted, *(earlier ^ 1 for earlier in served)]))
    number = [1] * channels.bit_length()
    for channel, (enable, a, b, c) in enumerate(zip(enables, *buses, strict=True)):
        request = graph.and_((enable, graph.mux(served[0], a, graph.mux(served[1], b, c))))
        number = [graph.mux(request, channel >> place & 1, bit) for place, bit in enumerate(number)]
    return graph.circuit([f"y{i}" for i in range(3 + len(number))], served + number)


def test_rewiring_shrinks_an_interrupt_controller():
    network = al.compile(interrupt_controller(7))
    assert network.depth * network.units <= 4 * 52  # as mapped, it is 4 * 90
