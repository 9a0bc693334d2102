"""Splitting lines into cells, for truth tables and for files of rows."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial

SplitRows = Iterator[tuple[int, list[str]]]
"""Each row comes as the number of the line on which it ends, and its cells."""
Dialect = Callable[[Iterable[str]], SplitRows]

COMMENT = re.compile(r"\s*(#+\s|//)\s*(?=\S)")
RULE = re.compile(r"[-=:+|~_\s\u2500-\u257f]*")
"""A row whose cells all match this is a line drawn across the table."""
_MARKUP = re.compile(r"(\*\*|__|[`$*_])(.+)\1")


def _delimited(delimiter: str, lines: Iterable[str]) -> SplitRows:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return ((reader.line_num, cells) for cells in reader)


def _markdown(lines: Iterable[str]) -> SplitRows:
    for number, line in enumerate(lines, 1):
        yield number, list(map(_plain, re.split(r"(?<!\\)\|", line.strip().removeprefix("|"))))


@lru_cache(maxsize=1024)
def _plain(cell: str) -> str:
    """Strip a Markdown cell of emphasis, code marks and escapes."""
    cell = cell.strip()
    for _ in range(2):
        if wrapped := _MARKUP.fullmatch(cell):
            cell = wrapped[2]
    return re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", cell)


def _spaced(lines: Iterable[str]) -> SplitRows:
    """Split at blanks. A bar, as in `0 1 | 1`, is a cell by itself, and a comment may end the line."""
    for number, line in enumerate(lines, 1):
        yield number, [line] if COMMENT.match(line) else re.findall(r"[|│]+|[^\s,|│]+", line.partition(" # ")[0])


DIALECTS: list[Dialect] = [*(partial(_delimited, delimiter) for delimiter in ",;\t"), _markdown, _spaced]
"""Where several dialects suit a file equally well, the earliest is taken."""
