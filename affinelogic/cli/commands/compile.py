"""`affinelogic compile`."""

from typing import Annotated

import typer

from affinelogic.cli import options
from affinelogic.cli.output import Status, print_json, progress, save, show
from affinelogic.errors import AffineLogicError


def command(
    source: options.Sources,
    out: options.Out = None,
    optimize: options.Optimize = None,
    max_depth: options.MaxDepth = None,
    precision: options.Precision = "float32",
    dtype: Annotated[
        options.NumberType | None,
        typer.Option(metavar="TYPE", help="The type in an .onnx or .safetensors file: by default float32, if exact."),
    ] = None,
    keep: Annotated[
        str | None, typer.Option(metavar="NAMES", help="Internal signals that get their own units; '*' for all.")
    ] = None,
    disguise: Annotated[
        int | None, typer.Option(metavar="SEED", help="Give a dense network that hides how it works.")
    ] = None,
    reading: options.Reading = options.DEFAULT_READING,
    full: Annotated[bool, typer.Option("--full", help="Show matrices of up to 40 units, not only 12.")] = False,
    as_json: options.Json = False,
) -> None:
    """Compile logic into an exact ReLU network, and prove it.

    Prints the matrices, their closed form and their truth table, or a summary if the network is large.
    -o stores the network (.npz), exports it (.onnx, .safetensors, .json) or writes the report (.md, .tex).

    \b
    Examples:
      affinelogic compile xor
      affinelogic compile "s = a ^ b; c = a & b" -o half_adder.tex
      affinelogic compile adder:32 --optimize depth -o adder.onnx
      affinelogic compile cpu.v alu.v --top cpu --keep carry -o cpu.safetensors
    """
    from affinelogic import api, storage
    from affinelogic.views.reports.compile import record, report
    from affinelogic.views.reports.network import PAGE_SIDE, SCREEN_SIDE
    from affinelogic.views.reports.readouts import kept_readouts

    options.check_out(out, storage.FORMATS, source)
    if dtype and not (out and storage.FORMATS[out.suffix.lower()].typed):
        raise AffineLogicError("--dtype is the number type of a file, so it needs -o FILE.onnx or FILE.safetensors")
    kept = options.names(keep) or []
    with progress("reading") as tell:
        circuit = options.read_source(source, reading)
        compiled = api.compilation(
            circuit,
            optimize=optimize,
            max_depth=max_depth,
            precision=precision,
            keep=kept,
            disguise=disguise,
            progress=tell,
            allow_unproved=True,
        )
        readouts = kept_readouts(compiled.network, kept)
    if out:
        save(compiled.network, report(compiled, readouts, PAGE_SIDE), out, dtype)
    if as_json:
        print_json(record(compiled) | {"kept": readouts})
    else:
        show(report(compiled, readouts, PAGE_SIDE if full else SCREEN_SIDE))
    if not compiled.verdict:
        raise typer.Exit(Status.UNDECIDED)
