"""A report as a value: it prints in a terminal, displays in a notebook, and saves as Markdown or LaTeX."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from os import PathLike
from pathlib import Path
from shutil import get_terminal_size
from typing import Any

from affinelogic.display import Displayed
from affinelogic.errors import AffineLogicError
from affinelogic.files import write_text
from affinelogic.views.renderers.document import Block

RENDERERS = {".md": "markdown", ".tex": "latex"}


@dataclass(frozen=True, eq=False, repr=False)
class Report(Displayed):
    blocks: Sequence[Block]
    data: Any = None
    """What the command prints with `--json`."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write Markdown (.md) or LaTeX (.tex), whole or not at all."""
        path = Path(path)
        if (renderer := RENDERERS.get(path.suffix.lower())) is None:
            raise AffineLogicError(f"the suffix picks the format, and must be one of {', '.join(RENDERERS)}", path)
        write_text(path, import_module(f"{__package__}.{renderer}").render(self.blocks))

    def __repr__(self) -> str:
        from affinelogic.views.renderers.terminal import render

        return render(self.blocks, get_terminal_size().columns).plain
