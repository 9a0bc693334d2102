"""Pictures in files. The suffix picks a figure, which needs the `plot` extra, or the page, which needs none."""

from collections.abc import Sequence
from pathlib import Path

from affinelogic.errors import AffineLogicError
from affinelogic.extras import require
from affinelogic.files import write_text
from affinelogic.learn.training import Training
from affinelogic.logic.circuit import Circuit
from affinelogic.network.network import Network
from affinelogic.views.drawing.subject import Subject
from affinelogic.views.page.document import page

FIGURES, PAGE = (".svg", ".png", ".pdf"), ".html"
SUFFIXES = (*FIGURES, PAGE)


def check(path: Path, chosen: bool) -> None:
    """Refuse a picture that can't be made, before any work. `chosen` says that the user picked its parts."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise AffineLogicError(f"the suffix picks the format, and must be one of {', '.join(SUFFIXES)}", path)
    if suffix != PAGE:
        require("matplotlib", "plot")
    elif chosen:
        raise AffineLogicError(f"a page has all its parts; to choose among them, write {', '.join(FIGURES)}", path)


def write(subject: Subject, path: Path, title: str, kinds: Sequence[str] = (), numbers: Sequence[int] = ()) -> None:
    """Write a figure of some kinds of picture, or the page. `numbers` picks the matrices of a figure."""
    check(path, bool(kinds or numbers))
    if path.suffix.lower() == PAGE:
        write_text(path, page(subject, title))
    else:
        from affinelogic.views.plots.figure import save
        from affinelogic.views.plots.kinds import picture

        save(picture(subject, title, kinds, numbers), path)


def write_schematic(circuit: Circuit, path: Path, title: str) -> None:
    """A figure of the gates alone, for which nothing has to be compiled."""
    from affinelogic.views.plots.figure import composed, save
    from affinelogic.views.plots.kinds import gates

    save(composed([gates(circuit)], title), path)


def write_training(training: Training, exact: Network, path: Path, title: str, kinds: Sequence[str] = ()) -> None:
    """A figure of the loss with the trained network beside the exact one, or the page of the trained one."""
    if path.suffix.lower() == PAGE:
        write(Subject(training.network(), training.circuit), path, title)
    else:
        from affinelogic.views.plots.figure import save
        from affinelogic.views.plots.kinds import training_picture

        save(training_picture(training, Subject(exact, training.circuit), title, kinds), path)
