"""The tutorial's notebook is made from its page, and runs in a real kernel."""

import runpy
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

DOCS = Path(__file__).parents[1] / "docs"


def shipped():
    return nbformat.read(DOCS / "tutorial.ipynb", as_version=4)


def test_the_notebook_is_current():
    made = runpy.run_path(DOCS / "regenerate.py")["notebook"]()
    assert shipped().cells == made.cells, "stale; run: python docs/regenerate.py"


@pytest.mark.slow
def test_the_notebook_runs_and_displays_each_result(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = NotebookClient(shipped(), resources={"metadata": {"path": tmp_path}}, timeout=300).execute()
    expected = {"al.plot(": "image/png", "al.page(": "text/html", "al.explain(": "text/html", "al.train(": "text/html"}
    shown = []
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        assert [output for output in cell.outputs if "Error" in output.get("text", "")] == []
        for start, form in expected.items():
            if cell.source.splitlines()[-1].startswith(start):
                assert [form in output.data for output in cell.outputs if "data" in output] == [True], cell.source
                shown.append(start)
    assert set(shown) == set(expected)
