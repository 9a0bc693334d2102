"""The back end on programs that are written by hand."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

import affinelogic as al
from affinelogic.network.runtime import factoring
from affinelogic.program.backend.emission import Emitted
from affinelogic.program.backend.intervals import value_bounds
from affinelogic.program.backend.layout import as_written, lay_out
from affinelogic.program.backend.long_weights import with_long_weights_split
from affinelogic.program.backend.potentials import minimise
from affinelogic.program.builder import ProgramBuilder
from affinelogic.program.joining import program_of
from affinelogic.program.program import ONE
from tests.matrices import by_hand, dense, every_row, gate, random_network


def results(layers):
    network = al.Network.from_layers(layers)
    return by_hand(network, every_row(len(network.inputs)))


def test_a_network_is_a_cell_in_a_larger_program():
    xor, builder = program_of(gate("xor").layers), ProgramBuilder(3)
    (first,) = builder.inline(xor, [{1: 1}, {2: 1}])
    (second,) = builder.inline(xor, [first, {ONE: 1, 3: -1}])
    layout = lay_out(builder.program([builder.signal(second, 8, ())]), "float32", 2048)
    assert results(layout.layers) == [[a ^ b ^ c ^ 1] for a, b, c in every_row(3).tolist()]


def test_a_known_bound_replaces_interval_arithmetic_along_a_long_chain():
    builder = ProgramBuilder(2)
    value = spread = builder.relu({1: 5, 2: -3})
    for _ in range(3000):
        value = builder.relu({value: 1, ONE: 1})
    assert [bound[value] for bound in value_bounds(builder.program([value]))] == [3000, 3005]
    builder.bound(spread, 0, 2)
    assert [bound[value] for bound in value_bounds(builder.program([value]))] == [3000, 3002]


@pytest.mark.parametrize("head", ["relu", "identity"])
def test_layers_come_back_as_they_were_written(head):
    network = random_network(5, head=head)
    assert dense(al.Network.from_layers(as_written(program_of(network.layers)))) == dense(network)


def test_a_constant_output_of_a_relu_head_takes_no_unit():
    network = al.Network.from_matrices([[[1, 0], [0, 1]], [[1, 0, 0], [0, 1, 1]]], ["relu", "relu"])
    assert dense(al.Network.from_layers(as_written(program_of(network.layers)))) == dense(network)


def test_columns_whose_hashes_collide_are_not_merged(monkeypatch):
    monkeypatch.setattr(factoring, "_hash_keys", lambda count: np.zeros(count, np.int64))
    builder = ProgramBuilder(2)
    builder.literals |= {1: 2, 2: 4}
    units = [builder.relu({1: 1, 2: weight}) for weight in (1, -1)]
    layout = lay_out(builder.program(units), "float32", 2048)
    assert results(layout.layers) == [[a + b, max(a - b, 0)] for a, b in every_row(2).tolist()]


def test_weights_and_biases_of_twelve_bits_are_split():
    matrices = [[[1, 0, 0], [0, 1, 0], [0, 0, 1]], [[2049, 0], [-3, 0], [-4097, 1]]]
    network = al.Network.from_matrices(matrices, ["relu", "identity"])
    emitted = with_long_weights_split(Emitted(network.layers, None, sparse.eye_array(3, 4, k=1, format="csr")), 2048)
    assert emitted.layers[0].matrix.toarray().T.tolist() == [[1, 0, 0], [0, 1, 0], [1, 0, 0], [0, 0, 1], [0, 0, 1]]
    assert emitted.layers[1].matrix.toarray()[:, 0].tolist() == [1, -3, 2048, -4096, -1]
    assert emitted.units.toarray().argmax(axis=1).tolist() == [1, 2, 1, 0, 3]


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
        x = minimise(costs, start, low, high, arcs, work, plain=bool(seed))
        assert (x[heads] - x[tails] >= arcs[:, 2]).all()
        assert ((low <= x) & (x <= high)).all()
        assert costs @ x == expected if expected is not None else costs @ x <= costs @ start
