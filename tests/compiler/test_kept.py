"""Kept signals are causal: patching their units gives what the source gives with those signals forced."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import affinelogic as al
from affinelogic.network.precision import fits
from tests.patching import activations, all_rows, copied, evaluated, random_formulas, source_of, written


def least(a, b):
    return al.mux((a < b).named("below"), a, b)


@pytest.mark.parametrize("seed", range(12))
def test_any_set_of_signals_can_be_patched_at_once(seed):
    statements, rng = random_formulas(seed), np.random.default_rng(seed)
    source = source_of(statements)
    kept = ["*"] if seed % 2 else ["s0", "s2", "s3"]
    network, rows = al.compile(source, keep=kept), all_rows(len(source.inputs))
    assert list(network.labels) == (list(source.signals) if seed % 2 else kept)
    for _ in range(4):
        donors, names = rng.permutation(rows), [name for name in network.labels if rng.random() < 0.6]
        forced = {name: evaluated(statements, source.inputs, donors, {})[name].astype(int) for name in names}
        own = evaluated(statements, source.inputs, rows, forced)
        expected = np.column_stack([own["y"], own["z"]])
        assert np.array_equal(copied(network, rows, donors, names), expected)
        assert np.array_equal(al.intervene(source, rows, forced), expected)


def test_least_is_smaller_than_its_pieces_wired():
    network = al.compile(al.circuit(least, a=4, b=4), keep=["below"])
    assert network.depth <= 3
    assert network.units <= 18


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_word_can_be_forced_to_values_that_never_occur(precision):
    source = al.circuit(lambda a, b, c: ((a * b)[:6].named("product") + c) > 60, a=3, b=3, c=5)
    network, rng = al.compile(source, keep=["product"], precision=precision), np.random.default_rng(0)
    rows, products = rng.integers(0, 2, (300, 11)), rng.integers(0, 64, 300)
    expected = (products + rows[:, 6:] @ [1, 2, 4, 8, 16] > 60)[:, None]
    assert np.array_equal(written(network, rows, {f"product[{i}]": products >> i & 1 for i in range(6)}), expected)
    assert np.array_equal(al.intervene(source, rows, {"product": products}), expected)
    assert fits(network, precision)
    assert al.verify(network, source).ceilings_hold


def merged_in_python(a, b):
    p, q = (a & b).named("p"), a.named("q")
    return p ^ (a & b), q ^ a


@pytest.mark.parametrize("kind", ["python", "expression", "bench", "pickled"])
def test_forcing_changes_only_what_reads_the_name(kind, tmp_path):
    path = tmp_path / "merged.bench"
    path.write_text("INPUT(a)\nINPUT(b)\nOUTPUT(y)\nOUTPUT(z)\np = AND(a, b)\nr = AND(a, b)\nq = BUFF(a)\n")
    path.write_text(path.read_text() + "y = XOR(p, r)\nz = XOR(q, a)\n")
    source = {
        "python": lambda: al.circuit(merged_in_python),
        "expression": lambda: al.read("p = a & b; q = a; y = p ^ (a & b); z = q ^ a", outputs=["y", "z"]),
        "bench": lambda: al.read(path),
        "pickled": lambda: pickle.loads(pickle.dumps(al.read(path))),
    }[kind]()
    expected = [[1, 1], [1, 1], [1, 0], [0, 0]]
    assert al.intervene(source, all_rows(2), {"p": 1, "q": 1}).tolist() == expected
    assert written(al.compile(source, keep=["p", "q"]), all_rows(2), {"p": 1, "q": 1}).tolist() == expected


def test_a_name_that_is_given_after_its_uses_still_counts():
    def late(a, b, c):
        both = a & b
        result = both ^ c
        both.named("both")
        return result

    assert al.intervene(al.circuit(late), [0, 0, 0], {"both": 1}).tolist() == [1]


def test_an_output_can_be_kept():
    network = al.compile("p = a & b; y = p ^ c", keep=["p"])
    assert written(network, [[0, 0, 0], [0, 0, 1]], {"p": 1}).tolist() == [[1, 1], [1, 0]]


def test_two_names_of_one_node_share_its_units():
    source = al.read("p = a & b; y = p ^ c", outputs=["y"])
    source = replace(source, signals={"p": source.signals["p"], "not_p": source.signals["p"] ^ 1, "one": 1})
    network = al.compile(source, keep=["*"])
    assert network.labels["not_p"] == network.labels["p"].negated()
    assert (
        written(network, [[0, 0, 0]], {"not_p": 0}).tolist()
        == [[1]]
        == al.intervene(source, [[0] * 3], {"not_p": 0}).tolist()
    )
    with pytest.raises(al.AffineLogicError, match="one can't be kept"):
        al.compile(source, keep=["one"])
    with pytest.raises(al.AffineLogicError, match="are one signal"):
        al.intervene(source, [0, 0, 0], {"p": 1, "not_p": 1})


def test_a_signal_that_nothing_reads_still_has_units():
    network = al.compile(al.read("p = a ^ b; y = a & c", outputs=["y"]), keep=["p"])
    label, found = network.labels["p"], activations(network, all_rows(3))
    assert (found[label.layer][:, label.units] @ label.weights + label.bias).tolist() == [0, 0, 1, 1, 1, 1, 0, 0]


@pytest.mark.parametrize(
    ("forced", "message"),
    [
        ({"belo": 1}, "no signal 'belo' to force; did you mean 'below'"),
        ({"below": 2}, "from 0 to 1"),
        ({"a": 0.5}, "from 0 to 3"),
        ({"below": [0, 1, 0]}, "one for each row"),
        (["below"], "as a dict"),
    ],
)
def test_mistakes_in_forcing_are_named(forced, message):
    with pytest.raises(al.AffineLogicError, match=message):
        al.intervene(al.circuit(least, a=2, b=2), [[0] * 4] * 2, forced)
