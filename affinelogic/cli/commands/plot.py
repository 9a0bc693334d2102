"""`affinelogic plot`."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from affinelogic.cli import options
from affinelogic.cli.output import note, progress
from affinelogic.errors import AffineLogicError
from affinelogic.extras import require

if TYPE_CHECKING:
    from affinelogic.lesson import Topic

FIGURES, PAGE = (".svg", ".png", ".pdf"), ".html"
PICTURE_FORMATS = (*FIGURES, PAGE)


class Kind(StrEnum):
    NETWORK = "network"
    REGIONS = "regions"
    HIDDEN = "hidden"
    TABLE = "table"
    MATRICES = "matrices"
    WIDTHS = "widths"
    SCHEMATIC = "schematic"


Kinds = Annotated[
    list[Kind] | None,
    typer.Option(
        "--kind", "-k", metavar="KIND", case_sensitive=False, help=f"{', '.join(Kind)}. Repeat it for several pictures."
    ),
]
TitleOption = Annotated[str | None, typer.Option("--title", metavar="TEXT", help="The picture's title; '' for none.")]
Against = Annotated[
    str | None,
    typer.Option("--against", metavar="SOURCE", help="What the network should compute. Its wrong rows are marked."),
]


def command(
    source: Annotated[list[str], options.source_argument("Or a stored network.")],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="A .svg, .png, .pdf or .html file.")],
    kinds: Kinds = None,
    against: Against = None,
    step: Annotated[bool, typer.Option("--step", help="Draw step perceptrons in place of the ReLU network.")] = False,
    numbers: Annotated[
        list[int] | None, typer.Option("--matrix", metavar="N", help="Show matrix N, counted from 1. Repeatable.")
    ] = None,
    title: TitleOption = None,
    optimize: options.Optimize = None,
    max_depth: options.MaxDepth = None,
    reading: options.Reading = options.DEFAULT_READING,
) -> None:
    """Draw a network, or write a page to play with it.

    By default a small network is drawn beside its decision regions, and a large one as its widths and matrices.
    An .html file is one interactive page that works offline.

    \b
    Examples:
      affinelogic plot xor -o xor.svg
      affinelogic plot xor --step -k regions -k hidden -o lesson.pdf
      affinelogic plot full_adder -k schematic -o gates.png
      affinelogic plot mine.json --against xor -o mine.svg
      affinelogic plot counter:3 -o counter.html
    """
    from affinelogic import storage

    check_picture(out, bool(kinds or numbers), [*source, against or ""])
    stored = len(source) == 1 and storage.is_network_file(source[0])
    if stored and not against:
        reading.refuse()
    with progress("reading") as tell:
        topic = source[0] if stored else options.read_source(source, reading)
        goal = options.read_source(against, reading) if against else None
        choices = {"step": step, "title": title, "optimize": optimize, "max_depth": max_depth}
        draw(topic, out, kinds or (), numbers or (), against=goal, progress=tell, **choices)
    for circuit in topic, goal:
        for assumption in getattr(circuit, "notes", ()):
            note(assumption)
    note(f"Wrote {out}")


def check_picture(out: Path, chosen: bool, sources: Sequence[str]) -> None:
    """Refuse a picture that can't be made, before any work. `chosen` says that the user picked its parts."""
    options.check_out(out, PICTURE_FORMATS, sources)
    if out.suffix.lower() != PAGE:
        require("matplotlib", "plot")
    elif chosen:
        raise AffineLogicError(f"a page has all its parts; to choose among them, write {', '.join(FIGURES)}", out)


def draw(topic: "Topic", out: Path, kinds: Sequence[str] = (), numbers: Sequence[int] = (), **choices: Any) -> None:
    """Write the page or a figure, as the suffix says."""
    from affinelogic import lesson

    if out.suffix.lower() == PAGE:
        lesson.page(topic, **choices).save(out)
    else:
        lesson.plot(topic, *kinds, matrices=numbers, **choices).save(out)
