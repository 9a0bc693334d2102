"""The page: as much of a network as its size allows, with its style and scripts in the same file."""

import json
from html import escape
from string import Template
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from affinelogic.logic.truth_table import counting_rows
from affinelogic.network.network import Network
from affinelogic.network.precision import fits
from affinelogic.views.drawing.diagram import drawable
from affinelogic.views.drawing.subject import Subject
from affinelogic.views.page import controls, drawings
from affinelogic.views.page.markup import asset, serialised, tag
from affinelogic.views.page.tables import facts_table, has_small_matrices
from affinelogic.views.renderers.document import printable

MAX_EDITABLE_SIDE, MAX_EDITABLE_ENTRIES = 32, 2000  # the browser checks every row again on each key stroke
MAX_RUNNABLE_NONZEROS, MAX_RUNNABLE_PORTS = 300_000, 2048  # this keeps the file to a few megabytes
MAX_TABULATED_INPUTS = 10  # with more inputs, a key stroke has time only for a sample of 2^10 rows


def page(subject: Subject, title: str) -> str:
    runnable = _runnable(subject)
    editable = runnable and has_small_matrices(subject, MAX_EDITABLE_SIDE, MAX_EDITABLE_ENTRIES)
    state = subject.network.initial_state if isinstance(subject.network, Network) else ()
    sections = [_controls(subject, len(state))] if runnable else []
    if editable and drawable(subject):
        sections.append(_section("Network", controls.scrolling(drawings.diagram(subject, live=True), "Diagram")))
    else:
        sections.append(_summary(subject, runnable, editable))
    if editable:
        sections += _editors(subject)
    data = _data(subject, state, editable) if runnable else None
    return Template(asset("page.html")).substitute(
        title=escape(printable(title or "Network")),
        subtitle=escape(subject.size),
        style=asset("page.css"),
        sections="\n".join(map(serialised, sections)),
        data=json.dumps(data, separators=(",", ":")),  # numbers only: names stay in the elements
        script=asset("model.js") + asset("page.js") if runnable else "",
    )


def _runnable(subject: Subject) -> bool:
    """Whether the weights are few enough to carry, and exact in JavaScript's numbers."""
    return (
        sum(matrix.nnz for matrix in subject.matrices) <= MAX_RUNNABLE_NONZEROS
        and subject.widths[0] + subject.widths[-1] <= MAX_RUNNABLE_PORTS
        and (not isinstance(subject.network, Network) or fits(subject.network, "float64"))
    )


def _section(heading: str, *content: Element, **attributes: object) -> Element:
    return tag("section", tag("h2", heading), *content, **attributes)


def _hint(text: str) -> Element:
    return tag("p", text, class_="faint")


def _controls(subject: Subject, state: int) -> Element:
    clock = [controls.clock(subject, state)] if state else []
    return tag("section", controls.ports(subject, state), *clock, class_="wide", aria_label="Ports")


def _summary(subject: Subject, runnable: bool, editable: bool) -> Element:
    limit = "draw" if editable else "draw or edit" if runnable else "draw or run"
    chart = controls.scrolling(drawings.widths_chart(subject), "Units by layer")
    content = tag("div", facts_table(subject), chart, class_="columns")
    return _section("Summary", _hint(f"This network is too large to {limit} here."), content, class_="wide")


def _editors(subject: Subject) -> list[Element]:
    matrices = (controls.editable_matrix(subject, index) for index in range(len(subject.matrices)))
    restore = tag("button", "Restore the weights", type="button", id="restore", class_="action")
    table = controls.truth_table(subject), tag("p", id="shown", class_="faint")
    return [
        _section("Truth table", tag("p", class_="verdict", role="status"), *table, class_="narrow"),
        _section(
            "Matrices",
            _hint(
                "Each value on the left multiplies its row, and each column adds up. Edit a weight to see what breaks."
            ),
            tag("div", *matrices, class_="matrices"),
            tag("p", restore, tag("span", class_="verdict", aria_hidden="true"), class_="actions"),
            class_="wide",
        ),
    ]


def _data(subject: Subject, state: tuple[int, ...], editable: bool) -> dict[str, Any]:
    """What model.js needs. Each matrix is its entries, as rows, columns and weights, without the constant column."""
    layers = []
    for matrix, activation in zip(subject.matrices, subject.activations, strict=True):
        entries = matrix[:, :-1].tocoo()
        lists = {"rows": entries.row.tolist(), "columns": entries.col.tolist(), "weights": entries.data.tolist()}
        layers.append({"activation": activation, "width": entries.shape[1], **lists})
    data = {"layers": layers, "inputs": subject.widths[0], "state": state, "exact": subject.exact}
    return data | _checks(subject) if editable else data


def _checks(subject: Subject) -> dict[str, Any]:
    """Rows of bits, and their right outputs, with null where either bit will do."""
    inputs = subject.widths[0]
    if sampled := inputs > MAX_TABULATED_INPUTS:
        numbers = np.random.default_rng(0).choice(1 << inputs, 1 << MAX_TABULATED_INPUTS, replace=False)
        rows = (numbers[:, None] >> np.arange(inputs) & 1).astype(np.uint8)
    else:
        rows = counting_rows(inputs)
    expected = [[None if np.isnan(value) else int(value) for value in row] for row in subject.expected(rows)]
    return {"rows": rows.tolist(), "expected": expected, "sampled": sampled}
