"""Minimal networks of gate-sized functions, without a wait."""

import numpy as np

from affinelogic.logic.truth_table import TruthTable
from affinelogic.search import reasons
from affinelogic.search.candidate import Candidate
from affinelogic.search.census import lookup as census
from affinelogic.search.cubes import one_matrix
from affinelogic.search.problem import HEADS, Target
from affinelogic.search.result import Found

COMPLETIONS = 64
"""Many ways to fill in don't-cares may tie on units. Only so many are compared, to keep the answer instant."""


def from_census(table: TruthTable) -> Found:
    """Look up the minimal network of a function of one output and up to 4 inputs."""
    target = Target.of(table)
    complete = not any(table.dont_cares)
    if single := one_matrix(target, "linear") or one_matrix(target, "relu"):
        # Each literal of a conjunction needs a weight, and the positive ones fix the least bias.
        return _found(target, single, [reasons.ONE_MATRIX_SUFFICES], complete, complete)
    listings = [{head: census.look_up(column, len(table.inputs), head) for head in HEADS} for column in _filled(table)]
    best = min((listed.candidate for by_head in listings for listed in by_head.values()), key=lambda found: found.cost)
    units, (evident, reason) = best.cost.units, reasons.evident(target, 2)
    why = [reasons.beyond_one_matrix(target, "relu"), reason if evident == units else reasons.refuted(units - 1, 2)]
    widest = listings[0]["relu"]  # what holds of every relu head holds of every linear one
    return _found(
        target, best.canonical(target), why, complete and widest.sparsest, complete and widest.smallest_weights
    )


def _filled(table: TruthTable) -> list[int]:
    """Outputs are 0 or 1 on every row, so a function with don't-cares is as small as its best completion."""
    if not any(table.dont_cares):
        return [table.columns[0]]
    tables = np.arange(1 << (1 << len(table.inputs)))
    tables = tables[(tables ^ table.columns[0]) & ~table.dont_cares[0] == 0]
    units = census.unit_counts("relu")[census.widened(tables, len(table.inputs))]
    tables = tables[units == units.min()]
    linear_units = census.unit_counts("linear")[census.widened(tables, len(table.inputs))]
    return tables[np.argsort(linear_units, kind="stable")[:COMPLETIONS]].tolist()


def _found(target: Target, best: Candidate, why: list[str], sparsest: bool, smallest_weights: bool) -> Found:
    why.append(reasons.polished(best.cost, reasons.REALS if sparsest else None, smallest_weights))
    return Found("minimal", best.network(target), best.cost.units, tuple(why), "", sparsest, smallest_weights)
