import numpy as np
import pytest

import affinelogic as al
from affinelogic.compiler.tables.diagrams import Diagrams
from affinelogic.compiler.tables.gate_diagrams import gate_diagram
from affinelogic.logic.circuit import Op
from affinelogic.logic.graph import Gate


@pytest.mark.parametrize("op", [Op.THRESHOLD, Op.SUM_BIT])
@pytest.mark.parametrize("seed", range(10))
def test_the_diagram_of_a_weighted_sum_agrees_on_every_row(op, seed):
    rng = np.random.default_rng(seed)
    weights, negated = rng.integers(1, 12, 6), rng.integers(0, 2, 6)
    parameter = int(rng.integers(0, weights.sum() + 2 if op == Op.THRESHOLD else 6))
    diagrams = Diagrams()
    diagrams.steps = 10_000
    gate = Gate(op, tuple((2 * np.arange(6) + negated).tolist()), tuple(weights.tolist()), parameter)
    root = gate_diagram(diagrams, gate, {level: diagrams.node(level, 0, 1) for level in range(6)})
    for row in np.ndindex((2,) * 6):
        node, total = root, weights @ (row ^ negated)
        while node > 1:
            node = (diagrams.lows, diagrams.highs)[row[diagrams.levels[node]]][node]
        assert node == (total >= parameter if op == Op.THRESHOLD else total >> parameter & 1)


def test_a_comparison_too_wide_for_one_sum_still_fits_two_matrices():
    assert al.compile("less:12", max_depth=2).depth == 2
