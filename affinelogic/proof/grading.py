"""One network of many that should all compute the same source, such as a class's homework."""

from dataclasses import dataclass
from typing import Literal

from affinelogic.logic.circuit import Circuit
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.proof import advice
from affinelogic.proof.ports import as_classifier, pair
from affinelogic.proof.verify import verify

Result = Literal["exact", "right after a threshold", "wrong", "undecided", "unreadable"]
_RESULTS: dict[str, Result] = {"proved": "exact", "thresholded": "right after a threshold", "differs": "wrong"}


@dataclass(frozen=True)
class Grade:
    result: Result
    depth: int | None = None
    units: int | None = None
    wrong_rows: tuple[str, ...] = ()
    """Rows of bits in the order of the source's inputs: all of them if there are few inputs, and else one."""
    remarks: tuple[str, ...] = ()


def grade(network: Network | Mlp, circuit: Circuit, timeout: float | None, threshold: float | None) -> Grade:
    """Judge a network. Integer and real weights are judged alike, so an inexact integer output gets a threshold too."""
    verdict = verify(network, circuit, timeout, threshold=threshold)
    remarks = [*verdict.advice, *[verdict.method] * (verdict.status == "undecided")]
    if verdict.status == "differs" and threshold is None and isinstance(network, Network):
        threshold, verdict = 0.5, verify(network, circuit, timeout, threshold=0.5)
        remarks = [remark for remark in remarks if "threshold of 0.5." not in remark]
    rows: list[str] = []
    if verdict.status == "differs" and verdict.counterexample is None:
        remarks.append(verdict.method)
    elif verdict.counterexample is not None:
        read = as_classifier(network, circuit)
        paired = pair(read, circuit).circuit
        if (table := advice.comparison(read, paired, threshold)) is None:
            wrong = [verdict.counterexample]
            remarks.append("Other rows may be wrong too.")
        else:
            bits = table.rows[table.wrong(table.outputs).any(axis=1)].tolist()
            wrong = [dict(zip(paired.inputs, row, strict=True)) for row in bits]
        rows = sorted("".join(str(row[name]) for name in circuit.inputs) for row in wrong)
    return Grade(_RESULTS.get(verdict.status, "undecided"), network.depth, network.units, tuple(rows), tuple(remarks))
