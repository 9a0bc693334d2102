"""The checker proves that signals are causal, and refutes it where they are not."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import affinelogic as al
from affinelogic.network.layer import Layer
from tests.patching import all_rows, written

RELEASED = Path(__file__).with_name("fixtures") / "least_0.1.0.npz"


@cache
def least(width):
    source = al.circuit(lambda a, b: al.mux((a < b).named("below"), a, b), a=width, b=width)
    return source, al.compile(source, keep=["below"])


def test_the_released_network_for_least_bypasses_its_signal():
    source, network = least(4)[0], al.load(RELEASED)
    assert al.verify(network, source)
    verdict = al.verify(network, source, keep=["below"])
    assert verdict.status == "differs"
    *row, below = verdict.counterexample.values()
    assert list(verdict.source_outputs.values()) == (row[:4] if below else row[4:])
    assert verdict.network_outputs != verdict.source_outputs


def test_a_wide_network_is_proved_from_its_pieces():
    source, network = least(40)
    verdict = al.verify(network, source, keep=["below"])
    assert (verdict.status, verdict.ceilings_hold) == ("proved", True)
    assert "by a proof of 2 pieces" in verdict.method
    assert "below is forced by copying its units" in verdict.method


def test_without_its_pieces_it_is_proved_from_its_matrices():
    source, network = least(4)
    assert "below is forced" in al.verify(replace(network, pieces=()), source).method


def test_a_right_network_that_bypasses_its_signal_is_refuted():
    source = al.read("p = a & b; y = p ^ (a & b) ^ c", outputs=["y"])
    other = al.compile(al.read("p = a & b; y = c", outputs=["y"]), keep=["p"])
    assert al.verify(other, source).notes[-1].startswith("The signals are not proved to be causal")
    verdict = al.verify(other, source, keep=["p"])
    *row, forced = verdict.counterexample.values()
    assert verdict.status == "differs"
    assert written(other, [row], {"p": forced}).tolist() != al.intervene(source, [row], {"p": forced}).tolist()


@pytest.mark.parametrize("seed", range(25))
def test_no_changed_weight_or_label_that_matters_passes(seed):
    (source, network), rng = least(3), np.random.default_rng(seed)
    label, index = network.labels["below"], rng.integers(network.depth)
    if seed < 3:
        edits = {"bias": label.bias + 1}, {"write": tuple(2 * x for x in label.write)}, {"units": label.units[::-1]}
        network = replace(network, labels={"below": label._replace(**edits[seed])})
    else:
        layer = network.layers[index]
        matrix = layer.matrix.toarray()
        matrix[rng.integers(len(matrix)), rng.integers(layer.width)] += rng.choice([-1, 1])
        edited = Layer.from_weights(matrix[:-1, :-1], matrix[-1, :-1], layer.activation, layer.ceilings)
        network = replace(network, layers=(*network.layers[:index], edited, *network.layers[index + 1 :]))
    rows = all_rows(6)
    is_right = np.array_equal(network(rows), al.intervene(source, rows, {}))
    for value, chosen in ((1, rows[:, :3]), (0, rows[:, 3:])):
        is_right &= np.array_equal(written(network, rows, {"below": value}), chosen)
    assert bool(al.verify(network, source, keep=["below"])) == is_right


def test_a_source_with_a_changed_gate_is_not_taken_for_the_one_that_it_was_read_as():
    source = al.read("p = a & b; y = p ^ c", outputs=["y"])
    network = al.compile(source, keep=["p"])
    assert al.verify(network, replace(source, output_literals=source.output_literals ^ 1)).status == "differs"


def test_a_signal_that_the_network_lacks_is_an_error():
    with pytest.raises(al.AffineLogicError, match="the network has no signal p"):
        al.verify(al.compile("a & b & c"), al.read("p = a & b; y = p & c", outputs=["y"]), keep=["p"])
