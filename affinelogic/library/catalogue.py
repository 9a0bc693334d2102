"""The library's names, such as `xor` and `adder:32`."""

import operator
import re
from collections.abc import Callable
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import NamedTuple

from affinelogic.errors import AffineLogicError
from affinelogic.library import datapath, gates
from affinelogic.library.aes import aes128
from affinelogic.library.keccak import keccak
from affinelogic.library.sha256 import sha256
from affinelogic.logic.builder.words import Word
from affinelogic.logic.circuit import Circuit

# The largest N, by how the number of gates grows with it.
LINEAR, LOGLINEAR, QUADRATIC = 65_536, 4_096, 512
DEEP_QUADRATIC = 256
"""Bits also wait through some N layers, so a divider of twice this size would take far more than 4 GB."""


class Entry(NamedTuple):
    build: Callable[..., Circuit]
    max_size: int = 0
    """The largest N in `name:N`; 0 if it takes none."""
    needs_size: bool = False


GATES = ("and", "or", "xor", "nand", "nor", "xnor", "not")

ENTRIES = {
    **{kind: Entry(partial(gates.gate, kind), LINEAR) for kind in gates.REDUCTIONS},
    "not": Entry(gates.inverter),
    "half_adder": Entry(gates.half_adder),
    "full_adder": Entry(gates.full_adder),
    "counter": Entry(gates.counter, QUADRATIC),
    "parity": Entry(partial(gates.gate, "xor"), LINEAR, True),
    "majority": Entry(datapath.majority, LINEAR),
    "popcount": Entry(datapath.popcount, LINEAR, True),
    "adder": Entry(datapath.adder, LINEAR, True),
    "subtractor": Entry(datapath.subtractor, LINEAR, True),
    "multiplier": Entry(datapath.multiplier, QUADRATIC, True),
    "divider": Entry(datapath.divider, DEEP_QUADRATIC, True),
    "less": Entry(partial(datapath.comparator, operator.lt), LINEAR, True),
    "less_equal": Entry(partial(datapath.comparator, operator.le), LINEAR, True),
    "greater": Entry(partial(datapath.comparator, operator.gt), LINEAR, True),
    "greater_equal": Entry(partial(datapath.comparator, operator.ge), LINEAR, True),
    "equal": Entry(partial(datapath.comparator, operator.eq), LINEAR, True),
    "not_equal": Entry(partial(datapath.comparator, operator.ne), LINEAR, True),
    "mux": Entry(datapath.multiplexer, LINEAR),
    "shift_left": Entry(partial(datapath.shifter, operator.lshift), LOGLINEAR, True),
    "shift_right": Entry(partial(datapath.shifter, operator.rshift), LOGLINEAR, True),
    "rotate_left": Entry(partial(datapath.shifter, Word.rotate_left), LOGLINEAR, True),
    "rotate_right": Entry(partial(datapath.shifter, Word.rotate_right), LOGLINEAR, True),
    "sha256": Entry(sha256),
    "aes128": Entry(aes128),
    "keccak": Entry(keccak),
}
ALIASES = {"nxor": "xnor", "multiplexer": "mux", "shifter": "shift_left"}

_SPELLINGS = {name.replace("_", ""): name for name in ENTRIES} | ALIASES


def entry_name(text: str) -> str | None:
    """The entry that `text` names, whatever its letter case, hyphens and size."""
    return _SPELLINGS.get(re.sub(r"[-_]| (?=adder)", "", text.partition(":")[0].strip().lower()))


def lookup(text: str) -> Circuit:
    """Build the circuit that `name` or `name:N` stands for."""
    name = entry_name(text)
    if name is None:
        raise AffineLogicError(_unknown(text))
    entry = ENTRIES[name]
    _, colon, size = (part.strip() for part in text.partition(":"))
    if not colon:
        if entry.needs_size:
            raise AffineLogicError(f"{name} needs a size in bits, as in {name}:8")
        return replace(entry.build(), name=name)
    if not entry.max_size:
        raise AffineLogicError(f"{name} takes no size; write just {name}")
    if not re.fullmatch(r"[0-9]{1,9}", size) or not 1 <= int(size) <= entry.max_size:
        raise AffineLogicError(f"the size in {name}:N is a whole number from 1 to {entry.max_size:,}, not {size!r}")
    return replace(entry.build(int(size)), name=f"{name}:{int(size)}")


def _unknown(text: str) -> str:
    word, _, size = text.lower().partition(":")
    stem = word.rstrip("0123456789")
    if not size and entry_name(stem):
        word, size = stem, word.removeprefix(stem)
    problem = f"{text!r} is not a gate, a library circuit or a file"
    for match in get_close_matches(word, _SPELLINGS, n=1):
        name = _SPELLINGS[match]
        size = (size or "8" * ENTRIES[name].needs_size) if ENTRIES[name].max_size else ""
        return f"{problem}; did you mean {name}{':' * bool(size)}{size}?"
    names = ", ".join(name + ":N" * entry.needs_size for name, entry in ENTRIES.items())
    return f"{problem}. The library has {names}. For a function of one variable, name its output, as in 'y = a'"
