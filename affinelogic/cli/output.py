"""Results go to standard output; progress and notes go to standard error."""

import errno
import io
import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from affinelogic.errors import AffineLogicError

if TYPE_CHECKING:
    from rich.console import Console

    from affinelogic.network.network import Network
    from affinelogic.views.renderers.document import Block

REPORT_FORMATS = {".md": "markdown", ".tex": "latex"}
"""The module of `views` that renders a report for each suffix."""
QUIET_SECONDS = 0.7
"""A job that ends sooner shows no progress."""
LOG_SECONDS = 3.0
"""The least time between two lines of progress in a log."""


class Status(IntEnum):
    """Exit statuses. Only an answer ends with NO or UNDECIDED."""

    NO = 1
    BAD_INPUT = 2
    UNDECIDED = 3
    FAULT = 70
    CLOSED_PIPE = 141


class _StandardOutput(io.TextIOWrapper):
    """A stream on which a failed write is a message for the user. Only a closed pipe stays an `OSError`."""

    def write(self, text: str) -> int:
        with self._explained():
            return super().write(text)

    def flush(self) -> None:
        with self._explained():
            super().flush()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # What is left in the buffer would fail again when Python exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            if error.errno == errno.EPIPE:
                raise
            raise AffineLogicError(f"can't write the result: {error.strerror}") from None


def open_standard_output() -> None:
    """Make standard output UTF-8, and make any failure to write to it an error, even if the shell has closed it."""
    if sys.stdout is not sys.__stdout__:  # a caller has put its own stream there
        return
    descriptor = sys.stdout.fileno() if sys.stdout else os.open(os.devnull, os.O_RDONLY)
    # It is always buffered, since an unbuffered stream takes a partial write for a whole one.
    buffer = open(descriptor, "wb", closefd=False)  # noqa: SIM115 (it lives as long as the program)
    sys.stdout = _StandardOutput(buffer, "utf-8", "backslashreplace", line_buffering=buffer.isatty())


def console(*, stderr: bool = False) -> "Console":
    """A console on which text stays text: it reads no markup, so style with `rich.text.Text`."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def show(blocks: "Sequence[Block]", out: Path | None = None) -> None:
    """Print a report, or write it as Markdown or LaTeX if there is a file to write."""
    if out is None:
        from affinelogic.views.renderers.terminal import render

        screen = console()
        with screen.capture() as captured:  # so that a closed pipe ends every command in the same way
            screen.print(render(blocks, screen.width), soft_wrap=True)
        typer.echo(captured.get(), nl=False, color=True)
    else:
        from affinelogic.files import write_text

        write_text(
            out, import_module(f"affinelogic.views.renderers.{REPORT_FORMATS[out.suffix.lower()]}").render(blocks)
        )
        note(f"Wrote {out}")


def save(network: "Network", blocks: "Sequence[Block]", out: Path, dtype: str | None = None) -> None:
    """Write the whole report on a network where the suffix names a document, and else the network itself."""
    if out.suffix.lower() in REPORT_FORMATS:
        show(blocks, out)
    else:
        from affinelogic import storage

        with progress(f"writing {out}"):
            storage.save(network, out, dtype=dtype)
        note(f"Wrote {out}")


def print_json(report: Any) -> None:
    """Print a report as JSON. NumPy arrays and numbers may be in it."""
    print(json.dumps(report, indent=2, ensure_ascii=False, default=lambda value: value.tolist()))


def note(message: str) -> None:
    """Tell the user something that is not part of the result. A name in it can't control the terminal."""
    print(message.replace("\x1b", r"\x1b"), file=sys.stderr)


@contextmanager
def progress(stage: str = "working") -> Iterator[Callable[[str], None]]:
    """Give a function to tell the current stage to, as often as you like. Print the result after the block.

    A terminal shows one line, which goes away; a log gets a line now and then; a quick job shows nothing.
    """
    stages, done = [stage], threading.Event()
    watcher = threading.Thread(target=_animate if sys.stderr.isatty() else _log, args=(stages, done), daemon=True)

    def tell(stage: str) -> None:
        stages[0] = stage

    watcher.start()
    try:
        yield tell
    finally:
        done.set()
        watcher.join()


def _animate(stages: list[str], done: threading.Event) -> None:
    start = time.monotonic()
    if done.wait(QUIET_SECONDS):
        return
    from rich.live import Live
    from rich.spinner import Spinner

    spinner = Spinner("dots", style="cyan")
    with Live(spinner, console=console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False) as live:
        while not done.wait(0.1):
            spinner.text = live.console.render_str(f"{stages[0]} ({time.monotonic() - start:.0f} s)")
            live.refresh()


def _log(stages: list[str], done: threading.Event) -> None:
    start, shown = time.monotonic(), None
    while not done.wait(LOG_SECONDS):
        if stages[0] != shown:
            shown = stages[0]
            note(f"{shown} ({time.monotonic() - start:.0f} s)")
