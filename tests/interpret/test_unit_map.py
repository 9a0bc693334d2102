import json
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import affinelogic as al
from affinelogic.interpret.unit_map import unit_map
from affinelogic.logic.simulate import simulate
from tests.circuits import random_circuit
from tests.patching import activations, all_rows, evaluated, random_formulas, read, source_of

pytestmark = pytest.mark.usefixtures("without_rewiring")

FUNCTIONS = {
    "relu": lambda t: np.maximum(t, 0),
    "bit": lambda t, k: t >> k & 1,
    "majority": lambda a, b, c: (a + b + c) // 2,
    "mux": lambda select, one, zero: np.where(select, one, zero),
    "table": lambda bits, *xs: bits >> sum(x << j for j, x in enumerate(xs)) & 1,
}


class Column(np.ndarray):
    """Integers on which `~` is logical, and comparisons give integers."""

    def __invert__(self):
        return 1 - self

    def __ge__(self, other):
        return np.greater_equal(self, other).astype(np.int64)


@cache
def compiled(seed):
    circuit = random_circuit(seed, inputs=24, gates=120, outputs=16)
    named = range(circuit.first_gate, circuit.node_count, 3)
    circuit = replace(circuit, signals={f"n{node}": 2 * node + node % 2 for node in named})
    return circuit, al.compile(circuit)


def rows_for(circuit):
    return np.random.default_rng(0).integers(0, 2, (64, len(circuit.inputs)))


@pytest.mark.parametrize("hints", [True, False])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.usefixtures("without_rewiring")
def test_each_formula_gives_its_units_activations(seed, hints):
    circuit, network = compiled(seed)
    found, rows = unit_map(network if hints else replace(network, hints=None)), rows_for(circuit)
    columns = np.hstack([rows, simulate(circuit, rows), simulate(circuit, rows, list(circuit.signals.values()))])
    scope = dict(zip([*circuit.inputs, *circuit.outputs, *circuit.signals], columns.T.view(Column), strict=True))

    def value(formula):
        functions = {name: lambda *xs, f=f: np.asarray(f(*xs)).view(Column) for name, f in FUNCTIONS.items()}
        return np.broadcast_to(eval(formula, functions, scope), len(rows)).view(Column)

    for name, formula in found["definitions"].items():
        scope[name] = value(formula)
    for formulas, (_, after) in zip(found["units"], network.trace(rows), strict=True):
        assert np.array_equal(np.column_stack([value(formula) for formula in formulas]), after)
    assert bool(re.search(r"\bn\d+", json.dumps(found["units"]))) == hints


@pytest.mark.parametrize("seed", range(3))
def test_each_read_out_gives_its_signal(seed):
    circuit, network = compiled(seed)
    signals, rows = unit_map(network)["signals"], rows_for(circuit)
    layers = [rows, *(after for _, after in network.trace(rows))]
    assert len(signals) >= 3
    for name, readout in signals.items():
        value = layers[readout["layer"]][:, readout["units"]] @ np.array(readout["weights"], int) + readout["bias"]
        assert np.array_equal(value, simulate(circuit, rows, [circuit.signals[name]])[:, 0]), name


def test_hints_of_another_network_are_not_believed():
    network, other = compiled(0)[1], compiled(1)[1]
    assert unit_map(replace(network, hints=other.hints)) == unit_map(replace(network, hints=None))


def test_names_that_could_be_misread_are_quoted():
    network = al.Network.from_matrices([[[1, 0], [-2, 0], [3, 1]]], ["relu"], inputs=["a + b", "1"], outputs=["t1"])
    assert unit_map(network)["units"] == [['relu("a + b" - 2*"1" + 3)']]


@pytest.mark.parametrize("seed", range(8))
def test_parents_agree_with_exhaustive_path_patching(seed):
    statements = random_formulas(seed)
    source = source_of(statements)
    network, names = al.compile(source, keep=["*"]), [*source.inputs, *source.signals]
    found, table, inputs = unit_map(network), all_rows(len(names)), len(source.inputs)
    forced = dict(zip(source.signals, table[:, inputs:].T, strict=True))
    parents = {name: entry["parents"] for name, entry in found["signals"].items()} | found["output_parents"]
    for name, values in evaluated(statements, source.inputs, table[:, :inputs], forced).items():
        cube = values.reshape((2,) * len(names))
        assert parents[name] == [parent for axis, parent in enumerate(names) if np.diff(cube, axis=axis).any()]

    rows = all_rows(inputs)
    natural, layers = evaluated(statements, source.inputs, rows, {}), activations(network, rows)
    columns = dict(zip(source.inputs, rows.T, strict=True)) | natural
    scope = {name: values.astype(int).view(Column) for name, values in columns.items()} | {"relu": FUNCTIONS["relu"]}
    for name, formula in found["definitions"].items():
        scope[name] = eval(formula, {}, scope)
    for formulas, values in zip(found["units"], layers[1:], strict=True):
        assert all(
            (eval(formula, {}, scope) == column).all() for formula, column in zip(formulas, values.T, strict=True)
        )


def test_a_signal_has_a_read_out_in_every_layer_that_carries_it():
    source = al.read("p = a ^ b; q = p ^ c; r = q ^ d; y = r ^ p", outputs=["y"])
    network, rows = al.compile(source, keep=["*"]), all_rows(4)
    readouts = unit_map(network)["signals"]["p"]["readouts"]
    assert [readout["layer"] for readout in readouts] == [1, 2, 3]
    assert all(np.array_equal(read(each, activations(network, rows)), rows[:, 0] ^ rows[:, 1]) for each in readouts)


def test_a_formula_does_not_name_a_signal_that_was_merged_away():
    wide = " & ".join(f"x{i}" for i in range(20))
    network = al.compile(al.read(f"p = {wide}; y = (p & a) ^ b ^ c", outputs=["y"]))
    found = unit_map(network)
    assert "p" not in found["signals"]
    assert not re.search(r"\bp\b", json.dumps([found["units"], found["definitions"]]))
