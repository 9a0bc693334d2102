"""The hook by which a notebook displays the objects of any layer. `views/notebook.py` decides how each looks."""

from importlib import import_module


class Displayed:
    """A class that inherits from this shows as a table or a picture at the end of a notebook's cell."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        # The views stand above every class that uses this, so they are looked up by name when a notebook asks.
        return import_module("affinelogic.views.notebook").html(self)
