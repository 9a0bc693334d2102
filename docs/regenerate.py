"""Make the notebook, the pictures of the docs and the gate symbols again: python docs/regenerate.py

tutorial.md is the source of tutorial.ipynb, and of each picture that it shows.
"""

import doctest
import re
from collections.abc import Iterator
from pathlib import Path

import nbformat
from schemdraw import Drawing, elements

import affinelogic as al
from affinelogic.library.catalogue import GATES
from affinelogic.views.plots.gates import parts_of
from affinelogic.views.plots.schematic import symbol

DOCS = Path(__file__).parent
SYMBOLS = DOCS.parent / "tables" / "symbols"
OTHER_PICTURES = {"xor.svg": "xor", "adder.svg": "adder:32"}
EXAMPLES = re.compile(r"^```pycon\n(.*?)^```\n(?:\n!\[[^\n]*\]\(([^)]*)\)\n)?", re.MULTILINE | re.DOTALL)
"""A block of examples, and the file of the picture that its last one draws."""
SYMBOL_COLOUR = "#3b86c4"
"""Its contrast is above 3.5 to 1 on both white and GitHub's darkest background."""


def tutorial() -> Iterator[tuple[str, list[doctest.Example], str | None]]:
    """Yield each stretch of prose, with the examples and the picture that follow it."""
    parts = [*EXAMPLES.split((DOCS / "tutorial.md").read_text(encoding="utf-8")), "", None]
    for prose, code, picture in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        yield prose.strip(), doctest.DocTestParser().get_examples(code), picture


def notebook() -> nbformat.NotebookNode:
    """Turn the tutorial into cells without outputs. A cell ends with an import, or with whatever shows something."""
    cells = []
    for prose, examples, _ in tutorial():
        cells += [nbformat.v4.new_markdown_cell(prose)] if prose else []
        code = ""
        for example in examples:
            code += example.source
            if example.want or example is examples[-1] or code.startswith("import "):
                cells.append(nbformat.v4.new_code_cell(code.rstrip()))
                code = ""
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"  # in place of a random one
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})


def write_pictures() -> None:
    names: dict[str, object] = {}
    for _, examples, picture in tutorial():
        for example in examples:
            if picture and example is examples[-1]:
                eval(example.source, names).save(DOCS / picture)
            else:
                exec(example.source, names)
    for name, source in OTHER_PICTURES.items():
        al.plot(source).save(DOCS / "images" / name)


def write_symbol(gate: str) -> None:
    part = parts_of(al.read(gate))[-2]
    drawing = Drawing(canvas="svg", show=False, color=SYMBOL_COLOUR, lw=1.6, inches_per_unit=0.34)
    lead = [elements.Line().length(0.45)] if part.kind == "not" else []
    for element in (*lead, symbol(part).anchor("left"), *(elements.Line().length(0.45) for _ in lead)):
        drawing.add(element)
    svg = re.sub(r"(\d\.\d\d)\d+", r"\1", drawing.get_imagedata("svg").decode())
    (SYMBOLS / f"{gate}.svg").write_text(svg + "\n", encoding="utf-8")


if __name__ == "__main__":
    nbformat.write(notebook(), DOCS / "tutorial.ipynb")
    write_pictures()
    for gate in GATES:
        write_symbol(gate)
