from functools import cache
from itertools import product

import numpy as np
import pytest

import affinelogic as al
from tests.patching import all_rows


@cache
def modular():
    return al.compile(al.circuit(lambda a, b: ((a + b).named("total") % 13)[:4], a=4, b=4), keep=["total"])


@pytest.mark.parametrize("suffix", [".json", ".onnx", ".safetensors"])
def test_addition_mod_13_from_one_hot_tokens(suffix, tmp_path):
    encoded = al.encode(modular(), inputs="one-hot", outputs="logits", values=13)
    al.save(encoded, tmp_path / f"modular{suffix}")
    loaded, pairs = al.load(tmp_path / f"modular{suffix}"), np.array(list(product(range(13), repeat=2)))
    logits = loaded(np.eye(13, dtype=int)[pairs].reshape(-1, 26))
    assert np.array_equal(logits.argmax(axis=1), pairs.sum(axis=1) % 13)
    assert (np.diff(np.sort(logits.astype(int)))[:, -1] >= 16).all()
    assert (loaded.inputs[13], loaded.outputs[12], loaded.labels) == ("b=0", "y=12", modular().labels)
    assert loaded.depth == modular().depth + (modular().activations[-1] == "relu")


@pytest.mark.parametrize("name", ["and", "xor", "adder:2"])
def test_signs_in_and_logits_out(name):
    network = al.compile(name)
    rows = all_rows(len(network.inputs))
    assert np.array_equal(al.encode(network, inputs="signs")(2 * rows - 1), network(rows))
    last_word = al.encode(network, outputs="logits")(rows)[:, -2:]
    assert np.array_equal(last_word.argmax(axis=1), network(rows)[:, -1])


def test_a_type_that_would_round_is_refused(tmp_path):
    wide = al.Network.from_matrices([[[2048, 0], [1, 0], [-2048, 1]]], inputs=["a[0]", "a[1]"])
    assert "float16" not in al.encode(wide, inputs="one-hot").exact_in
    with pytest.raises(al.AffineLogicError, match="may not be exact in float16"):
        al.save(al.encode(wide, inputs="one-hot"), tmp_path / "wide.onnx", dtype="float16")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inputs": "onehot"}, 'the inputs are "bits"'),
        ({"inputs": "one-hot", "values": 17}, "a can have 1 to 16 values"),
        ({"inputs": "one-hot", "values": {"y": 13}}, "no word y is encoded"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(al.AffineLogicError, match=message):
        al.encode(modular(), **options)
