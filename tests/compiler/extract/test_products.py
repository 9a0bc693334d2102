"""A product is as small as the one that is written with words, however its netlist makes the partial products."""

import random
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import affinelogic as al
from affinelogic.compiler.extract.adders import AdderTrees
from affinelogic.compiler.extract.inner_carries import bypass_carries, kept_gates
from affinelogic.compiler.recover.products import complete_outputs
from affinelogic.compiler.rewrite.sums import rebuild_sums
from affinelogic.compiler.rewriter import is_majority
from affinelogic.compiler.structures import add_in_columns, extract
from affinelogic.logic import arithmetic
from affinelogic.logic.circuit import FALSE
from affinelogic.logic.graph import gates_of
from affinelogic.logic.simulate import simulate
from affinelogic.logic.truth_table import all_rows
from affinelogic.proof.hints.claims import FalseHint
from affinelogic.proof.hints.rewrites import check_rewrite
from affinelogic.proof.limits import Deadline, GaveUp
from affinelogic.proof.solvers.polynomials import expand
from tests.circuits import in_two_input_ands, random_circuit
from tests.compiler.checks import built, cost, proved
from tests.compiler.recover.test_recovery import as_lookup_tables, assert_proved, prefix_adder, ripple_adder

pytestmark = pytest.mark.usefixtures("without_rewiring")


def booth(graph, a, b, step=2, adder=ripple_adder):
    """The product of two unsigned words, with `step` bits of b recoded as one signed digit."""
    width = len(a) + len(b)
    columns = [[] for _ in range(width)]
    thrice = adder(graph, [x for pair in zip([*a, FALSE], [FALSE, *a], strict=True) for x in pair])
    multiples = [arithmetic.resize(word, len(a) + step) for word in (a, [FALSE, *a], thrice, [FALSE, FALSE, *a])]
    padded, offset = [FALSE, *b, *[FALSE] * step], 0
    for low in range(0, len(b) + 1, step):
        *bits, sign = padded[low : low + step + 1]
        bits = [graph.xor((bit, sign)) for bit in bits]
        cubes = [[] for _ in range(5)]
        for row in range(1 << step):
            cubes[(row + 1) // 2].append(graph.and_([bit ^ 1 ^ row >> at & 1 for at, bit in enumerate(bits)]))
        selects = [graph.or_(own) for own in cubes[1:]]
        row = [graph.or_(map(graph.and_, zip(selects, own, strict=True))) for own in zip(*multiples, strict=True)]
        row = [sign, *(graph.xor((bit, sign)) for bit in row), sign ^ 1]
        for column, bit in zip([columns[low], *columns[low:]], row, strict=False):
            column.append(bit)
        offset -= 1 << low + len(a) + step
    columns = [[*column, offset >> place & 1] for place, column in enumerate(columns)]
    return arithmetic.add_columns(graph, columns, width)


def horner(graph, xs):
    """The high half of one product is a factor of the next."""
    return booth(graph, booth(graph, xs[:12], xs[12:24])[12:], xs[24:])[12:]


@pytest.mark.parametrize("step", [2, 3])
def test_booths_recoding_is_undone(step):
    netlist = in_two_input_ands(built(24, lambda graph, xs: booth(graph, xs[:12], xs[12:], step)))
    assert cost(proved(netlist)) <= 1250  # multiplier:12 is 1,095


@pytest.mark.slow
def test_booths_recoding_is_undone_in_lookup_tables():
    netlist = as_lookup_tables(in_two_input_ands(built(20, lambda graph, xs: booth(graph, xs[:10], xs[10:], 3))), 5)
    assert cost(proved(netlist)) <= 900  # gate by gate it is 12,270


def test_three_times_a_factor_may_come_from_a_prefix_adder():
    netlist = in_two_input_ands(built(28, lambda graph, xs: booth(graph, xs[:14], xs[14:], 3, prefix_adder)))
    assert cost(proved(netlist)) <= 1650  # gate by gate it is 7,371


def test_a_product_reaches_the_top_of_its_word_although_the_adders_do_not():
    def outputs_of(graph, xs):
        *word, top = booth(graph, xs[:10], xs[10:])
        below = word.pop()
        both = graph.and_((top, below))
        return [*word, graph.or_((both, graph.and_((below, top ^ 1)))), graph.or_((both, graph.and_((top, below ^ 1))))]

    circuit = built(20, outputs_of)
    part = [found._replace(bits=found.bits[:-2]) for found in AdderTrees(circuit).sums()]
    (found,) = complete_outputs(circuit, part)
    assert found.bits == circuit.output_literals.tolist()
    assert_proved(circuit, rebuild_sums(circuit, [found], 2048, 6))


def test_the_factor_may_be_an_inner_word():
    assert cost(proved(built(36, horner))) <= 4000  # it is 2,862 with plain products


def test_limbs_stay_integers():
    assert cost(al.compile("multiplier:16")) <= 1800


def test_a_long_chain_of_limbs_takes_no_more_layers():
    def outputs_of(graph, xs):
        return arithmetic.add_columns(graph, [xs[place::100] for place in range(100)], 100)

    assert proved(built(400, outputs_of)).depth == 5


def test_a_reader_of_an_inner_carry_does_not_keep_the_old_adders():
    def outputs_of(graph, xs):
        tall, low = (xs[start : start + 8] for start in range(0, 80, 8)), zip(xs[80:])
        word = arithmetic.add_columns(graph, [*tall, *low], 31)
        return [*word, graph.and_((max(graph.gates[word[-2] >> 1].fanins), xs[0]))]

    circuit = extract(built(100, outputs_of)).circuit
    sums = AdderTrees(circuit).sums()
    (rewrite,) = bypass_carries(circuit, sums)
    assert_proved(circuit, [rewrite])
    new = rewrite.circuit
    assert len(kept_gates(new, AdderTrees(new).sums())) <= 100 + 5 < len(kept_gates(circuit, sums)) / 2


def test_a_carry_is_found_although_its_operand_is_spread_through_it():
    def outputs_of(graph, xs):
        a, b, *rest = xs
        either = graph.and_((graph.and_((graph.or_((a, b)), rest[0])), graph.and_(rest[1:])))
        return [graph.or_((graph.and_((a, b)), either))]

    assert is_majority(gates_of(extract(built(5, outputs_of)).circuit)[-1])


@pytest.mark.parametrize("seed", range(6))
def test_adding_random_columns_in_limbs(seed):
    rng = random.Random(seed)

    def outputs_of(graph, xs):
        columns = [[x ^ rng.getrandbits(1) for x in rng.sample(xs, rng.choice([1, 2, 12, 20]))] for _ in range(12)]
        return arithmetic.add_columns(graph, columns, rng.choice([12, 16]))

    circuit = built(120, outputs_of)
    assert_proved(circuit, rebuild_sums(circuit, AdderTrees(circuit).sums(), [2048, 256, 127][seed % 3], 6))


@pytest.mark.parametrize("seed", range(6))
def test_a_polynomial_has_the_values_of_its_sum(seed):
    circuit, rows = random_circuit(seed, inputs=6, gates=40), all_rows(6)
    nodes = list(range(circuit.node_count - 5, circuit.node_count))
    polynomial = expand(gates_of(circuit), {(node,): 3**at for at, node in enumerate(nodes)}, (), 7, 10**6)
    values = sum(weight * rows[:, [node - 1 for node in term]].all(axis=1) for term, weight in polynomial.items())
    assert np.all(values % 128 == simulate(circuit, rows, [2 * node for node in nodes]) @ 3 ** np.arange(5) % 128)


def test_backward_rewriting_gives_up_at_its_limit():
    circuit = built(30, lambda graph, xs: [graph.xor([graph.xor(xs[at : at + 6]) for at in range(0, 30, 6)])])
    with pytest.raises(GaveUp):
        expand(gates_of(circuit), {(circuit.node_count - 1,): 1}, (), 40, 10_000)


def test_backward_rewriting_gives_up_at_a_wide_threshold_of_few_leaves():
    circuit = built(10, lambda graph, xs: [graph.threshold(map(graph.and_, combinations(xs, 2)), [1] * 45, 9)])
    with pytest.raises(GaveUp, match="too many terms"):
        expand(gates_of(circuit), {(circuit.node_count - 1,): 1}, (), 8, 10_000)


def test_the_checker_refuses_the_product_of_other_factors():
    source = extract(built(16, lambda graph, xs: booth(graph, xs[:8], xs[8:])))
    *_, old, rewrite = add_in_columns(source, 2048, 6).rewrites
    check_rewrite(old.circuit, rewrite, Deadline())
    new = rewrite.circuit
    swapped = np.select([new.fanins == 2 * 7, new.fanins == 2 * 8], [2 * 8, 2 * 7], new.fanins)
    with pytest.raises(FalseHint, match="different sums"):
        check_rewrite(old.circuit, replace(rewrite, circuit=replace(new, fanins=swapped)), Deadline())
