"""Hexadecimal truth tables: bit i of `0x96` is the output on the row where input j is `(i >> j) & 1`."""

import re
from dataclasses import replace
from string import ascii_lowercase

from affinelogic.errors import AffineLogicError
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.ports import output_names
from affinelogic.logic.truth_table import MAX_INPUTS, TruthTable


def parse(text: str) -> Circuit:
    """One table, or one for each output with commas or blanks between. The inputs are a, b, c..."""
    tables = [_digits(part) for part in re.split(r"[\s,;]+", text) if part]
    length = len(tables[0])
    if any(len(table) != length for table in tables):
        raise AffineLogicError("the truth tables differ in length; give each the same number of digits")
    inputs = (length - 1).bit_length() + 2
    if inputs > MAX_INPUTS:
        raise AffineLogicError(f"a truth table has at most {MAX_INPUTS} inputs, and this one has {inputs}")
    if length & (length - 1):
        raise AffineLogicError(
            f"a hexadecimal truth table has 1, 2, 4, 8... digits, for 2, 3, 4, 5... inputs, but this one has {length}; "
            f"for {inputs} inputs, pad it with leading zeros to {1 << inputs - 2} digits"
        )
    columns = tuple(int(table, 16) for table in tables)
    return replace(unnamed_table(inputs, columns).to_circuit(), name=text if len(text) <= 40 else "")


def unnamed_table(inputs: int, columns: tuple[int, ...]) -> TruthTable:
    """A table with the inputs a, b, c... and the output y, or y0, y1..."""
    return TruthTable(tuple(ascii_lowercase[:inputs]), tuple(output_names(len(columns))), columns)


def _digits(table: str) -> str:
    digits = table[2:].replace("_", "")
    if table[:2].lower() != "0x" or not digits:
        raise AffineLogicError(f"{table[:40]!r} is not a hexadecimal truth table such as 0x96")
    if stray := re.search(r"[^0-9a-fA-F]", digits):
        raise AffineLogicError(f"{stray[0]!r} is not a hexadecimal digit, in the truth table {table[:40]!r}")
    return digits
