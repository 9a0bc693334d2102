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
from affinelogic.views.plots.widths import widths
from affinelogic.views.reports.training import outcome


def gates(circuit: Circuit | None) -> Panel:
    if circuit is None:
        raise AffineLogicError("a schematic shows a source's gates, and a stored network has none; plot its source")
    from affinelogic.views.plots.schematic import schematic  # Schemdraw imports all of pyplot

    return schematic(circuit)


KINDS: dict[str, tuple[str, Callable[[Subject], Panel]]] = {
    "network": ("Network", network),
    "regions": ("Decision regions", regions),
    "hidden": ("Hidden space", hidden),
    "matrices": ("Matrices", matrices),
    "widths": ("Width by layer", widths),
    "schematic": ("Gates", lambda subject: gates(subject.circuit)),
}
"""Each kind's heading, and what makes its panel."""


def usual_kinds(subject: Subject) -> list[str]:
    """Choose the pictures that say most about a network of this size."""
    if not drawable(subject):
        return ["widths", "matrices"]
    inputs, outputs = subject.widths[0], subject.widths[-1]
    return ["network", "regions" if inputs and 1 <= outputs << max(inputs - 2, 0) <= 4 else "matrices"]


def picture(subject: Subject, title: str, kinds: Sequence[str] = (), numbers: Sequence[int] = ()) -> Panel:
    """Pictures of a network side by side. `numbers` picks the matrices to show."""
    if numbers and kinds and "matrices" not in kinds:
        raise AffineLogicError("no picture here shows the chosen matrices; add the kind matrices")
    panels = []
    for kind in dict.fromkeys(kinds or (["matrices"] if numbers else usual_kinds(subject))):
        if kind not in KINDS:
            raise AffineLogicError(f"unknown kind of picture {kind!r}; choose from {', '.join(KINDS)}")
        heading, make = KINDS[kind]
        panels.append(headed(heading, matrices(subject, numbers) if kind == "matrices" else make(subject)))
    return composed(panels, title, subject.size)


def training_picture(training: Training, exact: Subject, title: str, kinds: Sequence[str] = ()) -> Panel:
    """The loss, and then each kind of picture for the first run and for the exact network."""
    trained = Subject(training.network(), training.circuit)
    panels = [headed("Loss", loss(training))]
    for kind in dict.fromkeys(kinds or _training_kinds(trained)):
        heading, make = KINDS[kind]
        if kind == "schematic":
            panels.append(headed(heading, make(exact)))
        else:
            pair = headed(f"Trained from seed {training.recipe.seed}", make(trained)), headed("Exact", make(exact))
            panels.append(composed(pair, ""))
    return composed(panels, title, f"{trained.size}. {outcome(training)}")


def _training_kinds(trained: Subject) -> list[str]:
    inputs, outputs = trained.widths[0], trained.widths[-1]
    if outputs > 4 or max(trained.widths) > MAX_UNITS:
        return ["matrices"]
    return ["regions" if inputs <= 2 else "hidden"]
