import numpy as np
import pytest

import affinelogic as al
from affinelogic.compiler.resynthesis.sweeping import sweep
from affinelogic.logic.graph import Graph
from affinelogic.logic.truth_table import all_rows
from affinelogic.proof.hints.rewrites import check_rewrite
from affinelogic.proof.limits import Deadline
from tests.circuits import random_circuit, reference


def test_a_factored_form_and_its_expansion_become_one_gate():
    graph = Graph("abc")
    a, b, c = graph.input_literals
    both = graph.and_((a, graph.or_((b, c)))), graph.or_((graph.and_((a, b)), graph.and_((a, c))))
    (rewrite,) = sweep(graph.circuit(["x", "y"], both))
    assert len(set(rewrite.circuit.output_literals.tolist())) == 1


def test_gates_that_differ_on_one_row_in_a_trillion_stay_apart():
    graph = Graph([f"x{i}" for i in range(42)])
    a, b, *rest = graph.input_literals
    usual, rare = graph.and_((a, b)), graph.and_([x ^ i % 2 for i, x in enumerate(rest)])
    assert sweep(graph.circuit(["x", "y"], [usual, graph.or_((usual, rare))])) == []


@pytest.mark.parametrize("seed", range(5))
def test_random_circuits_keep_their_function(seed):
    circuit = random_circuit(seed, inputs=5, gates=120, outputs=20)
    (rewrite,) = sweep(circuit)
    assert np.array_equal(reference(rewrite.circuit, all_rows(5)), reference(circuit, all_rows(5)))
    assert check_rewrite(circuit, rewrite, Deadline())


@pytest.mark.usefixtures("without_rewiring")
@pytest.mark.slow
def test_two_copies_of_a_function_cost_what_one_does():
    def rounds(graph, xs):
        for _ in range(6):
            xs = [graph.mux(xs[i - 1], xs[i - 3], xs[i - 7] ^ 1) for i in range(len(xs))]
        return xs

    graph = Graph([f"x{i}" for i in range(24)])
    xs = graph.input_literals
    first = rounds(graph, xs)
    disguised = [graph.and_((x, graph.or_((x, xs[i - 1] ^ 1, xs[i - 2], xs[i - 5])))) for i, x in enumerate(xs)]
    outputs = [f"y{i}" for i in range(48)]
    single, double = graph.circuit(outputs, first * 2), graph.circuit(outputs, first + rounds(graph, disguised))
    assert al.compile(double).units <= 1.1 * al.compile(single).units
