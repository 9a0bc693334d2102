"""A chain that carries two signals becomes decision lists, also inside other logic."""

from affinelogic.compiler.recover.chains import recover_chains
from affinelogic.compiler.structures import extract
from affinelogic.logic.circuit import FALSE, Op
from tests.compiler.checks import built
from tests.compiler.recover.test_recovery import assert_proved


def is_odd(graph, requests):
    """Say whether the first request that is 1 stands at an odd distance from the end."""
    before = state = FALSE
    for request in requests:
        before, state = state, graph.mux(request, state ^ 1, before)
    return state


def test_a_priority_encoder_of_masked_requests_is_a_few_thresholds():
    circuit = extract(built(80, lambda g, xs: [is_odd(g, map(g.and_, zip(xs[:40], xs[40:], strict=True)))])).circuit
    (rewrite,) = recover_chains(circuit)
    assert_proved(circuit, [rewrite])
    ops = extract(rewrite.circuit).circuit.ops.tolist()
    assert Op.TABLE not in ops
    assert ops.count(Op.THRESHOLD) <= 5


def test_a_chain_without_a_short_form_stays():
    def shuffled(graph, xs):
        a, b = xs[:2]
        for x, y in zip(xs[2::2], xs[3::2], strict=True):
            a, b = graph.mux(x, a, b), graph.mux(y, a ^ 1, b)
        return [graph.xor((a, b))]

    assert recover_chains(built(50, shuffled)) == []
