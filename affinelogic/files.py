"""Reading files with clear errors, and writing them whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from affinelogic.errors import AffineLogicError

MAX_SOURCE_BYTES = 1 << 30  # a source is read into memory whole


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_SOURCE_BYTES:
            raise AffineLogicError(f"the file is larger than the limit of {MAX_SOURCE_BYTES >> 20} MiB", path)
        return path.read_bytes()
    except OSError as error:
        raise AffineLogicError(f"can't read the file: {error.strerror}", path) from None


def read_text(path: Path) -> str:
    """UTF-8 text, with or without a byte-order mark, and with any line ends as `\\n`."""
    data = read_bytes(path)
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise AffineLogicError("the file is not UTF-8 text; save it as UTF-8", path, line) from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path with the same name, which replaces `path` only if the block succeeds."""
    target = Path(os.path.realpath(path))
    try:
        if target.exists() and not target.is_file():
            raise AffineLogicError("can't write there: it is not an ordinary file", path)
        with TemporaryDirectory(dir=target.parent, prefix=".affinelogic-") as folder:
            scratch = Path(folder, path.name)
            yield scratch
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
    except OSError as error:
        raise AffineLogicError(f"can't write the file: {error.strerror or error}", path) from None


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")
