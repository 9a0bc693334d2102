"""What a network computes, as formulas such as `y = relu(a - b) + relu(b - a)`."""

from collections.abc import Sequence
from fractions import Fraction

from affinelogic.network.layer import Layer
from affinelogic.network.names import Names, unit_names
from affinelogic.network.network import Network
from affinelogic.views.renderers.document import Formula, Formulas, Variable, plain

Number = int | Fraction
LONGEST_NESTED = 72
"""Where an output's whole formula has more characters, each unit gets a line of its own."""


def number(value: Number) -> str:
    """An exact number as a decimal if it has one, else as a fraction."""
    places = next((p for p in range(value.denominator.bit_length()) if 10**p % value.denominator == 0), None)
    if not places:
        return str(value)
    whole, part = divmod(int(abs(value) * 10**places), 10**places)
    return f"{'-' * (value < 0)}{whole}.{part:0{places}}"


def affine(weights: Sequence[Number], operands: Sequence[Formula], bias: Number = 0) -> Formula:
    """A weighted sum without zero terms or factors of 1. It starts with a positive term if it has one."""
    every: list[tuple[Number, Formula]] = [*zip(weights, operands, strict=True), (bias, ())]
    terms = [(weight, operand) for weight, operand in every if weight]
    if terms:
        terms.insert(0, terms.pop(next((i for i, (weight, _) in enumerate(terms) if weight > 0), 0)))
    formula: list[Variable | str] = []
    for weight, operand in terms:
        sign = (" - " if weight < 0 else " + ") if formula else "-" * (weight < 0)
        factor = "" if operand and abs(weight) == 1 else number(weight).lstrip("-") + "*" * bool(operand)
        formula += [sign + factor, *operand]
    return formula or ["0"]


def variables(names: Sequence[str]) -> list[Formula]:
    return [[Variable(name)] for name in names]


def closed_form(network: Network) -> Formulas:
    """Each output in terms of the inputs where that is short, else a line for every unit."""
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
