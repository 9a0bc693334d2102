from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from scipy import sparse

import affinelogic as al
from affinelogic.formats.networks.stored_hints import VERSION
from tests.archives import edited
from tests.matrices import dense

RELEASED = Path(__file__).parent / "fixtures" / "hints_1"
"""Release 0.1.0 wrote these. They stand for users' files: never write them again."""
SUMS = al.circuit(lambda a, b, c, d: a * b + c * d, a=6, b=6, c=5, d=5)


def contents(value):
    """Every field of a record as plain Python, found without the schema."""
    if is_dataclass(value):
        return {field.name: contents(getattr(value, field.name)) for field in fields(value)}
    if sparse.issparse(value):
        return value.shape, value.toarray().tolist()
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype.kind, value.tolist()
    return [contents(item) for item in value] if isinstance(value, tuple) else value


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("adder", "adder:32"),
        ("shallow_adder", "adder:24"),
        ("multiplier", "multiplier:8"),
        ("counter", "counter:24"),
        ("sums", SUMS),
        ("../version_1", "multiplier:11"),
    ],
)
def test_released_files_are_proved_by_their_hints(name, source, tmp_path, caplog):
    al.save(al.load(RELEASED / f"{name}.npz"), tmp_path / "again.npz")
    for path in (RELEASED / f"{name}.npz", tmp_path / "again.npz"):
        network = al.load(path)
        verdict = al.verify(network, source, timeout=60)
        assert (verdict.status, verdict.notes) == ("proved", ())
        assert "local proofs" in verdict.method
    assert "hints" not in caplog.text


def test_a_circuit_that_was_changed_is_not_checked_as_it_was_written():
    negated = replace(SUMS, output_literals=SUMS.output_literals ^ 1)
    assert al.verify(al.load(RELEASED / "sums.npz"), negated).status == "differs"


def test_released_files_keep_their_signals_and_state(caplog):
    network = al.load(RELEASED / "kept.npz")
    readout = al.unit_map(network)["signals"]["both"]
    units = network.trace([[0, 1, 1], [1, 1, 0], [1, 1, 1], [1, 0, 0]])[readout["layer"] - 1].after
    assert (units[:, readout["units"]] @ readout["weights"] + readout["bias"]).tolist() == [0, 1, 1, 0]
    assert al.load(RELEASED / "counter.npz").run([[1]] * 3)[-1, 1:].tolist() == [1, 1] + [0] * 22
    assert al.load(RELEASED / "xor.npz").hints is None
    assert "hints" not in caplog.text


@pytest.mark.parametrize("source", ["multiplier:9", "counter:20"])
def test_every_field_is_stored(source, tmp_path):
    network = al.compile(source)
    *earlier, last = network.hints.rewrites
    circuit = replace(
        last.circuit, dont_cares=np.zeros(len(network.outputs), np.int64), notes=("A note.",), signals={"s": 3}
    )
    network = replace(network, hints=replace(network.hints, rewrites=(*earlier, replace(last, circuit=circuit))))
    al.save(network, tmp_path / "n.npz")
    assert contents(al.load(tmp_path / "n.npz").hints) == contents(network.hints)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda arrays, header: header["hints"].update(version=VERSION + 1), f"they have version {VERSION + 1}"),
        (lambda arrays, header: header["hints"].pop("version"), "damaged"),
        (lambda arrays, header: header["hints"].update(rewrites=10**12), "lack 'rewrites.1"),
        (lambda arrays, header: header.update(hints="text"), "damaged"),
        (lambda arrays, header: arrays.pop("hints.births"), "lack 'births'"),
        (lambda arrays, header: arrays.update({"hints.births": np.array([{}])}), "pickle"),
        (lambda arrays, header: arrays.update({"hints.births": np.array([0.5])}), "damaged"),
        (lambda arrays, header: arrays.update({"hints.births": np.array([[1]])}), "births has the wrong shape"),
        (lambda arrays, header: header["hints"].update({"units.width": 1}), "outside its matrix"),
    ],
)
def test_unreadable_hints_are_left_out_with_a_warning(change, reason, tmp_path, caplog):
    network = al.load(RELEASED / "kept.npz")
    loaded = al.load(edited(network, tmp_path / "n.npz", change))
    assert (dense(loaded), loaded.hints) == (dense(network), None)
    assert "n.npz: the hints were left out" in caplog.text
    assert reason in caplog.text


def test_a_changed_byte_in_the_hints_spares_the_matrices(tmp_path, caplog):
    data = bytearray((RELEASED / "adder.npz").read_bytes())
    with ZipFile(RELEASED / "adder.npz") as archive:
        data[archive.getinfo("hints.units.columns.npy").header_offset + 150] ^= 0xFF
    (tmp_path / "n.npz").write_bytes(data)
    assert dense(al.load(tmp_path / "n.npz")) == dense(al.load(RELEASED / "adder.npz"))
    assert "the hints were left out" in caplog.text
