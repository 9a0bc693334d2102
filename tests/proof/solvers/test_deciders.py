"""Each method of deciding a formula, against trying every row in Python's integers."""

import random
from itertools import product

import numpy as np
import pytest

from affinelogic.program.program import Lists
from affinelogic.proof.limits import Deadline, GaveUp
from affinelogic.proof.solvers import blasting, decide, diagrams, one_sum
from affinelogic.proof.solvers.cones import distinct_cones, nearer_cone
from affinelogic.proof.solvers.formula import BIT, CLAIM, RELU, STEP, SUM, TABLE, VARIABLE, Builder


def by_cone(formula):
    rows = decide.violating_rows(formula, np.ones((1, len(formula.variables)), np.uint8), Deadline())
    return None if rows is None else rows[0]


METHODS = {
    "diagram": lambda formula: diagrams.violation(formula, np.arange(len(formula.nodes)), 1 << 12),
    "reversed diagram": lambda formula: diagrams.violation(
        formula, np.arange(len(formula.nodes))[::-1].copy(), 1 << 12
    ),
    "sat": lambda formula: blasting.violation(formula, Deadline()),
    "cone": by_cone,
    "one sum": one_sum.violation,
}


def values(formula, row):
    bits, result = iter(row), []
    for kind, p, bias, start, stop in formula.nodes.tolist():
        t = bias + sum(weight * result[source] for source, weight in formula.terms[start:stop].tolist())
        by_kind = {
            VARIABLE: lambda t, p: int(next(bits)),
            SUM: lambda t, p: t,
            RELU: lambda t, p: max(t, 0),
            STEP: lambda t, p: int(t >= 0),
            BIT: lambda t, p: t // 2**p % 2,
            TABLE: lambda t, p: p // 2**t % 2,
            CLAIM: lambda t, p: t % 2**p if p else t,
        }
        result.append(by_kind[kind](t, p))
    return result


def add(builder, kind, terms, bias=0, parameter=0):
    literals, weights = np.array(terms, np.int64).reshape(-1, 2).T
    return int(builder.add(kind, np.array([0, len(terms)]), literals, weights, bias, parameter)[0])


def random_builder(rng, inputs, of_one_sum):
    builder = Builder(inputs)
    bits = [2 * node for node in range(inputs + 1)]
    if of_one_sum:
        pool, bits = [add(builder, SUM, [(bit ^ rng.getrandbits(1), rng.randint(-4, 4)) for bit in bits])], [0]
    else:
        pool = list(bits)
    for _ in range(rng.randint(1, 8)):
        kind = rng.choice([SUM, RELU, RELU, STEP, BIT, TABLE])
        if kind == TABLE:
            terms = [(rng.choice(bits) ^ rng.getrandbits(1), 1 << j) for j in range(3)]
            pool.append(add(builder, kind, terms, 0, rng.getrandbits(8)))
        else:
            terms = [(rng.choice(pool) ^ rng.getrandbits(1), rng.randint(-3, 3)) for _ in range(rng.randint(1, 5))]
            pool.append(add(builder, kind, terms, rng.randint(-3, 3), rng.randrange(3) * (kind == BIT)))
        bits += pool[-1:] * (kind in (STEP, BIT, TABLE))
    return builder, pool[-1]


@pytest.mark.parametrize("method", METHODS)
def test_a_method_finds_the_largest_value_and_nothing_above_it(method):
    decided = 0
    for seed in range(60):
        for slack in (0, 1):
            rng = random.Random(seed)
            builder, last = random_builder(rng, 4, method == "one sum")
            sign = rng.choice([1, -1])
            most = max(sign * values(builder.formula(), row)[-1] for row in product((0, 1), repeat=4))
            excess = add(builder, RELU, [(last, sign)], slack - most)
            add(builder, CLAIM, [(excess, 1), (last, 8)], 0, 3)
            formula = builder.formula()
            try:
                row = METHODS[method](formula)
            except GaveUp:
                continue
            decided += 1
            assert (row is not None and values(formula, row)[-1] == 1) if slack else row is None, seed
    assert decided >= (60 if method == "one sum" else 120)


def test_a_cone_with_flipped_nodes_takes_the_same_values():
    rows, cut = list(product((0, 1), repeat=4)), Lists(np.array([0, 4]), np.arange(1, 5))
    for seed in range(300):
        builder, last = random_builder(random.Random(seed), 4, False)
        modulus = seed % 3
        claim = add(builder, CLAIM, [(last, 1), (last - 2, 2)], 0, modulus)
        formula = builder.formula()
        ((_, cone),) = distinct_cones(formula, np.array([claim >> 1]), cut)
        assert sorted(values(cone, row)[-1] for row in rows) == sorted(values(formula, row)[-1] for row in rows), seed


def test_one_sum_gives_up_on_two_sums():
    builder = Builder(2)
    add(builder, CLAIM, [(add(builder, RELU, [(2, 1), (4, 1)], -1), 1), (add(builder, RELU, [(2, 1), (4, -1)]), 1)])
    with pytest.raises(GaveUp):
        one_sum.violation(builder.formula())


@pytest.mark.parametrize("method", METHODS)
def test_a_product_that_wraps_to_zero_in_int64_is_not_taken_for_zero(method):
    builder = Builder(1)
    add(builder, CLAIM, [(add(builder, RELU, [(2, 1 << 32)]), 1 << 32)])
    if method in ("sat", "cone"):
        assert METHODS[method](builder.formula()).tolist() == [1]
    else:
        with pytest.raises(GaveUp):
            METHODS[method](builder.formula())


def test_the_parity_of_a_thousand_operands_is_proved_as_one_sum():
    builder = Builder(1000)
    operands = [2 * node for node in range(1, 1001)]
    total = add(builder, SUM, [(literal ^ (literal % 6 == 0), 1) for literal in operands])
    kinks = [(add(builder, RELU, [(total, 1)], -k), 2 * (-1) ** k) for k in range(1, 1000)]
    odd = add(builder, BIT, [(literal, 1) for literal in operands], 333)
    add(builder, CLAIM, [(odd, -1), (total, 1), *kinks])
    assert one_sum.violation(builder.formula()) is None


@pytest.mark.parametrize("far_part_matters", [False, True])
def test_a_large_cone_is_tried_without_its_far_parts(far_part_matters):
    """`far` is false for a reason 60 gates away. The claim is far = 0, or far & not far = 0."""
    builder = Builder(60)
    far = add(builder, STEP, [(2, 1), (3, 1)], -2)
    for node in range(2, 61):
        far = add(builder, STEP, [(far, 1), (2 * node, 1)], -2)
    add(builder, CLAIM, [(far if far_part_matters else add(builder, STEP, [(far, 1), (far ^ 1, 1)], -2), 1)])
    cone = builder.formula()
    assert (decide.violation(nearer_cone(cone, 6), Deadline()) is None) != far_part_matters
    assert decide.holds(cone, Deadline())
