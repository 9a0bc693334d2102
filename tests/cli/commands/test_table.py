import shutil
from functools import partial
from pathlib import Path

import pytest

from tests.commands import invoke

TABLES = Path(__file__).parents[3] / "tables"


run = partial(invoke, "table")


@pytest.mark.parametrize(("name", "sources"), [("gates.md", []), ("counter.md", ["counter"])])
def test_the_tables_in_the_repository_are_current(tmp_path, name, sources):
    shutil.copytree(TABLES / "symbols", tmp_path / "symbols")
    run(*sources, "-o", tmp_path / name)
    command = " ".join(["affinelogic table", *sources, f"-o tables/{name}"])
    assert (tmp_path / name).read_text("utf-8") == (TABLES / name).read_text("utf-8"), f"stale; run: {command}"


def test_symbols_are_linked_only_where_they_exist(tmp_path):
    assert (TABLES / "gates.md").read_text("utf-8").count("](symbols/") == 7
    run("and", "-o", tmp_path / "t.md")
    assert (tmp_path / "t.md").read_text("utf-8") == run("and").stdout
    assert "![" not in run("and").stdout


def test_a_row_has_the_matrices_activations_outputs_and_depth():
    row = next(line for line in run("nor", "xor").stdout.splitlines() if line.startswith("| NOR"))
    assert row.replace("\u00a0", " ").split(" | ")[1:6] == [
        "`[-1 0]`<br>`[-1 0]`<br>`[ 1 1]`",
        "",
        "ReLU",
        "`a b → y`<br>`0 0 → 1`<br>`0 1 → 0`<br>`1 0 → 0`<br>`1 1 → 0`",
        "1",
    ]
