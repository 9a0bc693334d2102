"""Signals survive composition and files."""

from functools import cache

import numpy as np
import pytest

import affinelogic as al
from tests.matrices import counter, gate
from tests.patching import activations, all_rows, copied, read, written


@cache
def part(disguised=False):
    network = al.compile(al.read("p = a ^ b; y = p & c; z = p | c", outputs=["y", "z"]), keep=["p"])
    return al.disguise(network, 1) if disguised else network


@pytest.mark.parametrize("disguised", [False, True])
def test_kept_signals_stay_causal(disguised):
    network, rows = al.parallel(part(disguised), gate("not", ["d"])) >> part(disguised), all_rows(4)
    a, b, c, d = rows.T
    assert list(network.labels) == ["p", "p_2"]
    for p in (0, 1):
        second = (p & c) ^ (p | c)
        assert np.array_equal(written(network, rows, {"p": p}).T, [second & (1 - d), second | (1 - d)])
        assert np.array_equal(written(network, rows, {"p_2": p}).T, [p & (1 - d), p | (1 - d)])
    assert np.array_equal(read(al.unit_map(network)["signals"]["p"], activations(network, rows)), a ^ b)
    assert al.unit_map(network)["signals"]["p_2"]["parents"] == ["c", "p"]


def test_each_step_has_its_own_signals():
    step = al.wire(part(), inputs=["a", "b", "c"], initial_state=[0])
    unrolled = al.unroll(step, 2)
    assert list(unrolled.labels) == ["p@0", "p@1"]
    assert written(unrolled, [[0] * 5], {"p@0": 1}).tolist() == [[0, 0, 1]]


def test_joined_ports_become_signals_at_no_cost():
    xor = al.wire(gate("and", ["p", "q"]), gate("or", output="p"), gate("nand", output="q"))
    assert (xor.depth, xor.units) == (2, 2)
    assert copied(xor, all_rows(2), [[0, 1]] * 4, ["q"]).ravel().tolist() == [0, 1, 1, 1]
    assert al.verify(xor, al.read("p = a | b; q = ~(a & b); y = p & q", outputs=["y"]), keep=["p", "q"])


def test_ports_that_share_units_are_causal_only_if_kept():
    parts = counter().renamed(["a", "b"], ["carry", "sum"]), gate("or", ["carry", "sum"])
    parts = al.Network(parts[0].layers, parts[0].inputs, parts[0].outputs), parts[1]
    assert not any(entry["causal"] for entry in al.unit_map(al.wire(*parts))["signals"].values())
    kept = al.wire(*parts, keep=["*"])
    assert al.verify(kept, al.read("carry = a & b; sum = a ^ b; y = carry | sum", outputs=["y"]), keep=["*"])
    with pytest.raises(al.AffineLogicError, match="no joined port 'y'"):
        al.wire(*parts, keep=["y"])


@pytest.mark.parametrize("disguised", [False, True])
@pytest.mark.parametrize("suffix", [".npz", ".json", ".onnx", ".safetensors"])
def test_signals_survive_saving_twice(suffix, disguised, tmp_path):
    network = part(disguised)
    for name in ("first", "second"):
        al.save(network, tmp_path / f"{name}{suffix}")
        network = al.load(tmp_path / f"{name}{suffix}")
    assert al.unit_map(network) == al.unit_map(part(disguised))


@pytest.mark.parametrize(("old", "new"), [('"layer": 1', '"layer": 9'), ('"checksum": ', '"checksum": 1')])
def test_signals_that_may_be_false_are_left_out(old, new, tmp_path, caplog):
    al.save(part(), path := tmp_path / "part.json")
    path.write_text(path.read_text().replace(old, new))
    assert not al.load(path).labels
    assert "warning" in caplog.text
