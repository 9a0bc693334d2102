"""`affinelogic search`."""

from typing import Annotated, Literal

import typer

from affinelogic.cli import options
from affinelogic.cli.output import Status, note, print_json, progress, save, show

EXIT_STATUS = {"impossible": Status.NO, "undecided": Status.UNDECIDED}


def command(
    source: options.Sources,
    head: Annotated[
        Literal["linear", "relu"] | None, typer.Option(help="The last activation. By default, the better of the two.")
    ] = None,
    timeout: Annotated[float, typer.Option(metavar="S", help="Seconds after which to report the best so far.")] = 60,
    no_bias: Annotated[bool, typer.Option("--no-bias", help="Allow no biases.")] = False,
    max_weight: Annotated[
        int | None, typer.Option(metavar="N", help="Allow only integer weights and biases from -N to N.")
    ] = None,
    width: Annotated[int | None, typer.Option(metavar="N", help="Allow at most N units in a hidden layer.")] = None,
    depth: Annotated[int | None, typer.Option(metavar="N", help="Use exactly N matrices.")] = None,
    every: Annotated[
        bool, typer.Option("--all", help="List every solution of the minimal size, within --max-weight (default 2).")
    ] = False,
    thorough: Annotated[
        bool, typer.Option("--thorough", help="Go on until non-zeros and weights are proved minimal too.")
    ] = False,
    out: options.Out = None,
    reading: options.Reading = options.DEFAULT_READING,
    as_json: options.Json = False,
) -> None:
    """Find the fewest units for a small function, with a proof.

    Minimal means fewest matrices, then fewest hidden units, over all real weights. A time-out or Ctrl-C reports the
    best network so far and a lower bound. The exit status is 1 if the request is impossible, and 3 if the search
    stopped with no network that meets the constraints.

    \b
    Examples:
      affinelogic search 0x6996 --head linear
      affinelogic search xor --width 1
      affinelogic search xor --all
      affinelogic search parity:4 --depth 3 --timeout 10
    """
    from affinelogic import api, storage
    from affinelogic.views.reports.network import PAGE_SIDE, SCREEN_SIDE
    from affinelogic.views.reports.search import record, report

    options.check_out(out, storage.FORMATS, source)
    constraints = {"head": head, "bias": not no_bias, "max_weight": max_weight, "width": width, "depth": depth}
    with progress("reading") as tell:
        circuit = options.read_source(source, reading)
        found = api.minimal(circuit, **constraints, timeout=timeout, thorough=thorough, all=every, progress=tell)
    if as_json:
        print_json(record(circuit, found))
    else:
        show(report(circuit, found, SCREEN_SIDE))
    if out and found.network:
        save(found.network, report(circuit, found, PAGE_SIDE), out)
    elif out:
        note(f"There is no network, so {out} was not written.")
    raise typer.Exit(EXIT_STATUS.get(found.status, 0))
