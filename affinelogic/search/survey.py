"""Taking a census: searching every symmetry class, on any executor, in a way that survives being killed."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import numpy as np

from affinelogic.errors import AffineLogicError, InternalError
from affinelogic.files import read_text, write_text
from affinelogic.logic.truth_table import TruthTable
from affinelogic.search.budget import SECOND, Budget
from affinelogic.search.census.entry import FULLY_SEARCHED, CensusEntry, Key, parse, unparse
from affinelogic.search.census.executors import local_processes
from affinelogic.search.census.symmetry import changes, classes, group, ones
from affinelogic.search.problem import HEADS, Constraints, Target
from affinelogic.search.search import Search

MAX_INPUTS = 5
TIMEOUT = 300.0
IN_FLIGHT = 1024
"""So many searches go to the executor at a time: enough for a cluster, without holding them all in memory."""


def survey(
    inputs: int,
    path: Path,
    executor: Executor | None = None,
    *,
    timeout: float = TIMEOUT,
    progress: Callable[[str], None] = lambda stage: None,
) -> list[CensusEntry]:
    """Search every class of up to `inputs` inputs with each head, by default in local processes.

    Each result is added to the file at `path` at once. Classes that are there already are not searched again, unless
    they ran out of a shorter `timeout`, which is for one search.
    """
    if not 0 <= inputs <= MAX_INPUTS:
        raise AffineLogicError(f"a census takes from 0 to {MAX_INPUTS} inputs, not {inputs}")
    if not 0 < timeout < math.inf:
        raise AffineLogicError(f"the time-out is a number of seconds above 0, not {timeout}")
    entries = parse(read_text(path), path) if path.exists() else {}
    write_text(path, unparse(entries.values()))
    wanted = [key for count in range(inputs + 1) for key in keys(count)]
    missing = [key for key in wanted if key not in entries or (entries[key].timeout or timeout) < timeout]
    with ExitStack() as stack:
        executor = executor or stack.enter_context(local_processes())
        journal = stack.enter_context(path.open("a", encoding="utf-8", newline="\n", buffering=1))
        for done, entry in enumerate(_results(executor, missing, timeout), len(wanted) - len(missing) + 1):
            journal.write(entry.line())
            entries[entry.key] = entry
            progress(f"{done:,} of {len(wanted):,} searches done")
    write_text(path, unparse(entries.values()))
    return [entries[key] for key in wanted]


def keys(inputs: int) -> list[Key]:
    """The classes of the functions to which just this many inputs matter."""
    found = []
    for head in HEADS:
        if inputs <= FULLY_SEARCHED:
            tables = np.unique([group(inputs, False).images(table).min() for table in range(ones(inputs) + 1)])
        else:
            tables = classes(inputs, complementing=head == "linear")
        for i in range(inputs):
            tables = tables[changes(tables, inputs, i) != 0]
        found += [Key(inputs, table, head) for table in tables.tolist()]
    return sorted(found)


def search_class(key: Key, timeout: float = TIMEOUT, polish: bool = True) -> CensusEntry:
    """Without `polish`, only the width is minimised."""
    names = tuple(f"x{i}" for i in range(key.inputs))
    target = Target.of(TruthTable(names, ("y",), (key.table,)))
    search = Search(target, Constraints(key.head, depth=2), Budget(timeout))
    search.narrow()
    if polish:
        search.polish(SECOND // 6, 20 * SECOND if key.inputs <= FULLY_SEARCHED else 0)
    if search.best is None or not search.best.computes(target):
        raise InternalError(f"the search gave no exact network for {key}")
    first, second = search.best.matrices
    return CensusEntry(
        *key,
        len(np.unique(key.members())),
        search.lower,
        first.T.tolist(),
        second[:, 0].tolist(),
        search.sparsest,
        search.smallest_weights,
        timeout if search.status == "best" else None,
    )


def _results(executor: Executor, missing: list[Key], timeout: float) -> Iterator[CensusEntry]:
    waiting = iter(missing)
    running: set[Future[CensusEntry]] = set()
    try:
        while True:
            running |= {
                executor.submit(search_class, key, timeout) for key in islice(waiting, IN_FLIGHT - len(running))
            }
            if not running:
                return
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)
    except BrokenExecutor:
        raise AffineLogicError(
            "a worker was killed; the results so far are saved, and the census can be resumed"
        ) from None
    finally:
        for future in running:
            future.cancel()
