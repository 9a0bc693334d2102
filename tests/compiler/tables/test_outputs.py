import random

import pytest

import affinelogic as al
from affinelogic.logic.graph import Graph

pytestmark = pytest.mark.usefixtures("without_rewiring")


def copies(count, leaves=6, outputs=5):
    """One random table, side by side on inputs of its own."""
    rng, graph = random.Random(1), Graph([f"x{i}" for i in range(count * leaves)])
    columns, xs = [rng.getrandbits(1 << leaves) for _ in range(outputs)], graph.input_literals
    literals = [graph.table(xs[at : at + leaves], column) for at in range(0, len(xs), leaves) for column in columns]
    return graph.circuit([f"y{i}" for i in range(len(literals))], literals)


def test_copies_of_a_table_cost_no_more_than_each_does_alone():
    alone, row = al.compile(copies(1)), al.compile(copies(4))
    assert row.depth * row.units <= 4 * alone.depth * alone.units


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_arithmetic_on_few_of_the_inputs_gives_up_its_layers(precision):
    def program(x, rest):
        y = (x + 207)[:8]
        return ((x * y)[:8] | y) > 109, rest == 5

    network = al.compile(al.circuit(program, x=8, rest=20), precision=precision)
    assert network.depth * network.units <= 30
