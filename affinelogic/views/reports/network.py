"""A network for people to read: its matrices, closed form and truth table, or a summary if it is large."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from affinelogic.logic.ports import group_ports
from affinelogic.logic.truth_table import counting_rows
from affinelogic.network.mlp import Mlp
from affinelogic.network.names import Names
from affinelogic.network.network import Network
from affinelogic.views.renderers.document import (
    Block,
    Fact,
    Facts,
    Heading,
    Matrices,
    Matrix,
    Paragraph,
    Table,
    Title,
    plain,
)
from affinelogic.views.reports.closed_form import closed_form, names_of, product_form, widths
from affinelogic.views.reports.numbers import entries, values_of, weights_of
from affinelogic.wording import counted, listing

ACTIVATIONS = {"relu": "ReLU", "identity": "linear", "step": "step", "tanh": "tanh", "sigmoid": "sigmoid"}
SCREEN_SIDE, PAGE_SIDE = 12, 40
"""The most inputs or units of a layer, and the most layers, whose matrices are shown on a screen and in a file."""
MAX_TABLE_INPUTS, MAX_TABLE_UNITS = 5, 12  # 32 rows of this many columns fit on a screen
MODEL = (
    "An input is a row vector with a constant 1 appended. It is multiplied by each matrix in turn, and that matrix's "
    "activation is applied. A matrix's last row is the bias, and its last column carries the constant on."
)


def page(network: Network, name: str) -> list[Block]:
    """A whole document about a network."""
    return [Title(name, size(network)), *describe(network, PAGE_SIDE)]


def describe(network: Network, side: int = SCREEN_SIDE) -> list[Block]:
    if not fits(network, side):
        return [summary(network)]
    blocks: list[Block] = [product_form(network), matrices(network), Heading("Closed form"), closed_form(network)]
    if len(network.inputs) <= MAX_TABLE_INPUTS:
        blocks += [Heading("Truth table, computed through the matrices"), truth_table(network)]
    return blocks + feedback(network)


def fits(network: Network | Mlp, side: int) -> bool:
    """Whether the matrices are few and small enough to show."""
    return bool(network.outputs) and max(*widths(network), 2 * network.depth) <= side


def size(network: Network | Mlp) -> str:
    if isinstance(network, Mlp):
        activations = (ACTIVATIONS[activation] for activation in network.activations)
        return f"{'-'.join(map(str, widths(network)))}, {' then '.join(activations)}"
    parts = (network.depth, "matrix", "matrices"), (network.units, "hidden unit"), (network.nonzeros, "non-zero")
    return ", ".join(counted(*part) for part in parts)


def figures(network: Network) -> dict[str, int]:
    """The measures of a network, as `--json` names them."""
    return {
        "depth": network.depth,
        "units": network.units,
        "nonzeros": network.nonzeros,
        "widest": max(widths(network)[1:-1], default=0),
        "largest_weight": max(int(abs(layer.matrix.data[:-1]).max(initial=0)) for layer in network.layers),
    }


def network_record(network: Network) -> dict[str, Any]:
    """A network for `--json`, with its matrices if it is small."""
    small = fits(network, PAGE_SIDE)
    return {
        "inputs": network.inputs,
        "outputs": network.outputs,
        "initial_state": network.initial_state,
        **figures(network),
        "activations": network.activations,
        "matrices": [layer.matrix.toarray() for layer in network.layers] if small else None,
        "closed_form": [plain(line) for line in closed_form(network).lines] if small else None,
    }


def summary(network: Network | Mlp) -> Facts:
    if isinstance(network, Mlp):
        return Facts(
            [("Inputs", _ports(network.inputs)), ("Outputs", _ports(network.outputs)), ("Layers", size(network))]
        )
    measures, state = figures(network), network.inputs[len(network.free_inputs) :]
    shape = " → ".join(f"{width:,}" for width in widths(network))
    return Facts(
        [
            Fact("Inputs", _ports(network.free_inputs)),
            Fact("Outputs", _ports(network.free_outputs)),
            *[Fact("State", _ports(state))] * bool(state),
            Fact("Depth", counted(network.depth, "matrix", "matrices") + f": {shape}" * (network.depth <= 10)),
            Fact("Units", f"{network.units:,} hidden, {measures['widest']:,} in the widest layer"),
            Fact("Non-zeros", f"{network.nonzeros:,}, the largest of magnitude {measures['largest_weight']:,}"),
        ]
    )


def _ports(names: Sequence[str]) -> str:
    words = [name + f" ({len(positions)} bits)" * (len(positions) > 1) for name, positions in group_ports(names)]
    return f"{len(names):,}: {listing(words, 6)}" if names else "none"


def feedback(network: Network) -> list[Block]:
    """How a sequential network's state is carried from step to step."""
    olds, news = network.inputs[len(network.free_inputs) :], network.outputs[len(network.free_outputs) :]
    sentences = [
        f"The state {old} starts at {bit}, and then takes each step's {new}."
        for old, new, bit in zip(olds, news, network.initial_state, strict=True)
    ]
    return [Paragraph(" ".join(sentences))] if sentences else []


def caption(activation: str) -> str:
    """What follows a matrix's name: "then ReLU", or "linear"."""
    return "then " * (activation != "identity") + ACTIVATIONS[activation]


def matrices(network: Network | Mlp, names: Names | None = None) -> Matrices:
    """The augmented matrices. The row and the column of the constant are labelled 1."""
    names = names or names_of(network)
    return Matrices(
        [
            Matrix(
                f"W{index + 1}",
                entries(matrix),
                [*names[index], "1"],
                [*names[index + 1], "1"],
                caption(activation),
            )
            for index, (matrix, activation) in enumerate(zip(weights_of(network), network.activations, strict=True))
        ]
    )


def truth_table(network: Network | Mlp, names: Names | None = None) -> Table:
    """Every input row, with the values that the matrices give the hidden units and the outputs."""
    names, rows = names or names_of(network), counting_rows(len(network.inputs))
    values = [rows, *(after for _, after in values_of(network, rows))]
    if sum(widths(network)[1:-1]) > MAX_TABLE_UNITS:
        names, values = [names[0], names[-1]], [values[0], values[-1]]
    dividers = np.cumsum([len(group) for group in names[:-1]]).tolist()
    return Table([name for group in names for name in group], entries(np.hstack(values)), dividers)
