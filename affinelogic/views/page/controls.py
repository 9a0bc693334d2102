"""The elements that page.js brings to life. It finds them by id and by their data attributes.

`data-unit` is a layer and a unit, with the inputs as layer 0; `data-entry` is a matrix, a row and a column;
`data-word` and `data-record` are a layer and its units that make one number, least significant first.
All count from 0.
"""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from affinelogic.logic.ports import PortGroup, group_ports
from affinelogic.views.drawing.lettering import shortened, signed
from affinelogic.views.drawing.subject import Subject
from affinelogic.views.renderers.document import Matrix, printable
from affinelogic.views.renderers.html import matrix_table
from affinelogic.views.renderers.markup import tag
from affinelogic.views.reports.network import MAX_TABLE_UNITS

MAX_BITS_SHOWN = 8  # as many switches as fit across a phone; a wider word is shown only as a number
MAX_LEVEL_NAME = 6  # a longer name above a column is turned on its side, so that the matrix stays narrow
MAX_PHONE_COLUMNS = 7  # a phone leaves the hidden units out of a wider truth table, so that the outputs show
TYPED = {"type": "text", "autocomplete": "off", "spellcheck": "false"}
"""A field of type "number" drops characters and follows the mouse wheel. Autocomplete would refill it after Back."""


def ports(subject: Subject, state: int) -> Element:
    """Switches for the inputs and the state, lamps for the outputs, and a clock if there is state."""
    inputs, outputs, last = subject.network.inputs, subject.network.outputs, len(subject.matrices)
    free, plain = len(inputs) - state, len(outputs) - state
    groups = [
        _group("Inputs", inputs[:free], 0, 0),
        _group("State", inputs[free:], 0, free),
        _group("Outputs", outputs[:plain], last, 0),
        _group("Next state", outputs[plain:], last, plain),
    ]
    problem = tag("p", id="problem", role="alert", data_tone="bad")
    return tag("section", *(group for group in groups if len(group) > 1), problem, class_="ports", aria_label="Ports")


def _group(legend: str, names: Sequence[str], layer: int, start: int) -> Element:
    words = [PortGroup(name, tuple(start + p for p in positions)) for name, positions in group_ports(names)]
    return tag("fieldset", tag("legend", legend), *(_port(word, layer) for word in words))


def _port(word: PortGroup, layer: int) -> Element:
    name, count = printable(word.name), len(word.positions)
    parts = [tag("span", name, class_="name")]
    if count <= MAX_BITS_SHOWN:
        for bit, unit in reversed(list(enumerate(word.positions))):
            marks = {"class_": "bit", "data_unit": f"{layer},{unit}", "aria_label": name + f", bit {bit}" * (count > 1)}
            parts.append(tag("output", aria_live="off", **marks) if layer else tag("button", type="button", **marks))
    if count > 1:
        marks = {"class_": "word", "data_word": ",".join(map(str, (layer, *word.positions))), "aria_label": name}
        size = min(count // 3 + 2, 34)
        parts.append(tag("output", **marks) if layer else tag("input", size=size, **marks, **TYPED))
    return tag("div", *parts, class_="port")


def clock(subject: Subject, state: int) -> Element:
    """The buttons that step a sequential network, and a record of the last steps."""
    inputs, outputs, last = subject.network.inputs, subject.network.outputs, len(subject.matrices)
    sides = (0, group_ports(inputs)), (last, group_ports(outputs[: len(outputs) - state]))
    rows = [
        tag("tr", tag("th", printable(name), scope="row"), data_record=",".join(map(str, (layer, *positions))))
        for layer, words in sides
        for name, positions in words
    ]
    record = tag("table", tag("thead", tag("tr", tag("th", "step", scope="row"))), tag("tbody", *rows), id="record")
    buttons = (
        tag("button", "Clock", type="button", id="clock", class_="action main"),
        tag("button", "Reset the state", type="button", id="restart", class_="action"),
        tag("span", "Step 0", id="step", role="status"),
    )
    content = tag("div", *buttons, class_="actions"), scrolling(record, "The last steps")
    return tag("section", *content, class_="columns", aria_label="Clock")


def editable_matrix(subject: Subject, index: int, matrix: Matrix) -> Element:
    """A matrix of fields, with the values that enter on its left and those that leave below."""
    rows, columns = [*subject.labels[index], "the constant"], subject.labels[index + 1]
    weights = subject.matrices[index].toarray().tolist()

    def cell(row: int, column: int) -> Element:
        text = signed(weights[row][column])
        if column == len(columns):
            return tag("td", text, class_="faint")
        label, entry = f"W{index + 1}, from {rows[row]} to {columns[column]}", f"{index},{row},{column}"
        return tag("td", tag("input", value=text, data_entry=entry, aria_label=label, **TYPED))

    def results(label: str, attribute: str) -> Element:
        cells = (tag("td", **{attribute: f"{index + 1},{unit}"}) for unit in range(len(columns)))
        return tag("tr", tag("th", label, scope="row"), *cells, tag("td", "1", class_="faint"))

    table = matrix_table(matrix, cell)
    for row, heading in enumerate(table.findall("tbody/tr/th")[:-1]):
        heading.append(tag("span", class_="value", data_unit=f"{index},{row}"))
    if max(map(len, columns), default=0) > MAX_LEVEL_NAME and len(columns) > 2:
        table.set("class", "matrix crowded")
    sums = [results("sum", "data_sum")] * (subject.activations[index] != "identity")
    table.append(tag("tfoot", *sums, results(subject.activation_titles[index] if sums else "sum", "data_unit")))
    return scrolling(table, f"Matrix {index + 1}")


def has_hidden_columns(subject: Subject) -> bool:
    return sum(subject.widths[1:-1]) <= MAX_TABLE_UNITS


def truth_table(subject: Subject) -> Element:
    """The head of the truth table, with a column for each word and each hidden unit."""
    ends = subject.network.inputs, subject.network.outputs
    inputs, outputs = ([shortened(word.name) for word in group_ports(names)] for names in ends)
    groups = [inputs, *subject.labels[1:-1] * has_hidden_columns(subject), outputs]
    header = tag("tr", tag("th", scope="col", aria_label="Right or wrong"))
    for layer, names in enumerate(groups):
        for index, name in enumerate(names):
            kinds = ["hidden"] * (0 < layer < len(groups) - 1) + ["divided"] * (layer > 0 and index == 0)
            header.append(tag("th", name, scope="col", class_=" ".join(kinds)))
    crowded = "crowded" if sum(map(len, groups)) > MAX_PHONE_COLUMNS else None
    return scrolling(tag("table", tag("thead", header), tag("tbody"), id="truth", class_=crowded), "Truth table")


def section(heading: str, *content: Element, **attributes: object) -> Element:
    return tag("section", tag("h2", heading), *content, **attributes)


def hint(*content: Element | str) -> Element:
    return tag("p", *content, class_="hint")


def scrolling(content: Element, label: str) -> Element:
    """Content that scrolls by itself, where the page is narrower than it."""
    return tag("div", content, class_="scroll", role="group", aria_label=label)
