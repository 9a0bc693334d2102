"""What a network computes, as formulas such as `y = relu(a - b) + relu(b - a)`."""

from collections.abc import Sequence
from fractions import Fraction

from affinelogic.network.layer import Layer
from affinelogic.network.names import Names, unit_names
from affinelogic.network.network import Network
from affinelogic.network.printing import weighted_sum
from affinelogic.views.renderers.document import Formula, Formulas, Variable, plain

LONGEST_NESTED = 72  # characters: a formula that would not fit on a line is written unit by unit


def affine(weights: Sequence[int | Fraction], operands: Sequence[Formula], bias: int | Fraction = 0) -> Formula:
    """Write a weighted sum without its zero terms, starting with a positive term if it has one."""
    terms = [term for term in zip([*weights, bias], [*operands, ()], strict=True) if term[0]]
    first = next((index for index, (weight, _) in enumerate(terms) if weight > 0), 0)
    return weighted_sum(terms[first : first + 1] + terms[:first] + terms[first + 1 :])


def variables(names: Sequence[str]) -> list[Formula]:
    return [[Variable(name)] for name in names]


def closed_form(network: Network) -> Formulas:
    """Write each output in terms of the inputs if that is short, and otherwise give each unit a line."""
    if (nested := _nested(network)) is None:
        return unit_formulas(network, unit_names(network))
    return Formulas([[Variable(name), " = ", *form] for name, form in zip(network.outputs, nested, strict=True)])


def product_form(network: Network) -> Formulas:
    """How the matrices are applied, such as `[y, 1] = relu([a, b, 1] · W1) · W2`."""
    formula = _row(network.inputs)
    for index, layer in enumerate(network.layers, 1):
        formula = [*formula, " · ", Variable(f"W{index}")]
        if layer.activation != "identity":
            formula = [f"{layer.activation}(", *formula, ")"]
    return Formulas([[*_row(network.outputs), " = ", *formula]])


def _row(names: Sequence[str]) -> Formula:
    shown: Formula = [*map(Variable, names)] if len(names) <= 4 else [Variable(names[0]), "...", Variable(names[-1])]
    return ["[", *(part for name in shown for part in (name, ", ")), "1]"]


def unit_formulas(network: Network, names: Names) -> Formulas:
    """Each unit and output in terms of the layer before."""
    return Formulas(
        [
            [Variable(name), " = ", *form]
            for layer, before, after in zip(network.layers, names, names[1:], strict=False)
            for name, form in zip(after, _units(layer, variables(before)), strict=True)
        ]
    )


def _nested(network: Network) -> list[Formula] | None:
    forms = variables(network.inputs)
    for layer in network.layers:
        forms = _units(layer, forms)
        if any(len(plain(form)) > LONGEST_NESTED for form in forms):
            return None
    return forms


def _units(layer: Layer, operands: Sequence[Formula]) -> list[Formula]:
    sums = [affine(column[:-1], operands, column[-1]) for column in layer.matrix.toarray().T[:-1].tolist()]
    return sums if layer.activation == "identity" else [[f"{layer.activation}(", *total, ")"] for total in sums]
