"""The answer to a VNN-LIB property."""

from typing import Any

import numpy as np

from affinelogic.formats.rows.port_values import numbers_of
from affinelogic.logic.ports import group_ports
from affinelogic.properties.property import Answer, Property
from affinelogic.views.renderers.document import Block, Fact, Facts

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
    return {"answer": answer.status, "witness": witness}


def answer_report(asked: Property, answer: Answer) -> list[Block]:
    facts = [Fact("Answer", _MEANINGS[answer.status], "open" if answer.status == "undecided" else "good")]
    if witness := answer_record(asked, answer)["witness"]:
        facts.append(Fact("Witness", " ".join(f"{name}={value}" for name, value in witness.items())))
    return [Facts(facts)]
