"""`affinelogic census`."""

from pathlib import Path
from typing import Annotated

import typer

from affinelogic.cli import options
from affinelogic.cli.output import REPORT_FORMATS, note, print_json, progress, show
from affinelogic.errors import AffineLogicError


def command(
    inputs: Annotated[int, typer.Argument(metavar="INPUTS", help="The most inputs, up to 5.", show_default=False)],
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="FILE", help="The file of results, which is resumed if it exists.")
    ] = Path("census.jsonl"),
    summary: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the summary as Markdown or LaTeX.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Local processes. By default, one for each core.")
    ] = None,
    dask: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster that has this scheduler.")
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="S", help="Seconds for one class. A longer one retries the classes left open.")
    ] = 300,
    as_json: options.Json = False,
) -> None:
    """Search every Boolean function of a few inputs.

    Finds the fewest units for each symmetry class, with either head. Each result is saved as it comes, so the
    census can be stopped at any time; the same command resumes it.

    \b
    Examples:
      affinelogic census 3
      affinelogic census 5 -o five.jsonl --dask tcp://127.0.0.1:8786
    """
    from affinelogic.search.census.executors import dask_cluster, local_processes
    from affinelogic.search.survey import survey
    from affinelogic.views.reports.search import census_counts, census_report

    options.check_out(out, [".jsonl"])
    options.check_out(summary, REPORT_FORMATS)
    if dask and jobs:
        raise AffineLogicError("--jobs counts local processes, so it doesn't go with --dask")
    try:
        with dask_cluster(dask) if dask else local_processes(jobs) as executor, progress("listing classes") as tell:
            entries = survey(inputs, out, executor, timeout=timeout, progress=tell)
    except KeyboardInterrupt:
        note(f"The results so far are in {out}; the same command resumes.")
        raise
    if summary:
        show(census_report(entries), summary)
    if as_json:
        print_json({"file": str(out), "counts": census_counts(entries)})
    else:
        show(census_report(entries))
