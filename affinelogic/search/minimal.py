"""The smallest network of a small function."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

from affinelogic.errors import AffineLogicError
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.truth_table import TruthTable
from affinelogic.network.network import Network
from affinelogic.search.budget import SECOND, Budget
from affinelogic.search.census import lookup as census
from affinelogic.search.census.gates import from_census
from affinelogic.search.problem import Constraints, Head, Target
from affinelogic.search.result import Found

MAX_INPUTS = 9
MAX_OUTPUTS = 8
"""The formula has every row and output in it, and the solver proves nothing about larger ones."""
TIMEOUT = 60.0


def minimal(
    function: Circuit | TruthTable,
    head: Head | None = None,
    timeout: float | None = TIMEOUT,
    *,
    bias: bool = True,
    max_weight: int | None = None,
    width: int | None = None,
    depth: int | None = None,
    thorough: bool = False,
    all: bool = False,
    progress: Callable[[str], None] = lambda bounds: None,
    suggest: Callable[[], Iterable[Network]] = tuple,
) -> Found:
    """Search for the network with the fewest matrices, then units, then non-zeros, then the smallest weights.

    `head` is "linear" or "relu"; by default, the better of the two. `max_weight` allows only integer weights and
    biases up to that magnitude, `width` is the most units in a hidden layer, and `depth` the exact number of matrices.
    Non-zeros and weights get a brief search, or with `thorough` the rest of the time. `all` fills `Found.solutions`.
    After `timeout` seconds, or Ctrl-C, the result is the best so far. `progress` is told the bounds as they move.
    If they stay far apart, `suggest` is asked for networks made in other ways, to improve on.
    """
    from affinelogic.search.search import Search

    constraints = Constraints(head, bias, max_weight, width, depth)
    if timeout is not None and not timeout >= 0:
        raise AffineLogicError(f"the time-out is a number of seconds from 0 up, not {timeout}")
    _check_size(function)
    target = Target.of(function if isinstance(function, TruthTable) else TruthTable.of(function))
    budget = Budget(math.inf if timeout is None else timeout)
    search = Search(target, constraints, budget, progress, suggest)
    with budget.ended_by_ctrl_c():
        search.narrow()
        search.polish(max(SECOND // 50, budget.spent // 8), SECOND // (4 if target.low.size <= 8 else 100), thorough)
        if all:
            search.list_all()
    found = search.found()
    if isinstance(function, TruthTable) or found.network is None:
        return found
    network, *solutions = (replace(n, initial_state=function.initial_state) for n in (found.network, *found.solutions))
    return replace(found, network=network, solutions=tuple(solutions))


def at_once(table: TruthTable) -> Found | None:
    """Return a minimal network, if one can be had in a moment. The same table always gives the same answer."""
    inputs, outputs = len(table.inputs), len(table.outputs)
    if outputs == 1 and inputs <= census.MAX_INPUTS:
        return from_census(table)
    if not (1 < outputs <= 3 and inputs <= 3):
        return None
    from affinelogic.search.search import Search

    search = Search(Target.of(table), Constraints(), Budget(effort=SECOND // 4))
    search.narrow()
    if search.status != "minimal":
        return None
    search.polish(SECOND // 25, SECOND // 25)
    return search.found()


def _check_size(function: Circuit | TruthTable) -> None:
    inputs, outputs = len(function.inputs), len(function.outputs)
    if outputs == 0:
        raise AffineLogicError("the function has no outputs, so there is nothing to search for")
    if inputs > MAX_INPUTS or outputs > MAX_OUTPUTS:
        size = f"{inputs} inputs" if inputs > MAX_INPUTS else f"{outputs} outputs"
        raise AffineLogicError(
            f"the search takes at most {MAX_INPUTS} inputs and {MAX_OUTPUTS} outputs, and this function has {size}; "
            "`compile` gives a small exact network for any size, without a proof of minimality"
        )
