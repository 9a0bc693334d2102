from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import sparse

import affinelogic as al
from affinelogic.logic.graph import Graph
from affinelogic.logic.truth_table import TruthTable
from affinelogic.network.layer import Layer
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.proof.verify import verify
from tests.circuits import random_circuit, reference

NEEDLE = np.random.default_rng(7).integers(0, 2, 60)


def network(*layers, inputs="ab", outputs="y", **details):
    return Network(tuple(Layer.from_weights(*layer) for layer in layers), tuple(inputs), tuple(outputs), **details)


XOR = network(([[1, -1], [-1, 1]], [0, 0], "relu"), ([[1], [1]], [0], "identity"))
A_AND_NOT_B = network(([[1], [-1]], [0], "relu"))


@cache
def adder():
    return al.read("adder:30"), al.compile("adder:30")


def test_the_hand_made_xor_is_xor_and_not_or():
    assert verify(XOR, al.read("xor")).status == "proved"
    verdict = verify(XOR, al.read("or"))
    assert (verdict.status, verdict.counterexample) == ("differs", {"a": 1, "b": 1})
    assert (verdict.network_outputs, verdict.source_outputs) == ({"y": 0}, {"y": 1})


def test_ports_are_paired_by_name_where_the_names_agree():
    by_name = verify(A_AND_NOT_B, al.read("y = ~b & a"))
    by_position = verify(A_AND_NOT_B, al.read("z = ~q & p"))
    assert (by_name.status, by_position.status) == ("proved", "differs")
    assert "by name" in by_name.pairing and "by position" in by_position.pairing


def test_a_rotation_of_inputs_and_outputs_is_undone():
    shifted = network((np.eye(3), [0, 0, 0], "relu"), inputs="bca", outputs="zxy")
    assert verify(shifted, al.read("x = a & a; y = b; z = c")).status == "differs"
    assert verify(shifted, al.read("y = a; z = b; x = c")).status == "proved"


def test_different_port_counts_are_an_error():
    with pytest.raises(al.AffineLogicError, match="has 2 inputs, but the source has 3"):
        verify(XOR, al.read("a ^ b ^ c"))


@pytest.mark.parametrize("padding", [0, 40])
@pytest.mark.parametrize(("kink", "status"), [(-2, "proved"), (-1, "proved"), (0, "differs"), (-3, "differs")])
def test_a_dont_care_may_be_0_or_1_and_nothing_else(kink, status, padding):
    """The network is a + b + kink * (a & b & the padding), and the source is free on that one row."""
    graph = Graph([f"x{i}" for i in range(2 + padding)])
    a, b, *_ = every = graph.input_literals
    free = graph.and_(every)
    circuit = graph.circuit(["y"], [graph.or_([a, b])], dont_cares=np.array([free]))
    first = np.column_stack([[1, 1] + [0] * padding] * 2 + [[1] * len(every)])
    layers = (first, [0, -1, 1 - len(every)], "relu"), ([[1], [-1], [kink + 1]], [0], "identity")
    verdict = verify(network(*layers, inputs=circuit.inputs), circuit)
    assert verdict.status == status
    assert verdict.source_outputs == ({"y": None} if status == "differs" else None)


def test_initial_states_must_agree():
    circuit = replace(al.read("xor"), initial_state=(0,))
    statuses = [verify(replace(XOR, initial_state=state), circuit).status for state in [(0,), (1,), ()]]
    assert statuses == ["proved", "differs", "proved"]
    assert verify(replace(XOR, inputs=("b", "a"), initial_state=(0,)), circuit).status == "differs"


def test_values_beyond_int64_are_exact():
    """The output is a + 2^64 * b, which is a in int64."""
    wrapping = network(([[1, 0], [0, 1 << 32]], [0, 0], "relu"), ([[1], [1 << 32]], [0], "identity"))
    verdict = verify(wrapping, TruthTable(("a", "b"), ("y",), (0b1010,)).to_circuit())
    assert verdict.network_outputs == {"y": 1 << 64}


def test_a_broken_constant_column_is_an_error():
    layer = Layer(sparse.csr_array(np.array([[1, 0], [-1, 1], [0, 1]])), "relu")
    with pytest.raises(al.AffineLogicError, match="last column"):
        verify(replace(A_AND_NOT_B, layers=(layer,)), al.read("a & ~b"))


@pytest.mark.parametrize(("ceilings", "hold"), [([1, 1], True), ([1, 0], False), (None, None)])
def test_ceilings_are_checked(ceilings, hold):
    first = replace(XOR.layers[0], ceilings=ceilings and np.array(ceilings))
    assert verify(replace(XOR, layers=(first, XOR.layers[1])), al.read("xor")).ceilings_hold is hold


def test_every_row_is_tried_up_to_20_inputs():
    names = [f"x{i}" for i in range(17)]
    last_row_only = network((np.ones((17, 1)), [-16], "relu"), inputs=names)
    assert verify(last_row_only, Graph(names).circuit(["y"], [0])).counterexample == dict.fromkeys(names, 1)


def test_a_compiled_network_is_proved_with_its_hints_and_without():
    circuit, compiled = adder()
    hinted, bare = verify(compiled, circuit), verify(replace(compiled, hints=None), circuit)
    assert (hinted.status, hinted.notes, hinted.ceilings_hold) == ("proved", (), True)
    assert "local proofs" in hinted.method
    assert bare.status == "proved" and "solver" in bare.method


def test_a_source_that_is_equivalent_but_not_the_one_compiled_is_proved():
    circuit, compiled = adder()
    graph, carry, bits = Graph(circuit.inputs), 0, []
    for a, b in zip(graph.input_literals[:30], graph.input_literals[30:], strict=True):
        half = graph.and_([graph.or_([a, b]), graph.and_([a, b]) ^ 1])
        bits.append(graph.mux(half, carry ^ 1, carry))
        carry = graph.mux(half, carry, a)
    assert verify(compiled, graph.circuit(circuit.outputs, [*bits, carry])).status == "proved"


@pytest.mark.parametrize("hints", [True, False])
def test_a_source_that_differs_on_one_row_in_2_to_the_60(hints):
    circuit, compiled = adder()
    graph = Graph(circuit.inputs)
    bits, carry = [], 0
    for a, b in zip(graph.input_literals[:30], graph.input_literals[30:], strict=True):
        bits.append(graph.xor([a, b, carry]))
        carry = graph.majority(a, b, carry)
    bits[17] = graph.xor([bits[17], graph.and_((np.array(graph.input_literals) ^ 1 ^ NEEDLE).tolist())])
    verdict = verify(
        compiled if hints else replace(compiled, hints=None), graph.circuit(circuit.outputs, [*bits, carry])
    )
    assert list(verdict.counterexample.values()) == NEEDLE.tolist()


def test_one_changed_weight_that_shows_on_one_row_in_2_to_the_60():
    graph = Graph([f"x{i}" for i in range(60)])
    needle = graph.and_((np.array(graph.input_literals) ^ 1 ^ NEEDLE).tolist())
    circuit = graph.circuit(["y", "z"], [graph.xor([2, 4]), needle])
    compiled = al.compile(circuit)
    matrix = compiled.layers[-1].matrix.toarray()
    matrix[matrix[:, 1].argmax(), 0] += 1
    head = replace(compiled.layers[-1], matrix=sparse.csr_array(matrix))
    stages = []
    verdict = verify(replace(compiled, layers=(*compiled.layers[:-1], head)), circuit, progress=stages.append)
    assert list(verdict.counterexample.values()) == NEEDLE.tolist()
    assert stages[-1] == "following a false hint"


def test_running_out_of_time_is_undecided():
    circuit = random_circuit(0, inputs=40, gates=60)
    verdict = verify(replace(al.compile(circuit), hints=None), circuit, timeout=1e-9)
    assert verdict.status == "undecided"
    assert "rows tried" in verdict.method


def test_a_counterexample_has_both_sides_outputs():
    circuit, other = (random_circuit(seed, inputs=30) for seed in (1, 2))
    verdict = verify(al.compile(circuit), other)
    row = [list(verdict.counterexample.values())]
    assert list(verdict.network_outputs.values()) == reference(circuit, row)[0].tolist()
    assert list(verdict.source_outputs.values()) == reference(other, row)[0].tolist()


def sigmoid_of_sum(inputs, bias):
    names = tuple(f"x{i}" for i in range(inputs))
    return Mlp((np.full((inputs, 1), 2.0),), (np.array([bias]),), ("sigmoid",), names, ("y",))


def test_real_outputs_are_read_by_a_threshold():
    mlp = sigmoid_of_sum(2, -1.0)  # 0.27, 0.73 and 0.95
    assert verify(mlp, al.read("or")).status == "thresholded"
    assert verify(mlp, al.read("or"), threshold=0.8).status == "differs"
    assert verify(mlp, al.read("and"), threshold=0.8).status == "thresholded"


def test_integer_outputs_are_read_by_a_threshold_only_on_request():
    total = network(([[1], [1]], [0], "identity"))
    assert verify(total, al.read("or")).network_outputs == {"y": 2}
    assert verify(total, al.read("or"), threshold=0.5).status == "thresholded"
    assert verify(total, al.read("and"), threshold=1).status == "thresholded"
    assert verify(XOR, al.read("xor"), threshold=0.5).status == "proved"


def test_real_weights_with_many_inputs_are_only_sampled():
    assert verify(sigmoid_of_sum(30, -59.0), al.read("and:30")).status == "undecided"


def test_a_verdict_is_true_only_if_proved():
    assert al.verify(al.compile("xor"), "a ^ b")
    assert not al.verify(al.compile("xor"), "a | b")
