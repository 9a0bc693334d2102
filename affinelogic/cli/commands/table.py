"""`affinelogic table`."""

from typing import Annotated

from affinelogic.cli import options
from affinelogic.cli.output import REPORT_FORMATS, print_json, progress, show


def command(
    sources: Annotated[list[str] | None, options.source_argument("Each is one row.")] = None,
    out: options.Out = None,
    reading: options.Reading = options.DEFAULT_READING,
    as_json: options.Json = False,
) -> None:
    """Write the gates, or any sources, as a Markdown table.

    With no source, the rows are the seven gates.
    Each row has the matrices, their activations, the outputs that they give, and the depth.
    -o writes Markdown (.md) or LaTeX (.tex).

    \b
    Examples:
      affinelogic table -o gates.md
      affinelogic table half_adder full_adder "a -> b"
    """
    from affinelogic import api
    from affinelogic.views.renderers import markdown

    options.check_out(out, REPORT_FORMATS, sources or ())
    folder = out.parent if out and out.suffix.lower() == ".md" else None
    with progress("compiling") as tell:
        circuits = [options.read_source(source, reading) for source in sources or ()]
        report = api.table(*circuits, folder=folder, progress=tell)
    if out:
        show(report.blocks, out)
    if as_json:
        print_json(report.data)
    elif not out:
        print(markdown.render(report.blocks), end="")
