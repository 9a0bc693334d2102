"""From a mapping to matrices, at each effort. The circuits are too wide for the checker to try every row."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

import affinelogic as al
from affinelogic.compiler import stages
from affinelogic.compiler.cells.collapse import collapse
from affinelogic.compiler.cells.digits import stages as digit_stages
from affinelogic.compiler.cells.exclusive import exclusive_ors
from affinelogic.compiler.effort import Effort
from affinelogic.compiler.map.mapper import Mapper
from affinelogic.logic.graph import Graph
from affinelogic.logic.truth_table import all_rows
from affinelogic.program.emission import Emitted
from affinelogic.program.long_weights import with_long_weights_split
from affinelogic.program.potentials import minimise
from tests.circuits import KINDS, mixed_rows, random_circuit, reference, through_matrices

EFFORTS = [Effort(), Effort(3, 3, 0, 3), Effort(64, 64, 64, 64)]


def laid_out(circuit, effort=EFFORTS[0], slack=0, sharing_steps=0):
    source = stages.prepare(stages.understand(circuit), 2048, restructure=True)
    mapper = Mapper(source.circuit, 2048, len(circuit.outputs))
    cones, _ = collapse(source.circuit, effort.most_cubes, 3000)
    (mapping,), _ = mapper.map(effort, cones, [slack], 1 << 40)
    return stages.lay_out(source, mapping, len(circuit.outputs), sharing_steps)


def checked_network(layout, circuit):
    network = stages.multiply_out(layout, "float32")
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
    loose, packed = checked_network(layout, circuit), checked_network(stages.pack(layout, 2048, 10), circuit)
    assert packed.depth <= loose.depth
    assert packed.units < 0.95 * loose.units


@pytest.mark.parametrize("seed", range(12))
def test_collapsed_cones_sum_to_their_nodes(seed):
    circuit = random_circuit(seed, inputs=7, gates=30, kinds=("and", "or", "xor", "majority", "mux", "table"))
    (cones, _), rows = collapse(circuit, 200, 100_000), all_rows(7).astype(int)
    for literal, expected in zip(circuit.output_literals, reference(circuit, rows).T, strict=True):
        if literal >> 1 >= circuit.first_gate:
            terms = cones[literal >> 1]
            total = sum(k * np.prod([rows[:, (x >> 1) - 1] ^ (x & 1) for x in cube], axis=0) for k, cube in terms)
            assert (total == expected ^ (literal & 1)).all()


def test_weights_and_biases_of_twelve_bits_are_split():
    matrices = [[[1, 0, 0], [0, 1, 0], [0, 0, 1]], [[2049, 0], [-3, 0], [-4097, 1]]]
    network = al.Network.from_matrices(matrices, ["relu", "identity"])
    emitted = with_long_weights_split(Emitted(network.layers, None, sparse.eye_array(3, 4, k=1, format="csr")), 2048)
    assert emitted.layers[0].matrix.toarray().T.tolist() == [[1, 0, 0], [0, 1, 0], [1, 0, 0], [0, 0, 1], [0, 0, 1]]
    assert emitted.layers[1].matrix.toarray()[:, 0].tolist() == [1, -3, 2048, -4096, -1]
    assert emitted.units.toarray().argmax(axis=1).tolist() == [1, 2, 1, 0, 3]


def test_only_an_or_of_exclusive_operands_is_a_sum():
    graph = Graph("stabc")
    s, t, a, b, c = graph.input_literals
    chosen = [graph.and_((graph.and_(selects), x)) for selects, x in [((s, t), a), ((s, t ^ 1), b), ((s ^ 1,), c)]]
    exclusive, overlapping = graph.or_(chosen), graph.or_([*chosen, graph.and_((t, c))])
    assert exclusive_ors(graph.gates) == {exclusive >> 1: [1, 2, 3, 4, 5]}
    assert overlapping != exclusive


@pytest.mark.parametrize(("total", "widest", "plan"), [(64, 64, (64, ())), (63, 15, (22, (4,))), (15, 3, (9, (3, 2)))])
def test_digit_plans(total, widest, plan):
    assert digit_stages(total, widest) == plan


@pytest.mark.parametrize("seed", range(20))
def test_potentials_reach_the_optimum_that_highs_finds(seed):
    rng = np.random.default_rng(seed)
    count = 30 if seed else 900
    start = rng.integers(0, 20, count)
    tails, heads = rng.integers(0, count, (2, 2 * count))
    arcs = np.column_stack([tails, heads, start[heads] - start[tails] - rng.integers(0, 4, len(tails))])
    costs, low, high = rng.integers(-2, 3, count), start - rng.integers(0, 9, count), start + rng.integers(0, 9, count)
    rows = np.eye(count)[tails] - np.eye(count)[heads]
    best = linprog(costs, rows, -arcs[:, 2], bounds=np.column_stack([low, high])).fun
    for work, expected in ((1 << 30, round(best)), (20, None)):
        x = minimise(costs, start, low, high, arcs, work)
        assert (x[heads] - x[tails] >= arcs[:, 2]).all()
        assert ((low <= x) & (x <= high)).all()
        assert costs @ x == expected if expected is not None else costs @ x <= costs @ start
