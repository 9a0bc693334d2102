"""Reading files with clear errors, and writing them whole or not at all."""

import json
import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from affinelogic.errors import AffineLogicError

MAX_SOURCE_BYTES = 1 << 30  # a source is read into memory whole
_START_BYTES = 1 << 14  # longer than the comments at the top of a file


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_SOURCE_BYTES:
            raise AffineLogicError(f"the file is larger than the limit of {MAX_SOURCE_BYTES >> 20} MiB", path)
        return path.read_bytes()
    except OSError as error:
        raise AffineLogicError(f"can't read the file: {error.strerror}", path) from None


def encoding_of(data: bytes) -> str:
    """Name the encoding of a file from its first bytes: UTF-8, or the UTF-16 that Excel and PowerShell write."""
    return json.detect_encoding(data)


def read_text(path: Path) -> str:
    """Read Unicode text, with or without a byte-order mark, and give any line ends as `\\n`."""
    data = read_bytes(path)
    try:
        return data.decode(encoding_of(data)).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise AffineLogicError("the file is not UTF-8 text; save it as UTF-8", path, line) from None


def read_start(path: Path) -> str:
    """Read enough of a file to tell its format. A file that can't be read gives no text; its reader will say why."""
    try:
        with path.open("rb") as file:
            data = file.read(_START_BYTES)
    except (OSError, ValueError):
        return ""
    return "\n".join(data.decode(encoding_of(data), errors="replace").splitlines())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path with the same name, which replaces `path` only if the block succeeds."""
    target = Path(os.path.realpath(path))
    try:
        if target.exists() and not target.is_file():
            raise AffineLogicError("can't write there: it is not an ordinary file", path)
        with _scratch_folder(target.parent) as folder:
            scratch = folder / path.name
            yield scratch
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
    except OSError as error:
        raise AffineLogicError(f"can't write the file: {error.strerror or error}", path) from None


@contextmanager
def _scratch_folder(parent: Path) -> Iterator[Path]:
    """Make a folder that is removed after the block, even if SIGTERM or SIGHUP ends the program inside it."""
    folder = parent / f".affinelogic-{os.urandom(8).hex()}"

    def end(number: int, _: object) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    # Only the main thread may set a handler, and one that the caller has set is left alone.
    endings = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
    is_main = threading.current_thread() is threading.main_thread()
    handled = [number for number in endings if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in handled:
        signal.signal(number, end)
    try:
        folder.mkdir(mode=0o700)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        for number in handled:
            signal.signal(number, signal.SIG_DFL)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")
