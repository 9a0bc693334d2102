"""Long divisions and square roots become one cell, however they were written."""

import math
import random
from dataclasses import replace

import pytest

import affinelogic as al
from affinelogic.compiler.structures import extract, with_divisions
from affinelogic.logic import arithmetic
from affinelogic.logic.graph import Graph
from tests.circuits import in_two_input_ands
from tests.compiler.checks import cost, proved


@pytest.fixture
def alone(monkeypatch):
    """Where a division is found, no other structure is tried."""
    monkeypatch.setattr("affinelogic.compiler.pipeline.is_mostly_division", lambda *_: True)


def root_netlist(width):
    """The textbook's square root, whose remainder keeps every bit, with ports that have no words in their names."""
    graph, root, remainder = Graph([f"x{i}" for i in range(width)]), [], []
    for place in reversed(range(0, width, 2)):
        remainder = [*graph.input_literals[place : place + 2], *remainder]
        carry, difference = 1, []
        for x, y in zip(remainder, arithmetic.resize([1, 0, *root], len(remainder)), strict=True):
            difference.append(graph.xor((x, y ^ 1, carry)))
            carry = graph.majority(x, y ^ 1, carry)
        root, remainder = [carry, *root], arithmetic.mux(graph, carry, difference, remainder)
    return in_two_input_ands(graph.circuit([f"y{i}" for i in range(len(root))], root))


@pytest.mark.slow
def test_a_divider_is_as_small_from_a_netlist_as_from_the_builder():
    source = al.read("divider:14")
    for circuit in source, replace(in_two_input_ands(source), divided=()):
        network = proved(circuit)
        assert network.depth * network.units <= 23 * 470


def test_a_signed_division_is_found_in_a_netlist(alone):
    graph = Graph([f"x{i}" for i in range(24)])
    a, b = graph.input_literals[:12], graph.input_literals[12:]

    def negated_if(sign, word):
        return arithmetic.add_columns(
            graph, [(sign, graph.xor((sign, word[0]))), *([graph.xor((sign, x))] for x in word[1:])], 12
        )

    quotient, _ = arithmetic.divide(graph, negated_if(a[-1], a), negated_if(b[-1], b))
    outputs = negated_if(graph.xor((a[-1], b[-1])), quotient)
    netlist = replace(in_two_input_ands(graph.circuit([f"y{i}" for i in range(12)], outputs)), divided=())
    assert with_divisions(netlist, extract(netlist), 2048)
    network = proved(netlist)
    assert network.depth * network.units <= 17 * 370


def test_a_division_is_found_although_no_output_shows_it(alone):
    source = al.circuit(lambda a, b, c, s: al.mux(s, a // c, b), a=12, b=12, c=10, s=1)
    netlist = replace(in_two_input_ands(source.as_written()), divided=())
    assert cost(proved(netlist)) <= 1.1 * cost(al.compile(source))


def test_a_square_root_drops_the_limbs_that_its_remainder_never_fills():
    network = proved(root_netlist(30))
    assert network.depth * network.units <= 26 * 390
    for number in (0, 24, 25, 2**30 - 1, 32767**2, 32767**2 - 1):
        bits = network([number >> place & 1 for place in range(30)])
        assert sum(int(bit) << place for place, bit in enumerate(bits)) == math.isqrt(number)


def test_a_loop_of_subtractions_is_a_square_root_too(alone):
    def root(x):
        digits, rest = x[:1] & 0, x[:1] & 0
        for place in reversed(range(0, 24, 2)):
            rest, trial = (rest << 2) + x[place : place + 2], (digits << 2) + 1
            fits = rest >= trial
            rest, digits = al.mux(fits, (rest - trial)[:14], rest[:14]), ((digits << 1) + fits)[:12]
        return digits

    network = proved(al.circuit(root, x=24))
    assert network.depth * network.units <= 20 * 285


def test_a_short_divisor_of_zero_leaves_the_whole_dividend():
    network = proved(al.circuit(lambda a, b: {"q": a // b, "r": a % b}, a=24, b=5))
    assert network(a=0xABCDEF, b=0) == {"q": 0xFFFFFF, "r": 0xABCDEF}
    assert network.depth * network.units <= 38 * 840


def test_a_division_of_inner_words_with_more_limbs_than_one_sum_holds():
    circuit = al.circuit(lambda a, b, c: {"y": (a ^ c) // (b | c) ^ c}, a=30, b=30, c=30)
    network = proved(circuit, precision="int8")
    assert network.depth * network.units <= 63 * 3200


def odd_division(seed):
    """Operands with constant, negated and repeated bits, and a second division of the first one's remainder."""
    rng, graph = random.Random(seed), Graph([f"x{i}" for i in range(24)])

    def word(width):
        return [rng.choice([0, 1, *graph.input_literals * 2]) ^ rng.getrandbits(1) for _ in range(width)]

    quotient, remainder = arithmetic.divide(graph, word(rng.randint(8, 16)), word(rng.randint(2, 18)))
    if seed % 2:
        remainder = arithmetic.divide(graph, remainder, word(rng.randint(2, 12)))[1]
    outputs = rng.choice([quotient, remainder, quotient + remainder])
    return graph.circuit([f"y{i}" for i in range(len(outputs))], outputs)


def test_an_array_whose_steps_share_a_gate_is_left_to_the_mapper():
    circuit = odd_division(193)
    (kept,) = with_divisions(circuit, extract(circuit), 2048).divisions
    assert (len(circuit.divided), len(kept.divisor)) == (2, 7)


@pytest.mark.parametrize("seed", (16, 120))
def test_odd_operands(seed, alone):
    proved(odd_division(seed))
