"""HTML and SVG as element trees, in which a user's text can only ever be text."""

from importlib.resources import files
from xml.etree.ElementTree import Element, tostring


def tag(name: str, /, *children: Element | str, **attributes: object) -> Element:
    """An element. In an attribute's name `_` stands for `-`, and a last one is dropped, as in `class_`."""
    element = Element(name)
    for key, value in attributes.items():
        if value is not None:
            text = str(round(value, 1)) if isinstance(value, float) else str(value)
            element.set(key.rstrip("_").replace("_", "-"), text)
    for child in children:
        if not isinstance(child, str):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + child
        else:
            element.text = (element.text or "") + child
    return element


def serialised(element: Element) -> str:
    return tostring(element, encoding="unicode", method="html")


def asset(name: str) -> str:
    """A template, style sheet or script, by its path within the views."""
    return files("affinelogic.views").joinpath(name).read_text(encoding="utf-8")
