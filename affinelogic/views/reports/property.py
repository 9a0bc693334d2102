"""The answer to a VNN-LIB property, and the summary of a suite of them."""

import math
from typing import Any

import numpy as np

from affinelogic.formats.rows.port_values import numbers_of
from affinelogic.logic.ports import group_ports
from affinelogic.properties.answer import Answer
from affinelogic.properties.property import Property
from affinelogic.properties.snapping import tolerance
from affinelogic.views.renderers.document import Block, Fact, Facts, Table

_MEANINGS = {
    "sat": "sat: some input in the region gives those outputs",
    "unsat": "unsat: it is proved that no input in the region gives those outputs",
    "undecided": "not found in time, so nothing was written; fix more inputs, or raise --timeout",
}


def answer_record(asked: Property, answer: Answer) -> dict[str, Any]:
    witness = None
    if answer.witness is not None:
        row = np.array([answer.witness])
        witness = {group.name: numbers_of(row, group)[0] for group in group_ports(asked.network.inputs)}
    return {"answer": answer.status, "witness": witness, "tolerance": round(tolerance(asked), 9)}


def answer_report(asked: Property, answer: Answer) -> list[Block]:
    facts = [Fact("Answer", _MEANINGS[answer.status], "open" if answer.status == "undecided" else "good")]
    if witness := answer_record(asked, answer)["witness"]:
        facts.append(Fact("Witness", " ".join(f"{name}={value}" for name, value in witness.items())))
    return [Facts(facts if answer.status == "undecided" else [*facts, _tolerance(tolerance(asked))])]


def suite_report(records: list[dict[str, Any]]) -> list[Block]:
    """Show each family's numbers of instances, and the sizes of its networks before they are snapped."""
    rows = []
    for family in dict.fromkeys(record["family"] for record in records):
        own = [record for record in records if record["family"] == family]
        counts = [sum(record["answer"] == status for record in own) for status in ("sat", "unsat")]
        sizes = [[record[key] for record in own] for key in ("inputs", "depth", "units")]
        rows.append([family, *counts, *(f"{min(values):,}-{max(values):,}" for values in sizes)])
    table = Table(["family", "sat", "unsat", "inputs", "depth", "units"], rows)
    return [table, Facts([_tolerance(min(record["tolerance"] for record in records))])]


def _tolerance(amount: float) -> Fact:
    text = (
        f"Loosening every bound by {math.floor(amount * 1e4) / 1e4:g} changes no answer, in reals or in floating point."
    )
    return Fact("Tolerance", text)
