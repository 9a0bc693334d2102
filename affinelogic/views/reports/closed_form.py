"""What a network computes, as formulas such as `y = relu(a - b) + relu(b - a)`."""

from collections.abc import Sequence
from fractions import Fraction

from numpy.typing import NDArray

from affinelogic.network.mlp import Mlp
from affinelogic.network.names import Names, layer_names
from affinelogic.network.network import Network
from affinelogic.network.printing import weighted_sum
from affinelogic.views.renderers.document import Formula, Formulas, Variable, plain
from affinelogic.views.reports.numbers import weights_of, written

LONGEST_NESTED = 72  # characters: a formula that would not fit on a line is written unit by unit


def affine(weights: Sequence[int | Fraction], operands: Sequence[Formula], bias: int | Fraction = 0) -> Formula:
    """Write a weighted sum without its zero terms, starting with a positive term if it has one."""
    terms = [term for term in zip([*weights, bias], [*operands, ()], strict=True) if term[0]]
    first = next((index for index, (weight, _) in enumerate(terms) if weight > 0), 0)
    return weighted_sum(terms[first : first + 1] + terms[:first] + terms[first + 1 :])


def variables(names: Sequence[str]) -> list[Formula]:
    return [[Variable(name)] for name in names]


def widths(network: Network | Mlp) -> list[int]:
    """The number of inputs, and then of each layer's units."""
    units = [layer.width for layer in network.layers] if isinstance(network, Network) else map(len, network.biases)
    return [len(network.inputs), *units]


def names_of(network: Network | Mlp) -> Names:
    return layer_names(network.inputs, widths(network)[1:-1], network.outputs)


def closed_form(network: Network | Mlp) -> Formulas:
    """Write each output in terms of the inputs if that is short, and otherwise give each unit a line."""
    if (nested := _nested(network)) is None:
        return unit_formulas(network, names_of(network))
    return Formulas([[Variable(name), " = ", *form] for name, form in zip(network.outputs, nested, strict=True)])


def product_form(network: Network | Mlp) -> Formulas:
    """How the matrices are applied, such as `[y, 1] = relu([a, b, 1] · W1) · W2`."""
    formula = _row(network.inputs)
    for index, activation in enumerate(network.activations, 1):
        formula = [*formula, " · ", Variable(f"W{index}")]
        if activation != "identity":
            formula = [f"{activation}(", *formula, ")"]
    return Formulas([[*_row(network.outputs), " = ", *formula]])


def _row(names: Sequence[str]) -> Formula:
    shown: Formula = [*map(Variable, names)] if len(names) <= 4 else [Variable(names[0]), "...", Variable(names[-1])]
    return ["[", *(part for name in shown for part in (name, ", ")), "1]"]


def unit_formulas(network: Network | Mlp, names: Names) -> Formulas:
    """Each unit and output in terms of the layer before."""
    layers = zip(weights_of(network), network.activations, names, names[1:], strict=False)
    return Formulas(
        [
            [Variable(name), " = ", *form]
            for matrix, activation, before, after in layers
            for name, form in zip(after, _units(matrix, activation, variables(before)), strict=True)
        ]
    )


def _nested(network: Network | Mlp) -> list[Formula] | None:
    forms = variables(network.inputs)
    for matrix, activation in zip(weights_of(network), network.activations, strict=True):
        forms = _units(matrix, activation, forms)
        if any(len(plain(form)) > LONGEST_NESTED for form in forms):
            return None
    return forms


def _units(matrix: NDArray, activation: str, operands: Sequence[Formula]) -> list[Formula]:
    columns = [[Fraction(written(weight)) for weight in column] for column in matrix.T[:-1].tolist()]
    sums = [affine(column[:-1], operands, column[-1]) for column in columns]
    return sums if activation == "identity" else [[f"{activation}(", *total, ")"] for total in sums]
