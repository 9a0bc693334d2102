import numpy as np

from affinelogic.logic.truth_table import TruthTable
from affinelogic.search.budget import Budget
from affinelogic.search.problem import Target
from affinelogic.search.span import OutputSpan


def span(inputs, *columns, dont_cares=()):
    names = tuple(f"y{k}" for k in range(len(columns)))
    return OutputSpan(Target.of(TruthTable(tuple("abcd"[:inputs]), names, columns, dont_cares)), bias=True)


def test_rank_ignores_constants_complements_and_sums():
    assert span(2, 0x8, 0x7, 0xF, 0x6, 0xE).rank == 2  # or = and + xor
    assert span(2, 0x8, 0x6, dont_cares=(0xF, 0)).rank == 0


def test_rank_agrees_with_numpy():
    random = np.random.default_rng(0)
    for _ in range(30):
        columns = random.integers(0, 256, 6).tolist()
        values = [[column >> row & 1 for row in range(8)] for column in [*columns, 255]]
        assert span(3, *columns).rank == np.linalg.matrix_rank(values) - 1


def test_widths_that_have_a_network_are_not_refuted():
    assert not Budget().run(span(2, 0x8, 0x6).refute(2))  # the half adder
    assert not Budget().run(span(3, 0xE8, 0x96).refute(3))  # the full adder
    assert not Budget().run(span(4, 0x6666, 0x8000).refute(3))  # a ^ b beside a conjunction


def test_too_few_units_in_the_span_are_refuted():
    assert Budget().run(span(3, 0xE8, 0x96).refute(2))
    assert Budget().run(span(4, 0x6666, 0x0FF0).refute(3))  # a ^ b beside c ^ d
