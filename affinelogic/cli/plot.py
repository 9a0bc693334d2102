"""`affinelogic plot`."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from affinelogic.cli import options
from affinelogic.cli.output import note, progress
from affinelogic.errors import AffineLogicError

if TYPE_CHECKING:
    from affinelogic.logic.circuit import Circuit
    from affinelogic.network.network import Network


class Kind(StrEnum):
    NETWORK = "network"
    REGIONS = "regions"
    HIDDEN = "hidden"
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


def command(
    source: Annotated[list[str], options.source_argument("Or a stored network.")],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="A .svg, .png, .pdf or .html file.")],
    kinds: Kinds = None,
    step: Annotated[bool, typer.Option("--step", help="Draw step perceptrons in place of the ReLU network.")] = False,
    numbers: Annotated[
        list[int] | None, typer.Option("--matrix", metavar="N", help="Show matrix N, counted from 1. Repeatable.")
    ] = None,
    title: TitleOption = None,
    optimize: options.Optimize = None,
    max_depth: options.MaxDepth = None,
    outputs: options.Outputs = None,
    top: options.Top = None,
) -> None:
    """Draw a network, or write a page to play with it.

    By default a small network is drawn beside its decision regions, and a large one as its widths and matrices.
    An .html file is one interactive page that works offline.

    \b
    Examples:
      affinelogic plot xor -o xor.svg
      affinelogic plot xor --step -k regions -k hidden -o lesson.pdf
      affinelogic plot full_adder -k schematic -o gates.png
      affinelogic plot counter:3 -o counter.html
    """
    from affinelogic import storage
    from affinelogic.views import pictures
    from affinelogic.views.drawing.subject import Subject
    from affinelogic.views.reports import compile as compile_report

    options.check_out(out, pictures.SUFFIXES, source)
    pictures.check(out, bool(kinds or numbers))
    stored = len(source) == 1 and storage.is_network_file(source[0])
    if stored and (step or optimize or max_depth):
        raise AffineLogicError("a stored network is drawn as it is; --step, --optimize and --max-depth need a source")
    with progress("reading") as tell:
        if stored:
            name = Path(source[0]).stem if title is None else title
            pictures.write(Subject(storage.load(source[0])), out, name, kinds or (), numbers or ())
        else:
            circuit = options.read_source(source, outputs, top)
            name = compile_report.title(circuit) if title is None else title
            if kinds == [Kind.SCHEMATIC]:
                pictures.write_schematic(circuit, out, name)
            else:
                subject = Subject(_network(circuit, step, optimize, max_depth, tell), circuit)
                tell("drawing")
                pictures.write(subject, out, name, kinds or (), numbers or ())
    note(f"Wrote {out}")


def _network(
    circuit: "Circuit", step: bool, optimize: str | None, max_depth: int | None, tell: Callable[[str], None]
) -> "Network":
    if step:
        from affinelogic.learn.perceptron import centred_perceptrons

        return centred_perceptrons(circuit)
    from affinelogic.api import compilation

    return compilation(circuit, optimize=optimize, max_depth=max_depth, progress=tell).network
