"""Inline SVG. Colours are attributes, so a drawing needs no style sheet, but one can override them."""

from xml.etree.ElementTree import Element

import numpy as np

from affinelogic.views.drawing.diagram import CHIP, HEADER, NAME_SIZE, RADIUS, WEIGHT_SIZE, Edge, Node, lay_out
from affinelogic.views.drawing.lettering import signed, text_width
from affinelogic.views.drawing.palette import BLUE, GREY_TINT, INK, MUTED, NEGATIVE, PAPER, POSITIVE
from affinelogic.views.drawing.subject import Subject
from affinelogic.views.renderers.markup import tag

CHART_WIDTH, CHART_HEIGHT, MAX_BARS = 280, 130, 140  # a bar is at least two pixels wide


def diagram(subject: Subject, live: bool = False) -> Element:
    """The network with its weights. If `live`, each unit has room for its value."""
    layout = lay_out(subject, spare=("0.000" if subject.exact else "−0.000") * live)
    parts = [_text(heading, x, HEADER / 2, WEIGHT_SIZE, MUTED, class_="faint") for x, heading in layout.headings]
    parts += [tag("g", *map(_edge, layout.edges), class_="edges"), *(_node(node, live) for node in layout.nodes)]
    return _svg(parts, layout.width, layout.height, f"Diagram of the network: {subject.size}")


def widths_chart(subject: Subject) -> Element:
    """A bar for each layer, or for the widest of each stretch of layers if there are many."""
    depth, widest = len(subject.matrices), max(*subject.widths, 1)
    bars = [part.max() for part in np.array_split(subject.widths, min(depth + 1, MAX_BARS))]
    left, pitch, base = text_width(f"{widest:,}", WEIGHT_SIZE) + 10, CHART_WIDTH / len(bars), CHART_HEIGHT + 8
    thickness = pitch * (0.8 if pitch > 6 else 1)
    starts = left + pitch * np.arange(len(bars)) + (pitch - thickness) / 2
    outline = "".join(
        f"M{start:.1f},{base}v{-CHART_HEIGHT * bar / widest:.1f}h{thickness:.2f}V{base}z"
        for start, bar in zip(starts, bars, strict=True)
    )
    texts = [
        (f"{widest:,}", left - 6, 8, "end"),
        ("0", left - 6, base, "end"),
        ("inputs", left, base + 12, "start"),
        (f"units in layers 0 to {depth:,}", left + CHART_WIDTH / 2, base + 12, "middle"),
        ("outputs", left + CHART_WIDTH, base + 12, "end"),
    ]
    parts = [_text(text, x, y, WEIGHT_SIZE, MUTED, text_anchor=anchor, class_="faint") for text, x, y, anchor in texts]
    parts.append(tag("path", d=outline, fill=BLUE, class_="bars"))
    return _svg(parts, left + CHART_WIDTH + 4, base + 22, f"Units by layer; the widest has {widest:,}")


def _svg(parts: list[Element], width: float, height: float, description: str) -> Element:
    size = {"width": round(width), "height": round(height), "viewBox": f"0 0 {width:.0f} {height:.0f}"}
    style = "flex:none;max-width:none"  # a drawing scrolls where it does not fit, since shrunk labels can't be read
    return tag("svg", *parts, **size, role="img", aria_label=description, text_anchor="middle", style=style)


def _text(text: str, x: float, y: float, size: int, fill: str, **attributes: object) -> Element:
    return tag("text", text, x=x, y=y, dy="0.35em", font_size=size, fill=fill, **attributes)


def _edge(edge: Edge) -> Element:
    start, *rest = (f"{x:.1f},{y:.1f}" for x, y in edge.curve)
    (x, y), width, negative = edge.label_at, edge.label_width, edge.weight < 0
    color = NEGATIVE if negative else POSITIVE
    stroke = {"stroke": color, "stroke_width": 1.5, "stroke_dasharray": "5 3" if negative else None}
    return tag(
        "g",
        tag("path", d=f"M{start}C{' '.join(rest)}", fill="none", **stroke),
        tag("rect", x=x - width / 2, y=y - CHIP / 2, width=width, height=CHIP, rx=4, fill=PAPER, stroke=color),
        _text(signed(edge.weight), x, y, WEIGHT_SIZE, color),
        class_="edge",
        data_entry=f"{edge.source.layer},{edge.source.unit},{edge.target.unit}",
    )


def _node(node: Node, live: bool) -> Element:
    box = {"x": node.x - node.width / 2, "y": node.y - RADIUS, "width": node.width, "height": 2 * RADIUS}
    texts = [_text(node.name, node.x, node.y - 8 * live, NAME_SIZE, INK, class_="name")]
    texts += [_text("", node.x, node.y + 8, NAME_SIZE, INK, class_="amount")] * live
    return tag(
        "g",
        tag("rect", **box, rx=RADIUS, fill=GREY_TINT, stroke=INK, stroke_width=1.3),
        *texts,
        _text(node.caption, node.x, node.y + RADIUS + 9, WEIGHT_SIZE, MUTED, class_="bias faint"),
        class_="node",
        data_unit=f"{node.layer},{node.unit}",
    )
