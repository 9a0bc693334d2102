from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import affinelogic as al
from affinelogic.jit import compiled
from affinelogic.network.runtime import evaluator, factoring
from affinelogic.network.runtime.kernels import LANES, Scratch, run_blocks, run_rows
from affinelogic.network.runtime.plan import plan_of
from tests.circuits import random_circuit, reference
from tests.matrices import augmented, by_hand, every_row, gate


@pytest.fixture(autouse=True)
def plan_at_once(monkeypatch):
    for name in ("_PLAN_AFTER_ROWS", "_NUMBA_WORK"):
        monkeypatch.setattr(evaluator, name, 0)
    monkeypatch.setattr(evaluator, "_THREAD_WORK", 1)


@pytest.fixture
def kernels_only(monkeypatch):
    monkeypatch.delattr(evaluator.Evaluator, "_by_products")


@pytest.fixture
def products_only(monkeypatch):
    monkeypatch.setattr(evaluator, "plan_of", lambda layers: None)


def repetitive_network(seed):
    """Layers of low rank, with pass-throughs and empty units; the head tests each unit against a threshold."""
    rng = np.random.default_rng(seed)
    matrices = []
    for inputs in (12, 24):
        readouts = np.eye(6, dtype=int)[rng.integers(6, size=inputs)] * rng.integers(-2, 3, (inputs, 1))
        sums = readouts @ rng.integers(-1, 2, (6, 12)) + (rng.random((inputs, 12)) < 0.02)
        weights = sums[:, rng.integers(12, size=21)] * rng.integers(-2, 3, 21)
        bias = np.append(rng.integers(-2, 3, 21), [0, 0, 0])
        matrices.append(augmented(np.hstack([weights, np.eye(inputs, 3, dtype=int)]), bias))
    return thresholded(matrices, 2)


def thresholded(matrices, bound):
    """The network followed by [unit > bound], so that its outputs are bits."""
    each = np.eye(len(matrices[-1][0]) - 1, dtype=int)
    ones = np.ones(len(each), int)
    ends = [augmented(each, -bound * ones), augmented(-each, ones), augmented(-each, ones)]
    return al.Network.from_matrices([*matrices, *ends])


def in_blocks(network, rows, lane_type=np.int16):
    plan, results = plan_of(network.layers), np.zeros((len(network.outputs), len(rows)), np.uint8)
    scratch = Scratch.of(plan, len(network.inputs), LANES, lane_type)
    sound = compiled(run_blocks)(plan, evaluator._whole_blocks(rows, LANES), results, 0, len(rows), scratch)
    return results.T.tolist() if sound else None


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("count", [3, 300])
def test_plans_agree_with_the_matrices(seed, count, kernels_only):
    network, rows = repetitive_network(seed), np.random.default_rng(seed).integers(0, 2, (count, 12))
    assert network(rows).tolist() == by_hand(network, rows)


@pytest.mark.parametrize("layout", [np.float32, np.bool_, np.asfortranarray, lambda rows: rows[::-1]])
def test_compiled_networks_agree_with_their_circuits_on_any_array(layout, kernels_only):
    circuit = random_circuit(3, inputs=21, gates=60)
    rows = layout(np.random.default_rng(0).integers(0, 2, (5000, 21), np.uint8))
    assert np.array_equal(al.compile(circuit)(rows), reference(circuit, rows))


def test_repetition_is_worked_out_once():
    parity = al.Network.from_matrices([augmented(np.ones((64, 64), int), -np.arange(64))], ["relu"])
    assert len(plan_of(parity.layers).operations) == 21 + 64
    copies = al.Network.from_matrices([np.eye(9, dtype=int)] * 5)
    assert len(plan_of(copies.layers).operations) == 0
    assert copies(every_row(8)).tolist() == every_row(8).tolist()


def test_parts_that_long_sums_share_are_worked_out_once():
    rows = every_row(8).astype(int)
    decoder = al.Network.from_matrices([augmented(2 * rows.T - 1, 1 - rows.sum(axis=1))], ["relu"])
    assert len(plan_of(decoder.layers).operations) == 8 + 8 + 256
    assert np.array_equal(decoder(rows), np.eye(256))


def test_a_collision_of_hashes_merges_nothing(monkeypatch):
    monkeypatch.setattr(factoring, "_hash_keys", lambda count: np.zeros(count, np.int64))
    network, rows = repetitive_network(0), every_row(12)[::37]
    assert in_blocks(network, rows) == by_hand(network, rows)


def test_a_partial_sum_may_leave_16_bits():
    weights = np.array([[30_001, 30_002, 30_003, 30_004, 30_005, -30_000, -30_000, -30_000, -30_000, -30_000]]).T
    rows = np.tile(every_row(5), 2)
    network = thresholded([augmented(weights, [0])], 7)
    assert in_blocks(network, rows) == by_hand(network, rows)


@pytest.mark.parametrize("weight", [2**14, 2**15, 2**16, 2**28, 2**40])
@pytest.mark.parametrize("count", [4, 64])
def test_false_ceilings_cause_no_overflow(weight, count):
    network = thresholded([augmented([[weight], [weight]], [0]), augmented([[16]], [0])], weight)
    layers = tuple(replace(layer, ceilings=np.ones(layer.width, np.int64)) for layer in network.layers)
    rows = np.tile(every_row(2), (count // 4, 1))
    assert replace(network, layers=layers)(rows).tolist() == by_hand(network, rows)
    assert in_blocks(thresholded([augmented([[2**14], [2**14]], [0])], 0), rows) is None


def test_outputs_that_are_not_bits_are_kept_whole():
    network = al.Network.from_matrices([augmented([[256, -1], [1, 0]], [0, 0])])
    for rows in (every_row(2), np.tile(every_row(2), (99, 1))):
        assert network(rows).tolist() == by_hand(network, rows)


@pytest.mark.parametrize(("dtype", "value"), [(np.int64, 257), (np.uint8, 2), (np.uint8, 128)])
def test_a_bad_row_in_a_large_batch_is_named_and_costs_later_calls_nothing(dtype, value, kernels_only):
    network, rows = gate("xor"), np.zeros((9000, 2), dtype)
    rows[8765, 1] = value
    for _ in range(3):
        with pytest.raises(al.AffineLogicError, match=f"b is {value} in row 8765"):
            network(rows)
    assert not network(rows[:8000]).any()


def test_stepping_is_one_kernel_call(monkeypatch):
    calls = []
    monkeypatch.setattr(evaluator, "compiled", lambda function: calls.append(function) or compiled(function))
    signals = np.random.default_rng(0).integers(0, 2, (2000, 1))
    results = al.compile("counter:4").run(signals, [1, 0, 1, 0])
    assert (results[:, 1:] @ [1, 2, 4, 8]).tolist() == ((5 + signals.cumsum()) % 16).tolist()
    assert calls == [run_rows]


def test_networks_without_inputs_or_outputs():
    constant = al.Network.from_matrices([[[1, 0, 1]]])
    assert constant(np.zeros((40, 0))).tolist() == [[1, 0]] * 40
    silent = al.Network.from_matrices([sparse.csr_array([[0], [1]])])
    assert silent(np.ones((40, 1))).shape == (40, 0)


@pytest.mark.parametrize("count", [1, 3000])
def test_products_agree_with_the_matrices(count, products_only):
    mixed = augmented(np.random.default_rng(0).integers(-2, 3, (12, 100)), np.arange(100) % 5)
    rows = np.random.default_rng(1).integers(0, 2, (count, 12))
    for network in (repetitive_network(0), al.Network.from_matrices([mixed])):
        assert network(rows).tolist() == by_hand(network, rows)


def test_products_past_53_bits_stay_exact(products_only):
    network = al.Network.from_matrices([augmented([[2**30 + 1]], [0]), augmented([[2**30 + 1]], [0])])
    assert network([[0], [1]]).tolist() == [[0], [(2**30 + 1) ** 2]]


def test_a_small_job_loads_no_kernel_even_if_numba_is_imported(monkeypatch):
    compiled(run_rows)
    monkeypatch.undo()
    monkeypatch.setattr(evaluator.Evaluator, "_work_in_process", 0)
    monkeypatch.delattr(evaluator, "compiled")
    network, rows = repetitive_network(0), every_row(12)
    assert network(rows).tolist() == by_hand(network, rows)
