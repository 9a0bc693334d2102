"""Values for ports as people write them: bits, and words as numbers."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from affinelogic.errors import AffineLogicError
from affinelogic.logic.ports import PortGroup, group_ports
from affinelogic.network.rows import are_bits
from affinelogic.wording import listing

Array = NDArray[Any]

_TRUTH = {"false": 0, "f": 0, "true": 1, "t": 1}
_WORD_BITS = 64  # the widest integer that NumPy has
_MAX_DIGITS = 20  # the digits of the largest such integer


class BadValue(AffineLogicError):
    """A value that its port can't take, with its place in the column."""

    index = 0


def single_ports(names: Sequence[str]) -> list[PortGroup]:
    """Each port by itself, where `group_ports` would gather words."""
    return [PortGroup(name, (position,)) for position, name in enumerate(names)]


class PortFinder:
    """Finds a word or a single port by its name, in any letter case unless that would be ambiguous."""

    def __init__(self, names: Sequence[str], words: bool = True) -> None:
        self.names = names
        self.groups = group_ports(names) if words else single_ports(names)
        self._exact = {group.name: group for group in (*single_ports(names), *self.groups)}
        self._folded: dict[str, PortGroup | None] = {}
        for name, group in self._exact.items():
            self._folded[name.casefold()] = None if name.casefold() in self._folded else group

    def find(self, name: str) -> PortGroup | None:
        return self._exact.get(name) or self._exact.get(name.strip()) or self._folded.get(name.strip().casefold())

    def named(self, name: str, side: str) -> PortGroup:
        if group := self.find(name):
            return group
        raise AffineLogicError(f"there is no {side} {name!r}; the {side}s are {self.listing(range(len(self.names)))}")

    def listing(self, positions: Iterable[int]) -> str:
        """List ports for a message. A word whose bits are all there is listed by its own name."""
        return listing((group.name for group in group_ports([self.names[position] for position in positions])), 12)


def assigned(words: Sequence[str], names: Sequence[str], side: str, real: bool = False) -> dict[int, Array]:
    """The values that texts such as `a=75` or `signal=1,0,1` give to each port, by its position."""
    ports = PortFinder(names, words=not real)
    columns: dict[int, Array] = {}
    for word in words:
        name, equals, texts = word.rpartition("=")
        if not equals:
            raise AffineLogicError(f"expected NAME=VALUE, not {word!r}")
        group = ports.named(name, side)
        if not columns.keys().isdisjoint(group.positions):
            raise AffineLogicError(f"{group.name} is given twice")
        columns.update(zip(group.positions, parsed(texts.split(","), group, real).T, strict=True))
    return columns


def single_values(words: Sequence[str], names: Sequence[str], side: str) -> dict[int, int]:
    """Like `assigned`, where each port has one bit."""
    columns = assigned(words, names, side)
    if several := [position for position, column in columns.items() if len(column) > 1]:
        raise AffineLogicError(f"{PortFinder(names).listing(several)} takes one value here, not several")
    return {position: int(column[0]) for position, column in columns.items()}


def parsed(texts: Sequence[str], group: PortGroup, real: bool = False) -> Array:
    """A row of bits, least significant first, for each value of a word. With `real`, a number for each."""
    width = len(group.positions)
    if not real and (quick := _plain_decimals(texts, width)) is not None:
        return quick
    values: list[Any] = []
    for index, text in enumerate(texts):
        try:
            values.append(_real(text, group.name) if real else _integer(text.strip(), group.name, width))
        except BadValue as error:
            error.index = index
            raise
    return np.array(values, np.float64)[:, None] if real else bits_of(values, width)


def _plain_decimals(texts: Sequence[str], width: int) -> Array | None:
    """Read a column of plain decimal numbers quickly. Give None if any value is written in another way."""
    joined = "".join(texts)
    if not (joined.isascii() and joined.isdigit() and all(texts)):
        return None
    if width == 1 and len(joined) == len(texts):
        bits = np.frombuffer(joined.encode(), np.uint8) - ord("0")
        return bits[:, None] if bits.max() <= 1 else None
    if re.search(r",0[0-9]", "," + ",".join(texts)) or max(map(len, texts)) > _MAX_DIGITS:
        return None
    values = list(map(int, texts))
    return None if max(values) >> width else bits_of(values, width)


def _integer(text: str, name: str, width: int) -> int:
    value = whole_number(text)
    if value is None and re.fullmatch("0[0-9]+", text):
        raise BadValue(f"{name} is {text}, which could be binary or decimal; start it with 0b, or drop the zeros")
    if width == 1 and value not in (0, 1):
        raise BadValue(f"{name} is {text!r}, but must be 0 or 1 (other numbers need --real)")
    if value is None:
        raise BadValue(f"{name} is {text!r}, but must be a whole number, such as 75, 0x4b or 0b1001011")
    if not -(1 << width - 1) <= value < 1 << width:
        raise BadValue(f"{name} is {text}, which doesn't fit in its {width} bits")
    return value % (1 << width)  # a negative word is in two's complement


def whole_number(text: str) -> int | None:
    """An integer in Python's notation or a truth value; also 75.0, as programs write it, but not 1.000 or 1.2e+11.

    In many countries 1.000 means a thousand, and a spreadsheet that shows 1.2e+11 has dropped digits.
    """
    with suppress(ValueError):
        return _TRUTH[text.lower()] if text.lower() in _TRUTH else int(text, 0)
    if re.fullmatch(r"[0-9]{1,15}\.0{1,2}|[0-9](\.[0-9]{1,30})?[eE]\+[0-9]{2}", text):
        number = Decimal(text)
        if number == int(number) and int(number.as_tuple().exponent) <= 0:
            return int(number)
    return None


def _real(text: str, name: str) -> float:
    with suppress(ValueError):
        if math.isfinite(value := float(_TRUTH.get(text.strip().lower(), text))):
            return value
    raise BadValue(f"{name} is {text!r}, but must be a number")


def bits_of(values: Sequence[int] | Array, width: int) -> NDArray[np.uint8]:
    """A row of bits for each number, least significant first."""
    if width <= _WORD_BITS:
        octets = np.ascontiguousarray(values, "<u8").view(np.uint8).reshape(-1, 8)
    else:
        size = -(-width // 8)
        data = b"".join(int(value).to_bytes(size, "little") for value in values)
        octets = np.frombuffer(data, np.uint8).reshape(-1, size)
    return np.unpackbits(octets, axis=1, count=width, bitorder="little")


def numbers_of(values: Array, group: PortGroup, hexadecimal: bool = False) -> list[Any]:
    """One word's value in each row. A word of more than 64 bits is given in hexadecimal, as text."""
    own = values[:, group.positions]
    width = own.shape[1]
    if width == 1:
        return own[:, 0].tolist()
    if not are_bits(own):
        raise AffineLogicError(f"{group.name} has values other than 0 and 1, so it is not a number; add --bits")
    octets = np.packbits(own.astype(np.uint8, copy=False), axis=1, bitorder="little")
    if hexadecimal or width > _WORD_BITS:
        return ["0x" + row.tobytes()[::-1].hex()[-width // 4 :] for row in octets]
    padded = np.zeros((len(own), 8), np.uint8)
    padded[:, : octets.shape[1]] = octets
    return padded.view("<u8")[:, 0].tolist()
