"""Small datapaths as netlists of two-input ANDs. Each is larger than its limit without the method that it names."""

from functools import reduce

import pytest

from affinelogic.logic import arithmetic
from tests.circuits import in_two_input_ands
from tests.compiler.checks import built, cost, proved

SLACK = 1.05
"""A change may cost this much."""


def parity(graph, bits):
    return reduce(lambda a, b: graph.xor((a, b)), bits)


def corrector(graph, xs):
    """A Hamming decoder whose check bits have an enable."""
    *checks, enable = xs[11:]
    data = dict(zip([column for column in range(16) if column.bit_count() > 1], xs, strict=False))
    syndrome = [
        parity(graph, [*(bit for column, bit in data.items() if column >> row & 1), graph.and_((check, enable))])
        for row, check in enumerate(checks)
    ]
    hits = {column: graph.and_([x ^ 1 ^ column >> row & 1 for row, x in enumerate(syndrome)]) for column in data}
    return [graph.xor((bit, hits[column])) for column, bit in data.items()]


def alu(graph, xs):
    a, b, (s, t) = xs[:8], xs[8:16], xs[16:]
    total = arithmetic.add_columns(graph, zip(a, b, strict=True), 8)
    others = [graph.mux(t, graph.and_(pair), graph.or_(pair)) for pair in zip(a, b, strict=True)]
    return [graph.mux(s, x, y) for x, y in zip(total, others, strict=True)]


def crossbar(graph, xs):
    """Three ports, each of which reads one of four words."""
    words = [xs[start : start + 4] for start in range(0, 16, 4)]
    ports = zip(xs[16::2], xs[17::2], strict=True)
    return [graph.mux(s, graph.mux(t, a, b), graph.mux(t, c, d)) for s, t in ports for a, b, c, d in words]


CASES = {
    "gated sums": (22, crossbar, 2, 43),
    "late parities": (16, corrector, 3, 65),
    "inlined thresholds": (18, alu, 2, 38),
}


@pytest.mark.parametrize(("inputs", "outputs_of", "depth", "units"), CASES.values(), ids=CASES)
@pytest.mark.slow
def test_the_size_of_a_datapath(inputs, outputs_of, depth, units):
    assert cost(proved(in_two_input_ands(built(inputs, outputs_of)))) <= SLACK * depth * (units + 1)
