"""The three renderers, on the same reports."""

import re
import shutil
import subprocess
from html import unescape

import numpy as np
import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len

from affinelogic.network.network import Network
from affinelogic.views.renderers import latex, markdown, terminal
from affinelogic.views.renderers.document import Bullets, CodeLines, Fact, Facts, Paragraph, Table
from affinelogic.views.reports.network import page
from affinelogic.views.reports.walkthrough import arithmetic

NAMES = [
    r"\input{x}$&%#_^~",
    "<b>a|b</b> `c` ``",
    "*[x](y)* &amp;",
    "[bold]入力１ é😀α简",
    "- 1. --",
    "1. one",
    "> ~~two~~ $x$",
]
MATRICES = [[[1, -1, 0], [-1, 1, 0], [2, 0, 0], [1, 1, 0], [0, 0, 1]], [[1, 0, 0, 0], [1, -3, 1, 0], [0, 1, 0, 1]]]
NETWORK = Network.from_matrices(MATRICES, inputs=NAMES[:4], outputs=NAMES[4:])
REPORT = [
    *page(NETWORK, NAMES[0]),
    *arithmetic(NETWORK),
    Bullets(NAMES),
    *map(Paragraph, NAMES),
    Facts([Fact(name, name) for name in NAMES]),
    Table(["x"], [[CodeLines(NAMES)]]),
]


def html(blocks):
    return MarkdownIt().enable(["table", "strikethrough"]).render(markdown.render(blocks))


def test_in_markdown_names_stay_text():
    rendered = html(REPORT)
    tags = set(re.findall(r"<(\w+)", rendered))
    assert tags == {
        "h1",
        "h2",
        "p",
        "pre",
        "code",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "ul",
        "li",
        "br",
        "strong",
    }
    for tag in "p", "li", "th":
        assert set(NAMES) <= set(map(unescape, re.findall(rf"<{tag}\b[^>]*>([^<]*)</{tag}>", rendered)))
    spans = re.findall("<code>(.*?)</code>", html(REPORT[-1:]))
    assert [unescape(span).replace("\u00a0", " ") for span in spans] == NAMES


def test_markdown_has_the_matrices_row_by_row(tmp_path):
    markdown.write(NETWORK.renamed(["a", "b", "c", "d"]), tmp_path / "net.md")
    assert "| a | 1 | -1 | 0 |\n| b | -1 | 1 | 0 |\n| c | 2 | 0 | 0 |" in (tmp_path / "net.md").read_text("utf-8")


@pytest.mark.parametrize("width", [30, 50, 80, 200])
def test_the_terminal_keeps_to_its_width_and_drops_no_number(width):
    values = np.arange(100, 124).reshape(3, 8)
    network = Network.from_matrices([np.column_stack([values, [0, 0, 1]])], inputs=["入力", "b"])
    text = terminal.render([*page(network, "wide"), *arithmetic(network)], width).plain
    assert max(map(cell_len, text.splitlines())) <= width
    assert all(re.search(rf"[│…].* {value} .*[│…]", text) for value in values.ravel())


def test_names_cannot_control_the_terminal():
    text = terminal.render(page(NETWORK.renamed({NAMES[0]: "\x1b[2J\n"}), "\x07"), 200).plain
    assert all(line.isprintable() for line in text.split("\n"))
    assert r"\x1b[2J\n" in text
    assert NAMES[3] in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_whatever_the_names(tmp_path):
    names = [f"{letter * 300}[{index}]" for index in range(20) for letter in "W简"]
    widest = Network.from_matrices([np.eye(41, dtype=int)], inputs=names, outputs=names)
    (tmp_path / "report.tex").write_text(latex.render([*REPORT, *page(widest, "\x00\n\n")]), "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "report.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    assert result.returncode == 0, result.stdout.decode(errors="replace")[-1000:]


def test_latex_has_the_matrices_row_by_row(tmp_path):
    latex.write(Network.from_matrices([[[2, 0], [3, 0], [4, 1]]]), tmp_path / "net.tex")
    assert "a & 2 & 0 \\cr\nb & 3 & 0 \\cr\n1 & 4 & 1 \\cr" in (tmp_path / "net.tex").read_text("utf-8")
