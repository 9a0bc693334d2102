import random
import subprocess
import sys

import numpy as np
import pytest

from affinelogic.logic.truth_table import TruthTable
from affinelogic.program.backend.layout import as_written
from affinelogic.search.census import lookup as census
from affinelogic.search.minimal import at_once
from affinelogic.search.survey import keys, search_class


def tables():
    small = [(table, inputs) for inputs in range(4) for table in range(1 << (1 << inputs))]
    return small + [(table, 4) for table in random.Random(0).sample(range(1 << 16), 300)]


def rows(inputs):
    return np.array([[*(row >> i & 1 for i in range(inputs)), 1] for row in range(1 << inputs)])


def test_counts_of_all_four_input_functions():
    assert np.bincount(census.unit_counts()).tolist() == [2, 152, 12_380, 52_906, 96]
    assert np.bincount(census.unit_counts("relu")).tolist() == [2, 1_880, 34_592, 29_062]


def test_every_class_is_listed_with_an_exact_network_of_proved_width():
    assert sorted(census.entries()) == sorted(key for inputs in range(5) for key in keys(inputs))
    for entry in census.entries().values():
        hidden = np.maximum(rows(entry.inputs) @ np.reshape(entry.units, (-1, entry.inputs + 1)).T, 0)
        sums = hidden @ entry.readout[:-1] + entry.readout[-1]
        outputs = np.maximum(sums, 0) if entry.head == "relu" else sums
        assert outputs.tolist() == [entry.table >> row & 1 for row in range(1 << entry.inputs)]
        assert entry.proved


def test_a_fresh_search_gives_the_listed_widths():
    for key in random.Random(0).sample(keys(4), 12):
        fresh = search_class(key, polish=False)
        assert (fresh.lower_bound, len(fresh.units)) == (census.entries()[key].lower_bound,) * 2


def test_cells_are_exact_augmented_and_of_the_counted_width():
    for table, inputs in tables():
        first, second = (layer.matrix.toarray() for layer in as_written(census.cell_program(table, inputs), 2))
        expected = [[table >> row & 1, 1] for row in range(1 << inputs)]
        assert (np.maximum(rows(inputs) @ first, 0) @ second).tolist() == expected
        assert first.shape[1] - 1 == census.unit_counts()[census.widened(table, inputs)]


@pytest.mark.parametrize(("table", "inputs"), random.Random(1).sample(tables(), 40))
def test_at_once_takes_the_better_head(table, inputs):
    found = at_once(TruthTable(tuple("abcd"[:inputs]), ("y",), (table,)))
    assert found.network(rows(inputs)[:, :-1])[:, 0].tolist() == [table >> row & 1 for row in range(1 << inputs)]
    if found.network.depth == 2:
        assert found.network.units == census.unit_counts("relu")[census.widened(table, inputs)]


def test_a_gate_needs_neither_z3_nor_numba():
    program = (
        "import sys; from affinelogic.search.minimal import at_once, TruthTable;"
        "at_once(TruthTable(('a', 'b'), ('y',), (6,))); sys.exit('z3' in sys.modules or 'numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
