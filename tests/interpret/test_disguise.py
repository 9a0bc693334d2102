from functools import cache

import numpy as np
import pytest

import affinelogic as al
from tests.circuits import mixed_rows
from tests.matrices import dense
from tests.patching import activations, all_rows, evaluated, random_formulas, read, source_of, written

pytestmark = pytest.mark.usefixtures("without_rewiring")


def density(network):
    return sum(layer.weights.nnz for layer in network.layers) / sum(np.prod(x.weights.shape) for x in network.layers)


@cache
def kept(seed):
    statements = random_formulas(seed, inputs=5)
    return statements, source_of(statements), al.compile(source_of(statements), keep=["*"])


@pytest.mark.parametrize("seed", range(12))
def test_signals_are_hidden_but_can_be_read_and_written(seed):
    statements, source, network = kept(seed // 3)
    hidden, rows, rng = al.disguise(network, seed), all_rows(len(source.inputs)), np.random.default_rng(seed)
    assert density(hidden) > 0.5
    assert all(new.width <= 3 * old.width for new, old in zip(hidden.layers, network.layers, strict=True))
    found, natural = activations(hidden, rows), evaluated(statements, source.inputs, rows, {})
    for name, entry in al.unit_map(hidden)["signals"].items():
        assert entry["parents"] == al.unit_map(network)["signals"][name]["parents"]
        assert all(np.array_equal(read(readout, found), natural[name]) for readout in entry["readouts"])
        assert not natural[name].std() or not any((natural[name] == x.T).all(axis=1).any() for x in found[1:-1])
    forced = {name: rng.integers(0, 2, len(rows)) for name in source.signals if rng.random() < 0.6}
    own = evaluated(statements, source.inputs, rows, forced)
    assert np.array_equal(written(hidden, rows, forced), np.column_stack([own["y"], own["z"]]))
    assert "writing along its direction" in al.verify(hidden, source, keep=["*"]).method


@pytest.mark.parametrize("name", ["and", "xor"])
def test_each_seed_gives_its_own_network(name):
    network = al.compile(name)
    assert len({repr(dense(al.disguise(network, seed))) for seed in range(100)}) == 100
    assert dense(al.disguise(network, 7)) == dense(al.disguise(network, 7))


def test_a_wide_adder_is_still_proved_and_exact_in_float32(tmp_path):
    network = al.compile("adder:32")
    al.save(al.disguise(network, seed=3), tmp_path / "hidden.npz")
    hidden = al.load(tmp_path / "hidden.npz")
    verdict, values = al.verify(hidden, "adder:32"), mixed_rows(64).astype(np.float32)
    assert (verdict.status, verdict.ceilings_hold, "float32" in al.exact_types(hidden)) == ("proved", True, True)
    assert density(hidden) > 0.5
    for layer in hidden.layers:
        values = values @ layer.weights.toarray().astype(np.float32) + layer.bias.astype(np.float32)
        values = np.maximum(values, 0) if layer.activation == "relu" else values
    assert np.array_equal(values, network(mixed_rows(64)))


@pytest.mark.parametrize("seed", [-1, 0.5, "1"])
def test_a_bad_seed_is_named(seed):
    with pytest.raises(al.AffineLogicError, match="the seed must be"):
        al.disguise(al.compile("xor"), seed)
