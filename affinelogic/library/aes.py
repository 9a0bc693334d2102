"""AES-128 encryption of one block, as in FIPS 197."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from affinelogic.logic.builder.combinators import choose, concat, parity
from affinelogic.logic.builder.tracing import circuit
from affinelogic.logic.builder.words import Word, as_word
from affinelogic.logic.circuit import Circuit

ROUNDS = 10
MODULUS = 0x11B
"""Bytes are polynomials over GF(2), modulo x^8 + x^4 + x^3 + x + 1."""

Bytes = list[Word]


def aes128() -> Circuit:
    """From a key and a plaintext to the ciphertext, all with each byte's most significant bit first.

    The ports are numbered downwards, so that as numbers the words read like their bytes in hexadecimal.
    """
    traced = circuit(_encrypt, key=128, plaintext=128)
    return replace(traced, inputs=traced.inputs[127::-1] + traced.inputs[:127:-1], outputs=traced.outputs[::-1])


def _encrypt(key: Word, plaintext: Word) -> dict[str, Word]:
    table = [Word.constant(value, 8) for value in _s_box()]

    def substitute(byte: Word) -> Word:
        return as_word(choose(byte, table))

    keys = _round_keys(_bytes_of(key), substitute)
    state = _xor(_bytes_of(plaintext), next(keys))
    for number, round_key in enumerate(keys, 1):
        # Byte 4c + r is in column c and row r, and row r moves r columns to the left.
        state = [substitute(state[(at + 4 * (at % 4)) % 16]) for at in range(16)]
        if number < ROUNDS:
            state = [byte for start in range(0, 16, 4) for byte in _mix(state[start : start + 4])]
        state = _xor(state, round_key)
    return {"ciphertext": concat(*[byte[::-1] for byte in state])}


def _round_keys(key: Bytes, substitute: Callable[[Word], Word]) -> Iterator[Bytes]:
    yield key
    constant = 1
    for _ in range(ROUNDS):
        column = [substitute(key[at]) for at in (13, 14, 15, 12)]
        column[0] ^= constant
        key = key.copy()
        for start in range(0, 16, 4):
            key[start : start + 4] = column = _xor(key[start : start + 4], column)
        constant = _doubled_number(constant)
        yield key


def _mix(column: Bytes) -> Bytes:
    """Each byte becomes 2a + 3b + c + d, where a is that byte and the others follow it round the column."""
    rotations = (column[row:] + column[:row] for row in range(4))
    return [parity(_doubled(a ^ b), b, c, d) for a, b, c, d in rotations]


def _doubled(byte: Word) -> Word:
    return ((byte << 1) ^ byte[7] * MODULUS)[:8]


def _doubled_number(byte: int) -> int:
    return (byte << 1) ^ (byte >> 7) * MODULUS


def _s_box() -> list[int]:
    """Invert each byte in the field, and apply the standard's affine map."""
    powers = [1]  # of 3, which generates the field's non-zero bytes
    for _ in range(254):
        powers.append(powers[-1] ^ _doubled_number(powers[-1]))
    inverses = {0: 0} | {power: powers[-exponent] for exponent, power in enumerate(powers)}
    spread = (b ^ b << 1 ^ b << 2 ^ b << 3 ^ b << 4 for b in map(inverses.__getitem__, range(256)))
    return [(bits ^ bits >> 8 ^ 0x63) & 0xFF for bits in spread]


def _bytes_of(block: Word) -> Bytes:
    return [block[start : start + 8][::-1] for start in range(0, 128, 8)]


def _xor(left: Bytes, right: Bytes) -> Bytes:
    return [a ^ b for a, b in zip(left, right, strict=True)]
