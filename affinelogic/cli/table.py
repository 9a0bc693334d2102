"""`affinelogic table`."""

from typing import Annotated

from affinelogic.cli import options
from affinelogic.cli.output import REPORT_FORMATS, print_json, progress, show


def command(
    sources: Annotated[list[str] | None, options.source_argument("Each is one row.")] = None,
    out: options.Out = None,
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
    from affinelogic.library.catalogue import GATES
    from affinelogic.views.renderers import markdown
    from affinelogic.views.reports.compile import record
    from affinelogic.views.reports.gate_table import gate_table

    options.check_out(out, REPORT_FORMATS, sources or ())
    with progress("compiling") as tell:
        entries = [api.compilation(options.read_source(source), progress=tell) for source in sources or GATES]
    if out:
        show(gate_table(entries, out.parent if out.suffix.lower() == ".md" else None), out)
    if as_json:
        print_json([record(entry) for entry in entries])
    elif not out:
        print(markdown.render(gate_table(entries)), end="")
