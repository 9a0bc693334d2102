import random

import pytest

from affinelogic.logic.graph import Graph
from affinelogic.logic.linear import Linear
from affinelogic.logic.simulate import simulate
from affinelogic.logic.sums.digits import digits_of
from affinelogic.logic.sums.signs import is_negative, is_zero


@pytest.mark.parametrize(("terms", "bits"), [(6, 4), (8, 12), (20, 9), (8, 30), (12, 70), (150, 24), (3000, 2)])
@pytest.mark.parametrize("is_sparse", [False, True])
def test_the_gates_of_a_form_agree_with_its_value_near_zero(terms, bits, is_sparse):
    """The constant makes the form 0 or nearly so on one row, and the other rows differ from that in a few bits."""
    rng = random.Random(terms * bits)
    for offset in (-1, 0, 1):
        sizes = [1 << rng.randrange(bits) if is_sparse else rng.getrandbits(rng.randint(1, bits)) for _ in range(terms)]
        weights, centre = [rng.choice((1, -1)) * size for size in sizes], rng.choices((0, 1), k=terms)
        rows = [centre, *([bit ^ (rng.random() < flips / terms) for bit in centre] for flips in range(40))]
        rows += [[int(sign * weight > 0) for weight in weights] for sign in (1, -1)]
        totals = [sum(weight for weight, bit in zip(weights, row, strict=True) if bit) for row in rows]
        values, width = [total - totals[0] + offset for total in totals], bits + rng.randint(-1, 12)

        graph = Graph([f"x{place}" for place in range(terms)])
        form = Linear.of(graph.input_literals, weights, offset - totals[0])
        literals = [is_negative(graph, form), is_zero(graph, form), *digits_of(graph, form, width)]
        found = simulate(graph.circuit([f"y{place}" for place in range(len(literals))], literals), rows)
        assert found.tolist() == [[x < 0, x == 0, *(x >> place & 1 for place in range(width))] for x in values]
