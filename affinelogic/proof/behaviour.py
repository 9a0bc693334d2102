"""The Boolean function that a network with few inputs computes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from affinelogic.errors import AffineLogicError
from affinelogic.logic.truth_table import all_rows
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.proof.rows import Rows, values_and_outputs

MAX_INPUTS = 6  # 64 rows fill a screen


@dataclass(frozen=True)
class TwoLevel:
    """The OR, or the XOR, of products. An empty product is 1, and no product at all is 0."""

    products: list[list[tuple[int, bool]]]
    """Each factor is the position of an input, and whether it is negated."""
    exclusive: bool


@dataclass(frozen=True, eq=False)
class Behaviour:
    rows: Rows
    """Every input row, with the last input changing fastest."""
    values: NDArray[Any]
    """The network's own outputs."""
    outputs: NDArray[Any]
    """The same after the threshold, if one reads them."""
    formulas: list[TwoLevel | None]
    """A short formula for each output that is always 0 or 1."""


def behaviour(network: Network | Mlp, threshold: float | None = None) -> Behaviour:
    if len(network.inputs) > MAX_INPUTS:
        raise AffineLogicError(
            f"the network has {len(network.inputs)} inputs, and a truth table is shown for at most {MAX_INPUTS}; "
            "give a source to compare it with"
        )
    rows = all_rows(len(network.inputs))[:, ::-1]
    values, outputs = values_and_outputs(network, threshold, rows)
    formulas = [_formula(rows, column) if np.isin(column, (0, 1)).all() else None for column in outputs.T]
    return Behaviour(rows, values, outputs, formulas)


def _formula(rows: Rows, column: NDArray[Any]) -> TwoLevel:
    """Return the shorter of a minimised sum of products and the algebraic normal form."""
    if column.min() == column.max():
        return TwoLevel([[]] * int(column[0]), exclusive=False)
    from sympy import And, Not, Or, SOPform, symbols
    from sympy.logic.boolalg import anf_coeffs

    inputs = symbols(f"x:{rows.shape[1]}")
    factors = {x: (i, False) for i, x in enumerate(inputs)} | {Not(x): (i, True) for i, x in enumerate(inputs)}
    cubes = Or.make_args(SOPform(inputs, rows[column == 1].tolist()))
    cover = sorted(sorted(factors[x] for x in And.make_args(cube)) for cube in cubes)
    monomials = rows[np.flatnonzero(anf_coeffs(column.tolist()))]
    ring = sorted([(i, False) for i in np.flatnonzero(monomial).tolist()] for monomial in monomials)
    forms = TwoLevel(cover, exclusive=False), TwoLevel(ring, exclusive=True)
    return min(forms, key=lambda form: sum(len(product) or 1 for product in form.products))
