"""Truth tables and Karnaugh maps, in separated values, Markdown or plain text."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from affinelogic.errors import AffineLogicError
from affinelogic.formats.tables.cells import find_table, read_rows
from affinelogic.formats.tables.columns import read_columns
from affinelogic.formats.tables.coverage import RowCoverage
from affinelogic.formats.tables.karnaugh import read_map
from affinelogic.formats.tables.roles import ADVICE, check_letters, inferred_outputs, stated_outputs
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.simulate import pack
from affinelogic.logic.truth_table import TruthTable
from affinelogic.wording import counted


def read(path: Path, outputs: Sequence[str] | None = None, missing: str | int | None = None) -> Circuit:
    """`outputs` names the output columns, or gives their numbers from 1. Without it, the table has to show them.

    `missing` is what every output is on the rows that the table leaves out: "x" for a don't-care, 0 or 1.
    """
    fill = None if missing is None else str(missing).lower()
    if fill not in (None, "x", "0", "1"):
        raise AffineLogicError(f"--missing is x (a don't-care), 0 or 1, not {missing!r}")
    lines = read_rows(path)
    columns = read_map(lines, path) or read_columns(find_table(lines, path), path)
    stated = stated_outputs(columns, outputs)
    is_output, reason = stated or inferred_outputs(columns, fill is not None)
    rows = RowCoverage(columns, is_output)
    input_names, names = rows.names()
    if fault := rows.conflict() or (None if fill else rows.gap()):
        cause, line = fault
        taken = f"the inputs were taken to be {', '.join(input_names)}"
        raise AffineLogicError(cause if stated else f"{cause} ({taken}; if not, {ADVICE})", path, line)
    check_letters(rows)
    notes = [f"Inputs: {', '.join(input_names)}. Outputs: {', '.join(names)}. {reason}", *columns.notes]
    if left_out := int((~rows.listed).sum()):
        notes.append(f"The outputs are {fill} on {counted(left_out, 'missing row')}.")
        if fill != "x":
            (rows.ones if fill == "1" else rows.zeros)[~rows.listed] = 1
    free = 1 - (rows.zeros | rows.ones)
    if free.any():
        notes.append("The outputs have " + counted(int(free.sum()), "don't-care") + ", where either value will do.")
    table = TruthTable(input_names, names, tuple(pack(rows.ones)), tuple(pack(free)) if free.any() else ())
    return replace(table.to_circuit(), name=path.stem, notes=tuple(notes))
