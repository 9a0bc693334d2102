"""The permutation Keccak-f[1600], as in FIPS 202."""

from collections.abc import Iterator

from affinelogic.logic.builder.combinators import concat, parity
from affinelogic.logic.builder.tracing import circuit
from affinelogic.logic.builder.words import Word
from affinelogic.logic.circuit import Circuit

ROUNDS = 24
LANES = [(x, y) for y in range(5) for x in range(5)]

Lanes = dict[tuple[int, int], Word]


def keccak() -> Circuit:
    """Bit z of lane (x, y) is bit 64 * (5 * y + x) + z of the input and of the output."""
    return circuit(_permute, x=1600)


def _permute(x: Word) -> Word:
    lanes = {place: x[64 * index : 64 * index + 64] for index, place in enumerate(LANES)}
    for constant in _round_constants():
        lanes = _chi(_rho_pi(_theta(lanes)))
        lanes[0, 0] ^= constant
    return concat(*[lanes[place] for place in LANES])


def _theta(lanes: Lanes) -> Lanes:
    columns = [parity(*[lanes[x, y] for y in range(5)]) for x in range(5)]
    effects = [columns[x - 1] ^ columns[(x + 1) % 5].rotate_left(1) for x in range(5)]
    return {(x, y): lanes[x, y] ^ effects[x] for x, y in LANES}


def _rho_pi(lanes: Lanes) -> Lanes:
    """Every lane but (0, 0) lies on one cycle: it moves one place along, rotated by a triangular number."""
    moved = {(0, 0): lanes[0, 0]}
    x, y = 1, 0
    for step in range(1, 25):
        lane = lanes[x, y]
        x, y = y, (2 * x + 3 * y) % 5
        moved[x, y] = lane.rotate_left(step * (step + 1) // 2)
    return moved


def _chi(lanes: Lanes) -> Lanes:
    return {(x, y): lanes[x, y] ^ (~lanes[(x + 1) % 5, y] & lanes[(x + 2) % 5, y]) for x, y in LANES}


def _round_constants() -> Iterator[int]:
    """Bit 2^j - 1 of each comes from the shift register with polynomial x^8 + x^6 + x^5 + x^4 + 1."""
    register = 1
    for _ in range(ROUNDS):
        constant = 0
        for j in range(7):
            constant |= (register & 1) << (1 << j) - 1
            register = register << 1 ^ 0x171 * (register >> 7)
        yield constant
