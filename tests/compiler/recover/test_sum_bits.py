"""Adders whose carries exist only in part."""

from functools import reduce

import pytest

from affinelogic.compiler.recover.adders.sum_bits import recover_adders
from affinelogic.compiler.structures import extract
from affinelogic.logic.circuit import FALSE, TRUE, Op
from affinelogic.logic.graph import gates_of
from tests.compiler.checks import assert_faithful, built, proved


def carry_select(graph, x):
    """Add two selected bytes in nibbles, each for both carries in, and predict the parity of the sum."""
    a, b = [graph.mux(x[24], *pair) for pair in zip(x[:8], x[8:16], strict=True)], x[16:24]
    halves, carry, bits, parities = [graph.xor(pair) for pair in zip(a, b, strict=True)], x[25], [], []
    for low in (0, 4):
        cases = [[TRUE], [FALSE]]
        for carries in cases:
            for place in range(low, low + 4):
                generate = graph.and_((a[place], b[place]))
                carries.append(graph.or_((generate, graph.and_((halves[place], carries[-1])))))
        bits += [graph.mux(carry, *(graph.xor((halves[low + k], case[k])) for case in cases)) for k in range(4)]
        parities.append(graph.mux(carry, *(graph.xor(case[:4]) for case in cases)))
        carry = graph.mux(carry, *(case[4] for case in cases))
    return [*bits, carry, reduce(lambda p, q: graph.xor((p, q)), halves + parities)]


@pytest.mark.usefixtures("without_rewiring")
def test_a_carry_select_adder_and_its_predicted_parity_become_one_ripple():
    plain = extract(built(26, carry_select)).circuit
    assert_faithful(plain, rewrites := recover_adders(plain))
    ripple = extract(rewrites[-1].circuit).circuit
    assert sorted(gate.op for gate in gates_of(ripple) if gate.fanins) == sorted(
        [Op.TABLE] * 8 + [Op.THRESHOLD] * 8 + [Op.XOR] * 9
    )
    network = proved(ripple)
    assert network.depth <= 4
    assert network.units <= 66


def test_parities_alone_are_no_adder():
    assert not recover_adders(built(12, lambda graph, x: [graph.xor(x[k : k + 3]) for k in range(10)]))
