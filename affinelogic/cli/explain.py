"""`affinelogic explain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from affinelogic.cli import options
from affinelogic.cli.output import REPORT_FORMATS, print_json, progress, show

if TYPE_CHECKING:
    from affinelogic.logic.circuit import Circuit
    from affinelogic.views.renderers.document import Block


def command(
    sources: Annotated[list[str], options.source_argument("Or a stored network. Several make one report.")],
    out: options.Out = None,
    timeout: Annotated[
        float, typer.Option(metavar="S", min=0, help="How many seconds to search for the smallest network.")
    ] = 3,
    outputs: options.Outputs = None,
    top: options.Top = None,
    as_json: options.Json = False,
) -> None:
    """Walk through a small network's arithmetic, matrix by matrix.

    Shows every row before and after each ReLU, why fewer matrices or units are impossible, and whether one step
    perceptron would do. It takes up to 5 inputs. -o writes Markdown (.md) or LaTeX (.tex).

    \b
    Examples:
      affinelogic explain xor
      affinelogic explain or xor counter -o handout.tex
    """
    from affinelogic import storage
    from affinelogic.views.renderers.document import as_record

    options.check_out(out, REPORT_FORMATS, sources)
    blocks: list[Block] = []
    with progress("searching"):
        for source in sources:
            if storage.is_network_file(source):
                blocks += _of_network(Path(source))
            else:
                blocks += _of_circuit(options.read_source(source, outputs, top), timeout)
    if as_json:
        print_json([as_record(block) for block in blocks])
    if out or not as_json:
        show(blocks, out)


def _of_circuit(circuit: "Circuit", timeout: float) -> "list[Block]":
    from affinelogic import api
    from affinelogic.views.renderers.document import Paragraph, Title
    from affinelogic.views.reports.compile import title
    from affinelogic.views.reports.network import size
    from affinelogic.views.reports.walkthrough import arithmetic, check_size, reasons

    check_size(len(circuit.inputs), len(circuit.outputs))
    compiled = api.compilation(circuit)
    network, found = compiled.network, compiled.found
    if found is None:
        found = api.minimal(circuit, timeout=timeout)
        network = found.network or network
    return [
        Title(title(circuit), size(network)),
        *map(Paragraph, circuit.notes),
        *arithmetic(network),
        *reasons(circuit, found),
    ]


def _of_network(path: Path) -> "list[Block]":
    from affinelogic import storage
    from affinelogic.errors import AffineLogicError
    from affinelogic.network.network import Network
    from affinelogic.views.renderers.document import Title
    from affinelogic.views.reports.network import size
    from affinelogic.views.reports.walkthrough import arithmetic

    network = storage.load(path)
    if not isinstance(network, Network):
        raise AffineLogicError("explain takes a network with integer weights; `verify` reads a trained one", path)
    return [Title(path.name, size(network)), *arithmetic(network)]
