"""A network's matrices and measures as HTML tables."""

from collections.abc import Callable
from xml.etree.ElementTree import Element

from affinelogic.network.network import Network
from affinelogic.views.drawing.subject import Subject
from affinelogic.views.page.markup import tag
from affinelogic.views.renderers.document import printable
from affinelogic.views.reports.network import caption, summary


def has_small_matrices(subject: Subject, side: int, entries: int) -> bool:
    return max(subject.widths) <= side and sum(m.shape[0] * m.shape[1] for m in subject.matrices) <= entries


def matrix_table(subject: Subject, index: int, cell: Callable[[int, int, float], Element]) -> Element:
    """An augmented matrix with its labels. `cell` makes the element for a row, a column and their entry."""
    rows, columns = ([*names, "1"] for names in subject.labels[index : index + 2])
    body = [
        tag("tr", tag("th", name, scope="row"), *(cell(row, column, value) for column, value in enumerate(values)))
        for row, (name, values) in enumerate(zip(rows, subject.matrices[index].toarray().tolist(), strict=True))
    ]
    return tag(
        "table",
        tag("caption", tag("b", f"W{index + 1}"), f", {caption(subject.activations[index])}"),
        tag("thead", tag("tr", tag("td"), *(tag("th", name, scope="col") for name in columns))),
        tag("tbody", *body),
        class_="matrix",
    )


def facts_table(subject: Subject) -> Element:
    if isinstance(subject.network, Network):
        facts = [(fact.label, fact.text) for fact in summary(subject.network).facts]
    else:
        facts = [("Inputs", f"{subject.widths[0]:,}"), ("Outputs", f"{subject.widths[-1]:,}"), ("Layers", subject.size)]
    rows = (tag("tr", tag("th", label, scope="row"), tag("td", printable(text))) for label, text in facts)
    return tag("table", tag("tbody", *rows), class_="facts")
