"""Every example in the manual runs, page by page, in an empty folder."""

import doctest
import re
import shlex
from itertools import pairwise
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from affinelogic.cli.app import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_commands(text):
    for example in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
        command, _, expected = example.partition("\n")
        program, *arguments = shlex.split(command, comments=True)
        assert program == "affinelogic"
        result = CliRunner().invoke(app, arguments, env={"COLUMNS": "100"}, catch_exceptions=False)
        assert result.exit_code == 0 or expected.strip(), f"{command}\n{result.output}"
        if expected := re.sub(r"\s*\.\.\.\s*", "...", expected).strip():
            outputs = result.stdout, result.output
            assert any(doctest.OutputChecker().check_output(expected, got.strip(), FLAGS) for got in outputs), (
                result.output
            )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    if "import torch" in text:
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in MarkdownIt().parse(text):
        if title := re.search(r'title="(.+)"', block.info):
            Path(title[1]).write_text(block.content, encoding="utf-8")
        elif block.info == "console":
            run_commands(block.content)
        elif block.info == "pycon":
            test = doctest.DocTestParser().get_doctest(block.content, names, page.name, str(page), block.map[0] + 1)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
            names = test.globs


def anchors(page):
    """The page's headings, as GitHub spells them in links."""
    tokens = MarkdownIt().parse(page.read_text("utf-8"))
    headings = [text.content for token, text in pairwise(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    inline = [
        child for token in MarkdownIt().enable("table").parse(page.read_text("utf-8")) for child in token.children or ()
    ]
    links = [token.attrs.get("href") or token.attrs["src"] for token in inline if token.type in ("link_open", "image")]
    assert [link for link in links if "://" not in link and not leads_somewhere(page, link)] == []
