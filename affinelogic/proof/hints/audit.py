"""Following the hints from the matrices back to the source, as far as they hold."""

from dataclasses import dataclass

from affinelogic.logic.circuit import Circuit
from affinelogic.network.network import Network
from affinelogic.program.hints import Hints
from affinelogic.proof.hints.claims import FalseHint, require
from affinelogic.proof.hints.matrices import Units, check_activations, check_inputs
from affinelogic.proof.hints.program import CheckedProgram
from affinelogic.proof.hints.rewrites import check_form, check_rewrite
from affinelogic.proof.limits import Deadline, GaveUp
from affinelogic.proof.solvers.formula import Formula


@dataclass
class Audit:
    """What the hints proved."""

    equivalent: Circuit | None = None
    """The earliest circuit that the matrices are proved to compute."""
    claims: int = 0
    ceilings_confirmed: bool = False
    obstacle: str | None = None
    """Why that circuit is not the source."""
    suspect: Formula | None = None
    """The claim that failed, if it is about the matrices or the program."""


def audit(network: Network, hints: Hints, source: Circuit, deadline: Deadline) -> Audit:
    result, stage = Audit(), "the matrices"
    try:
        *_, result = check_program(network, hints, deadline)
        circuits = [source, *(rewrite.circuit for rewrite in hints.rewrites)]
        for index in reversed(range(len(hints.rewrites))):
            stage = f"rewrite {index + 1}" if index else "this source"
            result.claims += check_rewrite(circuits[index], hints.rewrites[index], deadline)
            result.equivalent = circuits[index]
    except FalseHint as failure:
        result.obstacle = f"The hints don't fit {stage}: {failure}."
        result.suspect = None if result.equivalent else failure.suspect
    except GaveUp as failure:
        result.obstacle = f"The hints for {stage} were not checked: {failure}."
    return result


def check_program(network: Network, hints: Hints, deadline: Deadline) -> tuple[CheckedProgram, Units, Audit]:
    """Prove that the matrices compute the program, and the program the last circuit."""
    require(len(hints.rewrites) > 0, "there is no circuit")
    for rewrite in hints.rewrites:
        check_form(rewrite.circuit, len(network.inputs), len(network.outputs))
    values = CheckedProgram.of(hints)
    units = Units.of(network, hints.units, values)
    check_inputs(network, units, values, deadline)
    ceilings_confirmed = check_activations(network, units, values)
    return values, units, Audit(values.circuit, values.prove_literals(deadline), ceilings_confirmed)
