"""The truth table of a network beside that of its source, with the wrong rows marked."""

import numpy as np
from matplotlib.patches import Rectangle

from affinelogic.errors import AffineLogicError
from affinelogic.logic.ports import group_ports
from affinelogic.views.drawing.lettering import shortened, signed, text_width
from affinelogic.views.drawing.palette import INK, MUTED, NEGATIVE, ORANGE_TINT, RULE
from affinelogic.views.drawing.subject import Subject
from affinelogic.views.plots.panel import SMALL, Panel, Sheet, line, stacked

MAX_ROWS, MAX_PORTS = 16, 100  # about as tall as the other pictures, and no wider than a row of them
PITCH, SIZE = 22, 12


def truth(subject: Subject) -> Panel:
    if subject.widths[0] + subject.widths[-1] > MAX_PORTS:
        raise AffineLogicError(f"a truth table is drawn for at most {MAX_PORTS} inputs and outputs in all")
    wrong = subject.wrong(subject.rows)
    shown = np.sort(np.argsort(~wrong.any(axis=1), kind="stable")[:MAX_ROWS])
    rows, wrong = subject.rows[shown], wrong[shown]
    columns = [["", *np.where(wrong.any(axis=1), "✗", "").tolist()]]
    columns += [[shortened(name), *map(_word, rows[:, bits])] for name, bits in group_ports(subject.network.inputs)]
    divider, outputs, expected = len(columns), subject.outputs(rows), subject.expected(rows)
    for name, bits in group_ports(subject.network.outputs):
        cells = zip(outputs[:, bits], expected[:, bits], wrong[:, bits].sum(axis=1) > 0, strict=True)
        columns.append([shortened(name), *(_word(got) + f", not {_word(due)}" * int(miss) for got, due, miss in cells)])
    edges = np.cumsum([0, *(text_width("\n".join(column), SIZE) + 16 for column in columns)])
    width, height = edges[-1], PITCH * (len(rows) + 1)

    def draw(sheet: Sheet) -> None:
        axes = sheet.canvas(width, height)
        for row in np.flatnonzero(wrong.any(axis=1)).tolist():
            axes.add_artist(Rectangle((0, PITCH * (row + 1)), width, PITCH, color=ORANGE_TINT, linewidth=0))
        axes.plot([0, width], [PITCH, PITCH], [edges[divider]] * 2, [0, height], color=RULE, linewidth=1)
        for x, column in zip((edges[:-1] + edges[1:]) / 2, columns, strict=True):
            for row, text in enumerate(column):
                color = MUTED if row == 0 else NEGATIVE if text == "✗" or ", not" in text else INK
                axes.text(x, PITCH * (row + 0.5), text, size=SIZE, color=color, ha="center", va="center_baseline")

    table, remark = Panel(width, height, draw), f"{len(rows)} rows are shown, any wrong ones first"
    return table if len(rows) == len(subject.rows) else stacked([table, line(remark, SMALL, MUTED)], 8)


def score(subject: Subject) -> str:
    """Say how many rows are wrong."""
    wrong = int(subject.wrong(subject.rows).any(axis=1).sum())
    rows = f"{len(subject.rows):,}{' sampled' * subject.sampled} rows"
    return f"{wrong:,} of {rows} {'is' if wrong == 1 else 'are'} wrong." if wrong else f"All {rows} are right."


def _word(values: np.ndarray) -> str:
    """Write a word's bits with the highest first. A don't-care is ×."""
    texts = ["×" if np.isnan(value) else signed(value) for value in values[::-1].tolist()]
    return ("" if set(texts) <= set("01×") else " ").join(texts)
