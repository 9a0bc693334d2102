"""The page: as much of a network as its size allows, with its style and scripts in the same file."""

import json
from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path
from string import Template
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from affinelogic.files import write_text
from affinelogic.logic.circuit import Circuit, Op
from affinelogic.logic.graph import gates_of
from affinelogic.logic.ports import group_ports
from affinelogic.network.network import Network
from affinelogic.network.precision import fits
from affinelogic.views.drawing.diagram import drawable
from affinelogic.views.drawing.subject import CROSSINGS, ROUNDING, Subject
from affinelogic.views.page import controls, drawings, lesson
from affinelogic.views.page.controls import hint, scrolling, section
from affinelogic.views.renderers.document import printable
from affinelogic.views.renderers.html import element
from affinelogic.views.renderers.markup import asset, serialised, tag
from affinelogic.views.reports.network import matrices, summary

_OP_NAMES = {op: name for name, op in vars(Op).items() if name.isupper()}
MAX_EDITABLE_SIDE, MAX_EDITABLE_ENTRIES = 32, 2000  # the browser checks every row again on each key stroke
MAX_SOURCE_FANINS = 200_000  # the browser simulates the source on every row when the page opens
MAX_RUNNABLE_NONZEROS, MAX_RUNNABLE_PORTS = 300_000, 2048  # this keeps the file to a few megabytes
MAX_LOW_DIAGRAM = 3  # units a layer: a taller diagram has room for the matrices beside it
SCRIPTS = ("numbers", "model", "planes", "rows", "perceptron", "page")
FRAME = "width:100%;height:780px;border:0"


@dataclass(frozen=True, repr=False)
class Page:
    """One HTML file that needs nothing else. A notebook shows it in a frame."""

    html: str

    def save(self, path: str | PathLike[str]) -> None:
        write_text(Path(path), self.html)

    def __repr__(self) -> str:
        return "<Page>"

    def _repr_html_(self) -> str:
        return serialised(tag("iframe", srcdoc=self.html, sandbox="allow-scripts", style=FRAME, title="The network"))


def write_page(subject: Subject, title: str) -> Page:
    runnable = _runnable(subject)
    editable = runnable and _editable(subject)
    state = subject.network.initial_state if isinstance(subject.network, Network) else ()
    bands = [_band(controls.clock(subject, len(state)))] if runnable and state else []
    bands += (
        _workbench(subject) if editable else [_band(_summary(subject, "draw or edit" if runnable else "draw or run"))]
    )
    data = _data(subject, state) | (_checks(subject) if editable else {}) if runnable else None
    html = Template(asset("page/page.html")).substitute(
        title=escape(printable(title or "Network")),
        kind=subject.kind,
        subtitle=escape(f"{subject.size}. {lesson.how_to_read(subject)}"),
        notes=escape(printable(" ".join(subject.circuit.notes if subject.circuit else ()))),
        style=asset("page/page.css"),
        ports=serialised(controls.ports(subject, len(state))) if runnable else "",
        sections="\n".join(map(serialised, bands)),
        data=json.dumps(data, separators=(",", ":")).replace("<", r"\u003c"),  # so that no name can end the element
        script="\n".join(asset(f"page/{name}.js") for name in SCRIPTS) if runnable else "",
    )
    return Page(html)


def _runnable(subject: Subject) -> bool:
    """Whether the weights are few enough to carry, and exact in JavaScript's numbers."""
    return (
        sum(matrix.nnz for matrix in subject.matrices) <= MAX_RUNNABLE_NONZEROS
        and subject.widths[0] + subject.widths[-1] <= MAX_RUNNABLE_PORTS
        and (not isinstance(subject.network, Network) or fits(subject.network, "float64"))
    )


def _editable(subject: Subject) -> bool:
    """Whether the matrices are small, and the browser can simulate the source quickly and exactly."""
    weights = subject.circuit.weights if subject.circuit else np.zeros(0)
    simulable = len(weights) <= MAX_SOURCE_FANINS and weights.sum(dtype=float) < 2**53
    return simulable and subject.has_small_matrices(MAX_EDITABLE_SIDE, MAX_EDITABLE_ENTRIES)


def _band(*sections: Element) -> Element:
    """Put sections side by side, as far as they fit."""
    return tag("div", *sections, class_="band")


def _workbench(subject: Subject) -> list[Element]:
    """Arrange an editable network, so that its diagram, pictures and matrices are on the screen together."""
    hardest = lesson.hardest_output(subject)
    planes, teaching = lesson.planes(subject, hardest), lesson.limits_of_one_layer(subject, hardest)
    weights, table = _editors(subject)
    if not drawable(subject):
        bands = [[_summary(subject, "draw"), *planes], [weights, table, *teaching[:1]]]
    else:
        network = section("Network", scrolling(drawings.diagram(subject, live=True), "Diagram"))
        if max(subject.widths) <= MAX_LOW_DIAGRAM:
            bands = [[network, *planes], [weights, table, *teaching[:1]]]
        else:
            bands = [[network, tag("div", _band(*planes), weights, class_="beside")], [table, *teaching[:1]]]
    return [_band(*sections) for sections in [*bands, teaching[1:]]]


def _summary(subject: Subject, limit: str) -> Element:
    chart = scrolling(drawings.widths_chart(subject), "Units by layer")
    content = tag("div", element(summary(subject.network)), chart, class_="columns")
    return section("Summary", hint(f"This network is too large to {limit} here."), content)


def _editors(subject: Subject) -> list[Element]:
    tables = (controls.editable_matrix(subject, *each) for each in enumerate(matrices(subject.network).matrices))
    restore = tag("button", "Restore the weights", type="button", id="restore", class_="action")
    return [
        section(
            "Matrices",
            hint("Each value on the left multiplies its row. Edit a weight."),
            tag("div", *tables, class_="matrices"),
            tag("div", restore, tag("span", id="verdict", role="status"), class_="bar"),
        ),
        section("Truth table", controls.truth_table(subject), tag("p", id="shown", class_="faint")),
    ]


def _data(subject: Subject, state: tuple[int, ...]) -> dict[str, Any]:
    """What running takes. Each matrix is its entries, as rows, columns and weights, without the constant column."""
    layers = []
    for matrix, activation in zip(subject.matrices, subject.activations, strict=True):
        entries = matrix[:, :-1].tocoo()
        lists = {"rows": entries.row.tolist(), "columns": entries.col.tolist(), "weights": entries.data.tolist()}
        layers.append({"activation": activation, "width": entries.shape[1], **lists})
    return {"layers": layers, "inputs": subject.widths[0], "state": state, "exact": subject.exact, "rounding": ROUNDING}


def _checks(subject: Subject) -> dict[str, Any]:
    """What the truth table and the pictures take. Bit j of a row's number is input j."""
    sides = {"inputs": subject.network.inputs, "outputs": subject.network.outputs}
    return {
        "rows": (subject.rows @ (1 << np.arange(subject.widths[0]))).tolist(),
        "sampled": subject.sampled,
        "source": subject.circuit and _source(subject.circuit),
        "names": subject.labels,
        "words": {side: group_ports(names) for side, names in sides.items()},
        "order": subject.written_order,
        "hiddenColumns": controls.has_hidden_columns(subject),
        "namedLines": lesson.NAMED_LINES,
        "crossings": CROSSINGS,
    }


def _source(circuit: Circuit) -> dict[str, Any]:
    return {
        "gates": [(_OP_NAMES[op], *rest) for op, *rest in gates_of(circuit)[circuit.first_gate :]],
        "outputs": circuit.output_literals.tolist(),
        "free": None if circuit.dont_cares is None else circuit.dont_cares.tolist(),
    }
