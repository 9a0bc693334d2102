"""Time the search from nothing, in CPU seconds on one core, and check its widths.

    python benchmarks/search.py [--reference FILE] [--random N] [--only PART]...

FILE is JSON that gives the fewest units as {inputs: {table: {head: units}}}, with tables in decimal.
"""

import argparse
import json
import random
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import TypeVar

import affinelogic as al
from affinelogic.logic.truth_table import TruthTable
from affinelogic.search.census import lookup as census
from affinelogic.search.problem import HEADS
from affinelogic.search.result import Found
from affinelogic.search.survey import keys, search_class

Result = TypeVar("Result")
NAMED = [*((name, head) for name in ("majority:7", "full_adder", "parity:5") for head in HEADS), ("adder:2", "linear")]
NAMED += [("parity:6", "relu")]


def timed(job: Callable[[], Result]) -> tuple[Result, float]:
    start = time.process_time()
    return job(), time.process_time() - start


def function(table: int, inputs: int) -> TruthTable:
    return TruthTable(tuple("abcde"[:inputs]), ("y",), (table,))


def classes(_: argparse.Namespace) -> None:
    """Widths alone, as the census proves them. They must be those in the package."""
    runs = [timed(partial(search_class, key, polish=False)) for inputs in range(5) for key in keys(inputs)]
    wrong = [e.key for e, _ in runs if not e.proved or e.lower_bound != census.entries()[e.key].lower_bound]
    times = [seconds for entry, seconds in runs if entry.inputs == 4]
    total = sum(seconds for _, seconds in runs)
    print(f"all classes of up to 4 inputs, both heads: {total:.1f} s; not as in the package: {wrong or 'none'}")
    print(f"one class of 4 inputs: median {median(times):.3f} s, worst {max(times):.2f} s")


def four(_: argparse.Namespace) -> None:
    """Whole calls, with their brief search for fewer non-zeros."""
    tables = random.Random(4).sample(range(1 << 16), 25)
    for head in (*HEADS, None):
        runs = [timed(partial(al.minimal, function(table, 4), head=head)) for table in tables]
        times = [seconds for _, seconds in runs]
        proved = sum(found.proved for found, _ in runs)
        print(f"4 inputs, head {head}: median {median(times):.3f} s, worst {max(times):.2f} s, {proved} of 25 proved")


def named(_: argparse.Namespace) -> None:
    for name, head in NAMED:
        found, seconds = timed(partial(al.minimal, al.read(name), head=head, timeout=None))
        print(f"{name}, {head} head: {found.lower_bound} units in {seconds:.2f} s")


def five(arguments: argparse.Namespace) -> None:
    generator = random.Random(5)
    tables = [generator.getrandbits(32) for _ in range(arguments.random)]
    for head in HEADS:
        runs = [bounded(function(table, 5), head) for table in tables]
        near = sum(seconds <= 5 for _, seconds, _ in runs)
        proved = sum(found.proved and seconds <= 30 for found, _, seconds in runs)
        times = [seconds for *_, seconds in runs]
        print(
            f"5 inputs, {head} head, of {len(runs)}: {near} within 1 unit in 5 s, {proved} proved in 30 s; "
            f"median {median(times):.1f} s, worst {max(times):.1f} s; units {[f.lower_bound for f, *_ in runs]}"
        )


def bounded(table: TruthTable, head: str) -> tuple[Found, float, float]:
    """The result, the seconds until its bounds were within 1, and the seconds in all."""
    start, near = time.process_time(), [float("inf")]

    def watch(text: str) -> None:
        bounds = [int(word) for word in text.split() if word.isdigit()]
        if text.startswith("at least") and bounds[1] - bounds[0] <= 1:
            near.append(time.process_time() - start)

    found, seconds = timed(partial(al.minimal, table, head=head, timeout=60, progress=watch))
    return found, min(near), seconds


def reference(arguments: argparse.Namespace) -> None:
    """Every function in the file, through the census; the classes part checks the census against the search."""
    if arguments.reference:
        cases = [
            (int(inputs), int(table), head, widths[head])
            for inputs, tables in json.loads(arguments.reference.read_text()).items()
            for table, widths in tables.items()
            for head in HEADS
        ]
        wrong = [case for case in cases if census.look_up(case[1], case[0], case[2]).candidate.cost.units != case[3]]
        print(f"reference: {len(cases) - len(wrong)} of {len(cases)} widths agree; the others: {wrong or 'none'}")


def main() -> None:
    parts = {part.__name__: part for part in (reference, classes, four, named, five)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--reference", type=Path, metavar="FILE")
    parser.add_argument("--random", type=int, default=15, metavar="N", help="how many random 5-input functions")
    parser.add_argument("--only", choices=parts, action="append")
    arguments = parser.parse_args()
    al.minimal("xor")  # imports are not timed
    for name in arguments.only or parts:
        parts[name](arguments)


if __name__ == "__main__":
    main()
