"""Several small networks in one table, a row each."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from affinelogic.library.catalogue import GATES
from affinelogic.logic.truth_table import counting_rows
from affinelogic.network.network import Network
from affinelogic.views.renderers.document import (
    Block,
    CodeLines,
    Facts,
    Heading,
    Image,
    Paragraph,
    Table,
    TableCell,
    Title,
)
from affinelogic.views.reports.closed_form import closed_form
from affinelogic.views.reports.compile import title, verdicts
from affinelogic.views.reports.network import ACTIVATIONS, MAX_TABLE_INPUTS, MODEL, SCREEN_SIDE, fits, matrices
from affinelogic.wording import listing

if TYPE_CHECKING:
    from affinelogic.api import Compilation

CONVENTION = f"{MODEL} The outputs below were computed through the matrices."


def gate_table(entries: Sequence["Compilation"], folder: Path | None = None) -> list[Block]:
    """A gate is shown with its circuit symbol if `folder`, where the table will be, has symbols/GATE.svg."""
    names = [title(entry.circuit) for entry in entries]
    depth = max((entry.network.depth for entry in entries if fits(entry.network, SCREEN_SIDE)), default=0)
    header = ["Gate", *(f"W{index + 1}" for index in range(depth)), "Activations", "Outputs", "Depth", "Units"]
    rows = [[name, *_cells(entry.network, depth)] for name, entry in zip(names, entries, strict=True)]
    symbols = [_symbol(entry.circuit.name, folder) for entry in entries]
    if any(symbols):
        header.insert(1, "Symbol")
        rows = [[name, symbol, *rest] for symbol, (name, *rest) in zip(symbols, rows, strict=True)]
    blocks: list[Block] = [Title("Logic as exact ReLU networks"), Paragraph(CONVENTION), Table(header, rows)]
    for name, entry in zip(names, entries, strict=True):
        formulas = [closed_form(entry.network)] if fits(entry.network, SCREEN_SIDE) else []
        blocks += [Heading(name), *formulas, Facts(verdicts(entry))]
    return blocks


def _symbol(name: str, folder: Path | None) -> TableCell:
    path = f"symbols/{name}.svg"
    return Image(path, f"{name.upper()} gate") if name in GATES and folder and (folder / path).is_file() else ""


def _cells(network: Network, depth: int) -> list[TableCell]:
    shown: Sequence[TableCell] = matrices(network).matrices if fits(network, SCREEN_SIDE) else ["too large"][:depth]
    activations = listing([ACTIVATIONS[activation] for activation in network.activations], 4)
    return [*shown, *[""] * (depth - len(shown)), activations, _outputs(network), network.depth, network.units]


def _outputs(network: Network) -> TableCell:
    """Each input row with its outputs, under the names of the ports."""
    if len(network.inputs) > MAX_TABLE_INPUTS or len(network.outputs) > SCREEN_SIDE:
        return "too many to list"
    rows = counting_rows(len(network.inputs))
    names = [*network.inputs, "→", *network.outputs]
    lines = [[*given, "→", *result] for given, result in zip(rows.tolist(), network(rows).tolist(), strict=True)]
    return CodeLines([" ".join(map(str.rjust, map(str, line), map(len, names))) for line in [names, *lines]])
