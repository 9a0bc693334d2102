"""`affinelogic property`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from affinelogic.cli import options
from affinelogic.cli.output import Status, note, print_json, progress, show
from affinelogic.errors import AffineLogicError

Version = Annotated[Literal["1.0", "2.0"], typer.Option("--vnnlib", help="The version of VNN-LIB to write.")]


def command(
    source: options.NetworkOrSource,
    wanted: Annotated[
        list[str],
        typer.Argument(metavar="OUTPUT=VALUE", help="Outputs to reach: y=1, 'sum>=9'.", show_default=False),
    ],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="The .vnnlib file.", show_default=False)],
    fixed: Annotated[
        list[str] | None,
        typer.Option("--fix", metavar="INPUT=VALUE", help="Hold an input near a value, or bound it: 'a>1'."),
    ] = None,
    margin: Annotated[
        float, typer.Option("--margin", metavar="M", help="How far a fixed input may stray from its bit.")
    ] = 0.25,
    timeout: Annotated[float, typer.Option(metavar="S", help="Seconds for finding the answer.")] = 60,
    version: Version = "1.0",
    reading: options.Reading = options.DEFAULT_READING,
    as_json: options.Json = False,
) -> None:
    """Write a VNN-LIB property, with its network and true answer.

    The property asks whether the outputs can take the given values. Beside NAME.vnnlib go NAME.snapped.onnx, the
    network behind layers that snap real inputs to bits, and NAME.answer. If the answer isn't found in time, nothing
    is written and the exit status is 3.

    \b
    Examples:
      affinelogic property xor y=1 --fix a=1 --fix b=1 -o robust.vnnlib
      affinelogic property multiplier:4 product=143 -o factors.vnnlib
      affinelogic property multiplier:4 'product>=100' --fix 'a<7' -o bound.vnnlib
    """
    from affinelogic import api
    from affinelogic.network.network import Network
    from affinelogic.properties import vnnlib
    from affinelogic.properties.answer import answer
    from affinelogic.properties.property import Property
    from affinelogic.views.reports.property import answer_record, answer_report

    options.check_out(out, [".vnnlib"], [source])
    for path in vnnlib.companions(out):
        options.check_out(path, [path.suffix], [source])
    network = options.read_network(source, reading)
    if not isinstance(network, Network):
        raise AffineLogicError("a property needs an exact network, and this one has real weights or may round", source)
    asked = Property.parse(network, wanted, fixed or [], margin)
    with progress("finding the answer") as tell:
        found = answer(asked, api.compile, timeout)
        if found.status != "undecided":
            tell(f"writing {out}")
            vnnlib.write(asked.without_bounds(api.compile), found, [out, *vnnlib.companions(out)], version)
    if as_json:
        print_json(answer_record(asked, found))
    else:
        show(answer_report(asked, found))
    if found.status == "undecided":
        raise typer.Exit(Status.UNDECIDED)
    note(f"Wrote {', '.join(map(str, (out, *vnnlib.companions(out))))}")
