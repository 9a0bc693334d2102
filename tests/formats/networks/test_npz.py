from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import affinelogic as al
from affinelogic.formats.networks import npz
from tests.archives import edited
from tests.matrices import by_hand, dense, random_network

VERSION_1 = Path(__file__).parent / "fixtures" / "version_1.npz"
"""`affinelogic compile multiplier:11 -o version_1.npz`. It stands for users' files: never write it again."""


def test_a_file_of_version_1_loads_with_its_hints():
    network = al.load(VERSION_1)
    a, b = 1234, 2011
    assert by_hand(network, [[(a | b << 11) >> bit & 1 for bit in range(22)]]) == [
        [a * b >> bit & 1 for bit in range(22)]
    ]
    assert network.hints is not None
    assert all(layer.ceilings is not None for layer in network.layers)


def test_stored_hints_prove_the_network(tmp_path):
    al.save(al.compile("multiplier:16"), tmp_path / "n.npz")
    verdict = al.verify(al.load(tmp_path / "n.npz"), "multiplier:16", timeout=20)
    assert (verdict.status, verdict.notes) == ("proved", ())


def test_saving_what_was_loaded_gives_the_same_arrays(tmp_path):
    al.save(al.load(VERSION_1), tmp_path / "n.npz")
    with np.load(VERSION_1) as old, np.load(tmp_path / "n.npz") as new:
        assert set(old.files) <= set(new.files)
        assert all(np.array_equal(old[name], new[name]) for name in set(old.files) - {"header"})


def test_the_documented_layout_gives_the_matrices():
    with np.load(VERSION_1) as file:
        shapes, lengths, columns, values = (file[name] for name in ("shapes", "row_lengths", "columns", "values"))
    starts = np.append(0, np.cumsum(lengths))
    stacked = sparse.csr_array((values, columns, starts)).toarray()
    blocks = np.split(stacked, np.cumsum(shapes[:-1, 0]))
    assert [block[:, :width].tolist() for block, width in zip(blocks, shapes[:, 1], strict=True)] == dense(
        al.load(VERSION_1)
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda arrays, header: header.update(affinelogic=2), "format version 2"),
        (lambda arrays, header: header.update(inputs=["a"]), "4 input"),
        (lambda arrays, header: arrays.pop("values"), "lacks 'values'"),
        (lambda arrays, header: arrays.update(values=np.array([{}])), "damaged.*pickle"),
        (lambda arrays, header: arrays.update(values=arrays["values"] / 2), "damaged"),
        (lambda arrays, header: arrays.update(columns=arrays["columns"] + 1), "outside its matrix"),
        (lambda arrays, header: arrays.update(row_lengths=-arrays["row_lengths"]), "row lengths"),
        (lambda arrays, header: arrays.update(shapes=arrays["shapes"] * [1, 2**40]), "shapes disagree"),
    ],
)
def test_a_damaged_archive_is_explained(change, message, tmp_path):
    with pytest.raises(al.AffineLogicError, match=f"n.npz: .*{message}"):
        al.load(edited(random_network(0), tmp_path / "n.npz", change))


def test_an_archive_that_unpacks_too_far_is_refused(monkeypatch):
    monkeypatch.setattr(npz, "MAX_BYTES", 1000)
    with pytest.raises(al.AffineLogicError, match="unpacks to more"):
        al.load(VERSION_1)
