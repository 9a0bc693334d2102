"""`affinelogic train`."""

from typing import Annotated, Literal

import typer

from affinelogic.cli import options
from affinelogic.cli.output import note, print_json, progress, show
from affinelogic.cli.plot import Kinds, TitleOption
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
    outputs: options.Outputs = None,
    top: options.Top = None,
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
    from affinelogic import api, storage
    from affinelogic.learn.training import Recipe, train
    from affinelogic.views import pictures
    from affinelogic.views.reports import compile as compile_report
    from affinelogic.views.reports import training as training_report

    options.check_out(out, [*pictures.SUFFIXES, *(key for key, form in storage.FORMATS.items() if form.real)], source)
    if out and not storage.is_network_file(out):
        pictures.check(out, bool(kinds))
    elif kinds:
        raise AffineLogicError("--kind chooses the pictures of a figure; name one with -o, such as -o trained.svg")
    recipe = Recipe(width, activation, rate, epochs, batch, seed)
    with progress("reading") as tell:
        circuit = options.read_source(source, outputs, top)
        training = train(
            circuit, recipe, runs, lambda done, loss: tell(f"epoch {done:,} of {epochs:,}, loss {loss:.4f}")
        )
        exact = api.compilation(circuit, progress=tell).network
    name = compile_report.title(circuit)
    if as_json:
        print_json(training_report.record(training, exact))
    else:
        show(training_report.report(training, exact, name))
    if out:
        if storage.is_network_file(out):
            storage.save(training.network(), out)
        else:
            pictures.write_training(training, exact, out, name if title is None else title, kinds or ())
        note(f"Wrote {out}")
