"""Each pass of the compiler wins a size. Every case here grows past its limit if the pass that it names is left out."""

import random
from functools import partial

import pytest

import affinelogic as al
from affinelogic.logic import arithmetic
from tests.circuits import in_two_input_ands, random_circuit
from tests.compiler.checks import built

SLACK = 1.07
"""A change may cost this much. Leaving out the pass that wins least, packing, costs twice that."""


def balanced_parity(graph, xs):
    """The parity of products a & b, whose ANDs an optimiser has spread through the XORs."""
    parity, *rest = xs
    for a, b in zip(rest[::2], rest[1::2], strict=True):
        only_product = graph.and_((a, graph.and_((b, parity ^ 1))))
        parity = graph.or_((only_product, graph.and_((graph.and_((a, b)) ^ 1, parity))))
    return [parity]


def high_half(graph, xs):
    return arithmetic.multiply(graph, xs[:12], xs[12:], 24)[12:]


def wrapped_sums(graph, xs):
    """Additions that drop their top carry, each of which reads the one before with its bits reversed."""
    total = xs[:5]
    for start in range(5, len(xs), 5):
        total = arithmetic.add_columns(graph, zip(total, xs[start : start + 5], strict=True), 5)[::-1]
    return total


def tapped_chain(graph, xs):
    """ANDs and ORs in turn, with an output at every fourth."""
    links = xs[:1]
    for place, x in enumerate(xs[1:]):
        links.append((graph.and_, graph.or_)[place % 2]((links[-1], x)))
    return links[4::4]


def decoded_registers(graph, xs):
    """A decoder picks one of four words, and then another decoder one of four rotations of that."""
    word = xs[:8]
    for s, t in zip(xs[8::2], xs[9::2], strict=True):
        lines = [graph.and_((s ^ k & 1, t ^ k >> 1)) for k in range(4)]
        word = [graph.or_([graph.and_((line, word[(i + k) % 8])) for k, line in enumerate(lines)]) for i in range(8)]
    return word


def small_tables(graph, xs):
    """Ten random functions of each four inputs, which have many cubes in common."""
    rng = random.Random(0)
    return [graph.table(xs[start : start + 4], rng.getrandbits(16)) for start in range(0, 20, 4) for _ in range(10)]


def spread_equality(graph, xs):
    """Two words are equal, as one AND of the halves of all their XORs."""
    pairs = zip(xs[:20], xs[20:], strict=True)
    return [graph.and_([graph.and_((a ^ flip, b ^ flip ^ 1)) ^ 1 for a, b in pairs for flip in (0, 1)])]


def cubes(graph, xs):
    return [graph.and_((xs[i], xs[i - 1] ^ 1, xs[i - 2])) for i in range(len(xs))]


CASES = {
    "factoring": (partial(built, 41, balanced_parity), 4, 31),
    "gate extraction": (lambda: in_two_input_ands(al.read("parity:40")), 3, 13),
    "dropped sums": (partial(built, 24, high_half), 6, 224),
    "top carries": (partial(built, 30, wrapped_sums), 6, 97),
    "rebuilding sums": (partial(al.read, "multiplier:10"), 6, 228),
    "equalities": (partial(al.read, "equal:40"), 2, 12),
    "spread equalities": (partial(built, 40, spread_equality), 2, 4),
    "chains": (partial(built, 200, tapped_chain), 4, 234),
    "exclusive ORs": (partial(built, 20, decoded_registers), 7, 225),
    "cube sharing": (partial(built, 20, small_tables), 2, 75),
    "relu outputs": (partial(built, 20, cubes), 1, 0),
    "packing": (partial(al.read, "divider:14"), 23, 448),
    "table synthesis": (partial(random_circuit, 3, 7, 60, 4), 2, 10),
}


@pytest.mark.parametrize(("source", "depth", "units"), CASES.values(), ids=CASES)
@pytest.mark.slow
def test_the_size_that_a_pass_wins(source, depth, units):
    network = al.compile(source())
    assert network.depth * (network.units + 1) <= SLACK * depth * (units + 1)
