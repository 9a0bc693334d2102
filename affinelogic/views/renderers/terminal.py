"""A report as styled lines of text for a terminal of a given width."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len, chop_cells
from rich.text import Text

from affinelogic.views.renderers import document as doc
from affinelogic.views.renderers.document import printable

INDENT = "  "
PROSE_WIDTH = 96  # longer lines are hard to read
LABEL, FAINT = "cyan", "dim"
GAPS = {(False, False): "  ", (False, True): " │ ", (True, False): "──", (True, True): "─┼─"}
"""What stands between two columns of a table: in the rule under its header or not, and at a divider or not."""
TONES = {
    "plain": ("  ", "bold"),
    "good": ("✓ ", "bold green"),
    "open": ("? ", "bold yellow"),
    "bad": ("✗ ", "bold red"),
}


def render(blocks: Iterable[doc.Block], width: int) -> Text:
    lines: list[Text] = []
    previous = None
    for block in blocks:
        if previous is not None and not isinstance(previous, doc.Heading):
            lines.append(Text())
        lines += _lines(block, width)
        previous = block
    for line in lines:
        line.rstrip()
    return Text("\n").join(lines)


def _lines(block: doc.Block, width: int) -> list[Text]:
    prose, inner = min(width, PROSE_WIDTH), width - len(INDENT)
    match block:
        case doc.Title(text, subtitle):
            return _wrap(Text.assemble((printable(text), "bold magenta"), "  ", printable(subtitle)), prose)
        case doc.Heading(text):
            return _wrap(Text(printable(text), "bold"), prose)
        case doc.Paragraph(text):
            return _wrap(Text(printable(text)), prose, Text(INDENT))
        case doc.Bullets(items):
            return [line for item in items for line in _wrap(Text(printable(item)), prose, Text(f"{INDENT}- "))]
        case doc.Facts():
            return list(_facts(block, prose))
        case doc.Formulas():
            return list(_formulas(block, width))
        case doc.Matrices(matrices):
            return _indent(_flow([_matrix(matrix, inner) for matrix in matrices], inner, gap=5))
        case doc.Equation():
            return _indent(_flow(_terms(block, inner), inner, gap=1))
        case doc.Table():
            return _indent(_table(block, inner))


def _wrap(text: Text, width: int, lead: Text | None = None) -> list[Text]:
    """Break text at blanks. The first line starts with `lead`, and the others line up under it."""
    lead = lead or Text()
    room = max(width - lead.cell_len, 8)
    breaks, used = [], 0
    for word in re.finditer(r"[^ ]+ *", text.plain):
        start = word.start()
        for piece in chop_cells(word[0], room) if cell_len(word[0].rstrip()) > room else [word[0]]:
            if used and used + cell_len(piece.rstrip()) > room:
                breaks.append(start)
                used = 0
            used += cell_len(piece)
            start += len(piece)
    first, *rest = text.divide(breaks)
    return [Text.assemble(lead, first), *(Text.assemble(" " * lead.cell_len, line) for line in rest)]


def _indent(lines: Iterable[Text]) -> list[Text]:
    return [Text.assemble(INDENT, line) for line in lines]


def _pad(text: Text, width: int, right: bool = False) -> Text:
    blank = " " * (width - text.cell_len)
    return Text.assemble(blank, text) if right else Text.assemble(text, blank)


def _widest(lines: Iterable[Text]) -> int:
    return max((line.cell_len for line in lines), default=0)


def _facts(block: doc.Facts, width: int) -> Iterator[Text]:
    """Each text stands beside its label, or under it on a narrow screen."""
    labels = [Text(TONES[fact.tone][0] + printable(fact.label), TONES[fact.tone][1]) for fact in block.facts]
    column = _widest(labels) + 2
    beside = 3 * column <= width
    for label, fact in zip(labels, block.facts, strict=True):
        lead = _pad(label, column) if beside else Text(INDENT * 2)
        if fact.label and not beside:
            yield label
        yield from _wrap(Text(printable(fact.text)), width, lead if fact.label else Text.assemble(lead, "- "))


def _formulas(block: doc.Formulas, width: int) -> Iterator[Text]:
    lines = [
        Text.assemble(*((printable(part), LABEL if isinstance(part, doc.Variable) else "") for part in line))
        for line in block.lines
    ]
    for line, remark in zip_longest(lines, block.remarks):
        full = Text.assemble(_pad(line, _widest(lines) + 3), (printable(remark), FAINT)) if remark else line
        first, *rest = _wrap(full, width - 2 * len(INDENT), Text(INDENT))
        yield from [first, *_indent(_indent(rest))]


def _number(value: object) -> Text:
    return Text(printable(value), FAINT if str(value) == "0" else "")


def _matrix(matrix: doc.Matrix, width: int) -> list[Text]:
    """A title, the column labels, and the bracketed rows. Columns that don't fit continue below."""
    labels = [Text(printable(label), LABEL) for label in matrix.rows] or [Text()] * len(matrix.entries)
    margin = _widest(labels) + bool(matrix.rows)
    columns = [
        [Text(printable(label), LABEL), *map(_number, values)]
        for label, values in zip_longest(matrix.columns, zip(*matrix.entries, strict=True), fillvalue="")
    ]
    lines = [Text.assemble(" " * margin, (matrix.name, "bold"), matrix.caption and f", {printable(matrix.caption)}")]
    groups = _groups([_widest(column) + 2 for column in columns], width - margin - 2)
    for group in groups:
        padded = [[_pad(cell, _widest(columns[c]), right=True) for cell in columns[c]] for c in group]
        header, *rows = (Text("  ").join(row) for row in zip(*padded, strict=True))
        left, right = "┌│└" if group is groups[0] else " … ", "┐│┘" if group is groups[-1] else " … "
        blank = " " * (header.cell_len + 2)
        lines += [Text.assemble(" " * (margin + 2), header), Text(f"{' ' * margin}{left[0]}{blank}{right[0]}")]
        for label, row in zip(labels, rows, strict=True):
            start = _pad(Text.assemble(label, " "), margin, right=True) if margin else ""
            lines.append(Text.assemble(start, f"{left[1]} ", row, f" {right[1]}"))
        lines.append(Text(f"{' ' * margin}{left[2]}{blank}{right[2]}"))
    return lines


def _terms(equation: doc.Equation, width: int) -> list[list[Text]]:
    """Each matrix, with the operator before it beside its second row."""
    terms, operator = [], ""
    for part in equation.parts:
        if isinstance(part, str):
            operator = f"{part} " if len(part) == 1 else f"─{part}→ "
            continue
        lines = _matrix(part, width - len(operator))
        middle = 3 + min(1, len(part.entries) - 1)
        terms.append([_pad(Text(operator * (row == middle)), len(operator)) + line for row, line in enumerate(lines)])
    return terms


def _groups(widths: Sequence[int], room: int) -> list[list[int]]:
    """Consecutive indices, as many to a group as fit."""
    groups: list[list[int]] = [[]]
    for index, width in enumerate(widths):
        if groups[-1] and sum(widths[i] for i in groups[-1]) + width > room:
            groups.append([])
        groups[-1].append(index)
    return groups


def _flow(boxes: Sequence[list[Text]], width: int, gap: int) -> list[Text]:
    """Boxes of lines, side by side as far as they fit."""
    widths = [_widest(box) + gap for box in boxes]
    lines: list[Text] = []
    for group in _groups(widths, width + gap):
        lines += [Text()] * bool(lines)
        for row in zip_longest(*(boxes[i] for i in group), fillvalue=Text()):
            lines.append(Text().join(_pad(line, widths[i]) for i, line in zip(group, row, strict=True)))
    return lines


def _table(table: doc.Table, width: int) -> list[Text]:
    """Columns that don't fit continue below, where those before the first divider are repeated if there is room."""
    columns = []
    for c, (name, numeric) in enumerate(zip(table.header, table.numeric, strict=True)):
        cells = [Text(printable(name), LABEL), *(_number(row[c]) for row in table.rows)]
        size = _widest(cells)
        header, *body = (_pad(cell, size, right=numeric) for cell in cells)
        columns.append([header, Text("─" * size, FAINT), *body])
    widths = [column[0].cell_len + 2 + (c in table.dividers) for c, column in enumerate(columns)]
    keys = min(table.dividers, default=0)
    keys *= sum(widths[:keys]) + max(widths[keys:], default=width) <= width
    lines: list[Text] = []
    for group in _groups(widths[keys:], width + 2 - sum(widths[:keys])):
        first, *others = [*range(keys), *(keys + c for c in group)]
        lines += [Text()] * bool(lines)
        for r in range(len(table.rows) + 2):
            line = Text.assemble(columns[first][r])
            for c in others:
                line.append(GAPS[r == 1, c in table.dividers], FAINT).append(columns[c][r])
            lines.append(line)
    return lines
