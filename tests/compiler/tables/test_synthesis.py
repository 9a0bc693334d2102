import random
import subprocess
import sys

import numpy as np
import pytest

from affinelogic.compiler.tables.synthesis import flat_networks
from affinelogic.logic.truth_table import TruthTable
from tests.circuits import random_circuit, reference


def rows_of(inputs):
    return np.arange(1 << inputs)[:, None] >> np.arange(inputs) & 1


def table_of(values, free=None):
    def columns(bits):
        return tuple(int("".join(str(int(bit)) for bit in column[::-1]), 2) for column in bits.T)

    inputs = tuple(f"x{i}" for i in range(len(values).bit_length() - 1))
    outputs = tuple(f"y{i}" for i in range(values.shape[1]))
    return TruthTable(inputs, outputs, columns(values), () if free is None else columns(free))


def checked(values, free=None, largest=2048, most_units=10_000):
    """The networks for these outputs, once each is shown to be exact and within every bound that it claims."""
    values = np.asarray(values, np.int64).reshape(len(values), -1)
    table = table_of(values, free)
    networks = flat_networks(table, largest, most_units)
    for network in networks:
        current = rows_of(len(table.inputs))
        for layer in network.layers:
            matrix = layer.matrix.toarray()
            current = current @ matrix[:-1, :-1] + matrix[-1, :-1]
            current = np.maximum(current, 0) if layer.activation == "relu" else current
            assert layer.activation == "relu" or layer is network.layers[-1]
            assert (np.abs(current) <= layer.ceilings).all()
            assert max(np.abs(matrix).max(), layer.ceilings.max(initial=0)) <= largest
        assert np.isin(current, (0, 1)).all()
        assert ((current == values) | (False if free is None else free)).all()
        assert (network.inputs, network.outputs) == (table.inputs, table.outputs)
        assert network.units <= most_units
    return networks


def sizes(networks):
    return {network.depth: network.units for network in networks}


def bits_of(numbers, count):
    return numbers[:, None] >> np.arange(count) & 1


def number(bits):
    return bits @ (1 << np.arange(bits.shape[1]))


@pytest.mark.parametrize("function", range(16))
def test_two_inputs_take_one_matrix_exactly_where_the_on_set_is_a_cube(function):
    is_cube = function.bit_count() != 3 and function not in (0b0110, 0b1001)
    assert list(sizes(checked([function >> row & 1 for row in range(4)]))) == [1 if is_cube else 2]


@pytest.mark.parametrize("seed", range(8))
def test_random_circuits(seed):
    inputs = 3 + seed
    assert checked(reference(random_circuit(seed, inputs, outputs=6), rows_of(inputs)))[0].depth <= 2


@pytest.mark.parametrize("seed", range(10))
def test_random_tables_with_dont_cares_in_int8(seed):
    rng = np.random.default_rng(seed)
    shape = 1 << rng.integers(3, 9), rng.integers(1, 5)
    assert checked(rng.random(shape) < rng.uniform(0.2, 0.8), rng.random(shape) < rng.random() / 2, largest=127)


def test_constant_repeated_and_copied_outputs():
    x = rows_of(5)
    hard = x[:, 0] ^ x[:, 1] & x[:, 4]
    assert checked(np.column_stack([0 * hard, hard, x[:, 2], 1 + 0 * hard, hard, 1 - hard, 1 - x[:, 3]]))


def test_no_inputs():
    assert sizes(checked([[1, 0]])) == {1: 0}


def test_a_decoder_is_one_matrix():
    assert sizes(checked(np.eye(32))) == {1: 0}


def test_dont_cares_can_make_a_conjunction():
    assert sizes(checked([0, 1, 1, 1], np.array([[True], [False], [False], [False]]))) == {1: 0}


def test_dont_cares_save_units():
    rng = np.random.default_rng(0)
    values, free = rng.random((128, 2)) < 0.5, rng.random((128, 2)) < 0.7
    assert 3 * sizes(checked(values, free))[2] < 2 * sizes(checked(values))[2]


def test_symmetric_functions_take_a_unit_for_each_breakpoint():
    count = rows_of(9).sum(axis=1)
    assert sizes(checked(count > 4))[2] == 1
    assert sizes(checked((count >= 3) & (count <= 6)))[2] == 2
    assert sizes(checked(bits_of(count, 4)))[2] <= 9


def test_a_comparison_is_found_in_any_order_and_polarity():
    x = (rows_of(12) ^ np.arange(12) % 3 // 2)[:, random.Random(0).sample(range(12), 12)]
    assert sizes(checked(number(x[:, :6]) < number(x[:, 6:]))) == {2: 1}


def test_a_sum_too_long_for_the_precision_is_not_used():
    x = rows_of(10)
    less = number(x[:, :5]) < number(x[:, 5:])
    assert sizes(checked(less, largest=15))[2] > 1


def test_a_parity_beside_other_outputs_keeps_its_breakpoints():
    x = rows_of(12)
    values = np.column_stack([x.sum(axis=1) % 2, np.where(x[:, 0], x[:, 1], x[:, 2]), x[:, 5] & x[:, 11]])
    assert sizes(checked(values))[2] <= 12 + 3


def test_a_product_of_sums_overlaps_under_the_relu_head():
    x = rows_of(12)
    assert sizes(checked((x[:, ::2] | x[:, 1::2]).all(axis=1)))[2] <= 6


def test_sixteen_inputs():
    x = rows_of(16)
    chosen = np.take_along_axis(x, 3 + number(x[:, :3])[:, None], axis=1)[:, 0]
    assert sizes(checked(np.column_stack([chosen, x[:, 11:].all(axis=1)])))[2] <= 9


def test_sizes_do_not_slip():
    x = rows_of(8)
    assert sizes(checked(bits_of(number(x[:, :4]) * number(x[:, 4:]), 8)))[2] <= 64
    irregular = sizes(checked(np.random.default_rng(0).random(256) < 0.5))
    assert irregular[2] <= 27
    assert irregular[3] < irregular[2]


def test_nothing_is_returned_above_most_units():
    assert checked(np.random.default_rng(0).random((1024, 4)) < 0.5, most_units=20) == []


def test_the_same_table_gives_the_same_matrices():
    values = np.random.default_rng(1).random((64, 2)) < 0.5
    first, second = ([layer.matrix.toarray().tolist() for n in checked(values) for layer in n.layers] for _ in range(2))
    assert first == second


def test_a_gate_sized_table_does_not_import_numba():
    program = (
        "import sys; from affinelogic.compiler.tables.synthesis import TruthTable, flat_networks;"
        "assert flat_networks(TruthTable(tuple('abc'), ('s', 'c'), (0x96, 0xCA)), 2048, 100);"
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
