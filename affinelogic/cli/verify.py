"""`affinelogic verify`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from affinelogic.cli import options
from affinelogic.cli.output import Status, print_json, progress, show

EXIT_STATUS = {"proved": 0, "differs": Status.NO, "undecided": Status.UNDECIDED}


def command(
    network: Annotated[
        Path, typer.Argument(metavar="NETWORK", help="An .npz, .json, .onnx or .safetensors file.", show_default=False)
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
    outputs: options.Outputs = None,
    top: options.Top = None,
    as_json: options.Json = False,
) -> None:
    """Prove that a network computes a source, or show where not.

    The exit status is 0 if proved, 1 if they differ and 3 if undecided. With no source, or for a trained network,
    it prints the truth table and formula of a network with up to 6 inputs.

    \b
    Examples:
      affinelogic verify adder.npz adder:32
      affinelogic verify trained.onnx "a ^ b" --threshold 0
      affinelogic verify handmade.json
    """
    from affinelogic import storage
    from affinelogic.network.mlp import Mlp
    from affinelogic.proof.behaviour import MAX_INPUTS, behaviour
    from affinelogic.proof.verify import verify
    from affinelogic.views.reports.verify import behaviour_record, behaviour_report, verdict_report

    with progress("reading") as tell:
        loaded = storage.load(network)
        verdict = table = None
        if source:
            circuit = options.read_source(source, outputs, top)
            verdict = verify(loaded, circuit, timeout, threshold=threshold, progress=tell)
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
