"""A report as Markdown that renders on GitHub.

GitHub breaks mathematics inside table cells, so a matrix there is a stack of code spans. Users' names
never enter a `math` fence: a labelled matrix is a table, and a formula is a block of code.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from urllib.parse import quote

from affinelogic.files import write_text
from affinelogic.network.network import Network
from affinelogic.views.renderers import document as doc
from affinelogic.views.renderers.latex import equation
from affinelogic.views.reports.network import page


def write(network: Network, path: Path) -> None:
    write_text(path, render(page(network, path.stem)))


def render(blocks: Iterable[doc.Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def escape(text: object) -> str:
    return re.sub(r"[\\`*_\[\]<|~$&#]", r"\\\g<0>", doc.printable(text))


def _prose(text: str) -> str:
    """Escaped text that starts a line, where more signs have a meaning."""
    return re.sub(r"^(\d+(?=[.)](?: |$))|(?=[-+>=]))", r"\1\\", escape(text).strip())


def _block(block: doc.Block) -> str:
    match block:
        case doc.Title(text, subtitle):
            return f"# {escape(text)}\n\n{_prose(subtitle)}".rstrip()
        case doc.Heading(text):
            return f"## {escape(text)}"
        case doc.Paragraph(text):
            return _prose(text)
        case doc.Bullets(items):
            return "\n".join(f"- {_prose(item)}" for item in items)
        case doc.Facts():
            return "\n".join(
                f"- **{escape(label)}:** {escape(text)}" if label else f"  - {_prose(text)}"
                for label, text, _ in block.facts
            )
        case doc.Formulas():
            return _formulas(block)
        case doc.Matrices(matrices):
            return "\n\n".join(map(_labelled, matrices))
        case doc.Equation():
            return f"```math\n{equation(block)}\n```"
        case doc.Table():
            return _table(block)


def _formulas(block: doc.Formulas) -> str:
    lines = [doc.plain(line) for line in block.lines]
    width = max(map(len, lines)) + 3
    body = (
        f"{line:{width}}{doc.printable(remark)}" if remark else line
        for line, remark in zip_longest(lines, block.remarks)
    )
    return "\n".join(["```text", *body, "```"])


def _labelled(matrix: doc.Matrix) -> str:
    title = f"**{matrix.name}**" + (matrix.caption and f", {escape(matrix.caption)}")
    rows = [[label, *row] for label, row in zip(matrix.rows, matrix.entries, strict=True)]
    return f"{title}\n\n{_table(doc.Table(['', *matrix.columns], rows))}"


def _table(table: doc.Table) -> str:
    rule = ["--:" if numeric else "---" for numeric in table.numeric]
    rows = [[*map(escape, table.header)], rule, *([*map(_cell, row)] for row in table.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(cell: doc.TableCell) -> str:
    match cell:
        case doc.Matrix(entries=entries):
            widths = [max(len(str(value)) for value in column) for column in zip(*entries, strict=True)]
            return _code([f"[{' '.join(map(str.rjust, map(str, row), widths))}]" for row in entries])
        case doc.CodeLines(lines):
            return _code(lines)
        case doc.Image(path, description):
            return f"![{escape(description)}]({quote(path)})"
    return escape(cell)


def _code(lines: Sequence[str]) -> str:
    """Code spans, with blanks that neither collapse nor break."""
    spans = []
    for line in lines:
        text = doc.printable(line).replace(" ", "\u00a0").replace("|", "\\|")
        fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
        spans.append(f"`{text}`" if fence == "`" else f"{fence} {text} {fence}")
    return "<br>".join(spans)
