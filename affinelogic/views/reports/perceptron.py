"""Step perceptrons for people to read: what given weights compute, and which weights a function needs."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from affinelogic.learn.perceptron import MAX_TWO_LAYER_INPUTS, Perceptron, SecondGate, single, step_network, tabulate
from affinelogic.learn.separability import Contradiction, Separator
from affinelogic.library.catalogue import GATES
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.simulate import pack
from affinelogic.logic.truth_table import all_rows, counting_rows
from affinelogic.network.names import Names, unit_names
from affinelogic.network.network import Network
from affinelogic.network.printing import decimal
from affinelogic.views.renderers.document import Block, Formula, Formulas, Heading, Paragraph, Table, Title, Variable
from affinelogic.views.reports.closed_form import affine, unit_formulas, variables
from affinelogic.views.reports.compile import title
from affinelogic.views.reports.network import (
    MAX_TABLE_INPUTS,
    PAGE_SIDE,
    SCREEN_SIDE,
    describe,
    fits,
    matrices,
    size,
    summary,
    truth_table,
)

RULE = "A step perceptron outputs 1 where its weighted sum plus its bias is above 0, and otherwise 0."
MAX_NAMED_INPUTS = 8  # the truth table is then 64 hexadecimal digits, which fit on a line


def step_formula(unit: Perceptron | Separator, inputs: Sequence[str], output: str) -> Formulas:
    return Formulas([[Variable(output), " = step(", *affine(unit.weights, variables(inputs), unit.bias), ")"]])


class Finding(NamedTuple):
    """A report on perceptrons, with the network if there is one, and the record for `--json`."""

    network: Network | None
    blocks: list[Block]
    record: dict[str, Any]


def of_function(circuit: Circuit, form: SecondGate | None = None, needed: bool = False) -> Finding:
    """Find a function's perceptrons. A wide one that takes two layers gets no network, unless one is `needed`."""
    table = tabulate(circuit)
    answers = dict(zip(table.outputs, single(table), strict=True))
    separable = {output: isinstance(answer, Separator) for output, answer in answers.items()}
    flat = all(separable.values())
    blocks: list[Block] = [Title(title(circuit), "linearly separable" if flat else "not linearly separable")]
    blocks += map(Paragraph, circuit.notes)
    for output, answer in answers.items():
        blocks += separability(answer, circuit, output)
    record = {"outputs": [{"name": name, "separable": separable[name], **asdict(answers[name])} for name in answers]}
    if not (flat or needed or len(table.inputs) <= MAX_TWO_LAYER_INPUTS):
        return Finding(None, blocks, record)
    forms: list[SecondGate] = [form or "and"] if form or flat else ["and", "nor"]
    networks = [step_network(table, each) for each in forms]
    for each, network in zip(forms, networks, strict=True):
        blocks += construction(network, each.upper())
    return Finding(replace(networks[0], initial_state=circuit.initial_state), blocks, record)


def of_weights(perceptron: Perceptron) -> Finding:
    """Show what a user's own weights compute, in the user's own numbers."""
    network = perceptron.network()
    blocks: list[Block] = [
        Title("Your perceptron"),
        step_formula(perceptron, network.inputs, network.outputs[0]),
        Paragraph(f"{RULE} A bias of {decimal(perceptron.bias)} is a threshold of {decimal(-perceptron.bias)}."),
    ]
    if len(network.inputs) <= MAX_TABLE_INPUTS:
        rows = counting_rows(len(network.inputs))
        sums, outputs = (values[:, 0].tolist() for values in network.trace(rows)[0])
        lines = zip(rows.tolist(), sums, outputs, strict=True)
        cells = [[*row, decimal(Fraction(total, perceptron.scale)), output] for row, total, output in lines]
        blocks.append(
            Table([*network.inputs, "sum + bias", *network.outputs], cells, [rows.shape[1], rows.shape[1] + 1])
        )
    if function := function_name(network):
        blocks.append(Paragraph(f"It computes {function}."))
    if fits(network, PAGE_SIDE):
        scaled = f", multiplied by {perceptron.scale:,} to make it whole" * (perceptron.scale > 1)
        blocks += [Heading(f"As a matrix{scaled}"), matrices(network)]
    numbers = {"weights": [decimal(weight) for weight in perceptron.weights], "bias": decimal(perceptron.bias)}
    return Finding(network, blocks, numbers | {"scale": perceptron.scale, "computes": function})


def function_name(network: Network) -> str | None:
    """The gate that a small network's one output is, or else its truth table as a source."""
    if len(network.inputs) > MAX_NAMED_INPUTS:
        return None
    rows = all_rows(len(network.inputs))
    outputs = network(rows)
    digits = f"{pack(outputs)[0]:0{len(rows) // 4}X}"
    return _gate(rows, outputs[:, 0]) or f"the function with the truth table 0x{digits}"


def _gate(rows: NDArray[np.uint8], values: NDArray) -> str | None:
    every, some = rows.all(axis=1), rows.any(axis=1)
    gates = {"the constant 0": every & ~every, "the constant 1": every | ~every}
    if rows.shape[1] == 1:
        gates |= {"its input": every, "NOT": ~every}
    gates |= {"AND": every, "OR": some, "NAND": ~every, "NOR": ~some}
    return next((name for name, column in gates.items() if np.array_equal(column, values)), None)


def output_title(circuit: Circuit, output: str) -> str:
    """Name an output in a sentence. A gate's output goes by the name of the gate."""
    return title(circuit) if circuit.name in GATES else output


def separability(answer: Separator | Contradiction, circuit: Circuit, output: str) -> list[Block]:
    """One output's smallest perceptron, or the inequalities that no weights can meet."""
    inputs = circuit.inputs
    if isinstance(answer, Separator):
        return [
            Heading(f"One step perceptron computes {output_title(circuit, output)}"),
            step_formula(answer, inputs, output),
            Paragraph(f"{RULE} No integer weights with a smaller sum of magnitudes do it."),
        ]
    half = "two" if len(answer.ones) == 2 else str(len(answer.ones))
    demands = [(row, 1) for row in answer.ones] + [(row, 0) for row in answer.zeros]
    total = np.sum(answer.ones, axis=0).tolist()
    return [
        Heading(f"No single perceptron computes {output_title(circuit, output)}"),
        Paragraph(f"{RULE} With one weight for each input, these rows demand:"),
        Formulas(
            [_inequality(row, 1, bit) for row, bit in demands],
            [f"{assignment(inputs, row)} gives {bit}" for row, bit in demands],
        ),
        Paragraph(f"Add up the first {half}, and add up the last {half}. No weights can make both true:"),
        Formulas([_inequality(total, len(answer.ones), bit) for bit in (1, 0)]),
    ]


def assignment(inputs: Sequence[str], row: Sequence[int]) -> str:
    return ", ".join(f"{name} = {bit}" for name, bit in zip(inputs, row, strict=True))


def _inequality(row: Sequence[int], biases: int, bit: int) -> Formula:
    unknowns = variables([*(f"w{index + 1}" for index in range(len(row))), "bias"])
    return [*affine([*row, biases], unknowns), " > 0" if bit else " ≤ 0"]


def construction(network: Network, head: str) -> list[Block]:
    """Show a step network's units, matrices and truth table. `head` names the gate of its second layer."""
    if network.depth == 1:
        return [Heading("As a matrix"), matrices(network), *_table(network)] if fits(network, PAGE_SIDE) else []
    names = _gate_names(network)
    nesting = f": {head}({', '.join(names[1])})" if len(network.outputs) == 1 and network.units <= 4 else ""
    heading = Heading(f"Two layers of perceptrons{nesting or f', with {head} in the second'}")
    if not fits(network, PAGE_SIDE):
        return [heading, summary(network)]
    return [heading, unit_formulas(network, names), matrices(network, names), *_table(network, names)]


def _table(network: Network, names: Names | None = None) -> list[Block]:
    return [truth_table(network, names)] if len(network.inputs) <= MAX_TABLE_INPUTS else []


def _gate_names(network: Network) -> Names:
    """The units' names, where a hidden unit that is a gate of all the inputs is called after it."""
    inputs, hidden, outputs = unit_names(network)
    rows = all_rows(len(inputs))
    gates = [_gate(rows, values) or "" for values in network.trace(rows)[0].after.T]
    usable = {gate for gate in gates if gate.isupper() and gates.count(gate) == 1} - {*inputs, *outputs}
    return [inputs, tuple(gate if gate in usable else name for gate, name in zip(gates, hidden, strict=True)), outputs]


def conversion(network: Network) -> list[Block]:
    """A ReLU network that was made from a step network."""
    return [
        Heading(f"The same function with ReLU: {size(network)}"),
        Paragraph(
            "For a whole number t, step(t) = relu(t) - relu(t - 1). One ReLU is enough where t never exceeds 1, "
            "or never falls below 0."
        ),
        *describe(network, SCREEN_SIDE),
    ]
