import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import affinelogic as al
from affinelogic.network.precision import fits
from tests.matrices import GATES, augmented, by_hand, counter, every_row, gate, random_network, wide_and

HEADS = st.sampled_from(["relu", "identity"])


def check_ceilings(network):
    for layer, values in zip(network.layers, network.trace(every_row(len(network.inputs))), strict=True):
        assert layer.ceilings is None or ((values.after >= 0) & (values.after <= layer.ceilings)).all()


def step_gate(weights, bias, inputs, output):
    return al.Network.from_matrices(
        [augmented([[w] for w in weights], [bias])], ["step"], inputs=inputs, outputs=[output]
    )


def test_xor_from_or_and_nand_has_two_matrices():
    xor = al.wire(gate("and", ["p", "q"]), gate("or", output="p"), gate("nand", output="q"))
    assert (xor.inputs, xor.outputs, xor.depth, xor.units) == (("a", "b"), ("y",), 2, 2)
    assert xor(every_row(2)).tolist() == [[0], [1], [1], [0]]
    assert (al.parallel(gate("or"), gate("nand")) >> gate("and")).depth == 2


def test_the_counter_from_gates():
    ports = ["signal", "count"]
    network = al.wire(gate("and", ports, "carry"), gate("xor", ports, "next"), initial_state=[0])
    assert network.depth == 2
    assert network.run([[1], [1], [0], [1]]).tolist() == [[0, 1], [1, 0], [0, 0], [0, 1]]


@given(st.data())
def test_random_wirings_agree_with_python(data):
    rows = every_row(3)
    values, parts = dict(zip("abc", rows.T.astype(int), strict=True)), []
    for index in range(data.draw(st.integers(1, 7))):
        name = data.draw(st.sampled_from(sorted(GATES)))
        reads = data.draw(st.permutations(sorted(values)))[: 1 if name == "not" else 2]
        parts.append(gate(name, reads, f"s{index}"))
        values[f"s{index}"] = GATES[name][2](*(values[read] for read in reads))
    outputs = data.draw(st.lists(st.sampled_from(sorted(values)), min_size=1, unique=True))
    network = al.wire(*reversed(parts), inputs=["a", "b", "c"], outputs=outputs)
    assert by_hand(network, rows) == np.column_stack([values[name] for name in outputs]).tolist()
    assert network.layers[-1].ceilings.max() <= 1
    check_ceilings(network)


@given(st.integers(0, 99), HEADS, HEADS)
def test_networks_with_any_integer_outputs_compose_exactly(seed, first_head, second_head):
    short, long = random_network(seed, (2, 3), first_head), random_network(seed, (2, 3, 3, 2), second_head)
    last, rows = random_network(seed, (5, 2, 2)), every_row(4)
    between = [p + q for p, q in zip(by_hand(short, rows[:, :2]), by_hand(long, rows[:, 2:]), strict=True)]
    beside = al.parallel(short, long)
    assert by_hand(beside, rows) == between
    assert by_hand(beside >> last, rows) == by_hand(last, between)
    check_ceilings(beside >> last)


def test_a_part_is_padded_on_its_narrower_side():
    decoder = al.Network.from_matrices([augmented([[1, -1] * 5], [0, 1] * 5)], ["relu"])
    deep = al.series(*[gate("not") >> wide_and(1)] * 4)
    assert al.parallel(decoder, deep).units == deep.units + deep.depth - 1


def test_operands_that_are_early_wait_as_one_sum():
    late = al.series(*[gate("not") >> wide_and(1)] * 4).renamed(["p"], ["h"])
    network = al.wire(late, wide_and(8))
    assert (network.depth, network.units) == (5, 4 + 4)
    assert by_hand(network, every_row(8)) == [[0]] * 255 + [[1]]


def test_a_part_does_not_wait_for_the_pass_throughs_of_another():
    slow = al.series(*[gate("not") >> wide_and(1)] * 4)
    padded = al.parallel(gate("and"), slow).renamed(["a", "b", "c"], ["p", "q"])
    network = al.wire(padded, slow.renamed(["p"], ["y"]), outputs=["y"])
    assert network.depth == 5
    assert by_hand(network, every_row(3)) == [[0]] * 6 + [[1]] * 2


def test_a_series_is_its_parts_in_turn_on_real_inputs():
    first, second = random_network(1, (3, 4, 4, 2)), random_network(2, (2, 3, 3, 1))
    rows = np.random.default_rng(0).integers(-9, 9, (50, 3)) / 4
    assert np.array_equal((first >> second)(rows, real=True), second(first(rows, real=True), real=True))


def test_values_with_no_known_bound_wait_in_two_units():
    wild = al.Network.from_matrices([augmented([[2**61], [-(2**61)]] * 12, [0])])
    network = al.parallel(wild, gate("xor"))
    assert by_hand(network, np.eye(26)[[0, 1, 25]]) == [[2**61, 0], [-(2**61), 0], [0, 1]]


def test_repeated_names_are_numbered_and_words_stay_words():
    word = gate("xor", ["a[0]", "a[1]"])
    network = al.parallel(word, word, gate("not", ["b"], "y_2"))
    assert network.inputs == ("a[0]", "a[1]", "a_2[0]", "a_2[1]", "b")
    assert network.outputs == ("y", "y_3", "y_2")


def test_step_perceptrons_compose_with_step_pass_throughs():
    parts = step_gate([5, 5], -2, ["a", "b"], "p"), step_gate([-2, -2], 3, ["a", "b"], "q")
    network = al.wire(*parts, step_gate([5, 5], -7, ["p", "q"], "y"), outputs=["y", "a"])
    assert network.activations == ("step", "step")
    assert network(every_row(2)).tolist() == [[0, 0], [1, 0], [1, 1], [0, 1]]
    assert (parts[0] >> gate("not") >> wide_and(1)).activations == ("step", "relu")


def test_steps_that_would_share_a_layer_with_relus_become_relus():
    network = al.wire(step_gate([5, 5], -2, ["a", "b"], "p"), gate("and"))
    assert "step" not in network.activations
    assert by_hand(network, every_row(2)) == [[0, 0], [1, 0], [1, 0], [1, 1]]


def test_counters_in_series_keep_their_states():
    two_bits = counter() >> counter()
    assert (two_bits.inputs, two_bits.initial_state) == (("signal", "count", "count_2"), (0, 0))
    assert (two_bits.run(np.ones((6, 1)))[:, 1:] @ [1, 2]).tolist() == [1, 2, 3, 0, 1, 2]


def test_unrolling_does_the_steps_at_once():
    unrolled = al.unroll(counter(), 3)
    assert unrolled.inputs == ("signal@0", "signal@1", "signal@2", "count")
    assert (unrolled.depth, unrolled.initial_state) == (4, (0,))
    for *signals, start in every_row(4).tolist():
        totals = np.cumsum([start, *signals])
        assert unrolled([*signals, start]).tolist() == [*np.diff(totals // 2), totals[-1] % 2]
    check_ceilings(unrolled)


def test_a_head_keeps_its_layer_where_folding_would_break_the_precision():
    def scaled(weight, precision):
        matrices = [augmented([[1, 1]], [0, 0]), augmented([[weight], [1 - weight]], [0])]
        first = al.Network.from_matrices(matrices, precision=precision)
        return first >> al.Network.from_matrices([augmented([[-weight]], [1])], ["relu"], precision=precision)

    assert scaled(100, "float64").depth == 2
    narrow = scaled(100, "int8")
    assert (narrow.depth, narrow.precision, fits(narrow, "int8")) == (3, "int8", True)
    assert narrow([[0], [1]]).tolist() == [[1], [0]]


def test_compiled_parts_keep_their_precision_and_lose_their_hints():
    network = al.compile("adder:16", precision="bfloat16") >> al.compile("parity:17", precision="bfloat16")
    assert (network.precision, fits(network, "bfloat16"), network.hints) == ("bfloat16", True, None)
    a, b = 54321, 43210
    assert network([(a | b << 16) >> bit & 1 for bit in range(32)]).tolist() == [(a + b).bit_count() % 2]


@pytest.mark.parametrize(
    ("compose", "message"),
    [
        (lambda: gate("xor") >> gate("and"), r"1 output \(y\), but network 2 has 2 inputs \(a, b\)"),
        (lambda: al.wire(gate("xor"), gate("and")), "networks 1 and 2 both drive y"),
        (lambda: al.wire(gate("not", ["p"], "q"), gate("not", ["q"], "p")), "loop: (p -> q -> p|q -> p -> q)"),
        (lambda: al.wire(gate("xor"), inputs=["a"]), "nothing drives b"),
        (lambda: al.wire(gate("xor"), inputs=["a", "b", "y"]), "y can't be both"),
        (lambda: al.wire(gate("xor"), outputs=["z"]), "no network drives z"),
        (lambda: al.parallel([gate("xor")]), "each as its own argument"),
        (lambda: al.series(), "one or more"),
        (lambda: al.unroll(counter(), 0), "from 1 to"),
        (lambda: al.unroll(counter(), 9999), "the limit is"),
        (lambda: al.series(*[al.Network.from_matrices([[[2**40, 0], [0, 1]]])] * 2), "not be exact in float64"),
    ],
)
def test_mistakes_are_named(compose, message):
    with pytest.raises(al.AffineLogicError, match=message):
        compose()
