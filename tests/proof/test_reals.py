import json
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import affinelogic as al
from affinelogic.network.mlp import FLOAT_TYPES
from affinelogic.proof.reals import Real


def mlp(*layers, precision=None):
    weights, biases, activations = zip(*layers, strict=True)
    inputs = tuple("ab") if len(weights[0]) == 2 else tuple(f"x{i}" for i in range(len(weights[0])))
    arrays = (tuple(np.array(part, float) for part in parts) for parts in (weights, biases))
    return al.Mlp(*arrays, activations, inputs, ("y",), precision)


def xor(scale, first, second, **options):
    return mlp(([[scale] * 2] * 2, [0, -scale], "relu"), ([[first], [second]], [0], "identity"), **options)


@pytest.mark.parametrize(
    ("network", "status"),
    [
        (xor(1, 0.75, -1.25), "thresholded"),
        (xor(0.5, 2, -4), "proved"),
        (xor(0.1, 10, -20), "proved"),
        (xor(1e-30, 1e30, -2e30), "proved"),
        (xor(1 / 3, 3, -6), "thresholded"),  # 0.3333333333333333 * 3 is 1 in float64, but not in rationals
        (xor(0.5, 2, -4, precision="float16"), "proved"),
        (xor(0.1, 10, -20, precision="float32"), "thresholded"),
        (xor(2.0**-30, 2.0**30, -(2.0**31), precision="float32"), "proved"),
        (xor(2.0**-30, 1, -2, precision="float16"), "differs"),
        (xor(0.5, 1, -2), "differs"),  # 0.5 is not above the threshold
    ],
)
def test_only_an_exact_network_is_proved(network, status):
    verdict = al.verify(network, "xor")
    assert (verdict.status, bool(verdict)) == (status, status == "proved")
    assert verdict.method.startswith("Right after a threshold") == (status == "thresholded")


def test_a_threshold_that_was_asked_for_makes_the_verdict_true():
    assert al.verify(xor(1, 0.75, -1.25), "xor", threshold=0.5)
    assert al.verify(xor(0.5, 2, -4), "a & ~a & b", threshold=1).status == "thresholded"


def test_a_tie_with_the_threshold_is_settled_in_rationals():
    tenths = mlp(([[0.1], [0.2]], [0], "identity"))  # 0.1 + 0.2 > 0.3 in float64
    assert al.verify(tenths, "a & ~a & b", threshold=0.3).status == "thresholded"


def test_linear_layers_are_not_merged_before_they_are_judged(tmp_path):
    matrices = [[[1 / 3, 0], [0, 1]], [[3, 0], [0, 1]]]
    (tmp_path / "n.json").write_text(json.dumps({"matrices": matrices, "activations": ["identity"] * 2}))
    loaded = al.load(tmp_path / "n.json")
    assert (loaded.depth, al.verify(loaded, "y = a").status) == (1, "thresholded")


def test_a_sum_whose_value_depends_on_its_order_is_undecided():
    """In float32, (2^24 + a) - 2^24 is 0, and (2^24 - 2^24) + a is a."""
    layers = ([[0, 1, 0], [0, 0, 0]], [1, 0, 1], "relu"), ([[2**24], [1], [-(2**24)]], [0], "identity")
    assert al.verify(mlp(*layers), "a | (b & ~b)").status == "proved"
    assert al.verify(mlp(*layers, precision="float32"), "a | (b & ~b)").status == "undecided"


@pytest.mark.parametrize("seed", range(20))
def test_decimals_are_read_as_fractions_would_be(seed):
    random = np.random.default_rng(seed)
    shapes = (3, 4), (4,), (4, 1), (1,)
    first, bias, second, last = (random.integers(-5, 6, shape) * Fraction(1, 10) for shape in shapes)
    rows = np.array(list(product((0, 1), repeat=3)), np.uint8)
    values = np.maximum(rows.astype(object) @ first + bias, 0) @ second + last
    threshold = values[seed % 8, 0]
    reading = Real(mlp((first, bias, "relu"), (second, last, "identity")), float(threshold))
    assert reading(rows).tolist() == (values > threshold).tolist()


@pytest.mark.parametrize("name", ["float16", "float32"])
def test_rounding_is_numpys(name):
    random = np.random.default_rng(0)
    values = np.append(random.normal(size=2000) * 2.0 ** random.integers(-160, 140, 2000), [2049, 65519, 65520])
    with np.errstate(over="ignore"):
        assert FLOAT_TYPES[name].rounded(values).tolist() == values.astype(name).tolist()


def wide_and(scale=0.5, offset=0.0, extra=0.0, **options):
    """The AND of 30 inputs, plus `extra` on the one row 0101...01, with `offset` added there and taken away again."""
    odd = np.arange(30) % 2
    first = np.column_stack([np.full(30, scale), 2 * odd - 1])
    second = [[1 / scale, 0], [extra, offset]]
    layers = (first, [-29 * scale, -14], "relu"), (second, [0, 0], "relu"), ([[1], [0]], [0], "identity")
    return mlp(*layers, **options)


@pytest.mark.parametrize(
    ("network", "status"),
    [
        (wide_and(), "proved"),
        (wide_and(0.25, precision="float32"), "proved"),
        (wide_and(extra=1), "differs"),
        (wide_and(extra=0.25), "undecided"),
        (wide_and(extra=-0.0, offset=2.0**25, precision="float32"), "undecided"),
    ],
)
def test_an_exact_network_with_many_inputs_goes_to_a_solver(network, status):
    assert al.verify(network, "and:30").status == status
