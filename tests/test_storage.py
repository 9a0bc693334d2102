import json
import subprocess
import sys

import numpy as np
import pytest

import affinelogic as al
from affinelogic.network.precision import fits
from tests.matrices import augmented, counter, dense, gate, random_network

READABLE = [".npz", ".json", ".onnx", ".safetensors"]
TRAINED = al.Mlp(
    (np.array([[0.5, -1.25, 2], [3, 0.75, 0]]), np.array([[1.5], [-2], [0.25]])),
    (np.array([0.125, 0, -1]), np.array([0.5])),
    ("tanh", "sigmoid"),
    ("p", "q"),
    ("r",),
)


@pytest.fixture(scope="module")
def multiplier():
    return al.compile("multiplier:12")


@pytest.mark.parametrize("suffix", [*READABLE, ".NPZ"])
@pytest.mark.parametrize(
    "network",
    [
        random_network(0, head="relu").renamed(['入力 "1"', "a\nb", "<c>", "d[0]"]),
        counter(),
        al.Network.from_matrices([[[1, 0, 1]]]),
        al.Network.from_matrices([[[0], [1]]]),
    ],
    ids=["asymmetric", "sequential", "no inputs", "no outputs"],
)
def test_a_network_comes_back_the_same(network, suffix, tmp_path):
    al.save(network, tmp_path / f"n{suffix}")
    loaded = al.load(str(tmp_path / f"n{suffix}"))
    assert dense(loaded) == dense(network)
    for field in ("inputs", "outputs", "activations", "initial_state", "precision"):
        assert getattr(loaded, field) == getattr(network, field)


@pytest.mark.parametrize("suffix", READABLE)
def test_a_compiled_network_keeps_its_ceilings(multiplier, suffix, tmp_path):
    al.save(multiplier, tmp_path / f"n{suffix}")
    loaded = al.load(tmp_path / f"n{suffix}")
    assert dense(loaded) == dense(multiplier)
    assert fits(loaded, "float32")


@pytest.mark.parametrize("weight", [200, 0.5])
def test_an_edited_file_gives_a_warning_and_loses_its_ceilings(weight, tmp_path, caplog):
    path = tmp_path / "n.json"
    al.save(al.compile("and"), path)
    al.load(path)
    assert "checksum" not in caplog.text
    document = json.loads(path.read_text())
    document["matrices"][0][0][0] = weight
    path.write_text(json.dumps(document))
    loaded = al.load(path)
    assert isinstance(loaded, al.Mlp) or loaded.layers[0].ceilings is None
    assert "no longer matches its checksum" in caplog.text


@pytest.mark.parametrize("suffix", READABLE[1:])
def test_real_weights_come_back_as_an_mlp(suffix, tmp_path):
    al.save(TRAINED, tmp_path / f"n{suffix}")
    loaded = al.load(tmp_path / f"n{suffix}")
    assert (loaded.inputs, loaded.outputs, loaded.activations) == (("p", "q"), ("r",), ("tanh", "sigmoid"))
    assert all(map(np.array_equal, loaded.weights + loaded.biases, TRAINED.weights + TRAINED.biases))


@pytest.mark.parametrize("suffix", [".md", ".tex"])
def test_documents_are_written_but_not_read(suffix, tmp_path):
    al.save(gate("xor"), tmp_path / f"n{suffix}")
    assert "relu" in (tmp_path / f"n{suffix}").read_text().lower()
    with pytest.raises(al.AffineLogicError, match=r"ends in \.npz"):
        al.load(tmp_path / f"n{suffix}")


@pytest.mark.parametrize(
    ("network", "name", "options", "message"),
    [
        (gate("xor"), "n.txt", {}, "must be one of .npz"),
        (TRAINED, "n.npz", {}, "real weights is saved as .onnx"),
        ("xor", "n.npz", {}, "expected a network"),
        (gate("xor"), "n.json", {"dtype": "float16"}, "a dtype applies to"),
        (gate("xor"), "n.onnx", {"dtype": "int8"}, "choose from float16"),
        (al.Network.from_matrices([augmented([[3000]], [0])]), "n.onnx", {"dtype": "float16"}, "export it as float64"),
        (al.Network.from_matrices([augmented([[1]], [0])], ["step"]), "n.safetensors", {}, "no step unit"),
    ],
)
def test_a_refused_export_leaves_the_old_file(network, name, options, message, tmp_path):
    (tmp_path / name).write_text("old")
    with pytest.raises(al.AffineLogicError, match=message):
        al.save(network, tmp_path / name, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("suffix", READABLE)
def test_missing_and_damaged_files_give_one_clear_error(suffix, tmp_path):
    path = tmp_path / f"n{suffix}"
    with pytest.raises(al.AffineLogicError, match="can't read the file"):
        al.load(path)
    al.save(al.compile("xor"), path)
    data, rng = path.read_bytes(), np.random.default_rng(0)
    for size in (0, 9, len(data) // 2):
        path.write_bytes(data[:size])
        with pytest.raises(al.AffineLogicError, match=path.name):
            al.load(path)
    refused = 0
    for place in rng.integers(len(data), size=60).tolist():
        path.write_bytes(data[:place] + rng.bytes(1) + data[place + 1 :])
        try:
            al.load(path)
        except al.AffineLogicError:
            refused += 1
    assert refused > 10


@pytest.mark.parametrize(("module", "suffix"), [("onnx", ".onnx"), ("safetensors.numpy", ".safetensors")])
def test_a_missing_extra_gives_its_install_command(module, suffix, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(al.AffineLogicError, match=rf"pip install .*\[{suffix[1:]}\]"):
        al.save(gate("xor"), tmp_path / f"n{suffix}")


def test_a_stored_gate_runs_without_numba(tmp_path):
    al.save(gate("xor"), tmp_path / "n.npz")
    script = (
        "import sys, affinelogic as al; n = al.load('n.npz'); [n([1, 0]) for _ in range(5000)]; print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True).stdout
    assert b"scipy" in modules.split()
    assert b"numba" not in modules.split()
