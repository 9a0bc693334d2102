import numpy as np
import pytest
import sympy

from affinelogic.errors import AffineLogicError
from affinelogic.formats.networks.sympy_forms import to_sympy
from affinelogic.network.network import Network

XOR = [[[1, -1, 0], [-1, 1, 0], [0, 0, 1]], [[1, 0], [1, 0], [0, 1]]]
a, b, h1, h2 = sympy.symbols("a b h1 h2")


def test_xor():
    network = Network.from_matrices(XOR)
    assert to_sympy(network) == {"y": sympy.Max(0, a - b) + sympy.Max(0, b - a)}
    assert to_sympy(network, nested=False) == {"h1": sympy.Max(0, a - b), "h2": sympy.Max(0, b - a), "y": h1 + h2}


@pytest.mark.parametrize("activations", [["relu", "identity"], ["relu", "relu"], ["step", "step"]])
def test_asymmetric_networks_agree_on_real_inputs(activations):
    matrices = [[[1, -2, 0, 0], [3, 1, 0, 0], [-1, 0, 2, 1]], [[1, 0, 0], [-1, 2, 0], [1, 0, 0], [0, -1, 1]]]
    network = Network.from_matrices(matrices, activations, inputs=["a[0]", "__import__('os')"])
    forms = to_sympy(network)
    for row in [0, 0], [1, 0], [0, 1], [0.25, -1.5]:
        values = {sympy.Symbol(name): sympy.Rational(x) for name, x in zip(network.inputs, row, strict=True)}
        assert [float(form.subs(values)) for form in forms.values()] == network(row, real=True).tolist()


def test_expressions_that_would_explode_are_refused_with_the_way_out():
    dense = np.column_stack([np.ones((5, 4), int), [0, 0, 0, 0, 1]])
    network = Network.from_matrices([dense] * 12)
    with pytest.raises(AffineLogicError, match="nested=False"):
        to_sympy(network)
    assert len(to_sympy(network, nested=False)) == 48
