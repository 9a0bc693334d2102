import pytest

import affinelogic as al
from affinelogic.logic.graph import Graph

pytestmark = pytest.mark.usefixtures("without_rewiring")


def encoder_beside_parity(count):
    """The number of the last input that is 1, by a chain of multiplexers, and a parity that has no short cover."""
    graph = Graph([f"x{i}" for i in range(count + 16)])
    number = [0] * (count - 1).bit_length()
    for place, x in enumerate(graph.input_literals[:count]):
        number = [graph.mux(x, place >> k & 1, bit) for k, bit in enumerate(number)]
    outputs = [*number, graph.xor(graph.input_literals[count:])]
    return graph.circuit([f"y{i}" for i in range(len(outputs))], outputs)


def test_some_outputs_are_flat_although_another_has_no_two_level_form():
    network = al.compile(encoder_beside_parity(64))
    assert network.depth * network.units <= 100


@pytest.mark.parametrize("precision", ["int8", "bfloat16"])
def test_a_cube_that_is_too_wide_for_the_number_type_is_not_offered(precision):
    assert al.compile("and:300", precision=precision).depth <= 3
