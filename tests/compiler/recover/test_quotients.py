"""A long division by a constant is recovered from its gates."""

import pytest

from affinelogic.compiler.recover.quotients import recover_quotients
from affinelogic.compiler.structures import extract
from affinelogic.logic import arithmetic
from tests.circuits import in_two_input_ands
from tests.compiler.checks import built, proved
from tests.compiler.recover.test_recovery import assert_proved


def long_division(graph, word, divisor):
    """Give the quotient and the remainder, by a subtraction for each bit."""
    bits, quotient = divisor.bit_length(), []
    remainder, constant = [0] * bits, arithmetic.constant(divisor, bits + 1)
    for bit in reversed(word):
        is_less = arithmetic.less(graph, shifted := [bit, *remainder], constant)
        remainder = arithmetic.mux(graph, is_less, shifted, arithmetic.subtract(graph, shifted, constant))[:bits]
        quotient.insert(0, is_less ^ 1)
    return quotient, remainder


def netlist(inputs, function):
    return in_two_input_ands(built(inputs, function).as_written())


@pytest.mark.parametrize("order", [1, -1])
def test_a_remainder_takes_a_few_units(order):
    network = proved(netlist(24, lambda graph, xs: long_division(graph, xs[::order], 3)[1]))
    assert network.depth <= 3 and network.units <= 13


def test_an_even_divisor_gives_every_bit_of_the_quotient():
    circuit = extract(netlist(14, lambda graph, xs: long_division(graph, xs, 10)[0][:8])).circuit
    assert_proved(circuit, rewrites := recover_quotients(circuit))
    starts = rewrites[0].cuts.starts
    assert all(starts[x + 1] > starts[x] for x in circuit.output_literals >> 1)


def test_a_remainder_that_is_wrong_on_one_row_stays_as_it_is():
    def nearly(graph, xs):
        rare = graph.and_([x ^ at % 3 % 2 for at, x in enumerate(xs)])
        return [graph.xor((long_division(graph, xs, 5)[1][0], rare))]

    assert recover_quotients(extract(netlist(24, nearly)).circuit) == []
