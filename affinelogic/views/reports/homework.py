"""A folder of networks against one source, as a table."""

import csv
import io
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from affinelogic.formats.rows.row_files import as_csv_text
from affinelogic.logic.circuit import Circuit
from affinelogic.proof.grading import Grade
from affinelogic.views.renderers.document import Block, Bullets, Fact, Facts, Table, TableCell, printable
from affinelogic.wording import counted, listing

if TYPE_CHECKING:
    from affinelogic.search.result import Found

_SHOWN_ROWS = 4  # the table then fits a terminal; the CSV has them all


def homework_records(grades: Mapping[str, Grade], found: "Found | None") -> list[dict[str, Any]]:
    """Give each grade the minimum size, which is None unless it is proved."""
    best = found.network if found and found.status == "minimal" else None
    minimum = {"minimum_depth": best and best.depth, "minimum_units": best and best.units}
    return [{"file": name, **asdict(mark), **minimum} for name, mark in grades.items()]


def homework_report(grades: Mapping[str, Grade], circuit: Circuit, found: "Found | None") -> list[Block]:
    rows: list[list[TableCell]] = []
    for name, mark in grades.items():
        sizes: list[TableCell] = ["" if size is None else size for size in (mark.depth, mark.units)]
        rows.append([name, mark.result, *sizes, listing(mark.wrong_rows, _SHOWN_ROWS) if mark.wrong_rows else ""])
    totals = Counter(mark.result for mark in grades.values())
    facts = [Fact("Files", ", ".join(f"{count} {result}" for result, count in totals.most_common()))]
    if found and found.network:
        size = f"{counted(found.network.depth, 'matrix', 'matrices')} and {counted(found.network.units, 'hidden unit')}"
        facts.append(Fact("Minimum" if found.status == "minimal" else "Smallest", f"{size}, if exact: {found.claim}"))
    if any(mark.wrong_rows for mark in grades.values()):
        facts.append(Fact("Rows", f"The bits are {listing(circuit.inputs)}."))
    remarks = [f"{name}: {' '.join(mark.remarks)}" for name, mark in grades.items() if mark.remarks]
    table = Table(["file", "result", "depth", "units", "wrong rows"], rows)
    return [table, Facts(facts), *[Bullets(remarks)] * bool(remarks)]


def homework_csv(grades: Mapping[str, Grade], found: "Found | None") -> str:
    """Write a row for each file. A wrong row is in brackets, or a spreadsheet would take 01 for the number 1."""
    header = ["file", "result", "depth", "units", "minimum_depth", "minimum_units", "wrong_rows", "remarks"]
    text = io.StringIO()
    writer = csv.DictWriter(text, header, lineterminator="\n")
    writer.writeheader()
    for record in homework_records(grades, found):
        wrong = " ".join(f"[{row}]" for row in record["wrong_rows"])
        texts = {"file": record["file"], "remarks": " ".join(record["remarks"])}
        writer.writerow(
            record | {"wrong_rows": wrong} | {key: printable(as_csv_text(value)) for key, value in texts.items()}
        )
    return text.getvalue()
