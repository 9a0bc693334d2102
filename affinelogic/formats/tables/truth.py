"""The `.truth` files of the IWLS contests: one binary string an output, the all-ones row first."""

import re
from dataclasses import replace
from pathlib import Path

from affinelogic.errors import AffineLogicError
from affinelogic.files import read_text
from affinelogic.formats.expressions.hex_table import unnamed_table
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.truth_table import MAX_INPUTS


def read(path: Path) -> Circuit:
    """Bit m of each number is the output on row m, where input 0 is the least significant."""
    columns: list[int] = []
    rows = 0
    for number, line in enumerate(read_text(path).split("\n"), 1):
        bits = "".join(line.partition("#")[0].split())
        if not bits:
            continue
        if stray := re.search("[^01]", bits):
            raise AffineLogicError(f"expected only 0 and 1, but found {stray[0]!r}", path, number)
        if columns and len(bits) != rows:
            raise AffineLogicError(f"this output has {len(bits)} rows, but the first has {rows}", path, number)
        rows = len(bits)
        if rows & (rows - 1):
            raise AffineLogicError(f"a truth table has 2, 4, 8, 16... rows, but this one has {rows}", path, number)
        if rows > 1 << MAX_INPUTS:
            raise AffineLogicError(f"a truth table has at most {MAX_INPUTS} inputs", path, number)
        columns.append(int(bits, 2))
    if not columns:
        raise AffineLogicError("the file holds no truth table", path, 1)
    return replace(unnamed_table(rows.bit_length() - 1, tuple(columns)).to_circuit(), name=path.stem)
