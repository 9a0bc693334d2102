"""`$readmemh` and `$readmemb`, which fill an array from a file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from affinelogic.errors import AffineLogicError
from affinelogic.files import read_text
from affinelogic.formats.netlists.fields import unexpected
from affinelogic.formats.verilog.expressions import Evaluator
from affinelogic.formats.verilog.four_state import DIGITS, Word, integer
from affinelogic.formats.verilog.nodes import NAMES, has_bits, indices
from affinelogic.logic.arithmetic import constant, resize

_TOKEN = re.compile(r"//[^\n]*|/\*.*?\*/|((?:[^\s/]|/(?![/*]))+)", re.DOTALL)


def contents(evaluator: Evaluator, call: Any) -> Iterator[tuple[range, Word]]:
    """Yield the addresses of each word that the file sets, and its value."""
    name, assignment, *bounds = call.arguments
    array, source = assignment.left, evaluator.source
    numbers = [integer(evaluator.evaluate(bound), bound.type.isSigned) for bound in bounds]
    text = (
        integer(evaluator.evaluate(name), False)
        if has_bits(name.type)
        else name.eval(evaluator.hierarchy.context).value
    )
    if array.kind not in NAMES or not array.type.arrayElementType.isIntegral or not text or None in numbers:
        raise source.error(f"{call.subroutineName} needs a constant file name and a whole array of words", call)
    path = Path(text if isinstance(text, str) else text.to_bytes((text.bit_length() + 7) // 8).decode(errors="replace"))
    if not path.exists():  # a simulator looks in the current folder; beside the source is the other usual place
        path = Path(source.place(call)[0]).parent / path
    positions, width = indices(array.type.fixedRange), array.type.arrayElementType.bitWidth
    first, last = [*(int(number or 0) for number in numbers), *(min(positions), max(positions))[len(numbers) :]]
    addresses, index = evaluator.hierarchy.variable(array.symbol).addresses, first
    for line, token in _tokens(path):
        if re.fullmatch("@[0-9a-f]+", token):
            index = int(token[1:], 16)
            if not min(first, last) <= index <= max(first, last):
                raise AffineLogicError(f"the address {token} lies outside {array.symbol.name!r}", path, line)
            continue
        word = _word(token, 4 if call.subroutineName == "$readmemh" else 1, path, line)
        if index in positions and min(first, last) <= index <= max(first, last):
            yield addresses[positions.index(index) * width :][:width], resize(word, width)
        index += 1 if first <= last else -1


def _tokens(path: Path) -> Iterator[tuple[int, str]]:
    text, line, position = read_text(path), 1, 0
    for match in _TOKEN.finditer(text):
        if match[1]:
            line, position = line + text.count("\n", position, match.start()), match.start()
            yield line, match[1].lower().replace("_", "")


def _word(token: str, digit_width: int, path: Path, line: int) -> Word:
    if token.strip("0123456789abcdef"[: 1 << digit_width] + "xz"):
        raise unexpected(token, "a hexadecimal word" if digit_width > 1 else "a binary word", path, line)
    digits = [[DIGITS[x]] * digit_width if x in "xz" else constant(int(x, 16), digit_width) for x in reversed(token)]
    return [bit for digit in digits for bit in digit]
