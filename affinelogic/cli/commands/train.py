"""`affinelogic train`."""

from typing import Annotated, Any, Literal

import typer

from affinelogic.cli import options
from affinelogic.cli.commands.plot import PICTURE_FORMATS, Kinds, TitleOption, check_picture, draw
from affinelogic.cli.output import note, print_json, progress, show
from affinelogic.errors import AffineLogicError


def command(
    source: options.Sources,
    width: Annotated[int, typer.Option(metavar="N", help="Hidden units.")] = 2,
    activation: Annotated[Literal["tanh", "relu", "sigmoid"], typer.Option(help="Of the hidden units.")] = "tanh",
    seed: Annotated[int, typer.Option(metavar="N", help="Fixes the starting weights and the shuffles.")] = 0,
    runs: Annotated[int, typer.Option(metavar="N", help="Train from N seeds in a row, and count successes.")] = 1,
    epochs: Annotated[int, typer.Option(metavar="N", help="Passes over the truth table.")] = 2000,
    rate: Annotated[float, typer.Option(metavar="R", help="The learning rate.")] = 0.1,
    batch: Annotated[int, typer.Option(metavar="N", help="Rows to a step.")] = 1,
    out: options.Out = None,
    kinds: Kinds = None,
    title: TitleOption = None,
    reading: options.Reading = options.DEFAULT_READING,
    as_json: options.Json = False,
) -> None:
    """Train a small network, and compare it with the exact one.

    Fits one hidden layer and sigmoid outputs to the truth table, by SGD on cross-entropy. Many starts get stuck,
    and the report says when one has. -o draws the loss and both networks (.svg, .png, .pdf), writes a page to play
    with the trained one (.html), or stores it (.onnx, .safetensors, .json).

    \b
    Examples:
      affinelogic train xor
      affinelogic train xor --runs 400 --activation relu
      affinelogic train xor --seed 1 -o trained.svg
    """
    from affinelogic import lesson, storage
    from affinelogic.views.reports.training import record, report

    options.check_out(out, [*PICTURE_FORMATS, *(key for key, form in storage.FORMATS.items() if form.real)], source)
    if out and not storage.is_network_file(out):
        check_picture(out, bool(kinds), source)
    elif kinds:
        raise AffineLogicError("--kind chooses the pictures of a figure; name one with -o, such as -o trained.svg")
    with progress("reading") as tell:
        circuit = options.read_source(source, reading)
        settings: dict[str, Any] = {"rate": rate, "epochs": epochs, "batch": batch, "seed": seed, "runs": runs}
        training = lesson.train(circuit, width=width, activation=activation, progress=tell, **settings)
    if as_json:
        print_json(record(training))
    else:
        show(report(training))
    if out:
        if storage.is_network_file(out):
            storage.save(training.network(), out)
        else:
            draw(training, out, kinds or (), title=title)
        note(f"Wrote {out}")
