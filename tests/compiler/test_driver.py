import ml_dtypes
import numpy as np
import pytest

import affinelogic as al
from affinelogic.api import compilation
from affinelogic.logic.graph import Graph
from tests.circuits import in_two_input_ands, mixed_rows, random_circuit, reference, through_matrices


def assert_exact(network, circuit):
    rows = mixed_rows(len(circuit.inputs))
    assert np.array_equal(through_matrices(network, rows), reference(circuit, rows))


def priority_encoder(width):
    def index(requests):
        result = 0
        for place, request in enumerate(requests):
            result = al.mux(request, place, result)
        return result

    return al.circuit(index, requests=width)


@pytest.mark.parametrize(
    ("source", "optimize", "depth", "units"),
    [
        ("adder:8", None, 2, 23),
        ("adder:32", None, 3, 137),
        ("adder:128", None, 4, 695),
        ("less:32", None, 3, 10),
        ("parity:64", "depth", 2, 64),
        ("parity:64", "size", 6, 12),
        ("popcount:200", None, 5, 33),
        ("majority:101", None, 2, 1),
        ("equal:64", None, 2, 21),
        ("and:500", None, 1, 0),
        ("multiplier:32", None, 8, 1070),
        ("divider:16", None, 31, 1630),
        ("counter:3", None, 2, 7),
        ("counter:24", None, 2, 49),
    ],
)
@pytest.mark.slow
def test_sizes_do_not_slip(source, optimize, depth, units):
    made = compilation(source, optimize=optimize)
    assert_exact(made.network, made.circuit)
    assert made.verdict.status == "proved"
    assert made.network.depth * (made.network.units + 1) <= depth * (units + 1)


@pytest.mark.parametrize("name", ["adder:32", "less:32", "multiplier:12"])
@pytest.mark.slow
def test_two_input_gates_compile_as_well_as_words(name):
    words, gates = al.compile(name), al.compile(in_two_input_ands(al.read(name)))
    assert gates.depth == words.depth
    assert gates.units <= 1.1 * words.units


@pytest.mark.parametrize(
    "function", [lambda a, b: (a * b)[12:], lambda a, b: a * b > 1234567, lambda a, b: (a * b)[6:18] + a]
)
def test_a_product_whose_low_bits_are_dropped_is_still_one_sum(function):
    circuit = al.circuit(function, a=12, b=12)
    made = compilation(circuit)
    assert_exact(made.network, circuit)
    assert made.network.depth <= 9
    assert (made.verdict.status, made.verdict.notes) == ("proved", ())


def test_a_priority_encoder_collapses_to_a_unit_an_input():
    network = al.compile(in_two_input_ands(priority_encoder(32)), optimize="depth")
    assert network.depth == 2
    assert network.units <= 33


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_each_goal_beats_the_default_on_its_measure(seed, monkeypatch):
    monkeypatch.setattr("affinelogic.compiler.rewire.rewiring.ROUND_A_UNIT", 5000)
    circuit = random_circuit(seed, inputs=[9, 24][seed % 2], gates=60, outputs=6)
    default, shallow, small = (al.compile(circuit, optimize=goal) for goal in (None, "depth", "size"))
    for network in (default, shallow, small):
        assert_exact(network, circuit)
    assert shallow.depth <= default.depth
    assert small.units <= default.units


def test_the_same_source_gives_the_same_matrices():
    first, second = (al.compile(random_circuit(5, inputs=12, gates=80)) for _ in range(2))
    assert [x.matrix.toarray().tolist() for x in first.layers] == [x.matrix.toarray().tolist() for x in second.layers]


@pytest.mark.parametrize(
    ("source", "depth"), [("parity:64", 2), ("multiplier:4", 2), ("equal:8", 2), ("popcount:99", 2)]
)
def test_a_greatest_depth_is_met(source, depth):
    network = al.compile(source, max_depth=depth)
    assert network.depth <= depth
    assert_exact(network, al.read(source))


@pytest.mark.parametrize(("source", "depth", "least"), [("xor", 1, 2), ("less:40", 2, 3)])
@pytest.mark.slow
def test_a_depth_out_of_reach_is_refused_with_the_least_reached(source, depth, least):
    with pytest.raises(al.AffineLogicError, match=f"least depth reached is {least}"):
        al.compile(source, max_depth=depth)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"optimize": "speed"}, "depth or size"),
        ({"max_depth": 0}, "1 or more"),
        ({"max_depth": 2.5}, "1 or more"),
        ({"precision": "int4"}, "unknown precision"),
        ({"keep": ["carry"]}, "no signal 'carry'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(al.AffineLogicError, match=message):
        al.compile("xor", **options)


def in_type(network, rows, precision):
    """Round every product and every partial sum to the type, adding the positive terms first."""
    stored = {"int8": np.int8, "bfloat16": ml_dtypes.bfloat16, "float16": np.float16, "float32": np.float16}[precision]
    summed = {"int8": np.int32, "float32": np.float32}.get(precision, stored)

    def rounded(values):
        if precision != "float32":
            return values.astype(stored)
        fraction, exponent = np.frexp(values.astype(np.float32))  # TF32: the fraction of float16, the range of float32
        return np.ldexp(fraction.astype(stored).astype(np.float32), exponent)

    values = rows
    for layer in network.layers:
        bias = layer.bias.astype(summed) if precision == "int8" else rounded(layer.bias).astype(summed)
        weights, inputs = layer.weights.tocsc(), rounded(values).astype(summed)
        values = np.zeros((len(rows), layer.width), summed)
        for unit in range(layer.width):
            stretch = slice(*weights.indptr[unit : unit + 2])
            for weight, source in sorted(
                zip(weights.data[stretch], weights.indices[stretch], strict=True), reverse=True
            ):
                values[:, unit] += inputs[:, source] * rounded(np.array(weight)).astype(summed)
        values = values + bias
        values = np.maximum(values, 0) if layer.activation == "relu" else values
    return values.astype(np.int64)


@pytest.mark.parametrize(
    ("precision", "width"), [("int8", 130), ("bfloat16", 258), ("float16", 2050), ("float32", 2050)]
)
def test_an_and_too_wide_for_one_unit(precision, width):
    rows = np.vstack([np.ones(width, int), 1 - np.eye(width, dtype=int)[[0, width // 2, -1]]])
    one_unit = al.Network.from_matrices([np.array([[1, 0]] * width + [[1 - width, 1]])], ["relu"])
    assert precision not in al.exact_types(one_unit) or precision == "int8"
    network = al.compile(f"and:{width}", precision=precision)
    assert precision in al.exact_types(network)
    assert in_type(network, rows, precision).ravel().tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize("precision", ["int8", "bfloat16", "float16", "float32"])
@pytest.mark.parametrize("source", ["adder:48", "multiplier:9", "majority:301"])
@pytest.mark.usefixtures("without_rewiring")
@pytest.mark.slow
def test_long_carries_are_exact_in_the_real_type(source, precision):
    circuit = al.read(source)
    rows = mixed_rows(len(circuit.inputs), 64)
    half = len(circuit.inputs) // 2
    rows[:32, half : 2 * half] = 1 - rows[:32, :half]  # a + ~a carries all the way, or nearly
    rows[:16, [0, half]] = 1
    network = al.compile(circuit, precision=precision)
    assert network.precision == precision
    assert np.array_equal(in_type(network, rows, precision), reference(circuit, rows))


def test_float64_takes_a_longer_chain_in_one_layer():
    assert al.compile("less:20", precision="float64").depth == 2


def test_a_kept_word_can_be_read_from_the_activations():
    circuit = al.circuit(lambda a, b, c: (a + b).named("total") ^ c, a=3, b=3, c=4)
    network = al.compile(circuit, keep=["total"])
    rows = mixed_rows(10)
    layers = [rows, *(values.after for values in network.trace(rows))]
    readouts = [al.unit_map(network)["signals"][f"total[{bit}]"] for bit in range(4)]
    bits = [layers[r["layer"]][:, r["units"]] @ r["weights"] + r["bias"] for r in readouts]
    assert np.array_equal([1, 2, 4, 8] @ np.array(bits), rows[:, :6] @ [1, 2, 4, 1, 2, 4])


@pytest.mark.parametrize("inputs", [0, 1, 30])
def test_outputs_that_are_constants_inputs_or_repeats(inputs):
    graph = Graph([f"x{i}" for i in range(inputs)])
    some = graph.xor(graph.input_literals)
    literals = [0, 1, some, some ^ 1, some, *graph.input_literals[:1], *(x ^ 1 for x in graph.input_literals[:1])]
    circuit = graph.circuit([f"y{i}" for i in range(len(literals))], literals)
    assert_exact(al.compile(circuit), circuit)


def test_a_network_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr("affinelogic.compiler.portfolio.MOST_UNITS", 100)
    with pytest.raises(al.AffineLogicError, match="limit of 100 units"):
        al.compile("adder:64")


def test_a_circuit_with_no_outputs():
    assert al.compile(Graph("ab").circuit([], []))([[0, 1]]).shape == (1, 0)


@pytest.mark.slow
def test_a_chain_25000_gates_deep():
    graph = Graph([f"x{i}" for i in range(25_001)])
    link = graph.input_literals[0]
    for side in graph.input_literals[1:]:
        link = graph.and_((link ^ 1, side))
    made = compilation(graph.circuit(["y"], [link]))
    assert made.verdict.status == "proved"
    assert made.network.depth <= 7
