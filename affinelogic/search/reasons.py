"""The sentences in which a search says what it proved."""

from itertools import product

import numpy as np

from affinelogic.search.candidate import Cost
from affinelogic.search.cubes import one_matrix
from affinelogic.search.problem import Constraints, Head, Target
from affinelogic.wording import counted

CONSTANT = "Constant outputs need no hidden units."
REALS = "any real weights"
ONE_MATRIX_SUFFICES = "One matrix is the fewest possible, and it needs no hidden units."


def units(count: int) -> str:
    return counted(count, "hidden unit")


def scope(constraints: Constraints) -> str:
    """The constraints as a phrase, such as "a linear head, no biases"."""
    depth, width = constraints.depth, constraints.width
    parts = (
        depth is not None and counted(depth, "matrix", "matrices"),
        width is not None
        and depth != 1
        and f"{'one hidden layer' if depth in (None, 2) else 'layers'} of width at most {width}",
        constraints.head is not None and f"a {constraints.head} head",
        not constraints.bias and "no biases",
        constraints.max_weight is not None and f"integer weights up to {constraints.max_weight}",
    )
    return ", ".join(part for part in parts if part)


def beyond_one_matrix(target: Target, head: Head) -> str:
    """Say why one matrix doesn't compute the function."""
    name = next(name for k, name in enumerate(target.outputs) if one_matrix(target.only(k), head) is None)
    if head == "linear":
        return f"One matrix with a linear head computes only constants and literals, and {name} is neither."
    return f"One matrix computes only constants and conjunctions of literals, and {name} is neither."


def needs_bias(target: Target) -> str | None:
    if not target.low[0].any():
        return None
    name = target.outputs[int(target.low[0].argmax())]
    return f"Without biases every output is 0 where all inputs are 0, but there {name} is 1."


def evident(target: Target, depth: int) -> tuple[int, str]:
    """Give an easy lower bound on the units of a function that is not constant, and its reason."""
    rows = np.arange(len(target.low))
    for (k, output), (i, name) in product(enumerate(target.outputs), enumerate(target.inputs)):
        before, after = rows & ~(1 << i), rows | 1 << i
        low, high = target.low[:, k], target.high[:, k]
        if (high[before] < low[after]).any() and (low[before] > high[after]).any():
            return depth, (
                f"Through one hidden unit an input can move an output only one way, "
                f"but raising {name} turns {output} on in one row and off in another."
            )
    empty = "Without a hidden unit" if depth == 2 else "With an empty hidden layer"
    return depth - 1, f"{empty} the output would be constant."


def rank_exceeds(rank: int, count: int) -> str:
    return f"A linear head on {units(count)} has at most {count} independent outputs, and there are {rank}."


def span_refuted(count: int) -> str:
    return (
        f"With a linear head on {units(count)}, each unit would be a combination of the outputs, a constant and at "
        f"most one shared unit. An exact case analysis over all real weights finds too few such units."
    )


def refuted(count: int, depth: int, output: str | None = None, max_weight: int | None = None) -> str:
    """Say that the solver found no network, either for the function or for one `output` alone."""
    weights = "all real weights" if max_weight is None else f"all integer weights up to {max_weight}"
    if depth == 1:
        return f"One matrix can't do it: an exact case analysis over {weights} leaves no solution."
    return (
        f"No network with {units(count)} computes {'it' if output is None else f'even {output} alone'}: an exact case "
        f"analysis over {weights}, by which units are active on each row, leaves no solution."
    )


def still_open(lower: int, reached_by_reals: bool, interrupted: bool) -> str:
    stop = "was interrupted" if interrupted else "ran out of time"
    if reached_by_reals:
        return f"Real weights exist for {units(lower)}, but the search {stop} before it found integer ones."
    return f"The search {stop} before it settled whether there is a network with {units(lower)}."


def polished(cost: Cost, sparse_among: str | None, smallest_weights: bool) -> str:
    """`sparse_among` names the weights, if any, among which no network has fewer non-zeros."""
    if sparse_among is None:
        return "Its non-zeros and its weights are the best found, and are not proved minimal."
    nonzeros = f"No network of this size with {sparse_among} has fewer non-zeros than its {cost.nonzeros}"
    if cost.largest <= 1:
        return f"{nonzeros}."
    if smallest_weights:
        return f"{nonzeros}, and no integer one as sparse has all its weights below {cost.largest}."
    return f"{nonzeros}. Its weights are not proved the smallest."


def listed(count: int, head: Head, bound: int, complete: bool, full: bool) -> str:
    solutions = f"{counted(count, 'solution')} of this size with a {head} head and integer weights up to {bound}"
    if complete:
        return f"Up to the order and scale of units, there {'is' if count == 1 else 'are'} exactly {solutions}."
    return f"The list {'reached its limit' if full else 'was stopped'} at {solutions}; it is not complete."
