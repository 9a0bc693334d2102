"""Comparisons of weighted sums are recovered from their gates."""

import operator

import pytest

import affinelogic as al
from affinelogic.compiler.recover.thresholds import recover_thresholds
from affinelogic.compiler.structures import extract, structures
from affinelogic.logic import arithmetic
from affinelogic.logic.circuit import Op
from tests.circuits import in_two_input_ands
from tests.compiler.checks import built, proved
from tests.compiler.recover.test_recovery import as_lookup_tables, less_from_the_bottom


def weighted(graph, xs):
    """Say whether 3a + b is less than 2c, for words of 6 bits."""
    a, b, c = xs[:6], xs[6:12], xs[12:18]
    total = arithmetic.add_columns(graph, zip([*a, 0], [0, *a], [*b, 0], strict=True), 8)
    return less_from_the_bottom(graph, total, [0, *c, 0])


def test_a_weighted_comparison_is_one_unit():
    network = proved(as_lookup_tables(in_two_input_ands(built(18, lambda *both: [weighted(*both)])), 4))
    assert (network.depth, network.units) == (2, 1)


def test_a_comparison_may_select_a_word():
    source = al.circuit(lambda a, b, c, p: al.mux(3 * a + b > 2 * c + 9, p, a), a=6, b=6, c=6, p=6)
    assert structures(in_two_input_ands(source.as_written()))[0].circuit.gate_count == 7


def test_a_comparison_that_is_wrong_on_rare_rows_is_not_taken_for_one():
    def almost(graph, xs):
        return [graph.xor((weighted(graph, xs), graph.and_([x ^ (x >> 1 & 1) for x in xs])))]

    (rewrite,) = recover_thresholds(extract(built(18, almost)).circuit)  # the comparison inside is one
    assert rewrite.circuit.ops[rewrite.circuit.output_literals[0] >> 1] == Op.XOR


def test_greater_as_at_least_but_not_equal_is_one_ripple():
    def greater(graph, xs):
        equal = graph.and_([graph.xor(pair) ^ 1 for pair in zip(xs[:70], xs[70:], strict=True)])
        return [graph.xor((less_from_the_bottom(graph, xs[:70], xs[70:]) ^ 1, equal))]

    assert Op.XOR not in structures(in_two_input_ands(built(140, greater)))[0].circuit.ops


@pytest.mark.parametrize("term", [operator.xor, operator.and_])
def test_the_terms_may_be_gates_on_two_inputs(term):
    source = al.circuit(lambda a, b: sum(term(a, b)) > 4, a=14, b=14)
    assert structures(in_two_input_ands(source.as_written()))[0].circuit.gate_count == 15
