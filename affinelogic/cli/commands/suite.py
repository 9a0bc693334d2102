"""`affinelogic suite`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from affinelogic.cli import options
from affinelogic.cli.commands.property import Version
from affinelogic.cli.output import note, print_json, progress, show
from affinelogic.errors import AffineLogicError
from affinelogic.extras import require


def command(
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FOLDER", help="A new folder.", show_default=False)],
    count: Annotated[int, typer.Option(metavar="N", min=1, max=10_000, help="The number of instances.")] = 50,
    sizes: Annotated[str, typer.Option(metavar="LOW-HIGH", help="From easy to hard, within 2-32.")] = "2-16",
    families: Annotated[
        str, typer.Option(metavar="NAMES", help="Separated by commas.")
    ] = "factoring, equivalence, cnf, trigger",
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same files.")] = 0,
    timeout: Annotated[int, typer.Option(metavar="S", min=1, help="A verifier's seconds for each instance.")] = 300,
    version: Version = "1.0",
    as_json: options.Json = False,
) -> None:
    """Write a benchmark for verifiers, with its true answers.

    The folder gets onnx/, vnnlib/ and instances.csv, as in VNN-COMP, and answers/ to keep to yourself. Half of the
    instances are sat. The answers are known by construction, so no solver is run.

    \b
    Examples:
      affinelogic suite -o benchmark --seed 7
      affinelogic suite -o easy --count 8 --sizes 2-3 --families factoring,cnf
    """
    from affinelogic import api
    from affinelogic.properties import suite
    from affinelogic.views.reports.property import suite_report

    require("onnx", "onnx")
    if not (ends := re.fullmatch(r"\s*([0-9]{1,9})\s*(?:(?:-|–|\.\.|:)\s*([0-9]{1,9})\s*)?", sizes)):
        raise AffineLogicError(f"--sizes takes one size or a range such as 2-16, not {sizes!r}")
    chosen, span = options.names(families.lower()) or [], range(int(ends[1]), int(ends[2] or ends[1]) + 1)
    with progress("writing") as tell:
        made = suite.instances(list(dict.fromkeys(chosen)), span, count, seed, api.compile, tell)
        records = suite.write(made, out, timeout, version)
    if as_json:
        print_json(records)
    else:
        show(suite_report(records))
    note(f"Wrote {out}")
