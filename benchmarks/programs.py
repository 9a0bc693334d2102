"""The depth, units and compile time of a dozen small programs, as a Markdown table.

    python benchmarks/programs.py [NAME...]

Each is written the way that first comes to mind, with no thought for the compiler.
"""

import random
import sys
import time
from collections.abc import Callable
from itertools import product
from typing import Any

import affinelogic as al

TABLE = random.Random(10).choices(range(16), k=1024)


def words(x: al.Word, width: int) -> list[al.Word]:
    return [x[start : start + width] for start in range(0, len(x), width)]


def extreme(values: list[Any], is_better: Callable[[Any, Any], al.Bit]) -> Any:
    if len(values) == 1:
        return values[0]
    a, b = extreme(values[: len(values) // 2], is_better), extreme(values[len(values) // 2 :], is_better)
    return al.mux(is_better(a, b), a, b)


def isbn(x: al.Word) -> al.Bit:
    """Whether ten digits of 4 bits pass the check of an ISBN."""
    return sum((10 - place) * digit for place, digit in enumerate(words(x, 4))) % 11 == 0


def leap_years(x: al.Word) -> al.Word:
    return al.concat(*((year % 4 == 0) & ((year % 100 != 0) | (year % 400 == 0)) for year in words(x, 16)))


def annealing(x: al.Word) -> al.Word:
    """Three steps of Vichniac's voting automaton, on a torus of 6 by 6."""
    cells = list(x)
    for _ in range(3):
        counts = [
            sum(cells[(row + i) % 6 * 6 + (column + j) % 6] for i, j in product((-1, 0, 1), repeat=2))
            for row, column in product(range(6), repeat=2)
        ]
        cells = [(count == 4) | (count >= 6) for count in counts]
    return al.concat(*cells)


def spread(x: al.Word) -> al.Word:
    """The largest of eight words less the smallest."""
    values = words(x, 6)
    return (extreme(values, lambda a, b: a > b) - extreme(values, lambda a, b: a < b))[:6]


def rank(x: al.Word) -> al.Word:
    """How many of twelve bytes are above another."""
    key, *others = words(x, 8)
    return sum(other > key for other in others)[:4]


def manhattan(x: al.Word) -> al.Bit:
    """Whether two points in space are at most 100 steps apart."""
    coordinates = words(x, 7)
    return sum(abs(a - b) for a, b in zip(coordinates[:3], coordinates[3:], strict=True)) <= 100


def tables(x: al.Word) -> al.Word:
    """A random table from 10 bits to 4, used twice."""
    return al.concat(*(al.choose(index, [al.Word.constant(value, 4) for value in TABLE]) for index in words(x, 10)))


def indexed_sum(x: al.Word) -> al.Bit:
    """Whether one of sixteen words, plus another word, is above 70."""
    *options, offset, index = words(x, 6)
    return al.choose(index[:4], options) + offset > 70


def four_in_a_row(x: al.Word) -> al.Bit:
    """Whether a board of 5 by 5 has a line of four."""
    lines = [
        al.concat(*(x[5 * (row + k * down) + column + k * right] for k in range(4))).all()
        for row, column in product(range(5), repeat=2)
        for down, right in ((0, 1), (1, 0), (1, 1), (1, -1))
        if row + 3 * down < 5 and 0 <= column + 3 * right < 5
    ]
    return al.concat(*lines).any()


def syndrome(x: al.Word) -> al.Word:
    """The five checks of Hamming's code of 31 bits."""
    return al.concat(*(al.parity(*(bit for at, bit in enumerate(x, 1) if at >> check & 1)) for check in range(5)))


def sharpen(x: al.Word) -> al.Word:
    """Three times a pixel less its two neighbours, clamped to a byte."""
    left, centre, right = words(x, 8)
    value = 3 * centre - left - right
    return al.mux(value < 0, 0, al.mux(value > 255, 255, value))[:8]


def areas(x: al.Word) -> al.Bit:
    """Whether one rectangle is larger than another."""
    a, b, c, d = words(x, 5)
    return a * b > c * d


PROGRAMS: dict[Callable[[al.Word], Any], int] = {
    isbn: 40,
    leap_years: 32,
    annealing: 36,
    spread: 48,
    rank: 104,
    manhattan: 42,
    tables: 20,
    indexed_sum: 108,
    four_in_a_row: 25,
    syndrome: 31,
    sharpen: 24,
    areas: 20,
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
