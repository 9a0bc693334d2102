from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from affinelogic.logic.truth_table import all_rows
from affinelogic.network.network import Network
from affinelogic.views.renderers.document import plain
from affinelogic.views.reports.closed_form import affine, closed_form, variables


@pytest.mark.parametrize(
    ("weights", "bias", "text"),
    [
        ([1, -1], 0, "a - b"),
        ([-1, 1], 0, "b - a"),
        ([-1, -1], 1, "1 - a - b"),
        ([-2, 0], -1, "-2*a - 1"),
        ([0, 0], 0, "0"),
        ([Fraction(1, 2), Fraction(-1, 3)], Fraction(-7, 10), "0.5*a - 1/3*b - 0.7"),
    ],
)
def test_affine_forms(weights, bias, text):
    assert plain(affine(weights, variables("ab"), bias)) == text


def test_names_that_could_be_misread_are_quoted():
    assert plain(affine([1] * 4, variables(["7", "p - q", "a[0]", "入力1"]))) == '"7" + "p - q" + a[0] + 入力1'


@given(st.integers(0, 2**32), st.integers(1, 4), st.integers(1, 3))
def test_the_printed_formulas_compute_what_the_matrices_do(seed, depth, width):
    rng = np.random.default_rng(seed)
    matrices = [np.column_stack([rng.integers(-2, 3, (width + 1, width)), [0] * width + [1]]) for _ in range(depth)]
    network, rows = Network.from_matrices(matrices), all_rows(width).astype(int)
    scope = {"relu": lambda t: np.maximum(t, 0), **dict(zip(network.inputs, rows.T, strict=True))}
    exec("\n".join(map(plain, closed_form(network).lines)), scope)
    for name, column in zip(network.outputs, network(rows).T, strict=True):
        assert (scope[name] == column).all()
