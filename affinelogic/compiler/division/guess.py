"""Guess from simulation that a circuit divides one word of its inputs by another, or takes a square root."""

from collections.abc import Iterable, Sequence
from itertools import permutations
from math import isqrt
from random import Random
from typing import NamedTuple

import numpy as np

from affinelogic.compiler.division.array import Operands
from affinelogic.compiler.recover.guesses import widest_words
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.graph import Gate
from affinelogic.logic.ports import group_ports
from affinelogic.logic.simulate import gate_value, pack, simulate_packed

FEWEST_BITS = 8
"""The mapper does as well on a shorter dividend."""
FEW_ROWS, ROWS = 64, 4096
"""One word of rows tells which function a circuit has. It takes more to tell the gates of neighbouring steps apart."""
MOST_SEARCHED_GATES = 20_000
"""In a larger circuit, which is likely to be a cipher, only the outputs are compared with the results."""
ODD_ROWS = 8
"""One row in so many has a short dividend, and one of those in as many has the divisor 0."""


class Divided(NamedTuple):
    """The operands of a division. If they are signed, the array divides their absolute values."""

    operands: Operands
    is_signed: bool = False


class Sample:
    """Seeded pairs of operands, and the signatures of nodes on them. Divisors have every length, so every step acts."""

    def __init__(self, divided: Divided, rows: int) -> None:
        random, (dividend, divisor) = Random(0), divided.operands
        self.pairs, self._ones = list[tuple[int, int]](), (1 << rows) - 1
        for row in range(1, rows + 1):
            length = len(dividend) if row % ODD_ROWS else random.randint(1, len(dividend))
            b = random.getrandbits(random.randint(1, len(divisor) or 1))
            self.pairs.append((random.getrandbits(length), b if row % ODD_ROWS**2 else 0))
        if divided.is_signed:
            self.pairs = [(_signed(a, len(dividend), random), _signed(b, len(divisor), random)) for a, b in self.pairs]
        self.signatures = {0: 0}
        for word, numbers in zip(divided.operands, zip(*self.pairs, strict=True), strict=True):
            for literal, column in zip(word, _columns(numbers, len(word)), strict=True):
                self.signatures.setdefault(literal >> 1, column ^ self._ones * (literal & 1))

    def __getitem__(self, literal: int) -> int:
        return self.signatures[literal >> 1] ^ self._ones if literal & 1 else self.signatures[literal >> 1]

    def simulate(self, gates: Sequence[Gate], nodes: Iterable[int]) -> None:
        for node in nodes:
            self.signatures[node] = gate_value(gates[node], [self[x] for x in gates[node].fanins], self._ones)


def guess_operands(circuit: Circuit) -> list[Divided]:
    """Find the words of inputs, if any, whose quotient, remainder or root some gates compute.

    They are among the widest words. If the inputs' names show none, they are all the inputs, or their halves.
    """
    every = list(range(2, 2 * circuit.first_gate, 2))
    widest = max((group.positions for group in group_ports(circuit.inputs)), key=len, default=())
    pairs = [([every[at] for at in widest] if widest[1:] else every, []), *permutations(widest_words(circuit), 2)]
    # An array has a gate or more for each pair of bits that meet.
    pairs = [(a, b) for a, b in pairs if len(a) >= FEWEST_BITS and len(a) * len(b or a) < 4 * circuit.gate_count]
    guesses = [Divided((a, b), is_signed) for is_signed in (False, True) for a, b in pairs if b or not is_signed]
    samples = [Sample(each, FEW_ROWS) for each in guesses]
    if not samples:
        return []
    columns = [sum(s.signatures.get(x >> 1, 0) << at * FEW_ROWS for at, s in enumerate(samples)) for x in every]
    is_small = circuit.gate_count <= MOST_SEARCHED_GATES
    literals = range(2 * circuit.first_gate, 2 * circuit.node_count) if is_small else circuit.output_literals.tolist()
    values = simulate_packed(circuit, columns, FEW_ROWS * len(samples), literals)
    words = np.frombuffer(b"".join(x.to_bytes(len(samples) * FEW_ROWS // 8, "little") for x in values), "<u8")
    for at, (guess, sample) in enumerate(zip(guesses, samples, strict=True)):
        is_root = not guess.operands[1]
        shown = words[at :: len(samples)] & sum((b != 0 or is_root) << row for row, (_, b) in enumerate(sample.pairs))
        results = [(isqrt(a),) if is_root else _truncated(a, b) for a, b in sample.pairs]
        if any(all(x and x in shown for x in _columns(numbers, 2)) for numbers in zip(*results, strict=True)):
            return [guess]
    return []


def _truncated(a: int, b: int) -> tuple[int, int]:
    """Give the quotient, rounded towards 0 as in hardware, and the remainder."""
    quotient = b and abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    return quotient, b and a - quotient * b


def _signed(number: int, width: int, random: Random) -> int:
    """Give a number a random sign, and at times some low zeros, which make the bits of its absolute value differ."""
    zeros = 0 if random.randrange(ODD_ROWS // 2) else random.randrange(width)
    number = (random.choice((number, -number)) << zeros) % (1 << width)
    return number - 2 * (number & 1 << width - 1)


def _columns(numbers: Sequence[int], width: int) -> list[int]:
    """Give the signatures of the low bits of some numbers."""
    size = width // 8 + 1
    data = np.frombuffer(b"".join((number % (1 << width)).to_bytes(size, "little") for number in numbers), np.uint8)
    return pack(np.unpackbits(data.reshape(-1, size), axis=1, count=width, bitorder="little"))
