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
    for formulas, (_, activations) in zip(found["units"], network.trace(rows), strict=True):
        assert np.array_equal(np.column_stack([value(formula) for formula in formulas]), activations)
    assert bool(re.search(r"\bn\d+", json.dumps(found["units"]))) == hints


@pytest.mark.parametrize("seed", range(3))
def test_each_read_out_gives_its_signal(seed):
    circuit, network = compiled(seed)
    signals, rows = unit_map(network)["signals"], rows_for(circuit)
    layers = [rows, *(after for _, after in network.trace(rows))]
    assert len(signals) >= 3
    for name, readout in signals.items():
        read = layers[readout["layer"]][:, readout["units"]] @ np.array(readout["weights"], int) + readout["bias"]
        assert np.array_equal(read, simulate(circuit, rows, [circuit.signals[name]])[:, 0]), name


def test_hints_of_another_network_are_not_believed():
    network, other = compiled(0)[1], compiled(1)[1]
    assert unit_map(replace(network, hints=other.hints)) == unit_map(replace(network, hints=None))


def test_names_that_could_be_misread_are_quoted():
    network = al.Network.from_matrices([[[1, 0], [-2, 0], [3, 1]]], ["relu"], inputs=["a + b", "1"], outputs=["t1"])
    assert unit_map(network)["units"] == [['relu("a + b" - 2*"1" + 3)']]
