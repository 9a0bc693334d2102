"""SHA-256 of one block, as in FIPS 180-4."""

from dataclasses import replace
from math import isqrt

from affinelogic.logic.builder.combinators import bitwise_mux, concat, majority, parity
from affinelogic.logic.builder.tracing import circuit
from affinelogic.logic.builder.words import Word
from affinelogic.logic.circuit import Circuit


def sha256() -> Circuit:
    """From a padded 512-bit block to its digest, both with each byte's most significant bit first.

    The ports are numbered downwards, so that as numbers the two words read like their bytes in hexadecimal.
    """
    traced = circuit(_compress, block=512)
    return replace(traced, inputs=traced.inputs[::-1], outputs=traced.outputs[::-1])


def _compress(block: Word) -> dict[str, Word]:
    # The constants are the first 32 fractional bits of the square and cube roots of the first primes.
    primes = [n for n in range(2, 312) if all(n % factor for factor in range(2, n))]
    initial = [Word.constant(isqrt(prime << 64) % 2**32, 32) for prime in primes[:8]]
    constants = [_cube_root(prime << 96) % 2**32 for prime in primes]

    a, b, c, d, e, f, g, h = initial
    for step, (constant, word) in enumerate(zip(constants, _schedule(block), strict=True)):
        first = _sum(h, parity(*_rotations(e, 6, 11, 25)), bitwise_mux(e, f, g), constant, word)
        second = _sum(parity(*_rotations(a, 2, 13, 22)), majority(a, b, c))
        a, b, c, d, e, f, g, h = _sum(first, second), a, b, c, _sum(d, first), e, f, g
        a.named(f"a{step + 1}")
        e.named(f"e{step + 1}")
    final = [_sum(start, end) for start, end in zip(initial, (a, b, c, d, e, f, g, h), strict=True)]
    return {"digest": concat(*[word[::-1] for word in final])}


def _schedule(block: Word) -> list[Word]:
    words = [block[start : start + 32][::-1] for start in range(0, 512, 32)]
    for step in range(16, 64):
        early, late = words[-15], words[-2]
        mixed = parity(*_rotations(early, 7, 18), early[3:]), parity(*_rotations(late, 17, 19), late[10:])
        words.append(_sum(words[-16], words[-7], *mixed).named(f"w{step}"))
    return words


def _rotations(word: Word, *amounts: int) -> list[Word]:
    return [word.rotate_right(amount) for amount in amounts]


def _sum(total: Word, *terms: Word | int) -> Word:
    for term in terms:
        total = (total + term)[:32]
    return total


def _cube_root(number: int) -> int:
    """Rounded down, bit by bit."""
    root = 0
    for bit in reversed(range(number.bit_length() // 3 + 1)):
        if (root | 1 << bit) ** 3 <= number:
            root |= 1 << bit
    return root
