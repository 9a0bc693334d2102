"""The lesson from Python: pictures, the page, explanations and training.

The commands of the same names call these functions. A notebook displays what each of them returns.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, cast

from affinelogic import api, storage
from affinelogic.errors import AffineLogicError
from affinelogic.extras import require
from affinelogic.learn import training
from affinelogic.learn.perceptron import Perceptron, centred_perceptrons
from affinelogic.learn.training import Recipe, Training
from affinelogic.logic.circuit import Circuit
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.proof.ports import as_classifier, pair
from affinelogic.sources import Source, read
from affinelogic.views.drawing.subject import Subject
from affinelogic.views.page.document import Page, write_page
from affinelogic.views.renderers.document import Block, Paragraph, Title, as_record
from affinelogic.views.renderers.report import Report
from affinelogic.views.reports import compile as compile_report
from affinelogic.views.reports import perceptron as perceptron_report
from affinelogic.views.reports import walkthrough
from affinelogic.views.reports.network import size

if TYPE_CHECKING:
    from affinelogic.views.plots.figure import Picture

Topic: TypeAlias = Source | Network | Mlp | Perceptron | Training
"""A source, which is compiled, or a network of any kind, which is shown as it is. A path may name either.
A PyTorch or ONNX model counts as a network.
"""
Progress = Callable[[str], None]


def _quiet(_stage: str) -> None:
    """Report no progress."""


def plot(
    topic: Topic,
    *kinds: str,
    against: Source | None = None,
    step: bool = False,
    matrices: Sequence[int] = (),
    title: str | None = None,
    optimize: str | None = None,
    max_depth: int | None = None,
    progress: Progress = _quiet,
) -> "Picture":
    """Draw a source's network, a network of your own or a training, as a Matplotlib figure.

    The kinds are "network", "regions", "hidden", "table", "matrices", "widths" and "schematic". `against` is the source
    that your network should compute, and marks its wrong rows. `step` draws a source as step perceptrons. `matrices`
    picks the matrices to show, counted from 1.
    """
    require("matplotlib", "plot")
    from affinelogic.views.plots import kinds as pictures
    from affinelogic.views.plots.figure import composed, figure

    pictures.check_kinds(kinds, matrices)
    if kinds == ("schematic",) and _is_source(topic) and against is None:  # the gates need no network
        circuit = read(cast(Source, topic))
        return figure(composed([pictures.gates(circuit)], compile_report.title(circuit) if title is None else title))
    subject, name = _subject(topic, against, step, optimize, max_depth, progress)
    name = name if title is None else title
    progress("drawing")
    if isinstance(topic, Training) and against is None and not matrices:
        return figure(pictures.training_picture(topic, name, kinds))
    return figure(pictures.picture(subject, name, kinds, matrices))


def page(
    topic: Topic,
    *,
    against: Source | None = None,
    step: bool = False,
    title: str | None = None,
    optimize: str | None = None,
    max_depth: int | None = None,
    progress: Progress = _quiet,
) -> Page:
    """Make the interactive page of a network. The arguments are those of `plot`."""
    subject, name = _subject(topic, against, step, optimize, max_depth, progress)
    return write_page(subject, name if title is None else title)


def explain(*topics: Topic, step: bool = False, timeout: float = 3) -> Report:
    """Walk through the arithmetic of small networks, matrix by matrix.

    A source also gets the reasons that nothing smaller exists, from a search of up to `timeout` seconds. With `step`,
    it gets its step perceptron instead, or the proof that it has none and its network of two layers.
    """
    if not topics:
        raise AffineLogicError("give a source or a network to explain")
    blocks = [block for topic in topics for block in _explanation(topic, step, timeout)]
    return Report(blocks, [as_record(block) for block in blocks])


def train(
    source: Source,
    *,
    width: int = Recipe.width,
    activation: str = Recipe.activation,
    rate: float = Recipe.rate,
    epochs: int = Recipe.epochs,
    batch: int = Recipe.batch,
    seed: int = Recipe.seed,
    runs: int = 1,
    progress: Progress = _quiet,
) -> Training:
    """Fit one hidden layer to a source's truth table, from `runs` random starts, and compile it for comparison."""
    recipe, circuit = Recipe(width, activation, rate, epochs, batch, seed), read(source)
    fitted = training.train(
        circuit, recipe, runs, lambda epoch, loss: progress(f"epoch {epoch:,} of {epochs:,}, loss {loss:.4f}")
    )
    return replace(fitted, exact=api.compilation(circuit, progress=progress).network)


def _is_source(topic: Topic) -> bool:
    return not (isinstance(topic, Perceptron | Training) or storage.is_network(topic))


def _given(topic: Topic) -> tuple[Subject, str]:
    """Find the network of a topic that is not a source, and a name for it."""
    if isinstance(topic, Training):
        return Subject(topic.network(), topic.circuit, "trained"), compile_report.title(topic.circuit)
    if isinstance(topic, Perceptron):
        return Subject(topic.unscaled()), "Your perceptron"
    return Subject(storage.as_network(topic)), Path(topic).stem if isinstance(topic, str | PathLike) else "Your network"


def _subject(
    topic: Topic, against: Source | None, step: bool, optimize: str | None, max_depth: int | None, progress: Progress
) -> tuple[Subject, str]:
    """Find or make the network to draw, and a title for it."""
    if _is_source(topic):
        circuit = read(cast(Source, topic))
        if step:
            subject = Subject(centred_perceptrons(circuit), circuit, "compiled")
        else:
            compiled = api.compilation(circuit, optimize=optimize, max_depth=max_depth, progress=progress)
            subject = Subject(compiled.network, circuit, "compiled" if compiled.verdict else "given")
        name = compile_report.title(circuit)
    elif step or optimize or max_depth:
        raise AffineLogicError("a network is drawn as it is; step, optimize and a maximum depth apply to a source")
    else:
        subject, name = _given(topic)
    if against is None:
        return subject, name
    goal = read(against)
    yours = as_classifier(subject.network, goal)
    return Subject(yours, pair(yours, goal).circuit), f"{name} against {compile_report.title(goal)}"


def _explanation(topic: Topic, step: bool, timeout: float) -> Sequence[Block]:
    if _is_source(topic):
        circuit = read(cast(Source, topic))
        return perceptron_report.of_function(circuit).blocks if step else _of_circuit(circuit, timeout)
    if isinstance(topic, Perceptron):
        return perceptron_report.of_weights(topic).blocks
    if step:
        raise AffineLogicError("a network is explained as it is; step applies to a source")
    subject, name = _given(topic)
    return [Title(name, subject.size), *walkthrough.arithmetic(subject.network)]


def _of_circuit(circuit: Circuit, timeout: float) -> list[Block]:
    walkthrough.check_size(len(circuit.inputs), len(circuit.outputs))
    compiled = api.compilation(circuit)
    network, found = compiled.network, compiled.found
    if found is None:
        found = api.minimal(circuit, timeout=timeout)
        network = found.network or network
    return [
        Title(compile_report.title(circuit), size(network)),
        *map(Paragraph, circuit.notes),
        *walkthrough.arithmetic(network),
        *walkthrough.reasons(circuit, found),
    ]
