"""What `compile` reports: the network, and exactly what is known about it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from affinelogic.library.catalogue import GATES
from affinelogic.logic.circuit import Circuit
from affinelogic.network.precision import exact_types
from affinelogic.views.renderers.document import Block, Fact, Facts, Title
from affinelogic.views.reports.network import describe, network_record, size
from affinelogic.views.reports.readouts import readout_report

if TYPE_CHECKING:
    from affinelogic.api import Compilation
    from affinelogic.interpret.unit_map import SignalEntry

MAX_TITLE = 48
"""A longer title would not share a line with the network's size."""
SEARCHABLE_INPUTS = 6
"""Up to this many inputs, the search is likely enough to succeed that the report suggests it."""


def title(circuit: Circuit) -> str:
    """Write a gate's name in capitals, and shorten any other name that is too long."""
    if circuit.name in GATES:
        return circuit.name.upper()
    name = " ".join(circuit.name.split()) or "network"
    return name if len(name) <= MAX_TITLE else f"{name[: MAX_TITLE - 3]}..."


def report(compiled: "Compilation", readouts: Mapping[str, "SignalEntry"], side: int) -> list[Block]:
    """The matrices are shown if no layer has more than `side` inputs or units."""
    network = compiled.network
    return [
        Title(title(compiled.circuit), size(network)),
        *describe(network, side),
        *readout_report(network, readouts),
        Facts(verdicts(compiled)),
    ]


def verdicts(compiled: "Compilation") -> list[Fact]:
    """List what the check and the search established, and what the reader assumed."""
    verdict = compiled.verdict
    proved = verdict.status == "proved"
    return [
        Fact("Exact", verdict.method, "good") if proved else Fact("Not proved", verdict.method, "open"),
        *_minimality(compiled),
        Fact("Types", f"No rounding or overflow in {', '.join(exact_types(compiled.network))}."),
        *(Fact("Note", note) for note in compiled.circuit.notes),
    ]


def _minimality(compiled: "Compilation") -> list[Fact]:
    if (found := compiled.found) is None:
        hint = Fact("Size", "No bound was proved; the search command looks for the fewest units.", "open")
        return [hint] if len(compiled.network.inputs) <= SEARCHABLE_INPUTS and compiled.network.units else []
    if found.proved:
        first = Fact("Minimal", f"In depth and then in units, {found.claim.removeprefix('minimal ')}.", "good")
    else:
        first = Fact("Size", f"{found.claim.capitalize()}.", "open")
    return [first, *(Fact("", reason) for reason in found.reasons)]


def record(compiled: "Compilation") -> dict[str, Any]:
    """The report for `--json`."""
    network, found = compiled.network, compiled.found
    return {
        "name": compiled.circuit.name,
        **network_record(network),
        "precision": network.precision,
        "exact_in": exact_types(network),
        "check": {"status": compiled.verdict.status, "method": compiled.verdict.method},
        "minimality": found and {"proved": found.proved, "lower_bound": found.lower_bound, "reasons": found.reasons},
        "notes": compiled.circuit.notes,
    }
