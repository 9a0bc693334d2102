from affinelogic.library.aes import aes128
from affinelogic.logic.simulate import simulate

# Appendices B and C.1 of FIPS 197: key, plaintext and ciphertext.
VECTORS = [
    ("2b7e151628aed2a6abf7158809cf4f3c", "3243f6a8885a308d313198a2e0370734", "3925841d02dc09fbdc118597196a0b32"),
    ("000102030405060708090a0b0c0d0e0f", "00112233445566778899aabbccddeeff", "69c4e0d86a7b0430d8cdb78070b4c55a"),
]


def bits(text):
    return [int(digit) for digit in f"{int(text, 16):0128b}"]


def test_aes128_agrees_with_the_standard():
    aes = aes128()
    ciphertexts = simulate(aes, [bits(key) + bits(plaintext) for key, plaintext, _ in VECTORS])
    assert ciphertexts.tolist() == [bits(ciphertext) for *_, ciphertext in VECTORS]
    assert aes.inputs == tuple(f"{name}[{bit}]" for name in ("key", "plaintext") for bit in reversed(range(128)))
    assert aes.outputs == tuple(f"ciphertext[{bit}]" for bit in reversed(range(128)))
