"""How long the searches of flat synthesis run. Work is counted, never timed, so that results repeat."""

from typing import NamedTuple

SMALL_JOB = 128
"""Up to so many units times rows, a short search in Python ends before machine code would have loaded."""
ANNEAL_PLAIN, ANNEAL_LINKS_PER_TERM, ANNEAL_MOST = 50_000, 400, 400_000_000
PRUNE_PLAIN, PRUNE_LEAST = 200_000, 250_000_000


class Effort(NamedTuple):
    work: int
    compiled: bool


def anneal_effort(terms: int, inputs: int) -> Effort:
    if terms << inputs <= SMALL_JOB:
        return Effort(ANNEAL_PLAIN, False)
    return Effort(min(ANNEAL_LINKS_PER_TERM * terms * (terms // 2 + 100), ANNEAL_MOST), True)


def prune_effort(units: int, inputs: int) -> Effort:
    """The same up to 11 inputs; beyond, it grows more slowly than the table, and only for many units."""
    if units << inputs <= SMALL_JOB:
        return Effort(PRUNE_PLAIN, False)
    scale = 2 ** (0.75 * (inputs - 11)) * min(units / 200, 1)
    return Effort(PRUNE_LEAST * max(round(scale), 1), True)
