"""An optimiser merges the sign of a maximum with the comparison that selects it. The word is whole all the same."""

import affinelogic as al
from affinelogic.logic import arithmetic
from tests.circuits import in_two_input_ands
from tests.compiler.checks import built, cost, proved
from tests.compiler.recover.test_recovery import less_from_the_top


def greatest_of_four(is_merged):
    def larger(graph, a, b):
        def is_below(sign):
            return less_from_the_top(graph, [*a[:-1], a[-1] ^ 1], [*b[:-1], sign ^ 1])

        *bits, sign = arithmetic.mux(graph, is_below(b[-1]), b, a)
        return [*bits, graph.and_((a[-1], graph.or_((b[-1], is_below(0) ^ 1)))) if is_merged else sign]

    def outputs_of(graph, xs):
        return larger(graph, larger(graph, xs[:24], xs[24:48]), larger(graph, xs[48:72], xs[72:]))

    return in_two_input_ands(built(96, outputs_of))


def test_a_merged_sign_costs_nothing():
    assert cost(proved(greatest_of_four(True))) <= 1.03 * cost(al.compile(greatest_of_four(False)))
