"""`$readmemh` and `$readmemb`, which fill an array from a file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from affinelogic.errors import AffineLogicError
from affinelogic.formats.netlists.fields import unexpected
from affinelogic.formats.verilog.elaboration.nodes import NAMES, has_bits, indices
from affinelogic.formats.verilog.execution.expressions import ExpressionEvaluator
from affinelogic.formats.verilog.values.four_state import DIGITS, BitList, integer
from affinelogic.logic.arithmetic import constant, resize

_TOKEN = re.compile(r"//[^\n]*|/\*.*?\*/|((?:[^\s/]|/(?![/*]))+)", re.DOTALL)


def contents(evaluator: ExpressionEvaluator, call: Any) -> Iterator[tuple[range, BitList]]:
    """Yield the addresses of each word that the file sets, and its value."""
    name, assignment, *bounds = call.arguments
    array, source = assignment.left, evaluator.source
    numbers = [integer(evaluator.evaluate(bound), bound.type.isSigned) for bound in bounds]
    file = _file_name(evaluator, name)
    if array.kind not in NAMES or not array.type.arrayElementType.isIntegral or not file or None in numbers:
        raise source.error(f"{call.subroutineName} needs a constant file name and a whole array of words", call)
    path, text = source.request.memory_file(Path(file), Path(source.place(call)[0]))
    positions, width = indices(array.type.fixedRange), array.type.arrayElementType.bitWidth
    first, last = [*(int(number or 0) for number in numbers), *(min(positions), max(positions))[len(numbers) :]]
    addresses, index = evaluator.hierarchy.variable(array.symbol).addresses, first
    for line, token in _tokens(text):
        if re.fullmatch("@[0-9a-f]+", token):
            index = int(token[1:], 16)
            if not min(first, last) <= index <= max(first, last):
                raise AffineLogicError(f"the address {token} lies outside {array.symbol.name!r}", path, line)
            continue
        word = _word(token, 4 if call.subroutineName == "$readmemh" else 1, path, line)
        if index in positions and min(first, last) <= index <= max(first, last):
            yield addresses[positions.index(index) * width :][:width], resize(word, width)
        index += 1 if first <= last else -1


def _file_name(evaluator: ExpressionEvaluator, name: Any) -> str | None:
    if not has_bits(name.type):
        return name.eval(evaluator.hierarchy.context).value
    number = integer(evaluator.evaluate(name), False) or 0
    return number.to_bytes((number.bit_length() + 7) // 8).replace(b"\0", b"").decode(errors="replace")


def _tokens(text: str) -> Iterator[tuple[int, str]]:
    line, position = 1, 0
    for match in _TOKEN.finditer(text):
        if match[1]:
            line, position = line + text.count("\n", position, match.start()), match.start()
            yield line, match[1].lower().replace("_", "")


def _word(token: str, digit_width: int, path: Path, line: int) -> BitList:
    if token.strip("0123456789abcdef"[: 1 << digit_width] + "xz"):
        raise unexpected(token, "a hexadecimal word" if digit_width > 1 else "a binary word", path, line)
    digits = [[DIGITS[x]] * digit_width if x in "xz" else constant(int(x, 16), digit_width) for x in reversed(token)]
    return [bit for digit in digits for bit in digit]
