import random
from functools import reduce

import pytest

from affinelogic.logic import arithmetic
from affinelogic.logic.builder.combinators import concat, mux
from affinelogic.logic.builder.tracing import circuit
from affinelogic.logic.circuit import Op
from affinelogic.logic.cutting import Cut
from affinelogic.logic.graph import gates_of
from affinelogic.logic.simulate import simulate
from affinelogic.logic.sums import collect, digits, division, runs, signs
from tests.programs import ON_INTEGERS, cases_of, circuit_of, function_of, random_program
from tests.words import run_words


@pytest.mark.parametrize("narrow", [2048, 64])
def test_random_programs_agree_with_pythons_integers(narrow, monkeypatch):
    """With small limits, short programs reach the code for wide and long sums too."""
    if narrow < 2048:
        for module in (collect, digits, division, runs, signs):
            monkeypatch.setattr(module, "NARROW", narrow)
        monkeypatch.setattr(collect, "LONG_FORM", 4)
        monkeypatch.setattr(collect, "FEW_LIMBS", 256)
    for seed in range(narrow, narrow + 300):
        rng = random.Random(seed)
        widths = [rng.choice([2, 3, 5, 8, 12, 24])] * rng.randint(1, 4)
        text, cases = random_program(seed, widths, rng.randint(2, 12)), cases_of(seed, widths, 32)
        assert run_words(circuit_of(text, widths), cases) == [tuple(function_of(text)(*x)) for x in cases], text


def test_a_forced_word_reaches_every_sum_that_reads_it():
    text = """def f(v0, v1, v2):
    total = named(word(v0 + v1 + v2), "total")
    return [low(total - v0, 8), low(word(3 * total > v0 + v1 + 20), 1), low(v0 + v1 + v2 + 1, 8)]"""
    names, cases = [f"total[{place}]" for place in range(6)], cases_of(0, [4, 4, 4, 6], 200)
    rows = [[x >> at & 1 for x, width in zip(case, (4, 4, 4, 6), strict=True) for at in range(width)] for case in cases]
    found = simulate(Cut.of(circuit_of(text, [4, 4, 4]), names).whole(), rows).tolist()
    for (*operands, forced), bits in zip(cases, found, strict=True):
        words = function_of(text, ON_INTEGERS | {"named": lambda *_, forced=forced: forced})(*operands)
        words.append(sum(operands))
        assert bits == [x >> at & 1 for x, width in zip(words, (8, 1, 8, 6), strict=True) for at in range(width)]


def test_a_name_given_after_its_uses_can_be_forced():
    def late(a, b):
        total = a + b
        result = (total - b)[:3]
        total.named("total")
        return result

    cut = Cut.of(circuit(late, a=2, b=2), ["total[0]", "total[1]", "total[2]"])
    assert simulate(cut.whole(), [[1, 0, 1, 0, 1, 1, 1]]).tolist() == [[0, 1, 1, 0, 1, 0]]  # 7 - 1, and 1 + 1


def live_gates(built):
    gates, nodes = gates_of(built), set((built.output_literals >> 1).tolist())
    for node in reversed(range(built.node_count)):
        nodes.update(literal >> 1 for literal in gates[node].fanins if node in nodes)
    return [gates[node] for node in sorted(nodes) if node >= built.first_gate]


@pytest.mark.parametrize(
    "function",
    [
        lambda a, b, c: 3 * a + 5 * b > 7 * c,
        lambda a, b, c: (a + b).named("total") - c >= 0,
        lambda a, b, c: sum(a) + b.popcount() > sum(c),
        lambda a, b, c: sum(w * x for w, x in zip([-3, 2, -1, 4, 3, -2] * 3, [*a, *b, *c], strict=True)) > 0,
        lambda a, b, c: reduce(lambda total, bit: mux(bit, total + 3, total - 1), [*a, *b], c) > 40,
        lambda a, b, c: (a + b + c) // 3 > b,
        lambda a, b, c: reduce(lambda total, bit: mux(bit, (total + 1)[:8], total), [*a, *b], c) > 40,
        lambda a, b, c: ((a - b)[:8] + c)[:8].as_signed() * -2 < 5,
    ],
)
def test_a_comparison_of_narrow_sums_is_one_gate(function):
    assert [gate.op for gate in live_gates(circuit(function, a=6, b=6, c=6))] == [Op.THRESHOLD]


def test_terms_that_cancel_leave_no_gate():
    assert not live_gates(circuit(lambda a, b: (a * 3 + b - a - a - b)[:40], a=40, b=40))


def test_a_running_sum_is_tested_at_each_step_straight_from_the_inputs():
    def is_balanced(x):
        depth, ok = 0, 1
        for bit in x:
            depth = depth + 2 * bit - 1
            ok = ok & (depth >= 0)
        return ok

    built = circuit(is_balanced, x=24)
    thresholds = [gate for gate in live_gates(built) if gate.op != Op.AND]
    assert thresholds
    assert all(literal >> 1 < built.first_gate for gate in thresholds for literal in gate.fanins)


def test_a_sum_whose_digits_are_selected_is_compared_as_those_digits():
    built = circuit(lambda a, b, c: mux(a + b < c, c, a + b), a=6, b=6, c=6)
    assert len(max((gate.fanins for gate in live_gates(built) if gate.op == Op.THRESHOLD), key=len)) == 13


@pytest.mark.parametrize("width", [12, 20, 32, 70])
def test_wide_comparisons_are_right_at_their_boundary(width):
    rng = random.Random(width)
    pairs = [(rng.getrandbits(width - 2), rng.getrandbits(width - 2)) for _ in range(40)]
    cases = [(a, b, (3 * a + 5 * b) // 8 + step) for a, b in pairs for step in (0, 1)]

    def compare(a, b, c):
        return 3 * a + 5 * b < 8 * c, 3 * a + 5 * b == 8 * c + 3, 3 * a + 5 * b - 8 * c >= 4

    assert run_words(circuit(compare, a=width, b=width, c=width), cases) == [compare(*case) for case in cases]


def test_a_note_keeps_its_own_copy_of_the_operands():
    def total(a, b):
        operand = list(a.literals)
        result = type(a)(a.trace, arithmetic.add(a.trace, operand, b.literals))
        operand.clear()
        return result > 9

    assert run_words(circuit(total, a=3, b=3), [(7, 3), (2, 7)]) == [(1,), (0,)]


def test_what_is_added_is_not_taken_for_a_longer_word_with_the_same_low_digits():
    built = circuit(lambda t, a, b: mux(concat(a, 0, 0, 0, b) > 5, t + a, t + 5), t=8, a=2, b=2)
    assert run_words(built, [(0, 1, 1), (7, 3, 0), (9, 2, 3)]) == [(1,), (12,), (11,)]
