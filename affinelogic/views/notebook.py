"""How each kind of object looks in a notebook. None of it needs an extra or a script."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from affinelogic.learn.perceptron import Perceptron
from affinelogic.learn.training import Training
from affinelogic.logic.truth_table import TruthTable
from affinelogic.network.layer import Layer
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.proof.verdict import Verdict
from affinelogic.search.result import Found
from affinelogic.views.drawing.diagram import drawable
from affinelogic.views.drawing.subject import Subject
from affinelogic.views.page.drawings import diagram, widths_chart
from affinelogic.views.renderers.document import Block, Fact, Facts, Matrices, Matrix, Paragraph, Table
from affinelogic.views.renderers.html import element, render, side_by_side
from affinelogic.views.renderers.report import Report
from affinelogic.views.reports import perceptron, training
from affinelogic.views.reports.network import caption, matrices, summary
from affinelogic.views.reports.verify import verdict_report
from affinelogic.wording import counted

MAX_SIDE, MAX_ENTRIES, MAX_ROWS = 16, 900, 32  # larger matrices and tables would fill the screen


def html(value: object) -> str:
    return render(_parts(value))


def _parts(value: object) -> Sequence[Block | Element]:
    match value:
        case Report():
            return value.blocks
        case Network() | Mlp():
            return _network(Subject(value))
        case Layer():
            return [_layer(value)]
        case TruthTable():
            return _truth_table(value)
        case Perceptron():
            return perceptron.of_weights(value).blocks
        case Training():
            return training.report(value, dashes="")
        case Verdict():
            return verdict_report(value)
        case Found():
            result = Fact("Result", value.claim, "good" if value.proved else "open")
            facts = Facts([result, *(Fact("", reason) for reason in value.reasons)])
            return [facts, *(_parts(value.network) if value.network else ())]
    raise TypeError(f"there is no display for {type(value).__name__}")


def _network(subject: Subject) -> list[Block | Element]:
    """Show the diagram and the matrices, or a summary if the network is large."""
    parts = [diagram(subject)] if drawable(subject) else [element(summary(subject.network)), widths_chart(subject)]
    if subject.has_small_matrices(MAX_SIDE, MAX_ENTRIES):
        parts.append(element(matrices(subject.network)))
    return [Paragraph(subject.description), side_by_side(*parts)]


def _layer(layer: Layer) -> Block:
    rows, columns = layer.matrix.shape
    if max(rows, columns) <= MAX_SIDE + 1:
        return Matrices([Matrix("W", layer.matrix.toarray().tolist(), caption=caption(layer.activation))])
    nonzeros = counted(layer.matrix.nnz - 1, "non-zero")
    return Paragraph(f"A matrix of {rows:,} × {columns:,} with {nonzeros}, {caption(layer.activation)}")


def _truth_table(table: TruthTable) -> list[Block]:
    """List the first rows in counting order. A don't-care is `-`."""
    count, outputs = len(table.inputs), table.outputs[:MAX_SIDE]
    columns = list(zip(table.columns[:MAX_SIDE], table.dont_cares or [0] * len(outputs), strict=False))
    rows = []
    for number in range(min(1 << count, MAX_ROWS)):
        bits = [number >> place & 1 for place in reversed(range(count))]
        index = sum(bit << place for place, bit in enumerate(bits))
        rows.append([*bits, *("-" if free >> index & 1 else column >> index & 1 for column, free in columns)])
    blocks: list[Block] = [Table([*table.inputs, *outputs], rows, [count])]
    for noun, shown, total in ("rows", len(rows), 1 << count), ("outputs", len(outputs), len(table.outputs)):
        blocks += [Paragraph(f"These are the first {shown} of {total:,} {noun}.")] * (shown < total)
    return blocks
