"""`affinelogic run`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from affinelogic.cli import options
from affinelogic.cli.output import note, print_json, progress, show
from affinelogic.errors import AffineLogicError

if TYPE_CHECKING:
    from affinelogic.formats.rows.port_values import Array
    from affinelogic.views.reports.run import Run

_VALUES_HELP = "Words by name (a=75 b=0xd6), with commas between rows (a=1,2,3); or rows of bits in port order (10 11)."


def command(
    source: options.NetworkOrSource,
    values: Annotated[list[str] | None, typer.Argument(metavar="VALUES", help=_VALUES_HELP)] = None,
    rows: Annotated[Path | None, typer.Option("--rows", metavar="FILE", help="Read the rows from CSV or .npy.")] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="FILE", help="Write the outputs as .csv or .npy.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option("--steps", metavar="N", min=1, help="Hold the inputs for N steps.")
    ] = None,
    trace: Annotated[bool, typer.Option("--trace", help="Show every layer's values.")] = False,
    bits: Annotated[bool, typer.Option("--bits", help="Show each bit of a word by itself.")] = False,
    hexadecimal: Annotated[bool, typer.Option("--hex", help="Show words in hexadecimal.")] = False,
    real: Annotated[bool, typer.Option("--real", help="Allow inputs other than 0 and 1.")] = False,
    reading: options.Reading = options.DEFAULT_READING,
    as_json: options.Json = False,
) -> None:
    """Evaluate a network on given inputs, or step it through them.

    With no values, a small network is run on every row. A sequential network takes the rows as its steps, from its
    initial state or from a state given by name; if each row has its own state, each is one step by itself.

    \b
    Examples:
      affinelogic run xor 10 11 --trace
      affinelogic run adder:8 a=75 b=214
      affinelogic run counter:2 signal=1,1,0,1
      affinelogic run counter:8 signal=1 count=250 --steps 10
      affinelogic run adder.npz --rows pairs.csv -o sums.csv
    """
    from affinelogic.formats.rows.typed_rows import typed_rows
    from affinelogic.views.reports.run import Run

    options.check_out(out, (".csv", ".npy"), [source, str(rows or source)])
    if trace and (rows or out):
        raise AffineLogicError("--trace shows typed rows on the screen; leave out --rows and -o")
    if rows and steps:
        raise AffineLogicError("with --rows each row is a step; leave out --steps")
    if as_json and out:
        raise AffineLogicError("--json prints the outputs and -o writes them; choose one")
    run = Run(options.read_network(source, reading), real, bits, hexadecimal)
    if rows:
        _write(run, run.results_of_file(rows, values or [], note), out, as_json)
        return
    given = run.evaluate(*typed_rows(values or [], run.network.inputs, run.free, run.real, steps))
    if out:
        _write(run, [given.results], out, as_json)
    elif as_json:
        print_json(run.record(given, trace))
    else:
        show(run.report(given, trace))


def _write(run: "Run", chunks: "Iterable[Array]", out: Path | None, as_json: bool) -> None:
    """Pass on each chunk of outputs as it comes."""
    from affinelogic.files import replacing
    from affinelogic.formats.rows.row_files import write_csv, write_npy

    if as_json:
        sys.stdout.writelines(run.json_lines(chunks))
    elif out is None:
        write_csv(sys.stdout, run.output_names, map(run.output_rows, chunks))
    else:
        with progress(f"writing {out}"), replacing(out) as scratch:
            if out.suffix.lower() == ".npy":
                write_npy(scratch, len(run.network.outputs), run.output_type, chunks)
            else:
                with scratch.open("w", encoding="utf-8", newline="") as file:
                    write_csv(file, run.output_names, map(run.output_rows, chunks))
        note(f"Wrote {out}")
