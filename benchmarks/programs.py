"""The depth, units and compile time of a dozen small programs, as a Markdown table.

    python benchmarks/programs.py [NAME...]

Each is written the way that first comes to mind, with no thought for the compiler.
"""

import random
import sys
import time
from collections.abc import Callable
from functools import reduce
from itertools import product
from typing import Any

import affinelogic as al

TABLE = random.Random(12).choices(range(16), k=127)
WEIGHTS = [random.Random(row).choices(range(-3, 4), k=5) for row in range(6)]


def words(x: al.Word, width: int) -> list[al.Word]:
    return [x[start : start + width] for start in range(0, len(x), width)]


def smaller(a: Any, b: Any) -> Any:
    return al.mux(a <= b, a, b)


def in_band(x: al.Word) -> al.Bit:
    """Whether a weighted sum of three words lies between two bounds."""
    a, b, c = words(x, 6)
    score = 5 * a - 3 * b + 2 * c
    return (score >= 20) & (score <= 150)


def nearest(x: al.Word) -> al.Bit:
    """Whether a word is at least as near to the first of three others as to the rest."""
    point, *centres = words(x, 7)
    first, *rest = (abs(point - centre) for centre in centres)
    return first <= smaller(*rest)


def cheapest(x: al.Word) -> al.Word:
    """The least of twelve words, by a loop."""
    return reduce(smaller, words(x, 5))


def median(x: al.Word) -> al.Word:
    """The middle one of five words, by a network of seven exchanges."""
    v = words(x, 6)
    for i, j in (0, 1), (3, 4), (0, 3), (1, 4), (1, 2), (2, 3), (1, 2):
        v[i], v[j] = smaller(v[i], v[j]), al.mux(v[i] <= v[j], v[j], v[i])
    return v[2]


def casting_out(x: al.Word) -> al.Bit:
    """Whether 48 bits leave 4 when divided by 9."""
    return x % 9 == 4


def adler(x: al.Word) -> al.Word:
    """Adler's checksum of six words of 4 bits, modulo 13."""
    a: Any = 1
    b: Any = 0
    for word in words(x, 4):
        a = (a + word) % 13
        b = (b + a) % 13
    return al.concat(a[:4], b[:4])


def coral(x: al.Word) -> al.Word:
    """Two steps of the automaton B3/S45678, on a torus of 6 by 6."""
    cells, around = list(x), [step for step in product((-1, 0, 1), repeat=2) if any(step)]
    for _ in range(2):
        places = product(range(6), repeat=2)
        counts = [sum(cells[(row + i) % 6 * 6 + (column + j) % 6] for i, j in around) for row, column in places]
        cells = [al.mux(cell, count >= 4, count == 3) for cell, count in zip(cells, counts, strict=True)]
    return al.concat(*cells)


def neurons(x: al.Word) -> al.Bit:
    """The sign of a ReLU network with five signed inputs and six hidden units."""
    inputs = [word.as_signed() for word in words(x, 3)]
    sums = [sum(weight * value for weight, value in zip(row, inputs, strict=True)) + 2 for row in WEIGHTS]
    return sum(weight * al.mux(t > 0, t, 0) for weight, t in zip((2, -1, 1, -2, 1, -1), sums, strict=True)) > 0


def basket(x: al.Word) -> al.Word:
    """The total of the chosen ones among six prices, capped at 255."""
    chosen, *prices = words(x, 6)
    total: Any = 0
    for bit, price in zip(chosen, prices, strict=True):
        total = al.mux(bit, total + price, total)
    return al.mux(total > 255, 255, total)[:8]


def pegs(x: al.Word) -> al.Word:
    """In how many of eight places two codes have the same digit."""
    digits = words(x, 4)
    return sum(a == b for a, b in zip(digits[:8], digits[8:], strict=True))[:4]


def tariff(x: al.Word) -> al.Word:
    """A random table of the sum of three words."""
    return al.choose(x[:6] + x[6:11] + x[11:], [al.Word.constant(value, 4) for value in TABLE])


def nesting(x: al.Word) -> al.Bit:
    """Whether twenty brackets are never more than four deep."""
    depth: Any = 0
    is_shallow: Any = 1
    for bit in x:
        depth = al.mux(bit, depth + 1, depth - 1)
        is_shallow &= depth <= 4
    return is_shallow


PROGRAMS: dict[Callable[[al.Word], Any], int] = {
    in_band: 18,
    nearest: 28,
    cheapest: 60,
    median: 30,
    casting_out: 48,
    adler: 24,
    coral: 36,
    neurons: 15,
    basket: 42,
    pegs: 64,
    tariff: 16,
    nesting: 20,
}


def main(names: list[str]) -> None:
    print("| program | inputs | depth / units | seconds |\n|---|--:|--:|--:|")
    for function, inputs in PROGRAMS.items():
        if not names or function.__name__ in names:
            start = time.perf_counter()
            network = al.compile(al.circuit(function, x=inputs))
            size = f"{network.depth} / {network.units:,}"
            print(f"| `{function.__name__}` | {inputs} | {size} | {time.perf_counter() - start:.1f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
