"""`affinelogic explain`."""

from typing import Annotated

import typer

from affinelogic.cli import options
from affinelogic.cli.output import REPORT_FORMATS, print_json, progress, show


def command(
    sources: Annotated[list[str], options.source_argument("Or a stored network. Several make one report.")],
    out: options.Out = None,
    timeout: Annotated[
        float, typer.Option(metavar="S", min=0, help="How many seconds to search for the smallest network.")
    ] = 3,
    reading: options.Reading = options.DEFAULT_READING,
    as_json: options.Json = False,
) -> None:
    """Walk through a small network's arithmetic, matrix by matrix.

    Shows every row before and after each ReLU, why fewer matrices or units are impossible, and whether one step
    perceptron would do. It takes up to 5 inputs. A stored network may have fractions or trained weights.
    -o writes Markdown (.md) or LaTeX (.tex).

    \b
    Examples:
      affinelogic explain xor
      affinelogic explain or xor counter -o handout.tex
    """
    from affinelogic import lesson, storage

    options.check_out(out, REPORT_FORMATS, sources)
    if all(map(storage.is_network_file, sources)):
        reading.refuse()
    with progress("searching"):
        topics = [name if storage.is_network_file(name) else options.read_source(name, reading) for name in sources]
        report = lesson.explain(*topics, timeout=timeout)
    if as_json:
        print_json(report.data)
    if out or not as_json:
        show(report.blocks, out)
