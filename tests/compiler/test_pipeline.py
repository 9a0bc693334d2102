"""From a mapping to matrices, at each effort. The circuits are too wide for the checker to try every row."""

import numpy as np
import pytest

import affinelogic as al
from affinelogic.compiler.building import build, build_with_shared_cubes
from affinelogic.compiler.cells.exclusive import exclusive_ors
from affinelogic.compiler.effort import Effort
from affinelogic.compiler.map.mapper import Mapper
from affinelogic.compiler.portfolio import Attempt
from affinelogic.compiler.structures import extract, prepare
from affinelogic.logic.graph import Graph
from tests.circuits import KINDS, mixed_rows, random_circuit, reference, through_matrices
from tests.compiler.checks import proved

EFFORTS = [Effort(), Effort(0, 3, 3, layer_price=0), Effort(0, 64, 64, inline=True)]


def laid_out(circuit, effort=EFFORTS[0], slack=0, sharing_steps=0):
    source = prepare(extract(circuit), 2048, restructure=True)
    mapper = Mapper(source.circuit, 2048, len(circuit.outputs))
    (*_, mapping), _ = mapper.map(effort, (slack,), None, id)
    attempt = Attempt(effort, source, mapper, mapping)
    return build_with_shared_cubes(attempt, "float32", sharing_steps) or build(attempt, "float32")


def checked_network(built, circuit):
    network = built.network
    rows = mixed_rows(len(circuit.inputs))
    assert np.array_equal(through_matrices(network, rows), reference(circuit, rows))
    verdict = al.verify(network, circuit)
    assert (verdict.status, verdict.ceilings_hold, verdict.notes) == ("proved", True, ())
    return network


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize("seed", range(16))
def test_random_circuits(seed, effort):
    circuit = random_circuit(seed, inputs=22, gates=90, outputs=12, kinds=KINDS if seed % 2 else ("and", "or"))
    checked_network(laid_out(circuit, effort, slack=50 * (seed % 3), sharing_steps=10**7 * (seed % 4 < 2)), circuit)


def test_sharing_saves_cubes():
    circuits = [random_circuit(seed, 22, 150, 30, ("and", "or", "mux")) for seed in range(4)]
    alone, shared = (
        sum(checked_network(laid_out(c, EFFORTS[2], 0, steps), c).units for c in circuits) for steps in (0, 10**8)
    )
    assert shared < 0.95 * alone


def test_packing_saves_units_and_no_layer():
    circuit = al.read("divider:14")
    layout = laid_out(circuit)
    loose, packed = (
        checked_network(layout, circuit),
        checked_network(layout._replace(layout=layout.layout.packed()), circuit),
    )
    assert packed.depth <= loose.depth
    assert packed.units < 0.95 * loose.units


def test_only_an_or_of_exclusive_operands_is_a_sum():
    graph = Graph("stabc")
    s, t, a, b, c = graph.input_literals
    chosen = [graph.and_((graph.and_(selects), x)) for selects, x in [((s, t), a), ((s, t ^ 1), b), ((s ^ 1,), c)]]
    exclusive, overlapping = graph.or_(chosen), graph.or_([*chosen, graph.and_((t, c))])
    assert exclusive_ors(graph.gates) == {exclusive >> 1: [1, 2, 3, 4, 5]}
    assert overlapping != exclusive


@pytest.mark.parametrize(("source", "precision", "most"), [("less:64", "float32", 42), ("less:13", "int8", 21)])
def test_a_unit_whose_readers_cancel_is_dropped(source, precision, most):
    network = proved(al.read(source), precision=precision)
    assert network.depth * network.units <= most


def test_a_narrow_type_is_tried_at_a_second_reach():
    network = proved(al.read("shift_left:32"), precision="bfloat16")
    assert network.depth * network.units < 900
