"""What `search` and `census` report."""

from collections import Counter
from collections.abc import Sequence
from math import comb
from typing import Any

from affinelogic.logic.circuit import Circuit
from affinelogic.network.network import Network
from affinelogic.search.census.entry import CensusEntry
from affinelogic.search.problem import HEADS
from affinelogic.search.result import Found
from affinelogic.views.renderers.document import Block, Fact, Facts, Formula, Formulas, Heading, Paragraph, Table, Title
from affinelogic.views.reports.closed_form import closed_form
from affinelogic.views.reports.compile import title
from affinelogic.views.reports.network import describe, network_record, size
from affinelogic.wording import counted

MAX_HARDEST = 12


def report(circuit: Circuit, found: Found, side: int) -> list[Block]:
    """The matrices are shown if no layer has more than `side` inputs or units."""
    verdict = [
        Fact("Result", f"{found.claim[0].upper()}{found.claim[1:]}.", "good" if found.proved else "open"),
        *(Fact("", reason) for reason in found.reasons),
        *(Fact("Note", note) for note in circuit.notes),
    ]
    if found.network is None:
        return [Title(title(circuit), "no network"), Facts(verdict)]
    exact = Fact("Exact", f"Checked on all {counted(1 << len(circuit.inputs), 'row')}, in integers.", "good")
    blocks: list[Block] = [Title(title(circuit), size(found.network)), *describe(found.network, side)]
    if found.solutions:
        blocks += [Heading(counted(len(found.solutions), "solution")), _solutions(found.solutions)]
    return [*blocks, Facts([exact, *verdict])]


def record(circuit: Circuit, found: Found) -> dict[str, Any]:
    """The report for `--json`."""
    return {
        "name": circuit.name,
        "status": found.status,
        "claim": found.claim,
        "proved": found.proved,
        "lower_bound": found.lower_bound,
        "fewest_nonzeros": found.fewest_nonzeros,
        "smallest_weights": found.smallest_weights,
        "reasons": found.reasons,
        "notes": circuit.notes,
        **(network_record(found.network) if found.network else {}),
        "solutions": [network_record(solution) for solution in found.solutions],
    }


def _solutions(networks: Sequence[Network]) -> Formulas:
    lines: list[Formula] = []
    remarks = []
    for number, network in enumerate(networks, 1):
        own = closed_form(network).lines
        lines += own
        remarks += [f"no. {number}, {counted(network.nonzeros, 'non-zero')}", *[""] * (len(own) - 1)]
    return Formulas(lines, remarks)


def census_counts(entries: Sequence[CensusEntry]) -> list[dict[str, Any]]:
    """For each number of inputs and each head, how many functions need how many units, and how many are open."""
    rows = []
    for inputs in range(max(entry.inputs for entry in entries) + 1):
        for head in HEADS:
            counts: Counter[int | None] = Counter()
            for entry in entries:
                if entry.head == head:  # any choice of inputs may be the ones that matter
                    counts[len(entry.units) if entry.proved else None] += entry.functions * comb(inputs, entry.inputs)
            unsettled = counts.pop(None, 0)
            settled = {units: counts[units] for units in sorted(+counts, key=lambda units: units or 0)}
            rows.append({"inputs": inputs, "head": head, "functions": settled, "open": unsettled})
    return rows


def census_report(entries: Sequence[CensusEntry]) -> list[Block]:
    counts = census_counts(entries)
    inputs, widths = counts[-1]["inputs"], range(max(len(entry.units) for entry in entries) + 1)
    header = ["inputs", "head", *(counted(units, "unit") for units in widths), "open"]
    rows = [
        [row["inputs"], row["head"], *(f"{row['functions'].get(k, 0):,}" for k in widths), f"{row['open']:,}"]
        for row in counts
    ]
    return [
        Title("Census", f"every Boolean function of up to {counted(inputs, 'input')}"),
        Paragraph(
            "The number of functions that need so many units in one hidden layer, over all real weights. "
            "A hidden layer is counted even where one matrix would do. An open function's search ran out of time."
        ),
        Table(header, rows, (2, len(header) - 1)),
        *_hardest([entry for entry in entries if entry.head == "linear"]),
    ]


def _hardest(entries: Sequence[CensusEntry]) -> list[Block]:
    most = max(entry.lower_bound for entry in entries)
    hardest = [entry for entry in entries if entry.lower_bound == most]
    rows: list[list[str | int]] = [
        [f"0x{entry.table:0{max(1, (1 << entry.inputs) // 4)}x}", entry.inputs, f"{entry.functions:,}"]
        for entry in hardest[:MAX_HARDEST]
    ]
    classes = counted(len(hardest), "class", "classes")
    shown = f", of which these are the first {MAX_HARDEST}" * (len(hardest) > MAX_HARDEST)
    return [
        Heading("The hardest functions"),
        Paragraph(f"Those proved to need {counted(most, 'unit')} with a linear head form {classes}{shown}."),
        Table(["truth table", "inputs", "functions in its class"], rows),
    ]
