"""`affinelogic verify` on a folder."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from affinelogic.cli.output import Status, note, print_json, progress, show
from affinelogic.errors import AffineLogicError

if TYPE_CHECKING:
    from affinelogic.logic.circuit import Circuit
    from affinelogic.proof.grading import Grade

_SEARCH_SECONDS = 5.0  # functions of the size of an exercise take far less


def graded(
    folder: Path,
    circuit: "Circuit",
    others: Sequence[str | Path | None],
    timeout: float | None,
    threshold: float | None,
    activations: list[str] | None,
) -> "dict[str, Grade]":
    """Grade every file under the folder but the `others`. A bad file gets a row like any other."""
    from affinelogic import storage
    from affinelogic.proof.grading import Grade, grade
    from affinelogic.proof.limits import Deadline
    from affinelogic.proof.rows import check_threshold

    Deadline.after(timeout)  # a bad option is the user's fault, and not each file's
    check_threshold(threshold)
    grades = {}
    with progress("reading") as tell:
        for path in _files(folder, {os.path.realpath(other) for other in others if other}):
            tell(name := path.relative_to(folder).as_posix())
            network = None
            with _warnings() as warnings:
                try:
                    network = storage.load(
                        path, activations=activations if path.suffix.lower() == ".safetensors" else None
                    )
                    mark = grade(network, circuit, timeout, threshold)
                except (AffineLogicError, MemoryError) as error:
                    cause = str(error).replace(f"{path}: ", "").replace(f"{path}:", "line ")
                    mark = Grade("wrong", network.depth, network.units) if network else Grade("unreadable")
                    mark = replace(mark, remarks=(cause or "there is not enough memory",))
            grades[name] = replace(mark, remarks=(*mark.remarks, *warnings))
    if not grades:
        raise AffineLogicError("the folder has no files", folder)
    return grades


def _files(folder: Path, others: set[str]) -> Iterator[Path]:
    """Leave out what nobody handed in: hidden files, what archives add, and the weights that go with an ONNX file."""
    for path in sorted(folder.rglob("*")):
        hidden = any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
        if path.is_file() and not (hidden or path.name.endswith(".onnx.data") or os.path.realpath(path) in others):
            yield path


@contextmanager
def _warnings() -> Iterator[list[str]]:
    """Collect the readers' warnings, so that each stands beside its file."""
    messages: list[str] = []

    def collect(record: logging.LogRecord) -> bool:
        if about_file := record.getMessage().startswith("warning: "):
            messages.append(f"W{record.getMessage()[1:]}.")
        return not about_file

    logger = logging.getLogger("affinelogic")
    logger.addFilter(collect)
    try:
        yield messages
    finally:
        logger.removeFilter(collect)


def report(grades: "dict[str, Grade]", circuit: "Circuit", out: Path | None, as_json: bool) -> int:
    """Show or write the grades beside the smallest network, and return the exit status."""
    from affinelogic import api
    from affinelogic.files import write_text
    from affinelogic.views.reports.homework import homework_csv, homework_records, homework_report

    found = None
    with progress("searching for the smallest network"), suppress(AffineLogicError):  # it may be too large to search
        found = api.minimal(circuit, timeout=_SEARCH_SECONDS)
    if out:
        write_text(out, homework_csv(grades, found))
        note(f"Wrote {out}")
    if as_json:
        print_json(homework_records(grades, found))
    else:
        show(homework_report(grades, circuit, found))
    results = {mark.result for mark in grades.values()}
    return Status.NO if results & {"wrong", "unreadable"} else Status.UNDECIDED if "undecided" in results else 0
