"""A report as HTML elements, for a notebook. `report.css` styles them, and the page uses the tables too."""

from collections.abc import Callable, Iterable
from itertools import zip_longest
from xml.etree.ElementTree import Element

from affinelogic.views.renderers import document as doc
from affinelogic.views.renderers.document import printable
from affinelogic.views.renderers.markup import asset, serialised, tag

MARKS = {"plain": "", "good": "✓ ", "open": "? ", "bad": "✗ "}


def render(parts: Iterable[doc.Block | Element]) -> str:
    """Write blocks, and any ready elements among them, as one fragment that carries its own style."""
    elements = (part if isinstance(part, Element) else element(part) for part in parts)
    style = tag("style", asset("renderers/report.css"))
    # The last two classes stop MathJax from reading a $ in a port's name.
    return serialised(tag("div", style, *elements, class_="affinelogic tex2jax_ignore mathjax_ignore"))


def element(block: doc.Block) -> Element:
    match block:
        case doc.Title(text, subtitle):
            return tag("p", tag("b", printable(text)), " ", printable(subtitle), class_="title")
        case doc.Heading(text):
            return tag("p", printable(text), class_="heading")
        case doc.Paragraph(text):
            return tag("p", printable(text))
        case doc.Bullets(items):
            return tag("ul", *(tag("li", printable(item)) for item in items))
        case doc.Facts():
            rows = (
                _row(tag("th", MARKS[tone] + printable(label), scope="row", class_=tone), tag("td", printable(text)))
                for label, text, tone in block.facts
            )
            return tag("table", tag("tbody", *rows), class_="facts")
        case doc.Formulas(lines, remarks):
            rows = (
                _row(tag("td", tag("code", doc.plain(line))), tag("td", printable(remark), class_="zero"))
                for line, remark in zip_longest(lines, remarks, fillvalue="")
            )
            return tag("table", tag("tbody", *rows), class_="facts")
        case doc.Matrices(matrices):
            return side_by_side(*map(matrix_table, matrices))
        case doc.Equation(parts):
            return side_by_side(*(_operator(part) if isinstance(part, str) else matrix_table(part) for part in parts))
        case doc.Table():
            return _table(block)


def side_by_side(*parts: Element) -> Element:
    return tag("div", *parts, class_="parts")


def matrix_table(matrix: doc.Matrix, cell: Callable[[int, int], Element] | None = None) -> Element:
    """Write a matrix with its labels. `cell` makes the element for a row and a column, in place of its number."""
    body = [
        _row(
            tag("th", printable(label), scope="row"),
            *(cell(row, column) if cell else _number(value) for column, value in enumerate(values)),
        )
        for row, (label, values) in enumerate(zip_longest(matrix.rows, matrix.entries, fillvalue=""))
    ]
    return tag(
        "table",
        tag("caption", tag("b", matrix.name), matrix.caption and f", {matrix.caption}"),
        tag("thead", _row(tag("td"), *(tag("th", printable(name), scope="col") for name in matrix.columns))),
        tag("tbody", *body),
        class_="matrix",
    )


def _row(*cells: Element) -> Element:
    return tag("tr", *cells)


def _operator(text: str) -> Element:
    return tag("span", text if len(text) == 1 else f"─{text}→")


def _number(value: object) -> Element:
    text = str(value).replace("-", "−")
    return tag("td", text, class_="zero" if text == "0" else "negative" if text[0] == "−" else "positive")


def _table(table: doc.Table) -> Element:
    kinds = ["divided " * (c in table.dividers) + "text" * (not numeric) for c, numeric in enumerate(table.numeric)]
    header = (tag("th", printable(name), class_=kind) for name, kind in zip(table.header, kinds, strict=True))
    rows = (
        _row(*(tag("td", _content(cell), class_=kind) for cell, kind in zip(row, kinds, strict=True)))
        for row in table.rows
    )
    return tag("table", tag("thead", _row(*header)), tag("tbody", *rows), class_="grid")


def _content(cell: doc.TableCell) -> Element | str:
    match cell:
        case doc.Matrix(entries=entries):
            return tag("table", tag("tbody", *(_row(*map(_number, row)) for row in entries)), class_="matrix")
        case doc.CodeLines(lines):
            return tag("code", "\n".join(map(printable, lines)))
    return printable(cell)
