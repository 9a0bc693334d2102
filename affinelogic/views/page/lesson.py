"""The parts of the page that teach: its pictures, why one matrix is not enough, and a perceptron to try."""

from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from affinelogic.learn.perceptron import classes
from affinelogic.learn.separability import BitRows, Contradiction, Separator, separate
from affinelogic.logic.truth_table import TruthTable
from affinelogic.views.drawing.subject import Subject
from affinelogic.views.page.controls import hint, section
from affinelogic.views.renderers.markup import tag
from affinelogic.views.reports.perceptron import output_title
from affinelogic.views.reports.walkthrough import crossings

MAX_INPUTS = 4  # the 16 rows still have room for their labels in the hidden space
MAX_UNITS = 48  # the browser cuts the square along the line of every unit, on each key stroke
NAMED_LINES = 6  # as many as there are colours in page.css
START = ("1", "1", "-0.5")
"""The perceptron starts as OR, which gets three rows of XOR right."""


class Hardest(NamedTuple):
    """The output that the page talks about, with what keeps one step perceptron or one ReLU from computing it."""

    output: int
    answer: Separator | Contradiction
    flaw: BitRows | None


def hardest_output(subject: Subject) -> Hardest | None:
    """Prefer an output that no perceptron computes, and then one that no single ReLU does."""
    if subject.circuit is None or not (2 <= subject.widths[0] <= MAX_INPUTS and subject.widths[-1]):
        return None
    sides = enumerate(classes(TruthTable.of(subject.circuit)))
    outputs = (Hardest(output, separate(*rows), next(crossings(*rows), None)) for output, rows in sides)
    return max(outputs, key=lambda each: (isinstance(each.answer, Contradiction), each.flaw is not None))


def how_to_read(subject: Subject) -> str:
    if subject.activations[-1] == "step":
        return "An output is 1 where its sum is above 0, and otherwise 0."
    if not subject.exact:
        return "An output is a real number, and is read as 1 above 0.5."
    if subject.origin == "compiled":
        return "An output is exactly 0 or 1, with no threshold after it."
    return "An output is read as it is, with no threshold after it."


def planes(subject: Subject, hardest: Hardest | None) -> list[Element]:
    """The frames of the two pictures, which planes.js fills."""
    if not (2 <= subject.widths[0] <= MAX_INPUTS and all(subject.widths) and sum(subject.widths[1:-1]) <= MAX_UNITS):
        return []
    outputs = subject.labels[-1]
    first = hardest.output if hardest else 0
    choices = (
        tag("option", name, value=index, selected="" if index == first else None) for index, name in enumerate(outputs)
    )
    name = tag("select", *choices, id="output", aria_label="Output", autocomplete="off") if outputs[1:] else outputs[0]
    level = "is 1" if subject.activations[-1] == "step" else "is above 0.5"
    rest = " The other inputs follow the switches." * (subject.widths[0] > 2)
    lines = "positive on its arrow's side" if subject.widths[1] <= NAMED_LINES else "0 on its line"
    remark = hint("Blue is where ", name, f" {level}. Each unit's sum is {lines}.{rest}")
    frames = [section("Input square", _plane("The regions over the first two inputs", id="square"), remark)]
    if len(subject.matrices) > 1:
        remark = hint("Each row moves to its hidden values. Here one line must part the 1s from the 0s.")
        frames.append(section("Hidden space", _plane("The rows in the last hidden layer", id="space"), remark))
    for frame in frames:
        frame.set("class", "picture")
    return frames


def _plane(description: str, **attributes: str) -> Element:
    return tag("svg", viewBox="0 0 240 236", class_="plane", role="img", aria_label=description, **attributes)


def limits_of_one_layer(subject: Subject, hardest: Hardest | None) -> list[Element]:
    """Say why one matrix is or is not enough, and offer one perceptron to try if there are two inputs."""
    if hardest is None or subject.circuit is None:
        return []
    (output, answer, flaw), name = hardest, output_title(subject.circuit, subject.labels[-1][hardest.output])
    if isinstance(answer, Contradiction):
        heading, text = "Why one matrix is not enough", _no_line(subject, answer, name)
    elif flaw is not None and subject.exact and subject.activations[-1] != "step":
        heading, text = "Why one matrix is not enough", _no_relu(subject, flaw, name)
    else:
        heading = "One perceptron is enough"
        text = f"One {_cut(subject)} parts the rows on which {name} is 1 from those on which it is 0."
    sections = [section(heading, tag("p", text, id="reason"), class_="prose")]
    return sections + ([_perceptron(subject, output, name)] if subject.widths[0] == 2 else [])


def _rows(subject: Subject, rows: Sequence[Sequence[int]]) -> str:
    return " and ".join("".join(str(row[position]) for position in subject.written_order) for row in rows)


def _cut(subject: Subject) -> str:
    return "line" if subject.widths[0] == 2 else "plane"


def _no_line(subject: Subject, proof: Contradiction, name: str) -> str:
    cut = _cut(subject)
    return (
        f"One matrix cuts the inputs along one {cut}, with the 1s of {name} on one side and its 0s on the other. "
        f"The rows {_rows(subject, proof.ones)} give 1, and the rows {_rows(subject, proof.zeros)} give 0. "
        f"Both groups have the same midpoint, which would have to lie on both sides of that {cut}."
    )


def _no_relu(subject: Subject, flaw: BitRows, name: str) -> str:
    rows = flaw.tolist()
    return (
        f"One step perceptron could compute {name}, but ReLU keeps the size of the sum, and {name} must be exactly 0 "
        f"or 1. The rows {_rows(subject, rows[:2])} have the same midpoint as {_rows(subject, rows[2:])}, so the sums "
        f"of each pair add up to the same. The first two must each be 1, but {_rows(subject, rows[2:3])} gives 0, "
        f"so {_rows(subject, rows[3:])} would give at least 2."
    )


def _perceptron(subject: Subject, output: int, name: str) -> Element:
    names = [*(f"weight of {label}" for label in subject.labels[0]), "bias"]
    scale = {"type": "range", "min": -4, "max": 4, "step": "0.1", "autocomplete": "off"}
    sliders = (
        tag("label", tag("span", label), tag("input", value=value, **scale), tag("output", aria_hidden="true"))
        for label, value in zip(names, START, strict=True)
    )
    panel = tag(
        "div",
        hint("Move its line, or let the perceptron rule correct one wrong row at a time. Can it get all four?"),
        *sliders,
        tag("p", id="score", role="status"),
        tag("button", "Learn from a wrong row", type="button", id="learn", class_="action"),
        tag("p", id="update", class_="faint"),
    )
    content = tag("div", _plane("The line of one perceptron"), panel, class_="columns")
    return section(f"Try one perceptron on {name}", content, id="perceptron", data_output=output)
