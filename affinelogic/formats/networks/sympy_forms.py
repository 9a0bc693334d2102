"""A network's closed forms as SymPy expressions."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import sympy
from scipy import sparse

from affinelogic.errors import AffineLogicError
from affinelogic.network.layer import Layer
from affinelogic.network.names import unit_names
from affinelogic.network.network import Network

MAX_TERMS = 200_000
MAX_NESTING = 40
"""SymPy walks an expression by recursion."""

# SymPy would otherwise try, slowly and in vain, to decide the sign of each sum.
_ACTIVATIONS: dict[str, Callable[[sympy.Expr], sympy.Expr]] = {
    "identity": lambda total: total,
    "relu": lambda total: sympy.Max(0, total, evaluate=total.is_Number),
    "step": lambda total: sympy.Heaviside(total, 0, evaluate=total.is_Number),
}


def to_sympy(network: Network, *, nested: bool = True) -> dict[str, sympy.Expr]:
    """Each output's expression by its name, over `Symbol(name)` of the inputs. It holds for real inputs too.

    ReLU is `Max(0, t)` and step is `Heaviside(t, 0)`. Nested expressions can grow exponentially with depth; with
    `nested=False` the hidden units have entries too, in order, and each entry is in terms of the layer before.
    """
    if not isinstance(network, Network):
        raise AffineLogicError(f"to_sympy takes a network with integer weights, not {type(network).__name__}")
    if nested and not _nests(network):
        raise AffineLogicError(
            f"nested, the expressions would have more than {MAX_TERMS:,} terms or {MAX_NESTING} levels; "
            "to_sympy(network, nested=False) gives one for each unit"
        )
    if network.nonzeros > MAX_TERMS:
        raise AffineLogicError(f"to_sympy takes at most {MAX_TERMS:,} non-zeros, not {network.nonzeros:,}")
    forms: dict[str, sympy.Expr] = {}
    values = [sympy.Symbol(name) for name in network.inputs]
    for layer, names in zip(network.layers, unit_names(network)[1:], strict=True):
        values = _units(layer, values)
        if not nested:
            forms.update(zip(names, values, strict=True))
            values = [sympy.Symbol(name) for name in names]
    return dict(zip(network.outputs, values, strict=True)) if nested else forms


def _nests(network: Network) -> bool:
    if network.depth > MAX_NESTING:
        return False
    terms = np.ones(len(network.inputs) + 1)
    for layer in network.layers:
        terms = (layer.matrix != 0).T @ terms
    return terms[:-1].sum() <= MAX_TERMS


def _units(layer: Layer, values: Sequence[sympy.Expr]) -> list[sympy.Expr]:
    operands, matrix = [*values, sympy.S.One], sparse.csc_array(layer.matrix)
    terms = [weight * operands[row] for weight, row in zip(matrix.data.tolist(), matrix.indices.tolist(), strict=True)]
    sums = (sympy.Add(*terms[start:stop]) for start, stop in pairwise(matrix.indptr[:-1]))
    return [_ACTIVATIONS[layer.activation](total) for total in sums]
