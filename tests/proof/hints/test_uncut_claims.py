"""The claims of a rewrite that have no cut, and are proved over the inputs by SAT."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from affinelogic.compiler.rewriter import Rewriter
from affinelogic.logic.circuit import Op
from affinelogic.logic.graph import Gate, Graph, gates_of
from affinelogic.logic.truth_table import all_rows
from affinelogic.proof.hints.claims import FalseHint
from affinelogic.proof.hints.rewrites import check_rewrite
from affinelogic.proof.limits import Deadline
from affinelogic.proof.solvers.tseitin import GateSolver
from tests.circuits import KINDS, random_circuit, reference


@pytest.mark.parametrize("seed", range(6))
def test_the_solver_tells_literals_apart_exactly_where_their_tables_differ(seed):
    circuit = random_circuit(seed, inputs=4, gates=25, kinds=[kind for kind in KINDS if kind != "sum_bit"])
    literals = np.arange(2 * circuit.node_count)
    tables = reference(replace(circuit, output_literals=literals), all_rows(4))
    solver = GateSolver(gates_of(circuit))
    for a, b in combinations(literals.tolist(), 2):
        assert solver.differ(a, b, 1000) == (tables[:, a] != tables[:, b]).any()
        if (tables[:, a] != tables[:, b]).any():
            row = sum(1 << node - 1 for node in solver.true_nodes() if 0 < node <= 4)
            assert tables[row, a] != tables[row, b]


def test_a_wide_parity_equals_its_chain():
    graph = Graph("abcdefg")
    chain = 0
    for x in graph.input_literals:
        chain = graph.xor((chain, x))
    whole, short = graph.xor(graph.input_literals), graph.xor(graph.input_literals[1:])
    solver = GateSolver(graph.gates)
    assert (solver.differ(chain, whole, 1000), solver.differ(chain, short, 1000)) == (False, True)


def test_an_input_stays_free_whatever_op_it_is_given():
    assert GateSolver([Gate(Op.FALSE, (), ()), Gate(Op.AND, (), ())]).differ(2, 1, 1000)


def with_absorption(negated):
    """a & (a | b ^ c), claimed without a cut to be a, or its negation."""
    graph = Graph("abc")
    a, b, c = graph.input_literals
    circuit = graph.circuit(["y"], [y := graph.and_((a, graph.or_((a, graph.xor((b, c))))))])
    rewriter = Rewriter(circuit)
    rewriter.images[y >> 1], rewriter.cuts[y >> 1] = a ^ negated, [y >> 1]
    return circuit, rewriter.finish()


def test_a_true_claim_is_proved():
    assert check_rewrite(*with_absorption(False), Deadline()) == 1


def test_a_false_claim_is_refused():
    with pytest.raises(FalseHint, match="is not its image"):
        check_rewrite(*with_absorption(True), Deadline())


def test_a_claim_about_a_sum_goes_on_to_the_other_solvers():
    graph = Graph("ab")
    a, b = graph.input_literals
    circuit = graph.circuit(["y"], [y := graph.sum_bit((a, b), (1, 2), 1)])
    rewriter = Rewriter(circuit)
    rewriter.images[y >> 1], rewriter.cuts[y >> 1] = b, [y >> 1]
    assert check_rewrite(circuit, rewriter.finish(), Deadline()) == 1
