"""Files of rows, as CSV or `.npy`, read and written a chunk at a time so that any length fits in memory."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from io import TextIOWrapper
from itertools import chain, islice, product
from pathlib import Path
from tokenize import TokenError
from typing import NamedTuple, TextIO

import numpy as np
from numpy.typing import DTypeLike

from affinelogic.errors import AffineLogicError
from affinelogic.files import encoding_of
from affinelogic.formats.rows.asides import is_units, without_asides
from affinelogic.formats.rows.port_values import (
    Array,
    BadValue,
    PortFinder,
    bits_of,
    parsed,
    single_ports,
    whole_number,
)
from affinelogic.formats.separated import COMMENT, DIALECTS, RULE, Dialect
from affinelogic.logic.ports import PortGroup
from affinelogic.network.rows import are_bits
from affinelogic.wording import counted

CHUNK_ROWS = 1 << 15  # enough rows to hide the cost of a call to the evaluator
MAX_LINE = 1 << 24  # 16 characters for each of the most ports that a netlist may have
_CHUNK_CELLS = 1 << 20  # a cell is a Python string, so this is about 60 MB
_CHUNK_VALUES = 1 << 24  # 128 MB of float64
_HEAD_LINES = 50  # longer than any title above a header


class _Layout(NamedTuple):
    dialect: Dialect
    first_row: int
    """How many lines come before the rows."""
    columns: Sequence[PortGroup | None]
    """What each column gives. None stands for a column that is not an input, such as an expected output."""


def read_rows(
    path: Path, inputs: Sequence[str], free: int, real: bool, widest: int, note: Callable[[str], None]
) -> Iterator[Array]:
    """Chunks of rows, with a column for each input or, if the file doesn't give the state, for the first `free`.

    `widest` is the most values that a row will take up, which bounds the size of a chunk. `note` is told of
    each row of totals or units that is passed over.
    """
    size = max(min(CHUNK_ROWS, _CHUNK_VALUES // max(widest, 1)), 1)
    try:
        if path.suffix.lower() == ".npy":
            yield from _npy_chunks(path, inputs, free, real, size)
        else:
            with path.open("rb") as data, TextIOWrapper(data, encoding_of(data.peek(4))) as file:
                ports = PortFinder(inputs, words=not real)
                yield from _text_chunks(_lines(file, path), path, ports, free, real, size, note)
    except OSError as error:
        raise AffineLogicError(f"can't read the file: {error.strerror}", path) from None
    except UnicodeDecodeError:
        raise AffineLogicError("the file is not UTF-8 text; save it as UTF-8", path) from None
    except csv.Error as error:
        raise AffineLogicError(f"this is not a table: {error}", path) from None


def _unnamed_columns(count: int, inputs: Sequence[str], free: int, real: bool) -> list[PortGroup] | None:
    """Tell from their number whether unnamed columns are the inputs' bits, their words, or bits and state."""
    readings = single_ports(inputs[:free]), PortFinder(inputs[:free], words=not real).groups, single_ports(inputs)
    return next((groups for groups in readings if len(groups) == count), None)


def _wrong_count(count: int, inputs: Sequence[str], free: int) -> str:
    return (
        f"a row has {counted(count, 'value')}, but needs one for each bit or each word of: "
        f"{PortFinder(inputs).listing(range(free))}"
    )


def _npy_chunks(path: Path, inputs: Sequence[str], free: int, real: bool, size: int) -> Iterator[Array]:
    table = _mapped(path)
    groups = _unnamed_columns(table.shape[1], inputs, free, real)
    if groups is None:
        raise AffineLogicError(_wrong_count(table.shape[1], inputs, free), path)
    widths = np.array([len(group.positions) for group in groups])
    for start in range(0, len(table), size):
        chunk = np.array(_mapped(path)[start : start + size])  # mapped anew, so that pages already read are let go
        if real or (widths.max(initial=1) == 1 and are_bits(chunk)):
            yield chunk
            continue
        if (wrong := _misfits(chunk, widths)).any():
            row, column = np.argwhere(wrong)[0].tolist()
            cause = f"{groups[column].name} is {chunk[row, column]} in row {start + row}"
            raise AffineLogicError(
                f"{cause}, which is not an unsigned number of {counted(widths[column], 'bit')}", path
            )
        yield _joined([(group, bits_of(own, len(group.positions))) for group, own in zip(groups, chunk.T, strict=True)])


def _mapped(path: Path) -> Array:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError, SyntaxError, TokenError, OverflowError) as error:
        raise AffineLogicError(f"the file is damaged, or is not a NumPy array of numbers: {error}", path) from None
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2):
        raise AffineLogicError(f"expected a table of numbers, not {array.dtype} of shape {array.shape}", path)
    return array[:, None] if array.ndim == 1 else array


def _misfits(chunk: Array, widths: Array) -> Array:
    if chunk.dtype.kind == "f":
        exact_bits = np.minimum(widths, np.finfo(chunk.dtype).nmant + 1)
        return (chunk != np.rint(chunk)) | (chunk < 0) | (chunk >= 2.0**exact_bits)
    largest = np.array([(1 << min(width, 64)) - 1 for width in widths.tolist()], np.uint64)
    return (chunk < 0) | (chunk.astype(np.uint64) > largest)


def _joined(columns: Sequence[tuple[PortGroup, Array]]) -> Array:
    positions = np.concatenate([group.positions for group, _ in columns])
    return np.take(np.hstack([values for _, values in columns]), np.argsort(positions), axis=1)


def _lines(file: TextIO, path: Path) -> Iterator[str]:
    while line := file.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise AffineLogicError(f"a line is longer than the limit of {MAX_LINE:,} characters", path)
        yield line


def _text_chunks(
    lines: Iterator[str], path: Path, ports: PortFinder, free: int, real: bool, size: int, note: Callable[[str], None]
) -> Iterator[Array]:
    head = list(islice(lines, _HEAD_LINES))
    layout = _by_header(head, path, ports, free) or _by_count(head, path, ports, free, real)
    rows = layout.dialect(chain(head[layout.first_row :], lines))
    filled = ((layout.first_row + line, cells) for line, cells in rows if _holds_values(cells))
    gives_input = [group is not None for group in layout.columns]
    numbered = without_asides(filled, gives_input, lambda line, what: note(f"{path}:{line}: skipped a row of {what}"))
    width = len(layout.columns)
    while chunk := list(islice(numbered, min(size, _CHUNK_CELLS // width + 1))):
        for line, cells in chunk:
            if len(cells) != width:
                cells[:] = _fitted(cells, width, path, line)
        columns = zip(layout.columns, zip(*(cells for _, cells in chunk), strict=True), strict=True)
        try:
            values = [(group, parsed(texts, group, real)) for group, texts in columns if group]
        except BadValue as error:
            raise AffineLogicError(str(error), path, chunk[error.index][0]) from None
        yield _joined(values)


def _holds_values(cells: list[str]) -> bool:
    """Blank rows, comments, rules and Markdown's fences hold none."""
    if cells and cells[0].isdigit():
        return True
    text = "".join(cells)
    is_rule = RULE.fullmatch(text) and (len(text.strip()) > len(cells) or not text.strip())
    return not is_rule and cells[0] != "#" and not COMMENT.match(cells[0]) and not text.startswith("```")


def _fitted(cells: list[str], width: int, path: Path, line: int) -> list[str]:
    """A row may lack or add empty cells at its end."""
    if "".join(cells[width:]).strip():
        raise AffineLogicError(f"this row has {len(cells)} values, but the first has {width}", path, line)
    return (cells + [""] * width)[:width]


def _by_header(head: list[str], path: Path, ports: PortFinder, free: int) -> _Layout | None:
    """The layout, if a line names all of the inputs. Any title above it is passed over."""
    for (index, line), dialect in product(enumerate(head), DIALECTS):
        cells = _split(line.removeprefix("# "), dialect)  # NumPy's `savetxt` writes the header as a comment
        columns = [ports.find(cell) or ports.find(cell.removeprefix("'")) for cell in cells]
        given = [position for group in columns if group for position in group.positions]
        if not given or not set(given).issuperset(range(free)) or not _heads_rows(cells, head[index + 1 :], dialect):
            continue
        if twice := [position for position, uses in Counter(given).items() if uses > 1]:
            raise AffineLogicError(f"more than one column gives {ports.listing(twice)}", path, index + 1)
        if free < len(given) < len(ports.names):
            missing = ports.listing(sorted(set(range(len(ports.names))).difference(given)))
            raise AffineLogicError(f"the columns give part of the state, but not {missing}", path, index + 1)
        return _Layout(dialect, index + 1, columns)
    return None


def _heads_rows(cells: list[str], below: list[str], dialect: Dialect) -> bool:
    """A header has a row of numbers below it. A title that happens to name the inputs does not."""
    rows = (row for _, row in dialect(below) if _holds_values(row))
    first = next(rows, None)
    if first and is_units(first):
        first = next(rows, first)
    return first is None or (any(map(_is_number, first)) and (len(first) > 1 or len(cells) == 1))


def _by_count(head: list[str], path: Path, ports: PortFinder, free: int, real: bool) -> _Layout:
    """The layout of a file without a header, from its first line of numbers."""
    for (index, line), dialect in product(enumerate(head), DIALECTS):
        cells = _split(line, dialect)
        if not cells or not all(map(_is_number, cells)):
            continue
        for above in reversed(range(index)):
            names = _split(head[above], dialect)
            if _holds_values(names) and len(names) == len(cells):  # a wrong header or a mistyped row, and no title
                found = {position for name in names if (group := ports.find(name)) for position in group.positions}
                missing = ports.listing(position for position in range(free) if position not in found)
                raise AffineLogicError(
                    f"this is no row of numbers, and as a header it lacks {missing}", path, above + 1
                )
        if columns := _unnamed_columns(len(cells), ports.names, free, real):
            return _Layout(dialect, index, columns)
        raise AffineLogicError(_wrong_count(len(cells), ports.names, free), path, index + 1)
    raise AffineLogicError(f"found no rows of numbers, and no header with {ports.listing(range(free))}", path, 1)


def _split(line: str, dialect: Dialect) -> list[str]:
    """The cells of one line, without empty ones at the end."""
    cells = next(dialect([line]), (1, []))[1]
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _is_number(cell: str) -> bool:
    return whole_number(cell.strip()) is not None or bool(re.fullmatch(r"[-+]?[0-9.]+([eE][-+]?[0-9]+)?", cell.strip()))


def write_csv(file: TextIO, names: Sequence[str], chunks: Iterable[Array | Iterable[Sequence[object]]]) -> None:
    """A chunk is an array of bits, or rows of any values.

    The header waits for the first chunk, so that a file which can't be read prints nothing.
    """
    writer, remaining = csv.writer(file, lineterminator="\n"), iter(chunks)
    first = next(remaining, ())
    writer.writerow(map(as_csv_text, names))
    for rows in chain([first], remaining):
        if isinstance(rows, np.ndarray):
            file.write(_bit_lines(rows))
        else:
            writer.writerows(rows)


def as_csv_text(name: str) -> str:
    """A spreadsheet runs a cell such as `=2+2` as a formula, unless an apostrophe stands before it."""
    return f"'{name}" if name.lstrip().startswith(tuple("=+-@＝＋－＠")) else name


def _bit_lines(bits: Array) -> str:
    """Each bit is one digit, so all the lines can be laid out at once."""
    text = np.full((len(bits), 2 * bits.shape[1]), ord(","), np.uint8)
    text[:, ::2] = bits + ord("0")
    text[:, -1] = ord("\n")
    return text.tobytes().decode()


def write_npy(path: Path, width: int, dtype: DTypeLike, chunks: Iterable[Array]) -> None:
    """NumPy leaves room in the header for the number of rows, so it can be filled in last."""
    header = {"descr": np.dtype(dtype).str, "fortran_order": False}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header | {"shape": (0, width)})
        count = 0
        for chunk in chunks:
            file.write(np.ascontiguousarray(chunk.astype(dtype, casting="safe", copy=False)).data)
            count += len(chunk)
        file.seek(0)
        np.lib.format.write_array_header_1_0(file, header | {"shape": (count, width)})
