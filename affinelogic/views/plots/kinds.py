"""The kinds of picture, and the figures that `plot` and `train` make of them."""

from collections.abc import Callable, Sequence

from affinelogic.errors import AffineLogicError
from affinelogic.learn.training import Training
from affinelogic.logic.circuit import Circuit
from affinelogic.views.drawing.diagram import drawable
from affinelogic.views.drawing.subject import Subject
from affinelogic.views.plots.figure import composed, headed
from affinelogic.views.plots.hidden import hidden
from affinelogic.views.plots.loss import loss
from affinelogic.views.plots.matrices import matrices
from affinelogic.views.plots.network import network
from affinelogic.views.plots.panel import Panel
from affinelogic.views.plots.regions import MAX_UNITS, regions
from affinelogic.views.plots.truth import MAX_PORTS, score, truth
from affinelogic.views.plots.widths import widths
from affinelogic.views.reports.training import outcome


def gates(circuit: Circuit | None) -> Panel:
    if circuit is None:
        raise AffineLogicError("a schematic shows a source's gates, and a network has none; plot its source")
    from affinelogic.views.plots.schematic import schematic  # Schemdraw imports all of pyplot

    return schematic(circuit)


KINDS: dict[str, tuple[str, Callable[[Subject], Panel]]] = {
    "network": ("Network", network),
    "regions": ("Decision regions", regions),
    "hidden": ("Hidden space", hidden),
    "table": ("Truth table", truth),
    "matrices": ("Matrices", matrices),
    "widths": ("Width by layer", widths),
    "schematic": ("Gates", lambda subject: gates(subject.circuit)),
}
"""Each kind's heading, and what makes its panel."""


def check_kinds(kinds: Sequence[str], numbers: Sequence[int]) -> None:
    """Refuse a choice of pictures that can't be drawn, before any work."""
    if unknown := [kind for kind in kinds if not isinstance(kind, str) or kind not in KINDS]:
        raise AffineLogicError(f"unknown kind of picture {unknown[0]!r}; choose from {', '.join(KINDS)}")
    if numbers and kinds and "matrices" not in kinds:
        raise AffineLogicError("no picture here shows the chosen matrices; add the kind matrices")


def usual_kinds(subject: Subject) -> list[str]:
    """Choose the pictures that say most about a network of this size."""
    inputs, outputs = subject.widths[0], subject.widths[-1]
    table = ["table"] * (_is_on_trial(subject) and inputs + outputs <= MAX_PORTS)
    if not drawable(subject):
        return table or ["widths", "matrices"]
    if inputs and 1 <= outputs << max(inputs - 2, 0) <= 4:
        return ["network", "regions", *table]
    return ["network", *(table or ["matrices"])]


def _is_on_trial(subject: Subject) -> bool:
    """Whether this is a user's network, drawn against the function that it should compute."""
    return subject.origin == "given" and subject.circuit is not None


def picture(subject: Subject, title: str, kinds: Sequence[str] = (), numbers: Sequence[int] = ()) -> Panel:
    """Pictures of a network side by side. `numbers` picks the matrices to show."""
    panels = []
    for kind in dict.fromkeys(kinds or (["matrices"] if numbers else usual_kinds(subject))):
        heading, make = KINDS[kind]
        panels.append(headed(heading, matrices(subject, numbers) if kind == "matrices" else make(subject)))
    return composed(panels, title, subject.description + (f". {score(subject)}" if _is_on_trial(subject) else ""))


def training_picture(training: Training, title: str, kinds: Sequence[str] = ()) -> Panel:
    """The loss, and then each kind of picture for the first run and for the exact network."""
    trained = Subject(training.network(), training.circuit, "trained")
    subjects = {f"Trained from seed {training.recipe.seed}": trained}
    subjects |= {"Exact": Subject(training.exact, training.circuit, "compiled")} if training.exact else {}
    panels = [headed("Loss", loss(training))]
    for kind in dict.fromkeys(kinds or _training_kinds(trained)):
        heading, make = KINDS[kind]
        shown = {heading: trained} if kind == "schematic" else subjects
        panels.append(composed([headed(name, make(subject)) for name, subject in shown.items()], ""))
    return composed(panels, title, f"{trained.description}. {outcome(training)}")


def _training_kinds(trained: Subject) -> list[str]:
    inputs, outputs = trained.widths[0], trained.widths[-1]
    if outputs > 4 or max(trained.widths) > MAX_UNITS:
        return ["matrices"]
    return ["regions" if inputs <= 2 else "hidden"]
