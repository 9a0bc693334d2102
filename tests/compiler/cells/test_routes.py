"""Logic that only routes bits selects whole words, however it was written."""

import random

import pytest

import affinelogic as al
from affinelogic.logic import arithmetic
from tests.circuits import in_two_input_ands
from tests.compiler.checks import built, proved
from tests.compiler.test_quality import SLACK


def decoded_rotator(graph, xs):
    """Sums of products, with the coarse stage first, which is the worse order for words."""
    word = xs[6:]
    for stage in (2, 1, 0):
        lines = [graph.and_((xs[2 * stage] ^ 1 ^ k & 1, xs[2 * stage + 1] ^ 1 ^ k >> 1)) for k in range(4)]
        word = [
            graph.or_([graph.and_((line, word[i - k * 4**stage])) for k, line in enumerate(lines)]) for i in range(64)
        ]
    return word


def inner_shifter(graph, xs):
    """A shifter whose amount and word are computed, among other signals that have many readers."""
    word = [graph.xor((x, xs[6 + i % 4])) for i, x in enumerate(xs[10:])]
    return arithmetic.shift_right(graph, word, [graph.xor((xs[i], xs[i + 1])) for i in range(6)], word[-1])


@pytest.mark.parametrize(
    ("source", "depth", "units"),
    [
        (lambda: in_two_input_ands(built(70, decoded_rotator)), 6, 374),
        (lambda: built(74, inner_shifter), 5, 604),
        (lambda: al.read("shift_left:32"), 3, 269),
    ],
)
@pytest.mark.slow
def test_sizes(source, depth, units):
    network = proved(source())
    assert network.depth * network.units <= SLACK * depth * units


def odd_rotator(seed):
    """Stages in any order, on a word of any length with constant, negated and repeated bits."""
    rng = random.Random(seed)

    def outputs_of(graph, xs):
        word = [rng.choice([0, 1, *xs[6:]]) ^ rng.getrandbits(1) for _ in range(rng.choice([37, 48, 64]))]
        for stage in rng.sample(range(6), 6):
            word = [graph.mux(xs[stage], word[i - (1 << stage)], word[i]) for i in range(len(word))]
        return word

    return built(60, outputs_of)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_odd_words_are_routed_exactly(seed):
    proved(odd_rotator(seed), precision=("float32", "float16")[seed % 2])
