import itertools
import random
import signal

import numpy as np
import pytest

import affinelogic as al
from affinelogic.logic.truth_table import TruthTable
from affinelogic.search.budget import Budget
from affinelogic.search.minimal import at_once, minimal
from affinelogic.search.problem import Constraints, Target
from affinelogic.search.search import Search


def table(inputs, *columns, dont_cares=()):
    return TruthTable(tuple("abcdefghi"[:inputs]), tuple(f"y{k}" for k in range(len(columns))), columns, dont_cares)


def dense(network):
    return [layer.matrix.toarray() for layer in network.layers]


def assert_exact(network, function):
    """By plain matrix products, on every row."""
    for row in range(1 << len(function.inputs)):
        values = np.array([*(row >> i & 1 for i in range(len(function.inputs))), 1])
        for matrix, layer in zip(dense(network), network.layers, strict=True):
            values = np.maximum(values @ matrix, 0) if layer.activation == "relu" else values @ matrix
        for k, column in enumerate(function.columns):
            free = function.dont_cares and function.dont_cares[k] >> row & 1
            assert values[k] in ((0, 1) if free else (column >> row & 1,))


def size(network):
    return network.depth, network.units, network.nonzeros


HAND_MADE = {"and": (1, 0, 3), "nor": (1, 0, 3), "or": (2, 1, 5), "nand": (2, 1, 5), "xor": (2, 2, 6)}
HAND_MADE |= {"xnor": (2, 2, 7), "not": (1, 0, 2), "counter": (2, 2, 8)}


@pytest.mark.parametrize("name", HAND_MADE)
def test_gates_match_the_hand_made_networks(name):
    found = al.minimal(name)
    assert size(found.network) == HAND_MADE[name]
    assert (found.claim, found.fewest_nonzeros) == ("minimal over all real weights", True)
    assert found.network.initial_state == al.read(name).initial_state
    assert_exact(found.network, TruthTable.of(al.read(name)))


def test_the_search_and_the_census_agree_on_all_functions_of_two_inputs():
    for column in range(16):
        searched, listed = minimal(table(2, column)), at_once(table(2, column))
        assert_exact(searched.network, table(2, column))
        assert size(searched.network) == size(listed.network)
        assert searched.network.activations == listed.network.activations
        assert searched.reasons == listed.reasons


@pytest.mark.parametrize(
    ("name", "head", "units"),
    [
        ("parity:4", "linear", 3),
        ("majority:5", "linear", 2),
        ("majority:5", "relu", 1),
        ("mux", "relu", 2),
        ("full_adder", "linear", 3),
    ],
)
def test_known_widths(name, head, units):
    found = al.minimal(name, head=head)
    assert (found.network.units, found.lower_bound, found.status) == (units, units, "minimal")
    assert found.network.activations[-1] == {"linear": "identity", "relu": "relu"}[head]
    assert_exact(found.network, TruthTable.of(al.read(name)))


def test_dont_cares_cost_as_much_as_the_best_way_to_fill_them():
    generator = random.Random(1)
    for _ in range(5):
        column, free = generator.getrandbits(16), generator.getrandbits(16) & generator.getrandbits(16)
        function = table(4, column, dont_cares=(free,))
        searched, listed = minimal(function), at_once(function)
        assert size(searched.network)[:2] == size(listed.network)[:2]
        assert_exact(searched.network, function)
        assert_exact(listed.network, function)


def test_xor_with_one_unit_is_impossible():
    found = al.minimal("xor", width=1)
    assert (found.status, found.network, found.lower_bound, found.proved) == ("impossible", None, 2, True)
    assert "raising a turns y on in one row and off in another" in found.reasons[-1]


@pytest.mark.parametrize(
    ("name", "constraints", "reason"),
    [
        ("or", {"depth": 1}, "conjunctions of literals"),
        ("and", {"depth": 1, "head": "linear"}, "only constants and literals"),
        ("and", {"depth": 1, "bias": False}, "One matrix can't"),
        ("nand", {"bias": False}, "where all inputs are 0"),
        ("parity:3", {"width": 2}, "No network with 2 hidden units"),
        ("p = a; q = b; r = a & b", {"width": 2, "head": "linear"}, "at most 2 independent outputs, and there are 3"),
    ],
)
def test_impossible_requests_say_why(name, constraints, reason):
    found = al.minimal(name, **constraints)
    assert (found.status, found.network) == ("impossible", None)
    assert reason in found.reasons[-1]


def test_constraints_are_kept_and_change_the_claim():
    unbiased, small = al.minimal("and", bias=False), al.minimal("and:3", max_weight=1)
    assert unbiased.claim == "minimal under your constraints (no biases)"
    assert size(unbiased.network)[:2] == (2, 2)
    assert not any(matrix[-1, :-1].any() for matrix in dense(unbiased.network))
    assert (small.status, small.network.depth) == ("constrained", 2)
    assert max(abs(matrix).max() for matrix in dense(small.network)) == 1
    assert_exact(unbiased.network, table(2, 0x8))
    assert_exact(small.network, table(3, 0x80))


def test_a_third_matrix_saves_no_unit_on_xor():
    found = al.minimal("xor", depth=3, timeout=20)
    assert (found.status, found.network.depth, found.network.units) == ("constrained", 3, 3)
    assert_exact(found.network, table(2, 0x6))


def shape_of(first, second):
    """A network of one hidden layer, without the order and the scale of its units."""
    factors = np.gcd.reduce(first, axis=0)
    units = zip(map(tuple, (first // factors).T), second[:-1] * factors, strict=True)
    return frozenset(units), second[-1]


def test_all_lists_just_the_xor_networks_that_brute_force_finds():
    weights = range(-2, 3)
    rows = np.array([[0, 0, 1], [1, 0, 1], [0, 1, 1], [1, 1, 1]])
    units, readouts = (
        np.array(list(itertools.product(weights, repeat=3))),
        np.array(list(itertools.product(weights, repeat=3))),
    )
    values = np.maximum(units @ rows.T, 0)
    expected = set()
    for p, q, constant in readouts:
        for i, j in np.argwhere((p * values[:, None] + q * values + constant == [0, 1, 1, 0]).all(axis=2)):
            expected.add(shape_of(units[[i, j]].T, np.array([p, q, constant])))
    found = al.minimal("xor", all=True)
    listed = [shape_of(first[:, :-1], second[:, 0]) for first, second in map(dense, found.solutions)]
    assert (set(listed), len(listed)) == (expected, len(expected))
    assert shape_of(np.array([[1, 1], [1, 1], [0, -1]]), np.array([1, -2, 0])) in listed
    assert listed[0] == shape_of(np.array([[1, -1], [-1, 1], [0, 0]]), np.array([1, 1, 0]))
    assert f"exactly {len(expected)} solutions" in found.reasons[-1]


def test_thorough_proves_nonzeros_and_weights():
    found = al.minimal("a ^ (b & c)", head="linear", thorough=True)
    assert (found.fewest_nonzeros, found.smallest_weights) == (True, True)
    assert_exact(found.network, table(3, 0x6A))


@pytest.mark.parametrize("constraints", [{}, {"bias": False}, {"depth": 4}, {"head": "relu"}])
def test_a_network_exists_from_the_first_moment(constraints):
    generator = random.Random(2)
    function = table(6, *(generator.getrandbits(64) & ~1 for _ in range(2)), dont_cares=(generator.getrandbits(64), 0))
    found = minimal(function, timeout=0, **constraints)
    assert (found.status, found.proved, found.fewest_nonzeros) == ("best", False, False)
    assert found.claim.startswith(f"best found, at least {found.lower_bound} hidden units needed")
    assert_exact(found.network, function)


def test_only_exact_suggestions_are_taken(monkeypatch):
    def sawtooth(*readout):
        corners = [[1] * len(readout) + [0]] * 6 + [[-k for k in range(len(readout))] + [1]]
        return al.Network.from_matrices([corners, [[v, 0] for v in readout] + [[0, 1]]], ["relu", "identity"])

    monkeypatch.setattr("affinelogic.search.search.UNAIDED", 0)
    budget = Budget(effort=1)
    search = Search(Target.of(TruthTable.of(al.read("parity:6"))), Constraints(), budget)
    search.suggest = lambda: [sawtooth(1, -2, 2), sawtooth(1, -2, 2, -2, 2, -2)]
    search.narrow()
    assert (search.status, search.found().network.units) == ("best", 6)


def test_no_time_and_no_network_is_undecided_not_impossible():
    found = al.minimal("parity:5", width=4, timeout=0)
    assert (found.status, found.network, found.proved) == ("undecided", None, False)


def test_ctrl_c_returns_the_best_so_far():
    bounds, handler = [], signal.signal(signal.SIGINT, signal.default_int_handler)

    def interrupt(text):
        bounds.append(text)
        if len(bounds) == 2:
            signal.raise_signal(signal.SIGINT)

    found = al.minimal("parity:6", progress=interrupt)
    assert signal.signal(signal.SIGINT, handler) is signal.default_int_handler
    assert bounds[0].startswith("at least 2 hidden units, best found")
    assert found.status == "best"
    assert any("interrupted" in reason for reason in found.reasons)
    assert_exact(found.network, TruthTable.of(al.read("parity:6")))


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("adder:32", {}, "64 inputs; `compile`"),
        ("xor", {"head": "tanh"}, "linear or relu"),
        ("xor", {"timeout": float("nan")}, "time-out"),
        ("xor", {"max_weight": 0}, "bound on weights"),
        ("xor", {"width": 1.5}, "width"),
        ("xor", {"depth": 9}, "depth"),
    ],
)
def test_bad_requests(source, options, message):
    with pytest.raises(al.AffineLogicError, match=message):
        al.minimal(source, **options)


def test_at_once_takes_tiny_adders_the_same_way_every_time():
    adder = TruthTable.of(al.read("full_adder"))
    first, again = at_once(adder), at_once(adder)
    assert (first.status, first.network.units) == ("minimal", 3)
    assert [matrix.tolist() for matrix in dense(first.network)] == [matrix.tolist() for matrix in dense(again.network)]
    assert_exact(first.network, adder)
    assert at_once(table(5, 0x96696996)) is None
