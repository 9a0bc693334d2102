"""`affinelogic verify`."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from affinelogic.cli import options
from affinelogic.cli.commands import homework
from affinelogic.cli.output import Status, print_json, progress, show
from affinelogic.errors import AffineLogicError

EXIT_STATUS = {"proved": 0, "thresholded": 0, "differs": Status.NO, "undecided": Status.UNDECIDED}


def command(
    network: Annotated[
        Path,
        typer.Argument(
            metavar="NETWORK",
            help="An .npz, .json, .onnx or .safetensors file, or a folder of them.",
            show_default=False,
        ),
    ],
    source: Annotated[list[str] | None, options.source_argument("Only Verilog may be several files.")] = None,
    threshold: Annotated[
        float | None,
        typer.Option(metavar="T", help="Read an output as 1 if above T. For real weights: 0.5, or 0 after tanh."),
    ] = None,
    timeout: Annotated[
        float | None,
        typer.Option(metavar="S", help="Stop, undecided, after S seconds. A solver gets 60 by default."),
    ] = None,
    activations: Annotated[
        str | None,
        typer.Option(metavar="NAMES", help="For a plain state dict: one for each matrix, as in tanh,sigmoid."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="FILE", help="Write the table of a folder as .csv.")
    ] = None,
    reading: options.Reading = options.DEFAULT_READING,
    as_json: options.Json = False,
) -> None:
    """Prove that a network computes a source, or show where not.

    The exit status is 0 if it is exact or right after a threshold, 1 if they differ and 3 if undecided. With no source,
    or for a trained network, it prints the truth table and formula of a network with up to 6 inputs. A folder gets a
    table with a row for each file.

    \b
    Examples:
      affinelogic verify adder.npz adder:32
      affinelogic verify trained.onnx "a ^ b" --threshold 0
      affinelogic verify handmade.json
      affinelogic verify homework/ xor -o marks.csv
    """
    from affinelogic import storage
    from affinelogic.network.mlp import Mlp
    from affinelogic.proof.behaviour import MAX_INPUTS, behaviour
    from affinelogic.proof.ports import as_classifier
    from affinelogic.proof.signals import verify_with_signals as verify
    from affinelogic.views.reports.verify import behaviour_record, behaviour_report, verdict_report

    if os.path.isdir(network):  # noqa: PTH112 (Path raises on a long name)
        if not source:
            raise AffineLogicError("a folder needs a source to compare its networks with", network)
        options.check_out(out, [".csv"], source)
        circuit = options.read_source(source, reading)
        grades = homework.graded(network, circuit, [*source, out], timeout, threshold, options.names(activations))
        raise typer.Exit(homework.report(grades, circuit, out, as_json))
    if out:
        raise AffineLogicError("-o writes the table of a folder; for one network, use --json", network)
    if not source:
        reading.refuse()
    with progress("reading") as tell:
        loaded = storage.load(network, activations=options.names(activations))
        verdict = table = None
        if source:
            circuit = options.read_source(source, reading)
            verdict = verify(loaded, circuit, timeout, threshold=threshold, progress=tell)
            loaded = as_classifier(loaded, circuit)
        thresholded = isinstance(loaded, Mlp) or threshold is not None
        if not source or (thresholded and len(loaded.inputs) <= MAX_INPUTS):
            table = behaviour(loaded, threshold)
    if as_json:
        record = {} if verdict is None else asdict(verdict)
        print_json(record | (behaviour_record(loaded, table) if table else {}))
    else:
        blocks = behaviour_report(loaded, table) if table else []
        show(blocks if verdict is None else blocks + verdict_report(verdict))
    raise typer.Exit(0 if verdict is None else EXIT_STATUS[verdict.status])
