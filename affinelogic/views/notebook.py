"""A network in a notebook: its diagram and matrices, or a summary if it is large. It needs no extra and no script."""

from xml.etree.ElementTree import Element

from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.views.drawing.diagram import drawable
from affinelogic.views.drawing.lettering import signed
from affinelogic.views.drawing.subject import Subject
from affinelogic.views.page.drawings import diagram, widths_chart
from affinelogic.views.page.markup import asset, serialised, tag
from affinelogic.views.page.tables import facts_table, has_small_matrices, matrix_table

MAX_SIDE, MAX_ENTRIES = 16, 900  # larger matrices would fill the screen


def html(network: Network | Mlp) -> str:
    subject = Subject(network)
    parts = [diagram(subject)] if drawable(subject) else [facts_table(subject), widths_chart(subject)]
    if has_small_matrices(subject, MAX_SIDE, MAX_ENTRIES):
        tables = (matrix_table(subject, index, _cell) for index in range(len(subject.matrices)))
        parts.append(tag("div", *tables, class_="parts"))
    content = tag("style", asset("notebook.css")), tag("b", subject.size), tag("div", *parts, class_="parts")
    # The last two classes stop MathJax from reading a $ in a port's name.
    return serialised(tag("div", *content, class_="affinelogic tex2jax_ignore mathjax_ignore"))


def _cell(_row: int, _column: int, value: float) -> Element:
    return tag("td", signed(value), class_="positive" if value > 0 else "negative" if value else "zero")
