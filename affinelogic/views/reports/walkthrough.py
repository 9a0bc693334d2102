"""A small network, step by step: its arithmetic, why it can't be smaller, and how a perceptron compares."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from affinelogic.errors import AffineLogicError
from affinelogic.learn.perceptron import classes
from affinelogic.learn.separability import BitRows, Separator, separate
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.truth_table import TruthTable, counting_rows
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.views.renderers.document import (
    Block,
    Bullets,
    Equation,
    Formula,
    Formulas,
    Heading,
    Matrix,
    Paragraph,
    Table,
    Variable,
)
from affinelogic.views.reports.closed_form import affine, closed_form, names_of, product_form, variables
from affinelogic.views.reports.network import MAX_TABLE_INPUTS, MODEL, feedback, fits, matrices, truth_table
from affinelogic.views.reports.numbers import PLACES, entries, is_rounded, values_of
from affinelogic.views.reports.perceptron import output_title, separability
from affinelogic.wording import counted

if TYPE_CHECKING:
    from affinelogic.search.result import Found

MAX_SIDE = 16  # two matrices of this many units still fit side by side on a printed page


def check_size(inputs: int, outputs: int) -> None:
    if inputs > MAX_TABLE_INPUTS or not 0 < outputs <= MAX_SIDE:
        raise AffineLogicError(
            f"explain writes out every row, so it takes at most {MAX_TABLE_INPUTS} inputs and 1 to {MAX_SIDE} outputs, "
            f"and this has {inputs:,} and {outputs:,}; `run --trace` shows the values for one row"
        )


def arithmetic(network: Network | Mlp) -> list[Block]:
    """Take all rows through each matrix, and show them before and after its activation."""
    check_size(len(network.inputs), len(network.outputs))
    if not fits(network, MAX_SIDE):
        raise AffineLogicError(f"explain takes at most {MAX_SIDE // 2} matrices of at most {MAX_SIDE} units")
    names, rows, weights = names_of(network), counting_rows(len(network.inputs)), matrices(network)
    rounding = f" Numbers are rounded to {PLACES} decimals." * is_rounded(network)
    blocks: list[Block] = [Heading("The network"), Paragraph(MODEL + rounding), product_form(network), weights]
    current = _values("X", rows, names[0])
    for index, (before, after) in enumerate(values_of(network, rows)):
        activation = network.activations[index]
        result = _values("Y" if index + 1 == network.depth else f"H{index + 1}", after, names[index + 1])
        factor = weights.matrices[index]
        parts: list[Matrix | str] = [current, "·", Matrix(factor.name, factor.entries, columns=factor.columns), "="]
        if activation != "identity":
            parts += [_values(f"Z{index + 1}", before, names[index + 1]), activation]
        start = f"X has all {counted(len(rows), 'input row')}, one under another. " * (index == 0)
        blocks += [
            Heading(f"Through {factor.name}"),
            Paragraph(start + _effect(activation, before)),
            Equation([*parts, result]),
        ]
        current = result
    state = feedback(network) if isinstance(network, Network) else []
    return [*blocks, Heading("All together"), closed_form(network), truth_table(network), *state]


def _values(name: str, values: NDArray, columns: Sequence[str]) -> Matrix:
    return Matrix(name, [[*row, 1] for row in entries(values)], columns=[*columns, "1"])


def _effect(activation: str, sums: NDArray) -> str:
    if activation == "identity":
        return "This matrix is linear: it only adds up what it is given, and passes the sums on as they are."
    if activation == "step":
        return "After the product, step turns each positive sum into 1, and every other into 0."
    if activation != "relu":
        return f"After the product, {activation} squeezes each sum to between {-(activation == 'tanh')} and 1."
    if negative := int((sums < 0).sum()):
        return (
            f"After the product, ReLU replaces {counted(negative, 'negative sum')} with 0, and leaves the rest alone."
        )
    return "No sum in the product is negative, so ReLU changes nothing."


def reasons(circuit: Circuit, found: "Found") -> list[Block]:
    """Why one matrix is not enough, what the search proved, and whether one perceptron would do."""
    table = TruthTable.of(circuit)
    sides = dict(zip(table.outputs, classes(table), strict=True))
    flaws = {output: next(crossings(*rows), None) for output, rows in sides.items()}
    blocks: list[Block] = []
    if flawed := [(output, flaw) for output, flaw in flaws.items() if flaw is not None]:
        blocks += _one_matrix_fails(table.inputs, *flawed[0])
    blocks += [Heading("Why nothing smaller exists" if found.proved else "What is known about the size")]
    blocks += [Bullets([*found.reasons, f"The verdict on this network: {found.claim}."])]
    for output, rows in sides.items():
        answer = separate(*rows)
        blocks += separability(answer, circuit, output)
        if isinstance(answer, Separator) and flaws[output] is not None:
            blocks += _step_against_relu(answer, circuit, output)
    return blocks


def crossings(ones: BitRows, zeros: BitRows) -> Iterator[BitRows]:
    """Find rows p, q, r, s with p + q = r + s, where the output is 1 on p and q, and 0 on r."""
    for p, q in combinations(sorted(ones.tolist()), 2):
        opposite = np.add(p, q) - zeros
        for index in np.flatnonzero(((opposite == 0) | (opposite == 1)).all(axis=1)):
            yield np.array([p, q, zeros[index], opposite[index]])


def _one_matrix_fails(inputs: Sequence[str], output: str, rows: BitRows) -> list[Block]:
    p, q, r, s = bits = ["".join(map(str, row)) for row in rows.tolist()]
    at: list[Formula] = [[Variable("t"), f"({row})"] for row in bits]
    return [
        Heading("Why one matrix is not enough"),
        Paragraph(
            f"One matrix would make {output} either t or relu(t), where t is a weighted sum of {', '.join(inputs)} "
            f"plus a bias. Bit by bit, the rows {p} and {q} add up to the same as {r} and {s}. So for any weights:"
        ),
        Formulas([[*at[0], " + ", *at[1], " = ", *at[2], " + ", *at[3]]]),
        Paragraph(
            f"The output is exactly 1 on {p} and on {q}, so the left side is 2. It is 0 on {r} and no more than 1 "
            f"on {s}, so the right side is at most 1."
        ),
    ]


def _step_against_relu(unit: Separator, circuit: Circuit, output: str) -> list[Block]:
    inputs = circuit.inputs
    rows = counting_rows(len(inputs)).tolist()
    sums = (np.array(rows) @ unit.weights + unit.bias).tolist()
    cells = [[*row, t, int(t > 0), max(t, 0), max(t - 1, 0)] for row, t in zip(rows, sums, strict=True)]
    t = Variable("t" + "'" * ("t" in inputs))
    header = [*inputs, t.name, f"step({t})", f"relu({t})", f"relu({t} - 1)"]
    return [
        Heading(f"Why {output_title(circuit, output)} is one step perceptron, but two ReLU matrices"),
        Formulas([[t, " = ", *affine(unit.weights, variables(inputs), unit.bias)]]),
        Table(header, cells, [len(inputs), len(inputs) + 1, len(inputs) + 2]),
        Paragraph(
            f"A step only asks whether the sum is above 0. ReLU keeps its size, and here it reaches {max(sums)}, but "
            "an output is at most 1. No other weights avoid that, so a second matrix has to take the excess away:"
        ),
        Formulas([[Variable(output), " = step(", t, ") = relu(", t, ") - relu(", t, " - 1)"]]),
    ]
